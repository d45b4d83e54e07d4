/* The criteria that an operator confirmed during a run, for one satellite's commands that had none. */
#pragma once

#include "procedure/step.h"

/* One confirmation, as a GVariant: a command's key, its timeout and its criteria. */
#define LEARNT_TYPE "(sxa(sssss))"

typedef struct Learnt Learnt;

Learnt *learnt_new(const Satellite *satellite);
void learnt_free(Learnt *learnt);

/* A command's data, before its arguments are put in. */
Bytes learnt_data(const Step *step);
/* The caller frees it. */
char *learnt_key(const Step *step);
/* Takes a confirmation as g_variant_print wrote it, and ignores any other line. */
void learnt_confirm(Learnt *learnt, const char *line);
/* The step with what was confirmed for it, or `step` itself. */
const Step *learnt_step(Learnt *learnt, const Step *step, const Instruction *instruction);
