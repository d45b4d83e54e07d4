/* The stream filter keeps playback and neighbours out, or says that it cannot tell. */
#include "support/made_up_senders.h"

static Source playback_for(World *world, const Source *live, int after)
{
    static const int OFFSETS[] = {-3000, -250, -40, -3, -1, 3, 10, 40, 3000};
    return (Source){FOREIGN,
                    OURS,
                    .start = after * live->period + live->period * world_pick(world, 15, 35) / 100,
                    .period = live->period / (world_chance(world, 0.5) ? 1 : world_pick(world, 2, 20)),
                    .count = live->count + after + OFFSETS[world_pick(world, 0, G_N_ELEMENTS(OFFSETS) - 1)],
                    .step = 1,
                    .packets = world_pick(world, 20, 60)};
}

static void playback_under_a_shared_count_is_set_aside_for_rare_ids_too(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        world_add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 5000, .packets = 1000});
        world_add_with_shared_count(&world, (Source){FOREIGN, OURS, .start = 2010 * MS,
                                                     .period = 40 * MS / world_pick(&world, 1, 5),
                                                     .count = seed % 4 < 2 ? 1 : 9000, .packets = 700});
        world_play(&world);
        HOLDS(world.passed[LIVE] == world.sent[LIVE] && !world.told[STREAM_UNCLEAR] && !world.told[STREAM_RESTARTED]);
        HOLDS(world.passed[FOREIGN] <= 1); /* the very first, if its id is new: it may have a count of its own */
    }
}

static void playback_does_not_become_live_by_outlasting_a_restart(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        world_add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 5000, .packets = 600});
        world_add_with_shared_count(
            &world, (Source){FOREIGN, OURS, .start = 18010 * MS, .period = 40 * MS, .count = 9000, .packets = 400});
        world_add_with_shared_count(
            &world, (Source){REBOOTED, OURS, .start = 24000 * MS, .period = 40 * MS, .count = 1, .packets = 20});
        world_play(&world);
        HOLDS(world.passed[FOREIGN] <= 1); /* as above */
    }
}

static void playback_that_overtakes_a_shared_count_is_unclear_until_it_ends(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        world_add_with_shared_count(&world, (Source){LIVE, OURS, .period = 40 * MS, .count = 5000, .packets = 1000});
        world_add_with_shared_count(
            &world, (Source){FOREIGN, OURS, .start = 10010 * MS, .period = 10 * MS, .count = 5000, .packets = 700});
        world_play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] && !world.unclear && !world.passed[FOREIGN] && world.passed[LIVE] > 800);
    }
}

static void a_stream_that_goes_on_after_a_dropout_undoes_the_takeover_by_playback(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        world_add(&world, (Source){LIVE, OURS, .period = 100 * MS, .count = 5000, .step = 1, .packets = 50});
        world_add(&world, (Source){FOREIGN, OURS, .start = 6050 * MS, .period = 100 * MS, .count = 1000, .step = 1,
                                   .packets = 100});
        world_add(&world, (Source){LIVE, OURS, .start = 8000 * MS, .period = 100 * MS, .count = 5080, .step = 1,
                                   .packets = 200});
        world_play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] && !world.unclear && world.passed[FOREIGN] < 25 && world.passed[LIVE] > 140);
    }
}

static void playback_that_begins_with_a_restart_is_unclear(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        world_add(&world, (Source){LIVE, OURS, .period = 100 * MS, .count = 5000, .step = 1, .packets = 50});
        world_add(&world, (Source){FOREIGN, OURS, .start = 4930 * MS, .period = 25 * MS, .count = 1000, .step = 1,
                                   .packets = 200});
        world_add(&world, (Source){REBOOTED, OURS, .start = 4950 * MS, .period = 100 * MS, .count = 3000, .step = 1,
                                   .packets = 200});
        world_play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] && !world.unclear && world.passed[FOREIGN] < 25 &&
              world.passed[REBOOTED] > 100);
    }
}

static void playback_is_set_aside(void)
{
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = world_live_source(&world), playback = playback_for(&world, &live, world_pick(&world, 5, 20));
        world_add(&world, live);
        world_add(&world, playback);
        world_play(&world);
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
        Source live = world_live_source(&world), playback = live;
        live.start = live.period * world_pick(&world, 20, 80) / 100;
        playback.origin = FOREIGN;
        playback.period /= world_pick(&world, 1, 5);
        playback.count += world_chance(&world, 0.5) ? 2000 : -250;
        playback.packets = 20 * live.period / playback.period;
        world_add(&world, live);
        world_add(&world, playback);
        world_play(&world);
        HOLDS(world.told[STREAM_UNCLEAR] == 1 && !world.unclear && world.passed[LIVE] > 60);
        HOLDS(world.passed[FOREIGN] <= 2 * live.period / playback.period);
    }
}

static void playback_never_takes_over_from_a_live_stream(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = world_live_source(&world), playback = playback_for(&world, &live, 10);
        playback.count = live.count + 5000;
        playback.period = live.period;
        playback.packets = 600;
        world_add(&world, live);
        world_add(&world, playback);
        world_play(&world);
        HOLDS(!world.passed[FOREIGN] && world.passed[LIVE] == world.sent[LIVE] && world.unclear);
    }
}

static void the_commands_host_wins_and_from_decides(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_auto(World) world = world_new(seed);
        Source live = world_live_source(&world);
        live.period = MIN(live.period, 1000 * MS);
        Source neighbour = live;
        live.start = live.period * world_pick(&world, 0, 90) / 100;
        neighbour.origin = FOREIGN;
        neighbour.sender = NEIGHBOUR;
        neighbour.count += world_pick(&world, -1, 1);
        neighbour.packets = 150;
        world.bits = seed % 3 ? world.bits : 0;
        world.choice = seed % 4 ? world.choice : (SenderChoice){OURS, NEIGHBOUR};
        world_add(&world, live);
        world_add(&world, neighbour);
        world_play(&world);
        HOLDS(!world.passed[FOREIGN] && world.passed[LIVE] == world.sent[LIVE] && !world.longest_wait);
        HOLDS(world.told[STREAM_OTHER] == 1 && !world.told[STREAM_RESTARTED]);
    }
}

static void two_hosts_that_get_no_commands_are_unclear(void)
{
    g_auto(World) world = world_new(1);
    world_add(&world, (Source){LIVE, THIRD, .period = 100 * MS, .step = 1, .packets = 50});
    world_add(&world, (Source){FOREIGN, NEIGHBOUR, .start = 30 * MS, .period = 100 * MS, .step = 1, .packets = 50});
    world_play(&world);
    CU_ASSERT(world.unclear && !world.passed[LIVE] && !world.passed[FOREIGN]);
}

SUITE(TEST(playback_under_a_shared_count_is_set_aside_for_rare_ids_too),
      TEST(playback_does_not_become_live_by_outlasting_a_restart),
      TEST(playback_that_overtakes_a_shared_count_is_unclear_until_it_ends),
      TEST(a_stream_that_goes_on_after_a_dropout_undoes_the_takeover_by_playback),
      TEST(playback_that_begins_with_a_restart_is_unclear), TEST(playback_is_set_aside),
      TEST(streams_that_are_both_there_from_the_start_are_unclear), TEST(playback_never_takes_over_from_a_live_stream),
      TEST(the_commands_host_wins_and_from_decides), TEST(two_hosts_that_get_no_commands_are_unclear))
