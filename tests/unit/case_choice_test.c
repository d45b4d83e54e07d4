/* Which cases can be left out, and which must be repeated. */
#include "record/progress.h"
#include "support/flow_run.h"
#include "support/made_up_record.h"

#define FIRST "case,,,,,,,,first\n"
#define SECOND "case,,,,,,,,second\n"
#define IF "if,,0,level,eq\n"
#define LOOP "repeat,,2\n"
#define END "end\n"
#define GUARD "guard,,0,faults,eq,,,,g\n"
#define UNGUARD "unguard,,g\n"
#define HOT "limits,,hot\n"
#define USUAL "limits,,default\n"
#define CALL "call,,inner.csv\n"

static const ScriptedResult *run_second(const char *rows)
{
    g_autofree char *procedure = g_strconcat(HEADER, rows, ",NOOP\n", NULL);
    return RUN_SCRIPT(COMMANDS, procedure, WORKS, .only_case = "second",
                      .limits = "parameter,set,red_high\ntemp,,50\ntemp,hot,90\n");
}

#define ASSERT_RUNS(rows) ASSERT_SENT(run_second(rows), "NOOP")
#define ASSERT_REFUSED(rows, place) ASSERT_LOGGED(run_second(rows), place ": later rows depend on it")

static void a_guard_that_a_left_out_case_decides_on_is_refused(void)
{
    ASSERT_REFUSED(FIRST IF GUARD END SECOND, "procedure.csv:4: action 'guard'");
    ASSERT_REFUSED(FIRST LOOP GUARD IF "break\n" END UNGUARD END SECOND, ":4: action 'guard'");
    ASSERT_REFUSED(FIRST IF GUARD "else\n" UNGUARD END SECOND, ":4: action 'guard'");
    ASSERT_REFUSED(GUARD FIRST IF UNGUARD END SECOND, ":5: action 'unguard'");
    ASSERT_RUNS(FIRST LOOP GUARD UNGUARD END SECOND);
    ASSERT_RUNS(FIRST IF GUARD END SECOND UNGUARD);
    ASSERT_RUNS(IF GUARD END FIRST SECOND);
    ASSERT_RUNS(SECOND FIRST IF GUARD END "cleanup\n");
}

static void so_is_a_limit_set(void)
{
    ASSERT_REFUSED(FIRST HOT LOOP USUAL END SECOND, ":5: action 'limits'");
    ASSERT_REFUSED(FIRST IF HOT END IF HOT USUAL END SECOND, ":4: action 'limits'");
    ASSERT_REFUSED(IF HOT END FIRST IF USUAL END SECOND, ":7: action 'limits'");
    ASSERT_RUNS(FIRST LOOP HOT USUAL END SECOND);
    ASSERT_RUNS(FIRST LOOP HOT END USUAL SECOND);
    ASSERT_RUNS(FIRST LOOP HOT END SECOND HOT);
}

static void calls_and_returns_are_followed(void)
{
    scratch_file("inner.csv", HEADER GUARD);
    ASSERT_REFUSED(FIRST LOOP CALL END SECOND, "inner.csv:2: action 'guard'");
    ASSERT_RUNS(FIRST CALL SECOND);
    scratch_file("inner.csv", HEADER GUARD IF "return\n" END UNGUARD);
    ASSERT_REFUSED(FIRST CALL SECOND, "inner.csv:6: action 'unguard'");
    scratch_file("inner.csv", HEADER IF "return\n" END HOT);
    ASSERT_REFUSED(FIRST CALL SECOND, "inner.csv:5: action 'limits'");
    scratch_file("inner.csv", HEADER GUARD IF "return\n" END HOT "cleanup\n" UNGUARD USUAL);
    ASSERT_RUNS(FIRST CALL SECOND);
    scratch_file("inner.csv", HEADER SECOND ",NOOP\n" FIRST IF GUARD END);
    ASSERT_REFUSED(LOOP CALL END UNGUARD, "inner.csv:6: action 'guard'");
    /* A call that changed nothing before may change something now. */
    scratch_file("inner.csv", HEADER IF USUAL END);
    ASSERT_RUNS(FIRST CALL CALL CALL SECOND);
    ASSERT_REFUSED(FIRST CALL CALL HOT CALL SECOND, "inner.csv:3: action 'limits'");
}

/* Of the cases a to d. One event comes in b, and the other in c. */
static void assert_repeated(Event in_b, Event in_c, const char *wanted)
{
    static const char *const NAMES[] = {"a", "b", "c", "d"};
    static int runs;
    g_autofree char *folder = g_strdup_printf("run-%d", ++runs);
    MadeUpRecord made_up = made_up_record_begin(folder, 1);
    for (int i = 0; i < 4; i++) {
        made_up.now += NANOS_PER_SECOND;
        made_up_record_add(&made_up, (Event){EVENT_CASE, .test_case = {NAMES[i], false}});
        made_up.now += NANOS_PER_SECOND;
        if (i == 1 || i == 2)
            made_up_record_add(&made_up, i == 1 ? in_b : in_c);
    }
    made_up_record_end(&made_up);
    g_autoptr(Record) record = record_open(made_up.folder, NULL);
    g_autoptr(RunProgress) progress = run_progress_read(record, NULL);
    GHashTable *cases = progress->satellites[0].cases_to_repeat;
    g_autoptr(GList) found = cases ? g_hash_table_get_keys(cases) : NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < 4; i++)
        g_string_append(names, g_list_find_custom(found, NAMES[i], (GCompareFunc)g_strcmp0) ? NAMES[i] : "");
    ASSERT_TEXT(names->str, wanted);
}

static Event alarm_of(AlarmSource source, const char *name, AlarmLevel level)
{
    return (Event){EVENT_ALARM, .alarm = {source, name, "main", .level = level}};
}

static Event failure_of(Action action)
{
    return (Event){EVENT_RESULT, .result = {.attempt = 1,
                                            .step = {1, .label = "g", .action = action, .case_name = "b"},
                                            .verdict = VERDICT_FAIL}};
}

static void each_case_during_an_alarm_is_repeated(void)
{
    assert_repeated(alarm_of(SOURCE_STALE, "x", LEVEL_ALARM), alarm_of(SOURCE_STALE, "x", LEVEL_CLEARED), "bc");
    assert_repeated(alarm_of(SOURCE_LIMIT, "x", LEVEL_ALARM), alarm_of(SOURCE_LIMIT, "y", LEVEL_CLEARED), "bcd");
    assert_repeated(alarm_of(SOURCE_LIMIT, "x", LEVEL_WARNING), alarm_of(SOURCE_LIMIT, "x", LEVEL_CLEARED), "");
}

static void the_cases_after_a_broken_guard_are_repeated(void)
{
    assert_repeated(failure_of(ACTION_GUARD), (Event){.kind = EVENT_NOTE}, "bcd");
    assert_repeated(failure_of(ACTION_CHECK), alarm_of(SOURCE_STEP, "step g", LEVEL_ALARM), "b");
}

SUITE(TEST(a_guard_that_a_left_out_case_decides_on_is_refused), TEST(so_is_a_limit_set),
      TEST(calls_and_returns_are_followed), TEST(each_case_during_an_alarm_is_repeated),
      TEST(the_cases_after_a_broken_guard_are_repeated))
