/* An adapter on a test bench: bytes go in, and what comes out is written down as text. */
#pragma once

#include "plugin/adapter.h"

enum { COMMAND_CHANNEL, TELEMETRY_CHANNEL };

typedef struct {
    Input *input;
    Host *host;
    Adapter *adapter;
    Nanos now; /* the time of the next bytes; the test moves it */
    GString *log, *taken;
    GByteArray *data; /* of the last message */
    GError *error;
} AdapterBench;

/* The path of a plugin of tests/plugins. */
#define TEST_PLUGIN(name) BUILD_DIR "/tests/plugins/" name ".so"

/* The tree of a YAML text, whose file is test.yaml the first time. */
const Node *adapter_bench_yaml(Input *input, const char *text);

/* `adapter` is a name or a path. `links` is a YAML list with the options of each, all on the same two channels.
 * Telemetry is stale after 10 s. */
AdapterBench adapter_bench_open(const char *adapter, uint32_t role, const char *links);
void adapter_bench_clear(AdapterBench *bench);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AdapterBench, adapter_bench_clear)

/* Each gives what has happened since the last: "T0 id=16 seq=1 size=2 t=5;" for telemetry of satellite 0, with time
 * in ms; "C..." and "R... refusal=3;" likewise; "send 0: 04 00;", "ready;", "lost 0;", "FAULT message". */
const char *adapter_bench_datagram(AdapterBench *bench, uint32_t channel, Bytes bytes);
const char *adapter_bench_stream(AdapterBench *bench, uint32_t channel, Bytes bytes);
const char *adapter_bench_events(AdapterBench *bench);
/* A command's bytes as "18 21 ...", or the error. */
const char *adapter_bench_encode(AdapterBench *bench, uint32_t id, Bytes data);

#define LITERAL(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1})
