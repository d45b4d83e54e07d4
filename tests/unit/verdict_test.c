/* What counts as evidence, as a baseline and as proof. */
#include "support/scripted_run.h"
#include "support/suite.h"

/* The first packets come before the command. */
#define GO \
    "action,command,delay_s\n" \
    "wait,,0.2\n" \
    "send,GO"
#define TWO \
    "command,on_fail\n" \
    "FIRST,warn\n" \
    "SECOND,warn"
#define CHECK "action,command,parameter,method,value,when,timeout_s,on_fail\n"

static void a_reason_tells_what_was_wanted_and_what_came(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO,volts,gt,3.3", GO, "0 set volts=2; GO+0.5 set volts=291");
    ASSERT_CONTAINS(result->log->str,
                    "fail POWER.volts: wanted > 3.3 V; 0.02 V before; 2.91 V at the end of 1 s (10 packets)\n");
}

static void a_pass_ends_the_step_at_once(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO,level,eq,1", GO, "GO+0.01 emit POWER level=1");
    ASSERT_VERDICTS(result, "pass");
    CU_ASSERT_DOUBLE_EQUAL(result->finished, 0.21, 1e-6);
}

static void the_window_ends_at_its_timeout(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", GO, "GO+1 emit POWER level=1"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", GO, "GO+1.000001 emit POWER level=1"), "fail");
}

static void what_counts_is_when_a_packet_came(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,eq,1,once", GO, "GO+0.01 emit-0.02 EVENT code=1"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,eq,1,once", GO, "GO+0.99 emit+0.02 EVENT code=1"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,inc,1", GO, "GO set level=1; GO+0.01 emit-0.02 POWER"), "fail");
}

static void a_cached_value_is_no_evidence(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", GO, "GO mute"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL,
                               CHECK "check,,level,eq,0,,1\n"
                                     "check,,level,eq,0,,1",
                               "0.06 mute"),
                    "pass error");
}

static void what_was_already_true_is_unproven(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO,level,eq,0", GO, NULL);
    ASSERT_VERDICTS(result, "unproven");
    CU_ASSERT_TRUE(result->finished >= 1.2);
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", GO, "GO+0.5 set level=1"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", GO, "GO+0.5 emit POWER level=1"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", GO, "GO+0.4 mute", .link = "lag_s: 2"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", GO, "GO+0.6 mute", .link = "lag_s: 2"), "unproven");
}

static void after_criteria_hold_together(void)
{
    const char *both = "GO,level,eq,1\n"
                       "GO,mode,eq,1";
    ASSERT_VERDICTS(RUN_SCRIPT(both, GO, "GO+0.01 emit POWER level=1; GO+0.2 set mode=1"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(both, GO, "GO set level=1; GO+0.2 set mode=1"), "pass");
    ASSERT_VERDICTS(
        RUN_SCRIPT(both, GO, "GO set level=1; GO+0.1 mute POWER; GO+0.8 set mode=1", .link = "stale_after_s: 0.3"),
        "error");
}

static void once_needs_one_packet_that_meets_all(void)
{
    const char *both = "GO,code,eq,1,once\n"
                       "GO,detail,eq,2,once";
    ASSERT_VERDICTS(RUN_SCRIPT(both, GO, "GO+0.1 emit EVENT code=1; GO+0.2 emit EVENT detail=2"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(both, GO, "0.1 emit EVENT code=1 detail=2; GO+0.1 emit EVENT code=1 detail=2"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(both, GO, "0.1 emit EVENT code=1 detail=2"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0,once", GO, NULL), "unproven");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0,once", GO, "0 mute; GO unmute"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,eq,$sequence,once",
                               GO "\n"
                                  "send,GO",
                               "GO+0.1 emit EVENT code=1"),
                    "pass fail");
}

static void always_lasts_the_window_and_needs_unbroken_telemetry(void)
{
    const char *commands = "GO,accepted,inc,1\n"
                           "GO,faults,eq,0,always";
    const ScriptedResult *result = RUN_SCRIPT(commands, GO, "GO add accepted=1");
    ASSERT_VERDICTS(result, "pass");
    CU_ASSERT_TRUE(result->finished >= 1.2);
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "GO add accepted=1; GO+0.9 emit POWER faults=1"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "GO add accepted=1; GO+0.5 lose"), "error");
    ASSERT_VERDICTS(
        RUN_SCRIPT(commands, GO, "GO add accepted=1; GO+0.2 mute POWER; GO+0.7 unmute", .link = "stale_after_s: 0.3"),
        "error");
}

static void always_is_proof_if_its_baseline_was_false(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1,always", GO, "GO set level=1"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0,always", GO, NULL), "unproven");
}

