#include "web/web.h"

#include "control/backlog.h"
#include "control/message.h"
#include "link/clock.h"
#include "web/web_access.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 4 * CONTROL_MOST_CONSOLES,
    LONGEST_HEADERS = 16384,
    LONGEST_NAME = 64,
    MOST_WATCHER_REQUESTS = 20, /* in a second, from all who only watch */
    HTTP_FORBIDDEN = 403,
    HTTP_TOO_MANY = 429,
};

extern const char CONSOLE_PAGE[], CONSOLE_STYLE[], CONSOLE_SCRIPT[], CONSOLE_PARTS[], CONSOLE_CHARTS[], CONSOLE_ICON[];

struct Web {
    WebAccess access;
    Control *control;
    struct evhttp *http;
    struct event *sweep;
    GQueue connections; /* each a bufferevent that this holds a reference to, oldest first */
    GQueue streams;
    int64_t second;
    int watcher_requests; /* in that second */
};

typedef struct {
    Web *web;
    struct evhttp_request *request;
    struct evhttp_connection *connection;
    Subscription *subscription;
} Stream;

/* A request that has been let in. */
typedef struct {
    Web *web;
    struct evhttp_request *request;
    struct evkeyvalq query;
    Rights rights;
} HttpRequest;

Web *web_new(const char *listen, GError **error)
{
    g_autofree Web *web = g_new0(Web, 1);
    return web_access_open(&web->access, listen ? listen : "0", error) ? g_steal_pointer(&web) : NULL;
}

void web_free(Web *web)
{
    if (web->access.socket >= 0)
        close(web->access.socket);
    g_free(web->access.host);
    g_free(web);
}

char *web_address(const Web *web, bool acting)
{
    const WebAccess *access = &web->access;
    return g_strdup_printf("http://%s:%d/#%s", access->host, access->port,
                           acting ? access->acting_token : access->watching_token);
}

bool web_is_exposed(const Web *web)
{
    return web->access.exposed;
}

static void add_headers(struct evhttp_request *request, const char *type)
{
    static const char *const HEADERS[][2] = {
        {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                                    "require-trusted-types-for 'script'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        evhttp_add_header(headers, HEADERS[i][0], HEADERS[i][1]);
    evhttp_add_header(headers, "Content-Type", type);
}

static void send_text(struct evhttp_request *request, int status, const char *type, const char *text)
{
    add_headers(request, type);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, status, NULL, NULL);
}

static void send_json(struct evhttp_request *request, int status, const json_t *message)
{
    g_autofree char *text = message_print(message);
    send_text(request, status, "application/json", text);
}

static void refuse(struct evhttp_request *request, int status, const char *why)
{
    g_autoptr(json_t) reply = json_pack("{s:s, s:s}", "type", "reply", "error", why);
    send_json(request, status, reply);
}

/* libevent then closes it as it would for a browser that had gone, on the loop's next turn. */
static void drop(struct bufferevent *connection)
{
    bufferevent_trigger_event(connection, BEV_EVENT_READING | BEV_EVENT_EOF, BEV_TRIG_DEFER_CALLBACKS);
}

static void send_event(const Stream *stream, const char *text)
{
    struct evbuffer *chunk = evhttp_request_get_output_buffer(stream->request);
    evbuffer_add_printf(chunk, "data: %s\n\n", text);
    evhttp_send_reply_chunk(stream->request, chunk);
}

static void on_update(void *context, Update *update)
{
    Stream *stream = context;
    if (backlog_is_full(evhttp_connection_get_bufferevent(stream->connection)))
        drop(evhttp_connection_get_bufferevent(stream->connection));
    else
        send_event(stream, update_text(update));
}

static void stream_end(Stream *stream)
{
    control_unsubscribe(stream->subscription);
    g_queue_remove(&stream->web->streams, stream);
    evhttp_connection_set_closecb(stream->connection, NULL, NULL);
    /* This also frees the request of a connection that has failed, which libevent leaves to whoever answers it. */
    evhttp_send_reply_end(stream->request);
    g_free(stream);
}

static void on_stream_closed(G_GNUC_UNUSED struct evhttp_connection *connection, void *stream)
{
    stream_end(stream);
}

/* The parameters to watch come with the address, so that they end with the stream and return with it. */
static void serve_events(HttpRequest *http)
{
    Web *web = http->web;
    if (web->streams.length >= CONTROL_MOST_CONSOLES) {
        refuse(http->request, HTTP_SERVUNAVAIL, "too many consoles are open");
        return;
    }
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){web, http->request, evhttp_request_get_connection(http->request), NULL};
    g_queue_push_tail(&web->streams, stream);
    evhttp_connection_set_closecb(stream->connection, on_stream_closed, stream);
    add_headers(http->request, "text/event-stream");
    evhttp_send_reply_start(http->request, HTTP_OK, NULL);
    /* The browser says nothing more, so only writing can time out. */
    bufferevent_set_timeouts(evhttp_connection_get_bufferevent(stream->connection), NULL,
                             &(struct timeval){.tv_sec = BACKLOG_MOST_SECONDS});
    stream->subscription = control_subscribe(web->control, on_update, stream);

    const char *satellite = evhttp_find_header(&http->query, "satellite");
    g_autoptr(json_t) watch = json_pack("{s:s, s:o, s:o}", "request", "watch", "satellite",
                                        satellite ? message_new_text(satellite) : json_null(), "parameters",
                                        message_new_text(evhttp_find_header(&http->query, "parameters")));
    g_autoptr(json_t) reply = control_request(web->control, &(Requester){NULL, stream->subscription}, watch);
    json_object_set_new(reply, "acting", json_boolean(http->rights == RIGHTS_ACT));
    g_autofree char *text = message_print(reply);
    send_event(stream, text);
}

