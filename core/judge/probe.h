/* One criterion during one trial: its baseline, its newest evidence, and whether it is true of them.
 * What its `when` makes of that is the trial's business. */
#pragma once

#include "judge/criterion.h"
#include "judge/judge.h"
#include "judge/series.h"

typedef enum { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;

typedef struct {
    const Parameter *parameter;
    Nanos stale_after; /* 0 for an event */
    Held baseline;
    Held newest;  /* the baseline until there is evidence */
    Nanos heard;  /* when its newest evidence came; NOT_HEARD before any */
    bool changed; /* the evidence showed it change */
    bool wrapped; /* a counter that did so on the way to `newest` */
    Series series;
} ProbeInput;

#define NOT_HEARD (-NANOS_NEVER)

typedef struct {
    const Criterion *criterion;
    Judge *judge;
    int link;
    ProbeInput *inputs;
    Rule *rule;
    RuleReading *readings;
    uint64_t sequence;
    Nanos opened;
    double span; /* the window's length in seconds, or 0 */

    Truth at_baseline, now;
    bool rule_saw_nan;
    size_t packets; /* how many were evidence */
    char *fault;    /* why it cannot be judged */

    /* The trial's notes. */
    size_t group;            /* the first of the probes that count together with this one */
    bool in_packet;          /* the packet at hand is evidence for it */
    bool fresh;              /* it has just been judged anew */
    bool blind;              /* its command went out without the baseline that it needs */
    bool seen_false;         /* or, for `once`, no baseline met it */
    bool tried, met, proven; /* for `once`: there was evidence; some met it; that is proof */
    bool broken;
    Nanos due;           /* when earlier commands' effects on its inputs have all shown */
    bool doubtful;       /* it started before then, so what it sees may be their doing */
    bool false_once_due; /* it was false on evidence from after then */
    Held deciding;       /* for `once`: the evidence that met it */
} Probe;

void probe_init(Probe *probe, const Criterion *criterion, Judge *judge, int link);
void probe_clear(Probe *probe);

/* Takes the present values as baselines. One that is missing, or not settled enough, has no value. */
void probe_take_baseline(Probe *probe, Nanos now, Settling settling);
/* Whether every input that is judged has a baseline. */
bool probe_has_baseline(const Probe *probe);
/* Forgets all evidence, and judges the baselines alone. */
void probe_begin(Probe *probe, Nanos opened);

/* The most values that the packet holds of any of its inputs. */
size_t probe_values_in(const Probe *probe, const Snapshot *snapshot);
/* Judges the packet's values number `nth`. True if they were evidence, or changed what the evidence is compared with.
 */
bool probe_observe(Probe *probe, Snapshot *snapshot, size_t nth);
/* Telemetry was lost. */
void probe_gap(Probe *probe, Nanos at);
void probe_end(Probe *probe, Nanos at);

/* When the least recent of its judged inputs last came in the window, or NOT_HEARD. */
Nanos probe_heard(const Probe *probe);
/* When one of its judged inputs will have been silent in the window for longer than it may, or NANOS_NEVER. */
Nanos probe_stale_from(const Probe *probe);
/* Whether a value that it judges or compares with is not a number. */
bool probe_sees_nan(const Probe *probe);
/* The operands as they stand at `at`. False if one has no value. */
bool probe_operands(const Probe *probe, Nanos at, Operand operands[2]);
