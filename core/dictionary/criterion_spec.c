#include "dictionary/criterion_spec.h"

#include "input/keywords.h"
#include "input/text.h"

/* One cell may hold both the method and the value, as 不小于5 and >=5 do. Without a parameter, a value may be the text
 * of a prompt. */
static void split_comparison(CriterionSpec *spec)
{
    const char *both = !*spec->value ? spec->method : !*spec->method && *spec->parameter ? spec->value : "";
    const char *rest = NULL, *method = keyword_comparison_at(both, &rest);
    if (!method)
        return;
    while (*rest && text_is_space(rest))
        rest = g_utf8_next_char(rest);
    spec->method = method;
    spec->value = rest;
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
    const char *comparison = keyword_comparison(spec->method);
    spec->method = comparison ? comparison : spec->method;
    split_comparison(spec);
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
