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

/* The second argument is more of the script. */
#define BLIND(cleanup, script) RUN("cleanup\n" cleanup, "0 mute POWER;" script)
#define IF_UNREAD "if,,,level,eq,0\n"

static void a_guessed_break_withholds_no_command_and_repeats_none(void)
{
#define RETRY "repeat,,,,,3\n" IF_UNREAD ",NOOP\nwait,,,,,,,,5\nbreak\nend\n,SAFE\nend"
    ASSERT_SENT(BLIND(RETRY, ""), "NOOP SAFE");
    ASSERT_SENT(BLIND(RETRY, "NOOP+2 restart"), "NOOP SAFE");
    ASSERT_SENT(BLIND(RETRY, "SAFE restart"), "NOOP SAFE");
    ASSERT_SENT(BLIND(RETRY, "0.5 abort"), "NOOP SAFE");
    ASSERT_SENT(RUN("cleanup\n" RETRY, ""), "NOOP");
    ASSERT_SENT(BLIND("set,,n=0|to=4\nrepeat,,,,,3\nset,,n=$n+1\n" IF_UNREAD ",PUT,to=$to\nbreak\nend\nend", ""),
                "PUT:4");
    ASSERT_SENT(BLIND("for,,n,,,1|2\n" IF_UNREAD ",PUT,to=$n\nbreak\nend\nend", ""), "PUT:1 PUT:2");
    ASSERT_SENT(BLIND("set,,name=PUT\nfor,,n,,,1|2\n" IF_UNREAD ",$name,to=$n\nbreak\nend\nend", ""), "PUT:1 PUT:2");
    ASSERT_SENT(BLIND("repeat,,,,,3\n" IF_UNREAD "else\n,NOOP\nif,,,mode,eq,0\nbreak\nend\n,BAD\nend\n,SAFE\nend", ""),
                "NOOP SAFE");
}

static void a_break_that_is_no_guess_still_leaves_its_loop(void)
{
    ASSERT_SENT(BLIND(IF_UNREAD "repeat,,,,,3\n,NOOP\nbreak\n,BAD\nend\n,SAFE\nend", ""), "NOOP SAFE");
    ASSERT_SENT(BLIND("repeat,,,,,3\n" IF_UNREAD ",NOOP\nend\nif,,,mode,eq,0\nbreak\nend\n,BAD\nend", ""), "NOOP");
}

static void a_guessed_return_withholds_no_command(void)
{
    scratch_file("safe.csv", HEADER "repeat,,,,,3\n" IF_UNREAD "repeat,,,,,2\n,NOOP\nreturn\nend\nend\nend\n,SAFE");
    ASSERT_SENT(BLIND("call,,,,,safe.csv\n,PUT,to=1", ""), "NOOP SAFE PUT:1");
    ASSERT_SENT(RUN("cleanup\ncall,,,,,safe.csv\n,PUT,to=1", ""), "NOOP PUT:1");
}

static void a_variable_that_depends_on_a_guess_withholds_no_command(void)
{
#define FLAG "set,,on=0\n" IF_UNREAD "set,,on=1\nend\nwait,,,,,,,,5\n"
#define SAFE_IF_ON "if,,,$on,eq,1\n,SAFE\nend\n"
    ASSERT_SENT(BLIND(FLAG SAFE_IF_ON ",PUT,to=$on", ""), "SAFE PUT:0");
    ASSERT_SENT(BLIND(FLAG SAFE_IF_ON, "4 restart"), "SAFE");
    ASSERT_SENT(BLIND(FLAG "set,,copy=$on|on=$copy\n" SAFE_IF_ON, ""), "SAFE");
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,$on\n,SAFE\nend", ""), "SAFE");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,1|2\n,PUT,to=$n\nend,,,$on,eq,0", ""), "PUT:1 PUT:2");
    ASSERT_SENT(BLIND(FLAG "if,,,$on,eq,1\n,BAD\nelse\n,SAFE\nend", ""), "SAFE");
    ASSERT_SENT(BLIND(FLAG "set,,on=0\n" SAFE_IF_ON, ""), "");
    ASSERT_SENT(BLIND("set,,on=1\n" IF_UNREAD ",NOOP\nset,,on=0\nend\n" SAFE_IF_ON, ""), "NOOP SAFE");
    scratch_file("look.csv", HEADER IF_UNREAD "return,,on=1\nend\nreturn,,on=0");
    ASSERT_SENT(BLIND("call,,,,,look.csv\n" SAFE_IF_ON, ""), "SAFE");
    ASSERT_SENT(RUN("cleanup\ncall,,,,,look.csv\n" SAFE_IF_ON, "0 set level=1"), "");
    scratch_file("look.csv", HEADER "return,,on=@level");
    assert_refused(BLIND("set,,on=0\ncall,,,,,look.csv\n" SAFE_IF_ON, ""), "$on may have no value");
}

