/* Made-up senders against the filter. Each packet says which sender made it, so the test knows what may pass. */
#include "plugin/stream_filter.h"
#include "support/suite.h"

#include <stdio.h>

enum { SEEDS = 300, OURS = 1, NEIGHBOUR, THIRD };
#define MS NANOS_PER_MILLI

typedef enum { LIVE, FOREIGN, REBOOTED, ORIGINS } Origin;

typedef struct {
    Nanos time;
    Sender sender;
    uint64_t count;
    uint32_t id;
    struct {
        uint32_t origin, serial;
    } data;
} Arrival;

typedef struct {
    GRand *random;
    GArray *arrivals;
    unsigned bits, serial;
    SenderChoice choice;

    Nanos now, first_passed[ORIGINS], longest_wait, last_wait;
    unsigned sent[ORIGINS], passed[ORIGINS], told[STREAM_RESTARTED + 1];
    unsigned untold, while_unclear, out_of_order, newest_serial[8];
    unsigned unclear; /* a bit for each id */
    StreamCounters counters;
} World;

typedef struct {
    Origin origin;
    Sender sender;
    uint32_t id;
    Nanos start, period;
    uint64_t count;
    unsigned step, more_step, packets; /* each step is up to `more_step` wider */
    double loss, copies, overtaken;
} Source;

static int pick(World *world, int least, int most)
{
    return g_rand_int_range(world->random, least, most + 1);
}

static bool chance(World *world, double share)
{
    return g_rand_double(world->random) < share;
}

static World world_new(unsigned seed)
{
    World world = {g_rand_new_with_seed(seed), g_array_new(FALSE, FALSE, sizeof(Arrival)), .choice = {0, OURS}};
    world.bits = seed % 2 ? 14 : 32;
    return world;
}

