/* Numbers as people and spreadsheets write them. */
#include "input/cell.h"

#include "input/keywords.h"
#include "input/sheet.h"
#include "input/text.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

/* Ten years: longer than any test, and far from the end of a Nanos. */
enum { MOST_SECONDS = 315360000 };

typedef struct {
    char text[NUMERAL_SIZE]; /* as C writes it */
    char mark;               /* the decimal mark that was written, or 0 */
    bool ambiguous;          /* as 1.234 and 1,234 are: that mark could group thousands */
} Numeral;

static bool copy_as_ascii(const char *text, char ascii[NUMERAL_SIZE])
{
    size_t length = 0;
    for (; *text && length < NUMERAL_SIZE - 1; text = g_utf8_next_char(text))
        ascii[length++] = text_ascii(text);
    ascii[length] = '\0';
    return !*text;
}

/* Takes the separators out of 1,234,567.8 or 1 234 or 1.234,5. A single point or comma stays: it may be a fraction. */
static void remove_grouping(char *digits, char decimal_mark)
{
    size_t lead = strspn(digits, DIGITS), groups = 0;
    char separator = digits[lead];
    if (lead < 1 || lead > 3 || digits[0] == '0' || !separator || !strchr(" ',.", separator))
        return;
    const char *end = digits + lead;
    for (; *end == separator && strspn(end + 1, DIGITS) == 3; end += 4)
        groups++;
    bool fraction_follows = (*end == '.' || *end == ',') && *end != separator;
    bool could_be_decimal = (separator == '.' || separator == ',') && (groups == 1 || separator == decimal_mark);
    if (*end ? !fraction_follows : could_be_decimal)
        return;
    char *to = digits;
    for (const char *from = digits; *from; from++)
        if (*from != separator || from >= end)
            *to++ = *from;
    *to = '\0';
}

static bool is_exponent_or_end(const char *text)
{
    if (*text != 'e' && *text != 'E')
        return !*text;
    text += 1 + (text[1] == '+' || text[1] == '-');
    return *text && !text[strspn(text, DIGITS)];
}

