/* Three satellites with a supply each, in one chamber, in virtual time. */
#include "support/simulated_run.h"
#include "support/suite.h"

#define SECOND NANOS_PER_SECOND
#define HEAD "step,action,satellite,command,arguments,together,parameter,method,value,when,delay_s,timeout_s,on_fail\n"

enum { A, B, C, PSU_A, PSU_B, PSU_C, OVEN };

#define LINK(name, port) \
    name ": {adapter: frame500, lag_s: 0.3, options: {satellite: 1}, command: 'tcp://127.0.0.1:" port \
         "', telemetry: 'udp://127.0.0.1:" port "'}"
#define INSTRUMENT(id, port) \
    "  - {id: " id \
    ", commands: bench-commands.csv, arguments: bench-arguments.csv, telemetry: bench-telemetry.csv, links: {" LINK( \
        "lan", port) "}}\n"
#define SATELLITES \
    "plugins: [frame500]\n" \
    "hold_s: 20\n" \
    "defaults:\n" \
    "  commands: commands.csv\n" \
    "  telemetry: telemetry.csv\n" \
    "  equipment: {psu: PSU-$id, oven: OVEN}\n" \
    "  links: {" LINK("main", "700$n") ", " LINK( \
        "radio", "701$n") "}\n" \
                          "satellites: [{id: A, vars: {n: 1}}, {id: B, vars: {n: 2}}, {id: C, vars: {n: 3}}]\n" \
                          "equipment:\n"
#define SUPPLIES INSTRUMENT("PSU-A", "7101") INSTRUMENT("PSU-B", "7102") INSTRUMENT("PSU-C", "7103")

static const char CAMPAIGN[] = SATELLITES SUPPLIES INSTRUMENT("OVEN", "7104");

static const char *write_campaign(const char *text)
{
    scratch_file("telemetry.csv", "packet,packet_id,parameter,bit_offset,bit_length\n"
                                  "HK,1,count,0,8\n"
                                  "HK,1,mode,8,8\n");
    scratch_file("commands.csv", "command,command_id,timeout_s,parameter,method,value\n"
                                 "NOOP,1,3,count,inc,1\n"
                                 "SAFE,2,3,mode,eq,9\n");
    scratch_file("bench-telemetry.csv", "packet,packet_id,kind,parameter,bit_offset,bit_length\n"
                                        "STATE,1,,on,0,8\n"
                                        "STATE,1,,level,8,8\n"
                                        "READING,2,answer,channel,0,8\n");
    scratch_file("bench-commands.csv", "command,command_id,data,hazardous,timeout_s,parameter,method,value\n"
                                       "ON,1,,,3,on,eq,1\n"
                                       "OFF,2,,,3,on,eq,0\n"
                                       "SET,3,00,,3,level,eq,$level\n"
                                       "MEASURE,4,00,,3,channel,eq,$channel\n"
                                       "VENT,5,,,3,,none,\n"
                                       "PUMP,6,,,3,,none,\n"
                                       "FIRE,7,,yes,3,,none,\n"
                                       "BARE,8,,,3,,,\n");
    scratch_file("bench-arguments.csv", "command,argument,bit_offset,bit_length\n"
                                        "SET,level,0,8\n"
                                        "MEASURE,channel,0,8\n");
    return scratch_file("campaign.yaml", text);
}

static SimulatedRun *start(const char *procedure, const char *scenario)
{
    SimulatedRunSetup setup = {write_campaign(CAMPAIGN), scratch_file("procedure.csv", procedure),
                               scenario ? scratch_file("scenario.csv", scenario) : NULL,
                               .latency = 4 * NANOS_PER_MILLI};
    SimulatedRun *run = simulated_run_new(&setup);
    CU_ASSERT_PTR_NOT_NULL_FATAL(run);
    return run;
}

static SimulatedRun *run_whole(const char *procedure, const char *scenario)
{
    SimulatedRun *run = start(procedure, scenario);
    CU_ASSERT(simulated_run_run(run, 600 * SECOND));
    return run;
}

static VirtualWorker *worker_of(const SimulatedRun *run, int satellite)
{
    return virtual_ground_worker(simulated_run_ground(run), satellite);
}