static void no_packet_escapes_because_its_reference_is_stale(void)
{
    const char *script = "0.1 mute OBC; 0.6 emit POWER level=9; 0.7 unmute", *link = "stale_after_s: 0.3";
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, CHECK "check,,level,le,@mode,always,1", script, .link = link), "error");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL,
                               "action,parameter,method,value,delay_s\n"
                               "guard,level,le,@mode\n"
                               "wait,,,,2",
                               script, .link = link),
                    "fail");
}

static void never_breaks_at_once_and_needs_no_evidence(void)
{
    const char *commands = "GO,accepted,inc,1\n"
                           "GO,code,eq,1,never\n"
                           "GO,detail,eq,2,never";
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "GO emit EVENT code=1; GO emit EVENT detail=2; GO add accepted=1"),
                    "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "GO emit EVENT code=1 detail=2; GO add accepted=1"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "GO+0.01 lose; GO add accepted=1"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,eq,1,never", GO, "GO mute"), "error");
}

static void a_check_of_never_alone_watches_its_whole_window(void)
{
    const char *procedure = CHECK "check,,code,eq,1,never,1";
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, "0.9 emit EVENT code=1"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, NULL), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, "0 mute"), "error");
}

static void what_was_lost_may_have_met_the_criterion(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,eq,1,once", GO, "GO+0.1 emit EVENT code=2; GO+0.2 lose"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", GO, "GO+0.5 mute; GO+0.6 lose"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", GO, "GO+0.6 lose"), "fail");
}

static void a_stall_hides_when_a_stream_brought_its_packets(void)
{
    const char *procedure = CHECK "check,,level,eq,0,always,1", *script = "0.5 emit+1 POWER level=1";
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, script, .over_tcp = true), "error");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, script), "pass");
}

static void safing_does_not_fail_by_undoing_its_own_precondition(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1,before\n"
                               "GO,code,eq,1,once",
                               "command,action\n"
                               ",cleanup\n"
                               "GO",
                               "0 mute; GO unmute; GO+0.2 emit EVENT code=1"),
                    "pass");
}

static void a_rule_takes_each_when(void)
{
#define SPREAD(when) \
    "GO,accepted,inc,1\n" \
    "GO,level|faults,spread,1," when
#define SPIKE "GO+0.1 emit POWER level=5; GO+0.3 add accepted=1"
    ASSERT_VERDICTS(RUN_SCRIPT(SPREAD("after"), GO, SPIKE), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(SPREAD("always"), GO, SPIKE), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(SPREAD("never"), GO, "0 set level=3;" SPIKE), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(SPREAD("never"), GO, SPIKE), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(SPREAD("once"), GO, "0 set faults=5;" SPIKE), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(SPREAD("once"), GO, "0 set faults=9;" SPIKE), "fail");
    ASSERT_TEXT(RUN_SCRIPT(SPREAD("before"), GO, "0 set faults=9")->sent->str, "");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL,
                               "action,parameter,method,value,delay_s\n"
                               "guard,level|faults,spread,1\n"
                               "wait,,,,2",
                               "1 emit POWER level=5"),
                    "fail");
}

static void an_if_waits_for_a_rule_that_needs_several_packets(void)
{
    const char *procedure = CHECK "if,,rate,holds,0|3,,1,warn\n"
                                  "send,FIRST\n"
                                  "else\n"
                                  "send,SECOND\n"
                                  "end";
    const char *commands = "FIRST,,none\n"
                           "SECOND,,none";
    ASSERT_TEXT(RUN_SCRIPT(commands, procedure, NULL)->sent->str, "FIRST");
    ASSERT_TEXT(RUN_SCRIPT(commands, procedure, "0.1 set rate=1")->sent->str, "SECOND");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, procedure, "0.1 set rate=nan"), "error");
}

static void a_precondition_holds_the_command_back(void)
{
    const char *commands = "GO,volts,gt,3,before\n"
                           "GO,level,eq,1";
    const ScriptedResult *result = RUN_SCRIPT(commands, GO, "GO set level=1");
    ASSERT_VERDICTS(result, "fail");
    ASSERT_TEXT(result->sent->str, "");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "0 set volts=301; GO set level=1"), "pass");
}

static void no_baseline_no_command(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO,accepted,inc,1", GO, "0.06 mute", .link = "stale_after_s: 0.1");
    ASSERT_VERDICTS(result, "error");
    ASSERT_TEXT(result->sent->str, "");
    ASSERT_CONTAINS(result->log->str, "no baseline: the newest OBC packet on main was 1.15 s old");
}

