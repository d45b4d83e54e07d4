#include "floor/listener.h"

#include "link/socket.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define DEFAULT_LISTEN "127.0.0.1:8640"
/* For TLS 1.2: a key that is stolen later must not open recorded passwords. */
#define FORWARD_SECRET_CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

static bool load_certificate(Listener *listener, const FloorOptions *options, GError **error)
{
    if (!options->certificate && !options->key)
        return true;
    if (!options->certificate || !options->key)
        return fail(error, "give both --certificate and --key");
    listener->tls = SSL_CTX_new(TLS_server_method());
    if (SSL_CTX_set_min_proto_version(listener->tls, TLS1_2_VERSION) &&
        SSL_CTX_set_cipher_list(listener->tls, FORWARD_SECRET_CIPHERS) &&
        SSL_CTX_use_certificate_chain_file(listener->tls, options->certificate) &&
        SSL_CTX_use_PrivateKey_file(listener->tls, options->key, SSL_FILETYPE_PEM) &&
        SSL_CTX_check_private_key(listener->tls))
        return true;
    const char *why = ERR_reason_error_string(ERR_get_error());
    return fail(error, "cannot use the certificate %s with the key %s: %s", options->certificate, options->key,
                why ? why : _("a file cannot be read"));
}

static bool take_port(Listener *listener, const char *listen, GError **error)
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
    if (!listener->tls && !endpoint_is_loopback(&resolved))
        return fail(error, "other machines can reach %s, so passwords must be encrypted: give --certificate and --key",
                    listen);
    if ((listener->socket = socket_listen(&resolved, error)) < 0)
        return false;
    Address own = socket_local_address(listener->socket);
    g_autofree char *text = address_text(&own);
    const char *number = strrchr(text, ':') + 1;
    bool everywhere = g_str_has_prefix(text, "0.0.0.0:") || g_str_has_prefix(text, "[::]:");
    const char *scheme = listener->tls ? "https" : "http";
    listener->address = everywhere ? g_strdup_printf("%s://%s:%s/", scheme, g_get_host_name(), number)
                                   : g_strdup_printf("%s://%s/", scheme, text);
    listener->cookie = g_strdup_printf("%ssatrun-%s=", listener->tls ? "__Host-" : "", number);
    return true;
}

bool listener_open(Listener *listener, const FloorOptions *options, GError **error)
{
    return load_certificate(listener, options, error) &&
           take_port(listener, options->listen ? options->listen : DEFAULT_LISTEN, error);
}

/* For NULL, libevent would go on with a plain socket. */
struct bufferevent *listener_connect_tls(const Listener *listener, struct event_base *base)
{
    SSL *ssl = SSL_new(listener->tls);
    struct bufferevent *connection =
        ssl ? bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE) : NULL;
    if (!connection)
        g_error("no memory for a TLS connection");
    return connection;
}
