/* Limits, ranges and single values of an item. */
#include "dictionary/arguments.h"
#include "import/meaning.h"
#include "input/text.h"

#include <math.h>
#include <string.h>

bool item_is_calibrated(const Item *item)
{
    return item->conversion && conversion_kind(item->parsed) != CONVERSION_ENUM;
}

void item_add_bounds(Import *import, Item *item, Place place, Bounds bounds)
{
    const char *flaw = item->unconverted      ? "its conversion is lost"
                       : item_is_number(item) ? NULL
                                              : "it is not a number";
    Value below = value_none();
    for (int i = 0; i < BOUND_COUNT; i++) {
        if (value_compare(bounds.values[i], below) == ORDER_LESS || value_is_nan(bounds.values[i]))
            flaw = "they do not rise from red_low to red_high";
        below = bounds.values[i].kind == VALUE_NONE ? below : bounds.values[i];
    }
    if (flaw)
        import_lose(import, place, "the limits of %s are left out: %s", item->name, flaw);
    if (flaw || below.kind == VALUE_NONE)
        return;
    Bounds *kept = import_alloc(import, sizeof *kept);
    *kept = bounds;
    kept->persistence = CLAMP(bounds.persistence, 1, INT32_MAX);
    kept->next = item->bounds;
    item->bounds = kept;
}

Value item_exclusive_limit(Import *import, const Item *item, Place place, Value limit, bool is_low)
{
    Wide whole;
    if (!item_is_integer(item) || item_is_calibrated(item))
        import_lose_kind(import, place,
                         "a fractional value exactly at a limit is out of limits there, but not in satrun");
    else if (value_to_integer(limit, &whole))
        return value_integer(is_low ? whole + 1 : whole - 1);
    return limit;
}

/* Sets the bounds that keep the states above `level` out, if they all lie beyond the others. */
static bool bound_level(const GArray *states, Level level, Value *low, Value *high)
{
    const State *all = (const State *)states->data;
    guint first = 0, end = states->len;
    while (first < end && all[first].level > level)
        first++;
    while (end > first && all[end - 1].level > level)
        end--;
    for (guint i = first; i < end; i++)
        if (all[i].level > level)
            return false;
    if (first == end)
        return !states->len;
    *low = first ? value_integer(all[first].low) : value_none();
    *high = end < states->len ? value_integer(all[end - 1].high) : value_none();
    return true;
}

void item_limit_states(Import *import, Item *item, Place place, const GArray *states, int64_t persistence)
{
    Bounds bounds = {.persistence = persistence};
    if (bound_level(states, LEVEL_GREEN, &bounds.values[YELLOW_LOW], &bounds.values[YELLOW_HIGH]) &&
        bound_level(states, LEVEL_YELLOW, &bounds.values[RED_LOW], &bounds.values[RED_HIGH])) {
        if (bounds.values[YELLOW_LOW].kind != VALUE_NONE || bounds.values[YELLOW_HIGH].kind != VALUE_NONE)
            item_add_bounds(import, item, place, bounds);
    } else {
        import_lose(import, place, "the alarms on the states of %s are left out: the good states form no range",
                    item->name);
    }
}

static bool is_within(const GArray *ranges, Wide number)
{
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        if (value_compare(value_integer(number), range->least) != ORDER_LESS &&
            value_compare(value_integer(number), range->most) != ORDER_GREATER)
            return true;
    }
    return false;
}

/* An enum takes only numbers that have a label, so labels can stand for several ranges. */
static GArray *allowed_states(Import *import, const Item *item, Place place, const GArray *ranges)
{
    GArray *states = g_array_new(FALSE, FALSE, sizeof(State));
    size_t count = 0;
    const Label *labels = conversion_labels(item->parsed, &count);
    for (size_t i = 0; i < count; i++)
        if (is_within(ranges, labels[i].low) && is_within(ranges, labels[i].high))
            g_array_append_vals(states, &(State){labels[i].low, labels[i].high, labels[i].name, LEVEL_GREEN, place}, 1);
    for (guint i = 0; !item->conversion && item_is_integer(item) && i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        State state = {.place = place};
        if (!value_to_integer(range->least, &state.low) || !value_to_integer(range->most, &state.high))
            return g_array_set_size(states, 0);
        state.label = import_number(import, range->least);
        if (state.high != state.low)
            state.label = import_text(import, "%s to %s", state.label, import_number(import, range->most));
        g_array_append_val(states, state);
    }
    return states;
}

