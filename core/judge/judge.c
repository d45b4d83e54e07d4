#include "judge/judge.h"

#include "campaign/polls.h"
#include "judge/held_packets.h"

enum { SPARE_RULES = 8, REMEMBERED_PACKETS = 4 };

/* Any link takes some time, so a delay that is no further beyond `lag_s` is not worth a warning. */
#define USUAL_DELAY (100 * NANOS_PER_MILLI)

typedef struct {
    int link;
    const Parameter *parameter;
} Change;

/* What has been reported of one packet id's stream. */
typedef struct {
    bool unclear;
    Nanos clear_from;
    unsigned restart; /* the number of the last one that it showed */
} StreamNews;

/* What is known of the answers of one kind. */
typedef struct {
    bool awaited;
    bool polled;        /* on a link with polls, it has come when no step waited for it */
    Nanos due;          /* until when one that never came may still come */
    Nanos current_from; /* when a command last asked for it */
} AnswerState;

typedef struct {
    PacketCache *cache;
    Nanos quiet_from;     /* when the lag of every command so far has passed */
    GHashTable *due;      /* from a parameter to its judge_effects_due */
    Nanos all_due;        /* the same for any other */
    Nanos listening;      /* since when no telemetry is known to be lost */
    Nanos shortest_delay; /* or 0 */
    bool warned;          /* of that */
    GHashTable *streams;  /* from a packet id to its StreamNews */
    AnswerState *answers; /* by packet index; NULL if the dictionary has no answers */
    Nanos answers_due;    /* for all of them */
    HeldPackets held;
} LinkState;

typedef struct {
    const PluginUse *use;
    Rule *rule;
} SpareRule;

typedef struct {
    const Packet *packet;
    int link;
    Nanos at;
    int64_t attempt;
} GivenPacket;

struct Judge {
    const Satellite *satellite;
    LinkState *links;
    CachedPacket *received;
    Nanos newest;                      /* of any packet or command */
    Nanos earliest[SETTLING_FULL + 1]; /* by Settling: no packet before this is settled, whatever the lag */
    GArray *changes;
    Nanos stated_lag_until;
    Restarts restarts;
    SpareRule rules[SPARE_RULES];
    GivenPacket given[REMEMBERED_PACKETS];
    unsigned next_rule, next_given;
};

/* Which answers its polls bring shows only once each has had its turn. */
static void prepare_answers(LinkState *state, const Satellite *satellite, const Link *link, Nanos now)
{
    for (size_t i = 0; !state->answers && i < satellite->telemetry->packet_count; i++)
        if (satellite->telemetry->packets[i]->kind == PACKET_ANSWER)
            state->answers = g_new0(AnswerState, satellite->telemetry->packet_count);
    state->answers_due = link->poll_count ? now + link->lag + NANOS_PER_SECOND : -NANOS_NEVER;
}

Judge *judge_new(const Satellite *satellite, Nanos now)
{
    Judge *judge = g_new(Judge, 1);
    *judge = (Judge){.satellite = satellite,
                     .links = g_new(LinkState, satellite->link_count),
                     .newest = -NANOS_NEVER,
                     .stated_lag_until = -NANOS_NEVER,
                     .earliest = {-NANOS_NEVER, -NANOS_NEVER, -NANOS_NEVER},
                     .changes = g_array_new(FALSE, FALSE, sizeof(Change))};
    for (size_t i = 0; i < satellite->link_count; i++)
        judge->links[i] = (LinkState){packet_cache_new(satellite->telemetry),
                                      -NANOS_NEVER,
                                      g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                      -NANOS_NEVER,
                                      now,
                                      .streams = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                      .held = held_packets_make()};
    for (size_t i = 0; i < satellite->link_count; i++)
        prepare_answers(&judge->links[i], satellite, &satellite->links[i], now);
    return judge;
}

