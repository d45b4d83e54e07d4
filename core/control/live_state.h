/* The live state of a run, made from its events. It is pure, its memory is bounded, and an event costs a few copies. */
#pragma once

#include "campaign/campaign.h"
#include "event/event.h"

#include <jansson.h>

enum {
    LIVE_STATE_COLUMNS = 512,         /* of the matrix; in a longer procedure, neighbouring rows share one */
    LIVE_STATE_FAILURES = 100,        /* the newest */
    LIVE_STATE_SATELLITE_ALARMS = 64, /* a satellite's further alarms share one entry */
    LIVE_STATE_LISTED_ALARMS = 500,   /* the most urgent */
};

typedef struct LiveState LiveState;

LiveState *live_state_new(const Campaign *campaign, const char *title);
void live_state_free(LiveState *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveState, live_state_free)

/* The event's satellite is one of the live state's, or NO_SATELLITE. */
void live_state_apply(LiveState *live, const Event *event);

/* Takes a question out of the queue, so that only the first of two answers counts. Fails if it is not waiting, or does
 * not offer this choice. */
bool live_state_take_question(LiveState *live, int satellite, int64_t number, Choice choice, GError **error);

/* Messages of the control interface: everything, or what has changed since the last live_state_changes. */
json_t *live_state_snapshot(const LiveState *live, Nanos now);
json_t *live_state_changes(LiveState *live, Nanos now);
bool live_state_has_changes(const LiveState *live);
