/* Blocks, guards, cleanup, the operator, several satellites, and going on after an interruption. */
#include "support/scripted_run.h"
#include "support/suite.h"

#define COMMANDS \
    "NOOP,accepted,inc,1\n" \
    "SAFE,mode,eq,9\n" \
    "BAD,level,eq,99\n" \
    "FIRE,accepted,inc,1,,,yes\n" \
    "COLD,temp,lt,0,before\n" \
    "COLD,,none"
#define WORKS "NOOP add accepted=1; FIRE add accepted=1; SAFE set mode=9;"
#define HEADER "action,command,value,parameter,method,on_fail,delay_s,satellite,step\n"
#define RUN(procedure, ...) RUN_SCRIPT(COMMANDS, HEADER procedure, WORKS __VA_ARGS__)
#define ATTENDED .policy = {.attended = true}
#define ASSERT_SENT(result, wanted) ASSERT_TEXT((result)->sent->str, wanted)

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
                                       "BAD mute", .link = "lag_s: 5", ATTENDED);
    ASSERT_TEXT(result->deliveries->str, "accepted accepted");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 1.05, 1e-6);
    ASSERT_VERDICTS(RUN(",BAD\n"
                        "cleanup\n"
                        ",NOOP\n"
                        ",NOOP",
                        "", .link = "lag_s: 0.9"),
                    "fail pass pass");
    ASSERT_VERDICTS(RUN(",BAD\n"
                        "cleanup\n"
                        ",NOOP",
                        "", .link = "lag_s: 1.1"),
                    "fail error");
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

#define GUARDED \
    "guard,,3,volts,gt,,,,floor\n" \
    ",NOOP\n" \
    "wait,,,,,,30\n" \
    ",NOOP\n" \
    "cleanup\n" \
    ",SAFE"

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

static void hazardous_commands_need_a_yes(void)
{
    ASSERT_SENT(RUN(",FIRE\n"
                    ",FIRE\n"
                    ",NOOP",
                    "1 answer maybe; 2 answer no; 3 answer yes", ATTENDED),
                "FIRE NOOP");
    ASSERT_SENT(RUN(",FIRE\n"
                    "cleanup\n"
                    ",SAFE",
                    "1 answer abort", ATTENDED),
                "SAFE");
    ASSERT_SENT(RUN(",FIRE", ""), "");
    ASSERT_SENT(RUN(",FIRE", "", .policy = {.allowed = (const char *[]){"FIRE", NULL}}), "FIRE");
}

static void the_operator_decides_after_a_failure(void)
{
#define PAUSING \
    ",BAD,,,,pause\n" \
    ",NOOP"
    const ScriptedResult *result = RUN(PAUSING, "2 set level=99; 3 answer judge", ATTENDED);
    ASSERT_VERDICTS(result, "fail pass pass");
    ASSERT_SENT(result, "BAD NOOP");
    ASSERT_SENT(RUN(PAUSING, "2 answer resend; 4 answer skip", ATTENDED), "BAD BAD NOOP");
    ASSERT_VERDICTS(RUN(PAUSING, "2 answer abort", ATTENDED), "fail not_run");
    ASSERT_CONTAINS(RUN("guard,,0,faults,eq\n" PAUSING, "2 set faults=1", ATTENDED)->log->str, "answer withdrawn");
}

static void pausing_and_stepping(void)
{
    const ScriptedResult *result = RUN(",NOOP\n"
                                       ",NOOP\n"
                                       ",NOOP\n"
                                       "cleanup\n"
                                       ",SAFE",
                                       "0 pause; 5 step; 9 abort");
    ASSERT_SENT(result, "NOOP SAFE");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 9, 1e-6);
}

