#include "learn/amendment.h"

#include "input/csv_out.h"
#include "input/text.h"

#include <string.h>

typedef struct {
    Table *table;
    const TableLayout *layout;
    GArray *columns; /* int, by field: the header's, then those that it lacked */
    GString *out;
    size_t copied; /* how much of the old text is dealt with */
} Rewrite;

static char *localise(const char *text, bool decimal_comma)
{
    char *copy = g_strdup(text);
    return decimal_comma && !text[strspn(text, "0123456789.e+-|")] ? g_strdelimit(copy, ".", ',') : copy;
}

GStrv amendment_cells(const Amendment *amendment, size_t index, bool decimal_comma)
{
    const ProposedCommand *proposed_command = amendment->proposed_command;
    const CriterionSpec *spec = &g_array_index(proposed_command->proposals, Proposal, index).criterion;
    bool defines = !index && !amendment->line;
    g_autofree char *id = g_strdup_printf("0x%04X", proposed_command->id);
    g_autofree char *timeout = value_to_text(value_decimal(proposed_command->timeout, -9));
    g_autoptr(GString) data = g_string_new(NULL);
    csv_append_hex(data, proposed_command->data);
    const char *const texts[COMMAND_COLUMN_COUNT] = {[COLUMN_SATELLITE] = amendment->satellites,
                                                     [COLUMN_COMMAND] = proposed_command->command,
                                                     [COLUMN_COMMAND_ID] = defines ? id : NULL,
                                                     [COLUMN_DATA] = defines ? data->str : NULL,
                                                     [COLUMN_HAZARDOUS] =
                                                         defines && proposed_command->hazardous ? "yes" : NULL,
                                                     [COLUMN_TIMEOUT] = index ? NULL : timeout,
                                                     [COLUMN_CRITERION] = spec->parameter,
                                                     spec->method,
                                                     spec->value,
                                                     spec->tolerance,
                                                     spec->when};
    GStrv cells = g_new0(char *, COMMAND_COLUMN_COUNT + 1);
    for (int i = 0; i < COMMAND_COLUMN_COUNT; i++)
        cells[i] = localise(texts[i] ? texts[i] : "", decimal_comma && (i == COLUMN_TIMEOUT || i > COLUMN_CRITERION));
    return cells;
}

/* Copies the old text up to `end`. */
static void copy_to(Rewrite *rewrite, size_t end)
{
    g_string_append_len(rewrite->out, rewrite->layout->text + rewrite->copied, end - rewrite->copied);
    rewrite->copied = end;
}

static size_t before_line_end(const Rewrite *rewrite, size_t end)
{
    while (end > rewrite->copied && strchr("\r\n", rewrite->layout->text[end - 1]))
        end--;
    return end;
}

GArray *amendments_columns(const GArray *amendments, const TableLayout *layout)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(int));
    bool missing[COMMAND_COLUMN_COUNT] = {0};
    for (guint i = 0; i < amendments->len; i++) {
        const Amendment *amendment = &g_array_index(amendments, Amendment, i);
        for (guint row = 0; row < amendment->proposed_command->proposals->len; row++) {
            g_auto(GStrv) cells = amendment_cells(amendment, row, false);
            for (int column = 0; column < COMMAND_COLUMN_COUNT; column++)
                missing[column] |= *cells[column] != '\0';
        }
    }
    g_array_append_vals(columns, layout->column_of_field, layout->field_count);
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->column_of_field[i] >= 0 && layout->column_of_field[i] < COMMAND_COLUMN_COUNT)
            missing[layout->column_of_field[i]] = false;
    for (int column = 0; column < COMMAND_COLUMN_COUNT; column++)
        if (missing[column])
            g_array_append_val(columns, column);
    return columns;
}

static void add_missing_columns(Rewrite *rewrite)
{
    const TableLayout *layout = rewrite->layout;
    copy_to(rewrite, before_line_end(rewrite, layout->header_end));
    for (size_t field = layout->field_count; field < rewrite->columns->len; field++)
        g_string_append_printf(rewrite->out, "%c%s", layout->separator,
                               COMMAND_COLUMNS[g_array_index(rewrite->columns, int, field)].name);
}

/* With `over_row`, blank cells and notes are those of the table's current row. */
static void write_row(Rewrite *rewrite, char **cells, bool over_row)
{
    for (guint field = 0; field < rewrite->columns->len; field++) {
        int column = g_array_index(rewrite->columns, int, field);
        const char *text = column >= 0 && cells[column] ? cells[column] : "";
        if (field)
            g_string_append_c(rewrite->out, rewrite->layout->separator);
        csv_append_cell(rewrite->out, !*text && over_row ? table_field(rewrite->table, field) : text,
                        rewrite->layout->separator);
    }
}

static void replace_row(Rewrite *rewrite, const Row *row, char **cells)
{
    copy_to(rewrite, row->start);
    write_row(rewrite, cells, true);
    rewrite->copied = before_line_end(rewrite, row->end);
}

