#include "support/adapter_bench.h"
#include "support/suite.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>

enum { COMMAND = 1, REPLY, TELEMETRY, SIZE = 520 };

typedef struct {
    uint8_t kind, status;
    uint16_t satellite, id;
    uint32_t number;
    uint16_t index, count, length;
} Header;

static uint16_t crc_bit_by_bit(const uint8_t *data, size_t size)
{
    uint16_t crc = 0xFFFF;
    for (size_t bit = 0; bit < size * 8; bit++)
        crc = crc << 1 ^ ((crc >> 15 ^ (data[bit / 8] >> (7 - bit % 8) & 1)) ? 0x1021 : 0);
    return crc;
}

/* Its data is its index, repeated. Valid until the next call. */
static Bytes frame(Header header)
{
    static uint8_t bytes[SIZE];
    const uint64_t fields[][2] = {{2, 0xEB90},           {1, header.kind},  {1, header.status},
                                  {2, header.satellite}, {2, header.id},    {4, header.number},
                                  {2, header.index},     {2, header.count}, {2, header.length}};
    memset(bytes, 0, SIZE);
    for (size_t i = 0, at = 0; i < G_N_ELEMENTS(fields); at += fields[i++][0])
        satrun_put_be(bytes + at, fields[i][0], fields[i][1]);
    memset(bytes + 18, header.index, MIN(header.length, 500));
    satrun_put_be(bytes + 518, 2, crc_bit_by_bit(bytes, 518));
    return (Bytes){bytes, SIZE};
}

static const char *fragment(AdapterBench *bench, uint32_t number, uint16_t index, uint16_t count, uint16_t length)
{
    return adapter_bench_datagram(bench, TELEMETRY_CHANNEL,
                                  frame((Header){TELEMETRY, 0, 1, 16, number, index, count, length}));
}

static bool delivers(AdapterBench *bench, uint32_t number)
{
    return fragment(bench, number, 0, 1, 4)[0] == 'T';
}

static AdapterBench ground(void)
{
    return adapter_bench_open("frame500", SATRUN_GROUND, "[satellite: 1, satellite: 0x102]");
}

static void crc_agrees_with_its_definition(void)
{
    uint8_t data[100];
    CU_ASSERT_EQUAL(satrun_crc16((const uint8_t *)"123456789", 9), 0x29B1);
    for (size_t size = 0; size < sizeof data; size++) {
        data[size] = size * 73 + 5;
        CU_ASSERT_EQUAL(satrun_crc16(data, size + 1), crc_bit_by_bit(data, size + 1));
    }
}

static void commands_are_split_and_numbered_across_a_resume(void)
{
    g_auto(AdapterBench) bench = ground();
    uint8_t data[501] = {[500] = 1};
    const SatrunMessage command = {.kind = SATRUN_COMMAND, .satellite = 1, .id = 7, .data = {data, sizeof data}};
    Frames frames;
    CU_ASSERT_FATAL(adapter_encode(bench.adapter, &command, &frames, NULL));
    CU_ASSERT_FATAL(frames.count == 2 && frames.sizes[0] == SIZE && frames.sequence == 1);
    CU_ASSERT(memcmp(frames.bytes.data, frame((Header){COMMAND, 0, 0x102, 7, 1, 0, 2, 500}).data, SIZE) == 0);
    CU_ASSERT(memcmp(frames.bytes.data + SIZE, frame((Header){COMMAND, 0, 0x102, 7, 1, 1, 2, 1}).data, SIZE) == 0);
    adapter_resume_after(bench.adapter, 1, UINT32_MAX);
    CU_ASSERT(adapter_encode(bench.adapter, &command, &frames, NULL) && frames.sequence == 0);
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 0x10000, LITERAL("")), "ids up to 65535");
}

static void frames_go_to_their_satellite_from_its_own_socket(void)
{
    g_auto(AdapterBench) bench = ground();
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, frame((Header){TELEMETRY, 0, 0x102, 9, 1, 0, 1, 3})),
                "T1 id=9 seq=1 size=3 t=0;");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, frame((Header){TELEMETRY, 0, 3, 9, 2, 0, 1, 3})), "");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, frame((Header){COMMAND, 0, 1, 9, 3, 0, 1, 3})), "");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, frame((Header){TELEMETRY, 0, 1, 9, 4, 0, 1, 3})), "");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).stray_frames, 3);
}

static void fragments_join_in_any_order_with_the_first_time(void)
{
    g_auto(AdapterBench) bench = ground();
    bench.now = 5 * NANOS_PER_MILLI;
    ASSERT_TEXT(fragment(&bench, 1, 2, 3, 7), "");
    bench.now = 9 * NANOS_PER_MILLI;
    ASSERT_TEXT(fragment(&bench, 2, 0, 2, 500), "");
    ASSERT_TEXT(fragment(&bench, 1, 0, 3, 500), "");
    ASSERT_TEXT(fragment(&bench, 1, 0, 3, 500), "");
    ASSERT_TEXT(fragment(&bench, 1, 1, 3, 500), "T0 id=16 seq=1 size=1007 t=5;");
    CU_ASSERT(bench.data->data[499] == 0 && bench.data->data[500] == 1 && bench.data->data[1006] == 2);
    ASSERT_TEXT(fragment(&bench, 2, 1, 2, 0), "T0 id=16 seq=2 size=500 t=9;");
}

