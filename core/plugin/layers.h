/* The layers of an Adapter, and the way of bytes through them. A depth counts from 0 at the wire; the adapter itself
 * has the depth `layer_count`. */
#pragma once

#include "plugin/adapter_private.h"

/* A call of one plugin may lead to calls of others, and the first fault stands. */
#define FIRST_FAULT(adapter) ((adapter)->fault ? NULL : &(adapter)->fault)

/* Loads and opens one. `offer` fills in the services. Clear it even if this fails. */
bool layer_open(Layer *layer, Adapter *adapter, const PluginUse *use, uint32_t command_channel,
                uint32_t telemetry_channel, void (*offer)(SatrunHost *services), GError **error);
void layer_clear(Layer *layer);

/* Whether some direction's outermost plugin cannot find its frames in a stream; if so, its label. Otherwise NULL. */
const char *layers_need_datagrams(const Adapter *adapter, uint32_t adapter_flags);
/* Whether a layer delivers this packet itself. */
bool layers_have_packet(const Adapter *adapter, uint32_t id);

/* Whether a layer, and not the adapter, gets the bytes from the wire. */
bool layers_read_first(const Adapter *adapter);
/* Gives the input, once, to the first plugin from `depth` inwards that reads it. Returns how many bytes that took: all
 * of them after a fault. */
size_t layers_receive(Adapter *adapter, size_t depth, SatrunInput *input);
/* SatrunHost.pass */
void layers_pass(Layer *layer, Bytes bytes, Nanos time);
/* Bytes are missing from what the plugins from `depth` inwards get next, on the channel that is being read. */
void layers_lose(Adapter *adapter, size_t depth);
/* Wraps `frames` in the layers outside `depth`. `message` may be NULL. False for a refusal, or a fault. */
bool layers_wrap(Adapter *adapter, size_t depth, const SatrunMessage *message, Frames *frames, GError **error);
/* The same for a frame that is no new message. A refusal goes to the log. */
bool layers_wrap_own(Adapter *adapter, size_t depth, const Bytes *frame, Frames *frames);

void layers_connected(Adapter *adapter, uint32_t channel, bool up, Nanos time);
void layers_command_changed(Adapter *adapter, const SatrunCommandChange *change);
Nanos layers_next_tick(const Adapter *adapter);
void layers_tick(Adapter *adapter, Nanos time);
