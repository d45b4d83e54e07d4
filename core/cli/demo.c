#include "launch/demo.h"
#include "cli/cli.h"
#include "floor/demo_floor.h"

static int demo_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    gboolean faults = false, serves = false;
    const GOptionEntry entries[] = {{"faults", 0, 0, G_OPTION_ARG_NONE, &faults,
                                     N_("Let two satellites misbehave, to show what failures look like"), NULL},
                                    {"serve", 0, 0, G_OPTION_ARG_NONE, &serves,
                                     N_("Serve a test floor with some history, from the new folder --out"), NULL},
                                    RUN_OPTION_ENTRIES(&options),
                                    {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    return serves ? demo_floor_serve(options.out, options.consoles.web_listen) : launch_demo(&options, faults);
}

const Subcommand demo_subcommand = {
    .name = "demo",
    .operands = "",
    .summary = N_("Test three simulated satellites, and write a report"),
    .examples = "  satrun demo\n"
                "  satrun demo --faults\n"
                "  satrun demo --serve\n"
                "  satrun demo --web --record --out first-run\n",
    .main = demo_main,
};
