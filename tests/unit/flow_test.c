/* Blocks, guards, cleanup, the operator, several satellites, and going on after an interruption. */
#include "support/scripted_run.h"
#include "support/suite.h"

#define COMMANDS \
    "NOOP,accepted,inc,1\nSAFE,mode,eq,9\nBAD,level,eq,99\nFIRE,accepted,inc,1,,,yes\nCOLD,temp,lt,0,before\nCOLD,," \
    "none"
#define WORKS "NOOP add accepted=1; FIRE add accepted=1; SAFE set mode=9;"
#define HEADER "action,command,value,parameter,method,on_fail,delay_s,satellite,step\n"
#define RUN(procedure, ...) PLAY(COMMANDS, HEADER procedure, WORKS __VA_ARGS__)
#define ATTENDED .policy = {.attended = true}
#define ASSERT_SENT(played, wanted) ASSERT_TEXT((played)->sent->str, wanted)

static void loops_and_branches(void)
{
    const Played *played = RUN("repeat,,2\nrepeat,,2\n,NOOP\nend\nif,,2,accepted,eq\n,SAFE\nelse\n,NOOP\nend\nend", "");
    ASSERT_SENT(played, "NOOP NOOP SAFE NOOP NOOP NOOP");
    ASSERT_CONTAINS(played->log->str, "result procedure.csv:4 2.1 pass");
    ASSERT_SENT(RUN("repeat,,9\n,NOOP\nend,,3,accepted,ge\nrepeat,,0\n,BAD\nend\n,SAFE", ""), "NOOP NOOP NOOP SAFE");
}

static void an_if_without_a_number_runs_neither_branch(void)
{
#define BRANCH "if,,0,rate,eq,warn\n,NOOP\nelse\n,NOOP\nend\n,SAFE"
    ASSERT_VERDICTS(RUN(BRANCH, "0 mute POWER"), "error pass");
    ASSERT_VERDICTS(RUN(BRANCH, "0 set rate=nan"), "error pass");
}

