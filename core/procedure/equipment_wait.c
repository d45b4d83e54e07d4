#include "procedure/equipment_wait.h"

#include "procedure/cleanup_ahead.h"
#include "procedure/emit.h"

/* A new worker's links take a moment to connect. */
#define LEAST_WAIT_FOR_A_LINK NANOS_PER_SECOND

static int link_of(const Runner *runner)
{
    return runner_step(runner)->judgement.link;
}

/* Cleanup asks even where it is the only user. The answer shows that the equipment's worker is well: a command that
 * one took before it hung could neither arrive nor be sent again. */
bool equipment_turn_is_due(const Runner *runner)
{
    if (!runner->client || runner_instruction(runner)->action != ACTION_SEND)
        return false;
    const EquipmentUse *use = runner->setup.satellite->links[link_of(runner)].borrowed;
    return use && (use->equipment->user_count > 1 || runner_in_cleanup(runner)) &&
           runner->client->turn.stage < TURN_GRANTED;
}

TurnOutcome equipment_await_turn(Runner *runner)
{
    const Turn *turn = &runner->client->turn;
    if (turn->stage == TURN_PASSED)
        return TURN_LEFT_TO_OTHER;
    if (turn->stage >= TURN_GRANTED)
        return TURN_TAKEN;
    bool together = runner_instruction(runner)->together;
    if (together && turn->stage == TURN_NONE)
        emit_position(runner);
    TurnNeed need = !runner_in_cleanup(runner)                    ? NEED_ORDINARY
                    : runner->position.stopped || runner->cut_off ? NEED_URGENT
                                                                  : NEED_CLEANUP;
    equipment_client_want(runner->client, link_of(runner), need, together, runner->now);
    Nanos until = turn->need == NEED_URGENT ? turn->urgent_since + 2 * LONGEST_TURN_WAIT : NANOS_NEVER;
    if (runner->now >= until)
        return TURN_UNANSWERED;
    emit_waiting(runner, turn->with_others ? ACTIVITY_AWAITING_SYNC : ACTIVITY_AWAITING_LOCK, until);
    return TURN_AWAITED;
}

bool equipment_awaits_others(Runner *runner)
{
    if (!runner->client)
        return false;
    equipment_client_ready(runner->client);
    return runner->client->turn.stage == TURN_READY;
}

static bool is_equipment_owed(const Runner *runner)
{
    LinkSet links = cleanup_ahead(runner, NULL);
    for (size_t link = 0; link < runner->setup.satellite->link_count; link++)
        if (links & LINK_BIT(link) && runner->setup.satellite->links[link].borrowed)
            return true;
    return false;
}

Nanos equipment_due_despite_dead_link(const Runner *runner, int link, Nanos since)
{
    const Satellite *satellite = runner->setup.satellite;
    if (!runner->client || !runner->position.stopped || satellite->links[link].borrowed)
        return NANOS_NEVER;
    Nanos due = since + MAX(satellite->links[link].lag, LEAST_WAIT_FOR_A_LINK);
    /* Only a row that has waited so long pays for the walk. */
    return runner->now < due || is_equipment_owed(runner) ? due : NANOS_NEVER;
}
