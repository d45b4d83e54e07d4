/* Half of a link's lag is for a command to take effect, and half for a packet to arrive. */
#include "world.h"

#include <string.h>

enum { MOST_PACKET_SIZE = 600, CHANNEL = 0 };

typedef struct {
    int link;
    uint8_t bytes[520];
} Datagram;

typedef struct {
    int boots, slot, value, sequence;
} Effect;

static void take_message(void *context, const SatrunMessage *message)
{
    const Radio *radio = context;
    Stamp stamp;
    memcpy(&stamp, message->data.data + message->data.size - sizeof stamp, sizeof stamp);
    oracle_packet(radio->craft->oracle, radio->index, (int)message->id, &stamp, message->time);
    runner_packet(radio->craft->seat->runner, radio->index, message->id,
                  (Bytes){message->data.data, message->data.size}, message->time);
}

static void take_loss(void *context, G_GNUC_UNUSED uint32_t satellite)
{
    const Radio *radio = context;
    runner_loss(radio->craft->seat->runner, radio->index, now_in(radio->craft->world));
}

static void open_adapter(Radio *radio, Adapter **adapter, uint32_t role)
{
    const PluginUse *use = radio->craft->seat->satellite->links[radio->index].adapter;
    g_clear_pointer(adapter, adapter_free);
    *adapter = adapter_open(use, role, &(AdapterEvents){take_message, .lost = take_loss}, radio, NULL);
    g_assert_true(*adapter && adapter_add(*adapter, use, CHANNEL, CHANNEL, NULL));
}

static void take_datagram(Seat *seat, Bytes data)
{
    const Datagram *datagram = (const Datagram *)data.data;
    Craft *craft = seat->context;
    g_assert_true(adapter_receive(craft->radios[datagram->link].ground, CHANNEL, true, BYTES_OF(datagram->bytes),
                                  now_in(craft->world), NULL));
}

static void carry(const Radio *radio, const uint8_t *frame)
{
    World *world = radio->craft->world;
    Datagram datagram = {.link = radio->index};
    Nanos longest = world->lags[radio->index] / 2;
    memcpy(datagram.bytes, frame, sizeof datagram.bytes);
    for (int copies = chance(world, world->loss) ? 0 : 1 + chance(world, world->loss); copies > 0; copies--)
        virtual_ground_cue(radio->craft->seat, world->loss ? time_below(world, longest) : longest - 1, take_datagram,
                           BYTES_OF(datagram));
}

static void send_packet(Craft *craft, int packet)
{
    World *world = craft->world;
    uint8_t bytes[MOST_PACKET_SIZE] = {0}, *field = bytes + world->padding[packet];
    Stamp stamp = {.made = now_in(world)};
    for (int i = 0; i < SLOTS; i++, field += 2) {
        stamp.values[i] = craft->values[i];
        field[!world->slots[i].little_endian] = craft->values[i] & 0xFF;
        field[world->slots[i].little_endian] = craft->values[i] >> 8;
    }
    memcpy(field, &stamp, sizeof stamp);
    SatrunMessage message = {.kind = SATRUN_TELEMETRY, .id = packet, .data = {bytes, field - bytes + sizeof stamp}};
    for (const Radio *radio = craft->radios; radio < craft->radios + world->link_count; radio++) {
        Frames frames;
        g_assert_true(adapter_encode(radio->front_end, &message, &frames, NULL));
        for (size_t i = 0; i < frames.count && stamp.made >= radio->silent_until; i++)
            carry(radio, frames.bytes.data + i * frames.sizes[0]);
    }
}

static void tick(Seat *seat, Bytes data)
{
    Craft *craft = seat->context;
    int packet = *(const int *)data.data;
    if (runner_finished(seat->runner) && !craft->world->disturbed)
        return;
    send_packet(craft, packet);
    virtual_ground_cue(seat, craft->world->periods[packet], tick, data);
}

static void take_effect(Seat *seat, Bytes data)
{
    Craft *craft = seat->context;
    const Effect *effect = (const Effect *)data.data;
    if (effect->boots != craft->boots)
        return;
    craft->values[effect->slot] = effect->value;
    if (effect->slot == CODE) {
        craft->values[SEQUENCE] = effect->sequence;
        send_packet(craft, EVENTS);
    }
}

