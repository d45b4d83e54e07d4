#include "procedure/other_way.h"

#include "procedure/declarations.h"

static void add_assigned(Runner *runner, int row, const ProgramFile *file, GHashTable *slots)
{
    const Step *step = steps_get(runner->steps, row);
    for (size_t i = 0; step && step->values && i < step->values->assigned_count; i++) {
        int slot = declarations_find(file, step->values->assigned[i].name);
        if (slot >= 0)
            g_hash_table_add(slots, GINT_TO_POINTER(slot));
    }
}

GHashTable *other_way_slots(Runner *runner, int from, int end)
{
    const Instruction *rows = runner->program->rows;
    GHashTable *slots = g_hash_table_new(NULL, NULL);
    for (int row = from; row < end; row++) {
        const ProgramFile *file = rows[row].file;
        Action action = rows[row].action;
        const GArray *returns = action == ACTION_CALL ? rows[rows[row].target].file->returns : NULL;
        for (guint i = 0; returns && i < returns->len; i++)
            add_assigned(runner, g_array_index(returns, int, i), file, slots);
        for (size_t i = 0; action == ACTION_FOR && i < rows[row].loop->name_count; i++)
            g_hash_table_add(slots, GINT_TO_POINTER(rows[row].loop->slots[i]));
        if (action == ACTION_SET)
            add_assigned(runner, row, file, slots);
        else if (action == ACTION_ASK)
            g_hash_table_add(slots, GINT_TO_POINTER(declarations_find(file, rows[row].arguments)));
    }
    return slots;
}

static void values_free(void *values)
{
    g_string_free(values, TRUE);
}

/* Gives the slots that the rows can set their present values, or any. */
static void fill(Runner *runner, OtherWay *way, int from, int end, bool with_any)
{
    g_autoptr(GHashTable) slots = other_way_slots(runner, from, end);
    GHashTableIter each;
    g_hash_table_iter_init(&each, slots);
    for (void *slot; g_hash_table_iter_next(&each, &slot, NULL);)
        g_hash_table_insert(way, slot,
                            with_any ? g_string_new(VALUE_SET_ANY) : doubt_values(runner, GPOINTER_TO_INT(slot)));
}

OtherWay *other_way_from(Runner *runner, int from, int end)
{
    OtherWay *way = g_hash_table_new_full(NULL, NULL, NULL, values_free);
    fill(runner, way, from, end, false);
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
            fill(runner, way, row, row + 1, true);
    }
}

void other_way_keep(Runner *runner, OtherWay *way, int depth)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, way);
    for (void *slot, *values; g_hash_table_iter_next(&each, &slot, &values);)
        doubt_add(runner, GPOINTER_TO_INT(slot), depth, ((GString *)values)->str);
}
