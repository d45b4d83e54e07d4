/* All that an operator sees of a run and does to it: standard output, questions at the terminal, the control socket
 * and the web console. A subcommand goes through these calls in order:
 *
 *     consoles_new       before the run's folder is made, so that a busy port refuses the run
 *     consoles_attended  for RunnerPolicy.attended
 *     consoles_attach    before the supervisor runs
 *     consoles_detach    once it has run, and before it is freed
 *     consoles_print     the summary, once the reports are written
 *     consoles_conclude
 *     consoles_free      after the supervisor is freed
 *
 * From consoles_attach on, standard output is the consoles' alone. SIGPIPE, SIGTSTP, SIGTTIN and SIGTTOU are ignored
 * from then on, because a run that is suspended cannot make a satellite safe. */
#pragma once

#include "control/live_state.h"

typedef struct Consoles Consoles;
typedef struct Supervisor Supervisor;

/* Zero is the default. It owns its text. */
typedef struct {
    gboolean web, verbose, attended;
    char *web_listen, *operators;
} ConsoleOptions;

void console_options_clear(ConsoleOptions *options);

/* Entries for a subcommand's GOptionEntry array; `options` points to its ConsoleOptions. */
/* clang-format off */
#define CONSOLE_OPTION_ENTRIES(options) \
    {"verbose", 0, 0, G_OPTION_ARG_NONE, &(options)->verbose, N_("Print every event, with all its fields"), NULL}, \
    {"attended", 0, 0, G_OPTION_ARG_NONE, &(options)->attended, N_("Let questions wait for 'satrun console'"), NULL}, \
    {"operators", 0, 0, G_OPTION_ARG_STRING, &(options)->operators, \
     N_("Let this group use 'satrun console'"), "GROUP"}, \
    {"web", 0, 0, G_OPTION_ARG_NONE, &(options)->web, N_("Serve a web console, on a free port of 127.0.0.1"), NULL}, \
    {"web-listen", 0, 0, G_OPTION_ARG_STRING, &(options)->web_listen, \
     N_("Serve the web console here"), "[ADDRESS:]PORT"}
/* clang-format on */

/* Fails if the web console cannot listen. */
Consoles *consoles_new(const ConsoleOptions *options, GError **error);
/* After consoles_conclude, it first keeps the web console up for its operator; see launch/last_page.h. */
void consoles_free(Consoles *consoles);

/* Whether someone can answer questions: standard input and output are a terminal, or an option says so. */
bool consoles_attended(const Consoles *consoles);

/* Starts watching the supervisor. What `folder`'s record already holds is shown too, as a resumed run needs.
 * `title` names the run: its procedure, or its command. */
void consoles_attach(Consoles *consoles, Supervisor *supervisor, const char *folder, const char *title);
/* With a web console, waits a while for somebody to open it. */
void consoles_await_page(Consoles *consoles);
/* Tells every console that the run is over, and puts the terminal back as it was. */
void consoles_detach(Consoles *consoles);

/* Prints whole lines of safe text on standard output, in order with the run's own. It never blocks. */
void consoles_print(Consoles *consoles, const char *lines);
/* Tells the consoles the outcome, and closes the control socket. Waits for standard output to take what is left, but
 * not for a reader that has stopped reading. Nothing can be printed after it. */
void consoles_conclude(Consoles *consoles, const RunOutcome outcomes[LIVE_STATE_LANGUAGES]);
