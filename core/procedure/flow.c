#include "procedure/flow_private.h"

#include "procedure/approval.h"
#include "procedure/asking.h"
#include "procedure/attempt.h"
#include "procedure/cases.h"
#include "procedure/computing.h"
#include "procedure/emit.h"
#include "procedure/guards.h"
#include "procedure/left_values.h"
#include "procedure/not_run.h"
#include "procedure/operator_command.h"
#include "procedure/owed.h"
#include "procedure/question.h"
#include "procedure/result.h"
#include "procedure/retry.h"
#include "procedure/staging.h"
#include "procedure/stop.h"
#include "procedure/turns.h"
#include "procedure/undecided.h"

/* For a row that must not be done twice, and that has no result to say so. */
static bool go_on_for_good(Runner *runner)
{
    runner->position_is_news = true;
    runner->may_step = false;
    return go_on(runner);
}

static bool run_set(Runner *runner)
{
    GError *error = NULL;
    if (!staging_add_values(runner, &error))
        return computing_fail(runner, error);
    runner_mark_done(runner);
    staging_commit(runner, runner->position.row);
    /* It has a result only to replace its error. */
    return runner->replaces
               ? result_conclude_as(runner, VERDICT_PASS, DELIVERY_NOT_SENT, reason_add(NULL, CAUSE_VALUES_SET))
               : runner_hand_back(runner);
}

static bool run_note(Runner *runner)
{
    emit_note(runner, CAUSE_NOTED, emit_prose(runner, runner->position.row));
    return go_on_for_good(runner);
}

static bool run_fail(Runner *runner)
{
    return result_conclude_as(runner, VERDICT_FAIL, DELIVERY_NOT_SENT,
                              reason_add(NULL, CAUSE_STATED, emit_prose(runner, runner->position.row)));
}

static bool run_case(Runner *runner)
{
    cases_announce(runner);
    return go_on(runner);
}

static bool run_cleanup(Runner *runner)
{
    int row = runner->position.row;
    if (runner->position.depth == 0) {
        guards_end(runner, 0);
        emit_note(runner, CAUSE_CLEANUP_STARTED);
    } else {
        undecided_end_body(runner);
    }
    go_on_for_good(runner);
    staging_commit(runner, row);
    return true;
}

static bool run_end_of_file(Runner *runner)
{
    if (runner->position.depth)
        return flow_leave_frame(runner);
    if (runner->setup.policy->endless && !runner->position.stopped)
        return emit_waiting(runner, ACTIVITY_WATCHING, NANOS_NEVER);
    return stop_finish(runner, NULL);
}

static bool run_send(Runner *runner)
{
    return runner_shares_cleanup(runner) ? left_values_begin_send(runner) : approval_begin_send(runner);
}

static bool run_wait(Runner *runner)
{
    runner_mark_done(runner);
    owed_note_wait(runner);
    emit_position(runner);
    return runner_hand_back(runner);
}

static bool run_guard(Runner *runner)
{
    int row = runner->position.row;
    /* It keeps these values until it is met again. */
    if (runner->computing.planned) {
        staging_add_copies(runner, runner->computing.variables, variables_of_guard(runner_instruction(runner)));
        staging_commit(runner, row);
    }
    if (!runner->position.stopped)
        guards_set(runner, row);
    return go_on_for_good(runner);
}

static bool run_unguard(Runner *runner)
{
    guards_end(runner, runner->position.row);
    return go_on_for_good(runner);
}

void flow_choose_limits(Runner *runner)
{
    emit(runner, &(Event){EVENT_LIMITS, .limits = {runner->position.limits}});
    emit_note(runner, CAUSE_LIMIT_SET, tracker_choose_limits(runner->tracker, runner->position.limits, runner->now));
}

static bool run_limits(Runner *runner)
{
    runner->position.limits = runner->position.row;
    flow_choose_limits(runner);
    return go_on_for_good(runner);
}

static bool await_prompt(Runner *runner)
{
    if (runner->question && !runner->position.stopped)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    question_withdraw(runner);
    if (runner->answer == CHOICE_ABORT)
        stop_satellite_for(runner, CAUSE_OPERATOR_ABORTED);
    return go_on_for_good(runner);
}

