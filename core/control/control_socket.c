#include "control/control_socket.h"

#include "control/backlog.h"
#include "control/message.h"
#include "control/relay.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "control.sock"

struct ControlSocket {
    Control *control;
    int folder;
    char *path; /* of the folder */
    struct evconnlistener *listener;
    GQueue clients;
    bool admits_group; /* so that the file's mode decides who gets in */
};

typedef struct {
    ControlSocket *server;
    struct bufferevent *connection;
    Requester requester;
    char *user;
} Client;

/* A socket's address holds 107 bytes, so it goes by way of the open folder, whose own path may be of any length. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    return address;
}

static void client_free(Client *client)
{
    control_unsubscribe(client->requester.subscription);
    g_queue_remove(&client->server->clients, client);
    bufferevent_free(client->connection);
    g_free(client->user);
    g_free(client);
}

/* False if the client was dropped instead. */
static bool send_line(Client *client, const char *line)
{
    if (backlog_is_full(client->connection)) {
        client_free(client);
        return false;
    }
    bufferevent_write(client->connection, line, strlen(line));
    bufferevent_write(client->connection, "\n", 1);
    return true;
}

static void on_update(void *client, Update *update)
{
    send_line(client, update_text(update));
}

static void on_input(struct bufferevent *connection, void *data)
{
    Client *client = data;
    struct evbuffer *input = bufferevent_get_input(connection);
    for (;;) {
        size_t length;
        g_autofree char *line = evbuffer_readln(input, &length, EVBUFFER_EOL_LF);
        if (!line)
            break;
        g_autoptr(json_t) reply = control_request_text(client->server->control, &client->requester, line, length);
        g_autofree char *text = message_print(reply);
        if (!send_line(client, text))
            return;
    }
    if (evbuffer_get_length(input) >= CONTROL_LONGEST_REQUEST)
        client_free(client);
}

static void on_closed(struct bufferevent *connection, short what, void *client)
{
    /* A script may close its side as soon as it has asked, and still want the reply. */
    if (what & BEV_EVENT_EOF)
        backlog_flush(connection, 0);
    client_free(client);
}

static char *name_of(uid_t user)
{
    if (user == getuid())
        return g_strdup(g_get_user_name());
    const struct passwd *entry = getpwuid(user);
    return entry ? g_strdup(entry->pw_name) : g_strdup_printf("user %u", (unsigned)user);
}

/* Who signed in to the machine, which sudo and su do not change. A service's process has only its user. */
static uid_t person_behind(const struct ucred *peer)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/loginuid", (int)peer->pid), *text = NULL;
    guint64 login;
    return g_file_get_contents(path, &text, NULL, NULL) &&
                   g_ascii_string_to_unsigned(text, 10, 0, (uid_t)-2, &login, NULL)
               ? (uid_t)login
               : peer->uid;
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t fd, G_GNUC_UNUSED struct sockaddr *address,
                          G_GNUC_UNUSED int length, void *data)
{
    ControlSocket *server = data;
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    bool is_relay = known && relay_is_peer(server->path, &peer);
    /* A relay's streams must leave room for its orders. */
    if (!known || server->clients.length >= (is_relay ? 4 : 1) * CONTROL_MOST_CONSOLES ||
        (!is_relay && !server->admits_group && peer.uid != geteuid() && peer.uid != 0)) {
        close(fd);
        return;
    }
    Client *client = g_new0(Client, 1);
    client->server = server;
    client->requester.user = client->user = name_of(person_behind(&peer));
    client->requester.identity = is_relay ? IDENTITY_RELAY : IDENTITY_SYSTEM;
    client->connection = bufferevent_socket_new(evconnlistener_get_base(listener), fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(client->connection, on_input, NULL, on_closed, client);
    bufferevent_setwatermark(client->connection, EV_READ, 0, CONTROL_LONGEST_REQUEST);
    bufferevent_set_timeouts(client->connection, NULL, &(struct timeval){.tv_sec = BACKLOG_MOST_SECONDS});
    bufferevent_enable(client->connection, EV_READ);
    g_queue_push_tail(&server->clients, client);
    /* A script gets the same words whatever the run's locale. */
    Language before = language_use(LANGUAGE_ENGLISH);
    client->requester.subscription = control_subscribe(server->control, on_update, client);
    language_use(before);
}

static bool open_to_group(const ControlSocket *server, gid_t group)
{
    return group != (gid_t)-1 && fchownat(server->folder, SOCKET_NAME, (uid_t)-1, group, AT_SYMLINK_NOFOLLOW) == 0 &&
           fchmodat(server->folder, SOCKET_NAME, 0660, 0) == 0;
}

ControlSocket *control_socket_new(Control *control, struct event_base *base, const char *folder, GError **error)
{
    ControlSocket *server = g_new0(ControlSocket, 1);
    server->control = control;
    server->path = g_strdup(folder);
    server->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = address_in(server->folder);
    unlinkat(server->folder, SOCKET_NAME, 0);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* The file takes the socket's mode, so it is never open to others, whatever the umask. */
    if (fd >= 0 && fchmod(fd, S_IRUSR | S_IWUSR) == 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        server->listener =
            evconnlistener_new(base, on_connection, server, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1, fd);
    if (server->listener) {
        open_to_group(server, relay_group(folder));
        return server;
    }
    fail(error, "cannot make %s/%s: %s", folder, SOCKET_NAME, translate_errno(errno));
    if (fd >= 0)
        close(fd);
    control_socket_free(server);
    return NULL;
}

bool control_socket_admit_group(ControlSocket *server, gid_t group, GError **error)
{
    server->admits_group = open_to_group(server, group);
    return server->admits_group || fail(error, "cannot give %s to that group: %s", SOCKET_NAME, translate_errno(errno));
}

void control_socket_free(ControlSocket *server)
{
    Nanos deadline = backlog_deadline();
    for (Client *client; (client = g_queue_peek_head(&server->clients));) {
        backlog_flush(client->connection, deadline);
        /* libevent closes the descriptor only when its loop turns again. */
        shutdown(bufferevent_getfd(client->connection), SHUT_RDWR);
        client_free(client);
    }
    g_clear_pointer(&server->listener, evconnlistener_free);
    if (server->folder >= 0) {
        unlinkat(server->folder, SOCKET_NAME, 0);
        close(server->folder);
    }
    g_free(server->path);
    g_free(server);
}

int control_socket_connect(const char *folder)
{
    int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return -1;
    struct sockaddr_un address = address_in(place);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool connected = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    int reason = errno;
    close(place);
    if (fd >= 0 && !connected)
        close(fd);
    errno = reason;
    return connected ? fd : -1;
}