static bool numeral_scan(Cell cell, Numeral *numeral)
{
    numeral->mark = '\0';
    numeral->ambiguous = false;
    if (!copy_as_ascii(cell.text, numeral->text))
        return false;
    char *digits = numeral->text + (numeral->text[0] == '-' || numeral->text[0] == '+');
    if (digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X'))
        return digits[2] && !digits[2 + strspn(digits + 2, DIGITS "abcdefABCDEF")];

    remove_grouping(digits, cell.decimal_comma ? ',' : '.');
    size_t whole = strspn(digits, DIGITS), fraction = 0;
    char *end = digits + whole;
    if (*end == '.' || *end == ',') {
        numeral->mark = *end;
        *end++ = '.';
        fraction = strspn(end, DIGITS);
        end += fraction;
        numeral->ambiguous = whole >= 1 && whole <= 3 && digits[0] != '0' && fraction == 3 && !*end;
    }
    return whole + fraction > 0 && is_exponent_or_end(end);
}

bool cell_is_numeric(Cell cell)
{
    Numeral numeral;
    return numeral_scan(cell, &numeral);
}

char cell_decimal_mark(Cell cell)
{
    Numeral numeral;
    if (!numeral_scan(cell, &numeral) || numeral.ambiguous)
        return '\0';
    return numeral.mark;
}

/* Whether the text is a spreadsheet's scientific notation that shows fewer digits than the integer has. */
static bool has_lost_digits(const char *text)
{
    const char *exponent = strstr(text, "E+"), *point = strchr(text, '.');
    return exponent && g_ascii_strtoll(exponent + 2, NULL, 10) > (point ? exponent - point - 1 : 0);
}

static bool numeral_read(Cell cell, bool whole, Numeral *numeral)
{
    const char *rest;
    if (!numeral_scan(cell, numeral))
        return cell_fault(cell, keyword_comparison_at(cell.text, &rest)
                                    ? N_("write only the number here, without a comparison")
                                    : N_("not a number"));
    char own_mark = cell.decimal_comma ? ',' : '.';
    bool may_be_thousands = numeral->mark != own_mark || (whole && own_mark == ',');
    if (numeral->ambiguous && may_be_thousands && !cell_is_stored_number(cell))
        return cell_fault(cell,
                          "ambiguous, as '%c' may mark decimals or group thousands; leave it out of a whole "
                          "number, or write a fraction with '%c'",
                          numeral->mark, own_mark);
    if (numeral->mark == ',' && !cell.decimal_comma)
        return cell_fault(cell, "not a number; write decimals with a point here, and lists with |");
    if (whole && has_lost_digits(numeral->text))
        return cell_fault(cell, "an integer in scientific notation, in which a spreadsheet drops digits; "
                                "type it again in a cell formatted as text, or in hex");
    return true;
}

/* Most cells of a large dictionary are a few plain digits. */
static bool read_plain_digits(const char *text, int64_t *value)
{
    int64_t sum = 0;
    size_t length = 0;
    for (; length < 18 && text[length] >= '0' && text[length] <= '9'; length++)
        sum = sum * 10 + (text[length] - '0');
    *value = sum;
    return !text[length];
}

bool cell_value(Cell cell, bool whole, Value *value)
{
    if (!cell_given(cell))
        return true;
    int64_t plain = 0;
    if (read_plain_digits(cell.text, &plain)) {
        *value = value_integer(plain);
        return true;
    }
    Numeral numeral;
    return numeral_read(cell, whole, &numeral) &&
           (value_parse(numeral.text, value) || cell_fault(cell, "the number is too large"));
}

bool cell_integer(Cell cell, int64_t least, int64_t most, int64_t *value)
{
    if (!cell_given(cell))
        return true;
    int64_t plain = 0;
    if (read_plain_digits(cell.text, &plain) && plain >= least && plain <= most) {
        *value = plain;
        return true;
    }
    Value number = value_none();
    Wide integer = 0;
    if (!cell_value(cell, true, &number))
        return false;
    if (!value_to_integer(number, &integer) || integer < least || integer > most)
        return cell_fault(cell, "not a whole number from %jd to %jd", least, most);
    *value = (int64_t)integer;
    return true;
}

bool cell_number(Cell cell, double *value)
{
    Value number = value_real(*value);
    if (!cell_value(cell, false, &number))
        return false;
    *value = value_to_double(number);
    return true;
}

bool seconds_from_value(Value seconds, Nanos *value, GError **error)
{
    double real = value_to_double(seconds);
    if (!(real >= 0 && real <= MOST_SECONDS))
        return fail(error, "not from 0 to %d seconds", MOST_SECONDS);
    *value = llround(real * NANOS_PER_SECOND);
    return true;
}

/* Cuts the unit off the text, and gives its milliseconds. */
static int cut_time_unit(char *text)
{
    static const struct {
        const char *name;
        int millis;
    } UNITS[] = {{"ms", 1},   {"s", 1000},  {"sec", 1000},   {"min", 60000},   {"h", 3600000},
                 {"毫秒", 1}, {"秒", 1000}, {"分钟", 60000}, {"小时", 3600000}};
    char *unit = text + strlen(text);
    while (unit > text && g_unichar_isalpha(g_utf8_get_char(g_utf8_prev_char(unit))))
        unit = g_utf8_prev_char(unit);
    for (size_t i = 0; unit > text && i < G_N_ELEMENTS(UNITS); i++)
        if (keyword_matches(unit, UNITS[i].name) || g_str_equal(unit, UNITS[i].name)) {
            text_trim(text, unit - text);
            return UNITS[i].millis;
        }
    return 1000;
}

bool cell_seconds(Cell cell, Nanos *value)
{
    if (!cell_given(cell))
        return true;
    g_autofree char *text = g_strdup(cell.text);
    Value number = value_none(), unit = value_decimal(cut_time_unit(text), -3);
    if (!cell_is_numeric(cell_with(cell, text)))
        return cell_fault(cell, "not a number of seconds, or a time such as 500 ms, 8 s, 5 min or 2 h");
    g_autoptr(GError) error = NULL;
    return cell_value(cell_with(cell, text), false, &number) &&
           (seconds_from_value(value_multiply(number, unit), value, &error) || cell_fault(cell, "%s", error->message));
}

bool cell_positive_seconds(Cell cell, Nanos *value)
{
    return cell_seconds(cell, value) && (!cell_given(cell) || *value || cell_fault(cell, "must be more than 0"));
}
