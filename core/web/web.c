#include "web/web.h"

#include "link/clock.h"
#include "web/http_reply.h"
#include "web/http_server.h"
#include "web/web_access.h"

#include <event2/http.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 4 * CONTROL_MOST_CONSOLES,

    LONGEST_NAME = 64,
    MOST_WATCHER_REQUESTS = 20, /* in a second, from all who only watch */
};

#define OPERATOR_SESSION "operator"

struct Web {
    WebAccess access;
    Control *control;
    const char *folder;
    HttpServer server;
    bool may_close, closed;
    int64_t second;
    int watcher_requests; /* in that second */
};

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

/* A token says nothing of who holds it, so the record gets the name that they gave, marked as such. */
static char *user_of(struct evhttp_request *request, const char *given)
{
    char *address;
    uint16_t port;
    evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);

    g_autofree char *name = g_utf8_make_valid(given, -1);
    g_autofree char *shortened = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    return g_strdup_printf("%s (web, %s)", shortened, address);
}

/* Snapshots and searches take the run's time, which someone who may only watch must not be able to use up. */
static bool is_within_rate(Web *web)
{
    int64_t second = clock_now() / NANOS_PER_SECOND;
    web->watcher_requests = second == web->second ? web->watcher_requests + 1 : 1;
    web->second = second;
    return web->watcher_requests <= MOST_WATCHER_REQUESTS;
}

static void close_console(Web *web, struct evhttp_request *request)
{
    web->closed = true;
    http_send_text(request, HTTP_OK, "application/json", "{\"type\":\"reply\"}");
}

static void serve_with_token(Web *web, struct evhttp_request *request, const char *path)
{
    g_autofree char *token = http_query(request, "token");
    Rights rights = web_access_rights(&web->access, token);
    g_autofree char *name = http_query(request, "user"), *page = http_query(request, "page");
    bool nameless = !name || !*g_strstrip(name);
    g_autofree char *user = rights == RIGHTS_ACT ? user_of(request, nameless ? "unnamed" : name) : NULL;
    ConsoleVisit visit = {control_source_of(web->control), web->folder, .user = user,
                          .session = user && page ? OPERATOR_SESSION : NULL, .nameless = nameless};
    if (rights == RIGHTS_NONE)
        http_refuse(request, HTTP_REFUSED, _("the token is wrong; open the address that this run printed"));
    else if (rights == RIGHTS_WATCH && !is_within_rate(web))
        http_refuse(request, HTTP_TOO_MANY, _("too many requests; try again in a second"));
    else if (g_str_equal(path, "events") && console_site_stream_count(web->server.site, NULL) >= CONTROL_MOST_CONSOLES)
        http_refuse(request, HTTP_SERVUNAVAIL, _("too many consoles are open"));
    else if (g_str_equal(path, "close") && user && web->may_close &&
             evhttp_request_get_command(request) == EVHTTP_REQ_POST)
        close_console(web, request);
    else if (!console_site_serve(web->server.site, request, path, &visit))
        http_refuse(request, HTTP_NOTFOUND, _("not found"));
}

static void on_request(struct evhttp_request *request, void *data)
{
    Web *web = data;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    if (!web_access_admits(&web->access, request))
        http_refuse(request, HTTP_REFUSED,
                    _("another host or origin is refused; open the address that this run printed"));
    else if (!path || *path != '/')
        http_refuse(request, HTTP_NOTFOUND, _("not found"));
    else if (!console_site_serve_file(request, path + 1))
        serve_with_token(web, request, path + 1);
}

void web_start(Web *web, Control *control, struct event_base *base, const char *folder)
{
    web->control = control;
    web->folder = folder;
    web->server = (HttpServer){.most_connections = MOST_CONNECTIONS,
                               .longest_body = CONTROL_LONGEST_REQUEST,
                               .serve = on_request,
                               .context = web};
    http_server_start(&web->server, base);
    if (evhttp_accept_socket(web->server.http, web->access.socket) == 0)
        web->access.socket = -1;
}

bool web_has_visitor(const Web *web)
{
    return console_site_stream_count(web->server.site, NULL) > 0;
}

bool web_has_operator(const Web *web)
{
    return console_site_stream_count(web->server.site, OPERATOR_SESSION) > 0;
}

bool web_offer_closing(Web *web)
{
    web->may_close = true;
    return web->closed;
}

void web_stop(Web *web)
{
    http_server_stop(&web->server);
}
