#include "judge/operand.h"

#include <string.h>

Operand operand_of_argument(const CriterionScope *scope, size_t argument)
{
    const Argument *item = &scope->command->arguments.items[argument];
    if (!scope->encoded)
        return (Operand){.argument = item};
    const char *label = conversion_label(item->conversion, scope->encoded->raws[argument]);
    const Value *values = label ? scope->encoded->raws : scope->encoded->values;
    return (Operand){.value = values[argument], .label = label, .argument = item};
}

static bool check_same_kind(Cell cell, const Parameter *subject, const Field *other)
{
    return field_is_number(&subject->field) == field_is_number(other) ||
           cell_fault(cell, "it is of type %s, which cannot be compared with %s, of type %s",
                      FIELD_TYPE_NAMES[other->type], subject->name, FIELD_TYPE_NAMES[subject->field.type]);
}

static bool read_reference(const CriterionScope *scope, Cell cell, Criterion *criterion, Operand *operand)
{
    const Parameter *other = telemetry_require_parameter(scope->telemetry, cell_with(cell, cell.text + 1));
    if (!other || !check_same_kind(cell, criterion->inputs[0], &other->field))
        return false;
    if (other == criterion->inputs[0])
        return cell_fault(cell, "this compares %s with itself", other->name);
    *operand = (Operand){.kind = OPERAND_INPUT, .input = criterion->input_count};
    criterion->inputs[criterion->input_count++] = other;
    return true;
}

static bool read_argument(const CriterionScope *scope, Cell cell, const Parameter *subject, Operand *operand)
{
    const char *name = cell.text + 1;
    const Arguments *arguments = scope->command ? &scope->command->arguments : &(Arguments){0};
    int index = scope->command ? arguments_find(arguments, name) : -1;
    if (index < 0 && g_ascii_strcasecmp(name, "sequence") == 0) {
        operand->kind = OPERAND_SEQUENCE;
        return scope->kind == JUDGEMENT_SEND ? check_same_kind(cell, subject, &(Field){.type = FIELD_UINT})
                                             : cell_fault(cell, "only a send has a sequence number");
    }
    if (index < 0) {
        Hint hint = hint_start(scope->input, name);
        hint_offer(&hint, "sequence");
        for (size_t i = 0; i < arguments->count; i++)
            hint_offer(&hint, arguments->items[i].name);
        return cell_fault(cell, "%s has no such argument%s", scope->command ? scope->command->name : "this step",
                          hint_text(&hint));
    }
    /* An argument's label means the parameter's label of that name. Failing that, its number counts. */
    *operand = operand_of_argument(scope, index);
    const Label *label = operand->label ? conversion_find_label(subject->conversion, operand->label) : NULL;
    operand->label = label ? label->name : NULL;
    if (label)
        operand->value = value_integer(label->low);
    return check_same_kind(cell, subject, &arguments->items[index].field);
}

static bool is_whole(const Parameter *parameter)
{
    return field_is_integer(&parameter->field) && !parameter->conversion;
}

static bool read_constant(Cell cell, const Criterion *criterion, Operand *operand)
{
    const Parameter *subject = criterion->inputs[0];
    if (subject->field.type == FIELD_STRING) {
        size_t length = strlen(cell.text), quoted = length >= 2 && cell.text[0] == '"' && cell.text[length - 1] == '"';
        operand->value = value_text(cell_keep(cell) + quoted, length - 2 * quoted);
        return true;
    }
    if (subject->field.type == FIELD_BYTES) {
        operand->value = value_bytes((Bytes){0});
        return cell_hex(cell, &operand->value.bytes);
    }
    if (conversion_kind(subject->conversion) == CONVERSION_ENUM && !criterion_is_relative(criterion)) {
        const Label *label = conversion_find_label(subject->conversion, cell.text);
        if (label) {
            *operand = (Operand){.value = value_integer(label->low), .label = label->name};
            return true;
        }
        if (!cell_is_numeric(cell))
            return cell_fault(cell, "%s has no such label%s", criterion->name,
                              conversion_label_hint(subject->conversion, cell.input, cell.text));
    }
    return cell_value(cell, is_whole(subject), &operand->value);
}