static void order(const SimulatedRun *run, int satellite, OrderKind kind)
{
    runner_order(worker_of(run, satellite)->runner, &(Order){.kind = kind},
                 virtual_ground_now(simulated_run_ground(run)));
}

static void each_has_its_own_supply_though_the_ids_are_the_same(void)
{
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",,A,psu.ON,,,,,,,,,\n"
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
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",,,psu.ON,,,mode,eq,3,,,,\n"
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
        run_whole(HEAD "set,,A,psu.SET,level=4,,mode,eq,7,never,,,\n", "satellite,command,action\n"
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
    g_autoptr(SimulatedRun) whole = run_whole(PROCEDURE, NULL);
    ASSERT_TEXT(simulated_run_verdicts(whole, A), "pass");
    /* A loss on either is told with that link's name. */
    for (int link = 0; link < 2; link++) {
        g_autoptr(SimulatedRun) run = start(PROCEDURE, "command,action\nNOOP,ignore\n");
        simulated_run_run(run, SECOND);
        runner_loss(worker_of(run, A)->runner, link, virtual_ground_now(simulated_run_ground(run)));
        CU_ASSERT(simulated_run_run(run, 60 * SECOND));
        g_autofree char *lost = g_strconcat("lost on ", LINKS[link], NULL);
        ASSERT_CONTAINS(simulated_run_outcome(run, A, "both").reason, lost);
    }
}

static void anothers_late_effect_is_no_proof(void)
{
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",,A,oven.VENT,,,,,,,1,,\n"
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
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",,,oven.MEASURE,channel=$n,,,,,,20,,\n"
                                                 ",check,,,,,oven.channel,eq,$n,,,,\n",
                                            NULL);
    for (int satellite = A; satellite <= C; satellite++)
        ASSERT_TEXT(simulated_run_verdicts(run, satellite), "pass pass");
}

static void together_waits_for_those_that_have_the_row_and_have_not_stopped(void)
{
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",wait,B,,,,,,,,30,,\n"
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
    g_autoptr(SimulatedRun) run = run_whole(HEAD "set,,,oven.SET,level=$n,yes,,,,,,,\n", NULL);
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "");
    for (int satellite = A; satellite <= C; satellite++)
        ASSERT_CONTAINS(simulated_run_outcome(run, satellite, "set").reason, "different values");
}

static void ones_precondition_holds_together_back_for_all(void)
{
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",,B,SAFE,,,,,,,,,\n"
                                                 "on,,,oven.ON,,yes,mode,ne,9,before,,,\n",
                                            NULL);
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "");
    ASSERT_TEXT(simulated_run_verdicts(run, B), "pass fail");
    ASSERT_CONTAINS(simulated_run_outcome(run, A, "on").reason, "the preconditions of B hold it back");
}

