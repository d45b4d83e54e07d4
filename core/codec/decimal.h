/* The arithmetic behind Value: decimal numbers of 38 digits, and their exact relation to binary floats. */
#pragma once

#include "codec/value.h"

typedef unsigned __int128 Magnitude;

/* digits * 10^exponent, where |digits| < 10^38. */
typedef struct {
    Wide digits;
    int exponent;
} Decimal;

enum { DECIMAL_DIGITS = 38 };

static inline Magnitude wide_magnitude(Wide number)
{
    return number < 0 ? -(Magnitude)number : (Magnitude)number;
}

/* 10^n, for n up to DECIMAL_DIGITS. */
Wide decimal_power(int n);
/* How many digits it takes to write; 1 for zero. */
int decimal_width(Wide digits);
/* The same number without zeros at the end of its digits. */
Decimal decimal_trim(Decimal number);

Ordering decimal_compare(Decimal left, Decimal right);
/* Each cuts off what goes beyond 37 digits or so. */
Decimal decimal_add(Decimal left, Decimal right);
Decimal decimal_multiply(Decimal left, Decimal right);
Decimal decimal_divide(Decimal left, Decimal nonzero);

/* The nearest double. */
double decimal_to_double(Decimal number);
/* The shortest decimal that reads back as this finite number. */
Decimal decimal_from_double(double real);
Decimal decimal_from_float(float single);

/* False unless `value` is a finite number. */
bool decimal_from_value(Value value, Decimal *number);
/* A VALUE_REAL, even for a whole number. */
Value decimal_to_real(Decimal number);
