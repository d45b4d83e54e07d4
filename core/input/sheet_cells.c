/* Reads the cells of one sheet from its XML. */
#include "input/records.h"
#include "input/rich_text.h"
#include "input/sheet_text.h"

#include <string.h>

enum { MOST_ROWS = 1 << 20 };

typedef enum { TYPE_NUMBER, TYPE_SHARED, TYPE_INLINE, TYPE_RESULT, TYPE_BOOLEAN, TYPE_ERROR, TYPE_DATE } StoredType;
static const char *const TYPE_NAMES[] = {"n", "s", "inlineStr", "str", "b", "e", "d"};

typedef struct {
    Workbook *book;
    Sheet *sheet;
    GArray *cells, *merges;
    GStringChunk *texts;
    CellAddress next; /* where a cell without an address goes; none may come before it */
    bool row_is_hidden;
    /* Of the cell that is open: */
    bool in_cell, has_formula, has_value;
    CellAddress at;
    StoredType type;
    CellStyle style;
    RichText stored;
} Reader;

/* Such as C4. */
static bool read_address(Bytes text, CellAddress *address)
{
    size_t letters = 0;
    unsigned position = 0;
    for (; letters < MIN(text.size, 3) && g_ascii_isalpha(text.data[letters]); letters++)
        position = position * 26 + g_ascii_toupper(text.data[letters]) - 'A' + 1;
    if (!letters)
        return false;
    *address = (CellAddress){xml_number((Bytes){text.data + letters, text.size - letters}), position - 1};
    return true;
}

static bool is_in_sheet(CellAddress at)
{
    return at.row >= 1 && at.row <= MOST_ROWS && at.field < RECORD_MOST_FIELDS;
}

static bool fail_at_cell(CellAddress at, GError **error)
{
    return fail_damaged(error, sheet_cell_name(at.field, at.row).text);
}

static bool start_row(Reader *reader, const XmlElement *element, GError **error)
{
    CellAddress first = {xml_value_number(element, "r", reader->next.row + 1), 0};
    if (first.row <= reader->next.row || !is_in_sheet(first))
        return fail_at_cell(first, error);
    reader->next = first;
    reader->row_is_hidden = xml_value_flag(element, "hidden", false);
    return true;
}

static bool start_cell(Reader *reader, const XmlElement *element, GError **error)
{
    Bytes address = xml_value(element, "r");
    CellAddress at = reader->next;
    if ((address.data && !read_address(address, &at)) || !is_in_sheet(at) || at.row != reader->next.row ||
        at.field < reader->next.field)
        return fail_at_cell(at, error);
    size_t type = 0;
    if (xml_value(element, "t").data)
        while (type < G_N_ELEMENTS(TYPE_NAMES) && !xml_value_is(element, "t", TYPE_NAMES[type]))
            type++;
    const GArray *styles = reader->book->styles;
    unsigned style = xml_value_number(element, "s", 0);
    reader->style = style < styles->len ? g_array_index(styles, CellStyle, style) : (CellStyle){0};
    reader->type = type;
    reader->at = at;
    reader->next.field = at.field + 1;
    reader->in_cell = true;
    reader->has_formula = reader->has_value = false;
    return type < G_N_ELEMENTS(TYPE_NAMES) || fail_at_cell(at, error);
}

static bool add_merge(Reader *reader, const XmlElement *element, GError **error)
{
    Bytes range = xml_value(element, "ref");
    const uint8_t *colon = range.data ? memchr(range.data, ':', range.size) : NULL;
    if (!colon)
        return true;
    Merge merge = {.value = {"", KIND_BLANK}};
    size_t length = colon - range.data;
    if (!read_address((Bytes){range.data, length}, &merge.first) ||
        !read_address((Bytes){colon + 1, range.size - length - 1}, &merge.last) || !is_in_sheet(merge.first) ||
        !is_in_sheet(merge.last))
        return fail_damaged(error, element->name);
    g_array_append_val(reader->merges, merge);
    return true;
}

static bool start(void *context, XmlElement *element, GError **error)
{
    Reader *reader = context;
    const char *name = element->name;
    if (!reader->in_cell) {
        if (!xml_named(element->section, "sheetData"))
            return !xml_named(name, "mergeCell") || add_merge(reader, element, error);
        if (xml_named(name, "c"))
            return start_cell(reader, element, error);
        return !xml_named(name, "row") || start_row(reader, element, error);
    }
    if (xml_named(name, "f")) {
        reader->has_formula = true;
    } else if (xml_named(name, "v") || xml_named(name, "is")) {
        /* Some programs write an inline text both ways. */
        reader->stored = (RichText){.text = g_string_truncate(reader->stored.text, 0)};
        reader->has_value = true;
        reader->type = *name == 'i' ? TYPE_INLINE : reader->type;
        element->collect = *name == 'v' ? reader->stored.text : NULL;
    } else {
        rich_text_start(&reader->stored, element);
    }
    return true;
}

