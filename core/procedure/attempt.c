#include "procedure/runner_private.h"

static bool await_readiness(Runner *runner);

static bool is_send(const Runner *runner)
{
    return runner_instruction(runner)->action == ACTION_SEND;
}

/* After a second death, telemetry may be what kills the worker, and safing must get out before it does so again. */
static bool is_blind(const Runner *runner)
{
    return runner->setup.deaths >= 2;
}

static void abandon_undelivered(Runner *runner)
{
    if (judgement_awaits_delivery(runner->judgement))
        runner->setup.ports.withdraw(runner->setup.ports.context, runner_step(runner)->judgement.link);
}

static bool conclude_judgement(Runner *runner)
{
    Action action = runner_instruction(runner)->action;
    Verdict verdict = judgement_verdict(runner->judgement);
    abandon_undelivered(runner);
    if (action == ACTION_RECORD) {
        step_report_samples(runner->judgement, runner->setup.events,
                            tell_about_row(runner, EVENT_SAMPLE, runner->position.row));
        runner->position.phase = PHASE_DONE;
        return runner_turn_to(runner, flow_end_row);
    }
    bool branches = action == ACTION_IF || action == ACTION_END;
    if (branches && verdict != VERDICT_ERROR && !runner->replaces)
        return flow_branch(runner, verdict == VERDICT_PASS);

    Event result = outcome_begin_result(runner);
    g_string_assign(runner->reason, is_blind(runner) ? "Its telemetry was not read, as a plugin kept failing" : "");
    judgement_report(runner->judgement, runner->setup.events, &result, runner->reason);
    runner->delivery = judgement_delivery(runner->judgement);
    if (is_blind(runner))
        result.status = verdict_name(VERDICT_ERROR);
    if (learning_report(runner, &result))
        return outcome_conclude(runner, &result) && runner_turn_to(runner, learning_ask);
    if (!branches || verdict == VERDICT_ERROR)
        return outcome_conclude(runner, &result);
    /* The operator had it judged again, and that must replace its error. */
    result.status = verdict_name(VERDICT_PASS);
    result.number = runner->replaces;
    tell(runner, &result);
    return flow_branch(runner, verdict == VERDICT_PASS);
}

static bool await_verdict(Runner *runner)
{
    if (!judgement_advance(runner->judgement, runner->now))
        return tell_waiting(runner, "judging", runner->until);
    if (runner_step(runner)->unconfigured && judgement_verdict(runner->judgement) == VERDICT_UNJUDGED &&
        !runner->position.stopped && runner->now < runner->until)
        return tell_waiting(runner, "observing", runner->until);
    return conclude_judgement(runner);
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

static bool await_commit(Runner *runner)
{
    const RunnerSender *ports = &runner->setup.ports;
    int link = runner_step(runner)->judgement.link;
    if (runner->uncommitted)
        return false;
    /* Packets have come while the intent was written, and they may hold the command back. */
    if (!judgement_prepare(runner->judgement, runner->now))
        return conclude_judgement(runner);
    runner->early_delivery.known = false;
    runner->transmitting = true;
    Nanos sent = link_health_is_up(runner->health, link) ? ports->transmit(ports->context, link) : -1;
    runner->transmitting = false;
    if (sent < 0) {
        link_health_set(runner->health, link, false, "it went down", runner->now);
        return runner_turn_to(runner, await_readiness);
    }
    judgement_open(runner->judgement, sent, runner->sequence);
    learning_open(runner, sent);
    if (runner->early_delivery.known)
        judgement_delivered(runner->judgement, runner->early_delivery.delivery, runner->reason->str, sent);
    return open_window(runner, sent);
}

static bool frame_command(Runner *runner, Framed *framed, GError **error)
{
    const Step *step = runner_step(runner);
    const char *failure =
        runner_in_cleanup(runner) ? step->failure : plan_failure(runner->setup.plan, runner->setup.satellite->index);
    if (failure)
        return fail(error, "%s", failure);
    g_autoptr(GByteArray) transformed = NULL;
    Bytes data;
    return step_payload(step, &transformed, &data, error) &&
           runner->setup.ports.frame(runner->setup.ports.context, step->judgement.link, step->id, data, framed, error);
}

static bool announce_intent(Runner *runner)
{
    g_autoptr(GError) error = NULL;
    Framed framed = {0};
    if (!frame_command(runner, &framed, &error))
        return outcome_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, "Not sent: %s", error->message);
    /* Consoles hear of the window now, as another message after the command would cost its reply time. */
    tell_waiting(runner, "judging", runner->now + runner_step(runner)->judgement.timeout);
    mark_open(runner);
    Event intent = tell_about_row(runner, EVENT_INTENT, runner->position.row);
    intent.attempt = runner->position.attempt;
    intent.number = (int64_t)(runner->sequence = framed.sequence);
    intent.data = framed.wire;
    intent.status = runner_step(runner)->hazard_count ? "hazardous" : NULL;
    runner->uncommitted++;
    runner->activity = await_commit;
    tell_with_position(runner, &intent);
    return true;
}

static bool proceed(Runner *runner)
{
    const JudgementSetup *setup = &runner_step(runner)->judgement;
    if (is_send(runner) && !link_health_is_up(runner->health, setup->link))
        return outcome_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT, "Not sent: link %s is down: %s",
                                   runner->setup.satellite->links[setup->link].name,
                                   link_health_why(runner->health, setup->link));
    if (!judgement_prepare(runner->judgement, runner->now))
        return conclude_judgement(runner);
    if (is_send(runner))
        return announce_intent(runner);
    Nanos at = judge_next_instant(runner->judge, runner->now);
    judgement_open(runner->judgement, at, 0);
    if (setup->kind == JUDGEMENT_CHECK) {
        mark_open(runner);
        tell_position(runner);
    }
    return open_window(runner, at);
}

