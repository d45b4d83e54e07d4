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

static void a_guessed_flag_on_an_end_withholds_nothing_that_a_later_round_finds(void)
{
    ASSERT_SENT(BLIND("repeat,,,,,2\nif,,,mode,eq,7\n,SAFE\nend\n" FLAG "end,,,$on,eq,0", "3 set mode=7"), "SAFE");
}

static void a_guess_in_one_call_leaves_no_doubt_in_the_next(void)
{
    scratch_file("part.csv",
                 HEADER "input,,to\nset,,on=0\n" IF_UNREAD
                        "set,,on=0\nend\nif,,,$on,eq,1\n,BAD\nend\nset,,on=$to\n" IF_UNREAD "return\nend\nset,,on=0");
    ASSERT_SENT(BLIND("repeat,,,,,1\ncall,,to=1,,,part.csv\nend\ncall,,to=0,,,part.csv\n,SAFE", ""), "SAFE");
}

#define COUNT_TO(rounds) "set,,n=0\nrepeat,,,,," #rounds "\nset,,n=$n+1\nend,,,level,eq,0\n"

static void a_condition_that_all_possible_values_agree_on_is_no_guess(void)
{
    ASSERT_SENT(
        BLIND("set,,n=0\nrepeat,,,,,2\nrepeat,,,,,2\nif,,,$n,eq,0\n,NOOP\nend\nset,,n=$n+1\nend,,,level,eq,0\nend", ""),
        "NOOP");
    ASSERT_SENT(BLIND(COUNT_TO(2) "repeat,,,,,3\n,SAFE\nif,,,$n,gt,5\n,BAD\nbreak\nend\nend", ""), "SAFE SAFE SAFE");
    ASSERT_SENT(BLIND(COUNT_TO(2) "repeat,,,,,3\n,SAFE\nend,,,$n,ge,1", ""), "SAFE");
    ASSERT_SENT(BLIND(COUNT_TO(2) "repeat,,,,,9\n,SAFE\nset,,n=$n+1\nif,,,$n,ge,4\nbreak\nend\nend", ""),
                "SAFE SAFE SAFE");
    ASSERT_SENT(BLIND(COUNT_TO(2) FLAG "if,,,$n+$on,gt,3\n,BAD\nend\nif,,,$n+$on,eq,1\n,SAFE\nend", ""), "SAFE");
    ASSERT_SENT(BLIND(COUNT_TO(2) "if,,,$n,eq,1\nand,,,mode,eq,0\n,SAFE\nend", ""), "SAFE");
    ASSERT_SENT(BLIND("set,,state=not yet\n" IF_UNREAD
                      "set,,state=it's 100%\nend\nwait,,,,,,,,5\nif,,,$state,eq,not\n,BAD\nend\n"
                      "if,,,$state,eq,it's 100%\n,SAFE\nend",
                      "4 restart"),
                "SAFE");
}

static void a_branch_that_is_left_out_gives_only_the_values_that_it_can(void)
{
#define FAILURES "set,,n=0\nrepeat,,,,,2\n" IF_UNREAD "set,,n=$n+1\nend\nend\n"
    ASSERT_SENT(BLIND(FAILURES "if,,,$n,eq,2\n,SAFE\nend\nif,,,$n,eq,3\n,BAD\nend", ""), "SAFE");
    ASSERT_SENT(BLIND("set,,n=0\n" IF_UNREAD ",NOOP\nset,,n=1\nelse\nset,,n=2\nend\nif,,,$n,eq,0\n,BAD\nend", ""),
                "NOOP");
    ASSERT_SENT(BLIND("set,,on=0\n" IF_UNREAD "set,,on=now()\nend\n" SAFE_IF_ON, ""), "SAFE");
    ASSERT_SENT(BLIND("set,,on=-2\n" IF_UNREAD "repeat,,,,,3\nset,,on=$on+1\nend\nend\n" SAFE_IF_ON, ""), "SAFE");
    ASSERT_SENT(
        BLIND("set,,on=0\n" IF_UNREAD "set,,on=1\nend\nrepeat,,,,,3\nif,,,$on,eq,1\n,SAFE\nset,,on=0\nend\nend", ""),
        "SAFE");
}

