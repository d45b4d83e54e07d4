/* The stream filter tells each restart once, and follows the new stream. */
#include "support/made_up_senders.h"

static void a_restart_is_told_and_followed_within_three_packets(void)
{
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = world_live_source(&world);
        live.packets = world_pick(&world, 4, 40);
        live.count = world_chance(&world, 0.3) ? 0 : live.count;
        live.step = world_chance(&world, 0.3) ? 4 : 1;
        Source rebooted = live;
        rebooted.origin = REBOOTED;
        rebooted.start =
            live.packets * live.period + (world_chance(&world, 0.5) ? 0 : world_pick(&world, 0, 30000) * MS);
        rebooted.count = world_pick(&world, 0, 1);
        rebooted.sender = world_chance(&world, 0.2) ? THIRD : OURS;
        world_add(&world, live);
        world_add(&world, rebooted);
        world_play(&world);
        HOLDS(world.told[STREAM_RESTARTED] == 1 && world.passed[REBOOTED] == world.sent[REBOOTED]);
        HOLDS(world.first_passed[REBOOTED] <= rebooted.start + live.period * 21 / 10 && !world.told[STREAM_OTHER]);
    }
}

static void slow_and_new_ids_do_not_show_a_restart_again(void)
{
    g_auto(World) world = world_new(1);
    world_add(&world, (Source){LIVE, OURS, 0, 0, 100 * MS, 700, 1, .packets = 100});
    world_add(&world, (Source){LIVE, OURS, 1, 0, 3000 * MS, 40, 1, .packets = 4});
    world_add(&world, (Source){REBOOTED, OURS, 0, 10000 * MS, 100 * MS, 0, 1, .packets = 100});
    world_add(&world, (Source){REBOOTED, OURS, 1, 13000 * MS, 3000 * MS, 0, 1, .packets = 1});
    world_add(&world, (Source){REBOOTED, OURS, 2, 10020 * MS, 0, 0, 1, .packets = 1});
    world_play(&world);
    CU_ASSERT(world.told[STREAM_RESTARTED] == 2 && world.passed[REBOOTED] == 102 && world.longest_wait < 300 * MS);
}

static void a_front_ends_new_numbers_are_one_restart(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed += 2) {
        g_auto(World) world = world_new(seed);
        Source packet = {LIVE, OURS, .count = 70000, .packets = 1};
        for (int i = 0, change = world_pick(&world, 200, 300); i < 600; i++, packet.count++, packet.start += 50 * MS) {
            if (i == change) {
                packet.origin = REBOOTED;
                packet.count = seed % 4 ? 1 : packet.count - world_pick(&world, 50, 400);
            }
            packet.id = i % 40 == 7 ? 2 : i % 2;
            world_add(&world, packet);
        }
        world_play(&world);
        /* Numbers just behind the old ones look overtaken until the old stream is overdue. */
        HOLDS(world.told[STREAM_RESTARTED] == 3 && world.passed[REBOOTED] + (seed % 4 ? 0 : 6) >= world.sent[REBOOTED]);
    }
}

SUITE(TEST(a_restart_is_told_and_followed_within_three_packets), TEST(slow_and_new_ids_do_not_show_a_restart_again),
      TEST(a_front_ends_new_numbers_are_one_restart))
