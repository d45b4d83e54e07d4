#include "launch/launch.h"

#include "codec/said.h"
#include "input/exit_status.h"
#include "input/folder.h"
#include "launch/floor_claims.h"
#include "launch/run_folder.h"
#include "launch/simulator_watch.h"

#include <errno.h>
#include <glib/gstdio.h>

#define RUNS_FOLDER "satrun-runs"

/* One start of a run. */
typedef struct {
    Launch *launch;
    const RunFacts *resumed; /* or NULL */
    char *folder, *traffic;
    GPtrArray *allowed, *allowed_by_two; /* by the answers about the cleanup; each ends with NULL */
    RunnerPolicy policy;
    Supervisor *supervisor;
    RecordWriter *record;
    SimulatorWatch simulator;
    FloorClaims claims;
} Start;

static void start_clear(Start *start)
{
    floor_claims_end(&start->claims);
    supervisor_free(start->supervisor);
    g_clear_pointer(&start->simulator.marks, simulator_marks_free);

    g_clear_pointer(&start->allowed, g_ptr_array_unref);
    g_clear_pointer(&start->allowed_by_two, g_ptr_array_unref);
    g_free(start->traffic);
    g_free(start->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Start, start_clear)

static void allow(Start *start, const char *command, bool by_two)
{
    g_ptr_array_insert(by_two ? start->allowed_by_two : start->allowed, 0, (char *)command);
    start->policy.allowed_in_cleanup = (const char *const *)start->allowed->pdata;
    start->policy.allowed_by_two = (const char *const *)start->allowed_by_two->pdata;
}

/* Takes the ports and the satellites. */
static bool prepare(Start *start, GError **error)
{
    const Launch *launch = start->launch;
    const LaunchOptions *options = launch->options;
    start->policy = (RunnerPolicy){.attended = consoles_attended(launch->consoles),
                                   .learn = options->learn,
                                   .allowed = (const char *const *)options->allow,
                                   .most_failures_in_a_row = options->most_failures};
    start->allowed = g_ptr_array_new();
    g_ptr_array_add(start->allowed, NULL);
    start->allowed_by_two = g_ptr_array_new();
    g_ptr_array_add(start->allowed_by_two, NULL);
    for (guint i = 0; launch->progress && i < launch->progress->approved->len; i++)
        allow(start, launch->progress->approved->pdata[i], false);
    for (guint i = 0; launch->progress && i < launch->progress->approved_by_two->len; i++)
        allow(start, launch->progress->approved_by_two->pdata[i], true);
    start->supervisor =
        supervisor_new(&(SupervisorSetup){.campaign = launch->campaign,
                                          .plan = launch->plan,
                                          .policy = &start->policy,
                                          .resumed = start->resumed,
                                          .cases = launch->cases ? (GHashTable **)launch->cases->pdata : NULL},
                       error);
    if (start->supervisor)
        start->simulator.marks = simulator_marks_new(launch->campaign, supervisor_addresses(start->supervisor), error);
    return start->simulator.marks;
}

/* Runs that start in the same second get folders of their own. */
static char *make_dated_folder(GError **error)
{
    if (!folder_make(RUNS_FOLDER, error))
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, RUNS_FOLDER "/%Y-%m-%d-%H%M%S");
    for (int number = 1;; number++) {
        g_autofree char *folder = number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%d", stem, number);
        if (g_mkdir(folder, 0777) == 0)
            return g_steal_pointer(&folder);
        if (errno != EEXIST) {
            fail(error, "cannot make the folder %s: %s", folder, translate_errno(errno));
            return NULL;
        }
    }
}

/* Starts the record, or carries it on. */
static bool open_record(Start *start, GError **error)
{
    start->record =
        (start->resumed ? launch_continue_record : launch_create_record)(start->launch, start->folder, error);
    if (!start->record)
        return false;
    const LaunchOptions *options = start->launch->options;
    g_autofree char *folder = g_canonicalize_filename(start->folder, NULL);
    start->traffic = g_build_filename(folder, TRAFFIC_FOLDER, NULL);
    uint64_t megabytes = options->record ? 0 : options->traffic_mb ? options->traffic_mb : TRAFFIC_DEFAULT_MB;
    supervisor_keep_traffic(start->supervisor, (TrafficPolicy){start->traffic, megabytes * 1000000});
    return true;
}

static bool ask_about_cleanup(const Start *start, const Approval *approval, QuestionKind kind)
{
    g_autofree char *place = g_strdup_printf("%s:%u", approval->place.file, approval->place.line);
    g_autoptr(GString) text =
        reason_add(NULL, approval->hazardous ? CAUSE_ASK_CLEANUP_HAZARDOUS : CAUSE_ASK_CLEANUP_UNCONFIGURED,
                   approval->command, place);
    if (kind == QUESTION_FIRST_PERSON)
        reason_add(text, CAUSE_NEEDS_TWO);
    else if (kind == QUESTION_SECOND_PERSON)
        reason_add(text, CAUSE_NEEDS_SECOND, supervisor_answered_by(start->supervisor));
    if (approval->description && *approval->description)
        reason_add(text, CAUSE_COMMAND_DESCRIBED, approval->command, approval->description);
    return supervisor_ask(start->supervisor, kind, approval->command, reason_in(text), OFFER(YES) | OFFER(NO)) ==
           CHOICE_YES;
}