static void rounds_that_are_left_out_might_have_counted_on(void)
{
    scratch_file("part.csv", HEADER "set,,n=0\nrepeat,,,,,3\nset,,n=$n+1\n" IF_UNREAD
                                    ",NOOP\nreturn\nend\nend\nif,,,$n,eq,3\n,SAFE\nend");
    ASSERT_SENT(BLIND("call,,,,,part.csv", ""), "NOOP SAFE");
    ASSERT_SENT(BLIND(FLAG "set,,n=0\nrepeat,,,,,1+2*$on\nset,,n=$n+1\nend\nif,,,$n,eq,3\n,SAFE\nend", ""), "SAFE");
}

static void too_many_values_stand_for_any(void)
{
/* A division by zero leaves the `end` undecided, and takes no time. */
#define SAFE_IF_ZERO(rounds, sum) \
    RUN("set,,zero=@mode|n=0\ncleanup\nrepeat,,,,," #rounds \
        "\nset,,n=$n+1\nend,,,1/$zero,eq,0\nset,,copy=$n\nif,,," sum ",eq,0\n,SAFE\nend", \
        "")
    ASSERT_SENT(SAFE_IF_ZERO(280, "$n"), "");
    ASSERT_SENT(SAFE_IF_ZERO(290, "$n"), "SAFE");
    ASSERT_SENT(SAFE_IF_ZERO(32, "$n+$copy"), "");
    ASSERT_SENT(SAFE_IF_ZERO(33, "$n+$copy"), "SAFE");
}

static void a_set_that_fails_in_a_guess_costs_no_later_command_its_value(void)
{
#define FAILS(rows) \
    RUN("set,,to=15|zero=@mode\n,NOOP\ncleanup\n" FLAG "if,,,$on,eq,0\nset,,to=10/$zero\n" rows "end\n,PUT,to=$to", \
        "0 mute POWER")
    ASSERT_SENT(FAILS(""), "NOOP PUT:15");
    ASSERT_SENT(FAILS("end\nif,,,$to,eq,7\n,SAFE\n"), "NOOP SAFE PUT:15");
    ASSERT_SENT(FAILS(",PUT,to=$to+1\n"), "NOOP");
}

static void telemetry_can_decide_a_condition_on_a_variable_in_doubt(void)
{
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,3\n,NOOP\nend,,,mode,le,$on", ""), "NOOP");
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,3\n,NOOP\nif,,,mode,gt,$on\n,BAD\nbreak\nend\nend", ""), "NOOP NOOP NOOP");
    ASSERT_SENT(BLIND(FLAG "if,,,$on,eq,1\nand,,,mode,eq,7\n,BAD\nend", ""), "");
    ASSERT_SENT(BLIND(FLAG "if,,,$on,lt,2\nand,,,mode,eq,0\nelse\n,BAD\nend", ""), "");
    ASSERT_SENT(BLIND(FLAG "if,,,mode,eq,$on\n,SAFE\nend", "0 set mode=1"), "SAFE");
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,3\n,NOOP\nend,,,mode,eq,$on", ""), "NOOP NOOP NOOP");
}

/* As BLIND, with other columns. $on is 0, and may be `other`. The satellite's `mode` is 0. */
#define IF_ON_MAY_BE(other, rows) \
    RUN_SCRIPT( \
        COMMANDS, \
        "action,command,arguments,parameter,method,value,when,timeout_s,delay_s\ncleanup\nset,,on=0\n" IF_UNREAD \
        "set,,on=" other "\nend\n" rows, \
        WORKS "0 mute POWER", .arguments = ARGUMENTS)

static void no_verdict_rests_on_a_variable_in_doubt(void)
{
    ASSERT_VERDICTS(BLIND(FLAG "check,,,$on,eq,0\ncheck,,,mode,eq,$on\ncheck,,,mode,eq,0", ""),
                    "error error error pass");
    ASSERT_VERDICTS(BLIND(FLAG ",TRY,to=1,mode,eq,$on+9\nset,,on=0\ncheck,,,$on,eq,0", "TRY set mode=9"),
                    "error error pass");
    ASSERT_VERDICTS(IF_ON_MAY_BE("1", "check,,,mode,eq,0,always,1+20*$on"), "error error");
#define OWED_PUT(rows) \
    RUN("cleanup\n" rows ",TRY,to=1,mode,eq,$on+9,,,,,relay\nset,,on=0\n,NOOP", \
        "0 mute POWER; 0 down relay; 20 up relay; TRY set mode=9; TRY+0.2 set mode=9", .relay = true)
    ASSERT_LOGGED(OWED_PUT(FLAG), "depends on a condition without a value");
}

