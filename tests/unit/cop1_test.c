/* COP-1 in the layer frames. A round trip is at most 2 s here, and a frame is repeated after 1 s. */
#include "input/text.h"
#include "support/layer_bench.h"
#include "support/suite.h"

#define LAYERS(more) \
    "[{name: frames, options: {telemetry: {format: tm, bytes: 17}, command: {spacecraft: 42, cop1: true" more "}}}]"
#define NUMBERED(number, sequence) "00 2A 00 0B " number " 10 01 C0 " sequence " 00 00 AB"
#define BYPASS(sequence) "20 2A 00 0B 00 10 01 C0 " sequence " 00 00 AB"
#define UNLOCK "30 2A 00 05 00 00"

enum { LOCKOUT = 0x20, WAIT = 0x10, RETRANSMIT = 0x08, ONE_BYPASS = 0x02 };
enum { ORDINARY, SAFING };

static uint8_t frame_count;

static AdapterBench open_ground(const char *layers)
{
    frame_count = 100;
    return layer_bench_open(SATRUN_GROUND, layers);
}

/* An idle frame with this CLCW comes so many milliseconds later. */
static const char *clcw(AdapterBench *bench, int after_ms, uint8_t flags, uint8_t expected)
{
    const uint8_t frame[] = {0x02, 0xA1, frame_count, frame_count, 0x1F, 0xFE, [13] = 1, 0, flags, expected};
    frame_count++;
    bench->now += after_ms * NANOS_PER_MILLI;
    return adapter_bench_datagram(bench, TELEMETRY_CHANNEL, (Bytes){frame, sizeof frame});
}

static const char *frame_command(AdapterBench *bench, uint32_t safing)
{
    const SatrunMessage command = {
        .kind = SATRUN_COMMAND, .id = 1, .time = bench->now, .data = {(uint8_t[]){0xAB}, 1}, .safing = safing};
    Frames frames;
    if (adapter_encode(bench->adapter, &command, &frames, &bench->error)) {
        text_append_hex(bench->log, frames.bytes);
        CU_ASSERT_EQUAL(frames.acknowledged, frames.bytes.data[0] != 0x20);
    }
    return adapter_bench_events(bench);
}

static const char *send_command(AdapterBench *bench, uint32_t safing)
{
    const char *wire = frame_command(bench, safing);
    adapter_command_left(bench->adapter, 0, bench->now);
    return wire;
}

static void end_step(AdapterBench *bench)
{
    adapter_command_over(bench->adapter, 0, bench->now);
    adapter_tick(bench->adapter, bench->now, NULL);
}

static void numbers_start_from_the_clcw_and_go_round(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    CU_ASSERT(adapter_holds_commands(bench.adapter));
    ASSERT_CONTAINS(frame_command(&bench, ORDINARY), "no CLCW has come");
    clcw(&bench, 100, 0, 255);
    CU_ASSERT(!adapter_holds_commands(bench.adapter));
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("FF", "02"));
    ASSERT_TEXT(clcw(&bench, 100, 0, 255), "");
    ASSERT_TEXT(clcw(&bench, 100, 0, 0), "accepted 2;");
    ASSERT_TEXT(clcw(&bench, 2000, 0, 0), "");
    ASSERT_TEXT(send_command(&bench, SAFING), NUMBERED("00", "03"));
    ASSERT_TEXT(clcw(&bench, 100, 0, 1), "accepted 3;");
    bench.now += 11 * NANOS_PER_SECOND;
    ASSERT_CONTAINS(frame_command(&bench, ORDINARY), "older than stale_after_s");
}

static void a_frame_is_repeated_only_while_its_step_is_open(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    send_command(&bench, ORDINARY);
    ASSERT_TEXT(clcw(&bench, 999, 0, 5), "");
    ASSERT_TEXT(clcw(&bench, 1, 0, 5), "repeat " NUMBERED("05", "01") ";");
    ASSERT_TEXT(clcw(&bench, 999, 0, 5), "");
    ASSERT_TEXT(clcw(&bench, 1, WAIT, 5), "");
    ASSERT_TEXT(clcw(&bench, 1, 0, 5), "repeat " NUMBERED("05", "01") ";");
    end_step(&bench);
    ASSERT_TEXT(clcw(&bench, 5000, 0, 5), "");
    ASSERT_TEXT(clcw(&bench, 100, 0, 6), "");
}

