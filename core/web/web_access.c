#include "web/web_access.h"

#include "campaign/loopback.h"
#include "link/socket.h"
#include "web/http_server.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <netdb.h>
#include <sys/random.h>
#include <unistd.h>

static bool random_token(char *token, GError **error)
{
    uint8_t bytes[TOKEN_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) < 0)
        return fail(error, "no random numbers for the web console: %s", translate_errno(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        g_snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

static char *bracketed(const char *host)
{
    return strchr(host, ':') ? g_strdup_printf("[%s]", host) : g_strdup(host);
}

/* The address of a socket's own end, as a URL spells it. */
static char *local_address(int fd, int *port)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", service[NI_MAXSERV] = "";
    if (getsockname(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, service, sizeof service,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    *port = (int)g_ascii_strtoll(service, NULL, 10);
    bool mapped = g_str_has_prefix(host, "::ffff:");
    return bracketed(mapped ? host + strlen("::ffff:") : host);
}

bool web_access_open(WebAccess *access, const char *listen, GError **error)
{
    const char *colon = strrchr(listen, ':'), *port = colon ? colon + 1 : listen;
    g_autofree char *given = colon ? g_ascii_strdown(listen, colon - listen) : g_strdup("127.0.0.1");
    const char *host = g_strstrip(g_strdelimit(given, "[]", ' '));
    guint64 number;
    if (!*host || !g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, &number, NULL))
        return fail(error, "--web-listen wants a port or ADDRESS:PORT, such as 127.0.0.1:8080, not '%s'", listen);
    if (!random_token(access->acting_token, error) || !random_token(access->watching_token, error))
        return false;
    ResolvedEndpoint resolved;
    Endpoint endpoint = {.transport = TRANSPORT_TCP, .host = host, .port = number, .text = listen};
    access->socket = endpoint_resolve(&resolved, &endpoint, error) ? socket_listen(&resolved, error) : -1;
    if (access->socket < 0) {
        g_prefix_error(error, "--web-listen: ");
        return false;
    }
    g_autofree char *address = local_address(access->socket, &access->port);
    access->exposed = !endpoint_is_loopback(&resolved);
    bool everywhere = g_str_equal(address, "0.0.0.0") || g_str_equal(address, "[::]");
    access->host = everywhere ? g_ascii_strdown(g_get_host_name(), -1) : bracketed(host);
    return true;
}

/* Any port will do, since a tunnel may change it. The name gives away a site that resolves to this machine. */
static bool is_own_host(const WebAccess *access, struct evhttp_request *request, const char *host)
{
    g_autofree char *name = http_host_name(host);
    int port;
    struct bufferevent *connection = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    g_autofree char *address = local_address(bufferevent_getfd(connection), &port);
    return host_is_loopback(name) || g_str_equal(name, access->host) || g_str_equal(name, address);
}

bool web_access_admits(const WebAccess *access, struct evhttp_request *request)
{
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *host = evhttp_find_header(headers, "Host"), *origin = evhttp_find_header(headers, "Origin");
    if (!host || !is_own_host(access, request, host))
        return false;
    g_autofree char *own_origin = g_strconcat("http://", host, NULL);
    return !origin || g_ascii_strcasecmp(origin, own_origin) == 0;
}

/* Its time does not depend on where the two differ. */
static bool is_token(const char *given, const char *token)
{
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        difference |= given[i] ^ token[i];
    return !difference;
}

Rights web_access_rights(const WebAccess *access, const char *token)
{
    if (!token || strlen(token) != TOKEN_LENGTH)
        return RIGHTS_NONE;
    bool acts = is_token(token, access->acting_token), watches = is_token(token, access->watching_token);
    return acts ? RIGHTS_ACT : watches ? RIGHTS_WATCH : RIGHTS_NONE;
}
