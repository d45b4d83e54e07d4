/* Reads a run's record: finished, interrupted or still being written. It changes nothing and never holds a writer up.
 */
#pragma once

#include "input/input.h"
#include "record/event_select.h"
#include "record/facts.h"

typedef struct Record Record;

/* Refuses a file that is not a record, has a newer format, or has changed since it was sealed. An older format is
 * migrated in a temporary copy.
 * The reader sees the events committed before this call. If the run has no supervisor, those in its journal follow. */
Record *record_open(const char *folder, GError **error);
/* The same without the time that it takes to check the seal. What gives an outcome must not use it. */
Record *record_open_unchecked(const char *folder, GError **error);
/* False, saying what, if the record or its traffic has changed since it was sealed. */
bool record_check_seal(Record *record, GError **error);
/* For those who read little of a large run. A traffic file of a run that is not sealed always passes. */
bool record_check_traffic_file(Record *record, const char *path, GError **error);
bool record_check_input(Record *record, const RecordedInput *input, GError **error);
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* Whether a process is writing the record in this folder now. */
bool record_is_being_written(const char *folder);

/* These live as long as the reader. There is at least one sitting; the oldest is first. */
const RunFacts *record_facts(const Record *record);
const Sitting *record_sittings(const Record *record, size_t *count);
const Sitting *record_last_sitting(const Record *record);
const char *record_folder(const Record *record);
/* The index of the satellite with this id, or NO_SATELLITE. */
int record_find_satellite(const Record *record, const char *id);
/* 64 hex digits, or NULL if the record is not sealed: its run has not ended, or is from an older satrun. */
const char *record_digest(const Record *record);
/* How many of the sealed traffic files the check did not find. */
size_t record_missing_files(const Record *record);
/* Whether a process was writing the record when it was opened. */
bool record_is_live(const Record *record);
/* 0 if there is no event. */
int64_t record_last_sequence(const Record *record);
/* For a record that is not live: whether commands may have gone out after its last event. */
bool record_may_lack_commands(const Record *record, bool run_ended);

/* An input file as it was when the run read it. */
GBytes *record_input(Record *record, const RecordedInput *input, GError **error);

/* Makes `input` read that in place of the file. */
bool record_supply(Record *record, const RecordedInput *file, Input *input, GError **error);

/* Visits the events of these kinds in order, in constant memory. */
bool record_each(Record *record, EventKinds kinds, EventVisitor visit, void *context, GError **error);
/* The same for one kind that has a table, in a time that depends only on how many there are of it. */
bool record_each_rare(Record *record, EventKind kind, EventVisitor visit, void *context, GError **error);
/* From now on record_each keeps events of these kinds, up to 64 MiB, since picking them from the file is slow.
 * It also reads a large sealed record with two threads. */
void record_keep(Record *record, EventKinds kinds);
/* Visits the events with these sequence numbers, in the order given. */
bool record_pick(Record *record, const int64_t *sequences, size_t count, EventVisitor visit, void *context,
                 GError **error);
