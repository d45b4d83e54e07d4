#include "procedure/runner_private.h"

/* Rows that take no time must not keep a worker from its sockets and its heartbeat. */
enum { MOST_MOVES_IN_A_TURN = 2000 };

static bool read_position(const Plan *plan, const Satellite *satellite, const char *text, Position *position,
                          GArray *guards, GError **error)
{
    const Step *const *steps = plan_steps(plan, satellite->index);
    if (!position_read(text, plan_program(plan), position, guards, error))
        return false;
    bool has_rows = !position->limits || steps[position->limits];
    for (guint i = 0; i < guards->len; i++)
        has_rows &= steps[g_array_index(guards, int, i)] != NULL;
    if (position->phase == PHASE_OPEN || position->phase == PHASE_FAILED)
        has_rows &= steps[position->row] != NULL;
    return has_rows || fail(error, "the procedure no longer has for %s the rows that it stood in", satellite->id);
}

bool runner_position_fits(const Plan *plan, const Satellite *satellite, const char *position, GError **error)
{
    g_autoptr(GArray) guards = g_array_new(FALSE, FALSE, sizeof(int));
    return read_position(plan, satellite, position, &(Position){0}, guards, error);
}

Runner *runner_new(const RunnerSetup *setup, Nanos now, GError **error)
{
    const Satellite *satellite = setup->satellite;
    g_autoptr(GArray) guards = g_array_new(FALSE, FALSE, sizeof(int));
    Position position;
    if (!read_position(setup->plan, satellite, setup->position, &position, guards, error))
        return NULL;
    for (int i = 0; i < position.depth; i++)
        position.frames[i].started = now;

    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){.setup = *setup,
                       .program = plan_program(setup->plan),
                       .steps = plan_steps(setup->plan, satellite->index),
                       .judge = judge_new(satellite),
                       .limits = g_new(LimitWatch *, satellite->link_count),
                       .position = position,
                       .guard_rows = g_array_new(FALSE, FALSE, sizeof(int)),
                       .guards = g_ptr_array_new(),
                       .activity = flow_recover,
                       .started = now,
                       .now = now,
                       .stirred = true,
                       .death = setup->death,
                       .delivery = DELIVERY_UNKNOWN,
                       .position_text = g_string_new(NULL),
                       .round = g_string_new(NULL),
                       .reason = g_string_new(NULL)};
    for (size_t i = 0; i < satellite->link_count; i++)
        runner->limits[i] =
            limit_watch_new(satellite->telemetry, satellite->limits, setup->events, (int)satellite->index,
                            satellite->links[i].name, plan_campaign(setup->plan)->satellite_count);
    runner->health = link_health_new(runner->judge, setup->events);
    runner->live_values = live_values_new(runner->judge, runner->limits, setup->events);
    learning_restore(runner, setup->learnt);
    /* Packets can come before the first turn. */
    if (position.limits)
        flow_choose_limits(runner);
    /* A command may have gone out just before the interruption. */
    if (setup->position)
        judge_note_command(runner->judge, -1, now, now, false);
    for (guint i = 0; i < guards->len && !position.stopped && !setup->death; i++)
        guards_add(runner, g_array_index(guards, int, i));
    return runner;
}

void runner_free(Runner *runner)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    learning_free(runner);
    guards_free(runner);
    live_values_free(runner->live_values);
    link_health_free(runner->health);
    for (size_t i = 0; i < runner->setup.satellite->link_count; i++)
        limit_watch_free(runner->limits[i]);
    judge_free(runner->judge);
    g_ptr_array_unref(runner->guards);
    g_array_unref(runner->guard_rows);
    g_string_free(runner->position_text, TRUE);
    g_string_free(runner->round, TRUE);
    g_string_free(runner->reason, TRUE);
    g_free(runner->stop_wanted);
    g_free(runner->stopped_for);
    g_free(runner->limits);
    g_free(runner);
}

void runner_abandon(const RunnerSetup *setup, Nanos now)
{
    g_autoptr(Runner) runner = runner_new(setup, now, NULL);
    if (!runner)
        return;
    runner->abandoned = true;
    while (!runner_finished(runner))
        runner_advance(runner, now);
}

void runner_packet(Runner *runner, int link, uint32_t id, Bytes packet, Nanos at)
{
    CachedPacket *cached = runner->activity ? judge_receive(runner->judge, link, id, packet, at) : NULL;
    if (!cached)
        return;
    if (runner->judgement)
        judgement_packet(runner->judgement, link, cached);
    learning_packet(runner, link, cached);
    guards_packet(runner, link, cached);
    limit_watch_packet(runner->limits[link], cached->packet, cached->data, at);
    link_health_packet(runner->health, link, cached);
    live_values_packet(runner->live_values, link, cached);
    runner->stirred |= runner->wants_packets;
}

