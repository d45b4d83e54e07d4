#include "cli/cli.h"
#include "history/history_files.h"

static int history_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *out = NULL;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, N_("Where to write (default: satrun-history)"), "DIR"},
        {0},
    };
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    return history_write(*arguments + 1, out ? out : "satrun-history");
}

const Subcommand history_subcommand = {
    .name = "history",
    .operands = "FOLDER...",
    .summary = N_("Show units, yield, measurements and requirements across many runs"),
    .examples = "  satrun history runs --out history\n",
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .main = history_main,
};
