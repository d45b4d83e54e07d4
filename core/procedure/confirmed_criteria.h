/* The criteria that an operator confirmed during a run, for one satellite's commands that had none. */
#pragma once

#include "procedure/step.h"

/* One confirmation, as a GVariant: a command's key, its timeout and its criteria. */
#define CONFIRMED_TYPE "(sxa(sssss))"

typedef struct ConfirmedCriteria ConfirmedCriteria;

ConfirmedCriteria *confirmed_new(const Satellite *satellite);
void confirmed_free(ConfirmedCriteria *confirmed);

/* A command's data, before its arguments are put in. */
Bytes confirmed_data(const Step *step);
/* The caller frees it. */
char *confirmed_key(const Step *step);
/* Takes a confirmation as g_variant_print wrote it, and ignores any other line. */
void confirmed_add(ConfirmedCriteria *confirmed, const char *line);
/* The step with what was confirmed for it, or `step` itself. */
const Step *confirmed_step(ConfirmedCriteria *confirmed, const Step *step, const Instruction *instruction);
