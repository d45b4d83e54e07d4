/* The table reader, and every cell reader on every cell that it delivers. */
#include "input/csv_out.h"
#include "input/table.h"
#include "input/text.h"

static void read_as_everything(Cell cell)
{
    static const char *const WORDS[] = {"eq", "inc_min", NULL};
    int64_t integer = 0;
    double number = 0;
    int index = 0;
    bool yes = false;
    Bytes bytes = {0};
    cell_integer(cell, INT64_MIN, INT64_MAX, &integer);
    cell_seconds(cell, &integer);
    cell_number(cell, &number);
    cell_keyword(cell, WORDS, &index);
    cell_yes_no(cell, &yes);
    cell_hex(cell, &bytes);

    g_auto(CellList) list = {0};
    cell_list(cell, &list);
    cell_call(cell, &list);
    cell_pairs(cell, &list);
    g_autoptr(GString) written = g_string_new(NULL);
    for (size_t i = 0; i < list.count; i++)
        cell_append_pair(written, list.names[i], list.items[i].text);
    g_auto(CellList) again = {0};
    g_assert(cell_pairs(cell_with(cell, written->str), &again) && again.count == list.count);
    for (size_t i = 0; i < list.count; i++)
        g_assert(g_str_equal(again.items[i].text, list.items[i].text));

    csv_append_cell(written, cell.text, ';');
    g_autofree char *fitted = text_fit(cell.text, 9);
    g_assert(text_width(fitted) == 9);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Column COLUMNS[] = {{"command", true}, {"value", false}, {"description", false}};
    g_autoptr(Input) input = input_new();
    input_supply(input, "table.csv", (Bytes){data, size});
    if (size % 8 == 7)
        input_set_encoding(input, NOWHERE, "GB18030");
    g_autoptr(Table) table = table_open(input, NOWHERE, "table.csv", COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (const Row *row; (row = table_next(table));)
        for (int column = 0; column < (int)G_N_ELEMENTS(COLUMNS); column++)
            read_as_everything(row_cell(row, column));
    g_free(input_messages(input));
    return 0;
}
