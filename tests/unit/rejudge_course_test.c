/* Judging again which way a run went: its branches, rounds and delays. */
#include "support/rejudged_run.h"
#include "support/suite.h"

enum { ROUNDS = 30 };

static void a_branch_that_would_go_the_other_way_is_an_error(void)
{
#define ROWS \
    "p,,PING\n" \
    "hot,if,,mode,gt,5\n" \
    "f,fail,,,,,,,,,too hot\n" \
    ",end\n" \
    "one,if,,count,eq,1\n" \
    ",wait,,,,,,1\n" \
    ",end\n" \
    "two,if,,count,eq,2\n" \
    ",else\n" \
    "q,,PING\n" \
    ",end\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,gt,5", "mode,gt,0"}), "p:pass q:pass | p:pass q:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,gt,5", "mode,lt,5"}), "p:pass q:pass | p:pass hot:error q:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"count,48,8,counter", "count,48,8,counter,poly(1|1)"}),
                "p:pass q:pass | p:pass one:error two:error q:pass");
#undef ROWS
    ASSERT_CONTAINS(REJUDGE(",set,,,,,,,,old=@mode\n"
                            "i,if,,$old,eq,0\n"
                            "p,,PING\n"
                            ",end\n",
                            .afterwards = {"mode,56", "mode,40"}),
                    "| i:error p:pass");
}

static void a_loops_end_is_judged_in_each_round(void)
{
#define ROWS(loop, value) loop "\np,,PING\ne,end,,count,ge," value "\nq,,PING\n"
#define RUN "p:pass p:pass p:pass q:pass"
    ASSERT_TEXT(REJUDGE(ROWS(",repeat,,,,5,,1", "3"), .afterwards = {"ge,3", "eq,3"}), RUN " | " RUN);
    ASSERT_TEXT(REJUDGE(ROWS(",repeat,,,,5,,1", "3"), .afterwards = {"ge,3", "ge,9"}),
                RUN " | p:pass p:pass p:pass e:error q:pass");
    ASSERT_TEXT(REJUDGE(ROWS(",repeat,,,,5", "3"), .afterwards = {"ge,3", "ge,2"}),
                RUN " | p:pass p:pass e:error p:pass q:pass");
    /* With the next round's value, the second would be true. */
    ASSERT_TEXT(REJUDGE(ROWS(",for,,,,9|8|1|0,,,,n", "$n"), .recorded_until = 0), RUN " | " RUN);
#undef RUN
#undef ROWS
    /* It is true when the period is over, but was false when the run looked. */
    ASSERT_TEXT(REJUDGE("s,,LATE\n"
                        ",repeat,,,,5,,1\n"
                        "e,end,,mode,eq,9\n",
                        .recorded_until = 0),
                "s:unjudged | s:unjudged");
}

static void rounds_that_were_counted_by_a_corrected_parameter_are_an_error(void)
{
#define ROWS \
    ",set,,,,,,,,n=@mode+2\n" \
    "r,repeat,,,,$n\n" \
    "p,,PING\n" \
    ",end\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,56", "mode,40"}), "p:pass p:pass | r:error p:pass p:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,100", "mode,99"}), "p:pass p:pass | p:pass p:pass");
#undef ROWS
}

static void a_loop_without_rounds_is_an_error_if_a_corrected_parameter_counted_them(void)
{
#define ROWS \
    ",set,,,,,,,,n=@mode\n" \
    "r,repeat,,,,$n\n" \
    "i,if,,count,eq,0\n" \
    "f,fail,,,,,,,,,it ran\n" \
    ",end\n" \
    ",end\n" \
    "p,,PING\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,56", "mode,40"}), "p:pass | r:error p:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,100", "mode,99"}), "p:pass | p:pass");
#undef ROWS
}

static void the_first_row_of_a_counted_loop_keeps_its_verdict(void)
{
#define ROWS(first) ",set,,,,,,,,n=2\nc,check,,mode,eq,0\n,repeat,,,,$n\n" first ",end\n"
    ASSERT_TEXT(REJUDGE(ROWS("p,,PING\n"), .recorded_until = 0), "c:pass p:pass p:pass | c:pass p:pass p:pass");
    ASSERT_TEXT(REJUDGE(ROWS("g,guard,,mode,lt,5,,,warn\ns,,SAFE,,,,,1\n,break\n"), .recorded_until = 0),
                "c:pass g:fail s:pass | c:pass g:fail s:pass");
#undef ROWS
}

