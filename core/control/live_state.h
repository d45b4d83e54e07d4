/* The live state of a run, made from its events. It is pure, its memory is bounded, and an event costs a few copies.
 * It holds causes, and its messages are worded in the language of whoever asks for them. */
#pragma once

#include "campaign/campaign.h"
#include "event/event.h"

#include <jansson.h>

enum {
    LIVE_STATE_COLUMNS = 512,  /* of the matrix; in a longer procedure, neighbouring rows share one */
    LIVE_STATE_FAILURES = 100, /* the newest */
    LIVE_STATE_ACTIONS = 100,  /* the newest answers and orders */
    LIVE_STATE_LONGEST_REASON = 4096,
    LIVE_STATE_SATELLITE_ALARMS = 64, /* a satellite's further alarms share one entry */
    LIVE_STATE_LISTED_ALARMS = 500,   /* the most urgent */
    LIVE_STATE_LANGUAGES = LANGUAGE_CHINESE + 1,
};

typedef struct LiveState LiveState;

/* How the run knows who a user is. */
typedef enum {
    IDENTITY_SYSTEM, /* from the kernel */
    IDENTITY_RELAY,  /* the request names an account, and a relay vouches for it */
    IDENTITY_TYPED,  /* it has only the name that they typed */
    IDENTITY_NONE    /* and they typed none */
} Identity;

/* As the report gives it, in one language. */
typedef struct {
    const char *headline;
    bool clean;
    const char *counts;
    const char *report; /* its path, or NULL if it could not be written */
} RunOutcome;

typedef struct {
    int satellite;
    char *parameter;
} Watch;

LiveState *live_state_new(const Campaign *campaign, const char *title);
void live_state_free(LiveState *live);

/* The event's satellite is one of the live state's, or NO_SATELLITE. */
void live_state_apply(LiveState *live, const Event *event);

/* Takes one for each language. */
void live_state_conclude(LiveState *live, const RunOutcome outcomes[LIVE_STATE_LANGUAGES]);

/* It rises with each order and each new alarm, and every message has it. */
int64_t live_state_revision(const LiveState *live);
/* Fails if the order would undo a pause, or acknowledge an alarm, that came after the revision `seen`. */
bool live_state_check_seen(LiveState *live, int satellite, const Order *order, int64_t seen, GError **error);

/* Fails if the order could have no effect, or if this user may not give it. An answer takes its question out of the
 * queue, so that only the first of two counts. */
bool live_state_admit(LiveState *live, int satellite, const Order *order, Identity identity, GError **error);
/* Adds a Watch, with a name of its own, for each of the first parameters that are beyond their limits. */
void live_state_find_breaches(const LiveState *live, size_t most, GArray *watches);
/* Once such a parameter is no longer watched, its last value is not the latest. */
void live_state_forget_latest(LiveState *live, const Watch *watch);

/* Messages of the control interface: everything, or what has changed since live_state_forget_changes. */
json_t *live_state_snapshot(const LiveState *live, Nanos now);
json_t *live_state_changes(const LiveState *live, Nanos now);
void live_state_forget_changes(LiveState *live);
bool live_state_has_changes(const LiveState *live);
