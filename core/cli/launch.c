/* A loaded run, from its folder and record to its summary. */
#include "cli/launch.h"

#include "cli/cli.h"
#include "report/report.h"

#include <errno.h>
#include <glib/gstdio.h>

#define RUNS_FOLDER "satrun-runs"
#define TRAFFIC_FOLDER "traffic"

const char *const REBOOT_CHOICES[] = {"continue", "hold", "cleanup", NULL};

/* One start of a run. */
typedef struct {
    Launch *launch;
    char *folder, *traffic;
    GPtrArray *allowed, *rows;
    RunnerPolicy policy;
    Supervisor *supervisor;
    RecordWriter *record;
} Start;

static void start_clear(Start *start)
{
    supervisor_free(start->supervisor);
    g_clear_pointer(&start->rows, g_ptr_array_unref);
    g_clear_pointer(&start->allowed, g_ptr_array_unref);
    g_free(start->traffic);
    g_free(start->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Start, start_clear)

static void allow(Start *start, const char *command)
{
    g_ptr_array_insert(start->allowed, 0, (char *)command);
    start->policy.allowed = (const char *const *)start->allowed->pdata;
}

/* Takes the ports and the satellites. */
static bool prepare(Start *start, GError **error)
{
    const Launch *launch = start->launch;
    const LaunchOptions *options = launch->options;
    start->policy = (RunnerPolicy){.attended = consoles_attended(launch->consoles),
                                   .learn = options->learn,
                                   .most_failures_in_a_row = options->most_failures};
    start->allowed = g_ptr_array_new();
    g_ptr_array_add(start->allowed, NULL);
    for (char **name = options->allow; name && *name; name++)
        allow(start, *name);
    start->rows = launch_options_rows(options, launch->campaign);
    start->supervisor =
        supervisor_new(&(SupervisorSetup){.campaign = launch->campaign,
                                          .plan = launch->plan,
                                          .policy = &start->policy,
                                          .only_rows = start->rows ? (GHashTable **)start->rows->pdata : NULL},
                       error);
    return start->supervisor;
}

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           fail(error, "cannot make the folder %s: %s", path, g_strerror(errno));
}

static bool check_unused(const char *folder, GError **error)
{
    static const char *const NAMES[] = {RECORD_FILE, REPORT_PAGE,     "results.csv",
                                        "junit.xml", "proposals.csv", TRAFFIC_FOLDER};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *path = g_build_filename(folder, NAMES[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return fail(error, "%s already has %s, and an earlier run is never overwritten: choose another --out",
                        folder, NAMES[i]);
    }
    return true;
}

/* Runs that start in the same second get folders of their own. */
static char *make_dated_folder(GError **error)
{
    if (!make_folder(RUNS_FOLDER, error))
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, RUNS_FOLDER "/%Y-%m-%d-%H%M%S");
    for (int number = 1;; number++) {
        g_autofree char *folder = number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%d", stem, number);
        if (g_mkdir(folder, 0777) == 0)
            return g_steal_pointer(&folder);
        if (errno != EEXIST) {
            fail(error, "cannot make the folder %s: %s", folder, g_strerror(errno));
            return NULL;
        }
    }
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
static bool open_record(Start *start, const RunFacts *facts, GError **error)
{
    const Launch *launch = start->launch;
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
    if (launch->options->record) {
        start->traffic = g_build_filename(start->folder, TRAFFIC_FOLDER, NULL);
        supervisor_keep_traffic(start->supervisor, start->traffic);
        if (!make_folder(start->traffic, error))
            return false;
    }
    start->record =
        facts ? record_create(start->folder, facts, &sitting, error) : record_continue(start->folder, &sitting, error);
    return start->record;
}

static const char **command_names(const Commands *commands)
{
    const char **names = g_new0(const char *, commands->count + 1);
    for (size_t i = 0; i < commands->count; i++)
        names[i] = commands->items[i].name;
    return names;
}

static bool create_record(Start *start, GError **error)
{
    const Campaign *campaign = start->launch->campaign;
    g_autoptr(GHashTable) lists = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree RecordedSatellite *satellites = g_new(RecordedSatellite, campaign->satellite_count);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        const Commands *commands = campaign->satellites[i].commands;
        if (!g_hash_table_contains(lists, commands))
            g_hash_table_insert(lists, (void *)commands, command_names(commands));
        satellites[i] =
            (RecordedSatellite){.id = campaign->satellites[i].id, .commands = g_hash_table_lookup(lists, commands)};
    }
    RunFacts facts = {
        .simulated = start->launch->simulated, .satellites = satellites, .satellite_count = campaign->satellite_count};
    return open_record(start, &facts, error);
}

