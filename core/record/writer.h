/* Writes a run's record. The process may fork at any time; a child must neither use nor free the writer. */
#pragma once

#include "event/event.h"
#include "record/facts.h"

#define RECORD_FORMAT_1_FILE "run-format-1.db"

typedef struct RecordWriter RecordWriter;

/* Starts a record in `folder`, which must exist. Fails if one is there. Ignores SIGXFSZ from now on, so that a limit on
 * file size is a failure like any other. */
RecordWriter *record_create(const char *folder, const RunFacts *facts, const Sitting *sitting, GError **error);
/* Adds a sitting to the record in `folder`. Fails if another process is writing it. One of format 1 is migrated, and
 * kept as it was in RECORD_FORMAT_1_FILE. A failure to write shows at the first commit, so that cleanup can go on
 * without the disk. */
RecordWriter *record_continue(const char *folder, const Sitting *sitting, GError **error);

const char *record_run_id(const RecordWriter *writer);
/* That of the last event, in the open group or before it; 0 if there is none. */
int64_t record_sequence(const RecordWriter *writer);

/* Adds an event to the open group, and returns its sequence number: 1 for the run's first, rising by one. Ignores, and
 * returns 0 for, the kinds that are not recorded. A failure shows at the next commit. */
int64_t record_append(RecordWriter *writer, const Event *event);
/* For good, from the next commit on. Any thread may call it. */
void record_mark_simulated(RecordWriter *writer);
/* Whether a commit would have nothing to write, and no failure to tell of. */
bool record_is_committed(const RecordWriter *writer);
/* Brings the group to the disk, all of it or none, and waits for that. Nearly free if the group is empty.
 * After one failure nothing more is written and every commit fails with the first cause, so a record has no holes. */
bool record_commit(RecordWriter *writer, GError **error);

/* Commits, seals the record if its run has ended, leaves it as one self-contained file, and frees the writer, whatever
 * the result. The traffic files must be complete by then. */
bool record_close(RecordWriter *writer, GError **error);
