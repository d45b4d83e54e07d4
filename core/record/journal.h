/* A journal holds the workers' events until the record has them. It is a file in shared memory with a ring for each
 * worker, so writing to it waits for no disk and no process, and it outlives every process of the run.
 *
 *     worker: journal_writer.h  -->  ring  -->  supervisor: this file  -->  record
 *                                      `----->  after a kill: journal_tail.h
 *
 * What must hold:
 * - The record and the rings' unrecorded parts together hold each event once, whenever a process is killed.
 * - If they do not, journal_tail.h can tell. */
#pragma once

#include "event/event.h"
#include "record/journal_file.h"

typedef struct Journal Journal;

/* Each ring serves so many satellites. It also trims the journals of this user's killed runs. */
Journal *journal_new(const size_t *satellite_counts, size_t ring_count, GError **error);
/* Before journal_install, if the record could not take the earlier journal's events: they come before this one's. */
void journal_carry(Journal *journal, const GPtrArray *events, bool lacks_commands);
/* Makes it the run's journal, in place of any earlier one. The record ends at `sequence`. */
bool journal_install(Journal *journal, const char *run_id, const char *folder, int64_t sequence, GError **error);
/* For the run's last process: moves it to the run's folder, where it outlives the machine's restart, if that works. */
void journal_save(const Journal *journal);
/* Removes it, or saves it if the record lacks something. */
void journal_free(Journal *journal, bool all_recorded);

JournalHead *journal_head(const Journal *journal);
int journal_descriptor(const Journal *journal);

/* Emits the ring's new events. False if it holds something else. */
bool journal_read(Journal *journal, size_t ring, EventSink sink);
/* For a ring whose worker has died: drops what is left of its events. False if a cleanup command's intent was among
 * them. */
bool journal_reset(Journal *journal, size_t ring);

/* These enclose each commit of all that was read before it began. After it, the record will end at `sequence`. Reading
 * and resetting may go on meanwhile. */
void journal_begin_commit(Journal *journal, int64_t sequence);
/* Frees the rings' room even if the commit failed, as the cleanup's events must still get through. */
void journal_end_commit(Journal *journal, bool committed);
