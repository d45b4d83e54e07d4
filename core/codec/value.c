#include "codec/decimal.h"

#include <math.h>
#include <string.h>

Value value_from_float(float single)
{
    return isfinite(single) && single != 0 ? decimal_to_real(decimal_from_float(single)) : value_real(single);
}

Value value_decimal(Wide digits, int exponent)
{
    if (exponent == 0)
        return value_integer(digits);
    Decimal number = decimal_trim((Decimal){digits, exponent});
    if (number.exponent >= 0 && decimal_width(number.digits) + number.exponent <= DECIMAL_DIGITS)
        return value_integer(number.digits * TENS[number.exponent]);
    return decimal_to_real(number);
}

double value_to_double(Value value)
{
    if (value.kind != VALUE_INTEGER)
        return value.kind == VALUE_REAL ? value.real : NAN;
    return value.integer == (int64_t)value.integer ? (double)(int64_t)value.integer : (double)value.integer;
}

bool value_to_integer(Value value, Wide *integer)
{
    Decimal number;
    if (!decimal_from_value(value, &number))
        return false;
    Value whole = value_decimal(number.digits, number.exponent);
    if (whole.kind == VALUE_INTEGER)
        *integer = whole.integer;
    return whole.kind == VALUE_INTEGER;
}

static Ordering compare_bytes(Bytes left, Bytes right)
{
    size_t common = MIN(left.size, right.size);
    int difference = common ? memcmp(left.data, right.data, common) : 0;
    return difference ? (difference > 0) - (difference < 0) : (left.size > right.size) - (left.size < right.size);
}

Ordering value_compare(Value left, Value right)
{
    if (left.kind == VALUE_INTEGER && right.kind == VALUE_INTEGER)
        return (left.integer > right.integer) - (left.integer < right.integer);
    if (left.kind >= VALUE_TEXT && right.kind >= VALUE_TEXT)
        return compare_bytes(left.bytes, right.bytes);
    /* Rounding keeps order, so the digits matter only where the nearest doubles are the same. */
    double a = value_to_double(left), b = value_to_double(right);
    if (a != b)
        return a < b ? ORDER_LESS : a > b ? ORDER_GREATER : ORDER_UNORDERED;
    if (left.kind == right.kind && left.digits == right.digits && left.exponent == right.exponent)
        return ORDER_EQUAL;
    Decimal x, y;
    return decimal_from_value(left, &x) && decimal_from_value(right, &y) ? decimal_compare(x, y) : ORDER_EQUAL;
}

bool value_same(Value left, Value right)
{
    return value_compare(left, right) == ORDER_EQUAL || (value_is_nan(left) && value_is_nan(right)) ||
           (left.kind == VALUE_NONE && right.kind == VALUE_NONE);
}

/* `otherwise` is the result where an operand is not finite. */
static Value calculate(Decimal (*operation)(Decimal, Decimal), Value left, Value right, double otherwise)
{
    Decimal x, y;
    if (!decimal_from_value(left, &x) || !decimal_from_value(right, &y))
        return value_real(otherwise);
    Decimal result = operation(x, y);
    return value_decimal(result.digits, result.exponent);
}

Value value_add(Value left, Value right)
{
    return calculate(decimal_add, left, right, value_to_double(left) + value_to_double(right));
}

Value value_subtract(Value left, Value right)
{
    return value_add(left, value_negate(right));
}

Value value_multiply(Value left, Value right)
{
    return calculate(decimal_multiply, left, right, value_to_double(left) * value_to_double(right));
}

Value value_divide(Value left, Value right)
{
    if (value_compare(right, value_integer(0)) == ORDER_EQUAL)
        return value_real(NAN);
    return calculate(decimal_divide, left, right, value_to_double(left) / value_to_double(right));
}

Value value_negate(Value value)
{
    if (!value_is_number(value))
        return value_real(NAN);
    value.real = -value.real;
    value.digits = -value.digits;
    return value;
}

Value value_abs(Value value)
{
    Ordering sign = value_compare(value, value_integer(0));
    return sign == ORDER_LESS || sign == ORDER_UNORDERED ? value_negate(value) : value;
}
