#include "support/adapter_bench.h"
#include "support/plugin_bench.h"
#include "support/suite.h"

/* Appends a link, with a protocol from the plugin's examples, to a YAML list. */
static void add_link(GString *links, const char *example, const char *more_options)
{
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/plugins/framing/examples/%s.yaml", example);
    g_autofree char *text = NULL;
    CU_ASSERT_FATAL(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *indented = g_strjoinv("\n    ", lines);
    g_string_append_printf(links, "- protocol:\n    %s\n  %s\n", indented, more_options);
}

static AdapterBench open_example(const char *example, uint32_t role)
{
    g_autoptr(GString) links = g_string_new(NULL);
    bool shared = strcmp(example, "frame500") == 0;
    add_link(links, example, shared ? "satellite: 1" : "");
    if (shared && role != SATRUN_RECORDING)
        add_link(links, example, "satellite: 0x102");
    return adapter_bench_open("framing", role, links->str);
}

static AdapterBench open_frame500(uint32_t role)
{
    return adapter_bench_open("frame500", role,
                              role == SATRUN_RECORDING ? "[satellite: 1]" : "[satellite: 1, satellite: 0x102]");
}

/* Encodes a random message with both adapters, and adds its frames to `sent`. */
static void encode_alike(AdapterBench *ours, AdapterBench *theirs, uint32_t kind, GRand *random, GPtrArray *sent)
{
    static const size_t sizes[] = {0, 1, 499, 500, 501, 1000, 1777};
    uint8_t data[1777];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = g_rand_int(random);
    SatrunMessage message = {
        .kind = kind,
        .satellite = g_rand_boolean(random),
        .id = 0xFFFF - g_rand_int_range(random, 0, 2),
        .sequence = g_rand_int(random),
        .refusal = kind == SATRUN_REPLY ? g_rand_int_range(random, 0, 3) * 150 : 0,
        .data = {data, kind == SATRUN_REPLY ? 0 : sizes[g_rand_int(random) % G_N_ELEMENTS(sizes)]}};
    Frames one, other;
    CU_ASSERT_FATAL(adapter_encode(ours->adapter, &message, &one, NULL) &&
                    adapter_encode(theirs->adapter, &message, &other, NULL));
    CU_ASSERT_FATAL(one.count == other.count && one.bytes.size == other.bytes.size && one.sequence == other.sequence);
    CU_ASSERT_EQUAL(memcmp(one.bytes.data, other.bytes.data, one.bytes.size), 0);
    CU_ASSERT_EQUAL(memcmp(&adapter_link_traits(ours->adapter, message.satellite)->signature,
                           &adapter_link_traits(theirs->adapter, message.satellite)->signature,
                           sizeof(SatrunSignature)),
                    0);
    for (size_t i = 0; i < one.count; i++)
        g_ptr_array_add(sent, g_bytes_new(one.bytes.data + i * 520, 520));
}

/* True if that delivered something. */
static bool receive_alike(AdapterBench *ours, AdapterBench *theirs, uint32_t channel, bool datagram, Bytes bytes)
{
    const char *(*receive)(AdapterBench *, uint32_t, Bytes) = datagram ? adapter_bench_datagram : adapter_bench_stream;
    const char *wanted = receive(theirs, channel, bytes);
    ASSERT_TEXT(receive(ours, channel, bytes), wanted);
    CU_ASSERT(ours->data->len == theirs->data->len &&
              (!ours->data->len || memcmp(ours->data->data, theirs->data->data, ours->data->len) == 0));
    return *wanted != '\0';
}

/* Frames come late, twice, damaged or never, and a stream is cut anywhere. */
static AdapterCounters compare_with_frame500(uint32_t role, uint32_t kind, uint32_t channel, bool datagram)
{
    uint32_t far_role = kind == SATRUN_COMMAND ? SATRUN_GROUND : SATRUN_FRONT_END;
    g_auto(AdapterBench) our_sender = open_example("frame500", far_role), their_sender = open_frame500(far_role);
    g_auto(AdapterBench) ours = open_example("frame500", role), theirs = open_frame500(role);
    g_autoptr(GRand) random = g_rand_new_with_seed(kind);
    g_autoptr(GPtrArray) sent = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    unsigned deliveries = 0;
    while (sent->len < 2000)
        encode_alike(&our_sender, &their_sender, kind, random, sent);
    for (guint i = 0; i < 2 * sent->len - 10; i++) {
        uint8_t frame[520];
        memcpy(frame, g_bytes_get_data(sent->pdata[i / 2 + g_rand_int_range(random, 0, 4)], NULL), sizeof frame);
        if (g_rand_int_range(random, 0, 20) == 0)
            frame[g_rand_int_range(random, 0, sizeof frame)] ^= 0x10;
        ours.now = theirs.now += g_rand_int_range(random, 0, 100) ? NANOS_PER_MILLI : 11 * NANOS_PER_SECOND;
        size_t cut = datagram ? sizeof frame : (size_t)g_rand_int_range(random, 1, sizeof frame);
        deliveries += receive_alike(&ours, &theirs, channel, datagram, (Bytes){frame, cut});
        if (!datagram)
            deliveries += receive_alike(&ours, &theirs, channel, false, (Bytes){frame + cut, sizeof frame - cut});
    }
    AdapterCounters our_counts = adapter_counters(ours.adapter), their_counts = adapter_counters(theirs.adapter);
    CU_ASSERT_EQUAL(our_counts.late_copies, their_counts.late_copies);
    CU_ASSERT_EQUAL(our_counts.incomplete, their_counts.incomplete);
    CU_ASSERT_EQUAL(our_counts.stray_frames, their_counts.stray_frames);
    CU_ASSERT(our_counts.junk_bytes > 0 && (deliveries > 300 || our_counts.stray_frames > 300));
    return our_counts;
}

static void it_speaks_frame500_byte_for_byte(void)
{
    AdapterCounters counts = compare_with_frame500(SATRUN_GROUND, SATRUN_TELEMETRY, TELEMETRY_CHANNEL, true);
    CU_ASSERT(counts.late_copies > 100 && counts.incomplete > 10);
    compare_with_frame500(SATRUN_GROUND, SATRUN_TELEMETRY, TELEMETRY_CHANNEL, false);
    compare_with_frame500(SATRUN_RECORDING, SATRUN_TELEMETRY, TELEMETRY_CHANNEL, false);
    compare_with_frame500(SATRUN_GROUND, SATRUN_REPLY, COMMAND_CHANNEL, false);
    compare_with_frame500(SATRUN_FRONT_END, SATRUN_COMMAND, COMMAND_CHANNEL, false);
    /* A front end that echoes commands. */
    CU_ASSERT(compare_with_frame500(SATRUN_GROUND, SATRUN_COMMAND, COMMAND_CHANNEL, false).stray_frames > 0);
}

static void it_speaks_a_little_endian_serial_protocol(void)
{
    /* The CRC-32 is zlib's, of 23 F1 02 00 68 69. */
    const Bytes telemetry = LITERAL("\x55\xAA\x23\xF1\x02\x00hi\x0E\x5F\xED\x76\r\n");
    g_auto(AdapterBench) bench = open_example("serial-bridge", SATRUN_GROUND);
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, LITERAL("\x55\x55\xAA\x01\x00\xFF\xFF")), "");
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, (Bytes){telemetry.data, 7}), "");
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, (Bytes){telemetry.data + 7, 7}),
                "T0 id=291 seq=0 size=2 t=0;");
    CU_ASSERT(bench.data->len == 2 && memcmp(bench.data->data, "hi", 2) == 0);
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).junk_bytes, 7);
    ASSERT_TEXT(
        adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL("\x55\xAA\x23\xF1\x02\x00hi\x0E\x5F\xED\x76\r\r")),
        "");

    /* A reply without a number answers the newest command if it has that command's id. */
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, LITERAL("\x21\x07\x06\x20")), "");
    ASSERT_TEXT(adapter_bench_encode(&bench, 7, LITERAL("\x01\xFE")), "AA 55 08 00 07 01 FE 0E");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, LITERAL("\x21\x08\x06\x2F")), "");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, LITERAL("\x21\x07\x06\x20")),
                "R0 id=7 seq=1 size=0 t=0 refusal=0;");
    ASSERT_TEXT(adapter_bench_encode(&bench, 7, LITERAL("")), "AA 55 06 00 07 0D");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, LITERAL("\x21\x07\x00\x26")),
                "R0 id=7 seq=2 size=0 t=0 refusal=4294967295;");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 256, LITERAL("")), "does not fit in 8 bits");
}

