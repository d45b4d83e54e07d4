#include "report/plot.h"

#include "input/text.h"
#include "report/format.h"
#include "report/plot_axis.h"

#include <math.h>

enum { LEAST_LEFT = 40, COLUMN_WIDTH = 3, COLUMNS = PLOT_WIDTH / COLUMN_WIDTH + 1 };
enum { MOST_DOTS = 40, MOST_NAMED_MARKS = 30, MOST_LIMITS = 24, LONGEST_MARK = 16, TEXT_HEIGHT = 13 };

typedef struct {
    Draft *out;
    const Plot *plot;
    Axis x, y;
} Picture;

static guint length_of(const GArray *array)
{
    return array ? array->len : 0;
}

static bool is_in_view(const Picture *picture, const PlotLimit *limit)
{
    return limit->value >= picture->y.least && limit->value <= picture->y.greatest;
}

/* Satellites mostly have the same limits. */
static bool is_repeated(const GArray *limits, guint index, bool with_times)
{
    const PlotLimit *all = (const PlotLimit *)limits->data, *own = &all[index];
    for (const PlotLimit *other = all; other < own; other++) {
        if (other->value == own->value && other->yellow == own->yellow &&
            (!with_times || (other->from <= own->from && other->to >= own->to)))
            return true;
    }
    return false;
}

static void measure(Picture *picture)
{
    const Plot *plot = picture->plot;
    axis_cover(&picture->x, plot->end);
    for (const PlotLine *line = plot->lines; line < plot->lines + plot->line_count; line++) {
        for (guint i = 0; i < line->spans->len; i++) {
            const PlotSpan *span = &g_array_index(line->spans, PlotSpan, i);
            axis_cover(&picture->x, span->from);
            axis_cover(&picture->x, span->to);
            axis_cover(&picture->y, span->low);
            axis_cover(&picture->y, span->high);
        }
    }
    /* A limit far away would flatten a trend. What a step wanted is always in view. */
    Axis values = picture->y;
    double range = values.greatest - values.least, reach = range > 0 ? 20 * range : INFINITY;
    reach = plot->origin ? INFINITY : fmax(reach, 3 * fabs(values.greatest));
    for (guint i = 0; i < length_of(plot->limits); i++) {
        double value = g_array_index(plot->limits, PlotLimit, i).value;
        if (value >= values.least - reach && value <= values.greatest + reach)
            axis_cover(&picture->y, value);
    }
    axis_widen(&picture->x, 0.01);
    axis_widen(&picture->y, 0.14);
}

/* A cloud takes no colour. */
static size_t colour_of(const Plot *plot, size_t line)
{
    return line && plot->lines[0].cloud ? line - 1 : line;
}

static void write_caption(const Picture *picture)
{
    const Plot *plot = picture->plot;
    markup(picture->out, "<figcaption><b>%s</b>", plot->title);
    if (plot->unit && *plot->unit)
        markup(picture->out, translate_in("unit", " in %s"), plot->unit);
    if (plot->about || plot->start)
        markup(picture->out, " <small>· %s</small>", plot->about ? plot->about : "UTC");
    for (size_t i = 0; i < plot->line_count; i++) {
        if (plot->lines[i].label)
            markup(picture->out,
                   " <span><svg viewBox=\"0 0 24 8\"><path class=\"%s c%zu\" d=\"M1 4H23\"/></svg>%s</span>",
                   plot->lines[i].cloud ? "cloud" : "line", colour_of(plot, i), plot->lines[i].label);
    }
    for (guint i = 0; i < MIN(length_of(plot->limits), MOST_LIMITS); i++) {
        const PlotLimit *limit = &g_array_index(plot->limits, PlotLimit, i);
        if (!is_in_view(picture, limit) && !is_repeated(plot->limits, i, false))
            markup(picture->out,
                   limit->yellow ? _(" <span>yellow limit %s is off the scale</span>")
                                 : _(" <span>red limit %s is off the scale</span>"),
                   words_number(limit->value).text);
    }
    markup(picture->out, "</figcaption>");
}

static bool is_free(const double *taken, guint count, double baseline)
{
    for (guint i = 0; i < count; i++) {
        if (fabs(taken[i] - baseline) < TEXT_HEIGHT)
            return false;
    }
    return true;
}

