#include "dictionary/criterion_spec.h"

#include "input/text.h"

/* The method that a sign such as >= stands for, or else the text. */
static const char *method_spelt(const char *text)
{
    static const char *const SIGNS[][2] = {
        {"=", "eq"}, {"==", "eq"}, {"!=", "ne"}, {"<>", "ne"}, {"~=", "ne"}, {"≠", "ne"},
        {">", "gt"}, {"<", "lt"},  {">=", "ge"}, {"=>", "ge"}, {"≥", "ge"},  {"≧", "ge"},
        {"⩾", "ge"}, {"<=", "le"}, {"=<", "le"}, {"≤", "le"},  {"≦", "le"},  {"⩽", "le"},
    };
    char ascii[3] = "";
    if (*text && !g_ascii_isalpha(*text) && g_utf8_strlen(text, -1) <= 2) {
        ascii[0] = text_ascii(text);
        ascii[1] = text_ascii(g_utf8_next_char(text));
    }
    for (size_t i = 0; *ascii && i < G_N_ELEMENTS(SIGNS); i++)
        if (g_str_equal(ascii, SIGNS[i][0]) || g_str_equal(text, SIGNS[i][0]))
            return SIGNS[i][1];
    return text;
}

bool criterion_spec_read(const Row *row, int first_column, CriterionSpec *spec)
{
    const char **texts[CRITERION_COLUMN_COUNT] = {&spec->parameter, &spec->method, &spec->value, &spec->tolerance,
                                                  &spec->when};
    bool given = false;
    for (int i = 0; i < CRITERION_COLUMN_COUNT; i++) {
        Cell cell = row_cell(row, first_column + i);
        *texts[i] = cell_keep(cell);
        given |= cell_given(cell);
    }
    spec->method = method_spelt(spec->method);
    spec->place = row->place;
    spec->decimal_comma = row->decimal_comma;
    return given;
}

bool criterion_split_tolerance(Cell value, CellList *parts)
{
    static const char *const MARKS[] = {"±", "+/-", "+-", "＋／－", "＋－", NULL};
    return cell_split(value, MARKS, parts);
}

bool criterion_split_bounds(Cell value, CellList *bounds)
{
    static const char *const MARKS[] = {"...", "..", "…", "~", "～", "〜", NULL};
    if (!cell_list(value, bounds))
        return false;
    if (bounds->count == 1)
        cell_split(value, MARKS, bounds);
    return (bounds->count == 2 && cell_given(bounds->items[0]) && cell_given(bounds->items[1])) ||
           cell_fault(value, "between takes low|high, or low..high");
}
