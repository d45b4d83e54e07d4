/* The adapter `faulty`, whose option `fault` says how it behaves. A frame is a kind, an id, a sequence, a refusal and a
 * length, one byte each, and the data. With "log in connected" it logs in, and sends a keep-alive each second. */
#include "faults.h"

#ifndef ADAPTER_FLAGS
#define ADAPTER_FLAGS SATRUN_HAS_FRONT_END
#endif

enum { KIND, ID, SEQUENCE, REFUSAL, LENGTH, DATA };
enum { HELLO = SATRUN_REPLY + 1, WELCOME, KEEP_ALIVE };

typedef struct {
    Fault fault;
    uint32_t role, channel;
    bool welcomed;
} Link;

static SatrunStatus link_open(const SatrunHost *host, uint32_t role, void **self)
{
    *self = memcpy(malloc(sizeof(Link)), &(Link){.fault.host = host, .role = role}, sizeof(Link));
    return SATRUN_OK;
}

static void link_close(void *self)
{
    fault_inject(self, "close");
    free(self);
}

static bool logs_in(const Link *link)
{
    return link->role == SATRUN_GROUND && fault_is(&link->fault, "log", "connected");
}

static SatrunStatus add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    Link *link = self;
    const SatrunOption *option = satellite->options->first;
    bool known = option && strcmp(option->key, "fault") == 0;
    SatrunStatus status = fault_set(&link->fault, link->fault.host, option, known ? option->text : option ? "?" : "");
    link->channel = satellite->command_channel;
    traits->flags = SATRUN_REPLIES | (logs_in(link) ? SATRUN_LOGS_IN : 0) |
                    (fault_is(self, "datagrams", "traits") ? SATRUN_NEEDS_DATAGRAMS : 0);
    traits->max_id = traits->max_data = UINT8_MAX;
#if SATRUN_ABI_MINOR >= 2
    if (fault_is(self, "lie", "traits"))
        traits->signature = (SatrunSignature){DATA, KIND, 0xFF000000, 0};
#endif
    return status;
}

static void say(const Link *link, uint8_t kind)
{
    link->fault.host->send(link->fault.host, link->channel, (uint8_t[DATA]){kind}, DATA);
}

static void take(Link *link, const SatrunInput *input)
{
    const SatrunHost *host = link->fault.host;
    const uint8_t *frame = input->bytes.data;
    const SatrunMessage message = {
        .struct_size = sizeof message,
        .kind = frame[KIND],
        .satellite = fault_is(&link->fault, "stranger", "receive"),
        .id = frame[ID],
        .sequence = frame[SEQUENCE],
        .time = input->time + (fault_is(&link->fault, "future", "receive") ? SATRUN_SECOND : 0),
        .data = {frame + DATA, frame[LENGTH]},
        .refusal = frame[KIND] == SATRUN_REPLY && !fault_is(&link->fault, "lie", "receive") ? frame[REFUSAL] : 0,
    };
    if (message.kind == HELLO && link->role == SATRUN_FRONT_END)
        say(link, WELCOME);
    if (message.kind == WELCOME)
        host->set_ready(host, input->channel, link->welcomed = true, NULL);
    if (message.kind < HELLO && (message.kind == SATRUN_COMMAND) == (link->role == SATRUN_FRONT_END) &&
        (message.kind != SATRUN_REPLY || link->role == SATRUN_GROUND))
        host->deliver(host, &message);
    else if (message.kind == SATRUN_COMMAND)
        host->count(host, SATRUN_STRAY_FRAMES, 1);
}

static SatrunStatus receive(void *self, const SatrunInput *input, size_t *consumed)
{
    SatrunBytes bytes = input->bytes;
    bool whole = bytes.size >= DATA &&
                 (bytes.size >= (size_t)DATA + bytes.data[LENGTH] || fault_is(self, "overread", "receive"));
    if (bytes.data[KIND] < SATRUN_TELEMETRY || bytes.data[KIND] > KEEP_ALIVE) {
        *consumed = 1;
    } else if (whole) {
        take(self, input);
        *consumed = fault_is(self, "nonsense", "receive") ? bytes.size + 1 : (size_t)DATA + bytes.data[LENGTH];
    } else if (fault_is(self, "hurry", "receive")) {
        *consumed = bytes.size;
    }
    return fault_inject(self, "receive");
}

static SatrunStatus encode(void *self, SatrunMessage *message)
{
    const SatrunHost *host = ((Fault *)self)->host;
    uint8_t frame[DATA + UINT8_MAX] = {message->kind, message->id, message->sequence, message->refusal,
                                       message->data.size};
    if (message->data.size > UINT8_MAX) {
        host->explain(host, NULL, "too long");
        return SATRUN_FAILED;
    }
    if (message->data.size)
        memcpy(frame + DATA, message->data.data, message->data.size);
    message->sequence = frame[SEQUENCE];
    if (fault_is(self, "send", "encode"))
        say(self, KEEP_ALIVE);
    host->emit(host, frame, fault_is(self, "nonsense", "encode") ? 0 : DATA + message->data.size);
    return fault_inject(self, "encode");
}

static SatrunStatus connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    Link *link = self;
    (void)time;
    if (logs_in(link) && channel == link->channel) {
        link->welcomed = false;
        if (up)
            say(link, HELLO);
    }
    return fault_inject(self, "connected");
}

static SatrunStatus tick(void *self, int64_t time, int64_t *next)
{
    Link *link = self;
    if (logs_in(link) && link->welcomed)
        say(link, KEEP_ALIVE);
    if (logs_in(link) || fault_is(self, "nonsense", "tick"))
        *next = time + (logs_in(link) ? SATRUN_SECOND : 0);
    return fault_inject(self, "tick");
}

const SatrunAdapter FAULTY_ADAPTER = {sizeof FAULTY_ADAPTER,
                                      ADAPTER_FLAGS,
                                      {.name = "faulty"},
                                      link_open,
                                      link_close,
                                      add_satellite,
                                      receive,
                                      encode,
                                      connected,
                                      .tick = tick};
