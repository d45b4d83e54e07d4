#include "procedure/emit.h"

#include "procedure/requirements.h"

static const char *present_round(Runner *runner)
{
    position_append_round(g_string_truncate(runner->round, 0), &runner->position, runner->program);
    return runner->round->len ? runner->round->str : NULL;
}

/* The present step if the row sends it, or NULL. */
static const Step *sending(const Runner *runner, int row)
{
    return row == runner->position.row && runner_instruction(runner)->action == ACTION_SEND ? runner_step(runner)
                                                                                            : NULL;
}

static void complete_step_ref(const Runner *runner, int row, StepRef *ref)
{
    const Step *step = sending(runner, row);
    ref->case_name = position_case(&runner->position, runner->program);
    if (!step)
        return;
    ref->command = step->command;
    ref->arguments = step->arguments;
    ref->link = runner->setup.satellite->links[step->judgement.link].name;
    if (!runner->extra)
        return;
    ref->row = 0;
    ref->label = runner->extra->instruction.label;
    ref->action = ACTION_SEND;
}

StepRef emit_step_ref(Runner *runner, int row)
{
    StepRef step = step_ref(runner->setup.plan, row, runner->setup.satellite, present_round(runner));
    complete_step_ref(runner, row, &step);
    return step;
}

const char *emit_prose(Runner *runner, int row)
{
    const Instruction *instruction = &runner->program->rows[row];
    VariableView view = runner_variables(runner);
    g_ptr_array_set_size(runner->computing.words, 0);
    bool is_in_value = instruction->action == ACTION_PROMPT && *instruction->value;
    return expression_fill(instruction->prose, is_in_value ? instruction->value : instruction->description,
                           &(Evaluation){variables_read, &view, runner->computing.words});
}

const char *emit_requirement(Runner *runner, int row)
{
    GString *list = g_string_truncate(runner->computing.requirement, 0);
    VariableView view = runner_variables(runner);
    Evaluation evaluation = {variables_read, &view, runner->computing.words};
    /* A guard or an owed row may come from calls that are over. */
    if (row == runner->position.row && !runner->position.detour.row)
        requirements_add_calls(list, runner->program, &runner->position, &evaluation);
    requirements_add(list, runner->program, row, &evaluation);
    return list->len ? list->str : NULL;
}

/* A window opens after the newest packet, or when its command leaves. Either may be ahead of the runner's time. */
static Nanos present_time(const Runner *runner)
{
    return MAX(runner->now, runner->window_at);
}

Event emit_blank_result(Runner *runner, int row)
{
    Event event = step_blank_result(runner->setup.plan, row, runner->setup.satellite, present_round(runner),
                                    present_time(runner));
    Result *result = &event.result;
    const Step *step = sending(runner, row);
    const char *own = emit_prose(runner, row), *general = step && step->definition ? step->definition->description : "";
    bool is_operators = step && runner->extra;
    complete_step_ref(runner, row, &result->step);
    result->description = own && *own && !is_operators ? own : *general ? general : NULL;
    result->requirement = is_operators ? NULL : emit_requirement(runner, row);
    return event;
}

void emit(Runner *runner, Event *event)
{
    event->satellite = (int)runner->setup.satellite->index;
    event->at = event->at ? event->at : present_time(runner);
    if (event->kind == EVENT_WINDOW)
        runner->window_at = event->at;
    sink_emit(runner->setup.events, event);
}

void emit_with_position(Runner *runner, Event *event)
{
    tracker_save_delays(runner->tracker, &runner->position);
    tracker_save_baselines(runner->tracker, &runner->position.baselines);
    position_write(runner->position_text, runner->program, &runner->position);
    for (guint i = 0; i < runner->tracker->guards->len; i++)
        position_write_guard(runner->position_text, runner->program, tracker_guard(runner->tracker, i)->row);
    runner->position_is_news = false;
    event->position = runner->position_text->str;
    emit(runner, event);
    if (runner->client)
        equipment_client_position(runner->client, runner->position_text->str);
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

void emit_alarm(Runner *runner, AlarmSource source, const char *name, AlarmLevel level, GString *reason)
{
    emit(runner, &(Event){EVENT_ALARM, .alarm = {source, name, NULL, level, reason_in(reason)}});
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
