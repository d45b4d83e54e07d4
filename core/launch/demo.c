#include "launch/demo.h"

#include "input/exit_status.h"
#include "launch/launch.h"
#include "link/clock.h"
#include "link/socket.h"
#include "plugin/paths.h"
#include "sim/simulator.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PORT_TRIES = 100 };

/* All of 127/8 is loopback, so a process id gives an address that no other demo has. */
static char *own_host(void)
{
    unsigned pid = getpid();
    return g_strdup_printf("127.%u.%u.%u", 64 + (pid >> 16), (pid >> 8) & 0xFF, pid & 0xFF);
}

static bool can_listen(Input *input, Transport transport, const char *host, uint16_t port)
{
    Endpoint endpoint = endpoint_make(input, transport, host, port);
    ResolvedEndpoint resolved;
    int socket = endpoint_resolve(&resolved, &endpoint, NULL) ? socket_listen(&resolved, NULL) : -1;
    return socket >= 0 && close(socket) == 0;
}

/* Only a server that listens on every address can hold a port of this one; the next hundred is tried then. */
static gboolean move_address(const GMatchInfo *match, GString *out, void *input)
{
    g_autofree char *host = own_host(), *digits = g_match_info_fetch(match, 1);
    unsigned port = g_ascii_strtoull(digits, NULL, 10);
    for (int i = 0; i < PORT_TRIES; i++, port += 100)
        if (can_listen(input, TRANSPORT_TCP, host, port) && can_listen(input, TRANSPORT_UDP, host, port))
            break;
    g_string_append_printf(out, "%s:%u", host, port);
    return false;
}

char *demo_campaign_text(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    g_autoptr(Input) input = input_new();
    g_autoptr(GRegex) address = g_regex_new("127\\.0\\.0\\.1:([0-9]+)", 0, 0, NULL);
    g_autofree char *moved = g_regex_replace_eval(address, text, -1, 0, 0, move_address, input, error);
    /* The simulator dies with the demo, which leaves nothing to hold. */
    return moved ? g_strconcat(moved, "hold_s: 0.1\n", NULL) : NULL;
}

/* The campaign's text itself is changed, so that the record holds the addresses that the run really used. */
static bool supply_campaign(Input *input, const char *path, GError **error)
{
    g_autofree char *text = demo_campaign_text(path, error);
    if (text)
        input_supply(input, path, (Bytes){(const uint8_t *)text, strlen(text)});
    return text;
}

/* It outlasts Ctrl-C, as the cleanup needs it, and never outlasts its parent. */
G_GNUC_NORETURN static void run_simulator(const Campaign *campaign, bool faults, pid_t parent, int ready)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILED);
    const int ignored[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    Input *input = input_new();
    Scenario *scenario = scenario_new(input, campaign);
    scenario_load(scenario, input_path(input, (Place){campaign->path, 0}, "power.sim.csv"));
    if (faults)
        scenario_load(scenario, input_path(input, (Place){campaign->path, 0}, "faults.sim.csv"));
    clock_start(0);
    SimulatorSettings settings = {.model = MODEL_DEFAULTS};
    Simulator *simulator = input_fault_count(input) == 0 ? simulator_open(input, campaign, scenario, settings) : NULL;
    GError *error = NULL;
    if (input_report(input) && write(ready, "", 1) == 1 && !simulator_run(simulator, &error))
        print_error(EXIT_FAILED, "the simulator stopped: %s", error->message);
    _exit(EXIT_FAILED);
}

static int run_beside_simulator(Launch *launch, bool faults)
{
    int ready[2];
    pid_t parent = getpid();
    pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return print_error(EXIT_REFUSED, "cannot start the simulator: %s", translate_errno(errno));
    if (child == 0)
        run_simulator(launch->campaign, faults, parent, ready[1]);
    close(ready[1]);
    char byte;
    bool started = read(ready[0], &byte, 1) == 1;
    close(ready[0]);
    int status = started ? launch_run(launch) : print_error(EXIT_REFUSED, "the simulator did not start");
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return status;
}

/* Nothing real can come of a simulated satellite's hazardous command. */
static void allow_deployment(LaunchOptions *options)
{
    guint count = options->allow ? g_strv_length(options->allow) : 0;
    options->allow = g_renew(char *, options->allow, count + 2);
    options->allow[count] = g_strdup("DEPLOY_ARRAY");
    options->allow[count + 1] = NULL;
}

int launch_demo(LaunchOptions *options, bool faults)
{
    allow_deployment(options);

    g_autofree char *campaign = paths_data("configs/demo/campaign.yaml");
    g_autofree char *procedure = paths_data("procedures/demo.csv");
    g_auto(Launch) launch = {.options = options, .input = input_new()};
    g_autoptr(GError) error = NULL;
    if (!supply_campaign(launch.input, campaign, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    if (!launch_load(&launch, campaign, procedure))
        return EXIT_REFUSED;
    launch.simulated = launch.demo = true;
    launch.title = "Demo on simulated satellites";
    return run_beside_simulator(&launch, faults);
}
