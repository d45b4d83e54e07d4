#include "report/report.h"
#include "cli/cli.h"

#include <stdio.h>

static int report_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *satellite = NULL;
    const GOptionEntry options[] = {
        {"satellite", 0, 0, G_OPTION_ARG_FILENAME, &satellite, N_("Write only this satellite's page, report-ID.html"),
         "ID"},
        {0},
    };
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    g_auto(Outcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    bool written = report_write((*arguments)[1], satellite, &outcome, &error);
    if (outcome.summary)
        fputs(outcome.summary, stdout);
    if (!written)
        return print_error(outcome.summary ? EXIT_FAILED : EXIT_REFUSED, "%s", error->message);
    return outcome_is_clean(&outcome) ? EXIT_CLEAN : EXIT_FAILED;
}

const Subcommand report_subcommand = {
    .name = "report",
    .operands = "DIR",
    .summary = N_("Write a run's reports again from its record"),
    .examples = "  satrun report runs/vibration\n"
                "  satrun report runs/vibration --satellite SAT-B\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = report_main,
};
