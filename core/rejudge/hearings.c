/* A step that takes longer to decide than it did in the run goes on beside the checks that followed it. */
#include "rejudge/replay_state.h"

#include <math.h>

#define OTHER_BYTES "These inputs would send other bytes than the run did"

typedef struct {
    Replay *replay;
    const Cue *cue;
    const Step *step;
    Trial *trial;    /* NULL for a result that is carried over */
    Trial *stand_in; /* for a command that `trial` would have held back: sees when its effects have settled */
    bool waits, over;
    Nanos give_up;   /* while it waits */
    Nanos cut_at;    /* or 0 */
    const char *cut; /* why it never opened */
    bool other_bytes;
    bool told_end;
} Hearing;

static bool is_command(const Hearing *hearing)
{
    return hearing->trial && hearing->step->command;
}

static Trial *live_trial(const Hearing *hearing)
{
    return hearing->stand_in ? hearing->stand_in : hearing->trial;
}

static void emit_as_it_is(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    EventSink sink = ((Hearing *)context)->replay->setup.events;
    sink.emit(sink.context, event);
}

static void tell_intent(void *context, int64_t sequence, const Event *intent)
{
    Hearing *hearing = context;
    Framer *framer = hearing->replay->setup.framer;
    hearing->other_bytes = framer && hearing->trial && !framer_would_send(framer, intent);
    emit_as_it_is(context, sequence, intent);
}

static void tell_samples(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const Hearing *hearing = context;
    step_report_samples(hearing->trial, hearing->replay->setup.events, *recorded);
}

static void judge_result(const Hearing *hearing, Event *result)
{
    Replay *replay = hearing->replay;
    const Event recorded = *result;
    GString *reason = g_string_assign(replay->reason, hearing->cut ? hearing->cut : "");
    Verdict verdict = hearing->cut ? VERDICT_ERROR : trial_verdict(hearing->trial);
    bool held_back = is_command(hearing) && !hearing->cut && trial_delivery(hearing->trial) == DELIVERY_NOT_SENT;
    if (hearing->other_bytes)
        g_string_prepend(reason, reason->len ? OTHER_BYTES ". " : OTHER_BYTES);
    result->value = NAN;
    result->satellite = (int)replay->setup.stint->satellite->index;
    if (!hearing->cut)
        trial_report(hearing->trial, replay->setup.events, result, reason);
    if (held_back)
        g_string_replace(reason, "Not sent", "It went out, though these inputs would have held it back", 1);
    if (hearing->cut_at && !hearing->cut) {
        result->elapsed += hearing->cut_at - result->at;
        result->at = hearing->cut_at;
    }
    /* A condition passes by having an answer. */
    if (hearing->step->trial.kind == TRIAL_PRESENT && verdict == VERDICT_FAIL)
        verdict = VERDICT_PASS;
    result->status = verdict_name(hearing->other_bytes ? VERDICT_ERROR : verdict);
    result->delivery = recorded.delivery;
    result->observed = recorded.observed;
    if (g_strcmp0(result->status, recorded.status) != 0) {
        g_string_append_printf(reason, "%sThe run said %s", reason->len ? ". " : "", recorded.status);
        replay->setup.changed(replay->setup.events.context, result, recorded.status, result->status);
    } else if (hearing->step->unconfigured && recorded.text) {
        g_string_assign(reason, recorded.text); /* which has the proposals */
    }
    result->text = reason->str;
}

static void tell_result(void *context, G_GNUC_UNUSED int64_t sequence, const Event *recorded)
{
    const Hearing *hearing = context;
    Event result = *recorded;
    if (hearing->trial)
        judge_result(hearing, &result);
    replay_tell_result(hearing->replay, &result);
}

static void tell(Replay *replay, Hearing *hearing)
{
    const Cue *cue = hearing->cue;
    replay_pick(replay, cue->intent, tell_intent, hearing);
    for (guint i = 0; i < cue->part_count && (!hearing->trial || hearing->step->unconfigured); i++)
        replay_pick(replay, g_array_index(replay->setup.parts, int64_t, cue->first_part + i), emit_as_it_is, hearing);
    replay_pick(replay, cue->event, cue->kind == CUE_SAMPLE ? tell_samples : tell_result, hearing);
    if (is_command(hearing)) {
        g_clear_pointer(&replay->last_command, trial_free);
        replay->last_command = g_steal_pointer(&hearing->trial);
        replay->last_was_other = hearing->other_bytes;
    }
    g_clear_pointer(&hearing->trial, trial_free);
    g_clear_pointer(&hearing->stand_in, trial_free);
    g_free(hearing);
}

