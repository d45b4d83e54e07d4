#include "support/adapter_bench.h"

#include "input/text.h"

const Node *wire_yaml(Input *input, const char *text)
{
    size_t earlier = input_files(input)->len;
    g_autofree char *name = earlier ? g_strdup_printf("test%zu.yaml", earlier) : g_strdup("test.yaml");
    input_supply(input, name, (Bytes){(const uint8_t *)text, strlen(text)});
    return node_load(input, NOWHERE, input_keep(input, name));
}

/* The context is a copy of the Wire, which shares its log and data. */
static void on_message(void *context, const SatrunMessage *message)
{
    const Wire *wire = context;
    g_string_append_printf(wire->log, "%c%u id=%u seq=%u size=%zu t=%d", " TCR"[message->kind], message -> satellite,
                           message -> id, (unsigned)message -> sequence, message -> data.size,
                           (int)(message->time / NANOS_PER_MILLI));
    if (message->kind == SATRUN_REPLY)
        g_string_append_printf(wire->log, " refusal=%u", message->refusal);
    g_string_append_c(wire->log, ';');
    g_byte_array_append(g_byte_array_set_size(wire->data, 0), message->data.data, message->data.size);
}

static void on_send(void *context, uint32_t channel, Bytes frame)
{
    GString *log = ((Wire *)context)->log;
    g_string_append_printf(log, "send %u: ", channel);
    text_append_hex(log, frame);
    g_string_append_c(log, ';');
}

static void on_ready(void *context, uint32_t channel, bool ready, const char *reason)
{
    (void)channel, (void)reason;
    g_string_append(((Wire *)context)->log, ready ? "ready;" : "not ready;");
}

static void on_lost(void *context, uint32_t satellite)
{
    g_string_append_printf(((Wire *)context)->log, "lost %u;", satellite);
}

Wire wire_open(const char *adapter, uint32_t role, const char *links)
{
    static const AdapterEvents events = {on_message, on_send, on_ready, on_lost};
    Wire wire = {
        .input = input_new(), .log = g_string_new(NULL), .taken = g_string_new(NULL), .data = g_byte_array_new()};
    wire.host = host_new(wire.input);
    host_load_on_demand(wire.host);
    void *context = input_own(wire.input, g_memdup2(&wire, sizeof wire), g_free);
    const Node *list = wire_yaml(wire.input, links);
    for (size_t i = 0; i < list->count; i++) {
        AdapterSetup setup = {.options = list->items[i], .stale_after = 10 * NANOS_PER_SECOND};
        PluginUse *use = host_use_adapter(wire.host, NOWHERE, adapter, setup);
        if (use && !wire.adapter)
            wire.adapter = adapter_open(use, role, &events, context, &wire.error);
        if (!wire.adapter || !adapter_add(wire.adapter, use, WIRE_COMMANDS, WIRE_TELEMETRY, &wire.error))
            g_error("%s%s", input_messages(wire.input), wire.error ? wire.error->message : "");
    }
    return wire;
}

void wire_clear(Wire *wire)
{
    adapter_free(wire->adapter);
    input_free(wire->input);
    g_string_free(wire->log, TRUE);
    g_string_free(wire->taken, TRUE);
    g_byte_array_unref(wire->data);
    g_clear_error(&wire->error);
}

const char *wire_events(Wire *wire)
{
    g_string_assign(wire->taken, wire->log->str);
    g_string_truncate(wire->log, 0);
    if (wire->error)
        g_string_append_printf(wire->taken, "FAULT %s", wire->error->message);
    g_clear_error(&wire->error);
    return wire->taken->str;
}

const char *wire_datagram(Wire *wire, uint32_t channel, Bytes bytes)
{
    adapter_receive(wire->adapter, channel, true, bytes, wire->now, &wire->error);
    return wire_events(wire);
}

const char *wire_stream(Wire *wire, uint32_t channel, Bytes bytes)
{
    adapter_receive(wire->adapter, channel, false, bytes, wire->now, &wire->error);
    return wire_events(wire);
}

const char *wire_encode(Wire *wire, uint32_t id, Bytes data)
{
    const SatrunMessage command = {.kind = SATRUN_COMMAND, .id = id, .data = {data.data, data.size}};
    Frames frames;
    if (adapter_encode(wire->adapter, &command, &frames, &wire->error))
        text_append_hex(wire->log, frames.bytes);
    return wire_events(wire);
}