static bool run_prompt(Runner *runner)
{

    const char *text = emit_prose(runner, runner->position.row);
    /* After a stop there may be nobody to answer, and the safing below must not wait. */
    if (runner->position.stopped) {
        emit_note(runner, CAUSE_NOT_ASKED, text);
        return go_on(runner);
    }
    g_autoptr(GString) question = reason_add(NULL, CAUSE_STATED, text);
    question_ask(runner, QUESTION_PROMPT, OFFER(CONTINUE) | OFFER(ABORT), question);
    return runner_turn_to(runner, await_prompt);
}

static const RunnerState RUN[ACTION_COUNT] = {
    [ACTION_SEND] = run_send,        [ACTION_CHECK] = attempt_begin,  [ACTION_IF] = attempt_begin,
    [ACTION_RECORD] = attempt_begin, [ACTION_WAIT] = run_wait,        [ACTION_GUARD] = run_guard,
    [ACTION_UNGUARD] = run_unguard,  [ACTION_PROMPT] = run_prompt,    [ACTION_LIMITS] = run_limits,
    [ACTION_SYNC] = turns_sync,      [ACTION_LOCK] = turns_lock,      [ACTION_UNLOCK] = turns_unlock,
    [ACTION_REPEAT] = flow_run_loop, [ACTION_FOR] = flow_run_loop,    [ACTION_RETURN] = flow_run_return,
    [ACTION_INPUT] = go_on,          [ACTION_SET] = run_set,          [ACTION_NOTE] = run_note,
    [ACTION_ASK] = attempt_begin,    [ACTION_FAIL] = run_fail,        [ACTION_END] = flow_run_end,
    [ACTION_ELSE] = flow_run_else,   [ACTION_CALL] = flow_run_call,   [ACTION_CLEANUP] = run_cleanup,
    [ACTION_CASE] = run_case,        [ACTION_BREAK] = flow_run_break, [ACTION_END_OF_FILE] = run_end_of_file,
};

static bool await_delay(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    bool left_out = runner->position.stopped && !runner_in_cleanup(runner);
    if (left_out)
        return runner_turn_to(runner, flow_begin_row);
    if (runner_in_cleanup(runner) && (instruction->action == ACTION_CALL || action_is_loop(instruction->action)))
        return flow_enter_after_error(runner);
    if (runner->now < runner->position.until && !runner->death.causes)
        return owed_take_up(runner) || emit_waiting(runner, ACTIVITY_WAITING, runner->position.until);
    if (instruction->action == ACTION_END)
        return runner_in_cleanup(runner) ? flow_guess(runner, TRUTH_UNKNOWN) : flow_next_round(runner);
    if (instruction->action == ACTION_RETURN)
        return flow_leave_file(runner);
    runner->position_is_news |= instruction->delay || instruction->computed_delay || instruction->action > ACTION_CHECK;
    if (instruction->action == ACTION_IF && runner_in_cleanup(runner))
        return flow_guess(runner, TRUTH_UNKNOWN);
    return owed_end_row(runner) || go_to(runner, program_row_after(runner->program, runner->position.row));
}

static bool end_row(Runner *runner)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->may_step = false;
    if (!runner->position.until)
        runner_mark_done(runner);
    return runner_turn_to(runner, await_delay);
}

static bool is_wanted(const Runner *runner, const Instruction *instruction)
{
    return scope_includes(instruction->scope, runner->setup.satellite->id) && cases_want_row(runner);
}

/* Whether the row only leads to another, so that an operator would not call it a step. */
static bool only_leads_on(const Runner *runner, const Instruction *instruction)
{
    if (instruction->action == ACTION_END_OF_FILE)
        return runner->position.depth > 0;
    return instruction->action >= ACTION_REPEAT && instruction->action <= ACTION_INPUT && !instruction->criterion_count;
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
    return (position->phase == PHASE_AT || unsent) && runner_in_cleanup(runner) &&
           (runner->setup.deaths < DEATHS_TO_PASS_OVER_A_ROW || runner->abandoned);
}

