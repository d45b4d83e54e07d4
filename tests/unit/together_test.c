/* A command that several satellites give once to the equipment that they share. */
#include "support/chamber.h"
#include "support/suite.h"

static void together_waits_for_those_that_have_the_row_and_have_not_stopped(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",wait,B,,,,,,,,30,,\n"
                                                   ",check,C,,,,mode,eq,5,,,40,\n"
                                                   "cold,,,oven.SET,level=5,yes,,,,,,,\n"
                                                   ",wait,B,,,,,,,,100,,\n"
                                                   "alone,,A,oven.ON,,yes,,,,,,,\n",
                                              NULL);
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "SET ON");
    ASSERT_TEXT(simulated_run_verdicts(run, A), "pass pass");
    ASSERT_TEXT(simulated_run_verdicts(run, B), "pass");
    ASSERT_TEXT(simulated_run_verdicts(run, C), "fail not_run");
    CU_ASSERT(simulated_run_outcome(run, A, "cold").at > 40 * SECOND &&
              simulated_run_outcome(run, A, "alone").at < 50 * SECOND);
}

static void together_with_different_values_sends_nothing(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD "set,,,oven.SET,level=$n,yes,,,,,,,\n", NULL);
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "");
    for (int satellite = A; satellite <= C; satellite++)
        ASSERT_CONTAINS(simulated_run_outcome(run, satellite, "set").reason, "different values");
}

static void ones_precondition_holds_together_back_for_all(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",,B,SAFE,,,,,,,,,\n"
                                                   "on,,,oven.ON,,yes,mode,ne,9,before,,,\n",
                                              NULL);
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "");
    ASSERT_TEXT(simulated_run_verdicts(run, B), "pass fail");
    ASSERT_CONTAINS(simulated_run_outcome(run, A, "on").reason, "the preconditions of B hold it back");
}

