/* Criteria, guards and samples that use computed values, and what their results say. */
#include "support/variables_run.h"

static void a_guard_keeps_its_values_until_it_is_met_again(void)
{
#define GUARDED \
    "set,,most=@temp+5\n" \
    "guard,,,temp,lt,$most\n" \
    "set,,most=100\n" \
    "wait,,,,,,,,5"
    ASSERT_VERDICTS(RUN(GUARDED, "2 set temp=4"), "");
    ASSERT_VERDICTS(RUN(GUARDED, "2 set temp=5"), "fail");
    ASSERT_VERDICTS(RUN(GUARDED, "1 restart; 2 set temp=5"), "fail");
    ASSERT_VERDICTS(RUN("for,,most,,,50|10\n"
                        "guard,,,temp,lt,$most\n"
                        "wait,,,,,,,,2\n"
                        "end",
                        "3 set temp=20"),
                    "fail");
}

/* The guard is met again just after GO, whose effect may take 2 s to show. */
#define WATCHED(rows, script) \
    RUN_SCRIPT("GO,,none", \
               "action,command,arguments,parameter,method,value,when,delay_s\n" \
               "wait,,,,,,,3\n" rows "\nwait,,,,,,,5", \
               script, .link = "lag_s: 2")
#define ROUNDS(values, guard, script) WATCHED("for,,x,,," values "\n" guard "\n,GO\nend", script)
#define SPIKE "GO set temp=45; GO+1 set temp=0"
#define BELOW_X "guard,,,temp,lt,$x"

static bool broke(const ScriptedResult *result)
{
    CU_ASSERT_STRING_NOT_EQUAL(result->verdicts->str, "refused");
    return strstr(result->log->str, "The guard broke");
}

static void assert_broke_before_round_2(const ScriptedResult *result, const char *wanted)
{
    ASSERT_LOGGED(result, wanted);
    ASSERT_SENT(result, "GO");
}

static void old_values_hold_until_the_new_ones_are_in_force(void)
{
    assert_broke_before_round_2(ROUNDS("31|32", BELOW_X, SPIKE), "always < 31");
    assert_broke_before_round_2(ROUNDS("31|32", "guard,,,@temp-$x,lt,0", SPIKE), "always < 0");
    assert_broke_before_round_2(ROUNDS("31|32", BELOW_X, SPIKE "; GO+0.01 restart"), "always < 32");
    CU_ASSERT_FALSE(broke(ROUNDS("30|50", BELOW_X, "GO set temp=45")));
    /* A tighter bound gets the time that a new guard would, and no more. */
    CU_ASSERT_FALSE(broke(ROUNDS("50|30", BELOW_X, "0 set temp=45; GO+1 set temp=0")));
    assert_broke_before_round_2(ROUNDS("50|30", BELOW_X, "0 set temp=45"), "always < 30");
    CU_ASSERT(broke(ROUNDS("50|30", BELOW_X, "0 set temp=45; 3.5 set temp=0; 4 set temp=45; 4.3 set temp=0")));
}

static void a_guard_that_is_met_again_keeps_its_baseline(void)
{
#define AND_BELOW_X "\nand,,,temp,lt,$x"
    CU_ASSERT(broke(ROUNDS("31|32", "guard,,,mode,unchanged" AND_BELOW_X, "GO+0.5 set mode=1")));
    CU_ASSERT(broke(ROUNDS("31|32", "guard,,,mode,unchanged" AND_BELOW_X, "4 restart; 4 set mode=1")));
    CU_ASSERT(broke(ROUNDS("31|32", "guard,,,@mode+$x,unchanged", "GO+0.5 set mode=1")));
    CU_ASSERT_FALSE(broke(ROUNDS("31|32|33|34", "guard,,,@mode+$x,unchanged", "")));
}

static void a_second_call_gives_a_guard_new_values(void)
{
#define CALLS "call,,x=30,,,watch.csv\n,GO\ncall,,x=45,,,watch.csv"
    scratch_file("watch.csv", HEADER "input,,x\n" BELOW_X);
    CU_ASSERT_FALSE(broke(WATCHED(CALLS, "6 set temp=35")));
    ASSERT_LOGGED(WATCHED(CALLS, "6 set temp=45"), "always < 45");
    ASSERT_LOGGED(WATCHED(CALLS, "GO set temp=50; GO+1 set temp=0"), "always < 30");
}

/* The check at load follows the guard of only one branch. */
static void a_guard_that_is_met_with_another_parameter_stops_the_satellite(void)
{
#define EITHER \
    "if,,,mode,eq,1\ncall,,name=level,,,watch.csv\nelse\ncall,,name=temp,,,watch.csv\nend\n" \
    "call,,name=temp,,,watch.csv\n,NOOP\ncleanup\n,SAFE"
    scratch_file("watch.csv", HEADER "input,,name\nguard,,,${name},lt,100");
    ASSERT_SENT(RUN(EITHER, ""), "NOOP SAFE");
    ASSERT_LOGGED(RUN(EITHER, "0 set mode=1"), "met again with another parameter");
    const ScriptedResult *result = RUN(EITHER, "0 set mode=1");
    ASSERT_SENT(result, "SAFE");
    ASSERT_VERDICTS(result, "not_run pass");
}

