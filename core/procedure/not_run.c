#include "procedure/not_run.h"

#include "procedure/course.h"
#include "procedure/emit.h"
#include "procedure/requirements.h"

typedef struct {
    const RunnerSetup *setup;
    Nanos at;
    bool only_safing;
    const char *case_name; /* the last that was told of */
    GString *stopped, *owed;
} Expansion;

static void tell_case(Expansion *expansion, const char *name)
{
    const RunnerSetup *setup = expansion->setup;
    if (name && name != expansion->case_name && case_is_chosen(setup->cases, name))
        sink_emit(setup->events,
                  &(Event){EVENT_CASE, (int)setup->satellite->index, expansion->at, .test_case = {name, true}});
    expansion->case_name = name;
}

static void leave_out(void *context, const CourseRow *row)
{
    Expansion *expansion = context;
    const RunnerSetup *setup = expansion->setup;
    if (expansion->only_safing && !row->safing)
        return;
    tell_case(expansion, row->case_name);
    if (!instruction_is_judged(&plan_program(setup->plan)->rows[row->row]))
        return;
    Event event =
        step_blank_result(setup->plan, row->row, setup->satellite, *row->round ? row->round : NULL, expansion->at);
    event.result.step.case_name = row->case_name;
    g_autoptr(GString) requirement = g_string_new(row->requirement);
    requirements_add(requirement, plan_program(setup->plan), row->row, NULL);
    event.result.requirement = requirement->len ? requirement->str : NULL;
    event.result.verdict = VERDICT_NOT_RUN;
    event.result.reason = reason_in(row->safing ? expansion->owed : expansion->stopped);
    sink_emit(setup->events, &event);
}

void runner_expand_left_out(const RunnerSetup *setup, const Event *event)
{
    const Program *program = plan_program(setup->plan);
    g_autoptr(GString) stopped = reason_add(NULL, CAUSE_HAD_STOPPED), owed = reason_add(NULL, CAUSE_CLEANUP_UNDONE);
    Position from;
    if (position_read(event->left_out.from, program, &from, NULL, NULL)) {
        Expansion expansion = {setup, event->at, from.left_out, NULL, stopped, owed};
        Course course = {program, setup->satellite->id, setup->cases, leave_out, &expansion};
        tell_case(&expansion, position_case(&from, program));
        if (event->left_out.all || !from.left_out)
            (event->left_out.all ? course_walk_to_end : course_walk_to_cleanup)(&course, &from);
    }
    sink_emit(setup->events, &(Event){EVENT_POSITION, event->satellite, event->at, .position = event->position});
}

void not_run_rest(Runner *runner)
{
    Position *position = &runner->position;
    g_autoptr(GString) from = g_string_new(NULL);
    position_write(from, runner->program, position);
    while (position_loop(position, runner->program))
        position->depth--;
    runner_move_to(runner, runner_instruction(runner)->cleanup);
    emit_with_position(runner, &(Event){EVENT_LEFT_OUT, .left_out = {from->str, false}});
}

void not_run_all(Runner *runner)
{
    g_autoptr(GString) from = g_string_new(NULL);
    position_write(from, runner->program, &runner->position);
    runner->position.left_out = true;
    emit_with_position(runner, &(Event){EVENT_LEFT_OUT, .left_out = {from->str, true}});
}
