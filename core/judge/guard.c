#include "judge/guard.h"

#include "judge/trend.h"

struct Guard {
    Judge *judge;
    const JudgementSetup *setup;
    Judgement *judgement;
    Nanos wake, give_up; /* while it waits to open */
    TrendFeed feed;
    Trend trends[]; /* of each criterion's first input */
};

Guard *guard_new(Judge *judge, const JudgementSetup *setup, EventSink sink, Nanos now)
{
    Guard *guard = g_malloc0(sizeof *guard + setup->criteria.count * sizeof(Trend));
    TrendFeed feed = {sink, (int)judge_satellite(judge)->index, now, setup->criteria.count, 0};
    *guard = (Guard){judge, setup, judgement_new(judge, setup), now, NANOS_NEVER, feed};
    return guard;
}

void guard_free(Guard *guard)
{
    judgement_free(guard->judgement);
    g_free(guard);
}

void guard_end(Guard *guard)
{
    for (size_t i = 0; i < guard->setup->criteria.count; i++)
        trend_flush(&guard->trends[i], &guard->feed, guard->setup->criteria.items[i]->inputs[0]);
    guard_free(guard);
}

Judgement *guard_judgement(const Guard *guard)
{
    return guard->judgement;
}

void guard_packet(Guard *guard, int link, CachedPacket *cached)
{
    judgement_packet(guard->judgement, link, cached);
    for (size_t each = 0; link == guard->setup->judge_link && each < guard->setup->criteria.count; each++) {
        const Parameter *parameter = guard->setup->criteria.items[each]->inputs[0];
        size_t count = parameter->packet == cached->packet ? parameter_count(parameter, cached->data) : 0;
        for (size_t nth = 0; nth < count; nth++)
            trend_add(&guard->trends[each], &guard->feed, parameter, cached->at,
                      value_to_double(parameter_read(parameter, cached->data, nth).value));
    }
}

static void open_when_ready(Guard *guard, Nanos now)
{
    guard->wake = judgement_lag_until(guard->judgement);
    if (now < guard->wake)
        return;
    if (guard->give_up == NANOS_NEVER) {
        const Packet *packet = guard->setup->criteria.items[0]->inputs[0]->packet;
        guard->give_up = now + judge_stale_after(guard->judge, guard->setup->judge_link, packet);
    }
    guard->wake = guard->give_up;
    if (now < guard->give_up && !judgement_is_ready(guard->judgement, now))
        return;
    guard->wake = NANOS_NEVER;
    if (judgement_prepare(guard->judgement, now))
        judgement_open(guard->judgement, judge_next_instant(guard->judge, now), 0);
}

bool guard_advance(Guard *guard, Nanos now)
{
    if (guard->wake != NANOS_NEVER)
        open_when_ready(guard, now);
    return judgement_advance(guard->judgement, now);
}

Nanos guard_deadline(const Guard *guard)
{
    return MIN(guard->wake, judgement_deadline(guard->judgement));
}

void guard_report(const Guard *guard, Event *result, GString *reason)
{
    reason_set(reason, CAUSE_GUARD_BROKE);
    judgement_report(guard->judgement, guard->feed.sink, result, reason);
    result->result.verdict = VERDICT_FAIL;
}
