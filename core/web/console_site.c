#include "web/console_site.h"

#include "codec/page_language.h"
#include "control/backlog.h"
#include "control/keywords.h"
#include "report/report.h"
#include "web/http_reply.h"
#include "web/past_values.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_REPLY_SECONDS = 10, MOST_READINGS = 2, MOST_READING_SECONDS = 120 };

extern const char CONSOLE_PAGE[], CONSOLE_STYLE[], CONSOLE_ICON[], CONSOLE_SCRIPT[], CONSOLE_PARTS[], CONSOLE_LINK[],
    CONSOLE_ORDERS[], CONSOLE_QUESTIONS[], CONSOLE_LISTS[], CONSOLE_MATRIX[], CONSOLE_TELEMETRY[], CONSOLE_PLOT[],
    CONSOLE_SERIES[];

struct ConsoleSite {
    struct event_base *base;
    GQueue streams, requests, readings; /* Exchange */
};

/* An HTTP request that waits on a source: for one reply, or as a stream for all its messages. */
typedef struct {
    GQueue *queue;
    struct evhttp_request *request;       /* NULL once it has its reply */
    struct evhttp_connection *connection; /* once a reply in parts has begun */
    char *session;
    struct event *end; /* a source cannot be closed from its own callback */
    void (*close)(void *opened);
    void *opened;
    Language language;
} Exchange;

static void exchange_end(Exchange *exchange)
{
    if (exchange->opened)
        exchange->close(exchange->opened);
    if (exchange->connection) {
        evhttp_connection_set_closecb(exchange->connection, NULL, NULL);
        /* This also frees the request of a connection that has failed, which libevent leaves to whoever answers it. */
        evhttp_send_reply_end(exchange->request);
    } else if (exchange->request) {
        Language before = language_use(exchange->language);
        http_refuse(exchange->request, HTTP_SERVUNAVAIL, _("the run does not answer"));
        language_use(before);
    }
    g_queue_remove(exchange->queue, exchange);
    event_free(exchange->end);
    g_free(exchange->session);
    g_free(exchange);
}

static void on_end(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *exchange)
{
    exchange_end(exchange);
}

static Exchange *exchange_new(ConsoleSite *site, GQueue *queue, struct evhttp_request *request,
                              const ConsoleVisit *visit)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){queue,
                           request,
                           .session = g_strdup(visit->session),
                           .end = evtimer_new(site->base, on_end, exchange),
                           .close = visit->source.close,
                           .language = language_now()};
    g_queue_push_tail(queue, exchange);
    return exchange;
}

static void on_stream_message(void *data, const char *text)
{
    Exchange *stream = data;
    struct bufferevent *connection = evhttp_connection_get_bufferevent(stream->connection);
    if (!text) {
        event_active(stream->end, EV_TIMEOUT, 0);
    } else if (backlog_is_full(connection)) {
        /* libevent then closes it as it would for a browser that had gone. */
        bufferevent_trigger_event(connection, BEV_EVENT_READING | BEV_EVENT_EOF, BEV_TRIG_DEFER_CALLBACKS);
    } else {
        struct evbuffer *chunk = evhttp_request_get_output_buffer(stream->request);
        evbuffer_add_printf(chunk, "data: %s\n\n", text);
        evhttp_send_reply_chunk(stream->request, chunk);
    }
}

static void on_stream_closed(G_GNUC_UNUSED struct evhttp_connection *connection, void *stream)
{
    exchange_end(stream);
}

/* From here on, the exchange ends when the browser goes. */
static void start_reply(Exchange *exchange, const char *type)
{
    exchange->connection = evhttp_request_get_connection(exchange->request);
    evhttp_connection_set_closecb(exchange->connection, on_stream_closed, exchange);
    http_add_headers(exchange->request, type);
    evhttp_send_reply_start(exchange->request, HTTP_OK, NULL);
    /* The browser says nothing more, so only writing can time out. */
    bufferevent_set_timeouts(evhttp_connection_get_bufferevent(exchange->connection), NULL,
                             &(struct timeval){.tv_sec = BACKLOG_MOST_SECONDS});
}

