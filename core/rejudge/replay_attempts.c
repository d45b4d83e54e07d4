/* A step that takes longer to decide than it did in the run goes on beside the checks that followed it. */
#include "rejudge/replay_attempts.h"

#include "rejudge/replay_branches.h"
#include "rejudge/replay_changes.h"

typedef struct {
    Replay *replay;
    const ScheduleEntry *entry;
    const Step *step;
    BoundStep *room;         /* which holds that step, or NULL */
    BoundStep *earlier_room; /* which holds the criteria of a judgement that was opened again, or NULL */
    Judgement *judgement;    /* NULL for a result that is carried over */
    Judgement *substitute; /* for a command that `judgement` would have held back: sees when its effects have settled */
    bool waits, over;
    Nanos give_up; /* while it waits */
    Nanos cut_at;  /* or 0 */
    Cause cut;     /* why it never opened, or CAUSE_NONE */
    bool other_bytes;
    bool took_end;
    bool stands; /* a branch, whatever its judgement says */
} ReplayAttempt;

static bool is_command(const ReplayAttempt *attempt)
{
    return attempt->judgement && attempt->step->command;
}

static Judgement *live_judgement(const ReplayAttempt *attempt)
{
    return attempt->substitute ? attempt->substitute : attempt->judgement;
}

static void emit_as_it_is(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    sink_emit(((ReplayAttempt *)context)->replay->setup.events, event);
}

static void check_intent(void *context, G_GNUC_UNUSED int64_t sequence, const Event *intent)
{
    ReplayAttempt *attempt = context;
    attempt->other_bytes =
        !command_check_would_send(attempt->replay->setup.command_check, &intent->intent, attempt->entry->kept_for);
}

static void emit_samples(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const ReplayAttempt *attempt = context;
    Replay *replay = attempt->replay;
    step_report_samples(attempt->judgement, replay->setup.events, *recorded);
    if (attempt->cut != CAUSE_VALUES_NOT_RECORDED)
        return;
    Alarm alarm = {SOURCE_SAMPLE, recorded->sample.step.label, NULL, LEVEL_WARNING,
                   reason_set(replay->reason, attempt->cut)};
    sink_emit(replay->setup.events, &(Event){EVENT_ALARM, recorded->satellite, recorded->at, .alarm = alarm});
}

static void judge_result(const ReplayAttempt *attempt, Event *event)
{
    Replay *replay = attempt->replay;
    Result *result = &event->result;
    const Result recorded = *result;
    GString *reason = g_string_truncate(replay->reason, 0);
    if (attempt->other_bytes)
        reason_add(reason, CAUSE_OTHER_BYTES);
    event->satellite = (int)replay->tracker->satellite->index;
    result->packet_interval = -1;
    if (attempt->cut == CAUSE_NONE)
        judgement_report(attempt->judgement, replay->setup.events, event, reason);
    else
        reason_add(reason, attempt->cut);
    if (attempt->cut_at && attempt->cut == CAUSE_NONE) {
        result->elapsed += attempt->cut_at - event->at;
        event->at = attempt->cut_at;
    }
    /* A condition passes by having an answer. */
    if (attempt->step->judgement.kind == JUDGEMENT_PRESENT && result->verdict == VERDICT_FAIL)
        result->verdict = VERDICT_PASS;
    if (attempt->step->criterion_fault)
        reason_add(reason, CAUSE_CRITERION_NOT_WORKED_OUT, attempt->step->criterion_fault);
    if (attempt->other_bytes || attempt->cut != CAUSE_NONE || attempt->step->criterion_fault)
        result->verdict = VERDICT_ERROR;
    result->delivery = recorded.delivery;
    result->reply = recorded.reply;
    if (result->verdict != recorded.verdict) {
        reason_add(reason, CAUSE_RUN_SAID, VERDICT_NAMES[recorded.verdict]);
        replay->setup.changed(replay->setup.events.context, &result->step, VERDICT_NAMES[recorded.verdict],
                              VERDICT_NAMES[result->verdict]);
    }
    /* The recorded reason has the proposals. */
    bool keeps_reason = result->verdict == recorded.verdict && attempt->step->unconfigured;
    result->reason = keeps_reason ? recorded.reason : reason_in(reason);
}

