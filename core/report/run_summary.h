/* What one pass over a record keeps for the reports: about a hundred bytes for each result, whose texts stay in the
 * record until they are written out. */
#pragma once

#include "record/reader.h"
#include "report/quantity.h"
#include "report/report.h"
#include "report/timeline.h"

typedef struct Proposals Proposals;
typedef struct StepSummary StepSummary;

/* An event that belongs to an attempt's result. All but `sequence` is for a finding. */
typedef struct {
    int64_t sequence;
    const char *parameter;
    const Quantity *quantity; /* NULL unless it has a number that can be compared */
    double value;             /* that number: `observed`, or its change */
    double observed;
    float room;                       /* the width of the range that the criterion allows, or 0 */
    float travel;                     /* how far it is from its baseline; infinite without one */
    float movement, resolution;       /* as in Finding */
    guint wanted_hash, observed_hash; /* of its texts, to tell whether they differ between results */
} Part;

/* A result, or an intent that has none, which counts as an error. */
typedef struct {
    int64_t sequence, intent; /* of its result and its intent, or 0 */
    int64_t number;
    StepSummary *step;
    Nanos sent_at; /* of its intent */
    guint round;   /* equal for equal rounds */
    float seconds; /* since its window opened */
    float blind;   /* for how much of that time no packet could have shown the effect */
    uint32_t first_part, part_count;
    int satellite;
    Verdict verdict : 8;
    bool sent : 1, compared : 1, replaces : 1, replaced : 1;
    bool resent : 1; /* it, or one that it replaces, sent the command again */
} AttemptSummary;

typedef struct {
    int64_t sequence;
    int satellite;
    const Quantity *quantity; /* as in Part */
    double value;
    const char *parameter;
    float resolution;
    guint round, observed_hash;
} Sample;

/* A row of the procedure, on all satellites and in all rounds. */
struct StepSummary {
    int64_t row;
    const char *label, *place, *command, *description; /* "" if there is none */
    Action action;
    bool named; /* if not, its place serves as its label */
    size_t index;
    const AttemptSummary **attempts; /* by satellite, then in order */
    size_t attempt_count;
    GArray *samples; /* NULL unless it is a `record` row */
};

/* A satellite that the reports cover. */
typedef struct {
    int index; /* in the record */
    const char *id;
    GArray *attempts;
    int64_t verdicts[VERDICT_COUNT];
    int64_t alarms;
    int64_t retried; /* results that came clean only at a later attempt */
    bool complete;
    const char *stopped; /* why it gave up, or NULL */
    const char *owed;    /* the cleanup commands that it still lacks, or NULL */
} SatelliteSummary;

typedef struct {
    Nanos from, to;
} Gap;

typedef struct {
    Record *record;
    const RunFacts *facts;
    const GArray *review; /* for the page; NULL for that in the run's folder */
    int only;             /* the one satellite that is covered, or NO_SATELLITE */
    SatelliteSummary *satellites;
    size_t satellite_count;
    size_t equipment_count; /* these follow them in `satellites` */
    GPtrArray *steps;       /* in the procedure's order */
    GArray *parts;
    Timeline *timeline;
    Proposals *proposals; /* NULL if no command was observed */
    Nanos start, end;
    GArray *gaps;
    bool ended;              /* the record has the run's end */
    const char *stopped;     /* why the run as a whole was stopped, or NULL */
    int64_t retried, resent; /* the sum of the satellites', and how many of those took a resend */
    Outcome outcome;         /* without a summary */
    const char *shortfall;   /* why the run counts as cut short, or NULL */
    const char *unsafe;      /* which satellites lack which cleanup commands, or NULL */
    GError *error;           /* the first failure to read the record again */

    GStringChunk *texts;
    Quantities *quantities;
    const AttemptSummary **by_step;
} RunSummary;

/* The record must outlive the run summary. */
RunSummary *run_summary_read(Record *record, int only, GError **error);
void run_summary_free(RunSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSummary, run_summary_free)

/* Whether it came clean only after the operator had it tried again. */
static inline bool attempt_is_retried(const AttemptSummary *attempt)
{
    return attempt->replaces && !attempt->replaced && verdict_is_clean(attempt->verdict);
}

/* Counts the attempts that no other replaced. */
void run_summary_count(const StepSummary *step, int64_t verdicts[VERDICT_COUNT]);
/* Its label and command. The caller frees it. */
char *run_summary_step_name(const StepSummary *step);
/* "" for NO_SATELLITE. */
const char *run_summary_id(const RunSummary *summary, int satellite);
/* The alarms of equipment, and of the run as a whole. */
int64_t run_summary_shared_alarms(const RunSummary *summary);
/* The sequence number that stands for an attempt. */
int64_t run_summary_key(const AttemptSummary *attempt);
/* The result that the event with that number stands for. */
Event run_summary_result(const Event *event);

/* These read the record again, and leave a failure in `error`. */

void run_summary_pick(RunSummary *summary, const GArray *sequences, EventVisitor visit, void *context);
/* Copies of the attempt's intent and parts, and last its result; empty after a failure. */
GPtrArray *run_summary_events(RunSummary *summary, const AttemptSummary *attempt);
/* The words of its reason. The caller frees them. */
char *run_summary_reason(RunSummary *summary, const AttemptSummary *attempt);
/* False, with the failure, if the record could not be read again. */
bool run_summary_check(const RunSummary *summary, GError **error);
