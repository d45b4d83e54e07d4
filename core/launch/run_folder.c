#include "launch/run_folder.h"

#include "input/exit_status.h"
#include "input/folder.h"
#include "report/concerns.h"
#include "report/report.h"

#include <stdio.h>

bool launch_check_unused(const char *folder, GError **error)
{
    static const char *const NAMES[] = {RECORD_FILE,        REPORT_PAGE,     "results.csv", "junit.xml",
                                        "measurements.csv", "proposals.csv", TRAFFIC_FOLDER};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (!folder_lacks(folder, NAMES[i], error))
            return false;
    return true;
}

static char *command_line(void)
{
    g_autofree char *words = NULL;
    size_t size = 0;
    g_file_get_contents("/proc/self/cmdline", &words, &size, NULL);
    for (size_t i = 0; i + 1 < size; i++)
        if (words[i] == '\0')
            words[i] = ' ';
    return g_utf8_make_valid(words ? words : "satrun", -1);
}

/* With `facts` it starts the record; without, it carries it on. */
static RecordWriter *open_record(const Launch *launch, const char *folder, const RunFacts *facts, GError **error)
{
    const GPtrArray *files = input_files(launch->input), *loaded = host_plugins(launch->campaign->host);
    g_autofree RecordedInput *inputs = g_new(RecordedInput, files->len);
    for (size_t i = 0; i < files->len; i++) {
        const InputFile *file = files->pdata[i];
        inputs[i] = (RecordedInput){.path = file->path, .bytes = file->bytes};
    }
    g_autofree RecordedPlugin *plugins = g_new(RecordedPlugin, loaded->len);
    for (size_t i = 0; i < loaded->len; i++) {
        const PluginInfo *plugin = loaded->pdata[i];
        plugins[i] = (RecordedPlugin){.name = plugin->name, .version = plugin->version, .path = plugin->path};
    }
    g_autofree char *typed = command_line();
    g_auto(GStrv) options = launch_options_save(launch->options);
    Sitting sitting = {.command_line = typed,
                       .campaign = launch->campaign->path,
                       .procedure = launch->procedure,
                       .options = (const char *const *)options,
                       .inputs = inputs,
                       .input_count = files->len,
                       .plugins = plugins,
                       .plugin_count = loaded->len};
    return facts ? record_create(folder, facts, &sitting, error) : record_continue(folder, &sitting, error);
}

RecordWriter *launch_continue_record(const Launch *launch, const char *folder, GError **error)
{
    return open_record(launch, folder, NULL, error);
}

static const char **command_names(const Commands *commands)
{
    const char **names = g_new0(const char *, commands->count + 1);
    for (size_t i = 0; i < commands->count; i++)
        names[i] = commands->items[i]->name;
    return names;
}

/* The ids of the satellites that have this piece of equipment. */
static char *users_of(const Campaign *campaign, const Satellite *piece)
{
    GString *ids = g_string_new(NULL);
    for (const Satellite *user = campaign->satellites; user < campaign->satellites + campaign->satellite_count; user++)
        for (size_t i = 0; i < user->equipment_count; i++)
            if (user->equipment[i].equipment == piece)
                g_string_append_printf(ids, "%s%s", ids->len ? "|" : "", user->id);
    return g_string_free(ids, FALSE);
}

RecordWriter *launch_create_record(const Launch *launch, const char *folder, GError **error)
{
    const Campaign *campaign = launch->campaign;
    g_autoptr(GHashTable) lists = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) users = g_ptr_array_new_with_free_func(g_free);
    g_autofree RecordedSatellite *satellites = g_new(RecordedSatellite, campaign->satellite_count);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        const Commands *commands = campaign->satellites[i].commands;
        if (!g_hash_table_contains(lists, commands))
            g_hash_table_insert(lists, (void *)commands, command_names(commands));
        g_ptr_array_add(users,
                        campaign->satellites[i].is_equipment ? users_of(campaign, &campaign->satellites[i]) : NULL);
        satellites[i] = (RecordedSatellite){.id = campaign->satellites[i].id,
                                            .equipment = campaign->satellites[i].is_equipment,
                                            .calibration_due = campaign->satellites[i].calibration_due,
                                            .users = users->pdata[i],
                                            .commands = g_hash_table_lookup(lists, commands),
                                            .serial = campaign->satellites[i].serial};
    }
    RunFacts facts = {.simulated = launch->simulated,
                      .demo = launch->demo,
                      .rejudged_from = launch->rejudged_from,
                      .satellites = satellites,
                      .satellite_count = campaign->satellite_count,
                      .phase = launch->options->phase};
    return open_record(launch, folder, &facts, error);
}

/* `folder` is NULL if the report could not be written. */
static void conclude(Consoles *consoles, const Outcome *outcome, const char *folder, int status)
{
    g_autofree char *report = folder ? g_build_filename(folder, REPORT_PAGE, NULL) : NULL;
    bool sound = folder && status == EXIT_CLEAN, clean = outcome_is_clean(outcome);
    const char *headline = sound || !clean ? outcome->headline : N_("Ended with an error");
    RunOutcome outcomes[LIVE_STATE_LANGUAGES];
    g_autoptr(GPtrArray) counts = g_ptr_array_new_with_free_func(g_free);
    for (int language = 0; language < LIVE_STATE_LANGUAGES; language++) {
        Language before = language_use(language);
        g_autofree char *plain = concerns_counts(outcome);
        g_ptr_array_add(counts, g_strdup_printf(outcome->simulated ? _("%s, on simulated satellites") : "%s", plain));
        outcomes[language] = (RunOutcome){_(headline), sound && clean, counts->pdata[language], report};
        language_use(before);
    }
    consoles_conclude(consoles, outcomes);
}

int launch_summarise(Launch *launch, const char *folder, bool just_sealed, int status)
{
    g_auto(Outcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = (just_sealed ? record_open_unchecked : record_open)(folder, &error);
    bool written = record && report_write_from(record, folder, NULL, &outcome, &error);
    if (outcome.summary && launch->consoles)
        consoles_print(launch->consoles, outcome.summary);
    else if (outcome.summary)
        fputs(outcome.summary, stdout);
    if (launch->consoles)
        conclude(launch->consoles, &outcome, written ? folder : NULL, status);
    if (!written)
        print_error(EXIT_FAILED, "%s\nOnce that is mended, 'satrun report %s' writes the reports.", error->message,
                    folder);
    return status == EXIT_CLEAN && !(written && outcome_is_clean(&outcome)) ? EXIT_FAILED : status;
}