#define ACCEPTS LITERAL("\x21\x07\x06\x20")
#define REFUSES LITERAL("\x21\x07\x00\x26")

static void send_command(AdapterBench *bench, uint32_t id)
{
    adapter_tick(bench->adapter, bench->now, NULL);
    adapter_bench_encode(bench, id, LITERAL(""));
    adapter_command_left(bench->adapter, 0, bench->now);
}

static const char *a_second_later(AdapterBench *bench)
{
    CU_ASSERT(adapter_tick(bench->adapter, bench->now += NANOS_PER_SECOND, NULL));
    return adapter_bench_events(bench);
}

static void reconnect(AdapterBench *bench)
{
    CU_ASSERT(adapter_connected(bench->adapter, COMMAND_CHANNEL, false, bench->now, NULL) &&
              adapter_connected(bench->adapter, COMMAND_CHANNEL, true, bench->now, NULL));
}

static void a_late_reply_without_a_number_is_not_the_next_commands(void)
{
    const struct {
        Bytes first, second;
        const char *outcome;
    } cases[] = {
        {ACCEPTS, REFUSES, ""}, {REFUSES, ACCEPTS, ""}, {ACCEPTS, ACCEPTS, "R0 id=7 seq=6 size=0 t=0 refusal=0;"}};
    g_auto(AdapterBench) bench = open_example("serial-bridge", SATRUN_GROUND);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        send_command(&bench, 7);
        send_command(&bench, 7);
        ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, cases[i].first), "");
        ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, cases[i].second), cases[i].outcome);
    }

    /* A lost reply casts no doubt on other ids, and a command that never left is owed none. */
    send_command(&bench, 7);
    adapter_bench_encode(&bench, 8, LITERAL(""));
    send_command(&bench, 8);
    ASSERT_CONTAINS(adapter_bench_stream(&bench, COMMAND_CHANNEL, LITERAL("\x21\x08\x06\x2F")), "id=8 seq=9");
}

