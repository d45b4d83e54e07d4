#include "web/past_values.h"

#include "codec/language.h"
#include "control/message.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BYTES = 32 << 20, MOST_POINTS = 2000, NICENESS = 15 };

struct PastValues {
    GPid child;
    struct bufferevent *output;
    void (*done)(void *context, const char *json);
    void *context;
    Language language;
};

static void finish(const PastValues *reading, const char *why)
{
    bufferevent_disable(reading->output, EV_READ);
    Language before = language_use(reading->language);
    g_autoptr(json_t) failure = json_pack("{s:o}", "error", message_new_text(_(why)));
    language_use(before);
    g_autofree char *text = message_print(failure);
    reading->done(reading->context, text);
}

static void on_output(struct bufferevent *output, void *reading)
{
    if (evbuffer_get_length(bufferevent_get_input(output)) > MOST_BYTES)
        finish(reading, N_("they are too many; choose one satellite"));
}

/* Messages share the pipe, on lines of their own. */
static void on_output_end(struct bufferevent *output, G_GNUC_UNUSED short what, void *data)
{
    const PastValues *reading = data;
    g_autofree char *message = NULL;
    for (char *line; (line = evbuffer_readln(bufferevent_get_input(output), NULL, EVBUFFER_EOL_LF));) {
        g_free(message);
        message = line;
        if (*line == '{') {
            reading->done(reading->context, line);
            return;
        }
    }
    finish(reading, message ? message : N_("they could not be read"));
}

/* The run comes first. */
static void prepare_child(G_GNUC_UNUSED void *data)
{
    setpriority(PRIO_PROCESS, 0, NICENESS);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

static bool is_time(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789.")];
}

PastValues *past_values_start(struct event_base *base, const char *folder, const PastRequest *request,
                              void (*done)(void *context, const char *json), void *context, GError **error)
{
    const char *name = request->parameter;
    if (!name || !*name || *name == '-' || strpbrk(name, "*?") || !is_time(request->from) || !is_time(request->to) ||
        !request->points || !g_ascii_string_to_unsigned(request->points, 10, 1, MOST_POINTS, NULL, NULL)) {
        fail(error, "give one 'parameter', 'from' and 'to' in seconds, and up to %d 'points'", MOST_POINTS);
        return NULL;
    }
    g_autofree char *place = g_canonicalize_filename(folder, NULL);
    g_autofree char *from = g_strconcat("--from=@", request->from, NULL),
                    *to = g_strconcat("--to=@", request->to, NULL);
    g_autofree char *only =
        request->satellite && *request->satellite ? g_strconcat("--only=", request->satellite, NULL) : NULL;
    const char *words[] = {"/proc/self/exe", "values", place, name, "--json", "--points",
                           request->points,  from,     to,    only, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LANGUAGE", language_tag(language_now()), TRUE);
    environment = g_environ_setenv(environment, "LC_ALL", "C.UTF-8", TRUE);
    GPid child;
    int fd;
    if (!g_spawn_async_with_pipes(NULL, (char **)words, environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                  prepare_child, NULL, &child, NULL, &fd, NULL, error))
        return NULL;
    evutil_make_socket_nonblocking(fd);
    PastValues *reading = g_new(PastValues, 1);
    *reading =
        (PastValues){child, bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE), done, context, language_now()};
    bufferevent_setcb(reading->output, on_output, NULL, on_output_end, reading);
    bufferevent_enable(reading->output, EV_READ);
    return reading;
}

void past_values_free(void *data)
{
    PastValues *reading = data;
    kill(reading->child, SIGKILL);
    waitpid(reading->child, NULL, 0);
    bufferevent_free(reading->output);
    g_free(reading);
}
