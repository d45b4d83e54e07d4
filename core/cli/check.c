#include "launch/check.h"
#include "cli/cli.h"

static int check_main(const Subcommand *self, char ***arguments)
{
    g_auto(CampaignOptions) chosen = {.inputs_may_be_open = true};
    gboolean as_json = false;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
                                     N_("Print the satellites, cases, inputs and approvals as JSON"), NULL},
                                    CAMPAIGN_OPTION_ENTRIES(chosen),
                                    SET_OPTION_ENTRY(chosen.settings),
                                    {0}};
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    return launch_check((*arguments)[1], (*arguments)[2], &chosen, as_json);
}

const Subcommand check_subcommand = {
    .name = "check",
    .operands = "CAMPAIGN [PROCEDURE]",
    .summary = N_("Check every file and plugin, without opening a socket"),
    .examples = "  satrun check campaign.yaml\n"
                "  satrun check campaign.yaml health.csv --only SAT-A\n",
    .least_operands = 1,
    .most_operands = 2,
    .main = check_main,
};