static void write_limits(const Picture *picture)
{
    const GArray *limits = picture->plot->limits;
    double taken[MOST_LIMITS];
    for (guint i = 0, count = 0; i < length_of(limits); i++) {
        const PlotLimit *limit = &g_array_index(limits, PlotLimit, i);
        if (!is_in_view(picture, limit) || is_repeated(limits, i, true))
            continue;
        const char *style = limit->yellow ? "limit yellow" : "limit";
        double level = axis_place(&picture->y, limit->value), from = axis_place(&picture->x, limit->from);
        double to = fmax(axis_place(&picture->x, limit->to), from + PLOT_LETTER);
        markup(picture->out, "<path class=\"%s\" d=\"M%.1f %.1fH%.1f\"/>", style, from, level, to);
        bool has_room = count < MOST_LIMITS && !picture->plot->labels && !is_repeated(limits, i, false);
        /* Its value stands above the line or, where another stands there, below it. */
        double baseline = is_free(taken, count, level - 3) ? level - 3 : level + TEXT_HEIGHT - 1;
        if (!has_room || !is_free(taken, count, baseline))
            continue;
        taken[count++] = baseline;
        const char *unit = picture->plot->unit && *picture->plot->unit ? picture->plot->unit : NULL;
        markup(picture->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s%s%s</text>", style, to - 2, baseline,
               words_number(limit->value).text, unit ? " " : "", unit);
    }
}

static void write_gap(const Picture *picture, const PlotMark *gap)
{
    double from = axis_place(&picture->x, gap->from), to = fmax(axis_place(&picture->x, gap->to), from + 1.5);
    markup(picture->out, "<rect class=\"gap\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>", from, PLOT_TOP,
           to - from, PLOT_BOTTOM - PLOT_TOP);
    markup(picture->out, "<text class=\"x\" x=\"%.1f\" y=\"%d\">%s</text>", (from + to) / 2, PLOT_BOTTOM - 4,
           gap->label);
}

/* A few commands are drawn as named lines, and many as ticks. */
static void write_commands(const Picture *picture, const PlotMark *const *by_column)
{
    int count = 0;
    for (int i = 0; i < COLUMNS; i++)
        count += by_column[i] != NULL;
    double free_from = 0;
    for (int i = 0; i < COLUMNS; i++) {
        if (!by_column[i])
            continue;
        double at = axis_place(&picture->x, by_column[i]->from);
        if (count > MOST_NAMED_MARKS) {
            markup(picture->out, "<path class=\"command\" d=\"M%.0f %dv6\"/>", at, PLOT_TOP - 6);
            continue;
        }
        markup(picture->out, "<path class=\"command\" d=\"M%.1f %dV%d\"><title>%s</title></path>", at, PLOT_TOP - 6,
               PLOT_BOTTOM, by_column[i]->label);
        g_autofree char *name = words_shorten(by_column[i]->label, LONGEST_MARK);
        double width = (double)text_width(name) * (PLOT_LETTER + 1), left = fmin(at - 2, PLOT_WIDTH - width);
        if (left >= free_from) {
            markup(picture->out, "<text class=\"command\" x=\"%.1f\" y=\"%d\">%s</text>", left, PLOT_TOP - 9, name);
            free_from = left + width + PLOT_LETTER;
        }
    }
}

static void write_marks(const Picture *picture)
{
    const Plot *plot = picture->plot;
    const PlotMark origin = {PLOT_COMMAND, .label = plot->origin}, *commands[COLUMNS] = {0};
    if (plot->origin)
        commands[0] = &origin;
    for (guint i = 0; i < length_of(plot->marks); i++) {
        const PlotMark *mark = &g_array_index(plot->marks, PlotMark, i);
        double at = axis_place(&picture->x, mark->from);
        const PlotMark **column = &commands[(int)at / COLUMN_WIDTH];
        if (mark->kind == PLOT_GAP)
            write_gap(picture, mark);
        else if (mark->kind == PLOT_ALARM)
            markup(picture->out, "<path class=\"raised\" d=\"M%.1f %dl5 9h-10z\"><title>%s</title></path>", at,
                   PLOT_BOTTOM - 9, mark->label);
        else if (!*column)
            *column = mark;
    }
    write_commands(picture, commands);
}

static void write_cloud(const Picture *picture, const GArray *spans)
{
    double tops[COLUMNS] = {0}, bottoms[COLUMNS] = {0};
    for (guint i = 0; i < spans->len; i++) {
        const PlotSpan *span = &g_array_index(spans, PlotSpan, i);
        double top = axis_place(&picture->y, span->high), bottom = axis_place(&picture->y, span->low);
        int last = (int)axis_place(&picture->x, span->to) / COLUMN_WIDTH;
        for (int column = (int)axis_place(&picture->x, span->from) / COLUMN_WIDTH; column <= last; column++) {
            tops[column] = tops[column] ? fmin(tops[column], top) : top;
            bottoms[column] = fmax(bottoms[column], bottom);
        }
    }
    markup(picture->out, "<path class=\"cloud\" d=\"");
    for (int column = 0; column < COLUMNS; column++) {
        if (tops[column])
            markup(picture->out, "M%d %.0fV%.0f", column * COLUMN_WIDTH + 1, tops[column], bottoms[column]);
    }
    markup(picture->out, "\"/>");
}

