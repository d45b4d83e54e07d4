/* An .xlsx file (ECMA-376, transitional or strict): its list of sheets, and the texts and styles that they share. */
#pragma once

#include "input/number_format.h"
#include "input/sheet.h"
#include "input/zipped_xml.h"

typedef struct {
    NumberFormat format;
    bool struck;
} CellStyle;

typedef struct {
    const char *text;
    SheetKind kind;
} SheetValue;

typedef struct {
    Bytes bytes;
    GError *error; /* why none of its sheets can be read */
    ZippedXml *archive;
    GArray *sheets;
    GArray *strings; /* SheetValue */
    GArray *styles;  /* CellStyle */
    GStringChunk *texts;
    size_t expanded; /* the size of its sheets as text */
    bool dates_from_1904;
    bool wants_calculation; /* as a program says that writes 0 for each formula's result */
    bool results_are_stale; /* it calculates only by hand, and not when it is saved */
} Workbook;

/* Never NULL: workbook_sheet gives any failure. `bytes` must outlive it. */
Workbook *workbook_open(Bytes bytes);
void workbook_free(Workbook *book);
/* With a NULL name, its only sheet. */
Sheet *workbook_sheet(Workbook *book, const char *name, GError **error);

/* From sheet_cells.c. */
Sheet *sheet_read(Workbook *book, const char *part, GError **error);
void sheet_free(Sheet *sheet);
