/* A judgement before its window: what it waits for, and what holds its command back. */
#include "judge/judgement_private.h"

#include "judge/method.h"

/* Judged again, a run begins to listen a moment later, and its silence must still be long enough. */
#define SILENCE_MARGIN (100 * NANOS_PER_MILLI)

Nanos judgement_lag(const Judgement *judgement)
{
    Nanos lag = judge_lag(judgement->judge, judgement->setup.link);
    FOR_EACH_LINK_READ (link, judgement)
        lag = MAX(lag, judge_lag(judgement->judge, link));
    return lag;
}

/* Whether the evidence's baseline counts only once it has settled. */
static bool needs_settled(const Judgement *judgement, const Evidence *evidence)
{
    const Criterion *criterion = evidence->criterion;
    if (judgement->setup.kind != JUDGEMENT_SEND)
        return judgement->setup.kind != JUDGEMENT_GUARD;
    if (criterion->when == WHEN_BEFORE)
        return !judgement->setup.safing;
    return criterion_is_relative(criterion) && criterion->method != METHOD_UNCHANGED;
}

static Settling settling_to_await(const Judgement *judgement, const Evidence *evidence)
{
    return needs_settled(judgement, evidence) || evidence->criterion->when == WHEN_BEFORE ? SETTLING_FULL
                                                                                          : SETTLING_NONE;
}

/* No other command can give the number of this one. */
static bool is_own(const Evidence *evidence)
{
    return evidence->criterion->operands[0].kind == OPERAND_SEQUENCE;
}

static Nanos effects_due(const Evidence *evidence, const EvidenceInput *input)
{
    return is_own(evidence) ? -NANOS_NEVER : judge_effects_due(evidence->judge, input->link, input->parameter);
}

/* An absolute criterion does not wait for the lag. Yet if an earlier command was to change this very parameter and
 * has not been seen to, its late effect would pass for this command's. */
static Nanos effects_to_await(const Judgement *judgement, const Evidence *evidence, const EvidenceInput *input)
{
    bool could_take_credit = judgement->setup.kind == JUDGEMENT_SEND && criterion_is_effect(evidence->criterion);
    return could_take_credit ? effects_due(evidence, input) : -NANOS_NEVER;
}

Nanos judgement_lag_until(const Judgement *judgement)
{
    Nanos until = -NANOS_NEVER;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
             input++) {
            Nanos settled = judge_settled_from(judgement->judge, input->link, input->parameter,
                                               settling_to_await(judgement, evidence));
            Nanos due = effects_to_await(judgement, evidence, input);
            until = MAX(until, MAX(settled, due));
        }
    /* A delay that was measured on one slow effect must not hold safing back. */
    bool before_safing = judgement->setup.safing || judgement->setup.urgent;
    return before_safing ? MIN(until, judge_stated_lag_until(judgement->judge)) : until;
}

static bool needs_baseline(const Evidence *evidence)
{
    return evidence->criterion->when == WHEN_BEFORE || criterion_is_relative(evidence->criterion);
}

static Settling full_settling(const Judgement *judgement)
{
    return judgement->setup.safing ? SETTLING_BRIEF : SETTLING_FULL;
}

/* From when on a packet that finds the criterion false is the start of a proof. A measured value may still be moving
 * after any command, whether that has a criterion on it or not. */
static Nanos fresh_from(const Judgement *judgement, const Evidence *evidence)
{
    const Criterion *criterion = evidence->criterion;
    if (is_own(evidence))
        return -NANOS_NEVER;
    Nanos from = judge_fresh_from(judgement->judge, evidence->inputs->link, full_settling(judgement));
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + criterion->input_count; input++) {
        from = MAX(from, judge_fresh_from(judgement->judge, input->link, full_settling(judgement)));
        from = MAX(from, effects_due(evidence, input));
        if (criterion_is_measured(criterion) && input->stale_after)
            from = MAX(from,
                       judge_settled_from(judgement->judge, input->link, input->parameter, full_settling(judgement)));
    }
    return from;
}

static bool can_be_proof(const Judgement *judgement, const Evidence *evidence)
{
    return judgement->setup.kind == JUDGEMENT_SEND && evidence->criterion->when <= WHEN_ALWAYS &&
           evidence->criterion->method != METHOD_UNCHANGED;
}

/* Whether it is known to be false now, so that the step needs no other criterion for its proof. */
static bool starts_proof(const Judgement *judgement, const Evidence *evidence, Nanos now)
{
    const Criterion *criterion = evidence->criterion;
    const EvidenceInput *input = evidence->inputs;
    if (judgement_asks(judgement, evidence))
        return true;
    if (!can_be_proof(judgement, evidence) || criterion->method == METHOD_RULE || criterion->input_count > 1 ||
        criterion_is_computed(criterion))
        return false;
    if (!input->stale_after)
        return criterion->when == WHEN_ONCE;
    const CachedPacket *present = judge_present(judgement->judge, input->link, input->parameter, now, SETTLING_NONE);
    if (!present || present->at < fresh_from(judgement, evidence))
        return false;
    Reading reading = parameter_read_last(input->parameter, present->data);
    return is_own(evidence) || !method_holds(criterion, &reading, &reading, criterion->operands);
}

