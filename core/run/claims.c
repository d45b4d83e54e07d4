/* A claim is a name in the abstract namespace of Unix sockets: it needs no file, and holds for all users. */
#include "run/claims.h"

#include "record/journal_tail.h"

#include <errno.h>
#include <event2/event.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/un.h>
#include <unistd.h>

enum { MOST_TRIES = 25, TRY_EVERY_MICROSECONDS = 20000 };

struct Claims {
    GHashTable *sockets; /* by name */
};

static void close_socket(void *socket)
{
    close(GPOINTER_TO_INT(socket));
}

/* Each link has two sides: an even number is for its commands, and the next for its telemetry. */
static size_t side_count(const WorkerSpec *spec)
{
    return 2 * (size_t)spec->links->len;
}

/* NULL if the side needs no claim. Telemetry needs one on a serial port, which only one process can read. */
static const ResolvedEndpoint *claimed_endpoint(const WorkerSpec *spec, size_t side)
{
    const LinkSpec *link_spec = worker_spec_link(spec, side / 2);
    int channel = side % 2 ? link_spec->telemetry : link_spec->command;
    const ResolvedEndpoint *site = channel == NO_CHANNEL ? NULL : worker_spec_channel(spec, channel)->resolved;
    return site && (side % 2 == 0 || site->endpoint.transport == TRANSPORT_SERIAL) ? site : NULL;
}

/* What a campaign calls the satellite does not matter: the front end knows it by this. NULL without a claim. */
static char *claim_name(const WorkerSpec *spec, size_t side)
{
    const ResolvedEndpoint *site = claimed_endpoint(spec, side);
    if (!site)
        return NULL;
    const LinkSpec *link_spec = worker_spec_link(spec, side / 2);
    g_autofree char *address = address_text(&site->addresses[0]);
    uint64_t identity = plugin_use_traits(link_spec->satellite->links[link_spec->link].adapter)->identity;
    return g_strdup_printf("satrun/%s/%s/%" PRIx64, transport_name(site->endpoint.transport), address,
                           site->endpoint.transport == TRANSPORT_SERIAL ? 0 : identity);
}

/* For an address that could not be taken: waits, if it is worth another try. The workers of a run that was killed just
 * now take a moment to let go. */
static bool wait_for_address(int tries)
{
    if (errno != EADDRINUSE || tries == MOST_TRIES)
        return false;
    g_usleep(TRY_EVERY_MICROSECONDS);
    return true;
}

static bool bind_when_free(int holder, const struct sockaddr_un *address)
{
    for (int tries = 1; bind(holder, (const struct sockaddr *)address, sizeof *address) != 0; tries++)
        if (!wait_for_address(tries))
            return false;
    return true;
}

static int listen_when_free(const ResolvedEndpoint *resolved, GError **error)
{
    int socket;
    for (int tries = 1; (socket = socket_listen(resolved, NULL)) < 0; tries++)
        if (!wait_for_address(tries))
            return socket_listen(resolved, error);
    return socket;
}

/* If it is for UDP or tcp-listen://, and not open yet. */
static bool open_socket(ChannelSpec *channel, GError **error)
{
    const ResolvedEndpoint *resolved = channel->resolved;
    if (channel->socket >= 0 || (channel->role == CHANNEL_CONNECTS && !channel_spec_listens(channel)))
        return true;
    channel->socket =
        channel_spec_listens(channel) ? listen_when_free(resolved, error) : socket_sender(resolved, error);
    if (channel->socket >= 0 && channel->role == CHANNEL_LISTENS && resolved->one_to_many && channel->from)
        socket_hear_only(channel->socket, channel->from);
    return channel->socket >= 0 && (!channel->answered || socket_take_answers(channel->socket, resolved, error));
}

/* The folder of the run that holds the satellite; NULL if that run still has its supervisor. */
static char *ask_holder(const struct sockaddr_un *address, struct ucred *holder)
{
    char folder[PATH_MAX];
    struct timeval longest = {.tv_sec = 1};
    int asker = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(asker, SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof longest);
    setsockopt(asker, SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof longest);
    ssize_t size = connect(asker, (const struct sockaddr *)address, sizeof *address) == 0
                       ? recv(asker, folder, sizeof folder, 0)
                       : -1;
    getsockopt(asker, SOL_SOCKET, SO_PEERCRED, holder, &(socklen_t){sizeof *holder});
    close(asker);
    return size > 0 ? g_utf8_make_valid(folder, size) : NULL;
}