void item_restrict(Import *import, Item *item, Place place, const GArray *ranges)
{
    if (!ranges->len || item->unconverted)
        return;
    if (ranges->len > 1 || conversion_kind(item->parsed) == CONVERSION_ENUM) {
        g_autoptr(GArray) states = allowed_states(import, item, place, ranges);
        if (states->len) {
            item->conversion = NULL;
            item_convert_states(import, item, place, states, NULL);
            return;
        }
    }
    if (ranges->len > 1)
        import_lose(import, place, "%s takes only the first of its %u ranges", item->name, ranges->len);
    const Range *range = (const Range *)ranges->data;
    item->least = range->least.kind == VALUE_NONE ? NULL : import_number(import, range->least);
    item->most = range->most.kind == VALUE_NONE ? NULL : import_number(import, range->most);
}

const char *item_try_as_argument(Import *import, const Item *item, Value *fallback_raw)
{
    static const Column COLUMNS[] = {ARGUMENT_COLUMNS};
    Field field = item_field(item);
    char length[VALUE_NUMBER_SIZE] = "";
    if (field.bit_length)
        value_format_number(value_integer(field.bit_length), length);
    const char *texts[] = {
        "value",     "0",        length,        FIELD_TYPE_NAMES[item->type], FIELD_ORDER_NAMES[item->order], NULL,
        item->least, item->most, item->fallback};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        texts[i] = texts[i] ? texts[i] : "";
    if (item->conversion && !item->parsed)
        return "its conversion has no inverse";
    texts[5] = item->conversion ? item->conversion : "";
    Argument argument;
    argument_from_row(&(Row){.input = import->trial, .columns = COLUMNS, .texts = texts}, NULL, &argument);
    *fallback_raw = argument.fallback_raw;
    return argument.faulty ? import_trial_fault(import) : NULL;
}

Value item_raw(Import *import, const Item *item, const char *text)
{
    Value raw = value_none();
    const Label *label = conversion_find_label(item->parsed, text);
    if (label)
        return label->low == label->high ? value_integer(label->low) : raw;
    if (item->unconverted)
        return raw;
    Item trial = *item;
    trial.least = trial.most = NULL;
    trial.fallback = text;
    trial.conversion = item_is_calibrated(item) ? item->conversion : NULL;
    return item_try_as_argument(import, &trial, &raw) ? value_none() : raw;
}

Value item_converted(const Item *item, Value raw)
{
    Value value = item->conversion && !item->parsed ? value_none() : conversion_apply(item->parsed, raw, NULL);
    return isfinite(value_to_double(value)) ? value : value_none();
}

bool item_falls(const Item *item, Value raw)
{
    Value one = value_integer(1), here = item_converted(item, raw);
    return value_compare(here, item_converted(item, value_add(raw, one))) == ORDER_GREATER ||
           value_compare(here, item_converted(item, value_subtract(raw, one))) == ORDER_LESS;
}

const char *item_converted_text(Import *import, const Item *item, const char *raw)
{
    Value value;
    if (!raw || !item_is_number(item))
        return raw;
    if (!value_parse(raw, &value) || (value = item_converted(item, value)).kind == VALUE_NONE)
        return NULL;
    const Label *label = conversion_find_label(item->parsed, conversion_label(item->parsed, value) ?: "");
    bool stands_for_it = label && label->low == label->high && label->low == value.integer;
    return stands_for_it ? label->name : import_number(import, value);
}

const char *import_hex(Import *import, Bytes bytes)
{
    g_autoptr(GString) text = g_string_new(bytes.size == 1 ? "0x" : "");
    text_append_hex(text, bytes);
    return import_copy(import, text->str, text->len);
}
