#include "report/compare.h"
#include "report/format.h"
#include "report/report.h"
#include "support/made_up_event.h"
#include "support/made_up_record.h"
#include "support/suite.h"

#include <libxml/parser.h>
#include <math.h>

typedef struct {
    Outcome outcome;
    char *csv, *junit, *page;
} Reports;

static void reports_clear(Reports *reports)
{
    outcome_clear(&reports->outcome);
    g_free(reports->csv);
    g_free(reports->junit);
    g_free(reports->page);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reports, reports_clear)

static char *read_file(const MadeUpRecord *made_up, const char *name)
{
    g_autofree char *path = g_build_filename(made_up->folder, name, NULL);
    char *text = NULL;
    CU_ASSERT_FATAL(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static Reports reports_of(const MadeUpRecord *made_up)
{
    Reports reports = {0};
    CU_ASSERT(report_write(made_up->folder, NULL, &reports.outcome, NULL));
    reports.csv = read_file(made_up, "results.csv");
    reports.junit = read_file(made_up, "junit.xml");
    reports.page = read_file(made_up, REPORT_PAGE);
    xmlDoc *document = xmlReadDoc((const xmlChar *)reports.junit, NULL, NULL, 0);
    CU_ASSERT_PTR_NOT_NULL(document);
    xmlFreeDoc(document);
    CU_ASSERT(g_utf8_validate(reports.page, -1, NULL) && g_utf8_validate(reports.csv, -1, NULL));
    /* CI is red exactly when the exit status is. */
    CU_ASSERT_EQUAL(outcome_is_clean(&reports.outcome),
                    !strstr(reports.junit, "<failure") && !strstr(reports.junit, "<error"));
    return reports;
}

static Reports end_and_report(MadeUpRecord *made_up)
{
    made_up_record_end(made_up);
    return reports_of(made_up);
}

static int occurrences(const char *text, const char *wanted)
{
    g_auto(GStrv) parts = g_strsplit(text, wanted, -1);
    return (int)g_strv_length(parts) - 1;
}

static void rows_are_grouped_by_satellite_and_replaced_attempts_stay_in_the_page(void)
{
    MadeUpRecord made_up = made_up_record_begin("rows", 2);
    made_up_record_step(&made_up, (MadeUpStep){1, 1, "ON", .volts = 28, .seconds = 0.0125});
    int64_t first =
        made_up_record_step(&made_up, (MadeUpStep){0, 1, "ON", VERDICT_FAIL, .seconds = 1, .reason = "first try"});
    made_up_record_step(&made_up, (MadeUpStep){1, 2, "OFF", VERDICT_UNPROVEN, .reason = "was off"});
    made_up_record_step(&made_up, (MadeUpStep){0, 1, "ON", .replaces = first});
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT(
        g_regex_match_simple("description,case,requirement,arguments,serial\nSAT-0,step 1,,send,ON,pass,accepted,.*\n"
                             "SAT-1,step 1,,send,ON,pass,accepted,,12.500,2027-01-15 08:00:00.003,.*\n"
                             "SAT-1,step 2,,send,OFF,unproven,accepted,was off,.*\n$",
                             reports.csv, 0, 0));
    CU_ASSERT(outcome_is_clean(&reports.outcome) && occurrences(reports.junit, "<testcase") == 3);
    ASSERT_CONTAINS(reports.outcome.summary, "No failure left after a resend: 2 pass, 1 unproven");
    ASSERT_CONTAINS(reports.page, "first try");
    ASSERT_CONTAINS(reports.page, "replaced by a later attempt");
    ASSERT_CONTAINS(reports.page, "EB 90 00<i>×9</i> 07");
    ASSERT_CONTAINS(reports.page, "1 of 4 commands in the dictionary proved");
    ASSERT_CONTAINS(reports.page, "PING, BURN");
    ASSERT_CONTAINS(reports.page, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void steps_are_in_the_order_of_the_procedure(void)
{
    /* Row 9 is in a called file, and row 2 is for the second satellite alone. */
    static const int RESULTS[][2] = {{0, 1}, {0, 9}, {0, 3}, {0, 9}, {0, 4}, {1, 1}, {1, 9}, {1, 2}, {1, 3}};
    MadeUpRecord made_up = made_up_record_begin("order", 2);
    for (size_t i = 0; i < G_N_ELEMENTS(RESULTS); i++) {
        int row = RESULTS[i][1];
        made_up_record_add(&made_up,
                           (Event){EVENT_RESULT, RESULTS[i][0],
                                   .result.step = {row, words_format("%s.csv:%d", row == 9 ? "b" : "a", row).text,
                                                   .label = words_count(row).text}});
    }
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT(g_regex_match_simple("<h3>1 .*<h3>9 .*<h3>2 .*<h3>3 .*<h3>4 ", reports.page, G_REGEX_DOTALL, 0));
}

static void each_verdict_gives_its_exit_status(void)
{
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        MadeUpRecord made_up = made_up_record_begin(VERDICT_NAMES[verdict], 1);
        made_up_record_step(&made_up, (MadeUpStep){0, 1, "ON", .verdict = verdict});
        g_auto(Reports) reports = end_and_report(&made_up);
        CU_ASSERT_EQUAL(outcome_is_clean(&reports.outcome), verdict <= VERDICT_UNJUDGED);
        CU_ASSERT_EQUAL(occurrences(reports.junit, "<failure"), verdict == VERDICT_FAIL);
        CU_ASSERT_EQUAL(occurrences(reports.page, "<figure"), verdict == VERDICT_FAIL);
        CU_ASSERT_EQUAL(occurrences(reports.outcome.summary, "Passed"), verdict == VERDICT_PASS);
    }
}

static void an_alarm_is_never_clean_and_a_warning_is(void)
{
    for (int red = 0; red < 2; red++) {
        MadeUpRecord made_up = made_up_record_begin(LEVEL_NAMES[LEVEL_WARNING + red], 1);
        made_up_record_step(&made_up, (MadeUpStep){.row = 1});
        made_up_record_add(&made_up,
                           (Event){EVENT_ALARM, .alarm = {SOURCE_LIMIT, "POWER.volts", NULL,
                                                          red ? LEVEL_ALARM : LEVEL_WARNING, stated("too high")}});
        made_up_record_add(&made_up,
                           (Event){EVENT_ALARM, .alarm = {SOURCE_LIMIT, "POWER.volts", .level = LEVEL_CLEARED}});
        g_auto(Reports) reports = end_and_report(&made_up);
        CU_ASSERT_EQUAL(outcome_is_clean(&reports.outcome), !red);
        ASSERT_CONTAINS(reports.outcome.summary, "SAT-0, POWER.volts: too high");
    }
}

static void a_run_that_was_cut_short_is_never_clean(void)
{
    static const char *const ENDINGS[][3] = {
        {"complete", NULL, "interrupted"},
        {"complete", "stopped", "The run was stopped"},
        {"stopped", "complete", "SAT-0 stopped early"},
        {NULL, "complete", "SAT-0 stopped early"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        MadeUpRecord made_up = made_up_record_begin(words_format("ending-%d", (int)i).text, 1);
        made_up_record_step(&made_up, (MadeUpStep){.row = 1});
        if (ENDINGS[i][0])
            made_up_record_add(&made_up,
                               (Event){EVENT_FINISHED, .finished = {.ending = term_find(ENDING_NAMES, ENDINGS[i][0])}});
        if (ENDINGS[i][1])
            made_up_record_add(&made_up, (Event){EVENT_RUN_ENDED, NO_SATELLITE,
                                                 .run_ended.ending = term_find(ENDING_NAMES, ENDINGS[i][1])});
        made_up_record_break_off(&made_up);
        g_auto(Reports) reports = reports_of(&made_up);
        CU_ASSERT_FALSE(outcome_is_clean(&reports.outcome));
        ASSERT_CONTAINS(reports.page, ENDINGS[i][2]);
    }
}

static void an_intent_without_a_result_is_an_error_until_it_gets_one(void)
{
    MadeUpRecord made_up = made_up_record_begin("intent", 1);
    Event step = {EVENT_INTENT, .intent = {1, .step = {1, .label = "burn", .command = "BURN"}}};
    made_up_record_add(&made_up, step);
    record_commit(made_up.writer, NULL);
    g_auto(Reports) live = reports_of(&made_up);
    ASSERT_CONTAINS(live.outcome.summary, "still going on");
    made_up_record_break_off(&made_up);
    g_auto(Reports) killed = reports_of(&made_up);
    ASSERT_CONTAINS(killed.csv, "SAT-0,burn,,send,BURN,error,unknown,");

    made_up.now += 90 * NANOS_PER_SECOND;
    made_up_record_resume(&made_up);
    step = (Event){EVENT_RESULT, .result = {1, step.intent.step, .verdict = VERDICT_ERROR}};
    made_up_record_add(&made_up, step);
    g_auto(Reports) resumed = end_and_report(&made_up);
    CU_ASSERT(resumed.outcome.verdicts[VERDICT_ERROR] == 1 && !resumed.outcome.cut_short);
    ASSERT_CONTAINS(resumed.page, "1 gap</a>, 90 s in all");
}

static void text_stays_text_in_every_field(void)
{
    const char *bad = "=1+1</style><img src=x onerror=\"a\">&\x1B[2J\xFF\xEF\xBF\xBF]]>%s%n";
    MadeUpRecord made_up = made_up_record_begin("text", 1);
    const EventKind kinds[] = {EVENT_INTENT,   EVENT_FINDING, EVENT_SERIES, EVENT_COMPARISON, EVENT_RESULT,
                               EVENT_SAMPLE,   EVENT_TREND,   EVENT_ALARM,  EVENT_LINK,       EVENT_COUNTER,
                               EVENT_QUESTION, EVENT_ANSWER,  EVENT_ORDER,  EVENT_NOTE,       EVENT_STOPPED};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Event event = event_full_of(kinds[i], bad);
        if (event.kind == EVENT_RESULT)
            event.result.verdict = VERDICT_ERROR;
        made_up_record_add(&made_up, event);
        made_up_record_add(&made_up, event_full_of(kinds[i], NULL));
    }
    made_up_record_break_off(&made_up);
    g_auto(Reports) reports = reports_of(&made_up);
    CU_ASSERT(!strstr(reports.page, "<img") && !strstr(reports.page, "=\"a\"") && !strchr(reports.page, '\x1B'));
    CU_ASSERT(occurrences(reports.page, "&lt;img src=x") > 30 && !strstr(reports.page, "nan"));
    CU_ASSERT(!strstr(reports.csv, ",=") && !strstr(reports.csv, ",\"="));
    CU_ASSERT(strstr(reports.outcome.summary, "[2J") && !strchr(reports.outcome.summary, '\x1B'));
}

static void a_long_run_summarises_passes_and_keeps_failures_and_spikes(void)
{
    MadeUpRecord made_up = made_up_record_begin("long", 1);
    for (int row = 1; row <= 20000; row++) {
        bool fails = row % 1000 == 0;
        made_up_record_step(&made_up, (MadeUpStep){0, row, "ON", fails ? VERDICT_FAIL : VERDICT_PASS,
                                                   .reason = fails ? "too low" : NULL});
        made_up_record_add(&made_up, (Event){EVENT_TREND, .trend = {"T", .low = 20, .high = row == 12345 ? 987 : 21}});
    }
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT(occurrences(reports.csv, "\n") == 20001 && strlen(reports.page) < 2 << 20);
    CU_ASSERT_EQUAL(occurrences(reports.page, "class=\"reason\">too low"), 20);
    ASSERT_CONTAINS(reports.page, "From step 19001 to step 19999: 999 pass");
    ASSERT_CONTAINS(strstr(reports.page, "id=\"trends\""), ">1000</text>");
}

/* Returns the summary of a run in which all satellites but the last do `usual`. */
static char *summary_with(const char *name, MadeUpStep usual, MadeUpStep last)
{
    MadeUpRecord made_up = made_up_record_begin(name, 3);
    for (int satellite = 0; satellite < 3; satellite++) {
        MadeUpStep step = satellite == 2 ? last : usual;
        step.satellite = satellite;
        step.row = 1;
        step.command = "ON";
        step.volts += 0.01 * satellite;
        made_up_record_step(&made_up, step);
    }
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT(outcome_is_clean(&reports.outcome));
    return g_steal_pointer(&reports.outcome.summary);
}

static void the_odd_one_out_is_named(void)
{
    g_autofree char *value = summary_with("value", (MadeUpStep){.volts = 28}, (MadeUpStep){.volts = 22});
    ASSERT_CONTAINS(value, "SAT-2, step 1 ON: POWER.volts is 22.02 V; the median of 3 satellites is 28 V");
    g_autofree char *late = summary_with("late", (MadeUpStep){.volts = 28, .seconds = 2, .blind = 0.1},
                                         (MadeUpStep){.volts = 22, .seconds = 2, .blind = 0.1});
    ASSERT_CONTAINS(late, "POWER.volts is 22.02 V");
    g_autofree char *slow =
        summary_with("slow", (MadeUpStep){.seconds = 0.2, .blind = 0.1}, (MadeUpStep){.seconds = 2, .blind = 0.1});
    ASSERT_CONTAINS(slow, "SAT-2, step 1 ON: response time is 2 s");
}

static void phase_counters_and_small_differences_are_not_odd(void)
{
    g_autofree char *phase =
        summary_with("phase", (MadeUpStep){.seconds = 0.1, .blind = 2}, (MadeUpStep){.seconds = 2.1, .blind = 2});
    g_autofree char *counter = summary_with("counter", (MadeUpStep){.volts = 5, .incomparable = true},
                                            (MadeUpStep){.volts = 900, .incomparable = true});
    g_autofree char *small = summary_with("small", (MadeUpStep){.volts = 28}, (MadeUpStep){.volts = 27.5});
    g_autofree char *ramp = summary_with("ramp", (MadeUpStep){.volts = 20.1, .seconds = 1, .blind = 0.2},
                                         (MadeUpStep){.volts = 24, .seconds = 1.1, .blind = 0.2});
    CU_ASSERT(!strstr(ramp, "SAT-2") && !strstr(phase, "SAT-2") && !strstr(counter, "SAT-2") &&
              !strstr(small, "SAT-2"));

    MadeUpRecord made_up = made_up_record_begin("clock", 3);
    for (int i = 0; i < 9; i++) {
        StepRef step = {1 + i / 3, words_format("a.csv:%d", i / 3).text, "read", .action = ACTION_RECORD};
        made_up_record_add(&made_up, (Event){EVENT_SAMPLE, i % 3,
                                             .sample = {step, "HK.uptime", "", "s", (i % 3 == 2 ? 5000 : 100) + i,
                                                        .comparable = true}});
    }
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT_PTR_NULL(strstr(reports.outcome.summary, "SAT-2"));
    ASSERT_CONTAINS(reports.page, "only rose: HK.uptime");
}

static void noise_alone_is_seldom_odd(void)
{
    static const int SIZES[] = {3, 5, 20};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
        MadeUpRecord made_up = made_up_record_begin(words_format("unit-%d", (int)SIZES[i]).text, SIZES[i]);
        for (int k = 0; k < 300 * SIZES[i]; k++) {
            double noise = sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
            made_up_record_step(&made_up, (MadeUpStep){k % SIZES[i], 1 + k / SIZES[i], "ON", .volts = 25 + 0.3 * noise,
                                                       .seconds = 0.05 + g_rand_double(random), .blind = 1});
        }
        g_auto(Reports) reports = end_and_report(&made_up);
        CU_ASSERT(occurrences(reports.outcome.summary, "the median") <= 1);
    }
}

static void noise_that_stops_at_zero_is_not_odd(void)
{
    static const double VOLTS[] = {0, 0, 0, 0, 0, 0, 0, 0.8, 1.2, 0.8, 1.6, 25};
    MadeUpRecord made_up = made_up_record_begin("clipped", G_N_ELEMENTS(VOLTS));
    for (size_t i = 0; i < G_N_ELEMENTS(VOLTS); i++)
        made_up_record_step(&made_up, (MadeUpStep){(int)i, 1, "ON", .volts = VOLTS[i]});
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT_EQUAL(occurrences(reports.outcome.summary, "the median"), 1);
    ASSERT_CONTAINS(reports.outcome.summary, "SAT-11");
}

static void a_fleet_shares_rows_of_the_matrix(void)
{
    static const struct {
        int failing;
        const char *clean, *others;
    } FLEETS[] = {{2, ">198 satellites</a><td class=\"pass\">", "<th>SAT-1<td class=\"fail\">"},
                  {150, ">50 satellites</a><td class=\"pass\">", ">150 satellites</a><td class=\"fail\">"}};
    for (size_t i = 0; i < G_N_ELEMENTS(FLEETS); i++) {
        MadeUpRecord made_up = made_up_record_begin(words_format("fleet-%d", (int)i).text, 200);
        for (int satellite = 0; satellite < 200; satellite++)
            made_up_record_step(
                &made_up,
                (MadeUpStep){satellite, 1, .verdict = satellite < FLEETS[i].failing ? VERDICT_FAIL : VERDICT_PASS});
        g_auto(Reports) reports = end_and_report(&made_up);
        ASSERT_CONTAINS(reports.page, FLEETS[i].clean);
        ASSERT_CONTAINS(reports.page, FLEETS[i].others);
        CU_ASSERT_EQUAL(occurrences(reports.page, "<figure"), FLEETS[i].failing);
    }
}

static void one_satellite_has_its_own_page(void)
{
    MadeUpRecord made_up = made_up_record_begin("own", 4);
    for (int satellite = 0; satellite < 4; satellite++)
        made_up_record_step(&made_up, (MadeUpStep){satellite, 1, "ON", satellite ? VERDICT_PASS : VERDICT_FAIL,
                                                   .volts = satellite == 3 ? 21 : 28});
    made_up_record_end(&made_up);
    g_auto(Outcome) outcome = {0};
    CU_ASSERT(report_write(made_up.folder, "SAT-3", &outcome, NULL) && outcome_is_clean(&outcome));
    g_autofree char *page = read_file(&made_up, "report-SAT-3.html");
    CU_ASSERT(strstr(page, "POWER.volts is 21 V") && !strstr(page, "SAT-0"));
    g_autoptr(GError) error = NULL;
    CU_ASSERT_FALSE(report_write(made_up.folder, "SAT-9", &(Outcome){0}, &error));
    ASSERT_CONTAINS(error->message, "'SAT-9' took no part");
}

static void link_counts_add_up_over_sittings(void)
{
    MadeUpRecord made_up = made_up_record_begin("links", 1);
    const Event count = {EVENT_COUNTER, .counter = {"umbilical", COUNTER_PACKETS, 700}};
    made_up_record_add(&made_up, count);
    made_up_record_add(&made_up, count);
    made_up_record_break_off(&made_up);
    made_up_record_resume(&made_up);
    made_up_record_add(&made_up, count);
    g_auto(Reports) reports = end_and_report(&made_up);
    ASSERT_CONTAINS(reports.page, "packets 1,400");
}

static void two_runs_are_compared(void)
{
    MadeUpRecord before = made_up_record_begin("before", 2), after = made_up_record_begin("after", 3);
    for (int satellite = 0; satellite < 2; satellite++) {
        made_up_record_step(&before, (MadeUpStep){satellite, 1, "ON", .volts = 28, .seconds = 0.1});
        made_up_record_step(&before, (MadeUpStep){satellite, 2, "OFF", .volts = 25});
    }
    made_up_record_step(&after, (MadeUpStep){0, 1, "ON", .volts = 28.1, .seconds = 3});
    made_up_record_step(&after, (MadeUpStep){1, 1, "ON", .volts = 22, .seconds = 0.12});
    made_up_record_step(&after, (MadeUpStep){0, 2, "OFF", .verdict = VERDICT_FAIL});
    made_up_record_end(&before);
    made_up_record_end(&after);
    bool worse = false;
    g_autofree char *text = compare_runs(before.folder, after.folder, COMPARE_USUAL_THRESHOLD, &worse, NULL);
    CU_ASSERT(worse);
    ASSERT_CONTAINS(text, "not compared: 1 satellite");
    ASSERT_CONTAINS(text, "  SAT-0, step 2 OFF: pass -> fail\n  SAT-1, step 2 OFF: pass -> no result\n");
    ASSERT_CONTAINS(
        text,
        "  SAT-0, step 1 ON: response time 0.1 s -> 3 s\n  SAT-1, step 1 ON: POWER.volts 28 V -> 22 V (-21.4%)\n\n");
    g_autofree char *same = compare_runs(before.folder, before.folder, COMPARE_USUAL_THRESHOLD, &worse, NULL);
    CU_ASSERT_FALSE(worse);
    ASSERT_CONTAINS(same, "0 verdicts changed. 0 of 8 values");

    MadeUpRecord killed = made_up_record_begin("killed", 2);
    made_up_record_step(&killed, (MadeUpStep){0, 1, "ON", .volts = 28, .seconds = 0.1});
    made_up_record_break_off(&killed);
    g_free(compare_runs(before.folder, killed.folder, COMPARE_USUAL_THRESHOLD, &worse, NULL));
    CU_ASSERT(worse);
}

static void bounds_that_contradict_the_verdict_are_left_out(void)
{
    MadeUpRecord made_up = made_up_record_begin("bounds", 1);
    made_up_record_step(&made_up, (MadeUpStep){.row = 1, .verdict = VERDICT_PASS, .volts = 25});
    made_up_record_step(&made_up, (MadeUpStep){.row = 2, .verdict = VERDICT_PASS, .volts = 40});
    made_up_record_step(&made_up, (MadeUpStep){.row = 3, .verdict = VERDICT_FAIL, .volts = 25});
    made_up_record_step(&made_up, (MadeUpStep){.row = 4, .verdict = VERDICT_FAIL, .volts = 40});
    made_up_record_step(&made_up, (MadeUpStep){.row = 5, .verdict = VERDICT_FAIL, .volts = 30});
    g_auto(Reports) reports = end_and_report(&made_up);
    CU_ASSERT_FALSE(outcome_is_clean(&reports.outcome));
    g_autofree char *csv = read_file(&made_up, "measurements.csv");
    ASSERT_CONTAINS(csv, ",25,V,20,30,pass,");
    ASSERT_CONTAINS(csv, ",40,V,,,pass,");
    ASSERT_CONTAINS(csv, ",25,V,,,fail,");
    ASSERT_CONTAINS(csv, ",30,V,,,fail,");
    ASSERT_CONTAINS(csv, ",40,V,20,30,fail,");
}

SUITE(TEST(bounds_that_contradict_the_verdict_are_left_out),
      TEST(rows_are_grouped_by_satellite_and_replaced_attempts_stay_in_the_page),
      TEST(steps_are_in_the_order_of_the_procedure), TEST(each_verdict_gives_its_exit_status),
      TEST(an_alarm_is_never_clean_and_a_warning_is), TEST(a_run_that_was_cut_short_is_never_clean),
      TEST(an_intent_without_a_result_is_an_error_until_it_gets_one), TEST(text_stays_text_in_every_field),
      TEST(a_long_run_summarises_passes_and_keeps_failures_and_spikes), TEST(the_odd_one_out_is_named),
      TEST(phase_counters_and_small_differences_are_not_odd), TEST(noise_alone_is_seldom_odd),
      TEST(noise_that_stops_at_zero_is_not_odd), TEST(a_fleet_shares_rows_of_the_matrix),
      TEST(one_satellite_has_its_own_page), TEST(link_counts_add_up_over_sittings), TEST(two_runs_are_compared))
