/* An `if` in cleanup that cannot be decided, and what follows from the guess. */
#include "support/variables_run.h"

enum { ROUNDS = 150 };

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

static void what_is_set_whatever_the_guess_repeats_no_command(void)
{
    ASSERT_SENT(
        BLIND("set,,on=1\nrepeat,,,,,3\n,SAFE\nset,,on=0\n" IF_UNREAD ",NOOP\nbreak\nend\nend\n" SAFE_IF_ON, ""),
        "SAFE NOOP");
}

static void what_a_guessed_round_does_not_change_repeats_no_command(void)
{
    ASSERT_SENT(
        BLIND("set,,on=1\nrepeat,,,,,2\nrepeat,,,,,2\nif,,,$on,eq,1\n,SAFE\nset,,on=0\nend\nend,,,level,eq,0\nend", ""),
        "SAFE");
    ASSERT_SENT(BLIND("for,,n,,,1|2|3\nif,,,$n,gt,1\nwait,,,,,,,,1\nend\n" IF_UNREAD ",NOOP\nbreak\nend\nend", ""),
                "NOOP");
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

/* Random rows. Each PUT has its own number, and no `else` has one, as only one branch can run. */
typedef struct {
    GString *text;
    GRand *random;
    int puts;
} Drawn;

static int draw(const Drawn *drawn, int count)
{
    return g_rand_int_range(drawn->random, 0, count);
}

static void add_rows(Drawn *drawn, int depth, bool in_loop, bool may_send);

static void add_block(Drawn *drawn, int depth, bool in_loop, bool may_send)
{
    static const char *const OPENERS[] = {IF_UNREAD,        IF_UNREAD,        "if,,,$a,eq,1\n",
                                          "if,,,$b,ne,0\n", "repeat,,,,,2\n", "for,,a,,,0|1\n"};
    static const char *const ENDS[] = {"end\n", "end\n", "end,,,$b,eq,1\n", "end,,,level,eq,0\n"};
    int kind = draw(drawn, G_N_ELEMENTS(OPENERS));
    bool is_loop = kind >= 4;
    g_string_append(drawn->text, OPENERS[kind]);
    add_rows(drawn, depth + 1, in_loop || is_loop, may_send);
    if (!is_loop && !draw(drawn, 3)) {
        g_string_append(drawn->text, "else\n");
        add_rows(drawn, depth + 1, in_loop, false);
    }
    g_string_append(drawn->text, ENDS[is_loop ? draw(drawn, G_N_ELEMENTS(ENDS)) : 0]);
}

static void add_rows(Drawn *drawn, int depth, bool in_loop, bool may_send)
{
    for (int left = 1 + draw(drawn, 3); left > 0; left--) {
        int kind = draw(drawn, depth < 3 ? 11 : 7);
        char name = "ab"[draw(drawn, 2)];
        if (kind >= 7)
            add_block(drawn, depth, in_loop, may_send);
        else if (kind == 0)
            g_string_append_printf(drawn->text, "set,,%c=$%c+1\n", name, name);
        else if (kind == 1 && in_loop)
            g_string_append(drawn->text, "break\n");
        else if (kind == 2 && depth && draw(drawn, 2))
            g_string_append(drawn->text, "return\n");
        else if (kind < 5 || !may_send)
            g_string_append_printf(drawn->text, "set,,%c=%d\n", name, draw(drawn, 3));
        else
            g_string_append_printf(drawn->text, ",PUT,to=%d\n", ++drawn->puts);
    }
}

static void blind_cleanup_sends_all_that_it_would_with_either_value(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(HEADER "set,,a=0|b=0\n");
        Drawn drawn = {text, random, 0};
        add_rows(&drawn, 0, false, true);
        add_rows(&drawn, 0, false, true);
        g_string_append(text, "cleanup\n");
        for (int value = 0; value < 6; value++)
            g_string_append_printf(text, "if,,,$%c,eq,%d\n,PUT,to=%d\nend\n", "ab"[value / 3], value % 3, ++drawn.puts);
        scratch_file("part.csv", g_string_append(text, ",PUT,to=200")->str);
#define SENT(script) \
    g_strconcat(RUN_SCRIPT(COMMANDS, HEADER "cleanup\ncall,,,,,part.csv", script, .arguments = ARGUMENTS)->sent->str, \
                " ", NULL)
        g_autofree char *blind = SENT("0 mute POWER"), *when_true = SENT(""), *when_false = SENT("0 set level=250");
        ASSERT_CONTAINS(blind, "PUT:");
        for (int put = 1; put <= drawn.puts; put++) {
            Words word = words_format("PUT:%d ", put);
            if ((strstr(when_true, word.text) || strstr(when_false, word.text)) && !strstr(blind, word.text))
                ASSERT_TEXT(text->str, word.text);
        }
    }
}

SUITE(TEST(what_a_guessed_round_does_not_change_repeats_no_command),
      TEST(a_guessed_break_withholds_no_command_and_repeats_none), TEST(a_break_that_is_no_guess_still_leaves_its_loop),
      TEST(a_guessed_return_withholds_no_command), TEST(a_variable_that_depends_on_a_guess_withholds_no_command),
      TEST(doubt_spreads_only_to_what_is_worked_out_from_it), TEST(a_guess_still_gives_commands_their_values),
      TEST(what_follows_a_guessed_break_in_its_loop_is_a_guess_too),
      TEST(what_is_set_whatever_the_guess_repeats_no_command), TEST(a_guessed_flag_that_ends_a_loop_repeats_no_command),
      TEST(a_set_that_fails_in_a_guess_costs_no_later_command_its_value),
      TEST(the_branch_that_a_guess_leaves_out_raises_an_alarm),
      TEST(blind_cleanup_sends_all_that_it_would_with_either_value))
