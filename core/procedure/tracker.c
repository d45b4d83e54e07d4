#include "procedure/tracker.h"

Tracker *tracker_new(const Plan *plan, const Satellite *satellite, EventSink events, Nanos now, const Position *resumed)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){.plan = plan,
                         .satellite = satellite,
                         .steps = steps_new(plan, satellite, false),
                         .events = events,
                         .judge = judge_new(satellite, now),
                         .limits = g_new(LimitWatch *, satellite->link_count),
                         .guards = g_array_new(FALSE, FALSE, sizeof(ActiveGuard)),
                         .bound = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)bound_step_free)};
    for (size_t i = 0; i < satellite->link_count; i++)
        tracker->limits[i] = limit_watch_new(satellite->telemetry, satellite->limits, events, (int)satellite->index,
                                             satellite->links[i].name, plan_campaign(plan)->satellite_count);
    tracker->health = link_health_new(tracker->judge, events, now);
    for (int link = 0; resumed && link < (int)satellite->link_count; link++)
        if (resumed->delays[link])
            judge_note_delay(tracker->judge, link, resumed->delays[link]);
    if (resumed)
        judge_note_command(tracker->judge, -1, now, now, false);
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    for (guint i = 0; i < tracker->guards->len; i++)
        guard_free(tracker_guard(tracker, i)->guard);
    g_array_unref(tracker->guards);
    link_health_free(tracker->health);
    for (size_t i = 0; i < tracker->satellite->link_count; i++)
        limit_watch_free(tracker->limits[i]);
    judge_free(tracker->judge);
    g_hash_table_unref(tracker->bound);
    steps_free(tracker->steps);
    g_free(tracker->limits);
    g_free(tracker);
}

void tracker_save_delays(const Tracker *tracker, Position *position)
{
    for (int link = 0; link < (int)tracker->satellite->link_count; link++) {
        Nanos lag = judge_lag(tracker->judge, link);
        position->delays[link] = lag > tracker->satellite->links[link].lag ? lag : 0;
    }
}

static CachedPacket *pass_on(Tracker *tracker, int link, CachedPacket *cached)
{
    if (!cached)
        return NULL;
    for (guint i = 0; i < tracker->guards->len; i++)
        guard_packet(tracker_guard(tracker, i)->guard, link, cached);
    limit_watch_packet(tracker->limits[link], cached->packet, cached->data, cached->at,
                       judge_stale_after(tracker->judge, link, cached->packet));
    link_health_packet(tracker->health, link, cached);
    return cached;
}

CachedPacket *tracker_packet(Tracker *tracker, int link, uint32_t id, Bytes data, Nanos at)
{
    return pass_on(tracker, link, judge_receive(tracker->judge, link, id, data, at));
}

CachedPacket *tracker_repeat_held(Tracker *tracker, int link)
{
    return pass_on(tracker, link, judge_repeat_held(tracker->judge, link));
}

void tracker_loss(Tracker *tracker, int link, Nanos at)
{
    judge_note_loss(tracker->judge, link, at);
    for (guint i = 0; i < tracker->guards->len; i++)
        judgement_loss(guard_judgement(tracker_guard(tracker, i)->guard), link, at);
}

void tracker_stream(Tracker *tracker, int link, uint32_t id, StreamChange change, Nanos at)
{
    /* Guards go on, but a held packet's change may be what is missing. */
    if (stream_change_is_of_damage(change)) {
        judge_note_damage(tracker->judge, link, id, change, at);
        return;
    }
    judge_note_stream(tracker->judge, link, id, change, at);
    link_health_stream(tracker->health, link, id, change, at);
    for (guint i = 0; i < tracker->guards->len; i++)
        judgement_stream(guard_judgement(tracker_guard(tracker, i)->guard), link, id, change, at);
}

Nanos tracker_deadline(const Tracker *tracker)
{
    Nanos deadline = link_health_deadline(tracker->health);
    for (guint i = 0; i < tracker->guards->len; i++) {
        Nanos own = guard_deadline(tracker_guard(tracker, i)->guard);
        deadline = MIN(deadline, own);
    }
    return deadline;
}

