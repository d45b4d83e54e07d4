#include "procedure/link_health.h"

/* A connection that is back within two tries is a warning. One that is not, is an alarm. */
#define LOST_AFTER (2 * NANOS_PER_SECOND)
#define HEARD_EVERY (NANOS_PER_SECOND / 2)

typedef struct {
    const Packet *packet;
    bool stale;
} Periodic;

typedef struct {
    bool up, told, flagged;
    char *why;
    Nanos lost_from;  /* when being down becomes an alarm */
    Nanos heard_told; /* the time in the last EVENT_HEARD */
    Nanos quiet_from; /* when every periodic packet so far will be stale */
    bool silent;
    GArray *periodic; /* each kind that has come, if the satellite has limits */
    size_t stale_count;
    bool other_told;
    size_t unclear_count; /* ids whose live stream is unclear */
    Nanos restart_told;
} State;

typedef struct {
    size_t set;
    Nanos span; /* for which it was in force, in all */
} UsedSet;

struct LinkHealth {
    const Judge *judge;
    const Satellite *satellite;
    EventSink sink;
    size_t limit_set;
    Nanos set_since; /* or NANOS_NEVER, once the procedure is over */
    GArray *used_sets;
    Nanos due; /* nothing can go stale or be lost before this */
    unsigned restarts_told;
    State states[];
};

LinkHealth *link_health_new(const Judge *judge, EventSink sink, Nanos now)
{
    const Satellite *satellite = judge_satellite(judge);
    LinkHealth *health = g_malloc(sizeof *health + satellite->link_count * sizeof(State));
    *health = (LinkHealth){judge,
                           satellite,
                           sink,
                           LIMITS_DEFAULT_SET,
                           now,
                           g_array_new(FALSE, FALSE, sizeof(UsedSet)),
                           .due = NANOS_NEVER};
    for (size_t i = 0; i < satellite->link_count; i++)
        health->states[i] = (State){.lost_from = NANOS_NEVER,
                                    .heard_told = -NANOS_NEVER,
                                    .restart_told = -NANOS_NEVER,
                                    .quiet_from = -NANOS_NEVER,
                                    .periodic = g_array_new(FALSE, FALSE, sizeof(Periodic))};
    return health;
}

void link_health_free(LinkHealth *health)
{
    for (size_t i = 0; i < health->satellite->link_count; i++) {
        g_free(health->states[i].why);
        g_array_unref(health->states[i].periodic);
    }
    g_array_unref(health->used_sets);
    g_free(health);
}

bool link_health_is_up(const LinkHealth *health, int link)
{
    return health->states[link].up;
}

const char *link_health_why(const LinkHealth *health, int link)
{
    return health->states[link].why ? health->states[link].why : _("it has not connected");
}

Nanos link_health_silent_since(const LinkHealth *health, int link)
{
    return health->states[link].heard_told + HEARD_EVERY;
}

static const char *name_of(const LinkHealth *health, int link)
{
    return health->satellite->links[link].name;
}

static void emit(const LinkHealth *health, Event event)
{
    event.satellite = (int)health->satellite->index;
    sink_emit(health->sink, &event);
}

static void emit_link_alarm(const LinkHealth *health, int link, AlarmLevel level, Nanos at)
{
    g_autofree char *name = g_strconcat("link ", name_of(health, link), NULL);
    g_autoptr(GString) reason = level == LEVEL_CLEARED ? reason_add(NULL, CAUSE_LINK_BACK)
                                                       : reason_add(NULL, CAUSE_SAID, link_health_why(health, link));
    emit(health,
         (Event){EVENT_ALARM, .at = at, .alarm = {SOURCE_LINK, name, name_of(health, link), level, reason_in(reason)}});
}

void link_health_set(LinkHealth *health, int link, bool up, const char *why, Nanos at)
{
    State *state = &health->states[link];
    if (state->told && state->up == up)
        return;
    g_free(state->why);
    state->why = up ? NULL : g_strdup(why);
    emit(health, (Event){EVENT_LINK, .at = at, .link = {name_of(health, link), up, why}});
    if (up ? state->flagged : state->up)
        emit_link_alarm(health, link, up ? LEVEL_CLEARED : LEVEL_WARNING, at);
    state->flagged = !up && state->up;
    state->lost_from = state->flagged ? at + LOST_AFTER : NANOS_NEVER;
    health->due = MIN(health->due, state->lost_from);
    state->up = up;
    state->told = true;
}

