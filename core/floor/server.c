#include "floor/server.h"

#include "control/control_socket.h"
#include "floor/routes.h"
#include "floor/run_console.h"
#include "link/socket.h"
#include "web/http_reply.h"
#include "web/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define DEFAULT_LISTEN "127.0.0.1:8640"

enum { MOST_CONNECTIONS = 512, LONGEST_BODY = 64 << 10 };
/* Fewer in all than a run takes from its service, so that those who watch leave room for an order. */
enum { MOST_STREAMS = 3 * CONTROL_MOST_CONSOLES, MOST_OWN_STREAMS = 16 };

struct Server {
    Floor *floor;
    HttpServer http;
    int socket;
    SSL_CTX *tls; /* or NULL */
    char *address;
    char *cookie;         /* its name has the port, as browsers share cookies between a host's ports */
    GHashTable *consoles; /* the role of each credential that has opened one, by its hash */
};

static bool load_certificate(Server *server, const FloorOptions *options, GError **error)
{
    if (!options->certificate && !options->key)
        return true;
    if (!options->certificate || !options->key)
        return fail(error, "give both --certificate and --key");
    server->tls = SSL_CTX_new(TLS_server_method());
    if (SSL_CTX_set_min_proto_version(server->tls, TLS1_2_VERSION) &&
        SSL_CTX_use_certificate_chain_file(server->tls, options->certificate) &&
        SSL_CTX_use_PrivateKey_file(server->tls, options->key, SSL_FILETYPE_PEM) &&
        SSL_CTX_check_private_key(server->tls))
        return true;
    const char *why = ERR_reason_error_string(ERR_get_error());
    return fail(error, "cannot use the certificate %s with the key %s: %s", options->certificate, options->key,
                why ? why : _("a file cannot be read"));
}

static bool take_port(Server *server, const char *listen, GError **error)
{
    const char *colon = strrchr(listen, ':');
    g_autofree char *given = colon ? g_strndup(listen, colon - listen) : g_strdup("127.0.0.1");
    const char *host = g_strstrip(g_strdelimit(given, "[]", ' '));
    guint64 port;
    if (!*host || !g_ascii_string_to_unsigned(colon ? colon + 1 : listen, 10, 0, UINT16_MAX, &port, NULL))
        return fail(error, "--listen wants a port or ADDRESS:PORT, such as %s, not '%s'", DEFAULT_LISTEN, listen);
    ResolvedEndpoint resolved;
    if (!endpoint_resolve(&resolved,
                          &(Endpoint){.transport = TRANSPORT_TCP, .host = host, .port = port, .text = listen}, error))
        return false;
    if (!server->tls && !endpoint_is_loopback(&resolved))
        return fail(error, "other machines can reach %s, so passwords must be encrypted: give --certificate and --key",
                    listen);
    if ((server->socket = socket_listen(&resolved, error)) < 0)
        return false;
    Address own = socket_local_address(server->socket);
    g_autofree char *text = address_text(&own);
    const char *number = strrchr(text, ':') + 1;
    bool everywhere = g_str_has_prefix(text, "0.0.0.0:") || g_str_has_prefix(text, "[::]:");
    const char *scheme = server->tls ? "https" : "http";
    server->address = everywhere ? g_strdup_printf("%s://%s:%s/", scheme, g_get_host_name(), number)
                                 : g_strdup_printf("%s://%s/", scheme, text);
    server->cookie = g_strdup_printf("%ssatrun-%s=", server->tls ? "__Host-" : "", number);
    return true;
}

Server *server_new(const FloorOptions *options, GError **error)
{
    static Server server;
    return load_certificate(&server, options, error) &&
                   take_port(&server, options->listen ? options->listen : DEFAULT_LISTEN, error)
               ? &server
               : NULL;
}

const char *server_address(const Server *server)
{
    return server->address;
}

static const char *header(struct evhttp_request *http, const char *name)
{
    const char *value = evhttp_find_header(evhttp_request_get_input_headers(http), name);
    return value ? value : "";
}

/* Without TLS, only the name gives away another site that resolves to this machine. */
static bool is_own_site(const Server *server, struct evhttp_request *http)
{
    const char *host = header(http, "Host"), *origin = header(http, "Origin");
    if (!server->tls && !g_regex_match_simple("^(localhost|127(\\.\\d+){3}|\\[::1\\])(:\\d+)?$", host, G_REGEX_RAW, 0))
        return false;
    if (!*origin)
        return evhttp_request_get_command(http) == EVHTTP_REQ_GET || !strstr(header(http, "Cookie"), server->cookie);
    g_autofree char *own = g_strconcat(server->tls ? "https://" : "http://", host, NULL);
    return g_ascii_strcasecmp(origin, own) == 0;
}

static Visitor visitor_of(const Server *server, struct evhttp_request *http)
{
    const char *bearer = header(http, "Authorization"), *cookie = strstr(header(http, "Cookie"), server->cookie);
    const char *given = g_str_has_prefix(bearer, "Bearer ") ? bearer + strlen("Bearer ")
                        : cookie                            ? cookie + strlen(server->cookie)
                                                            : "";
    g_autofree char *secret = g_strndup(given, strcspn(given, ";"));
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
            g_strconcat(origin->server->cookie, request->session, "; Path=/; HttpOnly; SameSite=Lax",
                        origin->server->tls ? "; Secure" : "", *request->session ? "" : "; Max-Age=0", NULL);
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
    if (g_str_equal(parts[3], "events") &&
        (console_site_stream_count(server->http.site, NULL) >= MOST_STREAMS ||
         console_site_stream_count(server->http.site, visitor->hash) >= MOST_OWN_STREAMS)) {
        http_refuse(http, STATUS_UNAVAILABLE, _("too many consoles are open"));
        return true;
    }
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

/* For NULL, libevent would go on with a plain socket. */
static struct bufferevent *connect_tls(struct event_base *base, void *server)
{
    SSL *ssl = SSL_new(((Server *)server)->tls);
    struct bufferevent *connection =
        ssl ? bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE) : NULL;
    if (!connection)
        g_error("no memory for a TLS connection");
    return connection;
}

void server_start(Server *server, Floor *floor)
{
    server->floor = floor;
    server->consoles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    server->http = (HttpServer){.most_connections = MOST_CONNECTIONS,
                                .longest_body = LONGEST_BODY,
                                .serve = on_request,
                                .connect = server->tls ? connect_tls : NULL,
                                .context = server};
    socket_raise_limit();
    http_server_start(&server->http, floor->base);
    evhttp_accept_socket(server->http.http, server->socket);
    event_add(event_new(floor->base, -1, EV_PERSIST, end_old_consoles, server), &(struct timeval){.tv_usec = 250000});
}
