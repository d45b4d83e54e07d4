/* Judging steps, guards and limits again. */
#include "support/rejudged_run.h"
#include "support/suite.h"

static void the_same_files_give_the_same_verdicts(void)
{
    ASSERT_TEXT(REJUDGE("g,guard,,mode,lt,5,,,warn\n"
                        ",repeat,,,,2,,,\n"
                        "p,,PING,,,,,,\n"
                        ",end,,,,,,,\n"
                        "r,record,,count,,,,,\n"
                        "d,,DEAD,,,,,,warn\n"
                        "c,check,,mode,eq,0,,,\n"
                        "x,,DEAD,,,,,,\n"
                        "n,,PING,,,,,,\n"
                        ",cleanup,,,,,,,\n"
                        "s,,SAFE,,,,,,\n",
                        .recorded_until = 0),
                "p:pass p:pass r=2 d:fail c:pass x:fail n:not_run s:pass | "
                "p:pass p:pass r=2 d:fail c:pass x:fail n:not_run s:pass");
}

static void a_corrected_criterion_passes_and_the_course_stands(void)
{
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,,\n"
                        "p,,PING,,,,,,\n",
                        .in_run = {"mode,eq,9", "mode,eq,8"}),
                "s:fail p:not_run | s:pass p:not_run");
}

static void a_tighter_criterion_fails_only_on_its_whole_window(void)
{
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,2,\n"
                        "p,,PING,,,,,,\n",
                        .afterwards = {"mode,eq,9", "mode,eq,8"}),
                "s:pass p:pass | s:fail p:pass");
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,,\n"
                        "p,,PING,,,,,2,\n",
                        .afterwards = {"mode,eq,9", "mode,eq,8"}),
                "s:pass p:pass | s:error p:pass");
}

static void the_next_commands_effect_is_no_evidence(void)
{
    ASSERT_TEXT(REJUDGE("p,,PING,,,,,,\n"
                        "s,,SAFE,,,,,2,\n",
                        .afterwards = {"count,inc,1", "mode,eq,9"}),
                "p:pass s:pass | p:error s:pass");
}

static void other_bytes_are_no_pass(void)
{
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,,\n", .afterwards = {"SAFE,2", "SAFE,7"}), "s:pass | s:error");
}

static void a_guard_is_judged_from_its_row_to_its_unguard(void)
{
#define ROWS \
    "g,guard,,count,lt,100,,,warn\n" \
    "p,,PING,,,,,1,\n" \
    ",unguard,,,,g,,,\n" \
    "s,,SAFE,,,,,1,\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"count,lt,100", "mode,lt,5"}), "p:pass s:pass | p:pass s:pass");
    const char *broke = REJUDGE(ROWS, .afterwards = {"count,lt,100", "count,lt,1"});
    CU_ASSERT(strstr(broke, "g:fail") > strchr(broke, '|'));
    const char *held =
        REJUDGE(ROWS, .in_run = {"count,lt,100", "count,lt,1"}, .afterwards = {"count,lt,100", "mode,lt,5"});
    ASSERT_CONTAINS(held, "g:fail");
    ASSERT_TEXT(strchr(held, '|'), "| p:pass s:pass");
#undef ROWS
}

static void a_guard_takes_new_values_as_in_the_run(void)
{
#define ROUNDS(values) \
    REJUDGE(",for,,,," values ",,,,x\n" \
            "g,guard,,mode,lt,$x,,,warn\n" \
            "k,,KICK,,,,,,\n" \
            ",end,,,,,,,\n" \
            ",wait,,,,,,1,\n", \
            .in_run = {"lag_s: 0", "lag_s: 2"}, .afterwards = {"lag_s: 0", "lag_s: 2"})
    ASSERT_TEXT(ROUNDS("5|6"), "k:unjudged g:fail k:unjudged | k:unjudged g:fail k:unjudged");
    ASSERT_TEXT(ROUNDS("5|10"), "k:unjudged k:unjudged | k:unjudged k:unjudged");
    ASSERT_TEXT(ROUNDS("10|5"), "k:unjudged k:unjudged g:fail | k:unjudged k:unjudged g:fail");
#undef ROUNDS
}

static void limits_are_judged_again_in_their_sets(void)
{
#define ROWS \
    "s,,SAFE,,,,,1,\n" \
    ",limits,,,,hot,,,\n" \
    ",wait,,,,,,1,\n"
    const char *mended = REJUDGE(ROWS, .in_run = {"mode,100", "mode,8"});
    ASSERT_CONTAINS(mended, "limit-alarm");
    ASSERT_TEXT(strchr(mended, '|'), "| s:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,200", "mode,8"}), "s:pass | s:pass limit-alarm");
#undef ROWS
}

