/* Puts lessons in the command dictionaries of a campaign as it is now, which may have changed since the run. */
#pragma once

#include "learn/lessons.h"
#include "procedure/plan.h"
#include "record/facts.h"

typedef struct {
    const RunFacts *facts; /* of the run */
    const char *path;      /* of the campaign */
    char *encoding;        /* borrowed; replaces the campaign's, or NULL */
    /* Set by desk_load. */
    Input *input;
    const Campaign *campaign;
} Desk;

void desk_clear(Desk *desk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Desk, desk_clear)

/* Reads the files, again if need be. These functions return false after saying why on standard error. */
bool desk_load(Desk *desk);

typedef enum { FIT_OPEN, FIT_DONE, FIT_CHANGED } Fit;
/* Whether the lesson's command lacks criteria, has some by now, or is no longer what was sent. */
Fit desk_fit(const Desk *desk, const Lesson *lesson);

/* Whether the campaign would load with these lessons in it. */
bool desk_try(const Desk *desk, const GPtrArray *lessons);
/* Writes them if so, and says what it did. */
bool desk_write(const Desk *desk, const GPtrArray *lessons);
