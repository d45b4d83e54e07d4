#include "input/table.h"

#include "input/charset.h"
#include "input/hex_column.h"
#include "input/keywords.h"
#include "input/records.h"
#include "input/sheet.h"
#include "input/text.h"
#include "input/titles.h"

#include <string.h>

enum { MOST_TITLE_LINES = 100, MOST_HEADER_LINES = 20, MOST_OWN_COLUMNS = 256, NO_COLUMN = -1 };

struct Table {
    Records records;
    Row row;
    TableLayout layout;
    size_t column_count;
    char *converted;
    Sheet *sheet; /* NULL for a CSV file */
    const char **texts;
    int *column_of_field;
    bool *is_nameless;
    int hex_index;       /* of the column of hex data, or NO_COLUMN */
    GPtrArray *composed; /* the row's cells that text_compose changed; NULL if the file can have none */
    bool has_own_columns, has_actions, ended;
};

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

static bool decode(Table *table, const InputFile *file)
{
    Input *input = table->row.input;
    Bytes text;
    if ((table->layout.is_sheet = sheet_is_meant(file))) {
        if (!(table->sheet = sheet_open(input, file)))
            return false;
        text = (Bytes){(const uint8_t *)table->sheet->text->str, table->sheet->text->len};
    } else if (!charset_decode(input, file->path, file->bytes, &text, &table->converted)) {
        return false;
    }
    table->layout.text = (const char *)text.data;
    table->layout.size = text.size;
    return true;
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
    for (size_t i = 0; i < records->count; i++)
        if ((columns[i] = find_column(table, records->fields[i])) != NO_COLUMN && !is_note(table, records->fields[i]))
            taken[columns[i]] = true;
    for (size_t i = 0; i < records->count; i++) {
        if (columns[i] == NO_COLUMN || !is_note(table, records->fields[i]))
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
    table->is_nameless = g_new(bool, records->count);
    g_autofree bool *present = g_new0(bool, table->column_count);
    bool usable = true;
    for (size_t i = 0; i < records->count; i++) {
        const char *header = records->fields[i];
        int column = table->column_of_field[i];
        table->is_nameless[i] = !header[0];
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
    layout->header_start = table->records.start;
    layout->header_end = table->records.end;
    layout->field_count = table->records.count;
    layout->column_of_field = table->column_of_field;
    const char *last = layout->text + layout->header_end - 1;
    if (*last == '\r')
        layout->line_end = "\r";
    else
        layout->line_end = *last == '\n' && last[-1] == '\r' ? "\r\n" : "\n";
}

/* Its cells hold free text, in which 1.5 or #N/A says nothing about the file. */
static bool is_prose(const Table *table, int column)
{
    static const char *const PROSE[] = {"step", "description", "unit", "requirement", NULL};
    return column == NO_COLUMN || g_strv_contains(PROSE, table->row.columns[column].name);
}

/* Notes which decimal marks a cell uses, in lists too. In a lone f(1,5) the comma may be meant for a bar. */
static void find_decimal_marks(const char *text, bool *point, bool *comma)
{
    if (!strpbrk(text, ".,") || (strchr(text, '(') && !strpbrk(text, "|=")))
        return;
    while (*text) {
        char item[NUMERAL_SIZE] = "";
        size_t length = strcspn(text, "|=()");
        if (length < sizeof item) {
            memcpy(item, text, length);
            char mark = cell_decimal_mark((Cell){.text = text_trim(item, length)});
            *point |= mark == '.';
            *comma |= mark == ',';
        }
        text += length + (text[length] != '\0');
    }
}

/* One number that can only have a decimal comma decides it. Without any clear number, semicolons imply one. */
static bool uses_decimal_comma(Table *table)
{
    Records *records = &table->records;
    char separator = table->layout.separator;
    const char *rows = table->layout.text + table->layout.header_end;
    if (separator != ';' && !strchr(rows, separator == ',' ? '"' : ','))
        return false;
    unsigned first_line = records->next_line;
    bool point = false, comma = false;
    while (!comma && records_next(records, G_MAXUINT) == RECORD_READ)
        for (size_t i = 0; i < MIN(records->count, table->layout.field_count); i++)
            if (!is_prose(table, table->column_of_field[i]))
                find_decimal_marks(records->fields[i], &point, &comma);
    records_seek(records, table->layout.header_end, first_line, separator);
    return comma || (separator == ';' && !point);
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

Table *table_open_any(Input *input, Place from, const char *path)
{
    return table_open(input, from, path, NULL, 0);
}

const Column *table_columns(const Table *table, size_t *count)
{
    *count = table->column_count;
    return table->row.columns;
}

Table *table_open(Input *input, Place from, const char *path, const Column *columns, size_t count)
{
    const InputFile *file = input_read_table(input, from, path);
    if (!file)
        return NULL;
    g_autoptr(Table) table = g_new0(Table, 1);
    table->column_count = count;
    table->texts = g_new(const char *, count);
    table->row = (Row){.input = input, .place = {file->path, 0}, .columns = columns, .texts = table->texts};
    bool decoded = decode(table, file);
    records_init(&table->records, table->layout.text, table->layout.is_sheet);
    if (!decoded)
        return NULL;

    if (!columns)
        adopt_columns(table);
    if (!table->column_count) {
        input_fault(input, place_at(table, 1), "a header must name from 1 to %d columns", MOST_OWN_COLUMNS);
        return NULL;
    }
    Candidate header = find_header(table);
    if (!header.known) {
        report_no_header(table);
        return NULL;
    }
    weigh_line(table, header.offset, header.line, header.separator);
    if (!read_header(table))
        return NULL;
    describe_header(table, header.separator);
    titles_check(&table->records, &table->layout, &table->row);
    weigh_line(table, header.offset, header.line, header.separator);
    table->has_actions = !table->has_own_columns && find_column(table, "action") != NO_COLUMN;
    table->hex_index = find_column(table, "data");
    table->composed = text_may_compose(table->layout.text) ? g_ptr_array_new_with_free_func(g_free) : NULL;
    table->row.decimal_comma = table->layout.decimal_comma = uses_decimal_comma(table);
    return g_steal_pointer(&table);
}

void table_free(Table *table)
{
    if (!table)
        return;
    records_clear(&table->records);
    g_clear_pointer(&table->composed, g_ptr_array_unref);
    g_free(table->converted);
    g_free((void *)table->texts);
    g_free(table->column_of_field);
    g_free(table->is_nameless);
    g_free(table);
}

static bool is_spreadsheet_error(const char *text)
{
    static const char *const ERRORS[] = {"#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A", NULL};
    return text[0] == '#' && g_strv_contains(ERRORS, text);
}

static bool refuse_spreadsheet_error(Cell cell)
{
    return cell_fault(cell, "a spreadsheet's error stands in place of the value; type an apostrophe before text that "
                            "starts with @, =, + or -");
}

static const char *compose(Table *table, const char *text)
{
    if (!text_may_compose(text))
        return text;
    char *composed = text_compose(text);
    g_ptr_array_add(table->composed, composed);
    return composed;
}

/* False after a fault: the sheet's cell does not hold what it shows, or it is unclear what was meant. */
static bool check_kind(const Table *table, size_t field)
{
    int column = table->column_of_field[field];
    Cell cell = cell_with(row_cell(&table->row, column), table->records.fields[field]);
    const char *kinds = table->records.kinds;
    SheetKind kind = kinds[field] & ~KIND_MERGED_UP;
    if (kinds[field] == KIND_TEXT || kinds[field] == KIND_NUMBER)
        return true;
    if (kind == KIND_NO_RESULT)
        return cell_fault(cell_with(cell, ""), "the formula has no stored result; open the workbook in a spreadsheet, "
                                               "calculate all its formulas, and save it");
    if (kind == KIND_STRUCK && !g_str_equal(cell.column, "description"))
        return cell_fault(cell, "it is struck through; delete what no longer holds, or take the line away");
    if (is_prose(table, column) && !table->has_own_columns)
        return true;
    if (kind == KIND_ERROR)
        return refuse_spreadsheet_error(cell);
    if (kind == KIND_DATE)
        return cell_fault(cell,
                          "the spreadsheet holds it as a date or a time; format the cell as text, and type it again");
    if (kind == KIND_RELABELLED)
        return cell_fault(
            cell, "the cell's format shows this number with other letters or digits; give it the format General");
    if (kind == KIND_MERGED_LEFT) {
        while (kinds[field] == KIND_MERGED_LEFT && field)
            field--;
        return is_prose(table, table->column_of_field[field]) ||
               cell_fault(cell, "it is merged with a cell of another column; give each column its own cell");
    }
    /* Repeated, it could send a command twice; left blank, it could widen a row to all satellites. */
    return !(kinds[field] & KIND_MERGED_UP) || !table->has_actions ||
           cell_fault(cell, "it is merged with the cell above; give each row its own cell, and leave it blank if the "
                            "value must not repeat");
}

/* Whether a sheet's row has more than notes, and the lower parts of merged cells. */
static bool has_own_cell(const Table *table)
{
    const Records *records = &table->records;
    for (size_t i = 0; i < records->count; i++) {
        bool counts = i >= table->layout.field_count || table->is_nameless[i] || table->column_of_field[i] != NO_COLUMN;
        if (counts && records->fields[i][0] && !(records->kinds[i] & KIND_MERGED_UP))
            return true;
    }
    return false;
}

static bool check_kinds(const Table *table)
{
    bool sound = true;
    for (size_t i = 0; i < MIN(table->records.count, table->layout.field_count); i++)
        sound &= table->column_of_field[i] == NO_COLUMN || check_kind(table, i);
    return sound;
}

static void report_headless(const Table *table, size_t field)
{
    const Row *row = &table->row;
    const char *text = table->records.fields[field];
    if (table->sheet)
        input_fault(row->input, row->place, "'%.200s' stands in cell %s, whose column has no header", text,
                    sheet_cell_name(field, row->place.line).text);
    else
        input_fault(row->input, row->place,
                    "'%.200s' stands in column %zu, which has no header; a cell that holds the separator needs "
                    "double quotes around it",
                    text, field + 1);
}

/* Sorts the record's fields into columns. False if it is empty, or after a fault. */
static bool fill_row(Table *table)
{
    const Records *records = &table->records;
    Row *row = &table->row;
    for (size_t i = 0; i < table->column_count; i++)
        table->texts[i] = "";
    if (table->composed)
        g_ptr_array_set_size(table->composed, 0);
    if (table->sheet && (!has_own_cell(table) || !check_kinds(table)))
        return false;
    bool filled = false, sound = true;
    for (size_t i = 0; i < records->count; i++) {
        const char *text = records->fields[i];
        if (!text[0])
            continue;
        if (i >= table->layout.field_count || table->is_nameless[i]) {
            report_headless(table, i);
            return false;
        }
        int column = table->column_of_field[i];
        if (column == NO_COLUMN)
            continue;
        table->texts[column] = table->composed ? compose(table, text) : text;
        filled = true;
        if (is_spreadsheet_error(text) && !is_prose(table, column))
            sound = refuse_spreadsheet_error(row_cell(row, column));
    }
    for (size_t i = 0; filled && i < table->column_count; i++)
        if (row->columns[i].required && !table->texts[i][0])
            sound = cell_require(row_cell(row, (int)i));
    if (table->hex_index != NO_COLUMN)
        hex_column_add(row_cell(row, table->hex_index));
    return filled && sound;
}

const Row *table_next(Table *table)
{
    while (table && !table->ended) {
        RecordStatus status = records_next(&table->records, G_MAXUINT);
        Row *row = &table->row;
        row->place.line = table->records.line;
        row->start = table->records.start;
        row->end = table->records.end;
        table->ended = status != RECORD_READ;
        if (status == RECORD_UNCLOSED_QUOTE)
            input_fault(row->input, row->place,
                        "unclosed quote: a cell that starts with \" must end with one, and any inside it are doubled");
        else if (status == RECORD_TOO_WIDE)
            input_fault(row->input, row->place, "the row has more than %d cells", RECORD_MOST_FIELDS);
        else if (status == RECORD_TOO_LONG)
            input_fault(row->input, row->place, "the row is longer than %d MiB", RECORD_MOST_BYTES >> 20);
        else if (status == RECORD_END)
            hex_columns_check(row->input);
        else if (fill_row(table))
            return row;
    }
    return NULL;
}

const TableLayout *table_layout(const Table *table)
{
    return &table->layout;
}

const char *table_field(const Table *table, size_t field)
{
    return field < table->records.count ? table->records.fields[field] : "";
}
