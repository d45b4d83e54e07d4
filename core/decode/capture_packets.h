/* Plays a capture through an adapter, and hands on the packets in it. */
#pragma once

#include "campaign/campaign.h"
#include "capture/capture.h"
#include "plugin/host.h"

enum { ANY_PORT = -1 };

typedef struct {
    const PluginUse *adapter;
    const char *link; /* its name, or NULL without a campaign */
    /* If the link is to an instrument, whose answers are known only by the queries before them: its owner. */
    const Satellite *instrument;
    /* The port that UDP goes to, or that TCP comes from. With ANY_PORT: all UDP, and what servers send on the TCP
     * connections whose opening is in the capture. */
    int port;
    /* With ANY_PORT: ports to leave out, as keys; or NULL. */
    GHashTable *other_ports;
    /* With ANY_PORT: the only host that UDP goes to, or that TCP comes from; or NULL. */
    const Endpoint *only_host;
    /* Takes each packet, whether telemetry or not. False stops the playback. */
    bool (*packet)(void *context, const SatrunMessage *message, GError **error);
    void *context;
} Playback;

/* Adds a new string to `notes` for each way in which the capture was damaged or cut short.
 * False for a plugin's fault, or if `packet` stopped it. */
bool playback_run(const Playback *playback, CaptureReader *reader, const char *path, GPtrArray *notes, GError **error);
