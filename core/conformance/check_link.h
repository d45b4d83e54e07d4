/* Two instances of an adapter under test, joined by a wire: satrun's end and, if it can play one, a front end. */
#pragma once

#include "conformance/check.h"
#include "plugin/adapter.h"

enum { COMMAND_CHANNEL, TELEMETRY_CHANNEL };

typedef struct {
    Adapter *adapter;
    GArray *messages; /* SatrunMessage, with data of its own: all that it has delivered */
    GQueue outbox;    /* the frames that it has sent of its own accord */
    unsigned refused_repeats;
} End;

typedef struct {
    End ground, front;
    bool datagrams;
    Nanos now;
} CheckedLink;

/* Opens both ends, connects them and lets them log in. Clear it even if this fails. */
bool checked_link_open(CheckedLink *link, const CheckedItem *item, bool datagrams, GError **error);
void checked_link_clear(CheckedLink *link);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckedLink, checked_link_clear)

/* The end that receives this kind of message, and the one that encodes it. */
End *checked_link_receiver(CheckedLink *link, uint32_t kind);
End *checked_link_sender(CheckedLink *link, uint32_t kind);
/* Gives bytes to the receiver of `kind`, with nothing readable behind them. */
bool checked_link_feed(CheckedLink *link, uint32_t kind, Bytes bytes, GError **error);
bool checked_link_feed_frames(CheckedLink *link, uint32_t kind, const Frames *frames, GError **error);
