/* Fuzzes an adapter through the host, which checks all that it delivers.
 * An input is a byte that picks the role and the options, then pieces: a byte of flags, a 16-bit size, the bytes. */
#pragma once

#include "plugin/adapter.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <stdlib.h>

/* With FUZZ_MEND_CRC a piece gets its CRC-16, which a fuzzer would never find. With both pauses, it is sent too. */
enum { FUZZ_TELEMETRY_SIDE = 1, FUZZ_DATAGRAM = 2, FUZZ_RECONNECT = 4, FUZZ_MEND_CRC = 8, FUZZ_LONG_PAUSE = 16 };
enum { FUZZ_SHORT_PAUSE = 32, FUZZ_SENDER_SHIFT = 6, FUZZ_MOST_VARIANTS = 8 };

/* The target defines these. Each variant is a link's options as YAML, or with FUZZ_LAYERS its layers. The list ends
 * with NULL. */
extern const char *const FUZZ_ADAPTER, *const FUZZ_VARIANTS[];

static Input *fuzz_input;
static PluginUse *fuzz_uses[FUZZ_MOST_VARIANTS];
static size_t fuzz_use_count;

/* Reads every byte, for the sanitizer's sake. */
static void fuzz_on_message(void *sum, const SatrunMessage *message)
{
    *(unsigned *)sum += satrun_crc16(message->data.data, message->data.size);
}

static bool fuzz_on_repeat(void *sum, const CommandRepeat *repeat)
{
    *(unsigned *)sum += satrun_crc16(repeat->frame.data, repeat->frame.size);
    return !repeat->refused;
}

/* So that a layer has a command to follow, or a packet to wrap. */
static void fuzz_encode(Adapter *adapter, uint32_t role, Bytes data, Nanos now)
{
    const SatrunMessage message = {.kind = role == SATRUN_FRONT_END ? SATRUN_TELEMETRY : SATRUN_COMMAND,
                                   .time = now,
                                   .data = {data.data, data.size},
                                   .safing = data.size % 2};
    Frames frames;
    if (role != SATRUN_RECORDING && adapter_encode(adapter, &message, &frames, NULL))
        adapter_command_left(adapter, 0, now);
}

static bool fuzz_identify(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t satellite, Bytes data, uint32_t *id)
{
    *id = satrun_crc16(data.data, data.size);
    return true;
}

/* With SATRUN_ASKS, a piece that is not on the telemetry side goes the other way. FUZZ_DATAGRAM makes it safing. */
static bool fuzz_send(Adapter *adapter, uint32_t role, Bytes piece, unsigned flags, Nanos now)
{
    if (role == SATRUN_RECORDING)
        return adapter_overhear(adapter, 0, piece, now, NULL);
    SatrunMessage message = {sizeof message,
                             role == SATRUN_GROUND ? SATRUN_COMMAND : SATRUN_REPLY,
                             .sequence = flags >> FUZZ_SENDER_SHIFT << 2,
                             .time = now,
                             .data = {piece.data, piece.size},
                             .safing = !!(flags & FUZZ_DATAGRAM)};
    Frames frames;
    if (adapter_encode(adapter, &message, &frames, NULL) && role == SATRUN_GROUND &&
        adapter_has_turn(adapter, 0, now, NULL))
        adapter_command_left(adapter, 0, now);
    return adapter_tick(adapter, now, NULL);
}

static Adapter *fuzz_open(const PluginUse *use, uint32_t role, unsigned *sum)
{
    Adapter *adapter = adapter_open(
        use, role, &(AdapterEvents){.identify = fuzz_identify, .message = fuzz_on_message, .repeat = fuzz_on_repeat},
        sum, NULL);
    if (!adapter || !adapter_add(adapter, use, 0, role == SATRUN_RECORDING ? 0 : 1, NULL))
        abort();
    adapter_choose_sender(adapter, 0, (SenderChoice){.preferred = 1});
    return adapter;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    fuzz_input = input_new();
    Host *host = host_new(fuzz_input);
    host_load_on_demand(host);
    for (const char *const *options = FUZZ_VARIANTS; *options; options++) {
        input_supply(fuzz_input, *options, (Bytes){(const uint8_t *)*options, strlen(*options)});
        AdapterSetup setup = {.options = node_load(fuzz_input, NOWHERE, *options),
                              .stale_after = 10 * NANOS_PER_SECOND};
#ifdef FUZZ_LAYERS
        setup.layers = g_steal_pointer(&setup.options);
#endif
        fuzz_uses[fuzz_use_count++] = host_use_adapter(host, NOWHERE, FUZZ_ADAPTER, setup);
    }
    if (!input_report(fuzz_input))
        abort();
    /* The fuzzer sees only the code that is loaded by now. */
    adapter_free(fuzz_open(fuzz_uses[0], SATRUN_GROUND, NULL));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    unsigned sum = 0;
    g_autoptr(Adapter) adapter = fuzz_open(fuzz_uses[data[0] / 3 % fuzz_use_count], SATRUN_GROUND + data[0] % 3, &sum);
    Nanos now = 0;
    for (size_t at = 1, length; at + 3 <= size; at += 3 + length) {
        unsigned flags = data[at], channel = flags & FUZZ_TELEMETRY_SIDE;
        length = MIN(satrun_get_be(data + at + 1, 2), size - at - 3);
        g_autofree uint8_t *piece = g_memdup2(data + at + 3, length);
        if (flags & FUZZ_MEND_CRC && length > 2)
            satrun_put_be(piece + length - 2, 2, satrun_crc16(piece, length - 2));
        now += flags & FUZZ_LONG_PAUSE ? 11 * NANOS_PER_SECOND : flags & FUZZ_SHORT_PAUSE ? 100 * NANOS_PER_MILLI : 1;
        if ((flags & (FUZZ_LONG_PAUSE | FUZZ_SHORT_PAUSE)) == (FUZZ_LONG_PAUSE | FUZZ_SHORT_PAUSE))
            fuzz_encode(adapter, SATRUN_GROUND + data[0] % 3, (Bytes){piece, length}, now);
        if (adapter_link_traits(adapter, 0)->flags & SATRUN_ASKS) {
            uint32_t role = SATRUN_GROUND + data[0] % 3;
            if ((flags & FUZZ_RECONNECT && !adapter_connected(adapter, 0, true, now, NULL)) ||
                !(channel ? adapter_receive(adapter, role != SATRUN_RECORDING, false, (Bytes){piece, length}, now, NULL)
                          : fuzz_send(adapter, role, (Bytes){piece, length}, flags, now)))
                abort();
        } else if ((flags & FUZZ_RECONNECT && !adapter_connected(adapter, channel, false, now, NULL)) ||
                   !adapter_receive_from(adapter, channel, flags >> FUZZ_SENDER_SHIFT, flags & FUZZ_DATAGRAM,
                                         (Bytes){piece, length}, now, NULL))
            abort();
    }
    return 0;
}
