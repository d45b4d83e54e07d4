/* Each measurement across units and phases: a figure, and a table with each unit's drift and margin. */
#include "history/history_page.h"
#include "history/margin.h"
#include "report/format.h"

enum {
    WIDTH = 520,
    HEIGHT = 180,
    LEFT = 62,
    RIGHT = 510,
    TOP = 14,
    BOTTOM = 156,
    COLOURS = 6,
    MOST_PHASE_LETTERS = 80
};
enum { SERIAL, PHASE, VALUE, LOW, HIGH, RUN, FOLDER, SEQUENCE };

typedef struct {
    const char *serial;
    GPtrArray *newest; /* by phase: its row, or NULL */
    GPtrArray *all;
    double first, last, margin;
} Unit;

typedef struct {
    const char *unit;
    GPtrArray *phases;
    GTree *units;
    double least, greatest; /* of the values */
    double low, high;       /* the newest limits */
    double margin, drift;   /* the least, and the greatest in size */
    const char *margin_serial, *drift_serial;
    HistoryPage *page;
    int drawn;
} Series;

static void unit_free(void *unit)
{
    g_ptr_array_unref(((Unit *)unit)->newest);
    g_ptr_array_unref(((Unit *)unit)->all);
    g_free(unit);
}

static int compare_names(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    return strcmp(left, right);
}

static void take(Series *series, const char *const *row)
{
    double value = sql_real(row[VALUE]);
    Unit *unit = g_tree_lookup(series->units, row[SERIAL]);
    if (!unit) {
        unit = g_memdup2(&(Unit){row[SERIAL], g_ptr_array_new(), g_ptr_array_new(), value, value, NAN}, sizeof *unit);
        g_tree_insert(series->units, (char *)unit->serial, unit);
    }
    guint phase = history_index_of(series->phases, row[PHASE]);
    g_ptr_array_set_size(unit->newest, (int)series->phases->len);
    unit->newest->pdata[phase] = (void *)row;
    g_ptr_array_add(unit->all, (void *)row);
    unit->last = value;
    series->low = sql_real(row[LOW]);
    series->high = sql_real(row[HIGH]);
    unit->margin = fmin(unit->margin, margin_of(value, series->low, series->high));
    if (!isnan(unit->margin) && !(series->margin <= unit->margin)) {
        series->margin = unit->margin;
        series->margin_serial = unit->serial;
    }
    series->least = fmin(series->least, value);
    series->greatest = fmax(series->greatest, value);
}

static const char *const *row_of(const Unit *unit, guint phase)
{
    return phase < unit->newest->len ? unit->newest->pdata[phase] : NULL;
}

static double across(const Series *series, guint phase)
{
    return LEFT + (phase + 0.5) * (RIGHT - LEFT) / series->phases->len;
}

static double down(const Series *series, double value)
{
    double least = fmin(series->least, fmin(series->low, series->high)) / 2;
    double range = fmax(series->greatest, fmax(series->low, series->high)) / 2 - least;
    return BOTTOM - (range > 0 ? 0.13 + 0.77 * (value / 2 - least) / range : 0.5) * (BOTTOM - TOP);
}

static gboolean draw_unit(G_GNUC_UNUSED void *serial, void *data, void *context)
{
    Series *series = context;
    const Unit *unit = data;
    Draft *out = series->page->out;
    markup(out, "<g class=\"c%d\"><title>%s</title><path class=\"line\" d=\"", series->drawn++ % COLOURS, unit->serial);
    for (guint phase = 0, count = 0; phase < series->phases->len; phase++)
        if (row_of(unit, phase))
            markup(out, "%s%.0f %.1f", count++ ? "L" : "M", across(series, phase),
                   down(series, sql_real(row_of(unit, phase)[VALUE])));
    /* The line joins each phase's newest value. A retest must not hide the value before it. */
    markup(out, "\"/><path class=\"dots\" d=\"");
    for (guint i = 0; i < unit->all->len; i++) {
        const char *const *row = unit->all->pdata[i];
        markup(out, "M%.0f %.1fh0", across(series, history_index_of(series->phases, row[PHASE])),
               down(series, sql_real(row[VALUE])));
    }
    markup(out, "\"/></g>");
    if (unit->all->len > 1 && (isnan(series->drift) || fabs(unit->last - unit->first) > fabs(series->drift))) {
        series->drift = unit->last - unit->first;
        series->drift_serial = unit->serial;
    }
    return false;
}

