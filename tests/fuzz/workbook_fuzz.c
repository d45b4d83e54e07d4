/* Workbooks. A change to a ZIP file only breaks its checksum, so any other input is zipped here: the XML of a sheet,
 * the strings, the styles, the list of sheets and its relationships, with a form feed after each. */
#include "input/table.h"

#include <string.h>
#include <zip.h>

static void add_part(zip_t *zip, const char *name, const void *data, size_t size)
{
    zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, data, size, 0), 0);
    zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
}

static GBytes *zip_parts(const uint8_t *data, size_t size)
{
    static const char *const NAMES[] = {"sheet.xml", "strings.xml", "styles.xml", "book.xml", "_rels/book.xml.rels"};
    static const char ROOT[] = "<R><Relationship Type='/officeDocument' Target='book.xml'/></R>";
    zip_source_t *source = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(source, ZIP_TRUNCATE, NULL);
    zip_source_keep(source);
    add_part(zip, "_rels/.rels", ROOT, strlen(ROOT));
    for (size_t i = 0, at = 0; i < G_N_ELEMENTS(NAMES) && at < size; i++) {
        const uint8_t *end = memchr(data + at, '\f', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        add_part(zip, NAMES[i], data + at, length);
        at += length + 1;
    }
    zip_stat_t stated;
    g_assert(zip_close(zip) == 0 && zip_source_stat(source, &stated) == 0 && zip_source_open(source) == 0);
    void *bytes = g_malloc(stated.size);
    zip_source_read(source, bytes, stated.size);
    zip_source_close(source);
    zip_source_free(source);
    return g_bytes_new_take(bytes, stated.size);
}

static void read_rows(Table *opened)
{
    g_autoptr(Table) table = opened;
    size_t count = 0;
    for (const Row *row; (row = table_next(table)) && table_columns(table, &count);)
        for (int column = 0; column < (int)count; column++) {
            Cell cell = row_cell(row, column);
            g_assert(g_utf8_validate(cell.text, -1, NULL));
            cell_number(cell, &(double){0});
            cell_hex(cell, &(Bytes){0});
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Column COLUMNS[] = {{"command", true}, {"value", false}, {"data", false}, {"description", false}};
    g_autoptr(GBytes) book = size && data[0] == 'P' ? g_bytes_new(data, size) : zip_parts(data, size);
    g_autoptr(Input) input = input_new();
    input_supply(input, "book.xlsx#A", (Bytes){g_bytes_get_data(book, NULL), g_bytes_get_size(book)});
    read_rows(table_open(input, NOWHERE, "book.xlsx#A", COLUMNS, G_N_ELEMENTS(COLUMNS)));
    read_rows(table_open_any(input, NOWHERE, "book.xlsx#A"));
    g_free(input_messages(input));
    return 0;
}
