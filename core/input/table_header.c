/* Finds the header of a table, and which column each field is. */
#include "input/table_private.h"

#include "input/keywords.h"
#include "input/text.h"
#include "input/titles.h"

#include <string.h>

enum { MOST_TITLE_LINES = 100, MOST_HEADER_LINES = 20, MOST_OWN_COLUMNS = 256 };

/* A line that might be the header, under one separator. */
typedef struct {
    size_t offset;
    unsigned line;
    char separator;
    size_t known, unknown;
} Candidate;

static Place place_at(const Table *table, unsigned line)
{
    return (Place){table->row.place.file, line};
}

static int find_column(const Table *table, const char *header)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->has_own_columns ? g_str_equal(header, table->row.columns[i].name)
                                   : keyword_matches(header, table->row.columns[i].name))
            return (int)i;
    return NO_COLUMN;
}

/* A table with its own columns may use any word as a name. */
static bool is_note(const Table *table, const char *header)
{
    return text_ascii(header) == '#' || (!table->has_own_columns && keyword_is_note(header));
}

static Candidate weigh_line(Table *table, size_t offset, unsigned line, char separator)
{
    Candidate candidate = {.offset = offset, .line = line, .separator = separator};
    Records *records = &table->records;
    records_seek(records, offset, line, separator);
    if (records_next(records, MOST_HEADER_LINES) != RECORD_READ)
        return candidate;
    for (size_t i = 0; i < records->count; i++) {
        if (find_column(table, records->fields[i]) != NO_COLUMN)
            candidate.known++;
        else if (records->fields[i][0] && !is_note(table, records->fields[i]))
            candidate.unknown++;
    }
    return candidate;
}

/* As in Excel's first line, sep=|. 0 if there is none. */
static char stated_separator(const char *line)
{
    line += *line == '"';
    return g_ascii_strncasecmp(line, "sep=", 4) == 0 && g_ascii_ispunct(line[4]) && line[4] != '"' ? line[4] : '\0';
}

typedef struct {
    char list[5];
} Separators;

static Separators separators_to_try(const Table *table, const char *first_line)
{
    return table->sheet ? (Separators){"\t"} : (Separators){{',', ';', '\t', stated_separator(first_line)}};
}

/* The header is the first line that is only names of columns or, failing that, the one with most of them: a title
 * such as "Satellite,A" may hold some. The separator is the one under which that is so. */
static Candidate find_header(Table *table)
{
    const char *text = table->layout.text;
    size_t offset = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    Separators separators = separators_to_try(table, text + offset);

    Candidate best = {0};
    for (unsigned line = 1; text[offset] && line <= MOST_TITLE_LINES + 1; line++) {
        for (const char *separator = separators.list; *separator; separator++) {
            Candidate next = weigh_line(table, offset, line, *separator);
            if (next.known > best.known || (next.known == best.known && next.unknown < best.unknown))
                best = next;
        }
        if (best.known >= MIN(2, table->column_count) && best.unknown == 0)
            break;
        offset += records_line_length(text + offset);
    }
    return best;
}

static void report_no_header(const Table *table)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", table->row.columns[i].name);
    if (table->sheet) {
        input_fault(table->row.input, place_at(table, 1), "no header: a row must name the columns; they can be %s",
                    names->str);
        return;
    }
    const char *text = table->layout.text;
    g_autofree char *first = g_strndup(text, MIN(strcspn(text, "\r\n"), 60));
    input_fault(table->row.input, place_at(table, 1),
                "no header (the file starts with '%s'): a line must name the columns, with commas, semicolons or "
                "tabs between them; they can be %s",
                first, names->str);
}

static void report_unknown_column(const Table *table, Place place, const char *header)
{
    Input *input = table->row.input;
    Hint hint = hint_start(input, header);
    for (size_t i = 0; i < table->column_count; i++)
        hint_offer(&hint, table->row.columns[i].name);
    if (!table->sheet && !g_str_is_ascii(header) && strcmp(input_encoding(input), "UTF-8") != 0)
        input_fault(input, place,
                    "unknown column '%.200s'; check that the file is in the stated `encoding`, or start the header "
                    "with # to keep it as a note",
                    header);
    else if (hint.best)
        input_fault(input, place, "unknown column '%.200s'%s", header, hint_text(&hint));
    else
        input_fault(input, place, "unknown column '%.200s'; start its header with # to keep it as a note", header);
}

