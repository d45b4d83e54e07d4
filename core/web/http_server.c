#include "web/http_server.h"

#include "codec/language.h"
#include "control/backlog.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>

enum { LONGEST_HEADERS = 16384 };

static bool is_open(struct bufferevent *connection)
{
    bufferevent_event_cb on_event;
    bufferevent_getcb(connection, NULL, NULL, &on_event, NULL);
    return on_event;
}

static void release_closed(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    HttpServer *server = data;
    for (GList *link = server->connections.head, *next; link; link = next) {
        next = link->next;
        if (!is_open(link->data)) {
            bufferevent_decref(link->data);
            g_queue_delete_link(&server->connections, link);
        }
    }
}

/* libevent 2.1 neither limits connections nor says when one ends, and they must not use up the run's descriptors. A
 * newcomer pushes out the oldest that is not a console's stream, so idle ones cannot lock the operator out either. */
static struct bufferevent *on_connection(struct event_base *base, void *data)
{
    HttpServer *server = data;
    release_closed(-1, 0, server);
    if (server->connections.length >= server->most_connections) {
        GList *oldest = server->connections.head;
        while (oldest->next && console_site_streams_to(server->site, oldest->data))
            oldest = oldest->next;
        bufferevent_trigger_event(oldest->data, BEV_EVENT_READING | BEV_EVENT_EOF, 0);
    }
    /* It owns its descriptor, which must stay open for as long as the reference below keeps its events alive. */
    struct bufferevent *connection = server->connect ? server->connect(base, server->context)
                                                     : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    /* libevent goes on reading while it answers. */
    bufferevent_setwatermark(connection, EV_READ, 0, 2 * (LONGEST_HEADERS + server->longest_body));
    bufferevent_incref(connection);
    g_queue_push_tail(&server->connections, connection);
    return connection;
}

static void on_request(struct evhttp_request *request, void *data)
{
    const HttpServer *server = data;
    const char *wanted = evhttp_find_header(evhttp_request_get_input_headers(request), "Accept-Language");
    Language before = language_use(language_among(wanted));
    server->serve(request, server->context);
    language_use(before);
}

void http_server_start(HttpServer *server, struct event_base *base)
{
    server->site = console_site_new(base);
    server->sweep = event_new(base, -1, EV_PERSIST, release_closed, server);
    event_add(server->sweep, &(struct timeval){.tv_sec = 1});
    server->http = evhttp_new(base);
    evhttp_set_gencb(server->http, on_request, server);
    evhttp_set_bevcb(server->http, on_connection, server);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(server->http, LONGEST_HEADERS);
    evhttp_set_max_body_size(server->http, (ev_ssize_t)server->longest_body);
    evhttp_set_timeout(server->http, BACKLOG_MOST_SECONDS);
}

void http_server_stop(HttpServer *server)
{
    g_clear_pointer(&server->site, console_site_free);
    Nanos deadline = backlog_deadline();
    /* A flush writes to the descriptor itself, which only a plain socket allows. */
    for (const GList *link = server->connect ? NULL : server->connections.head; link; link = link->next)
        if (is_open(link->data))
            backlog_flush(link->data, deadline);
    g_clear_pointer(&server->http, evhttp_free);
    release_closed(-1, 0, server);
    g_clear_pointer(&server->sweep, event_free);
}

char *http_host_name(const char *host)
{
    const char *colon = strrchr(host, ':');
    return g_ascii_strdown(host, colon && !strchr(colon, ']') ? colon - host : -1);
}
