#include "procedure/not_run.h"

#include "procedure/emit.h"


static void leave_out_rows(Runner *runner, int from, int end, const char *round);

static bool is_within_chosen_row(const Runner *runner, int row)
{
    while (row && !g_hash_table_contains(runner->setup.only_rows, GINT_TO_POINTER(row)))
        row = runner->program->rows[row].block;
    return row;
}

/* An `if` that was an error ran nothing, so all that is inside it has yet to pass. */
bool not_run_is_chosen(const Runner *runner, int row)
{
    if (!runner->setup.only_rows || is_within_chosen_row(runner, row))
        return true;
    for (int i = 0; i < runner->position.depth; i++)
        if (is_within_chosen_row(runner, runner->position.frames[i].row))
            return true;
    return false;
}

static void leave_out_step(Runner *runner, int row, const char *round)
{
    if (!runner->program->rows[row].in_cleanup && !not_run_is_chosen(runner, row))
        return;
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_HAD_STOPPED);
    Event event = emit_blank_result(runner, row);
    event.result.attempt = ++runner->position.serial;
    event.result.step.round = *round ? round : NULL;
    event.result.verdict = VERDICT_NOT_RUN;
    event.result.reason = reason_in(reason);
    emit(runner, &event);
}

/* However many rounds are left, each row of the loop stands once for all of them. */
static void leave_out_rounds(Runner *runner, int repeat, int64_t first, const char *outer)
{
    const Instruction *loop = &runner->program->rows[repeat];
    if (first > loop->rounds)
        return;
    g_autoptr(GString) round = g_string_new(outer);
    g_string_append_printf(round, "%s%" G_GINT64_FORMAT, *outer ? "." : "", first);
    if (first < loop->rounds)
        g_string_append_printf(round, "-%" G_GINT64_FORMAT, loop->rounds);
    leave_out_rows(runner, repeat + 1, loop->target, round->str);
}

static void leave_out_rows(Runner *runner, int from, int end, const char *round)
{
    const Instruction *rows = runner->program->rows;
    for (int row = from; row < end; row++) {
        Action action = rows[row].action;
        bool applies = scope_includes(rows[row].scope, runner->setup.satellite->id);
        if (applies && action <= ACTION_CHECK)
            leave_out_step(runner, row, round);
        else if (applies && action == ACTION_CALL)
            leave_out_rows(runner, rows[row].target, rows[rows[row].target].last, round);
        else if (applies && action == ACTION_REPEAT)
            leave_out_rounds(runner, row, 1, round);
        bool other_branch_ran = action == ACTION_ELSE && rows[row].block < from;
        if (action == ACTION_REPEAT || (action == ACTION_IF && !applies) || other_branch_ran)
            row = rows[row].target;
    }
}

static const char *present_round(const Runner *runner, GString *round)
{
    position_append_round(g_string_truncate(round, 0), &runner->position, runner->program);
    return round->str;
}

void not_run_rest(Runner *runner)
{
    Position *position = &runner->position;
    const Instruction *rows = runner->program->rows, *instruction = runner_instruction(runner);
    g_autoptr(GString) round = g_string_new(NULL);
    int from = position->phase == PHASE_AT ? position->row : program_row_after(runner->program, position->row);
    while (position->depth && rows[position->frames[position->depth - 1].row].action == ACTION_REPEAT) {
        Frame loop = position->frames[position->depth - 1];
        leave_out_rows(runner, from, rows[loop.row].target, present_round(runner, round));
        position->depth--;
        leave_out_rounds(runner, loop.row, loop.round + 1, present_round(runner, round));
        from = rows[loop.row].target + 1;
    }
    position->row = runner->abandoned ? instruction->last : instruction->cleanup;
    position->phase = PHASE_AT;
    leave_out_rows(runner, from, position->row, present_round(runner, round));
    emit_position(runner);
}
