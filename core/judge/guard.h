/* One guard: its judgement, which opens at once, and the trends of its parameters. */
#pragma once

#include "judge/guard_baselines.h"
#include "judge/judgement.h"

typedef struct Guard Guard;

/* It borrows `setup`. The trends go to `sink`. See JudgementSetup for `was_in_force`. */
Guard *guard_new(Judge *judge, const JudgementSetup *setup, bool was_in_force, EventSink sink, Nanos now);
/* As judgement_renew. */
void guard_renew(Guard *guard, const JudgementSetup *setup, Nanos at);
/* Emits the trends that are still open, and frees it. */
void guard_end(Guard *guard);
void guard_free(Guard *guard);

Judgement *guard_judgement(const Guard *guard);
/* Adds those of its baselines that have settled and are numbers, while there is room. `identity` tells it from others.
 */
void guard_save_baselines(const Guard *guard, uint32_t identity, GuardBaselines *saved);
/* For a new guard. False if one of its criteria must take a new baseline. */
bool guard_restore_baselines(Guard *guard, uint32_t identity, const GuardBaselines *saved);
void guard_packet(Guard *guard, int link, CachedPacket *cached);
/* All that came before `now` has been fed. True if it has broken. */
bool guard_advance(Guard *guard, Nanos now);
Nanos guard_deadline(const Guard *guard);
/* As judgement_report, for a guard that has broken. It replaces the text of `reason`. */
void guard_report(const Guard *guard, Event *result, GString *reason);
