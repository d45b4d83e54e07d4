/* The values that cleanup needs, and what it does without them. */
#include "support/variables_run.h"

#define SAVE_AND_RESTORE \
    "set,,old=@level\n" \
    ",PUT,to=$old+5\n" \
    "wait,,,,,,,,2\n" \
    "cleanup\n" \
    ",PUT,to=$old"

static void a_saved_value_is_restored_however_the_run_ends(void)
{
    ASSERT_SENT(RUN(SAVE_AND_RESTORE, "0 set level=10"), "PUT:15 PUT:10");
    ASSERT_SENT(RUN(SAVE_AND_RESTORE, "0 set level=10; 1 abort"), "PUT:15 PUT:10");
    ASSERT_SENT(RUN(SAVE_AND_RESTORE, "0 set level=10; 1 restart"), "PUT:15 PUT:10");
    ASSERT_SENT(RUN(SAVE_AND_RESTORE, "0 set level=10; 1 die"), "PUT:15 PUT:10");
    ASSERT_SENT(RUN(SAVE_AND_RESTORE, "0 set level=10; 0.9 mute; 1 abort"), "PUT:15 PUT:10");
}

static void cleanup_without_its_value_raises_an_alarm_and_goes_on(void)
{
    const ScriptedResult *result = RUN(SAVE_AND_RESTORE "\n,SAFE", "0 mute POWER");
    ASSERT_SENT(result, "SAFE");
    ASSERT_LOGGED(result, "Cleanup could not do PUT");
}

static void cleanup_goes_out_though_its_criterion_has_no_value(void)
{
    const ScriptedResult *result = RUN("set,,old=@level\n"
                                       ",NOOP\n"
                                       "cleanup\n"
                                       ",SAFE,,temp,lt,1/$old",
                                       "");
    ASSERT_SENT(result, "NOOP SAFE");
    ASSERT_VERDICTS(result, "pass error");
}

static void a_call_or_a_loop_without_its_value_withholds_no_safing(void)
{
#define UNREAD "set,,old=@level\n,NOOP\ncleanup\n"
    scratch_file("safe.csv", HEADER "input,,old|rest|half=$old/2\n"
                                    ",PUT,to=$old\n"
                                    ",PUT,to=$half\n"
                                    ",TRY,to=$rest,accepted,unchanged\n"
                                    ",SAFE");
    const ScriptedResult *result = RUN(UNREAD "call,,old=$old|rest=3,,,safe.csv", "0 mute POWER");
    ASSERT_SENT(result, "TRY:3 SAFE");
    ASSERT_LOGGED(result, "Cleanup goes on without the value of step procedure.csv:5");
    ASSERT_LOGGED(result, "Cleanup could not do PUT");
    ASSERT_SENT(RUN(UNREAD "for,,n,,,8/$old|5\n,PUT,to=$n\n,SAFE\nend", ""), "NOOP SAFE PUT:5 SAFE");
    result = RUN(UNREAD "repeat,,,,,$old,,,900\n,SAFE\nend\n,NOOP", "0 mute POWER");
    ASSERT_SENT(result, "SAFE NOOP");
    CU_ASSERT(result->last_sent < 900);
    ASSERT_SENT(RUN(UNREAD "repeat,,,,,$old\n,SAFE\nend", ""), "NOOP");
}

static void a_setting_can_be_saved_after_the_first_command(void)
{
    scratch_file("change.csv", HEADER SAVE_AND_RESTORE);
    ASSERT_SENT(RUN(",NOOP\ncall,,,,,change.csv\ncleanup\n,SAFE", "0 set level=10; 1.5 abort"),
                "NOOP PUT:15 PUT:10 SAFE");
#define SAVED_LATE \
    "set,,old=none\n" \
    ",NOOP\n" \
    "set,,old=@level\n" \
    ",PUT,to=$old+5\n" \
    "cleanup\n" \
    "if,,,$old,ne,none\n" \
    ",PUT,to=$old\n" \
    "end\n" \
    ",SAFE"
    ASSERT_SENT(RUN(SAVED_LATE, "0 set level=10"), "NOOP PUT:15 PUT:10 SAFE");
    ASSERT_SENT(RUN(SAVED_LATE, "0 mute POWER"), "NOOP SAFE");
}