const char *tracker_choose_limits(Tracker *tracker, int row, Nanos now)
{
    size_t set = steps_get(tracker->steps, row)->limit_set;
    for (size_t link = 0; link < tracker->satellite->link_count; link++)
        limit_watch_choose_set(tracker->limits[link], set, now);
    link_health_choose_limits(tracker->health, set, now);
    return limits_set_name(tracker->satellite->limits, set);
}

void tracker_flush(Tracker *tracker)
{
    for (size_t link = 0; link < tracker->satellite->link_count; link++)
        limit_watch_flush(tracker->limits[link]);
}

void tracker_finish(Tracker *tracker, Nanos now)
{
    link_health_finish(tracker->health, now);
    tracker_flush(tracker);
}

static ActiveGuard *find_guard(const Tracker *tracker, int row)
{
    for (guint i = 0; i < tracker->guards->len; i++)
        if (tracker_guard(tracker, i)->row == row)
            return tracker_guard(tracker, i);
    return NULL;
}

bool tracker_has_guard(const Tracker *tracker, int row)
{
    return find_guard(tracker, row) != NULL;
}

/* The guard may still judge by the room before this one. */
static void keep_room(Tracker *tracker, int row, BoundStep *room)
{
    void *old;
    if (g_hash_table_steal_extended(tracker->bound, GINT_TO_POINTER(row), NULL, &old))
        g_hash_table_insert(tracker->bound, GINT_TO_POINTER(-row), old);
    g_hash_table_insert(tracker->bound, GINT_TO_POINTER(row), room);
}

bool tracker_set_guard(Tracker *tracker, int row, const Variables *variables, bool was_armed, const void *data,
                       Nanos now, GError **error)
{
    VariableView view = {variables, NULL, variables_of_guard(&plan_program(tracker->plan)->rows[row])};
    const Step *planned = variables_find_step(view, tracker->steps, row, error);
    ActiveGuard *active = find_guard(tracker, row);
    if (!planned)
        return false;
    if (active && active->planned != planned)
        return fail(error, "this guard is met again with another parameter, and would stop watching the first: write a "
                           "guard row for each, or unguard it before it is met again");
    BoundStep *room = planned->values ? bound_step_new() : NULL;
    const Step *step = variables_bind_step(view, planned, room, false, error);
    if (!step) {
        bound_step_free(room);
        return false;
    }
    Guard *guard =
        active ? active->guard : guard_new(tracker->judge, &step->judgement, was_armed, tracker->events, now);
    ActiveGuard set = {row, guard, false, data, planned};
    if (active) {
        guard_renew(guard, &step->judgement, judge_next_instant(tracker->judge, now));
        *active = set;
    } else {
        g_array_append_val(tracker->guards, set);
    }
    if (room)
        keep_room(tracker, row, room);
    return true;
}

bool tracker_restore_baselines(Tracker *tracker, const GuardBaselines *saved)
{
    const ActiveGuard *active = tracker_guard(tracker, tracker->guards->len - 1);
    /* No row starts before the guards are in force, so only the newest may not have been. */
    if (tracker->guards->len > 1)
        judgement_note_was_in_force(guard_judgement(tracker_guard(tracker, tracker->guards->len - 2)->guard));
    return guard_restore_baselines(active->guard, plan_program(tracker->plan)->rows[active->row].identity, saved);
}

void tracker_save_baselines(const Tracker *tracker, GuardBaselines *saved)
{
    saved->count = 0;
    for (guint i = 0; i < tracker->guards->len; i++) {
        const ActiveGuard *active = tracker_guard(tracker, i);
        guard_save_baselines(active->guard, plan_program(tracker->plan)->rows[active->row].identity, saved);
    }
}

static bool take(Tracker *tracker, guint index, ActiveGuard *taken)
{
    *taken = *tracker_guard(tracker, index);
    g_array_remove_index(tracker->guards, index);
    return true;
}

bool tracker_take_broken_guard(Tracker *tracker, Nanos now, ActiveGuard *taken)
{
    for (guint i = 0; i < tracker->guards->len; i++)
        if (guard_advance(tracker_guard(tracker, i)->guard, now))
            return take(tracker, i, taken);
    return false;
}

bool tracker_take_guard(Tracker *tracker, int row, ActiveGuard *taken)
{
    for (guint i = tracker->guards->len; i-- > 0;)
        if (program_ends_guard(plan_program(tracker->plan), row, tracker_guard(tracker, i)->row))
            return take(tracker, i, taken);
    return false;
}
