#include "sim/state.h"

#include "dictionary/text_answer.h"
#include "sim/derived_target.h"

#include <math.h>
#include <string.h>

/* The conversion near one raw value. A drift is written in every packet, and a full search each time would be slow. */
typedef struct {
    double raw, value, slope; /* the slope is 0 where no tangent is known */
} Tangent;

typedef struct {
    const Parameter *parameter;
    Tangent tangent;
    double noise;
    double from, rate; /* kept apart from the packet, whose steps may be coarser than a period's progress */
    Nanos start, end;
} Drift;

typedef struct {
    GByteArray *bytes;
    GArray *drifts; /* or NULL */
} PacketState;

struct State {
    size_t count;
    PacketState packets[];
};

static void grow(GByteArray *bytes, size_t size)
{
    size_t old = bytes->len;
    if (size > old)
        memset(g_byte_array_set_size(bytes, size)->data + old, 0, size - old);
}

static Bytes view(const GByteArray *bytes)
{
    return (Bytes){bytes->data, bytes->len};
}

static State *state_allocate(size_t count)
{
    State *state = g_malloc0(sizeof(State) + count * sizeof(PacketState));
    state->count = count;
    for (size_t i = 0; i < count; i++)
        state->packets[i].bytes = g_byte_array_sized_new(1); /* so that even an empty packet has an address */
    return state;
}

static Bytes matched_text(const Parameter *parameter)
{
    const Packet *packet = parameter->packet;
    for (size_t i = 0; parameter->field.type == FIELD_STRING && i < packet->match_count; i++)
        if (packet->match[i].parameter == parameter->index && packet->match[i].method == MATCH_EQ)
            return packet->match[i].raw.bytes;
    return (Bytes){0};
}

State *state_new(const Telemetry *telemetry)
{
    State *state = state_allocate(telemetry->packet_count);
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        GByteArray *bytes = state->packets[i].bytes;
        grow(bytes, telemetry->packets[i]->size);
        packet_write_match(telemetry->packets[i], bytes->data, bytes->len);
        const Parameter *first = telemetry->packets[i]->parameters;
        for (const Parameter *each = first; each < first + telemetry->packets[i]->parameter_count; each++)
            if (each->part)
                text_answer_write(bytes, each->part, field_is_number(&each->field) ? value_integer(0) : value_none());
            else
                parameter_write_text(each, matched_text(each), bytes);
    }
    return state;
}

State *state_copy(const State *state)
{
    State *copy = state_allocate(state->count);
    for (size_t i = 0; i < state->count; i++)
        g_byte_array_append(copy->packets[i].bytes, state->packets[i].bytes->data, state->packets[i].bytes->len);
    return copy;
}

void state_free(State *state)
{
    for (size_t i = 0; i < state->count; i++) {
        g_byte_array_unref(state->packets[i].bytes);
        g_clear_pointer(&state->packets[i].drifts, g_array_unref);
    }
    g_free(state);
}

Value state_raw(const Parameter *parameter, Value value)
{
    Wide whole;
    if (parameter->field.type != FIELD_COUNTER || parameter->conversion)
        return conversion_nearest(parameter->conversion, &parameter->field, value);
    if (!value_to_integer(value, &whole) && !value_to_integer(value_real(floor(value_to_double(value))), &whole))
        return value_none();
    return value_integer(whole & (((Wide)1 << parameter->field.bit_length) - 1));
}

static void write_text(const Field *field, Bytes text, GByteArray *packet)
{
    size_t start = field->bit_offset / 8;
    /* The text may lie in this very packet, which may move. */
    g_autofree uint8_t *padded = g_malloc0(MAX(text.size, field->bit_length / 8) + 1);
    if (text.size > 0)
        memcpy(padded, text.data, text.size);
    Bytes whole = {padded, field->bit_length ? field->bit_length / 8 : text.size};
    if (field->bit_length == 0)
        grow(g_byte_array_set_size(packet, start), start + text.size + 1);
    field_write(field, value_bytes(whole), packet->data);
    if (field->bit_length == 0)
        g_byte_array_set_size(packet, start + text.size);
}

void state_write_raw(const Parameter *parameter, Value raw, GByteArray *packet)
{
    Field field = parameter->field;
    if (raw.kind >= VALUE_TEXT && parameter_write_text(parameter, raw.bytes, packet))
        return;
    if (parameter_is_derived(parameter) && raw.kind != VALUE_NONE)
        derived_target_reach(parameter, raw, NULL, packet);
    if (parameter->part && raw.kind != VALUE_NONE)
        text_answer_write(packet, parameter->part, raw);
    size_t count = parameter->placement ? parameter_count(parameter, view(packet)) : 1;
    for (size_t nth = 0; nth < count && raw.kind != VALUE_NONE; nth++) {
        if (parameter->placement && !parameter_field(parameter, view(packet), nth, &field))
            continue;
        if (field_is_number(&field))
            field_write(&field, raw, packet->data);
        else
            write_text(&field, raw.bytes, packet);
    }
}

void state_write(const Parameter *parameter, Value value, GByteArray *packet)
{
    if (field_is_number(&parameter->field) == value_is_number(value))
        state_write_raw(parameter, value_is_number(value) ? state_raw(parameter, value) : value, packet);
}

