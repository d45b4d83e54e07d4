/* A runner is a state machine. Each row goes through the phases of position.h:
 *
 *     AT --> OPEN --> DONE --> the next row's AT
 *              ^ `--> FAILED --> DONE
 *              `--------'  at the operator's wish
 *
 * This file takes what the driver feeds it, and runs the states. Each of the others calls only those below it:
 *
 *     flow, flow_blocks         from row to row
 *     left_values               the values for a `together` in cleanup
 *     approval, retry, asking   waiting for the operator
 *     undecided, other_way      an `if` in cleanup that has no value
 *     owed, cases               rows that cannot run yet, or need not
 *     attempt                   a row that sends or judges
 *     computing                 the values of a row
 *     staging, doubt            changes of variables, and what else they may be; each calls the other
 *     result, not_run           results
 *     stop, learning, operator_command
 *     guards, turns, equipment_wait   the last two wait for other satellites
 *     cleanup_ahead             what is left of the safing
 *     question, emit            events
 *     equipment_client, equipment_service   the two sides of a borrowed link
 *
 * What must hold:
 * - Only runner_advance starts a step, closes a window or sends, and its time never goes back.
 * - Before each state, guards are judged and a stop is acted on. After a stop, only cleanup sends.
 * - A row at PHASE_OPEN gets exactly one result, and the event with that result has the next phase in its position.
 * - A runner that starts from the newest position repeats no command and leaves out no row. */
#include "procedure/runner.h"

#include "procedure/attempt.h"
#include "procedure/computing.h"
#include "procedure/emit.h"
#include "procedure/flow.h"
#include "procedure/guards.h"
#include "procedure/learning.h"
#include "procedure/operator_command.h"
#include "procedure/owed.h"
#include "procedure/question.h"
#include "procedure/stop.h"
#include "procedure/turns.h"

/* Rows that take no time must not keep a worker from its sockets and its heartbeat. */
enum { MOST_MOVES_IN_A_TURN = 2000 };

static bool read_position(const Plan *plan, const Satellite *satellite, const char *text, Position *position,
                          GArray *guards, GError **error)
{
    if (!position_read(text, plan_program(plan), position, guards, error))
        return false;
    /* An operator's command that was cut off has an intent and no result, which counts as an error. */
    operator_command_leave(position);
    const Instruction *instruction = &plan_program(plan)->rows[position->row];
    bool has_rows = !position->limits || plan_has_step(plan, satellite->index, position->limits);
    for (guint i = 0; i < guards->len; i++)
        has_rows &= plan_has_step(plan, satellite->index, g_array_index(guards, int, i));
    for (int i = 0; i < position->owed_count; i++)
        has_rows &= position->owed[i].link < (int)satellite->link_count &&
                    (plan_has_step(plan, satellite->index, position->owed[i].row) ||
                     plan_program(plan)->rows[position->owed[i].row].action == ACTION_WAIT);
    if ((position->phase == PHASE_OPEN || position->phase == PHASE_FAILED) &&
        (instruction->action == ACTION_SEND || instruction->criterion_count))
        has_rows &= plan_has_step(plan, satellite->index, position->row);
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
        position.frames[i].started = position.frames[i].started ? position.frames[i].started : now;

    Runner *runner = g_new(Runner, 1);
    *runner =
        (Runner){.setup = *setup,
                 .program = plan_program(setup->plan),
                 .steps = steps_new(setup->plan, satellite, false),
                 .tracker = tracker_new(setup->plan, satellite, setup->events, now, setup->position ? &position : NULL),
                 .position = position,
                 .state = flow_recover,
                 .started = now,
                 .now = now,
                 .has_news = true,
                 .finished = setup->finished,
                 .death = setup->death,
                 .delivery = DELIVERY_UNKNOWN,
                 .position_text = g_string_new(NULL),
                 .round = g_string_new(NULL),
                 .reason = g_string_new(NULL)};
    runner->live_values = live_values_new(runner->tracker->judge, runner->tracker->limits, setup->events);
    runner->client = satellite->equipment_count ? equipment_client_new(setup) : NULL;
    runner->service = satellite->is_equipment ? equipment_service_new(&runner->setup, runner->tracker->judge) : NULL;
    learning_restore(runner, setup->confirmed);
    computing_restore(runner);
    /* Packets can come before the first turn. */
    if (position.limits)
        flow_choose_limits(runner);
    if (setup->finished)
        tracker_finish(runner->tracker, now);
    for (guint i = 0; i < guards->len && !position.stopped && !setup->death.causes; i++)
        guards_restore(runner, g_array_index(guards, int, i));
    return runner;
}

