/* Commands to equipment, and criteria on it. */
#include "support/chamber.h"
#include "support/suite.h"

static void each_has_its_own_supply_though_the_ids_are_the_same(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",,A,psu.ON,,,,,,,,,\n"
                                                   ",,B,NOOP,,,,,,,,,\n"
                                                   ",check,,,,,psu.on,eq,1,,,1,warn\n"
                                                   ",check,,,,,count,eq,@psu.STATE.on,,,1,warn\n",
                                              NULL);
    ASSERT_TEXT(simulated_run_verdicts(run, A), "pass pass fail");
    ASSERT_TEXT(simulated_run_verdicts(run, B), "pass fail fail");
    ASSERT_TEXT(simulated_run_verdicts(run, C), "fail pass");
    ASSERT_TEXT(simulated_run_sent(run, A), "");
    ASSERT_TEXT(simulated_run_sent(run, PSU_A), "ON");
    ASSERT_TEXT(simulated_run_sent(run, PSU_B), "");
}

static void a_supply_powers_its_simulated_satellite(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",,,psu.ON,,,mode,eq,3,,,,\n"
                                                   ",,,NOOP,,,psu.level,eq,7,,,,\n",
                                              "satellite,command,action,parameter,value\n"
                                              "A|B,psu.ON,set,mode,3\n"
                                              "A,NOOP,set,psu.level,7\n");
    ASSERT_TEXT(simulated_run_verdicts(run, A), "pass pass");
    ASSERT_TEXT(simulated_run_verdicts(run, B), "pass fail");
    ASSERT_TEXT(simulated_run_verdicts(run, C), "fail not_run");
}

static void the_equipments_packets_do_not_hide_a_silent_satellite(void)
{
    g_autoptr(SimulatedRun) run =
        chamber_run(HEAD "set,,A,psu.SET,level=4,,mode,eq,7,never,,,\n", "satellite,command,action\n"
                                                                         "A,psu.SET,silence\n");
    ASSERT_TEXT(simulated_run_verdicts(run, A), "error");
    ASSERT_CONTAINS(simulated_run_outcome(run, A, "set").reason, "came on main");
}

static void an_and_row_is_judged_on_its_own_link(void)
{
    static const char PROCEDURE[] = "step,action,command,parameter,method,value,judge_link,timeout_s\n"
                                    "both,,NOOP,,,,,\n"
                                    ",and,,mode,eq,0,radio,\n";
    static const char *const LINKS[] = {"main", "radio"};
    g_autoptr(SimulatedRun) whole = chamber_run(PROCEDURE, NULL);
    ASSERT_TEXT(simulated_run_verdicts(whole, A), "pass");
    /* A loss on either is told with that link's name. */
    for (int link = 0; link < 2; link++) {
        g_autoptr(SimulatedRun) run = chamber_start(PROCEDURE, "command,action\nNOOP,ignore\n");
        simulated_run_run(run, SECOND);
        runner_loss(chamber_worker(run, A)->runner, link, virtual_ground_now(simulated_run_ground(run)));
        CU_ASSERT(simulated_run_run(run, 60 * SECOND));
        g_autofree char *lost = g_strconcat("lost on ", LINKS[link], NULL);
        ASSERT_CONTAINS(simulated_run_outcome(run, A, "both").reason, lost);
    }
}

static void anothers_late_effect_is_no_proof(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",,A,oven.VENT,,,,,,,1,,\n"
                                                   ",wait,B,,,,,,,,0.001,,\n"
                                                   ",,B,oven.ON,,,,,,,,,\n",
                                              "satellite,command,delay_s,action,parameter,value\n"
                                              "OVEN,VENT,0.2,set,on,1\n"
                                              "OVEN,ON,,ignore,,\n");
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT ON");
    ASSERT_TEXT(simulated_run_verdicts(run, B), "unproven");
}

static void an_answer_is_only_for_the_one_that_asked(void)
{
    g_autoptr(SimulatedRun) run = chamber_run(HEAD ",,,oven.MEASURE,channel=$n,,,,,,20,,\n"
                                                   ",check,,,,,oven.channel,eq,$n,,,,\n",
                                              NULL);
    for (int satellite = A; satellite <= C; satellite++)
        ASSERT_TEXT(simulated_run_verdicts(run, satellite), "pass pass");
}

static void each_urgent_cleanup_gets_its_command_out(void)
{
    g_autoptr(SimulatedRun) run = chamber_start(HEAD "long,,A,oven.ON,,,,,,,,500,\n"
                                                     ",wait,,,,,,,,,500,,\n"
                                                     ",cleanup,,,,,,,,,,,\n"
                                                     ",,B,oven.VENT,,,,,,,,,\n"
                                                     ",,C,oven.PUMP,,,,,,,,,\n",
                                                "satellite,command,action\nOVEN,ON,ignore\n");
    simulated_run_run(run, 10 * SECOND);
    chamber_order(run, B, ORDER_ABORT);
    chamber_order(run, C, ORDER_ABORT);
    CU_ASSERT(simulated_run_run(run, 13 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "ON VENT PUMP");
    ASSERT_TEXT(simulated_run_verdicts(run, A), "error");
}

static void assert_refused(const char *campaign_text, const char *procedure, const char *words)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, chamber_write_campaign(campaign_text), NULL);
    if (campaign)
        plan_free(plan_load(input, campaign, scratch_file("procedure.csv", procedure)));
    g_autofree char *messages = input_messages(input);
    CU_ASSERT(input_fault_count(input) > 0);
    ASSERT_CONTAINS(messages, words);
}

