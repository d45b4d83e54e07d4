#include "report/compare_texts.h"

#include "report/measurements.h"

#include <math.h>

typedef struct {
    RunSummary *summary;
    GHashTable *steps, *texts; /* the first by place and command */
} TextReader;

static void seen_text_free(void *seen)
{
    g_free(((SeenText *)seen)->text);
    g_free(seen);
}

const SeenText *seen_text_find(const GPtrArray *texts, int satellite, const char *parameter)
{
    for (guint i = texts ? texts->len : 0; i-- > 0;) {
        const SeenText *seen = texts->pdata[i];
        if (seen->satellite == satellite && g_str_equal(seen->parameter, parameter))
            return seen;
    }
    return NULL;
}

static char *step_key(const char *place, const char *command)
{
    return g_strconcat(place ? place : "", "\n", command, NULL);
}

static void take(void *context, const Measurement *measurement)
{
    const TextReader *reader = context;
    const char *const *cells = measurement->cells, *value = cells[MEASUREMENT_VALUE];
    if (!value || !cells[MEASUREMENT_PARAMETER] || (!isnan(measurement->number) && value_parse(value, &(Value){0})))
        return;
    g_autofree char *key = step_key(cells[MEASUREMENT_PLACE], cells[MEASUREMENT_COMMAND]);
    void *step = g_hash_table_lookup(reader->steps, key);
    if (!g_hash_table_contains(reader->texts, step))
        g_hash_table_insert(reader->texts, step, g_ptr_array_new_with_free_func(seen_text_free));
    GPtrArray *texts = g_hash_table_lookup(reader->texts, step);
    SeenText *seen = (SeenText *)seen_text_find(texts, measurement->satellite, cells[MEASUREMENT_PARAMETER]);
    g_autofree char *quoted = g_strdup_printf("\"%s\"", value);
    if (!seen) {
        seen = g_new(SeenText, 1);
        *seen = (SeenText){measurement->satellite,
                           g_string_chunk_insert_const(reader->summary->texts, cells[MEASUREMENT_PARAMETER]),
                           g_steal_pointer(&quoted)};
        g_ptr_array_add(texts, seen);
    } else if (!g_str_has_suffix(seen->text, quoted)) {
        g_autofree char *earlier = seen->text;
        seen->text = g_strconcat(earlier, ", ", quoted, NULL);
    }
}

GHashTable *seen_texts_read(RunSummary *summary)
{
    g_autoptr(GHashTable) steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < summary->steps->len; i++) {
        StepSummary *step = summary->steps->pdata[i];
        g_hash_table_insert(steps, step_key(step->place, step->command), step);
    }
    TextReader reader = {summary, steps, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    measurements_each(summary, take, &reader);
    return reader.texts;
}