static void world_clear(World *world)
{
    g_rand_free(world->random);
    g_array_unref(world->arrivals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

/* Returns the count that would come next. */
static uint64_t add(World *world, Source source)
{
    for (unsigned i = 0; i < source.packets; i++, source.count += source.step + pick(world, 0, (int)source.more_step)) {
        Nanos time = source.start + i * source.period + source.period * pick(world, 0, 10) / 100;
        Arrival arrival = {time, source.sender, source.count, source.id, {source.origin, ++world->serial}};
        if (i > 4 && chance(world, source.loss))
            continue;
        if (i > 4 && chance(world, source.overtaken))
            arrival.time += source.period * pick(world, 12, 25) / 10;
        else
            world->sent[source.origin]++;
        g_array_append_val(world->arrivals, arrival);
        arrival.time += source.period * pick(world, 0, 40) / 10 + 1;
        if (i > 4 && chance(world, source.copies))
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

static void play(World *world)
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

#define HOLDS(condition) holds(world, seed, condition, #condition)

static void holds(World world, unsigned seed, bool condition, const char *text)
{
    if (!condition)
        printf("seed %u: %s; live %u/%u foreign %u/%u rebooted %u/%u; other %u unclear %u clear %u restarted %u\n",
               seed, text, world.passed[LIVE], world.sent[LIVE], world.passed[FOREIGN], world.sent[FOREIGN],
               world.passed[REBOOTED], world.sent[REBOOTED], world.told[0], world.told[1], world.told[2],
               world.told[3]);
    CU_ASSERT(condition);
}

static bool is_quiet(const World *world)
{
    return !world->told[STREAM_OTHER] && !world->told[STREAM_UNCLEAR] && !world->told[STREAM_RESTARTED];
}

static Source live_source(World *world)
{
    static const int PERIODS_MS[] = {25, 50, 100, 1000, 4000};
    return (Source){
        LIVE,      OURS,          .period = PERIODS_MS[pick(world, 0, 4)] * MS, .count = pick(world, 300, 9000),
        .step = 1, .packets = 100};
}

static void a_healthy_stream_passes_whole(void)
{
    static const unsigned STEPS[][2] = {{1, 0}, {1, 0}, {2, 0}, {10, 0}, {500, 0}, {0, 0}, {1, 5}, {20, 100}};
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = live_source(&world);
        int kind = pick(&world, 0, G_N_ELEMENTS(STEPS) - 1);
        live.step = STEPS[kind][0];
        live.more_step = STEPS[kind][1];
        live.count = chance(&world, 0.5) ? live.count : -(uint64_t)pick(&world, 0, 50) * live.step;
        live.period = chance(&world, 0.1) ? 30000 * MS : live.period;
        live.loss = chance(&world, 0.5) ? 0.15 : 0;
        live.copies = live.step && live.period < 5000 * MS && chance(&world, 0.5) ? 0.15 : 0;
        live.overtaken = live.step && live.period < 5000 * MS && chance(&world, 0.5) ? 0.1 : 0;
        live.sender = chance(&world, 0.5) ? OURS : THIRD;
        add(&world, live);
        play(&world);
        HOLDS(is_quiet(&world) && !world.out_of_order);
        /* Out of order, a packet that waits after a wide step can be overtaken. */
        HOLDS(world.passed[LIVE] + (!live.overtaken ? 0 : live.more_step ? 15 : 3) >= world.sent[LIVE]);
        if (live.sender == OURS && live.step == 1 && !live.more_step && !live.loss && !live.overtaken)
            HOLDS(world.longest_wait == 0);
    }
}

/* The count goes round in less time than it takes to see that the live stream has stopped. */
static void a_fast_stream_loses_only_what_did_not_come(void)
{
    for (unsigned seed = 1; seed < 40; seed += 2) {
        g_auto(World) world = world_new(seed);
        Source live = {LIVE, OURS, .period = 1000 * (Nanos)(seed % 4 == 1 ? 4 : 40), .step = 1};
        for (int i = 0; i < 5; i++) {
            live.packets = pick(&world, i ? 200 : 2000, 20000);
            unsigned lost = pick(&world, 3, seed % 8 < 4 ? 60 : 3000);
            live.count = add(&world, live) + lost;
            live.start += (live.packets + lost) * live.period;
        }
        play(&world);
        HOLDS(is_quiet(&world) && !world.out_of_order && world.passed[LIVE] == world.sent[LIVE]);
    }
}

static void one_count_may_serve_all_ids(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source packet = {LIVE, OURS, .count = -(uint64_t)pick(&world, 0, 3000), .packets = 1};
        for (int i = 0; i < 2000; i++, packet.count++, packet.start += pick(&world, 1, 20) * MS) {
            packet.id = chance(&world, 0.005) ? 3 : i % 3;
            add(&world, packet);
        }
        play(&world);
        HOLDS(is_quiet(&world) && world.passed[LIVE] == world.sent[LIVE] && world.longest_wait < 250 * MS);
    }
}

static void a_shared_count_is_learnt_though_the_first_packets_were_held(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source packet = {LIVE, NEIGHBOUR, .count = 1, .packets = 1};
        for (int round = 0; round < 5; round++)
            for (packet.id = 0; packet.id < (round == 3 ? 5 : 4); packet.id++, packet.count++) {
                packet.start = round * 99 * MS + packet.id;
                add(&world, packet);
            }
        play(&world);
        HOLDS(world.passed[LIVE] == world.sent[LIVE] && world.last_wait == 0);
    }
}

static void a_late_copy_is_dropped_though_it_follows_another_ids_count(void)
{
    for (unsigned seed = 0; seed < 2; seed++) {
        g_auto(World) world = world_new(seed);
        Source packet = {LIVE, OURS, .count = 100, .packets = 1};
        for (int i = 0; i < 33; i++, packet.count++) {
            packet.id = i > 30 ? 3 : i % 3;
            packet.start = (i == 30 ? 325 : 10 * i) * MS;
            add(&world, packet);
        }
        Arrival copy = g_array_index(world.arrivals, Arrival, 31);
        copy.time = 326 * MS;
        g_array_append_val(world.arrivals, copy);
        play(&world);
        HOLDS(world.passed[LIVE] == world.sent[LIVE] && world.counters.late_copies == 1);
    }
}

static Source playback_for(World *world, const Source *live, int after)
{
    static const int OFFSETS[] = {-3000, -250, -40, -3, -1, 3, 10, 40, 3000};
    return (Source){FOREIGN,
                    OURS,
                    .start = after * live->period + live->period * pick(world, 15, 35) / 100,
                    .period = live->period / (chance(world, 0.5) ? 1 : pick(world, 2, 20)),
                    .count = live->count + after + OFFSETS[pick(world, 0, G_N_ELEMENTS(OFFSETS) - 1)],
                    .step = 1,
                    .packets = pick(world, 20, 60)};
}

/* Three periodic ids, and now and then a fourth, with one count. Returns the count that would come next. */
static uint64_t add_with_shared_count(World *world, Source source)
{
    Source packet = source;
    packet.packets = 1;
    for (unsigned i = 0; i < source.packets; i++, packet.count++, packet.start += source.period) {
        packet.id = chance(world, 0.03) ? 3 : i % 3;
        add(world, packet);
    }
    return packet.count;
}

static void playback_under_a_shared_count_is_set_aside_for_rare_ids_too(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 5000, .packets = 1000});
        add_with_shared_count(&world,
                              (Source){FOREIGN, OURS, .start = 2010 * MS, .period = 40 * MS / pick(&world, 1, 5),
                                       .count = seed % 4 < 2 ? 1 : 9000, .packets = 700});
        play(&world);
        HOLDS(world.passed[LIVE] == world.sent[LIVE] && !world.told[STREAM_UNCLEAR] && !world.told[STREAM_RESTARTED]);
        HOLDS(world.passed[FOREIGN] <= 1); /* the very first, if its id is new: it may have a count of its own */
    }
}

