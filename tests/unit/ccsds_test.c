#include "support/adapter_bench.h"
#include "support/suite.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>

#define FIRST "\x08\x10\xC0\x01\x00\x01\xAA\xBB"
#define SECOND "\x08\x11\xC0\x01\x00\x00\xCC"
#define IDLE "\x07\xFF\xC0\x00\x00\x00\x55"
#define COMMAND "\x18\x10\xC0\x09\x00\x01\x02\x3D"
#define BOTH "T0 id=16 seq=1 size=8 t=0;T0 id=17 seq=1 size=7 t=0;"

static const char *packet(AdapterBench *bench, unsigned count, uint8_t content)
{
    const uint8_t bytes[] = {0x08, 0x10, 0xC0 | count >> 8, count, 0, 0, content};
    return adapter_bench_datagram(bench, TELEMETRY_CHANNEL, (Bytes){bytes, sizeof bytes});
}

static bool delivers(AdapterBench *bench, unsigned count, uint8_t content)
{
    return strchr(packet(bench, count, content), 'T');
}

static void commands_get_their_headers(void)
{
    g_auto(AdapterBench) plain = adapter_bench_open("ccsds", SATRUN_GROUND, "[{}]");
    g_auto(AdapterBench) pus = adapter_bench_open("ccsds", SATRUN_GROUND, "[{secondary_header: true, crc: Yes}]");
    g_auto(AdapterBench) cfs = adapter_bench_open("cfs", SATRUN_GROUND, "[{}]");
    ASSERT_TEXT(adapter_bench_encode(&plain, 0x721, LITERAL("\x01\x02")), "17 21 C0 01 00 01 01 02");
    ASSERT_TEXT(adapter_bench_encode(&plain, 5, LITERAL("")), "10 05 C0 02 00 00 00");
    adapter_resume_after(plain.adapter, 0, 0x3FFF);
    ASSERT_TEXT(adapter_bench_encode(&plain, 5, LITERAL("\x07")), "10 05 C0 00 00 00 07");
    ASSERT_TEXT(adapter_bench_encode(&pus, 33, LITERAL("\x29\x11")), "18 21 C0 01 00 03 29 11 37 98");
    ASSERT_TEXT(adapter_bench_encode(&cfs, 0x82, LITERAL("\x01\x55\x10")), "18 82 C0 01 00 02 01 B7 10");
    ASSERT_TEXT(adapter_bench_encode(&cfs, 0x82, LITERAL("\x01")), "18 82 C0 02 00 01 01 A7");
    g_auto(AdapterBench) older = adapter_bench_open("cfs", SATRUN_GROUND, "[{checksum_first: true}]");
    ASSERT_TEXT(adapter_bench_encode(&older, 0x82, LITERAL("\x00\x01\x10")), "18 82 C0 01 00 02 B7 01 10");
}

static void a_command_that_does_not_fit_is_refused(void)
{
    static const uint8_t data[65535];
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[crc: true]");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 1, (Bytes){data, sizeof data - 1}), "10 01 C0 01 FF FF");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 1, (Bytes){data, sizeof data}), "up to 65534 bytes");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 0x7FF, LITERAL("x")), "ids up to 2046");
    CU_ASSERT(!adapter_broken(bench.adapter));
}

static void a_datagram_may_hold_several_packets_and_fill(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{}]");
    ASSERT_TEXT(
        adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL(FIRST IDLE COMMAND SECOND "\0\0\0\0\0\0\0\0\0")),
        BOTH);
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL("\x08\x12\xC0\x01\x00\x05\xAA")), "");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL("\xE8\x12\xC0\x01\x00\x00\xAA")), "");
    ASSERT_TEXT(adapter_bench_datagram(&bench, COMMAND_CHANNEL, LITERAL("\x08\x12\xC0\x01\x00\x00\xAA")), "");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).junk_bytes, 9 + 3 * 7);
}