void runner_free(Runner *runner)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    learning_free(runner);
    operator_command_free(runner);
    computing_free(runner);
    g_clear_pointer(&runner->extra_outcome, reason_free);
    g_free(runner->typed);
    g_free(runner->answered_by);
    g_clear_pointer(&runner->client, equipment_client_free);
    g_clear_pointer(&runner->service, equipment_service_free);
    live_values_free(runner->live_values);
    tracker_free(runner->tracker);
    steps_free(runner->steps);
    g_string_free(runner->position_text, TRUE);
    g_string_free(runner->round, TRUE);
    g_string_free(runner->reason, TRUE);
    g_clear_pointer(&runner->stop_wanted, reason_free);
    g_clear_pointer(&runner->stopped_for, reason_free);
    g_free(runner->early_delivery.reply);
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

/* Equipment passes on what its links bring. */
static void pass_on(Runner *runner, EquipmentMessage news)
{
    if (!runner->service)
        return;
    equipment_service_news(runner->service, &news);
    runner->has_news |= runner->setup.satellite->user_count > 1;
}

void runner_packet(Runner *runner, int link, uint32_t id, Bytes packet, Nanos at)
{
    CachedPacket *cached = tracker_packet(runner->tracker, link, id, packet, at);
    if (cached && runner->service)
        equipment_service_packet(runner->service, cached);
    for (; cached; cached = tracker_repeat_held(runner->tracker, link)) {
        if (runner->judgement)
            judgement_packet(runner->judgement, link, cached);
        learning_packet(runner, link, cached);
        live_values_packet(runner->live_values, link, cached);
        runner->has_news |= runner->wants_packets || !guards_are_armed(runner);
    }
}

void runner_loss(Runner *runner, int link, Nanos at)
{
    if (runner->judgement)
        judgement_loss(runner->judgement, link, at);
    tracker_loss(runner->tracker, link, at);
    pass_on(runner, (EquipmentMessage){MESSAGE_LOSS, link, .at = at});
}

void runner_stream(Runner *runner, int link, uint32_t id, StreamChange change, Nanos at)
{
    tracker_stream(runner->tracker, link, id, change, at);
    pass_on(runner, (EquipmentMessage){MESSAGE_STREAM, link, id, change, .at = at});
    if (runner->judgement)
        judgement_stream(runner->judgement, link, id, change, at);
    runner->has_news = true;
}

void runner_link(Runner *runner, int link, bool up, const char *why, Nanos at)
{
    if (runner->finished)
        return;
    link_health_set(runner->tracker->health, link, up, why, at);
    pass_on(runner,
            (EquipmentMessage){MESSAGE_LINK, link, .detail = up, .at = at, .data = equipment_message_data(why)});
    const EquipmentUse *use = runner->setup.satellite->links[link].borrowed;
    bool awaits_values = use && !runner->judgement && runner->client->turn.use == use;
    if (!up && use && (runner_sends_on(runner, link) || awaits_values))
        equipment_client_release(runner->client);
    /* Of a command that is still on its way to it, equipment will say that it was not sent. */
    if (!up && !runner->service && !(use && equipment_client_awaits_departure(runner->client)))
        runner_delivered(runner, link, runner->sequence, DELIVERY_UNKNOWN,
                         link_health_why(runner->tracker->health, link), at);
    runner->has_news = true;
}

