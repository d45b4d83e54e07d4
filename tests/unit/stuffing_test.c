/* The layers kiss, slip, hdlc and framing. */
#include "support/layer_bench.h"
#include "support/suite.h"

#include <satrun/checksums.h>

#define HEADER "00 09 C1 01 00 01 "

static const char *stream(AdapterBench *bench, const char *hex)
{
    return adapter_bench_stream(bench, TELEMETRY_CHANNEL, hex_bytes(hex));
}

static const char *datagram(AdapterBench *bench, const char *hex)
{
    return adapter_bench_datagram(bench, TELEMETRY_CHANNEL, hex_bytes(hex));
}

static void assert_command(const char *layers, const char *data, const char *wire)
{
    g_auto(AdapterBench) ground = layer_bench_open(SATRUN_GROUND, layers);
    g_auto(AdapterBench) front = layer_bench_open(SATRUN_FRONT_END, layers);
    g_autofree char *arrival = g_strdup_printf("command 1: %s;", data);
    ASSERT_TEXT(adapter_bench_encode(&ground, 1, hex_bytes(data)), wire);
    ASSERT_TEXT(adapter_bench_stream(&front, COMMAND_CHANNEL, hex_bytes(wire)), arrival);
}

static void flags_and_escapes_in_a_command_are_escaped(void)
{
    assert_command("[kiss]", "C0 DB", "C0 00 10 01 DB DC 01 00 01 DB DC DB DD C0");
    assert_command("[{name: kiss, options: {port: 12}}]", "01", "C0 DB DC 10 01 DB DC 01 00 00 01 C0");
    assert_command("[slip]", "C0 DB", "C0 10 01 DB DC 01 00 01 DB DC DB DD C0");
    assert_command("[hdlc]", "7E 7D", "7E 10 01 C0 01 00 01 7D 5E 7D 5D 7E");
    assert_command("[hdlc, slip]", "7E", "7E C0 10 01 DB DC 01 00 00 7D 5E C0 7E");
}

static void hdlc_has_the_frame_check_of_rfc_1662(void)
{
    /* "123456789" ends with 6E 90. It is no space packet, so the adapter takes none of it. */
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, "[{name: hdlc, options: {fcs: true}}]");
    stream(&bench, "7E 31 32 33 34 35 36 37 38 39 6E 90 7E");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).junk_bytes, 9);
    ASSERT_TEXT(stream(&bench, HEADER "01 02 00 00 7E"), "lost;");
}

static void a_stream_that_is_joined_within_a_frame_starts_at_a_flag(void)
{
    g_auto(AdapterBench) kiss = layer_bench_open(SATRUN_GROUND, "[kiss]");
    ASSERT_TEXT(stream(&kiss, "00 " HEADER "01 01 C0 00 " HEADER "02 02 C0 C0 C0"), "lost;packet 9: 02 02;");
    CU_ASSERT_EQUAL(adapter_leftover(kiss.adapter, TELEMETRY_CHANNEL), 0);
    g_auto(AdapterBench) slip = layer_bench_open(SATRUN_GROUND, "[slip]");
    ASSERT_TEXT(stream(&slip, HEADER "01 01 C0"), "packet 9: 01 01;");
}

static void a_bad_frame_is_lost_telemetry(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, "[kiss]");
    ASSERT_TEXT(stream(&bench, "C0 00 " HEADER "DB 01 01 C0"), "lost;");
    ASSERT_TEXT(stream(&bench, "00 " HEADER "01 DB C0"), "lost;");
    ASSERT_TEXT(stream(&bench, "00 " HEADER "01 C0"), "lost;");
    ASSERT_TEXT(stream(&bench, "10 " HEADER "01 01 C0"), "");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).stray_frames, 1);
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, hex_bytes("01 02 C0")), "");
}

static void no_frame_is_put_together_across_an_overrun_of_the_port(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, "[kiss]");
    stream(&bench, "C0 00 " HEADER "01");
    adapter_note_loss(bench.adapter);
    ASSERT_TEXT(stream(&bench, "02 C0 00 " HEADER "03 04 C0 00 " HEADER "05"), "lost;");
    ASSERT_TEXT(stream(&bench, "06 C0 00 " HEADER "07 07 C0"), "lost;packet 9: 07 07;");
}

static void no_frame_is_put_together_from_two_datagrams(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, "[kiss]");
    ASSERT_TEXT(datagram(&bench, "C0 00 " HEADER "01 01 C0 00 " HEADER), "packet 9: 01 01;lost;");
    ASSERT_TEXT(datagram(&bench, "00 " HEADER "02 02 C0"), "lost;");
}

static void a_stream_without_flags_does_not_pile_up(void)
{
    static const uint8_t zeros[1 << 16];
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, "[slip]");
    for (int i = 0; i < 8; i++)
        adapter_bench_stream(&bench, TELEMETRY_CHANNEL, (Bytes){zeros, sizeof zeros});
    CU_ASSERT_EQUAL(adapter_leftover(bench.adapter, TELEMETRY_CHANNEL), 0);
    ASSERT_TEXT(stream(&bench, "C0 " HEADER "01 01 C0"), "packet 9: 01 01;");
}

static void only_the_named_host_is_read(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, "[kiss]");
    adapter_choose_sender(bench.adapter, 0, (SenderChoice){.only = 7});
    adapter_receive_from(bench.adapter, TELEMETRY_CHANNEL, 8, true, hex_bytes("01 02"), bench.now, NULL);
    ASSERT_TEXT(adapter_bench_events(&bench), "");
    adapter_receive_from(bench.adapter, TELEMETRY_CHANNEL, 7, true, hex_bytes("01 02"), bench.now, NULL);
    ASSERT_TEXT(adapter_bench_events(&bench), "lost;");
}

#define ENVELOPE(key) \
    "[{name: framing, options: {satellite: 3, protocol: {" key ": [{field: sync, bits: 8, value: 0xAA}, " \
    "{field: satellite, bits: 8}, {field: length, bits: 8}, {field: data}]}}}]"

static void framing_is_an_envelope(void)
{
    assert_command(ENVELOPE("frame"), "05", "AA 03 07 10 01 C0 01 00 00 05");
    assert_command(ENVELOPE("telemetry_frame"), "05", "10 01 C0 01 00 00 05");
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_GROUND, ENVELOPE("frame"));
    ASSERT_TEXT(stream(&bench, "AA 04 08 " HEADER "01 01 AA 03 10 " HEADER "02 02"), "");
    ASSERT_TEXT(stream(&bench, HEADER "03 03 55"), "packet 9: 02 02;packet 9: 03 03;lost;");
}

static void crc32c_has_its_check_value(void)
{
    CU_ASSERT_EQUAL(satrun_checksum(SATRUN_CRC32C, (const uint8_t *)"123456789", 9), 0xE3069283);
}

SUITE(TEST(flags_and_escapes_in_a_command_are_escaped), TEST(hdlc_has_the_frame_check_of_rfc_1662),
      TEST(a_stream_that_is_joined_within_a_frame_starts_at_a_flag), TEST(a_bad_frame_is_lost_telemetry),
      TEST(no_frame_is_put_together_across_an_overrun_of_the_port), TEST(no_frame_is_put_together_from_two_datagrams),
      TEST(a_stream_without_flags_does_not_pile_up), TEST(only_the_named_host_is_read), TEST(framing_is_an_envelope),
      TEST(crc32c_has_its_check_value))