static void draw_level(const Series *series, double value, const char *style, int x, int offset)
{
    if (isfinite(value))
        markup(series->page->out,
               "<path class=\"%s\" d=\"M%d %.1fH%d\"/><text class=\"%s\" x=\"%d\" y=\"%.1f\">%s</text>", style, LEFT,
               down(series, value), RIGHT, x < LEFT ? "y" : style, x, down(series, value) + offset,
               words_number(value).text);
}

static void draw(Series *series, const char *parameter)
{
    Draft *out = series->page->out;
    markup(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", WIDTH, HEIGHT, parameter);
    draw_level(series, series->greatest, "grid", LEFT - 6, 4);
    if (down(series, series->least) - down(series, series->greatest) > 12)
        draw_level(series, series->least, "grid", LEFT - 6, 4);
    draw_level(series, series->high, "limit", RIGHT, -4);
    draw_level(series, series->low == series->high ? NAN : series->low, "limit", RIGHT, 12);
    markup(out, "<path class=\"axis\" d=\"M%d %dH%d\"/>", LEFT, BOTTOM, RIGHT);
    for (guint i = 0; i < series->phases->len; i++) {
        const char *name = history_phase_name(series->phases->pdata[i]);
        g_autofree char *fitting =
            g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MOST_PHASE_LETTERS / series->phases->len));
        markup(out, "<text class=\"x\" x=\"%.0f\" y=\"%d\">%s</text>", across(series, i), BOTTOM + 16, fitting);
    }
    g_tree_foreach(series->units, draw_unit, series);
    markup(out, "</svg>");
}

static Words words_or_dash(double number)
{
    return isnan(number) ? words_format("–") : words_number(number);
}

static void write_value(const HistoryPage *page, const char *const *row)
{
    history_open_link(page, row[RUN], row[FOLDER], row[SEQUENCE]);
    markup(page->out,
           margin_of(sql_real(row[VALUE]), sql_real(row[LOW]), sql_real(row[HIGH])) < 0 ? "<b class=\"bad\">%s</b></a>"
                                                                                        : "%s</a>",
           words_number(sql_real(row[VALUE])).text);
}

static gboolean list_unit(G_GNUC_UNUSED void *serial, void *data, void *context)
{
    Series *series = context;
    const Unit *unit = data;
    Draft *out = series->page->out;
    markup(out, "<tr><th class=\"t\"><i class=\"c%d\">●</i> %s", series->drawn++ % COLOURS, unit->serial);
    for (guint phase = 0; phase < series->phases->len; phase++) {
        const char *const *row = row_of(unit, phase), *const *first = unit->all->pdata[0];
        markup(out, "<td class=\"n\">");
        /* The drift starts from the first value, even after a retest. */
        if (row && row != first && g_str_equal(row[PHASE], first[PHASE])) {
            write_value(series->page, first);
            markup(out, " → ");
        }
        if (row)
            write_value(series->page, row);
    }
    markup(out, "<td class=\"n\">%s<td class=\"n%s\">%s\n",
           words_or_dash(unit->all->len > 1 ? unit->last - unit->first : NAN).text, unit->margin < 0 ? " bad" : "",
           words_or_dash(unit->margin).text);
    return false;
}

static void list_units(Series *series)
{
    Draft *out = series->page->out;
    markup(out, "<details%s><summary>%s</summary><div class=\"wide\"><table><thead><tr><th>%s",
           *series->page->serial ? " open" : "", _("Values by unit"), _("Serial"));
    for (guint i = 0; i < series->phases->len; i++)
        markup(out, "<th class=\"n\">%s", history_phase_name(series->phases->pdata[i]));
    markup(out, "<th class=\"n\">%s<th class=\"n\">%s</thead>", _("Drift"), _("Least margin"));
    series->drawn = 0;
    g_tree_foreach(series->units, list_unit, series);
    markup(out, "</table></div></details>");
}

