#include "link/socket.h"

#include "link/clock.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel gives no more than net.core.rmem_max, and uses the memory only while datagrams wait. */
enum { RECEIVE_BUFFER = 16 << 20 };

static bool set_option(int socket, int level, int name, int value)
{
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

/* Closes the socket, keeps errno and gives -1. */
static int discard(int socket)
{
    int cause = errno;
    if (socket >= 0)
        close(socket);
    errno = cause;
    return -1;
}

size_t socket_raise_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max;
}

static int open_socket(int family, int type)
{
    int opened = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return opened >= 0 && set_option(opened, SOL_SOCKET, SO_TIMESTAMPNS, 1) ? opened : discard(opened);
}

static bool is_multicast(const Address *address)
{
    return address->any.sa_family == AF_INET ? IN_MULTICAST(ntohl(address->v4.sin_addr.s_addr))
                                             : IN6_IS_ADDR_MULTICAST(&address->v6.sin6_addr);
}

/* Only the routing table knows. Connecting a UDP socket sends nothing, and is denied for a broadcast address. */
static bool is_broadcast(const Address *address)
{
    int probe = open_socket(address->any.sa_family, SOCK_DGRAM);
    bool denied = probe >= 0 && connect(probe, &address->any, sizeof *address) != 0 && errno == EACCES;
    discard(probe);
    return denied || (address->any.sa_family == AF_INET && address->v4.sin_addr.s_addr == INADDR_BROADCAST);
}

/* The index of the interface that has this name or address, or 0. */
static unsigned find_interface(const char *text)
{
    struct ifaddrs *all = NULL;
    unsigned index = if_nametoindex(text);
    if (index || getifaddrs(&all) != 0)
        return index;
    for (const struct ifaddrs *one = all; one && !index; one = one->ifa_next) {
        char host[NI_MAXHOST];
        if (one->ifa_addr &&
            getnameinfo(one->ifa_addr, sizeof(Address), host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0 &&
            g_str_equal(g_strdelimit(host, "%", '\0'), text))
            index = if_nametoindex(one->ifa_name);
    }
    freeifaddrs(all);
    return index;
}

static void take_addresses(ResolvedEndpoint *resolved, const struct addrinfo *found, int family)
{
    for (; found && resolved->count < ENDPOINT_MOST_ADDRESSES; found = found->ai_next)
        if (found->ai_family == family)
            memcpy(&resolved->addresses[resolved->count++], found->ai_addr, found->ai_addrlen);
}

static bool look_up(ResolvedEndpoint *resolved, const Endpoint *endpoint, int flags, GError **error)
{
    *resolved = (ResolvedEndpoint){.endpoint = *endpoint};
    g_autofree char *port = g_strdup_printf("%u", endpoint->port);
    struct addrinfo *found, hints = {.ai_flags = flags, .ai_socktype = SOCK_DGRAM};
    int status = getaddrinfo(endpoint->host, port, &hints, &found);
    if (status != 0)
        return fail(error, "cannot find the host of %s: %s", endpoint->text, gai_strerror(status));
    take_addresses(resolved, found, AF_INET);
    take_addresses(resolved, found, AF_INET6);
    freeaddrinfo(found);
    return true;
}

void endpoint_spell_out(ResolvedEndpoint *resolved, const Endpoint *endpoint)
{
    look_up(resolved, endpoint, AI_NUMERICHOST, NULL);
}

/* The address is a hash of the port's real path, in 100::/64, which no host has (RFC 6666). The port may be unplugged.
 */
static bool resolve_serial(ResolvedEndpoint *resolved, const Endpoint *endpoint, GError **error)
{
    g_autofree char *real = realpath(endpoint->host, NULL);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)(real ? real : endpoint->host), -1);
    uint8_t digest[32];
    g_checksum_get_digest(hash, digest, &(gsize){sizeof digest});
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(1), .sin6_addr.s6_addr = {1}};
    memcpy(address.sin6_addr.s6_addr + 8, digest, 8);
    *resolved = (ResolvedEndpoint){.endpoint = *endpoint, .addresses = {{.v6 = address}}, .count = 1};
    struct stat status;
    return stat(endpoint->host, &status) != 0 || S_ISCHR(status.st_mode) ||
           fail(error, "%s is not a serial port", endpoint->text);
}

