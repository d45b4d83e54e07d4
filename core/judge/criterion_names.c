#include "judge/criterion_names.h"

#include "dictionary/field_datum.h"
#include "input/text.h"

static size_t count_signs(const char *text)
{
    size_t count = 0;
    for (; *text; text = g_utf8_next_char(text))
        count += text_ascii(text) == '@';
    return count;
}

const Parameter **criterion_inputs_new(Input *input, const CriterionSpec *spec)
{
    size_t most = 1 + count_signs(spec->parameter) + count_signs(spec->value) + count_signs(spec->tolerance);
    return input_own(input, g_new0(const Parameter *, most), g_free);
}

static bool find_parameter(const CriterionNames *names, const char *name, Reference *reference)
{
    const Parameter *parameter = telemetry_parameter(names->scope->telemetry, name);
    Criterion *criterion = names->criterion;
    if (!parameter)
        return false;
    size_t index = 0;
    while (index < criterion->input_count && criterion->inputs[index] != parameter)
        index++;
    if (index == criterion->input_count)
        criterion->inputs[criterion->input_count++] = parameter;
    *reference = (Reference){REFERENCE_PARAMETER, (int)index, .type = field_datum_type(&parameter->field)};
    return true;
}

static bool find_among(const ExpressionNames *variables, const char *name, Reference *reference)
{
    return variables && variables->find(variables->context, '$', name, reference);
}

static bool find(void *context, char sign, const char *name, Reference *reference)
{
    const CriterionNames *names = context;
    const CriterionScope *scope = names->scope;
    if (sign == '@')
        return find_parameter(names, name, reference);
    if (find_among(scope->file_variables, name, reference))
        return true;
    int index = scope->command ? arguments_find(&scope->command->arguments, name) : -1;
    if (index >= 0)
        *reference = argument_reference(&scope->command->arguments, index);
    else if (g_ascii_strcasecmp(name, "sequence") == 0)
        *reference = (Reference){REFERENCE_SEQUENCE, .type = DATUM_NUMBER};
    else
        return find_among(scope->variables, name, reference);
    return true;
}

static void report(void *context, Cell cell, char sign, const char *name)
{
    const CriterionScope *scope = ((const CriterionNames *)context)->scope;
    if (sign == '@') {
        telemetry_require_parameter(scope->telemetry, cell_with(cell, name));
        return;
    }
    const Arguments *arguments = scope->command ? &scope->command->arguments : &(Arguments){0};
    Hint hint = hint_start(scope->input, name);
    hint_offer(&hint, "sequence");
    for (size_t i = 0; i < arguments->count; i++)
        hint_offer(&hint, arguments->items[i].name);
    if (scope->variables && !hint.best && (scope->variables->has_variables || !scope->command))
        scope->variables->report(scope->variables->context, cell, sign, name);
    else
        cell_fault(cell, "%s has no such argument%s", scope->command ? scope->command->name : _("this step"),
                   hint_text(&hint));
}

ExpressionNames criterion_names(CriterionNames *names)
{
    const CriterionScope *scope = names->scope;
    return (ExpressionNames){names, find, report, scope->variables && scope->variables->has_variables,
                             scope->host ? host_input(scope->host) : NULL};
}
