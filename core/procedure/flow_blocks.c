/* Into and out of loops, branches and calls. */
#include "procedure/flow_private.h"

#include "procedure/attempt.h"
#include "procedure/cases.h"
#include "procedure/computing.h"
#include "procedure/emit.h"
#include "procedure/staging.h"
#include "procedure/undecided.h"

static Frame *top_frame(Runner *runner)
{
    return &runner->position.frames[runner->position.depth - 1];
}

/* The variables that `opener` has staged change with this move. */
static bool go_into(Runner *runner, int opener, int row)
{
    go_to(runner, row);
    staging_commit(runner, opener);
    return true;
}

static void push_frame(Runner *runner, int64_t rounds)
{
    runner->position.frames[runner->position.depth++] = (Frame){runner->position.row, 1, runner->now, rounds};
}

static bool begin_round(Runner *runner)
{
    const Frame *loop = top_frame(runner);
    staging_add_round(runner, loop);
    return go_into(runner, loop->row, loop->row + 1);
}

bool flow_run_loop(Runner *runner)
{
    g_autoptr(GError) error = NULL;
    int64_t rounds;
    rounds = undecided_choose_rounds(runner, staging_count_rounds(runner, &rounds, &error) ? rounds : 0);
    if (error && !rounds)
        return computing_fail(runner, g_steal_pointer(&error));
    push_frame(runner, rounds);
    runner->position_is_news |= !rounds; /* nothing else would tell `rejudge` of this loop */
    return rounds ? begin_round(runner) : go_to(runner, runner_instruction(runner)->target);
}

static bool await_next_round(Runner *runner)
{
    if (runner->now < runner->until && !runner->death.causes)
        return emit_waiting(runner, ACTIVITY_WAITING, runner->until);
    Frame *loop = top_frame(runner);
    loop->round++;
    loop->started = runner->until;
    return begin_round(runner);
}

/* Goes on below a block or a `call` that is over. */
static bool go_past(Runner *runner, int opener)
{
    if (undecided_is_marked(runner, opener)) {
        undecided_end(runner, opener);
        runner->position_is_news = true;
    }
    bool has_returned = runner_instruction(runner)->action == ACTION_RETURN;
    return go_into(runner, has_returned ? runner->position.row : opener, program_row_after(runner->program, opener));
}

bool flow_leave_frame(Runner *runner)
{
    return go_past(runner, runner->position.frames[--runner->position.depth].row);
}

bool flow_run_break(Runner *runner)
{
    int undecided = undecided_limit_exit(runner);
    if (undecided)
        return go_past(runner, undecided);
    runner->position_is_news = true;
    return flow_leave_frame(runner);
}

/* Rounds keep to their rate while they can. One that is late starts at once, and the rate counts from there. */
bool flow_next_round(Runner *runner)
{
    const Frame *loop = top_frame(runner);
    if (runner_in_last_round(runner))
        return flow_leave_frame(runner);
    runner->until = MAX(runner->now, loop->started + runner->program->rows[loop->row].delay);
    return runner_turn_to(runner, await_next_round);
}

bool flow_run_end(Runner *runner)
{
    const Instruction *end = runner_instruction(runner);
    if (runner->program->rows[end->target].action == ACTION_IF)
        return go_past(runner, end->target);

    return end->criterion_count ? attempt_begin(runner) : flow_next_round(runner);
}

bool flow_guess(Runner *runner, Truth guess)
{
    int row = runner->position.row;
    if (runner_instruction(runner)->action == ACTION_IF)
        return go_into(runner, row, undecided_choose_branch(runner, guess));
    if (!runner_in_last_round(runner))
        undecided_mark_round(runner, runner_instruction(runner)->target);
    staging_commit(runner, row);
    return flow_next_round(runner);
}

bool flow_take_branch(Runner *runner, bool truth)
{
    const Instruction *instruction = runner_instruction(runner);
    runner->position_is_news = true;
    runner->position.phase = PHASE_AT;
    runner->may_step = false;
    if (undecided_is_guess(runner, truth)) {
        emit_note(runner, CAUSE_CLEANUP_LACKS_VALUE, instruction->label, _("it depends on an if that had none"));
        return flow_guess(runner, runner->condition);
    }
    if (instruction->action == ACTION_END)
        return truth ? flow_leave_frame(runner) : flow_next_round(runner);
    emit_note(runner, truth ? CAUSE_IF_TRUE : CAUSE_IF_FALSE, instruction->label);
    if (truth)
        return go_on(runner);
    return go_to(runner, (instruction->otherwise ? instruction->otherwise : instruction->target) + 1);
}

bool flow_run_else(Runner *runner)
{
    return go_past(runner, runner_instruction(runner)->block);
}

bool flow_run_call(Runner *runner)
{
    /* A case that is not chosen is walked only for its guards and limits. */
    GError *error = NULL;
    if (!staging_add_inputs(runner, false, cases_is_chosen(runner) ? &error : NULL) && error)
        return computing_fail(runner, error);
    push_frame(runner, 0);
    return go_into(runner, runner->position.row, runner_instruction(runner)->target);
}

bool flow_leave_file(Runner *runner)
{
    int undecided = undecided_limit_exit(runner);
    if (undecided)
        return go_past(runner, undecided);
    while (position_loop(&runner->position, runner->program))
        runner->position.depth--;
    runner->position_is_news = true;
    return go_into(runner, runner->position.row, runner_instruction(runner)->cleanup);
}

bool flow_run_return(Runner *runner)
{
    GError *error = NULL;
    return staging_add_values(runner, &error) ? flow_leave_file(runner) : computing_fail(runner, error);
}

/* A `call` or a loop in cleanup must not cost the safing inside it. What it could not work out stays without a value.
 */
bool flow_enter_after_error(Runner *runner)
{
    const Instruction *opener = runner_instruction(runner);
    runner->position_is_news = true;
    if (opener->action != ACTION_CALL) {
        push_frame(runner, opener->loop->kind == LOOP_LIST ? (int64_t)opener->loop->part_count : 1);
        return begin_round(runner);
    }
    staging_add_inputs(runner, false, NULL);
    push_frame(runner, 0);
    return go_into(runner, runner->position.row, opener->target);
}
