#include "input/hex_column.h"

#include <string.h>

enum { FEWEST_WITNESSES = 2 };

void hex_column_add(HexColumn *column, Cell cell)
{
    const char *text = cell.text;
    size_t length = strlen(text);
    if (!length)
        return;
    if (strspn(text, G_CSET_DIGITS) == length) {
        column->zeros_kept |= text[0] == '0' && length > 1;
        if (length % 2) {
            column->damaged_line = column->damaged_line ? column->damaged_line : cell.place.line;
        } else if (!column->zeros_kept) {
            column->suspects = column->suspects ? column->suspects : g_array_new(FALSE, FALSE, sizeof cell);
            cell.text = cell_keep(cell);
            g_array_append_val(column->suspects, cell);
        }
    } else if (strspn(text, G_CSET_DIGITS "abcdefABCDEF") == length) {
        column->uneven |= column->witnesses++ && column->width != length;
        column->padded |= g_str_has_prefix(text, "00");
        column->width = length;
    } else if (!column->damaged_line && strstr(text, "E+")) {
        column->damaged_line = cell.place.line;
    }
}

void hex_column_check(const HexColumn *column)
{
    bool has_one_width = column->witnesses >= FEWEST_WITNESSES && column->padded && !column->uneven;
    for (guint i = 0; column->suspects && !column->zeros_kept && i < column->suspects->len; i++) {
        Cell cell = g_array_index(column->suspects, Cell, i);
        if (has_one_width && strlen(cell.text) < column->width)
            cell_fault(cell,
                       "the cells with letters have %zu digits, so a spreadsheet may have dropped zeros in front; "
                       "type it again with 0x in front",
                       column->width);
        else if (column->damaged_line)
            cell_fault(cell, "it may have lost zeros in front, like that of line %u; type it again with 0x in front",
                       column->damaged_line);
    }
}

void hex_column_clear(HexColumn *column)
{
    g_clear_pointer(&column->suspects, g_array_unref);
}