/* Where in a span its extremes were is not known, so they cover all of it. */
static void write_ranges(const Picture *picture, const GArray *spans, size_t number)
{
    markup(picture->out, "<path class=\"band c%zu\" d=\"", number);
    for (guint i = 0; i < spans->len; i++) {
        const PlotSpan *span = &g_array_index(spans, PlotSpan, i);
        double from = axis_place(&picture->x, span->from), top = axis_place(&picture->y, span->high);
        double bottom = axis_place(&picture->y, span->low);
        if (bottom - top >= 1)
            markup(picture->out, "M%.1f %.1fH%.1fV%.1fH%.1fz", from, top, axis_place(&picture->x, span->to), bottom,
                   from);
    }
    markup(picture->out, "\"/>");
}

/* An enum has no values between its own, so it moves in steps. */
static void write_move(const Picture *picture, bool joined, double seconds, double value)
{
    markup(picture->out,
           !joined                 ? "M%.1f %.1f"
           : picture->plot->labels ? "H%.1fV%.1f"
                                   : "L%.1f %.1f",
           axis_place(&picture->x, seconds), axis_place(&picture->y, value));
}

static void write_line(const Picture *picture, const GArray *spans, size_t number)
{
    const PlotSpan *all = (const PlotSpan *)spans->data, *reached = NULL;
    markup(picture->out, "<path class=\"line c%zu\" d=\"", number);
    for (const PlotSpan *span = all; span && span < all + spans->len; span++) {
        /* A guard and a limit on one parameter give spans that overlap. */
        if (reached && span->to <= reached->to && span->from < reached->to)
            continue;
        bool joined = reached && !span->after_break, overlaps = reached && span->from < reached->to;
        if (isfinite(span->first) && !overlaps)
            write_move(picture, joined, span->from, span->first);
        if (span->to > span->from || !isfinite(span->first))
            write_move(picture, isfinite(span->first), span->to, isfinite(span->last) ? span->last : span->low);
        reached = span;
    }
    markup(picture->out, "\"/><path class=\"dots c%zu\" d=\"", number);
    for (guint i = 0; i < spans->len; i++) {
        bool alone = (!i || all[i].after_break) && (i + 1 == spans->len || all[i + 1].after_break);
        if (all[i].from == all[i].to
                ? alone || (!picture->plot->start && spans->len <= MOST_DOTS)
                : alone && axis_place(&picture->x, all[i].to) - axis_place(&picture->x, all[i].from) < COLUMN_WIDTH)
            markup(picture->out, "M%.1f %.1fv0", axis_place(&picture->x, all[i].from),
                   axis_place(&picture->y, all[i].high));
    }
    markup(picture->out, "\"/>");
}

void plot_write(Draft *out, const Plot *plot)
{
    Picture picture = {
        out, plot, {0, 0, LEAST_LEFT, PLOT_RIGHT, false}, {INFINITY, -INFINITY, PLOT_BOTTOM, PLOT_TOP, false}};
    measure(&picture);
    markup(out, "<figure class=\"%s\"", plot->routine ? "routine" : "");
    markup(out, plot->anchor ? " id=\"%s\">" : ">", plot->anchor);
    write_caption(&picture);
    g_autofree char *label = g_strdup_printf(_("%s over time"), plot->title);
    markup(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", PLOT_WIDTH, PLOT_HEIGHT, label);
    axis_write_values(out, &picture.y, plot->labels, &picture.x);
    axis_write_times(out, &picture.x, plot->start);
    for (size_t i = 0; i < plot->line_count; i++) {
        if (plot->lines[i].cloud)
            write_cloud(&picture, plot->lines[i].spans);
        else
            write_ranges(&picture, plot->lines[i].spans, colour_of(plot, i));
    }
    write_marks(&picture);
    for (size_t i = 0; i < plot->line_count; i++) {
        if (!plot->lines[i].cloud)
            write_line(&picture, plot->lines[i].spans, colour_of(plot, i));
    }
    write_limits(&picture);
    markup(out, "</svg></figure>\n");
}
