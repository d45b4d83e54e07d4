#include "floor/demo_floor.h"

#include "floor/children.h"
#include "floor/serve.h"
#include "input/exit_status.h"
#include "launch/demo.h"
#include "plugin/paths.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CAMPAIGN "floor/campaign.yaml"
#define PROCEDURE "floor/functional.csv"

/* The runs that make the history. Each has the scenario floor/SCENARIO.sim.csv. */
static const struct {
    const char *phase, *scenario, *only;
} PAST[] = {{"ambient", "weak-camera", NULL},
            {"ambient", "mended-camera", "FM-2"},
            {"vibration", "loose-heater", NULL},
            {"thermal vacuum", "hot", NULL}};

static bool copy_examples(const char *name, GError **error)
{
    g_autofree char *below = g_build_filename("configs", name, NULL), *source = paths_data(below);
    g_autoptr(GDir) files = g_mkdir(name, 0777) == 0 || fail(error, "cannot make %s: %s", name, translate_errno(errno))
                                ? g_dir_open(source, 0, error)
                                : NULL;
    for (const char *file; files && (file = g_dir_read_name(files));) {
        g_autofree char *from = g_build_filename(source, file, NULL), *to = g_build_filename(name, file, NULL);
        g_autofree char *text = NULL;
        /* Only the floor's own campaign has a simulator here. */
        if (!g_file_test(from, G_FILE_TEST_IS_REGULAR) || (g_str_has_suffix(to, ".yaml") && !g_str_equal(to, CAMPAIGN)))
            continue;
        if (g_str_equal(to, CAMPAIGN))
            text = demo_campaign_text(from, error);
        else
            g_file_get_contents(from, &text, NULL, error);
        if (!text || !g_file_set_contents(to, text, -1, error))
            return false;
    }
    return files;
}

/* Returns once it listens. Its output's pipe stays open, and is never read again. */
static GPid start_simulator(const char *scenario, GError **error)
{
    g_autoptr(GPtrArray) arguments = child_arguments("sim");
    child_add(arguments, CAMPAIGN);
    child_add(arguments, "--scenario=floor/%s.sim.csv", scenario);
    g_ptr_array_add(arguments, NULL);
    GPid simulator = 0;
    int output;
    if (!g_spawn_async_with_pipes(NULL, (char **)arguments->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                  child_end_with_parent, NULL, &simulator, NULL, &output, NULL, error))
        return 0;
    return read(output, &(char){0}, 1) == 1 || fail(error, "the simulator did not start") ? simulator : 0;
}

static bool make_history(GError **error)
{
    g_autofree char *here = g_get_current_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(PAST); i++) {
        printf(_("Testing simulated satellites, for some history: %s\n"), PAST[i].phase);
        fflush(stdout);
        GPid simulator = start_simulator(PAST[i].scenario, error);
        if (!simulator)
            return false;
        g_autoptr(GPtrArray) arguments = child_arguments("run");
        child_add(arguments, CAMPAIGN);
        child_add(arguments, PROCEDURE);
        child_add(arguments, "--phase=%s", PAST[i].phase);
        if (PAST[i].only)
            child_add(arguments, "--only=%s", PAST[i].only);
        g_auto(ChildResult) result = child_call(&(Floor){.folder = here}, arguments);
        kill(simulator, SIGKILL);
        waitpid(simulator, NULL, 0);
        if (result.status != EXIT_CLEAN && result.status != EXIT_FAILED)
            return fail(error, "%s", result.errors);
    }
    return true;
}

int demo_floor_serve(const char *folder, const char *listen)
{
    char made[] = "satrun-floor-XXXXXX";
    if ((folder ? g_mkdir(folder, 0777) != 0 : !(folder = g_mkdtemp_full(made, 0777))) || chdir(folder) != 0)
        return print_error(EXIT_REFUSED, "cannot make a new folder %s: %s", folder ? folder : made,
                           translate_errno(errno));
    g_autoptr(GError) error = NULL;
    if (!copy_examples("demo", &error) || !copy_examples("floor", &error) || !make_history(&error) ||
        !start_simulator("mended-camera", &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    return serve(".", &(FloorOptions){.listen = listen ? (char *)listen : "0", .demo = true});
}
