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

/* An absolute criterion does not wait for the lag. Yet if the command before was to change this very parameter and
 * has not been seen to, its late effect would pass for this command's. */
static bool could_take_credit(const Trial *trial, const Probe *probe, const Parameter *parameter)
{
    return probe->criterion->when <= WHEN_ONCE && probe->criterion->method != METHOD_UNCHANGED &&
           judge_effect_is_due(trial->judge, trial->setup.judge_link, parameter);
}

static bool waits_to_settle(const Trial *trial, const Probe *probe, const ProbeInput *input)
{
    return needs_settled(trial, probe) || probe->criterion->when == WHEN_BEFORE ||
           (input->stale_after && could_take_credit(trial, probe, input->parameter));
}

Nanos trial_lag_until(const Trial *trial)
{
    Nanos until = -NANOS_NEVER;
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        for (size_t i = 0; i < probe->criterion->input_count; i++) {
            const ProbeInput *input = &probe->inputs[i];
            if (waits_to_settle(trial, probe, input))
                until = MAX(until,
                            judge_settled_from(trial->judge, trial->setup.judge_link, input->parameter, SETTLING_FULL));
        }
    return until;
}

static bool needs_baseline(const Probe *probe)
{
    return probe->criterion->when == WHEN_BEFORE || criterion_is_relative(probe->criterion);
}

bool trial_is_ready(const Trial *trial, Nanos now)
{
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        bool wants_proof = trial->setup.kind == TRIAL_SEND && probe->criterion->when == WHEN_AFTER;
        for (size_t i = 0; i < probe->criterion->input_count; i++) {
            const ProbeInput *input = &probe->inputs[i];
            bool reference = i >= criterion_subjects(probe->criterion) && probe->criterion->when != WHEN_AFTER;
            if (input->stale_after && (needs_baseline(probe) || wants_proof || reference) &&
                !judge_present(trial->judge, trial->setup.judge_link, input->parameter, now,
                               waits_to_settle(trial, probe, input) ? SETTLING_FULL : SETTLING_NONE))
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