static bool approve_cleanup(Start *start, GError **error)
{
    size_t count;
    const Approval *approvals = plan_approvals(start->launch->plan, &count);
    for (const Approval *approval = approvals; approval < approvals + count; approval++) {
        if (!approval->in_cleanup || launch_has_approval(start->launch, approval))
            continue;
        g_autofree char *text = g_strdup_printf(
            "The cleanup sends %s (%s:%u), which %s. It cannot wait for an answer then. Allow it for this run?",
            approval->command, approval->place.file, approval->place.line,
            approval->hazardous ? "is hazardous" : "has no criterion");
        if (supervisor_ask(start->supervisor, approval->hazardous ? "hazardous" : "unconfigured", text,
                           (const char *const[]){"yes", "no", NULL}) != 0)
            return fail(error, "nothing was sent, because the cleanup command %s was not approved", approval->command);
        allow(start, approval->command);
    }
    return true;
}

static bool go_on_after_reboot(Start *start, Reboot reboot, GError **error)
{
    if (reboot == REBOOT_ASK)
        reboot = (Reboot)supervisor_ask(
            start->supervisor, "reboot",
            REBOOT_WARNING " Continue where the record ends, hold there, or run only the cleanup?", REBOOT_CHOICES);
    if (reboot == REBOOT_HOLD || reboot == REBOOT_CLEANUP)
        supervisor_order(start->supervisor,
                         &(Order){reboot == REBOOT_HOLD ? ORDER_PAUSE : ORDER_ABORT, NO_SATELLITE,
                                  .user = g_get_user_name(), .reason = "the record may be incomplete"});
    return reboot != REBOOT_ASK || fail(error, "nothing was sent, because the run was stopped");
}

static int summarise(const Start *start, int status)
{
    g_auto(Outcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    bool written = report_write(start->folder, NULL, &outcome, &error);
    if (outcome.summary)
        consoles_print(start->launch->consoles, outcome.summary);
    g_clear_pointer(&start->launch->consoles, consoles_free);
    if (!written)
        cli_fail(EXIT_FAILED, "%s\nOnce that is mended, 'satrun report %s' writes the reports.", error->message,
                 start->folder);
    return status == EXIT_CLEAN && !(written && outcome_is_clean(&outcome)) ? EXIT_FAILED : status;
}

static void mark_record_failure(void *mark, const Event *event)
{
    if (event->kind == EVENT_ALARM && event->satellite == NO_SATELLITE && g_str_equal(event->name, RECORD_ALARM))
        g_file_set_contents(mark, "", 0, NULL);
}

static int carry_out(Start *start, Reboot reboot)
{
    Launch *launch = start->launch;
    consoles_attach(launch->consoles, start->supervisor, start->folder,
                    launch->title ? launch->title : launch->procedure);
    g_autofree char *mark = g_build_filename(start->folder, UNRECORDED_MARK, NULL);
    supervisor_observe(start->supervisor, (EventSink){mark_record_failure, mark});
    supervisor_begin(start->supervisor, start->record);
    g_autoptr(GError) error = NULL;
    int status;
    if (!approve_cleanup(start, &error) || !go_on_after_reboot(start, reboot, &error)) {
        supervisor_cancel(start->supervisor, error->message);
        status = EXIT_REFUSED;
    } else {
        if (record_commit(start->record, NULL))
            g_unlink(mark);
        status = supervisor_run(start->supervisor, &error) ? EXIT_CLEAN : EXIT_FAILED;
    }
    consoles_detach(launch->consoles);
    if (!record_close(start->record, error ? NULL : &error))
        status = MAX(status, EXIT_FAILED);
    g_clear_pointer(&start->supervisor, supervisor_free);
    status = summarise(start, status);
    return error ? cli_fail(status, "%s", error->message) : status;
}

int launch_run(Launch *launch)
{
    const char *out = launch->options->out;
    g_auto(Start) start = {.launch = launch};
    g_autoptr(GError) error = NULL;
    if ((!out || check_unused(out, &error)) && prepare(&start, &error))
        start.folder = out ? g_strdup(out) : make_dated_folder(&error);
    if (error || !make_folder(start.folder, &error) || !create_record(&start, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    return carry_out(&start, REBOOT_CONTINUE);
}

/* Once the satellites are claimed no other resume can move the run on, but one may have done so since it was read. */
static bool check_unmoved(const char *folder, const Record *read, GError **error)
{
    g_autoptr(Record) present = record_open(folder, error);
    return present && (record_last_sequence(present) == record_last_sequence(read) ||
                       fail(error, "the run in %s was resumed meanwhile", folder));
}

int launch_resume(Launch *launch, const char *folder, Record **record, const Standing *standing, Reboot reboot)
{
    g_auto(Start) start = {.launch = launch, .folder = g_strdup(folder)};
    g_autoptr(GError) error = NULL;
    bool ready = prepare(&start, &error) && check_unmoved(folder, *record, &error) &&
                 supervisor_restore(start.supervisor, *record, standing, &error);
    g_clear_pointer(record, record_free);
    if (!ready || !open_record(&start, NULL, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    return carry_out(&start, reboot);
}
