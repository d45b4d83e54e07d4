/* Several satellites: sync, locks and abort_all. */
#include "support/flow_run.h"

static void sync_waits_for_the_slow_alone(void)
{
    const ScriptedResult *result = RUN("wait,,,,,,7,A\n"
                                       ",BAD,,,,,,C\n"
                                       "sync\n"
                                       ",NOOP",
                                       "", .satellites = 3);
    CU_ASSERT_DOUBLE_EQUAL(result[1].last_sent, 7, 1e-6);
    ASSERT_SENT(&result[2], "BAD");
    result = RUN("repeat,,5\n"
                 "sync\n"
                 ",NOOP\n"
                 "end,,3,accepted,ge\n"
                 "sync\n"
                 ",SAFE",
                 "A:0 set accepted=2", .satellites = 2);
    ASSERT_SENT(&result[0], "NOOP SAFE");
    ASSERT_SENT(&result[1], "NOOP NOOP NOOP SAFE");
    CU_ASSERT_DOUBLE_EQUAL(result[0].last_sent, result[1].last_sent, 1e-6);
}

static void a_lock_is_released_after_its_holders_cleanup(void)
{
    const ScriptedResult *result = RUN("lock,,rf\n"
                                       ",BAD\n"
                                       "unlock,,rf\n"
                                       "cleanup\n"
                                       "wait,,,,,,3\n"
                                       ",SAFE",
                                       "", .satellites = 2);
    CU_ASSERT_TRUE(result[1].last_sent > result[0].finished + 4);
    result = RUN("lock,,rf\n"
                 "wait,,,,,,5\n"
                 ",NOOP\n"
                 "unlock,,rf",
                 "B:1 abort", .satellites = 3);
    CU_ASSERT_DOUBLE_EQUAL(result[2].last_sent, 10.05, 1e-6);
}

static void abort_all_stops_the_others(void)
{
    const ScriptedResult *result = RUN(",BAD,,,,abort_all,,A\n"
                                       "wait,,,,,,30\n"
                                       ",NOOP\n"
                                       "cleanup\n"
                                       ",SAFE",
                                       "", .satellites = 2);
    ASSERT_VERDICTS(&result[1], "not_run pass");
    CU_ASSERT_TRUE(result[1].last_sent < 2);
}

static void abort_all_outlives_a_kill(void)
{
    for (int millis = 1000; millis < 1200; millis += 7) {
        g_autofree char *script = g_strdup_printf(WORKS "A:BAD+1.%03d restart", millis % 1000);
        const ScriptedResult *result = RUN_SCRIPT(COMMANDS,
                                                  HEADER ",BAD,,,,abort_all,,A\n"
                                                         "wait,,,,,,30\n"
                                                         ",NOOP\n"
                                                         "cleanup\n"
                                                         ",SAFE,,,,,,B",
                                                  script, .satellites = 2, .record_delay = 10 * NANOS_PER_MILLI);
        ASSERT_SENT(&result[1], "SAFE");
    }
}

static void a_lock_cannot_hang_on_an_if_that_may_run_neither_branch(void)
{
#define UNLOCKING(policy) \
    "lock,,rf\n" \
    "if,,0,mode,eq," policy "\n" \
    "unlock\n" \
    "else\n" \
    "unlock\n" \
    "end\n" \
    "sync\n" \
    ",SAFE"
    ASSERT_VERDICTS(RUN(UNLOCKING("warn"), "0 mute", .satellites = 2), "refused");
    ASSERT_VERDICTS(RUN(UNLOCKING("abort"), "", .satellites = 2), "pass");
}

static void after_a_stop_a_lock_is_awaited_for_two_seconds(void)
{
    const ScriptedResult *result = RUN("lock,,rf,,,,,A\n"
                                       "wait,,,,,,30\n"
                                       "unlock,,rf,,,,,A\n"
                                       "cleanup\n"
                                       "lock,,rf\n"
                                       ",SAFE",
                                       "B:1 abort", .satellites = 2);
    CU_ASSERT_DOUBLE_EQUAL(result[1].last_sent, 3, 1e-6);
    ASSERT_CONTAINS(result[1].log->str, "without the lock rf");
}

SUITE(TEST(sync_waits_for_the_slow_alone), TEST(a_lock_is_released_after_its_holders_cleanup),
      TEST(abort_all_stops_the_others), TEST(abort_all_outlives_a_kill),
      TEST(a_lock_cannot_hang_on_an_if_that_may_run_neither_branch),
      TEST(after_a_stop_a_lock_is_awaited_for_two_seconds))