void runner_loss(Runner *runner, int link, Nanos at)
{
    if (runner->judgement)
        judgement_loss(runner->judgement, link, at);
    guards_loss(runner, link, at);
}

static bool sends_on(const Runner *runner, int link)
{
    return runner->judgement && runner_step(runner)->command && runner_step(runner)->judgement.link == link;
}

void runner_link(Runner *runner, int link, bool up, const char *why, Nanos at)
{
    if (!runner->activity)
        return;
    link_health_set(runner->health, link, up, why, at);
    if (!up)
        runner_delivered(runner, link, runner->sequence, DELIVERY_UNKNOWN, link_health_why(runner->health, link), at);
    runner->stirred = true;
}

void runner_delivered(Runner *runner, int link, uint64_t sequence, Delivery delivery, const char *text, Nanos at)
{
    if (!sends_on(runner, link) || sequence != runner->sequence)
        return;
    if (!runner->transmitting) {
        judgement_delivered(runner->judgement, delivery, text, at);
    } else if (!runner->early_delivery.known) {
        runner->early_delivery.known = true;
        runner->early_delivery.delivery = delivery;
        g_string_assign(runner->reason, text ? text : "");
    }
}

static void want_stop(Runner *runner, char *why)
{
    if (runner->stop_wanted)
        g_free(why);
    else
        runner->stop_wanted = why;
}

void runner_committed(Runner *runner, const char *failure)
{
    runner->uncommitted--;
    runner->stirred = true;
    if (failure)
        want_stop(runner, g_strdup(failure));
}

void runner_order(Runner *runner, const Order *order, Nanos at)
{
    runner->stirred = true;
    switch (order->kind) {
    case ORDER_ANSWER:
        tell_answer(runner, order, at);
        break;
    case ORDER_PAUSE:
    case ORDER_STEP:
    case ORDER_CONTINUE:
        runner->paused = order->kind != ORDER_CONTINUE;
        runner->may_step = order->kind == ORDER_STEP;
        break;
    case ORDER_ABORT: {
        bool has_reason = order->reason && *order->reason;
        want_stop(runner, order->user
                              ? g_strconcat(order->user, " aborted it", has_reason ? ": " : NULL, order->reason, NULL)
                              : g_strdup(has_reason ? order->reason : "it was aborted"));
        break;
    }
    case ORDER_WATCH:
        live_values_watch(runner->live_values, order->subject);
        break;
    case ORDER_UNWATCH:
        live_values_unwatch(runner->live_values, order->subject);
        break;
    case ORDER_PROCEED:
        if (order->question == runner->request)
            runner->request = 0;
        break;
    default:
        break;
    }
}

static void interrupt(Runner *runner)
{
    g_autofree char *why = g_steal_pointer(&runner->stopped_for);
    tell_question_withdrawn(runner);
    attempt_interrupt(runner, why);
    learning_drop(runner);
    g_clear_pointer(&runner->judgement, judgement_free);
    if (!runner->position.lock) /* it may be waiting for one */
        flow_release_lock(runner);
    runner->request = 0;
    runner->activity = flow_begin_row;
}

void runner_advance(Runner *runner, Nanos now)
{
    if (!runner->activity)
        return;
    runner->now = MAX(runner->now, now);
    runner->stirred = false;
    link_health_advance(runner->health, runner->now);
    live_values_advance(runner->live_values, runner->now);
    if (runner->activity == flow_recover)
        flow_recover(runner);
    for (int moves = 0; moves < MOST_MOVES_IN_A_TURN; moves++) {
        guards_advance(runner);
        if (runner->stop_wanted) {
            g_autofree char *why = g_steal_pointer(&runner->stop_wanted);
            outcome_stop(runner, why);
        }
        if (runner->stopped_for)
            interrupt(runner);
        runner->wake = NANOS_NEVER;
        runner->wants_packets = false;
        if (!runner->activity(runner))
            return;
    }
    runner->stirred = true;
}

Nanos runner_deadline(const Runner *runner)
{
    if (!runner->activity)
        return NANOS_NEVER;
    if (runner->stirred)
        return runner->now;
    const Nanos times[] = {runner->wake, runner->judgement ? judgement_deadline(runner->judgement) : NANOS_NEVER,
                           guards_deadline(runner), link_health_deadline(runner->health),
                           live_values_deadline(runner->live_values)};
    Nanos deadline = NANOS_NEVER;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        deadline = MIN(deadline, times[i]);
    return MAX(deadline, runner->now);
}

bool runner_finished(const Runner *runner)
{
    return !runner->activity;
}