static void a_short_packet_says_nothing_of_what_it_lacks(void)
{
    ASSERT_VERDICTS(RUN_SCRIPT("GO,faults,eq,0", GO, "0 set faults=3; GO mute; GO emit POWER cut=17"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,faults,inc,1", GO, "0.16 mute; 0.17 emit POWER cut=17; GO emit POWER faults=1"),
                    "pass");
}

static void a_command_that_was_sent_may_still_be_refused_while_its_step_is_open(void)
{
#define SENT_THEN(news) RUN_SCRIPT("GO,level,eq,1", GO, "GO ignore; GO deliver sent; GO+0.5 set level=1;" news)
    const ScriptedResult *result = SENT_THEN("GO+0.2 deliver refused");
    ASSERT_VERDICTS(result, "error");
    ASSERT_TEXT(result->deliveries->str, "refused");
    result = SENT_THEN("GO+0.2 down");
    ASSERT_VERDICTS(result, "pass");
    ASSERT_TEXT(result->deliveries->str, "sent");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", GO, "GO+0.2 deliver refused; GO+0.5 set level=1"), "pass");
}

static void delivery_is_needed(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO,level,eq,1", GO, "GO refuse; GO emit POWER level=1");
    ASSERT_VERDICTS(result, "error");
    ASSERT_TEXT(result->deliveries->str, "refused");
    result = RUN_SCRIPT("GO,level,eq,1", GO, "GO ignore; GO set level=1");
    ASSERT_VERDICTS(result, "error");
    ASSERT_CONTAINS(result->log->str, "withdrawn");
    result = RUN_SCRIPT("GO,level,eq,1", GO, "GO ignore; GO+0.1 down; GO+0.2 up");
    ASSERT_TEXT(result->deliveries->str, "unknown");
    ASSERT_TEXT(result->sent->str, "GO");
    ASSERT_TEXT(RUN_SCRIPT("GO,level,eq,1", GO, "0 down")->deliveries->str, "not_sent");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", GO, "0 down; 1 up; GO set level=1"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", GO, NULL), "unjudged");
}

static void one_commands_effect_is_not_credited_to_the_next(void)
{
    const char *script = "FIRST set level=1; FIRST+0.7 add accepted=1";
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,level,eq,1\n"
                               "SECOND,accepted,inc,1",
                               TWO, script, .link = "lag_s: 0.8"),
                    "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,level,eq,1",
                               CHECK "send,FIRST\n"
                                     "check,,accepted,eq,0,,1",
                               script, .link = "lag_s: 0.8"),
                    "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,level,eq,1\n"
                               "SECOND,level,eq,1",
                               TWO, "FIRST+1.5 set level=1", .link = "lag_s: 2"),
                    "fail unproven");
}

static void an_effect_stays_due_past_other_commands(void)
{
    const char *commands = "FIRST,level,eq,1\n"
                           "GO,,none\n"
                           "SECOND,level,eq,1",
               *three = "command,on_fail\n"
                        "FIRST,warn\n"
                        "GO\n"
                        "SECOND,warn";
    ASSERT_VERDICTS(RUN_SCRIPT(commands, three, "FIRST+1.5 set level=1", .link = "lag_s: 2"), "fail unjudged unproven");
    const ScriptedResult *result = RUN_SCRIPT("FIRST,level,eq,1,once\n"
                                              "SECOND,level,eq,2,once",
                                              TWO, "0 mute; 0 emit POWER; 1.5 emit POWER; SECOND emit POWER level=2");
    ASSERT_VERDICTS(result, "error pass");
    CU_ASSERT_TRUE(result->finished < 1.6);
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,code,eq,1,once\n"
                               "SECOND,code,eq,1,once",
                               TWO, "FIRST+1.5 emit EVENT code=1", .link = "lag_s: 2"),
                    "error error");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, TWO, "FIRST+0.1 restart; FIRST+0.5 set level=1", .link = "lag_s: 2"),
                    "error unproven");
}

static void safing_takes_no_credit_for_the_command_before(void)
{
    const char *commands = "FIRST,level,eq,1\n"
                           "SECOND,level,eq,1",
               *safing = "command,action\n"
                         "FIRST\n"
                         ",cleanup\n"
                         "SECOND";
    const ScriptedResult *result = RUN_SCRIPT(commands, safing, "FIRST+1.5 set level=1", .link = "lag_s: 2");
    ASSERT_VERDICTS(result, "fail unproven");
    CU_ASSERT_TRUE(result->finished < 1.7);
    ASSERT_VERDICTS(RUN_SCRIPT(commands, safing, "SECOND+0.5 set level=1", .link = "lag_s: 1.2"), "fail pass");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, safing, "FIRST refuse; SECOND+0.1 set level=1", .link = "lag_s: 2"),
                    "error pass");
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,code,eq,$sequence,once\n"
                               "SECOND,code,eq,$sequence,once",
                               safing, "SECOND emit EVENT code=2", .link = "lag_s: 2"),
                    "error pass");
}

