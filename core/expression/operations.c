#include "expression/operations.h"

#include "codec/decimal.h"

#include <float.h>
#include <math.h>
#include <satrun/checksums.h>
#include <string.h>

#define OPERATION(name) \
    static bool name(const Value *operands, G_GNUC_UNUSED Scratch *scratch, Value *result, G_GNUC_UNUSED GError **error)

static Decimal decimal_of(Value finite)
{
    Decimal number = {0, 0};
    decimal_from_value(finite, &number);
    return decimal_trim(number);
}

/* Beyond a double's range, an exponent could grow without end. */
static bool give(Value number, Value *result, GError **error)
{
    *result = number;
    if (number.kind == VALUE_REAL && (!isfinite(number.real) || (number.real == 0 && number.digits)))
        return fail(error, number.real == 0 ? N_("a result is too small for a number")
                                            : N_("a result is too large for a number"));
    return true;
}

static bool whole_number(Value number, Wide *whole, GError **error)
{
    char text[VALUE_NUMBER_SIZE];
    if (value_to_integer(number, whole))
        return true;
    value_format_number(number, text);
    return fail(error, "%s is not a whole number of at most 38 digits", text);
}

OPERATION(add)
{
    return give(value_add(operands[0], operands[1]), result, error);
}

OPERATION(subtract)
{
    return give(value_subtract(operands[0], operands[1]), result, error);
}

OPERATION(multiply)
{
    return give(value_multiply(operands[0], operands[1]), result, error);
}

OPERATION(divide)
{
    if (!decimal_of(operands[1]).digits)
        return fail(error, "division by zero");
    return give(value_divide(operands[0], operands[1]), result, error);
}

/* A quotient such as a third is cut anyway, so it may lose more digits while it keeps those of a double. */
static Decimal cut_below(Decimal number, int exponent)
{
    int cut = exponent - number.exponent;
    bool has_spare = cut > 0 && exponent < 0 && decimal_width(number.digits) - cut >= DBL_DECIMAL_DIG;
    return has_spare ? (Decimal){number.digits / TENS[cut], exponent} : number;
}

/* It has the divisor's sign, as in Lua and in spreadsheets. */
OPERATION(modulo)
{
    Decimal left = decimal_of(operands[0]), right = decimal_of(operands[1]);
    if (!right.digits)
        return fail(error, "division by zero");
    int top = MAX(decimal_width(left.digits) + left.exponent, decimal_width(right.digits) + right.exponent);
    left = cut_below(left, top - DECIMAL_DIGITS);
    right = cut_below(right, top - DECIMAL_DIGITS);
    int exponent = MIN(left.exponent, right.exponent);
    if (top - exponent > DECIMAL_DIGITS)
        return fail(error, "the remainder needs more than 38 digits to be worked out");
    Wide divisor = right.digits * TENS[right.exponent - exponent];
    Wide rest = left.digits * TENS[left.exponent - exponent] % divisor;
    return give(value_decimal(rest && (rest < 0) != (divisor < 0) ? rest + divisor : rest, exponent), result, error);
}

OPERATION(negate)
{
    Decimal number = decimal_of(operands[0]);
    return give(value_decimal(-number.digits, number.exponent), result, error);
}

OPERATION(absolute)
{
    return give(value_abs(operands[0]), result, error);
}

OPERATION(least)
{
    return give(operands[value_compare(operands[1], operands[0]) == ORDER_LESS], result, error);
}

OPERATION(greatest)
{
    return give(operands[value_compare(operands[1], operands[0]) == ORDER_GREATER], result, error);
}

typedef enum { ROUND_DOWN = -1, ROUND_NEAREST, ROUND_UP } Rounding;

static bool round_to(const Value *operands, Rounding rounding, Value *result, GError **error)
{
    Wide places = 0;
    if (operands[1].kind != VALUE_NONE && (!value_to_integer(operands[1], &places) || ABS(places) > DECIMAL_DIGITS))
        return fail(error, "the number of decimals must be a whole number from -38 to 38");
    Decimal number = decimal_of(operands[0]);
    int cut = -(int)places - number.exponent, sign = (number.digits > 0) - (number.digits < 0);
    if (cut <= 0)
        return give(value_decimal(number.digits, number.exponent), result, error);
    Wide kept = cut > DECIMAL_DIGITS ? 0 : number.digits / TENS[cut];
    bool half_is_cut = cut <= DECIMAL_DIGITS && ABS(number.digits % TENS[cut]) >= TENS[cut] / 2;
    /* The last digit is not 0, so something is cut. */
    bool away_from_zero = rounding == ROUND_NEAREST ? half_is_cut : (int)rounding == sign;
    return give(value_decimal(kept + (away_from_zero ? sign : 0), -(int)places), result, error);
}

