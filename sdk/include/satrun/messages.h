/* From good frames to messages, for adapters: finds a frame's satellite, puts fragments together in any order, and
 * gives satrun the number of each message. Memory is bounded, and is allocated only for an id or a size that is new. */
#ifndef SATRUN_MESSAGES_H
#define SATRUN_MESSAGES_H

#include <inttypes.h>
#include <satrun/map.h>
#include <satrun/options.h>
#include <string.h>

enum {
    SATRUN_LATE_WINDOW = 1024,       /* how far behind a message number is still a late copy, in a recording */
    SATRUN_PARTIALS = 8,             /* unfinished messages of one satellite and id; one more drops the oldest */
    SATRUN_MAX_IDS = 1 << 18,        /* pairs of satellite and id */
    SATRUN_PARTIAL_BYTES = 128 << 20 /* all unfinished messages together; more drops them */
};

/* What the adapter has read from one good frame. */
typedef struct {
    uint32_t kind;     /* SATRUN_TELEMETRY, SATRUN_COMMAND or SATRUN_REPLY */
    uint32_t identity; /* the satellite's number on the wire; 0 if the protocol has none */
    uint32_t id;
    uint64_t number;       /* the message's */
    uint32_t index, count; /* 0 and 1 for a whole message */
    uint32_t refusal;
    SatrunBytes data;
} SatrunFrame;

typedef struct {
    uint32_t index, identity, command_channel, telemetry_channel;
    int64_t stale_after;
    uint64_t next_number; /* free for the adapter, to number the telemetry of a front end */
} SatrunMember;

typedef struct {
    uint8_t *buffer; /* the data, then a byte for each fragment that says whether it came */
    size_t capacity, size;
    uint64_t number, sender;
    uint32_t channel, count, missing; /* unused while nothing is missing */
    int64_t first, last;
} SatrunPartial;

/* The messages of one satellite with one id. */
typedef struct {
    int delivered;
    uint64_t number;
    int64_t time;
    SatrunPartial *partials;
} SatrunSeries;

/* Start with all zeros, and set the first four members. */
typedef struct {
    const SatrunHost *host;
    uint32_t role;
    size_t fragment_size; /* the data in every fragment but a message's last */
    unsigned number_bits; /* the width of message numbers; 0 if they mean nothing */
    SatrunMap by_identity, by_index, series;
    size_t partial_bytes;
    int takes_all;
} SatrunMessages;

/* The satellite that a message to encode is for. */
static inline SatrunMember *satrun_messages_member(const SatrunMessages *messages, uint32_t index)
{
    return *(SatrunMember **)satrun_map_find(&messages->by_index, index);
}

/* For `encode`: the number of a front end's next telemetry message. */
static inline uint64_t satrun_member_number(SatrunMember *member, const SatrunMessage *message)
{
    member->next_number = message->sequence ? message->sequence : member->next_number + 1;
    return member->next_number;
}

/* For `add_satellite`. Refuses an identity that is taken. A recording without the option `satellite` takes all. */
static inline SatrunStatus satrun_messages_add(SatrunMessages *messages, const SatrunSatellite *satellite,
                                               uint32_t identity)
{
    if (satrun_map_find(&messages->by_identity, identity))
        return satrun_fail(messages->host, "another link on the same socket is satellite %u too", identity);
    SatrunMember *member = (SatrunMember *)satrun_map_add(&messages->by_identity, identity, sizeof(SatrunMember));
    void *entry = satrun_map_add(&messages->by_index, satellite->index, sizeof(SatrunMember *));
    if (!member || !entry)
        return satrun_fail(messages->host, "out of memory");
    messages->takes_all = messages->role == SATRUN_RECORDING && !satrun_option(satellite->options, "satellite");
    member->index = satellite->index;
    member->identity = identity;
    member->command_channel = satellite->command_channel;
    member->telemetry_channel = satellite->telemetry_channel;
    member->stale_after = satellite->stale_after;
    *(SatrunMember **)entry = member;
    return SATRUN_OK;
}

static inline void satrun_partial_drop(const SatrunMessages *messages, SatrunPartial *partial)
{
    if (partial->missing)
        messages->host->count(messages->host, SATRUN_INCOMPLETE, 1);
    partial->missing = 0;
}