/* The changes of one slot keep their order. */
static void change(Craft *craft, int slot, int value, Nanos delay, bool by_command)
{
    Nanos now = now_in(craft->world);
    Effect effect = {craft->boots, slot, value % (1 << craft->world->slots[slot].bits),
                     by_command ? craft->seat->sequence & 0xFFFF : 0};
    craft->changed[slot] = MAX(craft->changed[slot], now + delay);
    if (slot == CODE || effect.value != craft->destined[slot])
        oracle_change(craft->oracle, slot, craft->changed[slot], by_command);
    craft->destined[slot] = effect.value;
    virtual_ground_cue(craft->seat, craft->changed[slot] - now, take_effect, BYTES_OF(effect));
}

static void bring_about(Craft *craft, int slot, int value)
{
    change(craft, slot, value, time_below(craft->world, craft->world->least_lag / 2), true);
}

static void carry_out(Craft *craft, const Deed *deed, Bytes data, Fate fate)
{
    World *world = craft->world;
    if (fate == FATE_HARMS && chance(world, 0.5)) {
        change(craft, CODE, REJECTION, 0, false);
    } else if (fate == FATE_HARMS) {
        change(craft, FAULTS, 1, 0, false);
        change(craft, FAULTS, 0, time_below(world, world->periods[0]), false);
    }
    bring_about(craft, ACCEPTED, craft->destined[ACCEPTED] + 1);
    if (deed->state != NO_SLOT)
        bring_about(craft, deed->state,
                    deed->told == TOLD_CHANGED    ? (craft->destined[deed->state] + 1) % STATE_VALUES
                    : deed->told == TOLD_ARGUMENT ? data.data[0]
                                                  : deed->value);
    if (deed->counter != NO_SLOT && fate != FATE_UNCOUNTED)
        bring_about(craft, deed->counter, craft->destined[deed->counter] + deed->amount);
    if (deed->reports)
        bring_about(craft, CODE, (int)(deed - world->deeds));
}

void craft_take_command(Seat *seat, int link, uint32_t id, Bytes data)
{
    Craft *craft = seat->context;
    World *world = craft->world;
    Fate fate = !chance(world, world->trouble) ? FATE_WORKS : chance(world, 0.6) ? FATE_DUD : pick(world, FATE_COUNT);
    oracle_command(craft->oracle, &world->deeds[id], fate);
    if (fate != FATE_DUD && fate != FATE_REFUSED)
        carry_out(craft, &world->deeds[id], data, fate);
    if (fate != FATE_UNANSWERED)
        virtual_ground_reply(seat, 1 + time_below(world, chance(world, 0.8) ? NANOS_PER_MILLI : world->lags[link]),
                             link, fate == FATE_REFUSED ? DELIVERY_REFUSED : DELIVERY_ACCEPTED);
}

void craft_reboot(Craft *craft)
{
    craft->boots++;
    memset(craft->values, 0, sizeof craft->values);
    memset(craft->destined, 0, sizeof craft->destined);
    oracle_reboot(craft->oracle);
    for (Radio *radio = craft->radios; radio < craft->radios + craft->world->link_count; radio++)
        if (chance(craft->world, 0.5)) /* its message numbers start again too */
            open_adapter(radio, &radio->front_end, SATRUN_FRONT_END);
}

void craft_forget(Craft *craft)
{
    oracle_forget(craft->oracle);
    for (Radio *radio = craft->radios; radio < craft->radios + craft->world->link_count; radio++)
        open_adapter(radio, &radio->ground, SATRUN_GROUND);
}

void craft_start(Craft *craft)
{
    World *world = craft->world;
    craft->oracle = oracle_new(craft);
    for (int i = 0; i < world->link_count; i++) {
        craft->radios[i] = (Radio){.craft = craft, .index = i};
        open_adapter(&craft->radios[i], &craft->radios[i].front_end, SATRUN_FRONT_END);
    }
    craft_forget(craft);
    for (int i = 0; i < FAULTS; i++)
        craft->values[i] = craft->destined[i] = pick(world, i < STATES ? LOCKED_OUT : 1 << world->slots[i].bits);
    for (int packet = 0; packet < PERIODIC; packet++)
        virtual_ground_cue(craft->seat, time_below(world, world->periods[packet]), tick, BYTES_OF(packet));
}

void craft_clear(Craft *craft)
{
    for (Radio *radio = craft->radios; radio < craft->radios + craft->world->link_count; radio++) {
        adapter_free(radio->front_end);
        adapter_free(radio->ground);
    }
    oracle_free(craft->oracle);
}
