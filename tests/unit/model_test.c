/* The simulator's model, seen through the judge. */
#include "support/simulated_run.h"
#include "support/suite.h"

#define SECOND NANOS_PER_SECOND

static const char TELEMETRY[] = "packet,packet_id,match,parameter,bit_offset,bit_length,type,conversion,stale_after_s\n"
                                "HK,1,,count,0,8,counter,,\n"
                                "HK,1,,level,8,16,uint,,\n"
                                "HK,1,,volts,24,12,uint,poly(-5|0.01),\n"
                                "HK,1,,mode,36,4,uint,enum(1=SAFE|2=RUN|3=BUSY),\n"
                                "HK,1,,ratio,40,32,float,,\n"
                                "HK,1,,name,72,32,string,,\n"
                                "HK,1,,wide,104,64,uint,,\n"
                                "HK,1,,key,168,16,bytes,,\n"
                                "HK,1,,temp,184,8,uint,table(10=90|100=20|250=-40),\n"
                                "AUX,2,,echo,0,16,uint,,\n"
                                "AUX,2,,clock,16,8,counter,,\n"
                                "ACK,3,kind=1,kind,0,8,uint,,0\n"
                                "ACK,3,,sequence,8,16,uint,,\n"
                                "NAK,3,kind=2,kind,0,8,uint,,0\n"
                                "NAK,3,,sequence,8,16,uint,,\n";

static void write_campaign(const char *adapter, const char *criteria)
{
    g_autofree char *campaign = g_strdup_printf(
        "plugins: [%s]\n"
        "satellites:\n"
        "- {id: A, commands: c.csv, arguments: a.csv, telemetry: t.csv, limits: l.csv, links:\n"
        "  {main: {adapter: %s, command: 'tcp://127.0.0.1:1', telemetry: 'udp://127.0.0.1:2', lag_s: 0.2,\n"
        "          stale_after_s: 2%s}}}\n",
        adapter, adapter, g_str_equal(adapter, "frame500") ? ", options: {satellite: 1}" : "");
    g_autofree char *commands = g_strconcat("command,command_id,timeout_s,parameter,method,value,tolerance,when\n"
                                            "GO,1,3,,,,,\n",
                                            criteria, NULL);
    scratch_file("campaign.yaml", campaign);
    scratch_file("c.csv", commands);
    scratch_file("t.csv", TELEMETRY);
    scratch_file("l.csv", "parameter,red_low,red_high\n"
                          "volts,2,9\n");
    scratch_file("a.csv", "command,argument,bit_offset,bit_length,type,conversion,default\n"
                          "GO,n,0,8,uint,,7\n"
                          "GO,m,8,8,uint,enum(8=RUN|9=SAFE),SAFE\n"
                          "GO,text,16,32,string,,abc\n");
}

/* The verdicts of a procedure, which the caller frees. */
static char *verdicts_of(const char *procedure, const char *scenario)
{
    g_autofree char *rows =
        g_strconcat("action,command,parameter,method,value,when,timeout_s,delay_s,on_fail\n", procedure, NULL);
    g_autofree char *actions =
        g_strconcat("command,nth,delay_s,action,parameter,value,duration_s,packet\n", scenario, NULL);
    SimulatedRunSetup setup = {.campaign = scratch_path("campaign.yaml"),
                               .procedure = scratch_file("p.csv", rows),
                               .scenario = scratch_file("s.csv", actions),
                               .latency = NANOS_PER_MILLI};
    g_autoptr(SimulatedRun) run = simulated_run_new(&setup);
    if (!run || !simulated_run_run(run, 3600 * SECOND))
        return g_strdup("no end");
    return g_strconcat(simulated_run_verdicts(run, 0), simulated_run_alarms(run, 0) ? " alarm" : "", NULL);
}

static void expect(const char *procedure, const char *scenario, const char *wanted, const char *about)
{
    g_autofree char *verdicts = verdicts_of(procedure, scenario);
    g_autofree char *seen = g_strconcat(about, verdicts, NULL), *due = g_strconcat(about, wanted, NULL);
    ASSERT_TEXT(seen, due);
}

