#include "procedure/guards.h"

#include "procedure/emit.h"

static void set(Runner *runner, int row)
{
    g_autoptr(GError) error = NULL;
    if (tracker_set_guard(runner->tracker, row, runner->computing.variables, runner->position.guards_armed, NULL,
                          runner->now, &error))
        emit(runner, &(Event){EVENT_GUARD, .guard = {row}});
    else if (!runner->stop_wanted)
        runner->stop_wanted =
            reason_add(NULL, CAUSE_GUARD_NOT_WORKED_OUT, runner->program->rows[row].label, error->message);
}

void guards_set(Runner *runner, int row)
{
    if (!tracker_has_guard(runner->tracker, row))
        runner->position.guards_armed = false;
    else if (!runner->computing.planned)
        return;
    set(runner, row);
}

void guards_restore(Runner *runner, int row)
{
    guint index = runner->tracker->guards->len;
    set(runner, row);
    if (index == runner->tracker->guards->len ||
        tracker_restore_baselines(runner->tracker, &runner->position.baselines))
        return;
    g_autofree char *name = g_strconcat("guard ", runner->program->rows[row].label, NULL);
    emit_alarm(runner, SOURCE_WORKER, name, LEVEL_ALARM, reason_add(NULL, CAUSE_GUARD_STARTS_ANEW));
}

void guards_end(Runner *runner, int row)
{
    /* Even with none in force: one that broke may hold when the run is judged again. */
    if (runner->program->has_guard)
        emit(runner, &(Event){EVENT_UNGUARD, .unguard = {row}});
    for (ActiveGuard ended; tracker_take_guard(runner->tracker, row, &ended);) {
        guard_end(ended.guard);
        emit_note(runner, CAUSE_GUARD_ENDED, runner->program->rows[ended.row].label);
    }
}

void guards_arm(Runner *runner)
{
    for (guint i = 0; i < runner->tracker->guards->len; i++) {
        ActiveGuard *active = tracker_guard(runner->tracker, i);
        if (!active->armed && (active->armed = judgement_has_evidence(guard_judgement(active->guard))))
            emit_note(runner, CAUSE_GUARD_IN_FORCE, runner->program->rows[active->row].label);
    }
    bool were_armed = runner->position.guards_armed;
    runner->position.guards_armed = runner->tracker->guards->len && (were_armed || guards_are_armed(runner));
    /* The next row may be a long time in coming, or in giving a position. */
    runner->position_is_news |= runner->position.guards_armed && !were_armed;
}

bool guards_are_armed(const Runner *runner)
{
    for (guint i = 0; i < runner->tracker->guards->len; i++)
        if (!tracker_guard(runner->tracker, i)->armed)
            return false;
    return true;
}
