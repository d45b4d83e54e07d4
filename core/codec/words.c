#include "codec/words.h"

#include <inttypes.h>
#include <string.h>

Words words_format(const char *format, ...)
{
    Words words;
    va_list values;
    va_start(values, format);
    g_vsnprintf(words.text, sizeof words.text, format, values);
    va_end(values);
    return words;
}

Words words_integer(Wide number)
{
    Words words;
    value_format_integer(number, words.text);
    return words;
}

static Words in_two_units(int64_t count, const char *large, const char *small)
{
    return count % 60 ? words_format("%" PRId64 " %s %" PRId64 " %s", count / 60, large, count % 60, small)
                      : words_format("%" PRId64 " %s", count / 60, large);
}

Words words_span(Nanos span)
{
    int64_t seconds = span / NANOS_PER_SECOND;
    if (seconds >= 3600)
        return in_two_units(seconds / 60, "h", "min");
    if (seconds >= 100)
        return in_two_units(seconds, "min", "s");
    int exponent = span < NANOS_PER_MILLI ? -6 : seconds < 10 ? -3 : -1;
    Nanos unit = exponent == -6 ? 1000 : exponent == -3 ? NANOS_PER_MILLI : NANOS_PER_SECOND / 10;
    Words words;
    size_t length = value_format_number(value_decimal((span + unit / 2) / unit, exponent), words.text);
    memcpy(words.text + length, " s", sizeof " s");
    return words;
}
