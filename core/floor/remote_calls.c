#include "floor/remote_calls.h"

#include <event2/event.h>

/* The asking side says each second that it still listens, and the other that it is still at work. */
#define MOST_SILENCE (10 * NANOS_PER_SECOND)

struct RemoteCalls {
    QuestionReceiver receive;
    GHashTable *open; /* by id */
};

struct RemoteCall {
    Floor *floor;
    char *id, *station;
    int count; /* of answers */
    Nanos heard;
    void (*receive)(void *receiver, const char *text);
    void *receiver;
};

static RemoteCall *call_new(Floor *floor, const char *id, const char *station)
{
    RemoteCall *call = g_new(RemoteCall, 1);
    *call = (RemoteCall){floor, g_strdup(id), g_strdup(station), .heard = floor_clock()};
    g_hash_table_replace(floor->calls->open, call->id, call);
    return call;
}

static void say(const RemoteCall *call, const char *key, json_t *value)
{
    stations_send(call->floor->stations, call->station,
                  json_pack("{s:s, s:i, s:o}", "call", call->id, "count", call->count, key, value));
}

static bool is_open(const RemoteCall *call)
{
    return g_hash_table_lookup(call->floor->calls->open, call->id) == call;
}

static void hang_up(const RemoteCall *call)
{
    if (is_open(call))
        say(call, "end", json_boolean(g_hash_table_remove(call->floor->calls->open, call->id)));
}

static void end(const RemoteCall *call)
{
    hang_up(call);
    if (call->receive)
        call->receive(call->receiver, NULL);
}

static void on_message(Floor *floor, const char *sender, const json_t *message)
{
    const char *id = message_text(message, "call");
    RemoteCall *call = g_hash_table_lookup(floor->calls->open, id);
    if (!call) {
        if (json_object_get(message, "question"))
            floor->calls->receive(floor, call_new(floor, id, sender), json_object_get(message, "question"));
        return;
    }
    call->heard = floor_clock();
    bool answers = json_object_get(message, "answer");
    if (json_object_get(message, "end") ||
        (answers && json_integer_value(json_object_get(message, "count")) != ++call->count))
        end(call);
    else if (answers && call->receive)
        call->receive(call->receiver, message_text(message, "answer"));
}

static void on_second(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    const Floor *floor = data;
    g_autoptr(GList) calls = g_hash_table_get_values(floor->calls->open);
    for (const GList *link = calls; link; link = link->next) {
        const RemoteCall *call = link->data;
        if (floor_clock() - call->heard > MOST_SILENCE)
            end(call);
        else
            say(call, "alive", json_true());
    }
}

void remote_calls_start(Floor *floor, QuestionReceiver receive)
{
    floor->calls = g_memdup2(&(RemoteCalls){receive, g_hash_table_new(g_str_hash, g_str_equal)}, sizeof(RemoteCalls));
    event_add(event_new(floor->base, -1, EV_PERSIST, on_second, floor), &(struct timeval){.tv_sec = 1});
    stations_start(floor, on_message);
}

RemoteCall *remote_call_open(Floor *floor, const char *station, json_t *question,
                             void (*receive)(void *receiver, const char *text), void *receiver)
{
    g_autofree char *id = g_uuid_string_random();
    RemoteCall *call = call_new(floor, id, station);
    remote_call_on_end(call, receive, receiver);
    say(call, "question", question);
    return call;
}

void remote_call_on_end(RemoteCall *call, void (*on_end)(void *receiver, const char *none), void *receiver)
{
    call->receive = on_end;
    call->receiver = receiver;
}

void remote_call_answer(RemoteCall *call, const char *text)
{
    call->count++;
    if (!text)
        hang_up(call);
    else if (is_open(call))
        say(call, "answer", message_new_text(text));
}

void remote_call_close(void *data)
{
    RemoteCall *call = data;
    hang_up(call);
    g_free(call->id);
    g_free(call->station);
    g_free(call);
}