static void playback_does_not_become_live_by_outlasting_a_restart(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 5000, .packets = 600});
        add_with_shared_count(
            &world, (Source){FOREIGN, OURS, .start = 18010 * MS, .period = 40 * MS, .count = 9000, .packets = 400});
        add_with_shared_count(
            &world, (Source){REBOOTED, OURS, .start = 24000 * MS, .period = 40 * MS, .count = 1, .packets = 20});
        play(&world);
        HOLDS(world.passed[FOREIGN] <= 1); /* as above */
    }
}

static void playback_that_overtakes_a_shared_count_is_unclear_until_it_ends(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 5000, .packets = 1000});
        add_with_shared_count(
            &world, (Source){FOREIGN, OURS, .start = 10010 * MS, .period = 10 * MS, .count = 5000, .packets = 700});
        play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] && !world.unclear && !world.passed[FOREIGN] && world.passed[LIVE] > 800);
    }
}

static void an_id_may_have_its_own_count_beside_a_shared_one(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 1, .packets = 1000});
        add(&world, (Source){LIVE, OURS, 4, .start = pick(&world, 0, 3000) * MS, .period = pick(&world, 100, 2000) * MS,
                             .count = pick(&world, 1, seed % 4 < 2 ? 20 : 500), .step = 1, .packets = 20});
        play(&world);
        HOLDS(is_quiet(&world) && world.passed[LIVE] == world.sent[LIVE]);
    }
}

static void counts_that_ids_have_for_themselves_are_not_taken_for_a_shared_one(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        for (uint32_t id = 0; id < 8; id++)
            add(&world,
                (Source){LIVE, OURS, id, .start = id * MS, .period = (seed % 3 ? 100 : pick(&world, 50, 400)) * MS,
                         .count = seed % 5 ? (uint32_t)pick(&world, 1, 40) : id, .step = 1, .packets = 100});
        play(&world);
        HOLDS(is_quiet(&world) && world.passed[LIVE] == world.sent[LIVE]);
    }
}

static void a_stream_that_goes_on_after_a_dropout_undoes_the_takeover_by_playback(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        add(&world, (Source){LIVE, OURS, .period = 100 * MS, .count = 5000, .step = 1, .packets = 50});
        add(&world,
            (Source){FOREIGN, OURS, .start = 6050 * MS, .period = 100 * MS, .count = 1000, .step = 1, .packets = 100});
        add(&world,
            (Source){LIVE, OURS, .start = 8000 * MS, .period = 100 * MS, .count = 5080, .step = 1, .packets = 200});
        play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] && !world.unclear && world.passed[FOREIGN] < 25 && world.passed[LIVE] > 140);
    }
}