static void impossible_and_old_fragments_make_no_packet(void)
{
    g_auto(AdapterBench) bench = ground();
    ASSERT_TEXT(fragment(&bench, 1, 0, 0, 4), "");
    ASSERT_TEXT(fragment(&bench, 2, 1, 1, 4), "");
    ASSERT_TEXT(fragment(&bench, 3, 0, 1, 501), "");
    ASSERT_TEXT(fragment(&bench, 4, 0, 2, 499), "");
    ASSERT_TEXT(fragment(&bench, 4, 1, 2, 4), "");
    bench.now = 11 * NANOS_PER_SECOND;
    ASSERT_TEXT(fragment(&bench, 4, 0, 2, 500), "");
    CU_ASSERT(adapter_connected(bench.adapter, TELEMETRY_CHANNEL, false, bench.now, NULL));
    ASSERT_TEXT(fragment(&bench, 4, 1, 2, 4), "");
}

static void a_flood_of_unfinished_messages_leaves_room_for_good_ones(void)
{
    g_auto(AdapterBench) bench = ground();
    for (uint32_t number = 0; number < 200; number++)
        adapter_bench_datagram(&bench, TELEMETRY_CHANNEL,
                               frame((Header){TELEMETRY, 0, 1, number % 20, number, 0, UINT16_MAX, 500}));
    CU_ASSERT(adapter_counters(bench.adapter).incomplete >= 196);
    fragment(&bench, 300, 0, 2, 500);
    ASSERT_CONTAINS(fragment(&bench, 300, 1, 2, 1), "size=501");
}

static void late_copies_are_dropped_and_new_numbers_are_followed(void)
{
    g_auto(AdapterBench) bench = ground();
    for (uint32_t number = 100; number < 105; number++, bench.now += NANOS_PER_SECOND)
        CU_ASSERT(delivers(&bench, number) && !delivers(&bench, number) && !delivers(&bench, number - 1));
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).late_copies, 10);
    for (uint32_t number = 1; number <= 3; number++, bench.now += NANOS_PER_SECOND)
        CU_ASSERT_EQUAL(delivers(&bench, number), number == 3);
}

static void fragments_of_two_hosts_are_not_joined(void)
{
    g_auto(AdapterBench) bench = ground();
    for (uint16_t index = 0; index < 2; index++)
        CU_ASSERT(adapter_receive_from(bench.adapter, TELEMETRY_CHANNEL, 1 + index, true,
                                       frame((Header){TELEMETRY, 0, 1, 16, 1, index, 2, 500}), 0, NULL));
    ASSERT_TEXT(adapter_bench_events(&bench), "");
}

static void a_reply_is_found_after_junk_however_the_stream_is_cut(void)
{
    g_autoptr(GByteArray) stream = g_byte_array_new();
    g_byte_array_append(stream, frame((Header){REPLY, 0, 1, 7, 8, 0, 1, 0}).data, 300);
    g_byte_array_append(stream, frame((Header){REPLY, 3, 1, 7, 9, 0, 1, 0}).data, SIZE);
    g_auto(AdapterBench) bench = ground();
    for (size_t cut = 1; cut < stream->len; cut++) {
        bench.now = NANOS_PER_MILLI;
        ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, (Bytes){stream->data, cut}), "");
        bench.now = 2 * NANOS_PER_MILLI;
        ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, (Bytes){stream->data + cut, stream->len - cut}),
                    cut > 300 ? "R0 id=7 seq=9 size=0 t=1 refusal=3;" : "R0 id=7 seq=9 size=0 t=2 refusal=3;");
    }
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).junk_bytes, 300 * (stream->len - 1));
}

static void a_recording_takes_every_satellite_unless_it_names_one(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("frame500", SATRUN_RECORDING, "[{}]");
    ASSERT_TEXT(adapter_bench_stream(&bench, 0, frame((Header){TELEMETRY, 0, 5, 9, 1, 0, 1, 3})),
                "T0 id=9 seq=1 size=3 t=0;");
    ASSERT_TEXT(adapter_bench_stream(&bench, 0, frame((Header){TELEMETRY, 0, 6, 9, 1, 0, 1, 3})),
                "T0 id=9 seq=1 size=3 t=0;");
    adapter_bench_stream(&bench, 0, LITERAL("\xEB\x90\x03"));
    CU_ASSERT_EQUAL(adapter_leftover(bench.adapter, 0), 3);
    g_auto(AdapterBench) named = adapter_bench_open("frame500", SATRUN_RECORDING, "[satellite: 6]");
    ASSERT_TEXT(adapter_bench_stream(&named, 0, frame((Header){TELEMETRY, 0, 5, 9, 1, 0, 1, 3})), "");
    ASSERT_TEXT(adapter_bench_stream(&named, 0, frame((Header){TELEMETRY, 0, 6, 9, 1, 0, 1, 3})),
                "T0 id=9 seq=1 size=3 t=0;");
}

SUITE(TEST(crc_agrees_with_its_definition), TEST(commands_are_split_and_numbered_across_a_resume),
      TEST(frames_go_to_their_satellite_from_its_own_socket), TEST(fragments_join_in_any_order_with_the_first_time),
      TEST(impossible_and_old_fragments_make_no_packet), TEST(a_flood_of_unfinished_messages_leaves_room_for_good_ones),
      TEST(late_copies_are_dropped_and_new_numbers_are_followed), TEST(fragments_of_two_hosts_are_not_joined),
      TEST(a_reply_is_found_after_junk_however_the_stream_is_cut),
      TEST(a_recording_takes_every_satellite_unless_it_names_one))
