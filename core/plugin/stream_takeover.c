/* What becomes of a rival stream: it is set aside, it takes over, or it makes it unclear which stream is live. */
#include "plugin/stream_filter_private.h"

enum { MANY_PACKETS = 1024, MOST_HELD_BYTES = 16 << 20 };
/* How long packets wait if the live stream has no period by which to see that it has stopped. */
#define WAIT_AFTER_SKIP (200 * NANOS_PER_MILLI)
#define WAIT_FOR_LIVE (1200 * NANOS_PER_MILLI)

static bool has_live_sender(const IdStreams *streams, const Rival *rival)
{
    return streams->live.packets && rival->stream.first.sender == streams->live.newest.sender;
}

bool rival_is_just_ahead(const IdStreams *streams, const Rival *rival)
{
    const Stream *live = &streams->live;
    const PacketMark *first = &rival->stream.first;
    if (!has_live_sender(streams, rival) || rival->overlaps || !stream_is_within(live, first, NEAR_STEPS))
        return false;
    return first->count != live->newest.count || first->hash == live->newest.hash;
}

static HeldPacket *take_held(StreamFilter *filter, Rival *rival)
{
    HeldPacket *packet = g_queue_pop_head(&rival->held);
    filter->held_bytes -= packet ? sizeof *packet + packet->message.data.size : 0;
    return packet;
}

void rival_drop_held(StreamFilter *filter, IdStreams *streams, Rival *rival)
{
    for (HeldPacket *packet; (packet = take_held(filter, rival)); g_free(packet))
        filter_set_aside(filter, streams, &packet->mark, packet->late);
}

static bool is_preferred(const StreamFilter *filter, const Stream *stream)
{
    return filter->choice.preferred && stream->first.sender == filter->choice.preferred;
}

static bool outranks_live(const StreamFilter *filter, const IdStreams *streams, const Rival *rival)
{
    return is_preferred(filter, &rival->stream) && !is_preferred(filter, &streams->live);
}

/* Whether it is known not to be the satellite's live telemetry, so that it never takes over. */
static bool is_foreign(const StreamFilter *filter, const IdStreams *streams, const Rival *rival)
{
    if (outranks_live(filter, streams, rival) || rival->equal)
        return false;
    if (shared_count_is_outlived(&filter->shared, &rival->stream.newest))
        return true;
    /* Where its counts met the live ones, the live stream's packets may have been taken for its own ever since. */
    if (rival->overlaps >= ENOUGH_PACKETS)
        return rival->live_disputed != streams->live_packets;
    Sender sender = rival->stream.first.sender;
    if (has_live_sender(streams, rival) || !filter->newest_of || sender == filter->newest.sender)
        return false;
    /* Another host, while the live one still sends other ids. */
    return sender == filter->neighbour ||
           (streams->live.packets && filter->newest.time > rival->stream.first.time && filter->newest_of != streams &&
            filter->newest.sender == streams->live.newest.sender);
}

void rival_keep(StreamFilter *filter, IdStreams *streams, Rival *rival, const HeldPacket *packet)
{
    size_t size = packet->message.data.size;
    bool may_be_live = rival->has_news || stream_could_restart_at(&streams->live, &rival->stream.first);
    if (!may_be_live || (!outranks_live(filter, streams, rival) && (rival->overlaps || rival->equal)) ||
        is_foreign(filter, streams, rival)) {
        filter_set_aside(filter, streams, &packet->mark, packet->late);
        return;
    }
    if (filter->held_bytes > MOST_HELD_BYTES) {
        rival_drop_held(filter, streams, rival);
        rival->dropped = true;
    }
    HeldPacket *copy = g_malloc(sizeof *copy + size);
    *copy = *packet;
    copy->message.data.data = size ? memcpy(copy->data, packet->message.data.data, size) : copy->data;
    filter->held_bytes += sizeof *copy + size;
    g_queue_push_tail(&rival->held, copy);
}

/* Whether it is the live stream itself, after lost or filtered packets. */
static bool is_skip(const IdStreams *streams, const Rival *rival)
{
    const Stream *live = &streams->live, *stream = &rival->stream;
    if (!has_live_sender(streams, rival) || rival->overlaps || rival->equal || !rival->has_news)
        return false;
    bool same_steps = stream->step && stream->step == counts_between(&live->newest, &stream->first);
    return same_steps || stream_could_skip_to(live, &stream->first);
}

