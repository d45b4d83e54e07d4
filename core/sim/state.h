/* What a simulated satellite's parameters hold, and how they move. All values are converted ones. */
#pragma once

#include "dictionary/telemetry.h"

typedef struct State State;

/* Every byte is 0, but for those that tell packets apart. */
State *state_new(const Telemetry *telemetry);
/* The same values, at rest and without noise. */
State *state_copy(const State *state);
void state_free(State *state);

/* The true value, without noise. Text and bytes last until the next change. */
Value state_get(State *state, const Parameter *parameter, Nanos now);
/* Takes the nearest value that the parameter can hold; a counter wraps. It ends a ramp, while a clock runs on. */
void state_set(State *state, const Parameter *parameter, Value value, Nanos now);
/* The same. For a derived parameter, the Parameters in `spared` move only if no other input will do. */
void state_set_sparing(State *state, const Parameter *parameter, Value value, const GPtrArray *spared, Nanos now);
/* Moves in a straight line from the present value by `rate` a second, until `end`. A clock ends at NANOS_NEVER. */
void state_move(State *state, const Parameter *parameter, double rate, Nanos now, Nanos end);
/* Each packet shows the value off by up to `amplitude`, either way. */
void state_noise(State *state, const Parameter *parameter, double amplitude);

/* Replaces `out` with the packet as it is sent now. */
void state_render(State *state, const Packet *packet, Nanos now, GRand *random, GByteArray *out);
/* Writes a value over such a packet, as state_set would. */
void state_write(const Parameter *parameter, Value value, GByteArray *packet);
void state_write_raw(const Parameter *parameter, Value raw, GByteArray *packet);
/* The raw value that this writes for a number, or no value. */
Value state_raw(const Parameter *parameter, Value value);
