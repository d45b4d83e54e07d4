#include "procedure/emit.h"

static const char *present_round(Runner *runner)
{
    position_append_round(g_string_truncate(runner->round, 0), &runner->position, runner->program);
    return runner->round->len ? runner->round->str : NULL;
}

StepRef emit_step_ref(Runner *runner, int row)
{
    StepRef step = step_ref(runner->setup.plan, row, runner->setup.satellite, present_round(runner));
    step.case_name = position_case(&runner->position, runner->program);
    return step;
}

Event emit_blank_result(Runner *runner, int row)
{
    Event event =
        step_blank_result(runner->setup.plan, row, runner->setup.satellite, present_round(runner), runner->now);
    event.result.step.case_name = position_case(&runner->position, runner->program);
    return event;
}

void emit(Runner *runner, Event *event)
{
    event->satellite = (int)runner->setup.satellite->index;
    event->at = event->at ? event->at : runner->now;
    sink_emit(runner->setup.events, event);
}

void emit_with_position(Runner *runner, Event *event)
{
    position_write(runner->position_text, runner->program, &runner->position);
    for (guint i = 0; i < runner->tracker->guards->len; i++)
        position_write_guard(runner->position_text, runner->program, tracker_guard(runner->tracker, i)->row);
    runner->position_is_news = false;
    event->position = runner->position_text->str;
    emit(runner, event);
}

void emit_position(Runner *runner)
{
    emit_with_position(runner, &(Event){.kind = EVENT_POSITION});
}

void emit_note_and_free(Runner *runner, GString *reason)
{
    emit(runner, &(Event){EVENT_NOTE, .note = {reason_in(reason)}});
    reason_free(reason);
}

bool emit_waiting(Runner *runner, Activity activity, Nanos until)
{
    runner->wake = until;
    if (runner->shown == activity)
        return false;
    runner->shown = activity;
    Progress progress = {emit_step_ref(runner, runner->position.row), activity,
                         until == NANOS_NEVER ? 0 : until - runner->now,
                         position_share(&runner->position, runner->program)};
    emit(runner, &(Event){EVENT_PROGRESS, .progress = progress});
    return false;
}
