#include "run/worker_polls.h"

void polls_init(Polls *polls, const Link *link)
{
    *polls = (Polls){link, g_new0(PollState, link->poll_count), .open_until = NANOS_NEVER};
}

static size_t earliest(const Polls *polls)
{
    size_t first = 0;
    for (size_t i = 1; i < polls->link->poll_count; i++)
        first = polls->states[i].due < polls->states[first].due ? i : first;
    return first;
}

Nanos polls_due(const Polls *polls)
{
    return polls->link->poll_count ? polls->states[earliest(polls)].due : NANOS_NEVER;
}

const Poll *polls_open(Polls *polls, Nanos now)
{
    size_t index = earliest(polls);
    PollState *state = &polls->states[index];
    polls->open = &polls->link->polls[index];
    polls->open_until = NANOS_NEVER;
    Nanos period = polls->open->period;
    state->due = now - state->due < period ? state->due + period : now + period;
    /* Polls drift towards multiples of their period. Workers that wake together cost much less than one by one. */
    state->due -= MIN(state->due % period, period / 8);
    return polls->open;
}

void polls_put_back(Polls *polls)
{
    polls->states[polls->open - polls->link->polls].due -= polls->open->period;
}

void polls_left(Polls *polls, Nanos now)
{
    /* Where a poll may simply be lost, the next must follow before its packet is stale. */
    Nanos timeout = polls->open->command->timeout, shorter = MAX(polls->open->period, polls->link->stale_after / 3);
    /* An instrument's late answer is dropped, so there the wait is cut only for one that is known to be quick. */
    const PollState *state = &polls->states[polls->open - polls->link->polls];
    if (polls->link->asks)
        shorter = state->slowest && !state->failing ? MAX(polls->link->stale_after / 3, 2 * state->slowest) : timeout;
    polls->left_at = now;
    polls->open_until = now + MIN(timeout, shorter);
}

bool polls_close(Polls *polls, bool failed, Nanos now)
{
    PollState *state = &polls->states[g_steal_pointer(&polls->open) - polls->link->polls];
    bool is_news = state->failing != failed;
    state->failing = failed;
    if (!failed)
        state->slowest = MAX(state->slowest, now - polls->left_at + 1);
    return is_news;
}