bool endpoint_resolve(ResolvedEndpoint *resolved, const Endpoint *endpoint, GError **error)
{
    if (endpoint->transport == TRANSPORT_SERIAL)
        return resolve_serial(resolved, endpoint, error);
    if (!look_up(resolved, endpoint, 0, error))
        return false;
    Address *first = &resolved->addresses[0];
    resolved->one_to_many = endpoint->transport == TRANSPORT_UDP && (is_multicast(first) || is_broadcast(first));
    if (!endpoint->interface)
        return true;
    if (!is_multicast(first))
        return fail(error, "%s: only a multicast group takes an interface; give an address on that interface's network",
                    endpoint->text);
    resolved->interface = find_interface(endpoint->interface);
    if (first->any.sa_family == AF_INET6)
        first->v6.sin6_scope_id = resolved->interface;
    return resolved->interface ||
           fail(error, "%s: this machine has no interface %s", endpoint->text, endpoint->interface);
}

bool endpoint_is_loopback(const ResolvedEndpoint *resolved)
{
    const Address *address = &resolved->addresses[0];
    if (is_multicast(address))
        return resolved->interface && resolved->interface == if_nametoindex("lo");
    return address->any.sa_family == AF_INET ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
                                             : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

char *address_text(const Address *address)
{
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo(&address->any, sizeof *address, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address->any.sa_family == AF_INET ? "%s:%s" : "[%s]:%s", host, port);
}

static bool join_group(int socket, const ResolvedEndpoint *resolved)
{
    const Address *group = &resolved->addresses[0];
    struct group_req request = {.gr_interface = resolved->interface};
    memcpy(&request.gr_group, group, sizeof *group);
    int level = group->any.sa_family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6;
    return setsockopt(socket, level, MCAST_JOIN_GROUP, &request, sizeof request) == 0;
}

/* By default a socket also hears groups that any other socket of the machine has joined, on any interface. */
static bool ignore_other_groups(int socket, const Address *address)
{
    return set_option(socket, IPPROTO_IP, IP_MULTICAST_ALL, 0) &&
           (address->any.sa_family == AF_INET || set_option(socket, IPPROTO_IPV6, IPV6_MULTICAST_ALL, 0));
}

static bool make_room(int socket)
{
    return set_option(socket, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER) && set_option(socket, SOL_SOCKET, SO_RXQ_OVFL, 1);
}

static bool listen_for_datagrams(int socket, const ResolvedEndpoint *resolved)
{
    const Address *address = &resolved->addresses[0];
    /* Two sockets on one unicast port would each miss what the other got. */
    return set_option(socket, SOL_SOCKET, SO_REUSEADDR, resolved->one_to_many) && make_room(socket) &&
           ignore_other_groups(socket, address) && bind(socket, &address->any, sizeof *address) == 0 &&
           (!is_multicast(address) || join_group(socket, resolved));
}

/* Its connections inherit its options. */
static bool listen_for_connections(int socket, const Address *address)
{
    return set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1) && set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1) &&
           bind(socket, &address->any, sizeof *address) == 0 && listen(socket, SOMAXCONN) == 0;
}

int socket_accept(int listener, Address *peer)
{
    return accept4(listener, peer ? &peer->any : NULL, peer ? &(socklen_t){sizeof *peer} : NULL,
                   SOCK_NONBLOCK | SOCK_CLOEXEC);
}

int socket_listen(const ResolvedEndpoint *resolved, GError **error)
{
    bool tcp = endpoint_is_stream(&resolved->endpoint);
    int socket = open_socket(resolved->addresses[0].any.sa_family, tcp ? SOCK_STREAM : SOCK_DGRAM);
    if (socket >= 0 &&
        (tcp ? listen_for_connections(socket, &resolved->addresses[0]) : listen_for_datagrams(socket, resolved)))
        return socket;
    int cause = errno;
    fail(error, "cannot listen on %s: %s%s", resolved->endpoint.text, translate_errno(cause),
         cause == EADDRINUSE      ? _(". Is another run, or a monitor, using that port?")
         : cause == EADDRNOTAVAIL ? _(". Give an address of this machine, not the front end's.")
                                  : "");
    errno = cause;
    return discard(socket);
}

