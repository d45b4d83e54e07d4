/* A row for each satellite and a column for each step. Neighbouring steps share a column when there are too many, and
 * a fleet's satellites share rows where alike; a cell shows the gravest of what it covers. */
#include "report/page_sections.h"

#include <string.h>

enum { MOST_COLUMNS = 48, MOST_SINGLE_ROWS = 24 };

typedef struct {
    GPtrArray *steps;  /* those with results */
    size_t *column_of; /* by Step.index */
    size_t per_column, count;
} Columns;

typedef struct {
    const SatelliteSummary *satellite;
    size_t alike;               /* how many satellites it stands for */
    char gravity[MOST_COLUMNS]; /* twice the verdict's, and one more if it stands apart */
    const AttemptSummary *example[MOST_COLUMNS];
    bool own; /* it has something to look into */
} Row;

static void fill_row(const Page *page, const Columns *columns, Row *row)
{
    row->own = row->satellite->alarms || !row->satellite->complete;
    for (guint i = 0; i < row->satellite->attempts->len; i++) {
        const AttemptSummary *attempt = &g_array_index(row->satellite->attempts, AttemptSummary, i);
        bool odd = g_hash_table_contains(page->odd, GSIZE_TO_POINTER(run_summary_key(attempt)));
        char gravity = 2 * verdict_gravity(attempt->verdict) + odd;
        size_t column = columns->column_of[attempt->step->index];
        row->own |= odd || !verdict_is_clean(attempt->verdict);
        if (!attempt->replaced && gravity > row->gravity[column]) {
            row->gravity[column] = gravity;
            row->example[column] = attempt;
        }
    }
}

static bool look_alike(const Row *left, const Row *right)
{
    return !left->satellite->alarms == !right->satellite->alarms &&
           memcmp(left->gravity, right->gravity, MOST_COLUMNS) == 0;
}

/* With `crowded`, satellites in trouble share rows too. */
static GArray *make_rows(const Page *page, const Columns *columns, bool crowded)
{
    const RunSummary *summary = page->summary;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    guint shared = 0; /* such rows come first */
    for (size_t i = 0; i < summary->satellite_count; i++) {
        Row row = {.satellite = &summary->satellites[i], .alike = 1};
        fill_row(page, columns, &row);
        if ((row.own && !crowded) || summary->satellite_count <= MOST_SINGLE_ROWS) {
            g_array_append_val(rows, row);
            continue;
        }
        guint same = 0;
        while (same < shared && !look_alike(&g_array_index(rows, Row, same), &row))
            same++;
        if (same < shared)
            g_array_index(rows, Row, same).alike++;
        else
            g_array_insert_val(rows, shared++, row);
    }
    return rows;
}

static void write_headings(Draft *out, const Columns *columns)
{
    markup(out, "<thead><tr><td>");
    for (size_t first = 0; first < columns->steps->len; first += columns->per_column) {
        const StepSummary *step = columns->steps->pdata[first];
        g_autofree char *name = run_summary_step_name(step);
        if (columns->per_column == 1)
            markup(out, "<th title=\"%s\"><span>%s</span>", name,
                   *step->command && !step->named ? step->command : step->label);
        else
            markup(out, "<th title=\"from %s\"><span>%zu–%zu</span>", name, first + 1,
                   MIN(first + columns->per_column, (size_t)columns->steps->len));
    }
    markup(out, "</thead>\n");
}

static void write_row(const Page *page, const Row *row, size_t count)
{
    markup(page->out, "<tr><th>%s", row->satellite->alarms ? "▲ " : "");
    if (row->alike > 1)
        markup(page->out, "<a href=\"#satellites\">%s</a>", words_counted(row->alike, "satellite").text);
    else
        markup(page->out, "%s", row->satellite->id);
    for (size_t column = 0; column < count; column++) {
        const AttemptSummary *example = row->example[column];
        if (!example) {
            markup(page->out, "<td class=\"\">");
            continue;
        }
        Mark mark = row->gravity[column] % 2 ? MARK_ODD : (Mark)example->verdict;
        if (g_hash_table_contains(page->shown, example))
            markup(page->out, "<td class=\"%s\"><a href=\"#r%" PRId64 "\">%s</a>", mark_name(mark),
                   run_summary_key(example), page_sign(mark));
        else
            markup(page->out, "<td class=\"%s\">%s", mark_name(mark), page_sign(mark));
    }
    markup(page->out, "\n");
}

