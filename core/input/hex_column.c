#include "input/hex_column.h"

#include "input/sheet.h"

#include <string.h>

/* A bare cell has hex digits and nothing else: no 0x and no space. */
typedef struct {
    GHashTable *suspects; /* by line: a Cell that a spreadsheet could have shortened */
    size_t widest;        /* of the bare cells */
    unsigned widest_line;
    unsigned damaged_line; /* of the first cell that was plainly taken for a number */
    bool zeros_kept;       /* a cell of digits alone starts with 0 */
} HexColumn;

static void column_free(void *column)
{
    g_hash_table_unref(((HexColumn *)column)->suspects);
    g_free(column);
}

static HexColumn *column_of(Cell cell)
{
    GHashTable **columns = input_hex_columns(cell.input);
    if (!*columns)
        *columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, column_free);
    g_autofree char *key = g_strconcat(cell.column, " ", cell.place.file, NULL);
    HexColumn *column = g_hash_table_lookup(*columns, key);
    if (!column) {
        column = g_new0(HexColumn, 1);
        column->suspects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(*columns, g_steal_pointer(&key), column);
    }
    return column;
}

void hex_column_add(Cell cell)
{
    const char *text = cell.text;
    size_t length = strlen(text);
    bool is_bare = strspn(text, G_CSET_DIGITS "abcdefABCDEF") == length;
    if (!length || (!is_bare && !strstr(text, "E+")) || cell_is_in_sheet(cell))
        return;
    cell.input = input_whole(cell.input);
    HexColumn *column = column_of(cell);
    bool all_digits = strspn(text, G_CSET_DIGITS) == length;
    column->zeros_kept |= all_digits && text[0] == '0' && length > 1;
    if (is_bare && length > column->widest) {
        column->widest = length;
        column->widest_line = cell.place.line;
    }
    if (!is_bare || (all_digits && length % 2)) {
        column->damaged_line = column->damaged_line ? column->damaged_line : cell.place.line;
    } else if (all_digits && !column->zeros_kept) {
        cell.text = input_intern(cell.input, text);
        g_hash_table_insert(column->suspects, GUINT_TO_POINTER(cell.place.line), g_memdup2(&cell, sizeof cell));
    }
}

static void check_suspect(const HexColumn *column, Cell cell)
{
    if (column->zeros_kept || (!column->damaged_line && strlen(cell.text) == column->widest))
        return;
    if (column->damaged_line)
        cell_fault(cell,
                   "a spreadsheet may have dropped zeros in front, since line %u is damaged; type it again with 0x: "
                   "0x%.200s if it is right, or with its zeros, such as 0x00%.200s",
                   column->damaged_line, cell.text, cell.text);
    else
        cell_fault(cell,
                   "a spreadsheet may have dropped zeros in front, since line %u is longer; type it again with 0x: "
                   "0x%.200s if it is right, or with its zeros, such as 0x00%.200s",
                   column->widest_line, cell.text, cell.text);
}

void hex_columns_check(Input *input)
{
    g_autoptr(GHashTable) columns = g_steal_pointer(input_hex_columns(input));
    g_autoptr(GList) all = columns ? g_hash_table_get_values(columns) : NULL;
    for (const GList *column = all; column; column = column->next) {
        g_autoptr(GList) suspects = g_hash_table_get_values(((const HexColumn *)column->data)->suspects);
        for (const GList *suspect = suspects; suspect; suspect = suspect->next)
            check_suspect(column->data, *(const Cell *)suspect->data);
    }
}
