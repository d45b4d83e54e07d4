/* For each packet id, one stream is live. A packet that the live stream expects is handed on at once. Any other goes to
 * a rival stream, and is held. If live packets go on coming, the rival is playback or a neighbour, and is set aside.
 * If they stop, it takes over (stream_takeover.c).
 *
 * What must hold:
 * - A rival's packet is handed on only after its takeover has been told, unless lost packets explain its count.
 * - No packet is handed on while it is unclear which stream is live.
 * - Each packet is handed on, counted or held; only later segments of the live stream are not.
 * - Nothing is allocated for a packet of the live stream, or of a rival that is known to run beside it. */
#include "plugin/stream_filter_private.h"

enum { MOST_IDS = 1 << 16, MOST_OVERTAKEN = 64, SHARED_FROM = 2, MOST_SHARING = 8, STANDS_AFTER = 3 };

StreamFilter *stream_filter_new(const StreamFilterSetup *setup)
{
    StreamFilter *filter = g_new(StreamFilter, 1);
    *filter = (StreamFilter){.setup = *setup,
                             .waiting = g_ptr_array_new(),
                             .shared = {.stale_after = setup->stale_after, .lag = setup->lag},
                             .deadline = NANOS_NEVER,
                             .restart_due = INT64_MIN,
                             .other_until = INT64_MIN};
    return filter;
}

void stream_filter_free(StreamFilter *filter)
{
    for (size_t i = 0; i < filter->ids.capacity; i++) {
        IdStreams *streams = filter->ids.slots[i].block;
        if (!streams)
            continue;
        FOR_EACH_RIVAL (rival, streams)
            g_queue_clear_full(&rival->held, g_free);
        g_free(streams->rivals);
        g_free(streams->given_up);
    }
    satrun_map_clear(&filter->ids);
    g_ptr_array_unref(filter->waiting);
    g_free(filter);
}

void stream_filter_choose(StreamFilter *filter, SenderChoice choice)
{
    filter->choice = choice;
}

void filter_tell(const StreamFilter *filter, const IdStreams *streams, StreamChange change, Nanos at)
{
    filter->setup.changed(filter->setup.context, filter->setup.satellite, streams->id, change, at);
}

void filter_set_aside(StreamFilter *filter, IdStreams *streams, const PacketMark *mark, bool late)
{
    if (late) {
        filter->setup.counters->late_copies++;
        return;
    }
    filter->setup.counters->other_streams++;
    filter->other_until = MAX(filter->other_until, mark->time + filter->setup.stale_after);
    if (filter->newest_of && mark->sender != filter->newest.sender && mark->sender != streams->live.newest.sender)
        filter->neighbour = mark->sender;
    if (!streams->other_told)
        filter_tell(filter, streams, STREAM_OTHER, mark->time);
    streams->other_told = true;
}

/* Where one count serves all ids, a rare packet's count follows that of the last packet of any id. */
static bool follows_other_id(const StreamFilter *filter, const IdStreams *streams, const PacketMark *mark)
{
    return filter->newest_of && filter->newest_of != streams && mark->sender == filter->newest.sender &&
           counts_between(&filter->newest, mark) - 1 < 2;
}

static void add_to_live(IdStreams *streams, const PacketMark *mark)
{
    stream_add(&streams->live, mark);
    streams->live_packets++;
    streams->restart_told = false;
    streams->seen_round[mark->count % REMEMBERED_PACKETS] = (uint16_t)(mark->count / REMEMBERED_PACKETS);
    streams->seen_hash[mark->count % REMEMBERED_PACKETS] = mark->hash;
}