static void an_old_reply_on_a_new_connection_is_not_the_next_commands(void)
{
    g_auto(AdapterBench) bench = open_example("serial-bridge", SATRUN_GROUND);
    send_command(&bench, 7);
    reconnect(&bench);
    send_command(&bench, 7);
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, ACCEPTS), "");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, REFUSES), "R0 id=7 seq=2 size=0 t=0 refusal=4294967295;");
    ASSERT_TEXT(a_second_later(&bench), "");

    /* The doubt ends with a reply that stays alone. */
    send_command(&bench, 7);
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, ACCEPTS), "");
    ASSERT_TEXT(a_second_later(&bench), "R0 id=7 seq=3 size=0 t=1000 refusal=0;");
    send_command(&bench, 7);
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, ACCEPTS), "R0 id=7 seq=4 size=0 t=2000 refusal=0;");
}

static void a_reply_that_comes_twice_is_not_the_next_commands(void)
{
    g_auto(AdapterBench) bench = open_example("serial-bridge", SATRUN_GROUND);
    send_command(&bench, 7);
    ASSERT_CONTAINS(adapter_bench_stream(&bench, COMMAND_CHANNEL, ACCEPTS), "seq=1");
    send_command(&bench, 7);
    ASSERT_CONTAINS(adapter_bench_stream(&bench, COMMAND_CHANNEL, ACCEPTS), "seq=2");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, REFUSES), "R0 id=7 seq=2 size=0 t=0 refusal=4294967295;");

    /* This copy has begun to come before the command. */
    adapter_bench_stream(&bench, COMMAND_CHANNEL, (Bytes){ACCEPTS.data, 2});
    a_second_later(&bench);
    send_command(&bench, 7);
    adapter_bench_stream(&bench, COMMAND_CHANNEL, (Bytes){ACCEPTS.data + 2, 2});
    ASSERT_TEXT(a_second_later(&bench), "");
}

