/* Which variables a row sets, and to what. A runner and the check at load both follow it, each with its own values. */
#pragma once

#include "procedure/satellite_steps.h"

typedef struct {
    const Plan *plan;
    const Satellite *satellite;
    SatelliteSteps *steps;
    void *context;
    /* It sees what `set` has been given so far. */
    bool (*evaluate)(void *context, const Expression *expression, Datum *datum, GError **error);
    void (*set)(void *context, int slot, Datum datum);
    /* For an input that nothing gives a value. `call` is NULL in the top file. */
    bool (*lack)(void *context, const Instruction *call, const Instruction *input, const NamedValue *value,
                 GError **error);
} Assigner;

/* For `set`; or for `return`, with the file of its caller, which is NULL at the top. */
bool assign_values(const Assigner *assigner, const Step *step, const ProgramFile *caller, GError **error);
/* Gives a file its inputs as it starts. `call` and its step are NULL for the top file. */
bool assign_inputs(const Assigner *assigner, const Instruction *call, const Step *step, GError **error);