/* The parameters to watch come with the address, so that they end with the stream and return with it. */
static void serve_events(ConsoleSite *site, struct evhttp_request *request, const ConsoleVisit *visit)
{
    Exchange *stream = exchange_new(site, &site->streams, request, visit);
    start_reply(stream, "text/event-stream");
    g_autoptr(json_t) welcome = json_pack("{s:s, s:o, s:b, s:b, s:o}", "type", "welcome", "words", keywords_json(),
                                          "acting", visit->user != NULL, "signed_in", visit->signed_in, "account",
                                          message_new_text(visit->signed_in ? visit->user : NULL));
    g_autofree char *text = message_print(welcome);
    on_stream_message(stream, text);

    g_autofree char *satellite = http_query(request, "satellite"), *parameters = http_query(request, "parameters");
    g_autoptr(json_t) watch =
        json_pack("{s:s, s:s, s:o, s:o}", "request", "watch", "language", language_tag(language_now()), "satellite",
                  satellite ? message_new_text(satellite) : json_null(), "parameters", message_new_text(parameters));
    stream->opened = visit->source.open(visit->source.context,
                                        &(ControlCall){watch, NULL, true, on_stream_message, .receiver = stream});
}

static void on_reply(void *data, const char *text)
{
    Exchange *exchange = data;
    g_autoptr(json_t) reply = text && exchange->request ? json_loads(text, 0, NULL) : NULL;
    if (reply)
        http_send_json(g_steal_pointer(&exchange->request), json_object_get(reply, "error") ? HTTP_BADREQUEST : HTTP_OK,
                       reply);
    event_active(exchange->end, EV_TIMEOUT, 0);
}

static void serve_request(ConsoleSite *site, struct evhttp_request *request, const ConsoleVisit *visit)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    size_t length = evbuffer_get_length(body);
    g_autoptr(json_t) asked =
        length && length <= CONTROL_LONGEST_REQUEST
            ? json_loadb((const char *)evbuffer_pullup(body, -1), length, JSON_REJECT_DUPLICATES, NULL)
            : NULL;
    if (!json_is_object(asked)) {
        http_refuse(request, HTTP_BADREQUEST, _("a request is one JSON object, of at most 8 KiB"));
        return;
    }
    /* The run may be another process. */
    json_object_set_new(asked, "language", json_string(language_tag(language_now())));
    Exchange *exchange = exchange_new(site, &site->requests, request, visit);
    event_add(exchange->end, &(struct timeval){.tv_sec = MOST_REPLY_SECONDS});
    exchange->opened = visit->source.open(
        visit->source.context, &(ControlCall){asked, visit->user, false, on_reply, exchange, visit->nameless});
}

static void on_past(void *data, const char *json)
{
    Exchange *exchange = data;
    struct evbuffer *chunk = evhttp_request_get_output_buffer(exchange->request);
    evbuffer_add(chunk, json, strlen(json));
    evhttp_send_reply_chunk(exchange->request, chunk);
    event_active(exchange->end, EV_TIMEOUT, 0);
}

static void serve_past(ConsoleSite *site, struct evhttp_request *request, const ConsoleVisit *visit)
{
    if (site->readings.length >= MOST_READINGS) {
        http_refuse(request, HTTP_TOO_MANY, _("other plots are being read; try again in a second"));
        return;
    }
    g_autofree char *parameter = http_query(request, "parameter"), *satellite = http_query(request, "satellite");
    g_autofree char *from = http_query(request, "from"), *to = http_query(request, "to"),
                    *points = http_query(request, "points");
    Exchange *exchange = exchange_new(site, &site->readings, request, visit);
    g_autoptr(GError) error = NULL;
    exchange->close = past_values_free;
    exchange->opened = past_values_start(
        site->base, visit->folder, &(PastRequest){parameter, satellite, from, to, points}, on_past, exchange, &error);
    if (!exchange->opened) {
        http_refuse(g_steal_pointer(&exchange->request), HTTP_BADREQUEST, error->message);
        exchange_end(exchange);
        return;
    }
    start_reply(exchange, "application/json");
    event_add(exchange->end, &(struct timeval){.tv_sec = MOST_READING_SECONDS});
}

