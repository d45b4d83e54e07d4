#include "rejudge/replay_state.h"
#include "run/worker.h"

Replay *replay_new(const ReplaySetup *setup)
{
    const Satellite *satellite = setup->stint->satellite;
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.setup = *setup,
                       .program = plan_program(setup->plan),
                       .steps = plan_steps(setup->plan, satellite->index),
                       .learnt = learnt_new(satellite),
                       .judge = judge_new(satellite),
                       .limits = g_new(LimitWatch *, satellite->link_count),
                       .stirred = NANOS_NEVER,
                       .sentries = g_ptr_array_new(),
                       .reason = g_string_new(NULL)};
    for (size_t i = 0; i < satellite->link_count; i++)
        replay->limits[i] =
            limit_watch_new(satellite->telemetry, satellite->limits, setup->events, (int)satellite->index,
                            satellite->links[i].name, plan_campaign(setup->plan)->satellite_count);
    replay->health = link_health_new(replay->judge, setup->events);
    /* A command may have gone out just before the interruption. */
    if (setup->stint->resumed)
        judge_note_command(replay->judge, -1, setup->stint->start, setup->stint->start, false);
    return replay;
}

void replay_pick(Replay *replay, int64_t sequence, EventVisitor visit, void *context)
{
    if (sequence && !*replay->setup.error)
        record_pick(replay->setup.record, &sequence, 1, visit, context, replay->setup.error);
}

void replay_tell_result(Replay *replay, const Event *result)
{
    EventSink sink = replay->setup.events;
    Verdict verdict = verdict_named(result->status);
    sink.emit(sink.context, result);
    if (result->row > 0 && result->row <= replay->program->count &&
        (verdict == VERDICT_FAIL || verdict == VERDICT_ERROR))
        step_raise_alarm(sink, result, replay->program->rows[result->row].on_fail);
}

static void choose_limits(Replay *replay, const Cue *cue)
{
    size_t set = replay->steps[cue->row]->limit_set;
    for (size_t link = 0; link < replay->setup.stint->satellite->link_count; link++)
        limit_watch_choose_set(replay->limits[link], set, replay->now);
    link_health_choose_limits(replay->health, set);
}

static void confirm(void *learnt, G_GNUC_UNUSED int64_t sequence, const Event *note)
{
    learnt_confirm(learnt, note->expected);
}

static void learn(Replay *replay, const Cue *cue)
{
    replay_pick(replay, cue->event, confirm, replay->learnt);
}

static void tell_loss(Replay *replay, int link, Nanos at)
{
    hearings_loss(replay, link, at);
    sentries_loss(replay, link, at);
}

static void lose_connection(Replay *replay, const Cue *cue)
{
    tell_loss(replay, cue->row, cue->at);
}

static void (*const FOLLOW[CUE_KIND_COUNT])(Replay *, const Cue *) = {
    [CUE_COMMAND] = hearings_begin, [CUE_WINDOW] = hearings_begin,
    [CUE_REOPEN] = hearings_begin,  [CUE_CARRY] = hearings_begin,
    [CUE_SAMPLE] = hearings_begin,  [CUE_GUARD] = sentries_begin,
    [CUE_UNGUARD] = sentries_end,   [CUE_LIMITS] = choose_limits,
    [CUE_LOSS] = lose_connection,   [CUE_LEARN] = learn,
};

static const Cue *next_cue(const Replay *replay)
{
    const GArray *cues = replay->setup.stint->cues;
    return replay->next_cue < cues->len ? &g_array_index(cues, Cue, replay->next_cue) : NULL;
}

/* Whether the recording lacks a part of what the run judged, as opposed to ending when the run was killed. */
static bool is_short(const Replay *replay)
{
    return tape_end(replay->setup.tape) < replay->setup.stint->due;
}

