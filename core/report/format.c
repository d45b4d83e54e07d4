#include "report/format.h"

#include "input/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static Words real(const char *format, double number)
{
    Words made;
    g_ascii_formatd(made.text, sizeof made.text, format, number);
    return made;
}

Words words_time(Nanos at)
{
    /* Tables have many times in the same second. */
    static _Thread_local struct {
        time_t second;
        Words words;
        size_t length;
    } last;
    time_t second = at / NANOS_PER_SECOND;
    if (!last.length || second != last.second) {
        struct tm utc;
        gmtime_r(&second, &utc);
        last.second = second;
        last.length = strftime(last.words.text, sizeof last.words.text, "%F %T.000", &utc);
    }
    Words words = last.words;
    for (int millis = (int)(at % NANOS_PER_SECOND / NANOS_PER_MILLI), i = 1; millis > 0; millis /= 10, i++)
        words.text[last.length - i] = (char)('0' + millis % 10);
    return words;
}

Words words_clock(Nanos at)
{
    return words_format("%s", strchr(words_time(at).text, ' ') + 1);
}

char *words_shorten(const char *name, int most)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    glong length = g_utf8_strlen(valid, -1);
    if (length <= most)
        return g_steal_pointer(&valid);
    g_autofree char *head = g_utf8_substring(valid, 0, (most - 1) / 2);
    return g_strconcat(head, "…", g_utf8_offset_to_pointer(valid, length - most / 2), NULL);
}

Words words_count(int64_t count)
{
    return count < 1000 ? words_format("%" PRId64, count)
                        : words_format("%s,%03" PRId64, words_count(count / 1000).text, count % 1000);
}

Phrase phrase_format(const char *format, ...)
{
    Phrase phrase;
    va_list values;
    va_start(values, format);
    g_vsnprintf(phrase.text, sizeof phrase.text, format, values);
    va_end(values);
    return phrase;
}

Phrase words_satellites(size_t count)
{
    return COUNTED("%s satellite", "%s satellites", count);
}

Words words_number(double number)
{
    return real((number == rint(number) || fabs(number) >= 1e5) && fabs(number) < 1e15 ? "%.0f" : "%.6g", number + 0.0);
}

Words words_decimal(double number)
{
    return real("%.3f", number);
}

const char *words_verdict(Verdict verdict)
{
    return verdict == VERDICT_NOT_RUN ? _("not run") : _(VERDICT_NAMES[verdict]);
}

const char *words_mark(Mark mark)
{
    return mark < VERDICT_COUNT ? words_verdict(mark) : _(mark_name(mark));
}

const char *words_observed(const char *observed)
{
    return observed && !g_str_equal(observed, "no value") ? observed : _("no value");
}

void words_append_verdicts(GString *out, const int64_t verdicts[VERDICT_COUNT])
{
    size_t start = out->len;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (verdicts[verdict])
            g_string_append_printf(out, "%s%s %s", out->len > start ? ", " : "", words_count(verdicts[verdict]).text,
                                   words_verdict(verdict));
    }
    if (out->len == start)
        g_string_append(out, _("no results"));
}

void words_append_line(GString *out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    text_append_safe(out, line);
    g_string_append_c(out, '\n');
}
