#include "procedure/instruction.h"

static const char *const ON_FAIL_NAMES[] = {"abort", "abort_all", "pause", "alarm", "warn", NULL};

enum {
    STEP,
    SATELLITE,
    ACTION,
    DESCRIPTION,
    COMMAND,
    ARGUMENTS,
    TRANSFORM,
    COMMAND_ID,
    DATA,
    WATCH,
    PARAMETER,
    METHOD,
    VALUE,
    TOLERANCE,
    WHEN,
    LINK,
    JUDGE_LINK,
    TIMEOUT,
    DELAY,
    ON_FAIL,
    COLUMN_COUNT
};

static const Column COLUMNS[COLUMN_COUNT] = {
    {"step", false},       {"satellite", false}, {"action", false},    {"description", false},
    {"command", false},    {"arguments", false}, {"transform", false}, {"command_id", false},
    {"data", false},       {"watch", false},     CRITERION_COLUMNS,    {"link", false},
    {"judge_link", false}, {"timeout_s", false}, {"delay_s", false},   {"on_fail", false},
};

#define USES(column) (1U << (column))
enum {
    USES_CRITERION = USES(PARAMETER) | USES(METHOD) | USES(VALUE) | USES(TOLERANCE) | USES(WHEN),
    USES_READING = USES(LINK) | USES(JUDGE_LINK) | USES(TIMEOUT),
    USES_JUDGING = USES_CRITERION | USES_READING | USES(ON_FAIL),
};

/* The columns, from COMMAND on, that an action reads, and those that it cannot do without. */
static const struct {
    unsigned uses, needs;
} CELLS_OF[ACTION_COUNT] = {
    [ACTION_SEND] = {~0U, 0},
    [ACTION_CHECK] = {USES_JUDGING | USES(DELAY), USES(METHOD)},
    [ACTION_AND] = {USES_CRITERION, USES(METHOD)},
    [ACTION_WAIT] = {USES(DELAY), USES(DELAY)},
    [ACTION_IF] = {USES_JUDGING, USES(METHOD)},
    [ACTION_END] = {USES_JUDGING, 0},
    [ACTION_GUARD] = {USES_JUDGING & ~USES(TIMEOUT), USES(METHOD)},
    [ACTION_RECORD] = {USES(PARAMETER) | USES_READING, USES(PARAMETER)},
    [ACTION_PROMPT] = {USES(VALUE), 0},
    [ACTION_LIMITS] = {USES(VALUE), 0},
    [ACTION_UNGUARD] = {USES(VALUE), USES(VALUE)},
    [ACTION_LOCK] = {USES(VALUE), USES(VALUE)},
    [ACTION_UNLOCK] = {USES(VALUE), 0},
    [ACTION_CALL] = {USES(VALUE), USES(VALUE)},
    [ACTION_REPEAT] = {USES(VALUE) | USES(DELAY), USES(VALUE)},
};

Table *procedure_table_open(Input *input, Place from, const char *path)
{
    return table_open(input, from, path, COLUMNS, COLUMN_COUNT);
}

/* Settings are often filled down a whole column, so a spare one only gets a warning. */
static void check_cells(const Row *row, Action action)
{
    for (int column = COMMAND; column < COLUMN_COUNT; column++) {
        Cell cell = row_cell(row, column);
        if (CELLS_OF[action].needs & USES(column))
            cell_require(cell);
        if (!cell_given(cell) || CELLS_OF[action].uses & USES(column))
            continue;
        if (column < LINK)
            cell_fault(cell, "it has no meaning where the action is %s", ACTION_NAMES[action]);
        else
            input_warning(row->input, row->place, "%s '%s' has no effect where the action is %s", cell.column,
                          cell.text, ACTION_NAMES[action]);
    }
}

static void read_settings(const Row *row, Instruction *instruction)
{
    int on_fail = ON_FAIL_ABORT;
    cell_keyword(row_cell(row, ON_FAIL), ON_FAIL_NAMES, &on_fail);
    instruction->on_fail = on_fail;
    if (instruction->action == ACTION_GUARD && on_fail == ON_FAIL_PAUSE)
        cell_fault(row_cell(row, ON_FAIL), "a broken guard cannot wait for the operator");

    Cell timeout = row_cell(row, TIMEOUT);
    if (cell_given(timeout) && cell_seconds(timeout, &instruction->timeout) && instruction->timeout == 0)
        cell_fault(timeout, "a window must be longer than 0 s");
    cell_seconds(row_cell(row, DELAY), &instruction->delay);
    if (!(CELLS_OF[instruction->action].uses & USES(DELAY)))
        instruction->delay = 0;
    if (instruction->action == ACTION_REPEAT)
        cell_integer(row_cell(row, VALUE), 0, INT32_MAX, &instruction->rounds);
}

static const char *keep(const Row *row, int column)
{
    return *row->texts[column] ? cell_keep(row_cell(row, column)) : "";
}

bool instruction_read(const Row *row, Roster *roster, Instruction *instruction, ScopedCriterion *criterion)
{
    int action = ACTION_SEND;
    if (!cell_keyword(row_cell(row, ACTION), ROW_ACTION_NAMES, &action))
        return false;
    *instruction = (Instruction){.action = action,
                                 .place = row->place,
                                 .label = keep(row, STEP),
                                 .command = keep(row, COMMAND),
                                 .arguments = keep(row, ARGUMENTS),
                                 .link = keep(row, LINK),
                                 .judge_link = keep(row, JUDGE_LINK),
                                 .transform = keep(row, TRANSFORM),
                                 .parameter = keep(row, PARAMETER),
                                 .value = keep(row, VALUE),
                                 .command_id = keep(row, COMMAND_ID),
                                 .data = keep(row, DATA),
                                 .watch = keep(row, WATCH),
                                 .description = keep(row, DESCRIPTION),
                                 .decimal_comma = row->decimal_comma};
    check_cells(row, action);
    read_settings(row, instruction);
    scope_read(roster, row_cell(row, SATELLITE), &instruction->scope);
    if (action == ACTION_CLEANUP && instruction->scope)
        cell_fault(row_cell(row, SATELLITE), "cleanup starts for every satellite: name them in the rows below it");
    if (action == ACTION_SEND && !*instruction->command && !*instruction->command_id)
        input_fault(row->input, row->place,
                    "a send needs a command, or a command_id; for another step, give its action");
    if (action == ACTION_CASE && !*instruction->label)
        input_fault(row->input, row->place, "a case needs its name, in step");
    if (action == ACTION_PROMPT && !*instruction->value && !*instruction->description)
        input_fault(row->input, row->place, "a prompt needs its text, in value or description");

    *criterion = (ScopedCriterion){.scope = action == ACTION_AND ? instruction->scope : NULL};
    if (!(CELLS_OF[action].uses & USES(METHOD)) || !criterion_spec_read(row, PARAMETER, &criterion->spec))
        criterion->spec.place = NOWHERE;
    return true;
}