/* For `connected`: drops the unfinished messages of a channel. Spare memory goes too, whatever the channel. */
static inline void satrun_messages_forget(SatrunMessages *messages, uint32_t channel)
{
    for (size_t i = 0; messages->partial_bytes && i < messages->series.capacity; i++) {
        const SatrunSeries *series = (const SatrunSeries *)messages->series.slots[i].block;
        for (int k = 0; series && series->partials && k < SATRUN_PARTIALS; k++) {
            SatrunPartial *partial = &series->partials[k];
            if (partial->missing && partial->channel != channel)
                continue;
            satrun_partial_drop(messages, partial);
            messages->partial_bytes -= partial->capacity;
            free(partial->buffer);
            memset(partial, 0, sizeof *partial);
        }
    }
}

/* For `close`. */
static inline void satrun_messages_clear(SatrunMessages *messages)
{
    for (size_t i = 0; i < messages->series.capacity; i++) {
        const SatrunSeries *series = (const SatrunSeries *)messages->series.slots[i].block;
        for (int k = 0; series && series->partials && k < SATRUN_PARTIALS; k++)
            free(series->partials[k].buffer);
        if (series)
            free(series->partials);
    }
    satrun_map_clear(&messages->series);
    satrun_map_clear(&messages->by_index);
    satrun_map_clear(&messages->by_identity);
}

/* Makes room for a message. Spare buffers are given up first, then the channel's unfinished messages. */
static inline int satrun_partial_reserve(SatrunMessages *messages, SatrunPartial *partial, size_t size,
                                         uint32_t channel)
{
    if (size <= partial->capacity)
        return 1;
    if (messages->partial_bytes + size > SATRUN_PARTIAL_BYTES)
        satrun_messages_forget(messages, SATRUN_NO_CHANNEL);
    if (messages->partial_bytes + size > SATRUN_PARTIAL_BYTES)
        satrun_messages_forget(messages, channel);
    uint8_t *buffer = messages->partial_bytes + size > SATRUN_PARTIAL_BYTES ? NULL : (uint8_t *)malloc(size);
    if (!buffer)
        return 0;
    free(partial->buffer);
    messages->partial_bytes += size - partial->capacity;
    partial->buffer = buffer;
    partial->capacity = size;
    return 1;
}

/* The unfinished message that a frame belongs to, perhaps new; NULL if there is no room. */
static inline SatrunPartial *satrun_partial_for(SatrunMessages *messages, SatrunSeries *series,
                                                const SatrunFrame *frame, const SatrunInput *input, int64_t stale_after)
{
    if (!series->partials)
        series->partials = (SatrunPartial *)calloc(SATRUN_PARTIALS, sizeof(SatrunPartial));
    if (!series->partials || (uint64_t)frame->count * messages->fragment_size > SATRUN_MAX_MESSAGE)
        return NULL;
    SatrunPartial *spare = series->partials;
    for (SatrunPartial *partial = spare; partial < series->partials + SATRUN_PARTIALS; partial++) {
        /* After so long, an equal number is that of another message: the sender may have started again. */
        if (partial->missing && input->time - partial->last > stale_after)
            satrun_partial_drop(messages, partial);
        if (partial->missing && partial->number == frame->number && partial->count == frame->count &&
            partial->channel == input->channel && partial->sender == input->sender)
            return partial;
        if (spare->missing && (!partial->missing || partial->last < spare->last))
            spare = partial;
    }
    satrun_partial_drop(messages, spare);
    if (!satrun_partial_reserve(messages, spare, frame->count * (messages->fragment_size + 1), input->channel))
        return NULL;
    memset(spare->buffer + frame->count * messages->fragment_size, 0, frame->count);
    spare->number = frame->number;
    spare->sender = input->sender;
    spare->channel = input->channel;
    spare->count = spare->missing = frame->count;
    spare->first = input->time;
    return spare;
}

/* Adds a fragment. True if that finishes its message, whose data and time are then set. */
static inline int satrun_partial_add(const SatrunMessages *messages, SatrunPartial *partial, const SatrunFrame *frame,
                                     int64_t time, SatrunMessage *message)
{
    uint8_t *came = partial->buffer + frame->count * messages->fragment_size + frame->index;
    partial->last = time;
    if (*came)
        return 0;
    *came = 1;
    if (frame->data.size)
        memcpy(partial->buffer + frame->index * messages->fragment_size, frame->data.data, frame->data.size);
    if (frame->index + 1 == frame->count)
        partial->size = frame->index * messages->fragment_size + frame->data.size;
    message->data.data = partial->buffer;
    message->data.size = partial->size;
    message->time = partial->first;
    return --partial->missing == 0;
}

