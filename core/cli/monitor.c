#include "launch/monitor.h"
#include "cli/cli.h"

#include <limits.h>
#include <math.h>

static int monitor_main(const Subcommand *self, char ***arguments)
{
    g_auto(CampaignOptions) choice = {0};
    gboolean plain = FALSE;
    double every = NAN;
    int count = 0;
    const GOptionEntry entries[] = {
        CAMPAIGN_OPTION_ENTRIES(choice),
        {"plain", 0, 0, G_OPTION_ARG_NONE, &plain, N_("Print lines, even on a terminal"), NULL},
        {"every", 0, 0, G_OPTION_ARG_DOUBLE, &every, N_("Print lines this often (default: 1)"), "SECONDS"},
        {"count", 0, 0, G_OPTION_ARG_INT, &count, N_("Print lines N times, then end"), "N"},
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    if (every < 0.1 || every > 86400 || count < 0)
        return print_error(EXIT_REFUSED, "--every takes 0.1 to 86400 seconds, and --count is not negative");
    const MonitorOptions options = {.plain = plain || count || !isnan(every),
                                    .every = isnan(every) ? NANOS_PER_SECOND : (Nanos)(every * NANOS_PER_SECOND),
                                    .count = count};
    return launch_monitor((*arguments)[1], &choice, *arguments + 2, &options);
}

const Subcommand monitor_subcommand = {
    .name = "monitor",
    .operands = "CAMPAIGN [PARAMETER]...",
    .summary = N_("Show live values with their age and limit state, sending only polls"),
    .examples = "  satrun monitor campaign.yaml\n"
                "  satrun monitor campaign.yaml POWER 'THERMAL.*_temp' --only SAT-A\n"
                "  satrun monitor campaign.yaml bus_volts --every 10 >> volts.log\n",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .main = monitor_main,
};