static void a_frame_that_never_left_is_neither_repeated_nor_accepted(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    frame_command(&bench, ORDINARY);
    ASSERT_TEXT(clcw(&bench, 3000, 0, 5), "");
    ASSERT_TEXT(clcw(&bench, 100, 0, 6), "");
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("06", "02"));
}

static void the_number_of_an_unanswered_frame_waits_for_a_round_trip(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    send_command(&bench, ORDINARY);
    end_step(&bench);
    clcw(&bench, 1999, 0, 5);
    CU_ASSERT(adapter_holds_commands(bench.adapter));
    ASSERT_CONTAINS(frame_command(&bench, ORDINARY), "what became of the last frame");
    clcw(&bench, 1, 0, 5);
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("05", "03"));
    end_step(&bench);
    ASSERT_TEXT(clcw(&bench, 1, 0, 6), "");
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("06", "04"));
}

static void a_reused_numbers_acknowledgement_may_be_the_old_frames(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    send_command(&bench, ORDINARY);
    end_step(&bench);
    clcw(&bench, 2000, 0, 5);
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("05", "02"));
    ASSERT_TEXT(clcw(&bench, 100, 0, 6), "perhaps 2;");
    send_command(&bench, ORDINARY);
    ASSERT_TEXT(clcw(&bench, 100, 0, 7), "accepted 3;");
    /* A late acknowledgement that comes before the next command leaves no doubt. */
    send_command(&bench, ORDINARY);
    end_step(&bench);
    clcw(&bench, 3000, 0, 8);
    send_command(&bench, ORDINARY);
    ASSERT_TEXT(clcw(&bench, 100, 0, 9), "accepted 5;");
}

static void so_does_the_first_number_after_a_resume(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    adapter_resume_after(bench.adapter, 0, 8);
    adapter_connected(bench.adapter, COMMAND_CHANNEL, true, bench.now, NULL);
    clcw(&bench, 1999, 0, 5);
    CU_ASSERT(adapter_holds_commands(bench.adapter));
    clcw(&bench, 1, 0, 6);
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("06", "09"));
    ASSERT_TEXT(clcw(&bench, 100, 0, 7), "perhaps 9;");
}

/* It took frame 0, which made it start again, and so it expects frame 0. */
static void nothing_is_repeated_to_a_satellite_that_may_have_started_again(void)
{
    static const struct {
        int silence_ms;
        uint8_t count;
    } restarts[] = {{100, 0}, {100, 90}, {5000, 103}};
    for (size_t i = 0; i < G_N_ELEMENTS(restarts); i++) {
        g_auto(AdapterBench) bench = open_ground(LAYERS(""));
        clcw(&bench, 100, 0, 0);
        send_command(&bench, ORDINARY);
        frame_count = restarts[i].count;
        ASSERT_TEXT(clcw(&bench, restarts[i].silence_ms, 0, 0), "lost;");
        ASSERT_TEXT(clcw(&bench, 3000, 0, 0), "");
    }
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 0);
    send_command(&bench, ORDINARY);
    frame_count++;
    ASSERT_TEXT(clcw(&bench, 1000, 0, 0), "lost;repeat " NUMBERED("00", "01") ";");
}

static void a_late_clcw_and_one_of_another_channel_are_not_believed(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    clcw(&bench, 100, 0, 6);
    frame_count = 100;
    clcw(&bench, 100, 0, 5);
    frame_count = 102;
    clcw(&bench, 100, 0, 6);
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("06", "01"));
    ASSERT_TEXT(
        adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, hex_bytes("02 A1 67 67 1F FE 0 0 0 0 0 0 0 01 04 00 07")),
        "");
}

static void a_played_back_clcw_acknowledges_nothing(void)
{
    for (int count = 133; count < 356; count += 37) {
        g_auto(AdapterBench) bench = open_ground(LAYERS(""));
        clcw(&bench, 100, 0, 5);
        send_command(&bench, ORDINARY);
        frame_count = count;
        ASSERT_TEXT(clcw(&bench, 100, 0, 6), "lost;");
    }
}

/* A number from before the restart would put the FARM into lockout. */
static void a_command_waits_for_a_clcw_from_after_a_restart(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 77);
    frame_count = 90;
    clcw(&bench, 100, 0, 0);
    CU_ASSERT(adapter_holds_commands(bench.adapter));
    clcw(&bench, 2000, 0, 0);
    ASSERT_TEXT(send_command(&bench, ORDINARY), NUMBERED("00", "01"));
}

