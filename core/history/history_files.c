#include "history/history_files.h"

#include "history/history_page.h"
#include "history/run_copy.h"
#include "history/run_search.h"
#include "history/schema.h"
#include "input/csv_out.h"
#include "input/exit_status.h"
#include "input/folder.h"
#include "report/format.h"
#include "report/page_markup.h"
#include "report/review_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* On the page. The CSV files have all. */
enum { MOST_UNITS = 1000, MOST_MEASUREMENTS = 200, MOST_VALUES = 1000 };

typedef struct {
    char *folder, *id, *phase;
    int64_t last_sequence;
    guint reviews;
} FoundRun;

typedef struct {
    Sql *sql;
    char *out;
    GPtrArray *runs, *faults;
    GHashTable *by_id, *reports;
    CsvOut *measurements;
    const FoundRun *current;
    int64_t counted;
} History;

static void found_run_free(void *data)
{
    FoundRun *run = data;
    g_free(run->folder);
    g_free(run->id);
    g_free(run->phase);
    g_free(run);
}

static void note_fault(History *history, const GError *error)
{
    print_error(EXIT_FAILED, "%s", error->message);
    g_ptr_array_add(history->faults, g_strdup(error->message));
}

/* Of several copies of one run, the one that got furthest counts, and then the one that was reviewed furthest. */
static void note_run(void *data, const char *folder)
{
    History *history = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open_unchecked(folder, &error);
    if (!record) {
        if (access(folder, R_OK | X_OK) != 0) {
            g_clear_error(&error);
            fail(&error, "cannot read %s: %s", folder, translate_errno(EACCES));
        }
        note_fault(history, error);
        return;
    }
    g_autoptr(GArray) review = review_read(folder, &error);
    if (!review)
        note_fault(history, error);
    FoundRun *run = g_new(FoundRun, 1);
    *run = (FoundRun){realpath(folder, NULL), g_strdup(record_facts(record)->id), g_strdup(record_facts(record)->phase),
                      record_last_sequence(record), review ? review->len : 0};
    g_ptr_array_add(history->runs, run);
    const FoundRun *other = g_hash_table_lookup(history->by_id, run->id);
    if (!other || other->last_sequence < run->last_sequence ||
        (other->last_sequence == run->last_sequence && other->reviews < run->reviews))
        g_hash_table_insert(history->by_id, run->id, run);
}

static void write_measurement(void *data, const Measurement *measurement)
{
    const History *history = data;
    csv_out_text(history->measurements, history->current->folder);
    csv_out_text(history->measurements, history->current->phase);
    csv_out_row(history->measurements, measurement->cells, MEASUREMENT_COLUMN_COUNT);
}

static CsvOut *create_table(const History *history, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(history->out, name, NULL);
    return csv_out_create_report(path, error);
}

/* A run that was killed has no report for the links to lead to. Its own folder is only read. */
static void supply_report(History *history, const FoundRun *run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open(run->folder, &error);
    g_autofree char *name = g_strdup_printf("report-%s.html", run->id);
    g_autofree char *path = g_build_filename(history->out, name, NULL);
    if (record && report_write_page(record, NULL, path, &error))
        g_hash_table_insert(history->reports, run->id, g_steal_pointer(&name));
    else
        note_fault(history, error);
}

static bool copy_runs(History *history, GError **error)
{
    g_autoptr(CsvOut) out = history->measurements = create_table(history, "measurements.csv", error);
    if (!out)
        return false;
    csv_out_text(out, "run");
    csv_out_text(out, "phase");
    csv_out_row(out, MEASUREMENT_COLUMNS, MEASUREMENT_COLUMN_COUNT);
    for (guint i = 0; i < history->runs->len; i++) {
        const FoundRun *run = history->current = history->runs->pdata[i];
        if (g_hash_table_lookup(history->by_id, run->id) != run)
            continue;
        g_autoptr(GError) fault = NULL;
        CopyResult result = run_copy(
            history->sql, &(RunCopy){run->folder, "", "", false, write_measurement, .context = history}, &fault);
        if (result == COPY_NOT_STORED)
            return fail(error, "%s", fault->message);
        if (fault)
            note_fault(history, fault);
        if (result == COPY_COUNTED && report_is_outdated(run->folder))
            supply_report(history, run);
    }
    g_autoptr(Rows) counted = sql_query(history->sql, "SELECT DISTINCT run FROM units WHERE counted = 1");
    history->counted = (int64_t)counted->count;
    return csv_out_finish(out, error);
}

