/* Puts proposals in the command dictionaries of a campaign as it is now, which may have changed since the run. */
#pragma once

#include "learn/proposals.h"
#include "procedure/plan.h"
#include "record/facts.h"

typedef struct {
    const RunFacts *facts; /* of the run */
    const char *path;      /* of the campaign */
    char *encoding;        /* borrowed; replaces the campaign's, or NULL */
    /* Set by editor_load. */
    Input *input;
    const Campaign *campaign;
} Editor;

void editor_clear(Editor *editor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Editor, editor_clear)

/* Reads the files, again if need be. These functions return false after saying why on standard error. */
bool editor_load(Editor *editor);

typedef enum { FIT_OPEN, FIT_DONE, FIT_CHANGED } Fit;
/* Whether the command lacks criteria, has some by now, or is no longer what was sent. */
Fit editor_fit(const Editor *editor, const ProposedCommand *proposed_command);

/* Whether the campaign would load with these proposals in it. */
bool editor_try(const Editor *editor, const GPtrArray *proposed_commands);
/* Writes them if so, and says what it did. */
bool editor_write(const Editor *editor, const GPtrArray *proposed_commands);
