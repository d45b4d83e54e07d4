#include "cli/cli.h"
#include "sim/serve.h"

static int sim_main(const Subcommand *self, char ***arguments)
{
    g_auto(SimOptions) options = {.period = (double)MODEL_DEFAULTS.period / NANOS_PER_SECOND,
                                  .speed = MODEL_DEFAULTS.speed,
                                  .seed = MODEL_DEFAULTS.seed};
    const GOptionEntry entries[] = {
        {"ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.ignore, N_("Accept this command and do nothing"),
         "[SATELLITE:]COMMAND"},
        {"refuse", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.refuse, N_("Refuse this command"),
         "[SATELLITE:]COMMAND"},
        {"delay", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.delay, N_("Let this command act late"),
         "[SATELLITE:]COMMAND=SECONDS"},
        {"scenario", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.scenarios,
         N_("Values, noise, ramps and faults, besides those in NAME.sim.csv for NAME.yaml"), "FILE"},
        {"period", 0, 0, G_OPTION_ARG_DOUBLE, &options.period, N_("Between two packets of a kind (default: 0.1)"),
         "SECONDS"},
        {"speed", 0, 0, G_OPTION_ARG_DOUBLE, &options.speed, N_("Run ramps, clocks and delays N times as fast"), "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &options.seed, N_("For noise and packet loss (default: 1)"), "N"},
        {"transform", 0, 0, G_OPTION_ARG_FILENAME, &options.transform, N_("Undo what a procedure's `transform` does"),
         "LIST"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.campaign.only, N_("Simulate only this satellite"),
         "SATELLITE"},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &options.campaign.encoding, N_("The character set of the CSV files"),
         "NAME"},
        {"any-address", 0, 0, G_OPTION_ARG_NONE, &options.any_address, N_("Listen and send beyond loopback too"), NULL},
        {0}};
    return cli_parse(self, entries, arguments) ? sim_serve((*arguments)[1], &options) : EXIT_REFUSED;
}

const Subcommand sim_subcommand = {
    .name = "sim",
    .operands = "CAMPAIGN",
    .summary = N_("Simulate a campaign's front ends and satellites, to rehearse a procedure"),
    .examples = "  satrun sim campaign.yaml\n"
                "  satrun sim campaign.yaml --ignore SAT-B:HEATER_ON --delay 'SET_MODE=2.5'\n"
                "  satrun sim configs/demo/battery.yaml --speed 2000 --scenario configs/demo/weak-cell.sim.csv\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = sim_main,
};
