/* The values and response times of the steps that passed, and when one stands apart from others. */
#pragma once

#include "report/run_summary.h"

/* One quantity of one step on one satellite, as medians over its rounds. */
typedef struct {
    const Quantity *quantity; /* NULL for the response time, in seconds */
    int satellite;
    const void *family;            /* the same for satellites with the same commands */
    const AttemptSummary *attempt; /* the round in the middle; NULL for a recorded value */
    double value;
    double earliest;   /* a response came between this and `value` */
    double noise;      /* the spread over its rounds, as a standard deviation */
    double room;       /* as in Part */
    double blur;       /* how much the moment at which it was sampled may account for */
    double resolution; /* as in Finding */
    int64_t sequence;  /* of its finding or recorded value; 0 for a response time */
    guint round;       /* equal for measures of the same round */
} Measure;

/* Sorted by quantity's name, family and satellite. */
GArray *measures_of(const RunSummary *summary, const StepSummary *step);
/* The same with a measure for each round, in order. */
GArray *measures_of_rounds(const RunSummary *summary, const StepSummary *step);
/* A satellite meets one round again in a file that is called again, or with a second criterion on the parameter. This
 * gives each repeat a `round` of its own. The measures are alike, and by satellite. */
void measures_number_repeats(Measure *measures, size_t count);
/* Whether two measures of one step can be compared. */
bool measure_is_like(const Measure *left, const Measure *right);

/* The middle of `count` like measures; `noise` also covers the spread between them. */
Measure measure_typical(const Measure *measures, size_t count);
/* Whether `measure` is more than `deviations` times the noise from `typical`, and far enough to matter. */
bool measure_stands_apart(const Measure *measure, const Measure *typical, double deviations);
/* For values: the same, however little it matters, if neither noise nor the moment of sampling explains it. */
bool measure_differs(const Measure *measure, const Measure *typical, double deviations);
/* The least difference from this measure that matters. */
double measure_resolution(const Measure *measure);

/* It reorders the values. */
double measure_median(double *values, size_t count);

/* "POWER.volts" or "response time". */
const char *measure_name(const Measure *measure);
/* The value with its unit. The caller frees it. */
char *measure_text(const Measure *measure);
