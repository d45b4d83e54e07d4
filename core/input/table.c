#include "input/table_private.h"

#include "input/charset.h"
#include "input/hex_column.h"
#include "input/text.h"

#include <string.h>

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
    if (!decoded || !table_read_header(table))
        return NULL;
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
    g_free(table->holds_notes);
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
    /* The report would list REQ-007 and PWR-007 as one requirement, 7. */
    if (is_prose(table, column) && !table->has_own_columns &&
        !(kind == KIND_RELABELLED && g_str_equal(cell.column, "requirement")))
        return true;
    if (kind == KIND_ERROR)
        return refuse_spreadsheet_error(cell);
    if (kind == KIND_DATE)
        return cell_fault(cell,
                          "the spreadsheet holds it as a date or a time; format the cell as text, and type it again");
    if (kind == KIND_RELABELLED)
        return cell_fault(cell, "the cell's format shows it as something else; give the cell the format General, "
                                "and type what is meant");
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
        bool counts = i >= table->layout.field_count || !table->holds_notes[i];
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
        if (i >= table->layout.field_count || (table->column_of_field[i] == NO_COLUMN && !table->holds_notes[i])) {
            report_headless(table, i);
            return false;
        }
        int column = table->column_of_field[i];
        if (column == NO_COLUMN)
            continue;
        table->texts[column] = table->composed ? compose(table, text) : text;
        filled |= !table->holds_notes[i];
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