void filter_pass(StreamFilter *filter, IdStreams *streams, const SatrunMessage *message, const PacketMark *mark)
{
    const StreamFilterSetup *setup = &filter->setup;
    if (setup->flags & SATRUN_GAP_FREE && streams->live.packets && counts_between(&streams->live.newest, mark) > 1)
        setup->lost(setup->context, setup->satellite);
    if (filter->damages)
        filter_account_for_damage(filter, streams, mark);
    if (streams->count.shares) {
        filter->newest_sharing = *mark;
        if (filter->newest_of && counts_between(&filter->newest, mark) == 1)
            filter->newest_of->was_followed = true;
    }
    add_to_live(streams, mark);
    shared_count_follow(&filter->shared, &streams->count, mark);
    if (streams->unclear) {
        setup->counters->other_streams++;
        return;
    }
    /* Held packets are handed on one id at a time, which says nothing of the order in which they were counted. */
    if (filter->newest_of != streams && mark->time >= filter->newest.time)
        filter->sharing = CLAMP(filter->sharing + (follows_other_id(filter, streams, mark) ? 1 : -2), 0, MOST_SHARING);
    filter->has_several_hosts |= filter->newest_of && mark->sender != filter->newest.sender;
    filter->newest = *mark;
    filter->newest_of = streams;
    if (!message->later_segment)
        setup->message(setup->context, message);
}

bool streams_is_late(const IdStreams *streams, const PacketMark *mark)
{
    const Stream *live = &streams->live;
    size_t slot = mark->count % REMEMBERED_PACKETS;
    if (!live->packets || mark->sender != live->newest.sender)
        return false;
    if (streams->seen_hash[slot] && streams->seen_round[slot] == (uint16_t)(mark->count / REMEMBERED_PACKETS))
        return streams->seen_hash[slot] == mark->hash;
    /* Nothing has overtaken it if the live stream has stopped. */
    bool is_overdue = stream_is_periodic(live) && mark->time - live->newest.time > stream_longest_silence(live);
    if (streams->restart_told || is_overdue)
        return false;
    uint64_t behind = counts_between(mark, &live->newest);
    return behind <= mark->mask / 4 && behind / MOST_OVERTAKEN < MAX(live->step, 1);
}

/* The rival whose count the packet follows most closely, or NULL. */
static Rival *find_rival(const IdStreams *streams, const PacketMark *mark)
{
    Rival *best = NULL;
    FOR_EACH_RIVAL (rival, streams) {
        const Stream *stream = &rival->stream;
        if (!stream->packets || stream->newest.sender != mark->sender)
            continue;
        if (!streams->live.packets)
            return rival;
        uint64_t ahead = counts_between(&stream->newest, mark);
        uint64_t jump = counts_between(&streams->live.newest, &stream->first);
        /* Until its own steps are known, they may be like the live stream's, or like its jump from that. */
        bool unsure = streams->live.packets <= ENOUGH_PACKETS || streams->live.steps_vary ||
                      (rival->live_before == streams->live_packets && rival_is_just_ahead(streams, rival));
        uint64_t step = MAX(streams->live.widest_step, unsure && jump <= mark->mask / 8 ? jump : 0);
        bool young = stream->packets <= ENOUGH_PACKETS && (ahead == jump || ahead / (unsure ? 8 : 2) < step);
        /* Stray late copies must not add up to a stream. */
        bool fits =
            rival->has_news ? young || stream_is_within(stream, mark, MOST_OVERTAKEN) : ahead == streams->live.step;
        if ((fits || ahead == 1 || (ahead && ahead == stream->step)) &&
            (!best || ahead < counts_between(&best->stream.newest, mark)))
            best = rival;
    }
    return best;
}

