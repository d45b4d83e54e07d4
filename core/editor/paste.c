#include "editor/paste.h"

#include "input/csv_out.h"
#include "input/sheet.h"
#include "input/text.h"
#include "learn/amendment.h"

#include <stdio.h>

/* A command's rows must agree on its timeout, so each one that states it changes. Fills in the satellites of the
 * amended commands. */
static void print_timeouts(Table *table, GArray *amendments)
{
    const TableLayout *layout = table_layout(table);
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) begun = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < amendments->len; i++) {
        Amendment *amendment = &g_array_index(amendments, Amendment, i);
        g_hash_table_insert(by_line, GUINT_TO_POINTER(amendment->line), amendment);
    }
    for (const Row *row; (row = table_next(table));) {
        g_autofree char *key = g_strconcat(row->texts[COLUMN_SATELLITE], "\n", row->texts[COLUMN_COMMAND], NULL);
        Amendment *amendment = g_hash_table_lookup(by_line, GUINT_TO_POINTER(row->place.line));
        if (amendment) {
            amendment->satellites = cell_keep(row_cell(row, COLUMN_SATELLITE));
            g_hash_table_insert(begun, g_strdup(key), amendment);
        }
        if (!*row->texts[COLUMN_TIMEOUT] || !(amendment = g_hash_table_lookup(begun, key)))
            continue;
        g_auto(GStrv) cells = amendment_cells(amendment, 0, layout->decimal_comma);
        printf(_("  Set cell %s to %s\n"), cell_name(row_cell(row, COLUMN_TIMEOUT)).text, cells[COLUMN_TIMEOUT]);
    }
}

static void print_rows(const Amendment *amendment, const GArray *columns, bool decimal_comma)
{
    for (size_t i = 0; i < amendment->proposed_command->proposals->len; i++) {
        g_auto(GStrv) cells = amendment_cells(amendment, i, decimal_comma);
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint field = 0; field < columns->len; field++) {
            int column = g_array_index(columns, int, field);
            g_autofree char *safe = text_safe(column >= 0 && column < COMMAND_COLUMN_COUNT ? cells[column] : "");
            csv_append_cell(g_string_append(line, field ? "\t" : ""), safe, '\t');
        }
        puts(line->str);
    }
}

void paste_print(Input *input, const char *path, const GArray *amendments)
{
    g_autoptr(Table) table = table_open(input, NOWHERE, path, COMMAND_COLUMNS, COMMAND_FILE_COLUMN_COUNT);
    const TableLayout *layout = table_layout(table);
    g_autofree char *safe_path = text_safe(path);
    printf(_("satrun does not write to a workbook. Make these changes in %s, then run satrun check.\n"), safe_path);
    g_autoptr(GArray) columns = amendments_columns(amendments, layout);
    for (size_t field = layout->field_count; field < columns->len; field++)
        printf(_("  Set cell %s to %s\n"), sheet_cell_name(field, layout->header_line).text,
               COMMAND_COLUMNS[g_array_index(columns, int, field)].name);
    g_autoptr(GArray) completed = g_array_copy((GArray *)amendments);
    print_timeouts(table, completed);
    puts(_("  Paste these rows below the last one, in column A:"));
    for (guint i = 0; i < completed->len; i++)
        print_rows(&g_array_index(completed, Amendment, i), columns, layout->decimal_comma);
}
