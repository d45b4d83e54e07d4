#include "support/made_up_senders.h"

#include <stdio.h>

int world_pick(World *world, int least, int most)
{
    return g_rand_int_range(world->random, least, most + 1);
}

bool world_chance(World *world, double share)
{
    return g_rand_double(world->random) < share;
}

World world_new(unsigned seed)
{
    World world = {g_rand_new_with_seed(seed), g_array_new(FALSE, FALSE, sizeof(Arrival)), .choice = {0, OURS}};
    world.bits = seed % 2 ? 14 : 32;
    return world;
}

void world_clear(World *world)
{
    g_rand_free(world->random);
    g_array_unref(world->arrivals);
}

uint64_t world_add(World *world, Source source)
{
    for (unsigned i = 0; i < source.packets;
         i++, source.count += source.step + world_pick(world, 0, (int)source.more_step)) {
        Nanos time = source.start + i * source.period + source.period * world_pick(world, 0, 10) / 100;
        Arrival arrival = {time, source.sender, source.count, source.id, {source.origin, ++world->serial}};
        if (i > 4 && world_chance(world, source.loss))
            continue;
        if (i > 4 && world_chance(world, source.overtaken))
            arrival.time += source.period * world_pick(world, 12, 25) / 10;
        else
            world->sent[source.origin]++;
        g_array_append_val(world->arrivals, arrival);
        arrival.time += source.period * world_pick(world, 0, 40) / 10 + 1;
        if (i > 4 && world_chance(world, source.copies))
            g_array_append_val(world->arrivals, arrival);
    }
    return source.count;
}

static void on_message(void *context, const SatrunMessage *message)
{
    World *world = context;
    uint32_t data[2];
    memcpy(data, message->data.data, sizeof data);
    if (!world->passed[data[0]]++)
        world->first_passed[data[0]] = world->now;
    world->untold += data[0] == REBOOTED && !world->told[STREAM_RESTARTED];
    world->while_unclear += world->unclear >> message->id & 1;
    world->out_of_order += data[1] <= world->newest_serial[message->id];
    world->newest_serial[message->id] = data[1];
    world->last_wait = world->now - message->time;
    world->longest_wait = MAX(world->longest_wait, world->last_wait);
}

static void on_changed(void *context, G_GNUC_UNUSED uint32_t satellite, uint32_t id, StreamChange change,
                       G_GNUC_UNUSED Nanos at)
{
    World *world = context;
    world->told[change]++;
    if (change == STREAM_UNCLEAR || change == STREAM_CLEAR)
        world->unclear = (world->unclear & ~(1U << id)) | (unsigned)(change == STREAM_UNCLEAR) << id;
}

static void on_lost(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t satellite)
{
    CU_FAIL("nothing was dropped for lack of room");
}

static int by_time(const void *one, const void *other)
{
    Nanos a = ((const Arrival *)one)->time, b = ((const Arrival *)other)->time;
    return (a > b) - (a < b);
}

static void advance(World *world, StreamFilter *filter, Nanos until)
{
    while ((world->now = stream_filter_deadline(filter)) <= until)
        stream_filter_advance(filter, world->now);
    world->now = until;
}

void world_play(World *world)
{
    StreamFilter *filter = stream_filter_new(&(StreamFilterSetup){
        on_message, on_changed, on_lost, world, &world->counters, .stale_after = 10000 * MS, .lag = 2000 * MS});
    stream_filter_choose(filter, world->choice);
    g_array_sort(world->arrivals, by_time);
    for (guint i = 0; i < world->arrivals->len; i++) {
        const Arrival *arrival = &g_array_index(world->arrivals, Arrival, i);
        advance(world, filter, arrival->time);
        SatrunMessage message = {.id = arrival->id,
                                 .sequence = arrival->count,
                                 .time = arrival->time,
                                 .data = {(const uint8_t *)&arrival->data, sizeof arrival->data},
                                 .sequence_bits = world->bits};
        stream_filter_take(filter, &message, arrival->sender);
    }
    advance(world, filter, world->now + 60000 * MS);
    stream_filter_free(filter);
    CU_ASSERT_EQUAL(world->untold + world->while_unclear, 0);
}

void world_holds(World world, unsigned seed, bool condition, const char *text)
{
    if (!condition)
        printf("seed %u: %s; live %u/%u foreign %u/%u rebooted %u/%u; other %u unclear %u clear %u restarted %u\n",
               seed, text, world.passed[LIVE], world.sent[LIVE], world.passed[FOREIGN], world.sent[FOREIGN],
               world.passed[REBOOTED], world.sent[REBOOTED], world.told[0], world.told[1], world.told[2],
               world.told[3]);
    CU_ASSERT(condition);
}

bool world_is_quiet(const World *world)
{
    return !world->told[STREAM_OTHER] && !world->told[STREAM_UNCLEAR] && !world->told[STREAM_RESTARTED];
}

Source world_live_source(World *world)
{
    static const int PERIODS_MS[] = {25, 50, 100, 1000, 4000};
    return (Source){LIVE,
                    OURS,
                    .period = PERIODS_MS[world_pick(world, 0, 4)] * MS,
                    .count = world_pick(world, 300, 9000),
                    .step = 1,
                    .packets = 100};
}

uint64_t world_add_with_shared_count(World *world, Source source)
{
    Source packet = source;
    packet.packets = 1;
    for (unsigned i = 0; i < source.packets; i++, packet.count++, packet.start += source.period) {
        packet.id = world_chance(world, 0.03) ? 3 : i % 3;
        world_add(world, packet);
    }
    return packet.count;
}