static void sync_waits_for_the_slow_alone(void)
{
    const ScriptedResult *result = RUN("wait,,,,,,7,A\n"
                                       ",BAD,,,,,,C\n"
                                       "sync\n"
                                       ",NOOP",
                                       "", .satellites = 3);
    CU_ASSERT_DOUBLE_EQUAL(result[1].last_sent, 7, 1e-6);
    ASSERT_SENT(&result[2], "BAD");
    result = RUN("repeat,,5\n"
                 "sync\n"
                 ",NOOP\n"
                 "end,,3,accepted,ge\n"
                 "sync\n"
                 ",SAFE",
                 "A:0 set accepted=2", .satellites = 2);
    ASSERT_SENT(&result[0], "NOOP SAFE");
    ASSERT_SENT(&result[1], "NOOP NOOP NOOP SAFE");
    CU_ASSERT_DOUBLE_EQUAL(result[0].last_sent, result[1].last_sent, 1e-6);
}

static void a_lock_is_released_after_its_holders_cleanup(void)
{
    const ScriptedResult *result = RUN("lock,,rf\n"
                                       ",BAD\n"
                                       "unlock,,rf\n"
                                       "cleanup\n"
                                       "wait,,,,,,3\n"
                                       ",SAFE",
                                       "", .satellites = 2);
    CU_ASSERT_TRUE(result[1].last_sent > result[0].finished + 4);
    result = RUN("lock,,rf\n"
                 "wait,,,,,,5\n"
                 ",NOOP\n"
                 "unlock,,rf",
                 "B:1 abort", .satellites = 3);
    CU_ASSERT_DOUBLE_EQUAL(result[2].last_sent, 10.05, 1e-6);
}

static void abort_all_stops_the_others(void)
{
    const ScriptedResult *result = RUN(",BAD,,,,abort_all,,A\n"
                                       "wait,,,,,,30\n"
                                       ",NOOP\n"
                                       "cleanup\n"
                                       ",SAFE",
                                       "", .satellites = 2);
    ASSERT_VERDICTS(&result[1], "not_run pass");
    CU_ASSERT_TRUE(result[1].last_sent < 2);
}

static void abort_all_outlives_a_kill(void)
{
    for (int millis = 1000; millis < 1200; millis += 7) {
        g_autofree char *script = g_strdup_printf(WORKS "A:BAD+1.%03d restart", millis % 1000);
        const ScriptedResult *result = RUN_SCRIPT(COMMANDS,
                                                  HEADER ",BAD,,,,abort_all,,A\n"
                                                         "wait,,,,,,30\n"
                                                         ",NOOP\n"
                                                         "cleanup\n"
                                                         ",SAFE,,,,,,B",
                                                  script, .satellites = 2, .record_delay = 10 * NANOS_PER_MILLI);
        CU_ASSERT_PTR_NULL(strstr(result[1].sent->str, "NOOP"));
    }
}

