#include "campaign/starter.h"
#include "cli/cli.h"

static int init_main(const Subcommand *self, char ***arguments)
{
    return cli_parse(self, NULL, arguments) ? starter_write((*arguments)[1]) : EXIT_REFUSED;
}

const Subcommand init_subcommand = {
    .name = "init",
    .operands = "DIR",
    .summary = N_("Write a small campaign to start from; it overwrites nothing"),
    .examples = "  satrun init my-satellite\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = init_main,
};
