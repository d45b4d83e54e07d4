/* What the history wants of one run, for each of its satellites. */
#pragma once

#include "report/measurements.h"

/* Stands for the step of a satellite's alarms. */
#define ALARMS_STEP "(alarms)"
/* The verdict of a step, or the outcome of a unit, that passed only after the operator had a step repeated. */
#define RETRIED "retried"

/* A `sequence` that leads to evidence is that of a result. If the report may leave that result out, it is -1 less the
 * index of its step. */

/* An `at` orders findings among runs. It is the run's start, or else the time of the last `fail`: a resume after a
 * later run must neither renew old passes nor lose a new failure. */

/* From the best to the worst. */
typedef enum {
    REQUIREMENT_UNJUDGED,
    REQUIREMENT_VERIFIED,
    REQUIREMENT_WAIVED,
    REQUIREMENT_OPEN,
    REQUIREMENT_FAILED
} RequirementStatus;

typedef struct {
    RequirementStatus status;
    int64_t sequence; /* of the result that decides it */
} CaseFinding;

typedef struct {
    Nanos at;
    GHashTable *cases; /* a CaseFinding for each case's name, which is "" outside cases */
} RequirementFinding;

/* All failures of one step, or the satellite's alarms. */
typedef struct {
    int64_t sequence; /* of the first; below 0 for alarms */
    const char *step, *verdict;
    const char *reason; /* its causes, as words would fix the language */
    int64_t times;
} FailureFinding;

/* Of a step's values for one criterion, the one nearest to a limit; or else the last. */
typedef struct {
    const char *step, *parameter, *unit;
    double value, low, high;
    int64_t sequence; /* of its result, or 0 */
} ValueFinding;

typedef struct {
    const char *id, *serial; /* the id stands in for a missing serial */
    const char *outcome;     /* "passed", "failed" or RETRIED */
    Nanos at;
    bool is_listed; /* it has a result for each row, even those that a stop left out */
    /* Whether each case passed, as a pointer. The case "" has failed if only a run of all cases can clear the unit. */
    GHashTable *cases;
    GHashTable *requirements, *failures, *values; /* by name */
} UnitFindings;

/* `review` has the run's ReviewEntry list. `visit` gets each measurement, and may be NULL. A record that is not
 * `trusted` passes nothing. The result is a list of UnitFindings, which borrows from the summary. */
GArray *run_findings_read(RunSummary *summary, const GArray *review, bool trusted, MeasurementVisitor visit,
                          void *context, GError **error);
