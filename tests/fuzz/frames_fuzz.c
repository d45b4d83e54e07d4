#define FUZZ_LAYERS
#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "ccsds";

/* Short frames, and mostly no CRC, so that most inputs reach the logic behind it. */
const char *const FUZZ_VARIANTS[] = {
    "[{name: frames, options: {telemetry: {format: tm, bytes: 20, clcw_id: 2047},"
    " command: {spacecraft: 0, cop1: true, unlock: true, repeat_s: 0.1}}}]",

    "[{name: frames, options: {telemetry: {format: aos, bytes: 26, insert_bytes: 1, header_check: true, clcw: true},"
    " command: {spacecraft: 0, map: 0, cltu: true}}}]",

    "[{name: frames, options: {telemetry: {format: tm, bytes: 24, crc: true}, command: {spacecraft: 0, crc: true}}}]",

    "[{name: frames, options: {telemetry: {format: tm, bytes: 16, asm: true, randomised: true, skip_bytes: 3},"
    " command: {spacecraft: 0, randomised: true}}}]",

    NULL};
