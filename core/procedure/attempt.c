/* An attempt goes through these states. A row that sends nothing leaves out the one in brackets.
 *
 *     await_lag -> await_readiness -> [await_commit] -> await_verdict -> its result
 *
 * On equipment, await_readiness may first lead to await_turn, and that back to await_lag.
 *
 * A command goes out at most once, because:
 * - Its intent carries PHASE_OPEN, and it leaves only once that intent is safe from the death of any process. Cleanup
 *   does not wait for that: a driver that cannot make its intent safe at once must say so to whoever resumes.
 * - A runner that starts at PHASE_OPEN gives the row a result, and does not begin it again.
 * - Only await_commit transmits, and it goes back to await_readiness only if no byte has left.
 * - A command that is undelivered when its step ends is withdrawn, and no plugin can repeat any command after that end.
 */
#include "procedure/attempt.h"

#include "campaign/own_bytes.h"
#include "procedure/computing.h"
#include "procedure/emit.h"
#include "procedure/equipment_wait.h"
#include "procedure/guards.h"
#include "procedure/learning.h"
#include "procedure/result.h"
#include "procedure/undecided.h"

/* For a cleanup command that the system would not take. */
#define RETRY_AFTER (2 * NANOS_PER_SECOND)

static bool await_lag(Runner *runner);
static bool await_readiness(Runner *runner);

static bool is_send(const Runner *runner)
{
    return runner_instruction(runner)->action == ACTION_SEND;
}

/* After a second death, telemetry may be what kills the worker, and safing must get out before it does so again. */
static bool is_blind(const Runner *runner)
{
    return runner->setup.deaths >= DEATHS_TO_IGNORE_TELEMETRY;
}

static void finish_command(Runner *runner)
{
    int link = runner_step(runner)->judgement.link;
    const RunnerSender *sender = runner_sender(runner, link);
    if (judgement_awaits_delivery(runner->judgement))
        sender->withdraw(sender->context, link);
    if (is_send(runner) && sender->finish)
        sender->finish(sender->context, link);
}

/* Not a byte has reached the front end, so the cleanup row is still to do. */
static bool put_off(Runner *runner)
{
    int link = runner_step(runner)->judgement.link;
    const LinkHealth *health = runner->tracker->health;
    if (link_health_is_up(health, link)) {
        runner->failed_send.link = link;
        runner->failed_send.retry_at = runner->now + RETRY_AFTER;
    }
    result_put_off(runner, link_health_is_up(health, link)
                               ? reason_add(NULL, CAUSE_NOT_SENT)
                               : reason_add(NULL, CAUSE_LINK_DOWN, runner->setup.satellite->links[link].name,
                                            link_health_why(health, link)));
    return runner_hand_back(runner);
}

static bool conclude_judgement(Runner *runner)
{
    Action action = runner_instruction(runner)->action;
    Verdict verdict = judgement_verdict(runner->judgement);
    /* Without a reply it counts as sent, although the kernel may still be repeating it. A worker sees to its own. */
    int link = runner_step(runner)->judgement.link;
    if (runner->setup.satellite->links[link].borrowed && judgement_delivery(runner->judgement) == DELIVERY_SENT &&
        !verdict_is_clean(verdict))
        runner->client->sender.withdraw(runner->client, link);
    finish_command(runner);
    if (action == ACTION_RECORD) {
        Event sample = {EVENT_SAMPLE, (int)runner->setup.satellite->index, runner->now,
                        .sample.step = emit_step_ref(runner, runner->position.row)};
        sample.sample.requirement = emit_requirement(runner, runner->position.row);
        step_report_samples(runner->judgement, runner->setup.events, sample);
        runner->position.phase = PHASE_DONE;
        return runner_hand_back(runner);
    }
    bool ran_out = action == ACTION_END && verdict == VERDICT_FAIL && runner_in_last_round(runner);
    bool branches = (action == ACTION_IF || action == ACTION_END) && verdict != VERDICT_ERROR && !ran_out;
    if (branches)
        runner->condition = verdict == VERDICT_PASS ? TRUTH_TRUE : TRUTH_FALSE;
    if (branches && !runner->replaces)
        return runner_hand_back(runner);

    Event event = result_begin(runner);
    g_string_truncate(runner->reason, 0);
    if (is_blind(runner))
        reason_add(runner->reason, CAUSE_TELEMETRY_UNREAD);
    if (ran_out)
        reason_add(runner->reason, CAUSE_LOOP_RAN_OUT,
                   words_integer(position_loop(&runner->position, runner->program)->rounds).text);
    const char *fault = runner_step(runner)->criterion_fault;
    if (fault)
        reason_add(runner->reason, CAUSE_CRITERION_NOT_WORKED_OUT, fault);
    judgement_report(runner->judgement, runner->setup.events, &event, runner->reason);
    event.at = MAX(event.at, runner->window_at);
    if (is_blind(runner) || fault)
        event.result.verdict = VERDICT_ERROR;
    if (runner->unreachable && event.result.delivery == DELIVERY_REFUSED && runner_in_cleanup(runner)) {
        runner->position.phase = PHASE_AT;
        emit_with_position(runner, &event);
        return put_off(runner);
    }
    if (learning_report(runner, &event.result))
        return result_conclude(runner, &event) && runner_turn_to(runner, learning_ask);
    if (!branches)
        return result_conclude(runner, &event);
    /* The operator had it judged again, and that must replace its error. */
    event.result.verdict = VERDICT_PASS;
    event.result.replaces = runner->replaces;
    runner->position.phase = PHASE_AT;
    emit(runner, &event);
    return runner_hand_back(runner);
}