static void tell_what_is_over(Replay *replay)
{
    while (replay->hearings.head && ((Hearing *)replay->hearings.head->data)->over)
        tell(replay, g_queue_pop_head(&replay->hearings));
}

static void cut(Replay *replay, Hearing *hearing, const char *why)
{
    Trial *trial = live_trial(hearing);
    hearing->over = true;
    if (hearing->waits && hearing->cue->kind == CUE_SAMPLE && !replay->silent) {
        trial_prepare(trial, replay->now);
    } else if (hearing->waits) {
        hearing->cut = why;
    } else if (!trial_advance(trial, replay->now)) {
        /* The run went on from the step's recorded end, so later steps take their baselines from there. */
        trial_cut(trial, MIN(hearing->cue->ended, replay->now), why);
        hearing->cut_at = hearing->stand_in ? 0 : replay->now;
    }
}

void hearings_cut(Replay *replay, const char *why)
{
    for (GList *each = replay->hearings.head; each; each = each->next)
        if (!((Hearing *)each->data)->over)
            cut(replay, each->data, why);
    tell_what_is_over(replay);
}

static void note_command(Replay *replay, const Hearing *hearing, Nanos ended)
{
    judge_note_command(replay->judge, hearing->step->trial.link, hearing->cue->at, ended, false);
}

/* Without it, one missing baseline would leave every later step without one, too. */
static Trial *make_stand_in(Replay *replay, TrialSetup setup)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    for (size_t i = 0; i < setup.criteria.count; i++) {
        TrialSetup alone = setup;
        alone.criteria = (Criteria){&setup.criteria.items[i], 1};
        g_autoptr(Trial) trial = trial_new(replay->judge, &alone);
        if (trial_prepare(trial, replay->now))
            g_ptr_array_add(usable, (Criterion *)setup.criteria.items[i]);
    }
    setup.criteria = (Criteria){(const Criterion **)usable->pdata, usable->len};
    Trial *trial = trial_new(replay->judge, &setup);
    trial_prepare(trial, replay->now);
    return trial;
}

static bool was_delivered(const Cue *cue)
{
    return cue->delivery == DELIVERY_SENT || cue->delivery == DELIVERY_ACCEPTED;
}

static void open_command(Replay *replay, Hearing *hearing)
{
    const Cue *cue = hearing->cue;
    TrialSetup setup = hearing->step->trial;
    setup.safing = cue->safing;
    hearing->trial = trial_new(replay->judge, &setup);
    if (!trial_prepare(hearing->trial, cue->at))
        hearing->stand_in = make_stand_in(replay, setup);
    trial_open(live_trial(hearing), cue->at, cue->sequence);
    if (was_delivered(cue))
        trial_delivered(live_trial(hearing), cue->delivery, NULL, cue->at);
}

static void reopen_command(Replay *replay, Hearing *hearing)
{
    hearing->other_bytes = replay->last_was_other;
    if (replay->last_command && trial_can_reopen(replay->last_command)) {
        hearing->trial = g_steal_pointer(&replay->last_command);
        trial_reopen(hearing->trial, hearing->cue->at);
        return;
    }
    hearing->trial = trial_new(replay->judge, &hearing->step->trial);
    hearing->cut = "Its command had no window to open again";
    hearing->over = true;
}

static void await_settling(Replay *replay, Hearing *hearing)
{
    /* A command that is not decided yet has told the judge nothing of its effects. */
    const Hearing *first = g_queue_peek_head(&replay->hearings);
    if (first && is_command(first) && !first->over)
        note_command(replay, first, first->cue->ended);
    hearing->trial = trial_new(replay->judge, &hearing->step->trial);
    hearing->waits = true;
    Nanos settled = trial_lag_until(hearing->trial);
    bool as_recorded = hearing->cue->gave_up && settled <= replay->now;
    hearing->give_up = as_recorded ? replay->now : MAX(settled, replay->now) + hearing->step->trial.timeout;
}