static double convert(const Parameter *parameter, Value raw)
{
    return value_to_double(conversion_apply(parameter->conversion, raw, NULL));
}

static Value drift_raw(Drift *drift, double value)
{
    const Parameter *parameter = drift->parameter;
    Tangent *tangent = &drift->tangent;
    double guess = tangent->slope != 0 ? round(tangent->raw + (value - tangent->value) / tangent->slope) : NAN;
    Value raw = fabs(guess) < 0x1p53 ? value_integer((int64_t)guess) : value_none();
    if (raw.kind != VALUE_NONE && field_accepts(&parameter->field, raw, NULL) &&
        fabs(convert(parameter, raw) - value) <= fabs(tangent->slope) / 2)
        return raw;
    raw = state_raw(parameter, value_real(value));
    if (parameter->conversion && raw.kind == VALUE_INTEGER) {
        double here = convert(parameter, raw);
        *tangent = (Tangent){(double)raw.integer, here, convert(parameter, value_integer(raw.integer + 1)) - here};
    }
    return raw;
}

static Drift *find_drift(const PacketState *packet_state, const Parameter *parameter)
{
    for (guint i = 0; packet_state->drifts && i < packet_state->drifts->len; i++)
        if (g_array_index(packet_state->drifts, Drift, i).parameter == parameter)
            return &g_array_index(packet_state->drifts, Drift, i);
    return NULL;
}

static Drift *need_drift(State *state, const Parameter *parameter)
{
    PacketState *packet_state = &state->packets[parameter->packet->index];
    if (!packet_state->drifts)
        packet_state->drifts = g_array_new(false, false, sizeof(Drift));
    if (!find_drift(packet_state, parameter)) {
        double present = value_to_double(parameter_read_last(parameter, view(packet_state->bytes)).value);
        g_array_append_vals(packet_state->drifts, &(Drift){.parameter = parameter, .from = present}, 1);
    }
    return find_drift(packet_state, parameter);
}

static double drift_value(const Drift *drift, Nanos now)
{
    return drift->from + drift->rate * (double)(MIN(now, drift->end) - drift->start) / NANOS_PER_SECOND;
}

/* Brings the packet's bytes up to date with a drift. */
static void catch_up(PacketState *packet_state, Drift *drift, Nanos now)
{
    if (drift->rate == 0)
        return;
    state_write_raw(drift->parameter, drift_raw(drift, drift_value(drift, now)), packet_state->bytes);
    if (now >= drift->end) {
        drift->from = drift_value(drift, now);
        drift->rate = 0;
    }
}

Value state_get(State *state, const Parameter *parameter, Nanos now)
{
    PacketState *packet_state = &state->packets[parameter->packet->index];
    Drift *drift = find_drift(packet_state, parameter);
    if (drift)
        catch_up(packet_state, drift, now);
    return parameter_read_last(parameter, view(packet_state->bytes)).value;
}

void state_set(State *state, const Parameter *parameter, Value value, Nanos now)
{
    PacketState *packet_state = &state->packets[parameter->packet->index];
    state_write(parameter, value, packet_state->bytes);
    Drift *drift = find_drift(packet_state, parameter);
    if (!drift)
        return;
    drift->from = value_to_double(parameter_read_last(parameter, view(packet_state->bytes)).value);
    drift->start = now;
    if (drift->end != NANOS_NEVER)
        drift->rate = 0;
}

void state_set_sparing(State *state, const Parameter *parameter, Value value, const GPtrArray *spared, Nanos now)
{
    if (parameter_is_derived(parameter) && value_is_number(value)) {
        GByteArray *bytes = state->packets[parameter->packet->index].bytes;
        derived_target_reach(parameter, state_raw(parameter, value), spared, bytes);
        value = parameter_read_last(parameter, view(bytes)).value;
    }
    state_set(state, parameter, value, now);
}

void state_move(State *state, const Parameter *parameter, double rate, Nanos now, Nanos end)
{
    double present = value_to_double(state_get(state, parameter, now));
    Drift *drift = need_drift(state, parameter);
    *drift = (Drift){parameter, drift->tangent, drift->noise, present, rate, now, end};
}

void state_noise(State *state, const Parameter *parameter, double amplitude)
{
    need_drift(state, parameter)->noise = amplitude;
}

void state_render(State *state, const Packet *packet, Nanos now, GRand *random, GByteArray *out)
{
    PacketState *packet_state = &state->packets[packet->index];
    guint count = packet_state->drifts ? packet_state->drifts->len : 0;
    for (guint i = 0; i < count; i++)
        catch_up(packet_state, &g_array_index(packet_state->drifts, Drift, i), now);
    g_byte_array_append(g_byte_array_set_size(out, 0), packet_state->bytes->data, packet_state->bytes->len);
    for (guint i = 0; i < count; i++) {
        Drift *drift = &g_array_index(packet_state->drifts, Drift, i);
        if (drift->noise > 0) {
            double noise = g_rand_double_range(random, -drift->noise, drift->noise);
            state_write_raw(drift->parameter, drift_raw(drift, drift_value(drift, now) + noise), out);
        }
    }
}
