#include "cli/cli.h"
#include "cli/launch.h"

static int run_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    const GOptionEntry entries[] = {RUN_OPTION_ENTRIES(&options), {0}};
    g_auto(Launch) launch = {.options = &options};
    if (!cli_parse(self, entries, arguments) || !launch_load(&launch, (*arguments)[1], (*arguments)[2]))
        return EXIT_REFUSED;
    return launch_run(&launch);
}

const Subcommand run_subcommand = {
    .name = "run",
    .operands = "CAMPAIGN PROCEDURE",
    .summary = "Run a procedure on all satellites at once, and judge each step",
    .examples = "  satrun run campaign.yaml health.csv\n"
                "  satrun run campaign.yaml deploy.csv --only SAT-A --allow DEPLOY_PANELS --out runs/deploy\n"
                "  satrun run campaign.yaml traversal.csv --failed runs/monday\n",
    .least_operands = 2,
    .most_operands = 2,
    .main = run_main,
};
