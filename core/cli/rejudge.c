#include "launch/rejudge.h"
#include "cli/cli.h"

static int rejudge_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *out = NULL, *campaign = NULL, *procedure = NULL;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, N_("A new folder for the new verdicts"), "DIR"},
        {"campaign", 0, 0, G_OPTION_ARG_FILENAME, &campaign, N_("Corrected dictionaries, limits and links"), "FILE"},
        {"procedure", 0, 0, G_OPTION_ARG_FILENAME, &procedure, N_("The procedure, with corrected criteria"), "FILE"},
        {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    return launch_rejudge((*arguments)[1], out, campaign, procedure);
}

const Subcommand rejudge_subcommand = {
    .name = "rejudge",
    .operands = "DIR --out DIR2",
    .summary = N_("Judge a recorded run again, without sending anything"),
    .examples = "  satrun rejudge runs/vacuum --out runs/vacuum-2 --campaign campaign.yaml\n"
                "  satrun rejudge runs/vacuum --out runs/vacuum-3 --procedure thermal.csv\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = rejudge_main,
};
