#include "launch/send.h"
#include "cli/cli.h"

static int send_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    g_autofree char *link = NULL, *transform = NULL, *timeout = NULL;
    gboolean all = false;
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, N_("Send it to every satellite of the campaign"), NULL},
        {"link", 0, 0, G_OPTION_ARG_FILENAME, &link, N_("Send it on this link, not on the first"), "NAME"},
        {"transform", 0, 0, G_OPTION_ARG_FILENAME, &transform, N_("Pass its data through these transforms"), "A|B"},
        {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout, N_("Replaces the dictionary's timeout_s"), "SECONDS"},
        SEND_OPTION_ENTRIES(&options),
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    return launch_send(&options,
                       &(SendRequest){(*arguments)[1], (*arguments)[2], *arguments + 3, link, transform, timeout, all});
}

const Subcommand send_subcommand = {
    .name = "send",
    .operands = "CAMPAIGN COMMAND [NAME=VALUE]...",
    .summary = N_("Send one command and judge it"),
    .examples = "  satrun send campaign.yaml NOOP --only SAT-A\n"
                "  satrun send campaign.yaml SET_HEATER zone=2 state=ON --all\n",
    .least_operands = 2,
    .most_operands = G_MAXINT,
    .main = send_main,
};
