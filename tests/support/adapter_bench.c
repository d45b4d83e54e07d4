#include "support/adapter_bench.h"

#include "input/text.h"

const Node *adapter_bench_yaml(Input *input, const char *text)
{
    size_t earlier = input_files(input)->len;
    g_autofree char *name = earlier ? g_strdup_printf("test%zu.yaml", earlier) : g_strdup("test.yaml");
    input_supply(input, name, (Bytes){(const uint8_t *)text, strlen(text)});
    return node_load(input, NOWHERE, input_keep(input, name));
}

/* The context is a copy of the AdapterBench, which shares its log and data. */
static void on_message(void *context, const SatrunMessage *message)
{
    if (message->later_segment)
        return;
    const AdapterBench *bench = context;
    g_string_append_printf(bench->log, "%c%u id=%u seq=%u size=%zu t=%d", " TCR"[message->kind], message -> satellite,
                           message -> id, (unsigned)message -> sequence, message -> data.size,
                           (int)(message->time / NANOS_PER_MILLI));
    if (message->kind == SATRUN_REPLY)
        g_string_append_printf(bench->log, " refusal=%u", message->refusal);
    g_string_append_c(bench->log, ';');
    g_byte_array_append(g_byte_array_set_size(bench->data, 0), message->data.data, message->data.size);
}

static void on_send(void *context, uint32_t channel, Bytes frame)
{
    GString *log = ((AdapterBench *)context)->log;
    g_string_append_printf(log, "send %u: ", channel);
    text_append_hex(log, frame);
    g_string_append_c(log, ';');
}

static void on_ready(void *context, uint32_t channel, bool ready, const char *reason)
{
    (void)channel, (void)reason;
    g_string_append(((AdapterBench *)context)->log, ready ? "ready;" : "not ready;");
}

static void on_lost(void *context, uint32_t satellite)
{
    g_string_append_printf(((AdapterBench *)context)->log, "lost %u;", satellite);
}

AdapterBench adapter_bench_open(const char *adapter, uint32_t role, const char *links)
{
    static const AdapterEvents events = {on_message, on_send, on_ready, .lost = on_lost};
    AdapterBench bench = {
        .input = input_new(), .log = g_string_new(NULL), .taken = g_string_new(NULL), .data = g_byte_array_new()};
    bench.host = host_new(bench.input);
    host_load_on_demand(bench.host);
    void *context = input_own(bench.input, g_memdup2(&bench, sizeof bench), g_free);
    const Node *list = adapter_bench_yaml(bench.input, links);
    for (size_t i = 0; i < list->count; i++) {
        AdapterSetup setup = {.options = list->items[i], .stale_after = 10 * NANOS_PER_SECOND};
        PluginUse *use = host_use_adapter(bench.host, NOWHERE, adapter, setup);
        if (use && !bench.adapter)
            bench.adapter = adapter_open(use, role, &events, context, &bench.error);
        if (!bench.adapter || !adapter_add(bench.adapter, use, COMMAND_CHANNEL, TELEMETRY_CHANNEL, &bench.error))
            g_error("%s%s", input_messages(bench.input), bench.error ? bench.error->message : "");
    }
    return bench;
}

void adapter_bench_clear(AdapterBench *bench)
{
    adapter_free(bench->adapter);
    input_free(bench->input);
    g_string_free(bench->log, TRUE);
    g_string_free(bench->taken, TRUE);
    g_byte_array_unref(bench->data);
    g_clear_error(&bench->error);
}

const char *adapter_bench_events(AdapterBench *bench)
{
    g_string_assign(bench->taken, bench->log->str);
    g_string_truncate(bench->log, 0);
    if (bench->error)
        g_string_append_printf(bench->taken, "FAULT %s", bench->error->message);
    g_clear_error(&bench->error);
    return bench->taken->str;
}

const char *adapter_bench_datagram(AdapterBench *bench, uint32_t channel, Bytes bytes)
{
    adapter_receive(bench->adapter, channel, true, bytes, bench->now, &bench->error);
    return adapter_bench_events(bench);
}

const char *adapter_bench_stream(AdapterBench *bench, uint32_t channel, Bytes bytes)
{
    adapter_receive(bench->adapter, channel, false, bytes, bench->now, &bench->error);
    return adapter_bench_events(bench);
}

const char *adapter_bench_encode(AdapterBench *bench, uint32_t id, Bytes data)
{
    const SatrunMessage command = {.kind = SATRUN_COMMAND, .id = id, .data = {data.data, data.size}};
    Frames frames;
    if (adapter_encode(bench->adapter, &command, &frames, &bench->error))
        text_append_hex(bench->log, frames.bytes);
    return adapter_bench_events(bench);
}
