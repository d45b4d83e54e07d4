#include "judge/criterion_check.h"
#include "judge/evidence_computed.h"
#include "procedure/answer.h"
#include "procedure/value_check_private.h"

void check_set(ValueCheck *check, int slot, KnownValue value)
{
    check->now.slots[slot] = value;
    check->set_in_case[slot] = 0;
    for (CheckedFile *file = check->at; file; file = file->caller) {
        if (file->stopped.slots)
            known_join_value(&file->stopped.slots[slot], value);
        if (file->file == check->program->variables[slot].file)
            check->set_in_case[slot] = file->case_row;
    }
}

static void report_unset(const ValueCheck *check, const Instruction *instruction, const Reference *reference)
{
    Input *input = check->setup.input;
    if (reference->index < check->program->own.variable_count)
        input_fault(input, instruction->place, "satellite %s has no value for %s: in the campaign, give it %s",
                    check->setup.satellite->id, reference->name,
                    reference->index == declarations_find(&check->program->own, "serial") ? _("the key serial")
                                                                                          : _("that name under vars"));
    else if (instruction->in_cleanup)
        input_fault(input, instruction->place,
                    "%s may have no value when this cleanup runs: set it above the file's first send, call and case, "
                    "with an on_fail that stops; if a command must come first, move the set, the change and this row "
                    "into a file of their own, and call that",
                    reference->name);
    else
        input_fault(input, instruction->place, "%s may have no value here: %s", reference->name,
                    check->at->before_cases.slots
                        ? _("set it on every way to this row, in this case or above the first")
                        : _("set it on every way to this row, with an on_fail that stops"));
}

static bool outlasts_its_case(const ValueCheck *check, const Instruction *guard)
{
    const Program *program = check->program;
    int from = (int)(guard - program->rows);
    for (int row = from + 1; row < guard->cleanup && program->rows[row].case_row == guard->case_row; row++)
        if (program_surely_ends_guard(program, row, from, check->setup.satellite->id))
            return false;
    return true;
}

/* A row that runs though that case is left out would have another value than in a whole run. */
static void check_case_of(const ValueCheck *check, const Instruction *instruction, const Reference *reference)
{
    int set_in = check->set_in_case[reference->index];
    if (!set_in || instruction->in_cleanup)
        return;
    if (set_in != instruction->case_row ||
        (instruction->action == ACTION_GUARD && outlasts_its_case(check, instruction)))
        input_fault(check->setup.input, instruction->place,
                    "%s is set in case '%s', which --case or --failed may leave out while this row runs: %s",
                    reference->name, check->program->rows[set_in].label,
                    set_in != instruction->case_row ? _("set it in this case too")
                                                    : _("set it above the first case, or unguard in this one"));
}

bool check_references(ValueCheck *check, const Instruction *instruction, const GPtrArray *references)
{
    bool all_known = true;
    for (guint i = 0; i < references->len; i++) {
        const Reference *reference = references->pdata[i];
        if (reference->kind != REFERENCE_VARIABLE)
            continue;
        Knowledge knowledge = check->now.slots[reference->index].knowledge;
        bool is_answer = instruction->action == ACTION_ASK &&
                         g_str_equal(check->program->variables[reference->index].name, instruction->arguments);
        if (knowledge == KNOWN_MAYBE_UNSET && !is_answer)
            report_unset(check, instruction, reference);
        else
            check_case_of(check, instruction, reference);
        check->program->variables[reference->index].is_number |= reference->is_counted;
        all_known &= knowledge == KNOWN_VALUE;
    }
    return all_known;
}

static bool check_expression(ValueCheck *check, const Instruction *instruction, const Expression *expression)
{
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    expression_list_references(expression, references);
    return check_references(check, instruction, references);
}

void check_fault(ValueCheck *check, const Instruction *instruction, const GError *error)
{
    /* A loop would give one for each round. */
    if (check->doubtful || !g_hash_table_add(check->faulty, (void *)instruction))
        return;
    g_autoptr(GString) text = g_string_new(error->message);
    if (check->round)
        g_string_append_printf(text, _(" (in round %jd)"), check->round);
    if (plan_campaign(check->setup.plan)->satellite_count - plan_campaign(check->setup.plan)->equipment_count > 1)
        g_string_append_printf(text, _(" (for %s)"), check->setup.satellite->id);
    input_fault(check->setup.input, instruction->place, "%s", text->str);
}