static bool choose_interface(int socket, const ResolvedEndpoint *resolved)
{
    if (resolved->addresses[0].any.sa_family == AF_INET6)
        return set_option(socket, IPPROTO_IPV6, IPV6_MULTICAST_IF, (int)resolved->interface);
    struct ip_mreqn request = {.imr_ifindex = (int)resolved->interface};
    return setsockopt(socket, IPPROTO_IP, IP_MULTICAST_IF, &request, sizeof request) == 0;
}

void socket_hear_only(int socket, const char *host)
{
    ResolvedEndpoint from;
    endpoint_spell_out(&from, &(Endpoint){.host = host, .text = host});
    /* Port 0 stands for any. */
    if (from.count && from.addresses[0].any.sa_family == socket_local_address(socket).any.sa_family)
        (void)connect(socket, &from.addresses[0].any, sizeof(Address));
}

/* It stays unconnected, so that it takes replies from any port. */
int socket_sender(const ResolvedEndpoint *resolved, GError **error)
{
    int socket = open_socket(resolved->addresses[0].any.sa_family, SOCK_DGRAM);
    if (socket >= 0 && set_option(socket, SOL_SOCKET, SO_BROADCAST, resolved->one_to_many) &&
        choose_interface(socket, resolved))
        return socket;
    fail(error, "cannot open a socket for %s: %s", resolved->endpoint.text, translate_errno(errno));
    return discard(socket);
}

bool socket_take_answers(int socket, const ResolvedEndpoint *resolved, GError **error)
{
    Address any = {.v6 = {.sin6_family = resolved->addresses[0].any.sa_family}};
    return (make_room(socket) && ignore_other_groups(socket, &any) && bind(socket, &any.any, sizeof any) == 0) ||
           fail(error, "cannot open a socket for %s: %s", resolved->endpoint.text, translate_errno(errno));
}

Address socket_local_address(int socket)
{
    Address address = {0};
    getsockname(socket, &address.any, &(socklen_t){sizeof address});
    return address;
}

void socket_queue_errors(int socket, const Address *address)
{
    bool v4 = address->any.sa_family == AF_INET;
    set_option(socket, v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_RECVERR : IPV6_RECVERR, 1);
}

void socket_reset_on_close(int socket, bool reset)
{
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = reset}, sizeof(struct linger));
}

void socket_prepare_for_commands(int socket)
{
    static const struct {
        int level, name, value;
    } OPTIONS[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},
        /* What cannot leave yet stays with us, where it can be withdrawn. */
        {IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1},
        /* A peer that has vanished is noticed within ten seconds. */
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 5},
        {IPPROTO_TCP, TCP_KEEPINTVL, 1},
        {IPPROTO_TCP, TCP_KEEPCNT, 5},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        set_option(socket, OPTIONS[i].level, OPTIONS[i].name, OPTIONS[i].value);
    socket_reset_on_close(socket, true);
}

int socket_connect(const Address *address)
{
    int socket = open_socket(address->any.sa_family, SOCK_STREAM);
    if (socket < 0)
        return -1;
    socket_prepare_for_commands(socket);
    return connect(socket, &address->any, sizeof *address) == 0 || errno == EINPROGRESS ? socket : discard(socket);
}

Stamps socket_stamps(struct msghdr *message)
{
    Stamps stamps = {0};
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item))
        if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SCM_TIMESTAMPNS) {
            struct timespec time;
            memcpy(&time, CMSG_DATA(item), sizeof time);
            stamps.wall = time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
        } else if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SO_RXQ_OVFL) {
            memcpy(&stamps.drops, CMSG_DATA(item), sizeof stamps.drops);
        }
    return stamps;
}

/* Until stamping is on, a datagram is stamped only when it is read. */
static bool stamped_on_arrival(int socket, const Address *self)
{
    sendto(socket, "", 0, 0, &self->any, sizeof *self);
    ClockReading sent = clock_read();
    StampSpace space;
    struct msghdr message = {.msg_control = &space, .msg_controllen = sizeof space};
    return recvmsg(socket, &message, 0) == 0 && socket_stamps(&message).wall < sent.now + sent.lead;
}

int socket_hold_stamps(void)
{
    Address self = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    socklen_t size = sizeof self;
    int socket = open_socket(AF_INET, SOCK_DGRAM);
    if (socket >= 0 && bind(socket, &self.any, size) == 0 && getsockname(socket, &self.any, &size) == 0)
        for (int tries = 0; tries < 500 && !stamped_on_arrival(socket, &self); tries++)
            g_usleep(1000);
    return socket;
}
