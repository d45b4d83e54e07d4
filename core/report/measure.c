#include "report/measure.h"

#include "report/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Makes the median absolute deviation of a normal distribution its standard deviation. */
#define MAD_TO_DEVIATION 1.4826
/* The same for their upper quartile, which needs more values to be safe from the odd ones. */
#define QUARTILE_TO_DEVIATION 0.8693
enum { LEAST_FOR_QUARTILE = 8 };
/* Differences below these shares of the value, or of the criterion's range, do not matter. */
#define SHARE_OF_VALUE 0.05
#define SHARE_OF_ROOM 0.1
/* A value within this share of that range from 0 has no scale of its own. */
#define SHARE_NEAR_ZERO 0.05
/* Nor does a response that takes less than half as long again, or less than this many seconds longer. */
#define SHARE_OF_TIME 0.5
#define LEAST_SECONDS 0.1

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_reals(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double measure_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_reals);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

static double median_of(const Measure *measures, size_t count, size_t member, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = G_STRUCT_MEMBER(double, &measures[i], member);
    return measure_median(scratch, count);
}

Measure measure_typical(const Measure *measures, size_t count)
{
    Measure typical = measures[count / 2];
    if (count == 1)
        return typical;
    g_autofree double *scratch = g_new(double, count);
    typical.earliest = median_of(measures, count, offsetof(Measure, earliest), scratch);
    typical.room = median_of(measures, count, offsetof(Measure, room), scratch);
    typical.blur = median_of(measures, count, offsetof(Measure, blur), scratch);
    typical.noise = median_of(measures, count, offsetof(Measure, noise), scratch);
    typical.value = median_of(measures, count, offsetof(Measure, value), scratch);
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(scratch[i] - typical.value);
    double spread = MAD_TO_DEVIATION * measure_median(scratch, count);
    /* Most readings of a noisy value are alike if it is coarse, or stops at zero. */
    if (spread == 0 && count >= LEAST_FOR_QUARTILE)
        spread = QUARTILE_TO_DEVIATION * scratch[(count - 1) * 3 / 4];
    typical.noise = fmax(typical.noise, spread);
    return typical;
}

static int compare_kinds(const Measure *left, const Measure *right)
{
    if (left->quantity != right->quantity)
        return g_strcmp0(left->quantity ? left->quantity->name : NULL, right->quantity ? right->quantity->name : NULL);
    return COMPARE((uintptr_t)left->family, (uintptr_t)right->family);
}

bool measure_is_like(const Measure *left, const Measure *right)
{
    return compare_kinds(left, right) == 0;
}

static int compare_measures(const void *left, const void *right)
{
    const Measure *a = left, *b = right;
    int order = compare_kinds(a, b);
    return order                          ? order
           : a->satellite != b->satellite ? a->satellite - b->satellite
                                          : COMPARE(a->sequence, b->sequence);
}

static int compare_values(const void *left, const void *right)
{
    return COMPARE(((const Measure *)left)->value, ((const Measure *)right)->value);
}

static void add(const RunSummary *summary, GArray *measures, Measure measure)
{
    measure.family = summary->facts->satellites[measure.satellite].commands;
    if (!measure.quantity || !measure.quantity->free_running)
        g_array_append_val(measures, measure);
}

/* A step that took several packets may have ended on a ramp, where each packet shows another value. */
static double blur_of(const AttemptSummary *attempt, const Part *part)
{
    if (!isnan(part->movement))
        return 2 * part->movement;
    bool waited = attempt->blind > 0 && attempt->seconds > 1.5 * attempt->blind;
    return waited ? 2 * part->travel * attempt->blind / attempt->seconds : 0;
}

static void add_attempt(const RunSummary *summary, GArray *measures, const AttemptSummary *attempt)
{
    double earliest = isnan(attempt->blind) ? 0 : fmax(attempt->seconds - attempt->blind, 0);
    if (attempt->sent)
        add(summary, measures,
            (Measure){
                .satellite = attempt->satellite, .attempt = attempt, .value = attempt->seconds, .earliest = earliest});
    for (uint32_t i = 0; i < attempt->part_count; i++) {
        const Part *part = &g_array_index(summary->parts, Part, attempt->first_part + i);
        if (part->quantity)
            add(summary, measures,
                (Measure){part->quantity, attempt->satellite, .attempt = attempt, .value = part->value,
                          .room = part->room, .blur = blur_of(attempt, part), .resolution = part->resolution,
                          .sequence = part->sequence, .round = attempt->round});
    }
}

