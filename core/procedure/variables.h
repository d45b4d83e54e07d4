/* One satellite's variables, and how they become events and come back from them. */
#pragma once

#include "event/event.h"
#include "procedure/satellite_steps.h"
#include "procedure/step_bind.h"

typedef struct Variables Variables;

/* It starts with the satellite's own: $id, $serial and its `vars`. */
Variables *variables_new(const Plan *plan, const Satellite *satellite);
void variables_free(Variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variables, variables_free)

/* Where a value is. A guard and an owed row keep copies of theirs, under a number of their own. */
typedef struct {
    int slot;
    int64_t kept_for; /* 0 for the variable itself */
} VariablePlace;

/* This number and those below it are for doubt.h. No guard has them. */
#define VARIABLES_IN_DOUBT (-(INT64_C(1) << 33))

/* Where the values are that a variable or a copy may have. Nothing is there unless it is in doubt. */
static inline VariablePlace variables_doubt_of(VariablePlace place)
{
    return (VariablePlace){place.slot, place.kept_for ? 4 * VARIABLES_IN_DOUBT + place.kept_for : VARIABLES_IN_DOUBT};
}

static inline int64_t variables_of_guard(const Instruction *guard)
{
    return -1 - (int64_t)guard->identity;
}

/* It lasts until that is set again. */
Datum variables_get(const Variables *variables, VariablePlace place);
/* Copies the value, which may be none. */
void variables_set(Variables *variables, VariablePlace place, Datum datum);
/* The same for what a row reads before it starts: a parameter by its full name, or VARIABLES_CLOCK. */
#define VARIABLES_CLOCK "now()"
Datum variables_get_reading(const Variables *variables, const char *name);
void variables_set_reading(Variables *variables, const char *name, Datum datum);
bool variables_has_any(const Variables *variables, const ProgramFile *file);
void variables_forget(Variables *variables, const ProgramFile *file);

/* Reads them for one step: give it as the context of variables_read. */
typedef struct {
    const Variables *variables;
    const Step *step; /* may be NULL if only variables are read */
    int64_t kept_for;
} VariableView;
Datum variables_read(void *view, const Reference *reference);
/* steps_get_named and step_bind with these values. A step that has none to work out stays as it is. One whose verdict
 * would rest on a variable in doubt gets a `criterion_fault`. */
const Step *variables_find_step(VariableView view, SatelliteSteps *steps, int row, GError **error);
const Step *variables_bind_step(VariableView view, const Step *planned, BoundStep *room, bool safing, GError **error);

/* Fills in what an event says of the value. That lasts until the next call. */
void variables_describe(Variables *variables, Datum datum, Assignment *assignment);
/* Does what the event says. A variable that the program no longer has is passed over. */
void variables_take(Variables *variables, const Assignment *assignment);