/* 备注 and 序号 can name a column, but are notes beside another name for that column. */
static void find_columns(Table *table)
{
    const Records *records = &table->records;
    g_autofree bool *taken = g_new0(bool, table->column_count);
    int *columns = table->column_of_field = g_new(int, records->count);
    table->holds_notes = g_new(bool, records->count);
    for (size_t i = 0; i < records->count; i++) {
        const char *header = records->fields[i];
        columns[i] = find_column(table, header);
        table->holds_notes[i] =
            columns[i] == NO_COLUMN ? header[0] != '\0' : !table->has_own_columns && keyword_may_be_note(header);
        if (columns[i] != NO_COLUMN && !table->holds_notes[i])
            taken[columns[i]] = true;
    }
    for (size_t i = 0; i < records->count; i++) {
        if (columns[i] == NO_COLUMN || !table->holds_notes[i])
            continue;
        if (taken[columns[i]])
            columns[i] = NO_COLUMN;
        else
            taken[columns[i]] = true;
    }
}

/* False if rows cannot be read by it. An unknown column is a fault, but the others can still be checked. */
static bool read_header(Table *table)
{
    const Records *records = &table->records;
    Place place = place_at(table, records->line);
    find_columns(table);
    g_autofree bool *present = g_new0(bool, table->column_count);
    bool usable = true;
    for (size_t i = 0; i < records->count; i++) {
        const char *header = records->fields[i];
        int column = table->column_of_field[i];
        if (column == NO_COLUMN) {
            if (header[0] && !is_note(table, header))
                report_unknown_column(table, place, header);
            continue;
        }
        if (present[column]) {
            input_fault(table->row.input, place, "column '%s' stands twice", header);
            usable = false;
        }
        present[column] = true;
        if (table->sheet)
            g_hash_table_insert(table->sheet->fields, g_strdup(table->row.columns[column].name),
                                GSIZE_TO_POINTER(i + 1));
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->row.columns[i].required && !present[i]) {
            input_fault(table->row.input, place, "column '%s' is missing", table->row.columns[i].name);
            usable = false;
        }
    }
    return usable;
}

static void describe_header(Table *table, char separator)
{
    TableLayout *layout = &table->layout;
    layout->separator = separator;
    layout->header_line = table->records.line;
    layout->header_end = table->records.end;
    layout->field_count = table->records.count;
    layout->column_of_field = table->column_of_field;
    const char *last = layout->text + layout->header_end - 1;
    if (*last == '\r')
        layout->line_end = "\r";
    else
        layout->line_end = *last == '\n' && last[-1] == '\r' ? "\r\n" : "\n";
}

/* Takes that line's cells as the columns, if there are more than it has. */
static void try_columns(Table *table, size_t offset, char separator)
{
    Input *input = table->row.input;
    Records *records = &table->records;
    records_seek(records, offset, 1, separator);
    size_t count = records_next(records, MOST_HEADER_LINES) == RECORD_READ ? records->count : 0, named = 0;
    g_autofree Column *columns = g_new0(Column, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (cell_is_numeric((Cell){.text = records->fields[i]}))
            return;
        if (records->fields[i][0] && !is_note(table, records->fields[i]))
            columns[named++].name = input_keep(input, records->fields[i]);
    }
    if (named > table->column_count && named <= MOST_OWN_COLUMNS) {
        table->row.columns = input_own(input, g_steal_pointer(&columns), g_free);
        table->column_count = named;
    }
}

/* The header is the first line that names several columns, so a title above it has one cell. In a table of one column,
 * it is the first line. */
static void adopt_columns(Table *table)
{
    const char *text = table->layout.text;
    size_t offset = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    Separators separators = separators_to_try(table, text + offset);
    if (stated_separator(text + offset))
        offset += records_line_length(text + offset);
    table->has_own_columns = true;
    for (unsigned line = 0; text[offset] && line <= MOST_TITLE_LINES && table->column_count < 2; line++) {
        for (const char *separator = separators.list; *separator; separator++)
            try_columns(table, offset, *separator);
        offset += records_line_length(text + offset);
    }
    table->texts = g_renew(const char *, table->texts, table->column_count + 1);
    table->row.texts = table->texts;
}

bool table_read_header(Table *table)
{
    if (!table->row.columns)
        adopt_columns(table);
    if (!table->column_count) {
        input_fault(table->row.input, place_at(table, 1), "a header must name from 1 to %d columns", MOST_OWN_COLUMNS);
        return false;
    }
    Candidate header = find_header(table);
    if (!header.known) {
        report_no_header(table);
        return false;
    }
    weigh_line(table, header.offset, header.line, header.separator);
    if (!read_header(table))
        return false;
    describe_header(table, header.separator);
    titles_check(&table->records, &table->layout, &table->row);
    weigh_line(table, header.offset, header.line, header.separator);
    table->has_actions = !table->has_own_columns && find_column(table, "action") != NO_COLUMN;
    table->hex_index = find_column(table, "data");
    return true;
}
