/* The web console's page and the addresses that it calls, for any server that has decided whom to let in. The page's
 * addresses are relative, so it works under any prefix that ends in a slash. A `path` is what follows that prefix. */
#pragma once

#include "control/control_source.h"

struct bufferevent;
struct evhttp_request;

typedef struct ConsoleSite ConsoleSite;

/* Who asks, and about which run. All of it is borrowed for the call. */
typedef struct {
    ControlSource source;
    const char *folder;  /* the run's; NULL if it is not on this machine */
    const char *user;    /* NULL for one who may only watch */
    bool signed_in;      /* to a service, so that the page asks for no name */
    const char *session; /* any text, or NULL */
    bool nameless;       /* as in ControlCall */
} ConsoleVisit;

ConsoleSite *console_site_new(struct event_base *base);
/* Ends all that is open. Call it before the HTTP server is freed. */
void console_site_free(ConsoleSite *site);

/* The page's own files, which say nothing of a run. Each of these returns false if the path is not one of its own. */
bool console_site_serve_file(struct evhttp_request *request, const char *path);
/* The run's updates, requests, past values and report. The reply may follow later. */
bool console_site_serve(ConsoleSite *site, struct evhttp_request *request, const char *path, const ConsoleVisit *visit);

void console_site_end_session(ConsoleSite *site, const char *session);
/* How many streams the session has, or with NULL how many there are. */
size_t console_site_stream_count(const ConsoleSite *site, const char *session);
bool console_site_streams_to(const ConsoleSite *site, const struct bufferevent *connection);
