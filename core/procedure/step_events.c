#include "procedure/step_events.h"

StepRef step_ref(const Plan *plan, int row, const Satellite *satellite, const char *round)
{
    const Instruction *instruction = &plan_program(plan)->rows[row];
    StepOutline outline = plan_outline(plan, satellite->index, row);
    return (StepRef){row,
                     instruction->where,
                     instruction->label,
                     instruction->action,
                     .round = round,
                     .command = outline.command,
                     .link = outline.link};
}

Event step_blank_result(const Plan *plan, int row, const Satellite *satellite, const char *round, Nanos at)
{
    const char *own = plan_program(plan)->rows[row].description;
    const char *general = plan_outline(plan, satellite->index, row).description;
    const char *description = own && *own ? own : *general ? general : NULL;
    Result result = {.step = step_ref(plan, row, satellite, round), .description = description, .packet_interval = -1};
    return (Event){EVENT_RESULT, (int)satellite->index, at, .result = result};
}

char *step_title(const StepRef *step)
{
    return g_strdup_printf("%s %s", step->action == ACTION_GUARD ? "guard" : "step", step->label);
}

void step_raise_alarm(EventSink sink, const Event *result, OnFail policy)
{
    if (policy <= ON_FAIL_PAUSE)
        return;
    g_autofree char *title = step_title(&result->result.step);
    Alarm alarm = {SOURCE_STEP, title, NULL, policy == ON_FAIL_ALARM ? LEVEL_ALARM : LEVEL_WARNING,
                   result->result.reason};
    sink_emit(sink, &(Event){EVENT_ALARM, result->satellite, result->at, .alarm = alarm});
}

void step_report_samples(const Judgement *judgement, EventSink sink, Event sample)
{
    if (judgement_report_samples(judgement, sink, sample))
        return;
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_SAMPLE_MISSING);
    Alarm alarm = {SOURCE_SAMPLE, sample.sample.step.label, NULL, LEVEL_WARNING, reason_in(reason)};
    sink_emit(sink, &(Event){EVENT_ALARM, sample.satellite, sample.at, .alarm = alarm});
}
