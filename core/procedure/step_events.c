#include "procedure/step_events.h"

StepRef step_ref(const Program *program, int row, const Step *step, const Satellite *satellite, const char *round)
{
    const Instruction *instruction = &program->rows[row];
    StepRef ref = {row, instruction->where, instruction->label, instruction->action, .round = round};
    if (step) {
        ref.command = step->command;
        ref.link = satellite->links[step->command ? step->judgement.link : step->judgement.judge_link].name;
    }
    return ref;
}

Event step_blank_result(const Program *program, int row, const Step *step, const Satellite *satellite, const char *round, Nanos at)
{
    const char *own = program->rows[row].description;
    const char *description = own && *own ? own : step && *step->description ? step->description : NULL;
    Result result = {.step = step_ref(program, row, step, satellite, round), .description = description, .packet_interval = -1};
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
    Alarm alarm = {SOURCE_STEP, title, NULL, policy == ON_FAIL_ALARM ? LEVEL_ALARM : LEVEL_WARNING, result->result.reason};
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
