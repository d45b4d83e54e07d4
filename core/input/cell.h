/* Readers for what users write in a CSV cell or a YAML scalar.
 * Each returns false after reporting its own fault, with the column and the value.
 * A blank cell is no fault: the reader returns true and leaves the result alone, so put the default there first. */
#pragma once

#include "codec/value.h"
#include "input/input.h"

typedef struct {
    Input *input;
    Place place;
    const char *column;
    const char *text;   /* trimmed UTF-8, never NULL; a table's lasts until its next row */
    bool decimal_comma; /* the file writes 1,5: settles whether 1,234 and 1.234 are fractions */
} Cell;

static inline bool cell_given(Cell cell)
{
    return cell.text[0] != '\0';
}

/* The same place and column with other text. */
static inline Cell cell_with(Cell cell, const char *text)
{
    cell.text = text;
    return cell;
}

/* A transform is where a user may paste a key, so no fault quotes one. */
static inline bool cell_is_secret(Cell cell)
{
    return g_str_has_suffix(cell.column, "transform");
}

/* Reports "column 'text': message" and returns false. */
bool cell_fault(Cell cell, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A blank cell is a fault. */
bool cell_require(Cell cell);
/* The text, for as long as the Input lives. */
const char *cell_keep(Cell cell);

/* Decimal or 0x hex, within the bounds. */
bool cell_integer(Cell cell, int64_t least, int64_t most, int64_t *value);
/* A finite number. */
bool cell_number(Cell cell, double *value);
/* A number with every digit kept. Set `whole` if it is meant for an integer field: that refuses what a spreadsheet
 * leaves of a long integer, 1.23457E+11. */
bool cell_value(Cell cell, bool whole, Value *value);
/* Seconds, or a number with a unit, such as 500 ms or 2 h. Not negative. */
bool cell_seconds(Cell cell, Nanos *value);
/* The same, and not 0. */
bool cell_positive_seconds(Cell cell, Nanos *value);
/* The same for a number that is in no cell. */
bool seconds_from_value(Value seconds, Nanos *value, GError **error);

/* No number is written with this many characters. */
enum { NUMERAL_SIZE = 96 };
/* Whether the text is meant as a number, even one that cell_value would refuse as ambiguous. Reports nothing. */
bool cell_is_numeric(Cell cell);
/* The point or comma, if the text is a number in which that can only be the decimal mark; else 0. */
char cell_decimal_mark(Cell cell);

/* One of `words`, which are in lower case and end with NULL; in any letter case, or in Chinese (see keywords.h). */
bool cell_keyword(Cell cell, const char *const *words, int *index);
/* The same without a fault: the index, or -1. */
int cell_find_keyword(Cell cell, const char *const *words);
bool cell_yes_no(Cell cell, bool *value);
/* The same without a fault: false for any other text. */
bool cell_find_yes_no(Cell cell, bool *value);
/* Hex bytes, spaces allowed. They live as long as the Input. */
bool cell_hex(Cell cell, Bytes *bytes);
/* The same for text that is in no cell: appends the bytes. NULL, or why it is no hex data. */
const char *hex_read(const char *text, GByteArray *bytes);

/* The trimmed items of a list, as cells of the same place:
 *     g_auto(CellList) list = {0};
 *     if (cell_list(cell, &list)) for (size_t i = 0; i < list.count; i++) cell_number(list.items[i], ...) */
typedef struct {
    size_t count;
    Cell *items;
    const char **names; /* after cell_pairs: what stood before each item's `=` */
    bool *quoted;       /* and whether its value stood in quotes */
} CellList;

void cell_list_clear(CellList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CellList, cell_list_clear)

/* `a|b|f(c|d)`: splits at each `|` outside brackets. An empty item is a fault. */
bool cell_list(Cell cell, CellList *list);
/* `name=value|name=value`: splits each item at its first `=`. A value may be blank, or stand in double quotes to
 * keep its spaces, bars and brackets. Names may repeat. */
bool cell_pairs(Cell cell, CellList *list);
/* The same, where an item may be a bare name. Its value is then blank. */
bool cell_names_or_pairs(Cell cell, CellList *list);
/* Splits at the first of `marks`, which end with NULL, outside brackets: gives two items. False, without a fault, if
 * there is no such mark. */
bool cell_split(Cell cell, const char *const *marks, CellList *list);
/* Adds one item to such a list, in quotes if it needs them. */
void cell_append_pair(GString *out, const char *name, const char *value);
/* `name(inside)`, or a bare `name`: gives two items, the name and all that is inside, which may be blank. */
bool cell_call(Cell cell, CellList *list);