static void emit_result(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const ReplayAttempt *attempt = context;
    Event result = *recorded;
    if (attempt->judgement)
        judge_result(attempt, &result);
    replay_emit_result(attempt->replay, &result);
}

static void emit_attempt(Replay *replay, ReplayAttempt *attempt)
{
    const ScheduleEntry *entry = attempt->entry;
    replay_pick(replay, entry->intent, emit_as_it_is, attempt);
    for (guint i = 0; i < entry->part_count && (!attempt->judgement || attempt->step->unconfigured); i++)
        replay_pick(replay, g_array_index(replay->setup.schedule->parts, int64_t, entry->first_part + i), emit_as_it_is,
                    attempt);
    replay_pick(replay, entry->event, entry->kind == ENTRY_SAMPLE ? emit_samples : emit_result, attempt);
    if (entry->kind == ENTRY_BRANCH && !attempt->stands)
        replay_branches_compare(replay, entry, attempt->judgement, attempt->cut);
    if (is_command(attempt)) {
        g_clear_pointer(&replay->last_command, judgement_free);
        replay->last_command = g_steal_pointer(&attempt->judgement);
        g_clear_pointer(&replay->last_room, bound_step_free);
        replay->last_room =
            attempt->earlier_room ? g_steal_pointer(&attempt->earlier_room) : g_steal_pointer(&attempt->room);
        replay->last_was_other = attempt->other_bytes;
    }
    g_clear_pointer(&attempt->judgement, judgement_free);
    g_clear_pointer(&attempt->substitute, judgement_free);
    g_clear_pointer(&attempt->room, bound_step_free);
    g_free(attempt);
}

static void emit_what_is_over(Replay *replay)
{
    while (replay->attempts.head && ((ReplayAttempt *)replay->attempts.head->data)->over)
        emit_attempt(replay, g_queue_pop_head(&replay->attempts));
}

static void cut(Replay *replay, ReplayAttempt *attempt, Cause why)
{
    Judgement *judgement = live_judgement(attempt);
    attempt->over = true;
    if (attempt->waits && attempt->entry->kind == ENTRY_SAMPLE && !replay->silent) {
        judgement_prepare(judgement, replay->now);
    } else if (attempt->waits) {
        attempt->cut = why;
    } else if (!judgement_advance(judgement, replay->now)) {
        /* The run went on from the step's recorded end, so later steps take their baselines from there. */
        judgement_cut(judgement, MIN(attempt->entry->ended, replay->now), reason_set(replay->reason, why));
        attempt->cut_at = attempt->substitute ? 0 : replay->now;
    }
}

void replay_attempts_cut(Replay *replay, Cause why)
{
    for (GList *each = replay->attempts.head; each; each = each->next)
        if (!((ReplayAttempt *)each->data)->over)
            cut(replay, each->data, why);
    emit_what_is_over(replay);
}

static void note_command(Replay *replay, const ReplayAttempt *attempt, Nanos ended)
{
    judge_note_command(replay->tracker->judge, attempt->entry->link, attempt->entry->at, ended, false);
}

/* Without it, one missing baseline would leave every later step without one, too. */
static Judgement *make_substitute(Replay *replay, JudgementSetup setup)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    for (size_t i = 0; i < setup.criteria.count; i++) {
        JudgementSetup alone = setup;
        alone.criteria = (Criteria){&setup.criteria.items[i], 1};
        g_autoptr(Judgement) judgement = judgement_new(replay->tracker->judge, &alone);
        if (judgement_prepare(judgement, replay->now))
            g_ptr_array_add(usable, (Criterion *)setup.criteria.items[i]);
    }
    setup.criteria = (Criteria){(const Criterion **)usable->pdata, usable->len};
    Judgement *judgement = judgement_new(replay->tracker->judge, &setup);
    judgement_prepare(judgement, replay->now);
    return judgement;
}

static void open_command(Replay *replay, ReplayAttempt *attempt)
{
    const ScheduleEntry *entry = attempt->entry;
    JudgementSetup setup = attempt->step->judgement;
    setup.safing = entry->safing;
    setup.urgent = entry->urgent;
    setup.went_out = true;
    attempt->judgement = judgement_new(replay->tracker->judge, &setup);
    if (!judgement_prepare(attempt->judgement, entry->at))
        attempt->substitute = make_substitute(replay, setup);
    judgement_open(live_judgement(attempt), entry->at, entry->sequence);
    if (delivery_succeeded(entry->delivery))
        judgement_delivered(live_judgement(attempt), entry->delivery, NULL, entry->at);
}