static Datum read_known(void *context, const Reference *reference)
{
    const ValueCheck *check = context;
    if (reference->kind == REFERENCE_NOW)
        return (Datum){.value = value_decimal(g_get_real_time(), -6)};
    return reference->kind == REFERENCE_VARIABLE ? check->now.slots[reference->index].datum : (Datum){0};
}

/* The parameter whose value, with its label, the expression passes on as it is; or NULL. */
static const Parameter *source_of(const ValueCheck *check, const Expression *expression)
{
    const Reference *reference = expression ? expression_as_reference(expression) : NULL;
    if (reference && reference->kind == REFERENCE_PARAMETER) {
        const char *name = g_utf8_next_char(reference->name);
        g_autofree char *bare = *name == '{' ? g_strndup(name + 1, strlen(name) - 2) : g_strdup(name);
        return telemetry_parameter(check->setup.satellite->telemetry, bare);
    }
    return reference && reference->kind == REFERENCE_VARIABLE ? check->now.slots[reference->index].source : NULL;
}

/* Gives no value for what only the run can know. */
static bool evaluate(void *context, const Expression *expression, Datum *datum, G_GNUC_UNUSED GError **error)
{
    ValueCheck *check = context;
    bool known =
        check_expression(check, check->assigning, expression) && !(expression_reads(expression) & ~REFERENCE_VARIABLE);
    g_autoptr(GError) fault = NULL;
    *datum = (Datum){0};
    check->source = source_of(check, expression);
    if (known && !expression_evaluate(expression, &check->evaluation, datum, &fault)) {
        g_prefix_error(&fault, "%.200s: ", expression_text(expression));
        check_fault(check, check->assigning, fault);
        *datum = (Datum){0};
    }
    return true;
}

static void set(void *context, int slot, Datum datum)
{
    ValueCheck *check = context;
    check_set(check, slot,
              (KnownValue){datum.value.kind == VALUE_NONE ? KNOWN_SET : KNOWN_VALUE,
                           datum_keep_as_typed(datum, check->evaluation.scratch),
                           .source = g_steal_pointer(&check->source)});
}

static bool lack(void *context, const Instruction *call, const Instruction *input, const NamedValue *value,
                 G_GNUC_UNUSED GError **error)
{
    ValueCheck *check = context;
    bool is_open = !call && check->setup.inputs_may_be_open;
    if (call)
        input_fault(check->setup.input, call->place, "%s needs its input '%s', which has no default",
                    input->file->label, value->name);
    else
        (is_open ? input_warning
                 : input_fault)(check->setup.input, input->place,
                                _("input '%s' has no value: a run needs --set %s=VALUE, or the satellite's vars"),
                                value->name, value->name);
    check->has_open_input |= !call;
    set(check, value->slot, (Datum){0});
    return true;
}

void value_check_init(ValueCheck *check, const ValueCheckSetup *setup)
{
    const Program *program = plan_program(setup->plan);
    GArray *named_guards = check_find_named_guards(program);
    *check =
        (ValueCheck){*setup,
                     program,
                     {setup->plan, setup->satellite, steps_new_for_check(setup->plan, setup->satellite, setup->input),
                      check, evaluate, set, lack},
                     {read_known, check, scratch_new()},
                     bound_step_new(),
                     known_new(program->variable_count + (int)named_guards->len),
                     .named_guards = named_guards,
                     .set_in_case = g_new0(int, program->variable_count),
                     .faulty = g_hash_table_new(NULL, NULL)};
    for (int slot = 0; slot < program->own.variable_count; slot++) {
        Datum own = settings_own(plan_settings(setup->plan), setup->satellite->index, slot);
        if (own.value.kind != VALUE_NONE)
            check->now.slots[slot] = (KnownValue){KNOWN_VALUE, .datum = own};
    }
}

