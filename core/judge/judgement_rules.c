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

bool judgement_awaits_delivery(const Judgement *judgement)
{
    return judgement->was_opened && judgement->setup.kind == JUDGEMENT_SEND && !judgement->delivery_known;
}

/* A value from before the window can help to break a criterion on several inputs, but not to meet it. */
static Truth on_evidence(const Evidence *evidence)
{
    return evidence->now == TRUTH_TRUE && evidence_heard(evidence) == NOT_HEARD ? TRUTH_UNKNOWN : evidence->now;
}

Truth judgement_truth(const Judgement *judgement, const Evidence *evidence, Nanos at)
{
    if (evidence->broken)
        return TRUTH_FALSE;
    if (evidence->blind || evidence->fault)
        return TRUTH_UNKNOWN;
    switch (evidence->criterion->when) {
    case WHEN_BEFORE:
        return evidence->at_baseline == TRUTH_UNKNOWN ? on_evidence(evidence) : evidence->at_baseline;
    case WHEN_NEVER:
        return judgement_had_loss(judgement) || at >= evidence_stale_from(evidence) ? TRUTH_UNKNOWN : TRUTH_TRUE;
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
    /* After one late answer, the next may be late too. */
    evidence->false_when_fresh |= evidence_oldest(evidence) >= evidence->fresh_from &&
                                  !(evidence->doubtful && evidence_is_answer(evidence, NULL));
}

static void note_true(const Judgement *judgement, Evidence *evidence)
{
    if (evidence->false_when_fresh && evidence_heard(evidence) != NOT_HEARD)
        evidence->true_from = MIN(evidence->true_from, judgement->heard);
}

static void apply_once(const Judgement *judgement, Evidence *evidence, Truth truth)
{
    evidence->tried |= truth == TRUTH_FALSE;
    if (truth == TRUTH_FALSE && !evidence->proven)
        note_false(evidence);
    if (truth != TRUTH_TRUE || evidence->proven)
        return;
    note_true(judgement, evidence);
    evidence->met = true;
    evidence->proven = evidence->seen_false || evidence->silent || judgement->setup.kind != JUDGEMENT_SEND;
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
        else if (!judgement_can_break(judgement, evidence, truth == TRUTH_FALSE))
            continue;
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
        } else if (!judgement_can_break(judgement, evidence, on_evidence(evidence) == TRUTH_TRUE)) {
            evidence->now = TRUTH_UNKNOWN;
        } else if (evidence->now == TRUTH_TRUE) {
            note_true(judgement, evidence);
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

static bool decides_at_end(const Evidence *evidence)
{
    return evidence->rule && plugin_use_traits(evidence->criterion->rule)->decides_at_end;
}

bool judgement_must_settle(const Judgement *judgement, const Evidence *evidence)
{
    return judgement->setup.kind == JUDGEMENT_SEND && evidence->criterion->when == WHEN_AFTER &&
           criterion_is_measured(evidence->criterion) && !judgement_asks(judgement, evidence) &&
           !decides_at_end(evidence);
}

/* In a window that is shorter than the lag, only time can tell a value that stays from one that passes by. */
Nanos judgement_settles(const Judgement *judgement, const Evidence *evidence)
{
    Nanos held = evidence->true_since + judgement->setup.timeout / 2;
    return MAX(judgement_lag_ends(judgement), MIN(held, judgement->sent + judgement->lag));
}

/* Whether it says what the command must not do. A rule that has been true all along may say just that. */
static bool forbids(const Evidence *evidence)
{
    const Criterion *criterion = evidence->criterion;
    return criterion->when == WHEN_NEVER || criterion->method == METHOD_UNCHANGED ||
           (evidence->rule && criterion->when == WHEN_AFTER && !decides_at_end(evidence) &&
            evidence->at_baseline == TRUTH_TRUE && !evidence->seen_false);
}

bool judgement_takes_overtime(const Judgement *judgement, const Evidence *evidence)
{
    return !decides_at_end(evidence) && (forbids(evidence) || judgement_must_settle(judgement, evidence));
}

bool judgement_awaits_packet(const Judgement *judgement, const Evidence *evidence, Nanos at)
{
    Nanos heard = evidence_heard_periodic(evidence);
    if (judgement_doubted_input(evidence))
        return true;
    if (evidence->blind || !judgement_takes_overtime(judgement, evidence))
        return false;
    if (judgement_must_settle(judgement, evidence) &&
        (heard == NANOS_NEVER ? at < judgement_lag_ends(judgement) : heard < judgement_settles(judgement, evidence)))
        return true;
    return forbids(evidence) &&
           (heard == NOT_HEARD || (judgement->proven_at != NANOS_NEVER && heard < judgement->proven_at));
}

/* What the criteria come to, all together. */
typedef struct {
    bool any_false, any_unknown, any_blind, proof;
    bool own_proof;     /* that no earlier command can have given */
    bool awaits_effect; /* it has an `after` or a `once` */
    bool forbids;       /* it has a `never` */
    bool lasts_window;
    bool effects_open;  /* one of those is not satisfied, or has not settled */
    bool awaits_packet; /* see judgement_awaits_packet */
} Totals;

/* A row that only reads is written to hold the next command back, and does so for as long as telemetry comes. */
static bool is_urgent_send(const Judgement *judgement)
{
    return judgement->setup.urgent && judgement->setup.kind == JUDGEMENT_SEND;
}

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
        Truth truth = judgement_truth(judgement, evidence, at);
        bool awaits = judgement_awaits_packet(judgement, evidence, at);
        /* Safing after a stop does not wait for the end of its window. */
        bool left_open = is_urgent_send(judgement) && decides_at_end(evidence) && at < judgement->closes;
        totals.any_false |= truth == TRUTH_FALSE && !left_open;
        totals.any_unknown |=
            truth == TRUTH_UNKNOWN && !left_open &&
            !(awaits && forbids(evidence) && !evidence->packets && at < evidence_stale_from(evidence));
        totals.awaits_packet |= awaits;
        totals.effects_open |= when <= WHEN_ONCE && !forbids(evidence) && (truth != TRUTH_TRUE || awaits);
        bool can_prove = evidence->proven || when == WHEN_AFTER || when == WHEN_ALWAYS;
        totals.proof |= can_prove && (evidence->seen_false || evidence->silent);
        totals.own_proof |= can_prove && (evidence->false_when_fresh || evidence->silent);
        totals.awaits_effect |= when <= WHEN_ONCE;
        totals.forbids |= when == WHEN_NEVER;
        totals.lasts_window |= when == WHEN_ALWAYS || (decides_at_end(evidence) && evidence->at_baseline != TRUTH_TRUE);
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
        judgement_decide(judgement, VERDICT_UNPROVEN, at, totals->proof ? CAUSE_EARLIER_COMMAND : CAUSE_NO_PROOF);
}

/* Also notes when the effects came to be proven, which is what `never` and `unchanged` must look beyond. */
static Totals add_up_and_note(Judgement *judgement, Nanos at)
{
    Totals totals = add_up(judgement, MIN(at, judgement->closes));
    bool is_proven = judgement->setup.kind == JUDGEMENT_SEND && totals.proof && !totals.effects_open;
    if (is_proven == (judgement->proven_at != NANOS_NEVER))
        return totals;
    judgement->proven_at = is_proven ? MIN(at, MAX(judgement->heard, judgement->opened)) : NANOS_NEVER;
    return add_up(judgement, MIN(at, judgement->closes));
}

/* Packets that were on their way when the command went out do not show that the satellite outlived it. */
static bool fell_silent(const Judgement *judgement)
{
    Nanos heard = judgement_heard_on_all(judgement);
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (evidence->criterion->when <= WHEN_ALWAYS)
            heard = MIN(heard, evidence_heard(evidence));
    /* An event comes once, however soon. */
    bool periodic = !judgement->count;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        periodic |= evidence->criterion->when > WHEN_ALWAYS || evidence_heard_periodic(evidence) != NANOS_NEVER;
    Nanos on_their_way = MIN(judgement->lag, judgement->setup.timeout / 2);
    return periodic ? heard < judgement->opened + on_their_way : heard == NOT_HEARD;
}

/* The window has closed. A slow packet may have had no turn since the time from which it counts. */
static void decide_finally(Judgement *judgement, const Totals *totals, Nanos at)
{
    bool is_send = judgement->setup.kind == JUDGEMENT_SEND;
    if (totals->any_false && !totals->any_blind)
        judgement_decide(judgement, VERDICT_FAIL, at, CAUSE_NONE);
    else if (totals->any_unknown || totals->any_blind ||
             (totals->awaits_packet && (is_urgent_send(judgement) || judgement_awaits_delivery(judgement))))
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    else if (totals->awaits_packet)
        judgement->overtime = true;
    else if (is_send ? !totals->proof && fell_silent(judgement) : judgement_heard_on_all(judgement) == NOT_HEARD)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_FELL_SILENT);
    else
        decide_satisfied(judgement, totals, at);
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

    Totals totals = add_up_and_note(judgement, at);
    bool is_unfinished = totals.lasts_window || totals.awaits_packet;
    bool hurries = is_urgent_send(judgement) && judgement->heard != NOT_HEARD;
    if (judgement->overtime)
        decide_finally(judgement, &totals, at);
    if (judgement->overtime || totals.any_false || totals.any_unknown || (is_unfinished && !hurries))
        return;
    if (totals.any_blind)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    else if (is_unfinished)
        judgement_decide(judgement, VERDICT_UNPROVEN, at, CAUSE_SAFING_WENT_ON);
    else if (judgement->setup.kind != JUDGEMENT_SEND || totals.proof || hurries)
        decide_satisfied(judgement, &totals, at);
    else if (!totals.awaits_effect)
        judgement_decide(judgement, VERDICT_UNJUDGED, at, CAUSE_NO_CRITERION);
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
    if (!judgement->decided)
        decide_finally(judgement, &totals, at);
}