void runner_delivered(Runner *runner, int link, uint64_t sequence, Delivery delivery, const char *text, Nanos at)
{
    pass_on(runner,
            (EquipmentMessage){MESSAGE_DELIVERED, link, 0, delivery, sequence, at, equipment_message_data(text)});
    if (!runner_sends_on(runner, link) || sequence != runner->sequence)
        return;
    if (!runner->transmitting) {
        judgement_delivered(runner->judgement, delivery, text, at);
    } else if (!runner->early_delivery.known || delivery_overrules(delivery, runner->early_delivery.delivery)) {
        runner->early_delivery.known = true;
        runner->early_delivery.delivery = delivery;
        g_free(runner->early_delivery.reply);
        runner->early_delivery.reply = g_strdup(text);
    }
}

void runner_unreachable(Runner *runner, int link, uint64_t sequence, const char *text, Nanos at)
{
    if (runner->service) {
        pass_on(runner,
                (EquipmentMessage){MESSAGE_UNREACHABLE, link, 0, 0, sequence, at, equipment_message_data(text)});
        return;
    }
    runner->unreachable |= runner_sends_on(runner, link) && sequence == runner->sequence;
    runner_delivered(runner, link, sequence, DELIVERY_REFUSED, text, at);
}

/* The first reason stands. */
static void want_stop(Runner *runner, const char *user, Reason reason)
{
    if (runner->stop_wanted)
        return;
    GString *why = runner->stop_wanted = g_string_new(NULL);
    if (user)
        reason_add(why, CAUSE_USER_ABORTED, user);
    if (user && reason.causes)
        reason_add(why, CAUSE_ABORTED_BECAUSE);
    if (!user && !reason.causes)
        reason_add(why, CAUSE_ABORTED);
    reason_append(why, reason);
}

void runner_committed(Runner *runner, Reason failure)
{
    g_assert(runner->uncommitted > 0);
    runner->uncommitted--;
    runner->has_news = true;
    if (failure.causes)
        want_stop(runner, NULL, failure);
}

void runner_order(Runner *runner, const Order *order, Nanos at)
{
    runner->has_news = true;
    switch (order->kind) {
    case ORDER_ANSWER:
        question_answer(runner, order, at);
        break;
    case ORDER_PAUSE:
    case ORDER_STEP:
    case ORDER_CONTINUE:
        runner->paused = order->kind != ORDER_CONTINUE;
        runner->may_step = order->kind == ORDER_STEP;
        break;
    case ORDER_ABORT:
        want_stop(runner, order->user, order->reason);
        break;
    case ORDER_WATCH:
        live_values_watch(runner->live_values, order->subject);
        break;
    case ORDER_UNWATCH:
        live_values_unwatch(runner->live_values, order->subject);
        break;
    case ORDER_PROCEED:
        if (order->choice == CHOICE_CLEANUP)
            runner->unanswered_request = order->question;
        else if (order->question == runner->request)
            runner->request = 0;
        break;
    default:
        break;
    }
}

void runner_wake(Runner *runner)
{
    runner->has_news = true;
}

bool runner_sends_safing(const Runner *runner)
{
    return runner->service ? equipment_service_sends_safing(runner->service) : runner_in_cleanup(runner);
}

void runner_hold(Runner *runner, bool held)
{
    runner->has_news |= runner->held != held;
    runner->held = held;
}

void runner_set_cut_off(Runner *runner, bool cut_off)
{
    runner->has_news |= runner->cut_off != cut_off;
    runner->cut_off = cut_off;
}

bool runner_has_guard(const Runner *runner)
{
    return runner->tracker->guards->len > 0;
}

bool runner_has_cleanup(const Runner *runner)
{
    g_autofree char *commands = runner->finished || runner->service ? NULL : owed_commands(runner);
    return commands || (!runner->finished && runner->position.phase == PHASE_OPEN && runner_in_cleanup(runner));
}