static bool is_urgent(const Runner *runner)
{
    return runner->position.stopped && is_send(runner);
}

static bool await_readiness(Runner *runner)
{
    const JudgementSetup *setup = &runner_step(runner)->judgement;
    if (runner_is_held(runner) || !guards_are_armed(runner)) {
        runner->give_up = NANOS_NEVER;
        return tell_waiting(runner, runner_is_held(runner) ? "paused" : "arming guards", NANOS_NEVER);
    }
    if (runner->give_up == NANOS_NEVER)
        runner->give_up = runner->now + setup->timeout;
    bool linked = !is_send(runner) || link_health_is_up(runner->health, setup->link);
    if (runner->now >= runner->give_up ||
        (linked && (is_urgent(runner) || judgement_is_ready(runner->judgement, runner->now))))
        return proceed(runner);
    runner->wants_packets = true;
    return tell_waiting(runner, linked ? "awaiting telemetry" : "connecting", runner->give_up);
}

static bool observe_before(Runner *runner)
{
    if (runner->now < runner->until && !is_urgent(runner))
        return tell_waiting(runner, "observing", runner->until);
    return runner_turn_to(runner, await_readiness);
}

static bool await_lag(Runner *runner)
{
    const Step *step = runner_step(runner);
    Nanos until = step->unconfigured
                      ? judge_settled_from(runner->judge, step->judgement.judge_link, NULL, SETTLING_FULL)
                      : judgement_lag_until(runner->judgement);
    if (runner->now < until && !is_urgent(runner))
        return tell_waiting(runner, "settling", until);
    runner->until = runner->now + step->judgement.timeout;
    if (step->unconfigured)
        learning_observe(runner);
    return runner_turn_to(runner, step->unconfigured ? observe_before : await_readiness);
}

bool attempt_repeat(Runner *runner)
{
    JudgementSetup setup = runner_step(runner)->judgement;
    setup.safing = is_send(runner) && runner_in_cleanup(runner);
    if (is_blind(runner) && !is_send(runner))
        return outcome_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT,
                                   "Telemetry was not read, as a plugin kept failing");
    if (is_blind(runner))
        setup.criteria.count = 0;
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->judgement = judgement_new(runner->judge, &setup);
    runner->give_up = NANOS_NEVER;
    return runner_turn_to(runner, await_lag);
}

bool attempt_judge_again(Runner *runner)
{
    Nanos at = judge_next_instant(runner->judge, runner->now);
    mark_open(runner);
    tell_position(runner);
    judgement_reopen(runner->judgement, at);
    return open_window(runner, at);
}

static bool is_allowed(const Runner *runner, const char *command)
{
    return runner->setup.policy->allowed && g_strv_contains(runner->setup.policy->allowed, command);
}

static const char *unapproved_hazard(const Runner *runner)
{
    const Step *step = runner_step(runner);
    for (size_t i = 0; i < step->hazard_count; i++)
        if (!is_allowed(runner, step->hazards[i]))
            return step->hazards[i];
    return NULL;
}

enum { YES, NO, ABORT };

static bool await_approval(Runner *runner)
{
    if (runner->answer == NO_ANSWER)
        return tell_waiting(runner, "asking", NANOS_NEVER);
    if (runner->answer == NO)
        return outcome_conclude_as(runner, VERDICT_SKIPPED, DELIVERY_NOT_SENT, "The operator said no");
    if (runner->answer == ABORT)
        outcome_stop(runner, "the operator aborted it");
    return runner_turn_to(runner, attempt_repeat);
}

bool attempt_begin(Runner *runner)
{
    static const char *const CHOICES[] = {[YES] = "yes", [NO] = "no", [ABORT] = "abort", NULL};
    learning_apply(runner);
    const Step *step = runner_step(runner);
    const char *hazard = unapproved_hazard(runner);
    bool unconfigured = step->unconfigured && !runner->setup.policy->learn && !is_allowed(runner, step->command);
    /* Cleanup's approvals were settled before the run started. */
    if ((!hazard && !unconfigured) || runner_in_cleanup(runner))
        return attempt_repeat(runner);
    if (!runner->setup.policy->attended)
        return outcome_conclude_as(runner, VERDICT_ERROR, DELIVERY_NOT_SENT,
                                   "Not sent: it needs a yes, and nobody can be asked");

    const Instruction *instruction = runner_instruction(runner);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Send %s%s%s?", step->command, *instruction->arguments ? " " : "", instruction->arguments);
    if (hazard && g_str_equal(hazard, step->command))
        g_string_append(text, " It is hazardous.");
    else if (hazard)
        g_string_append_printf(text, " It spells out the hazardous command %s.", hazard);
    if (step->unconfigured)
        g_string_append(text, " It has no criteria, so its effects will be observed, not judged.");
    tell_question(runner, hazard ? "hazardous" : "unconfigured", CHOICES, text->str);
    return runner_turn_to(runner, await_approval);
}

void attempt_interrupt(Runner *runner, const char *why)
{
    if (runner->position.phase != PHASE_OPEN || !runner->judgement)
        return;
    if (runner->activity != await_verdict) {
        outcome_conclude_as(runner, VERDICT_NOT_RUN, DELIVERY_NOT_SENT, "Not sent: %s", why);
        return;
    }
    g_autofree char *reason = g_strdup_printf("Cut off in its window: %s", why);
    judgement_cut(runner->judgement, runner->now, reason);
    conclude_judgement(runner);
}
