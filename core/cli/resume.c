#include "launch/resume.h"
#include "cli/cli.h"
#include "run/worker_crash.h"

#include <sys/prctl.h>

static const char *const INPUT_CHOICES[] = {"recorded", "current", NULL};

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

static int resume_main(const Subcommand *self, char ***arguments)
{
    g_auto(LaunchOptions) options = {0};
    g_autofree char *inputs_word = NULL, *reboot_word = NULL;
    gboolean cleanup = false;
    const GOptionEntry entries[] = {
        {"cleanup", 0, 0, G_OPTION_ARG_NONE, &cleanup, N_("Run only the cleanup, and so end the run"), NULL},
        {"inputs", 0, 0, G_OPTION_ARG_STRING, &inputs_word, N_("Which to use if files have changed"),
         "recorded|current"},
        {"after-reboot", 0, 0, G_OPTION_ARG_STRING, &reboot_word, N_("How to go on, without being asked"),
         "review|continue|cleanup"},
        {WORKER_CRASH_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options.worker_crashed, NULL, NULL},
        APPROVAL_OPTION_ENTRIES(&options),
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    g_autoptr(GError) error = NULL;
    int inputs, reboot;
    if (!choose("--inputs", inputs_word, INPUT_CHOICES, &inputs, &error) ||
        !choose("--after-reboot", reboot_word, REBOOT_CHOICES, &reboot, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    /* The kernel has named it after /proc/self/exe, but a shutdown waits only for processes called satrun. */
    if (options.worker_crashed)
        prctl(PR_SET_NAME, "satrun");
    if (cleanup || options.worker_crashed) {
        reboot = REBOOT_CLEANUP;
        /* A file that has changed must not hold up safing. */
        inputs = inputs == INPUTS_UNCHANGED ? INPUTS_RECORDED : inputs;
    }
    return launch_resume(&options, (*arguments)[1], (InputChoice)inputs, (Reboot)reboot);
}

const Subcommand resume_subcommand = {
    .name = "resume",
    .operands = "DIR",
    .summary = N_("Carry on an interrupted run, without sending anything twice"),
    .examples = "  satrun resume satrun-runs/2027-03-01-093000\n"
                "  satrun resume runs/vacuum --inputs recorded\n"
                "  satrun resume runs/vacuum --cleanup\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = resume_main,
};
