/* A value that was read by a wrong conversion must not be compared with one that is read by the right one. */
#include "rejudge/replay_variables.h"

#include "rejudge/replay_changes.h"

static void take_variable(void *context, int64_t sequence, const Event *event)
{
    const Replay *replay = context;
    const Assignment *recorded = &event->variable;
    if (replay->setup.command_check)
        command_check_take_variable(replay->setup.command_check, recorded);
    Assignment none = {.file = recorded->file, .name = recorded->name, .kept_for = recorded->kept_for};
    bool is_outdated = g_hash_table_contains(replay->setup.schedule->outdated_variables, GSIZE_TO_POINTER(sequence));
    variables_take(replay->variables, is_outdated ? &none : recorded);
}

static void check_and_take_variable(void *context, int64_t sequence, const Event *event)
{
    const Replay *replay = context;
    if (replay_changes_assignment(replay, &event->variable))
        g_hash_table_add(replay->setup.schedule->outdated_variables, GSIZE_TO_POINTER(sequence));
    else
        g_hash_table_remove(replay->setup.schedule->doubtful_loans, GSIZE_TO_POINTER(sequence));
    take_variable(context, sequence, event);
}

void replay_variables_set(Replay *replay, const ScheduleEntry *entry)
{
    bool is_new = replay->setup.command_check && !entry->is_restored;
    replay_pick(replay, entry->event, is_new ? check_and_take_variable : take_variable, replay);
}