static void a_pause_holds_together_back_but_not_the_turn(void)
{
    g_autoptr(SimulatedRun) run = start(HEAD ",wait,B|C,,,,,,,,5,,\n"
                                             ",,B,oven.VENT,,,,,,,,,\n"
                                             ",,,oven.ON,,yes,,,,,,,\n",
                                        NULL);
    simulated_run_run(run, 2 * SECOND);
    order(run, A, ORDER_PAUSE);
    CU_ASSERT_FALSE(simulated_run_run(run, 60 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT");
    order(run, A, ORDER_CONTINUE);
    CU_ASSERT(simulated_run_run(run, 70 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT ON");
}

static void in_cleanup_the_last_one_sends_and_none_waits(void)
{
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",wait,B,,,,,,,,100,,\n"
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
    g_autoptr(SimulatedRun) run = run_whole(RESTORES("B|C") "own,,B|C,psu.SET,level=$old,,,,,,,,\n", OVEN_AT_7);
    assert_restored_by(run, C, "pass");
    ASSERT_CONTAINS(simulated_run_outcome(run, B, "restore").reason, "Left to the last");
    ASSERT_CONTAINS(simulated_run_outcome(run, C, "own").reason, "$old has no value");
    ASSERT_TEXT(simulated_run_sent(run, PSU_C), "");

    g_autoptr(SimulatedRun) nobody = run_whole(RESTORES("A|B|C"), OVEN_AT_7);
    ASSERT_TEXT(simulated_run_sent(nobody, OVEN), "");
    ASSERT_CONTAINS(simulated_run_outcome(nobody, C, "restore").reason, "$old has no value");
    CU_ASSERT_EQUAL(simulated_run_alarms(nobody, C), 1);
}

static void left_values_outlive_their_satellite_and_every_process(void)
{
    for (int victim = 0; victim < 3; victim++) {
        g_autoptr(SimulatedRun) run = start(RESTORES("B"), OVEN_AT_7);
        CU_ASSERT_FALSE(simulated_run_run(run, 20 * SECOND));
        CU_ASSERT(runner_finished(worker_of(run, A)->runner));
        if (victim)
            virtual_ground_kill_worker(worker_of(run, victim == 1 ? OVEN : B), "it crashed");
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
    SimulatedRunSetup setup = {write_campaign(CAMPAIGN), scratch_file("procedure.csv", procedure),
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
        run_whole(RESTORES("B") ",,,SAFE,,,,,,,,,\n", "satellite,action,parameter,value,delay_s,duration_s\n"
                                                      "OVEN,set,level,7,,\n"
                                                      "OVEN,disconnect,,,25,15\n");
    assert_restored_by(run, B, "pass");
}

static void cleanup_that_all_owe_goes_out_once_when_the_link_is_back(void)
{
    g_autoptr(SimulatedRun) run = run_whole(HEAD ",wait,,,,,,,,,2,,\n"
                                                 ",cleanup,,,,,,,,,,,\n"
                                                 "vent,,,oven.VENT,,yes,,,,,,,\n"
                                                 "safe,,,SAFE,,,,,,,,,\n",
                                            "satellite,delay_s,action,duration_s\n"
                                            "OVEN,1,disconnect,12\n");
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "VENT");
    CU_ASSERT(simulated_run_outcome(run, A, "safe").at < 8 * SECOND &&
              simulated_run_outcome(run, A, "vent").at > 13 * SECOND);
}

static void each_urgent_cleanup_gets_its_command_out(void)
{
    g_autoptr(SimulatedRun) run = start(HEAD "long,,A,oven.ON,,,,,,,,500,\n"
                                             ",wait,,,,,,,,,500,,\n"
                                             ",cleanup,,,,,,,,,,,\n"
                                             ",,B,oven.VENT,,,,,,,,,\n"
                                             ",,C,oven.PUMP,,,,,,,,,\n",
                                        "satellite,command,action\nOVEN,ON,ignore\n");
    simulated_run_run(run, 10 * SECOND);
    order(run, B, ORDER_ABORT);
    order(run, C, ORDER_ABORT);
    CU_ASSERT(simulated_run_run(run, 13 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, OVEN), "ON VENT PUMP");
    ASSERT_TEXT(simulated_run_verdicts(run, A), "error");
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
        virtual_ground_kill_worker(worker_of(run, OVEN), "it crashed");
        return true;
    case 2:
        if (worker_of(run, satellite)->deaths < DEATHS_TO_PASS_OVER_A_ROW - 1)
            virtual_ground_kill_worker(worker_of(run, satellite), "it crashed");
        return false;
    case 3:
        order(run, satellite, ORDER_ABORT);
        return false;
    case 4:
        order(run, satellite, ORDER_PAUSE);
        return false;
    default:
        virtual_ground_set_link(worker_of(run, OVEN), 0, !!worker_of(run, OVEN)->down[0], "it was unplugged");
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
    write_campaign(CAMPAIGN);
    for (int round = 0; round < 100; round++) {
        g_autoptr(SimulatedRun) run = start(PROCEDURE, NULL);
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
        virtual_ground_set_link(worker_of(run, OVEN), 0, true, NULL);
        for (int satellite = A; satellite <= C; satellite++)
            order(run, satellite, ORDER_CONTINUE);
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
        g_autoptr(SimulatedRun) run = start(RESTORES("B|C"), OVEN_AT_7);
        simulated_run_run(run, 3 * SECOND);
        order(run, B, ORDER_ABORT);
        order(run, C, ORDER_ABORT);
        bool may_be_lost = false;
        for (int n = 0; n < 3; n++)
            if (!simulated_run_run(run, simulated_run_elapsed(run) + g_rand_int_range(random, 0, 12) * NANOS_PER_MILLI))
                may_be_lost |= disturb(run, random);
        virtual_ground_set_link(worker_of(run, OVEN), 0, true, NULL);
        CU_ASSERT(simulated_run_run(run, 100 * SECOND));
        if (!may_be_lost || !g_str_equal(simulated_run_sent(run, OVEN), "SET"))
            ASSERT_TEXT(simulated_run_sent(run, OVEN), "SET SET");
    }
}

static void assert_refused(const char *campaign_text, const char *procedure, const char *words)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, write_campaign(campaign_text), NULL);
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
        assert_refused(CAMPAIGN, CASES[i][0], CASES[i][1]);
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
        g_autoptr(GString) text = g_string_new(CAMPAIGN);
        g_string_replace(text, CASES[i][0], CASES[i][1], 1);
        assert_refused(text->str, "command\nNOOP\n", CASES[i][2]);
    }
}

static void a_hazard_is_approved_by_the_name_in_the_procedure(void)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, write_campaign(CAMPAIGN), NULL);
    g_autoptr(Plan) plan = plan_load(input, campaign, scratch_file("procedure.csv", "command\npsu.FIRE\n"));
    size_t count;
    const Approval *approvals = plan_approvals(plan, &count);
    CU_ASSERT_EQUAL_FATAL(count, 1);
    ASSERT_TEXT(approvals->command, "psu.FIRE");
    CU_ASSERT(approvals->hazardous);
}