static void a_delay_from_a_corrected_value_is_an_error(void)
{
#define ROWS(delay) ",set,,,,,,,,n=@mode+2\nw,wait,,,,,," delay "\np,,PING,,,,," delay "\nq,,PING\n"
    const char *error = "p:pass q:pass | w:error p:error q:pass", *same = "p:pass q:pass | p:pass q:pass";
    ASSERT_TEXT(REJUDGE(ROWS("$n"), .afterwards = {"mode,56", "mode,40"}), error);
    ASSERT_TEXT(REJUDGE(ROWS("@mode+1"), .afterwards = {"mode,56", "mode,40"}), error);
    ASSERT_TEXT(REJUDGE(ROWS("$most"), .afterwards = {"most: 20", "most: 30"}), error);
    ASSERT_TEXT(REJUDGE(ROWS("$n"), .afterwards = {"most: 20", "most: 30"}), same);
    ASSERT_TEXT(REJUDGE(ROWS("$most+@mode"), .afterwards = {"mode,100", "mode,99"}), same);
#undef ROWS
}

/* The packet with the new `mode` comes at 0.53 s, and is read at 0.55 s. */
static void a_packet_that_the_run_had_not_read_yet_turns_no_branch(void)
{
#define ROWS(value) "s,,LATE\n,wait,,,,,,0.54\ni,if,,mode,ge," value "\nf,fail,,,,,,,,,too late\n,end\n,wait,,,,,,1\n"
#define SLOW .read_after = (20 * NANOS_PER_MILLI)
    ASSERT_TEXT(REJUDGE(ROWS("5"), SLOW, .afterwards = {"mode,100", "mode,99"}), "s:unjudged | s:unjudged");
    ASSERT_TEXT(REJUDGE(ROWS("$most-15"), SLOW), "s:unjudged | s:unjudged");
    ASSERT_TEXT(REJUDGE(ROWS("$most"), SLOW, .afterwards = {"most: 20", "most: 0"}), "s:unjudged | s:unjudged i:error");
#undef SLOW
#undef ROWS
}

static void a_longer_lag_can_turn_a_branch(void)
{
    ASSERT_TEXT(REJUDGE("s,,LATE\ni,if,,mode,ge,5\n,end\n,wait,,,,,,2\n", .afterwards = {"lag_s: 0", "lag_s: 1"}),
                "s:unjudged | s:unjudged i:error");
}

static void a_return_in_a_case_that_was_left_out_hides_no_branch(void)
{
    ASSERT_TEXT(REJUDGE("one,case\n,return\ntwo,case\ni,if,,mode,gt,5\n,end\n", .only_case = "two",
                        .afterwards = {"mode,gt", "mode,lt"}),
                "[two] | [two] i:error");
}

/* Each of these rows would go the other way, had the run come to it. */
static void a_branch_that_the_run_passed_over_is_not_judged(void)
{
    ASSERT_TEXT(REJUDGE(",repeat,,,,5\n"
                        ",if,,count,eq,1\n"
                        ",break\n"
                        ",end\n"
                        "p,,PING\n"
                        ",end,,count,eq,7\n"
                        ",if,,count,eq,1\n"
                        ",return\n"
                        ",end\n"
                        ",if,,count,eq,1\n"
                        ",end\n"
                        ",cleanup\n"
                        "s,,SAFE\n",
                        .recorded_until = 0),
                "p:pass s:pass | p:pass s:pass");
    ASSERT_TEXT(REJUDGE("d,,DEAD\n"
                        ",if,,count,eq,0\n"
                        ",end\n"
                        ",cleanup\n"
                        "s,,SAFE\n",
                        .recorded_until = 0),
                "d:fail s:pass | d:fail s:pass");
    ASSERT_TEXT(REJUDGE(",repeat,,,,2\n"
                        ",repeat,,,,5\n"
                        ",break\n"
                        ",end,,count,eq,7\n"
                        "p,,PING\n"
                        ",end\n",
                        .recorded_until = 0),
                "p:pass p:pass | p:pass p:pass");
}

/* A random procedure, and the same with a `fail` row above each branch, which shows when the run comes to that. */
typedef struct {
    GString *plain, *traced;
    GRand *random;
    int labels;
    bool may_call, may_return;
} Drawn;

static void add_row(const Drawn *drawn, const char *row)
{
    g_string_append(drawn->plain, row);
    g_string_append(drawn->traced, row);
}