static void doubt_spreads_only_to_what_is_worked_out_from_it(void)
{
    scratch_file("part.csv", HEADER "input,,on|bad\nif,,,$bad,eq,1\n,BAD\nend\n" SAFE_IF_ON);
    ASSERT_SENT(BLIND(FLAG "call,,on=$on|bad=0,,,part.csv", ""), "SAFE");
    ASSERT_SENT(BLIND(FLAG "set,,copy=$on|on=0\n" SAFE_IF_ON ",PUT,to=$copy", ""), "PUT:0");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,0|$on\nif,,,$n,eq,1\n,SAFE\nend\n,NOOP\nend", ""), "NOOP SAFE NOOP");
}

static void a_guess_still_gives_commands_their_values(void)
{
    ASSERT_SENT(BLIND("set,,to=1\n" FLAG "if,,,$on,eq,1\nset,,to=5\nelse\nset,,to=6\nend\n,PUT,to=$to", ""), "PUT:6");
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,2\nif,,,$on,eq,0\nbreak\nend\n,SAFE\nend", ""), "SAFE SAFE");
    scratch_file("part.csv", HEADER IF_UNREAD ",NOOP\nreturn,,on=2\nend\n,PUT,to=7");
    ASSERT_SENT(BLIND("set,,on=9\ncall,,,,,part.csv\n,PUT,to=$on\n" SAFE_IF_ON, ""), "NOOP PUT:7 PUT:2 SAFE");
}

static void what_follows_a_guessed_break_in_its_loop_is_a_guess_too(void)
{
#define AFTER_BREAK(rows) "set,,on=1\nrepeat,,,,,1\n" IF_UNREAD ",NOOP\nbreak\nend\n" rows "\nend\n"
    ASSERT_SENT(BLIND(AFTER_BREAK("set,,on=0") SAFE_IF_ON, ""), "NOOP SAFE");
    ASSERT_SENT(BLIND(AFTER_BREAK("set,,on=0\nwait,,,,,,,,5\nbreak") SAFE_IF_ON, "NOOP+3 restart"), "NOOP SAFE");
    ASSERT_SENT(RUN("cleanup\n" AFTER_BREAK("set,,on=0") SAFE_IF_ON, "0 set level=1"), "");
    scratch_file("part.csv", HEADER AFTER_BREAK("return") ",PUT,to=$on");
    ASSERT_SENT(BLIND("call,,,,,part.csv\n,SAFE", ""), "NOOP PUT:1 SAFE");
}

static void a_guessed_flag_that_ends_a_loop_repeats_no_command(void)
{
    ASSERT_SENT(
        BLIND("set,,on=0\nrepeat,,,,,3\n" IF_UNREAD ",NOOP\nset,,on=1\nend\nif,,,$on,eq,1\nbreak\nend\n,SAFE\nend", ""),
        "NOOP SAFE");
}

static void a_set_that_fails_in_a_guess_costs_no_later_command_its_value(void)
{
#define FAILS(rows) \
    RUN("set,,to=15|zero=@mode\n,NOOP\ncleanup\n" FLAG "if,,,$on,eq,0\nset,,to=10/$zero\n" rows "end\n,PUT,to=$to", \
        "0 mute POWER")
    ASSERT_SENT(FAILS(""), "NOOP PUT:15");
    ASSERT_SENT(FAILS(",PUT,to=$to+1\n"), "NOOP");
}

static void the_branch_that_a_guess_leaves_out_raises_an_alarm(void)
{
    const ScriptedResult *result = BLIND(IF_UNREAD ",NOOP\nelse\n,SAFE\nend", "");
    ASSERT_SENT(result, "NOOP");
    ASSERT_LOGGED(result, "Cleanup could not do procedure.csv:5");
}

SUITE(TEST(what_follows_a_guessed_break_in_its_loop_is_a_guess_too),
      TEST(a_guessed_flag_that_ends_a_loop_repeats_no_command),
      TEST(a_set_that_fails_in_a_guess_costs_no_later_command_its_value),
      TEST(a_guessed_break_withholds_no_command_and_repeats_none), TEST(a_break_that_is_no_guess_still_leaves_its_loop),
      TEST(a_guessed_return_withholds_no_command), TEST(a_variable_that_depends_on_a_guess_withholds_no_command),
      TEST(doubt_spreads_only_to_what_is_worked_out_from_it), TEST(a_guess_still_gives_commands_their_values),
      TEST(the_branch_that_a_guess_leaves_out_raises_an_alarm),
      TEST(cleanup_gets_its_usual_window_if_its_own_comes_to_nothing),
      TEST(a_saved_value_is_restored_however_the_run_ends), TEST(cleanup_without_its_value_raises_an_alarm_and_goes_on),
      TEST(cleanup_goes_out_though_its_criterion_has_no_value),
      TEST(a_call_or_a_loop_without_its_value_withholds_no_safing),
      TEST(a_setting_can_be_saved_after_the_first_command),
      TEST(a_stop_before_plain_set_rows_still_gives_cleanup_their_values),
      TEST(what_could_leave_cleanup_without_a_value_is_refused), TEST(an_owed_command_keeps_the_values_of_its_round),
      TEST(a_label_never_goes_out_as_another))
