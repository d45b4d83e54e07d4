/* Events and reasons for tests. */
#pragma once

#include "event/fields.h"

/* A reason with these words, which lasts as long as the program. NULL gives none. */
Reason stated(const char *words);
/* A reason's words, likewise. */
const char *words_of(Reason reason);

/* Every field has a value that is awkward to store. Its satellite is NO_SATELLITE, 0 or 1. */
Event random_event(GRand *random, EventKind kind);
/* Every text is this one, and every other field is 0. */
Event event_full_of(EventKind kind, const char *text);
/* Appends the kind and the texts that the record's `log` view has for it, as "result s1 2 pass REASON". */
void event_append_as_logged(GString *out, const Event *event);
