/* A damaged frame may have been a packet of any id, a neighbour's, or noise. The counts that follow tell which. */
#include "plugin/stream_filter_private.h"

static void tell_every_id(const StreamFilter *filter, StreamChange change, Nanos at)
{
    filter->setup.changed(filter->setup.context, filter->setup.satellite, STREAM_EVERY_ID, change, at);
}

/* The highest id stays in doubt, as news of it would be taken for news of every id. */
static void tell_id(const StreamFilter *filter, const IdStreams *streams, StreamChange change, Nanos at)
{
    if (streams->id != STREAM_EVERY_ID)
        filter_tell(filter, streams, change, at);
}

static bool may_be_live_host(const StreamFilter *filter, Sender sender)
{
    if (filter->choice.only && sender != SENDER_UNKNOWN)
        return sender == filter->choice.only;
    return filter->has_several_hosts || filter_trusts(filter, sender);
}

static bool has_counts(const StreamFilter *filter)
{
    return filter->newest.mask && !(filter->setup.flags & SATRUN_KEEPS_COPIES);
}

void stream_filter_note_damage(StreamFilter *filter, Sender sender, Nanos at)
{
    if (!may_be_live_host(filter, sender))
        return;
    filter->damages++;
    filter->damaged_at = at;
    tell_every_id(filter, STREAM_DAMAGED, at);
    if (!has_counts(filter))
        tell_every_id(filter, STREAM_GAP, at);
}

static bool is_next(const Stream *live, const PacketMark *mark)
{
    uint64_t ahead = counts_between(&live->newest, mark);
    bool steps_evenly = live->packets > ENOUGH_PACKETS && !live->steps_vary;
    return live->packets && !live->stands && ahead && (ahead == 1 || (steps_evenly && ahead == live->step));
}

/* A link's first packet follows no other, and its id may never come again. */
static bool shares_count(const IdStreams *streams)
{
    return streams->count.shares || (streams->live_packets == 1 && streams->was_followed);
}

/* The shared count speaks for ids that have not come yet too, unless some id is seen to have its own. */
static void tell_sharing_ids_whole(const StreamFilter *filter, Nanos at)
{
    bool all_share = true;
    for (size_t i = 0; i < filter->ids.capacity; i++) {
        const IdStreams *streams = filter->ids.slots[i].block;
        if (streams && shares_count(streams))
            tell_id(filter, streams, STREAM_WHOLE, at);
        else if (streams)
            all_share = false;
    }
    if (all_share)
        tell_every_id(filter, STREAM_WHOLE, at);
}

void filter_account_for_damage(StreamFilter *filter, IdStreams *streams, const PacketMark *mark)
{
    bool shares = streams->count.shares && shared_count_is_known(&filter->shared);
    uint64_t *accounted = shares ? &filter->damages_accounted : &streams->damages_accounted;
    bool goes_on = counts_between(&filter->newest_sharing, mark) == 1;
    bool whole = shares ? goes_on : is_next(&streams->live, mark);
    /* A packet that began before the damage can show a gap, but not that there is none. */
    bool is_later = mark->time >= filter->damaged_at;
    if (*accounted == filter->damages || (whole && !is_later))
        return;
    if (is_later)
        *accounted = filter->damages;
    /* Any id may be what is missing, even from a count that so far only seems to be shared. */
    if (!whole && !goes_on && streams->count.shares && filter->newest_sharing.mask)
        tell_every_id(filter, STREAM_GAP, mark->time);
    else if (shares && whole)
        tell_sharing_ids_whole(filter, mark->time);
    else
        tell_id(filter, streams, whole ? STREAM_WHOLE : STREAM_GAP, mark->time);
}
