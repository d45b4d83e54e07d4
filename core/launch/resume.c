#include "launch/resume.h"

#include "input/exit_status.h"
#include "input/sheet.h"
#include "launch/launch.h"
#include "launch/passed_rows.h"
#include "record/journal_tail.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    const char *name, *folder; /* as it was typed, and absolute */
    Record *record;
    const Sitting *last;
    const RunProgress *progress;
    InputChoice inputs;
} InterruptedRun;

static bool check_interrupted(const InterruptedRun *run, GError **error)
{
    const RunFacts *facts = record_facts(run->record);
    if (record_is_live(run->record))
        return fail(error, "the run in %s is still going", run->name);
    bool unfinished = !run->progress->ended;
    for (size_t i = 0; i < run->progress->satellite_count; i++)
        unfinished |= !run->progress->satellites[i].finished;
    if (!unfinished)
        return fail(error, "the run in %s has finished; 'satrun run --failed' repeats what did not pass", run->name);
    return !(facts->demo || facts->rejudged_from) ||
           fail(error, "the run in %s had no real links, so it cannot be resumed", run->name);
}

static void check_unchanged(Input *input, const char *path, const char *recorded_hash, const char *advice)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    g_autofree char *file = sheet_file(path);
    bool readable = g_file_test(file, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(file, &text, &size, NULL);
    g_autofree char *hash = record_hash((Bytes){(const uint8_t *)text, size});
    if (!readable || g_strcmp0(hash, recorded_hash) != 0)
        input_fault(input, (Place){path, 0},
                    readable ? N_("has changed since the run read it: %s") : N_("has gone since the run read it: %s"),
                    advice);
}

/* Unless the current files are wanted, the run reads the record's copies, which cannot change under it. */
static bool supply_inputs(const InterruptedRun *run, bool only_cleanup, Input *input, GError **error)
{
    for (size_t i = 0; i < run->last->input_count; i++) {
        const RecordedInput *file = &run->last->inputs[i];
        bool typed = procedure_is_typed(file->path);
        if (run->inputs == INPUTS_UNCHANGED && !typed)
            check_unchanged(input, file->path, file->sha256, _("give --inputs recorded or --inputs current"));
        if (run->inputs == INPUTS_CURRENT && !typed)
            continue;
        if (!record_supply(run->record, file, input, error))
            return false;
    }
    /* The record has no copy of a plugin, and safing must go out even if the current files no longer fit. */
    for (size_t i = 0; run->inputs != INPUTS_CURRENT && !only_cleanup && i < run->last->plugin_count; i++)
        check_unchanged(input, run->last->plugins[i].path, run->last->plugins[i].sha256, _("give --inputs current"));
    return true;
}

static bool check_fit(const InterruptedRun *run, const Launch *launch, GError **error)
{
    const RunFacts *facts = record_facts(run->record);
    const Campaign *campaign = launch->campaign;
    for (size_t i = 0; i < MAX(facts->satellite_count, campaign->satellite_count); i++) {
        if (facts->satellite_count != campaign->satellite_count ||
            !g_str_equal(facts->satellites[i].id, campaign->satellites[i].id))
            return fail(error, "%s no longer lists the run's satellites in their order", campaign->path);
        const SatelliteProgress *progress = &run->progress->satellites[i];
        if (progress->position && !progress->finished &&
            !runner_position_fits(launch->plan, &campaign->satellites[i], progress->position, error))
            return false;
    }
    return run->inputs != INPUTS_CURRENT || passed_rows_are_unchanged(launch, run->record, error);
}

static bool find_unrecorded(const InterruptedRun *run, const Launch *launch, UnrecordedCommands *unrecorded,
                            GError **error)
{
    unrecorded_find(unrecorded, run->folder, run->record, launch->campaign, run->progress);
    g_autofree char *text = reason_words(reason_in(unrecorded->text));
    return unrecorded->choice > REBOOT_REVIEW || consoles_attended(launch->consoles) ||
           fail(error,
                "%s%sTo say which steps to skip, resume at a terminal or with --web. Otherwise give --after-reboot "
                "cleanup, or --after-reboot continue, which may send them again.",
                text, *text ? ".\n" : "");
}

/* A question about the whole run comes after the earlier workers have ended, so no guard would act while it is open. */
static bool check_asks_nothing(const InterruptedRun *run, const Launch *launch, Reboot choice, GError **error)
{
    const char *held = _("satellites are held, and their guards cannot wait for a question");
    if (!journal_has_worker(record_facts(run->record), NULL))
        return true;
    for (guint i = 0; i < launch->needs.approvals->len; i++) {
        const Approval *approval = &g_array_index(launch->needs.approvals, Approval, i);
        if (!approval->in_cleanup || launch_has_approval(launch, approval))
            continue;
        if (approval->needs_two)
            return fail(error, "%s to two people about the cleanup command %s: give --inputs recorded", held,
                        approval->command);
        return fail(error, "%s about the cleanup command %s: give %s%s", held, approval->command,
                    approval->hazardous ? "--allow " : "--learn", approval->hazardous ? approval->command : "");
    }
    return choice != REBOOT_ASK ||
           fail(error, "%s about commands that may have gone out unrecorded: give --after-reboot review or cleanup",
                held);
}

static bool enter_folder(const InterruptedRun *run, GError **error)
{
    return chdir(run->last->folder) == 0 || run->inputs == INPUTS_RECORDED ||
           fail(error, "cannot enter %s, where the run was started: %s. With --inputs recorded it is not needed.",
                run->last->folder, translate_errno(errno));
}

int launch_resume(LaunchOptions *options, const char *name, InputChoice inputs, Reboot reboot)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open_unchecked(name, &error);
    /* A record that has changed must not hold up safing. Its seal stays broken. */
    if (record && reboot != REBOOT_CLEANUP && !record_check_seal(record, &error))
        return print_error(EXIT_REFUSED, "%s\nIf a satellite is still owed its cleanup, --cleanup sends that.",
                           error->message);
    g_autoptr(RunProgress) progress = record ? run_progress_read(record, &error) : NULL;
    if (!progress)
        return print_error(EXIT_REFUSED, "%s", error->message);

    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    InterruptedRun run = {name, folder, record, record_last_sitting(record), progress, inputs};
    g_auto(Launch) launch = {.options = options, .input = input_new(), .progress = progress};
    if (!check_interrupted(&run, &error) || !launch_options_restore(options, run.last->options, &error) ||
        !enter_folder(&run, &error) || !supply_inputs(&run, reboot == REBOOT_CLEANUP, launch.input, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    options->only_cleanup |= reboot == REBOOT_CLEANUP;
    if (!launch_load(&launch, input_keep(launch.input, run.last->campaign), run.last->procedure))
        return EXIT_REFUSED;
    g_auto(UnrecordedCommands) unrecorded = {.choice = options->only_cleanup ? REBOOT_CLEANUP : reboot,
                                             .worker_crashed = options->worker_crashed};
    if (!check_fit(&run, &launch, &error) || !find_unrecorded(&run, &launch, &unrecorded, &error) ||
        !check_asks_nothing(&run, &launch, unrecorded.choice, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    /* An open reader would keep the record from ending as one file. */
    RunFacts facts = {.id = input_keep(launch.input, record_facts(record)->id),
                      .satellite_count = progress->satellite_count};
    g_clear_pointer(&record, record_free);
    return launch_continue(&launch, folder, &facts, &unrecorded);
}
