/* The layer frames, without COP-1. */
#include "input/text.h"
#include "support/layer_bench.h"
#include "support/suite.h"

#include <satrun/crc.h>

#define FRAMES(options) "[{name: frames, options: {" options "}}]"
/* With 10 bytes for packets. */
#define SMALL FRAMES("telemetry: {format: tm, bytes: 16}")
#define WHOLE "00 09 C0 00 00 03 01 02 03 04"
#define START "00 09 C0 00 00 0D 01 02 03 04"
#define REST "05 06 07 08 09 0A 0B 0C 0D 0E"
#define PACKET "packet 9: 01 02 03 04;"
#define LONG_PACKET "packet 9: 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E;"

static const char *datagram(AdapterBench *bench, const char *hex)
{
    return adapter_bench_datagram(bench, TELEMETRY_CHANNEL, hex_bytes(hex));
}

/* A TM frame of spacecraft 42. */
static const char *frame(AdapterBench *bench, int channel, int master_count, int count, int first, const char *field)
{
    g_autofree char *hex = g_strdup_printf("02 %02X %02X %02X %02X %02X %s", 0xA0 | channel << 1, master_count, count,
                                           0x18 | first >> 8, first & 0xFF, field);
    bench->now += NANOS_PER_MILLI;
    return datagram(bench, hex);
}

static void a_packet_has_the_time_of_its_first_frame(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, SMALL);
    frame(&bench, 0, 0, 0, 0, START);
    ASSERT_TEXT(frame(&bench, 0, 1, 1, 0x7FF, REST), LONG_PACKET);
    CU_ASSERT_EQUAL(layer_bench_last_time, bench.now - NANOS_PER_MILLI);
}

static void a_skipped_count_is_a_loss_and_breaks_only_its_own_channel(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, SMALL);
    frame(&bench, 0, 254, 255, 0, START);
    frame(&bench, 1, 255, 7, 0, START);
    ASSERT_TEXT(frame(&bench, 0, 1, 0, 0x7FF, REST), "lost;" LONG_PACKET);
    ASSERT_TEXT(frame(&bench, 1, 2, 9, 0x7FF, REST), "lost;");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).incomplete, 1);
    ASSERT_TEXT(frame(&bench, 1, 3, 10, 0, WHOLE), PACKET);
}

static void a_filter_may_skip_master_counts_and_idle_frames(void)
{
    g_auto(AdapterBench) bench =
        layer_bench_open(SATRUN_GROUND, FRAMES("telemetry: {format: tm, bytes: 16, filtered: true, channels: [0]}"));
    frame(&bench, 0, 0, 0, 0, START);
    ASSERT_TEXT(frame(&bench, 7, 5, 0, 0x7FE, WHOLE), "");
    ASSERT_TEXT(frame(&bench, 7, 9, 3, 0x7FE, WHOLE), "");
    ASSERT_TEXT(frame(&bench, 2, 11, 3, 0, WHOLE), "");
    ASSERT_TEXT(frame(&bench, 0, 20, 1, 0x7FF, REST), LONG_PACKET);
}

static void a_pointer_that_disagrees_with_the_packet_is_a_loss(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, SMALL);
    frame(&bench, 0, 0, 0, 0, START);
    ASSERT_TEXT(frame(&bench, 0, 1, 1, 3, "05 06 07 00 09 C0 00 00 00 FF"), "lost;packet 9: FF;");
    ASSERT_TEXT(frame(&bench, 0, 2, 2, 0x7FF, REST), "lost;");
    ASSERT_TEXT(frame(&bench, 0, 3, 3, 10, WHOLE), "lost;");
    ASSERT_TEXT(frame(&bench, 0, 4, 4, 0, "E1 02 00 00 00 00 00 00 00 00"), "lost;");
}

static void nothing_is_joined_across_a_hole_in_which_the_count_may_have_gone_round(void)
{
    for (int hole = 0; hole < 3; hole++) {
        g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, SMALL);
        frame(&bench, 0, 0, 0, 0, START);
        if (hole == 0)
            adapter_note_loss(bench.adapter);
        if (hole == 1)
            adapter_connected(bench.adapter, TELEMETRY_CHANNEL, true, bench.now, NULL);
        for (int i = 0; hole == 2 && i < 256; i++)
            ASSERT_TEXT(datagram(&bench, "FF FF 00 00 00 00 " REST), "lost;");
        ASSERT_TEXT(frame(&bench, 0, 1, 1, 0x7FF, REST), "");
    }
}

static void frames_of_two_hosts_or_spacecraft_are_kept_apart(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, SMALL);
    frame(&bench, 0, 0, 0, 0, START);
    ASSERT_TEXT(datagram(&bench, "02 B0 01 01 1F FF " REST), "");
    adapter_receive_from(bench.adapter, TELEMETRY_CHANNEL, 5, true, hex_bytes("02 A0 01 01 1F FF " REST), bench.now,
                         NULL);
    ASSERT_TEXT(adapter_bench_events(&bench), "");
    g_auto(AdapterBench) own =
        layer_bench_open(SATRUN_GROUND, FRAMES("telemetry: {format: tm, bytes: 16}, command: {spacecraft: 43}"));
    ASSERT_TEXT(frame(&own, 0, 0, 0, 0, WHOLE), "");
    ASSERT_TEXT(datagram(&own, "02 B0 00 00 18 00 " WHOLE), PACKET);
}