static void each_link_settles_by_itself(void)
{
    const char *script = "FIRST set level=1; FIRST+0.5 relay", *commands = "FIRST,level,eq,1\n"
                                                                           "SECOND,level,eq,1";
#define RELAYED \
    "command,judge_link,action,parameter,method,value\n" \
    "FIRST\n"
    ASSERT_VERDICTS(RUN_SCRIPT(commands, RELAYED ",relay,check,level,eq,0", script, .relay = true), "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, RELAYED "SECOND,relay", script, .relay = true), "pass unproven");
}

static void lag_costs_nothing_where_it_protects_nothing(void)
{
    const ScriptedResult *result =
        RUN_SCRIPT("FIRST,accepted,inc,1\n"
                   "SECOND,accepted,inc,1\n"
                   "SECOND,faults,unchanged\n"
                   "GO,level,eq,1",
                   TWO "\n"
                       "GO",
                   "FIRST add accepted=1; SECOND add accepted=1; GO set level=1", .link = "lag_s: 2");
    ASSERT_VERDICTS(result, "pass pass pass");
    CU_ASSERT_TRUE(result->finished < 1);
}

static void common_criteria_join_the_others(void)
{
    const char *commands = "*,accepted,inc,1\n"
                           "FIRST,level,eq,1\n"
                           "SECOND,accepted,eq,0\n"
                           "GO,,none";
    ASSERT_VERDICTS(RUN_SCRIPT(commands,
                               TWO "\n"
                                   "GO",
                               "0 set accepted=5; FIRST set level=1; SECOND set accepted=0"),
                    "fail pass unjudged");
}

static void a_common_precondition_holds_back_an_unconfigured_command_but_not_a_none(void)
{
    const char *commands = "*,volts,gt,3,before\n"
                           "*,accepted,inc,1\n"
                           "GO,,none\n"
                           "FIRST";
    ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, "0 set volts=2"), "unjudged");
    ASSERT_SENT(RUN_SCRIPT(commands, "action,command\ncleanup,\nsend,GO", "0 set volts=2"), "GO");
    ASSERT_SENT(RUN_SCRIPT(commands, "command\nFIRST", "0 set volts=2", .policy = {.learn = true}), "");
    ASSERT_SENT(RUN_SCRIPT(commands, "command\nFIRST", "0 set volts=301", .policy = {.learn = true}), "FIRST");
}

typedef struct {
    Nanos window;
    int early, results;
} Dates;

static void note_date(void *context, const Event *event)
{
    Dates *dates = context;
    if (event->kind == EVENT_WINDOW)
        dates->window = event->at;
    if (event->kind == EVENT_RESULT || event->kind == EVENT_FINISHED)
        dates->early += event->at < dates->window;
    dates->results += event->kind == EVENT_RESULT;
}

static void no_result_is_dated_before_its_window(void)
{
    Dates dates = {0};
    RUN_SCRIPT(NULL,
               "action,parameter,method,value,when,delay_s\n"
               "wait,,,,,0.25\n"
               "check,level,eq,1,before",
               "0.24 emit+0.05 POWER", .events = {note_date, &dates});
    CU_ASSERT(dates.window && dates.results == 1);
    CU_ASSERT_EQUAL(dates.early, 0);
}

SUITE(TEST(no_result_is_dated_before_its_window),
      TEST(a_common_precondition_holds_back_an_unconfigured_command_but_not_a_none),
      TEST(a_command_that_was_sent_may_still_be_refused_while_its_step_is_open),
      TEST(a_reason_tells_what_was_wanted_and_what_came), TEST(a_pass_ends_the_step_at_once),
      TEST(the_window_ends_at_its_timeout), TEST(a_cached_value_is_no_evidence),
      TEST(what_was_already_true_is_unproven), TEST(after_criteria_hold_together),
      TEST(once_needs_one_packet_that_meets_all), TEST(always_lasts_the_window_and_needs_unbroken_telemetry),
      TEST(never_breaks_at_once_and_needs_no_evidence), TEST(a_check_of_never_alone_watches_its_whole_window),
      TEST(a_precondition_holds_the_command_back), TEST(no_baseline_no_command),
      TEST(a_short_packet_says_nothing_of_what_it_lacks), TEST(delivery_is_needed), TEST(each_link_settles_by_itself),
      TEST(what_counts_is_when_a_packet_came), TEST(what_was_lost_may_have_met_the_criterion),
      TEST(a_stall_hides_when_a_stream_brought_its_packets), TEST(safing_does_not_fail_by_undoing_its_own_precondition),
      TEST(a_rule_takes_each_when), TEST(an_if_waits_for_a_rule_that_needs_several_packets),
      TEST(one_commands_effect_is_not_credited_to_the_next), TEST(lag_costs_nothing_where_it_protects_nothing),
      TEST(common_criteria_join_the_others), TEST(an_effect_stays_due_past_other_commands),
      TEST(safing_takes_no_credit_for_the_command_before), TEST(always_is_proof_if_its_baseline_was_false),
      TEST(no_packet_escapes_because_its_reference_is_stale))