static Nanos input_ready_from(const Judgement *judgement, const Evidence *evidence, size_t index, bool needs_proof,
                              Nanos now, Nanos give_up)
{
    const EvidenceInput *input = &evidence->inputs[index];
    When when = evidence->criterion->when;
    if (judge_is_unclear(judgement->judge, input->link, input->parameter->packet))
        return judgement->setup.safing ? now : give_up;
    if (!input->stale_after)
        return now;
    const CachedPacket *present =
        judge_present(judgement->judge, input->link, input->parameter, now, settling_to_await(judgement, evidence));
    bool is_reference = index >= criterion_subjects(evidence->criterion);
    if (!present && (needs_baseline(evidence) || (is_reference && when != WHEN_AFTER)))
        return give_up;
    if (!can_be_proof(judgement, evidence) || judgement_asks(judgement, evidence) ||
        (needs_proof ? present && present->at >= fresh_from(judgement, evidence) : present || when != WHEN_AFTER))
        return now;
    Nanos silent = judge_silent_from(judgement->judge, input->link, input->parameter) + SILENCE_MARGIN;
    /* Each loss of telemetry starts the silence again, so even the longer wait needs an end. */
    Nanos longer =
        needs_proof && !judgement->setup.safing ? judgement_lag(judgement) + input->stale_after + SILENCE_MARGIN : 0;
    return MIN(silent, give_up + longer);
}

Nanos judgement_ready_from(const Judgement *judgement, Nanos now, Nanos give_up)
{
    const Evidence *first = judgement->evidence, *end = first + judgement->count;
    bool needs_proof = true;
    for (const Evidence *evidence = first; evidence < end && needs_proof; evidence++)
        needs_proof = !starts_proof(judgement, evidence, now);
    Nanos ready = now;
    for (const Evidence *evidence = first; evidence < end; evidence++)
        for (size_t i = 0; i < evidence->criterion->input_count; i++) {
            Nanos own = input_ready_from(judgement, evidence, i, needs_proof, now, give_up);
            ready = MAX(ready, own);
        }
    return ready;
}

void judgement_find_unclear(Judgement *judgement)
{
    judgement->unclear = NULL;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
             input++)
            if (judge_is_unclear(judgement->judge, input->link, input->parameter->packet)) {
                judgement->unclear = input->parameter->packet;
                judgement->unclear_link = input->link;
                return;
            }
}

void judgement_start_evidence(Judgement *judgement, Evidence *evidence, Nanos now)
{
    const Judge *judge = judgement->judge;
    evidence_take_baseline(evidence, now,
                           needs_settled(judgement, evidence) ? full_settling(judgement) : SETTLING_NONE);
    evidence_begin(evidence, now);
    evidence->blind =
        needs_baseline(evidence) && !evidence_has_baseline(evidence) && judgement->setup.kind != JUDGEMENT_GUARD;
    evidence->fresh_from = fresh_from(judgement, evidence);
    evidence->doubtful = evidence->silent = false;
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        EvidenceInput *input = &evidence->inputs[i];
        Settling settling = judgement->setup.was_in_force ? SETTLING_NONE : full_settling(judgement);
        input->settled_from = judge_settled_from(judge, input->link, input->parameter, settling);
        evidence->doubtful |= now < effects_due(evidence, input);
        evidence->silent |= input->stale_after && !input->baseline.from &&
                            i < criterion_subjects(evidence->criterion) &&
                            now >= judge_silent_from(judge, input->link, input->parameter);
    }
}

/* Safing cannot wait to learn whether a value is still the one from before the last command. */
static bool is_unconfirmed(const Evidence *evidence)
{
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++)
        if (input->baseline.from && input->baseline.from->at < input->settled_from)
            return true;
    return false;
}

/* A rule may need some packets before it can tell. Only a command cannot wait for those. */
static bool lacks_precondition(const Judgement *judgement, const Evidence *evidence)
{
    return evidence->criterion->when == WHEN_BEFORE && evidence->at_baseline == TRUTH_UNKNOWN &&
           (!evidence->rule || judgement->setup.kind == JUDGEMENT_SEND);
}

bool judgement_prepare(Judgement *judgement, Nanos now)
{
    g_assert(judgement->stage == STAGE_WAITING);
    bool refused = false, unknown = false;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        judgement_start_evidence(judgement, evidence, now);
        bool is_precondition = evidence->criterion->when == WHEN_BEFORE;
        if (evidence->fault || lacks_precondition(judgement, evidence) ||
            (judgement->setup.kind == JUDGEMENT_PRESENT && evidence->criterion->method != METHOD_NONE &&
             evidence_sees_nan(evidence)))
            evidence->blind = true;
        if (is_precondition && judgement->setup.safing && evidence->at_baseline == TRUTH_FALSE &&
            is_unconfirmed(evidence))
            evidence->blind = true;
        evidence->broken = is_precondition && !evidence->blind && evidence->at_baseline == TRUTH_FALSE;
        refused |= evidence->broken;
        unknown |= evidence->blind;
    }
    judgement_find_unclear(judgement);
    unknown |= judgement->unclear != NULL;
    /* An `if` has no branch for a value that is missing, even where its other criteria are false. */
    if (unknown && judgement->setup.kind == JUDGEMENT_PRESENT)
        refused = false;
    if (!refused && (!unknown || judgement->setup.safing))
        return true;
    judgement_decide(judgement, refused ? VERDICT_FAIL : VERDICT_ERROR, now,
                     judgement->setup.kind == JUDGEMENT_SEND ? CAUSE_NOT_SENT : CAUSE_NONE);
    judgement->stage = STAGE_OVER;
    judgement->ended = now;
    return false;
}

void judgement_waive_preconditions(Judgement *judgement)
{
    g_assert(judgement->setup.safing && !judgement->was_opened);
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        evidence->blind |= evidence->broken;
        evidence->broken = false;
    }
    judgement->stage = STAGE_WAITING;
    judgement->decided = false;
    judgement->was_waived = true;
}

Reading judgement_baseline(const Judgement *judgement, size_t criterion)
{
    return judgement->evidence[criterion].inputs->baseline.reading;
}