/* A guess at a variable must not hold safing back. */
static bool preconditions_allow(Runner *runner)
{
    if (judgement_prepare(runner->judgement, runner->now))
        return true;
    if (!undecided_is_guess(runner, false))
        return false;
    judgement_waive_preconditions(runner->judgement);
    return true;
}

/* Its preconditions do not let the command go. */
static bool hold_back(Runner *runner)
{
    equipment_client_object(runner->client);
    return conclude_judgement(runner);
}

/* A link that gives neither a reply nor telemetry is dead, though it is up. */
static Nanos reply_given_up_at(const Runner *runner)
{
    if (!runner->position.stopped || !judgement_awaits_delivery(runner->judgement))
        return NANOS_NEVER;
    const JudgementSetup *setup = &runner_step(runner)->judgement;
    Nanos silent = link_health_silent_since(runner->tracker->health, setup->judge_link);
    return equipment_due_despite_dead_link(runner, setup->link, MAX(silent, runner->sent_at));
}

static bool await_verdict(Runner *runner)
{
    if (!judgement_advance(runner->judgement, runner->now)) {
        Nanos given_up = reply_given_up_at(runner), until = runner->now < runner->until ? runner->until : NANOS_NEVER;
        if (runner->now < given_up)
            return emit_waiting(runner, ACTIVITY_JUDGING, MIN(until, given_up));
        g_autoptr(GString) why = reason_add(reason_add(NULL, CAUSE_CUT_OFF), CAUSE_EQUIPMENT_WAITS);
        judgement_cut(runner->judgement, runner->now, reason_in(why));
    }
    if (is_send(runner) && runner_in_cleanup(runner) && judgement_delivery(runner->judgement) == DELIVERY_NOT_SENT)
        return put_off(runner);
    if (runner_step(runner)->unconfigured && judgement_verdict(runner->judgement) == VERDICT_UNJUDGED &&
        !runner->position.stopped && runner->now < runner->until)
        return emit_waiting(runner, ACTIVITY_OBSERVING, runner->until);
    return conclude_judgement(runner);
}

static Event window_event(const Runner *runner, Nanos at, bool reopened)
{
    return (Event){EVENT_WINDOW, .at = at, .window = {runner->position.attempt, reopened}};
}

static bool open_window(Runner *runner, Nanos at)
{
    runner->until = at + runner_step(runner)->judgement.timeout + 1;
    return runner_turn_to(runner, await_verdict);
}

static void mark_open(Runner *runner)
{
    if (runner->position.phase != PHASE_OPEN)
        runner->position.attempt = ++runner->position.serial;
    runner->position.phase = PHASE_OPEN;
}

/* For a command that is framed, and of which no byte has left. */
static bool await_link_again(Runner *runner)
{
    finish_command(runner);
    link_health_set(runner->tracker->health, runner_step(runner)->judgement.link, false, _("it went down"),
                    runner->now);
    return runner_turn_to(runner, await_readiness);
}

static bool await_commit(Runner *runner)
{
    int link = runner_step(runner)->judgement.link;
    const RunnerSender *sender = runner_sender(runner, link);
    if (runner->uncommitted && !runner_in_cleanup(runner))
        return false;
    /* Packets have come while the intent was written, and they may hold the command back. */
    if (!preconditions_allow(runner))
        return hold_back(runner);
    g_assert(runner->position.phase == PHASE_OPEN && !judgement_can_reopen(runner->judgement));
    runner->early_delivery.known = runner->unreachable = false;
    runner->transmitting = true;
    Nanos sent = link_health_is_up(runner->tracker->health, link) ? sender->transmit(sender->context, link) : -1;
    runner->transmitting = false;
    if (sent < 0)
        return await_link_again(runner);
    judgement_open(runner->judgement, runner->sent_at = sent, runner->sequence);
    learning_open(runner, sent);
    if (runner->early_delivery.known)
        judgement_delivered(runner->judgement, runner->early_delivery.delivery, runner->early_delivery.reply, sent);
    Event window = window_event(runner, sent, false);
    emit(runner, &window);
    return open_window(runner, sent);
}

