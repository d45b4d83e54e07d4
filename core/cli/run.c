#include "cli/cli.h"
#include "launch/launch.h"

/* The campaign and the procedure of the run that --failed names. */
static bool recall_files(const char *folder, char **campaign, char **procedure, GError **error)
{
    g_autoptr(Record) record = record_open(folder, error);
    if (!record)
        return false;
    size_t count;
    const Sitting *sittings = record_sittings(record, &count), *last = &sittings[count - 1];
    if (record_facts(record)->simulated || !last->procedure || g_str_equal(last->procedure, TYPED_PROCEDURE))
        return fail(error, "the run in %s was a demo or a single command: name a campaign and a procedure", folder);
    g_autofree char *here = g_get_current_dir();
    bool same_folder = g_str_equal(here, last->folder);
    *campaign = same_folder ? g_strdup(last->campaign) : g_canonicalize_filename(last->campaign, last->folder);
    *procedure = same_folder ? g_strdup(last->procedure) : g_canonicalize_filename(last->procedure, last->folder);
    return true;
}

static int run_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    const GOptionEntry entries[] = {RUN_OPTION_ENTRIES(&options), {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    g_autofree char *campaign = g_strdup((*arguments)[1]), *procedure = campaign ? g_strdup((*arguments)[2]) : NULL;
    if (!procedure && (campaign || !options.failed))
        return cli_fail(EXIT_REFUSED, "usage: satrun run %s\nSee 'satrun run --help'.", self->operands);
    g_autoptr(GError) error = NULL;
    if (!procedure && !recall_files(options.failed, &campaign, &procedure, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    g_auto(Launch) launch = {.options = &options};
    return launch_load(&launch, campaign, procedure) ? launch_run(&launch) : EXIT_REFUSED;
}

const Subcommand run_subcommand = {
    .name = "run",
    .operands = "CAMPAIGN PROCEDURE",
    .summary = "Run a procedure on all satellites at once, and judge each step",
    .examples = "  satrun run campaign.yaml health.csv\n"
                "  satrun run campaign.yaml deploy.csv --only SAT-A --allow DEPLOY_PANELS --out runs/deploy\n"
                "  satrun run --failed runs/monday\n",
    .most_operands = 2,
    .main = run_main,
};