static void a_guard_that_is_met_without_its_value_takes_no_older_one(void)
{
    scratch_file("watch.csv", HEADER "input,,x\nguard,,,temp,lt,$x,,,,g\nunguard,,,,,g");
    ASSERT_LOGGED(RUN("set,,zero=@level\ncleanup\ncall,,x=30,,,watch.csv\ncall,,x=1/$zero,,,watch.csv", ""),
                  "$x has no value");
}

static void a_guard_takes_new_values_after_it_broke(void)
{
    const ScriptedResult *result = ROUNDS("31|32|33|34|35", BELOW_X "\nand,,,name,ne,x${x}", "");
    CU_ASSERT_FALSE(broke(result));
    result =
        RUN("for,,x,,,31|32|33|34|35\nguard,,,temp,lt,$x,warn\nwait,,,,,,,,1\nend", "1.7 set temp=32; 3.8 set temp=35");
    ASSERT_VERDICTS(result, "fail fail fail");
    ASSERT_LOGGED(result, "always < 32");
    ASSERT_LOGGED(result, "always < 34");
    ASSERT_LOGGED(result, "always < 35");
}

static void a_never_guard_takes_new_values(void)
{
#define HOT_AT_LEVEL_0 "guard,,,level,eq,0,never\nand,,,temp,gt,$x,never"
    assert_broke_before_round_2(ROUNDS("30|40", HOT_AT_LEVEL_0, SPIKE), "never > 30");
    CU_ASSERT_FALSE(broke(ROUNDS("30|40", HOT_AT_LEVEL_0, "GO set temp=35")));
    CU_ASSERT_FALSE(broke(ROUNDS("30|40", HOT_AT_LEVEL_0, "GO set temp=45 level=1")));
    CU_ASSERT(broke(ROUNDS("30|40", "guard,,,code,eq,$x,never", "4 emit EVENT code=40")));
    CU_ASSERT_FALSE(broke(ROUNDS("30|40", "guard,,,code,eq,$x,never", "4 emit EVENT code=30")));
}

static void a_record_takes_expressions(void)
{
    const ScriptedResult *result = RUN("set,,base=4|none=@mode\n"
                                       "record,,,level|max(@level|1)*@temp-$base|$base,,,,,,,,W",
                                       "0 set level=3 temp=10");
    ASSERT_LOGGED(result, "max(@level|1)*@temp-$base 26 W");
    ASSERT_LOGGED(result, "$base 4 W");
    CU_ASSERT_PTR_NULL(strstr(result->log->str, "warning"));
    ASSERT_LOGGED(RUN("record,,,@temp/@level", ""), "warning");
    assert_refused(RUN("record,,,$base", ""), "no row of this file sets $base");
}

static void learning_follows_computed_arguments(void)
{
    const ScriptedResult *result = RUN("for,,n,,,17|33|49\n"
                                       ",TRY,to=$n\n"
                                       "end",
                                       "5 answer accept", .policy = {.attended = true, .learn = true});
    ASSERT_LOGGED(result, "level eq $to");
    ASSERT_VERDICTS(result, "unjudged pass pass");
}

static void note_requirement(void *list, const Event *event)
{
    if (event->kind == EVENT_RESULT)
        g_string_append_printf(list, "%s;", event->result.requirement ? event->result.requirement : "");
}

static void a_result_has_the_requirements_of_all_around_it(void)
{
    g_autoptr(GString) list = g_string_new(NULL);
    scratch_file("inner.csv", HEADER ",NOOP,,,,,,,,,,,R3");
    RUN("case,,,,,,,,,one,,,R1\n"
        "call,,,,,inner.csv,,,,,,,R2\n"
        ",BAD\n"
        "call,,,,,inner.csv,,,,,,,R4\n"
        "cleanup\n"
        ",SAFE",
        "", .events = {note_requirement, list});
    ASSERT_TEXT(list->str, "R1|R2|R3;R1;R1|R4|R3;;");
}

static void reasons_say_what_went_wrong(void)
{
    ASSERT_LOGGED(
        RUN_SCRIPT("GO,accepted,inc,1\nGO,code,eq,4,never", "command\nGO", "GO+0.01 emit EVENT code=4 detail=77"),
        "also had detail 77");
    assert_refused(RUN("check,,,level,about,1", ""), "The choices are eq, ne, gt");
}

