/* One criterion during one judgement: its baseline, its newest evidence, and whether it is true of them.
 * What its `when` makes of that is the judgement's business. */
#pragma once

#include "judge/criterion.h"
#include "judge/judge.h"
#include "judge/series.h"

typedef struct {
    const Parameter *parameter;
    int link;           /* whose packets count */
    Nanos stale_after;  /* 0 for an event */
    Nanos settled_from; /* for a guard: when its packets show all that the last command did */
    KeptReading baseline;
    KeptReading newest; /* the baseline until there is evidence */
    Nanos heard;        /* when its newest evidence came; NOT_HEARD before any */
    bool in_doubt;      /* a damaged frame in the window may have been one of its packets */
    bool changed;       /* the evidence showed it change */
    bool wrapped;       /* a counter that did so on the way to `newest` */
    double moves[2];    /* from value to value: the newest, and the one before it */
    Series series;
} EvidenceInput;

typedef struct {
    Datum datum;
    Scratch *scratch; /* NULL until it is needed */
} KeptDatum;

/* The least and the greatest value that pass, or NaN. */
typedef struct {
    double low, high;
} Bounds;

/* Of the values that must all pass, the one with the least margin, and the bounds as they then stood. */
typedef struct {
    KeptReading kept;
    Value value; /* what was judged, which is a number */
    Bounds bounds;
    double margin;
} WorstValue;

#define NOT_HEARD (-NANOS_NEVER)

typedef struct {
    const Criterion *criterion;
    Judge *judge;
    EvidenceInput *inputs;
    Rule *rule;
    RuleReading *readings;
    uint64_t sequence;
    Nanos opened;
    double span; /* the window's length in seconds, or 0 */

    Value restored; /* none, or the raw value that its first input's baseline had before a resume */
    Truth at_baseline, now;
    Nanos true_since; /* when it last became true; `opened` if it was so at the baseline */
    bool rule_saw_nan;
    size_t packets; /* how many were evidence */
    char *fault;    /* why it cannot be judged */

    /* Where the criterion has expressions. */
    KeptDatum computed_baseline, computed; /* its subject */
    Scratch *scratch;
    GError *not_computed; /* why the newest values gave no truth, or NULL */

    /* The judgement's notes. */
    size_t group;            /* the first of the evidence that count together with this one */
    bool in_packet;          /* the packet at hand is evidence for it */
    bool fresh;              /* it has just been judged anew */
    bool blind;              /* its command went out without the baseline that it needs */
    bool silent;             /* its packet did not come before the command, which counts as false */
    bool seen_false;         /* at all, or, for `once`, it is an event */
    bool false_when_fresh;   /* on packets from `fresh_from` on, so that no earlier command can have made it true */
    Nanos true_from;         /* when it first became true after that, or NANOS_NEVER */
    bool in_force;           /* for a guard */
    const Criterion *next;   /* NULL, or a guard's criterion with new values, until those are in force */
    Nanos next_from;         /* packets from then on put them in force, even if they do not satisfy them */
    bool tried, met, proven; /* for `once`: there was evidence; some met it; that is proof */
    bool broken;
    Nanos fresh_from;     /* when the last step had ended, and earlier commands' effects on its inputs had all shown */
    bool doubtful;        /* it started while such an effect was due, so what it sees may be their doing */
    KeptReading deciding; /* for `once`: the evidence that met it */
    WorstValue worst;     /* for a step's `always` and `never` */
} Evidence;

/* `link` is for the inputs that it carries, unless the criterion names another. */
void evidence_init(Evidence *evidence, const Criterion *criterion, Judge *judge, int link);
void evidence_clear(Evidence *evidence);

/* Takes the present values as baselines. One that is missing, or not settled enough, has no value. */
void evidence_take_baseline(Evidence *evidence, Nanos now, Settling settling);
/* Whether every input that is judged has a baseline. */
bool evidence_has_baseline(const Evidence *evidence);
/* Forgets all evidence, and judges the baselines alone. */
void evidence_begin(Evidence *evidence, Nanos opened);

/* The most values that the packet holds of any of its inputs. */
size_t evidence_values_in(const Evidence *evidence, const CachedPacket *cached);
/* Judges the packet's values number `nth`. True if they were evidence, or changed what the evidence is compared with.
 */
bool evidence_observe(Evidence *evidence, CachedPacket *cached, size_t nth);
/* Goes on with the same criterion under other values, and with all that it has seen. Returns what that makes of the
 * newest evidence, and leaves `now` as it is. */
Truth evidence_use(Evidence *evidence, const Criterion *criterion);
/* Telemetry was lost. */
void evidence_gap(Evidence *evidence, Nanos at);
void evidence_end(Evidence *evidence, Nanos at);

/* When the least recent of its judged inputs last came in the window, or NOT_HEARD. */
Nanos evidence_heard(const Evidence *evidence);
/* Likewise for those in periodic packets. NANOS_NEVER if all are events. */
Nanos evidence_heard_periodic(const Evidence *evidence);
/* When the oldest of the values came that it was last judged by. NANOS_NEVER if there are none. */
Nanos evidence_oldest(const Evidence *evidence);
/* When one of its judged inputs will have been silent in the window for longer than it may, or NANOS_NEVER. */
Nanos evidence_stale_from(const Evidence *evidence);
/* Whether a value that it judges or compares with is not a number. */
bool evidence_sees_nan(const Evidence *evidence);
static inline bool evidence_input_is_current(const EvidenceInput *input, Nanos at)
{
    return input->newest.from && (input->stale_after == 0 || at - input->newest.from->at <= input->stale_after);
}

/* Whether all that it judges comes in answers: packets of that kind or, with `command`, the answer to that query. */
bool evidence_is_answer(const Evidence *evidence, const Command *command);
/* Takes answers that are still readable as its evidence. False if it has none. */
bool evidence_reread(Evidence *evidence);

/* The values at which its method turns from true to false, or NaN. */
void evidence_thresholds(const Evidence *evidence, Nanos at, double baseline, double *low, double *high);
/* The operands as they stand at `at`. False if one has no value. */
bool evidence_operands(const Evidence *evidence, Nanos at, Operand operands[2]);
