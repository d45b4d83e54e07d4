#include "procedure/loop.h"

#include "input/table.h"
#include "input/text.h"

#include <math.h>

/* In the order of LoopKind, from LOOP_RANGE on. */
static const char *const FORMS[] = {"range", "rows", "chunks", NULL};

static void add_name(Input *input, GPtrArray *names, const char *variable, const char *part)
{
    g_ptr_array_add(names, input_own(input, g_strjoin(".", variable, part, NULL), g_free));
}

/* A spreadsheet's sum would run as one more round. */
static void refuse_total(const Row *row, size_t count)
{
    static const char *const WORDS[] = {"total",   "totals", "subtotal", "grand_total", "sum",
                                        "average", "合计",   "总计",     "小计",        NULL};
    size_t first = 0;
    while (first + 1 < count && !cell_given(row_cell(row, (int)first)))
        first++;
    Cell cell = row_cell(row, (int)first);
    g_autofree char *word = g_strndup(cell.text, strcspn(cell.text, ":"));
    if (g_strv_contains(WORDS, word) || cell_find_keyword(cell_with(cell, word), WORDS) >= 0)
        cell_fault(cell, "this looks like a row of totals: delete it, or put the word in double quotes to run it");
}

static void read_table(Loop *loop, Cell file, const char *variable, GPtrArray *names)
{
    Input *input = file.input;
    size_t faults = input_fault_count(input), count = 0;
    g_autoptr(Table) table = table_open_any(input, file.place, input_path(input, file.place, file.text));
    const Column *columns = table ? table_columns(table, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        add_name(input, names, variable, columns[i].name);
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(Datum));
    for (const Row *row; (row = table_next(table)); loop->row_count++) {
        refuse_total(row, count);
        for (size_t i = 0; i < count; i++) {
            Datum datum = {0};
            expression_read_literal(row_cell(row, (int)i), &datum);
            g_array_append_val(cells, datum);
        }
    }
    if (table && !loop->row_count)
        cell_fault(file, "this table has no rows");
    loop->cells = input_own(input, g_array_steal(cells, NULL), g_free);
    loop->sound = input_fault_count(input) == faults;
}

static LoopKind kind_of(Cell value, CellList *call)
{
    size_t length = strcspn(value.text, "(\xEF");
    g_autofree char *word = g_strndup(value.text, length);
    int form = value.text[length] ? cell_find_keyword(cell_with(value, g_strchomp(word)), FORMS) : -1;
    return form >= 0 && cell_call(value, call) ? LOOP_RANGE + form : LOOP_LIST;
}

Loop *loop_declare(Cell variable, Cell value)
{
    Input *input = value.input;
    Loop *loop = input_own(input, g_new0(Loop, 1), g_free);
    g_auto(CellList) call = {0};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    loop->sound = cell_given(value);
    loop->kind = cell_given(variable) ? kind_of(value, &call) : LOOP_COUNT;
    if (loop->kind == LOOP_ROWS && (loop->sound = cell_require(call.items[1])))
        read_table(loop, call.items[1], variable.text, names);
    else if (loop->kind != LOOP_COUNT)
        add_name(input, names, variable.text, NULL);
    if (loop->kind == LOOP_CHUNKS)
        add_name(input, names, variable.text, "offset");
    loop->name_count = names->len;
    loop->names = input_own(input, g_ptr_array_steal(names, NULL), g_free);
    loop->slots = input_own(input, g_new0(int, loop->name_count + 1), g_free);
    return loop;
}

static const Expression *read_part(const Loop *loop, size_t index, Cell cell, const ExpressionNames *names)
{
    const Expression *part = NULL;
    if (loop->kind == LOOP_CHUNKS && index == 0) {
        g_autofree char *file = g_strdup_printf("file(%s)", cell.text);
        if (expression_read(cell, DATUM_BYTES, names, &part) && !part)
            expression_read(cell_with(cell, file), DATUM_BYTES, names, &part);
    } else {
        part = expression_read_any(cell, false, names);
    }
    if (!(expression_reads(part) & REFERENCE_NOW))
        return part;
    cell_fault(cell, "a loop cannot follow the clock: read it with set first");
    return NULL;
}

