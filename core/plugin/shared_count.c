#include "plugin/shared_count.h"

#include <string.h>

enum { ENOUGH_SIGNS = 6, ENOUGH_OVERLAPS = 3, LEAST_REACH = 12 };
/* No packet is taken to be overtaken by more than this. */
#define LATEST (500 * NANOS_PER_MILLI)
#define LEAST_MIXED (1200 * NANOS_PER_MILLI)

bool shared_count_is_known(const SharedCount *shared)
{
    return shared->signs >= ENOUGH_SIGNS;
}

/* How many counts lost and overtaken packets can explain. */
static uint64_t reach(const SharedCount *shared)
{
    return MAX(counts_between(&shared->earlier[1], &shared->earlier[0]), LEAST_REACH);
}

static bool is_near(const SharedCount *shared, const PacketMark *one, const PacketMark *other)
{
    return MIN(counts_between(one, other), counts_between(other, one)) <= reach(shared);
}

static bool is_ahead(const PacketMark *from, const PacketMark *mark)
{
    return counts_between(from, mark) - 1 < mark->mask / 2;
}

static bool could_go_on_to(const SharedCount *shared, const PacketMark *from, const PacketMark *mark)
{
    Nanos silence = MAX(mark->time - from->time, 0);
    return from->mask && from->sender == mark->sender && silence <= LONGEST_DROPOUT && is_ahead(from, mark) &&
           counts_between(from, mark) / reach(shared) <= (uint64_t)(1 + 2 * silence / LATEST);
}

static void choose_live(SharedCount *shared, const PacketMark *mark)
{
    if (!could_go_on_to(shared, &shared->live, mark)) {
        shared->left = shared->live;
        shared->chosen = mark->time;
        for (CountRun *run = shared->others; run < shared->others + MOST_OTHER_RUNS; run++)
            run->was_foreign = run->is_foreign;
    }
    /* The new run may come to the old one's counts. */
    if (shared_count_is_known(shared))
        memset(shared->seen, 0, sizeof shared->seen);
    shared->live = shared->earlier[0] = shared->earlier[1] = shared->pace.newest = *mark;
}

static void add_to_live(SharedCount *shared, const PacketMark *mark)
{
    if (!is_ahead(&shared->live, mark))
        return;
    shared->live = *mark;
    stream_add(&shared->pace, mark);
    if (mark->time - shared->earlier[0].time >= LATEST) {
        shared->earlier[1] = shared->earlier[0];
        shared->earlier[0] = *mark;
    }
}

static uint16_t round_of(uint64_t count)
{
    return (uint16_t)(count / REMEMBERED_COUNTS);
}

/* True if the count has come within `span`, with other contents. */
static bool remember(SharedCount *shared, uint16_t id, const PacketMark *mark, Nanos span)
{
    size_t slot = mark->count % REMEMBERED_COUNTS;
    bool twice = shared->seen[slot].hash && shared->seen[slot].round == round_of(mark->count) &&
                 (shared->seen[slot].id != id || shared->seen[slot].hash != mark->hash);
    uint32_t millis = (uint32_t)(mark->time / NANOS_PER_MILLI), age = millis - shared->seen[slot].millis;
    twice &= MIN(age, -age) <= span / NANOS_PER_MILLI;
    shared->seen[slot].millis = millis;
    shared->seen[slot].round = round_of(mark->count);
    shared->seen[slot].id = id;
    shared->seen[slot].hash = mark->hash;
    return twice;
}

/* -1 if none is remembered. */
static int64_t id_with_count(const SharedCount *shared, uint64_t count)
{
    size_t slot = count % REMEMBERED_COUNTS;
    return shared->seen[slot].hash && shared->seen[slot].round == round_of(count) ? (int64_t)shared->seen[slot].id : -1;
}

static bool is_of_another_id(const SharedCount *shared, uint16_t id, uint64_t count)
{
    int64_t owner = id_with_count(shared, count);
    return owner >= 0 && owner != id;
}