void judge_free(Judge *judge)
{
    cached_packet_release(judge->received);
    for (size_t i = 0; i < judge->satellite->link_count; i++) {
        packet_cache_free(judge->links[i].cache);
        g_hash_table_unref(judge->links[i].due);
        g_hash_table_unref(judge->links[i].streams);
        held_packets_clear(&judge->links[i].held);
        g_free(judge->links[i].answers);
    }
    for (size_t i = 0; i < SPARE_RULES; i++)
        g_clear_pointer(&judge->rules[i].rule, rule_free);
    g_array_unref(judge->changes);
    g_free(judge->links);
    g_free(judge);
}

const Satellite *judge_satellite(const Judge *judge)
{
    return judge->satellite;
}

const PacketCache *judge_cache(const Judge *judge, int link)
{
    return judge->links[link].cache;
}

static CachedPacket *store(const Judge *judge, int link, const Packet *packet, Bytes data, Nanos at)
{
    CachedPacket *cached = packet_cache_store(judge->links[link].cache, packet, data, at);
    cached->link = link;
    return cached;
}

CachedPacket *judge_receive(Judge *judge, int link, uint32_t id, Bytes data, Nanos at)
{
    const Link *own = &judge->satellite->links[link];
    LinkState *state = &judge->links[link];
    const Telemetry *telemetry = telemetry_part(judge->satellite->telemetry, link_alias(own));
    const Packet *packet = telemetry_identify_on(telemetry, link_own_name(own), id, data);
    cached_packet_release(judge->received);
    judge->received = packet ? store(judge, link, packet, data, at) : NULL;
    judge->newest = MAX(judge->newest, at);
    held_packets_note(&state->held, packet, at);
    if (packet && packet->kind == PACKET_ANSWER && own->poll_count && !own->asks) {
        AnswerState *answer = &state->answers[packet->index];
        answer->polled |= !answer->awaited && at > answer->due;
    }
    return judge->received;
}

PacketKind judge_kind(const Judge *judge, int link, const Packet *packet)
{
    if (packet->kind != PACKET_ANSWER)
        return packet->kind;
    bool polled =
        judge->links[link].answers[packet->index].polled || polls_find(&judge->satellite->links[link], packet->id);
    return polled ? PACKET_PERIODIC : PACKET_ANSWER;
}

Nanos judge_next_instant(const Judge *judge, Nanos now)
{
    return MAX(now, judge->newest + 1);
}

Nanos judge_stale_after(const Judge *judge, int link, const Packet *packet)
{
    Nanos usual = judge->satellite->links[link].stale_after;
    if (packet->kind == PACKET_ANSWER && judge_kind(judge, link, packet) == PACKET_PERIODIC)
        return packet->readable_for == NANOS_NEVER ? usual : packet->readable_for;
    return packet->stale_after == STALE_AFTER_LINK ? usual : packet->stale_after;
}

static StreamNews *stream_of(const Judge *judge, int link, uint32_t id)
{
    return g_hash_table_lookup(judge->links[link].streams, GUINT_TO_POINTER(id));
}

bool judge_is_unclear(const Judge *judge, int link, const Packet *packet)
{
    const StreamNews *stream = stream_of(judge, link, packet->id);
    return stream && stream->unclear;
}

/* Whether it came in the stream that is now known to be the live one. */
static bool is_of_live_stream(const Judge *judge, int link, const CachedPacket *cached)
{
    const StreamNews *stream = stream_of(judge, link, cached->packet->id);
    return !stream || (!stream->unclear && cached->at >= stream->clear_from);
}

CachedPacket *judge_repeat_held(Judge *judge, int link)
{
    LinkState *state = &judge->links[link];
    for (CachedPacket *held; (held = held_packets_next(&state->held, state->cache));) {
        /* A change may have been missed in a restart or a silence, and then only the packet itself can tell. */
        if (held->at < judge->earliest[SETTLING_NONE] || !is_of_live_stream(judge, link, held) ||
            state->held.heard - held->at > judge_stale_after(judge, link, held->packet))
            continue;
        cached_packet_release(judge->received);
        held->references++; /* the store may drop it before it has been copied */
        judge->received = store(judge, link, held->packet, held->data, state->held.heard);
        cached_packet_release(held);
        return judge->received;
    }
    return NULL;
}

