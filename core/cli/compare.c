#include "report/compare.h"
#include "cli/cli.h"

#include <stdio.h>

static int compare_main(const Subcommand *self, char ***arguments)
{
    if (!cli_parse(self, NULL, arguments))
        return EXIT_REFUSED;
    bool worse;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = compare_runs((*arguments)[1], (*arguments)[2], &worse, &error);
    if (!text)
        return print_error(EXIT_REFUSED, "%s", error->message);
    fputs(text, stdout);
    return worse ? EXIT_FAILED : EXIT_CLEAN;
}

const Subcommand compare_subcommand = {
    .name = "compare",
    .operands = "BEFORE AFTER",
    .summary = "Show the verdicts, values and response times that differ between two runs",
    .examples = "  satrun compare runs/before-vibration runs/after-vibration\n",
    .least_operands = 2,
    .most_operands = 2,
    .main = compare_main,
};
