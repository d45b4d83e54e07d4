/* Reads a run's record: finished, interrupted or still being written. It changes nothing and never holds a writer up.
 */
#pragma once

#include "record/event_select.h"
#include "record/facts.h"

typedef struct Record Record;

/* Refuses a file that is not a record, or has a newer format. An older one is migrated in a temporary copy.
 * The reader sees the events committed before this call. If the run has no supervisor, those in its journal follow. */
Record *record_open(const char *folder, GError **error);
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* These live as long as the reader. There is at least one sitting; the oldest is first. */
const RunFacts *record_facts(const Record *record);
const Sitting *record_sittings(const Record *record, size_t *count);
const Sitting *record_last_sitting(const Record *record);
/* The index of the satellite with this id, or NO_SATELLITE. */
int record_find_satellite(const Record *record, const char *id);
/* Whether a process was writing the record when it was opened. */
bool record_is_live(const Record *record);
/* 0 if there is no event. */
int64_t record_last_sequence(const Record *record);
/* For a record that is not live: whether commands may have gone out after its last event. */
bool record_may_lack_commands(const Record *record, bool run_ended);

/* An input file as it was when the run read it. */
GBytes *record_input(Record *record, const RecordedInput *input, GError **error);

/* Visits the events of these kinds in order, in constant memory. */
bool record_each(Record *record, EventKinds kinds, EventVisitor visit, void *context, GError **error);
/* Visits the events with these sequence numbers, in the order given. */
bool record_pick(Record *record, const int64_t *sequences, size_t count, EventVisitor visit, void *context,
                 GError **error);
