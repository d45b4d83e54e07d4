#include "judge/guard.h"
#include "rejudge/replay_private.h"

#include <math.h>

/* What stands for the verdict of a guard that has no result. */
#define HELD "held"

typedef struct {
    Replay *replay;
    const ScheduleEntry *entry;
    Guard *guard;
    bool broke;
    const char *unwatched; /* why it is not known whether it held, or NULL */
} ReplayGuard;

static ReplayGuard *replay_guard_at(const Replay *replay, guint index)
{
    return replay->replay_guards->pdata[index];
}

void replay_guards_begin(Replay *replay, const ScheduleEntry *entry)
{
    Guard *guard = guard_new(replay->judge, &replay->steps[entry->row]->judgement, replay->setup.events, replay->now);
    g_ptr_array_add(replay->replay_guards,
                    g_memdup2(&(ReplayGuard){replay, entry, .guard = guard}, sizeof(ReplayGuard)));
}

static void tell_result(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const ReplayGuard *replay_guard = context;
    Replay *replay = replay_guard->replay;
    Event result = *recorded;
    result.satellite = (int)replay->setup.lifetime->satellite->index;
    result.status = replay_guard->unwatched ? verdict_name(VERDICT_ERROR) : HELD;
    result.text = replay_guard->unwatched;
    result.at = replay->now;
    result.elapsed = 0;
    if (replay_guard->broke)
        guard_report(replay_guard->guard, &result, replay->reason);
    if (g_strcmp0(recorded->status, result.status) != 0)
        replay->setup.changed(replay->setup.events.context, &result, recorded->status, result.status);
    if (replay_guard->broke || replay_guard->unwatched)
        replay_tell_result(replay, &result);
}

static void tell_first_result(Replay *replay, ReplayGuard *replay_guard)
{
    int row = replay_guard->entry->row;
    const Instruction *instruction = &replay->program->rows[row];
    tell_result(
        replay_guard, 0,
        &(Event){EVENT_RESULT, .attempt = ++*replay->setup.last_attempt, .row = row, .place = instruction->where,
                 .step = instruction->label, .action = ACTION_NAMES[ACTION_GUARD],
                 .link = replay->setup.lifetime->satellite->links[replay->steps[row]->judgement.judge_link].name,
                 .status = HELD, .delivery = delivery_name(DELIVERY_NOT_SENT),
                 .description = *instruction->description ? instruction->description : NULL, .value = NAN});
}

static void dismiss(Replay *replay, guint index, const char *unwatched)
{
    g_autofree ReplayGuard *replay_guard = g_ptr_array_steal_index(replay->replay_guards, index);
    replay_guard->unwatched = unwatched;
    if (replay_guard->entry->event)
        replay_pick(replay, replay_guard->entry->event, tell_result, replay_guard);
    else if (replay_guard->broke || unwatched)
        tell_first_result(replay, replay_guard);
    guard_end(replay_guard->guard);
}

void replay_guards_end(Replay *replay, const ScheduleEntry *entry)
{
    for (guint i = replay->replay_guards->len; i-- > 0;) {
        const ReplayGuard *replay_guard = replay_guard_at(replay, i);
        if (replay_guard->entry->row != entry->row)
            continue;
        /* A stop can come before a guard is in force. Not so if that guard's own failure is being taken back. */
        bool seen = judgement_has_evidence(guard_judgement(replay_guard->guard)) ||
                    (entry->stopped && !replay_guard->entry->event);
        dismiss(replay, i, seen ? NULL : "The recording has no packet for the guard while it was in force");
    }
}

void replay_guards_cut(Replay *replay, const char *why)
{
    while (replay->replay_guards->len)
        dismiss(replay, 0, why);
}

void replay_guards_packet(Replay *replay, int link, CachedPacket *cached)
{
    for (guint i = 0; i < replay->replay_guards->len; i++)
        guard_packet(replay_guard_at(replay, i)->guard, link, cached);
}

void replay_guards_loss(Replay *replay, int link, Nanos at)
{
    for (guint i = 0; i < replay->replay_guards->len; i++)
        judgement_loss(guard_judgement(replay_guard_at(replay, i)->guard), link, at);
}

void replay_guards_advance(Replay *replay)
{
    for (guint i = 0; i < replay->replay_guards->len;) {
        ReplayGuard *replay_guard = replay_guard_at(replay, i);
        replay_guard->broke = guard_advance(replay_guard->guard, replay->now);
        if (replay_guard->broke)
            dismiss(replay, i, NULL);
        else
            i++;
    }
}

Nanos replay_guards_deadline(const Replay *replay)
{
    Nanos due = NANOS_NEVER;
    for (guint i = 0; i < replay->replay_guards->len; i++) {
        Nanos own = guard_deadline(replay_guard_at(replay, i)->guard);
        due = MIN(due, own);
    }
    return due;
}
