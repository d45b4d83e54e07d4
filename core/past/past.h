/* The values that parameters had in a run, finished or live: the packets that its judge got, read with the dictionaries
 * that it had. It blocks, and may call conversion plugins, so a supervisor or a server runs `satrun values` instead. */
#pragma once

#include "past/stored_run.h"

typedef struct {
    char **parameters; /* names, as in a procedure */
    char **only;       /* ids, or NULL for all */
    Nanos from, to;    /* both included */
} PastQuery;

/* One parameter of one satellite on one link. */
typedef struct {
    size_t index; /* from 0, in the order of their first values */
    const char *satellite, *link;
    const char *name, *asked; /* in full, and as in the query */
} PastSeries;

/* Borrowed for the call. */
typedef struct {
    const PastSeries *series;
    const Parameter *parameter;
    Nanos at;
    Reading reading;
    bool after_break; /* it follows a silence, a resume or lost traffic, so no line leads to it */
} PastValue;

typedef struct Past Past;

/* Fails for a name or an id that the run does not know. The run and the query must outlive it. */
Past *past_new(StoredRun *run, const PastQuery *query, GError **error);
void past_free(Past *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Past, past_free)

/* The Host whose plugins past_read will call, or NULL if it calls none. */
const Host *past_plugin_host(const Past *past);
/* Once. Visits the values in the order in which they came, in constant memory. */
void past_read(Past *past, void (*visit)(void *context, const PastValue *value), void *context);
/* Afterwards: sentences about what is missing or in doubt. */
const GPtrArray *past_notes(const Past *past);
