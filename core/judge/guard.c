#include "judge/guard.h"

#include "judge/trend.h"

struct Guard {
    Judge *judge;
    const TrialSetup *setup;
    Trial *trial;
    Nanos wake, give_up; /* while it waits to open */
    TrendFeed feed;
    Trend trends[]; /* of each criterion's first input */
};

Guard *guard_new(Judge *judge, const TrialSetup *setup, EventSink sink, Nanos now)
{
    Guard *guard = g_malloc0(sizeof *guard + setup->criteria.count * sizeof(Trend));
    TrendFeed feed = {sink, (int)judge_satellite(judge)->index, now, setup->criteria.count, 0};
    *guard = (Guard){judge, setup, trial_new(judge, setup), now, NANOS_NEVER, feed};
    return guard;
}

void guard_free(Guard *guard)
{
    trial_free(guard->trial);
    g_free(guard);
}

void guard_end(Guard *guard)
{
    for (size_t i = 0; i < guard->setup->criteria.count; i++)
        trend_flush(&guard->trends[i], &guard->feed, guard->setup->criteria.items[i]->inputs[0]);
    guard_free(guard);
}

Trial *guard_trial(const Guard *guard)
{
    return guard->trial;
}

void guard_packet(Guard *guard, int link, Snapshot *snapshot)
{
    trial_packet(guard->trial, link, snapshot);
    for (size_t each = 0; link == guard->setup->judge_link && each < guard->setup->criteria.count; each++) {
        const Parameter *parameter = guard->setup->criteria.items[each]->inputs[0];
        size_t count = parameter->packet == snapshot->packet ? parameter_count(parameter, snapshot->data) : 0;
        for (size_t nth = 0; nth < count; nth++)
            trend_add(&guard->trends[each], &guard->feed, parameter, snapshot->at,
                      value_to_double(parameter_read(parameter, snapshot->data, nth).value));
    }
}

static void open_when_ready(Guard *guard, Nanos now)
{
    guard->wake = trial_lag_until(guard->trial);
    if (now < guard->wake)
        return;
    if (guard->give_up == NANOS_NEVER) {
        const Packet *packet = guard->setup->criteria.items[0]->inputs[0]->packet;
        guard->give_up = now + judge_stale_after(guard->judge, guard->setup->judge_link, packet);
    }
    guard->wake = guard->give_up;
    if (now < guard->give_up && !trial_is_ready(guard->trial, now))
        return;
    guard->wake = NANOS_NEVER;
    if (trial_prepare(guard->trial, now))
        trial_open(guard->trial, judge_next_instant(guard->judge, now), 0);
}

bool guard_advance(Guard *guard, Nanos now)
{
    if (guard->wake != NANOS_NEVER)
        open_when_ready(guard, now);
    return trial_advance(guard->trial, now);
}

Nanos guard_deadline(const Guard *guard)
{
    return MIN(guard->wake, trial_deadline(guard->trial));
}

void guard_report(const Guard *guard, Event *result, GString *reason)
{
    trial_report(guard->trial, guard->feed.sink, result, g_string_assign(reason, "The guard broke"));
    result->status = verdict_name(VERDICT_FAIL);
}
