#include "cli/cli.h"
#include "tui/client.h"

static int console_main(const Subcommand *self, char ***arguments)
{
    if (!cli_parse(self, NULL, arguments))
        return EXIT_REFUSED;
    g_autoptr(GError) error = NULL;
    return client_run((*arguments)[1], &error) ? EXIT_CLEAN : print_error(EXIT_REFUSED, "%s", error->message);
}

const Subcommand console_subcommand = {
    .name = "console",
    .operands = "DIR",
    .summary = N_("Watch and steer a live run from another terminal"),
    .examples = "  satrun console runs/thermal\n"
                "  ssh -t station satrun console runs/thermal\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = console_main,
};
