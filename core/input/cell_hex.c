/* Bytes written in hex. */
#include "input/cell.h"
#include "input/hex_column.h"
#include "input/sheet.h"
#include "input/text.h"

#include <string.h>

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
            return _("not hex bytes, such as 01 A5 FF");
        if (high >= 0)
            g_byte_array_append(bytes, &(uint8_t){high << 4 | digit}, 1);
        high = high < 0 ? digit : -1;
    }
    *text = at;
    return high < 0 ? NULL : _("an odd number of hex digits");
}

const char *hex_read(const char *text, GByteArray *bytes)
{
    const char *why = NULL;
    while (*text && !why) {
        if (text_is_space(text))
            text = g_utf8_next_char(text);
        else
            why = read_hex_word(&text, bytes);
    }
    return why;
}

bool cell_hex(Cell cell, Bytes *bytes)
{
    if (!cell_given(cell))
        return true;
    if (cell_is_stored_number(cell))
        return cell_fault(cell, "the spreadsheet holds it as a number, which keeps no zeros in front; type the hex "
                                "data again with 0x in front, or with spaces between the bytes");
    /* Only the dictionary tells which cells of these columns are hex. The table itself notes those of `data`. */
    if (g_str_equal(cell.column, "value") || g_str_equal(cell.column, "default"))
        hex_column_add(cell);
    g_autoptr(GByteArray) read = g_byte_array_new();
    const char *why = hex_read(cell.text, read);
    if (why && cell_is_numeric(cell) && !strpbrk(cell.text, "xX "))
        return cell_fault(cell,
                          "%s; a spreadsheet may have taken it for a number: type it again with 0x in front, "
                          "or with spaces between the bytes",
                          why);
    if (why)
        return cell_fault(cell, "%s", why);
    bytes->size = read->len;
    bytes->data = input_own(cell.input, g_byte_array_free(g_steal_pointer(&read), FALSE), g_free);
    return true;
}