GArray *measures_of_rounds(const RunSummary *summary, const StepSummary *step)
{
    GArray *measures = g_array_new(FALSE, FALSE, sizeof(Measure));
    for (size_t i = 0; i < step->attempt_count; i++) {
        if (step->attempts[i]->verdict == VERDICT_PASS)
            add_attempt(summary, measures, step->attempts[i]);
    }
    for (guint i = 0; step->samples && i < step->samples->len; i++) {
        const Sample *sample = &g_array_index(step->samples, Sample, i);
        if (sample->quantity)
            add(summary, measures,
                (Measure){sample->quantity, sample->satellite, .value = sample->value, .resolution = sample->resolution,
                          .sequence = sample->sequence, .round = sample->round});
    }
    g_array_sort(measures, compare_measures);
    return measures;
}

GArray *measures_of(const RunSummary *summary, const StepSummary *step)
{
    GArray *measures = measures_of_rounds(summary, step);

    Measure *all = (Measure *)measures->data;
    guint count = 0;
    for (guint first = 0, end = 0; first < measures->len; first = end) {
        while (end < measures->len && all[end].satellite == all[first].satellite &&
               measure_is_like(&all[first], &all[end]))
            end++;
        qsort(&all[first], end - first, sizeof *all, compare_values);
        all[count++] = measure_typical(&all[first], end - first);
    }
    return g_array_set_size(measures, count);
}

void measures_number_repeats(Measure *measures, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        if (i && measures[i].satellite != measures[i - 1].satellite)
            g_hash_table_remove_all(seen);
        guint repeats = GPOINTER_TO_UINT(g_hash_table_lookup(seen, GUINT_TO_POINTER(measures[i].round)));
        g_hash_table_insert(seen, GUINT_TO_POINTER(measures[i].round), GUINT_TO_POINTER(repeats + 1));
        measures[i].round += repeats * 0x9E3779B1U;
    }
}

double measure_resolution(const Measure *measure)
{
    if (!measure->quantity)
        return fmax(SHARE_OF_TIME * measure->value, LEAST_SECONDS);
    /* A generous criterion says little about what matters, unless there is nothing else to go by. */
    double size = fabs(measure->value);
    double scale = size < SHARE_NEAR_ZERO * measure->room ? measure->room : fmin(measure->room, size);
    return fmax(SHARE_OF_VALUE * size, SHARE_OF_ROOM * scale);
}

bool measure_differs(const Measure *measure, const Measure *typical, double deviations)
{
    double distance = fabs(measure->value - typical->value);
    /* A raw reading flickers by a count. */
    bool flicker = isnan(measure->resolution) ? distance <= 1 && measure->value == rint(measure->value)
                                              : distance < 1.5 * measure->resolution;
    return !flicker && distance > deviations * typical->noise && distance > fmin(measure->blur, typical->blur);
}

bool measure_stands_apart(const Measure *measure, const Measure *typical, double deviations)
{
    double distance = fabs(measure->value - typical->value);
    if (measure->quantity)
        return distance > measure_resolution(typical) && measure_differs(measure, typical, deviations);
    /* Where in its period the telemetry happened to be must not decide. */
    const Measure *quick = measure->value < typical->value ? measure : typical;
    const Measure *slow = quick == measure ? typical : measure;
    return distance > deviations * typical->noise && slow->earliest - quick->value > measure_resolution(quick);
}

const char *measure_name(const Measure *measure)
{
    return measure->quantity ? measure->quantity->name : _("response time");
}

char *measure_text(const Measure *measure)
{
    if (!measure->quantity)
        return g_strdup(words_span(measure->value * NANOS_PER_SECOND).text);
    const char *unit = measure->quantity->unit;
    return g_strconcat(words_number(measure->value).text, *unit ? " " : "", unit, NULL);
}
