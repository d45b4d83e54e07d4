/* Limits and single values of an item. */
#include "import/meaning.h"
#include "input/csv_out.h"
#include "input/text.h"

#include <math.h>
#include <string.h>

bool item_is_calibrated(const Item *item)
{
    return item->conversion && conversion_kind(item->parsed) != CONVERSION_ENUM;
}

void item_add_bounds(Import *import, Item *item, Place place, Bounds bounds)
{
    const char *flaw = item->unconverted      ? _("its conversion is lost")
                       : item_is_number(item) ? NULL
                                              : _("it is not a number");
    if (bounds.set && !*import_name_as_read(import, bounds.set))
        flaw = _("their set has no name");
    Value below = value_none();
    for (int i = 0; i < BOUND_COUNT; i++) {
        if (value_compare(bounds.values[i], below) == ORDER_LESS || value_is_nan(bounds.values[i]))
            flaw = _("they do not rise from red_low to red_high");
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
                         _("a fractional value exactly at a limit is out of limits there, but not in satrun"));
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

void item_limit_states(Import *import, Item *item, Place place, const GArray *states)
{
    Bounds bounds = {0};
    if (bound_level(states, LEVEL_GREEN, &bounds.values[YELLOW_LOW], &bounds.values[YELLOW_HIGH]) &&
        bound_level(states, LEVEL_YELLOW, &bounds.values[RED_LOW], &bounds.values[RED_HIGH])) {
        if (bounds.values[YELLOW_LOW].kind != VALUE_NONE || bounds.values[YELLOW_HIGH].kind != VALUE_NONE)
            item_add_bounds(import, item, place, bounds);
    } else {
        import_lose(import, place, "the alarms on the states of %s are left out: the good states form no range",
                    item->name);
    }
}

static bool is_one_number(const Item *item, const Label *label)
{
    size_t count;
    const Label *labels = conversion_labels(item->parsed, &count);
    for (const Label *later = label + 1; later < labels + count; later++)
        if (later->name == label->name)
            return false;
    return label->low == label->high;
}

Value item_raw(Import *import, const Item *item, const char *text)
{
    Value raw = value_none();
    const Label *label = conversion_find_label(item->parsed, text);
    if (label)
        return is_one_number(item, label) ? value_integer(label->low) : raw;
    if (item->unconverted)
        return raw;
    Item as_argument = *item;
    as_argument.least = as_argument.most = NULL;
    as_argument.fallback = text;
    as_argument.conversion = item_is_calibrated(item) ? item->conversion : NULL;
    return item_try_as_argument(import, &as_argument, &raw) ? value_none() : raw;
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
    g_autoptr(GString) text = g_string_new(NULL);
    csv_append_hex(text, bytes);
    return import_copy(import, text->str, text->len);
}