void value_check_clear(ValueCheck *check)
{
    steps_free(check->assigner.steps);
    g_ptr_array_unref(check->evaluation.scratch);
    bound_step_free(check->bound);
    known_clear(&check->now);
    g_free(check->set_in_case);
    g_array_unref(check->named_guards);
    g_hash_table_unref(check->faulty);
}

void check_inputs(ValueCheck *check, int call)
{
    const Instruction *instruction = &check->program->rows[call ? call : 1];
    check->assigning = instruction;
    assign_inputs(&check->assigner, call ? instruction : NULL, call ? steps_get(check->assigner.steps, call) : NULL,
                  NULL);
}

/* The step with its names filled in, or NULL if they are not known. */
static const Step *named_step(ValueCheck *check, int row)
{
    const Instruction *instruction = &check->program->rows[row];
    bool known = true;
    for (size_t i = 0; i < instruction->template_count; i++)
        known &= check_expression(check, instruction, instruction->templates[i].expression);
    if (!known && !check->has_open_input)
        input_fault(check->setup.input, instruction->place,
                    "a variable in the name of a command or a parameter must be known before the run: let it come from "
                    "an input, a list or a table");
    g_autoptr(GError) error = NULL;
    const Step *step = known ? steps_get_named(check->assigner.steps, row, &check->evaluation, &error) : NULL;
    if (error)
        check_fault(check, instruction, error);
    if (step && instruction->template_count)
        check->setup.note_step(check->setup.context, step, instruction, check->in_cleanup);
    return step;
}

/* The process that loads must not load a plugin. */
static bool needs_plugin(const Step *step)
{
    for (size_t i = 0; step->encoded && step->encoded->expressions && i < step->encoded->arguments->count; i++)
        if (step->encoded->expressions[i] && conversion_plugin(step->encoded->arguments->items[i].conversion))
            return true;
    return false;
}

/* Nobody is asked during cleanup, so whatever its bytes may come to must be approved before the run. */
static void note_possible_hazards(ValueCheck *check, const Step *step, const Instruction *instruction)
{
    g_autoptr(GPtrArray) hazards = g_ptr_array_new();
    Step possible = *step;
    step_find_hazards(step, check->setup.satellite->commands, hazards);
    commands_find_possible_hazards(commands_for_name(check->setup.satellite->commands, step->command), step->definition,
                                   step->encoded, hazards);
    possible.hazards = (const Command **)hazards->pdata;
    possible.hazard_count = hazards->len;
    check->setup.note_step(check->setup.context, &possible, instruction, true);
}

static Truth judge_known(const ValueCheck *check, const Step *planned, const Step *bound)
{
    JudgementKind kind = bound->judgement.kind;
    CriterionScope scope = {.input = check->setup.input, .kind = kind};
    for (size_t i = 0; i < bound->judgement.criteria.count; i++) {
        const Criterion *criterion = bound->judgement.criteria.items[i];
        if (criterion != planned->judgement.criteria.items[i] && !criterion->rule && kind != JUDGEMENT_PRESENT &&
            !check->doubtful)
            criterion_check_reach(&scope, criterion);
    }
    return criteria_judge_alone(bound->judgement.criteria);
}

/* A label that the argument lacks would go by its number, and so as another label. */
static void check_labels(ValueCheck *check, const Instruction *instruction, const Argument *argument,
                         const Expression *expression)
{
    const Parameter *source = source_of(check, expression);
    if (!source || conversion_kind(source->conversion) != CONVERSION_ENUM ||
        conversion_kind(argument->conversion) != CONVERSION_ENUM)
        return;
    size_t count;
    const Label *labels = conversion_labels(source->conversion, &count);
    for (size_t i = 0; i < count; i++) {
        const char *other = conversion_label(argument->conversion, value_integer(labels[i].low));
        if (other && !conversion_find_label(argument->conversion, labels[i].name) &&
            g_hash_table_add(check->faulty, (void *)instruction))
            input_fault(check->setup.input, instruction->place,
                        "%s has no label %s, so that value of %s would go out as %s: use the same labels in both "
                        "dictionaries, or write %s+0 if the numbers do mean the same",
                        argument->name, labels[i].name, source->name, other, expression_text(expression));
    }
}

