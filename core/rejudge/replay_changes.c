#include "rejudge/replay_changes.h"

#include "procedure/declarations.h"

/* Stands in for a packet that the run had a moment sooner than the replay has it. */
static Bytes sample_packet(void)
{
    static uint8_t bytes[UINT16_MAX];
    if (!bytes[0])
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = 1 + i % 61;
    return (Bytes){bytes, sizeof bytes};
}

/* NULL if the run's plan can no longer be loaded. */
static const Satellite *recorded_satellite(const Replay *replay)
{
    const Plan *plan = replay->setup.recorded_plan;
    return plan ? campaign_find(plan_campaign(plan), replay->tracker->satellite->id) : NULL;
}

/* On the newest packet. `then` is the run's parameter, or NULL. */
static bool input_reads_otherwise(const Replay *replay, const Step *step, const Criterion *criterion, size_t input,
                                  const Parameter *then)
{
    const Parameter *now = criterion->inputs[input];
    int link = criterion_input_link(criterion, input, replay->tracker->satellite, step->judgement.judge_link);
    if (!then || link < 0 || then->packet->id != now->packet->id)
        return true;
    const CachedPacket *cached = packet_cache_of(judge_cache(replay->tracker->judge, link), now->packet);
    Bytes data = cached ? cached->data : sample_packet();
    Reading is = parameter_read_last(now, data), was = parameter_read_last(then, data);
    return !value_same(is.value, was.value) || g_strcmp0(is.label, was.label) != 0;
}

static bool reading_differs(const Replay *replay, const Step *step, const Criterion *reading)
{
    const Satellite *recorded = recorded_satellite(replay);
    return !recorded ||
           input_reads_otherwise(replay, step, reading, 0, telemetry_parameter(recorded->telemetry, reading->name));
}

static Datum own_value(const Plan *plan, const Satellite *satellite, const char *name)
{
    int slot = declarations_find(&plan_program(plan)->own, name);
    return slot < 0 ? (Datum){0} : settings_own(plan_settings(plan), satellite->index, slot);
}

/* For one of the satellite's `vars`, or a name that is none. */
static bool own_differs(const Replay *replay, const char *name)
{
    const Satellite *recorded = recorded_satellite(replay);
    Datum then = recorded ? own_value(replay->setup.recorded_plan, recorded, name) : (Datum){0};
    return !value_same(own_value(replay->setup.plan, replay->tracker->satellite, name).value, then.value);
}

static bool variable_differs(const Replay *replay, int slot)
{
    if (slot < replay->program->own.variable_count)
        return own_differs(replay, replay->program->variables[slot].name);
    return variables_get(replay->variables, (VariablePlace){slot, 0}).value.kind == VALUE_NONE;
}

/* `step` may be NULL if none is to a parameter. */
static bool references_differ(const Replay *replay, const Step *step, const GPtrArray *references)
{
    for (guint i = 0; i < references->len; i++) {
        const Reference *reference = references->pdata[i];
        if (reference->kind == REFERENCE_VARIABLE && variable_differs(replay, reference->index))
            return true;
        if (reference->kind == REFERENCE_PARAMETER && step &&
            reading_differs(replay, step, step->values->readings.items[reference->index]))
            return true;
    }
    return false;
}

static bool expression_differs(const Replay *replay, const Step *step, const Expression *expression)
{
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    expression_list_references(expression, references);
    return references_differ(replay, step, references);
}

/* What a plugin's rule does is not known, nor what a computed subject has taken from files. */
static bool criterion_differs(const Replay *replay, const Step *step, const Criterion *now, const Criterion *then)
{
    const Satellite *recorded = recorded_satellite(replay);
    bool differs = now->rule || now->subject || now->method != then->method || now->input_count != then->input_count ||
                   !g_str_equal(now->spec.parameter, then->spec.parameter) ||
                   !g_str_equal(now->spec.value, then->spec.value) ||
                   !g_str_equal(now->spec.tolerance, then->spec.tolerance) || now->when != then->when;
    for (size_t i = 0; !differs && i < method_operands(now->method); i++)
        differs = !value_same(now->operands[i].value, then->operands[i].value);
    for (size_t i = 0; !differs && i < now->input_count; i++)
        differs = input_reads_otherwise(replay, step, now, i, then->inputs[i]) ||
                  criterion_input_link(now, i, replay->tracker->satellite, step->judgement.judge_link) !=
                      criterion_input_link(then, i, recorded, step->judgement.judge_link);
    return differs;
}

