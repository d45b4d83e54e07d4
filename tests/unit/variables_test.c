/* Variables, computed arguments, loops over values and the operator's values, in virtual time. */
#include "support/scripted_run.h"
#include "support/suite.h"

#define COMMANDS \
    "PUT,level,eq,$to\n" \
    "ARM,accepted,inc,1,,,yes\n" \
    "NOOP,accepted,inc,1\n" \
    "SAFE,mode,eq,9\n" \
    "BAD,level,eq,99\n" \
    "TRY"
#define ARGUMENTS \
    "PUT,to,0,8,,200\n" \
    "ARM,key,0,8\n" \
    "TRY,to,0,8"
#define HEADER \
    "action,command,arguments,parameter,method,value,on_fail,description,delay_s,step,link,unit,requirement\n"
#define WORKS "PUT echo; TRY echo; NOOP add accepted=1; ARM add accepted=1; SAFE set mode=9;"
#define RUN(procedure, ...) RUN_SCRIPT(COMMANDS, HEADER procedure, WORKS __VA_ARGS__, .arguments = ARGUMENTS)
#define ATTENDED .policy = {.attended = true}
#define ASSERT_SENT(result, wanted) ASSERT_TEXT((result)->sent->str, wanted)
#define ASSERT_LOGGED(result, wanted) ASSERT_CONTAINS((result)->log->str, wanted)

static void assert_refused(const ScriptedResult *result, const char *message)
{
    ASSERT_VERDICTS(result, "refused");
    ASSERT_LOGGED(result, message);
}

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

static void times_can_be_computed(void)
{
    CU_ASSERT_DOUBLE_EQUAL(RUN("input,,soak\n"
                               "wait,,,,,,,,$soak\n"
                               ",NOOP",
                               "30 restart", .setting = "soak=2 min")
                               ->last_sent,
                           120, 0.2);
}

#define READING \
    "ask,,meter,,between,27..29,pause,Bus voltage,,,,V\n" \
    ",PUT,to=round($meter)"

static void a_slip_is_asked_again_and_a_reading_is_judged(void)
{
    const ScriptedResult *result = RUN(READING, "1 answer value 2B.1; 2 answer value 28,6 V", ATTENDED);
    ASSERT_VERDICTS(result, "pass pass");
    ASSERT_SENT(result, "PUT:29");
    ASSERT_LOGGED(result, "'2B.1' is not a number. Bus voltage (in V). Wanted: ");
    result = RUN(READING, "1 answer value 99.9 V; 2 answer judge; 3 answer value 27", ATTENDED);
    ASSERT_VERDICTS(result, "fail pass pass");
    ASSERT_SENT(result, "PUT:27");
    ASSERT_SENT(RUN("ask,,amps,,,,,Current,,,,A\n,PUT,to=$amps", "1 answer value 0x1A", ATTENDED), "PUT:26");
    ASSERT_VERDICTS(RUN(READING, "", .setting = "meter=30"), "fail not_run");
    ASSERT_VERDICTS(RUN(READING, "1 abort", ATTENDED), "not_run not_run");
}

static void an_answer_need_not_be_judged(void)
{
    ASSERT_SENT(RUN("ask,,way,,,,,Which way?\n"
                    "if,,,$way,eq,long way\n"
                    ",NOOP\n"
                    "end",
                    "1 answer value long way", ATTENDED),
                "NOOP");
    ASSERT_SENT(RUN("ask,,n,,,,,How far?\n"
                    ",PUT,to=$n",
                    "1 answer value far; 2 answer value 4", ATTENDED),
                "PUT:4");
    ASSERT_VERDICTS(RUN("ask,,seen,level,eq,0,,Seen?", "1 answer value yes", ATTENDED), "pass");
    ASSERT_VERDICTS(RUN("ask,,meter,level,eq,$meter±1,,Meter?", "0 set level=9; 1 answer value 7", ATTENDED), "fail");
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
                    "", ATTENDED),
                "BAD SAFE");
}

static void the_question_about_a_hazard_shows_the_values(void)
{
    const ScriptedResult *result = RUN(",ARM,key=@level*2", "0 set level=21; 1 set level=1; 2 answer yes", ATTENDED);
    ASSERT_LOGGED(result, "Send ARM key=42?");
    ASSERT_SENT(result, "ARM:42");
}

