#include "rejudge/replay_private.h"
#include "run/worker.h"

Replay *replay_new(const ReplaySetup *setup)
{
    const Satellite *satellite = setup->lifetime->satellite;
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.setup = *setup,
                       .program = plan_program(setup->plan),
                       .steps = plan_steps(setup->plan, satellite->index),
                       .learnt = confirmed_new(satellite),
                       .judge = judge_new(satellite),
                       .limits = g_new(LimitWatch *, satellite->link_count),
                       .stirred = NANOS_NEVER,
                       .replay_guards = g_ptr_array_new(),
                       .reason = g_string_new(NULL)};
    for (size_t i = 0; i < satellite->link_count; i++)
        replay->limits[i] =
            limit_watch_new(satellite->telemetry, satellite->limits, setup->events, (int)satellite->index,
                            satellite->links[i].name, plan_campaign(setup->plan)->satellite_count);
    replay->health = link_health_new(replay->judge, setup->events);
    /* A command may have gone out just before the interruption. */
    if (setup->lifetime->resumed)
        judge_note_command(replay->judge, -1, setup->lifetime->start, setup->lifetime->start, false);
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

static void choose_limits(Replay *replay, const ScheduleEntry *entry)
{
    size_t set = replay->steps[entry->row]->limit_set;
    for (size_t link = 0; link < replay->setup.lifetime->satellite->link_count; link++)
        limit_watch_choose_set(replay->limits[link], set, replay->now);
    link_health_choose_limits(replay->health, set);
}

static void confirm(void *learnt, G_GNUC_UNUSED int64_t sequence, const Event *note)
{
    confirmed_add(learnt, note->expected);
}

static void learn(Replay *replay, const ScheduleEntry *entry)
{
    replay_pick(replay, entry->event, confirm, replay->learnt);
}

static void tell_loss(Replay *replay, int link, Nanos at)
{
    replay_attempts_loss(replay, link, at);
    replay_guards_loss(replay, link, at);
}

static void lose_connection(Replay *replay, const ScheduleEntry *entry)
{
    tell_loss(replay, entry->row, entry->at);
}

static void (*const FOLLOW[ENTRY_KIND_COUNT])(Replay *, const ScheduleEntry *) = {
    [ENTRY_COMMAND] = replay_attempts_begin, [ENTRY_WINDOW] = replay_attempts_begin,
    [ENTRY_REOPEN] = replay_attempts_begin,  [ENTRY_CARRY] = replay_attempts_begin,
    [ENTRY_SAMPLE] = replay_attempts_begin,  [ENTRY_GUARD] = replay_guards_begin,
    [ENTRY_UNGUARD] = replay_guards_end,     [ENTRY_LIMITS] = choose_limits,
    [ENTRY_LOSS] = lose_connection,          [ENTRY_LEARN] = learn,
};

static const ScheduleEntry *next_entry(const Replay *replay)
{
    const GArray *entries = replay->setup.lifetime->entries;
    return replay->next_entry < entries->len ? &g_array_index(entries, ScheduleEntry, replay->next_entry) : NULL;
}

/* Whether the recording lacks a part of what the run judged, as opposed to ending when the run was killed. */
static bool is_short(const Replay *replay)
{
    return capture_player_end(replay->setup.player) < replay->setup.lifetime->due;
}

static void fall_silent(Replay *replay)
{
    replay->silent = true;
    replay_attempts_cut(replay, RECORDING_ENDED);
    if (!is_short(replay))
        return;
    const char *damage = capture_player_damage(replay->setup.player);
    g_autofree char *text = g_strconcat("the recording ends before the run did, so nothing later is judged",
                                        damage ? ": " : NULL, damage, NULL);
    EventSink sink = replay->setup.events;
    sink.emit(sink.context, &(Event){EVENT_ALARM, (int)replay->setup.lifetime->satellite->index, replay->now,
                                     .name = TRAFFIC_NOTE, .status = "alarm", .text = text});
}

static void settle(Replay *replay)
{
    if (!replay->silent) {
        link_health_advance(replay->health, replay->now);
        replay_guards_advance(replay);
    } else if (is_short(replay)) {
        replay_guards_cut(replay, "The recording ends while the guard is in force");
    }
    replay_attempts_advance(replay);
}

/* The first instant of which the recording says nothing. */
static Nanos silent_from(const Replay *replay)
{
    return MAX(capture_player_end(replay->setup.player) + 1, replay->setup.lifetime->start);
}

static Nanos deadline(const Replay *replay)
{
    Nanos due = next_entry(replay) ? next_entry(replay)->at : NANOS_NEVER;
    if (replay->silent)
        return due;
    const Nanos times[] = {replay->stirred, silent_from(replay), replay_attempts_deadline(replay),
                           replay_guards_deadline(replay), link_health_deadline(replay->health)};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        due = MIN(due, times[i]);
    return due;
}

void replay_advance(Replay *replay, Nanos now)
{
    now = MIN(now, replay->setup.lifetime->finish);
    for (Nanos due; (due = deadline(replay)) <= now && due != NANOS_NEVER;) {
        replay->now = MAX(replay->now, due);
        replay->stirred = NANOS_NEVER;
        settle(replay);
        if (!replay->silent && replay->now >= silent_from(replay))
            fall_silent(replay);
        const ScheduleEntry *entry = next_entry(replay);
        if (entry && entry->at <= replay->now) {
            replay->next_entry++;
            if (FOLLOW[entry->kind])
                FOLLOW[entry->kind](replay, entry);
        }
        settle(replay);
    }
}

/* Moves on to something that came at `at`. False if that lies outside the worker lifetime. */
static bool arrive(Replay *replay, Nanos at)
{
    /* Packets of one instant are all fed before any is acted on. */
    if (replay->stirred != at + 1)
        replay_advance(replay, at);
    if (replay->silent || at >= replay->setup.lifetime->finish)
        return false;
    replay->stirred = at + 1;
    return true;
}

void replay_packet(Replay *replay, int link, const SatrunMessage *message)
{
    Bytes data = {message->data.data, message->data.size};
    CachedPacket *cached =
        arrive(replay, message->time) ? judge_receive(replay->judge, link, message->id, data, message->time) : NULL;
    if (!cached)
        return;
    replay_attempts_packet(replay, link, cached);
    replay_guards_packet(replay, link, cached);
    limit_watch_packet(replay->limits[link], cached->packet, cached->data, message->time);
    link_health_packet(replay->health, link, cached);
}

void replay_loss(Replay *replay, int link, Nanos at)
{
    if (arrive(replay, at))
        tell_loss(replay, link, at);
}

void replay_end(Replay *replay)
{
    const WorkerLifetime *lifetime = replay->setup.lifetime;
    replay_advance(replay, NANOS_NEVER);
    if (lifetime->finish != NANOS_NEVER)
        replay->now = MAX(replay->now, lifetime->finish);
    replay_attempts_cut(replay, RECORDING_ENDED);
    replay_guards_cut(replay, NULL);
    g_clear_pointer(&replay->last_command, judgement_free);
    for (size_t i = 0; i < lifetime->satellite->link_count; i++) {
        limit_watch_flush(replay->limits[i]);
        limit_watch_free(replay->limits[i]);
    }
    link_health_free(replay->health);
    judge_free(replay->judge);
    confirmed_free(replay->learnt);
    g_ptr_array_unref(replay->replay_guards);
    g_string_free(replay->reason, TRUE);
    g_free(replay->limits);
    g_free(replay);
}