static void a_precondition_holds_safing_back_only_if_no_possible_value_meets_it(void)
{
#define SAFE_IF(criterion) IF_ON_MAY_BE("1", ",SAFE\nand,,," criterion ",before")
    ASSERT_SENT(SAFE_IF("$on,eq,1"), "SAFE");
    ASSERT_SENT(SAFE_IF("$on,eq,0"), "SAFE");
    ASSERT_SENT(SAFE_IF("$on,eq,2"), "");
    ASSERT_SENT(SAFE_IF("mode,lt,$on"), "SAFE");
    ASSERT_SENT(SAFE_IF("mode,gt,$on"), "");
    ASSERT_SENT(SAFE_IF("$on,eq,1,before\nand,,,mode,eq,7"), "");
    ASSERT_VERDICTS(SAFE_IF("mode,lt,$on"), "error error");
}

static void a_false_precondition_holds_whatever_else_may_have_any_value(void)
{
#define IN_MODE(mode, rest) IF_ON_MAY_BE("now()", ",NOOP,,mode,eq," #mode ",before" rest)
    ASSERT_SENT(IN_MODE(7, ",1+$on"), "");
    ASSERT_SENT(IN_MODE(7, ",,$on"), "");
    ASSERT_SENT(IN_MODE(7, "\nand,,,mode,ge,$on"), "");
    ASSERT_SENT(IN_MODE(7, "\nand,,,$on,eq,0,before"), "");
    ASSERT_SENT(IN_MODE(0, "\nand,,,$on,eq,0,before"), "NOOP");
    ASSERT_SENT(IF_ON_MAY_BE("now()", "if,,,mode,eq,7\nand,,,$on,eq,1\n,BAD\nend"), "");
    ASSERT_SENT(IF_ON_MAY_BE("now()", "if,,,mode,eq,0\nand,,,$on,eq,1\n,SAFE\nend"), "SAFE");
    ASSERT_SENT(IF_ON_MAY_BE("1", COUNT_TO(40) "set,,m=$n\n,NOOP,,mode,eq,7,before\nand,,,mode,le,$n+$m"), "");
}

static void the_most_rounds_change_no_value_of_the_guess(void)
{
#define BOTH "set,,a=1|b=1\n" IF_UNREAD "set,,a=3|b=3\nend\n"
    ASSERT_SENT(BLIND(BOTH "repeat,,,,,$a\nend\n,PUT,to=$b-$a", ""), "PUT:0");
    ASSERT_SENT(BLIND(BOTH "for,,n,,,range($a|2|-1)\n,PUT,to=$n+$b-$a\nend\n,PUT,to=$a", ""), "PUT:3 PUT:2 PUT:1");
}

static void a_precondition_on_an_argument_is_judged_by_the_value_that_is_sent(void)
{
    ASSERT_SENT(RUN_SCRIPT(COMMANDS ",mode,lt,$to,before", HEADER "cleanup\n" FLAG ",TRY,to=$on\n,TRY,to=$on+1",
                           "0 mute POWER", .arguments = ARGUMENTS),
                "TRY:1");
#define IN_MODE_50(rows) \
    RUN_SCRIPT(COMMANDS ",mode,holds,$to|1,before", \
               "action,command,arguments,parameter,method,value,when\ncleanup\n" \
               "set,,on=0|to=50\n" IF_UNREAD "set,,on=1\nend\n" rows, \
               "0 mute POWER; 0 set mode=50", .arguments = ARGUMENTS)
    ASSERT_SENT(IN_MODE_50(",TRY,to=$to\nand,,,$on,eq,1,before"), "TRY:50");
    ASSERT_SENT(IN_MODE_50(",TRY,to=$on\nand,,,$on,eq,1,before"), "");
    ASSERT_SENT(IN_MODE_50(",TRY,to=$on"), "");
}

