/* The verdict rules: what each `when` makes of the evidence, and what the criteria come to together. */
#include "judge/trial_state.h"

void trial_decide(Trial *trial, Verdict verdict, Nanos at, const char *cause)
{
    if (trial->decided)
        return;
    trial->decided = true;
    trial->decided_at = at;
    trial->verdict = verdict;
    trial->cause = cause;
}

/* A value from before the window can help to break a criterion on several inputs, but not to meet it. */
static Truth on_evidence(const Probe *probe)
{
    return probe->now == TRUTH_TRUE && probe_heard(probe) == NOT_HEARD ? TRUTH_UNKNOWN : probe->now;
}

Truth trial_standing(const Trial *trial, const Probe *probe, Nanos at)
{
    if (probe->broken)
        return TRUTH_FALSE;
    if (probe->blind || probe->fault)
        return TRUTH_UNKNOWN;
    switch (probe->criterion->when) {
    case WHEN_BEFORE:
        return probe->at_baseline == TRUTH_UNKNOWN ? on_evidence(probe) : probe->at_baseline;
    case WHEN_NEVER:
        return trial_had_loss(trial) ? TRUTH_UNKNOWN : TRUTH_TRUE;
    case WHEN_ONCE:
        return probe->met ? TRUTH_TRUE : probe->tried && !trial_had_loss(trial) ? TRUTH_FALSE : TRUTH_UNKNOWN;
    default:
        if (probe->now == TRUTH_FALSE && probe_heard(probe) < trial->lost)
            return TRUTH_UNKNOWN;
        return probe->now == TRUTH_TRUE && at >= probe_stale_from(probe) ? TRUTH_UNKNOWN : on_evidence(probe);
    }
}

/* Criteria that count together are all true of one packet, or it does not meet them. */
static Truth group_truth(const Trial *trial, size_t group)
{
    Truth truth = TRUTH_TRUE;
    for (const Probe *probe = trial->probes + group; probe < trial->probes + trial->count; probe++) {
        if (probe->group != group)
            continue;
        bool never = probe->criterion->when == WHEN_NEVER;
        if (probe->in_packet && never && probe_sees_nan(probe))
            continue;
        Truth own = !probe->in_packet ? TRUTH_UNKNOWN : never ? probe->now : on_evidence(probe);
        if (own == TRUTH_FALSE)
            return TRUTH_FALSE;
        if (own == TRUTH_UNKNOWN)
            truth = TRUTH_UNKNOWN;
    }
    return truth;
}

static void note_false(Probe *probe)
{
    probe->seen_false = true;
    probe->false_once_due |= probe_heard(probe) >= probe->due;
}

static void apply_once(const Trial *trial, Probe *probe, Truth truth)
{
    probe->tried |= truth == TRUTH_FALSE;
    if (truth == TRUTH_FALSE && !probe->proven)
        note_false(probe);
    if (truth != TRUTH_TRUE || probe->proven)
        return;
    probe->met = true;
    probe->proven = probe->seen_false || trial->setup.kind != TRIAL_SEND;
    held_set(&probe->deciding, probe->inputs->newest.from, probe->inputs->newest.reading);
}

/* What must hold on every packet cannot pass one over, as when the value to compare with has gone stale. */
static void require_truth(Trial *trial, const Probe *probe)
{
    if (probe->in_packet && probe->now == TRUTH_UNKNOWN && !probe->rule && !probe->blind)
        trial_decide(trial, VERDICT_ERROR, trial->heard, "A packet could not be judged");
}

static void apply_to_group(Trial *trial, size_t group)
{
    Truth truth = group_truth(trial, group);
    for (Probe *probe = trial->probes + group; probe < trial->probes + trial->count; probe++) {
        if (probe->group != group)
            continue;
        probe->fresh = false;
        if (probe->criterion->when == WHEN_ONCE)
            apply_once(trial, probe, truth);
        else if (truth == TRUTH_TRUE)
            probe->broken = true;
        else if (truth == TRUTH_UNKNOWN)
            require_truth(trial, probe);
    }
}

void trial_apply_whens(Trial *trial)
{
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        When when = probe->criterion->when;
        if (!probe->fresh)
            continue;
        if (when == WHEN_ONCE || when == WHEN_NEVER) {
            apply_to_group(trial, probe->group);
        } else if (trial->setup.kind == TRIAL_PRESENT && probe_sees_nan(probe) && probe->rule) {
            trial_decide(trial, VERDICT_ERROR, trial->heard, NULL);
        } else if (probe->now == TRUTH_FALSE) {
            note_false(probe);
            probe->broken |= when == WHEN_BEFORE ? probe->at_baseline == TRUTH_UNKNOWN && !probe->blind
                                                 : when == WHEN_ALWAYS || probe->criterion->method == METHOD_UNCHANGED;
        } else if (when == WHEN_ALWAYS) {
            require_truth(trial, probe);
        }
        probe->fresh = false;
    }
}

