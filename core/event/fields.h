/* The fields of each kind of event. Packing, and the record's tables and views, follow from this one description. */
#pragma once

#include "event/event.h"

typedef enum {
    MEMBER_INTEGER,
    MEMBER_REAL,
    MEMBER_FLAG,
    MEMBER_TERM,     /* an enum of terms.h */
    MEMBER_TERM_SET, /* a bit for each of one's values */
    MEMBER_TEXT,
    MEMBER_REASON,
    MEMBER_BYTES
} MemberType;

typedef struct {
    const char *column; /* in the record; NULL ends a list */
    MemberType type;
    size_t offset;            /* in an Event */
    const char *const *names; /* of a term */
    const char *log_column;   /* where the record's `log` view shows it, or NULL */
} EventField;

typedef struct {
    const char *name;
    const EventField *fields;
} EventType;

extern const EventType EVENT_TYPES[EVENT_KIND_COUNT];

/* EVENT_KIND_COUNT for a name that no kind has. */
EventKind event_kind_named(const char *name);

/* Appends a field's value: a reason in words, and bytes as hex. Nothing for a text that is not there. */
void event_append_field(GString *out, const Event *event, const EventField *field);

#define EVENT_MEMBER(type, event, field) (*(type *)((char *)(event) + (field)->offset))
#define FOR_EACH_FIELD(field, kind) \
    for (const EventField *(field) = EVENT_TYPES[kind].fields; (field)->column; (field)++)
