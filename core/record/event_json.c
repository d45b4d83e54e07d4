#include "record/event_json.h"

#include "input/text.h"
#include "record/event_fields.h"

#include <inttypes.h>
#include <math.h>

static json_t *member_to_json(const Event *event, const EventField *field)
{
    switch (field->type) {
    case MEMBER_INTEGER:
        return json_sprintf("%" PRId64, EVENT_MEMBER(int64_t, event, field));
    case MEMBER_REAL: {
        double real = EVENT_MEMBER(double, event, field);
        return isfinite(real) ? json_real(real) : json_null();
    }
    case MEMBER_TEXT: {
        g_autofree char *valid = g_utf8_make_valid(EVENT_MEMBER(const char *, event, field), -1);
        return json_string(valid);
    }
    default: {
        g_autoptr(GString) hex = g_string_new(NULL);
        text_append_hex(hex, EVENT_MEMBER(Bytes, event, field));
        return json_string(hex->str);
    }
    }
}

json_t *event_to_json(const Event *event)
{
    json_t *object = json_pack("{sssi}", "kind", event_kind_name(event->kind), "satellite", event->satellite);
    for (const EventField *field = EVENT_FIELDS; field < EVENT_FIELDS + EVENT_FIELD_COUNT; field++) {
        if (event_uses(event, field) && field->offset != offsetof(Event, position))
            json_object_set_new(object, field->name, member_to_json(event, field));
    }
    return object;
}
