#include "procedure/runner_private.h"

static bool go_to(Runner *runner, int row)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->position.row = row;
    runner->position.phase = PHASE_AT;
    runner->replaces = 0;
    runner->shown = NULL;
    return runner_turn_to(runner, flow_begin_row);
}

static bool go_on(Runner *runner)
{
    return go_to(runner, runner->position.row + 1);
}

/* For a row that must not be done twice, and that has no result to say so. */
static bool go_on_for_good(Runner *runner)
{
    runner->position_is_news = true;
    runner->may_step = false;
    return go_on(runner);
}

static Frame *top_frame(Runner *runner)
{
    return &runner->position.frames[runner->position.depth - 1];
}

static bool enter(Runner *runner, int first_row)
{
    runner->position.frames[runner->position.depth++] = (Frame){runner->position.row, 1, runner->now};
    return go_to(runner, first_row);
}

static bool run_repeat(Runner *runner)
{
    const Instruction *loop = runner_instruction(runner);
    return loop->rounds ? enter(runner, runner->position.row + 1) : go_to(runner, loop->target + 1);
}

static bool await_next_round(Runner *runner)
{
    if (runner->now < runner->until && !runner->death)
        return tell_waiting(runner, "waiting", runner->until);
    Frame *loop = top_frame(runner);
    *loop = (Frame){loop->row, loop->round + 1, runner->until};
    return go_to(runner, loop->row + 1);
}

static bool leave_loop(Runner *runner)
{
    runner->position.depth--;
    return go_on(runner);
}

static bool is_last_round(Runner *runner)
{
    return top_frame(runner)->round >= runner->program->rows[top_frame(runner)->row].rounds;
}

/* Rounds keep to their rate while they can. One that is late starts at once, and the rate counts from there. */
static bool next_round(Runner *runner)
{
    const Frame *loop = top_frame(runner);
    runner->until = MAX(runner->now, loop->started + runner->program->rows[loop->row].delay);
    return runner_turn_to(runner, await_next_round);
}

static bool run_end(Runner *runner)
{
    const Instruction *end = runner_instruction(runner);
    if (runner->program->rows[end->target].action == ACTION_IF)
        return go_on(runner);
    if (is_last_round(runner))
        return leave_loop(runner);
    return end->criterion_count ? attempt_begin(runner) : next_round(runner);
}

bool flow_branch(Runner *runner, bool truth)
{
    const Instruction *instruction = runner_instruction(runner);
    runner->position_is_news = true;
    runner->position.phase = PHASE_AT;
    runner->may_step = false;
    if (instruction->action == ACTION_END)
        return truth ? leave_loop(runner) : next_round(runner);
    tell_note(runner, "the if of %s is %s", instruction->label, truth ? "true" : "false");
    if (truth)
        return go_on(runner);
    return go_to(runner, (instruction->otherwise ? instruction->otherwise : instruction->target) + 1);
}

static bool run_else(Runner *runner)
{
    return go_to(runner, runner_instruction(runner)->target + 1);
}

static bool run_call(Runner *runner)
{
    return enter(runner, runner_instruction(runner)->target);
}

static bool run_cleanup(Runner *runner)
{
    if (runner->position.depth == 0) {
        guards_end(runner, NULL);
        tell_note(runner, "cleanup has started");
    }
    return go_on_for_good(runner);
}

void flow_release_lock(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    int row = runner->position.lock                ? runner->position.lock
              : instruction->action == ACTION_LOCK ? runner->position.row
                                                   : 0;
    runner->position.lock = 0;
    if (row)
        tell_with_position(
            runner, &(Event){EVENT_LOCK, .row = row, .name = runner->program->rows[row].value, .status = "released"});
}

static bool run_return(Runner *runner)
{
    if (runner->position.depth)
        return go_to(runner, runner->position.frames[--runner->position.depth].row + 1);
    if (runner->setup.policy->endless && !runner->position.stopped)
        return tell_waiting(runner, "watching", NANOS_NEVER);
    guards_end(runner, NULL);
    flow_release_lock(runner);
    for (size_t link = 0; link < runner->setup.satellite->link_count; link++)
        limit_watch_flush(runner->limits[link]);
    tell_with_position(runner, &(Event){EVENT_FINISHED, .status = runner->position.stopped ? "stopped" : "complete"});
    runner->activity = NULL;
    return false;
}

static bool run_wait(Runner *runner)
{
    runner->position.phase = PHASE_DONE;
    tell_position(runner);
    return flow_end_row(runner);
}

static bool run_guard(Runner *runner)
{
    if (!runner->position.stopped)
        guards_add(runner, runner->position.row);
    return go_on_for_good(runner);
}

static bool run_unguard(Runner *runner)
{
    guards_end(runner, runner_instruction(runner)->value);
    return go_on_for_good(runner);
}

