/* Variables in loops, calls, tables, cases and text, in virtual time. */
#include "support/variables_run.h"

static void faults_that_constants_show_are_refused(void)
{
    assert_refused(RUN("for,,n,,,range(190|210|5)\n"
                       ",PUT,to=$n\n"
                       "end",
                       ""),
                   "(in round 4)");
    assert_refused(RUN("set,,a=0\n"
                       ",PUT,to=1/$a",
                       ""),
                   "procedure.csv:3");
    assert_refused(RUN(",PUT,to=$number*150", "", .satellites = 2), "(for B)");
    assert_refused(RUN("for,,n,,,range(1|3)\n"
                       "set,,n=1\n"
                       "end"
                       "\ncleanup\nreturn",
                       ""),
                   "a return cannot stand in cleanup");
    assert_refused(RUN("input,,a\n"
                       ",PUT,to=$a",
                       "", .setting = "b=1"),
                   "--set 'b=1'");
    assert_refused(RUN("case,,,,,,,,,one\n"
                       "set,,a=1\n"
                       "case,,,,,,,,,two\n"
                       ",PUT,to=$a",
                       ""),
                   "procedure.csv:5: $a may have no value");
}

static void loops_go_on_in_their_round_after_a_restart(void)
{
#define COUNTED \
    "set,,last=@level|sum=0\n" \
    "for,,n,,,range(1|$last)\n" \
    "set,,sum=$sum+$n\n" \
    "wait,,,,,,,,1\n" \
    "end\n" \
    ",PUT,to=$sum"
    ASSERT_SENT(RUN(COUNTED, "0 set level=4"), "PUT:10");
    ASSERT_SENT(RUN(COUNTED, "0 set level=4; 1.5 set level=9; 1.6 restart; 2.5 restart"), "PUT:10");
    ASSERT_SENT(RUN(COUNTED, ""), "PUT:0");
    ASSERT_SENT(RUN("set,,n=@level\n"
                    "repeat,,,,,$n\n"
                    ",NOOP\n"
                    "end",
                    "0 set level=2"),
                "NOOP NOOP");
}

static void a_stop_names_the_rounds_that_it_leaves_out(void)
{
    const ScriptedResult *result = RUN("set,,last=@level\n"
                                       "for,,n,,,range(1|$last)\n"
                                       ",BAD\n"
                                       "end\n"
                                       "for,,n,,,range(1|$last)\n"
                                       ",NOOP\n"
                                       "end",
                                       "0 set level=4");
    ASSERT_VERDICTS(result, "fail not_run not_run");
    ASSERT_LOGGED(result, "procedure.csv:4 2-4 not_run");
    ASSERT_LOGGED(result, "procedure.csv:7 1- not_run");
}

static void a_return_leaves_through_its_loops_and_its_cleanup(void)
{
    scratch_file("search.csv", HEADER "input,,from|to=20\n"
                                      "for,,n,,,range($from|$to)\n"
                                      ",PUT,to=$n\n"
                                      "if,,,level,ge,12\n"
                                      "return,,found=$n\n"
                                      "end\n"
                                      "end\n"
                                      "fail,,,,,,,not up to $to\n"
                                      "cleanup\n"
                                      ",NOOP");
    ASSERT_SENT(RUN("call,,from=11,,,search.csv\n"
                    ",PUT,to=$found*2",
                    ""),
                "PUT:11 PUT:12 NOOP PUT:24");
    const ScriptedResult *result = RUN("call,,from=1|to=2,,,search.csv\n"
                                       ",PUT,to=$found*2",
                                       "");
    ASSERT_SENT(result, "PUT:1 PUT:2 NOOP");
    ASSERT_LOGGED(result, "not up to 2");
    assert_refused(RUN("call,,,,,search.csv", ""), "search.csv needs its input 'from'");
}

static void a_table_names_commands_and_parameters(void)
{
#define BY_NAME \
    "for,,row,,,rows(table.csv)\n" \
    ",${row.command},,${row.shows},ge,$row.least\n" \
    "end"
    scratch_file("table.csv", "command,shows,least\nNOOP,accepted,1\nSAFE,mode,9\n");
    ASSERT_VERDICTS(RUN(BY_NAME, ""), "pass pass");
    scratch_file("table.csv", "command,shows,least\nNOOP,accepted,1\nSAVE,mode,9\n");
    assert_refused(RUN(BY_NAME, ""), "did you mean 'SAFE'");
}