#define GO "send,GO,,,,,,,warn\n"

static void a_command_meets_its_criteria_unless_it_is_ignored(void)
{
    static const char *const CRITERIA[] = {
        "level,eq,0,,",
        "level,eq,500,,",
        "level,ne,0,,",
        "level,ne,5,,",
        "level,gt,65534,,",
        "level,lt,1,,",
        "level,le,10,,",
        "level,ge,10,,",
        "level,between,3|4,,",
        "level,inc,3,,",
        "level,dec,300,,",
        "level,inc_min,2,,",
        "level,dec_min,2,,",
        "level,changed,,,",
        "level,eq,$n,,",
        "level,inc,$n,,",
        "count,inc,255,,",
        "count,dec,1,,",
        "count,changed,,,",
        "volts,eq,3.3,,",
        "volts,eq,5.5,0.5,",
        "volts,ne,5.5,1,",
        "volts,gt,8.9,,",
        "volts,lt,2.1,,",
        "volts,inc_min,0.014,,",
        "volts,dec,0.5,,",
        "temp,between,40|45,,",
        "temp,lt,0,,",
        "ratio,eq,0.1,,",
        "ratio,gt,0,,",
        "ratio,lt,-1e20,,",
        "ratio,changed,,,",
        "mode,eq,SAFE,,",
        "mode,ne,SAFE,,",
        "mode,changed,,,",
        "mode,eq,$m,,",
        "mode,eq,BUSY,,once",
        "name,eq,ok,,",
        "name,eq,$text,,",
        "name,changed,,,",
        "name,ne,ok,,",
        "key,eq,BE EF,,",
        "key,changed,,,",
        "wide,eq,18446744073709551615,,",
        "wide,gt,18446744073709551614,,",
        "echo,eq,$sequence,,",
        "ACK.sequence,eq,$sequence,,once",
        "count,inc,1,,once",
        "level,gt,100,,\nGO,,,level,lt,102,,",
        "echo,eq,@level,,\nGO,,,level,eq,9,,",
        "mode,eq,BUSY,,once\nGO,,,mode,eq,RUN,,",
        "level,eq,1,,\nGO,,,volts,gt,8,,before",
        "level,eq,1,,\nGO,,,echo,ge,5,,always\nGO,,,count,unchanged,,,",
        "level,eq,1,,\nGO,,,mode,eq,SAFE,,never\nGO,,,NAK.sequence,eq,$sequence,,never",
        "mode,eq,RUN,,\nGO,,,mode,eq,BUSY,,before"};
    for (size_t i = 0; i < G_N_ELEMENTS(CRITERIA); i++) {
        g_autofree char *rows = g_strconcat("GO,,,", CRITERIA[i], "\n", NULL);
        write_campaign("frame500", rows);
        expect(GO, "", "pass", rows);
        expect(GO, "GO,,,ignore\n", strstr(rows, "ACK") ? "error" : "fail", rows);
    }
}

static void common_criteria_join_and_a_pulse_can_be_repeated(void)
{
    write_campaign("frame500", "*,,,count,inc,100,,\n"
                               "GO,,,mode,eq,BUSY,,once\n");
    expect(GO GO GO "check,,count,eq,44\n"
                    "check,,mode,ne,BUSY\n",
           "", "pass pass pass pass pass", "");
}

static void commands_are_mistreated_as_told(void)
{
    write_campaign("frame500", "GO,,,count,inc,1,,\n");
    expect(GO GO GO, "GO,2,,ignore\n", "pass fail pass", "ignored: ");
    expect(GO GO, "*,1,,refuse\n", "error pass", "refused: ");
    expect(GO, "GO,,2.5,delay\n", "pass", "late: ");
    expect(GO, "GO,,3.5,delay\n", "fail", "too late: ");
}

static void without_replies_a_refusal_is_an_event(void)
{
    write_campaign("ccsds", "GO,,,NAK.sequence,eq,$sequence,,never\n");
    expect(GO GO, "GO,2,,refuse\n", "unproven fail", "");
}

