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

/* Whether a worker of the run serves this satellite now. */
bool journal_has_worker(const RunFacts *run, size_t satellite);
/* Ends the workers, each between two of its turns. */
bool journal_take_over(const RunFacts *run, GError **error);