/* A worker's death is the error of the step that it was at. */
static bool report_death(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    Reason death = runner->death;
    runner->death = (Reason){0};
    bool sent = may_have_sent(runner), still_to_do = survives_death(runner);
    if (!runner->position.lock)
        turns_release_lock(runner);
    runner->position.stopped = true;
    if (!only_leads_on(runner, instruction) && instruction->action != ACTION_END_OF_FILE &&
        runner->position.phase <= PHASE_OPEN && !still_to_do) {
        result_conclude_as(runner, VERDICT_ERROR, sent ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT,
                           reason_append(NULL, death));
    } else {
        Result result = {.attempt = ++runner->position.serial,
                         .step = {.label = "worker", .action = ACTION_RUN},
                         .verdict = VERDICT_ERROR,
                         .reason = death,
                         .packet_interval = -1};
        emit_with_position(runner, &(Event){EVENT_RESULT, .result = result});
    }
    stop_announce(runner, death, false);
    return true;
}

static bool run_row(Runner *runner)
{
    Action action = runner_instruction(runner)->action;
    if (action == ACTION_ASK && !runner->computing.is_answered)
        return asking_begin(runner);
    if (computing_is_due(runner) && (action != ACTION_CALL || cases_is_chosen(runner)))
        return computing_begin(runner);
    return RUN[action](runner);
}

static bool leave_out_rest(Runner *runner)
{
    int row = runner->position.row;
    staging_catch_up(runner);
    not_run_rest(runner);
    staging_commit(runner, row);
    return true;
}

bool flow_begin_row(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    bool wanted = is_wanted(runner, instruction), leads_on = only_leads_on(runner, instruction);
    if (runner->death.causes && wanted && (!leads_on || runner->position.stopped))
        return report_death(runner);
    if (runner->position.stopped && instruction->action != ACTION_END_OF_FILE && !runner_in_cleanup(runner))
        return leave_out_rest(runner);
    if (runner->abandoned && !runner->death.causes)
        return owed_give_up(runner);
    if (owed_take_up(runner))
        return true;
    if (runner->position_is_news)
        emit_position(runner);
    if (!guards_are_armed(runner))
        return emit_waiting(runner, ACTIVITY_ARMING_GUARDS, NANOS_NEVER);
    if (!wanted)
        return go_to(runner, program_row_after(runner->program, runner->position.row));
    if (!leads_on && instruction->action != ACTION_END_OF_FILE && runner_is_paused(runner))
        return emit_waiting(runner, ACTIVITY_PAUSED, NANOS_NEVER);
    return owed_blocks_row(runner) ? runner_turn_to(runner, owed_wait) : run_row(runner);
}

bool flow_continue(Runner *runner)
{
    if (!runner->position.failed)
        operator_command_free(runner);
    Phase phase = runner->position.phase;
    if (runner->condition != TRUTH_UNKNOWN)
        return flow_take_branch(runner, runner->condition == TRUTH_TRUE);
    if (runner->abandoned && !runner->death.causes && runner_in_cleanup(runner))
        return owed_give_up(runner);
    if (phase == PHASE_FAILED)
        return retry_ask(runner);
    return phase == PHASE_DONE ? end_row(runner) : runner_turn_to(runner, flow_begin_row);
}

static void take_inputs(Runner *runner)
{
    g_autoptr(GError) error = NULL;
    if (!staging_add_inputs(runner, true, &error) && !runner->stop_wanted)
        runner->stop_wanted = reason_add(NULL, CAUSE_NOT_WORKED_OUT, error->message);
    const GArray *inputs = runner->program->rows[1].file->inputs;
    staging_commit(runner, inputs->len ? g_array_index(inputs, int, 0) : 1);
}

bool flow_recover(Runner *runner)
{
    Position *position = &runner->position;
    if (!position->changes)
        take_inputs(runner);
    if (runner->death.causes && position->phase == PHASE_OPEN)
        return survives_death(runner) ? runner_turn_to(runner, flow_begin_row) : report_death(runner);
    if (position->phase == PHASE_OPEN) {
        bool sent = may_have_sent(runner);
        GString *reason = reason_add(reason_add(NULL, CAUSE_CUT_OFF), CAUSE_INTERRUPTED);
        return result_conclude_as(runner, VERDICT_ERROR, sent ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT,
                                  sent ? reason_add(reason, CAUSE_MAY_HAVE_GONE_OUT) : reason);
    }
    if (position->phase == PHASE_FAILED && (position->stopped || runner->death.causes))
        position->phase = PHASE_DONE;
    /* So that what is left of a wait in cleanup is kept. */
    if (position->phase == PHASE_DONE && runner->death.causes && runner_in_cleanup(runner))
        report_death(runner);
    return runner_hand_back(runner);
}
