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

/* What a field holds in the rows below the header. */
typedef struct {
    unsigned forms;
    GHashTable *texts; /* NULL for a field of free text */
} Sample;

static void sample_clear(void *sample)
{
    g_clear_pointer(&((Sample *)sample)->texts, g_hash_table_unref);
}

/* One Sample for each field; NULL if no row follows. */
static GArray *sample_rows(Records *records, const TableLayout *layout, const Row *row)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, TRUE, sizeof(Sample));
    g_array_set_clear_func(samples, sample_clear);
    Sample *of_field = (Sample *)g_array_set_size(samples, layout->field_count)->data;
    for (size_t i = 0; i < layout->field_count; i++) {
        int column = layout->column_of_field[i];
        if (column >= 0 && !g_str_equal(row->columns[column].name, "description"))
            of_field[i].texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    bool has_rows = false;
    for (int read = 0; read < SAMPLED_ROWS && records_next(records, G_MAXUINT) == RECORD_READ; read++) {
        if (!count_filled(records))
            continue;
        has_rows = true;
        for (size_t i = 0; i < layout->field_count; i++) {
            of_field[i].forms |= form_of(records, i);
            if (of_field[i].texts && i < records->count)
                g_hash_table_add(of_field[i].texts, g_strdup(records->fields[i]));
        }
    }
    return has_rows ? g_steal_pointer(&samples) : NULL;
}

/* No cell may be unlike those below it, and one must be a number among numbers, or the same as one of them. */
static bool fits_rows(const Records *records, const GArray *samples)
{
    bool is_alike = false;
    for (size_t i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        if (!sample->texts)
            continue;
        unsigned form = form_of(records, i);
        /* Sorting puts like rows together, so a column that is often blank may be filled only above. */
        if (!(sample->forms & form) && (form == FORM_WORDS || !(sample->forms & FORM_BLANK)))
            return false;
        is_alike |= sample->forms & form & FORM_NUMBER ||
                    (form != FORM_BLANK && g_hash_table_contains(sample->texts, records->fields[i]));
    }
    return is_alike;
}

void titles_check(Records *records, const TableLayout *layout, const Row *row)
{
    unsigned header_line = records->line;
    if (header_line == 1)
        return;
    size_t width = count_filled(records);
    g_autoptr(GArray) samples = sample_rows(records, layout, row);
    size_t offset = 0;
    for (unsigned line = 1; line < header_line; line++) {
        records_seek(records, offset, line, layout->separator);
        size_t filled = records_next(records, header_line - line) == RECORD_READ ? count_filled(records) : 0;
        bool is_full = filled >= FEWEST_CELLS && 2 * filled >= width;
        bool may_be_row = filled >= CLAMP(width, 2, FEWEST_CELLS) && records->count <= layout->field_count;
        Place place = {row->place.file, line};
        if (may_be_row && (samples ? fits_rows(records, samples) : is_full))
            input_fault(row->input, place,
                        "this looks like a row, but the header is on line %u; if the sheet was sorted, move the "
                        "header back to the top, and if this is a title, put it in one cell",
                        header_line);
        else if (is_full)
            input_warning(row->input, place, "skipped as a title: the header is on line %u", header_line);
        offset += records_line_length(layout->text + offset);
    }
}