/* In a free place, or in that of the rival that matters least. The others may move. */
static Rival *new_rival(StreamFilter *filter, IdStreams *streams)
{
    bool has_free_place = false;
    FOR_EACH_RIVAL (rival, streams)
        has_free_place |= !rival->stream.packets;
    if (!has_free_place && streams->rival_count < MOST_RIVALS) {
        streams->rivals = g_renew(Rival, streams->rivals, ++streams->rival_count);
        streams->rivals[streams->rival_count - 1] = (Rival){0};
    }
    Rival *spare = streams->rivals;
    FOR_EACH_RIVAL (rival, streams) {
        uint64_t own = rival->stream.packets + rival->has_news, least = spare->stream.packets + spare->has_news;
        if (own < least || (own == least && rival->stream.newest.time < spare->stream.newest.time))
            spare = rival;
    }
    rival_drop_held(filter, streams, spare);
    *spare = (Rival){.live_before = streams->live_packets, .live_seen = streams->live_packets};
    return spare;
}

/* Whether it is a late one among packets that are held. */
static bool is_behind_held(const IdStreams *streams, const PacketMark *mark)
{
    FOR_EACH_RIVAL (rival, streams) {
        const Stream *stream = &rival->stream;
        if (rival->held.length > 1 && mark->sender == stream->first.sender &&
            counts_between(&stream->first, mark) < counts_between(&stream->first, &stream->newest))
            return true;
    }
    return false;
}

/* Whether it goes on from the stream that was last given up. */
static bool resumes_left(const StreamFilter *filter, const Stream *left, const PacketMark *mark)
{
    return left->packets && mark->sender == left->newest.sender && (!mark->mask || mark->count != left->newest.count) &&
           stream_is_within(left, mark, ENOUGH_PACKETS + 1) &&
           mark->time - left->newest.time <= filter->setup.stale_after;
}

/* Whether it goes on from the stream before the last restart, which had then only fallen silent beside playback. */
static bool undoes_restart(const Stream *before, const PacketMark *mark)
{
    return stream_is_periodic(before) && mark->sender == before->newest.sender &&
           mark->time - before->newest.time <= LONGEST_DROPOUT &&
           counts_between(&before->newest, mark) - 1 < mark->mask / 2 && stream_could_skip_to(before, mark);
}

static void give_to_rival(StreamFilter *filter, IdStreams *streams, Rival *rival, const SatrunMessage *message,
                          const PacketMark *mark)
{
    bool late = streams_is_late(streams, mark);
    if (!rival && is_behind_held(streams, mark)) {
        filter_set_aside(filter, streams, mark, true);
        return;
    }
    if (!rival) {
        rival = new_rival(filter, streams);
        const GivenUp *old = streams->given_up;
        rival->has_claim =
            old && (resumes_left(filter, &old->left, mark) || undoes_restart(&old->before_restart, mark));
    }
    if (rival->live_seen != streams->live_packets && !rival_is_just_ahead(streams, rival)) {
        rival->overlaps++;
        rival->run = 0;
    }
    rival->live_seen = streams->live_packets;
    rival->run++;
    rival->has_news |= !late;
    stream_add(&rival->stream, mark);
    rival_keep(filter, streams, rival, &(HeldPacket){*message, *mark, late});
}

/* One count has come with two contents. If that goes on, two streams have the same counts. */
static void note_twice(IdStreams *streams, const PacketMark *mark)
{
    Nanos until = mark->time + stream_longest_silence(&streams->live);
    if (mark->count != streams->twice_count && mark->time <= streams->twice_until)
        streams->twice_again_until = until;
    streams->twice_count = mark->count;
    streams->twice_until = until;
}

/* For a packet with the count of the newest live one. True if it is news all the same; otherwise it is counted. */
static bool take_repeated_count(StreamFilter *filter, IdStreams *streams, const PacketMark *mark)
{
    Stream *live = &streams->live;
    bool copy = mark->hash == live->newest.hash;
    /* A first packet looks like one whose count stands still, and its copies must not count as evidence. */
    live->stands |= copy ? !live->step && live->repeats >= STANDS_AFTER
                         : live->packets <= STANDS_AFTER || live->repeats + 1 >= STANDS_AFTER;
    if (live->stands && (!copy || !live->step))
        return true;
    if ((!copy || !live->step) && mark->time - live->newest.time > filter->setup.stale_after)
        return true;
    live->repeats += !copy || !live->step;
    if (!copy)
        note_twice(streams, mark);
    filter_set_aside(filter, streams, mark, copy);
    return false;
}

