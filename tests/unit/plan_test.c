/* Procedures and criteria that are refused before anything is sent. */
#include "procedure/program.h"
#include "support/scripted_run.h"
#include "support/suite.h"

#define HEADER "action,value,command,parameter,method,when,tolerance,satellite,on_fail,link,command_id,timeout_s\n"

static const ScriptedResult *load(const char *rows)
{
    g_autofree char *procedure = g_strconcat(HEADER, rows, NULL);
    return RUN_SCRIPT("NOOP,accepted,inc,1", procedure, NULL, .satellites = 2);
}

static void expect_refusals(const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const ScriptedResult *result = load(cases[i][0]);
        ASSERT_VERDICTS(result, "refused");
        ASSERT_CONTAINS(result->log->str, cases[i][1]);
    }
}

static void criteria_that_cannot_work(void)
{
    static const char *const CASES[][2] = {
        {"check,300,,level,gt", "procedure.csv:2: value '300': POWER.level gt 300 can never be true"},
        {"check,255,,level,gt", "can never be true"},
        {"check,1.5,,level,eq", "in whole numbers"},
        {"check,256,,accepted,inc", "can never be true"},
        {"check,128,,accepted,inc_min", "can never be true"},
        {"check,9|1,,level,between", "lower bound first"},
        {"check,1,,level,between", "low|high"},
        {"check,1,,level,bewteen", "did you mean 'between'"},
        {"check,1,,levle,eq", "did you mean"},
        {"check,WARM,,heater,eq", "no such label"},
        {"check,TOOLONG,,name,eq", "has 4 bytes"},
        {"check,A,,name,gt", "it needs a number"},
        {"check,@name,,level,eq", "it gives text"},
        {"check,$sequence,,level,eq", "only a send"},
        {",$level,NOOP,level,eq", "NOOP has no such argument"},
        {"check,1,,level,gt,,2", "only to eq, ne, inc and dec"},
        {"check,1,,level,changed", "takes no value"},
        {"check,1,,code,inc", "event packet"},
        {"check,,,,none", "only a command"},
        {"if,1,,level,inc\n"
         "end",
         "the present one alone"},
        {"guard,1,,level,eq,once", "always or never"},
    };
    expect_refusals(CASES, G_N_ELEMENTS(CASES));
}

static void a_criterion_that_cannot_be_false_gets_a_warning(void)
{
    const ScriptedResult *result = load("check,0,,level,ge");
    ASSERT_VERDICTS(result, "pass");
    ASSERT_CONTAINS(result->log->str, "can never be false");
}

static void rows_that_make_no_sense(void)
{
    static const char *const CASES[][2] = {
        {"", "no steps"},
        {"sync", "no steps"},
        {",,NOPO", "did you mean 'NOOP'"},
        {",1,,level,eq", "a send needs a command"},
        {"check,1,NOOP,level,eq", "no meaning where the action is check"},
        {"wait", "delay_s"},
        {"and,1,,level,eq", "must follow"},
        {",,NOOP,,,,,,,radio", "no such link"},
        {",,NOOP,,,,,,,,7", "the dictionary has this command"},
        {",1,,level,eq,,,,,,0x10000", "takes ids up to 65535"},
        {",,NOOP,,,,,,,,,0", "longer than 0 s"},
        {"guard,1,,level,eq,,,,pause", "cannot wait for the operator"},
        {",,NOOP\n"
         "unguard,floor",
         "no guard has this step"},
        {",,NOOP\n"
         "limits,hot",
         "hot"},
    };
    expect_refusals(CASES, G_N_ELEMENTS(CASES));
}

static void blocks_calls_and_deadlocks(void)
{
    scratch_file("back.csv", "action,value\n"
                             "call,procedure.csv");
    scratch_file("meet.csv", "action\n"
                             "sync");
    static const char *const CASES[][2] = {
        {"repeat,2\n"
         ",,NOOP",
         "procedure.csv:2: this block has no end"},
        {",,NOOP\n"
         "end",
         "procedure.csv:3: this end has no"},
        {"repeat,2\n"
         "else\n"
         "end",
         "this else has no if"},
        {"repeat,2\n"
         "cleanup\n"
         "end",
         "one cleanup"},
        {"call,back.csv", "back.csv:2: value 'procedure.csv': this procedure calls itself"},
        {"call,missing.csv", "missing.csv"},
        {"repeat,2,,,,,,A\n"
         ",,NOOP,,,,,B\n"
         "end",
         "this row is for B"},
        {"if,1,,level,eq\n"
         "call,meet.csv\n"
         "end",
         "meet.csv:2: a sync cannot stand inside an if"},
        {"lock,rf\n"
         "sync",
         "inside a lock"},
        {"cleanup\n"
         "sync",
         "inside cleanup"},
        {"lock,rf\n"
         "lock,psu",
         "locks do not nest"},
        {"repeat,2\n"
         "lock,rf\n"
         "end",
         "leaves the lock 'rf' held"},
        {",,NOOP\n"
         "unlock,rf",
         "not held here"},
    };
    expect_refusals(CASES, G_N_ELEMENTS(CASES));
}

static void nesting_and_length_have_limits(void)
{
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i <= PROGRAM_MOST_DEPTH; i++)
        g_string_append(g_string_prepend(deep, "repeat,1\n"), "end\n");
    ASSERT_CONTAINS(load(deep->str)->log->str, "more than 32 deep");

    for (int i = 0; i < 30; i++) {
        g_autofree char *name = g_strdup_printf("twice%d.csv", i);
        g_autofree char *text = g_strdup_printf("action,value\n"
                                                "call,twice%d.csv\n"
                                                "call,twice%d.csv",
                                                i + 1, i + 1);
        scratch_file(name, i < 29 ? text
                                  : "command\n"
                                    "NOOP");
    }
    ASSERT_CONTAINS(load("call,twice0.csv")->log->str, "over 2,000,000 rows");
}

SUITE(TEST(criteria_that_cannot_work), TEST(a_criterion_that_cannot_be_false_gets_a_warning),
      TEST(rows_that_make_no_sense), TEST(blocks_calls_and_deadlocks), TEST(nesting_and_length_have_limits))