static void without_cop1_a_restart_makes_no_command_wait(void)
{
    g_auto(AdapterBench) bench =
        open_ground("[{name: frames, options: {telemetry: {format: tm, bytes: 17}, command: {spacecraft: 42}}}]");
    clcw(&bench, 100, 0, 5);
    frame_count = 0;
    clcw(&bench, 100, 0, 0);
    CU_ASSERT(!adapter_holds_commands(bench.adapter));
}

static void a_restart_does_not_acknowledge_frame_255(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 255);
    send_command(&bench, ORDINARY);
    frame_count = 0;
    ASSERT_TEXT(clcw(&bench, 3000, 0, 0), "lost;");
}

static void a_farm_that_moves_by_itself_acknowledges_nothing(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    send_command(&bench, ORDINARY);
    ASSERT_TEXT(clcw(&bench, 1000, 0, 4), "");
    ASSERT_TEXT(clcw(&bench, 1000, 0, 5), "");
    ASSERT_TEXT(clcw(&bench, 1000, 0, 6), "");
}

static void lockout_ends_only_if_the_campaign_allows_it(void)
{
    g_auto(AdapterBench) locked = open_ground(LAYERS(""));
    clcw(&locked, 100, LOCKOUT, 5);
    ASSERT_CONTAINS(frame_command(&locked, ORDINARY), "shows lockout");
    g_auto(AdapterBench) bench = open_ground(LAYERS(", unlock: true"));
    clcw(&bench, 100, LOCKOUT, 5);
    ASSERT_TEXT(send_command(&bench, ORDINARY), UNLOCK " " NUMBERED("05", "01"));
    ASSERT_TEXT(clcw(&bench, 1000, LOCKOUT, 5), "repeat " UNLOCK ";repeat " NUMBERED("05", "01") ";");
    ASSERT_TEXT(clcw(&bench, 100, ONE_BYPASS, 6), "accepted 1;");
}

static void safing_bypasses_a_farm_that_is_stuck_or_unknown(void)
{
    static const struct {
        int flags, age_ms;
    } troubles[] = {{-1, 0}, {LOCKOUT, 0}, {WAIT, 0}, {0, 1001}};
    for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++) {
        g_auto(AdapterBench) bench = open_ground(LAYERS(""));
        if (troubles[i].flags >= 0)
            clcw(&bench, 100, troubles[i].flags, 5);
        bench.now += troubles[i].age_ms * NANOS_PER_MILLI;
        ASSERT_TEXT(send_command(&bench, SAFING), BYPASS("01"));
        ASSERT_TEXT(clcw(&bench, 3000, 0, 5), "");
    }
    g_auto(AdapterBench) deaf = open_ground(LAYERS(""));
    clcw(&deaf, 100, 0, 5);
    send_command(&deaf, ORDINARY);
    end_step(&deaf);
    clcw(&deaf, 3000, 0, 5);
    ASSERT_TEXT(send_command(&deaf, SAFING), BYPASS("02"));
    /* Its first frames look late, so no CLCW is known. */
    g_auto(AdapterBench) restarted = open_ground(LAYERS(""));
    clcw(&restarted, 100, 0, 5);
    frame_count = 90;
    clcw(&restarted, 100, 0, 0);
    ASSERT_TEXT(send_command(&restarted, SAFING), BYPASS("01"));
}

static void safing_that_finds_the_farm_stuck_goes_again_by_bypass_once(void)
{
    for (int flags = WAIT; flags <= LOCKOUT; flags *= 2) {
        g_auto(AdapterBench) bench = open_ground(LAYERS(""));
        clcw(&bench, 100, 0, 5);
        ASSERT_TEXT(send_command(&bench, SAFING), NUMBERED("05", "01"));
        if (flags == WAIT) /* the numbered frame could still be taken */
            ASSERT_TEXT(clcw(&bench, 1999, flags, 5), "");
        ASSERT_TEXT(clcw(&bench, 1, flags, 5), "repeat " BYPASS("01") ";");
        ASSERT_TEXT(clcw(&bench, 3000, flags, 5), "");
        ASSERT_TEXT(clcw(&bench, 100, flags | ONE_BYPASS, 5), "accepted 1;");
    }
    g_auto(AdapterBench) taken = open_ground(LAYERS(""));
    clcw(&taken, 100, 0, 5);
    send_command(&taken, SAFING);
    ASSERT_TEXT(clcw(&taken, 100, LOCKOUT, 6), "accepted 1;");
}

