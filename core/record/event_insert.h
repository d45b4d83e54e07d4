/* Adds events to the record's tables. Transactions are its user's business. */
#pragma once

#include "record/event_tables.h"

typedef struct EventInserter EventInserter;

/* The tables must be complete. It goes on after the last event. */
EventInserter *event_inserter_new(sqlite3 *database, GError **error);
void event_inserter_free(EventInserter *inserter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventInserter, event_inserter_free)

/* The event's kind is one that is recorded. */
bool event_insert(EventInserter *inserter, const Event *event, GError **error);
/* The sequence number of the last event. */
int64_t event_inserter_sequence(const EventInserter *inserter);
