/* What can be asked of an expression once it is read. Its limit of parts bounds each recursion here. */
#include "expression/operations.h"

#include <string.h>

const char *expression_text(const Expression *expression)
{
    return expression->text;
}

DatumType expression_type(const Expression *expression)
{
    return expression->type;
}

unsigned expression_reads(const Expression *expression)
{
    return expression ? expression->reads : 0;
}

const Reference *expression_as_reference(const Expression *expression)
{
    return expression && expression->kind == NODE_REFERENCE ? &expression->reference : NULL;
}

const Reference *expression_size_of(const Expression *expression)
{
    bool is_size = expression && expression->kind == NODE_OPERATION && expression->operation == operation_find("size");
    return is_size ? expression_as_reference(expression->operands[0]) : NULL;
}

void expression_expect_number(const Expression *expression)
{
    if (expression->kind == NODE_REFERENCE)
        ((Expression *)expression)->reference.is_counted = true;
}

void expression_list_references(const Expression *expression, GPtrArray *references)
{
    if (!expression_reads(expression))
        return;
    if (expression->kind != NODE_OPERATION)
        g_ptr_array_add(references, (Reference *)&expression->reference);
    for (int i = 0; expression->kind == NODE_OPERATION && i < MOST_OPERANDS; i++)
        expression_list_references(expression->operands[i], references);
}

static bool operate(const Expression *expression, const Evaluation *evaluation, Datum *result, GError **error)
{
    const Operation *operation = expression->operation;
    Value values[MOST_OPERANDS] = {0};
    bool lasting = operation != &OPERATION_JOIN;
    for (int i = 0; i < MOST_OPERANDS && expression->operands[i]; i++) {
        const Expression *operand = expression->operands[i];
        Datum datum;
        if (!expression_evaluate(operand, evaluation, &datum, error))
            return false;
        /* To those that take text or bytes, a typed 1234 is text. */
        DatumType type = operation->takes[i] == DATUM_ANY && datum.text ? DATUM_TEXT : operation->takes[i];
        if (!datum_as(datum, type, evaluation->scratch, &values[i], error)) {
            if (operand->kind == NODE_REFERENCE)
                g_prefix_error(error, "%s: ", operand->reference.name);
            return false;
        }
        if (i == 0)
            lasting &= datum.lasting && values[0].kind == datum.value.kind;
    }
    *result = (Datum){.lasting = lasting};
    return operation->apply(values, evaluation->scratch, &result->value, error);
}

bool expression_evaluate(const Expression *expression, const Evaluation *evaluation, Datum *result, GError **error)
{
    if (expression->kind == NODE_OPERATION)
        return operate(expression, evaluation, result, error);
    if (expression->kind == NODE_CONSTANT) {
        *result = expression->constant;
        return true;
    }
    *result = evaluation->read(evaluation->context, &expression->reference);
    bool has_value = result->value.kind != VALUE_NONE;
    if (expression->kind == NODE_REFERENCE)
        return has_value || fail(error, "%s has no value", expression->reference.name);
    const char *text =
        has_value ? scratch_own(evaluation->scratch, datum_to_text(*result)) : expression->reference.name;
    *result = (Datum){value_text(text, strlen(text)), text, .lasting = false};
    return true;
}

const char *expression_fill(const Expression *prose, const char *plain, const Evaluation *evaluation)
{
    Datum filled;
    return prose && expression_evaluate(prose, evaluation, &filled, NULL) ? (const char *)filled.value.bytes.data
                                                                          : plain;
}

const Expression *expression_bind(const Expression *expression, unsigned kinds, const Evaluation *evaluation,
                                  GError **error)
{
    if (!(expression->reads & kinds))
        return expression;
    Expression *bound = scratch_own(evaluation->scratch, g_memdup2(expression, sizeof *expression));
    bound->reads &= ~kinds;
    if (!bound->reads) {
        Datum datum;
        if (!expression_evaluate(expression, evaluation, &datum, error))
            return NULL;
        bound->kind = NODE_CONSTANT;
        bound->constant = datum_keep(datum, evaluation->scratch);
        return bound;
    }
    for (int i = 0; i < MOST_OPERANDS && bound->operands[i]; i++)
        if (!(bound->operands[i] = expression_bind(bound->operands[i], kinds, evaluation, error)))
            return NULL;
    return bound;
}