static bool refuse(const struct sockaddr_un *address, const char *satellite, const Endpoint *endpoint, GError **error)
{
    struct ucred holder = {.uid = geteuid()};
    g_autofree char *folder = ask_holder(address, &holder);
    if (!folder && endpoint->transport == TRANSPORT_SERIAL)
        return fail(error, "another run or a monitor on this machine is already using %s", endpoint->text);
    if (!folder)
        return fail(error, "another run on this machine is already commanding %s at %s", satellite, endpoint->text);
    g_autofree char *quoted = g_shell_quote(folder);
    if (holder.uid != geteuid())
        return fail(error,
                    "%s is held by another user's run that was interrupted, and its guards are still in force.\n"
                    "Only that user can resume it. To run its cleanup: sudo -u '#%u' satrun resume %s --cleanup",
                    satellite, (unsigned)holder.uid, quoted);
    return fail(error,
                "%s is held by a run that was interrupted, and its guards are still in force.\n"
                "To go on with that run:        satrun resume %s\n"
                "To run its cleanup and end it: satrun resume %s --cleanup",
                satellite, quoted, quoted);
}

/* NULL if the channel takes no port. */
static char *port_name(const ChannelSpec *channel)
{
    return channel_spec_listens(channel) ? g_strdup_printf("port %u", channel->resolved->endpoint.port) : NULL;
}

static bool is_marked(const RunFacts *earlier, const char *name)
{
    return earlier && name && journal_has_worker(earlier, name);
}

static bool claim(Claims *claims, const WorkerSpec *spec, size_t side, const RunFacts *earlier, GError **error)
{
    g_autofree char *name = claim_name(spec, side);
    if (!name || g_hash_table_contains(claims->sockets, name) || is_marked(earlier, name))
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    /* Nothing can reach a stream socket that does not listen. */
    int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (holder >= 0) {
        g_hash_table_insert(claims->sockets, g_steal_pointer(&name), GINT_TO_POINTER(holder));
        if (bind_when_free(holder, &address))
            return true;
    }
    const char *satellite = worker_spec_link(spec, side / 2)->satellite->id;
    if (errno == EADDRINUSE)
        return refuse(&address, satellite, &claimed_endpoint(spec, side)->endpoint, error);
    return fail(error, "cannot claim %s: %s", satellite, translate_errno(errno));
}

Claims *claims_new(void)
{
    Claims *claims = g_new(Claims, 1);
    claims->sockets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_socket);
    return claims;
}

bool claims_take(Claims *claims, const WorkerSpec *spec, const RunFacts *earlier, GError **error)
{
    for (size_t i = 0; i < side_count(spec); i++)
        if (!claim(claims, spec, i, earlier, error))
            return false;
    for (size_t i = 0; i < spec->channels->len; i++) {
        g_autofree char *name = port_name(worker_spec_channel(spec, i));
        if (!is_marked(earlier, name) && !open_socket(worker_spec_channel(spec, i), error))
            return false;
    }
    return true;
}

void claims_mark(const WorkerSpec *spec, const JournalWriter *journal)
{
    for (size_t i = 0; i < side_count(spec); i++) {
        g_autofree char *name = claim_name(spec, i);
        if (name)
            journal_writer_mark(journal, name);
    }
    for (size_t i = 0; i < spec->channels->len; i++) {
        g_autofree char *name = port_name(worker_spec_channel(spec, i));
        if (name)
            journal_writer_mark(journal, name);
    }
}

void claims_list(const Claims *claims, const WorkerSpec *spec, GArray *descriptors)
{
    for (size_t i = 0; i < side_count(spec); i++) {
        g_autofree char *name = claim_name(spec, i);
        if (name)
            g_array_append_vals(descriptors, &(int){GPOINTER_TO_INT(g_hash_table_lookup(claims->sockets, name))}, 1);
    }
}

static void answer(evutil_socket_t holder, G_GNUC_UNUSED short what, void *folder)
{
    int asker = accept4(holder, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (asker < 0)
        return;
    send(asker, folder, strlen(folder), MSG_NOSIGNAL);
    close(asker);
}

void claims_answer(const Claims *claims, const WorkerSpec *spec, struct event_base *base, const char *folder)
{
    g_autoptr(GArray) holders = g_array_new(false, false, sizeof(int));
    claims_list(claims, spec, holders);
    for (size_t i = 0; i < holders->len; i++)
        if (listen(g_array_index(holders, int, i), SOMAXCONN) == 0)
            event_add(event_new(base, g_array_index(holders, int, i), EV_READ | EV_PERSIST, answer, (char *)folder),
                      NULL);
}

void claims_free(Claims *claims)
{

    g_hash_table_unref(claims->sockets);
    g_free(claims);
}