static void a_datagram_that_comes_twice_is_a_late_copy_and_no_loss(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, SMALL);
    frame(&bench, 0, 0, 0, 0, START);
    ASSERT_TEXT(frame(&bench, 0, 0, 0, 0, START), "");
    ASSERT_TEXT(frame(&bench, 0, 1, 1, 0x7FF, REST), LONG_PACKET);
    ASSERT_TEXT(frame(&bench, 0, 1, 1, 0x7FF, REST), "");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).late_copies, 2);
    ASSERT_TEXT(frame(&bench, 0, 1, 1, 0, WHOLE), "lost;" PACKET);
}

static void an_old_clcw_is_no_evidence(void)
{
    g_auto(AdapterBench) bench =
        layer_bench_open(SATRUN_GROUND, FRAMES("telemetry: {format: tm, bytes: 20, clcw_id: 2047, channels: [0]}"));
    ASSERT_TEXT(datagram(&bench, "02 AF 50 00 1F FE " REST " 01 00 20 07"), "packet 2047: 01 00 20 07;");
    /* On a channel that is left out, and with an old master count on one that has been quiet */
    ASSERT_TEXT(datagram(&bench, "02 A3 51 00 18 00 " WHOLE " 01 00 00 03"), "");
    ASSERT_TEXT(datagram(&bench, "02 A1 10 00 1F FE " REST " 01 00 00 03"), "lost;");
}

static void a_frame_that_is_cut_short_is_not_filled_up_with_the_next(void)
{
    const char *const layers = FRAMES("telemetry: {format: tm, bytes: 16, asm: true}");
    for (size_t kept = 1; kept < 20; kept++) {
        g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, layers);
        adapter_bench_stream(
            &bench, TELEMETRY_CHANNEL,
            (Bytes){hex_bytes("1A CF FC 1D 02 A0 00 00 18 00 00 09 C0 00 00 03 0A 0B 0C 0D").data, kept});
        ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, hex_bytes("1A CF FC 1D 02 A0 01 01 18 00 " WHOLE)),
                    "lost;" PACKET);
    }
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, layers);
    adapter_bench_stream(&bench, TELEMETRY_CHANNEL,
                         hex_bytes("1A CF FC 1D 02 A0 00 00 18 00 00 09 C0 00 00 03 1A CF FC 1D"));
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, hex_bytes("1A CF FC 1D")), "packet 9: 1A CF FC 1D;");
}

static void the_crc_of_long_data_is_that_of_its_bits(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t data[2100] = {0};
    uint16_t crc = 0x1D0F;
    for (size_t size = 0; size < sizeof data; size++) {
        CU_ASSERT_EQUAL_FATAL(satrun_crc16_update(0x1D0F, data, size), crc);
        CU_ASSERT_EQUAL_FATAL(satrun_crc16_by_words(0x1D0F, data, size), crc);
        data[size] = g_rand_int(random);
        crc ^= data[size] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0);
    }
}

static void the_optional_parts_of_frames_are_passed_over(void)
{
    g_auto(AdapterBench) tm =
        layer_bench_open(SATRUN_GROUND, FRAMES("telemetry: {format: tm, bytes: 23, skip_bytes: 2, clcw_id: 2047}"));
    ASSERT_TEXT(datagram(&tm, "02 A1 00 00 98 00 02 AA BB " WHOLE " 01 00 20 07 EE EE"),
                PACKET "packet 2047: 01 00 20 07;");
    ASSERT_TEXT(datagram(&tm, "02 A1 01 01 98 00 3F AA BB " WHOLE " 01 00 20 07 EE EE"), "lost;");
    g_auto(AdapterBench) aos = layer_bench_open(
        SATRUN_GROUND, FRAMES("telemetry: {format: aos, bytes: 27, header_check: true, insert_bytes: 3, clcw: true}"));
    ASSERT_TEXT(datagram(&aos, "4A 81 FF FF FF 00 CC CC 11 22 33 00 00 " START " 01 00 00 00"), "");
    ASSERT_TEXT(datagram(&aos, "4A BF 00 00 09 00 CC CC 11 22 33 00 00 " WHOLE " 01 00 00 00"), "");
    /* Played back */
    ASSERT_TEXT(datagram(&aos, "4A 81 00 00 50 80 CC CC 11 22 33 00 00 " WHOLE " 01 00 00 00"), "");
    ASSERT_TEXT(datagram(&aos, "4A 81 00 00 00 00 CC CC 11 22 33 07 FF " REST " 01 00 00 00"), LONG_PACKET);
}

