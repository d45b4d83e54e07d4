/* Values as text, both ways. */
#include "codec/decimal.h"

#include <math.h>
#include <string.h>

/* Beyond any double either way, and far from overflowing an int. */
enum { MOST_EXPONENT = 9999 };

static bool parse_hex(const char *at, int sign, Value *value)
{
    Wide number = 0;
    do {
        int digit = g_ascii_xdigit_value(*at);
        if (digit < 0 || number >> 120)
            return false;
        number = number * 16 + digit;
    } while (*++at);
    *value = value_integer(sign * number);
    return true;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static int parse_sign(const char **at)
{
    int sign = **at == '-' ? -1 : 1;
    *at += **at == '-' || **at == '+';
    return sign;
}

/* Takes a run of digits, of which those beyond a Decimal's room count for their place alone. Returns its length. */
static size_t parse_digits(const char **at, bool fraction, Decimal *number)
{
    const char *start = *at;
    const Wide full = TENS[DECIMAL_DIGITS - 1];
    for (; is_digit(**at) && *at - start < MOST_EXPONENT; ++*at) {
        bool room = number->digits < full;
        number->digits = room ? number->digits * 10 + (**at - '0') : number->digits;
        number->exponent += !room - fraction;
    }
    return *at - start;
}

bool value_parse(const char *text, Value *value)
{
    const char *at = text;
    int sign = parse_sign(&at);
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
        return parse_hex(at + 2, sign, value);
    Decimal number = {0, 0};
    size_t count = parse_digits(&at, false, &number);
    bool whole = !*at && !number.exponent;
    if (*at == '.') {
        at++;
        count += parse_digits(&at, true, &number);
    }
    if (*at == 'e' || *at == 'E') {
        at++;
        int direction = parse_sign(&at);
        Decimal power = {0, 0};
        if (!parse_digits(&at, false, &power) || power.digits > MOST_EXPONENT)
            return false;
        number.exponent += direction * (int)power.digits;
    }
    number.digits *= sign;
    Value parsed = whole ? value_integer(number.digits) : decimal_to_real(decimal_trim(number));
    if (*at || !count || !isfinite(parsed.real))
        return false;
    *value = parsed;
    return true;
}

/* Writes the last `width` digits of `number`, which end at `end`. */
static void write_digits(char *end, uint64_t number, int width)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839404142"
                                "43444546474849505152535455565758596061626364656667686970717273747576777879808182838485"
                                "8687888990919293949596979899";
    for (; width >= 2; width -= 2, number /= 100)
        memcpy(end -= 2, PAIRS + number % 100 * 2, 2);
    if (width)
        end[-1] = (char)('0' + number % 10);
}

static char *write_magnitude(char *at, Magnitude size, int width)
{
    const int low_width = 19;
    if (size >> 64 || width > low_width) {
        Magnitude high = size / (Magnitude)TENS[low_width];
        write_digits(at + width - low_width, high, width - low_width);
        write_digits(at + width, size - high * TENS[low_width], low_width);
    } else {
        write_digits(at + width, size, width);
    }
    return at + width;
}

/* Writes the digits with a point after the first `point` of them, unless that is all. */
static char *write_pointed(char *at, Magnitude size, int width, int point)
{
    if (point == width)
        return write_magnitude(at, size, width);
    char *end = write_magnitude(at + 1, size, width);
    memmove(at, at + 1, point);
    at[point] = '.';
    return end;
}

static char *write_decimal(char *at, Decimal number)
{
    const int most_plain_digits = 21, most_leading_zeros = 4;
    Magnitude size = wide_magnitude(number.digits);
    int width = decimal_width(number.digits), point = width + number.exponent;
    if (point > MAX(width, most_plain_digits) || point < -most_leading_zeros) {
        at = write_pointed(at, size, width, 1);
        return at + g_snprintf(at, sizeof "e-2147483648", "e%+03d", point - 1);
    }
    if (point <= 0) {
        memcpy(at, "0.0000", sizeof "0.0000");
        return write_magnitude(at + 2 - point, size, width);
    }
    at = write_pointed(at, size, width, MIN(point, width));
    for (; width < point; width++)
        *at++ = '0';
    return at;
}

size_t value_format_integer(Wide integer, char text[VALUE_NUMBER_SIZE])
{
    *text = '-';
    char *end = write_magnitude(text + (integer < 0), wide_magnitude(integer), decimal_width(integer));
    *end = '\0';
    return end - text;
}

size_t value_format_number(Value value, char text[VALUE_NUMBER_SIZE])
{
    if (value.kind == VALUE_INTEGER)
        return value_format_integer(value.integer, text);
    Decimal number;
    if (!decimal_from_value(value, &number)) {
        double real = value_to_double(value);
        return g_strlcpy(text, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf", VALUE_NUMBER_SIZE);
    }
    *text = '-';
    char *end = write_decimal(text + (signbit(value.real) != 0), decimal_trim(number));
    *end = '\0';
    return end - text;
}

static void append_hex(GString *out, uint8_t byte)
{
    g_string_append_c(out, "0123456789ABCDEF"[byte >> 4]);
    g_string_append_c(out, "0123456789ABCDEF"[byte & 15]);
}

static void append_text(GString *out, Bytes text)
{
    for (size_t at = 0; at < text.size;) {
        const char *start = (const char *)text.data + at;
        gunichar character = g_utf8_get_char_validated(start, (gssize)(text.size - at));
        if (g_unichar_validate(character) && !g_unichar_iscntrl(character)) {
            g_string_append_unichar(out, character);
            at += g_utf8_next_char(start) - start;
        } else {
            g_string_append(out, "\\x");
            append_hex(out, text.data[at++]);
        }
    }
}

void value_append(GString *out, Value value)
{
    char number[VALUE_NUMBER_SIZE];
    if (value_is_number(value))
        g_string_append_len(out, number, (gssize)value_format_number(value, number));
    else if (value.kind == VALUE_TEXT)
        append_text(out, value.bytes);
    else if (value.kind == VALUE_BYTES)
        for (size_t i = 0; i < value.bytes.size; i++)
            append_hex(out, value.bytes.data[i]);
}

char *value_to_text(Value value)
{
    GString *text = g_string_new(NULL);
    value_append(text, value);
    return g_string_free(text, FALSE);
}

static double with_digits(double number, int digits)
{
    char format[8], text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(format, sizeof format, "%%.%de", digits - 1);
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, number), NULL);
}

Value value_round_for_people(Value value)
{
    enum { MOST_UNROUNDED = 9, DIGITS = 7, DECIMALS = 3, ALL_DIGITS = 17 };
    if (value.kind != VALUE_REAL || !isnormal(value.real))
        return value;
    if (decimal_width(decimal_trim(decimal_from_double(value.real)).digits) <= MOST_UNROUNDED)
        return value_real(value.real);
    int whole_digits = (int)floor(log10(fabs(value.real))) + 1;
    return value_real(
        with_digits(value.real, whole_digits > ALL_DIGITS - DECIMALS ? DIGITS : MAX(DIGITS, whole_digits + DECIMALS)));
}