/* A token says nothing of who holds it, so the record gets the name that they gave, marked as such. */
static char *user_of(HttpRequest *http)
{
    char *address;
    uint16_t port;
    evhttp_connection_get_peer(evhttp_request_get_connection(http->request), &address, &port);
    const char *given = evhttp_find_header(&http->query, "user");
    g_autofree char *name = g_utf8_make_valid(given && *given ? given : "unnamed", -1);
    g_autofree char *shortened = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    return g_strdup_printf("%s (web, %s)", shortened, address);
}

static void serve_request(HttpRequest *http)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(http->request);
    const char *text = (const char *)evbuffer_pullup(body, -1);
    g_autofree char *user = http->rights == RIGHTS_ACT ? user_of(http) : NULL;
    g_autoptr(json_t) reply =
        control_request_text(http->web->control, &(Requester){user, NULL}, text ? text : "", evbuffer_get_length(body));
    send_json(http->request, json_object_get(reply, "error") ? HTTP_BADREQUEST : HTTP_OK, reply);
}

/* Snapshots and searches take the run's time, which someone who may only watch must not be able to use up. */
static bool is_within_rate(Web *web)
{
    int64_t second = clock_now() / NANOS_PER_SECOND;
    web->watcher_requests = second == web->second ? web->watcher_requests + 1 : 1;
    web->second = second;
    return web->watcher_requests <= MOST_WATCHER_REQUESTS;
}

static void serve_with_token(Web *web, struct evhttp_request *request, void (*serve)(HttpRequest *http))
{
    HttpRequest http = {.web = web, .request = request};
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    evhttp_parse_query_str(query ? query : "", &http.query);
    http.rights = web_access_rights(&web->access, evhttp_find_header(&http.query, "token"));
    if (http.rights == RIGHTS_NONE)
        refuse(request, HTTP_FORBIDDEN, "the token is wrong; open the address that this run printed");
    else if (http.rights == RIGHTS_WATCH && !is_within_rate(web))
        refuse(request, HTTP_TOO_MANY, "too many requests; try again in a second");
    else
        serve(&http);
    evhttp_clear_headers(&http.query);
}

