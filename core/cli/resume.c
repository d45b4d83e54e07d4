#include "cli/cli.h"
#include "launch/launch.h"

#include <errno.h>
#include <unistd.h>

typedef enum { INPUTS_UNCHANGED = -1, INPUTS_RECORDED, INPUTS_CURRENT } InputChoice;
static const char *const INPUT_CHOICES[] = {"recorded", "current", NULL};

typedef struct {
    const char *name, *folder; /* as it was typed, and absolute */
    Record *record;
    const Sitting *last;
    const RunProgress *standing;
    InputChoice inputs;
} Past;

/* The index of an option's word, or -1 if it was not given. */
static bool choose(const char *option, const char *word, const char *const *choices, int *index, GError **error)
{
    *index = -1;
    for (int i = 0; word && choices[i]; i++)
        if (g_str_equal(word, choices[i]))
            *index = i;
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    return !word || *index >= 0 || fail(error, "%s '%s': give one of %s", option, word, listed);
}

static bool check_interrupted(const Past *past, GError **error)
{
    const RunFacts *facts = record_facts(past->record);
    if (record_is_live(past->record))
        return fail(error, "the run in %s is still going", past->name);
    bool unfinished = !past->standing->ended;
    for (size_t i = 0; i < past->standing->satellite_count; i++)
        unfinished |= !past->standing->satellites[i].finished;
    if (!unfinished)
        return fail(error, "the run in %s has finished; 'satrun run --failed' repeats what did not pass", past->name);
    return !(facts->simulated || facts->rejudged_from) ||
           fail(error, "the run in %s had no real links, so it cannot be resumed", past->name);
}

static void check_unchanged(Input *input, const char *path, const char *recorded_hash, const char *advice)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    bool readable = g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, &size, NULL);
    g_autofree char *hash = record_hash((Bytes){(const uint8_t *)text, size});
    if (!readable || g_strcmp0(hash, recorded_hash) != 0)
        input_fault(input, (Place){path, 0}, "%s since the run read it: %s", readable ? "has changed" : "has gone",
                    advice);
}

/* Unless the current files are wanted, the run reads the record's copies, which cannot change under it. */
static bool supply_inputs(const Past *past, Input *input, GError **error)
{
    for (size_t i = 0; i < past->last->input_count; i++) {
        const RecordedInput *file = &past->last->inputs[i];
        bool typed = g_str_equal(file->path, TYPED_PROCEDURE);
        if (past->inputs == INPUTS_UNCHANGED && !typed)
            check_unchanged(input, file->path, file->sha256, "give --inputs recorded or --inputs current");
        if (past->inputs == INPUTS_CURRENT && !typed)
            continue;
        if (!launch_supply(input, past->record, file, error))
            return false;
    }
    for (size_t i = 0; past->inputs != INPUTS_CURRENT && i < past->last->plugin_count; i++)
        check_unchanged(input, past->last->plugins[i].path, past->last->plugins[i].sha256, "give --inputs current");
    return true;
}

static bool check_fit(const Past *past, const Launch *launch, GError **error)
{
    const RunFacts *facts = record_facts(past->record);
    const Campaign *campaign = launch->campaign;
    for (size_t i = 0; i < MAX(facts->satellite_count, campaign->satellite_count); i++) {
        if (facts->satellite_count != campaign->satellite_count ||
            !g_str_equal(facts->satellites[i].id, campaign->satellites[i].id))
            return fail(error, "%s no longer lists the run's satellites in their order", campaign->path);
        const SatelliteProgress *standing = &past->standing->satellites[i];
        if (standing->position && !standing->finished &&
            !runner_position_fits(launch->plan, &campaign->satellites[i], standing->position, error))
            return false;
    }
    return true;
}

static bool find_doubt(const Past *past, const Launch *launch, Doubt *doubt, GError **error)
{
    if (!doubt_find(doubt, past->folder, past->last->boot_id, launch->campaign, past->standing, error))
        return false;
    return doubt->choice > REBOOT_REVIEW || consoles_attended(launch->consoles) ||
           fail(error,
                "%s%sTo say which steps to skip, resume at a terminal or with --web. Otherwise give --after-reboot "
                "cleanup, or --after-reboot continue, which may send them again.",
                doubt->text ? doubt->text : "", doubt->text ? "\n" : "");
}

static bool enter_folder(const Past *past, GError **error)
{
    return chdir(past->last->folder) == 0 || past->inputs == INPUTS_RECORDED ||
           fail(error, "cannot enter %s, where the run was started: %s. With --inputs recorded it is not needed.",
                past->last->folder, g_strerror(errno));
}

static int resume_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    g_autofree char *inputs_word = NULL, *reboot_word = NULL;
    const GOptionEntry entries[] = {
        {"inputs", 0, 0, G_OPTION_ARG_STRING, &inputs_word, "Which to use if files have changed", "recorded|current"},
        {"after-reboot", 0, 0, G_OPTION_ARG_STRING, &reboot_word, "How to go on, without being asked",
         "review|continue|cleanup"},
        APPROVAL_OPTION_ENTRIES(&options),
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    const char *name = (*arguments)[1];
    g_autoptr(GError) error = NULL;
    int inputs, reboot;
    g_autoptr(Record) record = choose("--inputs", inputs_word, INPUT_CHOICES, &inputs, &error) &&
                                       choose("--after-reboot", reboot_word, REBOOT_CHOICES, &reboot, &error)
                                   ? record_open(name, &error)
                                   : NULL;
    g_autoptr(RunProgress) standing = record ? run_progress_read(record, &error) : NULL;
    if (!standing)
        return cli_fail(EXIT_REFUSED, "%s", error->message);

    size_t count;
    const Sitting *sittings = record_sittings(record, &count);
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    Past past = {name, folder, record, &sittings[count - 1], standing, (InputChoice)inputs};
    g_auto(Launch) launch = {.options = &options, .input = input_new()};
    if (!check_interrupted(&past, &error) || !launch_options_restore(&options, past.last->options, &error) ||
        !enter_folder(&past, &error) || !supply_inputs(&past, launch.input, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    if (!launch_load(&launch, input_keep(launch.input, past.last->campaign), past.last->procedure))
        return EXIT_REFUSED;
    g_auto(Doubt) doubt = {.choice = (Reboot)reboot};
    if (!check_fit(&past, &launch, &error) || !find_doubt(&past, &launch, &doubt, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    return launch_resume(&launch, folder, &record, standing, &doubt);
}

const Subcommand resume_subcommand = {
    .name = "resume",
    .operands = "DIR",
    .summary = "Carry on an interrupted run, without sending anything twice",
    .examples = "  satrun resume satrun-runs/2027-03-01-093000\n"
                "  satrun resume runs/vacuum --inputs recorded\n"
                "  satrun resume runs/vacuum --after-reboot cleanup\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = resume_main,
};
