#include "report/plot.h"

#include "report/format.h"

#include <math.h>

enum { WIDTH = 520, HEIGHT = 190, LEFT = 58, RIGHT = 508, TOP = 16, BOTTOM = 166 };
enum { COLUMN_WIDTH = 2, COLUMNS = (RIGHT - LEFT) / COLUMN_WIDTH + 1, MOST_DOTS = 40 };

/* Beyond this, a value is drawn at the edge, so that differences stay finite. */
#define GREATEST 1e300

typedef struct {
    double least, greatest;
    double from, to; /* in the picture */
    bool fractions;  /* some value is not a whole number */
} Axis;

typedef struct {
    double x; /* 0 while it is empty */
    double top, bottom;
} Column;

static void cover(Axis *axis, double value)
{
    if (isfinite(value)) {
        axis->fractions |= value != rint(value);
        axis->least = fmin(axis->least, CLAMP(value, -GREATEST, GREATEST));
        axis->greatest = fmax(axis->greatest, CLAMP(value, -GREATEST, GREATEST));
    }
}

static void widen(Axis *axis, double share)
{
    if (axis->least > axis->greatest)
        axis->least = axis->greatest = 0;
    double size = fmax(fabs(axis->least), fabs(axis->greatest)), range = axis->greatest - axis->least;
    double margin = range > 1e-12 * size && range > 1e-290 ? share * range : size > 1e-280 ? 0.05 * size : 1;
    axis->least -= margin;
    axis->greatest += margin;
}

static double place(const Axis *axis, double value)
{
    double share = (value - axis->least) / (axis->greatest - axis->least);
    return axis->from + CLAMP(share, 0, 1) * (axis->to - axis->from);
}

/* 1, 2 or 5 times a power of ten, for about five ticks. */
static double tick_step(double range)
{
    double power = pow(10, floor(log10(range / 5))), ratio = range / 5 / power;
    return power * (ratio < 1.5 ? 1 : ratio < 3.5 ? 2 : ratio < 7.5 ? 5 : 10);
}

static void write_axes(Draft *out, const Axis *x, const Axis *y)
{
    double step = fmax(tick_step(y->greatest - y->least), y->fractions ? 0 : 1), first = ceil(y->least / step);
    for (int i = 0; (first + i) * step <= y->greatest; i++) {
        double value = (first + i) * step + 0.0;
        markup(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text class=\"y\" x=\"%d\" y=\"%.1f\">%.7g</text>", LEFT,
               place(y, value), RIGHT, LEFT - 6, place(y, value) + 4, value);
    }
    double range = x->greatest - x->least, scale = range > 7200 ? 3600 : range > 300 ? 60 : 1;
    step = tick_step(range / scale);
    first = ceil(x->least / scale / step);
    for (int i = 0; (first + i) * step * scale <= x->greatest; i++) {
        double value = (first + i) * step + 0.0, at = place(x, value * scale);
        markup(out, "<path class=\"axis\" d=\"M%.1f %dv4\"/><text class=\"x\" x=\"%.1f\" y=\"%d\">%.6g %s</text>", at,
               BOTTOM, at, BOTTOM + 17, value,
               scale == 1    ? "s"
               : scale == 60 ? "min"
                             : "h");
    }
    markup(out, "<path class=\"axis\" d=\"M%d %dH%d\"/>", LEFT, BOTTOM, RIGHT);
}

static void write_threshold(Draft *out, const Axis *y, double value, const char *unit, int offset)
{
    if (isfinite(value))
        markup(out, "<path class=\"limit\" d=\"M%d %.1fH%d\"/><text class=\"limit\" x=\"%d\" y=\"%.1f\">%s %s</text>",
               LEFT, place(y, value), RIGHT, RIGHT - 2, place(y, value) + offset, words_number(value).text, unit);
}

