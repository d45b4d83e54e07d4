/* Layers, since ABI 1.1. What plugin.h says of all plugins holds here too.
 *
 * A layer stands between a link's sockets and its adapter. The next layer towards the socket is "outside" it, and the
 * next towards the adapter "inside". It unwraps what comes in, and wraps what goes out:
 *
 *     socket --receive--> layer --pass--> adapter          socket <--emit-- layer <--wrap-- adapter
 *
 * One instance serves all the satellites that share sockets. It has the services of an adapter, with these changes:
 * - `pass` gives what it has unwrapped to the inside.
 * - What it gives to `send` and `repeat` is wrapped by the layers outside it.
 * - `lost` is about every satellite whose telemetry comes on the channel that is being read.
 * - `set_ready` with 0 makes commands wait, but not safing. The link stays up. A layer starts as ready.
 * - It may `deliver` a packet of its own, and a reply to a command that it has promised to acknowledge. */
#ifndef SATRUN_LAYER_H
#define SATRUN_LAYER_H

#include <satrun/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SATRUN_SIMULATED_BYTES = 256 };

/* As the `refusal` of a layer's reply: an acknowledgement came that may be an earlier command's. The command counts as
 * sent, not as accepted. */
#define SATRUN_PERHAPS_ACCEPTED (UINT32_MAX - 1)

/* It lives for the call of `open`, but what it points to lives until `close`. */
typedef struct {
    uint32_t struct_size;
    uint32_t role;               /* as for an adapter */
    const SatrunOption *options; /* a mapping, perhaps empty */
    uint32_t command_channel;    /* of the first satellite; either may be SATRUN_NO_CHANNEL */
    uint32_t telemetry_channel;
    int64_t stale_after, lag;
    /* A simulator has an instance for each socket. All those of one link get the same SATRUN_SIMULATED_BYTES here, at
     * first and after a reboot zeros, for what the satellite remembers. */
    void *simulated;
} SatrunLayerSetup;

enum {
    SATRUN_LAYER_SKIPS_COMMANDS = 1,  /* commands go past it unchanged */
    SATRUN_LAYER_SKIPS_TELEMETRY = 2, /* and so do telemetry and replies */
    SATRUN_LAYER_NEEDS_DATAGRAMS = 4, /* it cannot find the ends of its frames in a stream */
    SATRUN_LAYER_ONE_SATELLITE = 8,   /* no other link may share its sockets */
    SATRUN_LAYER_HAS_PACKET = 16      /* it delivers `packet_id` itself, so a simulator does not send that packet */
};

/* satrun makes it, empty, and the layer amends it. */
typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    uint32_t packet_id;
} SatrunLayerTraits;

/* One frame from the inside. */
typedef struct {
    uint32_t struct_size;
    uint32_t frame_count;         /* of its message */
    const SatrunMessage *message; /* that it is a frame of; NULL for one that was given to `send` or `repeat` */
    SatrunBytes bytes;
    uint32_t acknowledges; /* preset to 0. Set it to promise a reply to this command: it is not `sent` before that. */
} SatrunOutput;

struct SatrunLayer {
    uint32_t struct_size;
    SatrunAbout about; /* `example` is its options as YAML */
    /* Refuses bad or unknown options. Every layer plays both ends of a link. */
    SatrunStatus (*open)(const SatrunHost *host, const SatrunLayerSetup *setup, SatrunLayerTraits *traits, void **self);
    void (*close)(void *self);
    /* As an adapter's. From a layer outside it, the input is always a datagram. */
    SatrunStatus (*receive)(void *self, const SatrunInput *input, size_t *consumed);
    /* Emits one or more frames that carry `output`. satrun may never send them. Failing refuses only this message.
     * The inside may send as it receives, so this may be called from within `pass`: do not share a buffer with that. */
    SatrunStatus (*wrap)(void *self, SatrunOutput *output);
    /* Optional, and as an adapter's. A resumed run starts with SATRUN_EXPIRED for the last command before it. */
    SatrunStatus (*connected)(void *self, uint32_t channel, uint32_t up, int64_t time);
    SatrunStatus (*tick)(void *self, int64_t time, int64_t *next);
    SatrunStatus (*command_changed)(void *self, const SatrunCommandChange *change);
};

/* For `receive`: counts bytes that were no good frame, and so lost telemetry. */
static inline void satrun_layer_lose(const SatrunHost *host, size_t junk_bytes)
{
    host->count(host, SATRUN_JUNK_BYTES, junk_bytes);
    host->lost(host, 0);
}

#ifdef __cplusplus
}
#endif
#endif
