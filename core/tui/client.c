#include "tui/client.h"

#include "control/control_socket.h"
#include "link/clock.h"
#include "record/reader.h"
#include "tui/screen.h"
#include "tui/window.h"

#include <errno.h>
#include <event2/buffer.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

static bool explain_absence(const char *folder, int reason, GError **error)
{
    if (reason == EACCES)
        return fail(error, "only the user who started the run in %s, and its --operators, can attach to it", folder);
    g_autoptr(Record) record = record_open_unchecked(folder, error);
    if (!record)
        return false;
    if (record_is_live(record))
        return fail(error, "the run in %s cannot be reached from here (%s); attach on its own machine", folder,
                    translate_errno(reason));
    return fail(error, "the run in %s is over or was interrupted; see 'satrun report' and 'satrun resume'", folder);
}

/* False once the run's end has closed. */
static bool receive(int fd, struct evbuffer *input, Screen *screen)
{
    int count;
    while ((count = evbuffer_read(input, fd, -1)) > 0) {
    }
    bool open = count < 0 && (errno == EAGAIN || errno == EINTR);
    for (char *line; (line = evbuffer_readln(input, NULL, EVBUFFER_EOL_LF)); free(line)) {
        g_autoptr(json_t) message = json_loads(line, 0, NULL);
        screen_receive(screen, message);
    }
    return open;
}

/* False if the operator leaves. */
static bool take_keys(struct evbuffer *output, Screen *screen)
{
    g_autoptr(json_t) requests = json_array();
    bool staying = true;
    for (int key; staying && (key = window_key()) != WINDOW_NO_KEY;)
        staying = screen_key(screen, key, requests);
    for (size_t i = 0; i < json_array_size(requests); i++) {
        g_autofree char *line = message_print(json_array_get(requests, i));
        evbuffer_add_printf(output, "%s\n", line);
    }
    return staying;
}

static void run_screen(int fd)
{
    g_autoptr(Screen) screen = screen_new();
    struct evbuffer *input = evbuffer_new(), *output = evbuffer_new();
    g_autofree char *greeting = screen_greet(screen);
    evbuffer_add_printf(output, "%s\n", greeting);
    struct pollfd sources[] = {{.fd = fd}, {.fd = STDIN_FILENO, .events = POLLIN}};
    for (bool staying = true; staying && !window_is_gone();) {
        sources[0].events = evbuffer_get_length(output) ? POLLIN | POLLOUT : POLLIN;
        poll(sources, G_N_ELEMENTS(sources), screen_is_waiting(screen) ? 50 : 1000);
        /* Keys come first: they were pressed for the screen as it was last drawn. */
        staying = take_keys(output, screen);
        if (evbuffer_get_length(output))
            evbuffer_write(output, fd);
        if (sources[0].revents && !receive(fd, input, screen)) {
            sources[0].fd = -1;
            screen_disconnect(screen);
        }
        screen_draw(screen);
    }
    evbuffer_free(input);
    evbuffer_free(output);
}

bool client_run(const char *folder, GError **error)
{
    int fd = control_socket_connect(folder);
    if (fd < 0)
        return explain_absence(folder, errno, error);
    bool opened = window_open(error);
    if (opened) {
        signal(SIGPIPE, SIG_IGN);
        clock_start(0);
        run_screen(fd);
        window_close();
    }
    close(fd);
    return opened;
}