static void serve_report(G_GNUC_UNUSED ConsoleSite *site, struct evhttp_request *request, const ConsoleVisit *visit)
{
    g_autofree char *path = g_build_filename(visit->folder, REPORT_PAGE, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct evbuffer_file_segment *file = fd < 0 ? NULL : evbuffer_file_segment_new(fd, 0, -1, EVBUF_FS_CLOSE_ON_FREE);
    if (!file) {
        if (fd >= 0)
            close(fd);
        http_refuse(request, HTTP_NOTFOUND, _("the run has no report yet"));
        return;
    }
    evbuffer_add_file_segment(evhttp_request_get_output_buffer(request), file, 0, -1);
    evbuffer_file_segment_free(file);
    /* The report has its own policy, and no script. The sandbox keeps a changed file from acting as the console. */
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Security-Policy",
                      "sandbox allow-modals; frame-ancestors 'none'");
    http_send_text(request, HTTP_OK, "text/html; charset=utf-8", "");
}

bool console_site_serve(ConsoleSite *site, struct evhttp_request *request, const char *path, const ConsoleVisit *visit)
{
    static const struct {
        enum evhttp_cmd_type method;
        const char *path;
        bool needs_folder;
        void (*serve)(ConsoleSite *site, struct evhttp_request *request, const ConsoleVisit *visit);
    } ROUTES[] = {
        {EVHTTP_REQ_GET, "events", false, serve_events},
        {EVHTTP_REQ_POST, "request", false, serve_request},
        {EVHTTP_REQ_GET, "past", true, serve_past},
        {EVHTTP_REQ_GET, REPORT_PAGE, true, serve_report},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++)
        if (ROUTES[i].method == evhttp_request_get_command(request) && g_str_equal(ROUTES[i].path, path) &&
            (visit->folder || !ROUTES[i].needs_folder)) {
            ROUTES[i].serve(site, request, visit);
            return true;
        }
    return false;
}

#define SCRIPT "text/javascript; charset=utf-8"

bool console_site_serve_file(struct evhttp_request *request, const char *path)
{
    static const struct {
        const char *path, *type, *text;
    } FILES[] = {
        {"", "text/html; charset=utf-8", CONSOLE_PAGE},
        {"console.css", "text/css; charset=utf-8", CONSOLE_STYLE},
        {"icon.svg", "image/svg+xml", CONSOLE_ICON},
        {"console.js", SCRIPT, CONSOLE_SCRIPT},
        {"parts.js", SCRIPT, CONSOLE_PARTS},
        {"link.js", SCRIPT, CONSOLE_LINK},
        {"orders.js", SCRIPT, CONSOLE_ORDERS},
        {"questions.js", SCRIPT, CONSOLE_QUESTIONS},
        {"lists.js", SCRIPT, CONSOLE_LISTS},
        {"matrix.js", SCRIPT, CONSOLE_MATRIX},
        {"telemetry.js", SCRIPT, CONSOLE_TELEMETRY},
        {"plot.js", SCRIPT, CONSOLE_PLOT},
        {"series.js", SCRIPT, CONSOLE_SERIES},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        if (evhttp_request_get_command(request) == EVHTTP_REQ_GET && g_str_equal(FILES[i].path, path)) {
            g_autofree char *text = *path ? translate_script(FILES[i].text) : translate_page(FILES[i].text);
            http_send_text(request, HTTP_OK, FILES[i].type, text);
            return true;
        }
    return false;
}

ConsoleSite *console_site_new(struct event_base *base)
{
    ConsoleSite *site = g_new0(ConsoleSite, 1);
    site->base = base;
    return site;
}

void console_site_free(ConsoleSite *site)
{
    while (site->streams.head)
        exchange_end(site->streams.head->data);
    while (site->requests.head)
        exchange_end(site->requests.head->data);
    while (site->readings.head)
        exchange_end(site->readings.head->data);
    g_free(site);
}

void console_site_end_session(ConsoleSite *site, const char *session)
{
    for (GList *link = site->streams.head, *next; link; link = next) {
        next = link->next;
        if (g_strcmp0(((Exchange *)link->data)->session, session) == 0)
            exchange_end(link->data);
    }
}

size_t console_site_stream_count(const ConsoleSite *site, const char *session)
{
    size_t count = 0;
    for (const GList *link = site->streams.head; link; link = link->next)
        count += !session || g_strcmp0(((Exchange *)link->data)->session, session) == 0;
    return count;
}

bool console_site_streams_to(const ConsoleSite *site, const struct bufferevent *connection)
{
    for (const GList *link = site->streams.head; link; link = link->next)
        if (evhttp_connection_get_bufferevent(((Exchange *)link->data)->connection) == connection)
            return true;
    return false;
}
