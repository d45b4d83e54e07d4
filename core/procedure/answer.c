#include "procedure/answer.h"

#include "input/text.h"
#include "procedure/declarations.h"

bool answer_is_number(const Program *program, const Instruction *ask)
{
    int slot = declarations_find(ask->file, ask->arguments);
    if (*ask->unit || (slot >= 0 && program->variables[slot].is_number))
        return true;
    const CriterionSpec *spec = ask->criterion_count ? &ask->criteria[0].spec : NULL;
    if (!spec || spec->parameter[0] != '$' || !g_str_equal(spec->parameter + 1, ask->arguments))
        return false;
    g_auto(CellList) parts = {0};
    Cell value = CRITERION_CELL(NULL, spec, value);
    return cell_find_keyword(CRITERION_CELL(NULL, spec, method), METHOD_NAMES) > METHOD_NE || *spec->tolerance ||
           cell_is_numeric(value) || criterion_split_tolerance(value, &parts);
}

bool answer_read(const Program *program, const Instruction *ask, const char *text, Scratch *scratch, Datum *datum)
{
    char *typed = scratch_own(scratch, text_compose(text));
    size_t length = strlen(typed = text_trim(typed, strlen(typed)));
    /* 0x1A is not 0x1 A. */
    if (*ask->unit && g_str_has_suffix(typed, ask->unit) && !cell_is_numeric((Cell){.text = typed}))
        typed = text_trim(typed, length - strlen(ask->unit));
    g_autoptr(Input) faults = input_new();
    Cell cell = {faults, NOWHERE, "", typed, false};
    cell.decimal_comma = cell_decimal_mark(cell) == ',';
    *datum = (Datum){value_text(typed, strlen(typed)), typed, .lasting = false};
    return (cell_is_numeric(cell) && cell_value(cell, false, &datum->value)) || !answer_is_number(program, ask);
}
