/* The stream filter lets a healthy satellite's packets through, however it counts them. */
#include "support/made_up_senders.h"

static void a_healthy_stream_passes_whole(void)
{
    static const unsigned STEPS[][2] = {{1, 0}, {1, 0}, {2, 0}, {10, 0}, {500, 0}, {0, 0}, {1, 5}, {20, 100}};
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = world_live_source(&world);
        int kind = world_pick(&world, 0, G_N_ELEMENTS(STEPS) - 1);
        live.step = STEPS[kind][0];
        live.more_step = STEPS[kind][1];
        live.count = world_chance(&world, 0.5) ? live.count : -(uint64_t)world_pick(&world, 0, 50) * live.step;
        live.period = world_chance(&world, 0.1) ? 30000 * MS : live.period;
        live.loss = world_chance(&world, 0.5) ? 0.15 : 0;
        live.copies = live.step && live.period < 5000 * MS && world_chance(&world, 0.5) ? 0.15 : 0;
        live.overtaken = live.step && live.period < 5000 * MS && world_chance(&world, 0.5) ? 0.1 : 0;
        live.sender = world_chance(&world, 0.5) ? OURS : THIRD;
        world_add(&world, live);
        world_play(&world);
        HOLDS(world_is_quiet(&world) && !world.out_of_order);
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
            live.packets = world_pick(&world, i ? 200 : 2000, 20000);
            unsigned lost = world_pick(&world, 3, seed % 8 < 4 ? 60 : 3000);
            live.count = world_add(&world, live) + lost;
            live.start += (live.packets + lost) * live.period;
        }
        world_play(&world);
        HOLDS(world_is_quiet(&world) && !world.out_of_order && world.passed[LIVE] == world.sent[LIVE]);
    }
}

static void one_count_may_serve_all_ids(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source packet = {LIVE, OURS, .count = -(uint64_t)world_pick(&world, 0, 3000), .packets = 1};
        for (int i = 0; i < 2000; i++, packet.count++, packet.start += world_pick(&world, 1, 20) * MS) {
            packet.id = world_chance(&world, 0.005) ? 3 : i % 3;
            world_add(&world, packet);
        }
        world_play(&world);
        HOLDS(world_is_quiet(&world) && world.passed[LIVE] == world.sent[LIVE] && world.longest_wait < 250 * MS);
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
                world_add(&world, packet);
            }
        world_play(&world);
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
            world_add(&world, packet);
        }
        Arrival copy = g_array_index(world.arrivals, Arrival, 31);
        copy.time = 326 * MS;
        g_array_append_val(world.arrivals, copy);
        world_play(&world);
        HOLDS(world.passed[LIVE] == world.sent[LIVE] && world.counters.late_copies == 1);
    }
}

static void an_id_may_have_its_own_count_beside_a_shared_one(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        world_add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 1, .packets = 1000});
        world_add(&world, (Source){LIVE, OURS, 4, .start = world_pick(&world, 0, 3000) * MS,
                                   .period = world_pick(&world, 100, 2000) * MS,
                                   .count = world_pick(&world, 1, seed % 4 < 2 ? 20 : 500), .step = 1, .packets = 20});
        world_play(&world);
        HOLDS(world_is_quiet(&world) && world.passed[LIVE] == world.sent[LIVE]);
    }
}

static void counts_that_ids_have_for_themselves_are_not_taken_for_a_shared_one(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        for (uint32_t id = 0; id < 8; id++)
            world_add(&world, (Source){LIVE, OURS, id, .start = id * MS,
                                       .period = (seed % 3 ? 100 : world_pick(&world, 50, 400)) * MS,
                                       .count = seed % 5 ? (uint32_t)world_pick(&world, 1, 40) : id, .step = 1,
                                       .packets = 100});
        world_play(&world);
        HOLDS(world_is_quiet(&world) && world.passed[LIVE] == world.sent[LIVE]);
    }
}

static void ignore_message(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const SatrunMessage *message)
{
}

static void count_whole(void *whole, G_GNUC_UNUSED uint32_t satellite, uint32_t id, StreamChange change,
                        G_GNUC_UNUSED Nanos at)
{
    ((unsigned *)whole)[id == STREAM_EVERY_ID] += change == STREAM_WHOLE;
}

static void the_highest_ids_count_does_not_speak_for_every_id(void)
{
    unsigned whole[2] = {0};
    StreamCounters counters = {0};
    StreamFilter *filter = stream_filter_new(
        &(StreamFilterSetup){ignore_message, count_whole, NULL, whole, &counters, .stale_after = 10000 * MS});
    for (int turn = 1; turn <= 10; turn++) {
        SatrunMessage message = {.id = UINT32_MAX, .sequence = turn, .time = turn * 100 * MS, .sequence_bits = 16};
        if (turn == 10)
            stream_filter_note_damage(filter, OURS, message.time);
        stream_filter_take(filter, &message, OURS);
        message.id = 1;
        message.sequence += 5000;
        stream_filter_take(filter, &message, OURS);
    }
    stream_filter_free(filter);
    CU_ASSERT(whole[0] == 1 && whole[1] == 0);
}

SUITE(TEST(the_highest_ids_count_does_not_speak_for_every_id), TEST(a_healthy_stream_passes_whole),
      TEST(a_fast_stream_loses_only_what_did_not_come), TEST(one_count_may_serve_all_ids),
      TEST(a_shared_count_is_learnt_though_the_first_packets_were_held),
      TEST(a_late_copy_is_dropped_though_it_follows_another_ids_count),
      TEST(an_id_may_have_its_own_count_beside_a_shared_one),
      TEST(counts_that_ids_have_for_themselves_are_not_taken_for_a_shared_one))
