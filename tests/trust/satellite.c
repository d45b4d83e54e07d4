/* Half of a link's lag is for a command to take effect, and half for a packet to arrive. */
#include "random_run.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <string.h>

enum { MOST_PACKET_SIZE = 600, CHANNEL = 0 };
/* Places in a frame. */
enum { MESSAGE_NUMBER = 8, CRC = 518 };
/* Before this, a count that starts again can look like the next one, after some lost or late packets. */
#define COUNTS_ARE_HIGH (3 * NANOS_PER_SECOND)

typedef struct {
    int link;
    bool is_last, foreign;
    Sender sender;
    uint8_t bytes[520];
} Datagram;

typedef struct {
    int boots, slot, value, sequence;
} Effect;

static void take_message(void *context, const SatrunMessage *message)
{
    const RandomLink *path = context;
    Stamp stamp;
    memcpy(&stamp, message->data.data + message->data.size - sizeof stamp, sizeof stamp);
    oracle_packet(path->sat->oracle, path->index, (int)message->id, &stamp, message->time);
    runner_packet(path->sat->worker->runner, path->index, message->id, (Bytes){message->data.data, message->data.size},
                  message->time);
}

static void take_loss(void *context, G_GNUC_UNUSED uint32_t satellite)
{
    const RandomLink *path = context;
    runner_loss(path->sat->worker->runner, path->index, now_in(path->sat->run));
}

static void take_stream(void *context, G_GNUC_UNUSED uint32_t satellite, uint32_t id, StreamChange change, Nanos at)
{
    const RandomLink *path = context;
    if (change == STREAM_RESTARTED)
        oracle_restart_told(path->sat->oracle, path->index);
    runner_stream(path->sat->worker->runner, path->index, id, change, at);
}

static void open_adapter(RandomLink *path, Adapter **adapter, uint32_t role)
{
    const PluginUse *use = path->sat->worker->satellite->links[path->index].adapter;
    g_clear_pointer(adapter, adapter_free);
    *adapter =
        adapter_open(use, role, &(AdapterEvents){take_message, .lost = take_loss, .stream = take_stream}, path, NULL);
    g_assert_true(*adapter && adapter_add(*adapter, use, CHANNEL, CHANNEL, NULL));
}

static void schedule_adapter(RandomLink *path);

/* The adapter holds packets back while it cannot tell their stream. */
static void wake_adapter(VirtualWorker *worker, Bytes link)
{
    RandomSatellite *sat = worker->context;
    RandomLink *path = &sat->links[*(const int *)link.data];
    if (adapter_next_tick(path->ground) <= now_in(sat->run))
        g_assert_true(adapter_tick(path->ground, now_in(sat->run), NULL));
    schedule_adapter(path);
}

static void schedule_adapter(RandomLink *path)
{
    Nanos due = adapter_next_tick(path->ground), now = now_in(path->sat->run);
    if (due == NANOS_NEVER || (path->wakes > now && path->wakes <= due))
        return;
    path->wakes = MAX(due, now + 1);
    virtual_ground_schedule(path->sat->worker, path->wakes - now, wake_adapter, BYTES_OF(path->index));
}

static void take_datagram(VirtualWorker *worker, Bytes data)
{
    const Datagram *datagram = (const Datagram *)data.data;
    RandomSatellite *sat = worker->context;
    if (datagram->is_last)
        oracle_arrival(sat->oracle, datagram->link, datagram->foreign);
    g_assert_true(adapter_receive_from(sat->links[datagram->link].ground, CHANNEL, datagram->sender, true,
                                       BYTES_OF(datagram->bytes), now_in(sat->run), NULL));
    schedule_adapter(&sat->links[datagram->link]);
}

static void send_frame(const RandomLink *path, Datagram datagram, const uint8_t *frame, uint32_t count)
{
    RandomRun *run = path->sat->run;
    Nanos longest = run->lags[path->index] / 2;
    memcpy(datagram.bytes, frame, sizeof datagram.bytes);
    satrun_put_be(datagram.bytes + MESSAGE_NUMBER, 4, count);
    satrun_put_be(datagram.bytes + CRC, 2, satrun_crc16(datagram.bytes, CRC));
    for (int copies = chance(run, run->loss) ? 0 : 1 + chance(run, run->loss); copies > 0; copies--)
        virtual_ground_schedule(path->sat->worker, run->loss ? time_below(run, longest) : longest - 1, take_datagram,
                                BYTES_OF(datagram));
}