CachedPacket *judge_present(const Judge *judge, int link, const Parameter *parameter, Nanos now, Settling settling)
{
    Nanos stale_after = judge_stale_after(judge, link, parameter->packet);
    CachedPacket *cached = packet_cache_with(judge->links[link].cache, parameter);
    if (judge_kind(judge, link, parameter->packet) == PACKET_ANSWER) {
        stale_after = parameter->packet->readable_for;
        cached =
            cached && cached->at >= judge->links[link].answers[parameter->packet->index].current_from ? cached : NULL;
    }
    if (!cached || stale_after == 0 || now - cached->at > stale_after || !is_of_live_stream(judge, link, cached))
        return NULL;
    return cached->at >= judge_settled_from(judge, link, parameter, settling) ? cached : NULL;
}

Nanos judge_silent_from(const Judge *judge, int link, const Parameter *parameter)
{
    const LinkState *state = &judge->links[link];
    const CachedPacket *cached = packet_cache_with(state->cache, parameter);
    const StreamNews *stream = stream_of(judge, link, parameter->packet->id);
    /* The last command may have started the packet, so the silence before that says nothing. */
    Nanos since = MAX(state->listening, judge->earliest[SETTLING_FULL]);
    since = MAX(since, cached ? cached->at : since);
    since = MAX(since, stream ? stream->clear_from : since);
    /* Nor does the silence between two polls. */
    const Link *own = &judge->satellite->links[link];
    Nanos silence = judge_stale_after(judge, link, parameter->packet);
    for (size_t i = 0; i < own->poll_count; i++)
        silence = MAX(silence, own->polls[i].period + own->lag);
    return MAX(since + silence + 1, state->quiet_from);
}

Nanos judge_fresh_from(const Judge *judge, int link, Settling settling)
{
    Nanos settled_in_window = MIN(judge->earliest[SETTLING_FULL], judge->links[link].quiet_from);
    return MAX(judge->earliest[settling], settled_in_window);
}

Nanos judge_lag(const Judge *judge, int link)
{
    return MAX(judge->satellite->links[link].lag, judge->links[link].shortest_delay);
}

Nanos judge_stated_lag_until(const Judge *judge)
{
    return judge->stated_lag_until;
}

void judge_note_delay(Judge *judge, int link, Nanos delay)
{
    Nanos *shortest = &judge->links[link].shortest_delay;
    if (!*shortest || delay < *shortest)
        *shortest = MAX(delay, 1);
}

void judge_report_lag(Judge *judge, int link, EventSink sink, Nanos at)
{
    const Link *own = &judge->satellite->links[link];
    LinkState *state = &judge->links[link];
    if (state->warned == (state->shortest_delay > own->lag + USUAL_DELAY))
        return;
    state->warned = !state->warned;
    g_autofree char *name = g_strconcat("delay on ", own->name, NULL);
    g_autoptr(GString) reason =
        state->warned
            ? reason_add(NULL, CAUSE_LAG_TOO_SHORT, words_span(own->lag).text, words_span(state->shortest_delay).text)
            : reason_add(NULL, CAUSE_LAG_ENOUGH, words_span(state->shortest_delay).text);
    Alarm alarm = {SOURCE_DELAY, name, own->name, state->warned ? LEVEL_WARNING : LEVEL_CLEARED, reason_in(reason)};
    sink_emit(sink, &(Event){EVENT_ALARM, (int)judge->satellite->index, at, .alarm = alarm});
}

/* What came from `link` at `at`, or with a link of -1 from anywhere, may change any parameter. */
static void unsettle(Judge *judge, int link, Nanos at)
{
    /* Either link may be the slow one: the one that carries the command, or the one that shows its effects. */
    for (int i = 0; i < (int)judge->satellite->link_count; i++) {
        Nanos lag = MAX(judge_lag(judge, i), link < 0 ? 0 : judge_lag(judge, link));
        judge->links[i].quiet_from = MAX(judge->links[i].quiet_from, at + lag);
        judge->stated_lag_until = MAX(judge->stated_lag_until, at + judge->satellite->links[i].lag);
        if (link < 0)
            judge->links[i].all_due = judge->links[i].quiet_from;
    }
    g_array_set_size(judge->changes, 0);
}

