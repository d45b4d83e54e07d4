#include "launch/last_page.h"

#include "link/clock.h"
#include "run/stop_signals.h"

#include <event2/event.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#define RELOAD (3 * NANOS_PER_SECOND)
enum { MOST_MINUTES = 10 };

/* A shell makes a command that is typed the leader of its group; one in a script stays in the script's. */
static bool is_typed_at_terminal(void)
{
    return isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpid();
}

static void on_leaving(G_GNUC_UNUSED evutil_socket_t source, G_GNUC_UNUSED short what, void *left)
{
    *(bool *)left = true;
}

void last_page_keep(Web *web, struct event_base *base)
{
    bool typed = is_typed_at_terminal(), left = false;
    if (!typed && !web_has_operator(web))
        return;
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        g_ptr_array_add(events, evsignal_new(base, STOP_SIGNALS[i], on_leaving, &left));
    if (typed) {
        tcflush(STDIN_FILENO, TCIFLUSH);
        g_ptr_array_add(events, event_new(base, STDIN_FILENO, EV_READ, on_leaving, &left));
    }
    for (guint i = 0; i < events->len; i++)
        event_add(events->pdata[i], NULL);
    if (typed)
        puts(_("The web console stays open. Press Enter to close it."));
    else
        fprintf(stderr, _("satrun: the web console stays while its page is open, for %d minutes at most\n"),
                MOST_MINUTES);

    Nanos seen = clock_now(), end = seen + NANOS_PER_SECOND * 60 * MOST_MINUTES;
    /* The server's own timer turns the loop once a second. */
    while (!left && !web_offer_closing(web) && (typed || clock_now() < MIN(seen + RELOAD, end))) {
        event_base_loop(base, EVLOOP_ONCE);
        seen = web_has_operator(web) ? clock_now() : seen;
    }
    if (typed)
        tcflush(STDIN_FILENO, TCIFLUSH);
}
