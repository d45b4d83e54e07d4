#include "report/compare.h"
#include "cli/cli.h"

#include <math.h>
#include <stdio.h>

static bool read_percent(const char *text, double *percent)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    return end > text && isfinite(*percent) && *percent >= 0 && (!*end || g_str_equal(end, "%"));
}

static int compare_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *typed = NULL;
    const GOptionEntry options[] = {
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &typed, N_("List values that moved by more (default: 1%)"),
         "PERCENT"},
        {0},
    };
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    double threshold = COMPARE_USUAL_THRESHOLD;
    if (typed && !read_percent(typed, &threshold))
        return print_error(EXIT_REFUSED, "--threshold '%s': give a percentage from 0 up, such as 0.5%%", typed);
    bool worse;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = compare_runs((*arguments)[1], (*arguments)[2], threshold, &worse, &error);
    if (!text)
        return print_error(EXIT_REFUSED, "%s", error->message);
    fputs(text, stdout);
    return worse ? EXIT_FAILED : EXIT_CLEAN;
}

const Subcommand compare_subcommand = {
    .name = "compare",
    .operands = "BEFORE AFTER",
    .summary = N_("Show the verdicts, values, texts and response times that differ between two runs"),
    .examples = "  satrun compare runs/before-vibration runs/after-vibration\n"
                "  satrun compare runs/monday runs/friday --threshold 0.2%\n",
    .least_operands = 2,
    .most_operands = 2,
    .main = compare_main,
};
