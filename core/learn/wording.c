#include "learn/wording.h"

#include "input/csv_out.h"

#include <math.h>
#include <string.h>

enum { LONGEST_CONSTANT = 32 };

static bool is_printable(Bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (g_ascii_iscntrl(text.data[i]))
            return false;
    return g_utf8_validate_len((const char *)text.data, text.size, NULL);
}

char *wording_constant(const Parameter *parameter, Reading reading)
{
    Value value = reading.value;
    if (reading.label && !strchr("@$", reading.label[0]))
        return g_strdup(reading.label);
    if (value_is_number(value))
        return isfinite(value_to_double(value)) ? value_to_text(value) : NULL;
    if (value.kind == VALUE_NONE || value.bytes.size > LONGEST_CONSTANT)
        return NULL;
    if (parameter->field.type == FIELD_BYTES) {
        GString *hex = g_string_new(NULL);
        csv_append_hex(hex, value.bytes);
        return g_string_free(hex, !value.bytes.size);
    }
    if (!is_printable(value.bytes))
        return NULL;
    g_autofree char *text = g_strndup(value.bytes.size ? (const char *)value.bytes.data : "", value.bytes.size);
    bool plain = g_ascii_isalpha(*text) && g_ascii_isalnum(text[value.bytes.size - 1]);
    return plain ? g_steal_pointer(&text) : g_strconcat("\"", text, "\"", NULL);
}

static bool names_are_akin(const char *first, const char *second)
{
    return strcasestr(first, second) || strcasestr(second, first);
}

static bool argument_fits(const Parameter *parameter, Reading reading, Band band, const Sent *sent, size_t index)
{
    const Argument *argument = &sent->command->arguments.items[index];
    const char *label = conversion_label(argument->conversion, sent->encoded->raws[index]);
    const Label *own = label ? conversion_find_label(parameter->conversion, label) : NULL;
    Value value = (label ? sent->encoded->raws : sent->encoded->values)[index];
    if (value_compare(argument->min, argument->max) == ORDER_EQUAL)
        return false;
    if (own)
        return own->name == reading.label;
    return value_compare(value, reading.value) == ORDER_EQUAL || band_holds(band, value_to_double(value));
}

char *wording_argument(const Parameter *parameter, Reading reading, Band band, const Sent *sent)
{
    const char *best = NULL;
    for (size_t i = 0; sent->command && i < sent->command->arguments.count; i++) {
        const char *name = sent->command->arguments.items[i].name;
        if (argument_fits(parameter, reading, band, sent, i) && (!best || names_are_akin(name, parameter->name)))
            best = name;
    }
    return best ? g_strconcat("$", best, NULL) : NULL;
}

char *wording_band(Band band)
{
    g_autofree char *low = value_to_text(value_real(band.low)), *high = value_to_text(value_real(band.high));
    return g_strconcat(low, "|", high, NULL);
}

/* To the nearest tenth or so of `width`, as a person would write it. */
static double round_for(const Parameter *parameter, double number, double width)
{
    int exponent = (int)floor(log10(width)) - 1;
    if (field_is_integer(&parameter->field) && !parameter->conversion)
        exponent = MAX(exponent, 0);
    return value_to_double(value_decimal((Wide)round(number / pow(10, exponent)), exponent));
}

static void clear_wording(void *wording)
{
    g_free(((Wording *)wording)->value);
    g_free(((Wording *)wording)->tolerance);
}

static void add(GArray *wordings, bool first, Wording wording)
{
    if (wording.value || wording.method == METHOD_CHANGED)
        g_array_insert_val(wordings, first ? 0 : wordings->len, wording);
}

