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
    return (NumberFormat){is_date ? FORMAT_DATE : is_percent ? FORMAT_PERCENT : FORMAT_PLAIN, 0};
}

static bool adds_meaning(const char *start, const char *end)
{
    for (; start < end; start = g_utf8_next_char(start))
        if (g_unichar_isalnum(g_utf8_get_char(start)))
            return true;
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

NumberFormat number_format_read(const char *code)
{
    size_t zeros = strspn(code, "0");
    if (zeros <= TYPED_DIGITS && (!code[zeros] || g_str_equal(code + zeros, "_ ")))
        return (NumberFormat){FORMAT_PLAIN, (int)zeros};
    bool date = false, percent = false, relabelled = false;
    for (const char *at = code, *end; *at; at = end) {
        end = piece_end(at);
        if (*at == '[') /* a colour, a condition or a language, unless it is elapsed time such as [mm] */
            date |= end - at > 2 && at + 1 + strspn(at + 1, "hmsHMS") == end - 1;
        else if (*at == '"' || *at == '\\' || (uint8_t)*at >= 0x80)
            relabelled |= adds_meaning(at, end);
        else if (*at == ',') /* at the end of the digits, it divides by 1000 */
            relabelled |= !at[1] || !strchr("0#?", at[1]);
        else if (end == at + 1 && strchr("ymdhs", g_ascii_tolower(*at)))
            date = true;
        else if (end == at + 1 && g_ascii_isalpha(*at))
            relabelled = true;
        else
            percent |= *at == '%';
    }
    return (NumberFormat){date         ? FORMAT_DATE
                          : relabelled ? FORMAT_RELABELLED
                          : percent    ? FORMAT_PERCENT
                                       : FORMAT_PLAIN,
                          0};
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
        size_t zeros = MAX(digits, (size_t)format.least_digits) - digits;
        memcpy((char *)memset(text, '0', zeros) + zeros, stored, digits + 1);
        return true;
    }
    char *end = NULL;
    double number = g_ascii_strtod(stored, &end);
    if (end == stored || *end || !isfinite(number))
        return false;
    /* From 16 digits on this gives 1.2E+15, which the readers of cells refuse where an integer is meant. */
    g_ascii_formatd(text, STORED_NUMBER_SIZE, "%.15G", format.kind == FORMAT_PERCENT ? number * 100 : number);
    if (format.kind == FORMAT_PERCENT)
        g_strlcat(text, "%", STORED_NUMBER_SIZE);
    if (format.kind == FORMAT_DATE && number >= 0 && number < LAST_DAY)
        write_date(number, dates_from_1904, text);
    return true;
}
