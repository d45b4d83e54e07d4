/* A worker's end of its ring in the journal. It never waits: what does not fit stays in memory, in order. */
#pragma once

#include "record/journal.h"

typedef struct JournalWriter JournalWriter;

JournalWriter *journal_writer_new(const Journal *journal, size_t ring);
void journal_writer_free(JournalWriter *writer);
/* Tells a resume that this process has the thing of that name, until it ends. */
void journal_writer_mark(const JournalWriter *writer, const char *name);

void journal_write(JournalWriter *writer, const Event *event);
/* Moves on what did not fit, and returns the size of what still does not. */
size_t journal_writer_flush(JournalWriter *writer);
/* Whether the supervisor has yet to record more than one such part of the ring: 2 for a half. */
bool journal_writer_has_filled(const JournalWriter *writer, unsigned part);
/* Whether to wake the supervisor, as the ring is filling. True once for each commit: asking again would not help. */
bool journal_writer_asks_for_room(JournalWriter *writer);
/* For how long the supervisor has recorded nothing that was waiting, as far as the calls of this show. */
Nanos journal_writer_lag(JournalWriter *writer, Nanos now);

/* For a worker that ends after its supervisor: puts what did not fit at the journal's end. The last saves the journal.
 */
void journal_writer_leave(JournalWriter *writer);
