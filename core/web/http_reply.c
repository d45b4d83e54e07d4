#include "web/http_reply.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>

void http_add_headers(struct evhttp_request *request, const char *type)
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
        if (!evhttp_find_header(headers, HEADERS[i][0]))
            evhttp_add_header(headers, HEADERS[i][0], HEADERS[i][1]);
    evhttp_add_header(headers, "Content-Type", type);
}

void http_send_text(struct evhttp_request *request, int status, const char *type, const char *text)
{
    http_add_headers(request, type);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, status, NULL, NULL);
}

void http_send_json(struct evhttp_request *request, int status, const json_t *message)
{
    g_autofree char *text = message_print(message);
    http_send_text(request, status, "application/json", text);
}

void http_refuse(struct evhttp_request *request, int status, const char *why)
{
    g_autoptr(json_t) reply = json_pack("{s:s, s:s}", "type", "reply", "error", why);
    http_send_json(request, status, reply);
}

char *http_query(struct evhttp_request *request, const char *name)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq members;
    evhttp_parse_query_str(query ? query : "", &members);
    char *value = g_strdup(evhttp_find_header(&members, name));
    evhttp_clear_headers(&members);
    return value;
}
