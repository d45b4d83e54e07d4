#include "judge/method.h"

#include <string.h>

static bool at_least(Value left, Value right)
{
    Ordering order = value_compare(left, right);
    return order == ORDER_GREATER || order == ORDER_EQUAL;
}

static bool near(Value left, Value right, Value tolerance)
{
    if (tolerance.kind == VALUE_NONE)
        return value_compare(left, right) == ORDER_EQUAL;
    return at_least(tolerance, value_abs(value_subtract(left, right)));
}

/* A label may cover a range of numbers, and two enums may number one label differently. */
static Ordering order_against(const Reading *now, const Operand *operand)
{
    if (now->label && operand->label && strcmp(now->label, operand->label) == 0)
        return ORDER_EQUAL;
    return value_compare(now->value, operand->value);
}

static bool equals(const Criterion *criterion, const Reading *now, const Operand *operand)
{
    if (now->label && operand->label)
        return strcmp(now->label, operand->label) == 0;
    return near(now->value, operand->value, criterion->tolerance);
}

static bool moved_by(const Criterion *criterion, Value from, Value to, Value amount)
{
    bool up = criterion->method == METHOD_INC || criterion->method == METHOD_INC_MIN;
    Value distance = up ? value_subtract(to, from) : value_subtract(from, to);
    return criterion->method >= METHOD_INC_MIN ? at_least(distance, amount)
                                               : near(distance, amount, criterion->tolerance);
}

/* The counter may have gone either way round. "At least" takes the shorter way alone, or a reboot would pass. */
static bool counter_moved_by(const Criterion *criterion, const Reading *now, const Reading *baseline, Value amount)
{
    const Parameter *parameter = criterion->inputs[0];
    Wide range = (Wide)1 << parameter->field.bit_length;
    Wide forward = (now->raw.integer - baseline->raw.integer) & (range - 1);
    const Wide ways[] = {forward, forward - range};
    for (size_t i = 0; i < (forward ? 2 : 1); i++) {
        if (criterion->method >= METHOD_INC_MIN && ABS(ways[i]) >= range / 2)
            continue;
        Value unwrapped = conversion_apply(parameter->conversion, value_integer(baseline->raw.integer + ways[i]), NULL);
        if (moved_by(criterion, baseline->value, unwrapped, amount))
            return true;
    }
    return false;
}

static bool differs(const Reading *now, const Reading *baseline)
{
    if (now->label && baseline->label)
        return now->label != baseline->label;
    return !value_same(now->value, baseline->value);
}

bool method_holds(const Criterion *criterion, const Reading *now, const Reading *baseline, const Operand *operands)
{
    if (criterion->method == METHOD_NONE)
        return true;
    if (value_is_nan(now->value))
        return false;
    for (size_t i = 0; i < method_operands(criterion->method); i++)
        if (value_is_nan(operands[i].value))
            return false;

    switch (criterion->method) {
    case METHOD_EQ:
        return equals(criterion, now, operands);
    case METHOD_NE:
        return !equals(criterion, now, operands);
    case METHOD_GT:
        return order_against(now, operands) == ORDER_GREATER;
    case METHOD_GE:
        return order_against(now, operands) != ORDER_LESS;
    case METHOD_LT:
        return order_against(now, operands) == ORDER_LESS;
    case METHOD_LE:
        return order_against(now, operands) != ORDER_GREATER;
    case METHOD_BETWEEN:
        return order_against(now, &operands[0]) != ORDER_LESS && order_against(now, &operands[1]) != ORDER_GREATER;
    case METHOD_CHANGED:
        return differs(now, baseline);
    case METHOD_UNCHANGED:
        return !differs(now, baseline);
    default:
        if (criterion_parameter(criterion)->field.type == FIELD_COUNTER)
            return counter_moved_by(criterion, now, baseline, operands->value);
        return moved_by(criterion, baseline->value, now->value, operands->value);
    }
}

bool method_holds_if_wrapped(const Criterion *criterion, const Reading *now, const Reading *baseline,
                             const Operand *operands)
{
    return criterion->method >= METHOD_INC && criterion->method <= METHOD_DEC_MIN &&
           criterion_parameter(criterion)->field.type == FIELD_UINT &&
           counter_moved_by(criterion, now, baseline, operands->value);
}
