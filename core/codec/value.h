/* What a parameter, an argument or a bound holds. Numbers behave as the decimals that a person would write. */
#pragma once

#include "codec/basics.h"

/* Holds every signed and unsigned 64-bit number, and their differences. */
typedef __int128 Wide;

typedef enum { VALUE_NONE, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BYTES } ValueKind;

/* Passed by value, and owns nothing. All zeros is "no value". */
typedef struct {
    ValueKind kind;
    int32_t exponent;
    double real; /* VALUE_REAL: the nearest double, which may be NaN or infinite */
    union {
        Wide integer; /* VALUE_INTEGER */
        /* VALUE_REAL: unless 0, the number is exactly digits * 10^exponent, which may be more than a double holds.
         * If 0, it is the shortest decimal that reads back as `real`. */
        Wide digits;
        Bytes bytes; /* VALUE_TEXT (no terminator, any encoding) and VALUE_BYTES; borrowed */
    };
} Value;

typedef enum { ORDER_LESS = -1, ORDER_EQUAL, ORDER_GREATER, ORDER_UNORDERED } Ordering;

static inline Value value_none(void)
{
    return (Value){.kind = VALUE_NONE};
}

static inline Value value_integer(Wide integer)
{
    return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline Value value_real(double real)
{
    return (Value){.kind = VALUE_REAL, .real = real};
}

static inline Value value_text(const char *text, size_t size)
{
    return (Value){.kind = VALUE_TEXT, .bytes = {(const uint8_t *)text, size}};
}

static inline Value value_bytes(Bytes bytes)
{
    return (Value){.kind = VALUE_BYTES, .bytes = bytes};
}

/* The decimal that a 32-bit float stands for: 0.1f gives 0.1. */
Value value_from_float(float single);
/* Exactly digits * 10^exponent: an integer where it is a whole number of at most 38 digits. */
Value value_decimal(Wide digits, int exponent);

/* True for not-a-number too. */
static inline bool value_is_number(Value value)
{
    return value.kind == VALUE_INTEGER || value.kind == VALUE_REAL;
}

static inline bool value_is_nan(Value value)
{
    return value.kind == VALUE_REAL && value.real != value.real;
}

/* NaN for what is not a number. */
double value_to_double(Value value);
/* False unless `value` is a whole number that fits. */
bool value_to_integer(Value value, Wide *integer);

/* Reads all of `text` as a finite number: a sign, then 0x hex, or decimal with a point and an exponent. Digits alone,
 * and hex, give VALUE_INTEGER; a point or an exponent gives VALUE_REAL. Knows no spaces and no decimal comma. */
bool value_parse(const char *text, Value *value);

/* Exact, whatever the kinds of number. Text and bytes compare byte by byte, with each other too.
 * Unordered: NaN, no value, or a number against text. */
Ordering value_compare(Value left, Value right);
/* Equal, or both NaN, or both no value: for noticing that something changed. */
bool value_same(Value left, Value right);

/* Decimal arithmetic: 3.3 - 3.25 is 0.05. Exact to 37 digits, and as doubles beyond. NaN unless both are numbers. */
Value value_add(Value left, Value right);
Value value_subtract(Value left, Value right);
Value value_multiply(Value left, Value right);
/* Exact where the quotient ends within 37 digits; otherwise cut there. NaN for a divisor of 0. */
Value value_divide(Value left, Value right);
Value value_negate(Value value);
Value value_abs(Value value);

/* A fraction of more than nine digits, cut to seven, or to three decimals if that leaves more. Anything else stays. */
Value value_round_for_people(Value value);

/* Room for any number's text, with its terminator. */
#define VALUE_NUMBER_SIZE 64

/* Writes the shortest text that reads back as this number ("3.3", "1e-09", "nan", "-inf"), and returns its length. */
size_t value_format_number(Value value, char text[VALUE_NUMBER_SIZE]);
size_t value_format_integer(Wide integer, char text[VALUE_NUMBER_SIZE]);
/* Appends a number as above, bytes as upper-case hex, and text as valid UTF-8 in which control characters and stray
 * bytes stand as \xNN. Appends nothing for no value. */
void value_append(GString *out, Value value);
/* The same as a new string. */
char *value_to_text(Value value);