/* Whether it may be the rest of a restart that another id has shown. */
static bool is_told_restart(const StreamFilter *filter, const IdStreams *streams, const Rival *rival)
{
    const PacketMark *first = &rival->stream.first;
    return streams->restart_told && !rival->overlaps && first->sender == filter->newest.sender &&
           (!has_live_sender(streams, rival) || stream_could_restart_at(&streams->live, first) ||
            counts_between(&filter->newest, first) < NEAR_STEPS ||
            (first->time < filter->newest.time && counts_between(first, &filter->newest) < MANY_PACKETS));
}

/* When the live stream counts as stopped, if it stays silent. */
static Nanos live_ends_at(const StreamFilter *filter, const IdStreams *streams, const Rival *rival)
{
    const Stream *live = &streams->live, *stream = &rival->stream;
    Nanos stale = live->packets ? live->newest.time + filter->setup.stale_after : NANOS_NEVER;
    Nanos silent = live->packets > 1 ? MIN(stale, live->newest.time + stream_longest_silence(live)) : stale;
    /* A very fast stream's count would go round meanwhile, and meet the place where packets were lost. With a
     * short count, the pause between two bursts would look like that too. */
    if (live->packets >= MANY_PACKETS && live->newest.mask / 8 >= MANY_PACKETS && is_skip(streams, rival)) {
        double pace = (double)(live->newest.time - live->first.time) / (double)live->packets;
        double eighth_of_round = pace * (double)live->newest.mask / 8;
        if (eighth_of_round < (double)(silent - live->newest.time))
            return live->newest.time + (Nanos)eighth_of_round;
    }
    if (stream_is_periodic(live) || rival->overlaps)
        return silent;
    if (live->packets <= 1 && rival->run >= ENOUGH_PACKETS)
        return stream->newest.time;
    if (live->packets && !has_live_sender(streams, rival))
        return MAX(silent, stream->first.time + WAIT_FOR_LIVE);
    return MIN(silent, stream->first.time + (rival_is_just_ahead(streams, rival) ? WAIT_AFTER_SKIP : WAIT_FOR_LIVE));
}

/* NANOS_NEVER if more must come first. */
static Nanos takes_over_its_id_at(const StreamFilter *filter, const IdStreams *streams, const Rival *rival)
{
    const Stream *live = &streams->live, *stream = &rival->stream;
    /* An id's first packet may come from a satellite whose restart is about to be told. */
    if (!live->packets && filter->newest_of && stream->first.sender == filter->newest.sender)
        return MAX(filter->restart_due + 1, stream->first.time);
    if (outranks_live(filter, streams, rival) || is_told_restart(filter, streams, rival))
        return stream->newest.time;
    if (is_foreign(filter, streams, rival))
        return NANOS_NEVER;
    /* A wrong choice between equals would not show, so the other must have been silent for longer. */
    if (rival->equal) {
        Nanos silence = live->packets > 1 ? 4 * stream_longest_silence(live) : NANOS_NEVER;
        return rival->run ? live->newest.time + MIN(silence, filter->setup.stale_after) : NANOS_NEVER;
    }
    if (live->packets && !is_skip(streams, rival)) {
        bool restarts = has_live_sender(streams, rival) && stream_could_restart_at(live, &stream->first);
        bool enough = rival->run >= ENOUGH_PACKETS && rival->live_seen == streams->live_packets;
        /* A rare packet's silence says nothing, and playback on the link is the likelier cause. */
        bool beside_other = !stream_is_periodic(live) && stream->first.time <= filter->other_until;
        bool alone = rival->held.length && filter->newest.time + filter->setup.stale_after < stream->first.time;
        if (restarts ? !enough && !(rival->has_news && rival->held.length)
                     : !rival->has_news || beside_other || !(enough || alone))
            return NANOS_NEVER;
    }
    return live_ends_at(filter, streams, rival);
}

/* Under a shared count, the live stream has not stopped while any id goes on with that count. */
static Nanos takes_over_at(const StreamFilter *filter, const IdStreams *streams, const Rival *rival)
{
    const SharedCount *shared = &filter->shared;
    Nanos at = takes_over_its_id_at(filter, streams, rival);
    if (rival->equal || !shared_count_is_other(shared, &rival->stream.newest))
        return at;
    if (shared_count_is_outlived(shared, &rival->stream.newest))
        return NANOS_NEVER;
    return MAX(at,
               MIN(shared_count_live_ends(shared), MAX(shared->live.time, rival->stream.first.time) + WAIT_FOR_LIVE));
}

static void tell_restart(StreamFilter *filter, Nanos now)
{
    for (size_t i = 0; i < filter->ids.capacity; i++) {
        IdStreams *streams = filter->ids.slots[i].block;
        if (streams && streams->live.packets && !streams->unclear) {
            streams->restart_told = true;
            filter_tell(filter, streams, STREAM_RESTARTED, now);
        }
    }
}