/* Counts that each id has for itself are either far apart, or soon give one number twice. */
static void learn(SharedCount *shared, uint16_t id, IdCount *own, const PacketMark *mark)
{
    if (remember(shared, id, mark, NANOS_NEVER)) {
        shared->signs = 0;
        own->shares = false;
    } else if (is_of_another_id(shared, id, (mark->count - 1) & mark->mask) ||
               is_of_another_id(shared, id, (mark->count + 1) & mark->mask)) {
        own->shares = true;
        shared->signs += own->has_come && is_near(shared, &shared->live, mark);
    }
}

/* A packet's count may just follow that of its id's last packet, though the link's count has gone on meanwhile. Then
 * the id has a count of its own. One that jumps to the link's count shares it. */
static void note_id(const SharedCount *shared, uint16_t id, IdCount *own, const PacketMark *mark, bool is_beside)
{
    bool is_near_live = is_near(shared, &shared->live, mark), is_taken = is_of_another_id(shared, id, mark->count);
    if (is_beside && !is_near_live)
        return;
    if (own->has_come && mark->count == ((own->last + 1) & mark->mask))
        own->shares &= is_near_live && !is_taken;
    else if (shared_count_is_known(shared) && is_near_live && !is_taken)
        own->shares = true;
    if (is_near_live || !own->shares)
        own->last = mark->count;
}

static void begin_mixing(SharedCount *shared, Nanos at)
{
    shared->is_mixed = true;
    shared->mixed_until = at + MAX(stream_longest_silence(&shared->pace), LEAST_MIXED);
    memset(shared->others, 0, sizeof shared->others);
}

/* Two runs show as counts that come twice, or that jump to and fro. The one that lasts is live, unless it was known
 * to be playback before a restart. */
static void take_mixed(SharedCount *shared, uint16_t id, const PacketMark *mark)
{
    bool is_barred = shared->barred.mask && mark->time - shared->barred.time <= LEAST_MIXED &&
                     is_near(shared, &shared->barred, mark);
    if (is_barred)
        shared->barred = *mark;
    if (remember(shared, id, mark, LEAST_MIXED) || !is_near(shared, &shared->live, mark) || is_barred)
        begin_mixing(shared, mark->time);
    shared->live = *mark;
    shared->is_mixed = mark->time <= shared->mixed_until;
    if (!shared->is_mixed) {
        choose_live(shared, mark);
        shared->left = (PacketMark){0};
    }
}

static void take_live(SharedCount *shared, uint16_t id, const PacketMark *mark)
{
    /* An id with a count of its own may have been just ahead, and left a row of them. */
    uint32_t earlier_id = shared->seen[mark->count % REMEMBERED_COUNTS].id;
    bool is_in_row = earlier_id != id && id_with_count(shared, (mark->count + 1) & mark->mask) == earlier_id;
    if (shared_count_is_known(shared) && remember(shared, id, mark, LONGEST_DROPOUT) && !is_in_row) {
        if (mark->time <= shared->twice_until)
            begin_mixing(shared, mark->time);
        shared->twice_until = mark->time + LEAST_MIXED;
    }
    add_to_live(shared, mark);
}

/* Playback may be fast, so that many counts overtake one. That matters for an id that cannot start a run itself. */
static bool is_of_run(const SharedCount *shared, const CountRun *run, const IdCount *own, const PacketMark *mark)
{
    return is_near(shared, &run->newest, mark) || (!own->has_come && !is_near(shared, &shared->live, mark) &&
                                                   counts_between(mark, &run->newest) < REMEMBERED_COUNTS);
}

static CountRun *find_run(SharedCount *shared, const IdCount *own, const PacketMark *mark)
{
    CountRun *best = NULL;
    for (CountRun *run = shared->others; run < shared->others + MOST_OTHER_RUNS; run++)
        if (run->number && mark->time - run->newest.time <= shared->stale_after && is_of_run(shared, run, own, mark) &&
            (!best || run->is_foreign > best->is_foreign))
            best = run;
    return best;
}

/* Only chance made the other one live, if this one was there as early. */
static bool has_claim(const SharedCount *shared, const CountRun *run)
{
    return run->resumes || run->began <= shared->chosen + MAX(run->pause, LATEST);
}

