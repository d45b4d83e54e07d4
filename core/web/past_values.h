/* A parameter's past, for a plot. Reading it takes time and may load plugins, so `satrun values` does it in a child. */
#pragma once

#include "codec/basics.h"

struct event_base;

typedef struct PastValues PastValues;

/* As a browser gave them; any may be NULL. Times are seconds since 1970. */
typedef struct {
    const char *parameter, *satellite, *from, *to, *points;
} PastRequest;

/* `done` gets one JSON object, with `series` or with `error`, from the loop. It must not free the reading. */
PastValues *past_values_start(struct event_base *base, const char *folder, const PastRequest *request,
                              void (*done)(void *context, const char *json), void *context, GError **error);
/* Ends the child, if it still runs. */
void past_values_free(void *reading);
