#include "support/chamber.h"

#include "support/suite.h"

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

const char CHAMBER_CAMPAIGN[] = SATELLITES SUPPLIES INSTRUMENT("OVEN", "7104");

const char *chamber_write_campaign(const char *text)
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

SimulatedRun *chamber_start(const char *procedure, const char *scenario)
{
    SimulatedRunSetup setup = {chamber_write_campaign(CHAMBER_CAMPAIGN), scratch_file("procedure.csv", procedure),
                               scenario ? scratch_file("scenario.csv", scenario) : NULL,
                               .latency = 4 * NANOS_PER_MILLI};
    SimulatedRun *run = simulated_run_new(&setup);
    CU_ASSERT_PTR_NOT_NULL_FATAL(run);
    return run;
}

SimulatedRun *chamber_run(const char *procedure, const char *scenario)
{
    SimulatedRun *run = chamber_start(procedure, scenario);
    CU_ASSERT(simulated_run_run(run, 600 * SECOND));
    return run;
}

VirtualWorker *chamber_worker(const SimulatedRun *run, int satellite)
{
    return virtual_ground_worker(simulated_run_ground(run), satellite);
}

void chamber_order(const SimulatedRun *run, int satellite, OrderKind kind)
{
    runner_order(chamber_worker(run, satellite)->runner, &(Order){.kind = kind},
                 virtual_ground_now(simulated_run_ground(run)));
}
