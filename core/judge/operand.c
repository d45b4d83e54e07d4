#include "judge/operand.h"

#include "dictionary/field_datum.h"
#include "input/text.h"
#include "judge/criterion_bind.h"
#include "judge/criterion_names.h"

#include <string.h>

enum { LIVE = REFERENCE_PARAMETER | REFERENCE_NOW | REFERENCE_SEQUENCE };

static bool read_expression(const CriterionScope *scope, Criterion *criterion, Cell cell, DatumType type,
                            const Expression **expression)
{
    CriterionNames context = {scope, criterion};
    ExpressionNames names = criterion_names(&context);
    names.has_variables |= cell.text[0] == '$' || cell.text[0] == '@';
    if (type == DATUM_ANY ? !(*expression = expression_read_any(cell, false, &names))
                          : !expression_read(cell, type, &names, expression))
        return false;
    return scope->kind == JUDGEMENT_SEND || !(expression_reads(*expression) & REFERENCE_SEQUENCE) ||
           cell_fault(cell, "only a send has a sequence number");
}

static const Parameter *describe_computed(const CriterionScope *scope, const Criterion *criterion)
{
    DatumType type = expression_type(criterion->subject);
    Parameter computed = {criterion->name,
                          .field.type = type == DATUM_TEXT    ? FIELD_STRING
                                        : type == DATUM_BYTES ? FIELD_BYTES
                                                              : FIELD_FLOAT,
                          .unit = scope->unit ? scope->unit : "", .description = ""};
    return input_own(scope->input, g_memdup2(&computed, sizeof computed), g_free);
}

/* As in `volts - 3`. */
static bool lacks_sign(const CriterionScope *scope, Cell cell)
{
    g_autofree char *first = g_strndup(cell.text, strcspn(cell.text, "+-*/"));
    return telemetry_parameter(scope->telemetry, g_strchomp(first));
}

void subject_set_parameter(const CriterionScope *scope, Criterion *criterion, const Parameter *parameter)
{
    g_autofree char *name = parameter_full_name(parameter);
    criterion->inputs[criterion->input_count++] = parameter;
    criterion->name = input_intern(scope->input, name);
}

bool subject_read(const CriterionScope *scope, Criterion *criterion)
{
    Cell cell = CRITERION_CELL(scope->input, &criterion->spec, parameter);
    const Parameter *parameter = telemetry_parameter(scope->telemetry, cell.text);
    if (!parameter && cell.text[0] == '@')
        parameter = telemetry_parameter(scope->telemetry, cell.text + 1);
    criterion->inputs = criterion_inputs_new(scope->input, &criterion->spec);
    if (!parameter &&
        (!cell_require(cell) || !read_expression(scope, criterion, cell, DATUM_NUMBER, &criterion->subject)))
        return false;
    if (criterion->subject) {
        criterion->name = cell.text;
        criterion->computed = describe_computed(scope, criterion);
        criterion->subject_count = criterion->input_count;
        return true;
    }
    if (!parameter && lacks_sign(scope, cell))
        return cell_fault(cell, "unknown parameter; in an expression, write @ before each parameter");
    if (!parameter && !(parameter = telemetry_require_parameter(scope->telemetry, cell)))
        return false;
    subject_set_parameter(scope, criterion, parameter);
    return true;
}

static bool reads_subject(const Expression *expression)
{
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    expression_list_references(expression, references);
    for (guint i = 0; i < references->len; i++) {
        const Reference *reference = references->pdata[i];
        if (reference->kind == REFERENCE_PARAMETER && reference->index == 0)
            return true;
    }
    return false;
}

static bool take_expression(Cell cell, const Criterion *criterion, const Expression *expression, Operand *operand)
{
    const Parameter *subject = criterion_parameter(criterion);
    const Reference *alone = expression_as_reference(expression);
    if (!criterion->subject && expression_reads(expression) & REFERENCE_PARAMETER && reads_subject(expression))
        return cell_fault(cell, "this compares %s with itself%s", subject->name,
                          alone ? "" : _("; for its earlier value, use set, or a method such as inc"));
    if (alone && alone->kind == REFERENCE_PARAMETER)
        *operand = (Operand){OPERAND_INPUT, alone->index, .text = operand->text};
    else if (alone && alone->kind == REFERENCE_SEQUENCE)
        operand->kind = OPERAND_SEQUENCE;
    else
        *operand = (Operand){OPERAND_COMPUTED, .expression = expression, .text = operand->text};
    if (criterion->subject && expression_type(criterion->subject) == DATUM_ANY)
        return true;
    bool is_text_for_label = alone && alone->type == DATUM_TEXT && field_is_number(&subject->field);
    return field_check_expression(&subject->field, is_text_for_label ? NULL : subject->conversion, cell, expression);
}

static bool is_whole(const Parameter *parameter)
{
    return field_is_integer(&parameter->field) && !parameter->conversion;
}

static const Label *label_in(const Criterion *criterion, Cell cell)
{
    return criterion_is_relative(criterion)
               ? NULL
               : conversion_find_label(criterion_parameter(criterion)->conversion, cell.text);
}

