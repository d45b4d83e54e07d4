/* A judgement before its window: what it waits for, and what holds its command back. */
#include "judge/judgement_private.h"

/* Whether the evidence's baseline counts only once it has settled. */
static bool needs_settled(const Judgement *judgement, const Evidence *evidence)
{
    const Criterion *criterion = evidence->criterion;
    if (judgement->setup.kind != JUDGEMENT_SEND)
        return true;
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
static Nanos effects_due(const Evidence *evidence, const EvidenceInput *input)
{
    bool is_own = evidence->criterion->operands[0].kind == OPERAND_SEQUENCE;
    return is_own ? -NANOS_NEVER : judge_effects_due(evidence->judge, evidence->link, input->parameter);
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
            Nanos settled = judge_settled_from(judgement->judge, evidence->link, input->parameter,
                                               settling_to_await(judgement, evidence));
            Nanos due = effects_to_await(judgement, evidence, input);
            until = MAX(until, MAX(settled, due));
        }
    return until;
}

static bool needs_baseline(const Evidence *evidence)
{
    return evidence->criterion->when == WHEN_BEFORE || criterion_is_relative(evidence->criterion);
}

/* A baseline should show the effects that were due. The packet may never come again, so this is for one more lag. */
static bool awaits_newer(const Judgement *judgement, const Evidence *evidence, const EvidenceInput *input,
                         const CachedPacket *present, Nanos now)
{
    Nanos due = effects_to_await(judgement, evidence, input);
    return present->at < due && now < due + judge_satellite(judgement->judge)->links[evidence->link].lag;
}

bool judgement_is_ready(const Judgement *judgement, Nanos now)
{
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        bool wants_proof = judgement->setup.kind == JUDGEMENT_SEND && evidence->criterion->when == WHEN_AFTER;
        for (size_t i = 0; i < evidence->criterion->input_count; i++) {
            const EvidenceInput *input = &evidence->inputs[i];
            bool reference = i >= criterion_subjects(evidence->criterion) && evidence->criterion->when != WHEN_AFTER;
            const CachedPacket *present = judge_present(judgement->judge, evidence->link, input->parameter, now,
                                                        settling_to_await(judgement, evidence));
            bool wanted = input->stale_after && (needs_baseline(evidence) || wants_proof || reference);
            if (present ? awaits_newer(judgement, evidence, input, present, now) : wanted)
                return false;
        }
    }
    return true;
}

void judgement_start_evidence(Judgement *judgement, Evidence *evidence, Nanos now)
{
    Settling settling = judgement->setup.safing ? SETTLING_BRIEF : SETTLING_FULL;
    evidence_take_baseline(evidence, now, needs_settled(judgement, evidence) ? settling : SETTLING_NONE);
    evidence_begin(evidence, now);
    evidence->blind = needs_baseline(evidence) && !evidence_has_baseline(evidence);
    evidence->due = -NANOS_NEVER;
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++) {
        Nanos due = effects_due(evidence, input);
        evidence->due = MAX(evidence->due, due);
    }
    evidence->doubtful = now < evidence->due;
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
        evidence->broken = is_precondition && !evidence->blind && evidence->at_baseline == TRUTH_FALSE;
        refused |= evidence->broken;
        unknown |= evidence->blind;
    }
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
