#include "cli/cli.h"
#include "launch/procedure.h"

static int run_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    const GOptionEntry entries[] = {RUN_OPTION_ENTRIES(&options), {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    const char *campaign = (*arguments)[1], *procedure = campaign ? (*arguments)[2] : NULL;
    if (!procedure && (campaign || !options.failed))
        return print_error(EXIT_REFUSED, "usage: satrun run %s\nSee 'satrun run --help'.", self->operands);
    return launch_procedure(&options, campaign, procedure);
}

const Subcommand run_subcommand = {
    .name = "run",
    .operands = "CAMPAIGN PROCEDURE",
    .summary = N_("Run a procedure on all satellites at once, and judge each step"),
    .examples = "  satrun run campaign.yaml health.csv\n"
                "  satrun run campaign.yaml deploy.csv --only SAT-A --allow DEPLOY_PANELS --out runs/deploy\n"
                "  satrun run --failed runs/monday\n",
    .most_operands = 2,
    .main = run_main,
};
