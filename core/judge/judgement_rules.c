/* The verdict rules: what each `when` makes of the evidence, and what the criteria come to together. */
#include "judge/judgement_private.h"

void judgement_decide(Judgement *judgement, Verdict verdict, Nanos at, Cause cause)
{
    if (judgement->decided)
        return;
    judgement->decided = true;
    judgement->decided_at = at;
    judgement->verdict = verdict;
    judgement->cause = cause;
}

/* A value from before the window can help to break a criterion on several inputs, but not to meet it. */
static Truth on_evidence(const Evidence *evidence)
{
    return evidence->now == TRUTH_TRUE && evidence_heard(evidence) == NOT_HEARD ? TRUTH_UNKNOWN : evidence->now;
}

Truth judgement_standing(const Judgement *judgement, const Evidence *evidence, Nanos at)
{
    if (evidence->broken)
        return TRUTH_FALSE;
    if (evidence->blind || evidence->fault)
        return TRUTH_UNKNOWN;
    switch (evidence->criterion->when) {
    case WHEN_BEFORE:
        return evidence->at_baseline == TRUTH_UNKNOWN ? on_evidence(evidence) : evidence->at_baseline;
    case WHEN_NEVER:
        return judgement_had_loss(judgement) ? TRUTH_UNKNOWN : TRUTH_TRUE;
    case WHEN_ONCE:
        return evidence->met                                       ? TRUTH_TRUE
               : evidence->tried && !judgement_had_loss(judgement) ? TRUTH_FALSE
                                                                   : TRUTH_UNKNOWN;
    default:
        if (evidence->now == TRUTH_FALSE && evidence_heard(evidence) < judgement->lost)
            return TRUTH_UNKNOWN;
        return evidence->now == TRUTH_TRUE && at >= evidence_stale_from(evidence) ? TRUTH_UNKNOWN
                                                                                  : on_evidence(evidence);
    }
}

/* Criteria that count together are all true of one packet, or it does not meet them. */
static Truth group_truth(const Judgement *judgement, size_t group)
{
    Truth truth = TRUTH_TRUE;
    for (const Evidence *evidence = judgement->evidence + group; evidence < judgement->evidence + judgement->count;
         evidence++) {
        if (evidence->group != group)
            continue;
        bool never = evidence->criterion->when == WHEN_NEVER;
        if (evidence->in_packet && never && evidence_sees_nan(evidence))
            continue;
        Truth own = !evidence->in_packet ? TRUTH_UNKNOWN : never ? evidence->now : on_evidence(evidence);
        if (own == TRUTH_FALSE)
            return TRUTH_FALSE;
        if (own == TRUTH_UNKNOWN)
            truth = TRUTH_UNKNOWN;
    }
    return truth;
}

static void note_false(Evidence *evidence)
{
    evidence->seen_false = true;
    evidence->false_once_due |= evidence_heard(evidence) >= evidence->due;
}

static void apply_once(const Judgement *judgement, Evidence *evidence, Truth truth)
{
    evidence->tried |= truth == TRUTH_FALSE;
    if (truth == TRUTH_FALSE && !evidence->proven)
        note_false(evidence);
    if (truth != TRUTH_TRUE || evidence->proven)
        return;
    evidence->met = true;
    evidence->proven = evidence->seen_false || judgement->setup.kind != JUDGEMENT_SEND;
    kept_reading_set(&evidence->deciding, evidence->inputs->newest.from, evidence->inputs->newest.reading);
}

/* What must hold on every packet cannot pass one over, as when the value to compare with has gone stale. */
static void require_truth(Judgement *judgement, const Evidence *evidence)
{
    if (evidence->in_packet && evidence->now == TRUTH_UNKNOWN && !evidence->rule && !evidence->blind)
        judgement_decide(judgement, VERDICT_ERROR, judgement->heard, CAUSE_PACKET_NOT_JUDGED);
}

static void apply_to_group(Judgement *judgement, size_t group)
{
    Truth truth = group_truth(judgement, group);
    for (Evidence *evidence = judgement->evidence + group; evidence < judgement->evidence + judgement->count;
         evidence++) {
        if (evidence->group != group)
            continue;
        evidence->fresh = false;
        if (evidence->criterion->when == WHEN_ONCE)
            apply_once(judgement, evidence, truth);
        else if (truth == TRUTH_TRUE)
            evidence->broken = true;
        else if (truth == TRUTH_UNKNOWN)
            require_truth(judgement, evidence);
    }
}

