#define FUZZ_LAYERS
#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "ccsds";
const char *const FUZZ_VARIANTS[] = {
    "[{name: framing, options: {satellite: 1, protocol: {frame: [{field: sync, bits: 8, value: 0xAA},"
    " {field: satellite, bits: 1}, {field: length, bits: 7}, {field: data}]}}}]",

    "[{name: framing, options: {protocol: {frame: [{field: length, bits: 8}, {field: data, bytes: 12},"
    " {field: checksum, type: crc16}]}}}]",

    "[slip, {name: framing, options: {protocol: {telemetry_frame: [{field: spare, bits: 8}, {field: data}]}}}]",

    NULL};
