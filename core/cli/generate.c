#include "cli/cli.h"
#include "procedure/generate_file.h"

static int generate_main(const Subcommand *self, char ***arguments)
{
    g_auto(CampaignOptions) chosen = {0};
    g_autofree char *path = NULL;
    gboolean hazardous = FALSE, configured = FALSE;
    const GOptionEntry options[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &path, N_("Write this new file, not standard output"), "FILE"},
        {"hazardous", 0, 0, G_OPTION_ARG_NONE, &hazardous, N_("Include hazardous commands"), NULL},
        {"configured", 0, 0, G_OPTION_ARG_NONE, &configured, N_("Leave out commands that have no criteria"), NULL},
        CAMPAIGN_OPTION_ENTRIES(chosen),
        {0},
    };
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    return generate_file((*arguments)[1], &chosen, (TraversalOptions){hazardous, configured}, path);
}

const Subcommand generate_subcommand = {
    .name = "generate",
    .operands = "CAMPAIGN",
    .summary = N_("Write a procedure that tries every command"),
    .examples = "  satrun generate campaign.yaml --out traversal.csv\n"
                "  satrun generate campaign.yaml --only SAT-A --configured > traversal.csv\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = generate_main,
};