static void tc_frames_have_known_bytes(void)
{
    g_auto(AdapterBench) bare =
        layer_bench_open(SATRUN_GROUND, FRAMES("command: {spacecraft: 0x123, channel: 5, map: 2}"));
    ASSERT_TEXT(adapter_bench_encode(&bare, 1, hex_bytes("AB")), "21 23 14 0C 00 C2 10 01 C0 01 00 00 AB");
    /* Without the option telemetry, packets come bare, in a stream too. */
    adapter_bench_stream(&bare, TELEMETRY_CHANNEL, hex_bytes("00 09 C0 00 00 03 01"));
    ASSERT_TEXT(adapter_bench_stream(&bare, TELEMETRY_CHANNEL, hex_bytes("02 03 04")), PACKET);
    g_auto(AdapterBench) coded =
        layer_bench_open(SATRUN_GROUND, FRAMES("command: {spacecraft: 42, crc: true, randomised: true, cltu: true}"));
    ASSERT_TEXT(
        adapter_bench_encode(&coded, 1, hex_bytes("AB CD")),
        "EB 90 DF 13 9E 54 68 F9 07 C2 35 6D 89 2E 0A FC 7E A2 9B 55 55 55 55 55 55 CA C5 C5 C5 C5 C5 C5 C5 79");
}

/* Whatever is damaged or cut out, each packet that comes is one that was sent, and each that does not is told as lost.
 */
static void damage_never_makes_a_packet_and_is_never_silent(void)
{
    static const char *const stacks[] = {
        FRAMES("telemetry: {format: tm, bytes: 40, crc: true, asm: true, randomised: true, skip_bytes: 4}"),
        FRAMES("telemetry: {format: aos, bytes: 61, crc: true, insert_bytes: 2, clcw: true}"),
        "[slip, {name: frames, options: {telemetry: {format: tm, bytes: 25, crc: true}}}]"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t stack = 0; stack < G_N_ELEMENTS(stacks); stack++) {
        g_auto(AdapterBench) front = layer_bench_open(SATRUN_FRONT_END, stacks[stack]);
        g_auto(AdapterBench) ground = layer_bench_open(SATRUN_GROUND, stacks[stack]);
        g_autoptr(GPtrArray) sent = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GString) seen = g_string_new(NULL);
        for (int number = 0; number < 600; number++) {
            uint8_t packet[150];
            size_t size = g_rand_int_range(random, 8, sizeof packet);
            for (size_t i = 0; i < size; i++)
                packet[i] = g_rand_int(random);
            GString *text = g_string_new("packet 9: ");
            text_append_hex(text, (Bytes){packet + 6, size - 6});
            g_ptr_array_add(sent, g_string_free(text, FALSE));
            Frames frames;
            CU_ASSERT_FATAL(adapter_encode(front.adapter,
                                           &(SatrunMessage){.kind = SATRUN_TELEMETRY, .id = 9, .data = {packet, size}},
                                           &frames, NULL));
            for (size_t i = 0, at = 0; i < frames.count; at += frames.sizes[i++]) {
                uint8_t wire[200];
                int fate = number < 590 && number ? g_rand_int_range(random, 0, 30) : -1;
                size_t length = fate == 0 ? 0 : frames.sizes[i], cut = g_rand_int_range(random, 0, frames.sizes[i]);
                memcpy(wire, frames.bytes.data + at, length);
                wire[cut] ^= fate == 1 ? 0x10 : 0;
                g_string_append(seen,
                                adapter_bench_stream(&ground, TELEMETRY_CHANNEL, (Bytes){wire, MIN(cut, length)}));
                if (length && fate != 2)
                    g_string_append(
                        seen, adapter_bench_stream(&ground, TELEMETRY_CHANNEL, (Bytes){wire + cut, length - cut}));
            }
        }
        g_auto(GStrv) events = g_strsplit(seen->str, ";", -1);
        guint next = 0, count = 0;
        bool told = false;
        for (char **event = events; **event; event++) {
            if (g_str_equal(*event, "lost")) {
                told = true;
                continue;
            }
            while (told && next < sent->len && !g_str_equal(*event, sent->pdata[next]))
                next++;
            CU_ASSERT_FATAL(next < sent->len && g_str_equal(*event, sent->pdata[next]));
            next++, count++;
            told = false;
        }
        CU_ASSERT(next == sent->len && count > 250 && count < 550);
    }
}

SUITE(TEST(a_packet_has_the_time_of_its_first_frame), TEST(a_skipped_count_is_a_loss_and_breaks_only_its_own_channel),
      TEST(a_filter_may_skip_master_counts_and_idle_frames), TEST(a_pointer_that_disagrees_with_the_packet_is_a_loss),
      TEST(nothing_is_joined_across_a_hole_in_which_the_count_may_have_gone_round),
      TEST(frames_of_two_hosts_or_spacecraft_are_kept_apart), TEST(the_optional_parts_of_frames_are_passed_over),
      TEST(a_datagram_that_comes_twice_is_a_late_copy_and_no_loss), TEST(an_old_clcw_is_no_evidence),
      TEST(a_frame_that_is_cut_short_is_not_filled_up_with_the_next), TEST(the_crc_of_long_data_is_that_of_its_bits),
      TEST(tc_frames_have_known_bytes), TEST(damage_never_makes_a_packet_and_is_never_silent))