static void set_unclear(StreamFilter *filter, IdStreams *streams, bool unclear, Nanos now)
{
    if (streams->unclear != unclear)
        filter_tell(filter, streams, unclear ? STREAM_UNCLEAR : STREAM_CLEAR, now);
    streams->unclear = unclear;
}

/* An id's first packets have waited only for their host's sake, so their counts are still to be looked at. */
static void take_first_place(StreamFilter *filter, IdStreams *streams, Rival *rival)
{
    GQueue held = G_QUEUE_INIT;
    for (HeldPacket *packet; (packet = take_held(filter, rival));)
        g_queue_push_tail(&held, packet);
    *rival = (Rival){0};
    for (HeldPacket *packet; (packet = g_queue_pop_head(&held)); g_free(packet))
        (streams->live.packets ? filter_sort : filter_pass)(filter, streams, &packet->message, &packet->mark);
}

/* Another stream that began as the live one stopped may as well be its successor. */
static void give_claims(IdStreams *streams, const Rival *chosen)
{
    FOR_EACH_RIVAL (rival, streams) {
        const Stream *one = &rival->stream, *other = &chosen->stream;
        if (rival->run && rival->live_seen == streams->live_packets && rival->overlaps < ENOUGH_PACKETS &&
            one->first.sender == other->first.sender && !stream_is_within(one, &other->newest, NEAR_STEPS) &&
            !stream_is_within(other, &one->newest, NEAR_STEPS))
            rival->has_claim = true;
    }
}

static void take_over(StreamFilter *filter, IdStreams *streams, Rival *rival, Nanos now)
{
    bool skip = is_skip(streams, rival) && !is_told_restart(filter, streams, rival);
    Stream old = streams->live;
    if (!skip) {
        give_claims(streams, rival);
        set_unclear(filter, streams, false, now);
        if (!is_told_restart(filter, streams, rival))
            tell_restart(filter, now);
    }
    if (rival->dropped)
        filter->setup.lost(filter->setup.context, filter->setup.satellite);
    if (!skip)
        streams->live = rival->held.length ? (Stream){0} : rival->stream;
    for (HeldPacket *packet; (packet = take_held(filter, rival)); g_free(packet)) {
        uint64_t behind = counts_between(&packet->mark, &streams->live.newest);
        bool passed = behind ? skip && behind < NEAR_STEPS : packet->mark.hash == streams->live.newest.hash;
        if (streams->live.packets && packet->mark.mask && passed && (skip || rival->stream.step))
            filter_set_aside(filter, streams, &packet->mark, true);
        else
            filter_pass(filter, streams, &packet->message, &packet->mark);
    }
    streams->restart_told = false;
    /* If the old stream goes on after all, the takeover was a mistake. */
    if (!streams->given_up)
        streams->given_up = g_new0(GivenUp, 1);
    streams->given_up->left = old;
    if (!skip)
        streams->given_up->before_restart = old;
    *rival = (Rival){0};
}

/* Whether it may have been there from the start, so that only chance made the other one live. */
static bool came_with_live(const IdStreams *streams, const Rival *rival)
{
    const Stream *stream = &rival->stream;
    bool slower = stream->pause - stream->pause / 3 > streams->live.pause && stream->packets <= ENOUGH_PACKETS + 1;
    return rival->live_before <= 1 ||
           (slower && stream->first.time - streams->since <= stream->pause + stream->pause / 4);
}

static bool makes_unclear(const StreamFilter *filter, const IdStreams *streams, const Rival *rival, Nanos now)
{
    const Stream *stream = &rival->stream, *live = &streams->live;
    if (!stream->packets || (is_preferred(filter, live) && !is_preferred(filter, stream)))
        return false;
    if (rival->equal)
        return now - stream->newest.time <= 4 * (stream->packets > 1 ? stream_longest_silence(stream) : WAIT_FOR_LIVE);
    Nanos heard =
        shared_count_is_other(&filter->shared, &stream->newest) ? filter->shared.live.time : live->newest.time;
    return rival->overlaps >= ENOUGH_PACKETS && rival->has_news &&
           stream->newest.time - heard > MAX(filter->setup.stale_after, stream_longest_silence(live));
}

