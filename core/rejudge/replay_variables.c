/* A value that was read by a wrong conversion must not be compared with one that is read by the right one. */
#include "rejudge/replay_variables.h"

#include "rejudge/replay_changes.h"

static void take_variable(void *context, int64_t sequence, const Event *event)
{
    const Replay *replay = context;
    const Assignment *recorded = &event->variable;
    if (replay->setup.command_check) {
        command_check_take_variable(replay->setup.command_check, recorded);
        if (replay_changes_assignment(replay, recorded))
            g_hash_table_add(replay->setup.outdated_variables, GSIZE_TO_POINTER(sequence));
    }
    Assignment none = {.file = recorded->file, .name = recorded->name, .kept_for = recorded->kept_for};
    bool is_outdated = g_hash_table_contains(replay->setup.outdated_variables, GSIZE_TO_POINTER(sequence));
    variables_take(replay->variables, is_outdated ? &none : recorded);
}

void replay_variables_set(Replay *replay, const ScheduleEntry *entry)
{
    replay_pick(replay, entry->event, take_variable, replay);
}
