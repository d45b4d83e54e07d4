/* Lets only a link's live telemetry through, whatever its adapter. It is pure, so a run and its re-judging agree. */
#pragma once

#include "plugin/stream.h"

#include <satrun/plugin.h>

/* What became of the stream of one packet id that a link follows. */
typedef enum {
    STREAM_OTHER,     /* packets that are not of the live stream have begun to come, and are set aside */
    STREAM_UNCLEAR,   /* there is no telling which of several streams is live; no packets follow */
    STREAM_CLEAR,     /* there is again */
    STREAM_RESTARTED, /* the live one has stopped, and another has taken over; its packets follow */
    /* These three may have STREAM_EVERY_ID. */
    STREAM_DAMAGED, /* a frame was dropped, which may have been one of its packets */
    STREAM_WHOLE,   /* the counts show that it was not */
    STREAM_GAP      /* they show that a packet is missing, or they cannot tell */
} StreamChange;

#define STREAM_EVERY_ID UINT32_MAX

static inline bool stream_change_is_of_damage(StreamChange change)
{
    return change >= STREAM_DAMAGED;
}

typedef struct {
    uint64_t late_copies, other_streams, incomplete;
} StreamCounters;

typedef struct {
    /* A packet that had to wait keeps its time. */
    void (*message)(void *context, const SatrunMessage *message);
    /* A restart is told for all of the link's ids at once, as slow packets would show it only during later steps. */
    void (*changed)(void *context, uint32_t satellite, uint32_t id, StreamChange change, Nanos at);
    void (*lost)(void *context, uint32_t satellite);
    void *context;
    StreamCounters *counters;

    uint32_t satellite;
    uint32_t flags; /* of the link's traits */
    Nanos stale_after, lag;
} StreamFilterSetup;

/* Either may be SENDER_UNKNOWN. */
typedef struct {
    Sender only;      /* the campaign's `from` */
    Sender preferred; /* the host that commands go to */
} SenderChoice;

typedef struct StreamFilter StreamFilter;

StreamFilter *stream_filter_new(const StreamFilterSetup *setup);
void stream_filter_free(StreamFilter *filter);
void stream_filter_choose(StreamFilter *filter, SenderChoice choice);

void stream_filter_take(StreamFilter *filter, const SatrunMessage *message, Sender sender);
/* Bytes from that host were no good frame. */
void stream_filter_note_damage(StreamFilter *filter, Sender sender, Nanos at);
/* When stream_filter_advance is due, for packets that wait; or NANOS_NEVER. */
Nanos stream_filter_deadline(const StreamFilter *filter);
void stream_filter_advance(StreamFilter *filter, Nanos now);
