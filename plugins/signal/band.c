#include "band.h"

#include <math.h>
#include <satrun/options.h>

enum { MAX_WORD = 80 };

Number number_of(const SatrunValue *value)
{
    /* Only `number` has the sign of a label's raw value. */
    if (value->type == SATRUN_UINT || (value->type == SATRUN_LABEL && value->number > 0))
        return (uint64_t)value->integer;
    if (value->type == SATRUN_INT || value->type == SATRUN_LABEL)
        return value->integer;
    return value->type == SATRUN_REAL ? value->number : NAN;
}

bool number_parse(const char *text, Number *number)
{
    char copy[MAX_WORD + 1];
    size_t length = strlen(text += strspn(text, " "));
    while (length && text[length - 1] == ' ')
        length--;
    if (length > MAX_WORD)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    char *digits = copy + (copy[0] == '-' || copy[0] == '+'), *comma = strchr(copy, ',');
    if (comma && strlen(comma) == 4 && comma - digits <= 3 && digits[0] != '0')
        return false;
    if (comma)
        *comma = '.';
    uint64_t whole;
    double real;
    if (satrun_parse_uint(digits, &whole))
        *number = copy[0] == '-' ? -(Number)whole : (Number)whole;
    else if (satrun_parse_number(copy, &real))
        *number = real;
    else
        return false;
    return true;
}

/* Beyond 2^53 every double is whole, and the test with an integer is much faster than floorl. */
static bool is_whole(Number number)
{
    double near = (double)number;
    return fabs(near) >= 0x1p53 || near == (double)(int64_t)near;
}

Number number_slack(Number one, Number other)
{
    if (isnan(one + other) || (is_whole(one) && is_whole(other)))
        return 0;
    return DBL_EPSILON * (fabsl(one) + fabsl(other));
}

Phrase number_phrase(Number number)
{
    Phrase phrase;
    bool integer = fabsl(number) < 1e20L && number == floorl(number);
    snprintf(phrase.text, sizeof phrase.text, integer ? "%.0Lf" : "%.12Lg", number);
    return phrase;
}

/* A blank stands for `open_end`, unless that is NaN. */
static SatrunStatus operand_parse(const SatrunHost *host, const SatrunRuleSetup *setup, const char *text,
                                  Number open_end, Operand *operand)
{
    text += strspn(text, " ");
    *operand = (Operand){open_end, -1};
    if (text[0] != '$') {
        if ((!text[0] && !isnan(open_end)) || number_parse(text, &operand->number))
            return SATRUN_OK;
        return satrun_fail(
            host,
            strchr(text, ',')
                ? SATRUN_MESSAGE("'%s' is not a number: write a decimal point, and no thousands separator")
                : SATRUN_MESSAGE("'%s' is not a number"),
            text);
    }
    size_t length = strlen(++text);
    while (length && text[length - 1] == ' ')
        length--;
    for (uint32_t i = 0; i < setup->argument_count; i++) {
        if (strlen(setup->arguments[i]) == length && memcmp(setup->arguments[i], text, length) == 0) {
            operand->argument = (int)i;
            return SATRUN_OK;
        }
    }
    return satrun_fail(host, "the command has no argument '%.*s'", (int)length, text);
}

SatrunStatus band_parse(const SatrunHost *host, const SatrunRuleSetup *setup, const char *word, Band *band)
{
    static const char *const marks[] = {"..", "+-", "+/-", "±"};
    char first[MAX_WORD + 1];
    *band = (Band){.word = word, .form = BAND_VALUE, .first = {0, -1}, .second = {0, -1}};
    if (!word[0] || strlen(word) > MAX_WORD || strchr("<>@", word[0]) || strstr(word, "...") || !strcmp(word, ".."))
        return satrun_fail(host, "'%.80s' is no band: write 5, 4..6, 4.., ..6, 5+-1, $argument+-1 or a label", word);
    const char *second = NULL;
    snprintf(first, sizeof first, "%s", word);
    for (size_t i = 0; i < sizeof marks / sizeof marks[0] && !second; i++) {
        const char *mark = strstr(word, marks[i]);
        if (mark) {
            first[mark - word] = '\0';
            second = mark + strlen(marks[i]);
            band->form = i == 0 ? BAND_RANGE : BAND_AROUND;
        }
    }
    if (!second && word[0] != '$' && word[strspn(word, "0123456789+-., ")] && !number_parse(word, &band->low)) {
        band->form = BAND_LABEL;
        return SATRUN_OK;
    }
    bool range = band->form == BAND_RANGE;
    if (operand_parse(host, setup, first, range ? -INFINITY : NAN, &band->first) ||
        (second && operand_parse(host, setup, second, range ? INFINITY : NAN, &band->second)))
        return SATRUN_FAILED;
    if (band->first.argument < 0 && band->second.argument < 0 && !band_bind(band, NULL))
        return satrun_fail(host, "no value can be in '%s'", word);
    return SATRUN_OK;
}

static Number operand_number(const Operand *operand, const SatrunValue *arguments)
{
    return operand->argument < 0 || !arguments ? operand->number : number_of(&arguments[operand->argument]);
}

bool band_bind(Band *band, const SatrunValue *arguments)
{
    Number first = operand_number(&band->first, arguments), second = operand_number(&band->second, arguments);
    Number reach = band->form == BAND_AROUND ? second + number_slack(first, second) : 0;
    band->low = first - reach;
    band->high = band->form == BAND_RANGE ? second : first + reach;
    return band->form == BAND_VALUE || band->low <= band->high;
}

bool band_has_number(const Band *band, Number number)
{
    return number >= band->low && number <= band->high;
}

static bool is_named(const SatrunValue *value)
{
    return value->type == SATRUN_LABEL || value->type == SATRUN_TEXT;
}

static bool is_called(const SatrunValue *value, const void *name, size_t size)
{
    return is_named(value) && value->text.size == size && (!size || memcmp(value->text.data, name, size) == 0);
}

bool band_has(const Band *band, const SatrunValue *value, const SatrunValue *arguments)
{
    const SatrunValue *argument = band->first.argument < 0 ? NULL : &arguments[band->first.argument];
    /* An argument and a parameter may give one label different raw numbers. */
    if (band->form == BAND_VALUE && argument && is_named(argument) && is_named(value))
        return is_called(value, argument->text.data, argument->text.size);
    if (is_called(value, band->word, strlen(band->word)))
        return true;
    return band->form != BAND_LABEL && band_has_number(band, number_of(value));
}
