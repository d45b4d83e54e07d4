/* Loops, branches, cases, failure policies, guards and alarms. */
#include "support/flow_run.h"

static void loops_and_branches(void)
{
    const ScriptedResult *result = RUN("repeat,,2\n"
                                       "repeat,,2\n"
                                       ",NOOP\n"
                                       "end\n"
                                       "if,,2,accepted,eq\n"
                                       ",SAFE\n"
                                       "else\n"
                                       ",NOOP\n"
                                       "end\n"
                                       "end",
                                       "");
    ASSERT_SENT(result, "NOOP NOOP SAFE NOOP NOOP NOOP");
    ASSERT_CONTAINS(result->log->str, "result procedure.csv:4 2.1 pass");
    ASSERT_SENT(RUN("repeat,,9\n"
                    ",NOOP\n"
                    "end,,3,accepted,ge\n"
                    "repeat,,0\n"
                    ",BAD\n"
                    "end\n"
                    ",SAFE",
                    ""),
                "NOOP NOOP NOOP SAFE");
}

static void an_if_without_a_number_runs_neither_branch(void)
{
#define BRANCH \
    "if,,0,rate,eq,warn\n" \
    ",NOOP\n" \
    "else\n" \
    ",NOOP\n" \
    "end\n" \
    ",SAFE"
    ASSERT_VERDICTS(RUN(BRANCH, "0 mute POWER"), "error pass");
    ASSERT_VERDICTS(RUN(BRANCH, "0 set rate=nan"), "error pass");
}

static void rounds_keep_their_rate_and_are_not_made_up(void)
{
    CU_ASSERT_DOUBLE_EQUAL(RUN("repeat,,4,,,,5\n"
                               ",NOOP\n"
                               "end",
                               "")
                               ->last_sent,
                           15, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(RUN("repeat,,3,,,,5\n"
                               ",NOOP\n"
                               "end",
                               "1 pause; 22 continue")
                               ->last_sent,
                           22.05, 1e-6);
}

static void failure_policies(void)
{
    const ScriptedResult *result = RUN(",BAD,,,,warn\n"
                                       ",BAD,,,,alarm\n"
                                       ",BAD,,,,pause\n"
                                       ",NOOP\n"
                                       "repeat,,5\n"
                                       ",NOOP\n"
                                       "end",
                                       "");
    ASSERT_VERDICTS(result, "fail fail fail not_run not_run");
    ASSERT_CONTAINS(result->log->str, "alarm step procedure.csv:2 warning");
    ASSERT_CONTAINS(result->log->str, "alarm step procedure.csv:3 alarm");
    ASSERT_CONTAINS(result->log->str, "procedure.csv:7 1-5 not_run");
    ASSERT_VERDICTS(RUN("repeat,,9\n"
                        ",BAD,,,,warn\n"
                        "end",
                        "", .policy = {.most_failures_in_a_row = 2}),
                    "fail fail not_run");
}

static void a_broken_guard_stops_at_once(void)
{
    static const char *const TROUBLES[] = {"5 emit POWER volts=300", "4.5 mute POWER", "5 lose"};
    for (size_t i = 0; i < G_N_ELEMENTS(TROUBLES); i++) {
        g_autofree char *script = g_strconcat(WORKS "0 set volts=400;", TROUBLES[i], NULL);
        const ScriptedResult *result =
            RUN_SCRIPT(COMMANDS, HEADER GUARDED, script, .link = "lag_s: 0, stale_after_s: 0.55");
        ASSERT_VERDICTS(result, "pass fail not_run pass");
        CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 5, 1e-6);
    }
    ASSERT_SENT(RUN(GUARDED, "0 mute POWER; 3 unmute"), "SAFE");
    ASSERT_VERDICTS(RUN("guard,,0,level,eq\n"
                        ",BAD",
                        "BAD+0.2 set level=1"),
                    "fail error");
}

static void guards_end(void)
{
    ASSERT_VERDICTS(RUN("guard,,0,mode,eq,,,,g\n"
                        "unguard,,g\n"
                        ",SAFE",
                        ""),
                    "pass");
    ASSERT_VERDICTS(RUN("guard,,0,mode,eq\n"
                        "cleanup\n"
                        ",SAFE",
                        ""),
                    "pass");
    ASSERT_VERDICTS(RUN("guard,,0,mode,eq,warn\n"
                        ",SAFE\n"
                        ",NOOP",
                        ""),
                    "fail pass pass");
}

