/* From raw values to converted ones and to labels. */
#include "dictionary/conversion_private.h"
#include "plugin/convert.h"

#include <float.h>
#include <math.h>
#include <string.h>

ConversionKind conversion_kind(const Conversion *conversion)
{
    return conversion ? conversion->kind : CONVERSION_NONE;
}

static bool is_unwieldy(Value value)
{
    const int most_written_digits = 25;
    return value.kind == VALUE_REAL && decimal_width(value.digits) > most_written_digits;
}

/* Nobody writes 38 digits, so the nearest double takes their place, provided that the next raw value, which is
 * `slope` times the raw values' spacing away, still gives a different one. */
static Value shorten(Value value, Value raw, double slope)
{
    /* Only a 32-bit float comes with digits. */
    double spacing = raw.kind == VALUE_INTEGER ? 1 : fabs(raw.real) * (raw.digits ? FLT_EPSILON / 16 : 0);
    return fabs(slope) * spacing > fabs(value.real) * 16 * DBL_EPSILON ? value_real(value.real) : value;
}

static double poly_slope(const Conversion *poly, double x)
{
    double slope = 0;
    for (size_t power = poly->count - 1; power > 0; power--)
        slope = slope * x + (double)power * poly->rough_terms[power];
    return slope;
}

static Value apply_poly(const Conversion *poly, Value raw)
{
    Decimal x, sum = poly->terms[poly->count - 1];
    if (!decimal_from_value(raw, &x))
        return value_is_nan(raw) ? raw : value_real(rough_poly(poly->rough_terms, poly->count, raw.real));
    for (size_t power = poly->count - 1; power--;)
        sum = decimal_add(decimal_multiply(sum, x), poly->terms[power]);
    Value value = value_decimal(sum.digits, sum.exponent);
    return is_unwieldy(value) ? shorten(value, raw, poly_slope(poly, value_to_double(raw))) : value;
}

static Value apply_table(const Conversion *table, Value raw)
{
    const TablePoint *low = table->points, *high = low + table->count - 1;
    if (value_compare(low->raw, raw) > ORDER_EQUAL || value_compare(raw, high->raw) > ORDER_EQUAL)
        return value_real(NAN);
    while (high - low > 1) {
        const TablePoint *middle = low + (high - low) / 2;
        *(value_compare(raw, middle->raw) == ORDER_LESS ? &high : &low) = middle;
    }
    Value rise = value_subtract(high->value, low->value), run = value_subtract(high->raw, low->raw);
    Value value = value_add(low->value, value_divide(value_multiply(value_subtract(raw, low->raw), rise), run));
    return is_unwieldy(value) ? shorten(value, raw, value_to_double(rise) / value_to_double(run)) : value;
}

Value conversion_apply(const Conversion *conversion, Value raw, GError **error)
{
    Value value;
    switch (raw.kind == VALUE_NONE ? CONVERSION_NONE : conversion_kind(conversion)) {
    case CONVERSION_POLY:
        return apply_poly(conversion, raw);
    case CONVERSION_TABLE:
        return apply_table(conversion, raw);
    case CONVERSION_PLUGIN:
        return plugin_convert(conversion->plugin, raw, &value, error) ? value : value_real(NAN);
    default:
        return raw;
    }
}

const char *conversion_keep_fault(const Conversion *conversion, const char *text)
{
    const char *whole_end;
    g_utf8_validate_len(text, MIN(strlen(text), FAULT_SIZE - 1), &whole_end);
    g_strlcpy(conversion->fault, text, whole_end - text + 1);
    return conversion->fault;
}

const Label *conversion_labels(const Conversion *conversion, size_t *count)
{
    bool is_enum = conversion && conversion->kind == CONVERSION_ENUM;
    *count = is_enum ? conversion->count : 0;
    return is_enum ? conversion->labels : NULL;
}

const char *conversion_label(const Conversion *conversion, Value raw)
{
    size_t low = 0, high;
    const Label *labels = conversion_labels(conversion, &high);
    Wide number;
    if (!labels || !value_to_integer(raw, &number))
        return NULL;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (number < labels[middle].low)
            high = middle;
        else if (number > labels[middle].high)
            low = middle + 1;
        else
            return labels[middle].name;
    }
    return NULL;
}

const Label *conversion_find_label(const Conversion *conversion, const char *name)
{
    size_t count;
    const Label *labels = conversion_labels(conversion, &count), *alike = NULL;
    if (!labels)
        return NULL;
    if (conversion->by_name) {
        const Label *first = g_hash_table_lookup(conversion->by_name, name);
        if (!first || !strcmp(first->name, name))
            return first;
    }
    bool ambiguous = false;
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(labels[i].name, name))
            return &labels[i];
        if (!g_ascii_strcasecmp(labels[i].name, name)) {
            alike = alike ? alike : &labels[i];
            ambiguous |= alike->name != labels[i].name;
        }
    }
    return ambiguous ? NULL : alike;
}

const char *conversion_label_hint(const Conversion *conversion, Input *input, const char *wrong)
{
    size_t count;
    const Label *labels = conversion_labels(conversion, &count);
    Hint hint = hint_start(input, wrong);
    for (size_t i = 0; i < count && hint_offer(&hint, labels[i].name); i++) {
    }
    return hint_text(&hint);
}