static void write_marks(Draft *out, const Plot *plot, const Axis *x, const Axis *y)
{
    for (guint i = 0; plot->gaps && i < plot->gaps->len; i++) {
        const Gap *gap = &g_array_index(plot->gaps, Gap, i);
        double from = place(x, (double)(gap->from - plot->start) / NANOS_PER_SECOND);
        double to = place(x, (double)(gap->to - plot->start) / NANOS_PER_SECOND);
        markup(out, "<rect class=\"gap\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>", from, TOP,
               fmax(to - from, 1), BOTTOM - TOP);
        markup(out, "<text class=\"x\" x=\"%.1f\" y=\"%d\">gap</text>", (from + to) / 2, TOP - 4);
    }
    if (plot->origin)
        markup(out, "<path class=\"origin\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\">%s</text>", place(x, 0),
               TOP - 12, BOTTOM, place(x, 0) + 4, TOP - 4, plot->origin);
    write_threshold(out, y, plot->high, plot->unit, -4);
    if (plot->low != plot->high)
        write_threshold(out, y, plot->low, plot->unit, isfinite(plot->high) ? 12 : -4);
}

/* Leaves the columns that have a point at the start, in the picture's measures. Returns how many they are. */
static int fill_columns(Column *columns, const GArray *points, const Axis *x, const Axis *y)
{
    for (guint i = 0; i < points->len; i++) {
        SeriesPoint point = g_array_index(points, SeriesPoint, i);
        if (!isfinite(point.seconds) || !isfinite(point.value))
            continue;
        double across = place(x, point.seconds), down = place(y, point.value);
        Column *column = &columns[(int)(across - LEFT) / COLUMN_WIDTH];
        *column = column->x ? (Column){column->x, fmin(column->top, down), fmax(column->bottom, down)}
                            : (Column){across, down, down};
    }
    int count = 0;
    for (int i = 0; i < COLUMNS; i++) {
        if (columns[i].x)
            columns[count++] = columns[i];
    }
    return count;
}

/* Along the greatest values and, if the least differ, back along those. */
static void write_outline(Draft *out, const Column *columns, int count, bool spread)
{
    for (int i = 0; i < count; i++)
        markup(out, "%s%.0f %.1f", i ? "L" : "M", columns[i].x, columns[i].top);
    for (int i = count; spread && i-- > 0;)
        markup(out, "L%.0f %.1f", columns[i].x, columns[i].bottom);
}

static void write_line(Draft *out, const PlotLine *line, int number, const Axis *x, const Axis *y)
{
    Column columns[COLUMNS] = {0};
    int count = fill_columns(columns, line->points, x, y);
    bool spread = false;
    for (int i = 0; i < count; i++)
        spread |= columns[i].top != columns[i].bottom;
    if (!line->cloud) {
        markup(out, "<path class=\"line%s c%d\" d=\"", spread ? " band" : "", number);
        write_outline(out, columns, count, spread);
        markup(out, "\"/>");
    }
    if (line->cloud || (!spread && count <= MOST_DOTS)) {
        markup(out, "<path class=\"%s c%d\" d=\"", line->cloud ? "cloud" : "dots", number);
        for (int i = 0; i < count; i++)
            markup(out, "M%.0f %.1fV%.1f", columns[i].x, columns[i].top, columns[i].bottom);
        markup(out, "\"/>");
    }
}

void plot_write(Draft *out, const Plot *plot)
{
    Axis x = {0, 0, LEFT, RIGHT, false}, y = {INFINITY, -INFINITY, BOTTOM, TOP, false};
    cover(&x, plot->end);
    cover(&y, plot->low);
    cover(&y, plot->high);
    markup(out, "<figure><figcaption><b>%s</b> %s", plot->title, plot->unit);
    for (size_t i = 0; i < plot->line_count; i++) {
        const PlotLine *line = &plot->lines[i];
        for (guint k = 0; k < line->points->len; k++) {
            cover(&x, g_array_index(line->points, SeriesPoint, k).seconds);
            cover(&y, g_array_index(line->points, SeriesPoint, k).value);
        }
        if (line->label)
            markup(out, " <span><svg viewBox=\"0 0 24 8\"><path class=\"%s c%zu\" d=\"M1 4H23\"/></svg>%s</span>",
                   line->cloud ? "cloud" : "line", i, line->label);
    }
    widen(&x, 0.01);
    widen(&y, 0.12);
    markup(out, "</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s over time\">", WIDTH, HEIGHT,
           plot->title);
    write_axes(out, &x, &y);
    write_marks(out, plot, &x, &y);
    for (size_t i = 0; i < plot->line_count; i++)
        write_line(out, &plot->lines[i], (int)i, &x, &y);
    markup(out, "</svg></figure>\n");
}
