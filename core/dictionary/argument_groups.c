#include "dictionary/argument_groups.h"

#include "dictionary/argument_value.h"
#include "dictionary/commands.h"

#include <string.h>

enum { MOST_DEPTH = 8 };

/* The group that a group stands in. A group goes by the index of its counter. */
static int outer_group(const Arguments *arguments, int group)
{
    return group < 0 ? GROUP_NONE : arguments->items[group].group;
}

static bool is_in_group(const Arguments *arguments, const Argument *argument, int group)
{
    int each = argument->group;
    while (each != group && each != GROUP_NONE)
        each = outer_group(arguments, each);
    return each == group;
}

static int depth_of(const Arguments *arguments, const Argument *argument)
{
    int depth = 0;
    for (int group = argument->group; group != GROUP_NONE; group = outer_group(arguments, group))
        depth++;
    return depth;
}

bool argument_is_within(const Arguments *arguments, const Argument *inner, const Argument *outer)
{
    return is_in_group(arguments, inner, outer->group);
}

static int64_t end_of(const Argument *argument)
{
    return (int64_t)argument->field.bit_offset + argument->field.bit_length;
}

/* `begun` holds the groups that have a row already. */
static bool join_group(Arguments *arguments, Argument *argument, GHashTable *by_name, Cell cell, GHashTable *begun)
{
    bool is_free = command_name_is_common(cell.text);
    const Argument *counter = is_free ? NULL : g_hash_table_lookup(by_name, cell.text);
    if (!is_free && (!counter || counter >= argument))
        return cell_fault(cell, "write the name of an argument above this row that counts the rounds, or *");
    if (counter && counter->faulty)
        return false;
    if (counter && (!field_is_integer(&counter->field) || counter->formula_text || counter->fixed))
        return cell_fault(cell, "a counter must be an integer that is neither computed nor fixed");
    if (counter && depth_of(arguments, counter) >= MOST_DEPTH)
        return cell_fault(cell, "groups nest at most %d deep", MOST_DEPTH);
    int group = counter ? (int)(counter - arguments->items) : GROUP_UNCOUNTED;
    int around = g_hash_table_add(begun, GINT_TO_POINTER(group)) ? outer_group(arguments, group) : group;
    if (argument > arguments->items && !is_in_group(arguments, argument - 1, around))
        return cell_fault(cell, "the rows of a group must stand together");
    argument->group = group;
    return true;
}

void argument_groups_settle(Arguments *arguments, GHashTable *by_name, Input *input, size_t size)
{
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
    const Argument *first = NULL;
    bool moves = false;
    int64_t end = 8 * (int64_t)size;
    for (Argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        Cell cell = {input, argument->place, "count", argument->counter, false};
        if (cell.text && !argument->faulty)
            argument->faulty = arguments->text ? !cell_fault(cell, "an argument of a text cannot repeat")
                                               : !join_group(arguments, argument, by_name, cell, begun);
        if (argument->faulty)
            continue;
        first = first || argument->group == GROUP_NONE ? first : argument;
        argument->moves = moves |= first && argument->group != first->group;
        if (first && argument->field.bit_offset < end)
            input_fault(input, argument->place,
                        "argument '%s': from the first row with a count on, each must start after the command's data "
                        "and after all rows above it",
                        argument->name);
        end = MAX(end, end_of(argument));
    }
    arguments->repeats = first;
}

typedef struct {
    const Arguments *rows;
    const char *command;
    Cell cell;
    GHashTable *given;  /* from a name with all its indexes to its Cell */
    GHashTable *wanted; /* from a counter's such name to the rounds that the given names need */
    GArray *items;
    int64_t *rounds; /* by a counter's row, for the round at hand */
    int64_t cursor;
    unsigned open;
} Unroller;

/* The row that a name such as gain[2][0] means, with its indexes. They are 0 for a bare name. -1 if there is none. */
static int read_indexes(const Arguments *rows, const char *name, guint64 *indexes)
{
    g_autofree char *stem = g_strdup(name);
    guint64 found[MOST_DEPTH];
    for (int count = 0;; count++) {
        int row = arguments_find(rows, stem);
        if (row >= 0 && (!count || depth_of(rows, &rows->items[row]) == count)) {
            for (int i = 0; i < count; i++)
                indexes[i] = found[count - 1 - i];
            return row;
        }
        char *open = strrchr(stem, '[');
        if (count == MOST_DEPTH || !open || !g_str_has_suffix(open, "]"))
            return -1;
        *open = open[strlen(open) - 1] = '\0';
        if (!g_ascii_string_to_unsigned(open + 1, 10, 0, ARGUMENTS_MOST, &found[count], NULL))
            return -1;
    }
}

static char *indexed_name(const char *name, const guint64 *indexes, int count)
{
    GString *text = g_string_new(name);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "[%u]", (unsigned)indexes[i]);
    return g_string_free(text, FALSE);
}

static void note_given(Unroller *unroller, const char *name, const Cell *value)
{
    const Arguments *rows = unroller->rows;
    guint64 indexes[MOST_DEPTH] = {0};
    int row = read_indexes(rows, name, indexes);
    if (row < 0)
        return;
    int depth = depth_of(rows, &rows->items[row]);
    g_hash_table_insert(unroller->given, indexed_name(rows->items[row].name, indexes, depth), (Cell *)value);
    for (int group = rows->items[row].group; depth--; group = outer_group(rows, group)) {
        char *counter = indexed_name(group < 0 ? "" : rows->items[group].name, indexes, depth);
        guint known = GPOINTER_TO_UINT(g_hash_table_lookup(unroller->wanted, counter));
        g_hash_table_insert(unroller->wanted, counter, GUINT_TO_POINTER(MAX(known, indexes[depth] + 1)));
    }
}

