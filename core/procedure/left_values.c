/* What must hold:
 * - The values are in a position before that position asks for the turn. So they outlive their satellite, the
 *   equipment's worker and a resume, and the equipment has them before it grants the last satellite's turn.
 * - Borrowed values are copies for this one row. No other row of the borrower sees them. */
#include "procedure/left_values.h"

#include "procedure/approval.h"
#include "procedure/attempt.h"
#include "procedure/computing.h"
#include "procedure/staging.h"

static void leave_values(Runner *runner)
{
    g_autoptr(GArray) slots = computing_slots_read(runner, runner->position.row);
    if (!slots->len)
        return;
    g_autofree char *values =
        variables_to_text(runner->computing.variables, position_kept_for(&runner->position), slots);
    position_leave_values(&runner->position, runner_instruction(runner), values);
}

static void borrow_values(Runner *runner, const char *values)
{
    g_autoptr(Variables) theirs = variables_new(runner->setup.plan, runner->setup.satellite);
    variables_take_text(theirs, values);
    runner->position.borrowed = ++runner->position.serial;
    staging_add_copies(runner, theirs, runner->position.borrowed);
    staging_commit(runner, runner->position.row);
}

static bool send_as_last(Runner *runner)
{
    if (runner->client->turn.left_values)
        borrow_values(runner, runner->client->turn.left_values);
    return !computing_bind(runner, false) || approval_begin_send(runner);
}

static bool await_turn(Runner *runner)
{
    if (link_health_is_up(runner->tracker->health, runner_step(runner)->judgement.link))
        return attempt_await_turn(runner, send_as_last);
    equipment_client_release(runner->client);
    return runner_hand_back(runner);
}

bool left_values_begin_send(Runner *runner)
{
    bool is_bound = !runner_step(runner)->values;
    if (!is_bound)
        return runner_turn_to(runner, await_turn);
    leave_values(runner);
    return approval_begin_send(runner);
}