static Truth check_step(ValueCheck *check, const Instruction *instruction, const Step *step)
{
    const StepValues *values = step->values;
    bool known = check_references(check, instruction, values->references) && !values->readings.count;
    if (step->faulty)
        return TRUTH_UNKNOWN;
    for (size_t i = 0; step->encoded && step->encoded->expressions && i < step->encoded->arguments->count; i++)
        check_labels(check, instruction, &step->encoded->arguments->items[i], step->encoded->expressions[i]);
    if (check->in_cleanup && step->command && values->readings.count)
        input_fault(
            check->setup.input, instruction->place,
            "a cleanup command must not depend on telemetry, which may be gone by then: read it with set, above "
            "the file's first send");
    g_autoptr(GError) error = NULL;
    Binding binding = {check->setup.satellite, read_known, check, false};
    const Step *bound = known && !needs_plugin(step) ? step_bind(check->bound, step, &binding, &error) : NULL;
    if (error)
        check_fault(check, instruction, error);
    if (check->in_cleanup && step->encoded && step->encoded->expressions && (!bound || values->reads_clock))
        note_possible_hazards(check, step, instruction);
    if (bound && bound->command && (!check->doubtful || check->in_cleanup))
        check->setup.note_step(check->setup.context, bound, instruction, check->in_cleanup);
    return bound ? judge_known(check, step, bound) : TRUTH_UNKNOWN;
}

static void check_ask(ValueCheck *check, const Instruction *instruction)
{
    int slot = declarations_find(instruction->file, instruction->arguments);
    Datum given = settings_given(plan_settings(check->setup.plan), instruction->arguments);
    if (slot < 0)
        return;
    /* After a stop, nobody is asked. */
    if (given.value.kind == VALUE_NONE && check->in_cleanup)
        check_set(check, slot, (KnownValue){MAX(check->now.slots[slot].knowledge, KNOWN_SET), .source = NULL});
    else
        set(check, slot, given);
    if (given.value.kind != VALUE_NONE && !value_is_number(given.value) &&
        answer_is_number(check->program, instruction))
        input_fault(check->setup.input, instruction->place, "--set %s: this ask needs a number",
                    instruction->arguments);
}

static void check_assignments(ValueCheck *check, const Instruction *instruction, const Step *step)
{
    const CheckedFile *caller = instruction->action == ACTION_RETURN ? check->at->caller : NULL;
    check->assigning = instruction;
    assign_values(&check->assigner, step, caller ? caller->file : NULL, NULL);
    check->source = NULL; /* a returned value may have no variable to go to */
    bool goes_on = instruction->on_fail > ON_FAIL_PAUSE || check->in_cleanup;
    for (size_t i = 0; goes_on && step->values->readings.count && i < step->values->assigned_count; i++) {
        int slot =
            caller ? declarations_find(caller->file, step->values->assigned[i].name) : step->values->assigned[i].slot;
        if (slot >= 0)
            check_set(check, slot, (KnownValue){KNOWN_MAYBE_UNSET, .source = NULL});
    }
}

Truth check_row(ValueCheck *check, int row)
{
    const Instruction *instruction = &check->program->rows[row];
    Action action = instruction->action;
    if (action == ACTION_NOTE || action == ACTION_FAIL || action == ACTION_ASK)
        check_expression(check, instruction, instruction->prose);
    check_expression(check, instruction, instruction->computed_requirement);
    if (action == ACTION_ASK)
        check_ask(check, instruction);
    const Step *step = action == ACTION_INPUT ? NULL : named_step(check, row);
    if (action == ACTION_GUARD && step)
        check_guard(check, row, step);
    if (action == ACTION_UNGUARD)
        check_unguard(check, row);
    if (!step || !step->values)
        return TRUTH_UNKNOWN;
    if (action == ACTION_CALL && check->in_cleanup && step->values->readings.count)
        input_fault(check->setup.input, instruction->place,
                    "a call in cleanup must not depend on telemetry, which may be gone by then: read it with set, "
                    "above the file's first send");
    if (action == ACTION_SET || action == ACTION_RETURN)
        check_assignments(check, instruction, step);
    return action_assigns(action) ? TRUTH_UNKNOWN : check_step(check, instruction, step);
}
