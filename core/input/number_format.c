#include "input/number_format.h"

#include <math.h>
#include <string.h>

enum { TYPED_DIGITS = 15, SECONDS_A_DAY = 86400, LAST_DAY = 2900000 };

NumberFormat number_format_built_in(unsigned id)
{
    /* From 27 on, most depend on the language: Chinese, Japanese, Korean, then Thai. */
    bool is_date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
                   (id >= 50 && id <= 58) || (id >= 71 && id <= 81);
    bool is_percent = id == 9 || id == 10 || id == 67 || id == 68;
    return (NumberFormat){is_date      ? FORMAT_DATE
                          : is_percent ? FORMAT_PERCENT
                                       : FORMAT_PLAIN,
                          .least_decimals = id == 2 ? 2 : 0};
}

/* Whether text that a format adds could make a reader see another value. Only the sections for negative numbers and
 * for zero have a dash without doing so. */
static bool adds_meaning(const char *start, const char *end, int section)
{
    for (; start < end; start = g_utf8_next_char(start)) {
        gunichar sign = g_utf8_get_char(start);
        bool is_dash = g_unichar_type(sign) == G_UNICODE_DASH_PUNCTUATION || sign == U'−';
        if (!g_unichar_isspace(sign) && g_unichar_type(sign) != G_UNICODE_CURRENCY_SYMBOL &&
            !g_utf8_strchr("\"\\'()（）+±°℃", -1, sign) && !(is_dash && section))
            return true;
    }
    return false;
}

/* The end of the piece that starts at `at`: a quoted text, a bracket, a sign with its character, or one character. */
static const char *piece_end(const char *at)
{
    if (*at == '"' || *at == '[') {
        const char *close = strchr(at + 1, *at == '"' ? '"' : ']');
        return close ? close + 1 : at + strlen(at);
    }
    if (g_ascii_strncasecmp(at, "General", strlen("General")) == 0)
        return at + strlen("General");
    if (g_ascii_toupper(*at) == 'E' && (at[1] == '+' || at[1] == '-'))
        return at + 2;
    return g_utf8_next_char(strchr("\\_*", *at) && at[1] ? at + 1 : at);
}

static bool relabels(const char *at, const char *end, int section)
{
    if (g_str_has_prefix(at, "[$")) /* a currency, and after a dash its language */
        return adds_meaning(at + 2, at + strcspn(at, "-]"), section);
    if (*at == ',') /* at the end of the digits, it divides by 1000 */
        return !at[1] || !strchr("0#?", at[1]);
    bool is_general_or_exponent = g_ascii_isalpha(*at) && end > at + 1;
    return !is_general_or_exponent && !strchr("0#?./%@_*[", *at) && adds_meaning(at, end, section);
}

static bool is_date_piece(const char *at, const char *end)
{
    if (*at == '[') /* a colour, a condition or a language, unless it is elapsed time such as [mm] */
        return end - at > 2 && at + 1 + strspn(at + 1, "hmsHMS") == end - 1;
    return end == at + 1 && strchr("ymdhs", g_ascii_tolower(*at));
}

/* A format has up to four sections: for positive numbers, negative ones, zero and text. */
NumberFormat number_format_read(const char *code)
{
    enum { TEXT_SECTION = 3 };
    bool date = false, percent = false, relabelled = *code == ';', relabels_text = false;
    const char *at = code;
    int section = 0;
    do {
        bool adds = false, shows_text = false;
        for (const char *end; *at && *at != ';'; at = end) {
            end = piece_end(at);
            adds |= relabels(at, end, section);
            date |= is_date_piece(at, end);
            percent |= *at == '%';
            shows_text |= *at == '@';
        }
        relabelled |= adds;
        relabels_text |= shows_text ? adds : section == TEXT_SECTION;
        section++;
    } while (*at++);
    NumberFormat format = {date         ? FORMAT_DATE
                           : relabelled ? FORMAT_RELABELLED
                           : percent    ? FORMAT_PERCENT
                                        : FORMAT_PLAIN,
                           .relabels_text = relabels_text};
    size_t digits = strspn(code, "0"), decimals = code[digits] == '.' ? strspn(code + digits + 1, "0") : 0;
    if (digits + decimals <= TYPED_DIGITS && strchr("_;", code[digits + (decimals ? decimals + 1 : 0)])) {
        format.least_digits = (int)digits;
        format.least_decimals = (int)decimals;
    }
    return format;
}

/* As text, 1.10 is not 1.1. */
static void add_zeros(NumberFormat format, char text[STORED_NUMBER_SIZE])
{
    char *digits = text + (*text == '-');
    size_t whole = strcspn(digits, "."), zeros = MAX(whole, (size_t)format.least_digits) - whole;
    if (zeros) {
        memmove(digits + zeros, digits, strlen(digits) + 1);
        memset(digits, '0', zeros);
    }
    const char *point = digits + zeros + whole;
    if (format.least_decimals && !*point)
        g_strlcat(text, ".", STORED_NUMBER_SIZE);
    while (format.least_decimals && strlen(point) <= (size_t)format.least_decimals)
        g_strlcat(text, "0", STORED_NUMBER_SIZE);
}

static void write_date(double days, bool from_1904, char text[STORED_NUMBER_SIZE])
{
    int64_t days_to_1970 = from_1904 ? 24107 : 25569, seconds = llround(days * SECONDS_A_DAY);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds - days_to_1970 * SECONDS_A_DAY);
    g_autofree char *written = g_date_time_format(time, days < 1 ? "%T" : seconds % SECONDS_A_DAY ? "%F %T" : "%F");
    g_strlcpy(text, written, STORED_NUMBER_SIZE);
}

bool number_format_write(NumberFormat format, const char *stored, bool dates_from_1904, char text[STORED_NUMBER_SIZE])
{
    size_t digits = strspn(stored, G_CSET_DIGITS);
    if (format.kind == FORMAT_PLAIN && digits && digits <= TYPED_DIGITS && !stored[digits]) {
        add_zeros(format, memcpy(text, stored, digits + 1));
        return true;
    }
    char *end = NULL;
    double number = g_ascii_strtod(stored, &end);
    if (end == stored || *end || !isfinite(number))
        return false;
    /* From 16 digits on this gives 1.2E+15, which the readers of cells refuse where an integer is meant. */
    g_ascii_formatd(text, STORED_NUMBER_SIZE, "%.15G", format.kind == FORMAT_PERCENT ? number * 100 : number);
    if (format.kind == FORMAT_PLAIN && !strchr(text, 'E'))
        add_zeros(format, text);
    if (format.kind == FORMAT_PERCENT)
        g_strlcat(text, "%", STORED_NUMBER_SIZE);
    if (format.kind == FORMAT_DATE && number >= 0 && number < LAST_DAY)
        write_date(number, dates_from_1904, text);
    return true;
}