static void a_resend_has_the_same_values(void)
{
    ASSERT_SENT(RUN(",PUT,to=@level+1,mode,eq,5,pause", "3 answer resend; 6 answer skip", ATTENDED), "PUT:1 PUT:1");
}

static void a_value_that_was_skipped_is_not_used(void)
{
#define REREAD \
    "set,,a=1\n" \
    "set,,a=@level,,,,pause\n" \
    ",PUT,to=$a"
    ASSERT_SENT(RUN(REREAD, "0 mute POWER; 20 answer skip", ATTENDED), "");
    ASSERT_SENT(RUN(REREAD, "0 mute POWER; 19 set level=8; 19 unmute; 20 answer judge", ATTENDED), "PUT:8");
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
                                       ATTENDED);
    ASSERT_SENT(result, "BAD PUT:8 ARM:1 BAD SAFE NOOP");
    ASSERT_VERDICTS(result, "fail pass pass fail skipped pass pass");
    ASSERT_LOGGED(result, "That command was not sent");
    ASSERT_LOGGED(result, "Your PUT ended with pass. Step procedure.csv:3 did not pass");
}

static void an_operators_command_is_never_sent_again(void)
{
    const ScriptedResult *result = RUN(FAILS, "2 answer command BAD; 2.5 restart; 4 answer skip", ATTENDED);
    ASSERT_SENT(result, "BAD BAD SAFE NOOP");
    ASSERT_SENT(RUN(FAILS, "2 answer command BAD; 2.5 abort", ATTENDED), "BAD BAD NOOP");
    ASSERT_SENT(RUN(FAILS, "2 answer command BAD; 2.5 die", ATTENDED), "BAD BAD NOOP");
    ASSERT_SENT(RUN(FAILS, "2 answer command ARM key=1; 3 answer abort", ATTENDED), "BAD NOOP");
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

SUITE(TEST(a_label_never_goes_out_as_another), TEST(an_input_does_not_answer_a_called_files_ask),
      TEST(a_value_from_another_case_is_refused), TEST(a_record_takes_expressions),
      TEST(a_setting_can_be_saved_after_the_first_command),
      TEST(a_call_or_a_loop_without_its_value_withholds_no_safing), TEST(a_row_of_totals_is_no_round),
      TEST(a_word_after_a_name_makes_text), TEST(a_restart_at_any_moment_keeps_the_values),
      TEST(a_computed_criterion_never_passes_without_a_value), TEST(a_computed_value_that_held_before_proves_nothing),
      TEST(a_condition_on_variables_needs_no_telemetry), TEST(without_the_dictionarys_criteria_its_preconditions_stay),
      TEST(a_case_that_is_not_chosen_reads_nothing), TEST(a_table_may_have_a_title_and_decimal_commas),
      TEST(deeply_nested_loops_are_checked), TEST(a_saved_value_is_restored_however_the_run_ends),
      TEST(cleanup_without_its_value_raises_an_alarm_and_goes_on),
      TEST(cleanup_goes_out_though_its_criterion_has_no_value),
      TEST(a_stop_before_plain_set_rows_still_gives_cleanup_their_values),
      TEST(what_could_leave_cleanup_without_a_value_is_refused), TEST(an_owed_command_keeps_the_values_of_its_round),
      TEST(faults_that_constants_show_are_refused), TEST(loops_go_on_in_their_round_after_a_restart),
      TEST(a_stop_names_the_rounds_that_it_leaves_out), TEST(a_return_leaves_through_its_loops_and_its_cleanup),
      TEST(a_table_names_commands_and_parameters), TEST(a_guard_keeps_its_values_until_it_is_met_again),
      TEST(times_can_be_computed), TEST(a_slip_is_asked_again_and_a_reading_is_judged),
      TEST(an_answer_need_not_be_judged), TEST(an_ask_in_cleanup_holds_no_safing_back),
      TEST(the_question_about_a_hazard_shows_the_values), TEST(a_resend_has_the_same_values),
      TEST(a_value_that_was_skipped_is_not_used), TEST(at_a_failure_the_operator_sends_commands),
      TEST(an_operators_command_is_never_sent_again), TEST(learning_follows_computed_arguments),
      TEST(a_result_has_the_requirements_of_all_around_it), TEST(reasons_say_what_went_wrong))
