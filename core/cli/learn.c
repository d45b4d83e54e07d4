#include "cli/cli.h"
#include "launch/review.h"

static int learn_main(const Subcommand *self, char ***arguments)
{
    g_auto(GStrv) names = NULL;
    g_autofree char *campaign = NULL;
    const GOptionEntry entries[] = {
        {"accept", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, N_("Accept all that is proposed for it; may be repeated"),
         "COMMAND"},
        {"campaign", 0, 0, G_OPTION_ARG_FILENAME, &campaign, N_("Where the campaign is now, if it has moved"), "FILE"},
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    return launch_review((*arguments)[1], campaign, names);
}

const Subcommand learn_subcommand = {
    .name = "learn",
    .operands = "DIR",
    .summary = N_("Review a run's proposed criteria, and put the accepted ones in the command dictionary"),
    .examples = "  satrun learn runs/first-contact\n"
                "  satrun learn runs/first-contact --accept HEATER_ON --accept HEATER_OFF\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = learn_main,
};
