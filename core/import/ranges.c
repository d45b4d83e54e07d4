/* The values that a command's argument may take. */
#include "import/meaning.h"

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
