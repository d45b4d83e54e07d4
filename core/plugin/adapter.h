/* An adapter with its layers, loaded into the calling process, for all the links that share sockets. The caller numbers
 * those sockets from 0 as its channels. Nothing is allocated for a packet. A false return, other than from
 * adapter_encode, is the plugin's fault; the error names it, and every later call fails alike. */
#pragma once

#include "plugin/host.h"
#include "plugin/stream_filter.h"

typedef struct Adapter Adapter;

/* The plugin wants to send a command again. */
typedef struct {
    uint32_t satellite;
    uint64_t sequence;
    Bytes frame;  /* empty for all of the command, as it left */
    bool refused; /* it must not go out; this is told once for each command */
} CommandRepeat;

/* Called from within adapter_receive, adapter_connected, adapter_tick and adapter_encode, and must not call this
 * Adapter: queue whatever follows from them. All but `message` may be NULL. */
typedef struct {
    /* SATRUN_GROUND gets TELEMETRY and REPLY, and SATRUN_FRONT_END gets COMMAND. SATRUN_RECORDING gets TELEMETRY,
     * and COMMAND for any other packet, which counts but is not to be decoded; and later segments too, for their
     * counts. The message is borrowed. */
    void (*message)(void *context, const SatrunMessage *message);
    /* A frame of the adapter's own, to be sent at once. */
    void (*send)(void *context, uint32_t channel, Bytes frame);
    /* A log-in has succeeded, or failed or lapsed. `reason` may be NULL. */
    void (*ready)(void *context, uint32_t channel, bool ready, const char *reason);
    /* Some of this satellite's telemetry was lost. */
    void (*lost)(void *context, uint32_t satellite);
    /* In the role SATRUN_GROUND, `message` gets only the live stream of each id; see stream_filter.h. */
    void (*stream)(void *context, uint32_t satellite, uint32_t id, StreamChange change, Nanos at);
    /* Whether it went out. */
    bool (*repeat)(void *context, const CommandRepeat *repeat);
    void (*reconnect)(void *context, uint32_t channel);
    /* SatrunHost.identify */
    bool (*identify)(void *context, uint32_t satellite, Bytes data, uint32_t *id);
    /* SatrunSatellite.identity */
    const char *(*known_identity)(void *context, uint32_t satellite);
} AdapterEvents;

/* `use` is that of any of its links, which must still be added. `events` is copied. */
Adapter *adapter_open(const PluginUse *use, uint32_t role, const AdapterEvents *events, void *context, GError **error);
/* Opens and closes one of a link's layers alone, so that a refusal or a crash is laid on its own plugin. */
bool adapter_try_layer(const PluginUse *layer, uint32_t role, uint32_t command_channel, uint32_t telemetry_channel,
                       GError **error);
void adapter_free(Adapter *adapter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Adapter, adapter_free)

/* Adds a link, before any call below. Satellites are numbered from 0 as they are added. Either channel may be
 * SATRUN_NO_CHANNEL, and both may be the same. A recording has one link, with both 0. */
bool adapter_add(Adapter *adapter, const PluginUse *use, uint32_t command_channel, uint32_t telemetry_channel,
                 GError **error);
/* For checking the plugin itself: `message` gets all that it delivers, of whatever stream. */
void adapter_pass_all_streams(Adapter *adapter);
void adapter_choose_sender(Adapter *adapter, uint32_t satellite, SenderChoice choice);
/* For `resume`: the satellite's commands go on after `last`, a sequence that adapter_encode gave before. */
void adapter_resume_after(Adapter *adapter, uint32_t satellite, uint64_t last);

/* Bytes that came at `time`: a whole datagram, or a piece of a stream, cut anywhere. */
bool adapter_receive(Adapter *adapter, uint32_t channel, bool datagram, Bytes bytes, Nanos time, GError **error);
/* The same where it is known which host sent them. */
bool adapter_receive_from(Adapter *adapter, uint32_t channel, Sender sender, bool datagram, Bytes bytes, Nanos time,
                          GError **error);
/* Datagrams before the next one were lost. Only the plugins are told. */
void adapter_note_loss(Adapter *adapter);
/* For a recording with SATRUN_ASKS: bytes that went the other way. */
bool adapter_overhear(Adapter *adapter, uint32_t channel, Bytes bytes, Nanos time, GError **error);
/* Whether the satellite's framed command may leave now. Sets `error` for the plugin's fault. */
bool adapter_has_turn(Adapter *adapter, uint32_t satellite, Nanos time, GError **error);
/* How many bytes of a stream wait for the rest of their frame: at the end of a file, it was cut short. */
size_t adapter_leftover(const Adapter *adapter, uint32_t channel);
/* A channel has come up or gone down. Call it for UDP too, once the socket is open. */
bool adapter_connected(Adapter *adapter, uint32_t channel, bool up, Nanos time, GError **error);
/* Whether commands may use the channel: it is up and, if the adapter logs in, has done so. */
bool adapter_ready(const Adapter *adapter, uint32_t channel);
/* Whether a layer wants commands other than safing to wait. */
bool adapter_holds_commands(const Adapter *adapter);
/* When adapter_tick is due, or NANOS_NEVER. Receiving may bring it forward. */
Nanos adapter_next_tick(const Adapter *adapter);
bool adapter_tick(Adapter *adapter, Nanos time, GError **error);

/* Valid until the next call of the Adapter that may send or encode. */
typedef struct {
    Bytes bytes;         /* all frames, end to end, for a stream */
    const size_t *sizes; /* of each frame, for datagrams */
    size_t count;
    uint64_t sequence; /* a command's $sequence, which its reply repeats */
    bool acknowledged; /* a layer has promised a reply to this command */
    bool refused_by_layer;
} Frames;

/* Sends nothing. To withdraw a command, drop its frames; its number is not used again. Of `message` it reads
 * kind, satellite, id, time, data and safing, and of a reply sequence and refusal too. Telemetry with the sequence 1
 * starts the counts again. False if the adapter refuses this message; or for a fault, if adapter_broken. */
bool adapter_encode(Adapter *adapter, const SatrunMessage *message, Frames *frames, GError **error);
/* The satellite's newest command was handed to its channel; and its step is over. Only in between can it be repeated.
 * The next adapter_encode ends it too. These two may be called from AdapterEvents: the plugin hears of them at the
 * next call, and adapter_next_tick asks for one. */
void adapter_command_left(Adapter *adapter, uint32_t satellite, Nanos time);
void adapter_command_over(Adapter *adapter, uint32_t satellite, Nanos time);
/* Whether a layer has SATRUN_LAYER_ONE_SATELLITE. */
bool adapter_has_one_satellites_layer(const Adapter *adapter);
/* For the simulator: zeroes what the link's layers remember in SatrunLayerSetup.simulated. */
void plugin_use_restart_layers(const PluginUse *use);

bool adapter_broken(const Adapter *adapter);

typedef struct {
    uint64_t junk_bytes, stray_frames, late_copies, incomplete, other_streams;
    uint64_t holes; /* places where a layer has missed frames */
} AdapterCounters;

AdapterCounters adapter_counters(const Adapter *adapter);
/* What the plugin said when the satellite was added. */
const SatrunLinkTraits *adapter_link_traits(const Adapter *adapter, uint32_t satellite);
