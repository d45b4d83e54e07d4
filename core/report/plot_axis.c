#include "report/plot_axis.h"

#include "input/text.h"
#include "report/format.h"

#include <math.h>
#include <string.h>

/* Beyond this, a value is drawn at the edge, so that differences stay finite. */
#define GREATEST 1e300

enum { LINE_HEIGHT = 14, MOST_TICKS = (PLOT_BOTTOM - PLOT_TOP) / LINE_HEIGHT + 1, LONGEST_LABEL = 14 };
enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

typedef struct {
    struct {
        double at;
        Words words;
    } ticks[MOST_TICKS];
    int count;
} Ticks;

void axis_cover(Axis *axis, double value)
{
    if (isfinite(value)) {
        axis->fractions |= value != rint(value);
        axis->least = fmin(axis->least, CLAMP(value, -GREATEST, GREATEST));
        axis->greatest = fmax(axis->greatest, CLAMP(value, -GREATEST, GREATEST));
    }
}

void axis_widen(Axis *axis, double share)
{
    if (axis->least > axis->greatest)
        axis->least = axis->greatest = 0;
    double size = fmax(fabs(axis->least), fabs(axis->greatest)), range = axis->greatest - axis->least;
    double margin = range > 1e-12 * size && range > 1e-290 ? share * range : size > 1e-280 ? 0.05 * size : 1;
    axis->least -= margin;
    axis->greatest += margin;
}

double axis_place(const Axis *axis, double value)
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

/* One that would run into another is left out. */
static void add_tick(Ticks *ticks, const Axis *y, double value, Words words)
{
    bool fits = ticks->count < MOST_TICKS && value >= y->least && value <= y->greatest;
    for (int i = 0; fits && i < ticks->count; i++)
        fits = fabs(ticks->ticks[i].at - axis_place(y, value)) >= LINE_HEIGHT;
    if (fits) {
        ticks->ticks[ticks->count].at = axis_place(y, value);
        ticks->ticks[ticks->count++].words = words;
    }
}

static void add_labels(Ticks *ticks, const Axis *y, const char *labels)
{
    g_auto(GStrv) list = g_strsplit(labels, "|", -1);
    for (char **label = list; *label; label++) {
        char *end;
        double value = g_ascii_strtod(*label, &end);
        g_autofree char *name = *end == '=' ? words_shorten(end + 1, LONGEST_LABEL) : NULL;
        if (name)
            add_tick(ticks, y, value, words_format("%s", name));
    }
}

static void add_numbers(Ticks *ticks, const Axis *y)
{
    double step = fmax(tick_step(y->greatest - y->least), y->fractions ? 0 : 1), first = ceil(y->least / step);
    for (int i = 0; i < MOST_TICKS; i++) {
        Words words;
        g_ascii_formatd(words.text, sizeof words.text, "%.13g", (first + i) * step + 0.0);
        add_tick(ticks, y, (first + i) * step, words);
    }
}

void axis_write_values(Draft *out, const Axis *y, const char *labels, Axis *x)
{
    Ticks ticks = {0};
    if (labels)
        add_labels(&ticks, y, labels);
    if (!ticks.count)
        add_numbers(&ticks, y);
    /* Labels are mostly capitals, which are wider. */
    for (int i = 0; i < ticks.count; i++)
        x->from = fmax(x->from, (PLOT_LETTER + 2 * !!labels) * (double)(text_width(ticks.ticks[i].words.text) + 1));
    for (int i = 0; i < ticks.count; i++)
        markup(out, "<path class=\"grid\" d=\"M%.0f %.1fH%d\"/><text class=\"y\" x=\"%.0f\" y=\"%.1f\">%s</text>",
               x->from, ticks.ticks[i].at, PLOT_RIGHT, x->from - 6, ticks.ticks[i].at + 4, ticks.ticks[i].words.text);
}

/* A step that a clock shows as round, for at most four or five ticks. */
static double clock_step(double range)
{
    static const double STEPS[] = {0.01,   0.02,       0.05,       0.1,         0.2,         0.5,
                                   1,      2,          5,          10,          15,          30,
                                   MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE,
                                   HOUR,   2 * HOUR,   3 * HOUR,   6 * HOUR,    12 * HOUR,   DAY};
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        if (range / STEPS[i] <= (STEPS[i] < 1 || range > DAY ? 3.5 : 4.8))
            return STEPS[i];
    }
    return DAY * ceil(range / DAY / 3.5);
}

/* The part of "2027-01-31 14:05:09.250" that tells ticks apart. */
static Words clock_words(Nanos at, double step, double range)
{
    int from = range > DAY ? 5 : 11, to = step < 0.1 ? 22 : step < 1 ? 21 : step < MINUTE ? 19 : 16;
    return words_format("%.*s", to - from, words_time(at + NANOS_PER_MILLI / 2).text + from);
}

/* A label starts no earlier than `free_from`, and moves that on. */
static void write_time_tick(Draft *out, double *free_from, double at, const char *words, const char *unit)
{
    double half = (double)(strlen(words) + strlen(unit)) * PLOT_LETTER / 2;
    markup(out, "<path class=\"axis\" d=\"M%.1f %dv4\"/>", at, PLOT_BOTTOM);
    if (at - half < *free_from || at + half > PLOT_WIDTH)
        return;
    *free_from = at + half + PLOT_LETTER;
    markup(out, "<text class=\"x\" x=\"%.1f\" y=\"%d\">%s%s</text>", at, PLOT_BOTTOM + 18, words, unit);
}

void axis_write_times(Draft *out, const Axis *x, Nanos start)
{
    double range = x->greatest - x->least, scale = range > 2 * HOUR ? HOUR : range > 5 * MINUTE ? MINUTE : 1;
    double step = start ? clock_step(range) : tick_step(range / scale) * scale;
    double offset = (double)(start % (DAY * NANOS_PER_SECOND)) / NANOS_PER_SECOND;
    double first = ceil((x->least + offset) / step), free_from = 0;
    for (int i = 0; i < MOST_TICKS && (first + i) * step - offset <= x->greatest; i++) {
        double seconds = (first + i) * step - offset, at = axis_place(x, seconds);
        if (start)
            write_time_tick(out, &free_from, at,
                            clock_words(start + (Nanos)(seconds * NANOS_PER_SECOND), step, range).text, "");
        else
            write_time_tick(out, &free_from, at, words_number(seconds / scale).text,
                            scale == 1        ? " s"
                            : scale == MINUTE ? " min"
                                              : " h");
    }
    markup(out, "<path class=\"axis\" d=\"M%.0f %dH%d\"/>", x->from, PLOT_BOTTOM, PLOT_RIGHT);
}