static bool frame_command(Runner *runner, Framed *framed, GError **error)
{
    const Step *step = runner_step(runner);
    const char *failure = step->failure || runner_in_cleanup(runner)
                              ? step->failure
                              : plan_failure(runner->setup.plan, runner->setup.satellite->index);
    if (failure)
        return fail(error, "%s", failure);
    const RunnerSender *sender = runner_sender(runner, step->judgement.link);
    if (runner->setup.satellite->links[step->judgement.link].borrowed)
        runner->client->safing = runner_in_cleanup(runner);
    g_autoptr(GByteArray) transformed = NULL;
    Bytes data;
    if (!step_payload(step, &transformed, &data, error))
        return false;
    int lost = own_bytes_find_change(&runner->setup.satellite->links[step->judgement.link], data, step->data);
    if (lost >= 0)
        return fail(error, "the transform has filled byte %d of the data, which the adapter would overwrite", lost);
    return sender->frame(sender->context, step->judgement.link, step->id, data, framed, error);
}

static bool announce_intent(Runner *runner)
{
    g_assert(!runner->position.stopped || runner_in_cleanup(runner));
    g_autoptr(GError) error = NULL;
    Framed framed = {0};
    if (!frame_command(runner, &framed, &error))
        return result_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT,
                                  reason_add(reason_add(NULL, CAUSE_NOT_SENT), CAUSE_DETAIL, error->message));
    if (framed.link_down)
        return await_link_again(runner);
    /* Consoles hear of the window now, as another message after the command would cost its reply time. */
    emit_waiting(runner, ACTIVITY_JUDGING, runner->now + runner_step(runner)->judgement.timeout);
    mark_open(runner);
    runner->sequence = framed.sequence;
    Intent intent = {.attempt = runner->position.attempt,
                     .step = emit_step_ref(runner, runner->position.row),
                     .command_number = (int64_t)framed.sequence,
                     .hazardous = runner_step(runner)->hazard_count > 0,
                     .safing = runner_in_cleanup(runner),
                     .bytes = framed.wire};
    runner->uncommitted += !intent.safing;
    runner->state = await_commit;
    emit_with_position(runner, &(Event){EVENT_INTENT, .intent = intent});
    return true;
}

static bool begin_send(Runner *runner)
{
    int link = runner_step(runner)->judgement.link;
    const LinkHealth *health = runner->tracker->health;
    if (!link_health_is_up(health, link))
        return result_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT,
                                  reason_add(NULL, CAUSE_LINK_DOWN, runner->setup.satellite->links[link].name,
                                             link_health_why(health, link)));
    if (!computing_refresh(runner))
        return true;
    return preconditions_allow(runner) ? announce_intent(runner) : hold_back(runner);
}

static bool begin_reading(Runner *runner)
{
    Nanos at = judge_next_instant(runner->tracker->judge, runner->now);
    /* An `if` has a result only to replace its error. */
    if (instruction_is_judged(runner_instruction(runner)) || runner->replaces) {
        mark_open(runner);
        Event window = window_event(runner, at, false);
        emit_with_position(runner, &window);
    }
    if (!judgement_prepare(runner->judgement, runner->now))
        return conclude_judgement(runner);
    judgement_open(runner->judgement, at, 0);
    return open_window(runner, at);
}

static bool is_urgent(const Runner *runner)
{
    return runner->position.stopped && is_send(runner);
}

bool attempt_await_turn(Runner *runner, RunnerState next)
{
    const Turn *turn = &runner->client->turn;
    runner->give_up = NANOS_NEVER;
    switch (equipment_await_turn(runner)) {
    case TURN_TAKEN:
        return runner_turn_to(runner, next);
    case TURN_LEFT_TO_OTHER:
        return result_conclude_as(runner, VERDICT_UNJUDGED, DELIVERY_NOT_SENT,
                                  reason_add(NULL, CAUSE_LEFT_TO_LAST, turn->use->equipment->id, turn->other));
    case TURN_UNANSWERED:
        return put_off(runner);
    default:
        return false;
    }
}

static bool await_turn(Runner *runner)
{
    if (runner_is_paused(runner) || !link_health_is_up(runner->tracker->health, runner_step(runner)->judgement.link)) {
        equipment_client_release(runner->client);
        return runner_turn_to(runner, await_readiness);
    }
    return attempt_await_turn(runner, await_lag);
}

