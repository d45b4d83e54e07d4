/* Two instances of an adapter under test, joined by a wire: satrun's end and, if it can play one, a front end. */
#pragma once

#include "host/adapter.h"
#include "host/trial.h"

enum { COMMAND_CHANNEL, TELEMETRY_CHANNEL };

typedef struct {
    Adapter *adapter;
    GArray *messages; /* SatrunMessage, with data of its own: all that it has delivered */
    GQueue outbox;    /* the frames that it has sent of its own accord */
} End;

typedef struct {
    End ground, front;
    bool datagrams;
    Nanos now;
} TrialLink;

/* Opens both ends, connects them and lets them log in. Clear it even if this fails. */
bool trial_link_open(TrialLink *link, const Trial *trial, bool datagrams, GError **error);
void trial_link_clear(TrialLink *link);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrialLink, trial_link_clear)

/* The end that receives this kind of message, and the one that encodes it. */
End *trial_link_receiver(TrialLink *link, uint32_t kind);
End *trial_link_sender(TrialLink *link, uint32_t kind);
/* Gives bytes to the receiver of `kind`, with nothing readable behind them. */
bool trial_link_feed(TrialLink *link, uint32_t kind, Bytes bytes, GError **error);
bool trial_link_feed_frames(TrialLink *link, uint32_t kind, const Frames *frames, GError **error);