static void a_command_named_by_a_variable_waits_only_for_its_own_link(void)
{
    g_autoptr(SimulatedRun) run = start(HEAD ",input,,,unit=psu\n"
                                             ",,,psu.ON\n"
                                             ",cleanup\n"
                                             ",,,SAFE\n"
                                             "off,,,${unit}.OFF\n",
                                        NULL);
    simulated_run_run(run, SECOND / 1000);
    virtual_ground_set_link(worker_of(run, A), 0, false, "it was unplugged");
    CU_ASSERT(simulated_run_run(run, 600 * SECOND));
    ASSERT_TEXT(simulated_run_sent(run, A), "");
    ASSERT_TEXT(simulated_run_sent(run, PSU_A), "ON OFF");
}

SUITE(TEST(whatever_happens_borrowed_values_go_out_at_most_once),
      TEST(in_cleanup_the_last_one_borrows_the_values_that_it_lacks), TEST(one_that_owes_the_row_still_borrows),
      TEST(left_values_keep_positions_short), TEST(left_values_outlive_their_satellite_and_every_process),
      TEST(a_command_named_by_a_variable_waits_only_for_its_own_link),
      TEST(each_has_its_own_supply_though_the_ids_are_the_same), TEST(a_supply_powers_its_simulated_satellite),
      TEST(the_equipments_packets_do_not_hide_a_silent_satellite), TEST(an_and_row_is_judged_on_its_own_link),
      TEST(anothers_late_effect_is_no_proof), TEST(an_answer_is_only_for_the_one_that_asked),
      TEST(together_waits_for_those_that_have_the_row_and_have_not_stopped),
      TEST(together_with_different_values_sends_nothing), TEST(ones_precondition_holds_together_back_for_all),
      TEST(a_pause_holds_together_back_but_not_the_turn), TEST(in_cleanup_the_last_one_sends_and_none_waits),
      TEST(cleanup_that_all_owe_goes_out_once_when_the_link_is_back), TEST(each_urgent_cleanup_gets_its_command_out),
      TEST(whatever_happens_together_goes_out_at_most_once_and_the_run_ends),
      TEST(what_could_deadlock_or_go_astray_is_refused), TEST(a_faulty_campaign_is_refused_at_its_line),
      TEST(a_hazard_is_approved_by_the_name_in_the_procedure))
