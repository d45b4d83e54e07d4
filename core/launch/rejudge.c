#include "launch/rejudge.h"

#include "input/exit_status.h"
#include "input/folder.h"
#include "launch/run_folder.h"
#include "link/socket.h"
#include "plugin/active_plugin.h"
#include "rejudge/rejudge.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* One set of inputs. */
typedef struct {
    LaunchOptions options;
    Launch launch;
} Inputs;

typedef struct {
    const char *name;                       /* the run's folder, as it was typed */
    const char *out, *campaign, *procedure; /* as they were typed */
    char *home;                             /* the working folder */
    Record *record;
    const Sitting *sittings;
    size_t count;
    Inputs *recorded; /* for each sitting; one that read the same as the one before it has only its options */
    Inputs corrected; /* without a plan, unless there are corrections */
    const Plan **plans, **recorded_plans;
} Job;

static void inputs_clear(Inputs *inputs)
{
    launch_clear(&inputs->launch);
    launch_options_clear(&inputs->options);
}

static const Launch *recorded_launch(const Job *job, size_t sitting)
{
    while (!job->recorded[sitting].launch.input)
        sitting--;
    return &job->recorded[sitting].launch;
}

static void job_clear(Job *job)
{
    inputs_clear(&job->corrected);
    for (size_t i = 0; i < job->count; i++)
        inputs_clear(&job->recorded[i]);
    g_clear_pointer(&job->record, record_free);
    g_free(job->home);
    g_free(job->recorded);
    g_free(job->plans);
    g_free(job->recorded_plans);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static void note_capture(void *found, G_GNUC_UNUSED int64_t sequence, G_GNUC_UNUSED const Event *event)
{
    *(bool *)found = true;
}

static bool open_run(Job *job, GError **error)
{
    if (!job->out)
        return fail(error, "give --out DIR, a new folder for the new verdicts");
    if (!(job->record = record_open(job->name, error)))
        return false;
    job->sittings = record_sittings(job->record, &job->count);
    job->recorded = g_new0(Inputs, job->count);
    job->plans = g_new0(const Plan *, job->count);
    job->recorded_plans = g_new0(const Plan *, job->count);
    if (record_is_live(job->record))
        return fail(error, "the run in %s is still going", job->name);
    if (record_facts(job->record)->rejudged_from)
        return fail(error, "%s holds no recording, as it was itself re-judged: give the folder of the run", job->name);
    for (size_t i = 0; i < job->count; i++)
        if (!launch_options_restore(&job->recorded[i].options, job->sittings[i].options, error))
            return false;
    bool has_traffic = job->recorded->options.record;
    if (!record_each_rare(job->record, EVENT_CAPTURE, note_capture, &has_traffic, error))
        return false;
    if (!has_traffic)
        return fail(error, "the run in %s kept no traffic to judge again", job->name);
    return launch_check_unused(job->out, error);
}

static bool go_home(const Job *job, GError **error)
{
    return chdir(job->home) == 0 || fail(error, "cannot go back to %s: %s", job->home, translate_errno(errno));
}

/* Only plugins that were named by a relative path need the run's folder. */
static void visit_folder(const Sitting *sitting)
{
    if (chdir(sitting->folder) != 0)
        g_debug("%s has gone", sitting->folder);
}

static void adapt_options(const Job *job, LaunchOptions *options)
{
    const RunFacts *facts = record_facts(job->record);
    options->phase = g_strdup(facts->phase);
    g_clear_pointer(&options->allow, g_strfreev);
    g_strfreev(options->only);
    options->only = g_new0(char *, facts->satellite_count + 1);
    for (size_t i = 0; i < facts->satellite_count; i++)
        options->only[i] = g_strdup(facts->satellites[i].id);
}

static void begin_inputs(const Job *job, Inputs *inputs)
{
    const RunFacts *facts = record_facts(job->record);
    inputs->launch = (Launch){&inputs->options, input_new(), .simulated = facts->simulated, .demo = facts->demo,
                              .rejudged_from = facts->id};
}

static bool supply_all(const Job *job, const Sitting *sitting, Input *input, GError **error)
{
    for (size_t i = 0; i < sitting->input_count; i++)
        if (!record_supply(job->record, &sitting->inputs[i], input, error))
            return false;
    return true;
}

static bool same_words(char **one, char **other)
{
    return one && other ? g_strv_equal((const char *const *)one, (const char *const *)other) : one == other;
}

/* Most resumes change nothing, and a load costs as much as the procedure is long. */
static bool read_the_same_as_before(const Job *job, size_t index)
{
    const Sitting *now = &job->sittings[index], *then = now - 1;
    const LaunchOptions *options = &job->recorded[index].options, *earlier = &job->recorded[index - 1].options;
    bool same = g_strcmp0(now->folder, then->folder) == 0 && g_strcmp0(now->campaign, then->campaign) == 0 &&
                g_strcmp0(now->procedure, then->procedure) == 0 && now->input_count == then->input_count &&
                g_strcmp0(options->encoding, earlier->encoding) == 0 &&
                same_words(options->settings, earlier->settings);
    for (size_t i = 0; same && i < now->input_count; i++)
        same = g_str_equal(now->inputs[i].path, then->inputs[i].path) &&
               g_str_equal(now->inputs[i].sha256, then->inputs[i].sha256);
    return same;
}

static bool read_recorded(Job *job, size_t index, GError **error)
{
    const Sitting *sitting = &job->sittings[index];
    Launch *launch = &job->recorded[index].launch;
    begin_inputs(job, &job->recorded[index]);
    if (!supply_all(job, sitting, launch->input, error))
        return false;
    visit_folder(sitting);
    launch_read(launch, input_keep(launch->input, sitting->campaign), sitting->procedure, NULL);
    job->plans[index] = job->recorded_plans[index] = input_fault_count(launch->input) ? NULL : launch->plan;
    return go_home(job, error);
}

static GHashTable *procedure_files(const Sitting *sitting, const Program *program)
{
    GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(files, (char *)sitting->procedure);
    for (int row = 1; row <= program->count; row++)
        if (program->rows[row].place.file)
            g_hash_table_add(files, (char *)program->rows[row].place.file);
    return files;
}

/* Supplies the recorded files that are part of the procedure, or those that are not. */
static bool supply_part(const Job *job, const Program *program, bool of_procedure, GError **error)
{
    const Sitting *last = &job->sittings[job->count - 1];
    g_autoptr(GHashTable) files = procedure_files(last, program);
    for (const RecordedInput *file = last->inputs; file < last->inputs + last->input_count; file++)
        if ((bool)g_hash_table_contains(files, file->path) == of_procedure &&
            !record_supply(job->record, file, job->corrected.launch.input, error))
            return false;
    return true;
}

/* Tables and uploaded files are what the run had, whatever is corrected. Its variables point into them. */
static void supply_data_files(const Job *job)
{
    const Sitting *last = &job->sittings[job->count - 1];
    const Launch *then = recorded_launch(job, job->count - 1);
    const GPtrArray *files = input_files(then->input);
    Input *input = job->corrected.launch.input;
    g_autoptr(GHashTable) procedure = procedure_files(last, plan_program(then->plan));
    for (size_t i = then->first_procedure_file; i < files->len; i++) {
        const InputFile *file = files->pdata[i];
        if (g_hash_table_contains(procedure, file->path) || host_has_read(then->campaign->host, file))
            continue;
        input_supply(input, file->path, file->bytes);
        input_read(input, NOWHERE, file->path);
    }
}

/* The record has the variables, so a change to what sets them would have no effect. */
static bool sets_the_same(const Instruction *now, const Instruction *then)
{
    bool sets = action_assigns(now->action) || now->action == ACTION_ASK || now->loop;
    return (!sets || g_str_equal(now->arguments, then->arguments)) &&
           (!now->loop || g_str_equal(now->value, then->value)) &&
           g_strcmp0(now->computed_delay, then->computed_delay) == 0;
}

static bool same_row(const Instruction *now, const Instruction *then, const Campaign *campaign)
{
    bool same = now->action == then->action && g_strcmp0(now->command, then->command) == 0 &&
                now->rounds == then->rounds && now->delay == then->delay && sets_the_same(now, then) &&
                (now->action != ACTION_END || !now->criterion_count == !then->criterion_count) &&
                (now->action != ACTION_UNGUARD || g_str_equal(now->value, then->value));
    for (size_t i = 0; (now->scope || then->scope) && i < campaign->satellite_count; i++) {
        const char *id = campaign->satellites[i].id;
        same &= scope_includes(now->scope, id) == scope_includes(then->scope, id);
    }
    return same;
}

static void check_same_course(const Launch *launch, const Program *recorded)
{
    const Program *program = plan_program(launch->plan);
    for (int row = 1; row <= program->count; row++)
        if (row > recorded->count || !same_row(&program->rows[row], &recorded->rows[row], launch->campaign)) {
            input_fault(launch->input, program->rows[row].place,
                        "this is not what the run did here: its rows, commands, satellites, rounds, delays and "
                        "variables must stay as they were");
            return;
        }
}

static bool read_corrected(Job *job, GError **error)
{
    const Sitting *last = &job->sittings[job->count - 1];
    const Program *program = plan_program(recorded_launch(job, job->count - 1)->plan);
    Launch *launch = &job->corrected.launch;
    adapt_options(job, &job->corrected.options);
    begin_inputs(job, &job->corrected);
    job->corrected.options.encoding = g_strdup(job->recorded[job->count - 1].options.encoding);
    if ((!job->procedure && !supply_part(job, program, true, error)) ||
        (!job->campaign && !supply_part(job, program, false, error)))
        return false;
    job->corrected.options.settings = g_strdupv(job->recorded[job->count - 1].options.settings);
    supply_data_files(job);
    g_autofree char *procedure = !job->procedure ? g_strdup(last->procedure)
                                 : job->campaign ? g_strdup(job->procedure)
                                                 : g_canonicalize_filename(job->procedure, NULL);
    if (!job->campaign)
        visit_folder(last);
    launch_read(launch, input_keep(launch->input, job->campaign ? job->campaign : last->campaign), procedure, NULL);
    if (job->procedure && !input_fault_count(launch->input))
        check_same_course(launch, program);
    for (size_t i = 0; i < job->count; i++)
        job->plans[i] = launch->plan;
    return go_home(job, error);
}

/* False, after printing why, if they are refused. */
static bool read_inputs(Job *job)
{
    g_autoptr(GError) error = NULL;
    bool corrects = job->campaign || job->procedure;
    for (size_t i = 0; i < job->count; i++) {
        const Launch *launch = &job->recorded[i].launch;
        adapt_options(job, &job->recorded[i].options);
        if (i > 0 && read_the_same_as_before(job, i)) {
            job->plans[i] = job->recorded_plans[i] = job->plans[i - 1];
            continue;
        }
        if (!read_recorded(job, i, &error))
            return print_error(false, "%s", error->message);
        if ((!corrects || !launch->plan) && !input_report(launch->input))
            return false;
    }
    if (corrects && !read_corrected(job, &error))
        return print_error(false, "%s", error->message);
    return !corrects || input_report(job->corrected.launch.input);
}

/* The new record names every set of inputs that it was judged by. */
static RecordWriter *create_record(const Job *job, GError **error)
{
    if (job->corrected.launch.plan)
        return launch_create_record(&job->corrected.launch, job->out, error);
    RecordWriter *writer = launch_create_record(&job->recorded->launch, job->out, error);
    for (size_t i = 1; writer && i < job->count; i++) {
        Launch launch = *recorded_launch(job, i);
        launch.options = &job->recorded[i].options;
        writer = record_close(writer, error) ? launch_continue_record(&launch, job->out, error) : NULL;
    }
    return writer;
}

static int carry_out(Job *job)
{
    active_plugin_guard_process(plan_campaign(job->plans[0])->host);
    g_autoptr(GError) error = NULL;
    g_autoptr(Schedule) schedule = schedule_read(job->record, job->plans, job->corrected.launch.plan, &error);
    RecordWriter *writer = schedule && folder_make(job->out, &error) ? create_record(job, &error) : NULL;
    if (!writer)
        return print_error(EXIT_REFUSED, "%s", error->message);
    socket_raise_limit();
    g_autofree char *traffic = g_build_filename(job->name, TRAFFIC_FOLDER, NULL);
    g_autoptr(GString) changes = g_string_new(NULL);
    rejudge_run(&(Rejudging){job->record, traffic, schedule, job->plans, job->recorded_plans, writer}, changes, &error);
    record_close(writer, error ? NULL : &error);
    if (error)
        return print_error(EXIT_FAILED, "%s", error->message);
    fputs(changes->str, stdout);
    return launch_summarise(&job->corrected.launch, job->out, false, EXIT_CLEAN);
}

int launch_rejudge(const char *folder, const char *out, const char *campaign, const char *procedure)
{
    g_auto(Job) job = {folder, out, campaign, procedure, .home = g_get_current_dir()};
    g_autoptr(GError) error = NULL;
    if (!open_run(&job, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    return read_inputs(&job) ? carry_out(&job) : EXIT_REFUSED;
}