static void a_pause_holds_together_back_but_not_the_turn(void)
{
    g_autoptr(SimulatedRun) run = chamber_start(HEAD ",wait,B|C,,,,,,,,5,,\n"
                                                     ",,B,oven.VENT,,,,,,,,,\n"
                                                     ",,,oven.ON,,yes,,,,,,,\n",
                                                NULL);
    simulated_run_run(run, 2 * SECOND);
    chamber_order(run, A, ORDER_PAUSE);
    CU_ASSERT_FALSE(simulated_run_run(run, 60 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT");
    chamber_order(run, A, ORDER_CONTINUE);
    CU_ASSERT(simulated_run_run(run, 70 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT ON");
}

static void in_cleanup_the_last_one_sends_and_none_waits(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",wait,B,,,,,,,,100,,\n"
                                                   ",cleanup,,,,,,,,,,,\n"
                                                   "vent,,,oven.VENT,,yes,,,,,,,\n"
                                                   "safe,,,SAFE,,,,,,,,,\n",
                                              NULL);
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT");
    CU_ASSERT(simulated_run_outcome(run, A, "safe").at < 5 * SECOND &&
              simulated_run_outcome(run, B, "vent").at > 100 * SECOND);
    ASSERT_CONTAINS(simulated_run_outcome(run, A, "vent").reason, "Left to the last");
}

/* The users in `late` stop before their `set`, and get to the cleanup last. */
#define RESTORES(late) \
    HEAD ",check," late ",,,,mode,eq,77,,,30,\n" \
         ",set,,,old=@oven.level|data=hex(A5 01)|word=ab,,,,,,,,\n" \
         ",,A,oven.SET,level=5,,,,,,,,\n" \
         ",cleanup,,,,,,,,,,,\n" \
         "restore,,,oven.SET,level=$old*size($data)/size($word),yes,,,,,,,\n"
#define OVEN_AT_7 "satellite,action,parameter,value\nOVEN,set,level,7\n"

static void assert_restored_by(const SimulatedRun *run, int satellite, const char *verdict)
{
    Outcome outcome = simulated_run_outcome(run, satellite, "restore");
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "SET SET");
    ASSERT_TEXT(VERDICT_NAMES[outcome.verdict], verdict);
    ASSERT_CONTAINS(outcome.reason, "wanted = 7");
}

static void in_cleanup_the_last_one_borrows_the_values_that_it_lacks(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(RESTORES("B|C") "own,,B|C,psu.SET,level=$old,,,,,,,,\n", OVEN_AT_7);
    assert_restored_by(run, C, "pass");
    ASSERT_CONTAINS(simulated_run_outcome(run, B, "restore").reason, "Left to the last");
    ASSERT_CONTAINS(simulated_run_outcome(run, C, "own").reason, "$old has no value");
    ASSERT_TEXT(simulated_run_sent(run, PSU_C), "");

    g_autoptr(SimulatedRun) nobody = chamber_run(RESTORES("A|B|C"), OVEN_AT_7);
    ASSERT_TEXT(simulated_run_sent(nobody, OVEN), "");
    ASSERT_CONTAINS(simulated_run_outcome(nobody, C, "restore").reason, "$old has no value");
    CU_ASSERT_EQUAL(simulated_run_alarms(nobody, C), 1);
}

static void left_values_outlive_their_satellite_and_every_process(void)
{
    for (int victim = 0; victim < 3; victim++) {
        g_autoptr(SimulatedRun) run = chamber_start(RESTORES("B"), OVEN_AT_7);
        CU_ASSERT_FALSE(simulated_run_run(run, 20 * SECOND));
        CU_ASSERT(runner_finished(chamber_worker(run, A)->runner));
        if (victim)
            virtual_ground_kill_worker(chamber_worker(run, victim == 1 ? OVEN : B), "it crashed");
        else
            virtual_ground_resume(simulated_run_ground(run));
        CU_ASSERT(simulated_run_run(run, 100 * SECOND));
        /* A new worker of its own has no baseline yet. */
        assert_restored_by(run, B, victim == 1 ? "pass" : "unproven");
    }
}

static void keep_longest_position(void *longest, const Event *event)
{
    *(size_t *)longest = MAX(*(size_t *)longest, event->position ? strlen(event->position) : 0);
}

static void left_values_keep_positions_short(void)
{
    g_autofree char *image = g_strnfill(70000, 'x');
    scratch_file("image.bin", image);
    size_t longest = 0;
    const char *procedure = HEAD ",check,B,,,,mode,eq,77,,,30,\n"
                                 ",set,,,old=@oven.level|data=slice(file(image.bin)|1|50000),,,,,,,,\n"
                                 ",set,,,text=a${data},,,,,,,,\n"
                                 ",,A,oven.SET,level=5,,,,,,,,\n"
                                 ",cleanup,,,,,,,,,,,\n"
                                 "restore,,,oven.SET,level=$old*size($data)/50000,yes,,,,,,,\n"
                                 "large,,,oven.SET,level=size($text)%7,yes,,,,,,,\n";
    SimulatedRunSetup setup = {chamber_write_campaign(CHAMBER_CAMPAIGN), scratch_file("procedure.csv", procedure),
                               scratch_file("scenario.csv", OVEN_AT_7), .events = {keep_longest_position, &longest}};
    g_autoptr(SimulatedRun) run = simulated_run_new(&setup);
    CU_ASSERT_PTR_NOT_NULL_FATAL(run);
    CU_ASSERT(simulated_run_run(run, 100 * SECOND));
    assert_restored_by(run, B, "pass");
    ASSERT_CONTAINS(simulated_run_outcome(run, B, "large").reason, "$text has no value");
    CU_ASSERT(longest < 1000);
}

static void one_that_owes_the_row_still_borrows(void)
{
    g_autoptr(SimulatedRun) run =
        chamber_run(RESTORES("B") ",,,SAFE,,,,,,,,,\n", "satellite,action,parameter,value,delay_s,duration_s\n"
                                                        "OVEN,set,level,7,,\n"
                                                        "OVEN,disconnect,,,25,15\n");
    assert_restored_by(run, B, "pass");
}

static void cleanup_that_all_owe_goes_out_once_when_the_link_is_back(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",wait,,,,,,,,,2,,\n"
                                                   ",cleanup,,,,,,,,,,,\n"
                                                   "vent,,,oven.VENT,,yes,,,,,,,\n"
                                                   "safe,,,SAFE,,,,,,,,,\n",
                                              "satellite,delay_s,action,duration_s\n"
                                              "OVEN,1,disconnect,12\n");
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT");
    CU_ASSERT(simulated_run_outcome(run, A, "safe").at < 8 * SECOND &&
              simulated_run_outcome(run, A, "vent").at > 13 * SECOND);
}

static size_t count_of(const char *list, const char *word)
{
    g_auto(GStrv) words = g_strsplit(list, " ", -1);
    size_t count = 0;
    for (char **each = words; *each; each++)
        count += g_str_equal(*each, word);
    return count;
}

/* True if it can have cost a command that was on its way. */
static bool disturb(SimulatedRun *run, GRand *random)
{
    int satellite = g_rand_int_range(random, A, C + 1);
    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        virtual_ground_resume(simulated_run_ground(run));
        return true;
    case 1:
        virtual_ground_kill_worker(chamber_worker(run, OVEN), "it crashed");
        return true;
    case 2:
        if (chamber_worker(run, satellite)->deaths < DEATHS_TO_PASS_OVER_A_ROW - 1)
            virtual_ground_kill_worker(chamber_worker(run, satellite), "it crashed");
        return false;
    case 3:
        chamber_order(run, satellite, ORDER_ABORT);
        return false;
    case 4:
        chamber_order(run, satellite, ORDER_PAUSE);
        return false;
    default:
        virtual_ground_set_link(chamber_worker(run, OVEN), 0, !!chamber_worker(run, OVEN)->down[0], "it was unplugged");
        return false;
    }
}