void judgement_apply_whens(Judgement *judgement)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        When when = evidence->criterion->when;
        if (!evidence->fresh)
            continue;
        if (when == WHEN_ONCE || when == WHEN_NEVER) {
            apply_to_group(judgement, evidence->group);
        } else if (judgement->setup.kind == JUDGEMENT_PRESENT && evidence_sees_nan(evidence) && evidence->rule) {
            judgement_decide(judgement, VERDICT_ERROR, judgement->heard, CAUSE_NONE);
        } else if (evidence->now == TRUTH_FALSE) {
            note_false(evidence);
            evidence->broken |= when == WHEN_BEFORE
                                    ? evidence->at_baseline == TRUTH_UNKNOWN && !evidence->blind
                                    : when == WHEN_ALWAYS || evidence->criterion->method == METHOD_UNCHANGED;
        } else if (when == WHEN_ALWAYS) {
            require_truth(judgement, evidence);
        }
        evidence->fresh = false;
    }
}

/* What the criteria come to, all together. */
typedef struct {
    bool any_false, any_unknown, any_blind, proof;
    bool own_proof;     /* that no earlier command can have given */
    bool awaits_effect; /* it has an `after` or a `once` */
    bool forbids;       /* it has a `never` */
    bool lasts_window;
} Totals;

static Totals add_up(const Judgement *judgement, Nanos at)
{
    Totals totals = {0};
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        When when = evidence->criterion->when;
        if (evidence->blind) {
            totals.any_blind |= when != WHEN_BEFORE;
            continue;
        }
        Truth standing = judgement_standing(judgement, evidence, at);
        totals.any_false |= standing == TRUTH_FALSE;
        totals.any_unknown |= standing == TRUTH_UNKNOWN;
        bool proof = evidence->proven || ((when == WHEN_AFTER || when == WHEN_ALWAYS) && evidence->seen_false);
        totals.proof |= proof;
        totals.own_proof |= proof && (!evidence->doubtful || evidence->false_once_due);
        totals.awaits_effect |= when <= WHEN_ONCE;
        totals.forbids |= when == WHEN_NEVER;
        totals.lasts_window |= when == WHEN_ALWAYS || (evidence->rule && evidence->at_baseline != TRUTH_TRUE &&
                                                       plugin_use_traits(evidence->criterion->rule)->decides_at_end);
    }
    /* With nothing to wait for, a `never` would pass before anything could break it. */
    totals.lasts_window |= totals.forbids && !totals.awaits_effect;
    return totals;
}

static void decide_satisfied(Judgement *judgement, const Totals *totals, Nanos at)
{
    if (judgement->setup.kind != JUDGEMENT_SEND || totals->own_proof)
        judgement_decide(judgement, VERDICT_PASS, at, CAUSE_NONE);
    else
        judgement_decide(judgement, VERDICT_UNPROVEN, at,
                         totals->proof ? CAUSE_EARLIER_COMMAND
                                       : CAUSE_NO_PROOF);
}

void judgement_decide_early(Judgement *judgement, Nanos at)
{
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (evidence->fault && !evidence->blind)
            judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (evidence->broken)
            judgement_decide(judgement, VERDICT_FAIL, at, CAUSE_NONE);
    if (judgement->decided || judgement->setup.kind == JUDGEMENT_GUARD)
        return;

    Totals totals = add_up(judgement, at);
    if (totals.any_false || totals.any_unknown || totals.lasts_window)
        return;
    if (totals.any_blind)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    else if (judgement->setup.kind != JUDGEMENT_SEND || totals.proof)
        decide_satisfied(judgement, &totals, at);
    else if (!totals.awaits_effect)
        judgement_decide(judgement, VERDICT_UNJUDGED, at, CAUSE_NO_CRITERION);
}

/* Packets that were on their way when the command went out do not show that the satellite outlived it. */
static bool fell_silent(const Judgement *judgement)
{
    Nanos heard = judgement->heard;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (evidence->criterion->when <= WHEN_ALWAYS)
            heard = MIN(heard, evidence_heard(evidence));
    Nanos lag = judge_satellite(judgement->judge)->links[judgement->setup.judge_link].lag;
    return heard < judgement->opened + MIN(lag, judgement->setup.timeout / 2);
}

void judgement_decide_at_close(Judgement *judgement)
{
    Nanos at = judgement->closes;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (evidence->rule && !evidence->blind && !evidence->proven) {
            evidence_end(evidence, at);
            evidence->fresh = evidence->in_packet = evidence->packets > 0;
        }
    judgement_apply_whens(judgement);
    judgement_decide_early(judgement, at);

    Totals totals = add_up(judgement, at);
    bool is_send = judgement->setup.kind == JUDGEMENT_SEND;
    if (totals.any_false && !totals.any_blind)
        judgement_decide(judgement, VERDICT_FAIL, at, CAUSE_NONE);
    else if (totals.any_unknown || totals.any_blind)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    else if (is_send ? !totals.proof && fell_silent(judgement) : judgement->heard == NOT_HEARD)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_FELL_SILENT);
    else
        decide_satisfied(judgement, &totals, at);
}
