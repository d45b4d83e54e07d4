#include "past/values.h"
#include "cli/cli.h"

static int values_main(const Subcommand *self, char ***arguments)
{
    g_auto(ValuesOptions) options = {0};
    const GOptionEntry entries[] = {
        {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.only, N_("Only this satellite; may be repeated"),
         "SATELLITE"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &options.from, N_("Such as 03:12, '2027-03-01 03:12:30' or -10min"),
         "TIME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &options.to, N_("The same, for the end"), "TIME"},
        {"zone", 0, 0, G_OPTION_ARG_FILENAME, &options.zone,
         N_("Of those times, such as local or +08:00 (default: UTC)"), "ZONE"},
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, &options.plot, N_("Draw them in this page, and print no table"),
         "FILE.html"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, N_("Print JSON for a plot, thinned with its extremes kept"),
         NULL},
        {"points", 0, 0, G_OPTION_ARG_INT, &options.points, N_("How many slices of time that has (default: 600)"), "N"},
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    return values_show((*arguments)[1], *arguments + 2, &options);
}

const Subcommand values_subcommand = {
    .name = "values",
    .operands = "DIR PARAMETER...",
    .summary = N_("Print or plot what parameters did in a run, finished or live"),
    .examples = "  satrun values runs/vacuum cell_volts --from 03:12 --to 03:13\n"
                "  satrun values runs/vacuum temp heater --only SAT-A --from -10min --plot temp.html\n",
    .least_operands = 2,
    .most_operands = G_MAXINT,
    .main = values_main,
};