static void a_stream_recovers_from_junk_however_it_is_cut(void)
{
    const Bytes stream = LITERAL("\xFFjunk\0\0\0\0\0\0\0\0" FIRST SECOND "\xFF\x01\x02\xC0\x00\xFF\xFF"
                                 "\x08\x10\xC0\x02\x00\x00\xDD");
    for (size_t piece = 1; piece <= stream.size; piece++) {
        g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{}]");
        g_autoptr(GString) seen = g_string_new(NULL);
        for (size_t at = 0; at < stream.size; at += piece)
            g_string_append(seen, adapter_bench_stream(&bench, TELEMETRY_CHANNEL,
                                                       (Bytes){stream.data + at, MIN(piece, stream.size - at)}));
        ASSERT_TEXT(seen->str, BOTH "T0 id=16 seq=2 size=7 t=0;");
    }
}

static void repeated_and_overtaken_packets_are_no_news(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{}]");
    for (unsigned count = 0x3FFA; count < 0x3FFF; count++, bench.now += NANOS_PER_SECOND)
        CU_ASSERT(delivers(&bench, count, 1) && !delivers(&bench, count, 1));
    bench.now += NANOS_PER_SECOND;
    CU_ASSERT(delivers(&bench, 0, 2));
    CU_ASSERT(!delivers(&bench, 0x3FFF, 3));
    CU_ASSERT(!delivers(&bench, 0x3FFE, 1));
    CU_ASSERT(delivers(&bench, 1, 2));
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).late_copies, 7);
}

static void copies_of_the_first_packet_are_no_news_until_the_count_proves_constant(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{}]");
    for (int i = 1; i <= 300; i++)
        CU_ASSERT_EQUAL(delivers(&bench, 0, 1), i == 1 || i > 4);
    CU_ASSERT(delivers(&bench, 1, 1) && !delivers(&bench, 1, 1));
}

static void wrapping_counts_are_news(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{}]");
    unsigned delivered = 0;
    for (unsigned i = 0; i < 40000; i++)
        delivered += delivers(&bench, i % 0x4000, 1);
    CU_ASSERT_EQUAL(delivered, 40000);
}

static void a_later_segment_uses_a_count_and_is_no_packet(void)
{
    const Bytes segments = LITERAL("\x08\x10\x40\x01\x00\x00\xAA"
                                   "\x08\x10\x00\x02\x00\x00\xBB"
                                   "\x08\x10\x80\x03\x00\x00\xCC"
                                   "\x08\x10\xC0\x04\x00\x00\xDD");
    for (uint32_t role = SATRUN_GROUND; role <= SATRUN_RECORDING; role += SATRUN_RECORDING - SATRUN_GROUND) {
        g_auto(AdapterBench) bench = adapter_bench_open("ccsds", role, "[gap_free: true]");
        ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, segments),
                    "T0 id=16 seq=1 size=7 t=0;T0 id=16 seq=4 size=7 t=0;");
        CU_ASSERT_EQUAL(adapter_counters(bench.adapter).incomplete, 2);
    }
}

static void segments_are_joined_only_without_a_gap(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{join_segments: true, gap_free: true}]");
    const Bytes first = LITERAL("\x08\x10\x7F\xFF\x00\x00\xAA"), middle = LITERAL("\x08\x10\x00\x00\x00\x00\xBB");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, first), "");
    bench.now += NANOS_PER_MILLI;
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, middle), "");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, middle), "");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL("\x08\x10\x80\x01\x00\x00\xCC")),
                "T0 id=16 seq=16383 size=9 t=0;");
    CU_ASSERT(memcmp(bench.data->data + 6, "\xAA\xBB\xCC", 3) == 0);
    ASSERT_TEXT(packet(&bench, 2, 1), "T0 id=16 seq=2 size=7 t=1;");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).incomplete, 0);
    const char *broken = adapter_bench_datagram(&bench, TELEMETRY_CHANNEL,
                                                LITERAL("\x08\x10\x40\x03\x00\x00\xAA"
                                                        "\x08\x10\x80\x05\x00\x00\xCC"));
    CU_ASSERT(strstr(broken, "lost 0;") && !strchr(broken, 'T'));
}

