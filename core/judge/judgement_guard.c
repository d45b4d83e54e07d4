/* When each criterion of a guard comes into force, and with which baseline and values. */
#include "judge/judgement_private.h"

static Truth wanted_truth(const Evidence *evidence)
{
    return evidence->criterion->when == WHEN_NEVER ? TRUTH_FALSE : TRUTH_TRUE;
}

static bool is_from_last_step(const Judgement *judgement, const Evidence *evidence)
{
    return evidence_oldest(evidence) >= judge_fresh_from(judgement->judge, evidence->inputs->link, SETTLING_FULL);
}

/* A guard on an event has no packet to wait for. Nor has one that the last step's packets satisfied. */
bool judgement_starts_in_force(const Judgement *judgement, const Evidence *evidence)
{
    return evidence_heard_periodic(evidence) == NANOS_NEVER ||
           (evidence->at_baseline == wanted_truth(evidence) && !criterion_is_relative(evidence->criterion) &&
            is_from_last_step(judgement, evidence));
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

void judgement_note_was_in_force(Judgement *judgement)
{
    judgement->setup.was_in_force = true;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
             input++)
            input->settled_from = judge_settled_from(judgement->judge, input->link, input->parameter, SETTLING_NONE);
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

/* Criteria that count together are satisfied if one of them is. */
static bool satisfies_next(Judgement *judgement, size_t group)
{
    bool satisfied = false;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        const Criterion *old = evidence->criterion;
        if (evidence->group != group)
            continue;
        satisfied |= evidence_use(evidence, evidence->next) == wanted_truth(evidence);
        evidence_use(evidence, old);
    }
    return satisfied;
}

static Nanos settled_from(const Judgement *judgement, const Evidence *evidence)
{
    Nanos from = NOT_HEARD;
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++)
        from = MAX(from, judge_settled_from(judgement->judge, input->link, input->parameter, SETTLING_FULL));
    return from;
}

static bool next_has_settled(const Evidence *evidence)
{
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++)
        if (input->stale_after && input->heard < evidence->next_from)
            return false;
    return true;
}

static void take_next(Judgement *judgement, size_t group)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        if (evidence->group != group || !evidence->next)
            continue;
        Truth truth = evidence_use(evidence, g_steal_pointer(&evidence->next));
        evidence->now = evidence->fresh ? truth : evidence->now;
    }
}

void judgement_renew(Judgement *judgement, Criteria criteria, Nanos at)
{
    /* Only a run that is judged again can get here before the last values are in force. */
    for (size_t i = 0; i < judgement->count; i++)
        take_next(judgement, i);
    judgement->setup.criteria = criteria;
    judgement->renewed = at;
    for (size_t i = 0; i < judgement->count; i++)
        judgement->evidence[i].next = criteria.items[i];
    for (size_t i = 0; i < judgement->count; i++) {
        Evidence *evidence = &judgement->evidence[i];
        if (evidence->group != i)
            continue;
        if (evidence_heard_periodic(evidence) == NANOS_NEVER)
            take_next(judgement, i);
        else if (is_from_last_step(judgement, evidence) && satisfies_next(judgement, i))
            evidence->next_from = NOT_HEARD;
        else
            evidence->next_from = settled_from(judgement, evidence);
    }
}

void judgement_take_new_values(Judgement *judgement)
{
    for (size_t i = 0; i < judgement->count; i++) {
        const Evidence *evidence = &judgement->evidence[i];
        if (evidence->next && evidence->group == i && evidence->fresh && judgement->heard >= judgement->renewed &&
            (next_has_settled(evidence) || satisfies_next(judgement, i)))
            take_next(judgement, i);
    }
}