static void add_branch(Drawn *drawn, const char *action)
{
    int label = ++drawn->labels;
    g_string_append_printf(drawn->traced, "trace%d,fail,,,,,,,warn,,here\n", label);
    add_row(drawn,
            words_format("b%d,%s,,count,ge,%d,,,warn\n", label, action, g_rand_int_range(drawn->random, 1, 6)).text);
}

static void add_rows(Drawn *drawn, int depth, bool in_loop)
{
    for (int left = g_rand_int_range(drawn->random, 0, 4); left > 0; left--) {
        int kind = g_rand_int_range(drawn->random, depth < 3 ? 0 : 6, 12);
        if (kind < 4) {
            add_branch(drawn, "if");
            add_rows(drawn, depth + 1, in_loop);
            if (kind < 2) {
                add_row(drawn, ",else\n");
                add_rows(drawn, depth + 1, in_loop);
            }
            add_row(drawn, ",end\n");
        } else if (kind < 6) {
            add_row(drawn, g_rand_boolean(drawn->random) ? ",repeat,,,,2\n" : ",for,,,,1|2,,,,n\n");
            add_rows(drawn, depth + 1, true);
            if (g_rand_int_range(drawn->random, 0, 3))
                add_branch(drawn, "end");
            else
                add_row(drawn, ",end\n");
        } else {
            add_row(drawn, kind == 6 && in_loop                      ? ",break\n"
                           : kind == 7 && drawn->may_return && depth ? ",return\n"
                           : kind == 8 && drawn->may_call            ? ",call,,,,called.csv\n"
                                                                     : "p,,PING\n");
        }
    }
}

static void draw_file(Drawn *drawn, GString *plain, GString *traced, bool is_top)
{
    *drawn = (Drawn){plain, traced, drawn->random, drawn->labels, is_top, true};
    add_row(drawn, "p,,PING\n");
    add_rows(drawn, 0, false);
    add_row(drawn, ",cleanup\n");
    drawn->may_return = false;
    add_rows(drawn, 1, false);
}

/* What the traced run says that judging again must give, once every criterion is turned round. A loop that ran out has
 * its own result. */
static char *turned_round(const char *traced_run)
{
    g_autofree char *run = g_strndup(traced_run, strcspn(traced_run, "|"));
    g_autoptr(GRegex) ran_out = g_regex_new("trace(\\d+):fail (b\\1:fail)", 0, 0, NULL);
    g_autoptr(GRegex) trace = g_regex_new("trace(\\d+):fail", 0, 0, NULL);
    g_autofree char *rest = g_regex_replace(ran_out, g_strchomp(run), -1, 0, "\\2", 0, NULL);
    return g_regex_replace(trace, rest, -1, 0, "b\\1:error", 0, NULL);
}

static void exactly_the_branches_that_the_run_came_to_are_judged(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) top = g_string_new(COLUMNS);
        g_autoptr(GString) traced_top = g_string_new(COLUMNS);
        g_autoptr(GString) called = g_string_new(COLUMNS);
        g_autoptr(GString) traced_called = g_string_new(COLUMNS);
        Drawn drawn = {.random = random};
        draw_file(&drawn, top, traced_top, true);
        draw_file(&drawn, called, traced_called, false);
        g_autofree char *wanted =
            turned_round(run_and_rejudge((RejudgedRunSetup){traced_top->str, .called = traced_called->str}));
        const char *found =
            run_and_rejudge((RejudgedRunSetup){top->str, called->str, .afterwards = {"count,ge", "count,lt"}});
        if (!g_str_equal(strchr(found, '|') + 2, wanted))
            g_printerr("%s%s", top->str, called->str);
        ASSERT_TEXT(strchr(found, '|') + 2, wanted);
    }
}

SUITE(TEST(a_longer_lag_can_turn_a_branch), TEST(a_branch_that_would_go_the_other_way_is_an_error),
      TEST(a_loops_end_is_judged_in_each_round), TEST(rounds_that_were_counted_by_a_corrected_parameter_are_an_error),
      TEST(a_loop_without_rounds_is_an_error_if_a_corrected_parameter_counted_them),
      TEST(the_first_row_of_a_counted_loop_keeps_its_verdict), TEST(a_delay_from_a_corrected_value_is_an_error),
      TEST(a_packet_that_the_run_had_not_read_yet_turns_no_branch),
      TEST(a_return_in_a_case_that_was_left_out_hides_no_branch), TEST(a_branch_that_the_run_passed_over_is_not_judged),
      TEST(exactly_the_branches_that_the_run_came_to_are_judged))
