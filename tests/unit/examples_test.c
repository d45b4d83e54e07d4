/* The example procedures at their full length, in virtual time. */
#include "support/simulated_run.h"
#include "support/suite.h"

#define SECOND NANOS_PER_SECOND
#define HOUR (3600 * SECOND)
#define DEMO SOURCE_DIR "/configs/demo/"
#define PROCEDURES SOURCE_DIR "/procedures/"

enum { SAT_A, SAT_B, SAT_C, FIRST_EQUIPMENT, CHAMBER = FIRST_EQUIPMENT + 3 };

static const char WHOLE_CYCLE[] =
    "SET_CHARGE_LIMIT CHARGER_ON CHARGER_OFF LOAD_ON LOAD_OFF CHARGER_ON LOAD_OFF CHARGER_OFF";
static const char CUT_SHORT[] = "SET_CHARGE_LIMIT CHARGER_ON CHARGER_OFF LOAD_ON LOAD_OFF CHARGER_OFF";

static SimulatedRun *simulate(SimulatedRunSetup setup, Nanos period, Nanos most)
{
    setup.model = MODEL_DEFAULTS;
    setup.model.period = period;
    setup.latency = NANOS_PER_MILLI;
    SimulatedRun *run = simulated_run_new(&setup);
    CU_ASSERT_PTR_NOT_NULL_FATAL(run);
    CU_ASSERT(simulated_run_run(run, most));
    return run;
}

static SimulatedRun *cycle_battery(const char *scenario)
{
    SimulatedRunSetup setup = {
        .campaign = DEMO "battery.yaml", .procedure = PROCEDURES "battery-cycle.csv", .scenario = scenario};
    return simulate(setup, 2 * SECOND, 12 * HOUR);
}

/* Cleanup may find something switched off already, which only the satellite's own counter of commands can still prove.
 */
static size_t count_passes(const SimulatedRun *run, int satellite)
{
    const GArray *outcomes = simulated_run_outcomes(run);
    size_t passes = 0;
    for (guint i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        if (outcome->satellite == satellite && outcome->verdict != VERDICT_PASS &&
            !(outcome->verdict == VERDICT_UNPROVEN && g_str_equal(outcome->step, "load-off")))
            ASSERT_TEXT(outcome->reason, "a pass");
        passes += outcome->satellite == satellite;
    }
    CU_ASSERT_EQUAL(simulated_run_alarms(run, satellite), 0);
    return passes;
}

static void a_healthy_battery_cycles_in_eight_hours(void)
{
    g_autoptr(SimulatedRun) run = cycle_battery(NULL);
    for (int satellite = SAT_A; satellite <= SAT_C; satellite++) {
        CU_ASSERT_EQUAL(count_passes(run, satellite), 16);
        ASSERT_TEXT(simulated_run_sent(run, satellite), WHOLE_CYCLE);
        ASSERT_TEXT(simulated_run_sent(run, FIRST_EQUIPMENT + satellite), "AMPS ON OFF OFF");
    }
    CU_ASSERT_DOUBLE_EQUAL((double)simulated_run_elapsed(run) / HOUR, 8, 0.2);
}

static void a_weak_cell_cuts_the_discharge_off(void)
{
    g_autoptr(SimulatedRun) run = cycle_battery(DEMO "weak-cell.sim.csv");
    Outcome guard = simulated_run_outcome(run, SAT_B, "cell3"), off = simulated_run_outcome(run, SAT_B, "load-off");
    CU_ASSERT_EQUAL(guard.verdict, VERDICT_FAIL);
    ASSERT_CONTAINS(guard.reason, "2.99");
    /* From 4.1 V to 2.5 V in 9,000 s passes 3 V after about 6,190 s. */
    CU_ASSERT_DOUBLE_EQUAL((double)(guard.at - simulated_run_outcome(run, SAT_B, "discharge").at) / SECOND, 6190, 30);
    ASSERT_CONTAINS(off.reason, "ON before; OFF after");
    CU_ASSERT(off.at - guard.at < 3 * SECOND);
    CU_ASSERT_EQUAL(simulated_run_outcome(run, SAT_B, "recharge").verdict, VERDICT_NOT_RUN);
    ASSERT_TEXT(simulated_run_sent(run, SAT_B), CUT_SHORT);
    CU_ASSERT_EQUAL(count_passes(run, SAT_A), 16);
}