static void the_limit_set_holds_for_the_first_packet_after_a_resume(void)
{
    Edit lower_default = {"mode,100", "mode,8"};
    ASSERT_TEXT(REJUDGE(",limits,,,,hot\n"
                        "s,,SAFE,,,,,2\n",
                        .in_run = lower_default, .afterwards = lower_default, .resumed_at = 1),
                "s:pass | s:pass");
}

static void a_loss_in_the_window_still_counts(void)
{
    ASSERT_TEXT(REJUDGE("d,,DROP,,,,,,\n"
                        "c,check,,mode,eq,5,,,warn\n"
                        ",wait,,,,,,1,\n",
                        .afterwards = {"mode,eq,5,", "mode,eq,0,always"}),
                "d:unjudged c:fail | d:unjudged c:error");
}

static void nothing_passes_after_the_recording_ends(void)
{
    ASSERT_TEXT(REJUDGE("a,,PING,,,,,2,\n"
                        "b,,PING,,,,,,\n",
                        .recorded_until = 1),
                "a:pass b:pass | a:pass capture-alarm b:error");
}

static void a_variable_that_corrected_files_would_change_is_not_used(void)
{
#define SAVED(values) \
    ",,PING\n" \
    ",set,,,,,,,," values "\n" \
    ",set,,,,,,,,copy=$old+0\n" \
    "c,check,,mode,gt,$copy,,,warn\n" \
    "k,check,,count,eq,$kept,,,warn\n"
    /* `mode` never rises. It only seems to, if it is read from the byte of `count` after the correction alone. */
    ASSERT_CONTAINS(REJUDGE(SAVED("old=@mode|kept=@count"), .afterwards = {"mode,56", "mode,48"}), "c:error k:pass");
    ASSERT_CONTAINS(REJUDGE(SAVED("old=@mode|kept=@count"), .afterwards = {"mode,gt", "mode,ge"}), "c:pass k:pass");
    ASSERT_CONTAINS(REJUDGE(SAVED("old=@mode|kept=1") "r,record,,$old\n", .afterwards = {"mode,56", "mode,48"}),
                    "c:error k:pass sample-warning");
    ASSERT_TEXT(REJUDGE(",input,,,,,,,,most\n"
                        ",,SAFE,,,,,,\n"
                        "c,check,,mode,lt,$most,,,\n",
                        .afterwards = {"most: 20", "most: 5"}),
                "procedure.csv:3:pass c:pass | procedure.csv:3:pass c:error");
}

static void the_cases_are_carried_over_for_a_repeat(void)
{
    ASSERT_TEXT(REJUDGE("one,case\np,,PING\n", .recorded_until = 0), "[one] p:pass | [one] p:pass");
}

static void a_stop_hurries_the_cleanup_step_as_it_did_in_the_run(void)
{
    ASSERT_TEXT(REJUDGE(",cleanup\n"
                        "s,,SAFE\n"
                        "t,,SAFE\n"
                        "p,,PING\n",
                        .aborted_at = 0.5),
                "s:pass t:unproven p:pass | s:pass t:unproven p:pass");
}

static void a_variable_in_doubt_gives_no_verdict_the_second_time_either(void)
{
    ASSERT_TEXT(REJUDGE(",set,,,,,,,,on=0\n"
                        ",cleanup\n"
                        "i,if,,1/@mode,eq,0\n"
                        ",set,,,,,,,,on=1\n"
                        ",end\n"
                        "c,check,,mode,eq,$on\n"
                        "s,,SAFE\n"
                        ",and,,mode,lt,$on,before\n"
                        ",for,,,,range(1|2*$on),,,,n\n"
                        "p,,PING\n"
                        ",end\n"
                        ",repeat,,,,2*$on-1\n"
                        "q,,PING\n"
                        ",end\n",
                        .recorded_until = 0),
                "i:error c:error s:error p:pass p:pass q:pass | i:error c:error s:error p:pass p:pass q:pass");
}

SUITE(TEST(a_variable_in_doubt_gives_no_verdict_the_second_time_either), TEST(the_same_files_give_the_same_verdicts),
      TEST(a_corrected_criterion_passes_and_the_course_stands),
      TEST(a_tighter_criterion_fails_only_on_its_whole_window), TEST(the_next_commands_effect_is_no_evidence),
      TEST(other_bytes_are_no_pass), TEST(a_guard_is_judged_from_its_row_to_its_unguard),
      TEST(a_guard_takes_new_values_as_in_the_run), TEST(limits_are_judged_again_in_their_sets),
      TEST(the_limit_set_holds_for_the_first_packet_after_a_resume), TEST(a_loss_in_the_window_still_counts),
      TEST(nothing_passes_after_the_recording_ends), TEST(a_variable_that_corrected_files_would_change_is_not_used),
      TEST(the_cases_are_carried_over_for_a_repeat), TEST(a_stop_hurries_the_cleanup_step_as_it_did_in_the_run))
