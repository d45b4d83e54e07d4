/* Commits groups of events to a record on a thread of its own, so that the caller need not wait for the disk. */
#pragma once

#include "record/writer.h"

typedef struct Committer Committer;

/* NULL if the system has no thread or descriptor to spare. The process may fork; a child must neither use nor free it.
 */
Committer *committer_new(RecordWriter *record);
/* No group may be under way. */
void committer_free(Committer *committer);

/* Appends these packed events and commits. Until committer_finish, they must stay as they are, and of the record's
 * functions only record_mark_simulated may be called. */
void committer_start(Committer *committer, Bytes events);
/* It is readable once committer_finish would not wait. */
int committer_descriptor(const Committer *committer);
/* Waits for the group. Its outcome is that of record_commit, with the message in English. */
bool committer_finish(Committer *committer, GError **error);