static void whatever_happens_together_goes_out_at_most_once_and_the_run_ends(void)
{
    static const char PROCEDURE[] = HEAD ",,A|B,oven.MEASURE,channel=$n,,,,,,,,warn\n"
                                         ",,,oven.PUMP,,yes,,,,,,,warn\n"
                                         ",,A|C,oven.ON,,yes,,,,,,,warn\n"
                                         ",sync,,,,,,,,,,,\n"
                                         ",cleanup,,,,,,,,,,,\n"
                                         ",,,oven.VENT,,yes,,,,,,,\n"
                                         ",,B,oven.OFF,,,,,,,,,\n";
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    chamber_write_campaign(CHAMBER_CAMPAIGN);
    for (int round = 0; round < 100; round++) {
        g_autoptr(SimulatedRun) run = chamber_start(PROCEDURE, NULL);
        bool may_be_lost = false;
        /* Most happens within a few messages of an outcome. */
        for (int n = 0; n < 4; n++) {
            guint outcomes = simulated_run_outcomes(run)->len + g_rand_int_range(random, 0, 3);
            Nanos until = simulated_run_elapsed(run);
            while (simulated_run_outcomes(run)->len < outcomes && until < 3 * SECOND)
                simulated_run_run(run, until += NANOS_PER_MILLI);
            if (!simulated_run_run(run, until + g_rand_int_range(random, 0, 12) * NANOS_PER_MILLI))
                may_be_lost |= disturb(run, random);
        }
        virtual_ground_set_link(chamber_worker(run, OVEN), 0, true, NULL);
        for (int satellite = A; satellite <= C; satellite++)
            chamber_order(run, satellite, ORDER_CONTINUE);
        CU_ASSERT(simulated_run_run(run, 100 * SECOND));
        const char *sent = simulated_run_sent(run, OVEN);
        size_t vents = count_of(sent, "VENT"), offs = count_of(sent, "OFF");
        if (MAX(count_of(sent, "PUMP"), count_of(sent, "ON")) > 1 || MAX(vents, offs) > 1 ||
            (!may_be_lost && vents + offs < 2))
            ASSERT_TEXT(sent, "each command once");
        CU_ASSERT(!vents || (!strstr(strstr(sent, "VENT"), "PUMP") && !strstr(strstr(sent, "VENT"), "ON")));
    }
}

static void whatever_happens_borrowed_values_go_out_at_most_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    for (int round = 0; round < 60; round++) {
        g_autoptr(SimulatedRun) run = chamber_start(RESTORES("B|C"), OVEN_AT_7);
        simulated_run_run(run, 3 * SECOND);
        chamber_order(run, B, ORDER_ABORT);
        chamber_order(run, C, ORDER_ABORT);
        bool may_be_lost = false;
        for (int n = 0; n < 3; n++)
            if (!simulated_run_run(run, simulated_run_elapsed(run) + g_rand_int_range(random, 0, 12) * NANOS_PER_MILLI))
                may_be_lost |= disturb(run, random);
        virtual_ground_set_link(chamber_worker(run, OVEN), 0, true, NULL);
        CU_ASSERT(simulated_run_run(run, 100 * SECOND));
        if (!may_be_lost || !g_str_equal(simulated_run_sent(run, OVEN), "SET"))
            ASSERT_TEXT(simulated_run_sent(run, OVEN), "SET SET");
    }
}

SUITE(TEST(together_waits_for_those_that_have_the_row_and_have_not_stopped),
      TEST(together_with_different_values_sends_nothing), TEST(ones_precondition_holds_together_back_for_all),
      TEST(a_pause_holds_together_back_but_not_the_turn), TEST(in_cleanup_the_last_one_sends_and_none_waits),
      TEST(in_cleanup_the_last_one_borrows_the_values_that_it_lacks),
      TEST(left_values_outlive_their_satellite_and_every_process), TEST(left_values_keep_positions_short),
      TEST(one_that_owes_the_row_still_borrows), TEST(cleanup_that_all_owe_goes_out_once_when_the_link_is_back),
      TEST(whatever_happens_together_goes_out_at_most_once_and_the_run_ends),
      TEST(whatever_happens_borrowed_values_go_out_at_most_once))
