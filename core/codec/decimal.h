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

/* The powers of ten. */
extern const Wide TENS[DECIMAL_DIGITS + 1];

static inline int bit_width(Magnitude number)
{
    uint64_t high = number >> 64;
    return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)number | 1);
}

/* How many digits it takes to write; 1 for zero. */
static inline int decimal_width(Wide digits)
{
    Magnitude size = wide_magnitude(digits) | 1;
    int guess = bit_width(size) * 1233 >> 12; /* 1233 / 4096 is just under log10(2) */
    return guess + (size >= (Magnitude)TENS[guess]);
}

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