static void a_loop_whose_count_is_in_doubt_gets_the_most_rounds(void)
{
    ASSERT_SENT(BLIND(FLAG "for,,n,,,range($on|1|-1)\n,PUT,to=$n\nend", ""), "PUT:1");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,range(1|1+2*$on)\n,PUT,to=$n\nend", ""), "PUT:1 PUT:2 PUT:3");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,range(2|$on)\n,PUT,to=$n\nend", ""), "");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,range(1|2*$on)\n,PUT,to=$n\nwait,,,,,,,,5\nend", "PUT+3 restart"), "PUT:1 PUT:2");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,range(1|3|$on)\n,PUT,to=$n\nend", ""), "PUT:1 PUT:2 PUT:3");
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,4*$on-1\n,NOOP\nend", ""), "NOOP NOOP NOOP");
    ASSERT_SENT(BLIND(FLAG "repeat,,,,,$on\nend\nif,,,$on,eq,0\n,SAFE\nend", ""), "SAFE");
    ASSERT_SENT(BLIND("set,,on=0\n" IF_UNREAD "set,,on=now()\nend\nrepeat,,,,,$on\n,SAFE\nend", ""), "SAFE");
}

static void the_variable_of_a_loop_in_doubt_has_only_the_values_of_its_round(void)
{
#define UP_TO_THREE(rows) FLAG "for,,n,,,range(1|1+2*$on)\n" rows "end\n"
    ASSERT_SENT(BLIND(UP_TO_THREE("if,,,$n,eq,3\n,SAFE\nend\n"), ""), "SAFE");
    ASSERT_SENT(BLIND(UP_TO_THREE("for,,m,,,range(5|$n)\n,BAD\nend\n"), ""), "");
    ASSERT_SENT(BLIND("set,,n=0\n" UP_TO_THREE("") "if,,,$n,eq,1\n,SAFE\nend", ""), "SAFE");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,$on\nrepeat,,,,,3*$n\n,NOOP\nend\nend", ""), "NOOP NOOP NOOP");
    ASSERT_SENT(BLIND(FLAG "for,,n,,,range($on|1)\nif,,,$n,eq,1\n,PUT,to=$n\nend\nend", ""), "PUT:0 PUT:1");
}

static void rows_after_a_guessed_exit_still_have_their_lock(void)
{
#define LOCKED(exit) "lock,,,,,rf\n" IF_UNREAD ",NOOP\nunlock\n" exit "\nend\nwait,,,,,,,,20\n,SAFE\nunlock\n"
    const ScriptedResult *result =
        RUN("cleanup\nrepeat,,,,,1\n" LOCKED("break") "end\nwait,,,,,,,,100", "0 mute POWER", .satellites = 2);
    ASSERT_SENT(&result[1], "NOOP SAFE");
    CU_ASSERT(result[1].last_sent > result[0].last_sent + 20 && result[1].last_sent < result[0].finished);
    scratch_file("part.csv", HEADER LOCKED("return"));
    result = RUN("cleanup\ncall,,,,,part.csv\nwait,,,,,,,,100", "0 mute POWER", .satellites = 2);
    CU_ASSERT(result[1].last_sent > result[0].last_sent + 20 && result[1].last_sent < result[0].finished);
    result = RUN("cleanup\nrepeat,,,,,1\n" IF_UNREAD "lock,,,,,rf\n,NOOP\nunlock\nbreak\nend\nend\nwait,,,,,,,,100",
                 "0 mute POWER", .satellites = 2);
    CU_ASSERT(result[1].last_sent < result[0].last_sent + 20);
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
    static const char *const OPENERS[] = {IF_UNREAD,           IF_UNREAD,        "if,,,$a,eq,1\n",
                                          "if,,,mode,ne,$b\n", "repeat,,,,,2\n", "for,,a,,,0|1\n"};
    static const char *const ENDS[] = {"end\n", "end\n", "end,,,$b,eq,1\n", "end,,,level,eq,0\n"};
    int kind = draw(drawn, G_N_ELEMENTS(OPENERS) + 1);
    bool is_loop = kind >= 4;
    if (kind == G_N_ELEMENTS(OPENERS))
        g_string_append_printf(drawn->text, "set,,last%d=$b%%3\nfor,,a,,,range(1|$last%d)\n", depth, depth);
    else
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

/* Random rows that change $n, which stays below VALUES. Bit `after` of `to[before]` is set if they can do that. */
enum { VALUES = 12 };
typedef struct {
    unsigned to[VALUES];
} Outcomes;

static Outcomes one_after_other(Outcomes first, Outcomes second)
{
    Outcomes both = {0};
    for (int before = 0; before < VALUES; before++)
        for (int between = 0; between < VALUES; between++)
            both.to[before] |= first.to[before] >> between & 1 ? second.to[between] : 0;
    return both;
}

static Outcomes add_counting(Drawn *drawn, int depth)
{
    Outcomes outcomes;
    int kind = draw(drawn, depth < 3 ? 7 : 3), number = draw(drawn, VALUES);
    if (kind < 3) {
        g_string_append_printf(drawn->text, "set,,n=(%d*$n+%d)%%%d\n", kind, number, VALUES);
        for (int before = 0; before < VALUES; before++)
            outcomes.to[before] = 1U << (kind * before + number) % VALUES;
    } else if (kind < 5) {
        Outcomes first = add_counting(drawn, depth + 1);
        outcomes = one_after_other(first, add_counting(drawn, depth + 1));
    } else {
        bool is_loop = kind == 5;
        g_string_append(drawn->text, is_loop ? "repeat,,,,,2\n" : IF_UNREAD ",TRY,to=1\n");
        outcomes = add_counting(drawn, depth + 1);
        g_string_append(drawn->text, is_loop ? "end,,,level,eq,0\n" : "end\n");
        Outcomes twice = one_after_other(outcomes, outcomes);
        for (int before = 0; before < VALUES; before++)
            outcomes.to[before] |= is_loop ? twice.to[before] : 1U << before;
    }
    return outcomes;
}

static void blind_cleanup_sends_once_for_each_count_that_is_possible_and_for_no_other(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(HEADER "cleanup\nset,,n=0\n"), wanted = g_string_new("NOOP");
        Drawn drawn = {text, random, 0};
        Outcomes first = add_counting(&drawn, 0), all = one_after_other(first, add_counting(&drawn, 0));
        g_string_append(text, "wait,,,,,,,,9\n,NOOP\n");
        for (int value = 0; value < VALUES; value++) {
            g_string_append_printf(text, "if,,,$n,eq,%d\n,PUT,to=%d\nend\n", value, value);
            if (all.to[0] >> value & 1)
                g_string_append_printf(wanted, " PUT:%d", value);
        }
        Words script = words_format("0 mute POWER; %d.55 restart", draw(&drawn, 8));
        const char *sent = RUN_SCRIPT(COMMANDS, text->str, script.text, .arguments = ARGUMENTS)->sent->str;
        ASSERT_TEXT(strstr(sent, "NOOP"), wanted->str);
    }
}

