/* A trial before its window: what it waits for, and what holds its command back. */
#include "judge/trial_state.h"

/* Whether the probe's baseline counts only once it has settled. */
static bool needs_settled(const Trial *trial, const Probe *probe)
{
    const Criterion *criterion = probe->criterion;
    if (trial->setup.kind != TRIAL_SEND)
        return true;
    if (criterion->when == WHEN_BEFORE)
        return !trial->setup.safing;
    return criterion_is_relative(criterion) && criterion->method != METHOD_UNCHANGED;
}

static Settling settling_to_await(const Trial *trial, const Probe *probe)
{
    return needs_settled(trial, probe) || probe->criterion->when == WHEN_BEFORE ? SETTLING_FULL : SETTLING_NONE;
}

/* No other command can give the number of this one. */
static Nanos effects_due(const Probe *probe, const ProbeInput *input)
{
    bool is_own = probe->criterion->operands[0].kind == OPERAND_SEQUENCE;
    return is_own ? -NANOS_NEVER : judge_effects_due(probe->judge, probe->link, input->parameter);
}

/* An absolute criterion does not wait for the lag. Yet if an earlier command was to change this very parameter and
 * has not been seen to, its late effect would pass for this command's. */
static Nanos effects_to_await(const Trial *trial, const Probe *probe, const ProbeInput *input)
{
    bool could_take_credit = trial->setup.kind == TRIAL_SEND && criterion_is_effect(probe->criterion);
    return could_take_credit ? effects_due(probe, input) : -NANOS_NEVER;
}

Nanos trial_lag_until(const Trial *trial)
{
    Nanos until = -NANOS_NEVER;
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        for (const ProbeInput *input = probe->inputs; input < probe->inputs + probe->criterion->input_count; input++) {
            Nanos settled =
                judge_settled_from(trial->judge, probe->link, input->parameter, settling_to_await(trial, probe));
            Nanos due = effects_to_await(trial, probe, input);
            until = MAX(until, MAX(settled, due));
        }
    return until;
}

static bool needs_baseline(const Probe *probe)
{
    return probe->criterion->when == WHEN_BEFORE || criterion_is_relative(probe->criterion);
}

/* A baseline should show the effects that were due. The packet may never come again, so this is for one more lag. */
static bool awaits_newer(const Trial *trial, const Probe *probe, const ProbeInput *input, const Snapshot *present,
                         Nanos now)
{
    Nanos due = effects_to_await(trial, probe, input);
    return present->at < due && now < due + judge_satellite(trial->judge)->links[probe->link].lag;
}

bool trial_is_ready(const Trial *trial, Nanos now)
{
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        bool wants_proof = trial->setup.kind == TRIAL_SEND && probe->criterion->when == WHEN_AFTER;
        for (size_t i = 0; i < probe->criterion->input_count; i++) {
            const ProbeInput *input = &probe->inputs[i];
            bool reference = i >= criterion_subjects(probe->criterion) && probe->criterion->when != WHEN_AFTER;
            const Snapshot *present =
                judge_present(trial->judge, probe->link, input->parameter, now, settling_to_await(trial, probe));
            bool wanted = input->stale_after && (needs_baseline(probe) || wants_proof || reference);
            if (present ? awaits_newer(trial, probe, input, present, now) : wanted)
                return false;
        }
    }
    return true;
}

void trial_start_probe(Trial *trial, Probe *probe, Nanos now)
{
    Settling settling = trial->setup.safing ? SETTLING_BRIEF : SETTLING_FULL;
    probe_take_baseline(probe, now, needs_settled(trial, probe) ? settling : SETTLING_NONE);
    probe_begin(probe, now);
    probe->blind = needs_baseline(probe) && !probe_has_baseline(probe);
    probe->due = -NANOS_NEVER;
    for (const ProbeInput *input = probe->inputs; input < probe->inputs + probe->criterion->input_count; input++) {
        Nanos due = effects_due(probe, input);
        probe->due = MAX(probe->due, due);
    }
    probe->doubtful = now < probe->due;
}

/* A rule may need some packets before it can tell. Only a command cannot wait for those. */
static bool lacks_precondition(const Trial *trial, const Probe *probe)
{
    return probe->criterion->when == WHEN_BEFORE && probe->at_baseline == TRUTH_UNKNOWN &&
           (!probe->rule || trial->setup.kind == TRIAL_SEND);
}

bool trial_prepare(Trial *trial, Nanos now)
{
    bool refused = false, unknown = false;
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        trial_start_probe(trial, probe, now);
        bool is_precondition = probe->criterion->when == WHEN_BEFORE;
        if (probe->fault || lacks_precondition(trial, probe) ||
            (trial->setup.kind == TRIAL_PRESENT && probe->criterion->method != METHOD_NONE && probe_sees_nan(probe)))
            probe->blind = true;
        probe->broken = is_precondition && !probe->blind && probe->at_baseline == TRUTH_FALSE;
        refused |= probe->broken;
        unknown |= probe->blind;
    }
    /* An `if` has no branch for a value that is missing, even where its other criteria are false. */
    if (unknown && trial->setup.kind == TRIAL_PRESENT)
        refused = false;
    if (!refused && (!unknown || trial->setup.safing))
        return true;
    trial_decide(trial, refused ? VERDICT_FAIL : VERDICT_ERROR, now,
                 trial->setup.kind == TRIAL_SEND ? "Not sent" : NULL);
    trial->stage = STAGE_OVER;
    trial->ended = now;
    return false;
}