static void a_computed_criterion_never_passes_without_a_value(void)
{
#define JUDGE(rows, script) \
    RUN_SCRIPT(COMMANDS, "action,command,parameter,method,value,when,timeout_s,delay_s\n" rows, WORKS script, \
               .arguments = ARGUMENTS)
    ASSERT_VERDICTS(JUDGE("check,,@temp/@level,gt,5,never,1", ""), "error");
    ASSERT_VERDICTS(JUDGE("check,,temp,gt,5/@level,never,1", ""), "error");
    ASSERT_VERDICTS(JUDGE("check,,@temp/@level,gt,5,never,1", "0 set level=1; 0.5 set level=0; 0.7 set level=1"),
                    "error");
    ASSERT_VERDICTS(JUDGE("check,,@temp/@level,lt,5,always,1", "0 set level=1; 0.5 set level=0; 0.7 set level=1"),
                    "error");
    ASSERT_VERDICTS(JUDGE("check,,@rate*2,ne,5,,1", "0 set rate=nan"), "fail");
    ASSERT_VERDICTS(JUDGE("check,,@rate*2,gt,5,never,1", "0 set rate=nan"), "fail");
    ASSERT_VERDICTS(JUDGE("check,,@level+@mode,eq,0,,1", "0 mute OBC"), "error");
    ASSERT_VERDICTS(JUDGE("check,,@level+@mode,eq,1,never,1", "0 mute OBC"), "error");
    ASSERT_VERDICTS(JUDGE(",NOOP,@temp/@level,gt,5,never", ""), "error");
    ASSERT_VERDICTS(JUDGE(",NOOP,@temp/@level,lt,5,before", ""), "error");
    ASSERT_VERDICTS(JUDGE("guard,,@temp/@level,lt,5\n"
                          "wait,,,,,,,30",
                          "0 set level=1; 2 set level=0"),
                    "fail");
    ASSERT_VERDICTS(JUDGE("guard,,@temp/@level,gt,5,never\n"
                          "wait,,,,,,,30",
                          "0 set level=1; 2 set level=0"),
                    "fail");
    ASSERT_VERDICTS(JUDGE("guard,,@level+@mode,lt,5\n"
                          "wait,,,,,,,30",
                          "2 mute OBC"),
                    "fail");
    ASSERT_VERDICTS(JUDGE("guard,,@level+@mode,lt,5\n"
                          "wait,,,,,,,30",
                          "2 set mode=5"),
                    "fail");
}

static void a_computed_value_that_held_before_proves_nothing(void)
{
    ASSERT_VERDICTS(RUN(",PUT,to=@level", "0 set level=5"), "unproven");
    ASSERT_VERDICTS(RUN(",TRY,to=7,@level*2,eq,14", "0 set level=7"), "unproven");
    ASSERT_VERDICTS(RUN(",TRY,to=7,@level*2,eq,14", "0 set level=6"), "pass");
    ASSERT_VERDICTS(RUN("set,,a=1\n"
                        ",TRY,to=7,$a,eq,1",
                        "", .policy.learn = true),
                    "unjudged");
}

static void a_condition_on_variables_needs_no_telemetry(void)
{
    const ScriptedResult *result = RUN("set,,a=1\n"
                                       ",BAD\n"
                                       "cleanup\n"
                                       "if,,,$a,eq,2\n"
                                       ",NOOP\n"
                                       "else\n"
                                       ",SAFE\n"
                                       "end",
                                       "0.5 mute; 0.6 abort", .link = "lag_s: 5");
    ASSERT_SENT(result, "BAD SAFE");
    CU_ASSERT(result->last_sent < 0.7);
}

static void without_the_dictionarys_criteria_its_preconditions_stay(void)
{
#define REJECTED \
    "command,dictionary_criteria,parameter,method,value\n" \
    "HEAT,no,faults,inc,1"
#define HEAT \
    "*,accepted,inc,1\n" \
    "HEAT,heater,eq,ON\n" \
    "HEAT,temp,lt,10,before"
    ASSERT_VERDICTS(RUN_SCRIPT(HEAT, REJECTED, "HEAT add faults=1"), "pass");
    ASSERT_SENT(RUN_SCRIPT(HEAT, REJECTED, "0 set temp=20"), "");
}

SUITE(TEST(old_values_hold_until_the_new_ones_are_in_force), TEST(a_guard_that_is_met_again_keeps_its_baseline),
      TEST(a_second_call_gives_a_guard_new_values), TEST(a_never_guard_takes_new_values),
      TEST(a_guard_takes_new_values_after_it_broke),
      TEST(a_guard_that_is_met_with_another_parameter_stops_the_satellite),
      TEST(a_guard_that_is_met_without_its_value_takes_no_older_one),
      TEST(a_guard_keeps_its_values_until_it_is_met_again), TEST(a_record_takes_expressions),
      TEST(learning_follows_computed_arguments), TEST(a_result_has_the_requirements_of_all_around_it),
      TEST(reasons_say_what_went_wrong), TEST(a_computed_criterion_never_passes_without_a_value),
      TEST(a_computed_value_that_held_before_proves_nothing), TEST(a_condition_on_variables_needs_no_telemetry),
      TEST(without_the_dictionarys_criteria_its_preconditions_stay))
