/* What the history knows of a run's procedure, from the record's copy of its files: its version, and names for its
 * rows that outlast edits. */
#pragma once

#include "record/reader.h"

/* Changes with any byte of the procedure or the files that it calls, but not with their folder. The caller frees it. */
char *procedure_version(const Sitting *sitting);
/* Also changes with the dictionaries and limits, but not with the campaign file, which has each station's addresses. */
char *procedure_version_with_dictionaries(const Sitting *sitting);

typedef struct ProcedureSteps ProcedureSteps;

ProcedureSteps *procedure_steps_new(Record *record);
void procedure_steps_free(ProcedureSteps *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcedureSteps, procedure_steps_free)
/* `place` is a StepRef's. The name lasts as long as `steps`. */
const char *procedure_steps_name(ProcedureSteps *steps, const char *place);
