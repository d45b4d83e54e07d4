/* Where the web console listens, and whom it lets in. */
#pragma once

#include "codec/basics.h"

struct evhttp_request;

enum { TOKEN_LENGTH = 32 };

typedef enum { RIGHTS_NONE, RIGHTS_WATCH, RIGHTS_ACT } Rights;

typedef struct {
    int socket;
    char *host; /* as a URL spells it */
    int port;
    bool exposed; /* beyond loopback */
    char acting_token[TOKEN_LENGTH + 1], watching_token[TOKEN_LENGTH + 1];
} WebAccess;

/* After a success, the caller closes `socket` and frees `host`. */
bool web_access_open(WebAccess *access, const char *listen, GError **error);
/* Whether the request names this server as its host, and comes from no other site's page. */
bool web_access_admits(const WebAccess *access, struct evhttp_request *request);
/* `token` may be NULL. */
Rights web_access_rights(const WebAccess *access, const char *token);