static void commands_can_be_counted_for_each_apid(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[count_per_apid: true]");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 1, LITERAL("")), "10 01 C0 01");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 2, LITERAL("")), "10 02 C0 01");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 1, LITERAL("")), "10 01 C0 02");
    adapter_resume_after(bench.adapter, 0, 0x20);
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 1, LITERAL("")), "10 01 C0 21");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 2, LITERAL("")), "10 02 C0 21");
}

static void options_change_what_counts(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_GROUND, "[{gap_free: true, keep_copies: true}]");
    g_auto(AdapterBench) checked = adapter_bench_open("ccsds", SATRUN_GROUND, "[telemetry_crc: true]");
    CU_ASSERT(delivers(&bench, 5, 1) && delivers(&bench, 5, 1));
    ASSERT_TEXT(packet(&bench, 6, 1), "T0 id=16 seq=6 size=7 t=0;");
    ASSERT_TEXT(packet(&bench, 8, 1), "lost 0;T0 id=16 seq=8 size=7 t=0;");
    ASSERT_TEXT(adapter_bench_datagram(&checked, TELEMETRY_CHANNEL, LITERAL(FIRST)), "");
    ASSERT_TEXT(adapter_bench_datagram(&checked, TELEMETRY_CHANNEL, LITERAL("\x08\x10\xC0\x01\x00\x01\x93\xBD")),
                "T0 id=16 seq=1 size=8 t=0;");
}

static void a_damaged_packet_is_a_loss_only_by_its_count(void)
{
    for (int gap_free = 0; gap_free <= 1; gap_free++) {
        g_auto(AdapterBench) bench = adapter_bench_open(
            "ccsds", SATRUN_GROUND, gap_free ? "[{telemetry_crc: true, gap_free: true}]" : "[telemetry_crc: true]");
        bool lost = false;
        for (uint8_t count = 1; count <= 9; count++, bench.now += NANOS_PER_SECOND) {
            uint8_t bytes[] = {0x08, 0x10, 0xC0, count, 0, 1, 0, 0};
            satrun_put_be(bytes + 6, 2, satrun_crc16(bytes, 6) ^ (count == 6));
            const char *seen = adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, (Bytes){bytes, sizeof bytes});
            CU_ASSERT_EQUAL(strchr(seen, 'T') != NULL, count != 6);
            lost |= strstr(seen, "lost 0;") != NULL;
        }
        CU_ASSERT_EQUAL(lost, gap_free);
    }
}

static void a_recording_counts_every_packet(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("ccsds", SATRUN_RECORDING, "[{}]");
    ASSERT_TEXT(
        adapter_bench_stream(&bench, 0, LITERAL(FIRST FIRST IDLE COMMAND)),
        "T0 id=16 seq=1 size=8 t=0;T0 id=16 seq=1 size=8 t=0;T0 id=2047 seq=0 size=7 t=0;C0 id=16 seq=9 size=8 t=0;");
}

static void a_front_end_gives_back_the_dictionarys_data(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("cfs", SATRUN_FRONT_END, "[{}]");
    ASSERT_TEXT(adapter_bench_datagram(&bench, COMMAND_CHANNEL, LITERAL(COMMAND)), "C0 id=16 seq=9 size=2 t=0;");
    CU_ASSERT(bench.data->data[0] == 2 && bench.data->data[1] == 0);
}

SUITE(TEST(commands_get_their_headers), TEST(a_command_that_does_not_fit_is_refused),
      TEST(a_datagram_may_hold_several_packets_and_fill), TEST(a_stream_recovers_from_junk_however_it_is_cut),
      TEST(repeated_and_overtaken_packets_are_no_news),
      TEST(copies_of_the_first_packet_are_no_news_until_the_count_proves_constant), TEST(wrapping_counts_are_news),
      TEST(a_later_segment_uses_a_count_and_is_no_packet), TEST(options_change_what_counts),
      TEST(segments_are_joined_only_without_a_gap), TEST(commands_can_be_counted_for_each_apid),
      TEST(a_damaged_packet_is_a_loss_only_by_its_count), TEST(a_recording_counts_every_packet),
      TEST(a_front_end_gives_back_the_dictionarys_data))
