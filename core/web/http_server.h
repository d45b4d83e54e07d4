/* An HTTP server for consoles, with limits on its connections and requests. */
#pragma once

#include "web/console_site.h"

typedef struct {
    /* The caller's. */
    size_t most_connections, longest_body;
    void (*serve)(struct evhttp_request *request, void *context);
    /* NULL for plain sockets. What it makes has no descriptor yet, and has BEV_OPT_CLOSE_ON_FREE. */
    struct bufferevent *(*connect)(struct event_base *base, void *context);
    void *context;

    struct evhttp *http; /* the caller gives it a socket */
    ConsoleSite *site;
    struct event *sweep;
    GQueue connections; /* each a bufferevent that this holds a reference to, oldest first */
} HttpServer;

void http_server_start(HttpServer *server, struct event_base *base);
/* Gives the browsers a moment to take their last update, and closes the port. */
void http_server_stop(HttpServer *server);
/* The value of a header Host without its port, in lower case. The caller frees it. */
char *http_host_name(const char *host);