/* A run does not lose its claim through a dropout. */
static bool resumes_claim(const SharedCount *shared, const PacketMark *mark)
{
    for (const CountRun *run = shared->others; run < shared->others + MOST_OTHER_RUNS; run++)
        if (run->number && run->overlaps && has_claim(shared, run) && could_go_on_to(shared, &run->newest, mark))
            return true;
    return could_go_on_to(shared, &shared->left, mark);
}

/* In the place of the one that has been silent for longest. */
static CountRun *new_run(SharedCount *shared, const PacketMark *mark)
{
    CountRun *spare = shared->others;
    for (CountRun *run = spare; run < shared->others + MOST_OTHER_RUNS; run++)
        if (!run->number || (spare->number && run->newest.time < spare->newest.time))
            spare = run;
    shared->runs = MAX(shared->runs + 1, 1);
    *spare = (CountRun){shared->runs, *mark, .began = mark->time, .resumes = resumes_claim(shared, mark)};
    return spare;
}

static Nanos longest_silence(const CountRun *run)
{
    return 2 * run->pause + run->pause / 2;
}

static void take_other(SharedCount *shared, CountRun *run, const IdCount *own, PacketMark *mark)
{
    mark->run = run->number;
    run->is_shared |= own->shares;
    if (!is_ahead(&run->newest, mark))
        return;
    run->overlaps += shared->live.time > run->newest.time;
    run->is_foreign |= run->overlaps >= ENOUGH_OVERLAPS && shared->live.time - run->began > MIN(shared->lag, LATEST);
    run->pause = MAX(run->pause, mark->time - run->newest.time);
    run->newest = *mark;
    if (shared_count_is_known(shared) && run->is_shared && has_claim(shared, run) && run->overlaps >= ENOUGH_OVERLAPS) {
        shared->barred = run->was_foreign ? *mark : (PacketMark){0};
        begin_mixing(shared, mark->time);
    }
}

void shared_count_take(SharedCount *shared, uint16_t id, IdCount *own, PacketMark *mark)
{
    if (!shared->live.mask)
        choose_live(shared, mark);
    if (mark->sender != shared->live.sender || mark->mask != shared->live.mask)
        return;
    if (!shared_count_is_known(shared))
        learn(shared, id, own, mark);
    CountRun *run = find_run(shared, own, mark);
    bool is_beside = shared_count_is_known(shared) && run && run->is_shared;
    note_id(shared, id, own, mark, is_beside);
    if (shared->is_mixed) {
        if (own->shares)
            take_mixed(shared, id, mark);
    } else if (!is_near(shared, &shared->live, mark)) {
        if (own->shares || is_beside || !own->has_come || !shared_count_is_known(shared))
            take_other(shared, run ? run : new_run(shared, mark), own, mark);
    } else if (is_beside && run->is_foreign && mark->time - run->newest.time <= longest_silence(run)) {
        begin_mixing(shared, mark->time);
    } else if (own->shares || !shared_count_is_known(shared)) {
        take_live(shared, id, mark);
    }
    own->has_come = true;
}

static const CountRun *run_of(const SharedCount *shared, const PacketMark *mark)
{
    for (const CountRun *run = shared->others; mark->run && run < shared->others + MOST_OTHER_RUNS; run++)
        if (run->number == mark->run && run->is_shared)
            return run;
    return NULL;
}

void shared_count_follow(SharedCount *shared, const IdCount *own, const PacketMark *mark)
{
    const CountRun *run = own->shares ? run_of(shared, mark) : NULL;
    if (run) {
        choose_live(shared, &run->newest);
        shared->others[run - shared->others].number = 0;
    } else if (mark->mask && mark->sender != shared->live.sender && (own->shares || !shared_count_is_known(shared))) {
        choose_live(shared, mark);
    }
}

bool shared_count_is_other(const SharedCount *shared, const PacketMark *mark)
{
    return shared_count_is_known(shared) && run_of(shared, mark);
}

bool shared_count_is_outlived(const SharedCount *shared, const PacketMark *mark)
{
    return shared_count_is_other(shared, mark) && (run_of(shared, mark)->is_foreign || shared->live.time > mark->time);
}

Nanos shared_count_live_ends(const SharedCount *shared)
{
    return shared->live.time + stream_longest_silence(&shared->pace);
}