static void rounds_keep_their_rate_and_are_not_made_up(void)
{
    CU_ASSERT_DOUBLE_EQUAL(RUN("repeat,,4,,,,5\n,NOOP\nend", "")->last_sent, 15, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(RUN("repeat,,3,,,,5\n,NOOP\nend", "1 pause; 22 continue")->last_sent, 22.05, 1e-6);
}

static void failure_policies(void)
{
    const Played *played = RUN(",BAD,,,,warn\n,BAD,,,,alarm\n,BAD,,,,pause\n,NOOP\nrepeat,,5\n,NOOP\nend", "");
    ASSERT_VERDICTS(played, "fail fail fail not_run not_run");
    ASSERT_CONTAINS(played->log->str, "alarm step procedure.csv:2 warning");
    ASSERT_CONTAINS(played->log->str, "alarm step procedure.csv:3 alarm");
    ASSERT_CONTAINS(played->log->str, "procedure.csv:7 1-5 not_run");
    ASSERT_VERDICTS(RUN("repeat,,9\n,BAD,,,,warn\nend", "", .policy = {.most_failures_in_a_row = 2}),
                    "fail fail not_run");
}

static void cleanups_run_from_the_inside_out(void)
{
    scratch_file("inner.csv", "action,command\n,BAD\n,NOOP\ncleanup\n,BAD\n,NOOP");
    const Played *played = RUN("call,,inner.csv\ncall,,inner.csv\ncleanup\n,BAD\n,SAFE", "");
    ASSERT_SENT(played, "BAD BAD NOOP BAD SAFE");
    ASSERT_VERDICTS(played, "fail not_run fail pass not_run not_run not_run not_run fail pass");
}

static void safing_waits_for_nothing_after_a_stop(void)
{
    const Played *played = RUN(",BAD\ncleanup\nprompt,,Sure?\n,NOOP", "BAD mute", .link = "lag_s: 5", ATTENDED);
    ASSERT_TEXT(played->deliveries->str, "accepted accepted");
    CU_ASSERT_DOUBLE_EQUAL(played->last_sent, 1.05, 1e-6);
    ASSERT_VERDICTS(RUN(",BAD\ncleanup\n,NOOP\n,NOOP", "", .link = "lag_s: 0.9"), "fail pass pass");
    ASSERT_VERDICTS(RUN(",BAD\ncleanup\n,NOOP", "", .link = "lag_s: 1.1"), "fail error");
    ASSERT_SENT(RUN(",BAD\ncleanup\n,COLD\n,SAFE", ""), "BAD SAFE");
    ASSERT_SENT(RUN(",BAD\ncleanup\n,COLD\n,SAFE", "BAD mute", .link = "stale_after_s: 0.3"), "BAD COLD SAFE");
}

static void only_cleanup_goes_out_without_a_record(void)
{
    const Played *played = RUN(",NOOP\n,NOOP\n,NOOP\ncleanup\n,SAFE", "NOOP full");
    ASSERT_SENT(played, "NOOP SAFE");
    ASSERT_VERDICTS(played, "pass not_run not_run pass");
}

#define GUARDED "guard,,3,volts,gt,,,,floor\n,NOOP\nwait,,,,,,30\n,NOOP\ncleanup\n,SAFE"

static void a_broken_guard_stops_at_once(void)
{
    static const char *const TROUBLES[] = {"5 emit POWER volts=300", "4.5 mute POWER", "5 lose"};
    for (size_t i = 0; i < G_N_ELEMENTS(TROUBLES); i++) {
        g_autofree char *script = g_strconcat(WORKS "0 set volts=400;", TROUBLES[i], NULL);
        const Played *played = PLAY(COMMANDS, HEADER GUARDED, script, .link = "lag_s: 0, stale_after_s: 0.55");
        ASSERT_VERDICTS(played, "pass fail not_run pass");
        CU_ASSERT_DOUBLE_EQUAL(played->last_sent, 5, 1e-6);
    }
    ASSERT_SENT(RUN(GUARDED, "0 mute POWER; 3 unmute"), "SAFE");
    ASSERT_VERDICTS(RUN("guard,,0,level,eq\n,BAD", "BAD+0.2 set level=1"), "fail error");
}

static void guards_end(void)
{
    ASSERT_VERDICTS(RUN("guard,,0,mode,eq,,,,g\nunguard,,g\n,SAFE", ""), "pass");
    ASSERT_VERDICTS(RUN("guard,,0,mode,eq\ncleanup\n,SAFE", ""), "pass");
    ASSERT_VERDICTS(RUN("guard,,0,mode,eq,warn\n,SAFE\n,NOOP", ""), "fail pass pass");
}

static void hazardous_commands_need_a_yes(void)
{
    ASSERT_SENT(RUN(",FIRE\n,FIRE\n,NOOP", "1 answer maybe; 2 answer no; 3 answer yes", ATTENDED), "FIRE NOOP");
    ASSERT_SENT(RUN(",FIRE\ncleanup\n,SAFE", "1 answer abort", ATTENDED), "SAFE");
    ASSERT_SENT(RUN(",FIRE", ""), "");
    ASSERT_SENT(RUN(",FIRE", "", .policy = {.allowed = (const char *[]){"FIRE", NULL}}), "FIRE");
}

static void the_operator_decides_after_a_failure(void)
{
#define PAUSING ",BAD,,,,pause\n,NOOP"
    const Played *played = RUN(PAUSING, "2 set level=99; 3 answer judge", ATTENDED);
    ASSERT_VERDICTS(played, "fail pass pass");
    ASSERT_SENT(played, "BAD NOOP");
    ASSERT_SENT(RUN(PAUSING, "2 answer resend; 4 answer skip", ATTENDED), "BAD BAD NOOP");
    ASSERT_VERDICTS(RUN(PAUSING, "2 answer abort", ATTENDED), "fail not_run");
    ASSERT_CONTAINS(RUN("guard,,0,faults,eq\n" PAUSING, "2 set faults=1", ATTENDED)->log->str, "answer withdrawn");
}

static void pausing_and_stepping(void)
{
    const Played *played = RUN(",NOOP\n,NOOP\n,NOOP\ncleanup\n,SAFE", "0 pause; 5 step; 9 abort");
    ASSERT_SENT(played, "NOOP SAFE");
    CU_ASSERT_DOUBLE_EQUAL(played->last_sent, 9, 1e-6);
}

static void sync_waits_for_the_slow_alone(void)
{
    const Played *played = RUN("wait,,,,,,7,A\n,BAD,,,,,,C\nsync\n,NOOP", "", .satellites = 3);
    CU_ASSERT_DOUBLE_EQUAL(played[1].last_sent, 7, 1e-6);
    ASSERT_SENT(&played[2], "BAD");
    played = RUN("repeat,,5\nsync\n,NOOP\nend,,3,accepted,ge\nsync\n,SAFE", "A:0 set accepted=2", .satellites = 2);
    ASSERT_SENT(&played[0], "NOOP SAFE");
    ASSERT_SENT(&played[1], "NOOP NOOP NOOP SAFE");
    CU_ASSERT_DOUBLE_EQUAL(played[0].last_sent, played[1].last_sent, 1e-6);
}

static void a_lock_is_released_after_its_holders_cleanup(void)
{
    const Played *played = RUN("lock,,rf\n,BAD\nunlock,,rf\ncleanup\nwait,,,,,,3\n,SAFE", "", .satellites = 2);
    CU_ASSERT_TRUE(played[1].last_sent > played[0].finished + 4);
    played = RUN("lock,,rf\nwait,,,,,,5\n,NOOP\nunlock,,rf", "B:1 abort", .satellites = 3);
    CU_ASSERT_DOUBLE_EQUAL(played[2].last_sent, 10.05, 1e-6);
}

static void abort_all_stops_the_others(void)
{
    const Played *played = RUN(",BAD,,,,abort_all,,A\nwait,,,,,,30\n,NOOP\ncleanup\n,SAFE", "", .satellites = 2);
    ASSERT_VERDICTS(&played[1], "not_run pass");
    CU_ASSERT_TRUE(played[1].last_sent < 2);
}

static void abort_all_outlives_a_kill(void)
{
    for (int millis = 1000; millis < 1200; millis += 7) {
        g_autofree char *script = g_strdup_printf(WORKS "A:BAD+1.%03d restart", millis % 1000);
        const Played *played = PLAY(COMMANDS, HEADER ",BAD,,,,abort_all,,A\nwait,,,,,,30\n,NOOP\ncleanup\n,SAFE,,,,,,B",
                                    script, .satellites = 2, .record_delay = 10 * NANOS_PER_MILLI);
        CU_ASSERT_PTR_NULL(strstr(played[1].sent->str, "NOOP"));
    }
}

static void a_lock_cannot_hang_on_an_if_that_may_run_neither_branch(void)
{
#define UNLOCKING(policy) "lock,,rf\nif,,0,mode,eq," policy "\nunlock\nelse\nunlock\nend\nsync\n,SAFE"
    ASSERT_VERDICTS(RUN(UNLOCKING("warn"), "0 mute", .satellites = 2), "refused");
    ASSERT_VERDICTS(RUN(UNLOCKING("abort"), "", .satellites = 2), "pass");
}

static void repeating_what_failed(void)
{
#define NESTED ",FIRE\nif,,0,mode,eq\nrepeat,,2\n,NOOP\nend\nend\n,BAD\ncleanup\n,SAFE"
    ASSERT_SENT(RUN(NESTED, "", .only_row = 4), "NOOP NOOP SAFE");
    ASSERT_SENT(RUN(NESTED, "", .only_row = 2), "NOOP NOOP SAFE");
    ASSERT_SENT(RUN(NESTED, "", .only_row = 7), "BAD SAFE");
}

static void limits_and_links_raise_alarms(void)
{
    const char *limits = "parameter,set,red_high\ntemp,,30\ntemp,hot,60";
    CU_ASSERT_PTR_NULL(
        strstr(RUN("limits,,hot\nwait,,,,,,2", "0.5 set temp=45; 1 restart", .limits = limits)->log->str, "alarm"));
    ASSERT_CONTAINS(RUN("wait,,,,,,2", "0.5 set temp=45", .limits = limits)->log->str, "alarm POWER.temp alarm");
    ASSERT_CONTAINS(RUN("wait,,,,,,20", "1 mute POWER", .limits = limits)->log->str, "alarm POWER on main alarm");
    ASSERT_CONTAINS(RUN("wait,,,,,,20", "1 mute; 15 unmute")->log->str, "alarm telemetry on main cleared");
    ASSERT_CONTAINS(RUN("wait,,,,,,20", "1 down")->log->str, "alarm link main alarm unplugged");
    ASSERT_CONTAINS(RUN("record,,,volts|heater", "0 set volts=330")->log->str,
                    "sample procedure.csv:2 POWER.volts 3.3 V");
}

static void going_on_never_resends(void)
{
    const Played *played = RUN("repeat,,2\n,NOOP\n,BAD,,,,warn\nend", "0.5 restart");
    ASSERT_SENT(played, "NOOP BAD NOOP BAD");
    ASSERT_VERDICTS(played, "pass error pass fail");
    CU_ASSERT_DOUBLE_EQUAL(RUN("wait,,,,,,5\nwait,,,,,,5\n,NOOP", "7 restart")->last_sent, 12, 1e-6);
    ASSERT_SENT(RUN(GUARDED, "0 set volts=400; 5 set volts=1; 5 restart"), "NOOP SAFE");
    ASSERT_SENT(RUN(",BAD\n,NOOP\ncleanup\nwait,,,,,,5\n,SAFE", "3 restart"), "BAD SAFE");
}

static void a_restart_at_any_moment_sends_nothing_twice(void)
{
    for (int millis = 1; millis < 1700; millis += 37) {
        g_autofree char *script = g_strdup_printf(WORKS "%d.%03d restart", millis / 1000, millis % 1000);
        ASSERT_SENT(
            PLAY(COMMANDS,
                 HEADER
                 "guard,,0,faults,eq\nrepeat,,2\n,NOOP,,,,warn,0.1\nend\n,BAD\n,NOOP\ncleanup\nwait,,,,,,0.5\n,SAFE",
                 script),
            "NOOP NOOP BAD SAFE");
    }
}

static void a_workers_death_is_an_error_and_safing_follows(void)
{
#define DOOMED ",NOOP\nwait,,,,,,5\n,NOOP\ncleanup\nwait,,,,,,2\n,SAFE"
    const Played *played = RUN(DOOMED, "1 die");
    ASSERT_VERDICTS(played, "pass error pass");
    ASSERT_SENT(played, "NOOP SAFE");
    played = RUN(DOOMED, "1 die; 2 die");
    ASSERT_SENT(played, "NOOP SAFE");
    ASSERT_CONTAINS(played->log->str, "Its telemetry was not read");
}

SUITE(TEST(loops_and_branches), TEST(an_if_without_a_number_runs_neither_branch),
      TEST(rounds_keep_their_rate_and_are_not_made_up), TEST(failure_policies), TEST(cleanups_run_from_the_inside_out),
      TEST(safing_waits_for_nothing_after_a_stop), TEST(only_cleanup_goes_out_without_a_record),
      TEST(a_broken_guard_stops_at_once), TEST(guards_end), TEST(hazardous_commands_need_a_yes),
      TEST(the_operator_decides_after_a_failure), TEST(pausing_and_stepping), TEST(sync_waits_for_the_slow_alone),
      TEST(a_lock_is_released_after_its_holders_cleanup), TEST(abort_all_stops_the_others),
      TEST(abort_all_outlives_a_kill), TEST(a_lock_cannot_hang_on_an_if_that_may_run_neither_branch),
      TEST(repeating_what_failed), TEST(limits_and_links_raise_alarms), TEST(going_on_never_resends),
      TEST(a_restart_at_any_moment_sends_nothing_twice), TEST(a_workers_death_is_an_error_and_safing_follows))
