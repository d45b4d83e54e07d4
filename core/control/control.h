/* The one interface behind every console: a snapshot and then updates go out, and requests come in, all as JSON.
 * docs/control.md gives the messages. */
#pragma once

#include "control/live_state.h"

struct event_base;

enum {
    CONTROL_LONGEST_REQUEST = 8192,
    CONTROL_MOST_CONSOLES = 32,  /* on the socket, and again on the web */
    CONTROL_MOST_WATCHED = 2000, /* for one console: parameters times satellites */
    CONTROL_MOST_FOUND = 50,
    CONTROL_MOST_BREACHES = 100,    /* alarms whose latest value is shown */
    CONTROL_MOST_REMEMBERED = 8192, /* replies to requests with an `id` */
};

typedef struct Control Control;
typedef struct Subscription Subscription;

typedef struct {
    const Campaign *campaign;
    LiveState *live; /* its owner applies the events */
    struct event_base *base;
    void (*order)(void *context, int satellite, const Order *order);
    void *context;
} ControlSetup;

Control *control_new(const ControlSetup *setup);
/* End every subscription first. */
void control_free(Control *control);

/* A message, and its text once someone has asked for it. */
typedef struct {
    json_t *json;
    char *text;
} Update;

const char *update_text(Update *update);

/* It must not wait. It may end its own subscription, but not during the snapshot, and no other. */
typedef void (*UpdateReceiver)(void *context, Update *update);

/* Gives the snapshot before it returns, and later an update a few times a second; once a second if nothing changes.
 * They are in the language that this thread has now, until a request asks for another. */
Subscription *control_subscribe(Control *control, UpdateReceiver receive, void *context);
void control_unsubscribe(Subscription *subscription);
/* Sends an update now. */
void control_publish(Control *control);

typedef struct {
    const char *user; /* for the record; NULL for one who may only watch */
    Identity identity;
    Subscription *subscription; /* for `watch` and `language`; may be NULL */
} Requester;

/* Carries out a request, which may be any JSON, and returns the reply. A refused one has `error`, and did nothing. */
json_t *control_request(Control *control, const Requester *requester, const json_t *request);
json_t *control_request_text(Control *control, const Requester *requester, const char *text, size_t length);
