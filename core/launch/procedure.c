#include "launch/procedure.h"

#include "input/exit_status.h"
#include "launch/launch.h"

/* The campaign and the procedure of the run that --failed names. */
static bool recall_files(const char *folder, char **campaign, char **procedure, GError **error)
{
    g_autoptr(Record) record = record_open(folder, error);
    if (!record)
        return false;
    const Sitting *last = record_last_sitting(record);
    if (record_facts(record)->demo || !last->procedure || procedure_is_typed(last->procedure))
        return fail(error, "the run in %s was a demo or a single command: name a campaign and a procedure", folder);
    g_autofree char *here = g_get_current_dir();
    bool same_folder = g_str_equal(here, last->folder);
    *campaign = same_folder ? g_strdup(last->campaign) : g_canonicalize_filename(last->campaign, last->folder);
    *procedure = same_folder ? g_strdup(last->procedure) : g_canonicalize_filename(last->procedure, last->folder);
    return true;
}

int launch_procedure(LaunchOptions *options, const char *campaign, const char *procedure)
{
    g_autofree char *earlier_campaign = NULL, *earlier_procedure = NULL;
    if (!procedure) {
        g_autoptr(GError) error = NULL;
        if (!recall_files(options->failed, &earlier_campaign, &earlier_procedure, &error))
            return print_error(EXIT_REFUSED, "%s", error->message);
        campaign = earlier_campaign;
        procedure = earlier_procedure;
    }
    g_auto(Launch) launch = {.options = options};
    return launch_load(&launch, campaign, procedure) ? launch_run(&launch) : EXIT_REFUSED;
}
