#include "control/control_source.h"

#include "control/control_socket.h"
#include "control/message.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

typedef struct {
    ControlCall call; /* only `follow` and the receiver last */
    Subscription *subscription;
    struct bufferevent *connection;
} OpenCall;

static OpenCall *open_call_new(const ControlCall *call)
{
    return g_memdup2(&(OpenCall){.call = *call}, sizeof(OpenCall));
}

static void open_call_free(void *data)
{
    OpenCall *open = data;
    g_clear_pointer(&open->subscription, control_unsubscribe);
    g_clear_pointer(&open->connection, bufferevent_free);
    g_free(open);
}

static void on_update(void *data, Update *update)
{
    const OpenCall *open = data;
    open->call.receive(open->call.receiver, update_text(update));
}

static void *open_here(void *control, const ControlCall *call)
{
    OpenCall *open = open_call_new(call);
    if (call->follow)
        open->subscription = control_subscribe(control, on_update, open);
    if (call->request) {
        Requester requester = {call->user, call->nameless ? IDENTITY_NONE : IDENTITY_TYPED, open->subscription};
        g_autoptr(json_t) reply = control_request(control, &requester, call->request);
        g_autofree char *text = message_print(reply);
        call->receive(call->receiver, text);
    }
    return open;
}

ControlSource control_source_of(Control *control)
{
    return (ControlSource){open_here, open_call_free, control};
}

static bool is_reply(const char *line)
{
    g_autoptr(json_t) message = json_loads(line, 0, NULL);
    return g_str_equal(message_text(message, "type"), "reply");
}

static void on_lines(struct bufferevent *connection, void *data)
{
    const OpenCall *open = data;
    for (char *line; (line = evbuffer_readln(bufferevent_get_input(connection), NULL, EVBUFFER_EOL_LF)); free(line))
        if (open->call.follow || is_reply(line))
            open->call.receive(open->call.receiver, line);
}

static void on_closed(G_GNUC_UNUSED struct bufferevent *connection, G_GNUC_UNUSED short what, void *data)
{
    OpenCall *open = data;
    g_clear_pointer(&open->connection, bufferevent_free);
    open->call.receive(open->call.receiver, NULL);
}

static void *open_socket(void *context, const ControlCall *call)
{
    const RunAddress *address = context;
    int fd = control_socket_connect(address->folder);
    if (fd < 0) {
        call->receive(call->receiver, NULL);
        return NULL;
    }
    OpenCall *open = open_call_new(call);
    open->connection = bufferevent_socket_new(address->base, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(open->connection, on_lines, NULL, on_closed, open);
    bufferevent_enable(open->connection, EV_READ);
    if (call->request) {
        g_autoptr(json_t) request = json_copy((json_t *)call->request);
        json_object_set_new(request, "account", call->user ? message_new_text(call->user) : json_null());
        g_autofree char *line = message_print(request);
        evbuffer_add_printf(bufferevent_get_output(open->connection), "%s\n", line);
    }
    return open;
}

ControlSource control_source_of_folder(const RunAddress *address)
{
    return (ControlSource){open_socket, open_call_free, (void *)address};
}
