#include "input/titles.h"

#include <string.h>

enum { SAMPLED_ROWS = 1000, FEWEST_CELLS = 3 };
enum { FORM_BLANK = 1, FORM_NUMBER = 2, FORM_WORD = 4, FORM_WORDS = 8 };

static unsigned form_of(const Records *records, size_t field)
{
    const char *text = field < records->count ? records->fields[field] : "";
    if (!text[0])
        return FORM_BLANK;
    if (cell_is_numeric((Cell){.text = text}))
        return FORM_NUMBER;
    return strchr(text, ' ') ? FORM_WORDS : FORM_WORD;
}

static size_t count_filled(const Records *records)
{
    size_t filled = 0;
    for (size_t i = 0; i < records->count; i++)
        filled += records->fields[i][0] != '\0';
    return filled;
}

/* Notes the forms that each field takes in the next rows. False if there are none. */
static bool sample_rows(Records *records, const TableLayout *layout, uint8_t *forms)
{
    bool has_rows = false;
    for (int read = 0; read < SAMPLED_ROWS && records_next(records, G_MAXUINT) == RECORD_READ; read++) {
        if (!count_filled(records))
            continue;
        has_rows = true;
        for (size_t i = 0; i < layout->field_count; i++)
            forms[i] |= form_of(records, i);
    }
    return has_rows;
}

/* Sorting puts like rows together, so a column that is blank in some rows below may hold anything above. */
static bool fits_rows(const Records *records, const TableLayout *layout, const Row *row, const uint8_t *forms)
{
    for (size_t i = 0; i < layout->field_count; i++) {
        int column = layout->column_of_field[i];
        bool is_free = column < 0 || forms[i] & FORM_BLANK || g_str_equal(row->columns[column].name, "description");
        if (!is_free && !(forms[i] & form_of(records, i)))
            return false;
    }
    return true;
}

void titles_check(Records *records, const TableLayout *layout, const Row *row)
{
    unsigned header_line = records->line;
    if (header_line == 1)
        return;
    size_t width = count_filled(records);
    g_autofree uint8_t *forms = g_new0(uint8_t, layout->field_count);
    bool has_rows = sample_rows(records, layout, forms);
    size_t offset = 0;
    for (unsigned line = 1; line < header_line; line++) {
        records_seek(records, offset, line, layout->separator);
        size_t filled = records_next(records, header_line - line) == RECORD_READ ? count_filled(records) : 0;
        bool is_full = filled >= FEWEST_CELLS && 2 * filled >= width;
        bool may_be_row = filled >= CLAMP(width, 2, FEWEST_CELLS) && records->count <= layout->field_count;
        Place place = {row->place.file, line};
        if (may_be_row && (has_rows ? fits_rows(records, layout, row, forms) : is_full))
            input_fault(row->input, place,
                        "this looks like a row, but the header is on line %u; if the sheet was sorted, move the "
                        "header back to the top, and if this is a title, put it in one cell",
                        header_line);
        else if (is_full)
            input_warning(row->input, place, "skipped as a title: the header is on line %u", header_line);
        offset += records_line_length(layout->text + offset);
    }
}