static bool must_wait_for_link(const Runner *runner)
{
    const RunnerSender *sender = &runner->setup.sender;
    return is_send(runner) && !runner_in_cleanup(runner) && sender->is_busy &&
           sender->is_busy(sender->context, runner_step(runner)->judgement.link);
}

static bool await_readiness(Runner *runner)
{
    const JudgementSetup *setup = &runner_step(runner)->judgement;
    if (runner_is_paused(runner) || !guards_are_armed(runner)) {
        equipment_client_release(runner->client);
        runner->give_up = NANOS_NEVER;
        return emit_waiting(runner, runner_is_paused(runner) ? ACTIVITY_PAUSED : ACTIVITY_ARMING_GUARDS, NANOS_NEVER);
    }
    if (runner->give_up == NANOS_NEVER)
        runner->give_up = judgement_give_up_at(runner->judgement, runner->now);
    bool linked = !is_send(runner) || link_health_is_up(runner->tracker->health, setup->link);
    if (!linked && runner_in_cleanup(runner))
        return put_off(runner);
    if (linked && equipment_turn_is_due(runner))
        return runner_turn_to(runner, await_turn);
    /* A layer may need the link's lag to learn what became of the last command. After that, it says why it refuses. */
    if (linked && must_wait_for_link(runner)) {
        Nanos until = runner->give_up + runner->setup.satellite->links[setup->link].lag;
        if (runner->now < until)
            return emit_waiting(runner, ACTIVITY_CONNECTING, until);
    }
    Nanos ready = linked ? judgement_ready_from(runner->judgement, runner->now, runner->give_up) : runner->give_up;
    if (linked && runner->now >= ready && equipment_awaits_others(runner))
        return emit_waiting(runner, ACTIVITY_AWAITING_SYNC, NANOS_NEVER);
    if (runner->now >= ready || (linked && is_urgent(runner)))
        return is_send(runner) ? begin_send(runner) : begin_reading(runner);
    runner->wants_packets = true;
    return emit_waiting(runner, linked ? ACTIVITY_AWAITING_TELEMETRY : ACTIVITY_CONNECTING, ready);
}

static bool observe_before(Runner *runner)
{
    if (runner->now < runner->until && !is_urgent(runner))
        return emit_waiting(runner, ACTIVITY_OBSERVING, runner->until);
    return runner_turn_to(runner, await_readiness);
}

static bool await_lag(Runner *runner)
{
    const Step *step = runner_step(runner);
    Nanos until = step->unconfigured
                      ? judge_settled_from(runner->tracker->judge, step->judgement.judge_link, NULL, SETTLING_FULL)
                      : judgement_lag_until(runner->judgement);
    if (runner->now < until && !is_urgent(runner))
        return emit_waiting(runner, ACTIVITY_SETTLING, until);
    runner->until = runner->now + step->judgement.timeout;
    if (step->unconfigured)
        learning_observe(runner);
    return runner_turn_to(runner, step->unconfigured ? observe_before : await_readiness);
}

bool attempt_begin(Runner *runner)
{
    JudgementSetup setup = runner_step(runner)->judgement;
    setup.safing = is_send(runner) && runner_in_cleanup(runner);
    setup.urgent = runner->position.stopped;
    if (is_blind(runner) && !is_send(runner))
        return result_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, reason_add(NULL, CAUSE_TELEMETRY_UNREAD));
    if (is_blind(runner))
        setup.criteria.count = 0;
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->judgement = judgement_new(runner->tracker->judge, &setup);
    runner->give_up = NANOS_NEVER;
    return runner_turn_to(runner, await_lag);
}

bool attempt_judge_again(Runner *runner)
{
    Nanos at = judge_next_instant(runner->tracker->judge, runner->now);
    mark_open(runner);
    Event window = window_event(runner, at, true);
    emit_with_position(runner, &window);
    judgement_reopen(runner->judgement, at);
    return open_window(runner, at);
}

void attempt_interrupt(Runner *runner, Reason why)
{
    if (runner->position.phase != PHASE_OPEN || !runner->judgement)
        return;
    if (runner->state != await_verdict) {
        finish_command(runner);
        result_conclude_as(runner, VERDICT_NOT_RUN, DELIVERY_NOT_SENT,
                           reason_append(reason_add(NULL, CAUSE_NOT_SENT_BECAUSE), why));
        return;
    }
    g_autoptr(GString) reason = reason_append(reason_add(NULL, CAUSE_CUT_OFF), why);
    judgement_cut(runner->judgement, runner->now, reason_in(reason));
    conclude_judgement(runner);
}
