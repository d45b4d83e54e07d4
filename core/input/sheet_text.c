#include "input/sheet_text.h"

#include "input/records.h"

#include <string.h>

typedef struct {
    GString *text;
    size_t *expanded;
    Merge *next_merge, *merges_end;
    Merge **merge_of_field; /* the latest to begin */
    unsigned width;         /* of the sheet */
    CellAddress merged_to;  /* no merge that has begun reaches further down, or further right */
} Layout;

static int compare_merges(const void *left, const void *right)
{
    unsigned a = ((const Merge *)left)->first.row, b = ((const Merge *)right)->first.row;
    return (a > b) - (a < b);
}

static bool has_room(const Layout *layout)
{
    return *layout->expanded <= INPUT_MAX_FILE_SIZE;
}

static void begin_merges(Layout *layout, unsigned row)
{
    if (row > layout->merged_to.row)
        layout->merged_to = (CellAddress){0};
    for (; layout->next_merge < layout->merges_end && layout->next_merge->first.row <= row && has_room(layout);) {
        Merge *merge = layout->next_merge++;
        unsigned last = MIN(merge->last.field, layout->width - 1);
        for (unsigned field = merge->first.field; merge->last.row >= row && field <= last; field++) {
            layout->merge_of_field[field] = merge;
            layout->merged_to =
                (CellAddress){MAX(layout->merged_to.row, merge->last.row), MAX(layout->merged_to.field, field)};
            ++*layout->expanded;
        }
    }
}

/* A merged cell may store a value that nobody sees, and that does not count. */
static SheetValue value_shown(const Layout *layout, CellAddress at, SheetValue stored)
{
    Merge *merge = layout->merge_of_field[at.field];
    if (!merge || merge->last.row < at.row)
        return stored;
    if (at.row == merge->first.row && at.field == merge->first.field)
        return merge->value = stored;
    if (merge->value.kind == KIND_BLANK)
        return merge->value;
    if (at.field > merge->first.field)
        return (SheetValue){"", KIND_MERGED_LEFT};
    return (SheetValue){merge->value.text, merge->value.kind | KIND_MERGED_UP};
}

static void write_value(Layout *layout, SheetValue value)
{
    size_t start = layout->text->len, length = strlen(value.text);
    g_string_append_len(g_string_append_c(layout->text, (char)value.kind), value.text, (gssize)length);
    for (char *at = layout->text->str + start; (at = strpbrk(at, "\t\r\n")); at++)
        *at = (char)(*at + SHEET_ESCAPE);
    *layout->expanded += length + 1;
}

/* Writes the row of `cell`, and returns the first cell after that row. */
static const FilledCell *write_row(Layout *layout, const FilledCell *cell, const FilledCell *end)
{
    begin_merges(layout, cell->at.row);
    for (CellAddress at = {cell->at.row, 0}; has_room(layout); at.field++) {
        bool has_more = cell < end && cell->at.row == at.row;
        if (!has_more && at.field > layout->merged_to.field)
            break;
        if (at.field)
            g_string_append_c(layout->text, '\t');
        ++*layout->expanded;
        SheetValue stored = has_more && cell->at.field == at.field ? cell++->value : (SheetValue){"", KIND_BLANK};
        SheetValue value = value_shown(layout, at, stored);
        if (value.kind != KIND_BLANK)
            write_value(layout, value);
    }
    return cell;
}

bool sheet_lay_out(Sheet *sheet, const GArray *cells, GArray *merges, size_t *expanded, GError **error)
{
    if (!cells->len)
        return fail(error, "the sheet is empty");
    g_array_sort(merges, compare_merges);
    g_autofree Merge **merge_of_field = g_new0(Merge *, RECORD_MOST_FIELDS);
    Layout layout = {sheet->text, expanded, .merge_of_field = merge_of_field};
    if (merges->len)
        layout.merges_end = (layout.next_merge = (Merge *)merges->data) + merges->len;
    const FilledCell *cell = (const FilledCell *)cells->data, *end = cell + cells->len;
    for (const FilledCell *each = cell; each < end; each++)
        layout.width = MAX(layout.width, each->at.field + 1);
    for (unsigned row = 1; cell < end && has_room(&layout); row++) {
        uint32_t start = sheet->text->len;
        g_array_append_val(sheet->row_starts, start);
        if (cell->at.row == row)
            cell = write_row(&layout, cell, end);
        g_string_append_c(sheet->text, '\n');
        *expanded += 1 + sizeof start;
    }
    return has_room(&layout) ||
           fail(error, "the workbook is larger than %zu MiB when it is unpacked", (size_t)INPUT_MAX_FILE_SIZE >> 20);
}