static void append_amount(GString *out, const Parameter *subject, Value amount)
{
    if (conversion_kind(subject->conversion) == CONVERSION_ENUM)
        value_append(out, amount);
    else
        parameter_append_value(out, subject, amount);
}

static bool read_operand(const CriterionScope *scope, Cell cell, Criterion *criterion, size_t index, GString *wanted)
{
    const Parameter *subject = criterion->inputs[0];
    Operand *operand = &criterion->operands[index];
    if (!cell_require(cell))
        return false;
    bool read = cell.text[0] == '@'   ? read_reference(scope, cell, criterion, operand)
                : cell.text[0] == '$' ? read_argument(scope, cell, subject, operand)
                                      : read_constant(cell, criterion, operand);
    if (operand->value.kind == VALUE_NONE)
        g_string_append(wanted, cell.text);
    else if (criterion_is_relative(criterion))
        append_amount(wanted, subject, operand->value);
    else
        parameter_append_value(wanted, subject, operand->value);
    return read;
}

static bool read_tolerance(Cell cell, Criterion *criterion, GString *wanted)
{
    Method method = criterion->method;
    if (!cell_given(cell))
        return true;
    if (!cell_value(cell, is_whole(criterion->inputs[0]), &criterion->tolerance))
        return false;
    Ordering sign = value_compare(criterion->tolerance, value_integer(0));
    if (sign == ORDER_LESS)
        return cell_fault(cell, "it cannot be negative");
    if (sign == ORDER_EQUAL) {
        criterion->tolerance = value_none();
        return true;
    }
    if (method != METHOD_EQ && method != METHOD_NE && method != METHOD_INC && method != METHOD_DEC)
        return cell_fault(cell, "it applies only to eq, ne, inc and dec");
    if (!field_is_number(&criterion->inputs[0]->field) || criterion->operands[0].label)
        return cell_fault(cell, "it applies only to numbers");
    g_autoptr(GString) amount = g_string_new(NULL);
    append_amount(amount, criterion->inputs[0], criterion->tolerance);
    reason_add(wanted, CAUSE_WANT_TOLERANCE, amount->str);
    return true;
}

bool operands_read(const CriterionScope *scope, const CriterionSpec *spec, Criterion *criterion, GString *wanted)
{
    G_STATIC_ASSERT(CAUSE_WANT_UNCHANGED - CAUSE_WANT_EQ == METHOD_UNCHANGED);
    Cell value = CRITERION_CELL(scope->input, spec, value);
    size_t count = method_operands(criterion->method);
    if (!field_is_number(&criterion->inputs[0]->field) && count && criterion->method > METHOD_NE)
        return cell_fault(CRITERION_CELL(scope->input, spec, method), "it needs a number, and %s is of type %s",
                          criterion->name, FIELD_TYPE_NAMES[criterion->inputs[0]->field.type]);

    Cause cause = CAUSE_WANT_EQ + criterion->method;
    g_autoptr(GString) first = g_string_new(NULL), second = g_string_new(NULL);
    g_auto(CellList) bounds = {0};
    bool read = true;
    if (count == 0) {
        read = !cell_given(value) || cell_fault(value, "%s takes no value", spec->method);
        reason_add(wanted, cause);
    } else if (count == 1) {
        read = read_operand(scope, value, criterion, 0, first);
        reason_add(wanted, cause, first->str);
    } else {
        read = cell_list(value, &bounds) && (bounds.count == 2 || cell_fault(value, "between takes low|high")) &&
               read_operand(scope, bounds.items[0], criterion, 0, first) &&
               read_operand(scope, bounds.items[1], criterion, 1, second);
        reason_add(wanted, cause, first->str, second->str);
    }
    return read_tolerance(CRITERION_CELL(scope->input, spec, tolerance), criterion, wanted) && read;
}