static void safing_that_the_farm_had_no_room_for_goes_again_at_once(void)
{
    g_auto(AdapterBench) bench = open_ground(LAYERS(""));
    clcw(&bench, 100, 0, 5);
    send_command(&bench, SAFING);
    ASSERT_TEXT(clcw(&bench, 100, WAIT | RETRANSMIT, 5), "repeat " BYPASS("01") ";");
    /* The flags may be about the first copy, while the second is on its way. */
    g_auto(AdapterBench) twice = open_ground(LAYERS(""));
    clcw(&twice, 100, 0, 5);
    send_command(&twice, SAFING);
    ASSERT_TEXT(clcw(&twice, 1000, 0, 5), "repeat " NUMBERED("05", "01") ";");
    ASSERT_TEXT(clcw(&twice, 100, WAIT | RETRANSMIT, 5), "");
}

static void a_repeat_is_wrapped_by_the_layers_outside(void)
{
    g_auto(AdapterBench) bench = open_ground(
        "[hdlc, {name: frames, options: {telemetry: {format: tm, bytes: 17}, command: {spacecraft: 42, cop1: true}}}]");
    adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, hex_bytes("7E 02 A1 00 00 1F FE 0 0 0 0 0 0 0 01 00 00 05 7E"));
    send_command(&bench, ORDINARY);
    bench.now += NANOS_PER_SECOND;
    ASSERT_TEXT(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL,
                                       hex_bytes("7E 02 A1 01 01 1F FE 0 0 0 0 0 0 0 01 00 00 05 7E")),
                "repeat 7E " NUMBERED("05", "01") " 7E;");
}

static const char *uplink(AdapterBench *bench, const char *hex)
{
    return adapter_bench_datagram(bench, COMMAND_CHANNEL, hex_bytes(hex));
}

static void the_simulated_farm_takes_each_number_once_and_can_lock_out(void)
{
    g_auto(AdapterBench) bench = layer_bench_open(SATRUN_FRONT_END, LAYERS(""));
    ASSERT_TEXT(uplink(&bench, NUMBERED("00", "01")), "command 1: AB;");
    ASSERT_TEXT(uplink(&bench, NUMBERED("00", "01")), "");
    ASSERT_TEXT(uplink(&bench, NUMBERED("02", "01")), "");
    ASSERT_TEXT(uplink(&bench, NUMBERED("40", "01")), "");
    ASSERT_TEXT(uplink(&bench, NUMBERED("01", "01")), "");
    ASSERT_TEXT(uplink(&bench, BYPASS("01")), "command 1: AB;");
    adapter_tick(bench.adapter, adapter_next_tick(bench.adapter), NULL);
    ASSERT_CONTAINS(adapter_bench_events(&bench), "01 00 2A 01;");
    ASSERT_TEXT(uplink(&bench, UNLOCK " " NUMBERED("01", "01")), "command 1: AB;");
    ASSERT_TEXT(uplink(&bench, "30 2A 00 07 00 82 00 77 " NUMBERED("77", "01")), "command 1: AB;");
}

SUITE(TEST(a_reused_numbers_acknowledgement_may_be_the_old_frames), TEST(numbers_start_from_the_clcw_and_go_round),
      TEST(a_frame_is_repeated_only_while_its_step_is_open),
      TEST(a_frame_that_never_left_is_neither_repeated_nor_accepted),
      TEST(the_number_of_an_unanswered_frame_waits_for_a_round_trip), TEST(so_does_the_first_number_after_a_resume),
      TEST(nothing_is_repeated_to_a_satellite_that_may_have_started_again),
      TEST(a_late_clcw_and_one_of_another_channel_are_not_believed), TEST(a_played_back_clcw_acknowledges_nothing),
      TEST(a_command_waits_for_a_clcw_from_after_a_restart), TEST(without_cop1_a_restart_makes_no_command_wait),
      TEST(a_restart_does_not_acknowledge_frame_255), TEST(safing_that_the_farm_had_no_room_for_goes_again_at_once),
      TEST(a_farm_that_moves_by_itself_acknowledges_nothing), TEST(lockout_ends_only_if_the_campaign_allows_it),
      TEST(safing_bypasses_a_farm_that_is_stuck_or_unknown),
      TEST(safing_that_finds_the_farm_stuck_goes_again_by_bypass_once), TEST(a_repeat_is_wrapped_by_the_layers_outside),
      TEST(the_simulated_farm_takes_each_number_once_and_can_lock_out))