/* Each goes on a new line, so the text that follows brings the last line's end. */
static void add_rows(Rewrite *rewrite, const Amendment *amendment, size_t first)
{
    for (size_t i = first; i < amendment->proposed_command->proposals->len; i++) {
        g_auto(GStrv) cells = amendment_cells(amendment, i, rewrite->layout->decimal_comma);
        g_string_append(rewrite->out, rewrite->layout->line_end);
        write_row(rewrite, cells, false);
    }
}

/* New rows name the satellites that the first one does, so that no satellite comes by rows of its own, which would
 * replace all the others. */
static void amend_row(Rewrite *rewrite, const Row *row, Amendment amendment)
{
    bool is_first = row->place.line == amendment.line, is_free = is_first;
    for (int column = COLUMN_CRITERION; column < COMMAND_COLUMN_COUNT; column++)
        is_free &= !*row->texts[column];
    amendment.satellites = row->texts[COLUMN_SATELLITE];
    g_auto(GStrv) cells = amendment_cells(&amendment, 0, rewrite->layout->decimal_comma);
    if (is_free)
        replace_row(rewrite, row, cells);
    else if (*row->texts[COLUMN_TIMEOUT])
        replace_row(rewrite, row, (char *[COMMAND_COLUMN_COUNT]){[COLUMN_TIMEOUT] = cells[COLUMN_TIMEOUT]});
    else
        copy_to(rewrite, before_line_end(rewrite, row->end));
    if (is_first)
        add_rows(rewrite, &amendment, is_free);
}

static void amend_rows(Rewrite *rewrite, const GArray *amendments)
{
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) begun = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < amendments->len; i++) {
        Amendment *amendment = &g_array_index(amendments, Amendment, i);
        g_hash_table_insert(by_line, GUINT_TO_POINTER(amendment->line), amendment);
    }
    for (const Row *row; (row = table_next(rewrite->table));) {
        g_autofree char *key = g_strconcat(row->texts[COLUMN_SATELLITE], "\n", row->texts[COLUMN_COMMAND], NULL);
        Amendment *amendment = g_hash_table_lookup(by_line, GUINT_TO_POINTER(row->place.line));
        if (amendment)
            g_hash_table_insert(begun, g_strdup(key), amendment);
        if ((amendment = g_hash_table_lookup(begun, key)))
            amend_row(rewrite, row, *amendment);
    }
    copy_to(rewrite, before_line_end(rewrite, rewrite->layout->size));
    for (guint i = 0; i < amendments->len; i++)
        if (!g_array_index(amendments, Amendment, i).line)
            add_rows(rewrite, &g_array_index(amendments, Amendment, i), 0);
    copy_to(rewrite, rewrite->layout->size);
}

static GBytes *encode(const char *mark, const char *text, const char *charset, GError **error)
{
    g_autofree char *marked = g_strconcat(mark, text, NULL);
    size_t size = 0;
    char *bytes = g_convert(marked, -1, charset, "UTF-8", NULL, &size, error);
    return bytes ? g_bytes_new_take(bytes, size) : NULL;
}

/* A name such as UTF-16 leaves the byte order and its mark open, so take those that give the old file again. */
static GBytes *encode_as_before(const Rewrite *rewrite, const char *encoding, Bytes file, GError **error)
{
    static const char *const ORDERS[] = {"", "LE", "BE"}, *const MARKS[] = {"", BYTE_ORDER_MARK};
    g_autoptr(GBytes) old = g_bytes_new_static(file.data, file.size);
    g_autofree char *old_text = g_strndup(rewrite->layout->text, rewrite->layout->size);
    for (size_t order = 0; order < G_N_ELEMENTS(ORDERS); order++)
        for (size_t mark = 0; mark < G_N_ELEMENTS(MARKS); mark++) {
            g_autofree char *charset = g_strconcat(encoding, ORDERS[order], NULL);
            g_autoptr(GBytes) again = encode(MARKS[mark], old_text, charset, NULL);
            if (again && g_bytes_equal(again, old))
                return encode(MARKS[mark], rewrite->out->str, charset, error);
        }
    fail(error, "writing it as %s would change other lines; save it as UTF-8", encoding);
    return NULL;
}

GBytes *amendments_apply(const GArray *amendments, Input *input, const char *path, GError **error)
{
    g_autoptr(Table) table = table_open(input, NOWHERE, path, COMMAND_COLUMNS, COMMAND_FILE_COLUMN_COUNT);
    g_autoptr(GString) out = g_string_new(NULL);
    if (!table) {
        fail(error, "it cannot be read");
        return NULL;
    }
    g_autoptr(GArray) columns = amendments_columns(amendments, table_layout(table));
    Rewrite rewrite = {table, table_layout(table), columns, out, 0};
    add_missing_columns(&rewrite);
    amend_rows(&rewrite, amendments);
    return encode_as_before(&rewrite, input_encoding(input), input_read(input, NOWHERE, path)->bytes, error);
}
