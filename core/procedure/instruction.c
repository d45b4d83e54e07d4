#include "procedure/instruction.h"

#include "input/keywords.h"
#include "input/text.h"

static const char *const ON_FAIL_NAMES[] = {"abort", "abort_all", "pause", "alarm", "warn", NULL};

enum {
    STEP,
    SATELLITE,
    ACTION,
    DESCRIPTION,
    REQUIREMENT,
    COMMAND,
    ARGUMENTS,
    TRANSFORM,
    COMMAND_ID,
    DATA,
    WATCH,
    TOGETHER,
    DICTIONARY_CRITERIA,
    PARAMETER,
    METHOD,
    VALUE,
    TOLERANCE,
    WHEN,
    UNIT,
    LINK,
    JUDGE_LINK,
    TIMEOUT,
    DELAY,
    ON_FAIL,
    COLUMN_COUNT
};

static const Column COLUMNS[COLUMN_COUNT] = {
    {"step", false},
    {"satellite", false},
    {"action", false},
    {"description", false},
    {"requirement", false},
    {"command", false},
    {"arguments", false},
    {"transform", false},
    {"command_id", false},
    {"data", false},
    {"watch", false},
    {"together", false},
    {"dictionary_criteria", false},
    CRITERION_COLUMNS,
    {"unit", false},
    {"link", false},
    {"judge_link", false},
    {"timeout_s", false},
    {"delay_s", false},
    {"on_fail", false},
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
    [ACTION_SEND] = {~USES(UNIT), 0},
    [ACTION_CHECK] = {USES_JUDGING | USES(DELAY) | USES(UNIT), USES(METHOD)},
    [ACTION_AND] = {USES_CRITERION | USES(JUDGE_LINK), USES(METHOD)},
    [ACTION_WAIT] = {USES(DELAY), USES(DELAY)},
    [ACTION_IF] = {USES_JUDGING, USES(METHOD)},
    [ACTION_END] = {USES_JUDGING, 0},
    [ACTION_GUARD] = {USES_JUDGING & ~USES(TIMEOUT), USES(METHOD)},
    [ACTION_RECORD] = {USES(PARAMETER) | USES_READING | USES(UNIT), USES(PARAMETER)},
    [ACTION_PROMPT] = {USES(VALUE), 0},
    [ACTION_LIMITS] = {USES(VALUE), 0},
    [ACTION_UNGUARD] = {USES(VALUE), USES(VALUE)},
    [ACTION_LOCK] = {USES(VALUE), USES(VALUE)},
    [ACTION_UNLOCK] = {USES(VALUE), 0},
    [ACTION_CALL] = {USES(VALUE) | USES(ARGUMENTS), USES(VALUE)},
    [ACTION_REPEAT] = {USES(VALUE) | USES(DELAY), USES(VALUE)},
    [ACTION_FOR] = {USES(ARGUMENTS) | USES(VALUE) | USES(DELAY), USES(ARGUMENTS) | USES(VALUE)},
    [ACTION_RETURN] = {USES(ARGUMENTS), 0},
    [ACTION_INPUT] = {USES(ARGUMENTS), USES(ARGUMENTS)},
    [ACTION_SET] = {USES(ARGUMENTS) | USES_READING | USES(ON_FAIL), USES(ARGUMENTS)},
    [ACTION_ASK] = {USES(ARGUMENTS) | USES_JUDGING | USES(UNIT), USES(ARGUMENTS)},
    [ACTION_FAIL] = {USES(ON_FAIL), 0},
};

Table *procedure_table_open(Input *input, Place from, const char *path)
{
    return table_open(input, from, path, COLUMNS, COLUMN_COUNT);
}

/* Settings are often filled down a whole column, so a spare one only gets a warning. */
static void check_cells(const Row *row, Action action)
{
    const char *rest;
    bool value_has_method = keyword_comparison_at(row->texts[VALUE], &rest);
    for (int column = COMMAND; column < COLUMN_COUNT; column++) {
        Cell cell = row_cell(row, column);
        if (CELLS_OF[action].needs & USES(column) && !(column == METHOD && value_has_method))
            cell_require(cell);
        if (!cell_given(cell) || CELLS_OF[action].uses & USES(column))
            continue;
        if (column < UNIT)
            cell_fault(cell, "it has no meaning where the action is %s", ACTION_NAMES[action]);
        else
            input_warning(row->input, row->place, "%s '%s' has no effect where the action is %s", cell.column,
                          cell.text, ACTION_NAMES[action]);
    }
}