static void lost_telemetry_cuts_the_discharge_off(void)
{
    g_autoptr(SimulatedRun) run = cycle_battery(scratch_file("lost.csv", "satellite,command,delay_s,action\n"
                                                                         "SAT-C,load.ON,3600,silence\n"));
    Outcome guard = simulated_run_outcome(run, SAT_C, "cell1");
    CU_ASSERT_EQUAL(guard.verdict, VERDICT_FAIL);
    CU_ASSERT_DOUBLE_EQUAL((double)(guard.at - simulated_run_outcome(run, SAT_C, "discharge").at) / SECOND, 3608, 3);
    ASSERT_TEXT(simulated_run_sent(run, SAT_C), CUT_SHORT);
    CU_ASSERT(verdict_is_clean(simulated_run_outcome(run, SAT_C, "load-off").verdict));
    CU_ASSERT_EQUAL(simulated_run_outcome(run, SAT_C, "relay-off").verdict, VERDICT_ERROR);
    CU_ASSERT_EQUAL(count_passes(run, SAT_B), 16);
}

static void the_health_check_repeats_until_the_chamber_overheats(void)
{
    const char *scenario = scratch_file("chamber.csv", "satellite,delay_s,action,parameter,value,duration_s\n"
                                                       ",600,ramp,panel_temp,-50,3600\n"
                                                       "SAT-A,3000,set,camera_temp,-15,\n"
                                                       "SAT-B,36000,set,battery_temp,50,\n");
    SimulatedRunSetup setup = {
        .campaign = DEMO "campaign.yaml", .procedure = PROCEDURES "thermal-vacuum.csv", .scenario = scenario};
    g_autoptr(SimulatedRun) run = simulate(setup, 2 * SECOND, 11 * HOUR);
    CU_ASSERT_EQUAL(simulated_run_outcome(run, SAT_B, "battery").verdict, VERDICT_FAIL);
    /* A round every 15 minutes for 10 hours, and one more at the second temperature; the cold camera runs only in the
     * first four. */
    g_auto(GStrv) rounds = g_strsplit(simulated_run_sent(run, SAT_C), "RUN_SELF_TEST", -1);
    g_auto(GStrv) cold = g_strsplit(simulated_run_sent(run, SAT_A), "CAMERA_ON", -1);
    CU_ASSERT_EQUAL(g_strv_length(rounds) - 1, 41);
    CU_ASSERT_EQUAL(g_strv_length(cold) - 1, 4);
    CU_ASSERT_EQUAL(simulated_run_alarms(run, SAT_C), 0);
    for (int satellite = SAT_A; satellite <= SAT_C; satellite++) {
        CU_ASSERT(g_str_has_suffix(simulated_run_sent(run, satellite), "WHEELS_OFF SET_MODE"));
        ASSERT_TEXT(simulated_run_sent(run, FIRST_EQUIPMENT + satellite), "VOLTS ON OFF");
    }
    /* Cold, hot, and back to the room's temperature. */
    ASSERT_TEXT(simulated_run_sent(run, CHAMBER), "SET SET SET");
}

static void the_batch_shares_its_power_meter(void)
{
    SimulatedRunSetup setup = {.campaign = SOURCE_DIR "/configs/fleet/campaign.yaml",
                               .procedure = PROCEDURES "batch.csv"};
    g_autoptr(SimulatedRun) run = simulate(setup, SECOND, HOUR);
    for (int satellite = 0; satellite < 20; satellite++) {
        CU_ASSERT_EQUAL(count_passes(run, satellite), 15);
        Nanos on = simulated_run_outcome(run, satellite, "transmitter-on").at;
        Nanos off = simulated_run_outcome(run, satellite, "transmitter-off").at;
        for (int other = 0; other < 20; other++) {
            Nanos other_on = simulated_run_outcome(run, other, "transmitter-on").at;
            CU_ASSERT(other == satellite || other_on < on || other_on > off);
        }
    }
}

static void the_cfs_procedure_wraps_a_counter(void)
{
    SimulatedRunSetup setup = {.campaign = SOURCE_DIR "/configs/cfs/campaign.yaml", .procedure = PROCEDURES "cfs.csv"};
    g_autoptr(SimulatedRun) run = simulate(setup, SECOND, HOUR);
    CU_ASSERT_EQUAL(count_passes(run, 0), 1 + 8 * 3 + 260);
}

SUITE(TEST(a_healthy_battery_cycles_in_eight_hours), TEST(a_weak_cell_cuts_the_discharge_off),
      TEST(lost_telemetry_cuts_the_discharge_off), TEST(the_health_check_repeats_until_the_chamber_overheats),
      TEST(the_batch_shares_its_power_meter), TEST(the_cfs_procedure_wraps_a_counter))