static bool lacks_result(const Reader *reader)
{
    const GString *stored = reader->stored.text;
    if (!reader->has_formula)
        return false;
    if (!reader->has_value || reader->book->results_are_stale)
        return true;
    if (reader->book->wants_calculation)
        return !stored->len || g_str_equal(stored->str, "0");
    return !stored->len && reader->type != TYPE_RESULT && reader->type != TYPE_INLINE;
}

static bool read_number(const Reader *reader, const char *stored, SheetValue *value)
{
    static const SheetKind KINDS[] = {[FORMAT_PLAIN] = KIND_NUMBER,
                                      [FORMAT_PERCENT] = KIND_NUMBER,
                                      [FORMAT_DATE] = KIND_DATE,
                                      [FORMAT_RELABELLED] = KIND_RELABELLED};
    char text[STORED_NUMBER_SIZE];
    if (!number_format_write(reader->style.format, stored, reader->book->dates_from_1904, text))
        return false;
    *value = (SheetValue){g_string_chunk_insert(reader->texts, text), KINDS[reader->style.format.kind]};
    return true;
}

/* False if what is stored does not fit the cell's type. */
static bool read_value(Reader *reader, SheetValue *value)
{
    const GString *stored = reader->stored.text;
    if (lacks_result(reader)) {
        *value = (SheetValue){"=", KIND_NO_RESULT};
    } else if (!stored->len) {
        *value = (SheetValue){"", KIND_BLANK};
    } else if (reader->type == TYPE_NUMBER) {
        if (!read_number(reader, g_strstrip(stored->str), value))
            *value = (SheetValue){rich_text_take(&reader->stored, reader->texts).text, KIND_ERROR};
    } else if (reader->type == TYPE_SHARED) {
        unsigned index = xml_number((Bytes){(const uint8_t *)stored->str, stored->len});
        if (index >= reader->book->strings->len)
            return false;
        *value = g_array_index(reader->book->strings, SheetValue, index);
    } else if (reader->type == TYPE_BOOLEAN) {
        *value = (SheetValue){strchr("1tT", stored->str[0]) ? "TRUE" : "FALSE", KIND_TEXT};
        return strchr("01tTfF", stored->str[0]) != NULL;
    } else {
        *value = rich_text_take(&reader->stored, reader->texts);
        value->kind = reader->type == TYPE_ERROR ? KIND_ERROR : reader->type == TYPE_DATE ? KIND_DATE : value->kind;
    }
    return true;
}

static bool end(void *context, const char *name, GError **error)
{
    Reader *reader = context;
    if (!reader->in_cell)
        return true;
    if (!xml_named(name, "c")) {
        rich_text_end(&reader->stored, name);
        return true;
    }
    reader->in_cell = false;
    FilledCell cell = {.at = reader->at};
    if (!read_value(reader, &cell.value))
        return fail_at_cell(cell.at, error);
    reader->stored = (RichText){.text = g_string_truncate(reader->stored.text, 0)};
    if (cell.value.kind == KIND_BLANK)
        return true;
    if (reader->style.format.relabels_text && cell.value.kind == KIND_TEXT)
        cell.value.kind = KIND_RELABELLED;
    if (reader->style.struck && cell.value.kind != KIND_NO_RESULT)
        cell.value.kind = KIND_STRUCK;
    if (reader->row_is_hidden && !reader->sheet->first_hidden_row)
        reader->sheet->first_hidden_row = cell.at.row;
    g_array_append_val(reader->cells, cell);
    return true;
}

void sheet_free(Sheet *sheet)
{
    if (!sheet)
        return;
    g_string_free(sheet->text, TRUE);
    g_array_unref(sheet->row_starts);
    g_hash_table_unref(sheet->fields);
    g_free(sheet);
}

Sheet *sheet_read(Workbook *book, const char *part, GError **error)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(uint32_t)), 0,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(FilledCell));
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(Merge));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autoptr(GString) stored = g_string_new(NULL);
    Reader reader = {book, sheet, cells, merges, texts, .stored.text = stored};
    if (zipped_xml_read(book->archive, part, (XmlReader){start, end}, &reader, error) &&
        sheet_lay_out(sheet, cells, merges, &book->expanded, error))
        return sheet;
    sheet_free(sheet);
    return NULL;
}
