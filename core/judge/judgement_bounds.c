/* The range in which a criterion's value must lie, and the value that came nearest to leaving it. */
#include "judge/judgement_private.h"

#include <math.h>

#define NO_BOUNDS ((Bounds){NAN, NAN})

static Value subject_of(const Evidence *evidence, const KeptDatum *computed, const KeptReading *kept)
{
    return evidence->criterion->subject ? computed->datum.value : kept->from ? kept->reading.value : value_none();
}

/* Bounds beyond either end of a counter's range lie at its other end. */
static Bounds wrapped(const Parameter *counter, Bounds bounds)
{
    Value turn = value_integer((Wide)1 << counter->field.bit_length);
    double first = value_to_double(conversion_apply(counter->conversion, value_integer(0), NULL));
    double range = value_to_double(conversion_apply(counter->conversion, turn, NULL)) - first;
    double turns = floor((fmin(bounds.low, bounds.high) - first) / range);
    return (Bounds){bounds.low - turns * range, bounds.high - turns * range};
}

static bool counts_with_others(const Judgement *judgement, const Evidence *evidence)
{
    for (const Evidence *other = judgement->evidence; other < judgement->evidence + judgement->count; other++)
        if (other != evidence && other->group == evidence->group)
            return true;
    return false;
}

Bounds judgement_bounds(const Judgement *judgement, const Evidence *evidence, Nanos at)
{
    const Criterion *criterion = evidence->criterion;
    bool never = criterion->when == WHEN_NEVER, unmet = judgement_truth(judgement, evidence, at) == TRUTH_FALSE;
    if (never && !unmet && counts_with_others(judgement, evidence))
        return NO_BOUNDS;
    Bounds bounds;
    Value baseline = subject_of(evidence, &evidence->computed_baseline, &evidence->inputs->baseline);
    evidence_thresholds(evidence, at, value_to_double(baseline), &bounds.low, &bounds.high);
    if (criterion_is_relative(criterion) && criterion_parameter(criterion)->field.type == FIELD_COUNTER)
        bounds = wrapped(criterion_parameter(criterion), bounds);
    if (never == (criterion->method == METHOD_NE))
        return bounds;
    /* The thresholds are those of what must not be. A failure's plot needs them even where they leave no range. */
    return isnan(bounds.low) || isnan(bounds.high) ? (Bounds){bounds.high, bounds.low} : unmet ? bounds : NO_BOUNDS;
}

void judgement_note_worst(Judgement *judgement, Nanos at)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        if (!evidence->fresh || !needs_unbroken_telemetry(evidence) || evidence->rule)
            continue;
        const KeptReading *newest = &evidence->inputs->newest;
        WorstValue *worst = &evidence->worst;
        Value value = subject_of(evidence, &evidence->computed, newest);
        Bounds bounds = judgement_bounds(judgement, evidence, at);
        double number = value_to_double(value), margin = fmin(number - bounds.low, bounds.high - number);
        if (isnan(margin) || bounds.low == bounds.high || (worst->kept.from && margin > worst->margin))
            continue;
        kept_reading_set(&worst->kept, newest->from, newest->reading);
        *worst = (WorstValue){worst->kept, value, bounds, margin};
    }
}
