#include "past/thinned.h"

#include "codec/words.h"

#include <math.h>

enum { FIRST, LEAST, GREATEST, LAST, KEPT_COUNT };

typedef struct {
    int64_t number;
    size_t count; /* of its values */
    PastPoint kept[KEPT_COUNT];
    size_t turns[KEPT_COUNT];
    bool break_before, break_after;
} Slice;

typedef struct {
    GArray *thinned, *slices; /* both by the series' index */
    Nanos from, width;
} Thinning;

static void end_slice(Slice *slice, GArray *points)
{
    if (!slice->count)
        return;
    if (slice->break_before && points->len)
        g_array_append_val(points, ((PastPoint){g_array_index(points, PastPoint, points->len - 1).at, NAN}));
    bool falls = slice->turns[GREATEST] < slice->turns[LEAST];
    const int order[] = {FIRST, falls ? GREATEST : LEAST, falls ? LEAST : GREATEST, LAST};
    for (size_t i = 0; i < KEPT_COUNT; i++)
        if (i == 0 || slice->turns[order[i]] != slice->turns[order[i - 1]])
            g_array_append_val(points, slice->kept[order[i]]);
    *slice = (Slice){.break_after = slice->break_after};
}

/* A break within a slice is too narrow to see, and there may be any number of them. It shows at the slice's end. */
static void take(void *context, const PastValue *value)
{
    Thinning *thinning = context;
    size_t index = value->series->index;
    if (index == thinning->thinned->len) {
        ThinnedSeries series = {value->series, value->parameter, g_array_new(FALSE, FALSE, sizeof(PastPoint))};
        g_array_append_val(thinning->thinned, series);
        g_array_set_size(thinning->slices, index + 1);
    }
    Slice *slice = &g_array_index(thinning->slices, Slice, index);
    PastPoint point = {value->at, value_to_double(value->reading.value)};
    int64_t number = (value->at - thinning->from) / thinning->width;
    slice->break_after |= value->after_break || !isfinite(point.value);
    if (!isfinite(point.value))
        return;
    if (number > slice->number)
        end_slice(slice, g_array_index(thinning->thinned, ThinnedSeries, index).points);
    if (!slice->count)
        *slice = (Slice){number, .break_before = slice->break_after};
    const bool replaces[] = {false, point.value<slice->kept[LEAST].value, point.value> slice->kept[GREATEST].value,
                             true};
    for (size_t i = 0; i < KEPT_COUNT; i++)
        if (!slice->count || replaces[i]) {
            slice->kept[i] = point;
            slice->turns[i] = slice->count;
        }
    slice->count++;
}

static void series_clear(void *series)
{
    g_array_unref(((ThinnedSeries *)series)->points);
}

GArray *past_thin(Past *past, Nanos from, Nanos to, size_t slices)
{
    g_autoptr(GArray) open = g_array_new(FALSE, TRUE, sizeof(Slice));
    Thinning thinning = {g_array_new(FALSE, FALSE, sizeof(ThinnedSeries)), open, from,
                         MAX(to - from, 0) / (Nanos)slices + 1};
    g_array_set_clear_func(thinning.thinned, series_clear);
    past_read(past, take, &thinning);
    for (guint i = 0; i < open->len; i++)
        end_slice(&g_array_index(open, Slice, i), g_array_index(thinning.thinned, ThinnedSeries, i).points);
    return thinning.thinned;
}

static json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *series_json(const ThinnedSeries *thinned)
{
    json_t *points = json_array(), *labels = json_object();
    const Conversion *conversion = thinned->parameter->conversion;
    for (guint i = 0; i < thinned->points->len; i++) {
        PastPoint point = g_array_index(thinned->points, PastPoint, i);
        json_array_append_new(points, json_pack("[Io]", (json_int_t)(point.at / NANOS_PER_MILLI),
                                                isnan(point.value) ? json_null() : json_real(point.value)));
        const char *label = conversion && fabs(point.value) < 1e20
                                ? conversion_label(conversion, value_integer((Wide)point.value))
                                : NULL;
        if (label)
            json_object_set_new(labels, words_integer((Wide)point.value).text, text_json(label));
    }
    const PastSeries *series = thinned->series;
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "satellite", text_json(series->satellite), "link",
                     text_json(series->link), "parameter", text_json(series->name), "asked", text_json(series->asked),
                     "unit", text_json(thinned->parameter->unit), "labels", labels, "points", points);
}

json_t *past_json(const Past *past, const GArray *thinned, Nanos from, Nanos to)
{
    json_t *series = json_array(), *notes = json_array();
    for (guint i = 0; i < thinned->len; i++)
        json_array_append_new(series, series_json(&g_array_index(thinned, ThinnedSeries, i)));
    for (guint i = 0; i < past_notes(past)->len; i++)
        json_array_append_new(notes, text_json(past_notes(past)->pdata[i]));
    return json_pack("{s:I, s:I, s:o, s:o}", "from", (json_int_t)(from / NANOS_PER_MILLI), "to",
                     (json_int_t)(to / NANOS_PER_MILLI), "notes", notes, "series", series);
}