static bool is_computed(Cell cell)
{
    for (const char *at = cell.text; *at; at = g_utf8_next_char(at))
        if (strchr("$@(*/", text_ascii(at)))
            return true;
    return false;
}

/* A loop's period is never computed, as no step of the loop's own lasts through its rounds. */
static void read_time(const Row *row, int column, Action action, Nanos *time, const char **computed)
{
    Cell cell = row_cell(row, column);
    bool is_used = CELLS_OF[action].uses & USES(column);
    if (is_computed(cell) && !action_is_loop(action))
        *computed = is_used ? cell_keep(cell) : NULL;
    else if (cell_given(cell) && cell_seconds(cell, time) && column == TIMEOUT && *time == 0)
        cell_fault(cell, "a window must be longer than 0 s");
    if (!is_used)
        *time = 0;
}

static void read_rounds(const Row *row, Instruction *instruction)
{
    Cell value = row_cell(row, VALUE);
    if (instruction->action == ACTION_FOR)
        instruction->loop = loop_declare(row_cell(row, ARGUMENTS), value);
    else if (is_computed(value))
        instruction->loop = loop_declare(cell_with(value, ""), value);
    else
        cell_integer(value, 0, INT32_MAX, &instruction->rounds);
}

static void read_settings(const Row *row, Instruction *instruction)
{
    int on_fail = ON_FAIL_ABORT;
    cell_keyword(row_cell(row, ON_FAIL), ON_FAIL_NAMES, &on_fail);
    instruction->on_fail = CELLS_OF[instruction->action].uses & USES(ON_FAIL) ? on_fail : ON_FAIL_ABORT;
    if (instruction->action == ACTION_GUARD && on_fail == ON_FAIL_PAUSE)
        cell_fault(row_cell(row, ON_FAIL), "a broken guard cannot wait for the operator");

    cell_yes_no(row_cell(row, TOGETHER), &instruction->together);
    bool has_dictionary_criteria = true;
    cell_yes_no(row_cell(row, DICTIONARY_CRITERIA), &has_dictionary_criteria);
    instruction->only_preconditions = !has_dictionary_criteria;
    read_time(row, TIMEOUT, instruction->action, &instruction->timeout, &instruction->computed_timeout);
    read_time(row, DELAY, instruction->action, &instruction->delay, &instruction->computed_delay);
    if (action_is_loop(instruction->action))
        read_rounds(row, instruction);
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
                                 .unit = keep(row, UNIT),
                                 .requirement = keep(row, REQUIREMENT),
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
    if ((action == ACTION_ASK || action == ACTION_NOTE || action == ACTION_FAIL) && !*instruction->description)
        input_fault(row->input, row->place, "this %s needs its text, in description", ACTION_NAMES[action]);
    if (action == ACTION_AND && *instruction->requirement)
        cell_fault(row_cell(row, REQUIREMENT), "an and has no verdict of its own: give this in the row above");

    *criterion = (ScopedCriterion){.scope = action == ACTION_AND ? instruction->scope : NULL};
    if (!(CELLS_OF[action].uses & USES(METHOD)) || !criterion_spec_read(row, PARAMETER, &criterion->spec))
        criterion->spec.place = NOWHERE;
    else if (action == ACTION_ASK && !*criterion->spec.parameter)
        criterion->spec.parameter = input_own(row->input, g_strconcat("$", instruction->arguments, NULL), g_free);
    criterion->spec.judge_link = action == ACTION_AND ? instruction->judge_link : NULL;
    return true;
}

Instruction instruction_for_command(const char *command, const char *arguments, const char *link)
{
    return (Instruction){
        ACTION_SEND,     .command = command, .arguments = arguments, .link = link, .judge_link = "", .transform = "",
        .parameter = "", .value = "",        .command_id = "",       .data = "",   .watch = "",      .description = "",
        .unit = "",      .requirement = ""};
}