/* Packets that came too early are late once the live stream has gone past them. */
static void drop_passed(StreamFilter *filter, IdStreams *streams, Rival *rival)
{
    if (rival->overlaps || !has_live_sender(streams, rival) || rival->live_seen == streams->live_packets)
        return;
    const HeldPacket *head = g_queue_peek_head(&rival->held);
    while (head && !head->late && streams_is_late(streams, &head->mark)) {
        filter_set_aside(filter, streams, &head->mark, true);
        g_free(take_held(filter, rival));
        if ((head = g_queue_peek_head(&rival->held)))
            rival->stream.first = head->mark;
        else
            *rival = (Rival){0};
    }
}

/* Sets aside what the live stream has outlived, and forgets a rival that has stopped. */
static void age_rival(StreamFilter *filter, IdStreams *streams, Rival *rival, Nanos now)
{
    const Stream *stream = &rival->stream;
    drop_passed(filter, streams, rival);
    bool outlived = rival->live_seen != streams->live_packets && !rival_is_just_ahead(streams, rival);
    bool stopped = now - stream->newest.time > MAX(filter->setup.stale_after, 4 * stream_longest_silence(stream));
    if (outlived || rival->overlaps || is_foreign(filter, streams, rival) || (stopped && !is_skip(streams, rival)))
        if (!outranks_live(filter, streams, rival))
            rival_drop_held(filter, streams, rival);
    /* A shared count shows better than one id's packets which stream was there first. */
    rival->has_claim |=
        rival->overlaps && came_with_live(streams, rival) && !shared_count_is_other(&filter->shared, &stream->newest);
    bool is_outranked = is_preferred(filter, &streams->live) && !has_live_sender(streams, rival);
    rival->equal |= rival->has_claim && rival->overlaps >= (rival->has_news ? 1 : 2 * ENOUGH_PACKETS) && !is_outranked;
    if (!rival->held.length && (stopped || rival->disputes >= ENOUGH_PACKETS) && (rival->overlaps || stopped))
        *rival = (Rival){0};
}

/* The rival that is the first to take over, or NULL. */
static Rival *next_live(const StreamFilter *filter, const IdStreams *streams, Nanos *at)
{
    Rival *next = NULL;
    *at = NANOS_NEVER;
    FOR_EACH_RIVAL (rival, streams) {
        /* One that holds nothing takes over only with a packet that came after the live stream's end. */
        Nanos own = rival->run ? takes_over_at(filter, streams, rival) : NANOS_NEVER;
        if (own == NANOS_NEVER || (!rival->held.length && own >= rival->stream.newest.time))
            continue;
        if (!next || own < *at || (own == *at && rival->stream.first.time < next->stream.first.time)) {
            next = rival;
            *at = own;
        }
    }
    return next;
}

/* Before any stream is live, several hosts that are not the command's have equal claims. */
static void mark_equals(StreamFilter *filter, IdStreams *streams, const Rival *chosen, Nanos now)
{
    FOR_EACH_RIVAL (rival, streams)
        if (rival != chosen && rival->held.length && !is_preferred(filter, &chosen->stream) &&
            rival->stream.first.sender != chosen->stream.first.sender) {
            rival->equal = true;
            set_unclear(filter, streams, true, now);
        }
}

void streams_review(StreamFilter *filter, IdStreams *streams, Nanos now)
{
    Nanos due;
    for (;;) {
        for (int i = 0; i < streams->rival_count; i++)
            if (streams->rivals[i].stream.packets)
                age_rival(filter, streams, &streams->rivals[i], now);
        Rival *next = next_live(filter, streams, &due);
        if (next && streams->live.packets && stream_could_restart_at(&streams->live, &next->stream.first))
            filter->restart_due = MIN(due, next->stream.first.time + WAIT_FOR_LIVE);
        if (!next || due > now)
            break;
        if (streams->live.packets) {
            take_over(filter, streams, next, now);
        } else {
            mark_equals(filter, streams, next, now);
            take_first_place(filter, streams, next);
        }
    }
    bool unclear = now <= streams->twice_again_until || filter->shared.is_mixed;
    bool has_rival = false;
    FOR_EACH_RIVAL (rival, streams) {
        unclear |= makes_unclear(filter, streams, rival, now);
        has_rival |= rival->stream.packets != 0;
    }
    /* An id without rivals is not reviewed for each packet. */
    if (!has_rival) {
        g_clear_pointer(&streams->rivals, g_free);
        streams->rival_count = 0;
    }
    set_unclear(filter, streams, unclear, now);
    if (due == NANOS_NEVER)
        return;
    filter->deadline = MIN(filter->deadline, due);
    if (!streams->waits)
        g_ptr_array_add(filter->waiting, streams);
    streams->waits = true;
}