static bool approve_cleanup(Start *start, GError **error)
{
    for (guint i = 0; i < start->launch->needs.approvals->len; i++) {
        const Approval *approval = &g_array_index(start->launch->needs.approvals, Approval, i);
        if (!approval->in_cleanup || launch_has_approval(start->launch, approval))
            continue;
        bool approved =
            approval->needs_two
                ? ask_about_cleanup(start, approval, QUESTION_FIRST_PERSON) &&
                      ask_about_cleanup(start, approval, QUESTION_SECOND_PERSON)
                : ask_about_cleanup(start, approval, approval->hazardous ? QUESTION_HAZARDOUS : QUESTION_UNCONFIGURED);
        if (!approved)
            return fail_in_english(error, "nothing was sent, because the cleanup command %s was not approved",
                                   approval->command);
        allow(start, approval->command, approval->needs_two);
    }
    return true;
}

static int carry_out(Start *start, UnrecordedCommands *unrecorded)
{
    Launch *launch = start->launch;
    consoles_attach(launch->consoles, start->supervisor, start->folder,
                    launch->title ? launch->title : launch->procedure);
    simulator_watch_start(&start->simulator, start->supervisor, start->record);
    g_autoptr(GError) error = NULL;
    EarlierLook look = {unrecorded->text, unrecorded->event_count};
    if (!supervisor_keep_record(start->supervisor, start->record, start->folder, look, &error)) {
        consoles_detach(launch->consoles);
        record_close(start->record, NULL);
        return print_error(EXIT_REFUSED, "%s", error->message);
    }
    supervisor_begin(start->supervisor);
    floor_claims_follow(&start->claims, start->supervisor);
    if (launch->demo && !start->resumed)
        consoles_await_page(launch->consoles);
    unrecorded_follow(unrecorded, start->supervisor);
    int status;
    if (!approve_cleanup(start, &error) || !unrecorded_settle(unrecorded, start->supervisor, &start->policy, &error)) {
        supervisor_cancel(start->supervisor, error->message);
        status = EXIT_REFUSED;
    } else {
        status = supervisor_run(start->supervisor, &error) ? EXIT_CLEAN : EXIT_FAILED;
    }
    consoles_detach(launch->consoles);
    if (!record_close(start->record, error ? NULL : &error))
        status = MAX(status, EXIT_FAILED);
    floor_claims_end(&start->claims);
    g_clear_pointer(&start->supervisor, supervisor_free);
    status = launch_summarise(launch, start->folder, !start->resumed && !error, status);
    g_autofree char *words = error ? said_translated(error->message) : NULL;
    return words ? print_error(status, "%s", words) : status;
}

int launch_run(Launch *launch)
{
    const char *out = launch->options->out;
    g_auto(Start) start = {.launch = launch};
    g_autoptr(GError) error = NULL;
    if ((!out || launch_check_unused(out, &error)) && prepare(&start, &error))
        start.folder = out ? g_strdup(out) : make_dated_folder(&error);
    if (!start.folder || !folder_make(start.folder, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    if (!floor_claims_take(&start.claims, launch, start.folder, false, &error)) {
        if (!out)
            g_rmdir(start.folder);
        return print_error(EXIT_REFUSED, "%s", error->message);
    }
    if (!open_record(&start, &error)) {
        g_autofree char *record = g_build_filename(start.folder, RECORD_FILE, NULL);
        bool taken_by_another_run = g_file_test(record, G_FILE_TEST_EXISTS);
        return print_error(taken_by_another_run ? EXIT_REFUSED : EXIT_FAILED, "%s", error->message);
    }
    if (!out) {
        g_autofree char *line = g_strdup_printf(_("Folder: %s\n"), start.folder);
        consoles_print(launch->consoles, line);
    }
    g_auto(UnrecordedCommands) unrecorded = {.choice = REBOOT_CONTINUE};
    return carry_out(&start, &unrecorded);
}

/* Reads the record again, now that no other resume can move the run on. */
static bool restore(const Start *start, GError **error)
{
    g_autoptr(Record) record = record_open_unchecked(start->folder, error);
    return record && supervisor_restore(start->supervisor, record, error);
}

static bool check_writable(const Start *start, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return start->launch->options->only_cleanup || record_commit(start->record, &failure) ||
           fail(error, "%s\nIf a satellite is still owed its cleanup, --cleanup sends that.", failure->message);
}

int launch_continue(Launch *launch, const char *folder, const RunFacts *run, UnrecordedCommands *unrecorded)
{
    g_auto(Start) start = {.launch = launch, .resumed = run, .folder = g_strdup(folder)};
    g_autoptr(GError) error = NULL;
    if (prepare(&start, &error) && unrecorded_mark(unrecorded, &error) && open_record(&start, &error) &&
        check_writable(&start, &error) && floor_claims_take(&start.claims, launch, folder, true, &error) &&
        restore(&start, &error))
        return carry_out(&start, unrecorded);
    if (start.record)
        record_close(start.record, NULL);
    return print_error(EXIT_REFUSED, "%s", error->message);
}