static void add_band(GArray *wordings, const Trace *trace, const Change *change, const Sent *sent)
{
    const Parameter *parameter = trace->parameter;
    Reading reading = trace_reading(trace, change->shape == SHAPE_PULSE ? change->arrival : trace->count - 1);
    Band band = trace_convert(trace, (Band){change->band.low, change->band.high});
    double width = band_width(band);
    if (!isfinite(width) || width <= 0 || !band_holds(band, value_to_double(reading.value)))
        return;
    Band rounded = {round_for(parameter, band.low, width), round_for(parameter, band.high, width)};
    add(wordings, false, (Wording){METHOD_BETWEEN, wording_band(rounded), .band = rounded});
    if (change->exact)
        return;
    Band middle = {band.low + width / 4, band.high - width / 4};
    char *argument = wording_argument(parameter, reading, middle, sent);
    if (argument)
        add(wordings, true,
            (Wording){METHOD_EQ, argument, value_to_text(value_real(round_for(parameter, width / 2, width / 2))),
                      .follows = true});
}

/* A flag that goes to 1 when an argument is 1 need not follow it. */
static void add_followers(GArray *wordings, const Parameter *parameter, Reading reading, const Sent *sent)
{
    char *argument = wording_argument(parameter, reading, (Band){NAN, NAN}, sent);
    double number = value_to_double(reading.value);
    bool telling = !(number == 0 || number == 1);
    if (argument)
        add(wordings,
            names_are_akin(argument + 1, parameter->name) || reading.label ||
                (telling && !parameter_sounds_like_counter(parameter)),
            (Wording){METHOD_EQ, argument, .follows = true});
    if (!reading.label && value_compare(reading.value, value_integer(sent->sequence)) == ORDER_EQUAL &&
        parameter->field.type == FIELD_UINT)
        add(wordings, strcasestr(parameter->name, "seq") || sent->sequence > UINT8_MAX,
            (Wording){METHOD_EQ, g_strdup("$sequence"), .follows = true});
}

/* As `inc` or `dec`. A counter takes the shorter way round. */
static void add_move(GArray *wordings, const Trace *trace, const Change *change)
{
    const Parameter *parameter = trace->parameter;
    Reading from = trace_reading(trace, 0), to = trace_reading(trace, change->arrival);
    Wide step = to.raw.integer - from.raw.integer, range = (Wide)1 << parameter->field.bit_length;
    if (parameter->field.type == FIELD_COUNTER && ABS(step) > range / 2)
        step += step < 0 ? range : -range;
    bool runs = change->shape == SHAPE_RUN, reset = to.raw.integer == 0 && step != 1;
    Wide reached = from.raw.integer + (!runs ? step : step > 0 ? 1 : -1);
    Value amount = value_subtract(conversion_apply(parameter->conversion, value_integer(reached), NULL), from.value);
    if (value_is_nan(amount))
        return;
    bool up = value_to_double(amount) > 0;
    Method method = runs ? (up ? METHOD_INC_MIN : METHOD_DEC_MIN) : up ? METHOD_INC : METHOD_DEC;
    bool counts = change->shape != SHAPE_STATE || (step == 1 && from.raw.integer >= 16);
    add(wordings, counts && !reset, (Wording){method, .value = value_to_text(value_abs(amount))});
    if (method == METHOD_INC && !reset && change->shape == SHAPE_COUNT && !parameter->conversion)
        add(wordings, false, (Wording){METHOD_INC_MIN, .value = g_strdup("1")});
}

GArray *wordings_of(const Trace *trace, const Change *change, const Sent *sent)
{
    const Parameter *parameter = trace->parameter;
    GArray *wordings = g_array_new(FALSE, FALSE, sizeof(Wording));
    g_array_set_clear_func(wordings, clear_wording);
    Reading reading = trace_reading(trace, change->arrival);
    bool counts = change->shape == SHAPE_COUNT || change->shape == SHAPE_RUN;
    if (change->exact && (!counts || reading.raw.integer == 0))
        add(wordings, false, (Wording){METHOD_EQ, .value = wording_constant(parameter, reading)});
    if (isfinite(change->band.low))
        add_band(wordings, trace, change, sent);
    bool is_plain = field_is_integer(&parameter->field) && !parameter->conversion && parameter->field.bit_length > 1;
    if (counts || (change->shape == SHAPE_STATE && is_plain))
        add_move(wordings, trace, change);
    if (change->exact)
        add_followers(wordings, parameter, reading, sent);
    if (change->shape == SHAPE_STATE && !field_is_number(&parameter->field))
        add(wordings, false, (Wording){.method = METHOD_CHANGED});
    return wordings;
}