/* Takes the reason. */
static void emit_stream_alarm(const LinkHealth *health, int link, const char *what, AlarmLevel level, GString *reason,
                              Nanos at)
{
    g_autofree char *name = g_strconcat(what, " on ", name_of(health, link), NULL);
    emit(health, (Event){EVENT_ALARM, .at = at,
                         .alarm = {SOURCE_STALE, name, name_of(health, link), level, reason_in(reason)}});
    reason_free(reason);
}

/* With no packet, it is about all of them. */
static void emit_staleness(const LinkHealth *health, int link, const Packet *packet, bool stale, Nanos at)
{
    GString *reason = stale && packet ? reason_add(NULL, CAUSE_PACKET_STALE,
                                                   words_span(judge_stale_after(health->judge, link, packet)).text)
                                      : reason_add(NULL, stale ? CAUSE_ALL_STALE : CAUSE_CAME_AGAIN);
    emit_stream_alarm(health, link, packet ? packet->name : "telemetry", stale ? LEVEL_ALARM : LEVEL_CLEARED, reason,
                      at);
}

void link_health_packet(LinkHealth *health, int link, const CachedPacket *cached)
{
    State *state = &health->states[link];
    if (cached->at - state->heard_told >= HEARD_EVERY) {
        state->heard_told = cached->at;
        emit(health, (Event){EVENT_HEARD, .at = cached->at, .heard = {name_of(health, link)}});
    }
    Nanos stale_after = judge_stale_after(health->judge, link, cached->packet);
    if (stale_after == 0)
        return;
    state->quiet_from = MAX(state->quiet_from, cached->at + stale_after + 1);
    health->due = MIN(health->due, cached->at + stale_after + 1);
    if (state->silent)
        emit_staleness(health, link, NULL, state->silent = false, cached->at);

    if (health->satellite->limits && cached->interval < 0 &&
        packet_cache_of(judge_cache(health->judge, link), cached->packet) == cached)
        g_array_append_vals(state->periodic, &(Periodic){cached->packet, false}, 1);
    for (guint i = 0; state->stale_count && i < state->periodic->len; i++) {
        Periodic *periodic = &g_array_index(state->periodic, Periodic, i);
        if (periodic->packet == cached->packet && periodic->stale) {
            state->stale_count--;
            emit_staleness(health, link, periodic->packet, periodic->stale = false, cached->at);
        }
    }
}

static GString *advise(const LinkHealth *health, int link, GString *reason)
{
    return health->satellite->links[link].from ? reason : reason_add(reason, CAUSE_NAME_THE_SENDER);
}

void link_health_stream(LinkHealth *health, int link, uint32_t id, StreamChange change, Nanos at)
{
    State *state = &health->states[link];
    g_autofree char *number = g_strdup_printf("%u", id);
    if (change == STREAM_OTHER && !state->other_told) {
        state->other_told = true;
        emit_stream_alarm(health, link, "other streams", LEVEL_WARNING,
                          advise(health, link, reason_add(NULL, CAUSE_OTHER_STREAM_CAME, number)), at);
    } else if (change == STREAM_UNCLEAR && state->unclear_count++ == 0) {
        emit_stream_alarm(health, link, "live stream", LEVEL_WARNING,
                          advise(health, link, reason_add(NULL, CAUSE_LIVE_STREAM_UNKNOWN, number)), at);
    } else if (change == STREAM_CLEAR && state->unclear_count && --state->unclear_count == 0) {
        emit_stream_alarm(health, link, "live stream", LEVEL_CLEARED, reason_add(NULL, CAUSE_ONE_STREAM_LEFT), at);
    } else if (change == STREAM_RESTARTED && at != state->restart_told) {
        state->restart_told = at;
        g_autoptr(GString) note = reason_add(NULL, CAUSE_NEW_STREAM_FOLLOWED, name_of(health, link));
        emit(health, (Event){EVENT_NOTE, .at = at, .note = {reason_in(note)}});
    }
    /* Between steps no verdict would tell of it, and playback beside a silent satellite looks the same. */
    const Restarts *restarts = judge_restarts(health->judge);
    if (restarts->count > MAX(health->restarts_told, restarts->expected))
        emit_stream_alarm(health, link, "restart", LEVEL_WARNING,
                          reason_add(NULL, CAUSE_RESTARTED_IN_STEP, name_of(health, link)), at);
    health->restarts_told = restarts->count;
}