/* For an id's first packet. Another host's waits, in case the command's host sends that id too. */
bool filter_trusts(const StreamFilter *filter, Sender sender)
{
    if (filter->choice.only || sender == filter->choice.preferred || sender == SENDER_UNKNOWN)
        return true;
    return filter->newest_of ? sender == filter->newest.sender : !filter->choice.preferred;
}

static bool live_expects(const StreamFilter *filter, const IdStreams *streams, const PacketMark *mark)
{
    const Stream *live = &streams->live;
    if (shared_count_is_other(&filter->shared, mark))
        return false;
    if (!live->packets)
        return filter_trusts(filter, mark->sender) && mark->time > filter->restart_due;
    if (mark->sender != live->newest.sender)
        return false;
    if (filter->setup.flags & SATRUN_KEEPS_COPIES)
        return true;
    bool may_restart = streams->restart_told && mark->count < live->newest.count;
    /* A late packet of another id may have come just before a late copy. */
    bool is_copy = streams->seen_hash[mark->count % REMEMBERED_PACKETS] == mark->hash && !streams->restart_told;
    if (filter->sharing >= SHARED_FROM && follows_other_id(filter, streams, mark) && !may_restart && !is_copy)
        return true;
    return stream_expects(live, mark);
}

/* Whether a packet that fits the live stream fits this rival as well or better. */
static bool is_disputed(const IdStreams *streams, const Rival *rival, const PacketMark *mark)
{
    const Stream *live = &streams->live, *stream = &rival->stream;
    uint64_t own = counts_between(&stream->newest, mark), lives = counts_between(&live->newest, mark);
    /* After a wide step, the live stream's next packet must not overtake the one that is held. */
    if (rival->has_news && rival->held.length && own && own < lives)
        return true;
    if (!own || !stream_expects(stream, mark) || mark->hash == live->newest.hash)
        return false;
    if (!lives && !live->stands)
        return true;
    if (!rival->has_news)
        return false;
    /* A count that restarted when it was still small soon reaches the old one. */
    if (rival->live_before == streams->live_packets)
        return true;
    /* Playback that has caught up and ended must not live on through the live stream's packets. */
    if (rival->disputes >= ENOUGH_PACKETS ||
        (stream_is_due(live, mark->time) && stream_is_periodic(stream) && !stream_is_due(stream, mark->time)))
        return false;
    return lives && own <= lives && mark->time - stream->newest.time <= stream_longest_silence(stream);
}

static bool is_copy_of_held(const IdStreams *streams, const PacketMark *mark)
{
    FOR_EACH_RIVAL (rival, streams)
        if (rival->held.length && rival->stream.first.hash == mark->hash && rival_is_just_ahead(streams, rival))
            return true;
    return false;
}

void filter_sort(StreamFilter *filter, IdStreams *streams, const SatrunMessage *message, const PacketMark *mark)
{
    Stream *live = &streams->live;
    Rival *rival = find_rival(streams, mark);
    bool counted = live->packets && mark->mask && !(filter->setup.flags & SATRUN_KEEPS_COPIES);
    if (counted && is_copy_of_held(streams, mark)) {
        filter_set_aside(filter, streams, mark, true);
    } else if (!live_expects(filter, streams, mark)) {
        /* No stream leaps over the live one. */
        bool leaps = rival && counted && mark->sender == live->newest.sender &&
                     counts_between(&live->newest, mark) < counts_between(&rival->stream.newest, mark);
        if (rival && !leaps)
            rival->disputes = 0;
        give_to_rival(filter, streams, leaps ? NULL : rival, message, mark);
    } else if (counted && rival && is_disputed(streams, rival, mark)) {
        give_to_rival(filter, streams, rival, message, mark);
        rival->live_disputed = streams->live_packets;
        rival->disputes += counts_between(&live->newest, mark) != 0;
    } else if (!counted || counts_between(&live->newest, mark) || take_repeated_count(filter, streams, mark)) {
        if (counted && rival && rival->disputes && rival->stream.newest.count == mark->count &&
            rival->stream.newest.hash != mark->hash) {
            rival->disputes = 0;
            note_twice(streams, mark);
            add_to_live(streams, mark);
            filter_set_aside(filter, streams, mark, false);
        } else {
            filter_pass(filter, streams, message, mark);
        }
    }
}

