/* The one writer of CSV. What it writes opens rightly in Excel, and table.h reads all but reports back the same. */
#pragma once

#include "codec/basics.h"

/* Appends one cell, quoted if need be, without a separator. Text that a spreadsheet would run as a formula gets a
 * leading apostrophe, which table.h takes off again; numbers stay as they are. Invalid UTF-8 is replaced. */
void csv_append_cell(GString *out, const char *text, char separator);
/* The same for a report, which people read and satrun does not: control characters are spelt out as by text_safe,
 * except for tabs and line ends. */
void csv_append_report_cell(GString *out, const char *text);
/* Appends bytes in a form that a spreadsheet leaves alone: "12 34", or "0x12" for one byte. */
void csv_append_hex(GString *out, Bytes bytes);

typedef struct CsvOut CsvOut;

/* Starts a file with a byte-order mark. It replaces `path` only when csv_out_finish succeeds. */
CsvOut *csv_out_create(const char *path, GError **error);
/* The same, with the cells of a report. */
CsvOut *csv_out_create_report(const char *path, GError **error);
/* Puts the file in place, or reports the first failure to write since the start. */
bool csv_out_finish(CsvOut *out, GError **error);
/* Discards a file that was not finished. */
void csv_out_free(CsvOut *out);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvOut, csv_out_free)

/* Adds one cell to the current row. NULL text is blank. */
void csv_out_text(CsvOut *out, const char *text);
void csv_out_end_row(CsvOut *out);
/* A whole row of texts. */
void csv_out_row(CsvOut *out, const char *const *texts, size_t count);