static void a_row_of_totals_is_no_round(void)
{
#define BY_ROW "for,,row,,,rows(table.csv)\n,PUT,to=$row.to\nend"
    scratch_file("table.csv", "n,name,to\n1,total dose,1\n2,sum,2\n,TOTAL:,3\n");
    assert_refused(RUN(BY_ROW, ""), "table.csv:4: name 'TOTAL:': this looks like a row of totals");
    scratch_file("table.csv", "name,to\na,1\n合计,1\n");
    assert_refused(RUN(BY_ROW, ""), "row of totals");
    scratch_file("table.csv", "name,to\ntotal dose,1\n\"\"\"Total\"\"\",3\n");
    ASSERT_SENT(RUN(BY_ROW, ""), "PUT:1 PUT:3");
}

static void a_word_after_a_name_makes_text(void)
{
    ASSERT_LOGGED(RUN("set,,n=6|path=${id}/a-$n.txt|less=${n}-abs(-2)\n"
                      "fail,,,,,,,$path $less",
                      ""),
                  "A/a-6.txt 4");
}

static void times_can_be_computed(void)
{
    CU_ASSERT_DOUBLE_EQUAL(RUN("input,,soak\n"
                               "wait,,,,,,,,$soak\n"
                               ",NOOP",
                               "30 restart", .setting = "soak=2 min")
                               ->last_sent,
                           120, 0.2);
}

static void a_case_that_is_not_chosen_reads_nothing(void)
{
    scratch_file("put.csv", HEADER "input,,to\n"
                                   ",PUT,to=$to");
    ASSERT_SENT(RUN("case,,,,,,,,,one\n"
                    "set,,a=@level\n"
                    "call,,to=$a+@temp,,,put.csv\n"
                    "case,,,,,,,,,two\n"
                    "call,,to=4,,,put.csv",
                    "", .only_case = "two"),
                "PUT:4");
}

static bool is_refused_for_its_case(const char *procedure)
{
    return strstr(RUN_SCRIPT(COMMANDS, procedure, "", .arguments = ARGUMENTS)->log->str, "is set in case 'one'");
}

static void a_value_from_another_case_is_refused(void)
{
#define CHANGED HEADER "set,,a=1\ncase,,,,,,,,,one\nset,,a=2\n"
#define SECOND "case,,,,,,,,,two\n"
    CU_ASSERT(is_refused_for_its_case(CHANGED SECOND ",PUT,to=$a"));
    CU_ASSERT(is_refused_for_its_case(CHANGED "guard,,,temp,lt,$a\n" SECOND ",NOOP"));
    CU_ASSERT_FALSE(is_refused_for_its_case(CHANGED "guard,,,temp,lt,$a,,,,g\nunguard,,,,,g\n" SECOND ",NOOP"));
    CU_ASSERT_FALSE(is_refused_for_its_case(CHANGED ",PUT,to=$a\n" SECOND "set,,a=3\n,PUT,to=$a\ncleanup\n,PUT,to=$a"));
}

static void a_table_may_have_a_title_and_decimal_commas(void)
{
    scratch_file("table.csv", "Set points;\n\n"
                              "low;# why;high\n"
                              "1,5;none;20\n");
    ASSERT_SENT(RUN("for,,r,,,rows(table.csv)\n"
                    ",PUT,to=$r.low*$r.high\n"
                    "end",
                    ""),
                "PUT:30");
    assert_refused(RUN("for,,r,,,rows(table.csv)\n"
                       ",PUT,to=$r\n"
                       "end",
                       ""),
                   "name its column, as in $r.low");
}

static void deeply_nested_loops_are_checked(void)
{
    enum { DEPTH = 31 };
    g_autoptr(GString) text = g_string_new(HEADER "set,,n=@level\n");
    for (int i = 0; i < DEPTH; i++)
        g_string_append_printf(text, "set,,k%d=0\nrepeat,,,,,$n\nset,,k%d=$k%d+1\n", i, i, i);
    for (int i = 0; i < DEPTH; i++)
        g_string_append(text, "end\n");
    ASSERT_SENT(RUN_SCRIPT(COMMANDS, g_string_append(text, ",NOOP")->str, WORKS, .arguments = ARGUMENTS), "NOOP");
}

