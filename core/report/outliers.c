#include "report/outliers.h"

#include "report/format.h"
#include "report/measure.h"

enum { LEAST_FAMILY = 3, SMALL_FAMILY = 5 };

static void outlier_clear(void *outlier)
{
    g_free(((Outlier *)outlier)->step);
    g_free(((Outlier *)outlier)->text);
}

static void find_among(GArray *found, const StepSummary *step, const Measure *measures, size_t count)
{
    Measure typical = measure_typical(measures, count);
    /* A few satellites say little about the spread: they must agree, and the odd one must be farther off. */
    if (count < SMALL_FAMILY && typical.noise > measure_resolution(&typical))
        return;
    double deviations = 5 + 10.0 / (double)(count - 2);
    for (const Measure *measure = measures; measure < measures + count; measure++) {
        if (!measure_stands_apart(measure, &typical, deviations))
            continue;
        g_autofree char *own = measure_text(measure);
        g_autofree char *usual = measure_text(&typical);
        Outlier outlier = {measure->satellite, measure->attempt ? run_summary_key(measure->attempt) : 0,
                           run_summary_step_name(step),
                           g_strdup_printf("%s is %s; the median of %s satellites is %s", measure_name(measure), own,
                                           words_count(count).text, usual)};
        g_array_append_val(found, outlier);
    }
}

GArray *outliers_find(const RunSummary *summary)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Outlier));
    g_array_set_clear_func(found, outlier_clear);
    for (guint i = 0; summary->satellite_count >= LEAST_FAMILY && i < summary->steps->len; i++) {
        const StepSummary *step = summary->steps->pdata[i];
        g_autoptr(GArray) measures = measures_of(summary, step);
        const Measure *all = (const Measure *)measures->data;
        for (guint first = 0, end = 0; first < measures->len; first = end) {
            while (end < measures->len && measure_is_like(&all[first], &all[end]))
                end++;
            if (end - first >= LEAST_FAMILY)
                find_among(found, step, &all[first], end - first);
        }
    }
    return found;
}