static void a_stop_before_plain_set_rows_still_gives_cleanup_their_values(void)
{
    ASSERT_SENT(RUN("wait,,,,,,,,5\n"
                    "set,,rest=7\n"
                    ",NOOP\n"
                    "cleanup\n"
                    ",PUT,to=$rest",
                    "1 abort"),
                "PUT:7");
}

static void what_could_leave_cleanup_without_a_value_is_refused(void)
{
    assert_refused(RUN(",NOOP\n"
                       "set,,old=@level\n"
                       "cleanup\n"
                       ",PUT,to=$old",
                       ""),
                   "procedure.csv:5: $old may have no value when this cleanup runs");
    assert_refused(RUN(",NOOP\n"
                       "cleanup\n"
                       ",PUT,to=@level",
                       ""),
                   "procedure.csv:4: a cleanup command must not depend on telemetry");
    assert_refused(RUN("set,,old=@level,,,,warn\n"
                       ",PUT,to=$old",
                       ""),
                   "procedure.csv:3: $old may have no value here");
}

static void an_owed_command_keeps_the_values_of_its_round(void)
{
#define OWED \
    ",NOOP\n" \
    "cleanup\n" \
    "for,,n,,,3|4|5\n" \
    ",PUT,to=$n,,,,,,,,relay\n" \
    "end\n" \
    "set,,n=9\n" \
    ",SAFE"
    ASSERT_SENT(RUN(OWED, "0 down relay; 9 up relay", .relay = true), "NOOP SAFE PUT:3 PUT:4 PUT:5");
    ASSERT_SENT(RUN(OWED, "0 down relay; 8 restart; 8.001 down relay; 9 up relay", .relay = true),
                "NOOP SAFE PUT:3 PUT:4 PUT:5");
}

static void a_label_never_goes_out_as_another(void)
{
#define RESTORE(labels, value) \
    RUN_SCRIPT(COMMANDS, \
               HEADER "set,,old=@{heater}|copy=$old\n" \
                      "cleanup\n" \
                      ",TRY,to=" value, \
               "0 set heater=1; TRY echo", .arguments = "PUT,to,0,8\nTRY,to,0,8,,,enum(" labels ")", \
               .policy = {.learn = true})
    assert_refused(RESTORE("0=OFF|1=BURN", "$copy"), "would go out as BURN");
    ASSERT_CONTAINS(RESTORE("0=OFF|1=ENABLE", "$copy+0")->sent->str, "TRY");
    ASSERT_CONTAINS(RESTORE("0=ON|1=OFF", "$copy")->sent->str, "TRY");
}

static void cleanup_gets_its_usual_window_if_its_own_comes_to_nothing(void)
{
    const ScriptedResult *result = RUN_SCRIPT(COMMANDS,
                                              "action,command,arguments,timeout_s\n"
                                              "set,,window=@level\n"
                                              "cleanup\n"
                                              ",SAFE,,$window\n"
                                              ",NOOP",
                                              WORKS, .arguments = ARGUMENTS);
    ASSERT_SENT(result, "SAFE NOOP");
    ASSERT_LOGGED(result, "its delay_s or timeout_s has no value");
}

SUITE(TEST(a_saved_value_is_restored_however_the_run_ends), TEST(cleanup_without_its_value_raises_an_alarm_and_goes_on),
      TEST(cleanup_goes_out_though_its_criterion_has_no_value),
      TEST(a_call_or_a_loop_without_its_value_withholds_no_safing),
      TEST(a_setting_can_be_saved_after_the_first_command),
      TEST(a_stop_before_plain_set_rows_still_gives_cleanup_their_values),
      TEST(what_could_leave_cleanup_without_a_value_is_refused), TEST(an_owed_command_keeps_the_values_of_its_round),
      TEST(a_label_never_goes_out_as_another), TEST(cleanup_gets_its_usual_window_if_its_own_comes_to_nothing))