void judge_note_command(Judge *judge, int link, Nanos sent, Nanos ended, bool by_packet)
{
    unsettle(judge, link, sent);
    judge->earliest[SETTLING_BRIEF] = MAX(judge->earliest[SETTLING_NONE], by_packet ? ended : sent);
    judge->earliest[SETTLING_FULL] = MAX(judge->earliest[SETTLING_NONE], ended);
    judge->newest = MAX(judge->newest, sent);
}

void judge_note_other_command(Judge *judge, Nanos ended)
{
    unsettle(judge, -1, ended);
    for (Settling settling = SETTLING_BRIEF; settling <= SETTLING_FULL; settling++)
        judge->earliest[settling] = MAX(judge->earliest[settling], ended);
}

void judge_note_loss(Judge *judge, int link, Nanos at)
{
    judge->links[link].listening = MAX(judge->links[link].listening, at);
    held_packets_note_loss(&judge->links[link].held, at);
}

void judge_note_damage(Judge *judge, int link, uint32_t id, StreamChange change, Nanos at)
{
    if (change == STREAM_GAP && id == STREAM_EVERY_ID)
        judge_note_loss(judge, link, at);
    held_packets_note_damage(&judge->links[link].held, id, change, at);
}

/* A slow packet shows a restart long after a fast one has. It is the same restart if its old stream ended by then. */
static bool shows_known_restart(const Judge *judge, int link, uint32_t id, const StreamNews *stream, Nanos at)
{
    const Telemetry *telemetry = judge->satellite->telemetry;
    for (size_t i = 0; i < telemetry->packet_count && at != judge->restarts.at; i++) {
        const CachedPacket *last = packet_cache_of(judge->links[link].cache, telemetry->packets[i]);
        if (last && last->packet->id == id && last->at > judge->restarts.at + judge_lag(judge, link))
            return false;
    }
    return stream->restart < judge->restarts.count;
}

void judge_note_stream(Judge *judge, int link, uint32_t id, StreamChange change, Nanos at)
{
    if (change == STREAM_OTHER)
        return;
    StreamNews *stream = stream_of(judge, link, id);
    if (!stream)
        g_hash_table_insert(judge->links[link].streams, GUINT_TO_POINTER(id), stream = g_new0(StreamNews, 1));
    stream->clear_from = at;
    if (change != STREAM_RESTARTED) {
        stream->unclear = change == STREAM_UNCLEAR;
        return;
    }
    if (!shows_known_restart(judge, link, id, stream, at)) {
        judge->restarts = (Restarts){judge->restarts.count + 1, judge->restarts.expected, link, at};
        unsettle(judge, -1, at);
        for (size_t i = 0; i < G_N_ELEMENTS(judge->earliest); i++)
            judge->earliest[i] = MAX(judge->earliest[i], at);
    }
    stream->restart = judge->restarts.count;
}

const Restarts *judge_restarts(const Judge *judge)
{
    return &judge->restarts;
}

void judge_expect_restart(Judge *judge, bool expected)
{
    judge->restarts.expected = expected ? judge->restarts.count + 1 : 0;
}

void judge_note_change(Judge *judge, int link, const Parameter *parameter)
{
    Change change = {link, parameter};
    g_array_append_val(judge->changes, change);
}

void judge_note_effect(Judge *judge, int shown_on, const Parameter *parameter)
{
    for (int link = 0; link < (int)judge->satellite->link_count; link++) {
        LinkState *state = &judge->links[link];
        if (link != shown_on)
            g_hash_table_insert(state->due, (Parameter *)parameter, g_memdup2(&state->quiet_from, sizeof(Nanos)));
    }
}

