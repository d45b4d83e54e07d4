#include "procedure/runner_private.h"

Event tell_about_row(Runner *runner, EventKind kind, int row)
{
    const Instruction *instruction = &runner->program->rows[row];
    const Step *step = runner->steps[row];
    const char *description = instruction->description && *instruction->description ? instruction->description
                              : step                                                ? step->description
                                                                                    : "";
    position_append_round(g_string_truncate(runner->round, 0), &runner->position, runner->program);
    return (Event){
        .kind = kind,
        .satellite = (int)runner->setup.satellite->index,
        .at = runner->now,
        .row = row,
        .place = instruction->where,
        .step = instruction->label,
        .action = instruction->action == ACTION_RETURN ? "end" : ACTION_NAMES[instruction->action],
        .command = step ? step->command : NULL,
        .round = runner->round->len ? runner->round->str : NULL,
        .link =
            step
                ? runner->setup.satellite->links[step->command ? step->judgement.link : step->judgement.judge_link].name
                : NULL,
        .description = kind == EVENT_RESULT && *description ? description : NULL};
}

void tell(Runner *runner, Event *event)
{
    event->satellite = (int)runner->setup.satellite->index;
    event->at = event->at ? event->at : runner->now;
    runner->setup.events.emit(runner->setup.events.context, event);
}

void tell_with_position(Runner *runner, Event *event)
{
    position_write(runner->position_text, runner->program, &runner->position, (const int *)runner->guard_rows->data,
                   runner->guard_rows->len);
    runner->position_is_news = false;
    event->position = runner->position_text->str;
    tell(runner, event);
}

void tell_position(Runner *runner)
{
    tell_with_position(runner, &(Event){.kind = EVENT_POSITION});
}

void tell_note(Runner *runner, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tell(runner, &(Event){.kind = EVENT_NOTE, .text = text});
}

bool tell_waiting(Runner *runner, const char *state, Nanos until)
{
    runner->wake = until;
    if (g_strcmp0(runner->shown, state) == 0)
        return false;
    runner->shown = state;
    Event progress = tell_about_row(runner, EVENT_PROGRESS, runner->position.row);
    progress.status = state;
    progress.elapsed = until == NANOS_NEVER ? 0 : until - runner->now;
    progress.value = position_share(&runner->position, runner->program);
    tell(runner, &progress);
    return false;
}

void tell_question(Runner *runner, const char *kind, const char *const *choices, const char *text)
{
    g_autofree char *listed = g_strjoinv("|", (char **)choices);
    Event question = tell_about_row(runner, EVENT_QUESTION, runner->position.row);
    question.number = runner->question = ++runner->position.serial;
    question.name = kind;
    question.text = text;
    question.expected = listed;
    runner->choices = choices;
    runner->answer = NO_ANSWER;
    tell_with_position(runner, &question);
}

void tell_answer(Runner *runner, const Order *order, Nanos at)
{
    for (int i = 0; runner->question && runner->question == order->question && runner->choices[i]; i++)
        if (g_strcmp0(runner->choices[i], order->subject) == 0) {
            tell(runner, &(Event){EVENT_ANSWER, .at = at, .number = runner->question, .name = order->user,
                                  .status = order->subject, .text = order->reason});
            runner->answer = i;
            runner->question = 0;
        }
}

void tell_question_withdrawn(Runner *runner)
{
    if (runner->question)
        tell(runner, &(Event){EVENT_ANSWER, .number = runner->question, .status = "withdrawn"});
    runner->question = 0;
}
