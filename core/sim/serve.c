#include "sim/serve.h"

#include "input/exit_status.h"
#include "link/clock.h"
#include "link/simulator_marks.h"
#include "plugin/active_plugin.h"
#include "plugin/log.h"
#include "sim/simulator.h"

#include <signal.h>
#include <stdio.h>

void sim_options_clear(SimOptions *options)
{
    char **lists[] = {options->scenarios, options->ignore, options->refuse, options->delay};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(options->transform);
    campaign_options_clear(&options->campaign);
}

static void check_range(Input *input, const char *option, double value, double least, double most)
{
    if (!(value >= least && value <= most))
        input_fault(input, NOWHERE, "%s %g: must be from %g to %g", option, value, least, most);
}

static const Scenario *load_scenario(Input *input, const Campaign *campaign, const SimOptions *options)
{
    Scenario *scenario = scenario_new(input, campaign);
    for (char **path = options->scenarios; path && *path; path++)
        scenario_load(scenario, *path);
    char **lists[] = {options->ignore, options->refuse, options->delay};
    const ScenarioActionKind kinds[] = {SCENARIO_IGNORE, SCENARIO_REFUSE, SCENARIO_DELAY};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **text = lists[i]; text && *text; text++)
            scenario_add_option(scenario, kinds[i], *text);
    return scenario;
}

static const GPtrArray *load_transforms(Input *input, Host *host, const char *text)
{
    GPtrArray *uses = input_own(input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    g_auto(CellList) list = {0};
    cell_list((Cell){.input = input, .column = "--transform", .text = text ? text : ""}, &list);
    for (size_t i = 0; i < list.count; i++) {
        g_auto(CellList) call = {0};
        if (cell_call(list.items[i], &call))
            g_ptr_array_add(uses, host_use_transform(host, NOWHERE, call.items[0].text, call.items[1].text));
    }
    host_verify(host);
    for (guint i = 0; i < uses->len; i++) {
        const PluginUse *use = uses->pdata[i];
        if (use && plugin_use_traits(use)->verified && !plugin_use_traits(use)->has_inverse)
            input_fault(input, NOWHERE, "--transform '%s': its plugin cannot undo it", plugin_use_name(use));
    }
    return uses;
}

/* NULL after faults. */
static Simulator *open_simulator(Input *input, const Campaign *campaign, const SimOptions *options)
{
    campaign_verify(campaign);
    if (input_fault_count(input) > 0)
        return NULL;
    active_plugin_guard_process(campaign->host);
    plugin_log_to_stderr();
    const Scenario *scenario = load_scenario(input, campaign, options);
    SimulatorSettings settings = {.model = {(Nanos)(options->period * NANOS_PER_SECOND), options->speed, options->seed},
                                  .any_address = options->any_address,
                                  .transforms = load_transforms(input, campaign->host, options->transform)};
    clock_start(0);
    return input_fault_count(input) == 0 ? simulator_open(input, campaign, scenario, settings) : NULL;
}

int sim_serve(const char *path, const SimOptions *options)
{
    g_autoptr(Input) input = input_new();
    check_range(input, "--period", options->period, 0.001, 3600);
    check_range(input, "--speed", options->speed, 0.001, 1e6);
    const Campaign *campaign = campaign_load(input, path, &options->campaign);
    g_autoptr(Simulator) simulator = campaign ? open_simulator(input, campaign, options) : NULL;
    if (!input_report(input) || !simulator)
        return EXIT_REFUSED;

    g_autoptr(GError) error = NULL;
    g_autoptr(SimulatorMarks) marks = simulator_marks_new(campaign, NULL, &error);
    if (!marks || !simulator_marks_put(marks, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);

    simulator_stop_on(simulator, SIGINT);
    simulator_stop_on(simulator, SIGTERM);
    g_autofree char *size = campaign_describe_size(campaign);
    printf(_("Ready: simulating %s. Ctrl-C stops.\n"), size);
    fflush(stdout);
    bool served = simulator_run(simulator, &error);
    /* A signal to the whole group comes a second time, from the process that watches the plugins. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    return served ? EXIT_CLEAN : print_error(EXIT_FAILED, "%s", error->message);
}
