#include "input/text.h"

#include <string.h>

static bool is_unsafe(gunichar letter)
{
    GUnicodeType type = g_unichar_type(letter);
    bool steers_direction = (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
    return steers_direction || type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

void text_append_safe(GString *out, const char *text)
{
    while (*text) {
        if (g_ascii_isprint(*text)) {
            g_string_append_c(out, *text++);
            continue;
        }
        gunichar letter = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(letter)) {
            g_string_append_printf(out, "\\x%02X", (uint8_t)*text++);
            continue;
        }
        if (is_unsafe(letter))
            g_string_append_printf(out, letter < 0x80 ? "\\x%02X" : "\\u%04X", letter);
        else
            g_string_append_unichar(out, letter);
        text = g_utf8_next_char(text);
    }
}

char *text_safe(const char *text)
{
    GString *out = g_string_new(NULL);
    text_append_safe(out, text);
    return g_string_free(out, FALSE);
}

static size_t letter_width(const char *text)
{
    gunichar letter = g_utf8_get_char(text);
    if (g_unichar_iszerowidth(letter))
        return 0;
    return g_unichar_iswide(letter) ? 2 : 1;
}

size_t text_width(const char *text)
{
    g_autofree char *safe = text_safe(text);
    size_t width = 0;
    for (const char *at = safe; *at; at = g_utf8_next_char(at))
        width += letter_width(at);
    return width;
}

char *text_fit(const char *text, size_t width)
{
    GString *out = g_string_new(NULL);
    text_append_safe(out, text);
    size_t used = text_width(text);
    if (used > width) {
        const char *at = out->str;
        for (used = 0; used + letter_width(at) < width; at = g_utf8_next_char(at))
            used += letter_width(at);
        g_string_truncate(out, at - out->str);
        g_string_append(out, width ? "…" : "");
        used++;
    }
    for (; used < width; used++)
        g_string_append_c(out, ' ');
    return g_string_free(out, FALSE);
}

void text_append_hex(GString *out, Bytes bytes)
{
    static const char DIGITS[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.size; i++) {
        if (i)
            g_string_append_c(out, ' ');
        g_string_append_c(out, DIGITS[bytes.data[i] >> 4]);
        g_string_append_c(out, DIGITS[bytes.data[i] & 15]);
    }
}

bool text_is_space(const char *text)
{
    if ((uint8_t)*text < 0x80)
        return g_ascii_isspace(*text);
    /* Zero-width spaces, direction marks and byte-order marks come along when text is pasted, unseen. */
    gunichar letter = g_utf8_get_char(text);
    return g_unichar_isspace(letter) || g_unichar_type(letter) == G_UNICODE_FORMAT;
}

char *text_trim(char *text, size_t length)
{
    char *end = text + length;
    while (text < end && !g_ascii_isgraph(*text) && text_is_space(text))
        text = g_utf8_next_char(text);
    while (text < end && !g_ascii_isgraph(end[-1]) && text_is_space(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    *end = '\0';
    return text;
}

char text_ascii(const char *text)
{
    if ((uint8_t)*text < 0x80)
        return *text;
    gunichar letter = g_utf8_get_char(text);
    if (letter >= 0xFF01 && letter <= 0xFF5E)
        return (char)(letter - 0xFF01 + '!');
    if (g_unichar_isdigit(letter))
        return (char)('0' + g_unichar_digit_value(letter));
    if (letter == 0x2212 || letter == 0x2013) /* minus sign, en dash */
        return '-';
    if (letter == 0x2019) /* curly apostrophe */
        return '\'';
    return text_is_space(text) ? ' ' : '?';
}

bool text_may_compose(const char *text)
{
    /* Only characters from U+0300 on combine, and the common Chinese ones, U+4000 to U+9FFF, never do. */
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        if (*at >= 0xCC && (*at < 0xE4 || *at > 0xE9))
            return true;
    return false;
}

char *text_compose(const char *text)
{
    /* GLib's time grows with the square of the length, so it gets one item of a list at a time, and no endless one. */
    const size_t longest_item = 1024;
    GString *out = g_string_new(NULL);
    while (*text) {
        size_t length = strcspn(text + 1, "|") + 1;
        g_autofree char *item = length > longest_item ? NULL : g_utf8_normalize(text, (gssize)length, G_NORMALIZE_NFC);
        g_string_append_len(out, item ? item : text, item ? -1 : (gssize)length);
        text += length;
    }
    return g_string_free(out, FALSE);
}

bool text_is_formula(const char *text)
{
    text += strspn(text, "' \t\r\n");
    return *text == '=' || *text == '+' || *text == '-' || *text == '@';
}
