#include "launch/consoles.h"

#include "control/control_socket.h"
#include "input/text.h"
#include "launch/last_page.h"
#include "link/clock.h"
#include "record/reader.h"
#include "run/supervisor.h"
#include "tui/terminal.h"
#include "web/web.h"

#include <event2/event.h>
#include <grp.h>
#include <signal.h>
#include <unistd.h>

#define READER_TIMEOUT (5 * NANOS_PER_SECOND)

struct Consoles {
    Output *output;
    Web *web; /* NULL without --web */
    GString *line;
    bool verbose, attended;
    bool has_operators;
    gid_t operators;

    /* From consoles_attach on. */
    Supervisor *supervisor; /* until consoles_detach */
    struct event_base *base;
    char *folder;
    bool aborted, signalled, concluded;
    const Campaign *campaign;
    LiveState *live_state;
    Control *control;
    ControlSocket *socket; /* NULL if the folder cannot hold one */
    Terminal *terminal;    /* NULL if standard output is none */
};

void console_options_clear(ConsoleOptions *options)
{
    g_clear_pointer(&options->web_listen, g_free);
    g_clear_pointer(&options->operators, g_free);
}

Consoles *consoles_new(const ConsoleOptions *options, GError **error)
{
    const struct group *operators = options->operators ? getgrnam(options->operators) : NULL;
    if (options->operators &&
        (!operators || (geteuid() != 0 && !group_member(operators->gr_gid) && getegid() != operators->gr_gid))) {
        fail(error, "--operators '%s': that is not a group of yours; 'id -Gn' lists them", options->operators);
        return NULL;
    }
    gid_t group = operators ? operators->gr_gid : 0;
    Web *web = NULL;
    if (options->web || options->web_listen) {
        web = web_new(options->web_listen, error);
        if (!web)
            return NULL;
    }
    Consoles *consoles = g_new0(Consoles, 1);
    consoles->web = web;
    consoles->has_operators = operators;
    consoles->operators = group;
    consoles->verbose = options->verbose;
    consoles->attended = options->attended;
    consoles->output = output_new(STDOUT_FILENO);
    consoles->line = g_string_new(NULL);
    return consoles;
}

static void close_output(Consoles *consoles)
{
    if (consoles->output)
        output_free(g_steal_pointer(&consoles->output), READER_TIMEOUT);
}

void consoles_free(Consoles *consoles)
{
    close_output(consoles);
    g_clear_pointer(&consoles->socket, control_socket_free);
    if (consoles->web && consoles->control) {
        if (consoles->concluded && !consoles->signalled)
            last_page_keep(consoles->web, consoles->base);
        web_stop(consoles->web);
    }
    g_clear_pointer(&consoles->web, web_free);
    g_clear_pointer(&consoles->control, control_free);
    g_clear_pointer(&consoles->live_state, live_state_free);
    g_clear_pointer(&consoles->base, event_base_free);
    g_free(consoles->folder);
    g_string_free(consoles->line, TRUE);
    g_free(consoles);
}

bool consoles_attended(const Consoles *consoles)
{
    return consoles->attended || consoles->web || (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO));
}

void consoles_print(Consoles *consoles, const char *lines)
{
    if (consoles->terminal) {
        g_autofree char *text = g_strchomp(g_strdup(lines));
        terminal_log(consoles->terminal, LOG_NOTABLE, text);
    } else {
        output_write(consoles->output, lines);
    }
}

static void on_event(void *context, const Event *event)
{
    Consoles *consoles = context;
    if (!consoles->supervisor)
        return;
    if (event->kind == EVENT_ORDER && event->order.kind == ORDER_ABORT) {
        Cause cause = reason_cause(event->order.reason);
        consoles->aborted = true;
        consoles->signalled |= cause == CAUSE_SIGNAL_INTERRUPT || cause == CAUSE_SIGNAL_TERMINATE;
    }
    live_state_apply(consoles->live_state, event);
    const char *id = event->satellite == NO_SATELLITE ? NULL : consoles->campaign->satellites[event->satellite].id;
    LogWeight weight =
        (consoles->verbose ? log_line_in_full : log_line)(g_string_truncate(consoles->line, 0), event, id);
    if (weight == LOG_NOTHING)
        return;
    if (consoles->terminal)
        terminal_log(consoles->terminal, weight, consoles->line->str);
    else
        output_offer(consoles->output, g_string_append_c(consoles->line, '\n')->str);
}

static void give_order(void *context, int satellite, const Order *order)
{
    const Consoles *consoles = context;
    if (consoles->supervisor)
        supervisor_order(consoles->supervisor, satellite, order);
}

