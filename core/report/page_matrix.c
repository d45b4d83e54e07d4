/* A row for each satellite and a column for each step. Neighbouring steps share a column when there are too many, and
 * a fleet's satellites share rows where alike; a cell shows the gravest of what it covers. */
#include "report/page_sections.h"

#include <string.h>

enum { MOST_COLUMNS = 48, MOST_SINGLE_ROWS = 24, LONGEST_HEADING = 24 };

typedef struct {
    GPtrArray *steps;  /* those with results */
    size_t *column_of; /* by Step.index */
    size_t per_column, count;
} Columns;

typedef struct {
    const SatelliteSummary *satellite;
    size_t alike;               /* how many satellites it stands for */
    char gravity[MOST_COLUMNS]; /* thrice the verdict's; one more if it stands apart, and two if it was retried */
    const AttemptSummary *example[MOST_COLUMNS];
    bool own; /* it has something to look into */
} Row;

static void fill_row(const Page *page, const Columns *columns, Row *row)
{
    row->own = row->satellite->alarms || !row->satellite->complete;
    for (guint i = 0; i < row->satellite->attempts->len; i++) {
        const AttemptSummary *attempt = &g_array_index(row->satellite->attempts, AttemptSummary, i);
        int doubt = attempt_is_retried(attempt) ? 2 : page_is_odd(page, run_summary_key(attempt));
        char gravity = 3 * verdict_gravity(attempt->verdict) + doubt;
        size_t column = columns->column_of[attempt->step->index];
        row->own |= doubt || !verdict_is_clean(attempt->verdict);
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

/* A heading is the name that its first step has in the list of steps. */
static void write_headings(const Page *page, const Columns *columns)
{
    markup(page->out, "<thead><tr><td>");
    for (size_t first = 0; first < columns->steps->len; first += columns->per_column) {
        const StepSummary *step = columns->steps->pdata[first];
        const StepSummary *last =
            columns->steps->pdata[MIN(first + columns->per_column, (size_t)columns->steps->len) - 1];
        g_autofree char *name = run_summary_step_name(step), *until = run_summary_step_name(last);
        g_autofree char *label = words_shorten(step->label, LONGEST_HEADING);
        g_autofree char *title = last == step ? g_strdup(name) : g_strdup_printf(_("%s to %s"), name, until);
        g_autofree char *heading = last == step ? g_strdup(label) : g_strdup_printf(_("from %s"), label);
        Words anchor = page_shows_step(page, step) ? words_format("s%zu", step->index) : words_format("steps");
        markup(page->out, "<th title=\"%s\"><a href=\"#%s\">%s</a>", title, anchor.text, heading);
    }
    markup(page->out, "</thead>\n");
}

static void write_row(const Page *page, const Row *row, size_t count)
{
    markup(page->out, "<tr><th>%s", row->satellite->alarms ? "▲ " : "");
    if (row->alike > 1)
        markup(page->out, "<a href=\"#satellites\">%s</a>", words_satellites(row->alike).text);
    else
        markup(page->out, "%s", row->satellite->id);
    for (size_t column = 0; column < count; column++) {
        const AttemptSummary *example = row->example[column];
        if (!example) {
            markup(page->out, "<td class=\"\">");
            continue;
        }
        int doubt = row->gravity[column] % 3;
        Mark mark = doubt == 2 ? MARK_RETRIED : doubt ? MARK_ODD : (Mark)example->verdict;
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
    static const Mark LEGEND[] = {VERDICT_PASS, MARK_RETRIED,  MARK_ODD,        VERDICT_UNPROVEN, VERDICT_UNJUDGED,
                                  VERDICT_FAIL, VERDICT_ERROR, VERDICT_NOT_RUN, VERDICT_SKIPPED};
    markup(out, "<p class=\"legend\">");
    for (size_t i = 0; i < G_N_ELEMENTS(LEGEND); i++)
        markup(out, "<span><i class=\"sign %s\">%s</i>%s</span> ", mark_name(LEGEND[i]), page_sign(LEGEND[i]),
               LEGEND[i] == MARK_ODD       ? _("pass, but stands apart")
               : LEGEND[i] == MARK_RETRIED ? _("only at a later attempt")
                                           : words_mark(LEGEND[i]));
    markup(out, "<span>▲ %s</span> ", _("has an alarm"));
    if (columns->per_column > 1)
        markup(out, _("<span>A cell shows the gravest of %zu steps.</span>"), columns->per_column);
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
    markup(page->out, "<section id=\"matrix\"><h2>%s</h2><div><table>", _("Steps by satellite"));
    write_headings(page, &columns);
    for (guint i = 0; i < rows->len; i++)
        write_row(page, &g_array_index(rows, Row, i), columns.count);
    markup(page->out, "</table></div>");
    write_legend(page->out, &columns);
    markup(page->out, "</section>\n");
}