static void playback_that_begins_with_a_restart_is_unclear(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        add(&world, (Source){LIVE, OURS, .period = 100 * MS, .count = 5000, .step = 1, .packets = 50});
        add(&world,
            (Source){FOREIGN, OURS, .start = 4930 * MS, .period = 25 * MS, .count = 1000, .step = 1, .packets = 200});
        add(&world,
            (Source){REBOOTED, OURS, .start = 4950 * MS, .period = 100 * MS, .count = 3000, .step = 1, .packets = 200});
        play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] && !world.unclear && world.passed[FOREIGN] < 25 &&
              world.passed[REBOOTED] > 100);
    }
}

static void playback_is_set_aside(void)
{
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = live_source(&world), playback = playback_for(&world, &live, pick(&world, 5, 20));
        add(&world, live);
        add(&world, playback);
        play(&world);
        HOLDS(!world.passed[FOREIGN] && !world.told[STREAM_RESTARTED] && !world.unclear);
        /* Where fast playback passes the live count, a few live packets cannot be told from it. */
        HOLDS(world.passed[LIVE] + (playback.period < live.period ? 6 : 0) >= world.sent[LIVE]);
        HOLDS(world.told[STREAM_OTHER] == 1 || playback.count < live.count);
    }
}

static void streams_that_are_both_there_from_the_start_are_unclear(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = live_source(&world), playback = live;
        live.start = live.period * pick(&world, 20, 80) / 100;
        playback.origin = FOREIGN;
        playback.period /= pick(&world, 1, 5);
        playback.count += chance(&world, 0.5) ? 2000 : -250;
        playback.packets = 20 * live.period / playback.period;
        add(&world, live);
        add(&world, playback);
        play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] == 1 && !world.unclear && world.passed[LIVE] > 60);
        HOLDS(world.passed[FOREIGN] <= 2 * live.period / playback.period);
    }
}

static void playback_never_takes_over_from_a_live_stream(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = live_source(&world), playback = playback_for(&world, &live, 10);
        playback.count = live.count + 5000;
        playback.period = live.period;
        playback.packets = 600;
        add(&world, live);
        add(&world, playback);
        play(&world);
        HOLDS(!world.passed[FOREIGN] && world.passed[LIVE] == world.sent[LIVE] && world.unclear);
    }
}

static void the_commands_host_wins_and_from_decides(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = live_source(&world);
        live.period = MIN(live.period, 1000 * MS);
        Source neighbour = live;
        live.start = live.period * pick(&world, 0, 90) / 100;
        neighbour.origin = FOREIGN;
        neighbour.sender = NEIGHBOUR;
        neighbour.count += pick(&world, -1, 1);
        neighbour.packets = 150;
        world.bits = seed % 3 ? world.bits : 0;
        world.choice = seed % 4 ? world.choice : (SenderChoice){OURS, NEIGHBOUR};
        add(&world, live);
        add(&world, neighbour);
        play(&world);
        HOLDS(!world.passed[FOREIGN] && world.passed[LIVE] == world.sent[LIVE] && !world.longest_wait);
        HOLDS(world.told[STREAM_OTHER] == 1 && !world.told[STREAM_RESTARTED]);
    }
}

static void two_hosts_that_get_no_commands_are_unclear(void)
{
    g_auto(World) world = world_new(1);
    add(&world, (Source){LIVE, THIRD, .period = 100 * MS, .step = 1, .packets = 50});
    add(&world, (Source){FOREIGN, NEIGHBOUR, .start = 30 * MS, .period = 100 * MS, .step = 1, .packets = 50});
    play(&world);
    CU_ASSERT(world.unclear && !world.passed[LIVE] && !world.passed[FOREIGN]);
}