void random_link_send(RandomLink *path, int packet, const Stamp *stamp, Sender sender, uint32_t count)
{
    const RandomRun *run = path->sat->run;
    uint8_t bytes[MOST_PACKET_SIZE] = {0}, *field = bytes + run->padding[packet];
    for (int i = 0; i < SLOTS; i++, field += 2) {
        field[!run->slots[i].little_endian] = stamp->values[i] & 0xFF;
        field[run->slots[i].little_endian] = stamp->values[i] >> 8;
    }
    memcpy(field, stamp, sizeof *stamp);
    SatrunMessage message = {.kind = SATRUN_TELEMETRY, .id = packet, .data = {bytes, field - bytes + sizeof *stamp}};
    Frames frames;
    g_assert_true(adapter_encode(path->front_end, &message, &frames, NULL));
    for (size_t i = 0; i < frames.count; i++)
        send_frame(path, (Datagram){path->index, i + 1 == frames.count, stamp->foreign, .sender = sender},
                   frames.bytes.data + i * frames.sizes[0], count);
}

static void send_packet(RandomSatellite *sat, int packet)
{
    Stamp stamp = {.made = now_in(sat->run)};
    memcpy(stamp.values, sat->values, sizeof stamp.values);
    for (RandomLink *path = sat->links; path < sat->links + sat->run->link_count; path++) {
        path->count++;
        if (stamp.made >= path->silent_until)
            random_link_send(path, packet, &stamp, OWN_HOST, path->count);
    }
}

static void tick(VirtualWorker *worker, Bytes data)
{
    RandomSatellite *sat = worker->context;
    int packet = *(const int *)data.data;
    send_packet(sat, packet);
    virtual_ground_schedule(worker, sat->run->periods[packet], tick, data);
}

static void take_effect(VirtualWorker *worker, Bytes data)
{
    RandomSatellite *sat = worker->context;
    const Effect *effect = (const Effect *)data.data;
    if (effect->boots != sat->boots)
        return;
    sat->values[effect->slot] = effect->value;
    if (effect->slot == CODE) {
        sat->values[SEQUENCE] = effect->sequence;
        send_packet(sat, EVENTS);
    }
}

/* The changes of one slot keep their order. */
static void change(RandomSatellite *sat, int slot, int value, Nanos delay, bool by_command)
{
    Nanos now = now_in(sat->run);
    Effect effect = {sat->boots, slot, value % (1 << sat->run->slots[slot].bits),
                     by_command ? sat->worker->sequence & 0xFFFF : 0};
    sat->changed[slot] = MAX(sat->changed[slot], now + delay);
    if (slot == CODE || effect.value != sat->final_values[slot])
        oracle_change(sat->oracle, slot, sat->changed[slot], by_command);
    sat->final_values[slot] = effect.value;
    virtual_ground_schedule(sat->worker, sat->changed[slot] - now, take_effect, BYTES_OF(effect));
}

static void change_soon(RandomSatellite *sat, int slot, int value)
{
    change(sat, slot, value, time_below(sat->run, sat->run->least_lag / 2), true);
}

/* One value at a time. */
static void ramp(RandomSatellite *sat, int slot, int to)
{
    int from = sat->final_values[slot], steps = ABS(to - from);
    Nanos lasts = time_below(sat->run, sat->run->least_lag / 2);
    sat->run->totals->ramps += steps > 1;
    for (int step = 1; step <= steps; step++)
        change(sat, slot, to > from ? from + step : from - step, lasts * step / steps, true);
}

static bool can_short(const CommandTruth *command)
{
    return command->declared == DECLARED_BETWEEN && command->value < STATE_VALUES - 1;
}

static int state_after(const RandomSatellite *sat, const CommandTruth *command, Bytes data)
{
    return command->declared == DECLARED_CHANGED && command->state != NO_SLOT
               ? (sat->final_values[command->state] + 1) % STATE_VALUES
           : command->declared == DECLARED_ARGUMENT ? data.data[0]
                                                    : command->value;
}

