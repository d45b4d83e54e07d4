/* What the history knows of a run's procedure, from the record's copy of its files: its version, and names for its
 * rows that outlast edits. */
#pragma once

#include "event/terms.h"
#include "record/reader.h"

/* Changes with any byte of the procedure or the files that it calls, but not with their folder. The caller frees it. */
char *procedure_version(const Sitting *sitting);

enum { ROW_DOES, ROW_WANTS, ROW_NAME_COUNT = 4 };

typedef struct {
    /* Each says more: what the row does; its criterion; the command before it; its place among the rows that are alike
     * in all that. */
    const char *names[ROW_NAME_COUNT];
    const char *name;  /* the first that no other row of its case has */
    const char *label; /* or "" */
} RowNames;

typedef struct ProcedureSteps ProcedureSteps;

ProcedureSteps *procedure_steps_new(Record *record);
void procedure_steps_free(ProcedureSteps *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcedureSteps, procedure_steps_free)
/* `place` is a StepRef's. The names last as long as `steps`. */
const RowNames *procedure_steps_at(ProcedureSteps *steps, const char *place);

/* Such a row has a result only when it fails. */
static inline bool action_passes_silently(Action action)
{
    return action == ACTION_GUARD || action == ACTION_FAIL;
}
/* The RowNames of all such rows, in the procedure and the files that it calls. */
const GArray *procedure_steps_silent(ProcedureSteps *steps);
