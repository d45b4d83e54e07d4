/* XTCE's enumerations and booleans, with the alarms on their labels. */
#include "import/xtce/xtce.h"

/* Numbers without a label have the alarm's default level. `states` are in order. */
static void limit_unlabelled(Import *import, Item *item, const Element *alarm, GArray *states)
{
    Level level = xtce_level(xml_attribute_or(alarm, "defaultAlarmLevel", "normal"));
    if (level == LEVEL_GREEN || !states->len || conversion_kind(item->parsed) != CONVERSION_ENUM)
        return;
    const State *all = (const State *)states->data;
    for (guint i = 1; i < states->len; i++)
        if (all[i].low > all[i - 1].high + 1 && MAX(all[i].level, all[i - 1].level) < level)
            import_lose(import, alarm->place, "numbers between the labels of %s do not get its defaultAlarmLevel",
                        item->name);
    State below = {.level = MAX(level, all[0].level)}, above = {.level = MAX(level, all[states->len - 1].level)};
    g_array_append_vals(g_array_prepend_vals(states, &below, 1), &above, 1);
    item->bounds = NULL;
    item_limit_states(import, item, alarm->place, states);
}

static void read_enumeration(Xtce *xtce, Element *type, const Element *list, Item *item)
{
    const Element *alarm = xtce_alarm(xtce, type);
    g_autoptr(GHashTable) levels = g_hash_table_new(g_str_hash, g_str_equal);
    XML_EACH (each, xml_child(alarm, "EnumerationAlarmList"), "EnumerationAlarm")
        g_hash_table_insert(
            levels, (char *)xml_attribute_or(each, "enumerationLabel", xml_attribute_or(each, "enumerationValue", "")),
            (char *)xml_attribute_or(each, "alarmLevel", "normal"));
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(State));
    XML_EACH (node, list, "Enumeration") {
        State state = {.label = xml_attribute_or(node, "label", ""), .place = node->place};
        const char *level = g_hash_table_lookup(levels, state.label), *number = xml_attribute_or(node, "value", "");
        state.level = xtce_level(level ? level : xml_attribute_or(alarm, "defaultAlarmLevel", "normal"));
        Value low, high;
        if (value_parse(number, &low) && value_parse(xml_attribute_or(node, "maxValue", number), &high) &&
            value_to_integer(low, &state.low) && value_to_integer(high, &state.high))
            g_array_append_val(states, state);
        else
            import_lose(xtce->import, node->place, "the label '%s' of %s is left out: '%s' is no whole number",
                        state.label, item->name, number);
    }
    item_convert_states(xtce->import, item, list->place, states, NULL);
    limit_unlabelled(xtce->import, item, alarm, states);
    if (item->bounds)
        ((Bounds *)item->bounds)->persistence =
            MAX(xtce_integer(xtce, alarm, xml_attribute(alarm, "minViolations"), 1), 1);
}

static void read_boolean(Xtce *xtce, const Element *type, Item *item)
{
    const char *zero = xtce_type_attribute(xtce, type, "zeroStringValue");
    const char *one = xtce_type_attribute(xtce, type, "oneStringValue");
    State other = {1, 1, one ? one : "True", LEVEL_GREEN, type->place};
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(State));
    g_array_append_vals(states, &(State){0, 0, zero ? zero : "False", LEVEL_GREEN, type->place}, 1);
    /* Telemetry is true unless it is 0; a command sends 1. */
    bool only_one = item->length.constant == 1 || xml_is(type, "BooleanArgumentType");
    if (only_one)
        g_array_append_val(states, other);
    item_convert_states(xtce->import, item, type->place, states, only_one ? NULL : &other);
}

void xtce_read_labels(Xtce *xtce, Element *type, Item *item)
{
    const Element *list = xtce_type_child(xtce, type, "EnumerationList");
    if (list)
        read_enumeration(xtce, type, list, item);
    else if (g_str_has_prefix(type->name, "Boolean"))
        read_boolean(xtce, type, item);
}