/* Adding 0 to the time keeps SQLite from choosing the index by time. */
#define VALUES_OF(units, added) \
    "SELECT u.serial, u.phase, m.value, m.low, m.high, u.run, r.folder, m.sequence " \
    "FROM units u CROSS JOIN measurements m CROSS JOIN runs r WHERE " units " AND u.procedure = $2 " \
    "AND m.run = u.run AND m.series = $1 AND m.satellite = u.satellite AND r.id = u.run " \
    "ORDER BY u.started" added " DESC LIMIT $3"

static void write_series(HistoryPage *page, const char *const *about)
{
    enum { ID, PROCEDURE, STEP, PARAMETER, UNIT, OLDEST, NEWEST, MARGIN, MARGIN_SERIAL };
    Words most = words_integer(page->most_values);

    g_autoptr(Rows) rows = *page->serial ? sql_query(page->sql, VALUES_OF("u.serial = $4", " + 0"), about[ID],
                                                     about[PROCEDURE], most.text, page->serial)
                                         : sql_query(page->sql, VALUES_OF("u.started BETWEEN $4 AND $5", ""), about[ID],
                                                     about[PROCEDURE], most.text, about[OLDEST], about[NEWEST]);
    if (!rows->count)
        return;
    g_autoptr(GPtrArray) phases = g_ptr_array_new();
    g_autoptr(GTree) units = g_tree_new_full(compare_names, NULL, NULL, unit_free);
    Series series = {about[UNIT],        phases,        units,        .least = NAN,
                     .greatest = NAN,    .margin = NAN, .drift = NAN, .margin_serial = "",
                     .drift_serial = "", .page = page};
    for (size_t i = rows->count; i-- > 0;)
        take(&series, rows_at(rows, i));
    if (!*page->serial && *about[MARGIN]) {
        series.margin = sql_real(about[MARGIN]);
        series.margin_serial = about[MARGIN_SERIAL];
    }
    markup(page->out, "<figure><figcaption><b>%s</b> %s<br><small>%s, %s</small></figcaption>", about[PARAMETER],
           series.unit, about[PROCEDURE], about[STEP]);
    draw(&series, about[PARAMETER]);
    markup(page->out, "<p>%s <b class=\"%s\">%s</b> %s · %s <b>%s</b> %s", _("Least margin"),
           series.margin < 0 ? "bad" : "", words_or_dash(series.margin).text, series.margin_serial, _("Greatest drift"),
           words_or_dash(series.drift).text, series.drift_serial);
    markup(page->out, " <small>· %s</small></p>",
           (int64_t)rows->count == page->most_values
               ? phrase_format(*page->serial ? _("Only the newest %zu values count here.")
                                             : _("This margin is of all values. The rest is of the newest %zu."),
                               rows->count)
                     .text
               : COUNTED("%s value", "%s values", rows->count).text);
    list_units(&series);
    markup(page->out, "</figure>\n");
}

#define HAS_TEXT SQL_CONTAINS("procedure || ' ' || step || ' ' || parameter", "$1")

void history_measurements(HistoryPage *page)
{
    g_autoptr(Rows) all =
        sql_query(page->sql,
                  "SELECT id, procedure, step, parameter, unit, oldest, newest, margin, margin_serial "
                  "FROM series "
                  "WHERE ($1 = '' OR " HAS_TEXT ") "
                  "AND ($2 = '' OR procedure IN (SELECT procedure FROM standings WHERE serial = $2)) "
                  "ORDER BY room, procedure, step, parameter LIMIT $3 OFFSET $4",
                  page->text, page->serial, SQL_INTEGER(page->most + 1), SQL_INTEGER(page->skip));
    markup(page->out, "<section id=\"measurements\"><h2>%s</h2><p class=\"note\">%s</p><div class=\"plots\">",
           _("Measurements"),
           _("Those that came nearest to a limit are first. Each line is a unit. Drift is its last value less its "
             "first. Margin is the distance to the nearer limit."));
    for (size_t i = 0; history_has_room(page, all, i); i++)
        write_series(page, rows_at(all, i));
    markup(page->out, "</div>%s</section>\n", all->count ? "" : _("There are none."));
}
