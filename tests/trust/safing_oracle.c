/* Holds the top file's cleanup against the promises of safing: each command goes out, in its link's order, and after a
 * stop nothing but a link that is down can hold it up. */
#include "random_run.h"

struct SafingOracle {
    RandomSatellite *sat;
    bool *done;                /* by line */
    int last_sent[MOST_LINKS]; /* a line */
    bool stopped;
    Nanos moved;   /* when it last got on, or NANOS_NEVER while a link is down */
    Nanos alarmed; /* when this worker said that cleanup waits for a link, or NANOS_NEVER */
};

static const Line *line_at(const SafingOracle *oracle, guint index)
{
    return &g_array_index(oracle->sat->run->lines, Line, index);
}

/* A line that is still to go out, on one of the links in the set `links`; or -1. */
static int find_owed(const SafingOracle *oracle, unsigned links)
{
    for (guint i = 0; i < oracle->sat->run->lines->len; i++)
        if (line_at(oracle, i)->must_go_out && !oracle->done[i] && links & 1U << line_at(oracle, i)->link)
            return (int)i;
    return -1;
}

static unsigned links_up(const SafingOracle *oracle)
{
    unsigned links = 0;
    for (int link = 0; link < MOST_LINKS; link++)
        links |= (unsigned)!oracle->sat->worker->down[link] << link;
    return links;
}

static bool all_are_up(const SafingOracle *oracle)
{
    return links_up(oracle) == (1U << MOST_LINKS) - 1;
}

/* No row takes longer than its lag, a wait for a slow packet and its window; nor does a `lock` or a `wait`. */
static void check_pace(SafingOracle *oracle)
{
    const RandomRun *run = oracle->sat->run;
    Nanos longest = 2 * longest_timeout(run) + run->stale_after + 2 * NANOS_PER_SECOND;
    if (oracle->stopped && now_in(run) - longest > oracle->moved && find_owed(oracle, ~0U) >= 0)
        oracle_complain(oracle->sat, "cleanup stood still after a stop, with every link up");
    oracle->moved = all_are_up(oracle) ? now_in(run) : NANOS_NEVER;
}

void safing_oracle_command(SafingOracle *oracle, const Line *line)
{
    int index = (int)(line - line_at(oracle, 0));
    if (!line->must_go_out)
        return;
    if (index < oracle->last_sent[line->link])
        oracle_complain(oracle->sat, "step %d went out after step %d", index, oracle->last_sent[line->link]);
    oracle->last_sent[line->link] = index;
    oracle->done[index] = true;
}

static void check_ending(const SafingOracle *oracle, Ending ending)
{
    const RandomRun *run = oracle->sat->run;
    int owed = find_owed(oracle, ending == ENDING_UNSAFE ? links_up(oracle) : ~0U);
    run->totals->not_safe += ending == ENDING_UNSAFE;
    if (owed >= 0)
        oracle_complain(oracle->sat, "it finished without step %d", owed);
    if (ending == ENDING_UNSAFE && (all_are_up(oracle) || now_in(run) - HOLD < oracle->alarmed))
        oracle_complain(oracle->sat, "it gave up before it had waited for a link, with an alarm, for hold_s");
}

void safing_oracle_emitted(SafingOracle *oracle, const Event *event, const Line *line)
{
    if (event->position || event->kind == EVENT_LINK)
        check_pace(oracle);
    oracle->stopped |= event->kind == EVENT_STOPPED;
    if (event->kind == EVENT_ALARM && reason_cause(event->alarm.reason) == CAUSE_CLEANUP_WAITS)
        oracle->alarmed = event->at;
    /* A false precondition holds a command back, and so does a row at which workers keep dying. */
    if (line && (event->result.verdict == VERDICT_FAIL ||
                 (event->result.verdict == VERDICT_ERROR && oracle->sat->worker->deaths >= DEATHS_TO_PASS_OVER_A_ROW)))
        oracle->done[line - line_at(oracle, 0)] = true;
    if (event->kind == EVENT_FINISHED) {
        check_ending(oracle, event->finished.ending);
        oracle->moved = NANOS_NEVER;
        oracle->stopped = false;
    }
}

void safing_oracle_forget(SafingOracle *oracle)
{
    check_pace(oracle);
    oracle->alarmed = NANOS_NEVER;
}

bool safing_oracle_owes(const SafingOracle *oracle)
{
    return find_owed(oracle, ~0U) >= 0;
}

SafingOracle *safing_oracle_new(RandomSatellite *sat)
{
    SafingOracle *oracle = g_new(SafingOracle, 1);
    *oracle = (SafingOracle){sat, g_new0(bool, sat->run->lines->len), .alarmed = NANOS_NEVER};
    return oracle;
}

void safing_oracle_free(SafingOracle *oracle)
{
    g_free(oracle->done);
    g_free(oracle);
}
