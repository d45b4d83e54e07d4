/* Plays one worker's capture through adapters that are wired as its own were, in the order of arrival. */
#pragma once

#include "rejudge/script.h"

typedef struct Tape Tape;

/* `stint` is an index into the reel's. */
typedef struct {
    void (*packet)(void *context, size_t stint, int link, const SatrunMessage *message);
    void (*loss)(void *context, size_t stint, int link, Nanos at);
    void *context;
} TapeEvents;

/* Never NULL: a file that cannot be read is a tape that ends before it starts. */
Tape *tape_open(const char *folder, const Reel *reel, TapeEvents events);
void tape_free(Tape *tape);

/* Hands on all that came before `until`. */
void tape_play(Tape *tape, Nanos until);
/* All that came before this time is on the tape. A plugin's fault brings it forward. */
Nanos tape_end(const Tape *tape);
/* Why the tape ends early, if that is known; or NULL. */
const char *tape_damage(const Tape *tape);