static void carry_out(RandomSatellite *sat, const CommandTruth *command, Bytes data, CommandOutcome outcome)
{
    RandomRun *run = sat->run;
    if (outcome == OUTCOME_HARMS && chance(run, 0.5)) {
        change(sat, CODE, REJECTION, 0, false);
    } else if (outcome == OUTCOME_HARMS) {
        change(sat, FAULTS, 1, 0, false);
        change(sat, FAULTS, 0, time_below(run, run->periods[0]), false);
    }
    change_soon(sat, ACCEPTED, sat->final_values[ACCEPTED] + 1);
    if (outcome == OUTCOME_SHORTS)
        ramp(sat, command->state, sat->final_values[command->state] < command->value ? STATE_VALUES - 1 : 0);
    else if (is_measured(command))
        ramp(sat, command->state, command->value);
    else if (command->state != NO_SLOT)
        change_soon(sat, command->state, state_after(sat, command, data));
    if (command->counter != NO_SLOT && outcome != OUTCOME_UNCOUNTED)
        change_soon(sat, command->counter, sat->final_values[command->counter] + command->amount);
    if (command->reports)
        change_soon(sat, CODE, (int)(command - run->commands));
}

void random_satellite_take_command(VirtualWorker *worker, int link, uint32_t id, Bytes data)
{
    RandomSatellite *sat = worker->context;
    RandomRun *run = sat->run;
    CommandOutcome outcome = !chance(run, run->trouble) ? OUTCOME_WORKS
                             : chance(run, 0.6)         ? OUTCOME_NO_EFFECT
                                                        : pick(run, OUTCOME_COUNT);
    if (outcome == OUTCOME_SHORTS && !can_short(&run->commands[id]))
        outcome = OUTCOME_WORKS;
    else if (can_short(&run->commands[id]) && chance(run, run->trouble))
        outcome = OUTCOME_SHORTS;
    oracle_command(sat->oracle, &run->commands[id], outcome);
    other_stream_show(sat, &run->commands[id], state_after(sat, &run->commands[id], data));
    if (outcome != OUTCOME_NO_EFFECT && outcome != OUTCOME_REFUSED)
        carry_out(sat, &run->commands[id], data, outcome);
    if (outcome != OUTCOME_UNANSWERED)
        virtual_ground_reply(worker, 1 + time_below(run, chance(run, 0.8) ? NANOS_PER_MILLI : run->lags[link]), link,
                             outcome == OUTCOME_REFUSED ? DELIVERY_REFUSED : DELIVERY_ACCEPTED);
}

void random_satellite_reboot(RandomSatellite *sat)
{
    sat->boots++;
    memset(sat->values, 0, sizeof sat->values);
    memset(sat->final_values, 0, sizeof sat->final_values);
    sat->run->totals->reboots++;
    for (RandomLink *path = sat->links; path < sat->links + sat->run->link_count; path++) {
        bool counts_again = chance(sat->run, 0.8);
        oracle_reboot(sat->oracle, path->index,
                      counts_again && now_in(sat->run) - path->counts_began > COUNTS_ARE_HIGH);
        if (counts_again) {
            path->count = 0;
            path->counts_began = now_in(sat->run);
        }
    }
}

void random_satellite_forget(RandomSatellite *sat)
{
    oracle_forget(sat->oracle);
    safing_oracle_forget(sat->safing);
    for (RandomLink *path = sat->links; path < sat->links + sat->run->link_count; path++) {
        open_adapter(path, &path->ground, SATRUN_GROUND);
        adapter_choose_sender(path->ground, 0,
                              (SenderChoice){sat->run->names_sender ? OWN_HOST : SENDER_UNKNOWN, OWN_HOST});
    }
}

void random_satellite_start(RandomSatellite *sat)
{
    RandomRun *run = sat->run;
    sat->oracle = oracle_new(sat);
    sat->safing = safing_oracle_new(sat);
    for (int i = 0; i < run->link_count; i++) {
        sat->links[i] = (RandomLink){.sat = sat, .index = i, .counts_began = now_in(run)};
        open_adapter(&sat->links[i], &sat->links[i].front_end, SATRUN_FRONT_END);
    }
    random_satellite_forget(sat);
    for (int i = 0; i < FAULTS; i++)
        sat->values[i] = sat->final_values[i] = pick(run, i < STATES ? LOCKED_OUT : 1 << run->slots[i].bits);
    for (int packet = 0; packet < PERIODIC; packet++)
        virtual_ground_schedule(sat->worker, time_below(run, run->periods[packet]), tick, BYTES_OF(packet));
}

void random_satellite_clear(RandomSatellite *sat)
{
    for (RandomLink *path = sat->links; path < sat->links + sat->run->link_count; path++) {
        adapter_free(path->front_end);
        adapter_free(path->ground);
    }
    oracle_free(sat->oracle);
    safing_oracle_free(sat->safing);
}
