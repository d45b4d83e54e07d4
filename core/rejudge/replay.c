#include "rejudge/replay_attempts.h"
#include "rejudge/replay_branches.h"
#include "rejudge/replay_changes.h"
#include "rejudge/replay_guards.h"
#include "rejudge/replay_variables.h"

static void choose_limits(Replay *replay, const ScheduleEntry *entry)
{
    tracker_choose_limits(replay->tracker, entry->row, replay->now);
}

static void confirm(void *confirmed, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    confirmed_add(confirmed, event->confirmed.criteria ? event->confirmed.criteria : "");
}

static void confirm_criteria(Replay *replay, const ScheduleEntry *entry)
{
    replay_pick(replay, entry->event, confirm, replay->confirmed);
}

static void take_loss(Replay *replay, int link, Nanos at)
{
    replay_attempts_loss(replay, link, at);
    tracker_loss(replay->tracker, link, at);
}

static void lose_connection(Replay *replay, const ScheduleEntry *entry)
{
    take_loss(replay, entry->link, entry->at);
}

static void note_other_command(Replay *replay, const ScheduleEntry *entry)
{
    judge_note_other_command(replay->tracker->judge, entry->ended);
}

static void check_length(Replay *replay, const ScheduleEntry *entry)
{
    if (replay_changes_length(replay, entry->row))
        replay_branches_compare(replay, entry, NULL, CAUSE_VALUES_NOT_RECORDED);
}

static void (*const FOLLOW[ENTRY_KIND_COUNT])(Replay *, const ScheduleEntry *) = {
    [ENTRY_COMMAND] = replay_attempts_begin, [ENTRY_WINDOW] = replay_attempts_begin,
    [ENTRY_REOPEN] = replay_attempts_begin,  [ENTRY_CARRY] = replay_attempts_begin,
    [ENTRY_SAMPLE] = replay_attempts_begin,  [ENTRY_GUARD] = replay_guards_begin,
    [ENTRY_UNGUARD] = replay_guards_end,     [ENTRY_LIMITS] = choose_limits,
    [ENTRY_LOSS] = lose_connection,          [ENTRY_CONFIRM] = confirm_criteria,
    [ENTRY_VARIABLE] = replay_variables_set, [ENTRY_OTHER_COMMAND] = note_other_command,
    [ENTRY_STOP] = replay_attempts_hurry,    [ENTRY_BRANCH] = replay_attempts_begin,
    [ENTRY_LENGTH] = check_length,
};

static const ScheduleEntry *next_entry(const Replay *replay)
{
    const GArray *entries = replay->setup.lifetime->entries;
    return replay->next_entry < entries->len ? &g_array_index(entries, ScheduleEntry, replay->next_entry) : NULL;
}

static void follow_next_entry(Replay *replay)
{
    const ScheduleEntry *entry = next_entry(replay);
    replay->next_entry++;
    if (FOLLOW[entry->kind])
        FOLLOW[entry->kind](replay, entry);
}

Replay *replay_new(const ReplaySetup *setup)
{
    const Satellite *satellite = setup->lifetime->satellite;
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){
        .setup = *setup,
        .program = plan_program(setup->plan),
        .steps = steps_new(setup->plan, satellite, true),
        .confirmed = confirmed_new(satellite),
        .tracker = tracker_new(setup->plan, satellite, setup->events, setup->lifetime->start, setup->lifetime->resumed),
        .variables = variables_new(setup->plan, satellite),
        .now = setup->lifetime->start,
        .news_due = NANOS_NEVER,
        .reason = g_string_new(NULL)};
    /* A socket may have held packets since before the start. */
    while (replay->next_entry < setup->lifetime->restored)
        follow_next_entry(replay);
    return replay;
}

/* Whether the recording lacks a part of what the run judged, as opposed to ending when the run was killed. */
static bool is_short(const Replay *replay)
{
    return capture_player_end(replay->setup.player) < replay->setup.lifetime->due;
}

