#include "support/layer_bench.h"

#include "input/text.h"

#include <satrun/layer.h>
#include <stdlib.h>

enum { PRIMARY_HEADER = 6 };

Nanos layer_bench_last_time;

static void note(GString *log, const char *what, Bytes bytes)
{
    g_string_append(log, what);
    text_append_hex(log, bytes);
    g_string_append_c(log, ';');
}

static void on_message(void *log, const SatrunMessage *message)
{
    size_t header = message->kind == SATRUN_TELEMETRY && message->data.size > PRIMARY_HEADER ? PRIMARY_HEADER : 0;
    g_autofree char *what =
        g_strdup_printf("%s %u: ", message->kind == SATRUN_COMMAND ? "command" : "packet", message->id);
    layer_bench_last_time = message->time;
    if (message->kind == SATRUN_REPLY)
        g_string_append_printf(log, "%s %u;", message->refusal == SATRUN_PERHAPS_ACCEPTED ? "perhaps" : "accepted",
                               (unsigned)message->sequence);
    else
        note(log, what, (Bytes){message->data.data + header, message->data.size - header});
}

static void on_send(void *log, G_GNUC_UNUSED uint32_t channel, Bytes frame)
{
    note(log, "send ", frame);
}

static void on_lost(void *log, G_GNUC_UNUSED uint32_t satellite)
{
    if (!g_str_has_suffix(((GString *)log)->str, "lost;"))
        g_string_append(log, "lost;");
}

static bool on_repeat(void *log, const CommandRepeat *repeat)
{
    note(log, repeat->refused ? "no repeat" : "repeat ", repeat->refused ? (Bytes){0} : repeat->frame);
    return !repeat->refused;
}

AdapterBench layer_bench_open(uint32_t role, const char *layers)
{
    static const AdapterEvents events = {.message = on_message, .send = on_send, .lost = on_lost, .repeat = on_repeat};
    AdapterBench bench = {.input = input_new(),
                          .now = NANOS_PER_SECOND,
                          .log = g_string_new(NULL),
                          .taken = g_string_new(NULL),
                          .data = g_byte_array_new()};
    bench.host = host_new(bench.input);
    host_load_on_demand(bench.host);
    AdapterSetup setup = {.stale_after = 10 * NANOS_PER_SECOND,
                          .lag = 2 * NANOS_PER_SECOND,
                          .layers = adapter_bench_yaml(bench.input, layers)};
    const PluginUse *use = host_use_adapter(bench.host, NOWHERE, "ccsds", setup);
    bench.adapter = adapter_open(use, role, &events, bench.log, &bench.error);
    if (input_fault_count(bench.input) || !bench.adapter ||
        !adapter_add(bench.adapter, use, COMMAND_CHANNEL, TELEMETRY_CHANNEL, &bench.error))
        g_error("%s%s", input_messages(bench.input), bench.error ? bench.error->message : "");
    adapter_pass_all_streams(bench.adapter);
    adapter_connected(bench.adapter, COMMAND_CHANNEL, true, bench.now, NULL);
    adapter_connected(bench.adapter, TELEMETRY_CHANNEL, true, bench.now, NULL);
    adapter_bench_events(&bench);
    return bench;
}

Bytes hex_bytes(const char *text)
{
    static uint8_t bytes[4096];
    size_t size = 0;
    for (char *end; *text && size < sizeof bytes; text = end)
        bytes[size++] = strtoul(text, &end, 16);
    return (Bytes){bytes, size};
}
