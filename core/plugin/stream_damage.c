/* A damaged frame may have been a packet of any id, a neighbour's, or noise. The counts that follow tell which. */
#include "plugin/stream_filter_private.h"

static void tell_every_id(const StreamFilter *filter, StreamChange change, Nanos at)
{
    filter->setup.changed(filter->setup.context, filter->setup.satellite, STREAM_EVERY_ID, change, at);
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

/* The shared count speaks for ids that have not come yet too, unless some id is seen to have its own. */
static void tell_sharing_ids(const StreamFilter *filter, StreamChange change, Nanos at)
{
    bool all_share = true;
    for (size_t i = 0; i < filter->ids.capacity; i++) {
        const IdStreams *streams = filter->ids.slots[i].block;
        if (streams && streams->count.shares)
            filter_tell(filter, streams, change, at);
        else if (streams)
            all_share = false;
    }
    if (all_share)
        tell_every_id(filter, change, at);
}

void filter_account_for_damage(StreamFilter *filter, IdStreams *streams, const PacketMark *mark)
{
    bool shares = streams->count.shares && shared_count_is_known(&filter->shared);
    uint64_t *accounted = shares ? &filter->damages_accounted : &streams->damages_accounted;
    bool whole = shares ? counts_between(&filter->newest_sharing, mark) == 1 : is_next(&streams->live, mark);
    /* A packet that began before the damage can show a gap, but not that there is none. */
    bool is_later = mark->time >= filter->damaged_at;
    if (*accounted == filter->damages || (whole && !is_later))
        return;
    if (is_later)
        *accounted = filter->damages;
    if (shares)
        tell_sharing_ids(filter, whole ? STREAM_WHOLE : STREAM_GAP, mark->time);
    else
        filter_tell(filter, streams, whole ? STREAM_WHOLE : STREAM_GAP, mark->time);
}
