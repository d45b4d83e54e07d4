#include "input/cell.h"

#include "input/keywords.h"
#include "input/text.h"

#include <string.h>

enum { LONGEST_QUOTE = 200 };

bool cell_fault(Cell cell, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);

    size_t shown = strnlen(cell.text, LONGEST_QUOTE);
    while (shown && (cell.text[shown] & 0xC0) == 0x80)
        shown--;
    if (cell_given(cell) && !cell_is_secret(cell))
        input_fault(cell.input, cell.place, "%s '%.*s%s': %s", cell.column, (int)shown, cell.text,
                    cell.text[shown] ? "..." : "", message);
    else
        input_fault(cell.input, cell.place, "%s: %s", cell.column, message);
    return false;
}

bool cell_require(Cell cell)
{
    return cell_given(cell) || cell_fault(cell, "a value is needed");
}

const char *cell_keep(Cell cell)
{
    return input_keep(cell.input, cell.text);
}

int cell_find_keyword(Cell cell, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (keyword_matches(cell.text, words[i]))
            return i;
    return -1;
}

bool cell_keyword(Cell cell, const char *const *words, int *index)
{
    if (!cell_given(cell))
        return true;
    int found = cell_find_keyword(cell, words);
    if (found < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)words);
        return cell_fault(cell, "not one of %s%s", choices, hint_among_words(cell.input, cell.text, words));
    }
    *index = found;
    return true;
}

bool cell_yes_no(Cell cell, bool *value)
{
    static const char *const NO_THEN_YES[] = {"no", "yes", "n", "y", "false", "true", "0", "1", NULL};
    if (!cell_given(cell))
        return true;
    int found = cell_find_keyword(cell, NO_THEN_YES);
    if (found < 0)
        return cell_fault(cell, "write yes or no");
    *value = found % 2;
    return true;
}

/* Without a branch, since data is too random to predict. In ASCII, letters have bit 6 set. */
static unsigned hex_digit(char digit)
{
    return (digit & 0xF) + 9 * (digit >> 6);
}

/* Appends the bytes of one word and moves past it. NULL, or why it is no hex data. */
static const char *read_hex_word(const char **text, GByteArray *bytes)
{
    const char *at = *text;
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X') && g_ascii_isxdigit(at[2]))
        at += 2;
    /* An upload has megabytes of plain digits, which need none of the care below. */
    size_t pairs = strspn(at, "0123456789abcdefABCDEF") / 2;
    g_byte_array_set_size(bytes, bytes->len + pairs);
    for (size_t i = bytes->len - pairs; i < bytes->len; i++, at += 2)
        bytes->data[i] = hex_digit(at[0]) << 4 | hex_digit(at[1]);
    int high = -1;
    for (; *at && !text_is_space(at); at = g_utf8_next_char(at)) {
        int digit = g_ascii_xdigit_value(text_ascii(at));
        if (digit < 0)
            return "not hex bytes, such as 01 A5 FF";
        if (high >= 0)
            g_byte_array_append(bytes, &(uint8_t){high << 4 | digit}, 1);
        high = high < 0 ? digit : -1;
    }
    *text = at;
    return high < 0 ? NULL : "an odd number of hex digits";
}

bool cell_hex(Cell cell, Bytes *bytes)
{
    if (!cell_given(cell))
        return true;
    g_autoptr(GByteArray) read = g_byte_array_new();
    for (const char *at = cell.text; *at;) {
        if (text_is_space(at)) {
            at = g_utf8_next_char(at);
            continue;
        }
        const char *why = read_hex_word(&at, read);
        if (why && cell_is_numeric(cell) && !strpbrk(cell.text, "xX "))
            return cell_fault(cell,
                              "%s; a spreadsheet may have taken it for a number: type it again with 0x in front, "
                              "or with spaces between the bytes",
                              why);
        if (why)
            return cell_fault(cell, "%s", why);
    }
    bytes->size = read->len;
    bytes->data = input_own(cell.input, g_byte_array_free(g_steal_pointer(&read), FALSE), g_free);
    return true;
}