static void end_set(LinkHealth *health, Nanos now)
{
    guint i = 0;
    while (i < health->used_sets->len && g_array_index(health->used_sets, UsedSet, i).set != health->limit_set)
        i++;
    if (i == health->used_sets->len)
        g_array_append_vals(health->used_sets, &(UsedSet){health->limit_set, 0}, 1);
    g_array_index(health->used_sets, UsedSet, i).span += MAX(now - health->set_since, 0);
}

void link_health_choose_limits(LinkHealth *health, size_t set, Nanos now)
{
    end_set(health, now);
    health->limit_set = set;
    health->set_since = now;
    health->due = -NANOS_NEVER;
}

void link_health_finish(LinkHealth *health, Nanos now)
{
    end_set(health, now);
    health->set_since = NANOS_NEVER;
}

static bool has_limits(const LinkHealth *health, size_t set, const Packet *packet)
{
    size_t count;
    const Limit *const *limits = limits_of_packet(health->satellite->limits, set, packet, &count);
    for (size_t i = 0; i < count; i++)
        if (limit_has_bounds(limits[i]))
            return true;
    return false;
}

/* For how long the packet had limits, or -1 if it never had. */
static Nanos limited_for(const LinkHealth *health, const Packet *packet)
{
    Nanos span = -1;
    for (guint i = 0; i < health->used_sets->len; i++) {
        const UsedSet *used = &g_array_index(health->used_sets, UsedSet, i);
        if (has_limits(health, used->set, packet))
            span = MAX(span, 0) + used->span;
    }
    return span;
}

/* Within what time it should have come. 0 if it has come, or is not periodic. */
static Nanos awaited_within(const LinkHealth *health, const Packet *packet)
{
    Nanos longest = 0;
    for (int link = 0; link < (int)health->satellite->link_count; link++) {
        if (packet_cache_of(judge_cache(health->judge, link), packet))
            return 0;
        Nanos own = judge_stale_after(health->judge, link, packet);
        longest = MAX(longest, own);
    }
    return longest;
}

void link_health_name_missing(const LinkHealth *health, Nanos now)
{
    const Satellite *satellite = health->satellite;
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_NEVER_CAME);
    for (size_t i = 0; satellite->limits && i < satellite->telemetry->packet_count; i++) {
        const Packet *packet = satellite->telemetry->packets[i];
        Nanos limited = limited_for(health, packet), within = awaited_within(health, packet);
        /* A held packet comes only when it changes. */
        AlarmLevel level = limited > within && packet->kind != PACKET_HELD ? LEVEL_ALARM : LEVEL_WARNING;
        if (limited >= 0 && within)
            emit(health, (Event){EVENT_ALARM, .at = now,
                                 .alarm = {SOURCE_STALE, packet->name, NULL, level, reason_in(reason)}});
    }
}

/* True if the time has come. If not, the health is due again by then. */
static bool has_come(LinkHealth *health, Nanos time, Nanos now)
{
    if (time > now)
        health->due = MIN(health->due, time);
    return time <= now;
}

static void review_packets(LinkHealth *health, int link, Nanos now)
{
    State *state = &health->states[link];
    for (guint i = 0; i < state->periodic->len; i++) {
        Periodic *periodic = &g_array_index(state->periodic, Periodic, i);
        Nanos stale_from = packet_cache_of(judge_cache(health->judge, link), periodic->packet)->at +
                           judge_stale_after(health->judge, link, periodic->packet) + 1;
        if (!periodic->stale && has_limits(health, health->limit_set, periodic->packet) &&
            has_come(health, stale_from, now)) {
            state->stale_count++;
            emit_staleness(health, link, periodic->packet, periodic->stale = true, stale_from);
        }
    }
}

void link_health_advance(LinkHealth *health, Nanos now)
{
    if (now < health->due)
        return;
    health->due = NANOS_NEVER;
    for (int link = 0; link < (int)health->satellite->link_count; link++) {
        State *state = &health->states[link];
        if (has_come(health, state->lost_from, now)) {
            emit_link_alarm(health, link, LEVEL_ALARM, state->lost_from);
            state->lost_from = NANOS_NEVER;
        }
        if (!state->silent && state->quiet_from != -NANOS_NEVER && has_come(health, state->quiet_from, now))
            emit_staleness(health, link, NULL, state->silent = true, state->quiet_from);
        review_packets(health, link, now);
    }
}

Nanos link_health_deadline(const LinkHealth *health)
{
    return health->due;
}