static void reopen_command(Replay *replay, ReplayAttempt *attempt)
{
    attempt->other_bytes = replay->last_was_other;
    if (replay->last_command && judgement_can_reopen(replay->last_command)) {
        attempt->judgement = g_steal_pointer(&replay->last_command);
        attempt->earlier_room = g_steal_pointer(&replay->last_room);
        judgement_reopen(attempt->judgement, attempt->entry->at);
        return;
    }
    attempt->judgement = judgement_new(replay->tracker->judge, &attempt->step->judgement);
    attempt->cut = CAUSE_NOTHING_TO_REOPEN;
    attempt->over = true;
}

static void await_settling(Replay *replay, ReplayAttempt *attempt)
{
    /* A command that is not decided yet has told the judge nothing of its effects. */
    const ReplayAttempt *first = g_queue_peek_head(&replay->attempts);
    if (first && is_command(first) && !first->over)
        note_command(replay, first, first->entry->ended);
    JudgementSetup setup = attempt->step->judgement;
    setup.urgent = attempt->entry->urgent;
    attempt->judgement = judgement_new(replay->tracker->judge, &setup);
    attempt->waits = true;
    Nanos settled = judgement_lag_until(attempt->judgement);
    bool as_recorded = attempt->entry->gave_up && settled <= replay->now;
    attempt->give_up = as_recorded ? replay->now : judgement_give_up_at(attempt->judgement, MAX(settled, replay->now));
}

static void start_judging(Replay *replay, ReplayAttempt *attempt)
{
    if (replay->silent || !attempt->step->command)
        await_settling(replay, attempt);
    else if (attempt->entry->kind == ENTRY_REOPEN)
        reopen_command(replay, attempt);
    else
        open_command(replay, attempt);
}

/* With the values that the run had. One that cannot be worked out ends as an error. */
static bool find_step(Replay *replay, ReplayAttempt *attempt)
{
    static const Step NO_STEP = {.judgement.kind = JUDGEMENT_CHECK};
    const ScheduleEntry *entry = attempt->entry;
    VariableView view = {replay->variables, NULL, entry->kept_for};
    const Step *step = variables_find_step(view, replay->steps, entry->row, NULL);
    step = step ? confirmed_step(replay->confirmed, step, &replay->program->rows[entry->row]) : NULL;
    attempt->room = step && step->values ? bound_step_new() : NULL;
    bool other_delay = !entry->kept_for && replay_changes_length(replay, entry->row);
    if (step && !other_delay && (attempt->step = variables_bind_step(view, step, attempt->room, entry->safing, NULL)))
        return true;
    attempt->step = &NO_STEP;
    attempt->judgement = judgement_new(replay->tracker->judge, &NO_STEP.judgement);
    attempt->cut = CAUSE_VALUES_NOT_RECORDED;
    attempt->over = true;
    return false;
}

void replay_attempts_begin(Replay *replay, const ScheduleEntry *entry)
{
    bool judges = entry->kind != ENTRY_CARRY && entry->kind != ENTRY_COMMAND;
    bool may_have_sent = entry->kind != ENTRY_CARRY && entry->intent;
    ReplayAttempt *attempt = g_new(ReplayAttempt, 1);
    *attempt = (ReplayAttempt){replay, entry, .over = !judges, .cut = CAUSE_NONE};
    judges = judges && find_step(replay, attempt);
    if (judges && replay->setup.command_check)
        replay_pick(replay, entry->intent, check_intent, attempt);
    if (entry->kind == ENTRY_REOPEN)
        replay_attempts_cut(replay, CAUSE_UNDECIDED_AT_RETRY);
    else if (may_have_sent)
        replay_attempts_cut(replay, CAUSE_UNDECIDED_AT_NEXT);

    if (judges)
        start_judging(replay, attempt);
    else if (may_have_sent)
        note_command(replay, attempt, entry->at);
    g_queue_push_tail(&replay->attempts, attempt);
    if (replay->silent)
        replay_attempts_cut(replay, CAUSE_AFTER_RECORDING);
}