static IdStreams *streams_of(StreamFilter *filter, const SatrunMessage *message)
{
    IdStreams *streams = satrun_map_find(&filter->ids, message->id);
    if (streams || filter->ids.count == MOST_IDS ||
        !(streams = satrun_map_add(&filter->ids, message->id, sizeof *streams)))
        return streams;
    streams->id = message->id;
    streams->number = (uint16_t)(filter->ids.count - 1);
    streams->since = message->time;
    streams->twice_until = streams->twice_again_until = INT64_MIN;
    return streams;
}

/* While two runs of a shared count are mixed, no packet of any id can be placed. False if this one cannot. */
static bool place_in_shared_count(StreamFilter *filter, IdStreams *streams, PacketMark *mark)
{
    bool was_mixed = filter->shared.is_mixed;
    bool is_from_live_host = !filter->newest_of || mark->sender == filter->newest.sender;
    if (mark->mask && is_from_live_host && !(filter->setup.flags & SATRUN_KEEPS_COPIES))
        shared_count_take(&filter->shared, streams->number, &streams->count, mark);
    for (size_t i = 0; was_mixed != filter->shared.is_mixed && i < filter->ids.capacity; i++) {
        IdStreams *each = filter->ids.slots[i].block;
        for (int k = 0; each && k < each->rival_count; k++) {
            rival_drop_held(filter, each, &each->rivals[k]);
            each->rivals[k] = (Rival){0};
        }
        if (each)
            streams_review(filter, each, mark->time);
    }
    return !filter->shared.is_mixed;
}

void stream_filter_take(StreamFilter *filter, const SatrunMessage *message, Sender sender)
{
    IdStreams *streams = streams_of(filter, message);
    if (!streams) {
        filter->setup.counters->incomplete++;
        return;
    }
    PacketMark mark = {.sender = sender, .time = message->time};
    if (message->sequence_bits) {
        mark.mask = UINT64_MAX >> (64 - MIN(message->sequence_bits, 64));
        mark.count = message->sequence & mark.mask;
        mark.hash = stream_hash(mark.count, (Bytes){message->data.data, message->data.size});
    }
    bool is_unwanted = filter->choice.only && sender != filter->choice.only && sender != SENDER_UNKNOWN;
    if (is_unwanted || !place_in_shared_count(filter, streams, &mark)) {
        filter_set_aside(filter, streams, &mark, false);
        return;
    }
    if (streams->rivals || streams->unclear)
        streams_review(filter, streams, mark.time);
    filter_sort(filter, streams, message, &mark);
    if (streams->rivals || streams->twice_again_until >= mark.time)
        streams_review(filter, streams, mark.time);
}

Nanos stream_filter_deadline(const StreamFilter *filter)
{
    return filter->deadline;
}

void stream_filter_advance(StreamFilter *filter, Nanos now)
{
    while (filter->deadline <= now && filter->deadline != NANOS_NEVER) {
        Nanos due = filter->deadline;
        g_autoptr(GPtrArray) waiting = filter->waiting;
        filter->waiting = g_ptr_array_new();
        filter->deadline = NANOS_NEVER;
        for (guint i = 0; i < waiting->len; i++) {
            ((IdStreams *)waiting->pdata[i])->waits = false;
            streams_review(filter, waiting->pdata[i], due);
        }
    }
}
