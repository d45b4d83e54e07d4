/* Runs random runs until SATRUN_TRUST_STEPS steps have been judged. SATRUN_TRUST_SEED runs one run instead, and
 * shows its files and its course. */
#include "random_run.h"

#include "support/suite.h"

#include <stdlib.h>

enum { USUAL_STEPS = 20000 };
/* Many times what the longest run takes. */
#define DEADLOCK (20000 * NANOS_PER_SECOND)

static void run_plan(RandomRun *run, const Plan *plan)
{
    g_autoptr(VirtualGround) ground = run->ground = virtual_ground_new(
        &(VirtualGroundSetup){plan, &run->policy, NULL, run->record_delay, random_satellite_take_command,
                              disturbances_emitted, .recorded = disturbances_recorded});
    for (int i = 0; i < run->satellite_count; i++) {
        RandomSatellite *sat = &run->satellites[i];
        *sat = (RandomSatellite){.run = run, .worker = virtual_ground_worker(ground, i)};
        sat->worker->context = sat;
        random_satellite_start(sat);
        disturbances_start(sat);
    }
    bool ends;
    for (size_t not_safe = run->totals->not_safe;
         (ends = virtual_ground_run(ground, DEADLOCK)) && not_safe != run->totals->not_safe;) {
        not_safe = run->totals->not_safe;
        disturbances_resume(run);
    }
    if (!ends)
        oracle_complain(run->satellites, "the run never ends");
    for (int i = 0; i < run->satellite_count; i++)
        random_satellite_clear(&run->satellites[i]);
}

static void run_seed(guint32 seed, bool verbose, Totals *totals)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Input) input = input_new();
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    RandomRun run = {seed, random, verbose, totals, .lines = lines, .input = input, .all_stopped = NANOS_NEVER};
    const Campaign *campaign = campaign_load(input, random_campaign(&run), NULL);
    g_autoptr(Plan) plan = plan_load(input, campaign, random_procedure(&run));
    totals->runs++;
    if (input_fault_count(input)) {
        g_autofree char *messages = input_messages(input);
        g_print("seed %u is refused:\n%s", seed, messages);
        totals->wrongs++;
    } else {
        run_plan(&run, plan);
    }
}

static size_t steps_in(const Totals *totals)
{
    size_t steps = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        steps += verdict == VERDICT_NOT_RUN ? 0 : totals->verdicts[verdict];
    return steps;
}

static void print_totals(const Totals *totals)
{
    g_print("%zu steps (%zu on healthy satellites) in %zu runs; %zu commands (%zu with no effect, %zu ramps, %zu short "
            "circuits), %zu packets, %zu "
            "reboots (%zu restarts seen), %zu resumes, %zu dead workers\n",
            steps_in(totals), totals->healthy_steps, totals->runs, totals->commands, totals->without_effect,
            totals->ramps, totals->short_circuits, totals->packets, totals->reboots, totals->restarts, totals->resumes,
            totals->deaths);
    g_print("%zu playbacks, %zu neighbours, %zu stalled and %zu dead supervisors, %zu links cut in cleanup (%zu times "
            "not safe)\n",
            totals->playbacks, totals->neighbours, totals->stalls, totals->holds, totals->cleanup_outages,
            totals->not_safe);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        g_print("%s %zu%s", VERDICT_NAMES[verdict], totals->verdicts[verdict],
                verdict + 1 < VERDICT_COUNT ? ", " : "\n");
    g_print("%zu errors on healthy satellites where playback could not be told from the live stream\n",
            totals->unclear);
    g_print("misled by an unseen reboot %zu, by an unannounced change %zu, by the end of a silence %zu, by another "
            "stream %zu; wrong %zu\n",
            totals->excused[EXCUSE_REBOOT], totals->excused[EXCUSE_UNANNOUNCED], totals->excused[EXCUSE_SILENCE],
            totals->excused[EXCUSE_OTHER_STREAM], totals->wrongs);
}

static void random_runs_give_no_wrong_verdict(void)
{
    const char *seed = g_getenv("SATRUN_TRUST_SEED"), *steps = g_getenv("SATRUN_TRUST_STEPS");
    size_t wanted = steps ? strtoul(steps, NULL, 10) : USUAL_STEPS;
    Totals totals = {0};
    if (seed)
        run_seed(strtoul(seed, NULL, 10), true, &totals);
    while (!seed && totals.wrongs < MOST_COMPLAINTS && steps_in(&totals) < wanted)
        run_seed(totals.runs + 1, false, &totals);
    print_totals(&totals);
    CU_ASSERT_EQUAL(totals.wrongs, 0);
    for (Verdict verdict = 0; !seed && verdict < VERDICT_COUNT; verdict++)
        CU_ASSERT_TRUE(totals.verdicts[verdict] > 0);
}

SUITE(TEST(random_runs_give_no_wrong_verdict))