static void write_legend(Draft *out, const Columns *columns)
{
    static const Mark LEGEND[] = {VERDICT_PASS, MARK_ODD,      VERDICT_UNPROVEN, VERDICT_UNJUDGED,
                                  VERDICT_FAIL, VERDICT_ERROR, VERDICT_NOT_RUN,  VERDICT_SKIPPED};
    markup(out, "<p class=\"legend\">");
    for (size_t i = 0; i < G_N_ELEMENTS(LEGEND); i++)
        markup(out, "<span><i class=\"sign %s\">%s</i>%s</span> ", mark_name(LEGEND[i]), page_sign(LEGEND[i]),
               LEGEND[i] == MARK_ODD ? "pass, but stands apart" : page_word(LEGEND[i]));
    if (columns->per_column > 1)
        markup(out, "<span>A cell shows the gravest of %s.</span>", words_counted(columns->per_column, "step").text);
    markup(out, "</p>");
}

void page_matrix(Page *page)
{
    const GPtrArray *all = page->summary->steps;
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        if (((const StepSummary *)all->pdata[i])->attempt_count)
            g_ptr_array_add(steps, all->pdata[i]);
    }
    if (!steps->len)
        return;
    g_autofree size_t *column_of = g_new(size_t, all->len);
    Columns columns = {steps, column_of, .per_column = (steps->len - 1) / MOST_COLUMNS + 1};
    columns.count = (steps->len - 1) / columns.per_column + 1;
    for (guint i = 0; i < steps->len; i++)
        column_of[((const StepSummary *)steps->pdata[i])->index] = i / columns.per_column;

    g_autoptr(GArray) rows = make_rows(page, &columns, false);
    if (rows->len > MOST_SINGLE_ROWS) {
        g_array_unref(rows);
        rows = make_rows(page, &columns, true);
    }
    markup(page->out, "<section id=\"matrix\"><h2>Steps by satellite</h2><div><table>");
    write_headings(page->out, &columns);
    for (guint i = 0; i < rows->len; i++)
        write_row(page, &g_array_index(rows, Row, i), columns.count);
    markup(page->out, "</table></div>");
    write_legend(page->out, &columns);
    markup(page->out, "</section>\n");
}

void page_satellites(Page *page)
{
    page_table(page->out, "", "Satellite|>Pass|>Unproven|>Unjudged|>Fail|>Error|>Not run|>Skipped|>Alarms|End");
    for (const SatelliteSummary *satellite = page->summary->satellites;
         satellite < page->summary->satellites + page->summary->satellite_count; satellite++) {
        markup(page->out, "<tr><th>%s", satellite->id);
        for (Verdict verdict = 0; verdict <= VERDICT_COUNT; verdict++) {
            int64_t count = verdict == VERDICT_COUNT ? satellite->alarms : satellite->verdicts[verdict];
            markup(page->out, "<td class=\"n%s\">%s", verdict_is_clean(verdict) ? "" : " bad",
                   count ? words_count(count).text : "");
        }
        markup(page->out, "<td>%s%s\n",
               satellite->complete  ? "complete"
               : satellite->stopped ? "stopped: "
                                    : "not finished",
               satellite->complete ? "" : satellite->stopped);
    }
    markup(page->out, "</table>");
}

void page_outliers(Page *page)
{
    markup(page->out, "<p>These did not fail, but differ from the other satellites with the same commands.</p>");
    page_table(page->out, "", "Satellite|Step|Difference");
    for (guint i = 0; i < page->outliers->len; i++) {
        const Outlier *outlier = &g_array_index(page->outliers, Outlier, i);
        markup(page->out, "<tr><th>%s<td>", run_summary_id(page->summary, outlier->satellite));
        if (outlier->key)
            markup(page->out, "<a href=\"#r%" PRId64 "\">%s</a>", outlier->key, outlier->step);
        else
            markup(page->out, "<a href=\"#samples\">%s</a>", outlier->step);
        markup(page->out, "<td>%s\n", outlier->text);
    }
    markup(page->out, "</table>");
}