static void what_could_deadlock_or_go_astray_is_refused(void)
{
    static const char *const CASES[][2] = {
        {HEAD ",if,,,,,mode,eq,1,,,,\n,,,oven.ON,,yes,,,,,,,\n,end,,,,,,,,,,,\n",
         "procedure.csv:3: together: it cannot stand inside an if"},
        {HEAD ",lock,,,,,,,x,,,,\n,,,oven.ON,,yes,,,,,,,\n,unlock,,,,,,,,,,,\n",
         "procedure.csv:3: together: it cannot stand inside a lock"},
        {HEAD ",cleanup,,,,,,,,,,,\n,repeat,,,,,,,2,,,,\n,,,oven.ON,,yes,,,,,,,\n,end,,,,,,,,,,,\n",
         "procedure.csv:4: together: in cleanup"},
        {HEAD ",,,NOOP,,yes,,,,,,,\n", "procedure.csv:2: together: it is for a command to equipment"},
        {HEAD ",wait,,,,yes,,,,,1,,\n", "procedure.csv:2: together 'yes'"},
        {HEAD ",,OVEN,ON,,,,,,,,,\n", "equipment runs no procedure"},
        {HEAD ",,,ON,,,,,,,,,\n", "did you mean 'psu.ON'"},
        {HEAD ",,,psu.BARE,,,,,,,,,\n", "needs a criterion or the method none"},
        {HEAD ",,,psu.ON,,,psu.level,eq,$sequence,,,,\n", "$sequence is not known"},
        {HEAD ",check,,,,,level,eq,1,,,,\n", "did you mean 'psu.level'"},
        {HEAD ",check,,,,,oven.levle,eq,1,,,,\n", "oven has no such parameter; did you mean 'level'"},
        {"command,link\npsu.ON,main\n", "the command is for psu"},
        {"command,link\nNOOP,psu.lan\n", "the command is for A"},
        {"command_id,link\n1,psu.lan\n", "the command is for A"},
        {"action,command,parameter,method,value,judge_link\n,NOOP,,,,\nand,,mode,eq,0,psu.lan\n",
         "procedure.csv:3: judge_link 'psu.lan': this link does not carry HK.mode"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_refused(CHAMBER_CAMPAIGN, CASES[i][0], CASES[i][1]);
}

static void a_faulty_campaign_is_refused_at_its_line(void)
{
    static const char *const CASES[][3] = {
        {"oven: OVEN", "oven: OVAN",
         "campaign.yaml:6: oven 'OVAN': the campaign's `equipment` has no such id; did you mean 'OVEN'"},
        {"oven: OVEN", "oven: OVEN, again: OVEN", "has this equipment already, as 'oven'"},
        {"oven: OVEN", "HK: OVEN", "already has the name 'HK'"},
        {"oven: OVEN", "my.oven: OVEN", "campaign.yaml:6: equipment 'my.oven'"},
        {"oven: OVEN", "oven: B", "has no such id"},
        {"id: OVEN", "id: A", "campaign.yaml:13: id 'A': another satellite"},
        {"id: OVEN", "id: OVEN, calibration_due: 2027-02-30", "campaign.yaml:13: calibration_due '2027-02-30'"},
        {"id: OVEN", "id: OVEN, equipment: {psu: PSU-A}", "unknown key 'equipment'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) text = g_string_new(CHAMBER_CAMPAIGN);
        g_string_replace(text, CASES[i][0], CASES[i][1], 1);
        assert_refused(text->str, "command\nNOOP\n", CASES[i][2]);
    }
}

static void a_hazard_is_approved_by_the_name_in_the_procedure(void)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, chamber_write_campaign(CHAMBER_CAMPAIGN), NULL);
    g_autoptr(Plan) plan = plan_load(input, campaign, scratch_file("procedure.csv", "command\npsu.FIRE\n"));
    size_t count;
    const Approval *approvals = plan_approvals(plan, &count);
    CU_ASSERT_EQUAL_FATAL(count, 1);
    ASSERT_TEXT(approvals->command, "psu.FIRE");
    CU_ASSERT(approvals->hazardous);
}

static void a_command_named_by_a_variable_waits_only_for_its_own_link(void)
{
    g_autoptr(SimulatedRun) run = chamber_start(HEAD ",input,,,unit=psu\n"
                                                     ",,,psu.ON\n"
                                                     ",cleanup\n"
                                                     ",,,SAFE\n"
                                                     "off,,,${unit}.OFF\n",
                                                NULL);
    simulated_run_run(run, SECOND / 1000);
    virtual_ground_set_link(chamber_worker(run, A), 0, false, "it was unplugged");
    CU_ASSERT(simulated_run_run(run, 600 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, A), "");
    ASSERT_TEXT(simulated_run_sent(run, PSU_A), "ON OFF");
}

SUITE(TEST(each_has_its_own_supply_though_the_ids_are_the_same), TEST(a_supply_powers_its_simulated_satellite),
      TEST(the_equipments_packets_do_not_hide_a_silent_satellite), TEST(an_and_row_is_judged_on_its_own_link),
      TEST(anothers_late_effect_is_no_proof), TEST(an_answer_is_only_for_the_one_that_asked),
      TEST(each_urgent_cleanup_gets_its_command_out), TEST(what_could_deadlock_or_go_astray_is_refused),
      TEST(a_faulty_campaign_is_refused_at_its_line), TEST(a_hazard_is_approved_by_the_name_in_the_procedure),
      TEST(a_command_named_by_a_variable_waits_only_for_its_own_link))