/* What the criteria come to, all together. */
typedef struct {
    bool any_false, any_unknown, any_blind, proof;
    bool own_proof;     /* that no earlier command can have given */
    bool awaits_effect; /* it has an `after` or a `once` */
    bool forbids;       /* it has a `never` */
    bool lasts_window;
} Tally;

static Tally tally_up(const Trial *trial, Nanos at)
{
    Tally tally = {0};
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        When when = probe->criterion->when;
        if (probe->blind) {
            tally.any_blind |= when != WHEN_BEFORE;
            continue;
        }
        Truth standing = trial_standing(trial, probe, at);
        tally.any_false |= standing == TRUTH_FALSE;
        tally.any_unknown |= standing == TRUTH_UNKNOWN;
        bool proof = probe->proven || ((when == WHEN_AFTER || when == WHEN_ALWAYS) && probe->seen_false);
        tally.proof |= proof;
        tally.own_proof |= proof && (!probe->doubtful || probe->false_once_due);
        tally.awaits_effect |= when <= WHEN_ONCE;
        tally.forbids |= when == WHEN_NEVER;
        tally.lasts_window |= when == WHEN_ALWAYS || (probe->rule && probe->at_baseline != TRUTH_TRUE &&
                                                      plugin_use_traits(probe->criterion->rule)->decides_at_end);
    }
    /* With nothing to wait for, a `never` would pass before anything could break it. */
    tally.lasts_window |= tally.forbids && !tally.awaits_effect;
    return tally;
}

static void decide_satisfied(Trial *trial, const Tally *tally, Nanos at)
{
    if (trial->setup.kind != TRIAL_SEND || tally->own_proof)
        trial_decide(trial, VERDICT_PASS, at, NULL);
    else
        trial_decide(trial, VERDICT_UNPROVEN, at,
                     tally->proof ? "An earlier command may have caused this"
                                  : "Nothing shows that the command worked");
}

void trial_decide_early(Trial *trial, Nanos at)
{
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        if (probe->fault && !probe->blind)
            trial_decide(trial, VERDICT_ERROR, at, NULL);
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        if (probe->broken)
            trial_decide(trial, VERDICT_FAIL, at, NULL);
    if (trial->decided || trial->setup.kind == TRIAL_GUARD)
        return;

    Tally tally = tally_up(trial, at);
    if (tally.any_false || tally.any_unknown || tally.lasts_window)
        return;
    if (tally.any_blind)
        trial_decide(trial, VERDICT_ERROR, at, NULL);
    else if (trial->setup.kind != TRIAL_SEND || tally.proof)
        decide_satisfied(trial, &tally, at);
    else if (!tally.awaits_effect)
        trial_decide(trial, VERDICT_UNJUDGED, at, "No criterion judges this command");
}

/* Packets that were on their way when the command went out do not show that the satellite outlived it. */
static bool fell_silent(const Trial *trial)
{
    Nanos heard = trial->heard;
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        if (probe->criterion->when <= WHEN_ALWAYS)
            heard = MIN(heard, probe_heard(probe));
    Nanos lag = judge_satellite(trial->judge)->links[trial->setup.judge_link].lag;
    return heard < trial->opened + MIN(lag, trial->setup.timeout / 2);
}

void trial_decide_at_close(Trial *trial)
{
    Nanos at = trial->closes;
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        if (probe->rule && !probe->blind && !probe->proven) {
            probe_end(probe, at);
            probe->fresh = probe->in_packet = probe->packets > 0;
        }
    trial_apply_whens(trial);
    trial_decide_early(trial, at);

    Tally tally = tally_up(trial, at);
    bool is_send = trial->setup.kind == TRIAL_SEND;
    if (tally.any_false && !tally.any_blind)
        trial_decide(trial, VERDICT_FAIL, at, NULL);
    else if (tally.any_unknown || tally.any_blind)
        trial_decide(trial, VERDICT_ERROR, at, NULL);
    else if (is_send ? !tally.proof && fell_silent(trial) : trial->heard == NOT_HEARD)
        trial_decide(trial, VERDICT_ERROR, at, "The satellite fell silent");
    else
        decide_satisfied(trial, &tally, at);
}
