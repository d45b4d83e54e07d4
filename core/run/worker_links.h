/* Joins a worker's channels, adapters and runners: bytes that come in become packets and replies, and commands become
 * bytes that go out. */
#pragma once

#include "link/channel.h"
#include "plugin/adapter.h"
#include "plugin/log.h"
#include "run/worker_polls.h"
#include "run/worker_private.h"

/* An adapter, with the channels and links that it serves. */
typedef struct {
    Worker *worker;
    Adapter *adapter;            /* NULL if it could not be opened */
    GPtrArray *channels, *links; /* by the adapter's numbers for channels and satellites */
    char *failure;               /* why not */
    Nanos now;                   /* the time of the adapter's present call */
    GPtrArray *waiting;          /* room for worker_turns_advance */
    bool has_awaited_link;
    bool unsettled;   /* a link may have gone up or down */
    bool takes_turns; /* it has polls, or SATRUN_ASKS */
} WorkerAdapter;

/* A ChannelSpec, opened. */
typedef struct {
    const ChannelSpec *spec;
    WorkerAdapter *adapter;
    uint32_t number;
    Channel *channel;
    bool ignores_input;
    bool was_up;
    bool tried; /* it has come up, or failed to */
    char *why;  /* it is not ready */
} WorkerChannel;

typedef enum { LINK_UNTOLD, LINK_UP, LINK_DOWN } LinkState;

/* How far a link's newest command has come; see worker_turns.h. */
typedef enum { TURN_FREE, TURN_FRAMED, TURN_WAITING, TURN_LEFT } LinkTurn;

/* A LinkSpec, opened. */
typedef struct {
    WorkerSatellite *owner;
    int index;              /* among its satellite's links */
    WorkerAdapter *adapter; /* NULL without a channel */
    uint32_t number;
    WorkerChannel *command, *telemetry;
    LinkState state;
    bool telemetry_down;

    /* The command that was last framed. */
    GByteArray *bytes;
    GArray *sizes;
    uint8_t *hidden; /* `bytes` for the record, if they hold a secret */
    uint32_t id;
    uint64_t sequence;

    bool safing, acknowledged;
    LinkTurn turn;
    Nanos waits_from;
    Polls polls;

    /* The one that a step last sent. */
    uint64_t sent_sequence;
    bool awaits_replies; /* its adapter has replies, and they are read */
    bool is_awaited;     /* its runner has found it busy */
    Nanos polls_from;    /* until then, that runner goes first */
    Receipt receipt;
    Receipt repeat_receipt; /* without an owner: what becomes of a repeat changes nothing for the step */

    uint64_t packets, commands, told[COUNTER_COUNT];
} WorkerLink;

struct WorkerLinks {
    GPtrArray *adapters;
    WorkerChannel *channels;
    WorkerLink *links;
    size_t channel_count;
    Nanos tick_at;
};

static inline WorkerLink *satellite_link(const WorkerSatellite *owner, size_t link)
{
    return &owner->worker->links->links[owner->first_link + link];
}

/* Their contexts are a WorkerAdapter and a WorkerChannel. */
extern const AdapterEvents WORKER_ADAPTER_EVENTS;
extern const ChannelEvents WORKER_CHANNEL_EVENTS;

/* For plugin_log_to, with a Worker. */
void worker_links_log(void *context, const PluginLine *line);
RunnerSender worker_links_sender(WorkerSatellite *owner);
/* Calls the adapters whose time has come, and returns when the next is due. */
Nanos worker_links_tick(WorkerLinks *links, Nanos now);
/* Withdraws the satellite's last command on each link. */
void worker_links_withdraw(WorkerSatellite *owner);