static void a_case_runs_by_itself_between_the_first_rows_and_the_cleanup(void)
{
    scratch_file("inner.csv", "action,command,step\n"
                              "case,,inner\n"
                              ",NOOP\n"
                              "cleanup\n"
                              ",NOOP");
#define CASES \
    ",NOOP\n" \
    "case,,,,,,,,bad\n" \
    ",BAD\n" \
    "case,,,,,,,,calls\n" \
    "call,,inner.csv\n" \
    "cleanup\n" \
    ",SAFE"
    ASSERT_VERDICTS(RUN(CASES, ""), "pass fail not_run not_run pass");
    ASSERT_VERDICTS(RUN(CASES, "", .only_case = "bad"), "pass fail pass");
    ASSERT_SENT(RUN(CASES, "", .only_case = "calls"), "NOOP NOOP NOOP SAFE");
}

static void a_case_that_is_left_out_still_gives_the_guards_that_outlast_it(void)
{
#define TWO_GUARDS \
    "case,,,,,,,,first\n" \
    "guard,,0,faults,eq,,,,lasting\n" \
    "guard,,5,level,eq,,,,own\n" \
    "unguard,,own\n" \
    "case,,,,,,,,second\n" \
    ",NOOP\n" \
    "wait,,,,,,5"
    ASSERT_VERDICTS(RUN(TWO_GUARDS, "", .only_case = "second"), "pass");
    ASSERT_VERDICTS(RUN(TWO_GUARDS, "2 set faults=1", .only_case = "second"), "pass fail");
}

static void a_loop_that_runs_out_has_failed_but_a_break_is_optional(void)
{
#define UNTIL(count) \
    "repeat,,2\n" \
    ",NOOP\n" \
    "end,," count ",accepted,ge\n" \
    ",SAFE"
    ASSERT_VERDICTS(RUN(UNTIL("2"), ""), "pass pass pass");
    ASSERT_VERDICTS(RUN(UNTIL("3"), ""), "pass pass fail not_run");
#define BREAKS(count) \
    "repeat,,3\n" \
    "lock,,rf\n" \
    ",NOOP\n" \
    "if,," count ",accepted,ge\n" \
    "unlock\n" \
    "break\n" \
    "end\n" \
    "unlock\n" \
    "end\n" \
    ",SAFE"
    ASSERT_SENT(RUN(BREAKS("2"), ""), "NOOP NOOP SAFE");
    ASSERT_VERDICTS(RUN(BREAKS("9"), ""), "pass pass pass pass");
}

static void an_if_in_cleanup_without_a_value_runs_its_first_branch_with_a_command(void)
{
    ASSERT_SENT(RUN("cleanup\n" BRANCH, "0 mute POWER"), "NOOP SAFE");
    const ScriptedResult *result = RUN("cleanup\n"
                                       "if,,0,level,eq\n"
                                       "wait,,,,,,1\n"
                                       "else\n"
                                       ",SAFE\n"
                                       "end",
                                       "0 mute POWER");
    ASSERT_VERDICTS(result, "error pass");
}

static void limits_and_links_raise_alarms(void)
{
    const char *limits = "parameter,set,red_high\n"
                         "temp,,30\n"
                         "temp,hot,60";
    CU_ASSERT_PTR_NULL(strstr(RUN("limits,,hot\n"
                                  "wait,,,,,,2",
                                  "0.5 set temp=45; 1 restart", .limits = limits)
                                  ->log->str,
                              "alarm"));
    ASSERT_CONTAINS(RUN("wait,,,,,,2", "0.5 set temp=45", .limits = limits)->log->str, "alarm POWER.temp alarm");
    ASSERT_CONTAINS(RUN("wait,,,,,,20", "1 mute POWER", .limits = limits)->log->str, "alarm POWER on main alarm");
    ASSERT_CONTAINS(RUN("wait,,,,,,20", "1 mute; 15 unmute")->log->str, "alarm telemetry on main cleared");
    ASSERT_CONTAINS(RUN("wait,,,,,,20", "1 down")->log->str, "alarm link main alarm unplugged");
    ASSERT_CONTAINS(RUN("record,,,volts|heater", "0 set volts=330")->log->str,
                    "sample procedure.csv:2 POWER.volts 3.3 V");
}

SUITE(TEST(loops_and_branches), TEST(an_if_without_a_number_runs_neither_branch),
      TEST(rounds_keep_their_rate_and_are_not_made_up), TEST(failure_policies), TEST(a_broken_guard_stops_at_once),
      TEST(guards_end), TEST(a_case_runs_by_itself_between_the_first_rows_and_the_cleanup),
      TEST(a_case_that_is_left_out_still_gives_the_guards_that_outlast_it),
      TEST(a_loop_that_runs_out_has_failed_but_a_break_is_optional),
      TEST(an_if_in_cleanup_without_a_value_runs_its_first_branch_with_a_command), TEST(limits_and_links_raise_alarms))
