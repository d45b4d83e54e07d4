#include "procedure/requirements.h"

static bool has_item(const GString *list, const char *item)
{
    size_t length = strlen(item);
    for (const char *at = list->str; (at = strstr(at, item)); at++)
        if ((at == list->str || at[-1] == '|') && (!at[length] || at[length] == '|'))
            return true;
    return false;
}

static void add_own(GString *list, const Instruction *instruction, const Evaluation *evaluation)
{
    if (!instruction->requirement || !*instruction->requirement)
        return;
    const char *text = evaluation
                           ? expression_fill(instruction->computed_requirement, instruction->requirement, evaluation)
                           : instruction->requirement;
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "｜", "|", 0);
    g_auto(GStrv) items = g_strsplit(plain->str, "|", -1);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) && !has_item(list, *item))
            g_string_append(list->len ? g_string_append_c(list, '|') : list, *item);
}

void requirements_add(GString *list, const Program *program, int row, const Evaluation *evaluation)
{
    if (!program->has_requirement)
        return;
    add_own(list, &program->rows[program->rows[row].case_row], evaluation);
    for (; row; row = program->rows[row].block)
        add_own(list, &program->rows[row], evaluation);
}

void requirements_add_calls(GString *list, const Program *program, const Position *position,
                            const Evaluation *evaluation)
{
    for (const Frame *frame = position->frames; frame < position->frames + position->depth; frame++)
        if (program->rows[frame->row].action == ACTION_CALL)
            requirements_add(list, program, frame->row, evaluation);
}