static void a_front_end_never_refuses_with_the_status_that_accepts(void)
{
    g_auto(AdapterBench) front = open_example("serial-bridge", SATRUN_FRONT_END);
    ASSERT_TEXT(adapter_bench_stream(&front, COMMAND_CHANNEL, LITERAL("\xAA\x55\x06\x00\x07\x0D")),
                "C0 id=7 seq=0 size=0 t=0;");
    for (uint32_t refusal = 0; refusal < 300; refusal++) {
        Frames frames;
        CU_ASSERT_FATAL(
            adapter_encode(front.adapter, &(SatrunMessage){.kind = SATRUN_REPLY, .refusal = refusal}, &frames, NULL));
        CU_ASSERT_EQUAL(frames.bytes.data[2] == 0x06, refusal == 0);
    }
}

static void it_speaks_space_packets(void)
{
    g_auto(AdapterBench) bench = open_example("space-packets", SATRUN_GROUND);
    ASSERT_TEXT(adapter_bench_encode(&bench, 0x521, LITERAL("abc")), "15 21 C0 01 00 02 61 62 63");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 1, LITERAL("")), "fewer than 1 bytes");
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL,
                                     LITERAL("\x0F\xFE\xFF\xFF\x00\x00x"
                                             "\x07\xFE\xC0\x00\x00\x01yz"
                                             "\x07\xFE\xFF\xFF\x00\x00x")),
                "T0 id=2046 seq=16383 size=1 t=0;T0 id=2046 seq=0 size=2 t=0;");
    CU_ASSERT_EQUAL(adapter_counters(bench.adapter).late_copies, 1);
}

static void a_datagram_can_end_a_frame(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open("framing", SATRUN_GROUND,
                                                    "[protocol: {frame: [{field: data}, {field: id, bits: 8}, "
                                                    "{field: sequence, bits: 8, late_copies: keep}]}]");
    for (int copy = 0; copy < 2; copy++)
        ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL("abc\x09\x05")),
                    "T0 id=9 seq=5 size=3 t=0;");
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, LITERAL("a")), "");
    ASSERT_CONTAINS(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, LITERAL("abc")), "only over UDP");
}

static void fragments_may_count_from_one_and_be_short(void)
{
    g_auto(AdapterBench) bench =
        adapter_bench_open("framing", SATRUN_GROUND,
                           "[protocol: {frame: [{field: sequence, bits: 8}, {field: index, bits: 2, first: 1}, "
                           "{field: count, bits: 2}, {field: length, bits: 4}, {field: data, max_bytes: 2}]}]");
    ASSERT_TEXT(adapter_bench_encode(&bench, 0, LITERAL("abc")), "01 62 61 62 01 A1 63");
    ASSERT_CONTAINS(adapter_bench_encode(&bench, 0, LITERAL("abcdefg")), "up to 6 bytes, not 7");
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, LITERAL("\x01\xA1z\x01\x62xy")),
                "T0 id=0 seq=1 size=3 t=0;");
    CU_ASSERT(bench.data->len == 3 && memcmp(bench.data->data, "xyz", 3) == 0);
}

#define ID "{field: id, bits: 8}"
#define DATA "{field: data, bytes: 4}"
#define SATELLITE "{field: satellite, bits: 8}"
#define FRAME(fields) "protocol: {frame: [" fields "]}"

static void add_use(PluginBench *bench, const char *options)
{
    host_use_adapter(bench->host, bench->place, "framing",
                     (AdapterSetup){adapter_bench_yaml(bench->input, options), "tcp://127.0.0.1:1", "tcp://127.0.0.1:1",
                                    .stale_after = 1});
}

