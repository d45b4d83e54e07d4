#include "codec/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define E18 ((Wide)1000000000000000000)
#define TEN_POWERS(first) \
    (first), (first)*10, (first)*100, (first)*1000, (first)*10000, (first)*100000, (first)*1000000, (first)*10000000, \
        (first)*100000000

const Wide TENS[DECIMAL_DIGITS + 1] = {TEN_POWERS((Wide)1), TEN_POWERS((Wide)1000000000),
                                       TEN_POWERS(E18),     TEN_POWERS(E18 * 1000000000),
                                       (E18) * (E18),       (E18) * (E18)*10,
                                       (E18) * (E18)*100};

static Magnitude power_of_five(int n)
{
    return (Magnitude)TENS[n] >> n;
}

Decimal decimal_trim(Decimal number)
{
    if (!number.digits)
        return (Decimal){0, 0};
    /* Dividing 128 bits is slow, so it is done only for as long as it must be. */
    while (number.digits != (int64_t)number.digits) {
        if (number.digits & 1 || number.digits % 10)
            return number;
        number.digits /= 10;
        number.exponent++;
    }
    int64_t digits = (int64_t)number.digits;
    for (; digits % 10 == 0; digits /= 10)
        number.exponent++;
    return (Decimal){digits, number.exponent};
}

/* Gives both one exponent. Where that takes too many digits, the finer one loses its last. */
static inline void align(Decimal *left, Decimal *right)
{
    Decimal *coarse = left->exponent > right->exponent ? left : right, *fine = coarse == left ? right : left;
    int gap = coarse->exponent - fine->exponent;
    int raise = MIN(gap, DECIMAL_DIGITS - decimal_width(coarse->digits)), cut = gap - raise;
    coarse->digits *= TENS[raise];
    coarse->exponent -= raise;
    if (cut)
        fine->digits = cut > DECIMAL_DIGITS ? 0 : fine->digits / TENS[cut];
    fine->exponent = coarse->exponent;
}

static Ordering order_of(Wide left, Wide right)
{
    return (left > right) - (left < right);
}

Ordering decimal_compare(Decimal left, Decimal right)
{
    Ordering sign = order_of(left.digits, 0);
    if (sign != order_of(right.digits, 0) || !sign)
        return order_of(left.digits, right.digits);
    Ordering size = order_of(decimal_width(left.digits) + left.exponent, decimal_width(right.digits) + right.exponent);
    if (size)
        return size * sign;
    align(&left, &right);
    return order_of(left.digits, right.digits);
}

Decimal decimal_add(Decimal left, Decimal right)
{
    if (!left.digits || !right.digits)
        return left.digits ? left : right;
    align(&left, &right);
    Wide sum;
    if (__builtin_add_overflow(left.digits, right.digits, &sum) ||
        wide_magnitude(sum) >= (Magnitude)TENS[DECIMAL_DIGITS])
        return (Decimal){left.digits / 10 + right.digits / 10, left.exponent + 1};
    return (Decimal){sum, left.exponent};
}

/* left * right / 10^cut, where that fits, by way of 256 bits. */
static Magnitude multiply_and_cut(Magnitude left, Magnitude right, int cut)
{
    const uint64_t a[] = {left, left >> 64}, b[] = {right, right >> 64};
    uint64_t limbs[4] = {0};
    for (int i = 0; i < 2; i++) {
        Magnitude carry = 0;
        for (int j = 0; j < 2; j++, carry >>= 64) {
            carry += (Magnitude)a[i] * b[j] + limbs[i + j];
            limbs[i + j] = carry;
        }
        limbs[i + 2] = carry;
    }
    for (; cut > 0; cut -= 19) {
        Magnitude rest = 0, divisor = TENS[MIN(cut, 19)];
        for (int i = 3; i >= 0; i--) {
            rest = rest << 64 | limbs[i];
            limbs[i] = rest / divisor;
            rest -= limbs[i] * divisor;
        }
    }
    return (Magnitude)limbs[1] << 64 | limbs[0];
}

Decimal decimal_multiply(Decimal left, Decimal right)
{
    Decimal product = {0, left.exponent + right.exponent};
    if (!__builtin_mul_overflow(left.digits, right.digits, &product.digits) &&
        wide_magnitude(product.digits) < (Magnitude)TENS[DECIMAL_DIGITS])
        return product;
    int cut = decimal_width(left.digits) + decimal_width(right.digits) - DECIMAL_DIGITS;
    Wide size = (Wide)multiply_and_cut(wide_magnitude(left.digits), wide_magnitude(right.digits), cut);
    return (Decimal){(left.digits < 0) != (right.digits < 0) ? -size : size, product.exponent + cut};
}

Decimal decimal_divide(Decimal left, Decimal nonzero)
{
    Decimal right = decimal_trim(nonzero);
    if (decimal_width(right.digits) == DECIMAL_DIGITS)
        right = (Decimal){right.digits / 10, right.exponent + 1};
    Decimal quotient = {left.digits / right.digits, left.exponent - right.exponent};
    Wide rest = left.digits % right.digits;
    /* Long division, as many digits at a time as there is room for. */
    for (int room; rest && (room = DECIMAL_DIGITS - MAX(decimal_width(quotient.digits), decimal_width(rest))) > 0;) {
        rest *= TENS[room];
        quotient = (Decimal){quotient.digits * TENS[room] + rest / right.digits, quotient.exponent - room};
        rest %= right.digits;
    }
    return decimal_trim(quotient);
}

