/* Values and commands that the operator types or is shown. */
#include "support/variables_run.h"

#define READING \
    "ask,,meter,,between,27..29,pause,Bus voltage,,,,V\n" \
    ",PUT,to=round($meter)"

static void a_slip_is_asked_again_and_a_reading_is_judged(void)
{
    const ScriptedResult *result = RUN(READING, "1 answer value 2B.1; 2 answer value 28,6 V", WITH_OPERATOR);
    ASSERT_VERDICTS(result, "pass pass");
    ASSERT_SENT(result, "PUT:29");
    ASSERT_LOGGED(result, "'2B.1' is not a number. Bus voltage (in V). Wanted: ");
    result = RUN(READING, "1 answer value 99.9 V; 2 answer judge; 3 answer value 27", WITH_OPERATOR);
    ASSERT_VERDICTS(result, "fail pass pass");
    ASSERT_SENT(result, "PUT:27");
    ASSERT_SENT(RUN("ask,,amps,,,,,Current,,,,A\n,PUT,to=$amps", "1 answer value 0x1A", WITH_OPERATOR), "PUT:26");
    ASSERT_VERDICTS(RUN(READING, "", .setting = "meter=30"), "fail not_run");
    ASSERT_VERDICTS(RUN(READING, "1 abort", WITH_OPERATOR), "not_run not_run");
}

static void an_answer_need_not_be_judged(void)
{
    ASSERT_SENT(RUN("ask,,way,,,,,Which way?\n"
                    "if,,,$way,eq,long way\n"
                    ",NOOP\n"
                    "end",
                    "1 answer value long way", WITH_OPERATOR),
                "NOOP");
    ASSERT_SENT(RUN("ask,,n,,,,,How far?\n"
                    ",PUT,to=$n",
                    "1 answer value far; 2 answer value 4", WITH_OPERATOR),
                "PUT:4");
    ASSERT_VERDICTS(RUN("ask,,seen,level,eq,0,,Seen?", "1 answer value yes", WITH_OPERATOR), "pass");
    ASSERT_VERDICTS(RUN("ask,,meter,level,eq,$meter±1,,Meter?", "0 set level=9; 1 answer value 7", WITH_OPERATOR),
                    "fail");
}

static void an_input_does_not_answer_a_called_files_ask(void)
{
    scratch_file("meter.csv", HEADER READING);
    assert_refused(RUN("input,,meter\ncall,,,,,meter.csv", "", .setting = "meter=28"),
                   "meter.csv:2: --set meter is for an input");
    ASSERT_SENT(RUN("call,,,,,meter.csv", "", .setting = "meter=28"), "PUT:28");
}

static void an_ask_in_cleanup_holds_no_safing_back(void)
{
    ASSERT_SENT(RUN(",BAD\n"
                    "cleanup\n"
                    "ask,,seen,,,,,Is it off?\n"
                    ",SAFE",
                    "", WITH_OPERATOR),
                "BAD SAFE");
}

static void the_question_about_a_hazard_shows_the_values(void)
{
    const ScriptedResult *result =
        RUN(",ARM,key=@level*2", "0 set level=21; 1 set level=1; 2 answer yes", WITH_OPERATOR);
    ASSERT_LOGGED(result, "Send ARM key=42?");
    ASSERT_SENT(result, "ARM:42");
}

static void a_resend_has_the_same_values(void)
{
    ASSERT_SENT(RUN(",PUT,to=@level+1,mode,eq,5,pause", "3 answer resend; 6 answer skip", WITH_OPERATOR),
                "PUT:1 PUT:1");
}

static void a_value_that_was_skipped_is_not_used(void)
{
#define REREAD \
    "set,,a=1\n" \
    "set,,a=@level,,,,pause\n" \
    ",PUT,to=$a"
    ASSERT_SENT(RUN(REREAD, "0 mute POWER; 20 answer skip", WITH_OPERATOR), "");
    ASSERT_SENT(RUN(REREAD, "0 mute POWER; 19 set level=8; 19 unmute; 20 answer judge", WITH_OPERATOR), "PUT:8");
}

#define FAILS \
    "set,,n=7\n" \
    ",BAD,,,,,pause\n" \
    ",SAFE\n" \
    "cleanup\n" \
    ",NOOP"

static void at_a_failure_the_operator_sends_commands(void)
{
    const ScriptedResult *result = RUN(FAILS,
                                       "2 answer command PUT to=$n+1; 3 answer command PUT to=201; 4 answer command "
                                       "ARM key=1; 5 answer yes; 6 answer command BAD; 9 answer skip",
                                       WITH_OPERATOR);
    ASSERT_SENT(result, "BAD PUT:8 ARM:1 BAD SAFE NOOP");
    ASSERT_VERDICTS(result, "fail pass pass fail skipped pass pass");
    ASSERT_LOGGED(result, "That command was not sent");
    ASSERT_LOGGED(result, "Your PUT ended with pass. Step procedure.csv:3 did not pass");
}

static void an_operators_command_is_never_sent_again(void)
{
    const ScriptedResult *result = RUN(FAILS, "2 answer command BAD; 2.5 restart; 4 answer skip", WITH_OPERATOR);
    ASSERT_SENT(result, "BAD BAD SAFE NOOP");
    ASSERT_SENT(RUN(FAILS, "2 answer command BAD; 2.5 abort", WITH_OPERATOR), "BAD BAD NOOP");
    ASSERT_SENT(RUN(FAILS, "2 answer command BAD; 2.5 die", WITH_OPERATOR), "BAD BAD NOOP");
    ASSERT_SENT(RUN(FAILS, "2 answer command ARM key=1; 3 answer abort", WITH_OPERATOR), "BAD NOOP");
}

SUITE(TEST(a_slip_is_asked_again_and_a_reading_is_judged), TEST(an_answer_need_not_be_judged),
      TEST(an_input_does_not_answer_a_called_files_ask), TEST(an_ask_in_cleanup_holds_no_safing_back),
      TEST(the_question_about_a_hazard_shows_the_values), TEST(a_resend_has_the_same_values),
      TEST(a_value_that_was_skipped_is_not_used), TEST(at_a_failure_the_operator_sends_commands),
      TEST(an_operators_command_is_never_sent_again))