static void a_restart_is_told_and_followed_within_three_packets(void)
{
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = live_source(&world);
        live.packets = pick(&world, 4, 40);
        live.count = chance(&world, 0.3) ? 0 : live.count;
        live.step = chance(&world, 0.3) ? 4 : 1;
        Source rebooted = live;
        rebooted.origin = REBOOTED;
        rebooted.start = live.packets * live.period + (chance(&world, 0.5) ? 0 : pick(&world, 0, 30000) * MS);
        rebooted.count = pick(&world, 0, 1);
        rebooted.sender = chance(&world, 0.2) ? THIRD : OURS;
        add(&world, live);
        add(&world, rebooted);
        play(&world);
        HOLDS(world.told[STREAM_RESTARTED] == 1 && world.passed[REBOOTED] == world.sent[REBOOTED]);
        HOLDS(world.first_passed[REBOOTED] <= rebooted.start + live.period * 21 / 10 && !world.told[STREAM_OTHER]);
    }
}

static void slow_and_new_ids_do_not_show_a_restart_again(void)
{
    g_auto(World) world = world_new(1);
    add(&world, (Source){LIVE, OURS, 0, 0, 100 * MS, 700, 1, .packets = 100});
    add(&world, (Source){LIVE, OURS, 1, 0, 3000 * MS, 40, 1, .packets = 4});
    add(&world, (Source){REBOOTED, OURS, 0, 10000 * MS, 100 * MS, 0, 1, .packets = 100});
    add(&world, (Source){REBOOTED, OURS, 1, 13000 * MS, 3000 * MS, 0, 1, .packets = 1});
    add(&world, (Source){REBOOTED, OURS, 2, 10020 * MS, 0, 0, 1, .packets = 1});
    play(&world);
    CU_ASSERT(world.told[STREAM_RESTARTED] == 2 && world.passed[REBOOTED] == 102 && world.longest_wait < 300 * MS);
}

static void a_front_ends_new_numbers_are_one_restart(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed += 2) {
        g_auto(World) world = world_new(seed);
        Source packet = {LIVE, OURS, .count = 70000, .packets = 1};
        for (int i = 0, change = pick(&world, 200, 300); i < 600; i++, packet.count++, packet.start += 50 * MS) {
            if (i == change) {
                packet.origin = REBOOTED;
                packet.count = seed % 4 ? 1 : packet.count - pick(&world, 50, 400);
            }
            packet.id = i % 40 == 7 ? 2 : i % 2;
            add(&world, packet);
        }
        play(&world);
        /* Numbers just behind the old ones look overtaken until the old stream is overdue. */
        HOLDS(world.told[STREAM_RESTARTED] == 3 && world.passed[REBOOTED] + (seed % 4 ? 0 : 6) >= world.sent[REBOOTED]);
    }
}

SUITE(TEST(a_late_copy_is_dropped_though_it_follows_another_ids_count),
      TEST(playback_under_a_shared_count_is_set_aside_for_rare_ids_too),
      TEST(playback_does_not_become_live_by_outlasting_a_restart),
      TEST(playback_that_overtakes_a_shared_count_is_unclear_until_it_ends),
      TEST(an_id_may_have_its_own_count_beside_a_shared_one),
      TEST(counts_that_ids_have_for_themselves_are_not_taken_for_a_shared_one),
      TEST(a_stream_that_goes_on_after_a_dropout_undoes_the_takeover_by_playback),
      TEST(playback_that_begins_with_a_restart_is_unclear),
      TEST(a_shared_count_is_learnt_though_the_first_packets_were_held), TEST(a_front_ends_new_numbers_are_one_restart),
      TEST(a_healthy_stream_passes_whole), TEST(a_fast_stream_loses_only_what_did_not_come),
      TEST(one_count_may_serve_all_ids), TEST(playback_is_set_aside),
      TEST(streams_that_are_both_there_from_the_start_are_unclear), TEST(playback_never_takes_over_from_a_live_stream),
      TEST(the_commands_host_wins_and_from_decides), TEST(two_hosts_that_get_no_commands_are_unclear),
      TEST(a_restart_is_told_and_followed_within_three_packets), TEST(slow_and_new_ids_do_not_show_a_restart_again))