void judge_await_answer(Judge *judge, int link, const Packet *packet, Nanos sent)
{
    judge->links[link].answers[packet->index].awaited = true;
    judge->links[link].answers[packet->index].current_from = sent;
}

void judge_note_query(Judge *judge, int link, uint32_t id, Nanos sent)
{
    const Telemetry *telemetry = judge->satellite->telemetry;
    AnswerState *answers = judge->links[link].answers;
    for (size_t i = 0; answers && judge->satellite->links[link].asks && i < telemetry->packet_count; i++)
        if (telemetry->packets[i]->id == id)
            answers[i].current_from = sent;
}

void judge_end_answer(Judge *judge, int link, const Packet *packet, bool came, Nanos ended)
{
    AnswerState *answer = &judge->links[link].answers[packet->index];
    answer->awaited = false;
    if (!came)
        answer->due = ended + judge->satellite->links[link].stale_after;
}

/* From when on no answer of this kind is still to come for an earlier command or a poll. */
static Nanos answers_due(const Judge *judge, int link, const Packet *packet)
{
    /* Such an adapter knows which query each answer is for. */
    if (judge->satellite->links[link].asks || judge_kind(judge, link, packet) != PACKET_ANSWER)
        return -NANOS_NEVER;
    Nanos own = judge->links[link].answers[packet->index].due;
    return MAX(own ? own : -NANOS_NEVER, judge->links[link].answers_due);
}

void judge_note_unjudged(Judge *judge, int link)
{
    judge->links[link].answers_due = MAX(judge->links[link].answers_due, judge->links[link].quiet_from);
}

Nanos judge_settled_from(const Judge *judge, int link, const Parameter *parameter, Settling settling)
{
    if (settling == SETTLING_NONE || (parameter && judge_kind(judge, link, parameter->packet) == PACKET_ANSWER))
        return judge->earliest[SETTLING_NONE];
    for (guint i = 0; i < judge->changes->len; i++) {
        const Change *change = &g_array_index(judge->changes, Change, i);
        if (change->parameter == parameter && change->link == link)
            return judge->earliest[settling];
    }
    return MAX(judge->earliest[settling], judge->links[link].quiet_from);
}

Nanos judge_effects_due(const Judge *judge, int link, const Parameter *parameter)
{
    const LinkState *state = &judge->links[link];
    const Nanos *due = g_hash_table_lookup(state->due, parameter);
    Nanos any = MAX(state->all_due, answers_due(judge, link, parameter->packet));
    return due ? MAX(*due, any) : any;
}

Rule *judge_borrow_rule(Judge *judge, const PluginUse *use, GError **error)
{
    for (size_t i = 0; i < SPARE_RULES; i++)
        if (judge->rules[i].use == use && judge->rules[i].rule)
            return g_steal_pointer(&judge->rules[i].rule);
    return rule_open(use, error);
}

void judge_return_rule(Judge *judge, const PluginUse *use, Rule *rule)
{
    SpareRule *spare = &judge->rules[judge->next_rule++ % SPARE_RULES];
    g_clear_pointer(&spare->rule, rule_free);
    *spare = (SpareRule){use, rule};
}

void judge_emit_packet(Judge *judge, EventSink sink, int64_t attempt, PacketRole role, int link,
                       const CachedPacket *cached)
{
    EvidencePacket packet = {attempt, cached->packet->name, judge->satellite->links[link].name, role, cached->data};
    for (size_t i = 0; i < REMEMBERED_PACKETS; i++) {
        const GivenPacket *given = &judge->given[i];
        if (given->packet != cached->packet || given->link != link || given->at != cached->at)
            continue;
        if (given->attempt == attempt)
            return;
        if (given->attempt == attempt - 1)
            packet.bytes = (Bytes){0};
    }
    judge->given[judge->next_given++ % REMEMBERED_PACKETS] = (GivenPacket){cached->packet, link, cached->at, attempt};
    sink_emit(sink, &(Event){EVENT_PACKET, (int)judge->satellite->index, cached->at, .packet = packet});
}