void loop_read(Loop *loop, Cell value, const ExpressionNames *names)
{
    g_auto(CellList) call = {0}, items = {0};
    if (!loop->sound || loop->kind == LOOP_ROWS)
        return;
    loop->sound =
        (loop->kind <= LOOP_LIST || cell_call(value, &call)) && cell_list(call.count ? call.items[1] : value, &items);
    if (loop->sound && loop->kind == LOOP_RANGE && items.count != 2 && items.count != 3)
        loop->sound = cell_fault(value, "write range(first|last) or range(first|last|step)");
    if (loop->sound && loop->kind == LOOP_CHUNKS && items.count != 2)
        loop->sound = cell_fault(value, "write chunks(FILE|BYTES)");
    if (loop->sound && loop->kind == LOOP_COUNT && items.count != 1)
        loop->sound = cell_fault(value, "repeat takes one number; for a list, use for");
    loop->part_count = loop->sound ? items.count : 0;
    loop->parts = input_own(value.input, g_new0(const Expression *, items.count + 1), g_free);
    for (size_t i = 0; i < loop->part_count; i++)
        loop->sound &= (loop->parts[i] = read_part(loop, i, items.items[i], names)) != NULL;
}

void loop_list_references(const Loop *loop, GPtrArray *references)
{
    for (size_t i = 0; i < loop->part_count; i++)
        expression_list_references(loop->parts[i], references);
}

/* For all but a list and a table. A range's step is 1 unless it is given. */
static bool evaluate_parts(const Loop *loop, const Evaluation *evaluation, Datum parts[3], GError **error)
{
    parts[2] = (Datum){.value = value_integer(1)};
    for (size_t i = 0; i < loop->part_count; i++) {
        Datum given;
        bool is_data = loop->kind == LOOP_CHUNKS && i == 0;
        if (!expression_evaluate(loop->parts[i], evaluation, &given, error))
            return false;
        parts[i] = (Datum){.lasting = given.lasting && given.value.kind == VALUE_BYTES};
        if (!datum_as(given, is_data ? DATUM_BYTES : DATUM_NUMBER, evaluation->scratch, &parts[i].value, error))
            return false;
    }
    return true;
}

static bool count_range(const Datum parts[3], Wide *rounds, GError **error)
{
    Value span = value_subtract(parts[1].value, parts[0].value), steps = value_divide(span, parts[2].value);
    if (value_is_nan(steps))
        return fail(error, "a range cannot have a step of 0");
    /* As a double, a number just under a whole one would round up to it. */
    *rounds = (Wide)floor(CLAMP(value_to_double(steps), -1, 0x1p40));
    *rounds += value_compare(value_integer(*rounds), steps) != ORDER_GREATER;
    *rounds = MAX(*rounds, 0);
    return true;
}

bool loop_count_rounds(const Loop *loop, const Evaluation *evaluation, int64_t *rounds, GError **error)
{
    Datum parts[3] = {0};
    Wide count = loop->kind == LOOP_ROWS ? loop->row_count : loop->part_count;
    for (size_t i = 0; loop->kind == LOOP_LIST && i < loop->part_count; i++)
        if (!expression_evaluate(loop->parts[i], evaluation, parts, error))
            return false;
    if (loop->kind != LOOP_LIST && loop->kind != LOOP_ROWS && !evaluate_parts(loop, evaluation, parts, error))
        return false;
    if (loop->kind == LOOP_RANGE && !count_range(parts, &count, error))
        return false;
    if (loop->kind == LOOP_COUNT && (!value_to_integer(parts[0].value, &count) || count < 0))
        return fail(error, "the number of rounds must be whole, and not negative");
    if (loop->kind == LOOP_CHUNKS && (!value_to_integer(parts[1].value, &count) || count < 1))
        return fail(error, "a chunk must have a whole number of bytes, and at least 1");
    if (loop->kind == LOOP_CHUNKS)
        count = ((Wide)parts[0].value.bytes.size + count - 1) / count;
    *rounds = (int64_t)MIN(count, INT32_MAX);
    return count <= INT32_MAX || fail(error, "a loop can have at most 2,147,483,647 rounds");
}

Datum loop_value(const Loop *loop, const Evaluation *evaluation, int64_t round, size_t index)
{
    Datum parts[3] = {0};
    size_t before = round - 1;
    if (loop->kind == LOOP_ROWS)
        return before < loop->row_count ? loop->cells[before * loop->name_count + index] : (Datum){0};
    if (loop->kind == LOOP_LIST)
        return before < loop->part_count && expression_evaluate(loop->parts[before], evaluation, parts, NULL)
                   ? parts[0]
                   : (Datum){0};
    if (!evaluate_parts(loop, evaluation, parts, NULL))
        return (Datum){0};
    if (loop->kind == LOOP_RANGE)
        return (Datum){.value = value_add(parts[0].value, value_multiply(parts[2].value, value_integer(before)))};
    Wide size = 0, all = parts[0].value.bytes.size;
    if (!value_to_integer(parts[1].value, &size) || size < 1 || (size = MIN(size, all)) * before >= all)
        return (Datum){0};
    Bytes chunk = {parts[0].value.bytes.data + size * before, MIN(size, all - size * before)};
    return index ? (Datum){.value = value_integer(size * before)}
                 : (Datum){value_bytes(chunk), NULL, .lasting = parts[0].lasting};
}