static inline int satrun_series_is_late(const SatrunMessages *messages, const SatrunSeries *series, uint64_t number,
                                        int64_t time, int64_t stale_after)
{
    if (!messages->number_bits || !series->delivered || time - series->time > stale_after)
        return 0;
    uint64_t mask = UINT64_MAX >> (64 - messages->number_bits), behind = (series->number - number) & mask;
    return behind <= SATRUN_LATE_WINDOW && behind <= mask / 4;
}

/* The satellite that wants this frame in this role, or NULL. */
static inline const SatrunMember *satrun_messages_owner(const SatrunMessages *messages, const SatrunFrame *frame,
                                                        uint32_t channel)
{
    const SatrunMember *member = messages->takes_all
                                     ? satrun_messages_member(messages, 0)
                                     : (const SatrunMember *)satrun_map_find(&messages->by_identity, frame->identity);
    if (messages->role == SATRUN_RECORDING)
        return frame->kind == SATRUN_TELEMETRY ? member : NULL;
    if (!member || (messages->role == SATRUN_FRONT_END) != (frame->kind == SATRUN_COMMAND))
        return NULL;
    int its_channel =
        channel == member->telemetry_channel || (frame->kind == SATRUN_REPLY && channel == member->command_channel);
    return its_channel || messages->role == SATRUN_FRONT_END ? member : NULL;
}

static inline SatrunSeries *satrun_messages_series(SatrunMessages *messages, const SatrunFrame *frame)
{
    uint64_t key = (uint64_t)frame->identity << 32 | frame->id;
    void *series = satrun_map_find(&messages->series, key);
    if (!series && messages->series.count < SATRUN_MAX_IDS)
        series = satrun_map_add(&messages->series, key, sizeof(SatrunSeries));
    return (SatrunSeries *)series;
}

/* Takes a frame that is not a reply. True if `message` is then to be delivered. */
static inline int satrun_messages_gather(SatrunMessages *messages, const SatrunFrame *frame, const SatrunInput *input,
                                         int64_t stale_after, SatrunMessage *message)
{
    const SatrunHost *host = messages->host;
    SatrunSeries *series = satrun_messages_series(messages, frame);
    /* In a run, satrun itself tells late copies from a count that has started again. */
    if (series && messages->role == SATRUN_RECORDING &&
        satrun_series_is_late(messages, series, frame->number, input->time, stale_after)) {
        host->count(host, SATRUN_LATE_COPIES, frame->index == 0);
        return 0;
    }
    SatrunPartial *partial = NULL;
    size_t full = messages->fragment_size;
    if (series && frame->count > 1 && frame->index < frame->count &&
        (frame->index + 1 == frame->count ? frame->data.size <= full : frame->data.size == full))
        partial = satrun_partial_for(messages, series, frame, input, stale_after);
    if (!series || (!partial && (frame->count != 1 || frame->index != 0))) {
        host->count(host, SATRUN_INCOMPLETE, 1);
        return 0;
    }
    if (partial && !satrun_partial_add(messages, partial, frame, input->time, message))
        return 0;
    series->delivered = 1;
    series->number = frame->number;
    series->time = input->time;
    return 1;
}

/* For `receive`: takes a good frame from `input`, and delivers its message if that is now whole. */
static inline void satrun_messages_take(SatrunMessages *messages, const SatrunFrame *frame, const SatrunInput *input)
{
    const SatrunMember *owner = satrun_messages_owner(messages, frame, input->channel);
    if (!owner) {
        /* A run's own recording holds the front end's replies too. */
        if (messages->role != SATRUN_RECORDING || frame->kind != SATRUN_REPLY)
            messages->host->count(messages->host, SATRUN_STRAY_FRAMES, 1);
        return;
    }
    SatrunMessage message = {sizeof(SatrunMessage),
                             frame->kind,
                             owner->index,
                             frame->id,
                             frame->number,
                             input->time,
                             frame->data,
                             frame->refusal,
                             NULL,
                             messages->number_bits,
                             0,
                             0};
    if (frame->kind == SATRUN_REPLY || satrun_messages_gather(messages, frame, input, owner->stale_after, &message))
        messages->host->deliver(messages->host, &message);
}

#endif