void replay_attempts_hurry(Replay *replay, const ScheduleEntry *entry)
{
    /* Only a cleanup row outlasts a stop. */
    const ReplayAttempt *last = g_queue_peek_tail(&replay->attempts);
    if (last && !last->over && !last->entry->stopped && last->entry->ended >= entry->at)
        judgement_hurry(live_judgement(last), entry->at);
}

void replay_attempts_packet(Replay *replay, int link, CachedPacket *cached)
{
    for (GList *each = replay->attempts.head; each; each = each->next)
        if (!((ReplayAttempt *)each->data)->over)
            judgement_packet(live_judgement(each->data), link, cached);
}

void replay_attempts_loss(Replay *replay, int link, Nanos at)
{
    for (GList *each = replay->attempts.head; each; each = each->next)
        if (!((ReplayAttempt *)each->data)->over)
            judgement_loss(live_judgement(each->data), link, at);
}

void replay_attempts_stream(Replay *replay, int link, uint32_t id, StreamChange change, Nanos at)
{
    for (GList *each = replay->attempts.head; each; each = each->next)
        if (!((ReplayAttempt *)each->data)->over)
            judgement_stream(live_judgement(each->data), link, id, change, at);
}

static Nanos waits_until(const Replay *replay, const ReplayAttempt *attempt)
{
    Nanos settled = judgement_lag_until(attempt->judgement);
    if (settled > replay->now)
        return settled;
    return judgement_ready_from(attempt->judgement, replay->now, attempt->give_up);
}

/* When what the record says of the step's end comes into play: a stop, a refusal or a lost connection. */
static Nanos ends_at(const ReplayAttempt *attempt)
{
    const ScheduleEntry *entry = attempt->entry;
    bool has_news = entry->stopped || entry->lost || judgement_awaits_delivery(live_judgement(attempt));
    return has_news && !attempt->took_end ? entry->ended : NANOS_NEVER;
}

static void take_reply(void *context, G_GNUC_UNUSED int64_t sequence, const Event *result)
{
    const ReplayAttempt *attempt = context;
    judgement_delivered(live_judgement(attempt), attempt->entry->delivery, result->result.reply, attempt->entry->ended);
}

static void advance(Replay *replay, ReplayAttempt *attempt)
{
    if (attempt->waits && waits_until(replay, attempt) <= replay->now) {
        attempt->waits = false;
        if (judgement_prepare(attempt->judgement, replay->now))
            judgement_open(attempt->judgement, replay->now, 0);
    }
    bool ends = ends_at(attempt) <= replay->now;
    if (ends && attempt->entry->stopped) {
        cut(replay, attempt, CAUSE_WAS_STOPPED);
        return;
    }
    if (ends) {
        const Satellite *satellite = replay->setup.lifetime->satellite;
        attempt->took_end = true;
        for (int link = 0; attempt->entry->lost && link < (int)satellite->link_count; link++)
            if (endpoint_is_stream(&satellite->links[link].telemetry))
                judgement_loss(live_judgement(attempt), link, attempt->entry->ended);
        replay_pick(replay, attempt->entry->event, take_reply, attempt);
    }
    attempt->over = judgement_advance(live_judgement(attempt), replay->now);
    if (attempt->over && attempt->entry->kind == ENTRY_BRANCH)
        attempt->stands = replay_branches_saw_other_packet(replay, attempt->entry, attempt->judgement);
}

void replay_attempts_advance(Replay *replay)
{
    for (GList *each = replay->attempts.head; each; each = each->next)
        if (!((ReplayAttempt *)each->data)->over)
            advance(replay, each->data);
    emit_what_is_over(replay);
}

Nanos replay_attempts_deadline(const Replay *replay)
{
    Nanos due = NANOS_NEVER;
    for (const GList *each = replay->attempts.head; each; each = each->next) {
        const ReplayAttempt *attempt = each->data;
        if (attempt->over)
            continue;
        Nanos own = attempt->waits ? waits_until(replay, attempt) : judgement_deadline(live_judgement(attempt));
        Nanos end = ends_at(attempt);
        due = MIN(due, MIN(own, end));
    }
    return due;
}
