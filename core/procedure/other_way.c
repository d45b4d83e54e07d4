#include "procedure/other_way.h"

#include "procedure/declarations.h"

static void add_assigned(Runner *runner, int row, const ProgramFile *file, GArray *slots)
{
    const Step *step = steps_get(runner->steps, row);
    for (size_t i = 0; step && step->values && i < step->values->assigned_count; i++) {
        int slot = declarations_find(file, step->values->assigned[i].name);
        if (slot >= 0)
            g_array_append_val(slots, slot);
    }
}

static GArray *slots_set_by(Runner *runner, int from, int end)
{
    const Instruction *rows = runner->program->rows;
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(int));
    for (int row = from; row < end; row++) {
        const ProgramFile *file = rows[row].file;
        Action action = rows[row].action;
        const GArray *returns = action == ACTION_CALL ? rows[rows[row].target].file->returns : NULL;
        for (guint i = 0; returns && i < returns->len; i++)
            add_assigned(runner, g_array_index(returns, int, i), file, slots);
        if (action == ACTION_FOR)
            g_array_append_vals(slots, rows[row].loop->slots, rows[row].loop->name_count);
        else if (action == ACTION_SET)
            add_assigned(runner, row, file, slots);
        else if (action == ACTION_ASK)
            g_array_append_vals(slots, &(int){declarations_find(file, rows[row].arguments)}, 1);
    }
    return slots;
}

static void values_free(void *values)
{
    g_string_free(values, TRUE);
}

OtherWay *other_way_from(Runner *runner, int from, int end)
{
    OtherWay *way = g_hash_table_new_full(NULL, NULL, NULL, values_free);
    g_autoptr(GArray) slots = slots_set_by(runner, from, end);
    for (guint i = 0; i < slots->len; i++) {
        int slot = g_array_index(slots, int, i);
        g_hash_table_insert(way, GINT_TO_POINTER(slot), doubt_values(runner, slot));
    }
    return way;
}

static bool reads_way(const StepValues *values, OtherWay *way)
{
    for (guint i = 0; i < values->references->len; i++) {
        const Reference *reference = values->references->pdata[i];
        if (g_hash_table_contains(way, GINT_TO_POINTER(reference->index)))
            return true;
    }
    return false;
}

/* The values of a `set` that can be worked out here, or NULL. In a loop, it may read what any round has set. */
static const StepValues *foreseeable_set(Runner *runner, OtherWay *way, int row, bool in_loop)
{
    const Step *step = runner->program->rows[row].action == ACTION_SET ? steps_get(runner->steps, row) : NULL;
    const StepValues *values = step ? step->values : NULL;
    return values && !values->readings.count && !values->reads_clock && !(in_loop && reads_way(values, way)) ? values
                                                                                                             : NULL;
}

static void follow_set(Runner *runner, OtherWay *way, const StepValues *values, bool is_sure)
{
    for (const NamedValue *value = values->assigned; value < values->assigned + values->assigned_count; value++) {
        const GString *before = g_hash_table_lookup(way, GINT_TO_POINTER(value->slot));
        GString *after = is_sure ? value_set_new() : g_string_new(before->str);
        doubt_add_results(runner, way, value->expression, after);
        g_hash_table_insert(way, GINT_TO_POINTER(value->slot), after);
    }
}

static void allow_any_values(Runner *runner, OtherWay *way, int row)
{
    g_autoptr(GArray) slots = slots_set_by(runner, row, row + 1);
    for (guint i = 0; i < slots->len; i++)
        g_hash_table_insert(way, GINT_TO_POINTER(g_array_index(slots, int, i)), g_string_new(VALUE_SET_ANY));
}

void other_way_follow(Runner *runner, OtherWay *way, int from, int end, int block)
{
    const Instruction *rows = runner->program->rows;
    int first_exit = program_find_exit(runner->program, from + (from == block), end), loops_end = 0;
    for (int row = from; row < end; row++) {
        loops_end = action_is_loop(rows[row].action) ? MAX(loops_end, rows[row].target) : loops_end;
        const StepValues *values = foreseeable_set(runner, way, row, row < loops_end);
        if (values)
            follow_set(runner, way, values, rows[row].block == block && row < first_exit);
        else
            allow_any_values(runner, way, row);
    }
}

void other_way_keep(Runner *runner, OtherWay *way, int depth)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, way);
    for (void *slot, *values; g_hash_table_iter_next(&each, &slot, &values);)
        doubt_add(runner, GPOINTER_TO_INT(slot), depth, ((GString *)values)->str);
}