static bool write_table(const History *history, const char *name, const char *columns, const char *query,
                        GError **error)
{
    g_autoptr(CsvOut) out = create_table(history, name, error);
    if (!out)
        return false;
    g_auto(GStrv) header = g_strsplit(columns, ",", -1);
    csv_out_row(out, (const char *const *)header, g_strv_length(header));
    g_autoptr(Rows) rows = sql_query(history->sql, query);
    for (size_t i = 0; i < rows->count; i++)
        csv_out_row(out, rows_at(rows, i), rows->width);
    return sql_check(history->sql, error) && csv_out_finish(out, error);
}

static void write_section(HistoryPage *page, void (*write)(HistoryPage *page), int64_t most, const char *table)
{
    page->most = most;
    page->more = false;
    write(page);
    if (page->more)
        markup(page->out, "<p class=\"note\">%s</p>",
               phrase_format(_("These are the first %d. %s has all."), (int)most, table).text);
}

static bool write_page(const History *history, const char *path, GError **error)
{
    g_autoptr(Draft) out = draft_create(path, error);
    if (!out)
        return false;
    page_head(out, _("History"));
    g_string_append_printf(draft_text(out), "<style>%s</style>", HISTORY_STYLE);
    markup(out, "<header><h1><small>satrun</small>%s</h1><p>%s</p></header><main>", _("History"),
           COUNTED("%s run counts.", "%s runs count.", history->counted).text);
    for (guint i = 0; i < history->faults->len; i++)
        markup(out, "<p class=\"notice\">%s</p>", (const char *)history->faults->pdata[i]);
    markup(out,
           "<nav><a href=\"#yield\">%s</a><a href=\"#failing\">%s</a><a href=\"#units\">%s</a><a "
           "href=\"#requirements\">%s</a><a href=\"#measurements\">%s</a></nav>\n",
           _("Yield"), _("Failing steps"), _("Units"), _("Requirements"), _("Measurements"));
    HistoryPage page = {history->sql, out, history->out, history->reports, "", "", .most_values = MOST_VALUES};
    history_yield(&page);
    history_failures(&page);
    write_section(&page, history_units, MOST_UNITS, "units.csv");
    write_section(&page, history_requirements, MOST_UNITS, "requirements.csv");
    write_section(&page, history_measurements, MOST_MEASUREMENTS, "measurements.csv");
    markup(out, "</main><footer>%s</footer></body></html>\n",
           phrase_format(_("Made by satrun %s. Simulated runs are left out."), SATRUN_VERSION).text);
    return sql_check(history->sql, error) && draft_finish(out, error);
}

static bool find_runs(History *history, char *const *folders, const char *out, GError **error)
{
    for (char *const *folder = folders; *folder; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return fail(error, "%s is not a folder", *folder);
        run_search(*folder, note_run, NULL, history);
    }
    if (!history->runs->len)
        return fail(error, "no run was found: a run's folder has a file %s", RECORD_FILE);
    g_autofree char *record = g_build_filename(out, RECORD_FILE, NULL);
    return !g_file_test(record, G_FILE_TEST_EXISTS) || fail(error, "--out %s is a run's own folder", out);
}

int history_write(char *const *folders, const char *out)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Sql) sql = sql_new(&SQLITE_DRIVER, "");
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(found_run_free);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) reports = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    History history = {sql, .runs = runs, .faults = faults, .by_id = by_id, .reports = reports};
    if (!find_runs(&history, folders, out, &error) || !folder_make(out, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    g_autofree char *absolute = realpath(out, NULL);
    history.out = absolute;
    g_autofree char *page = g_build_filename(out, "index.html", NULL);
    if (!schema_prepare(sql, &error) || !copy_runs(&history, &error) ||
        !write_table(
            &history, "units.csv", "serial,procedure,phase,runs,first,last,last_cases,last_run,versions",
            "SELECT serial, s.procedure, s.phase, runs, CASE first WHEN 'passed' THEN first ELSE 'failed' END, "
            "CASE WHEN last IN ('passed', 'retried') THEN 'passed' ELSE 'failed' END, "
            "CASE last_whole WHEN 1 THEN 'all' ELSE 'some' END, folder, "
            "(SELECT count(DISTINCT files) FROM units u JOIN versions USING (run) WHERE u.serial = s.serial "
            "AND u.procedure = s.procedure AND u.phase = s.phase AND counted = 1) "
            "FROM standings s JOIN runs ON id = last_run ORDER BY serial, s.started",
            &error) ||
        !write_table(&history, "requirements.csv", "requirement,serial,status,run,phase",
                     "SELECT requirement, serial, status, folder, phase FROM requirements JOIN runs ON id = run "
                     "ORDER BY requirement, serial",
                     &error) ||
        !write_page(&history, page, &error))
        return print_error(EXIT_FAILED, "%s", error->message);
    printf(_("Runs found: %u. Runs that count: %lld.\nHistory: %s\n"), g_hash_table_size(by_id),
           (long long)history.counted, page);
    return faults->len ? EXIT_FAILED : EXIT_CLEAN;
}
