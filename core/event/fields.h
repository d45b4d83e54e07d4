/* The fields of an Event besides `kind` and `satellite`. Packing and the record's columns follow this table.
 */
#pragma once

#include "event/event.h"

typedef enum { MEMBER_INTEGER, MEMBER_REAL, MEMBER_TEXT, MEMBER_BYTES } MemberType;

typedef struct {
    const char *name;
    MemberType type;
    size_t offset;
} EventField;

/* clang-format off */
#define EVENT_FIELD(member) {#member, \
    _Generic(((Event *)NULL)->member, int64_t: MEMBER_INTEGER, double: MEMBER_REAL, const char *: MEMBER_TEXT, \
             Bytes: MEMBER_BYTES), \
    offsetof(Event, member)}
/* clang-format on */

/* The names are columns of the record, so a change here is a new format. */
static const EventField EVENT_FIELDS[] = {
    EVENT_FIELD(at),          EVENT_FIELD(elapsed),  EVENT_FIELD(attempt),  EVENT_FIELD(number),   EVENT_FIELD(row),
    EVENT_FIELD(place),       EVENT_FIELD(step),     EVENT_FIELD(action),   EVENT_FIELD(command),  EVENT_FIELD(round),
    EVENT_FIELD(link),        EVENT_FIELD(name),     EVENT_FIELD(status),   EVENT_FIELD(delivery), EVENT_FIELD(text),
    EVENT_FIELD(description), EVENT_FIELD(expected), EVENT_FIELD(baseline), EVENT_FIELD(observed), EVENT_FIELD(unit),
    EVENT_FIELD(value),       EVENT_FIELD(low),      EVENT_FIELD(high),     EVENT_FIELD(position), EVENT_FIELD(data),
};

enum { EVENT_FIELD_COUNT = G_N_ELEMENTS(EVENT_FIELDS) };

#define EVENT_MEMBER(type, event, field) (*(type *)((char *)(event) + (field)->offset))

static inline bool event_uses(const Event *event, const EventField *field)
{
    switch (field->type) {
    case MEMBER_INTEGER:
        return EVENT_MEMBER(int64_t, event, field) != 0;
    case MEMBER_REAL:
        return EVENT_MEMBER(double, event, field) != 0;
    case MEMBER_TEXT:
        return EVENT_MEMBER(const char *, event, field) != NULL;
    default:
        return EVENT_MEMBER(Bytes, event, field).size != 0;
    }
}