/* What the step says; else what its values need; else the default. */
static bool count_rounds(const Unroller *unroller, Argument *counter, int64_t *rounds)
{
    const Cell *given = g_hash_table_lookup(unroller->given, counter->name);
    *rounds = GPOINTER_TO_UINT(g_hash_table_lookup(unroller->wanted, counter->name));
    if (given && !cell_is_numeric(*given))
        return cell_fault(unroller->cell, "%s counts the rounds of a group, so it takes a plain number", counter->name);
    if (given)
        return cell_integer(*given, 0, ARGUMENTS_MOST, rounds);
    if (*rounds) {
        g_autofree char *text = value_to_text(value_integer(*rounds));
        g_autofree char *column = g_strdup_printf("%s: %s", unroller->cell.column, counter->name);
        Cell derived = cell_with(unroller->cell, text);
        derived.column = column;
        ArgumentValue out = {&counter->fallback, &counter->fallback_raw, &counter->fallback_failure};
        return argument_read_value(counter, derived, true, NULL, out, &counter->formula);
    }
    Wide whole = 0;
    Value number = counter->fallback.kind == VALUE_TEXT ? counter->fallback_raw : counter->fallback;
    if (number.kind != VALUE_NONE && (!value_to_integer(number, &whole) || whole < 0 || whole > ARGUMENTS_MOST))
        return cell_fault(unroller->cell, "the default of %s is no number of rounds", counter->name);
    *rounds = (int64_t)whole;
    return true;
}

static bool add_value(Unroller *unroller, size_t row, const char *suffix)
{
    Argument item = unroller->rows->items[row];
    g_autofree char *name = g_strconcat(item.name, suffix, NULL);
    item.name = input_keep(unroller->cell.input, name);
    item.round = item.name + strlen(name) - strlen(suffix);
    item.field.bit_offset = unroller->cursor;
    item.open_before = item.moves || item.group != GROUP_NONE ? unroller->open : item.open_before;
    unroller->cursor += item.field.bit_length;
    unroller->open += !item.field.bit_length;
    if (unroller->items->len > ARGUMENTS_MOST || unroller->cursor > 8 * (int64_t)ARGUMENTS_MAX_END ||
        unroller->open > ARGUMENTS_MOST_OPEN)
        return cell_fault(unroller->cell, "%s would have more than %d values, %d without a length, or 1 MiB",
                          unroller->command, ARGUMENTS_MOST, ARGUMENTS_MOST_OPEN);
    const char *column = NULL, *why = field_fault(&item.field, &column);
    if (why)
        return cell_fault(unroller->cell, "%s: %s", item.name, why);
    if (unroller->rounds[row] >= 0 && !count_rounds(unroller, &item, &unroller->rounds[row]))
        return false;
    if (suffix[strspn(suffix, "[0]")])
        g_array_append_val(unroller->items, item);
    else
        g_array_index(unroller->items, Argument, row) = item;
    return true;
}

/* One round of the rows from `from` to before `to`, which are those of `group`. */
static bool add_round(Unroller *unroller, size_t from, size_t to, int group, const char *suffix)
{
    const Arguments *rows = unroller->rows;
    for (size_t row = from, next; row < to; row = next) {
        unroller->cursor += row > from ? rows->items[row].field.bit_offset - end_of(&rows->items[row - 1]) : 0;
        next = row + 1;
        int inner = rows->items[row].group;
        if (inner == group) {
            if (!add_value(unroller, row, suffix))
                return false;
            continue;
        }
        while (next < to && is_in_group(rows, &rows->items[next], inner))
            next++;
        int64_t rounds =
            inner < 0 ? GPOINTER_TO_UINT(g_hash_table_lookup(unroller->wanted, "")) : unroller->rounds[inner];
        for (int64_t round = 0; round < rounds; round++) {
            g_autofree char *longer = g_strdup_printf("%s[%d]", suffix, (int)round);
            if (!add_round(unroller, row, next, inner, longer))
                return false;
        }
    }
    return true;
}

const Arguments *argument_groups_unroll(const Arguments *rows, const char *command, Cell cell, const CellList *pairs)
{
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) items =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Argument)), rows->items, rows->count);
    g_autofree int64_t *rounds = g_new(int64_t, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].faulty)
            return NULL;
        g_array_index(items, Argument, i).absent = true;
        rounds[i] = -1;
        if (rows->items[i].group >= 0)
            rounds[rows->items[i].group] = 0;
    }
    Unroller unroller = {rows, command, cell, given, wanted, items, rounds, rows->items[0].field.bit_offset, 0};
    for (size_t i = 0; i < pairs->count; i++)
        note_given(&unroller, pairs->names[i], &pairs->items[i]);
    if (!add_round(&unroller, 0, rows->count, GROUP_NONE, ""))
        return NULL;
    Arguments *unrolled = input_own(cell.input, g_new0(Arguments, 1), g_free);
    unrolled->count = items->len;
    unrolled->items = input_own(cell.input, g_array_steal(items, NULL), g_free);
    return unrolled;
}

size_t argument_in_round(const Arguments *unrolled, size_t row, const Argument *reader)
{
    const Argument *first = &unrolled->items[row];
    if (first->group == GROUP_NONE)
        return row;
    const char *end = reader->round;
    for (int depth = depth_of(unrolled, first); depth--;)
        end = strchr(end, ']') + 1;
    g_autofree char *name = g_strdup_printf("%.*s%.*s", (int)(first->round - first->name), first->name,
                                            (int)(end - reader->round), reader->round);
    return arguments_find(unrolled, name);
}