OPERATION(round_nearest)
{
    return round_to(operands, ROUND_NEAREST, result, error);
}

OPERATION(round_down)
{
    return round_to(operands, ROUND_DOWN, result, error);
}

OPERATION(round_up)
{
    return round_to(operands, ROUND_UP, result, error);
}

static bool give_real(double real, const char *function, Value *result, GError **error)
{
    return isnan(real) ? fail(error, "%s has no result for this number", function)
                       : give(value_real(real), result, error);
}

#define REAL_FUNCTION(name, function) \
    OPERATION(real_##name) \
    { \
        return give_real(function(value_to_double(operands[0])), #name, result, error); \
    }

REAL_FUNCTION(sqrt, sqrt)
REAL_FUNCTION(exp, exp)
REAL_FUNCTION(ln, log)
REAL_FUNCTION(log10, log10)
REAL_FUNCTION(sin, sin)
REAL_FUNCTION(cos, cos)
REAL_FUNCTION(tan, tan)
REAL_FUNCTION(asin, asin)
REAL_FUNCTION(acos, acos)
REAL_FUNCTION(atan, atan)

/* A small whole power is a product, and as exact as that. */
OPERATION(power)
{
    const int most_factors = 128;
    Wide factors;
    if (!value_to_integer(operands[1], &factors) || ABS(factors) > most_factors)
        return give_real(pow(value_to_double(operands[0]), value_to_double(operands[1])), "pow", result, error);
    Value product = value_integer(1);
    for (Wide left = ABS(factors); left; left--)
        if (!give(value_multiply(product, operands[0]), &product, error))
            return false;
    return factors < 0 ? divide((Value[]){value_integer(1), product}, scratch, result, error)
                       : give(product, result, error);
}

OPERATION(sign_of)
{
    return give(value_integer(value_compare(operands[0], value_integer(0))), result, error);
}

static bool give_whole(Wide number, bool overflowed, Value *result, GError **error)
{
    *result = value_integer(number);
    return (!overflowed && wide_magnitude(number) < (Magnitude)TENS[DECIMAL_DIGITS]) ||
           fail(error, "a result has more than 38 digits");
}

OPERATION(bit_and)
{
    Wide left, right;
    return whole_number(operands[0], &left, error) && whole_number(operands[1], &right, error) &&
           give_whole(left & right, false, result, error);
}

OPERATION(bit_or)
{
    Wide left, right;
    return whole_number(operands[0], &left, error) && whole_number(operands[1], &right, error) &&
           give_whole(left | right, false, result, error);
}

OPERATION(shift)
{
    const int most = 126;
    Wide number, places;
    if (!whole_number(operands[0], &number, error) || !whole_number(operands[1], &places, error))
        return false;
    if (places <= 0 || !number)
        return give_whole(number >> CLAMP(-places, 0, most + 1), false, result, error);
    bool overflowed = places > most || __builtin_mul_overflow(number, (Wide)1 << places, &number);
    return give_whole(number, overflowed, result, error);
}

static bool has_bytes(Value value, const char *function, GError **error)
{
    return value.kind >= VALUE_TEXT || fail(error, "%s needs text or bytes, and not a computed number", function);
}

OPERATION(size)
{
    return has_bytes(operands[0], "size", error) && give(value_integer(operands[0].bytes.size), result, error);
}

OPERATION(slice)
{
    Wide from, count, size = operands[0].bytes.size;
    if (!has_bytes(operands[0], "slice", error) || !whole_number(operands[1], &from, error) ||
        !whole_number(operands[2], &count, error))
        return false;
    if (from < 0 || count < 0 || from > size || count > size - from)
        return fail(error, "the slice does not lie within the %zu bytes that there are", (size_t)size);
    *result = operands[0];
    result->bytes = (Bytes){operands[0].bytes.data + from, count};
    return true;
}

OPERATION(crc16)
{
    return has_bytes(operands[0], "crc16", error) &&
           give(value_integer(satrun_crc16(operands[0].bytes.data, operands[0].bytes.size)), result, error);
}

OPERATION(crc32)
{
    return has_bytes(operands[0], "crc32", error) &&
           give(value_integer(satrun_crc32(operands[0].bytes.data, operands[0].bytes.size)), result, error);
}

/* For a function whose work is done once its operand has its type. */
OPERATION(pass_on)
{
    return give(operands[0], result, error);
}

OPERATION(join)
{
    const size_t longest = 1 << 20;
    Bytes left = operands[0].bytes, right = operands[1].bytes;
    if (left.size + right.size > longest)
        return fail(error, "the text is longer than 1 MiB");
    char *text = scratch_own(scratch, g_malloc(left.size + right.size + 1));
    *(char *)mempcpy(mempcpy(text, left.data, left.size), right.data, right.size) = '\0';
    *result = value_text(text, left.size + right.size);
    return true;
}

#define NUMBERS {DATUM_NUMBER, DATUM_NUMBER}, DATUM_NUMBER

const Operation OPERATION_NEGATE = {"-", NULL, 1, 1, NUMBERS, negate};
const Operation OPERATION_JOIN = {"", NULL, 2, 2, {DATUM_TEXT, DATUM_TEXT}, DATUM_TEXT, join};

/* The parser itself reads `now` and `file`. */
static const Operation OPERATIONS[] = {
    {"+", NULL, 2, 2, NUMBERS, add},
    {"-", NULL, 2, 2, NUMBERS, subtract},
    {"*", NULL, 2, 2, NUMBERS, multiply},
    {"/", NULL, 2, 2, NUMBERS, divide},
    {"%", NULL, 2, 2, NUMBERS, modulo},
    {"abs", N_("abs(number)"), 1, 1, NUMBERS, absolute},
    {"min", N_("min(number|number)"), 2, 0, NUMBERS, least},
    {"max", N_("max(number|number)"), 2, 0, NUMBERS, greatest},
    {"round", N_("round(number) or round(number|decimals)"), 1, 2, NUMBERS, round_nearest},
    {"floor", N_("floor(number) or floor(number|decimals)"), 1, 2, NUMBERS, round_down},
    {"ceil", N_("ceil(number) or ceil(number|decimals)"), 1, 2, NUMBERS, round_up},
    {"bit_and", N_("bit_and(number|mask)"), 2, 0, NUMBERS, bit_and},
    {"bit_or", N_("bit_or(number|mask)"), 2, 0, NUMBERS, bit_or},
    {"shift", N_("shift(number|bits)"), 2, 2, NUMBERS, shift},
    {"sign", N_("sign(number)"), 1, 1, NUMBERS, sign_of},
    {"pow", N_("pow(number|power)"), 2, 2, NUMBERS, power},
    {"sqrt", N_("sqrt(number)"), 1, 1, NUMBERS, real_sqrt},
    {"exp", N_("exp(number)"), 1, 1, NUMBERS, real_exp},
    {"ln", N_("ln(number)"), 1, 1, NUMBERS, real_ln},
    {"log10", N_("log10(number)"), 1, 1, NUMBERS, real_log10},
    {"sin", N_("sin(number)"), 1, 1, NUMBERS, real_sin},
    {"cos", N_("cos(number)"), 1, 1, NUMBERS, real_cos},
    {"tan", N_("tan(number)"), 1, 1, NUMBERS, real_tan},
    {"asin", N_("asin(number)"), 1, 1, NUMBERS, real_asin},
    {"acos", N_("acos(number)"), 1, 1, NUMBERS, real_acos},
    {"atan", N_("atan(number)"), 1, 1, NUMBERS, real_atan},
    {"now", "now()", 0, 0, NUMBERS, NULL},
    {"file", N_("file(NAME)"), 1, 1, {DATUM_TEXT}, DATUM_BYTES, NULL},
    {"hex", "hex(A5 01)", 1, 1, {DATUM_BYTES}, DATUM_BYTES, pass_on},
    {"size", N_("size(bytes)"), 1, 1, {DATUM_ANY}, DATUM_NUMBER, size},
    {"slice", N_("slice(bytes|from|count)"), 3, 3, {DATUM_ANY, DATUM_NUMBER, DATUM_NUMBER}, DATUM_ANY, slice},
    {"crc16", N_("crc16(bytes)"), 1, 1, {DATUM_ANY}, DATUM_NUMBER, crc16},
    {"crc32", N_("crc32(bytes)"), 1, 1, {DATUM_ANY}, DATUM_NUMBER, crc32},
};

const Operation *operation_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATIONS); i++)
        if (g_ascii_strcasecmp(OPERATIONS[i].name, name) == 0)
            return &OPERATIONS[i];
    return NULL;
}

const char *operation_hint(Input *input, const char *wrong)
{
    Hint hint = hint_start(input, wrong);
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATIONS); i++)
        if (OPERATIONS[i].form) {
            hint_offer(&hint, OPERATIONS[i].name);
            g_string_append_printf(all, "%s%s", all->len ? " " : "", OPERATIONS[i].name);
        }
    g_autofree char *choices = g_strdup_printf(_("; there are %s"), all->str);
    return hint.best ? hint_text(&hint) : input_intern(input, choices);
}