static void on_request(struct evhttp_request *request, void *data)
{
    /* The page's own files say nothing of the run, and need no token. */
    static const struct {
        enum evhttp_cmd_type method;
        const char *path, *type, *text;
        void (*serve)(HttpRequest *http);
    } ROUTES[] = {
        {EVHTTP_REQ_GET, "/", "text/html; charset=utf-8", CONSOLE_PAGE, NULL},
        {EVHTTP_REQ_GET, "/console.css", "text/css; charset=utf-8", CONSOLE_STYLE, NULL},
        {EVHTTP_REQ_GET, "/console.js", "text/javascript; charset=utf-8", CONSOLE_SCRIPT, NULL},
        {EVHTTP_REQ_GET, "/parts.js", "text/javascript; charset=utf-8", CONSOLE_PARTS, NULL},
        {EVHTTP_REQ_GET, "/charts.js", "text/javascript; charset=utf-8", CONSOLE_CHARTS, NULL},
        {EVHTTP_REQ_GET, "/icon.svg", "image/svg+xml", CONSOLE_ICON, NULL},
        {EVHTTP_REQ_GET, "/events", NULL, NULL, serve_events},
        {EVHTTP_REQ_POST, "/request", NULL, NULL, serve_request},
    };
    Web *web = data;
    if (!web_access_admits(&web->access, request)) {
        refuse(request, HTTP_FORBIDDEN, "another host or origin is refused; open the address that this run printed");
        return;
    }
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++) {
        if (ROUTES[i].method != evhttp_request_get_command(request) || g_strcmp0(ROUTES[i].path, path) != 0)
            continue;
        if (ROUTES[i].serve)
            serve_with_token(web, request, ROUTES[i].serve);
        else
            send_text(request, HTTP_OK, ROUTES[i].type, ROUTES[i].text);
        return;
    }
    refuse(request, HTTP_NOTFOUND, "not found");
}

static bool is_open(struct bufferevent *connection)
{
    bufferevent_event_cb on_event;
    bufferevent_getcb(connection, NULL, NULL, &on_event, NULL);
    return on_event;
}

static bool is_stream(const Web *web, const struct bufferevent *connection)
{
    for (const GList *link = web->streams.head; link; link = link->next)
        if (evhttp_connection_get_bufferevent(((Stream *)link->data)->connection) == connection)
            return true;
    return false;
}

static void release_closed(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Web *web = data;
    for (GList *link = web->connections.head, *next; link; link = next) {
        next = link->next;
        if (!is_open(link->data)) {
            bufferevent_decref(link->data);
            g_queue_delete_link(&web->connections, link);
        }
    }
}

/* libevent 2.1 neither limits connections nor says when one ends, and they must not use up the run's descriptors. A
 * newcomer pushes out the oldest that is not a console's stream, so idle ones cannot lock the operator out either. */
static struct bufferevent *on_connection(struct event_base *base, void *data)
{
    Web *web = data;
    release_closed(-1, 0, web);
    if (web->connections.length >= MOST_CONNECTIONS) {
        GList *oldest = web->connections.head;
        while (is_stream(web, oldest->data))
            oldest = oldest->next;
        bufferevent_trigger_event(oldest->data, BEV_EVENT_READING | BEV_EVENT_EOF, 0);
    }
    /* It owns its descriptor, which must stay open for as long as the reference below keeps its events alive. */
    struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    /* libevent goes on reading while it answers. */
    bufferevent_setwatermark(connection, EV_READ, 0, 2 * (size_t)(LONGEST_HEADERS + CONTROL_LONGEST_REQUEST));
    bufferevent_incref(connection);
    g_queue_push_tail(&web->connections, connection);
    return connection;
}

void web_start(Web *web, Control *control, struct event_base *base)
{
    web->control = control;
    web->sweep = event_new(base, -1, EV_PERSIST, release_closed, web);
    event_add(web->sweep, &(struct timeval){.tv_sec = 1});
    web->http = evhttp_new(base);
    evhttp_set_gencb(web->http, on_request, web);
    evhttp_set_bevcb(web->http, on_connection, web);
    evhttp_set_allowed_methods(web->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(web->http, LONGEST_HEADERS);
    evhttp_set_max_body_size(web->http, CONTROL_LONGEST_REQUEST);
    evhttp_set_timeout(web->http, BACKLOG_MOST_SECONDS);
    if (evhttp_accept_socket(web->http, web->access.socket) == 0)
        web->access.socket = -1;
}

void web_stop(Web *web)
{
    for (Stream *stream; (stream = g_queue_peek_head(&web->streams));)
        stream_end(stream);
    Nanos deadline = backlog_deadline();
    for (const GList *link = web->connections.head; link; link = link->next)
        if (is_open(link->data))
            backlog_flush(link->data, deadline);
    g_clear_pointer(&web->http, evhttp_free);
    release_closed(-1, 0, web);
    g_clear_pointer(&web->sweep, event_free);
}
