/* Reads events from the record's tables. */
#pragma once

#include "record/event_tables.h"

/* The event is borrowed for the call. Its `satellite` is a valid index, or NO_SATELLITE. */
typedef void (*EventVisitor)(void *context, int64_t sequence, const Event *event);

/* One cannot be used again from within its own visitor. */
typedef struct EventSelector EventSelector;

EventSelector *event_selector_new(sqlite3 *database, EventKinds kinds, size_t satellite_count, GError **error);
void event_selector_free(EventSelector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventSelector, event_selector_free)

/* Visits the events of its kinds from `first` to `last`. */
bool event_select(EventSelector *selector, int64_t first, int64_t last, EventVisitor visit, void *context,
                  GError **error);

/* The columns that `events` has in every format, in the order in which event_read_common wants them. */
#define EVENT_COMMON_COLUMNS "sequence, kind, satellite, at, position"
enum {
    EVENT_COLUMN_SEQUENCE,
    EVENT_COLUMN_KIND,
    EVENT_COLUMN_SATELLITE,
    EVENT_COLUMN_AT,
    EVENT_COLUMN_POSITION,
    EVENT_COLUMN_COUNT
};
/* Starts an event from a row that begins with those. It borrows the row's text. */
bool event_read_common(sqlite3_stmt *row, size_t satellite_count, Event *event, GError **error);
/* Sets one field from a column of its type. False if that is a name which the field cannot have. */
bool event_read_field(sqlite3_value *value, Event *event, const EventField *field);
