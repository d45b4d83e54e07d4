/* The adapter ccsds over some layers, on a test bench: bytes go in, and what comes out is written down as text. */
#pragma once

#include "support/adapter_bench.h"

/* `layers` is a link's list, as YAML. Both channels are up, at the time 1 s, and `lag_s` is 2.
 * Its events, for adapter_bench_events, are "packet ID: HEX;" with the bytes after any primary header, "command ID:
 * HEX;", "accepted SEQUENCE;", "lost;", "send HEX;", "repeat HEX;" and "no repeat;". A run of losses is told once. */
AdapterBench layer_bench_open(uint32_t role, const char *layers);
/* Of the last message on any such bench. */
extern Nanos layer_bench_last_time;

/* The bytes of a text such as "C0 00 1F". They last until the next call. */
Bytes hex_bytes(const char *text);