static void bad_protocols_are_refused(void)
{
    static const char *const cases[][2] = {
        {"{}", "'protocol' is missing"},
        {"protocol: acne", "'acne' is not among"},
        {"protocol: {byte_order: le}", "no frame for commands or telemetry"},
        {"protocol: {frames: []}", "unknown option 'frames'"},
        {"protocol: {frame: 5}", "must be a list"},
        {"protocol:\n  frame:\n    - " ID "\n    - {field: lenght, bits: 8}", "yaml:4: "},
        {FRAME("id"), "is a mapping such as"},
        {FRAME("{field: id}"), "'bits' is missing"},
        {FRAME("{field: id, bits: 33}"), "from 1 to 32"},
        {FRAME("{field: id, bytes: 1}"), "unknown option 'bytes'"},
        {FRAME("{field: sync, bits: 8, value: 0xEB90}"), "from 0 to 255"},
        {FRAME(ID "," ID), "only one id"},
        {FRAME(ID), "no data field"},
        {FRAME("{field: id, bits: 7}," DATA), "7 bits: not whole bytes"},
        {FRAME(DATA ",{field: id, bits: 7}"), "7 bits: not whole bytes"},
        {FRAME("{field: id, bits: 4},{field: spare, bits: 4, byte_order: le}," DATA), "same byte_order"},
        {FRAME("{field: id, bits: 4},{field: spare, bits: 64}"), "at most 8 bytes"},
        {FRAME(DATA ",{field: length, bits: 8}"), "before data"},
        {FRAME("{field: length, bits: 2},{field: id, bits: 6}," DATA), "cannot count 4 bytes"},
        {FRAME("{field: length, bits: 8, counts: frame}," DATA), "fixed size"},
        {FRAME("{field: index, bits: 8}," DATA), "index, count and sequence"},
        {FRAME(ID "," DATA ",{field: checksum, type: md5}"), "wanted one of crc16"},
        {FRAME(ID "," DATA ",{field: checksum, type: sum8, from_byte: 2}"), "from 0 to 1"},
        {FRAME(ID ",{field: data}"), "use udp://"},
        {FRAME(SATELLITE "," DATA), "'satellite' is missing"},
        {"satellite: 256\n" FRAME(SATELLITE "," DATA), "from 0 to 255"},
        {"satellite: 1\n" FRAME(DATA), "no satellite field"},
        {"protocol: {telemetry_frame: [" DATA "]}", "has a command address"},
        {"protocol: {frame: [" DATA "], reply_frame: [" ID "]}", "must tell them apart"},
        {"protocol: {frame: [" DATA "], reply_frame: [{field: sequence, bits: 8}]}", "same bits"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(PluginBench) bench = bench_start("[framing]");
        add_use(&bench, cases[i][0]);
        ASSERT_CONTAINS(bench_faults(&bench), cases[i][1]);
    }
}

static void a_header_has_a_limit(void)
{
    g_autoptr(GString) options = g_string_new("protocol:\n  frame:\n    - " DATA "\n");
    for (int bytes = 8; bytes <= 136; bytes += 8) {
        g_auto(PluginBench) bench = bench_start("[framing]");
        add_use(&bench, g_string_append(options, "    - {field: spare, bits: 64}\n")->str);
        CU_ASSERT_EQUAL(strstr(bench_faults(&bench), "at most 128 bytes") != NULL, bytes > 128);
    }
}

static void links_share_a_named_protocol(void)
{
    g_auto(PluginBench) bench = bench_start("[{name: framing, options: {acme: {frame: [" SATELLITE "," DATA "]}}}]");
    add_use(&bench, "{protocol: acme, satellite: 1}");
    add_use(&bench, "{protocol: acme, satellite: 2}");
    ASSERT_TEXT(bench_faults(&bench), "");
    g_auto(PluginBench) mixed = bench_start("[framing]");
    add_use(&mixed, "satellite: 1\n" FRAME(SATELLITE "," DATA));
    add_use(&mixed, "satellite: 2\n" FRAME(SATELLITE "," ID "," DATA));
    ASSERT_CONTAINS(bench_faults(&mixed), "has another protocol");
    g_auto(PluginBench) unused = bench_start("[{name: framing, options: {acme: {frame: [" ID "]}}}]");
    ASSERT_CONTAINS(bench_faults(&unused), "no data field");
}

SUITE(TEST(an_old_reply_on_a_new_connection_is_not_the_next_commands),
      TEST(a_reply_that_comes_twice_is_not_the_next_commands), TEST(it_speaks_frame500_byte_for_byte),
      TEST(it_speaks_a_little_endian_serial_protocol), TEST(a_late_reply_without_a_number_is_not_the_next_commands),
      TEST(a_front_end_never_refuses_with_the_status_that_accepts), TEST(it_speaks_space_packets),
      TEST(a_datagram_can_end_a_frame), TEST(fragments_may_count_from_one_and_be_short),
      TEST(bad_protocols_are_refused), TEST(a_header_has_a_limit), TEST(links_share_a_named_protocol))