/* A restart ends the run only if it cuts a step off. Either way, what went out is right, and went out once. */
static void a_restart_at_any_moment_keeps_the_values(void)
{
    scratch_file("step.csv", HEADER "input,,sum|by\n"
                                    "set,,sum=$sum+$by|seen=@level\n"
                                    ",PUT,to=$sum\n"
                                    "return,,sum=$sum");
    GHashTable *courses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int milliseconds = 60; milliseconds < 600; milliseconds += 3) {
        g_autofree char *script = g_strdup_printf(WORKS "0 set level=100; 0.%03d restart", milliseconds);
        const ScriptedResult *result = RUN_SCRIPT(COMMANDS,
                                                  HEADER "set,,old=@level|sum=0\n"
                                                         "for,,n,,,1|2|3\n"
                                                         "call,,sum=$sum|by=$n,,,step.csv\n"
                                                         "end\n"
                                                         "cleanup\n"
                                                         ",PUT,to=$old",
                                                  script, .arguments = ARGUMENTS, .record_delay = 2 * NANOS_PER_MILLI);
        CU_ASSERT(g_regex_match_simple("^(PUT:1 (PUT:3 (PUT:6 )?)?)?PUT:100$", result->sent->str, 0, 0));
        CU_ASSERT_PTR_NULL(strstr(result->log->str, "worked out"));
        g_hash_table_add(courses, g_strdup(result->sent->str));
    }
    CU_ASSERT(g_hash_table_size(courses) >= 3);
    g_hash_table_unref(courses);
}

static void a_guard_cannot_silently_give_way_to_another(void)
{
#define FOR_EACH "for,,name,,,temp|level\nguard,,,${name},lt,100,,,,g\n,NOOP\n"
    assert_refused(RUN(FOR_EACH "end", ""), "procedure.csv:3: this guard is met again with another parameter");
    ASSERT_VERDICTS(RUN(FOR_EACH "unguard,,,,,g\nend", ""), "pass pass");
#define TWICE(second) \
    "case,,,,,,,,,one\ncall,,name=temp,,,watch.csv\ncase,,,,,,,,,two\ncall,,name=" second ",,,watch.csv"
#define WATCH HEADER "input,,name\nguard,,,${name},lt,100,,,,g\n,NOOP\n"
    scratch_file("watch.csv", WATCH);
    assert_refused(RUN(TWICE("level"), ""), "watch.csv:3: this guard is met again");
    ASSERT_VERDICTS(RUN(TWICE("temp"), ""), "pass pass");
    scratch_file("watch.csv", WATCH "cleanup\nunguard,,,,,g");
    ASSERT_VERDICTS(RUN(TWICE("level"), ""), "pass pass");
}

static void an_unguard_for_another_satellite_does_not_end_a_left_out_guard(void)
{
    const ScriptedResult *result =
        RUN_SCRIPT(COMMANDS,
                   "step,action,satellite,parameter,method,value,delay_s\n"
                   "first,case\n"
                   "g,guard,,faults,eq,0\n"
                   ",unguard,B,,,g\n"
                   "second,case\n"
                   ",wait,,,,,5",
                   "2 set faults=1", .arguments = ARGUMENTS, .satellites = 2, .only_case = "second");
    ASSERT_LOGGED(result, "The guard broke");
}

SUITE(TEST(an_unguard_for_another_satellite_does_not_end_a_left_out_guard),
      TEST(a_guard_cannot_silently_give_way_to_another), TEST(faults_that_constants_show_are_refused),
      TEST(loops_go_on_in_their_round_after_a_restart), TEST(a_stop_names_the_rounds_that_it_leaves_out),
      TEST(a_return_leaves_through_its_loops_and_its_cleanup), TEST(a_table_names_commands_and_parameters),
      TEST(a_row_of_totals_is_no_round), TEST(a_word_after_a_name_makes_text), TEST(times_can_be_computed),
      TEST(a_case_that_is_not_chosen_reads_nothing), TEST(a_value_from_another_case_is_refused),
      TEST(a_table_may_have_a_title_and_decimal_commas), TEST(deeply_nested_loops_are_checked),
      TEST(a_restart_at_any_moment_keeps_the_values))
