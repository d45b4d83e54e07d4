/* Splits UTF-8 text into CSV records with libcsv, and keeps the line numbers that libcsv does not. For table.c. */
#pragma once

#include "codec/basics.h"

#include <csv.h>

enum {
    RECORD_MOST_FIELDS = 16384, /* as in Excel */
    RECORD_MOST_BYTES = 64 << 20,
};

typedef enum { RECORD_READ, RECORD_END, RECORD_UNCLOSED_QUOTE, RECORD_TOO_WIDE, RECORD_TOO_LONG } RecordStatus;

typedef struct {
    struct csv_parser parser;
    const char *text;  /* ends with a NUL, and holds no other */
    size_t start, end; /* of the last record */
    unsigned line, next_line;
    size_t count, room;
    const char **fields; /* trimmed */
    size_t *lengths;
    char *kinds;   /* a SheetKind for each field */
    bool is_sheet; /* the text is as sheet.h says */
    GString *storage;
    bool complete;
} Records;

void records_init(Records *records, const char *text, bool is_sheet);
void records_clear(Records *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Records, records_clear)

/* Goes to the start of a line. */
void records_seek(Records *records, size_t offset, unsigned line, char separator);
/* Reads the next record, which may be empty. A quote still open after `most_lines` counts as unclosed.
 * After a fault, only records_seek leads on. */
RecordStatus records_next(Records *records, unsigned most_lines);

/* The length of the line at `text`, with its LF, CR or CRLF. */
size_t records_line_length(const char *text);
