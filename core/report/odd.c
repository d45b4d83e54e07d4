#include "report/odd.h"

#include "report/measure.h"
#include "report/words.h"

enum { LEAST_FAMILY = 3, SMALL_FAMILY = 5 };

static void oddity_clear(void *oddity)
{
    g_free(((Oddity *)oddity)->step);
    g_free(((Oddity *)oddity)->text);
}

static void find_among(GArray *found, const Step *step, const Measure *measures, size_t count)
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
        Oddity oddity = {measure->satellite, measure->attempt ? digest_key(measure->attempt) : 0,
                         digest_step_name(step),
                         g_strdup_printf("%s is %s; the median of %s satellites is %s", measure_name(measure), own,
                                         words_count(count).text, usual)};
        g_array_append_val(found, oddity);
    }
}

GArray *odd_find(const Digest *digest)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Oddity));
    g_array_set_clear_func(found, oddity_clear);
    for (guint i = 0; digest->unit_count >= LEAST_FAMILY && i < digest->steps->len; i++) {
        const Step *step = digest->steps->pdata[i];
        g_autoptr(GArray) measures = measures_of(digest, step);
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