static bool read_constant(Cell cell, const Criterion *criterion, Operand *operand)
{
    const Parameter *subject = criterion_parameter(criterion);
    if (subject->field.type == FIELD_STRING) {
        size_t length = strlen(cell.text), quoted = length >= 2 && cell.text[0] == '"' && cell.text[length - 1] == '"';
        operand->value = value_text(operand->text + quoted, length - 2 * quoted);
        return true;
    }
    if (subject->field.type == FIELD_BYTES) {
        operand->value = value_bytes((Bytes){0});
        return cell_hex(cell, &operand->value.bytes);
    }
    const Label *label = label_in(criterion, cell);
    if (label) {
        operand->value = value_integer(label->low);
        operand->label = label->name;
        return true;
    }
    if (conversion_kind(subject->conversion) == CONVERSION_ENUM && !criterion_is_relative(criterion) &&
        !cell_is_numeric(cell))
        return cell_fault(cell, "%s has no such label%s", criterion->name,
                          conversion_label_hint(subject->conversion, cell.input, cell.text));
    return cell_value(cell, is_whole(subject), &operand->value);
}

/* Whether only the run can tell if the subject is a number. */
static bool may_be_text(const Criterion *criterion)
{
    return criterion->subject && expression_type(criterion->subject) == DATUM_ANY && criterion->method <= METHOD_NE;
}

static bool read_operand(const CriterionScope *scope, Cell cell, Criterion *criterion, size_t index)
{
    Operand *operand = &criterion->operands[index];
    const Expression *expression = NULL;
    if (!cell_require(cell))
        return false;
    operand->text = cell.text == criterion->spec.value ? cell.text : cell_keep(cell);
    DatumType type = may_be_text(criterion) ? DATUM_ANY : field_datum_type(&criterion_parameter(criterion)->field);
    bool is_literal = (type == DATUM_TEXT && cell.text[0] == '"') ||
                      (cell.text[0] != '$' && cell.text[0] != '@' && label_in(criterion, cell));
    if (!is_literal && !read_expression(scope, criterion, cell, type, &expression))
        return false;
    return expression ? take_expression(cell, criterion, expression, operand) : read_constant(cell, criterion, operand);
}

static bool read_tolerance(const CriterionScope *scope, Cell cell, Criterion *criterion)
{
    Method method = criterion->method;
    const Parameter *subject = criterion_parameter(criterion);
    if (!cell_given(cell))
        return true;
    if (!read_expression(scope, criterion, cell, DATUM_NUMBER, &criterion->margin) ||
        (!criterion->margin && !cell_value(cell, is_whole(subject), &criterion->tolerance)))
        return false;
    if (expression_reads(criterion->margin) & LIVE)
        return cell_fault(cell, "a tolerance cannot change during its step: read that value with set first");
    Ordering sign = value_compare(criterion->tolerance, value_integer(0));
    if (sign == ORDER_LESS)
        return cell_fault(cell, "it cannot be negative");
    if (sign == ORDER_EQUAL) {
        criterion->tolerance = value_none();
        return true;
    }
    if (method != METHOD_EQ && method != METHOD_NE && method != METHOD_INC && method != METHOD_DEC)
        return cell_fault(cell, "it applies only to eq, ne, inc and dec");
    return (field_is_number(&subject->field) && !criterion->operands[0].label) ||
           cell_fault(cell, "it applies only to numbers");
}

static bool read_cells(const CriterionScope *scope, Criterion *criterion)
{
    Cell value = CRITERION_CELL(scope->input, &criterion->spec, value);
    Cell tolerance = CRITERION_CELL(scope->input, &criterion->spec, tolerance);
    size_t count = method_operands(criterion->method);
    g_auto(CellList) parts = {0};
    bool read = true;
    if (count == 0) {
        read = !cell_given(value) || cell_fault(value, "%s takes no value", criterion->spec.method);
    } else if (count == 2) {
        read = criterion_split_bounds(value, &parts) && read_operand(scope, parts.items[0], criterion, 0) &&
               read_operand(scope, parts.items[1], criterion, 1);
    } else if (field_is_number(&criterion_parameter(criterion)->field) && value.text[0] != '"' &&
               !label_in(criterion, value) && criterion_split_tolerance(value, &parts)) {
        if (cell_given(tolerance))
            return cell_fault(tolerance, "the value has a tolerance already");
        read = read_operand(scope, parts.items[0], criterion, 0) && cell_require(tolerance = parts.items[1]);
    } else {
        read = read_operand(scope, value, criterion, 0);
    }
    return read_tolerance(scope, tolerance, criterion) && read;
}

static Datum read_argument(void *context, const Reference *reference)
{
    const CriterionScope *scope = context;
    return arguments_datum(&scope->command->arguments, scope->encoded, reference->index);
}

bool operands_read(const CriterionScope *scope, Criterion *criterion)
{
    const Field *field = &criterion_parameter(criterion)->field;
    if (!field_is_number(field) && method_operands(criterion->method) && criterion->method > METHOD_NE)
        return cell_fault(CRITERION_CELL(scope->input, &criterion->spec, method),
                          "it needs a number, and %s is of type %s", criterion->name, FIELD_TYPE_NAMES[field->type]);
    if (!read_cells(scope, criterion))
        return false;
    /* With no parameter of its own, it follows those that it is compared with. */
    if (criterion->subject && !criterion->subject_count)
        criterion->subject_count = criterion->input_count;
    if (!criterion_is_computed(criterion))
        return true;
    g_autoptr(GError) error = NULL;
    Evaluation evaluation = {read_argument, (void *)scope, scratch_of(scope->input)};
    return criterion_bind(criterion, scope->encoded && !scope->encoded->expressions ? REFERENCE_ARGUMENT : 0,
                          &evaluation, &error) ||
           cell_fault(CRITERION_CELL(scope->input, &criterion->spec, value), "%s", error->message);
}
