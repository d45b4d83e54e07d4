/* The inside of an Adapter, for adapter.c, which calls the plugin, and adapter_services.c, which the plugin calls. */
#pragma once

#include "plugin/adapter.h"
#include "plugin/instance.h"

enum { MOST_ARRIVAL_TIMES = 8 };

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
} AdapterChannel;

typedef struct {
    SatrunLinkTraits traits;
    uint32_t telemetry_channel;
    uint64_t last_sequence;
    StreamFilter *filter;
} AdapterLink;

struct Adapter {
    Instance instance; /* first: an Instance of an adapter is its Adapter */
    const SatrunAdapter *calls;
    uint32_t role;
    AdapterEvents events;
    void *context;
    GArray *links, *channels;
    bool logs_in, passes_all;
    bool listening;         /* the plugin may deliver, send and so on */
    uint32_t receiving;     /* the channel whose bytes it has now, or SATRUN_NO_CHANNEL */
    Nanos earliest, latest; /* of all times that it was given */
    Sender sender;          /* of those bytes */
    Nanos next_tick, filters_due;
    AdapterCounters counters;
    StreamCounters filtered;
    GError *fault;
};

void adapter_offer_services(SatrunHost *services);
/* The filter between the plugin and the caller, for a link that is being added. */
StreamFilter *adapter_new_filter(Adapter *adapter, uint32_t satellite, const AdapterSetup *link, uint32_t flags);
