/* When each link's polls are due, and what has become of the last. It is pure. */
#pragma once

#include "campaign/campaign.h"

typedef struct {
    Nanos due;
    bool failing;  /* has been reported */
    Nanos slowest; /* of its answers; 0 before the first */
} PollState;

typedef struct {
    const Link *link;
    PollState *states;
    const Poll *open; /* the one that is on its way, or NULL */
    Nanos left_at, open_until;
} Polls;

void polls_init(Polls *polls, const Link *link);
/* NANOS_NEVER without polls. */
Nanos polls_due(const Polls *polls);
/* Opens the one that is most overdue. Turns that it has missed are not made up. */
const Poll *polls_open(Polls *polls, Nanos now);
/* It has had no turn, and is the next to open. */
void polls_put_back(Polls *polls);
/* It has left, and the next waits for its answer for so long. */
void polls_left(Polls *polls, Nanos now);
/* Closes the open one. True if its success or failure is news. */
bool polls_close(Polls *polls, bool failed, Nanos now);
