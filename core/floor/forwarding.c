#include "floor/forwarding.h"

#include "floor/layout.h"
#include "floor/run_console.h"

typedef struct {
    Request *request;
    char *station;
    RemoteCall *call;
} Forwarded;

static void (*serve_here)(Request *request);

static void finish(G_GNUC_UNUSED Floor *floor, void *data)
{
    Forwarded *forwarded = data;
    remote_call_close(forwarded->call);
    forwarded->request->finish(forwarded->request);
    g_free(forwarded->station);
    g_free(forwarded);
}

static void refuse(Request *request, const char *format, const char *station)
{
    Language before = language_use(request->language);
    layout_refuse(request, STATUS_UNAVAILABLE, format, station);
    language_use(before);
}

static void on_reply(void *data, const char *text)
{
    Forwarded *forwarded = data;
    Request *request = forwarded->request;
    remote_call_on_end(forwarded->call, NULL, NULL);
    g_autoptr(json_t) reply = text ? json_loads(text, 0, NULL) : NULL;
    if (reply) {
        request->status = (int)json_integer_value(json_object_get(reply, "status"));
        request->content = CLAMP(json_integer_value(json_object_get(reply, "content")), CONTENT_PAGE, CONTENT_REPORT);
        request->location = g_strdup(json_string_value(json_object_get(reply, "location")));
        g_string_assign(draft_text(request->out), message_text(reply, "body"));
    } else {
        refuse(request,
               request->is_post
                   ? N_("The station %s stopped answering. It may have done what you asked: look before you try again.")
                   : N_("The station %s stopped answering."),
               forwarded->station);
    }
    floor_post(request->floor, finish, forwarded);
}

void forwarding_ask(Request *request, const char *station)
{
    if (!stations_is_fresh(request->floor->stations, station)) {
        refuse(request, N_("The station %s does not answer. Nothing was done."), station);
        request->finish(request);
        return;
    }
    json_t *question = json_pack("{s:o, s:b, s:O, s:s, s:i, s:s}", "path", message_new_text(request->path), "post",
                                 request->is_post, "form", request->form, "account", request->visitor.name, "role",
                                 (int)request->visitor.role, "language", language_tag(request->language));
    Forwarded *forwarded = g_memdup2(&(Forwarded){request, .station = g_strdup(station)}, sizeof(Forwarded));
    forwarded->call = remote_call_open(request->floor, station, question, on_reply, forwarded);
}

static void answer_station(Request *request)
{
    g_autoptr(json_t) reply =
        json_pack("{s:i, s:i, s:s*, s:o}", "status", request->status, "content", (int)request->content, "location",
                  request->location, "body", message_new_text(draft_text(request->out)->str));
    g_autofree char *text = message_print(reply);
    remote_call_answer(request->origin, text);
    remote_call_close(request->origin);
    request_free(request);
}

/* Stations trust each other, as each can change the accounts in the database anyway. */
static void on_question(Floor *floor, RemoteCall *call, const json_t *question)
{
    if (json_object_get(question, "console")) {
        run_console_answer(floor, call, question);
        return;
    }
    Request *request = request_new(floor, message_flag(question, "post"), message_text(question, "path"),
                                   json_deep_copy(json_object_get(question, "form")));
    g_strlcpy(request->visitor.name, message_text(question, "account"), sizeof request->visitor.name);
    request->visitor.role = CLAMP(json_integer_value(json_object_get(question, "role")), ROLE_CLOSED, ROLE_LEAD);
    request->language = language_among(message_text(question, "language"));
    request->is_forwarded = true;
    request->finish = answer_station;
    request->origin = call;
    Language before = language_use(request->language);
    serve_here(request);
    language_use(before);
}

void forwarding_start(Floor *floor, void (*serve)(Request *request))
{
    serve_here = serve;
    remote_calls_start(floor, on_question);
}