static void fall_silent(Replay *replay)
{
    replay->silent = true;
    replay_attempts_cut(replay, CAUSE_UNDECIDED_AT_END);
    if (!is_short(replay))
        return;
    const char *damage = capture_player_damage(replay->setup.player);
    Reason reason = reason_set(replay->reason, CAUSE_RECORDING_SHORT);
    if (damage)
        reason = reason_in(reason_add(replay->reason, CAUSE_DETAIL, damage));
    Alarm alarm = {SOURCE_CAPTURE, CAPTURE_ALARM, NULL, LEVEL_ALARM, reason};
    sink_emit(replay->setup.events,
              &(Event){EVENT_ALARM, (int)replay->tracker->satellite->index, replay->now, .alarm = alarm});
}

static void settle(Replay *replay)
{
    if (!replay->silent) {
        link_health_advance(replay->tracker->health, replay->now);
        replay_guards_advance(replay);
    } else if (is_short(replay)) {
        replay_guards_cut(replay, CAUSE_GUARD_AFTER_RECORDING);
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
    const Nanos times[] = {replay->news_due, silent_from(replay), replay_attempts_deadline(replay),
                           tracker_deadline(replay->tracker)};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        due = MIN(due, times[i]);
    return due;
}

void replay_advance(Replay *replay, Nanos now)
{
    now = MIN(now, replay->setup.lifetime->finish);
    for (Nanos due; (due = deadline(replay)) <= now && due != NANOS_NEVER && !replay->finished;) {
        replay->now = MAX(replay->now, due);
        replay->news_due = NANOS_NEVER;
        settle(replay);
        if (!replay->silent && replay->now >= silent_from(replay))
            fall_silent(replay);
        if (next_entry(replay) && next_entry(replay)->at <= replay->now)
            follow_next_entry(replay);
        settle(replay);
    }
}

void replay_finish(Replay *replay)
{
    if (replay->finished)
        return;
    replay_advance(replay, NANOS_NEVER);
    if (replay->setup.lifetime->finish != NANOS_NEVER)
        replay->now = MAX(replay->now, replay->setup.lifetime->finish);
    replay_attempts_cut(replay, CAUSE_UNDECIDED_AT_END);
    tracker_save_baselines(replay->tracker, replay->setup.baselines);
    replay_guards_cut(replay, CAUSE_NONE);
    tracker_finish(replay->tracker, replay->now);
    replay->finished = true;
}

/* Moves on to something that came at `at`. False if that is no evidence for the procedure. */
static bool arrive(Replay *replay, Nanos at)
{
    /* Packets of one instant are all fed before any is acted on. */
    if (replay->news_due != at + 1)
        replay_advance(replay, at);
    if (at >= replay->setup.lifetime->finish)
        replay_finish(replay);
    if (replay->silent || replay->finished)
        return false;
    replay->news_due = at + 1;
    return true;
}

void replay_packet(Replay *replay, int link, const SatrunMessage *message, Nanos now)
{
    Bytes data = {message->data.data, message->data.size};
    bool is_evidence = arrive(replay, now);
    CachedPacket *cached = is_evidence || replay->finished
                               ? tracker_packet(replay->tracker, link, message->id, data, message->time)
                               : NULL;
    for (; cached; cached = tracker_repeat_held(replay->tracker, link))
        if (is_evidence)
            replay_attempts_packet(replay, link, cached);
}

void replay_stream(Replay *replay, int link, uint32_t id, StreamChange change, Nanos at)
{
    if (!arrive(replay, at))
        return;
    tracker_stream(replay->tracker, link, id, change, at);
    replay_attempts_stream(replay, link, id, change, at);
}

void replay_loss(Replay *replay, int link, Nanos at)
{
    if (arrive(replay, at))
        take_loss(replay, link, at);
}

void replay_end(Replay *replay)
{
    replay_finish(replay);
    if (replay->setup.lifetime->finish != NANOS_NEVER && !is_short(replay))
        link_health_name_missing(replay->tracker->health, MAX(replay->now, capture_player_end(replay->setup.player)));
    g_clear_pointer(&replay->last_command, judgement_free);
    tracker_flush(replay->tracker);
    tracker_free(replay->tracker);
    g_clear_pointer(&replay->last_room, bound_step_free);
    variables_free(replay->variables);
    steps_free(replay->steps);
    confirmed_free(replay->confirmed);
    reason_free(replay->reason);
    g_free(replay);
}