static bool step_differs(const Replay *replay, const Step *now, const Step *then)
{
    bool differs =
        !now || !then || now->judgement.judge_link != then->judgement.judge_link ||
        now->judgement.criteria.count != then->judgement.criteria.count ||
        (now->values && (now->values->readings.count || references_differ(replay, NULL, now->values->references)));
    for (size_t i = 0; !differs && i < now->judgement.criteria.count; i++)
        differs = criterion_differs(replay, now, now->judgement.criteria.items[i], then->judgement.criteria.items[i]);
    return differs;
}

bool replay_changes_branch(const Replay *replay, int row)
{
    const Satellite *recorded = recorded_satellite(replay);
    const Program *program = recorded ? plan_program(replay->setup.recorded_plan) : NULL;
    const Instruction *instruction = &replay->program->rows[row];
    if (!program || row > program->count || program->rows[row].identity != instruction->identity ||
        instruction->template_count || program->rows[row].template_count)
        return true;
    SatelliteSteps *steps = steps_new(replay->setup.recorded_plan, recorded, false);
    bool differs = step_differs(replay, steps_get(replay->steps, row), steps_get(steps, row));
    steps_free(steps);
    return differs;
}

/* NULL if the step, which may be NULL, has none for this name. */
static const Expression *expression_for(const Step *step, const char *name)
{
    for (size_t i = 0; step && step->values && i < step->values->assigned_count; i++)
        if (g_str_equal(step->values->assigned[i].name, name))
            return step->values->assigned[i].expression;
    return NULL;
}

/* For an input that no `call` gives. */
static bool input_differs(const Replay *replay, const ProgramFile *file, const char *name)
{
    bool differs = own_differs(replay, name);
    for (guint i = 0; i < file->inputs->len && !differs; i++) {
        const Step *input = steps_get(replay->steps, g_array_index(file->inputs, int, i));
        differs = expression_differs(replay, NULL, expression_for(input, name));
    }
    return differs;
}

static bool loop_differs(const Replay *replay, const Loop *loop)
{
    for (size_t i = 0; i < loop->part_count; i++)
        if (expression_differs(replay, NULL, loop->parts[i]))
            return true;
    return false;
}

bool replay_changes_length(const Replay *replay, int row)
{
    const Instruction *instruction = &replay->program->rows[row];
    /* With the run's own inputs, a variable without a value had none in the run either. */
    if (replay->setup.plan == replay->setup.recorded_plan)
        return false;
    if (instruction->loop)
        return loop_differs(replay, instruction->loop);
    const Step *step = instruction->computed_delay ? steps_get(replay->steps, row) : NULL;
    return step && step->values && expression_differs(replay, step, step->values->delay);
}

static gboolean has_name(G_GNUC_UNUSED void *sequence, void *name, void *wanted)
{
    return g_str_equal(name, wanted);
}

bool replay_changes_assignment(const Replay *replay, const Assignment *assignment)
{
    const ProgramFile *file = assignment->file ? g_hash_table_lookup(replay->program->files, assignment->file) : NULL;
    int slot = file && assignment->name ? declarations_find(file, assignment->name) : -1;
    if (slot < 0 || assignment->step.row < 1 || assignment->step.row > replay->program->count)
        return false;
    const Instruction *row = &replay->program->rows[assignment->step.row];
    /* It may be borrowed, and the record does not say from whom. */
    if (assignment->kept_for && row->together && g_str_equal(assignment->file, PROGRAM_TOP_FILE))
        return g_hash_table_find(replay->setup.schedule->doubtful_loans, has_name, (char *)assignment->name);
    if (assignment->kept_for)
        return variable_differs(replay, slot);
    if (row->loop && loop_differs(replay, row->loop))
        return true;
    if (!action_assigns(row->action))
        return false;
    const Step *step = row->action == ACTION_INPUT ? NULL : steps_get(replay->steps, (int)assignment->step.row);
    const Expression *expression = expression_for(step, assignment->name);
    return expression ? expression_differs(replay, step, expression) : input_differs(replay, file, assignment->name);
}
