#include "rejudge/replay_guards.h"

#include "procedure/requirements.h"

/* What stands for the verdict of a guard that has no result. */
#define HELD "held"

typedef struct {
    Replay *replay;
    const Guard *guard;
    bool broke;
    Cause unwatched; /* why it is not known whether it held, or CAUSE_NONE */
    bool had_result; /* in the run */
} GuardEnd;

static void emit_result(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const GuardEnd *end = context;
    Replay *replay = end->replay;
    bool has_result = end->broke || end->unwatched != CAUSE_NONE;
    Event event = {EVENT_RESULT, (int)replay->tracker->satellite->index, replay->now,
                   .result = {recorded->result.attempt, recorded->result.step, recorded->result.description,
                              recorded->result.requirement, VERDICT_ERROR, .packet_interval = -1}};
    if (end->broke)
        guard_report(end->guard, &event, replay->reason);
    else if (has_result)
        event.result.reason = reason_set(replay->reason, end->unwatched);
    if (has_result != end->had_result || (has_result && event.result.verdict != recorded->result.verdict))
        replay->setup.changed(replay->setup.events.context, &event.result.step,
                              end->had_result ? VERDICT_NAMES[recorded->result.verdict] : HELD,
                              has_result ? VERDICT_NAMES[event.result.verdict] : HELD);
    if (has_result)
        replay_emit_result(replay, &event);
}

static void end_guard(Replay *replay, const ActiveGuard *active, bool broke, Cause unwatched)
{
    const ScheduleEntry *entry = active->data;
    GuardEnd end = {replay, active->guard, broke, unwatched, entry->event != 0};
    if (broke)
        g_hash_table_add(replay->setup.schedule->broken_guards, GSIZE_TO_POINTER(entry->set_by));
    if (end.had_result) {
        replay_pick(replay, entry->event, emit_result, &end);
    } else if (broke || unwatched != CAUSE_NONE) {
        Event blank = step_blank_result(replay->setup.plan, entry->row, replay->tracker->satellite, NULL, replay->now);
        g_autoptr(GString) requirement = g_string_new(NULL);
        requirements_add(requirement, replay->program, entry->row, NULL);
        blank.result.requirement = requirement->len ? requirement->str : NULL;
        blank.result.attempt = ++*replay->setup.last_attempt;
        emit_result(&end, 0, &blank);
    }
    if (active->guard)
        guard_end(active->guard);
}

void replay_guards_begin(Replay *replay, const ScheduleEntry *entry)
{
    if (g_hash_table_contains(replay->setup.schedule->broken_guards, GSIZE_TO_POINTER(entry->set_by)))
        return;
    if (!tracker_set_guard(replay->tracker, entry->row, replay->variables, entry->was_armed, entry, replay->now,
                           NULL)) {
        ActiveGuard active = {.row = entry->row};
        tracker_take_guard(replay->tracker, entry->row, &active);
        active.data = entry;
        end_guard(replay, &active, false, CAUSE_VALUES_NOT_RECORDED);
    } else if (entry->is_restored) {
        tracker_restore_baselines(replay->tracker, replay->setup.baselines);
    }
}

void replay_guards_end(Replay *replay, const ScheduleEntry *entry)
{
    for (ActiveGuard active; tracker_take_guard(replay->tracker, entry->row, &active);) {
        /* A stop can come before a guard is in force. Not so if that guard's own failure is being taken back. */
        bool seen = judgement_has_evidence(guard_judgement(active.guard)) ||
                    (entry->stopped && !((const ScheduleEntry *)active.data)->event);
        end_guard(replay, &active, false, seen ? CAUSE_NONE : CAUSE_GUARD_WITHOUT_PACKET);
    }
}

void replay_guards_cut(Replay *replay, Cause why)
{
    for (ActiveGuard active; tracker_take_guard(replay->tracker, 0, &active);)
        end_guard(replay, &active, false, why);
}

void replay_guards_advance(Replay *replay)
{
    for (ActiveGuard active; tracker_take_broken_guard(replay->tracker, replay->now, &active);)
        end_guard(replay, &active, true, CAUSE_NONE);
}
