/* A sheet of an .xlsx workbook, named as book.xlsx#Sheet.
 *
 * It becomes text that the reader of CSV files takes: a line for each row, with tabs between the cells. A cell that is
 * not blank starts with a letter for its kind. */
#pragma once

#include "input/cell.h"

typedef enum {
    KIND_BLANK = 0,
    KIND_TEXT = 'T',
    KIND_NUMBER = 'N',
    KIND_DATE = 'D',        /* or a time */
    KIND_RELABELLED = 'L',  /* its format shows it as something else: 12 as 0x12, or 500 as 500 ms */
    KIND_ERROR = 'E',       /* such as #REF! */
    KIND_NO_RESULT = 'F',   /* a formula */
    KIND_STRUCK = 'X',      /* all or some of its text is struck through */
    KIND_MERGED_LEFT = 'M', /* merged with a cell to its left; it has no text */
    KIND_MERGED_UP = 0x20,  /* added to a kind: merged with a cell above, whose text it repeats */
} SheetKind;

/* Added to a tab or a line end inside a cell. UTF-8 has none of the bytes that this gives. */
enum { SHEET_ESCAPE = 0xF0 };

typedef struct {
    GString *text;
    GArray *row_starts; /* uint32_t: where each row is in `text` */
    unsigned first_hidden_row;
    GHashTable *fields; /* by a column's name: its position, from 1. The table fills it in. */
} Sheet;

/* The # before the sheet's name, or the end if the path names a workbook alone. NULL for any other file. */
const char *sheet_mark(const char *path);
/* The path without a sheet's name. The caller frees it. */
char *sheet_file(const char *path);

/* Whether the file was meant as a sheet, even if sheet_open would refuse it. */
bool sheet_is_meant(const InputFile *file);
/* It lives as long as the Input, which unpacks each workbook and sheet once. NULL after a fault. */
Sheet *sheet_open(Input *input, const InputFile *file);

typedef struct {
    char text[16];
} CellName;

/* Such as C4. `field` counts from 0. */
CellName sheet_cell_name(size_t field, unsigned row);
/* The same for a cell that a table gave; "" unless it came from a sheet. */
CellName cell_name(Cell cell);
bool cell_is_in_sheet(Cell cell);
/* Whether a sheet holds it as a number, and so not as it was typed. */
bool cell_is_stored_number(Cell cell);
