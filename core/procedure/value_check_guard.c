/* A guard row watches one thing at a time. Met again with other names, it would drop the first without a word. */
#include "procedure/value_check_private.h"

GArray *check_find_named_guards(const Program *program)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(int));
    for (int row = 1; program->has_template && row <= program->count; row++)
        if (program->rows[row].action == ACTION_GUARD && program->rows[row].template_count)
            g_array_append_val(rows, row);
    return rows;
}

static const Step **in_force(const ValueCheck *check, const KnownValues *known, guint index)
{
    return &known->slots[check->program->variable_count + index].guard;
}

void check_guard(ValueCheck *check, int row, const Step *step)
{
    const Instruction *instruction = &check->program->rows[row];
    for (guint i = 0; i < check->named_guards->len; i++) {
        if (g_array_index(check->named_guards, int, i) != row)
            continue;
        const Step **before = in_force(check, &check->now, i);
        if (*before && *before != step && g_hash_table_add(check->faulty, (void *)instruction))
            input_fault(check->setup.input, instruction->place,
                        "this guard is met again with another parameter, and would stop watching the first: write a "
                        "guard row for each, or unguard it before it is met again");
        *before = step;
    }
}

void check_unguard(ValueCheck *check, int row)
{
    for (guint i = 0; check->now.slots && i < check->named_guards->len; i++)
        if (program_ends_guard(check->program, row, g_array_index(check->named_guards, int, i)))
            *in_force(check, &check->now, i) = NULL;
}

void check_copy_guards(const ValueCheck *check, KnownValues *to)
{
    for (guint i = 0; check->now.slots && to->slots && i < check->named_guards->len; i++)
        *in_force(check, to, i) = *in_force(check, &check->now, i);
}
