#include "judge/judge.h"

enum { SPARE_RULES = 8, REMEMBERED_PACKETS = 4 };

typedef struct {
    int link;
    const Parameter *parameter;
} Change;

typedef struct {
    PacketCache *cache;
    Nanos quiet_from; /* when the lag of every command so far has passed */
    GHashTable *due;  /* from a parameter to its judge_effects_due */
    Nanos all_due;    /* the same for any other */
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
    SpareRule rules[SPARE_RULES];
    GivenPacket given[REMEMBERED_PACKETS];
    unsigned next_rule, next_given;
};

Judge *judge_new(const Satellite *satellite)
{
    Judge *judge = g_new(Judge, 1);
    *judge = (Judge){.satellite = satellite,
                     .links = g_new(LinkState, satellite->link_count),
                     .newest = -NANOS_NEVER,
                     .earliest = {-NANOS_NEVER, -NANOS_NEVER, -NANOS_NEVER},
                     .changes = g_array_new(FALSE, FALSE, sizeof(Change))};
    for (size_t i = 0; i < satellite->link_count; i++)
        judge->links[i] = (LinkState){packet_cache_new(satellite->telemetry), -NANOS_NEVER,
                                      g_hash_table_new_full(NULL, NULL, NULL, g_free), -NANOS_NEVER};
    return judge;
}

void judge_free(Judge *judge)
{
    cached_packet_release(judge->received);
    for (size_t i = 0; i < judge->satellite->link_count; i++) {
        packet_cache_free(judge->links[i].cache);
        g_hash_table_unref(judge->links[i].due);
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

CachedPacket *judge_receive(Judge *judge, int link, uint32_t id, Bytes data, Nanos at)
{
    const Packet *packet = telemetry_identify(judge->satellite->telemetry, id, data);
    cached_packet_release(judge->received);
    judge->received = packet ? packet_cache_store(judge->links[link].cache, packet, data, at) : NULL;
    judge->newest = MAX(judge->newest, at);
    return judge->received;
}

Nanos judge_next_instant(const Judge *judge, Nanos now)
{
    return MAX(now, judge->newest + 1);
}

Nanos judge_stale_after(const Judge *judge, int link, const Packet *packet)
{
    return packet->stale_after == STALE_AFTER_LINK ? judge->satellite->links[link].stale_after : packet->stale_after;
}

CachedPacket *judge_present(const Judge *judge, int link, const Parameter *parameter, Nanos now, Settling settling)
{
    Nanos stale_after = judge_stale_after(judge, link, parameter->packet);
    CachedPacket *cached = packet_cache_with(judge->links[link].cache, parameter);
    if (!cached || stale_after == 0 || now - cached->at > stale_after)
        return NULL;
    return cached->at >= judge_settled_from(judge, link, parameter, settling) ? cached : NULL;
}

void judge_note_command(Judge *judge, int link, Nanos sent, Nanos ended, bool by_packet)
{
    const Link *links = judge->satellite->links;
    /* Either link may be the slow one: the one that carries the command, or the one that shows its effects. */
    for (size_t i = 0; i < judge->satellite->link_count; i++) {
        Nanos lag = MAX(links[i].lag, link < 0 ? 0 : links[link].lag);
        judge->links[i].quiet_from = MAX(judge->links[i].quiet_from, sent + lag);
        if (link < 0)
            judge->links[i].all_due = judge->links[i].quiet_from;
    }
    judge->earliest[SETTLING_BRIEF] = by_packet ? ended : sent;
    judge->earliest[SETTLING_FULL] = ended;
    judge->newest = MAX(judge->newest, sent);
    g_array_set_size(judge->changes, 0);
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

Nanos judge_settled_from(const Judge *judge, int link, const Parameter *parameter, Settling settling)
{
    if (settling == SETTLING_NONE)
        return -NANOS_NEVER;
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
    return due ? MAX(*due, state->all_due) : state->all_due;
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

void judge_emit_packet(Judge *judge, EventSink sink, int64_t attempt, PacketRole role, int link, const CachedPacket *cached)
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
