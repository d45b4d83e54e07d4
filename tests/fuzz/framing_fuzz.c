#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "framing";

/* Small fields and few checks, so that most inputs reach the logic behind them. */
const char *const FUZZ_VARIANTS[] = {
    "{satellite: 1, protocol: {frame: [{field: kind, bits: 2, command: 0, reply: 1, telemetry: 2},"
    " {field: satellite, bits: 1}, {field: id, bits: 2}, {field: status, bits: 3, accepted: 2},"
    " {field: sequence, bits: 8}, {field: index, bits: 2, first: 1}, {field: count, bits: 3},"
    " {field: length, bits: 3}, {field: data, bytes: 4}]}}",

    "protocol: {byte_order: le, frame: [{field: sync, bits: 8, value: 0xAA}, {field: id, bits: 4},"
    " {field: length, bits: 12, counts: frame}, {field: data, max_bytes: 40}, {field: sequence, bits: 64},"
    " {field: checksum, type: crc16, byte_order: be}],"
    " reply_frame: [{field: sync, bits: 8, value: 0x21}, {field: id, bits: 8}, {field: status, bits: 8}]}",

    "protocol: {frame: [{field: length, bits: 8, counts: rest, minus: 9}, {field: checksum, type: xor8},"
    " {field: data, max_bytes: 12}, {field: index, bits: 8}, {field: count, bits: 8}, {field: sequence, bits: 8}]}",

    NULL};