void flow_choose_limits(Runner *runner)
{
    size_t set = runner->steps[runner->position.limits]->limit_set;
    for (size_t link = 0; link < runner->setup.satellite->link_count; link++)
        limit_watch_choose_set(runner->limits[link], set, runner->now);
    link_health_choose_limits(runner->health, set);
    tell_note(runner, "the limit set is now %s", limits_set_name(runner->setup.satellite->limits, set));
}

static bool run_limits(Runner *runner)
{
    runner->position.limits = runner->position.row;
    flow_choose_limits(runner);
    return go_on_for_good(runner);
}

static bool await_turn(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    if (runner->request)
        return tell_waiting(runner, instruction->action == ACTION_LOCK ? "awaiting lock" : "awaiting sync",
                            NANOS_NEVER);
    if (instruction->action == ACTION_LOCK) {
        runner->position.lock = runner->position.row;
        tell_with_position(
            runner, &(Event){EVENT_LOCK, .row = runner->position.row, .name = instruction->value, .status = "held"});
    }
    return go_on_for_good(runner);
}

static bool request_turn(Runner *runner, Event request)
{
    request.row = runner->position.row;
    request.number = runner->request = ++runner->position.serial;
    runner->activity = await_turn;
    tell_with_position(runner, &request);
    return true;
}

static bool run_sync(Runner *runner)
{
    return request_turn(runner, (Event){.kind = EVENT_SYNC});
}

static bool holds(const Runner *runner, const char *lock)
{
    return runner->position.lock && (!*lock || g_str_equal(runner->program->rows[runner->position.lock].value, lock));
}

static bool run_lock(Runner *runner)
{
    const char *lock = runner_instruction(runner)->value;
    if (holds(runner, lock))
        return go_on(runner);
    if (runner->position.lock) /* a stop has led from inside one lock to a cleanup that takes another */
        flow_release_lock(runner);
    return request_turn(runner, (Event){EVENT_LOCK, .name = lock, .status = "wanted"});
}

static bool run_unlock(Runner *runner)
{
    if (holds(runner, runner_instruction(runner)->value))
        flow_release_lock(runner);
    return go_on_for_good(runner);
}

static bool await_prompt(Runner *runner)
{
    if (runner->answer == NO_ANSWER && !runner->position.stopped)
        return tell_waiting(runner, "asking", NANOS_NEVER);
    tell_question_withdrawn(runner);
    if (runner->answer != NO_ANSWER && g_str_equal(runner->choices[runner->answer], "abort"))
        outcome_stop(runner, "the operator aborted it");
    return go_on_for_good(runner);
}

static bool run_prompt(Runner *runner)
{
    static const char *const CHOICES[] = {"continue", "abort", NULL};
    const Instruction *prompt = runner_instruction(runner);
    const char *text = *prompt->value ? prompt->value : prompt->description;
    /* After a stop there may be nobody to answer, and the safing below must not wait. */
    if (runner->position.stopped) {
        tell_note(runner, "after the stop, this was not asked: %s", text);
        return go_on(runner);
    }
    tell_question(runner, "prompt", CHOICES, text);
    return runner_turn_to(runner, await_prompt);
}

static const Activity RUN[ACTION_COUNT] = {
    [ACTION_SEND] = doubt_begin_send, [ACTION_CHECK] = attempt_begin, [ACTION_IF] = attempt_begin,
    [ACTION_RECORD] = attempt_begin,  [ACTION_WAIT] = run_wait,       [ACTION_GUARD] = run_guard,
    [ACTION_UNGUARD] = run_unguard,   [ACTION_PROMPT] = run_prompt,   [ACTION_LIMITS] = run_limits,
    [ACTION_SYNC] = run_sync,         [ACTION_LOCK] = run_lock,       [ACTION_UNLOCK] = run_unlock,
    [ACTION_REPEAT] = run_repeat,     [ACTION_END] = run_end,         [ACTION_ELSE] = run_else,
    [ACTION_CALL] = run_call,         [ACTION_CLEANUP] = run_cleanup, [ACTION_RETURN] = run_return,
};

int flow_next_row(const Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    if (instruction->action == ACTION_END)
        return runner->position.row;
    return (action_opens_block(instruction->action) ? instruction->target : runner->position.row) + 1;
}

static bool await_delay(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    bool left_out = runner->position.stopped && !runner_in_cleanup(runner);
    if (left_out)
        return runner_turn_to(runner, flow_begin_row);
    if (runner->now < runner->until && !runner->death)
        return tell_waiting(runner, "waiting", runner->until);
    if (instruction->action == ACTION_END)
        return next_round(runner);
    runner->position_is_news |= instruction->delay || instruction->action > ACTION_CHECK;
    return go_to(runner, flow_next_row(runner));
}

