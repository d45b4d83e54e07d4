#include "report/markup.h"

#include "input/text.h"

#include <string.h>

static const char *const ESCAPES[128] = {
    ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\n'] = " ", ['\r'] = " ", ['\t'] = " ",
};

static bool is_plain(char c)
{
    return g_ascii_isprint(c) && !ESCAPES[(int)c];
}

/* XML also forbids U+FFFE and U+FFFF, even as references. */
static void append_unusual(GString *out, const char *text, size_t length)
{
    g_autofree char *piece = g_strndup(text, length);
    g_autofree char *safe = text_safe(piece);
    for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, character == 0xFFFE || character == 0xFFFF ? 0xFFFD : character);
    }
}

static void append_escaped(GString *out, const char *text)
{
    while (text && *text) {
        size_t length = 0;
        while (is_plain(text[length]))
            length++;
        if (length) {
            g_string_append_len(out, text, length);
        } else if ((uint8_t)*text < G_N_ELEMENTS(ESCAPES) && ESCAPES[(int)*text]) {
            g_string_append(out, ESCAPES[(int)text[length++]]);
        } else {
            while ((uint8_t)text[++length] >= 0x80) {
            }
            append_unusual(out, text, length);
        }
        text += length;
    }
}

static void append_value(GString *out, const char *conversion, size_t length, va_list *values)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], format[8] = "";
    switch (conversion[length - 1]) {
    case 's':
        append_escaped(out, va_arg(*values, const char *));
        return;
    case '%':
        g_string_append_c(out, '%');
        return;
    case 'd':
        g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT,
                   conversion[1] == 'l' ? va_arg(*values, gint64) : va_arg(*values, int));
        break;
    case 'u':
        g_snprintf(text, sizeof text, "%zu", va_arg(*values, size_t));
        break;
    default:
        g_ascii_formatd(text, sizeof text, memcpy(format, conversion, length), va_arg(*values, double));
    }
    g_string_append(out, text);
}

static size_t conversion_length(const char *mark)
{
    return 1 + strcspn(mark, "sdufg%");
}

/* A translation may give the values in another order, as in "%2$s %1$d". */
static void append_numbered(GString *out, const char *format, char number, va_list *values)
{
    va_list rest;
    va_copy(rest, *values);
    for (char mark[] = "%1$"; mark[1] <= number; mark[1]++) {
        const char *at = strstr(format, mark) + strlen(mark);
        g_autofree char *conversion = g_strdup_printf("%%%.*s", (int)conversion_length(at), at);
        size_t before = out->len;
        append_value(out, conversion, strlen(conversion), &rest);
        g_string_truncate(out, mark[1] == number ? out->len : before);
    }
    va_end(rest);
}

void markup(Draft *out, const char *format, ...)
{
    GString *text = draft_text(out);
    va_list values;
    va_start(values, format);
    const char *rest = format;
    for (const char *mark; (mark = strchr(rest, '%'));) {
        size_t length = 1 + conversion_length(mark + 1);
        g_string_append_len(text, rest, mark - rest);
        if (g_ascii_isdigit(mark[1]) && mark[2] == '$')
            append_numbered(text, format, mark[1], &values);
        else
            append_value(text, mark, length, &values);
        rest = mark + length;
    }
    va_end(values);
    g_string_append(text, rest);
}
