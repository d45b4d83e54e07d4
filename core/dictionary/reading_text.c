#include "dictionary/reading_text.h"

#include <math.h>

char *reading_describe(const Parameter *parameter, Value value, const double *bounds, size_t count)
{
    Value rounded = value_round_for_people(value);
    double exact = value_to_double(value), shown = value_to_double(rounded);
    for (size_t i = 0; i < count; i++) {
        if (bounds[i] >= fmin(exact, shown) && bounds[i] <= fmax(exact, shown))
            rounded = value;
    }
    return parameter_describe_value(parameter, rounded);
}

char *reading_labels(const Parameter *parameter, const double *values, size_t count)
{
    if (conversion_kind(parameter->conversion) != CONVERSION_ENUM)
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (first < i && values[first] != values[i])
            first++;
        const char *label = conversion_label(parameter->conversion, value_integer((Wide)values[i]));
        if (label && first == i)
            g_string_append_printf(text, "%s%.0f=%s", text->len ? "|" : "", values[i], label);
    }
    return g_string_free(text, !text->len);
}

double reading_resolution(const Parameter *parameter, Reading reading)
{
    if (reading.raw.kind != VALUE_INTEGER)
        return 0;
    /* A plugin is asked only about values that came. */
    if (conversion_kind(parameter->conversion) == CONVERSION_PLUGIN)
        return NAN;
    Value next = value_integer(reading.raw.integer + (reading.raw.integer > 0 ? -1 : 1));
    return fabs(value_to_double(conversion_apply(parameter->conversion, next, NULL)) - value_to_double(reading.value));
}