static void interrupt(Runner *runner)
{
    g_autoptr(GString) why = g_steal_pointer(&runner->stopped_for);
    question_withdraw(runner);
    attempt_interrupt(runner, reason_in(why));
    equipment_client_release(runner->client);
    learning_drop(runner);
    g_clear_pointer(&runner->judgement, judgement_free);
    operator_command_leave(&runner->position);
    operator_command_free(runner);
    if (!runner->position.lock) /* it may be waiting for one */
        turns_release_lock(runner);
    runner->request = 0;
    runner->state = flow_begin_row;
}

static void judge_guards(Runner *runner)
{
    for (ActiveGuard broken; tracker_take_broken_guard(runner->tracker, runner->now, &broken);) {
        g_autoptr(GString) reason = g_string_new(NULL);
        Event event = emit_blank_result(runner, broken.row);
        event.result.attempt = ++runner->position.serial;
        guard_report(broken.guard, &event, reason);
        guard_end(broken.guard);
        stop_after_failure(runner, &event, runner->program->rows[broken.row].on_fail);
    }
    guards_arm(runner);
}

static void finish_equipment(Runner *runner, Ending ending)
{
    emit(runner, &(Event){EVENT_FINISHED, .finished = {ending, NULL}});
    runner->finished = true;
}

static void serve_users(Runner *runner)
{
    if (runner->death.causes)
        emit_alarm(runner, SOURCE_WORKER, "worker", LEVEL_ALARM, reason_append(NULL, runner->death));
    runner->death = (Reason){0};
    if (runner->abandoned) {
        finish_equipment(runner, ENDING_STOPPED);
        return;
    }
    if (runner->shown != ACTIVITY_WATCHING)
        emit(runner, &(Event){EVENT_PROGRESS,
                              .progress = {{.label = "", .action = ACTION_RUN}, .activity = ACTIVITY_WATCHING}});
    runner->shown = ACTIVITY_WATCHING;
    runner->wake = equipment_service_advance(runner->service, runner->now);
}

void runner_advance(Runner *runner, Nanos now)
{
    runner->now = MAX(runner->now, now);
    runner->has_news = false;
    live_values_advance(runner->live_values, runner->now);
    /* It may have been switched off, so silence is no longer an alarm. */
    if (runner->finished)
        return;
    link_health_advance(runner->tracker->health, runner->now);
    if (runner->service) {
        serve_users(runner);
        return;
    }
    if (runner->state == flow_recover)
        flow_recover(runner);
    for (int moves = 0; moves < MOST_MOVES_IN_A_TURN; moves++) {
        judge_guards(runner);
        if (runner->stop_wanted) {
            g_autoptr(GString) why = g_steal_pointer(&runner->stop_wanted);
            stop_satellite(runner, reason_in(why));
        }
        if (runner->stopped_for)
            interrupt(runner);
        runner->wake = NANOS_NEVER;
        runner->wants_packets = false;
        if (!(runner->state ? runner->state : flow_continue)(runner))
            return;
    }
    runner->has_news = true;
}

Nanos runner_deadline(const Runner *runner)
{
    if (runner->finished)
        return live_values_deadline(runner->live_values);
    if (runner->has_news)
        return runner->now;
    const Nanos times[] = {runner->wake, runner->judgement ? judgement_deadline(runner->judgement) : NANOS_NEVER,
                           tracker_deadline(runner->tracker), live_values_deadline(runner->live_values)};
    Nanos deadline = NANOS_NEVER;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        deadline = MIN(deadline, times[i]);
    return MAX(deadline, runner->now);
}

bool runner_finished(const Runner *runner)
{
    return runner->finished;
}

void runner_end_watch(Runner *runner, Nanos now)
{
    tracker_finish(runner->tracker, now);
    if (runner->finished || runner->service)
        link_health_name_missing(runner->tracker->health, now);
    runner->now = now;
    if (runner->service)
        finish_equipment(runner, ENDING_COMPLETE);
}
