/* What a run that has no supervisor has left in its journal, and the workers that may still be writing there. */
#pragma once

#include "event/event.h"
#include "record/facts.h"

typedef enum {
    TAIL_NO_JOURNAL,
    TAIL_WHOLE,
    TAIL_INCOMPLETE /* commands may have gone out that neither it nor the record has */
} TailState;

/* Appends the events that follow a record which ends at `sequence`, each for g_free: those of kinds that are recorded,
 * and EVENT_LEFT_OUT. Each satellite's are in order. */
TailState journal_tail_read(const char *folder, const RunFacts *run, int64_t sequence, GPtrArray *events);
/* For a whole tail, before the commit that adds it to the record, which will then end at `sequence`. A kill after that
 * commit then leaves no doubt. */
void journal_tail_retire(const char *folder, const RunFacts *run, int64_t sequence);

/* Whether a living worker of the run has marked this name; with NULL, any name. */
bool journal_has_worker(const RunFacts *run, const char *name);
/* Ends the workers, each between two of its turns. */
bool journal_take_over(const RunFacts *run, GError **error);
