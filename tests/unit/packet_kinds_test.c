/* Answers, which come when asked for, and held packets, which come on a change. EVENT plays both. */
#include "support/scripted_run.h"
#include "support/suite.h"

#define ROWS "action,command,parameter,method,value,when,timeout_s,delay_s,on_fail\n"
#define ASK "send,ASK,,,,,,,warn\n"
#define CHECK "check,,code,eq,5,,1,,warn\n"
#define ANSWER .event_kind = "answer"
#define HELD .event_kind = "held"
#define SHORT "lag_s: 0.2, stale_after_s: 2"

static void an_answer_is_proof_each_time(void)
{
    const char *script = "0 mute; ASK emit EVENT code=5";
    const ScriptedResult *result = RUN_SCRIPT("ASK,code,gt,4", ROWS ASK ASK ASK, script, ANSWER, .link = "lag_s: 2");
    ASSERT_VERDICTS(result, "pass pass pass");
    CU_ASSERT(result->finished < 0.1);
    ASSERT_VERDICTS(RUN_SCRIPT("ASK,code,eq,6", ROWS ASK, script, ANSWER), "fail");
}

static void a_quick_event_is_no_silence(void)
{
    const ScriptedResult *result =
        RUN_SCRIPT("ASK,code,eq,5", ROWS ASK, "0 mute; ASK emit EVENT code=5", .link = SHORT);
    ASSERT_VERDICTS(result, "unproven");
}

static void an_earlier_answer_does_not_pass_a_command(void)
{
    const char *procedure = ROWS ASK "send,AGAIN,,,,,,,warn\n";
    const char *commands = "ASK,code,eq,5\nAGAIN,code,eq,5";
    ASSERT_VERDICTS(RUN_SCRIPT(commands, procedure, "ASK emit EVENT code=5", ANSWER), "pass error");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, procedure, "ASK+1.5 emit EVENT code=5", ANSWER, .link = SHORT), "error error");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, procedure, "AGAIN emit EVENT code=5", ANSWER, .link = SHORT), "error pass");
    ASSERT_VERDICTS(
        RUN_SCRIPT("ASK,,none\nAGAIN,code,eq,5", procedure, "ASK+0.1 emit EVENT code=5", ANSWER, .link = SHORT),
        "unjudged error");
}

static void an_answer_stays_readable(void)
{
    const char *commands = "ASK,code,eq,5\nOTHER,,none\nAGAIN,code,eq,5", *script = "ASK emit EVENT code=5";
    const ScriptedResult *result = RUN_SCRIPT(commands,
                                              ROWS ASK "send,OTHER\n"
                                                       "wait,,,,,,,60\n" CHECK "check,,code,eq,6,,1,,warn\n",
                                              script, ANSWER);
    ASSERT_VERDICTS(result, "pass unjudged pass fail");
    ASSERT_LOGGED(result, "in the answer that came");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, ROWS CHECK, script, ANSWER), "error");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, ROWS ASK "send,AGAIN,,,,,,,warn\n" CHECK, script, ANSWER), "pass error error");
    ASSERT_VERDICTS(
        RUN_SCRIPT(commands, ROWS ASK "wait,,,,,,,2\n" CHECK, "ASK emit EVENT code=5; 1 reboot POWER", ANSWER),
        "pass error");
}

static void a_held_value_lasts_while_its_link_is_alive(void)
{
    const char *later = ROWS "wait,,,,,,,9\n" CHECK;
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", later, "1 emit EVENT code=5", HELD, .link = SHORT), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", later, "1 emit EVENT code=5; 2 emit EVENT", HELD, .link = SHORT), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", later, "1 emit EVENT code=5; 2 mute", HELD, .link = SHORT), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", later, "1 emit EVENT code=5; 2 lose", HELD, .link = SHORT), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", later, "1 emit EVENT code=5; 2 mute; 6 unmute", HELD, .link = SHORT),
                    "error");
}

static void a_held_value_is_a_baseline_and_can_be_guarded(void)
{
    const char *go = ROWS "wait,,,,,,,9\n"
                          "send,GO\n";
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,inc,1", go, "1 emit EVENT code=4; GO emit EVENT code=5", HELD, .link = SHORT),
                    "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,eq,5", go, "1 emit EVENT code=5", HELD, .link = SHORT), "unproven");
    const char *guarded = ROWS "guard,,code,eq,5\n"
                               "wait,,,,,,,9\n"
                               "send,GO\n";
    ASSERT_SENT(RUN_SCRIPT("GO,,none", guarded, "0.1 emit EVENT code=5", HELD, .link = SHORT), "GO");
    ASSERT_SENT(RUN_SCRIPT("GO,,none", guarded, "0.1 emit EVENT code=5; 3 mute", HELD, .link = SHORT), "");
}

SUITE(TEST(an_answer_is_proof_each_time), TEST(a_quick_event_is_no_silence),
      TEST(an_earlier_answer_does_not_pass_a_command), TEST(an_answer_stays_readable),
      TEST(a_held_value_lasts_while_its_link_is_alive), TEST(a_held_value_is_a_baseline_and_can_be_guarded))
