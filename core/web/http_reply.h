/* Replies over HTTP, with the headers that keep a page to itself. */
#pragma once

#include "control/message.h"

struct evhttp_request;

enum { HTTP_REFUSED = 403, HTTP_TOO_MANY = 429 };

/* A Content-Security-Policy that the reply already has is kept. */
void http_add_headers(struct evhttp_request *request, const char *type);
void http_send_text(struct evhttp_request *request, int status, const char *type, const char *text);
void http_send_json(struct evhttp_request *request, int status, const json_t *message);
/* As a reply of the control interface. */
void http_refuse(struct evhttp_request *request, int status, const char *why);

/* A member of the address's query, or NULL. The caller frees it. */
char *http_query(struct evhttp_request *request, const char *name);
