#include "link/clock.h"
#include "support/suite.h"

#define SECOND NANOS_PER_SECOND

static void starts_at_utc_or_later(void)
{
    Nanos before = g_get_real_time() * 1000;
    clock_start(0);
    CU_ASSERT(clock_now() > before - SECOND && clock_now() < g_get_real_time() * 1000 + SECOND);

    Nanos ahead = before + 3600 * SECOND;
    clock_start(ahead);
    ClockReading reading = clock_read();
    CU_ASSERT(reading.now >= ahead);
    CU_ASSERT(reading.now + reading.lead < g_get_real_time() * 1000 + SECOND);
}

static void spans_round_up(void)
{
    CU_ASSERT_EQUAL(clock_span(1).tv_usec, 1);
    CU_ASSERT_EQUAL(clock_span(2 * SECOND - 1).tv_sec, 2);
    CU_ASSERT_EQUAL(clock_span(-5 * SECOND).tv_sec, 0);
}

/* A packet comes each second from 101 s to 109 s, the wall clock steps at 105.5 s, and all are read at 110 s. */
static void packets_keep_their_times_across_a_step(void)
{
    const Nanos lead = 7 * SECOND, steps[] = {3600 * SECOND, -3600 * SECOND, 6 * SECOND, -2 * SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        Arrivals arrivals = {0};
        arrivals_idle(&arrivals, (ClockReading){100 * SECOND, lead});
        ClockReading reading = {110 * SECOND, lead + steps[i]};
        for (Nanos came = 101 * SECOND; came < reading.now; came += SECOND) {
            Nanos stamp = came + (came > 105 * SECOND ? reading.lead : lead);
            CU_ASSERT_EQUAL(arrivals_place(&arrivals, stamp, reading), came);
        }
    }
}

static void first_packet_after_a_step_in_a_long_silence(void)
{
    const Nanos steps[] = {SECOND, -SECOND, 3600 * SECOND, -3600 * SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        Arrivals arrivals = {0};
        arrivals_idle(&arrivals, (ClockReading){100 * SECOND, 0});
        Nanos came = 10000 * SECOND;
        CU_ASSERT_EQUAL(arrivals_place(&arrivals, came + steps[i], (ClockReading){came + 50000, steps[i]}), came);
    }
}

static void times_never_run_back_or_ahead(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Arrivals arrivals = {0};
    Nanos previous = 0;
    for (Nanos now = SECOND; now < 1000 * SECOND; now += SECOND) {
        ClockReading reading = {now, g_rand_int_range(random, -9, 9) * SECOND};
        Nanos at = arrivals_place(&arrivals, now + g_rand_int_range(random, -20, 20) * SECOND, reading);
        CU_ASSERT(at >= previous && at <= now);
        previous = at;
    }
}

SUITE(TEST(starts_at_utc_or_later), TEST(spans_round_up), TEST(packets_keep_their_times_across_a_step),
      TEST(first_packet_after_a_step_in_a_long_silence), TEST(times_never_run_back_or_ahead))