/* The run goes on without whatever could not be had. */
static void warn(Consoles *consoles, const char *loss, GError **error)
{
    g_autofree char *why = text_safe((*error)->message);
    g_autofree char *line = g_strdup_printf("%s: %s\n", loss, why);
    consoles_print(consoles, line);
    g_clear_error(error);
}

static void recall_event(void *live_state, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    live_state_apply(live_state, event);
}

static bool recall(const Consoles *consoles, const char *folder, GError **error)
{
    const EventKinds kinds = EVENT_BIT(EVENT_RUN_STARTED) | EVENT_BIT(EVENT_RUN_RESUMED) | EVENT_BIT(EVENT_RESULT) |
                             EVENT_BIT(EVENT_ALARM) | EVENT_BIT(EVENT_ORDER) | EVENT_BIT(EVENT_FINISHED) |
                             EVENT_BIT(EVENT_QUESTION) | EVENT_BIT(EVENT_ANSWER) | EVENT_BIT(EVENT_STOPPED) |
                             EVENT_BIT(EVENT_RUN_ENDED);
    g_autoptr(Record) record = record_open_unchecked(folder, error);
    return record && record_each(record, kinds, recall_event, consoles->live_state, error);
}

static void announce_web(Consoles *consoles)
{
    g_autofree char *acting = web_address(consoles->web, true);
    g_autofree char *watching = web_address(consoles->web, false);
    g_autofree char *lines = g_strdup_printf(
        _("Web console:   %s\nWatching only: %s\n%s"), acting, watching,
        web_is_exposed(consoles->web) ? _("It is not encrypted: whoever can read this network can take a token.\n")
                                      : "");
    consoles_print(consoles, lines);
}

void consoles_attach(Consoles *consoles, Supervisor *supervisor, const char *folder, const char *title)
{
    static const int IGNORED[] = {SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < G_N_ELEMENTS(IGNORED); i++)
        signal(IGNORED[i], SIG_IGN);

    g_autoptr(GError) error = NULL;
    struct event_base *base = consoles->base = supervisor_hand_over_base(supervisor);
    consoles->supervisor = supervisor;
    consoles->folder = g_strdup(folder);
    consoles->campaign = supervisor_campaign(supervisor);
    consoles->live_state = live_state_new(consoles->campaign, title);
    if (!recall(consoles, folder, &error))
        warn(consoles, _("Consoles will not show earlier results"), &error);
    consoles->control =
        control_new(&(ControlSetup){consoles->campaign, consoles->live_state, base, give_order, consoles});
    consoles->socket = control_socket_new(consoles->control, base, folder, &error);
    if (!consoles->socket)
        warn(consoles, _("'satrun console' will not reach this run"), &error);
    else if (consoles->has_operators && !control_socket_admit_group(consoles->socket, consoles->operators, &error))
        warn(consoles, _("The --operators will not reach this run"), &error);
    if (consoles->web) {
        web_start(consoles->web, consoles->control, base, consoles->folder);
        announce_web(consoles);
    }
    if (isatty(STDOUT_FILENO))
        consoles->terminal = terminal_new(consoles->control, base, consoles->output);
    supervisor_observe(supervisor, (EventSink){on_event, consoles});
}

void consoles_await_page(Consoles *consoles)
{
    enum { MOST_SECONDS = 30 };
    if (!consoles->web)
        return;
    g_autofree char *line =
        g_strdup_printf(_("The run starts when you open that address, or in %d s.\n"), MOST_SECONDS);
    consoles_print(consoles, line);
    Nanos end = clock_now() + MOST_SECONDS * NANOS_PER_SECOND;
    while (!web_has_visitor(consoles->web) && !consoles->aborted && clock_now() < end)
        event_base_loop(consoles->base, EVLOOP_ONCE);
}

/* The loop will not turn while the reports are written, nor perhaps after that. */
static void publish_now(Consoles *consoles)
{
    control_publish(consoles->control);
    event_base_loop(consoles->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

void consoles_detach(Consoles *consoles)
{
    g_clear_pointer(&consoles->terminal, terminal_free);
    consoles->supervisor = NULL;
    publish_now(consoles);
}

void consoles_conclude(Consoles *consoles, const RunOutcome outcomes[LIVE_STATE_LANGUAGES])
{
    if (consoles->control) {
        consoles->concluded = true;
        live_state_conclude(consoles->live_state, outcomes);
        publish_now(consoles);
        g_clear_pointer(&consoles->socket, control_socket_free);
    }
    close_output(consoles);
}