double decimal_to_double(Decimal number)
{
    static const double EXACT[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    Magnitude size = wide_magnitude(number.digits);
    if (size >> DBL_MANT_DIG == 0 && abs(number.exponent) < (int)G_N_ELEMENTS(EXACT)) {
        double digits = (double)(int64_t)number.digits; /* both are exact, so there is one rounding */
        return number.exponent < 0 ? digits / EXACT[-number.exponent] : digits * EXACT[number.exponent];
    }
    if (number.exponent <= 0 && number.exponent >= -30) {
        /* The quotient keeps over 55 bits, and its last says whether anything was cut off. */
        int shift = 128 - bit_width(size);
        Magnitude scaled = size << shift, five = power_of_five(-number.exponent), quotient = scaled / five;
        double real = ldexp((double)(quotient | (quotient * five != scaled)), number.exponent - shift);
        return number.digits < 0 ? -real : real;
    }
    char text[VALUE_NUMBER_SIZE];
    Magnitude half = (Magnitude)TENS[DECIMAL_DIGITS / 2];
    g_snprintf(text, sizeof text, "%s%" PRIu64 "%019" PRIu64 "e%d", number.digits < 0 ? "-" : "",
               (uint64_t)(size / half), (uint64_t)(size % half), number.exponent);
    return g_ascii_strtod(text, NULL);
}

typedef struct {
    int bits;         /* of the significand */
    int least_digits; /* a decimal this long always survives a trip through the format */
    int most_digits;  /* always enough to tell its numbers apart */
} Format;

/* For magnitudes that 128 bits cannot scale: tries each length with the C library. */
static Decimal shortest_by_trial(double size, Format format)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], pattern[16];
    bool single = format.bits == FLT_MANT_DIG;
    int width = size < (single ? FLT_MIN : DBL_MIN) ? 1 : format.least_digits;
    for (;; width++) {
        g_snprintf(pattern, sizeof pattern, "%%.%de", width - 1);
        double back = g_ascii_strtod(g_ascii_formatd(text, sizeof text, pattern, size), NULL);
        if (width == format.most_digits || (single ? (float)back : back) == size)
            break;
    }
    Decimal number = {0, 0};
    const char *at = text;
    for (; *at != 'e'; at++)
        number.digits = *at == '.' ? number.digits : number.digits * 10 + (*at - '0');
    number.exponent = (int)strtol(at + 1, NULL, 10) - (width - 1);
    return decimal_trim(number);
}

/* A multiplier, as a fraction whose denominator is `divisor` * 2^`shift`. */
typedef struct {
    Magnitude factor, divisor;
    int shift;
} Scale;

static uint64_t scale_down(uint64_t number, const Scale *scale, bool *whole)
{
    Magnitude product = number * scale->factor, quotient = product >> scale->shift;
    if (scale->divisor != 1)
        quotient /= scale->divisor;
    *whole = (quotient * scale->divisor) << scale->shift == product;
    return quotient;
}

/* Scales the span of numbers that round to `size` up to whole numbers, then drops digits while one is left in it. */
static Decimal shortest(double size, Format format)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int top = (int)(bits >> 52) - 1023;
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    uint64_t significand = (fraction | UINT64_C(1) << 52) >> (DBL_MANT_DIG - format.bits);
    int tens = format.most_digits - 1 - (top * 78913 >> 18); /* 78913 / 2^18 is log10(2) */
    int twos = top - format.bits - 1 + tens;                 /* counted in quarters of the last place */
    if (abs(tens) > DECIMAL_DIGITS || format.bits + 3 + MAX(twos, 0) + MAX(tens, 0) * 7 / 3 > 127)
        return shortest_by_trial(size, format);
    Scale scale = {power_of_five(MAX(tens, 0)) << MAX(twos, 0), power_of_five(MAX(-tens, 0)), MAX(-twos, 0)};

    bool even = significand % 2 == 0, whole;
    uint64_t low = scale_down(4 * significand - (fraction ? 2 : 1), &scale, &whole);
    low += !(whole && even);
    uint64_t high = scale_down(4 * significand + 2, &scale, &whole);
    high -= whole && !even;
    uint64_t doubled = scale_down(8 * significand, &scale, &whole);
    for (; (low + 9) / 10 <= high / 10; tens--) {
        low = (low + 9) / 10;
        high /= 10;
        whole &= doubled % 10 == 0;
        doubled /= 10;
    }
    uint64_t nearest = doubled / 2 + (doubled % 2 && (!whole || doubled / 2 % 2));
    return (Decimal){CLAMP(nearest, low, high), -tens};
}

static Decimal signed_shortest(double real, Format format)
{
    if (real == 0)
        return (Decimal){0, 0};
    Decimal number = shortest(fabs(real), format);
    return (Decimal){real < 0 ? -number.digits : number.digits, number.exponent};
}

Decimal decimal_from_double(double real)
{
    return signed_shortest(real, (Format){DBL_MANT_DIG, DBL_DIG, DBL_DECIMAL_DIG});
}

Decimal decimal_from_float(float single)
{
    return signed_shortest(single, (Format){FLT_MANT_DIG, FLT_DIG, FLT_DECIMAL_DIG});
}

bool decimal_from_value(Value value, Decimal *number)
{
    if (value.kind == VALUE_INTEGER)
        *number = (Decimal){value.integer, 0};
    else if (value.kind == VALUE_REAL && isfinite(value.real))
        *number = value.digits ? (Decimal){value.digits, value.exponent} : decimal_from_double(value.real);
    else
        return false;
    return true;
}

Value decimal_to_real(Decimal number)
{
    double real = decimal_to_double(number);
    return (Value){VALUE_REAL, number.exponent, real, {.digits = isfinite(real) ? number.digits : 0}};
}