SUITE(TEST(telemetry_can_decide_a_condition_on_a_variable_in_doubt), TEST(no_verdict_rests_on_a_variable_in_doubt),
      TEST(a_precondition_holds_safing_back_only_if_no_possible_value_meets_it),
      TEST(a_false_precondition_holds_whatever_else_may_have_any_value),
      TEST(the_variable_of_a_loop_in_doubt_has_only_the_values_of_its_round),
      TEST(the_most_rounds_change_no_value_of_the_guess),
      TEST(a_precondition_on_an_argument_is_judged_by_the_value_that_is_sent),
      TEST(a_loop_whose_count_is_in_doubt_gets_the_most_rounds), TEST(rows_after_a_guessed_exit_still_have_their_lock),
      TEST(a_guessed_flag_on_an_end_withholds_nothing_that_a_later_round_finds),
      TEST(a_guess_in_one_call_leaves_no_doubt_in_the_next),
      TEST(a_condition_that_all_possible_values_agree_on_is_no_guess),
      TEST(a_branch_that_is_left_out_gives_only_the_values_that_it_can),
      TEST(rounds_that_are_left_out_might_have_counted_on), TEST(too_many_values_stand_for_any),
      TEST(blind_cleanup_sends_once_for_each_count_that_is_possible_and_for_no_other),
      TEST(what_a_guessed_round_does_not_change_repeats_no_command),
      TEST(a_guessed_break_withholds_no_command_and_repeats_none), TEST(a_break_that_is_no_guess_still_leaves_its_loop),
      TEST(a_guessed_return_withholds_no_command), TEST(a_variable_that_depends_on_a_guess_withholds_no_command),
      TEST(doubt_spreads_only_to_what_is_worked_out_from_it), TEST(a_guess_still_gives_commands_their_values),
      TEST(what_follows_a_guessed_break_in_its_loop_is_a_guess_too),
      TEST(what_is_set_whatever_the_guess_repeats_no_command), TEST(a_guessed_flag_that_ends_a_loop_repeats_no_command),
      TEST(a_set_that_fails_in_a_guess_costs_no_later_command_its_value),
      TEST(the_branch_that_a_guess_leaves_out_raises_an_alarm),
      TEST(blind_cleanup_sends_all_that_it_would_with_either_value))