bool flow_end_row(Runner *runner)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->may_step = false;
    runner->until = runner->now + runner_instruction(runner)->delay;
    return runner_turn_to(runner, await_delay);
}

static bool is_within_chosen_row(const Runner *runner, int row)
{
    while (row && !g_hash_table_contains(runner->setup.only_rows, GINT_TO_POINTER(row)))
        row = runner->program->rows[row].block;
    return row;
}

/* An `if` that was an error ran nothing, so all that is inside it has yet to pass. */
bool flow_is_chosen(const Runner *runner, int row)
{
    if (!runner->setup.only_rows || is_within_chosen_row(runner, row))
        return true;
    for (int i = 0; i < runner->position.depth; i++)
        if (is_within_chosen_row(runner, runner->position.frames[i].row))
            return true;
    return false;
}

static bool is_wanted(const Runner *runner, const Instruction *instruction)
{
    if (instruction->action <= ACTION_CHECK && !flow_is_chosen(runner, runner->position.row) &&
        !runner_in_cleanup(runner))
        return false;
    return scope_includes(instruction->scope, runner->setup.satellite->id);
}

/* Whether the row only leads to another, so that an operator would not call it a step. */
static bool is_signpost(const Runner *runner, const Instruction *instruction)
{
    if (instruction->action == ACTION_RETURN)
        return runner->position.depth > 0;
    return instruction->action >= ACTION_REPEAT && !instruction->criterion_count;
}

static bool may_have_sent(const Runner *runner)
{
    return runner->position.phase == PHASE_OPEN && runner_instruction(runner)->action == ACTION_SEND &&
           runner->position.attempt != runner->setup.unsent;
}

/* Safing that has not gone out is still sent after a worker's death, unless it may be what keeps killing the worker. */
static bool survives_death(const Runner *runner)
{
    const Position *position = &runner->position;
    bool unsent = position->phase == PHASE_OPEN && position->attempt == runner->setup.unsent;
    return (position->phase == PHASE_AT || unsent) && runner_in_cleanup(runner) && runner->setup.deaths < 3;
}

/* A worker's death is the error of the step that it was at. */
static bool tell_of_death(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    const char *death = g_steal_pointer(&runner->death);
    bool sent = may_have_sent(runner), still_to_do = survives_death(runner);
    if (!runner->position.lock)
        flow_release_lock(runner);
    runner->position.stopped = true;
    if (!is_signpost(runner, instruction) && instruction->action != ACTION_RETURN &&
        runner->position.phase <= PHASE_OPEN && !still_to_do) {
        outcome_conclude_as(runner, VERDICT_ERROR, sent ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT, "%s", death);
    } else {
        tell_with_position(runner, &(Event){EVENT_RESULT, .attempt = ++runner->position.serial, .step = "worker",
                                            .action = "run", .status = verdict_name(VERDICT_ERROR),
                                            .delivery = delivery_name(DELIVERY_NOT_SENT), .text = death});
    }
    outcome_announce_stop(runner, death, false);
    return true;
}

bool flow_begin_row(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    bool wanted = is_wanted(runner, instruction), signpost = is_signpost(runner, instruction);
    if (runner->death && wanted && (!signpost || runner->position.stopped))
        return tell_of_death(runner);
    if (runner->position.stopped && instruction->action != ACTION_RETURN && !runner_in_cleanup(runner)) {
        leave_out_rest(runner);
        return go_to(runner, runner->position.row);
    }
    if (runner->position_is_news)
        tell_position(runner);
    if (!guards_are_armed(runner))
        return tell_waiting(runner, "arming guards", NANOS_NEVER);
    if (!wanted)
        return go_to(runner, flow_next_row(runner));
    if (!signpost && instruction->action != ACTION_RETURN && runner_is_held(runner))
        return tell_waiting(runner, "paused", NANOS_NEVER);
    return RUN[instruction->action](runner);
}

bool flow_recover(Runner *runner)
{
    Position *position = &runner->position;
    bool sent = may_have_sent(runner);
    if (runner->death && position->phase == PHASE_OPEN)
        return survives_death(runner) ? runner_turn_to(runner, flow_begin_row) : tell_of_death(runner);
    if (position->phase == PHASE_OPEN)
        return outcome_conclude_as(runner, VERDICT_ERROR, sent ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT,
                                   "Cut off in its window: the run was interrupted%s",
                                   sent ? ", and the command may or may not have gone out" : "");
    if (position->phase == PHASE_FAILED && !position->stopped && !runner->death)
        return outcome_ask_operator(runner);
    if (position->phase == PHASE_FAILED)
        position->phase = PHASE_DONE;
    return position->phase == PHASE_DONE ? flow_end_row(runner) : runner_turn_to(runner, flow_begin_row);
}
