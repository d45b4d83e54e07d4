/* Packets that come in on a satellite's port, with its ids and its identity, and are not its live telemetry: playback
 * from its own host, or a neighbour on another. They are as misleading as can be: they show every command working. */
#include "random_run.h"

#include <string.h>

static void send_other(RandomSatellite *sat, int packet)
{
    OtherStream *other = &sat->other;
    Stamp stamp = {.made = now_in(sat->run), .foreign = true};
    memcpy(stamp.values, other->values, sizeof stamp.values);
    if (stamp.made < other->until)
        random_link_send(&sat->links[other->link], packet, &stamp, other->sender, ++other->count);
}

static void tick(VirtualWorker *worker, Bytes data)
{
    RandomSatellite *sat = worker->context;
    int packet = *(const int *)data.data;
    send_other(sat, packet);
    if (now_in(sat->run) < sat->other.until)
        virtual_ground_schedule(worker, sat->run->periods[packet] / sat->other.speed, tick, data);
}

void other_stream_start(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    RandomSatellite *sat = worker->context;
    RandomRun *run = sat->run;
    OtherStream *other = &sat->other;
    if (now_in(run) < other->until + NANOS_PER_SECOND)
        return;
    bool is_playback = chance(run, 0.5);
    *other = (OtherStream){.link = pick(run, run->link_count),
                           .sender = is_playback ? OWN_HOST : OTHER_HOST,
                           .speed = is_playback && chance(run, 0.5) ? 2 + pick(run, 4) : 1,
                           .until = now_in(run) + time_below(run, 10 * NANOS_PER_SECOND)};
    /* From earlier in this run or from another day; or, for a neighbour, switched on at the same time. */
    uint32_t live = sat->links[other->link].count;
    other->count = chance(run, 0.5) ? g_rand_int(run->random) / 2
                   : is_playback    ? (uint32_t)pick(run, 1 + live / 2)
                                    : live;
    *(is_playback ? &run->totals->playbacks : &run->totals->neighbours) += 1;
    for (int slot = 0; slot < CODE; slot++)
        other->values[slot] = pick(run, slot < STATES ? STATE_VALUES : slot == FAULTS ? 2 : 1 << run->slots[slot].bits);
    oracle_other_stream(sat->oracle, other->link);
    for (int packet = 0; packet < PERIODIC; packet++)
        virtual_ground_schedule(sat->worker, time_below(run, run->periods[packet]), tick, BYTES_OF(packet));
}

static void add(RandomSatellite *sat, int slot, int amount)
{
    sat->other.values[slot] = (sat->other.values[slot] + amount) % (1 << sat->run->slots[slot].bits);
}

void other_stream_show(RandomSatellite *sat, const CommandTruth *command, int state)
{
    int *values = sat->other.values;
    memcpy(values, sat->final_values, sizeof sat->final_values);
    add(sat, ACCEPTED, 1);
    if (command->counter != NO_SLOT)
        add(sat, command->counter, command->amount);
    if (command->state != NO_SLOT)
        values[command->state] = state;
    values[CODE] = (int)(command - sat->run->commands);
    values[SEQUENCE] = (int)(sat->worker->sequence & 0xFFFF);
    if (command->reports)
        send_other(sat, EVENTS);
}
