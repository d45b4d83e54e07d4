#include "procedure/turns.h"

#include "procedure/emit.h"
#include "procedure/undecided.h"

/* Others get their turn if they are quick, but safing does not wait for a whole test. */
#define LONGEST_LOCK_WAIT (2 * NANOS_PER_SECOND)

static void emit_lock(Runner *runner, int row, LockState state)
{
    LockChange lock = {row, runner->request, runner->program->rows[row].value, state};
    emit_with_position(runner, &(Event){EVENT_LOCK, .lock = lock});
}

void turns_release_lock(Runner *runner)
{
    bool wants = runner_instruction(runner)->action == ACTION_LOCK;
    int row = runner->position.lock ? runner->position.lock : wants ? runner->position.row : 0;
    runner->position.lock = 0;
    if (row)
        emit_lock(runner, row, LOCK_RELEASED);
}

static bool end_row(Runner *runner)
{
    runner->position.phase = PHASE_DONE;
    return runner_hand_back(runner);
}

static bool await_lock_briefly(Runner *runner)
{
    if (!runner->blocked_at)
        runner->blocked_at = runner->now;
    if (runner->now < runner->blocked_at + LONGEST_LOCK_WAIT)
        return emit_waiting(runner, ACTIVITY_AWAITING_LOCK, runner->blocked_at + LONGEST_LOCK_WAIT);
    const char *lock = runner_instruction(runner)->value;
    g_autofree char *name = g_strconcat("lock ", lock, NULL);
    emit_alarm(runner, SOURCE_SAFING, name, LEVEL_ALARM,
               reason_add(NULL, CAUSE_LOCK_PASSED_OVER, lock, words_span(LONGEST_LOCK_WAIT).text));
    turns_release_lock(runner);
    runner->request = 0;
    return end_row(runner);
}

static bool await_turn(Runner *runner)
{
    bool locks = runner_instruction(runner)->action == ACTION_LOCK;
    bool may_never_come = runner->cut_off || runner->request == runner->unanswered_request;
    if (runner->request && (runner->position.stopped || (may_never_come && runner_in_cleanup(runner))))
        return await_lock_briefly(runner);
    runner->blocked_at = 0;
    if (runner->request)
        return emit_waiting(runner, locks ? ACTIVITY_AWAITING_LOCK : ACTIVITY_AWAITING_SYNC, NANOS_NEVER);
    if (locks)
        emit_lock(runner, runner->position.lock = runner->position.row, LOCK_HELD);
    return end_row(runner);
}

bool turns_sync(Runner *runner)
{
    runner->request = ++runner->position.serial;
    emit_with_position(runner, &(Event){EVENT_SYNC, .sync = {runner->position.row, runner->request}});
    return runner_turn_to(runner, await_turn);
}

static bool holds(const Runner *runner, const char *lock)
{
    return runner->position.lock && (!*lock || g_str_equal(runner->program->rows[runner->position.lock].value, lock));
}

bool turns_lock(Runner *runner)
{
    if (holds(runner, runner_instruction(runner)->value))
        return end_row(runner);
    if (runner->position.lock) /* a stop has led from inside one lock to a cleanup that takes another */
        turns_release_lock(runner);
    runner->request = ++runner->position.serial;
    emit_lock(runner, runner->position.row, LOCK_WANTED);
    return runner_turn_to(runner, await_turn);
}

bool turns_unlock(Runner *runner)
{
    if (holds(runner, runner_instruction(runner)->value) && !undecided_keeps_lock(runner))
        turns_release_lock(runner);
    return end_row(runner);
}
