#include "procedure/step_values.h"

#include "dictionary/field_datum.h"
#include "judge/criterion_bind.h"

static bool find(void *context, char sign, const char *name, Reference *reference)
{
    RowNames *names = context;
    if (sign == '$')
        return names->variables.find(names->variables.context, sign, name, reference);
    const Parameter *parameter = telemetry_parameter(names->criteria->telemetry, name);
    if (!parameter)
        return false;
    names->parameters = names->parameters ? names->parameters : g_ptr_array_new();
    guint index = names->parameters->len;
    if (!g_ptr_array_find(names->parameters, parameter, &index))
        g_ptr_array_add(names->parameters, (Parameter *)parameter);
    *reference = (Reference){REFERENCE_PARAMETER, (int)index, .type = field_datum_type(&parameter->field)};
    return true;
}

static void report(void *context, Cell cell, char sign, const char *name)
{
    const RowNames *names = context;
    if (sign == '@')
        telemetry_require_parameter(names->criteria->telemetry, cell_with(cell, name));
    else
        names->variables.report(names->variables.context, cell, sign, name);
}

void row_names_init(RowNames *names, const Program *program, const Instruction *instruction, CriterionScope *criteria,
                    Input *files)
{
    files = files ? files : host_input(criteria->host);
    *names = (RowNames){criteria, program,
                        .contexts = {{program, instruction->file, false}, {program, instruction->file, true}}};
    names->variables = declarations_names(&names->contexts[0], files);
    names->file_variables = declarations_names(&names->contexts[1], files);
    names->all = (ExpressionNames){names, find, report, names->variables.has_variables, files};
    criteria->variables = &names->variables;
    criteria->file_variables = &names->file_variables;
}

void row_names_clear(RowNames *names)
{
    g_clear_pointer(&names->parameters, g_ptr_array_unref);
}

static int find_input(const Program *program, const ProgramFile *callee, Cell cell, const char *name)
{
    Hint hint = hint_start(cell.input, name);
    for (guint i = 0; i < callee->inputs->len; i++) {
        g_auto(CellList) declared = {0};
        cell_names_or_pairs(
            INSTRUCTION_CELL(cell.input, &program->rows[g_array_index(callee->inputs, int, i)], arguments), &declared);
        for (size_t k = 0; k < declared.count; k++) {
            if (g_str_equal(declared.names[k], name))
                return declarations_find(callee, name);
            hint_offer(&hint, input_intern(cell.input, declared.names[k]));
        }
    }
    cell_fault(cell, "%s has no input '%s'%s", callee->label, name, hint_text(&hint));
    return -1;
}

static void read_assigned(RowNames *names, const Instruction *instruction, StepValues *values)
{
    Input *input = names->criteria->input;
    Cell cell = INSTRUCTION_CELL(input, instruction, arguments);
    Action action = instruction->action;
    g_auto(CellList) pairs = {0};
    (action == ACTION_INPUT ? cell_names_or_pairs : cell_pairs)(cell, &pairs);
    values->assigned = input_own(input, g_new0(NamedValue, pairs.count + 1), g_free);
    for (size_t i = 0; i < pairs.count; i++) {
        const char *name = input_intern(input, pairs.names[i]);
        NamedValue value = {name, action == ACTION_RETURN ? -1 : declarations_find(instruction->file, name), NULL};
        if (action == ACTION_CALL)
            value.slot = instruction->target
                             ? find_input(names->program, names->program->rows[instruction->target].file, cell, name)
                             : -1;
        for (size_t k = 0; k < i; k++)
            if (g_str_equal(pairs.names[k], name))
                cell_fault(cell, "'%s' is given twice", name);
        if (cell_given(pairs.items[i]) || pairs.quoted[i])
            value.expression = expression_read_any(pairs.items[i], pairs.quoted[i],
                                                   action == ACTION_INPUT ? &names->variables : &names->all);
        else if (action != ACTION_INPUT)
            cell_fault(cell, "'%s' needs a value; for empty text, write \"\"", name);
        if (action == ACTION_INPUT && expression_reads(value.expression) & REFERENCE_NOW)
            cell_fault(cell, "a default cannot read the clock: use set");
        if (value.slot >= 0 || action == ACTION_RETURN)
            values->assigned[values->assigned_count++] = value;
    }
}

static const Expression *read_time(RowNames *names, const Instruction *instruction, const char *column,
                                   const char *text)
{
    const Expression *expression = NULL;
    Cell cell = {names->criteria->input, instruction->place, column, text, instruction->decimal_comma};
    if (text && expression_read(cell, DATUM_NUMBER, &names->all, &expression) && !expression)
        cell_fault(cell, "not a number of seconds");
    return expression;
}

static Criteria compile_readings(const RowNames *names, const Instruction *instruction)
{
    CriterionScope scope = *names->criteria;
    scope.kind = JUDGEMENT_PRESENT;
    Cell cell = INSTRUCTION_CELL(scope.input, instruction, arguments);
    return criteria_for_reading(&scope, cell, (const Parameter *const *)names->parameters->pdata,
                                names->parameters->len);
}

const StepValues *step_values_compile(RowNames *names, const Instruction *instruction, const Encoded *encoded,
                                      Criteria criteria)
{

    bool waits = instruction_has_values(instruction) || (encoded && encoded->expressions);
    for (size_t i = 0; i < criteria.count; i++)
        waits |= criterion_waits(criteria.items[i]);
    if (!waits)
        return NULL;

    Input *input = names->criteria->input;
    StepValues *values = input_own(input, g_new0(StepValues, 1), g_free);
    GPtrArray *references = values->references = input_own(input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    if (action_assigns(instruction->action))
        read_assigned(names, instruction, values);
    for (size_t i = 0; i < values->assigned_count; i++)
        expression_list_references(values->assigned[i].expression, references);
    for (size_t i = 0; encoded && encoded->expressions && i < encoded->arguments->count; i++)
        expression_list_references(encoded->expressions[i], references);
    expression_list_references(values->delay = read_time(names, instruction, "delay_s", instruction->computed_delay),
                               references);
    expression_list_references(
        values->timeout = read_time(names, instruction, "timeout_s", instruction->computed_timeout), references);
    for (guint i = 0; i < references->len; i++)
        values->reads_clock |= ((const Reference *)references->pdata[i])->kind == REFERENCE_NOW;
    if (names->parameters)
        values->readings = compile_readings(names, instruction);
    for (size_t i = 0; i < criteria.count; i++)
        criterion_list_references(criteria.items[i], references);
    return values;
}
