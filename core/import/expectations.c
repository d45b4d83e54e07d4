/* What a command expects of telemetry, and whether satrun can judge that. */
#include "import/meaning.h"

static bool is_beyond(const char *method, Value value, Value least, Value most)
{
    Ordering low = value_compare(value, least), high = value_compare(value, most);
    if (g_str_equal(method, "inc") || g_str_equal(method, "dec"))
        return value_compare(value, value_subtract(most, least)) == ORDER_GREATER;
    return (low == ORDER_LESS && method[0] != 'g' && method[0] != 'n') ||
           (high == ORDER_GREATER && method[0] != 'l' && method[0] != 'n') ||
           (low == ORDER_EQUAL && g_str_equal(method, "lt")) || (high == ORDER_EQUAL && g_str_equal(method, "gt"));
}

const char *expectation_flaw(Import *import, const Expectation *expectation)
{
    const Item *item = expectation->item;
    const char *text = expectation->value;
    if (item->owner->flaw)
        return import_text(import, _("packet %s is not recognised"), item->owner->name);
    const Item *other = expectation->other;
    if (item->unconverted || (other ? other->unconverted : !text))
        return import_text(import, _("a conversion stands in the way of judging %s"), item->name);
    if (other)
        return item_is_number(item) && item_is_number(other) ? NULL
                                                             : _("it compares two parameters that are not numbers");
    if (text[0] == '@' || text[0] == '$')
        return import_text(import, _("'%s' would be taken for a name"), text);
    bool is_equality = g_str_equal(expectation->method, "eq") || g_str_equal(expectation->method, "ne");
    Value value, least, most;
    Field field = item_field(item);
    bool sound;
    if (!item_is_number(item))
        sound = is_equality && import_composed(import, text) == text && item_raw(import, item, text).kind != VALUE_NONE;
    else if (!value_parse(text, &value))
        sound = is_equality && conversion_find_label(item->parsed, text);
    else if (is_equality && !item_is_calibrated(item) && !expectation->tolerance)
        sound = field_accepts(&field, value, NULL);
    else
        sound = (item->conversion && !item->parsed) || !conversion_range(item->parsed, &field, &least, &most) ||
                !is_beyond(expectation->method, value, least, most);
    return sound ? NULL : import_text(import, _("%s cannot be %s '%s'"), item->name, expectation->method, text);
}

bool expectation_of_arrival(const Definition *packet, const char *when, Expectation *expectation)
{
    for (guint i = 0; packet && !packet->flaw && i < packet->items->len; i++) {
        const Item *item = packet->items->pdata[i];
        if (item->kept && item->type == FIELD_UINT && !item_is_calibrated(item) && item->at.anchor == AT_START) {
            *expectation = (Expectation){item, "ge", "0", NULL, when, NULL};
            return true;
        }
    }
    return false;
}

void command_lose_precondition(Import *import, Definition *command, Place place, const char *why)
{
    command->hazardous = true;
    import_lose(import, place, "%s is marked hazardous, as a condition for sending it is left out: %s", command->name,
                why);
}
