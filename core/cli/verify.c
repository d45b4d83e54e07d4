#include "report/verify.h"
#include "cli/cli.h"

#include <stdio.h>

static int verify_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *expected = NULL;
    const GOptionEntry options[] = {
        {"digest", 0, 0, G_OPTION_ARG_FILENAME, &expected, N_("The digest that it must have, as on a signed page"),
         "HEX"},
        {0},
    };
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    bool unchanged;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = verify_run((*arguments)[1], expected, &unchanged, &error);
    if (!text)
        return print_error(EXIT_REFUSED, "%s", error->message);
    fputs(text, stdout);
    return unchanged ? EXIT_CLEAN : EXIT_FAILED;
}

const Subcommand verify_subcommand = {
    .name = "verify",
    .operands = "DIR",
    .summary = N_("Print a finished run's digest, and check that nothing has changed"),
    .examples = "  satrun verify runs/vibration\n"
                "  satrun verify runs/vibration --digest 5f1c09e27a4b83d6c0e9f2a17b3d4c58\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = verify_main,
};