static void a_lock_cannot_hang_on_an_if_that_may_run_neither_branch(void)
{
#define UNLOCKING(policy) \
    "lock,,rf\n" \
    "if,,0,mode,eq," policy "\n" \
    "unlock\n" \
    "else\n" \
    "unlock\n" \
    "end\n" \
    "sync\n" \
    ",SAFE"
    ASSERT_VERDICTS(RUN(UNLOCKING("warn"), "0 mute", .satellites = 2), "refused");
    ASSERT_VERDICTS(RUN(UNLOCKING("abort"), "", .satellites = 2), "pass");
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

static void after_a_stop_a_lock_is_awaited_for_two_seconds(void)
{
    const ScriptedResult *result = RUN("lock,,rf,,,,,A\n"
                                       "wait,,,,,,30\n"
                                       "unlock,,rf,,,,,A\n"
                                       "cleanup\n"
                                       "lock,,rf\n"
                                       ",SAFE",
                                       "B:1 abort", .satellites = 2);
    CU_ASSERT_DOUBLE_EQUAL(result[1].last_sent, 3, 1e-6);
    ASSERT_CONTAINS(result[1].log->str, "without the lock rf");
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

static void a_resumed_loop_keeps_its_rate(void)
{
    CU_ASSERT_DOUBLE_EQUAL(RUN("repeat,,2,,,,10\n"
                               ",NOOP\n"
                               "end",
                               "6 restart")
                               ->last_sent,
                           10, 1e-6);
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

static void going_on_never_resends(void)
{
    const ScriptedResult *result = RUN("repeat,,2\n"
                                       ",NOOP\n"
                                       ",BAD,,,,warn\n"
                                       "end",
                                       "0.5 restart");
    ASSERT_SENT(result, "NOOP BAD NOOP BAD");
    ASSERT_VERDICTS(result, "pass error pass fail");
    CU_ASSERT_DOUBLE_EQUAL(RUN("wait,,,,,,5\n"
                               "wait,,,,,,5\n"
                               ",NOOP",
                               "7 restart")
                               ->last_sent,
                           10, 1e-6);
    ASSERT_SENT(RUN(GUARDED, "0 set volts=400; 5 set volts=1; 5 restart"), "NOOP SAFE");
    ASSERT_SENT(RUN(",BAD\n"
                    ",NOOP\n"
                    "cleanup\n"
                    "wait,,,,,,5\n"
                    ",SAFE",
                    "3 restart"),
                "BAD SAFE");
}

static void a_restart_at_any_moment_sends_nothing_twice(void)
{
    for (int millis = 1; millis < 1700; millis += 37) {
        g_autofree char *script = g_strdup_printf(WORKS "%d.%03d restart", millis / 1000, millis % 1000);
        ASSERT_SENT(RUN_SCRIPT(COMMANDS,
                               HEADER "guard,,0,faults,eq\n"
                                      "repeat,,2\n"
                                      ",NOOP,,,,warn,0.1\n"
                                      "end\n"
                                      ",BAD\n"
                                      ",NOOP\n"
                                      "cleanup\n"
                                      "wait,,,,,,0.5\n"
                                      ",SAFE",
                               script),
                    "NOOP NOOP BAD SAFE");
    }
}

static void a_workers_death_is_an_error_and_safing_follows(void)
{
#define LONG_CLEANUP \
    ",NOOP\n" \
    "wait,,,,,,5\n" \
    ",NOOP\n" \
    "cleanup\n" \
    "wait,,,,,,2\n" \
    ",SAFE"
    const ScriptedResult *result = RUN(LONG_CLEANUP, "1 die");
    ASSERT_VERDICTS(result, "pass error pass");
    ASSERT_SENT(result, "NOOP SAFE");
    result = RUN(LONG_CLEANUP, "1 die; 2 die");
    ASSERT_SENT(result, "NOOP SAFE");
    ASSERT_CONTAINS(result->log->str, "Telemetry was not read");
}

SUITE(TEST(rows_for_another_link_go_on_and_owed_ones_keep_their_order_and_round),
      TEST(after_a_stop_a_row_that_reads_waits_only_the_lag_for_missing_telemetry), TEST(loops_and_branches),
      TEST(an_if_without_a_number_runs_neither_branch), TEST(rounds_keep_their_rate_and_are_not_made_up),
      TEST(failure_policies), TEST(cleanups_run_from_the_inside_out), TEST(safing_waits_for_nothing_after_a_stop),
      TEST(only_cleanup_goes_out_without_a_record), TEST(a_broken_guard_stops_at_once), TEST(guards_end),
      TEST(hazardous_commands_need_a_yes), TEST(the_operator_decides_after_a_failure), TEST(pausing_and_stepping),
      TEST(sync_waits_for_the_slow_alone), TEST(a_lock_is_released_after_its_holders_cleanup),
      TEST(abort_all_stops_the_others), TEST(abort_all_outlives_a_kill),
      TEST(a_lock_cannot_hang_on_an_if_that_may_run_neither_branch),
      TEST(a_case_runs_by_itself_between_the_first_rows_and_the_cleanup),
      TEST(a_case_that_is_left_out_still_gives_the_guards_that_outlast_it),
      TEST(a_loop_that_runs_out_has_failed_but_a_break_is_optional),
      TEST(an_if_in_cleanup_without_a_value_runs_its_first_branch_with_a_command),
      TEST(after_a_stop_a_lock_is_awaited_for_two_seconds), TEST(cleanup_waits_in_order_for_its_link),
      TEST(a_resumed_loop_keeps_its_rate), TEST(limits_and_links_raise_alarms), TEST(going_on_never_resends),
      TEST(a_restart_at_any_moment_sends_nothing_twice), TEST(a_workers_death_is_an_error_and_safing_follows))
