#include "judge/criterion_bind.h"

#include "dictionary/field_datum.h"

bool criterion_take_operand(const Criterion *criterion, Datum datum, Scratch *scratch, Operand *operand, GError **error)
{
    const Parameter *subject = criterion_parameter(criterion);
    const Conversion *conversion = criterion_is_relative(criterion) ? NULL : subject->conversion;
    /* Only the value of a computed subject tells how to compare the two. */
    if (!criterion->subject && !field_take_datum(&subject->field, conversion, datum, scratch, &datum, error))
        return false;
    operand->value = datum.value;
    operand->label = datum.text;
    return true;
}

static bool bind_operand(Criterion *criterion, Operand *operand, unsigned kinds, const Evaluation *evaluation,
                         GError **error)
{
    if (operand->kind != OPERAND_COMPUTED)
        return true;
    const Expression *expression = operand->expression;
    if (expression_reads(expression) & ~kinds)
        return (operand->expression = expression_bind(expression, kinds, evaluation, error));
    Datum datum;
    *operand = (Operand){OPERAND_CONSTANT, .text = operand->text};
    return expression_evaluate(expression, evaluation, &datum, error) &&
           criterion_take_operand(criterion, datum_keep(datum, evaluation->scratch), evaluation->scratch, operand,
                                  error);
}

static bool bind_tolerance(Criterion *criterion, unsigned kinds, const Evaluation *evaluation, GError **error)
{
    const Expression *margin = criterion->margin;
    if (!margin)
        return true;
    if (expression_reads(margin) & ~kinds)
        return (criterion->margin = expression_bind(margin, kinds, evaluation, error));
    Datum datum;
    Value amount;
    if (!expression_evaluate(margin, evaluation, &datum, error) ||
        !datum_as(datum, DATUM_NUMBER, evaluation->scratch, &amount, error))
        return false;
    Ordering sign = value_compare(amount, value_integer(0));
    criterion->margin = NULL;
    criterion->tolerance = sign == ORDER_GREATER ? amount : value_none();
    return sign != ORDER_LESS || fail(error, "a tolerance cannot be negative");
}

bool criterion_bind(Criterion *criterion, unsigned kinds, const Evaluation *evaluation, GError **error)
{
    Operand *operands = criterion->operands;
    bool was_open = operands[0].kind == OPERAND_COMPUTED || operands[1].kind == OPERAND_COMPUTED;
    if (criterion->subject && !(criterion->subject = expression_bind(criterion->subject, kinds, evaluation, error)))
        return false;
    if (!bind_operand(criterion, &operands[0], kinds, evaluation, error) ||
        !bind_operand(criterion, &operands[1], kinds, evaluation, error) ||
        !bind_tolerance(criterion, kinds, evaluation, error))
        return false;
    /* Under `never`, such bounds would pass whatever happens. */
    return !was_open || criterion->method != METHOD_BETWEEN ||
           value_compare(operands[0].value, operands[1].value) != ORDER_GREATER ||
           fail(error, "the lower bound is above the upper one");
}

static void append_amount(GString *out, const Criterion *criterion, Value amount, bool is_difference)
{
    const Parameter *subject = criterion_parameter(criterion);
    if (is_difference && conversion_kind(subject->conversion) == CONVERSION_ENUM)
        value_append(out, amount);
    else
        parameter_append_value(out, subject, amount);
}

static const char *append_operand(GString *out, const Criterion *criterion, const Operand *operand)
{
    size_t start = out->len;
    if (operand->value.kind == VALUE_NONE)
        g_string_append(out, operand->text ? operand->text : "");
    else
        append_amount(out, criterion, operand->value, criterion_is_relative(criterion));
    return out->str + start;
}

void criterion_add_wanted(GString *wanted, const Criterion *criterion, JudgementKind kind)
{
    G_STATIC_ASSERT(CAUSE_WANT_UNCHANGED - CAUSE_WANT_EQ == METHOD_UNCHANGED);
    When when = criterion->when;
    Cause cause = CAUSE_WANT_EQ + criterion->method;
    size_t count = method_operands(criterion->method);
    g_autoptr(GString) text = g_string_new(NULL);
    if (when != WHEN_AFTER && when != WHEN_BEFORE)
        reason_add(wanted, when == WHEN_ONCE     ? CAUSE_WANT_ONCE
                           : when == WHEN_ALWAYS ? CAUSE_WANT_ALWAYS
                                                 : CAUSE_WANT_NEVER);
    if (criterion->method == METHOD_RULE) {
        g_string_printf(text, "%s%s%s", criterion->spec.method, *criterion->spec.value ? " " : "",
                        criterion->spec.value);
        reason_add(wanted, CAUSE_STATED, text->str);
    } else if (count == 0) {
        reason_add(wanted, cause);
    } else if (count == 1) {
        reason_add(wanted, cause, append_operand(text, criterion, &criterion->operands[0]));
    } else {
        append_operand(text, criterion, &criterion->operands[0]);
        const char *high = append_operand(g_string_append_c(text, '\0'), criterion, &criterion->operands[1]);
        reason_add(wanted, cause, text->str, high);
    }
    if (criterion->tolerance.kind != VALUE_NONE) {
        append_amount(g_string_truncate(text, 0), criterion, criterion->tolerance, true);
        reason_add(wanted, CAUSE_WANT_TOLERANCE, text->str);
    }
    if (when == WHEN_BEFORE && kind == JUDGEMENT_SEND)
        reason_add(wanted, CAUSE_WANT_BEFOREHAND);
}

void criterion_list_references(const Criterion *criterion, GPtrArray *references)
{
    expression_list_references(criterion->subject, references);
    expression_list_references(criterion->margin, references);
    for (size_t i = 0; i < G_N_ELEMENTS(criterion->operands); i++)
        expression_list_references(criterion->operands[i].expression, references);
}
