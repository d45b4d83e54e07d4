#include "floor/run_console.h"

#include "control/control_socket.h"
#include "floor/live_runs.h"
#include "report/report.h"
#include "web/http_reply.h"

#include <event2/http.h>

/* Fewer in all than a run takes from its service, so that those who watch leave room for an order. */
enum {
    MOST_STREAMS = 3 * CONTROL_MOST_CONSOLES,
    MOST_BEFORE_A_VIEWER = 2 * CONTROL_MOST_CONSOLES,
    MOST_OWN_STREAMS = 16,
    MOST_FROM_OTHER_STATIONS = 3 * CONTROL_MOST_CONSOLES / 4, /* for each run */
};

typedef struct {
    Floor *floor;
    const char *station, *run;
} RemoteRun;

static void *open_remote(void *context, const ControlCall *call)
{
    const RemoteRun *remote = context;
    if (!stations_is_fresh(remote->floor->stations, remote->station)) {
        call->receive(call->receiver, NULL);
        return NULL;
    }
    json_t *question = json_pack("{s:s, s:o*, s:s*, s:b}", "console", remote->run, "request",
                                 json_deep_copy(call->request), "user", call->user, "follow", call->follow);
    return remote_call_open(remote->floor, remote->station, question, call->receive, call->receiver);
}

static bool has_room(const ConsoleSite *site, const Visitor *visitor)
{
    return console_site_stream_count(site, NULL) <
               (visitor->role >= ROLE_OPERATOR ? MOST_STREAMS : MOST_BEFORE_A_VIEWER) &&
           console_site_stream_count(site, visitor->hash) < MOST_OWN_STREAMS;
}

bool run_console_serve(Floor *floor, ConsoleSite *site, struct evhttp_request *http, const char *run, const char *path,
                       const Visitor *visitor)
{
    RunAddress here = {floor->base, live_runs_folder(floor->live, run)};
    RemoteRun there = {floor, here.folder ? NULL : stations_find_run(floor->stations, run), run};
    if ((!here.folder && !there.station) || g_str_equal(path, REPORT_PAGE))
        return false;
    if (g_str_equal(path, "events") && !has_room(site, visitor)) {
        http_refuse(http, HTTP_SERVUNAVAIL, _("too many consoles are open"));
        return true;
    }
    ConsoleVisit visit = {.source = here.folder ? control_source_of_folder(&here)
                                                : (ControlSource){open_remote, remote_call_close, &there},
                          .folder = here.folder,
                          .user = visitor->role >= ROLE_OPERATOR ? visitor->name : NULL,
                          .signed_in = true,
                          .session = visitor->hash};
    return console_site_serve_file(http, path) || console_site_serve(site, http, path, &visit);
}

/* Between a call from another station and a run's socket. */
typedef struct {
    Floor *floor;
    RemoteCall *call;
    ControlSource source;
    void *opened;
    char *followed; /* the run's id, if it is a stream */
    bool ending;
} Passage;

static GQueue passages;

static int count_followers(const char *run)
{
    int count = 0;
    for (const GList *link = passages.head; link; link = link->next)
        count += g_strcmp0(((const Passage *)link->data)->followed, run) == 0;
    return count;
}

static void passage_free(G_GNUC_UNUSED Floor *floor, void *data)
{
    Passage *passage = data;
    g_clear_pointer(&passage->opened, passage->source.close);
    remote_call_close(passage->call);
    g_queue_remove(&passages, passage);
    g_free(passage->followed);
    g_free(passage);
}

/* A source cannot be closed from its own callback. */
static void pass_on(void *data, const char *text)
{
    Passage *passage = data;
    remote_call_answer(passage->call, text);
    if (!text && !passage->ending)
        floor_post(passage->floor, passage_free, passage);
    passage->ending |= !text;
}

static void on_call_ended(void *passage, const char *text)
{
    if (!text)
        pass_on(passage, NULL);
}

void run_console_answer(Floor *floor, RemoteCall *call, const json_t *question)
{
    const char *run = message_text(question, "console");
    bool follows = message_flag(question, "follow");
    RunAddress address = {floor->base, live_runs_folder(floor->live, run)};
    if (!address.folder || (follows && count_followers(run) >= MOST_FROM_OTHER_STATIONS)) {
        remote_call_close(call);
        return;
    }
    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){floor, call, .source = control_source_of_folder(&address),
                         .followed = follows ? g_strdup(run) : NULL};
    g_queue_push_tail(&passages, passage);
    remote_call_on_end(call, on_call_ended, passage);
    passage->opened = passage->source.open(passage->source.context,
                                           &(ControlCall){.request = json_object_get(question, "request"),
                                                          .user = json_string_value(json_object_get(question, "user")),
                                                          .follow = follows,
                                                          .receive = pass_on,
                                                          .receiver = passage});
}
