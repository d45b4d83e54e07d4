/* Going on after a restart or a worker's death. */
#include "support/flow_run.h"

static void a_resumed_loop_keeps_its_rate(void)
{
    CU_ASSERT_DOUBLE_EQUAL(RUN("repeat,,2,,,,10\n"
                               ",NOOP\n"
                               "end",
                               "6 restart")
                               ->last_sent,
                           10, 1e-6);
}

static void going_on_never_resends(void)
{
    const ScriptedResult *result = RUN("repeat,,2\n"
                                       ",NOOP\n"
                                       ",BAD,,,,warn\n"
                                       "end",
                                       "0.5 restart");
    ASSERT_SENT(result, "NOOP BAD NOOP BAD");
    ASSERT_VERDICTS(result, "pass error pass fail");
    CU_ASSERT_DOUBLE_EQUAL(RUN("wait,,,,,,5\n"
                               "wait,,,,,,5\n"
                               ",NOOP",
                               "7 restart")
                               ->last_sent,
                           10, 1e-6);
    ASSERT_SENT(RUN(GUARDED, "0 set volts=400; 5 set volts=1; 5 restart"), "NOOP SAFE");
    ASSERT_SENT(RUN(",BAD\n"
                    ",NOOP\n"
                    "cleanup\n"
                    "wait,,,,,,5\n"
                    ",SAFE",
                    "3 restart"),
                "BAD SAFE");
}

static void a_restart_at_any_moment_sends_nothing_twice(void)
{
    for (int millis = 1; millis < 1700; millis += 37) {
        g_autofree char *script = g_strdup_printf(WORKS "%d.%03d restart", millis / 1000, millis % 1000);
        ASSERT_SENT(RUN_SCRIPT(COMMANDS,
                               HEADER "guard,,0,faults,eq\n"
                                      "repeat,,2\n"
                                      ",NOOP,,,,warn,0.1\n"
                                      "end\n"
                                      ",BAD\n"
                                      ",NOOP\n"
                                      "cleanup\n"
                                      "wait,,,,,,0.5\n"
                                      ",SAFE",
                               script),
                    "NOOP NOOP BAD SAFE");
    }
}

static void a_workers_death_is_an_error_and_safing_follows(void)
{
#define LONG_CLEANUP \
    ",NOOP\n" \
    "wait,,,,,,5\n" \
    ",NOOP\n" \
    "cleanup\n" \
    "wait,,,,,,2\n" \
    ",SAFE"
    const ScriptedResult *result = RUN(LONG_CLEANUP, "1 die");
    ASSERT_VERDICTS(result, "pass error pass");
    ASSERT_SENT(result, "NOOP SAFE");
    result = RUN(LONG_CLEANUP, "1 die; 2 die");
    ASSERT_SENT(result, "NOOP SAFE");
    ASSERT_CONTAINS(result->log->str, "Telemetry was not read");
}

SUITE(TEST(a_resumed_loop_keeps_its_rate), TEST(going_on_never_resends),
      TEST(a_restart_at_any_moment_sends_nothing_twice), TEST(a_workers_death_is_an_error_and_safing_follows))