void hearings_begin(Replay *replay, const Cue *cue)
{
    bool judges = cue->kind != CUE_CARRY && cue->kind != CUE_COMMAND;
    Hearing *hearing = g_new(Hearing, 1);
    *hearing = (Hearing){replay, cue, .over = !judges};
    if (cue->kind != CUE_CARRY)
        hearing->step = learnt_step(replay->learnt, replay->steps[cue->row], &replay->program->rows[cue->row]);
    if (cue->kind == CUE_REOPEN)
        hearings_cut(replay, "Not decided when the operator had it judged again");
    else if (cue->kind != CUE_CARRY && cue->intent)
        hearings_cut(replay, "Not decided when the next command went out");

    if (cue->kind == CUE_COMMAND)
        note_command(replay, hearing, cue->at);
    else if (judges && (replay->silent || !hearing->step->command))
        await_settling(replay, hearing);
    else if (judges)
        (cue->kind == CUE_REOPEN ? reopen_command : open_command)(replay, hearing);
    g_queue_push_tail(&replay->hearings, hearing);
    if (replay->silent)
        hearings_cut(replay, "The recording ends before this step");
}

void hearings_packet(Replay *replay, int link, Snapshot *snapshot)
{
    for (GList *each = replay->hearings.head; each; each = each->next)
        if (!((Hearing *)each->data)->over)
            trial_packet(live_trial(each->data), link, snapshot);
}

void hearings_loss(Replay *replay, int link, Nanos at)
{
    for (GList *each = replay->hearings.head; each; each = each->next)
        if (!((Hearing *)each->data)->over)
            trial_loss(live_trial(each->data), link, at);
}

static Nanos waits_until(const Replay *replay, const Hearing *hearing)
{
    Nanos settled = trial_lag_until(hearing->trial);
    if (settled > replay->now)
        return settled;
    return trial_is_ready(hearing->trial, replay->now) ? replay->now : hearing->give_up;
}

/* When what the record says of the step's end comes into play: a stop, a refusal or a lost connection. */
static Nanos ends_at(const Hearing *hearing)
{
    const Cue *cue = hearing->cue;
    bool has_news = cue->stopped || cue->lost || trial_awaits_delivery(live_trial(hearing));
    return has_news && !hearing->told_end ? cue->ended : NANOS_NEVER;
}

static void take_reply(void *context, G_GNUC_UNUSED int64_t sequence, const Event *result)
{
    const Hearing *hearing = context;
    trial_delivered(live_trial(hearing), hearing->cue->delivery, result->observed, hearing->cue->ended);
}

static void advance(Replay *replay, Hearing *hearing)
{
    if (hearing->waits && waits_until(replay, hearing) <= replay->now) {
        hearing->waits = false;
        if (trial_prepare(hearing->trial, replay->now))
            trial_open(hearing->trial, replay->now, 0);
    }
    bool ends = ends_at(hearing) <= replay->now;
    if (ends && hearing->cue->stopped) {
        cut(replay, hearing, "Cut off in its window: the satellite was stopped");
        return;
    }
    if (ends) {
        int link = hearing->step->trial.judge_link;
        hearing->told_end = true;
        if (hearing->cue->lost && replay->setup.stint->satellite->links[link].telemetry.transport == TRANSPORT_TCP)
            trial_loss(live_trial(hearing), link, hearing->cue->ended);
        replay_pick(replay, hearing->cue->event, take_reply, hearing);
    }
    hearing->over = trial_advance(live_trial(hearing), replay->now);
}

void hearings_advance(Replay *replay)
{
    for (GList *each = replay->hearings.head; each; each = each->next)
        if (!((Hearing *)each->data)->over)
            advance(replay, each->data);
    tell_what_is_over(replay);
}

Nanos hearings_deadline(const Replay *replay)
{
    Nanos due = NANOS_NEVER;
    for (const GList *each = replay->hearings.head; each; each = each->next) {
        const Hearing *hearing = each->data;
        if (hearing->over)
            continue;
        Nanos own = hearing->waits ? waits_until(replay, hearing) : trial_deadline(live_trial(hearing));
        Nanos end = ends_at(hearing);
        due = MIN(due, MIN(own, end));
    }
    return due;
}
