#include "input/records.h"

#include "input/sheet.h"
#include "input/text.h"

#include <string.h>

static void parser_init(struct csv_parser *parser, unsigned char options, char separator)
{
    csv_init(parser, options);
    csv_set_delim(parser, separator);
    /* libcsv grows its buffer by this much at a time, and a cell may hold megabytes of data. */
    csv_set_blk_size(parser, 1 << 16);
    csv_set_realloc_func(parser, g_realloc);
    csv_set_free_func(parser, g_free);
}

void records_init(Records *records, const char *text, bool is_sheet)
{
    *records = (Records){.text = text, .is_sheet = is_sheet, .storage = g_string_new(NULL)};
    parser_init(&records->parser, CSV_REPALL_NL, ',');
}

void records_clear(Records *records)
{
    csv_free(&records->parser);
    g_string_free(records->storage, TRUE);
    g_free((void *)records->fields);
    g_free(records->lengths);
    g_free(records->kinds);
}

void records_seek(Records *records, size_t offset, unsigned line, char separator)
{
    csv_fini(&records->parser, NULL, NULL, NULL);
    csv_set_delim(&records->parser, separator);
    records->end = offset;
    records->next_line = line;
}

size_t records_line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    length += text[length] == '\r';
    return length + (text[length] == '\n');
}

static void take_field(void *field, size_t length, void *context)
{
    Records *records = context;
    if (records->count > RECORD_MOST_FIELDS)
        return;
    if (records->count == records->room) {
        records->room = MAX(2 * records->room, 32);
        records->fields = g_renew(const char *, records->fields, records->room);
        records->lengths = g_renew(size_t, records->lengths, records->room);
        records->kinds = g_renew(char, records->kinds, records->room);
    }
    records->lengths[records->count++] = length;
    GString *storage = records->storage;
    size_t at = storage->len;
    if (at + length + 1 >= storage->allocated_len)
        g_string_set_size(storage, at + length + 1);
    memcpy(storage->str + at, field, length);
    storage->len = at + length + 1;
}

static void take_end(int terminator G_GNUC_UNUSED, void *context)
{
    ((Records *)context)->complete = true;
}

/* A lone quote, as in 5", is let through. But where a record spans lines, a later quote may have closed one that was
 * left open by mistake, and the rows between them would vanish into one cell. */
static bool is_strictly_quoted(Records *records)
{
    struct csv_parser strict;
    size_t size = records->end - records->start;
    parser_init(&strict, CSV_STRICT, (char)csv_get_delim(&records->parser));
    bool valid = csv_parse(&strict, records->text + records->start, size, NULL, NULL, NULL) == size;
    csv_free(&strict);
    return valid;
}

static void undo_sheet_escapes(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)text[i] >= SHEET_ESCAPE + '\t')
            text[i] = (char)(text[i] - SHEET_ESCAPE);
}

static void finish_fields(Records *records)
{
    char *at = records->storage->str;
    for (size_t i = 0; i < records->count; i++) {
        size_t has_kind = records->is_sheet && records->lengths[i];
        records->kinds[i] = (char)(has_kind ? *at : KIND_TEXT);
        if (has_kind)
            undo_sheet_escapes(at, records->lengths[i]);
        const char *field = text_trim(at + has_kind, records->lengths[i] - has_kind);
        /* The apostrophe that keeps a spreadsheet from running a cell is no part of it. */
        records->fields[i] = field + (field[0] == '\'' && text_is_formula(field));
        at += records->lengths[i] + 1;
    }
}

RecordStatus records_next(Records *records, unsigned most_lines)
{
    records->start = records->end;
    records->line = records->next_line;
    records->count = records->storage->len = 0;
    records->complete = false;
    if (!records->text[records->start])
        return RECORD_END;

    while (!records->complete && records->next_line - records->line < most_lines) {
        const char *line = records->text + records->end;
        size_t length = records_line_length(line);
        if (length == 0) {
            csv_parse(&records->parser, "\n", 1, take_field, take_end, records);
            break;
        }
        if (records->end + length - records->start > RECORD_MOST_BYTES)
            return records->end == records->start ? RECORD_TOO_LONG : RECORD_UNCLOSED_QUOTE;
        csv_parse(&records->parser, line, length, take_field, take_end, records);
        records->end += length;
        records->next_line++;
    }
    if (!records->complete || (records->next_line - records->line > 1 && !is_strictly_quoted(records)))
        return RECORD_UNCLOSED_QUOTE;
    if (records->count > RECORD_MOST_FIELDS)
        return RECORD_TOO_WIDE;
    finish_fields(records);
    return RECORD_READ;
}
