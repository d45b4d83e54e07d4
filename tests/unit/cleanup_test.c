/* Cleanup after a stop, and while a link is down. */
#include "support/flow_run.h"

static void cleanups_run_from_the_inside_out(void)
{
    scratch_file("inner.csv", "action,command\n"
                              ",BAD\n"
                              ",NOOP\n"
                              "cleanup\n"
                              ",BAD\n"
                              ",NOOP");
    const ScriptedResult *result = RUN("call,,inner.csv\n"
                                       "call,,inner.csv\n"
                                       "cleanup\n"
                                       ",BAD\n"
                                       ",SAFE",
                                       "");
    ASSERT_SENT(result, "BAD BAD NOOP BAD SAFE");
    ASSERT_VERDICTS(result, "fail not_run fail pass not_run not_run not_run not_run fail pass");
}

static void safing_waits_for_nothing_after_a_stop(void)
{
    const ScriptedResult *result = RUN(",BAD\n"
                                       "cleanup\n"
                                       "prompt,,Sure?\n"
                                       ",NOOP",
                                       "BAD mute", .link = "lag_s: 5", WITH_OPERATOR);
    ASSERT_TEXT(result->deliveries->str, "accepted accepted");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 1.05, 1e-6);
    ASSERT_VERDICTS(RUN(",BAD\n"
                        "cleanup\n"
                        ",NOOP\n"
                        ",NOOP",
                        "", .link = "lag_s: 0.9"),
                    "fail pass pass");
    result = RUN(",BAD\n"
                 "cleanup\n"
                 ",NOOP",
                 "", .link = "lag_s: 1.1");
    ASSERT_VERDICTS(result, "fail error");
    ASSERT_LOGGED(result, "had time to show, and cleanup hurries after a stop");
    ASSERT_SENT(RUN(",BAD\n"
                    "cleanup\n"
                    ",COLD\n"
                    ",SAFE",
                    ""),
                "BAD SAFE");
    ASSERT_SENT(RUN(",BAD\n"
                    "cleanup\n"
                    ",COLD\n"
                    ",SAFE",
                    "BAD mute", .link = "stale_after_s: 0.3"),
                "BAD COLD SAFE");
}

static void only_cleanup_goes_out_without_a_record(void)
{
    const ScriptedResult *result = RUN(",NOOP\n"
                                       ",NOOP\n"
                                       ",NOOP\n"
                                       "cleanup\n"
                                       ",SAFE",
                                       "NOOP full");
    ASSERT_SENT(result, "NOOP SAFE");
    ASSERT_VERDICTS(result, "pass not_run not_run pass");
}

static void cleanup_waits_in_order_for_its_link(void)
{
#define ORDERED \
    "wait,,,,,,5\n" \
    "cleanup\n" \
    ",SAFE\n" \
    "wait,,,,,,7\n" \
    ",NOOP"
    const ScriptedResult *result = RUN(ORDERED, "1 down; 100 up");
    ASSERT_SENT(result, "SAFE NOOP");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 107, 0.2);
    ASSERT_CONTAINS(result->log->str, "alarm safing alarm");
    ASSERT_SENT(RUN(ORDERED, "1 down; 50 restart; 100 up"), "SAFE NOOP");
    result = RUN(ORDERED, "1 down");
    ASSERT_VERDICTS(result, "not_run not_run");
    CU_ASSERT_DOUBLE_EQUAL(result->finished, 306, 1e-6);
}

static void note_round(void *rounds, const Event *event)
{
    const StepRef *step = &event->result.step;
    if (event->kind == EVENT_RESULT)
        g_string_append_printf(rounds, "%s:%s ", step->command, step->round ? step->round : "");
}

static void rows_for_another_link_go_on_and_owed_ones_keep_their_order_and_round(void)
{
#define TWO_LINKS(script) \
    RUN_SCRIPT(COMMANDS, \
               "action,command,value,link,delay_s\n" \
               "wait,,,,5\n" \
               "cleanup\n" \
               "repeat,,2\n" \
               ",NOOP,,main\n" \
               "end\n" \
               ",SAFE,,relay\n" \
               ",BAD,,main", \
               WORKS script, .relay = true, .events = {note_round, rounds})
    g_autoptr(GString) rounds = g_string_new(NULL);
    ASSERT_SENT(TWO_LINKS("1 down; 100 up"), "SAFE NOOP NOOP BAD");
    ASSERT_TEXT(rounds->str, "SAFE: NOOP:1 NOOP:2 BAD: ");
    g_string_truncate(rounds, 0);
    ASSERT_SENT(TWO_LINKS("1 down; 50 restart; 100 up"), "SAFE NOOP NOOP BAD");
    ASSERT_TEXT(rounds->str, "SAFE: NOOP:1 NOOP:2 BAD: ");
    g_string_truncate(rounds, 0);
    const ScriptedResult *result = TWO_LINKS("1 down");
    ASSERT_SENT(result, "SAFE");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 6, 1e-6);
    ASSERT_TEXT(rounds->str, "SAFE: NOOP:1 NOOP:2 BAD: ");
    ASSERT_CONTAINS(result->verdicts->str, "not_run not_run not_run");
    ASSERT_SENT(TWO_LINKS("1 down; 1 down relay; 50 up relay; 100 up"), "SAFE NOOP NOOP BAD");
    ASSERT_SENT(TWO_LINKS("1 down relay; 100 up relay"), "NOOP NOOP BAD SAFE");
}

static void after_a_stop_a_row_that_reads_waits_only_the_lag_for_missing_telemetry(void)
{
#define READS(rows, script) \
    RUN_SCRIPT(COMMANDS, \
               "action,command,value,parameter,method,when,timeout_s,delay_s\n" \
               "wait,,,,,,,60\n" \
               "cleanup\n" rows ",SAFE", \
               WORKS "20 abort;" script, .link = "lag_s: 2")
    const ScriptedResult *result = READS("if,,1,level,eq,,30\n"
                                         "end\n",
                                         "0 mute");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 22, 1e-6);
    result = READS("repeat,,1\n"
                   "end,,1,level,eq,,30\n",
                   "0 mute");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 22, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(READS("check,,1,level,eq,,30\n", "19 mute POWER")->last_sent, 22, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(READS("check,,0,level,eq,always,30\n", "25 mute")->last_sent, 26.95, 1e-6);
    ASSERT_VERDICTS(READS("check,,1,level,eq,,30\n", "40 set level=1"), "pass pass");
    result = READS("check,,0,level,eq,always,30\n", "");
    ASSERT_VERDICTS(result, "pass pass");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 50, 1e-6);
}

SUITE(TEST(cleanups_run_from_the_inside_out), TEST(safing_waits_for_nothing_after_a_stop),
      TEST(only_cleanup_goes_out_without_a_record), TEST(cleanup_waits_in_order_for_its_link),
      TEST(rows_for_another_link_go_on_and_owed_ones_keep_their_order_and_round),
      TEST(after_a_stop_a_row_that_reads_waits_only_the_lag_for_missing_telemetry))
