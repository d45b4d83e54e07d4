#include "input/cell.h"

#include "input/keywords.h"
#include "input/sheet.h"
#include "input/text.h"

#include <string.h>

enum { LONGEST_QUOTE = 200 };

bool cell_fault(Cell cell, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(translate(format), values);
    va_end(values);

    size_t shown = strnlen(cell.text, LONGEST_QUOTE);
    while (shown && (cell.text[shown] & 0xC0) == 0x80)
        shown--;
    CellName name = cell_name(cell);
    const char *after_name = name.text[0] ? ": " : "";
    if (cell_given(cell) && !cell_is_secret(cell))
        input_fault(cell.input, cell.place, "%s%s%s '%.*s%s': %s", name.text, after_name, cell.column, (int)shown,
                    cell.text, cell.text[shown] ? "..." : "", message);
    else
        input_fault(cell.input, cell.place, "%s%s%s: %s", name.text, after_name, cell.column, message);
    return false;
}

bool cell_require(Cell cell)
{
    return cell_given(cell) || cell_fault(cell, "a value is needed");
}

const char *cell_keep(Cell cell)
{
    return input_keep(cell.input, cell.text);
}

int cell_find_keyword(Cell cell, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (keyword_matches(cell.text, words[i]))
            return i;
    return -1;
}

bool cell_keyword(Cell cell, const char *const *words, int *index)
{
    if (!cell_given(cell))
        return true;
    int found = cell_find_keyword(cell, words);
    if (found < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)words);
        return cell_fault(cell, "not one of %s%s", choices, hint_among_words(cell.input, cell.text, words));
    }
    *index = found;
    return true;
}

bool cell_find_yes_no(Cell cell, bool *value)
{
    static const char *const NO_THEN_YES[] = {"no", "yes", "n", "y", "false", "true", "0", "1", NULL};
    int found = cell_find_keyword(cell, NO_THEN_YES);
    if (found >= 0)
        *value = found % 2;
    return found >= 0;
}

bool cell_yes_no(Cell cell, bool *value)
{
    return !cell_given(cell) || cell_find_yes_no(cell, value) || cell_fault(cell, "write yes or no");
}