static void ramps_start_and_stop(void)
{
    write_campaign("frame500", "GO,,,count,inc,1,,\n");
    const char *procedure = GO "wait,,,,,,,50\n"
                               "check,,level,between,495|510,before\n" GO "wait,,,,,,,100\n"
                               "check,,level,between,495|515,before\n" GO "wait,,,,,,,20\n"
                               "check,,level,eq,7,before\n";
    expect(procedure,
           "GO,1,,ramp,level,1000,100\n"
           "GO,2,,hold,level\n"
           "GO,3,,ramp,level,$n,10\n",
           "pass pass pass pass pass pass", "");
}

static void a_scenario_replaces_the_effect_on_its_parameter(void)
{
    write_campaign("frame500", "GO,,,level,ge,100,,\n");
    expect(GO, "GO,,,ramp,level,200,4\n", "pass", "in time: ");
    expect(GO, "GO,,,ramp,level,200,8\n", "fail", "too slow: ");
}

static void noise_stays_within_its_amplitude(void)
{
    write_campaign("frame500", "GO,,,count,inc,1,,\n");
    const char *noise = ",,,set,volts,5\n"
                        ",,,noise,volts,0.1\n";
    expect("check,,volts,between,4.9|5.1,always,60\n"
           "check,,volts,gt,5.08\n"
           "check,,volts,lt,4.92\n",
           noise, "pass pass pass", "");
}

static void a_clock_wraps_and_a_reboot_restarts_it(void)
{
    write_campaign("frame500", "GO,,,count,inc,1,,\n");
    const char *procedure = GO "wait,,,,,,,30\n"
                               "check,,clock,between,44|50,before\n"
                               "wait,,,,,,,11\n"
                               "check,,clock,between,10|20,before\n"
                               "check,,count,eq,0\n" GO;
    expect(procedure,
           ",,,clock,clock,10\n"
           ",,40,reboot,,,0.5\n",
           "pass pass pass pass pass", "");
}

static void faults_of_the_link_come_and_go(void)
{
    write_campaign("frame500", "GO,,,count,inc,1,,\n");
    expect(GO GO GO, "GO,2,,silence,,,4\n", "pass error pass alarm", "silence: ");
    expect(GO GO GO, "GO,2,,loss,,1,4\n", "pass error pass alarm", "loss: ");
    expect(GO GO GO, "GO,2,,disconnect,,,1\n", "pass error pass", "disconnect: ");
}

static void packets_come_when_the_scenario_says(void)
{
    write_campaign("frame500", "GO,,,count,inc,1,,\n");
    const char *heard = "check,,ACK.sequence,eq,5,once,3\n";
    expect(heard, ",,,set,ACK.sequence,5\n", "error", "never: ");
    expect(heard,
           ",,,set,ACK.sequence,5\n"
           ",,2,emit,,,,ACK\n",
           "pass", "emitted: ");
    expect(heard,
           ",,,set,ACK.sequence,5\n"
           ",,,period,,,1,ACK\n",
           "pass", "periodic: ");
}

static void now_is_the_simulations_own_time(void)
{
    write_campaign("frame500", "GO,,,wide,between,floor(now())-2|floor(now())+2,,\n");
    expect("send,GO\n", "", "pass", "now: ");
}

SUITE(TEST(now_is_the_simulations_own_time), TEST(a_command_meets_its_criteria_unless_it_is_ignored),
      TEST(common_criteria_join_and_a_pulse_can_be_repeated), TEST(commands_are_mistreated_as_told),
      TEST(without_replies_a_refusal_is_an_event), TEST(ramps_start_and_stop),
      TEST(a_scenario_replaces_the_effect_on_its_parameter), TEST(noise_stays_within_its_amplitude),
      TEST(a_clock_wraps_and_a_reboot_restarts_it), TEST(faults_of_the_link_come_and_go),
      TEST(packets_come_when_the_scenario_says))