static void fall_silent(Replay *replay)
{
    replay->silent = true;
    hearings_cut(replay, RECORDING_ENDED);
    if (!is_short(replay))
        return;
    const char *damage = tape_damage(replay->setup.tape);
    g_autofree char *text = g_strconcat("the recording ends before the run did, so nothing later is judged",
                                        damage ? ": " : NULL, damage, NULL);
    EventSink sink = replay->setup.events;
    sink.emit(sink.context, &(Event){EVENT_ALARM, (int)replay->setup.stint->satellite->index, replay->now,
                                     .name = TRAFFIC_NOTE, .status = "alarm", .text = text});
}

static void settle(Replay *replay)
{
    if (!replay->silent) {
        link_health_advance(replay->health, replay->now);
        sentries_advance(replay);
    } else if (is_short(replay)) {
        sentries_cut(replay, "The recording ends while the guard is in force");
    }
    hearings_advance(replay);
}

/* The first instant of which the recording says nothing. */
static Nanos silent_from(const Replay *replay)
{
    return MAX(tape_end(replay->setup.tape) + 1, replay->setup.stint->start);
}

static Nanos deadline(const Replay *replay)
{
    Nanos due = next_cue(replay) ? next_cue(replay)->at : NANOS_NEVER;
    if (replay->silent)
        return due;
    const Nanos times[] = {replay->stirred, silent_from(replay), hearings_deadline(replay), sentries_deadline(replay),
                           link_health_deadline(replay->health)};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        due = MIN(due, times[i]);
    return due;
}

void replay_advance(Replay *replay, Nanos now)
{
    now = MIN(now, replay->setup.stint->finish);
    for (Nanos due; (due = deadline(replay)) <= now && due != NANOS_NEVER;) {
        replay->now = MAX(replay->now, due);
        replay->stirred = NANOS_NEVER;
        settle(replay);
        if (!replay->silent && replay->now >= silent_from(replay))
            fall_silent(replay);
        const Cue *cue = next_cue(replay);
        if (cue && cue->at <= replay->now) {
            replay->next_cue++;
            if (FOLLOW[cue->kind])
                FOLLOW[cue->kind](replay, cue);
        }
        settle(replay);
    }
}

/* Moves on to something that came at `at`. False if that lies outside the stint. */
static bool arrive(Replay *replay, Nanos at)
{
    /* Packets of one instant are all fed before any is acted on. */
    if (replay->stirred != at + 1)
        replay_advance(replay, at);
    if (replay->silent || at >= replay->setup.stint->finish)
        return false;
    replay->stirred = at + 1;
    return true;
}

void replay_packet(Replay *replay, int link, const SatrunMessage *message)
{
    Bytes data = {message->data.data, message->data.size};
    Snapshot *snapshot =
        arrive(replay, message->time) ? judge_receive(replay->judge, link, message->id, data, message->time) : NULL;
    if (!snapshot)
        return;
    hearings_packet(replay, link, snapshot);
    sentries_packet(replay, link, snapshot);
    limit_watch_packet(replay->limits[link], snapshot->packet, snapshot->data, message->time);
    link_health_packet(replay->health, link, snapshot);
}

void replay_loss(Replay *replay, int link, Nanos at)
{
    if (arrive(replay, at))
        tell_loss(replay, link, at);
}

void replay_end(Replay *replay)
{
    const Stint *stint = replay->setup.stint;
    replay_advance(replay, NANOS_NEVER);
    if (stint->finish != NANOS_NEVER)
        replay->now = MAX(replay->now, stint->finish);
    hearings_cut(replay, RECORDING_ENDED);
    sentries_cut(replay, NULL);
    g_clear_pointer(&replay->last_command, trial_free);
    for (size_t i = 0; i < stint->satellite->link_count; i++) {
        limit_watch_flush(replay->limits[i]);
        limit_watch_free(replay->limits[i]);
    }
    link_health_free(replay->health);
    judge_free(replay->judge);
    learnt_free(replay->learnt);
    g_ptr_array_unref(replay->sentries);
    g_string_free(replay->reason, TRUE);
    g_free(replay->limits);
    g_free(replay);
}
