/* XTCE's alarm ranges, and the valid ranges of arguments. */
#include "import/xtce/xtce.h"

#include <math.h>

Level xtce_level(const char *name)
{
    if (g_ascii_strcasecmp(name, "normal") == 0)
        return LEVEL_GREEN;
    return g_ascii_strcasecmp(name, "watch") == 0 || g_ascii_strcasecmp(name, "warning") == 0 ? LEVEL_YELLOW
                                                                                              : LEVEL_RED;
}

/* No value if the range is open at that end. */
static Value read_end(Xtce *xtce, const Element *range, bool is_low, bool *exclusive)
{
    const char *included = xml_attribute(range, is_low ? "minInclusive" : "maxInclusive");
    const char *text = included ? included : xml_attribute(range, is_low ? "minExclusive" : "maxExclusive");
    Value value = value_none();
    *exclusive = false;
    if (!text || isinf(g_ascii_strtod(text, NULL)))
        return value;
    if (value_parse(text, &value))
        *exclusive = !included;
    else
        input_fault(xtce->import->input, range->place, "%s: '%s' is not a number", range->name, text);
    return value;
}

/* A range holds the values that do not raise its alarm. */
static void read_alarm_range(Xtce *xtce, const Element *ranges, const char *const *names, const Item *item, Value *low,
                             Value *high)
{
    const Element *range = NULL;
    for (; *names && !range; names++)
        range = xml_child(ranges, *names);
    for (int is_low = 0; range && is_low <= 1; is_low++) {
        bool exclusive;
        Value end = read_end(xtce, range, is_low, &exclusive);
        *(is_low ? low : high) = exclusive ? item_exclusive_limit(xtce->import, item, range->place, end, is_low) : end;
    }
}

Element *xtce_alarm(Xtce *xtce, const Element *type)
{
    Element *alarm = xtce_type_child(xtce, type, "DefaultAlarm");
    if (xtce_integer(xtce, alarm, xml_attribute(alarm, "minConformance"), 1) > 1)
        import_lose(xtce->import, alarm->place, "%s of %s is left out", "minConformance", xtce_name(type));
    if (!xml_flag(alarm, "disabled", false))
        return alarm;
    import_lose(xtce->import, alarm->place, "the alarm of %s is left out: it is disabled", xtce_name(type));
    xml_see_all(alarm);
    return NULL;
}

void xtce_read_alarms(Xtce *xtce, Element *type, Item *item)
{
    static const char *const YELLOW[] = {"WarningRange", "WatchRange", NULL};
    static const char *const RED[] = {"CriticalRange", "DistressRange", "SevereRange", NULL};
    const Element *alarm = xtce_alarm(xtce, type);
    Element *ranges = xml_child(alarm, "StaticAlarmRanges");
    if (!ranges)
        return;
    if (g_str_equal(xml_attribute_or(ranges, "rangeForm", ""), "inside")) {
        import_lose(xtce->import, ranges->place, "the limits of %s are left out: their rangeForm is inside",
                    item->name);
        xml_see_all(ranges);
        return;
    }
    Bounds bounds = {.persistence = xtce_integer(xtce, alarm, xml_attribute(alarm, "minViolations"), 1)};
    read_alarm_range(xtce, ranges, YELLOW, item, &bounds.values[YELLOW_LOW], &bounds.values[YELLOW_HIGH]);
    read_alarm_range(xtce, ranges, RED, item, &bounds.values[RED_LOW], &bounds.values[RED_HIGH]);
    item_add_bounds(xtce->import, item, ranges->place, bounds);
}

static Value valid_end(Xtce *xtce, const Element *range, const Item *item, bool is_low, bool is_raw)
{
    bool exclusive;
    Value end = read_end(xtce, range, is_low, &exclusive);
    Wide whole;
    if (exclusive && item_is_integer(item) && (is_raw || !item_is_calibrated(item)) && value_to_integer(end, &whole))
        end = value_integer(whole + (is_low ? 1 : -1));
    else if (exclusive)
        end = value_real(nextafter(value_to_double(end), is_low ? INFINITY : -INFINITY));
    if (!is_raw || end.kind == VALUE_NONE)
        return end;
    Value converted = item_converted(item, end);
    if (converted.kind == VALUE_NONE)
        import_lose(xtce->import, range->place, "an end of the range of %s is left out: it does not convert",
                    item->name);
    return converted;
}

void xtce_read_valid_ranges(Xtce *xtce, Element *type, Item *item)
{
    if (!item_is_number(item))
        return;
    const Element *set = xtce_type_child(xtce, type, "ValidRangeSet");
    const Element *first = set ? xml_child(set, "ValidRange") : xtce_type_child(xtce, type, "ValidRange");
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    for (const Element *node = first; node; node = xml_next(node)) {
        const char *flag = "validRangeAppliesToCalibrated";
        bool is_raw = !xml_flag(set ? set : node, flag, xml_flag(type, flag, true));
        Range range = {valid_end(xtce, node, item, true, is_raw), valid_end(xtce, node, item, false, is_raw)};
        bool exclusive;
        Value raw = read_end(xtce, node, range.least.kind != VALUE_NONE, &exclusive);
        if (is_raw && item_falls(item, raw))
            range = (Range){range.most, range.least};
        g_array_append_val(ranges, range);
    }
    if (first)
        item_restrict(xtce->import, item, first->place, ranges);
}
