/* The inside of an Adapter, for adapter.c, which calls the plugin, adapter_services.c, which the plugin calls, and
 * adapter_commands.c and layers.c, which both use. */
#pragma once

#include "plugin/adapter.h"
#include "plugin/instance.h"

#include <satrun/layer.h>

enum { MOST_ARRIVAL_TIMES = 8, OWN_FRAMES_KNOWN = 16 };

/* Calls one of the caller's events, which is satrun's own code again. */
#define NOTIFY(adapter, event, ...) \
    do { \
        uint32_t outer_ = active_plugin_enter(NULL); \
        if ((adapter)->events.event) \
            (adapter)->events.event((adapter)->context, __VA_ARGS__); \
        active_plugin_leave(outer_); \
    } while (0)

/* Bytes from `offset` on came at `time`. */
typedef struct {
    size_t offset;
    Nanos time;
} ArrivalTime;

typedef struct {
    bool up, logged_in;
    GByteArray *waiting; /* bytes of a stream that the plugin has not consumed; NULL until there are any */
    ArrivalTime arrivals[MOST_ARRIVAL_TIMES];
    size_t arrival_count;
    Nanos changed_at, heard_at, commanded_at;
    /* See adapter_damage.c. */
    bool has_had_frame, damage_told;
    size_t junk_size; /* since the last good frame */
    uint8_t fill[2];  /* how that junk began */
} AdapterChannel;

typedef struct {
    SatrunLinkTraits traits;
    uint32_t command_channel, telemetry_channel;
    bool connects;   /* its commands go to a tcp:// address */
    GQueue commands; /* see adapter_commands.c; the newest first */
    uint64_t last_sequence;
    bool resumed; /* and the layers are still to hear so */
    Sender only_sender;
    StreamFilter *filter;
} AdapterLink;

typedef struct {
    Instance instance; /* first: an Instance of a layer is its Layer */
    const SatrunLayer *calls;
    Adapter *adapter;
    SatrunLayerTraits traits;
    bool receiving, holds, after_loss;
    Nanos next_tick;
} Layer;

struct Adapter {
    Instance instance; /* first: an Instance of an adapter is its Adapter */
    const SatrunAdapter *calls;
    uint32_t role;
    AdapterEvents events;
    void *context;
    GArray *links, *channels;
    Layer *layers; /* from the wire inwards; opened with the first link */
    size_t layer_count;
    size_t caller_depth; /* of the plugin whose call of a service is being served; see layers.h */
    bool logs_in, passes_all, after_loss, overhears;
    bool listening;         /* the plugin may deliver, send and so on */
    uint32_t receiving;     /* the channel whose bytes it has now, or SATRUN_NO_CHANNEL */
    Nanos earliest, latest; /* of all times that it was given */
    Sender sender;          /* of those bytes */
    Nanos now;              /* of the present call */
    Nanos next_tick, timer, filters_due;
    GArray *changes;                    /* SatrunCommandChange, which the plugin is still to hear */
    guint own_frames[OWN_FRAMES_KNOWN]; /* hashes of the newest that were no command's */
    size_t own_frame_count;
    AdapterCounters counters;
    StreamCounters filtered;
    GError *fault;
};

void adapter_offer_services(SatrunHost *services);
/* The filter between the plugin and the caller, for a link that is being added. */
StreamFilter *adapter_new_filter(Adapter *adapter, uint32_t satellite, const AdapterSetup *link, uint32_t flags);

/* The adapter has taken so many bytes from the start of `input`, as junk or as a good frame. */
void adapter_note_taken(Adapter *adapter, const SatrunInput *input, size_t size, bool is_junk);
/* It has left all but `taken` bytes of a datagram, or of a layer's frame. */
void adapter_note_rest(Adapter *adapter, Bytes datagram, size_t taken, Nanos time);

void adapter_note_command(Adapter *adapter, const SatrunMessage *command, const Frames *frames, bool acknowledged);
void adapter_note_reply(Adapter *adapter, const SatrunMessage *reply);
void adapter_forget_commands(AdapterLink *link);
/* SatrunHost.repeat */
bool adapter_repeat(Adapter *adapter, uint32_t satellite, uint64_t sequence, Bytes frame);
/* For a frame that the plugin sends as its own. True if it is a command's, and so has been dealt with as a repeat. */
bool adapter_catch_repeat(Adapter *adapter, uint32_t channel, Bytes frame);
