#include "floor/server.h"

#include "campaign/loopback.h"
#include "floor/routes.h"
#include "floor/run_console.h"
#include "link/socket.h"
#include "web/http_reply.h"
#include "web/http_server.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

enum { MOST_CONNECTIONS = 512, LONGEST_BODY = 64 << 10 };

typedef struct {
    Floor *floor;
    const Listener *listener;
    HttpServer http;
    GHashTable *consoles; /* the role of each credential that has opened one, by its hash */
} Server;

static const char *header(struct evhttp_request *http, const char *name)
{
    const char *value = evhttp_find_header(evhttp_request_get_input_headers(http), name);
    return value ? value : "";
}

/* By its whole name: another site may set one whose name ends in the same way. "" if there is none. */
static char *cookie_of(const Server *server, struct evhttp_request *http)
{
    g_auto(GStrv) cookies = g_strsplit(header(http, "Cookie"), ";", -1);
    for (char **cookie = cookies; *cookie; cookie++)
        if (g_str_has_prefix(g_strstrip(*cookie), server->listener->cookie))
            return g_strdup(*cookie + strlen(server->listener->cookie));
    return g_strdup("");
}

/* Without TLS, only the name gives away another site that resolves to this machine. */
static bool is_own_site(const Server *server, struct evhttp_request *http)
{
    const char *host = header(http, "Host"), *origin = header(http, "Origin");
    g_autofree char *name = http_host_name(host);
    if (!server->listener->tls && !host_is_loopback(name))
        return false;
    g_autofree char *cookie = cookie_of(server, http);
    if (!*origin)
        return evhttp_request_get_command(http) == EVHTTP_REQ_GET || !*cookie;
    g_autofree char *own = g_strconcat(server->listener->tls ? "https://" : "http://", host, NULL);
    return g_ascii_strcasecmp(origin, own) == 0;
}

static Visitor visitor_of(const Server *server, struct evhttp_request *http)
{
    const char *bearer = header(http, "Authorization");
    g_autofree char *secret =
        g_str_has_prefix(bearer, "Bearer ") ? g_strdup(bearer + strlen("Bearer ")) : cookie_of(server, http);
    g_autofree char *hash = secret_hash(secret);
    return credentials_find(server->floor->credentials, hash);
}

typedef struct {
    const Server *server;
    struct evhttp_request *http;
} Origin;

static void send_reply(Request *request)
{
    static const char *const TYPES[] = {[CONTENT_PAGE] = "text/html; charset=utf-8",
                                        [CONTENT_JSON] = "application/json",
                                        [CONTENT_REPORT] = "text/html; charset=utf-8",
                                        [CONTENT_STYLE] = "text/css; charset=utf-8",
                                        [CONTENT_ICON] = "image/svg+xml",
                                        [CONTENT_SCRIPT] = "text/javascript; charset=utf-8"};
    g_autofree Origin *origin = request->origin;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(origin->http);
    /* A report is a file that anyone with the folder can change. The sandbox keeps it from acting as the service. */
    evhttp_add_header(headers, "Content-Security-Policy",
                      request->content == CONTENT_REPORT
                          ? "sandbox allow-scripts allow-modals; frame-ancestors 'none'"
                          : "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                            "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'");
    if (request->location)
        evhttp_add_header(headers, "Location", request->location);
    if (request->session) {
        g_autofree char *cookie =
            g_strconcat(origin->server->listener->cookie, request->session, "; Path=/; HttpOnly; SameSite=Lax",
                        origin->server->listener->tls ? "; Secure" : "", *request->session ? "" : "; Max-Age=0", NULL);
        evhttp_add_header(headers, "Set-Cookie", cookie);
    }
    http_send_text(origin->http, request->status, TYPES[request->content], draft_text(request->out)->str);
    request_free(request);
}

static bool serve_console(Server *server, struct evhttp_request *http, const char *path, const Visitor *visitor)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 4);
    if (visitor->role == ROLE_CLOSED || !g_str_has_prefix(path, "/runs/") || g_strv_length(parts) < 4)
        return false;
    if (!run_console_serve(server->floor, server->http.site, http, parts[2], parts[3], visitor))
        return false;
    if (!g_hash_table_contains(server->consoles, visitor->hash))
        g_hash_table_insert(server->consoles, g_strdup(visitor->hash), GINT_TO_POINTER(visitor->role));
    return true;
}

static json_t *form_of(struct evhttp_request *http, bool is_post)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(http);
    const char *text =
        is_post ? (const char *)evbuffer_pullup(body, -1) : evhttp_uri_get_query(evhttp_request_get_evhttp_uri(http));
    return text ? request_read_form(text, is_post ? evbuffer_get_length(body) : strlen(text)) : json_object();
}

static void on_request(struct evhttp_request *http, void *data)
{
    Server *server = data;
    if (!is_own_site(server, http)) {
        http_refuse(http, STATUS_FORBIDDEN, _("a request for another host, or from another site, is refused"));
        return;
    }
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(http));
    Visitor visitor = visitor_of(server, http);
    if (path && serve_console(server, http, path, &visitor))
        return;
    bool is_post = evhttp_request_get_command(http) == EVHTTP_REQ_POST;
    json_t *form = form_of(http, is_post);
    if (!form) {
        http_refuse(http, STATUS_BAD, _("this is not a form in UTF-8, or its run is not live"));
        return;
    }
    Request *request = request_new(server->floor, is_post, path ? path : "", form);
    char *address;
    evhttp_connection_get_peer(evhttp_request_get_connection(http), &address, &(uint16_t){0});
    request->address = g_strdup(address);
    request->visitor = visitor;
    request->finish = send_reply;
    request->origin = g_memdup2(&(Origin){server, http}, sizeof(Origin));
    routes_serve(request);
}

static gboolean end_if_changed(void *hash, void *role, void *data)
{
    Server *server = data;
    bool changed = (int)credentials_find(server->floor->credentials, hash).role != GPOINTER_TO_INT(role);
    if (changed)
        console_site_end_session(server->http.site, hash);
    return changed;
}

static void end_old_consoles(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *server)
{
    g_hash_table_foreach_remove(((Server *)server)->consoles, end_if_changed, server);
}

static struct bufferevent *connect_tls(struct event_base *base, void *server)
{
    return listener_connect_tls(((Server *)server)->listener, base);
}

void server_start(Floor *floor, const Listener *listener)
{
    static Server only;
    Server *server = &only;
    server->floor = floor;
    server->listener = listener;
    server->consoles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    server->http = (HttpServer){.most_connections = MOST_CONNECTIONS,
                                .longest_body = LONGEST_BODY,
                                .serve = on_request,
                                .connect = server->listener->tls ? connect_tls : NULL,
                                .context = server};
    socket_raise_limit();
    http_server_start(&server->http, floor->base);
    evhttp_accept_socket(server->http.http, listener->socket);
    event_add(event_new(floor->base, -1, EV_PERSIST, end_old_consoles, server), &(struct timeval){.tv_usec = 250000});
}
