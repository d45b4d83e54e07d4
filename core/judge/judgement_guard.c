/* When each criterion of a guard comes into force, and with which baseline. */
#include "judge/judgement_private.h"

/* A guard on an event has no packet to wait for. Nor has one that the last step's packets satisfied. */
bool judgement_starts_in_force(const Judgement *judgement, const Evidence *evidence)
{
    Truth wanted = evidence->criterion->when == WHEN_NEVER ? TRUTH_FALSE : TRUTH_TRUE;
    return evidence_heard_periodic(evidence) == NANOS_NEVER ||
           (evidence->at_baseline == wanted && !criterion_is_relative(evidence->criterion) &&
            evidence_oldest(evidence) >= judge_fresh_from(judgement->judge, evidence->inputs->link, SETTLING_FULL));
}

/* A guard cannot tell a change from the last command's effect before its baseline has settled. */
bool judgement_takes_as_baseline(const Judgement *judgement, Evidence *evidence, const CachedPacket *cached)
{
    if (judgement->setup.kind != JUDGEMENT_GUARD || !criterion_is_relative(evidence->criterion) || evidence->in_force)
        return false;
    bool settled = true, is_judged = false;
    for (const EvidenceInput *input = evidence->inputs;
         input < evidence->inputs + criterion_subjects(evidence->criterion); input++) {
        settled &= input->baseline.from && input->baseline.from->at >= input->settled_from;
        is_judged |= input->parameter->packet == cached->packet && input->link == cached->link &&
                     parameter_count(input->parameter, cached->data);
    }
    if (settled || !is_judged)
        return !settled;
    evidence_take_baseline(evidence, cached->at, SETTLING_NONE);
    /* It is silence that must break it, where one of several packets never comes. */
    evidence_begin(evidence, evidence_has_baseline(evidence) ? cached->at : evidence->opened);
    return evidence->restored.kind == VALUE_NONE;
}

Value judgement_settled_baseline(const Judgement *judgement, size_t criterion)
{
    const Evidence *evidence = &judgement->evidence[criterion];
    const EvidenceInput *input = evidence->inputs;
    return input->baseline.from && input->baseline.from->at >= input->settled_from ? input->baseline.reading.raw
                                                                                   : evidence->restored;
}

void judgement_restore_baseline(Judgement *judgement, size_t criterion, Value raw)
{
    Evidence *evidence = &judgement->evidence[criterion];
    evidence->restored = raw;
    kept_reading_clear(&evidence->inputs->baseline);
}

/* Before a guard is first satisfied, a packet that has not settled may show how things were before the last command.
 * A value that is missing gets until it would be stale. */
bool judgement_can_break(const Judgement *judgement, Evidence *evidence, bool satisfied)
{
    if (judgement->setup.kind != JUDGEMENT_GUARD)
        return true;
    bool settled = true;
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++)
        settled &= (input->newest.from && input->newest.from->at >= input->settled_from) ||
                   (evidence->now == TRUTH_UNKNOWN && judgement->heard - judgement->opened >= input->stale_after);
    return evidence->in_force |= satisfied || settled;
}
