#include "judge/guard.h"
#include "rejudge/replay_state.h"

#include <math.h>

/* What stands for the verdict of a guard that has no result. */
#define HELD "held"

typedef struct {
    Replay *replay;
    const Cue *cue;
    Guard *guard;
    bool broke;
    const char *unwatched; /* why it is not known whether it held, or NULL */
} Sentry;

static Sentry *sentry_at(const Replay *replay, guint index)
{
    return replay->sentries->pdata[index];
}

void sentries_begin(Replay *replay, const Cue *cue)
{
    Guard *guard = guard_new(replay->judge, &replay->steps[cue->row]->trial, replay->setup.events, replay->now);
    g_ptr_array_add(replay->sentries, g_memdup2(&(Sentry){replay, cue, .guard = guard}, sizeof(Sentry)));
}

static void tell_result(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const Sentry *sentry = context;
    Replay *replay = sentry->replay;
    Event result = *recorded;
    result.satellite = (int)replay->setup.stint->satellite->index;
    result.status = sentry->unwatched ? verdict_name(VERDICT_ERROR) : HELD;
    result.text = sentry->unwatched;
    result.at = replay->now;
    result.elapsed = 0;
    if (sentry->broke)
        guard_report(sentry->guard, &result, replay->reason);
    if (g_strcmp0(recorded->status, result.status) != 0)
        replay->setup.changed(replay->setup.events.context, &result, recorded->status, result.status);
    if (sentry->broke || sentry->unwatched)
        replay_tell_result(replay, &result);
}

static void tell_first_result(Replay *replay, Sentry *sentry)
{
    int row = sentry->cue->row;
    const Instruction *instruction = &replay->program->rows[row];
    tell_result(sentry, 0,
                &(Event){EVENT_RESULT, .attempt = ++*replay->setup.last_attempt, .row = row,
                         .place = instruction->where, .step = instruction->label, .action = ACTION_NAMES[ACTION_GUARD],
                         .link = replay->setup.stint->satellite->links[replay->steps[row]->trial.judge_link].name,
                         .status = HELD, .delivery = delivery_name(DELIVERY_NOT_SENT),
                         .description = *instruction->description ? instruction->description : NULL, .value = NAN});
}

static void dismiss(Replay *replay, guint index, const char *unwatched)
{
    g_autofree Sentry *sentry = g_ptr_array_steal_index(replay->sentries, index);
    sentry->unwatched = unwatched;
    if (sentry->cue->event)
        replay_pick(replay, sentry->cue->event, tell_result, sentry);
    else if (sentry->broke || unwatched)
        tell_first_result(replay, sentry);
    guard_end(sentry->guard);
}

void sentries_end(Replay *replay, const Cue *cue)
{
    for (guint i = replay->sentries->len; i-- > 0;) {
        const Sentry *sentry = sentry_at(replay, i);
        if (sentry->cue->row != cue->row)
            continue;
        /* A stop can come before a guard is in force. Not so if that guard's own failure is being taken back. */
        bool seen = trial_has_evidence(guard_trial(sentry->guard)) || (cue->stopped && !sentry->cue->event);
        dismiss(replay, i, seen ? NULL : "The recording has no packet for the guard while it was in force");
    }
}

void sentries_cut(Replay *replay, const char *why)
{
    while (replay->sentries->len)
        dismiss(replay, 0, why);
}

void sentries_packet(Replay *replay, int link, Snapshot *snapshot)
{
    for (guint i = 0; i < replay->sentries->len; i++)
        guard_packet(sentry_at(replay, i)->guard, link, snapshot);
}

void sentries_loss(Replay *replay, int link, Nanos at)
{
    for (guint i = 0; i < replay->sentries->len; i++)
        trial_loss(guard_trial(sentry_at(replay, i)->guard), link, at);
}

void sentries_advance(Replay *replay)
{
    for (guint i = 0; i < replay->sentries->len;) {
        Sentry *sentry = sentry_at(replay, i);
        sentry->broke = guard_advance(sentry->guard, replay->now);
        if (sentry->broke)
            dismiss(replay, i, NULL);
        else
            i++;
    }
}

Nanos sentries_deadline(const Replay *replay)
{
    Nanos due = NANOS_NEVER;
    for (guint i = 0; i < replay->sentries->len; i++) {
        Nanos own = guard_deadline(sentry_at(replay, i)->guard);
        due = MIN(due, own);
    }
    return due;
}
