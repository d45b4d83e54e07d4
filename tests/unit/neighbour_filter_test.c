/* On loopback, a datagram has been queued or dropped by the time that it is sent. */
#include "link/channel.h"
#include "link/clock.h"
#include "support/own_network.h"
#include "support/suite.h"

#include <event2/event.h>
#include <linux/sock_diag.h>
#include <netinet/udp.h>
#include <satrun/bytes.h>
#include <unistd.h>

enum { FRAME = 40, OWN = 0x0102, ALSO_OWN = 7, OTHER = 0x0201, SHOWN = 100, SENDERS = 70 };

static const char *const HOSTS[] = {"127.0.0.1", "::1", "::ffff:127.0.0.1"};

typedef struct Port {
    struct event_base *base;
    ResolvedEndpoint endpoint;
    int socket, stamps, senders[SENDERS];
    Channel *channel;
    bool has_own_network;
    unsigned received, losses;
    Nanos lost_until;
    Nanos watched;                        /* a time that a loss should cover */
    int received_before_watched;          /* when such a loss was first told, or -1 */
    void (*meanwhile)(struct Port *port); /* after each datagram */
} Port;

static void on_received(void *context, G_GNUC_UNUSED Bytes bytes, G_GNUC_UNUSED uint64_t sender, G_GNUC_UNUSED Nanos at)
{
    Port *port = context;
    port->received++;
    if (port->meanwhile)
        port->meanwhile(port);
}

static void on_changed(G_GNUC_UNUSED void *port, bool up, G_GNUC_UNUSED const char *why, G_GNUC_UNUSED Nanos at)
{
    CU_ASSERT(up);
}

static void on_lost(void *context, Nanos from, Nanos to)
{
    Port *port = context;
    port->lost_until = to;
    port->losses++;
    if (port->received_before_watched < 0 && from <= port->watched && port->watched <= to)
        port->received_before_watched = (int)port->received;
}

static SatrunSignature signature_of(uint32_t satellite)
{
    return (SatrunSignature){FRAME, 3, 0x00FFFF00, satellite << 8};
}

static void open_channel(Port *port, SatrunSignature second)
{
    static const ChannelEvents EVENTS = {on_received, on_changed, .lost = on_lost};
    port->channel = channel_datagrams(port->base, dup(port->socket), NULL, &EVENTS, port);
    channel_expect_frames(port->channel, signature_of(OWN));
    channel_expect_frames(port->channel, second);
}

/* False if the machine lacks that address. */
static bool open_port(Port *port, const char *host, SatrunSignature second)
{
    /* The filter depends on counters that all of a network's sockets share. */
    *port = (Port){.has_own_network = own_network_enter()};
    endpoint_spell_out(&port->endpoint, &(Endpoint){.transport = TRANSPORT_UDP, .host = host, .text = host});
    if ((port->socket = socket_listen(&port->endpoint, NULL)) < 0)
        return false;
    port->endpoint.addresses[0] = socket_local_address(port->socket);
    for (int i = 0; i < SENDERS; i++)
        port->senders[i] = socket_sender(&port->endpoint, NULL);
    port->stamps = socket_hold_stamps();
    port->base = event_base_new();
    open_channel(port, second);
    return true;
}

static void close_port(Port *port)
{
    channel_free(port->channel);
    event_base_free(port->base);
    close(port->socket);
    close(port->stamps);
    for (int i = 0; i < SENDERS; i++)
        close(port->senders[i]);
}

static void send_frames(const Port *port, int sender, uint32_t satellite, size_t size, int count)
{
    g_autofree uint8_t *frame = memset(g_malloc(size), 0xEE, size);
    satrun_put_be(frame + 4, 2, satellite);
    for (int i = 0; i < count; i++)
        CU_ASSERT(sendto(port->senders[sender], frame, size, 0, &port->endpoint.addresses[0].any, sizeof(Address)) > 0);
}

/* How many datagrams waited. */
static unsigned read_all(Port *port)
{
    port->received = 0;
    event_base_loop(port->base, EVLOOP_NONBLOCK);
    return port->received;
}

static unsigned received_of(Port *port, int sender, uint32_t satellite, size_t size, int count)
{
    send_frames(port, sender, satellite, size, count);
    return read_all(port);
}

/* Sender 0 is the satellite's, and 1 a neighbour's. */
static void hear_both(Port *port)
{
    CU_ASSERT_EQUAL(received_of(port, 0, OWN, FRAME, 3), 3);
    for (int i = 0; i < SHOWN; i++)
        CU_ASSERT_EQUAL(received_of(port, 1, OTHER, FRAME, 1), 1);
}

static void only_whole_frames_of_others_from_their_own_senders_are_dropped(void)
{
    Port port;
    for (size_t i = 0; i < G_N_ELEMENTS(HOSTS) && open_port(&port, HOSTS[i], signature_of(ALSO_OWN)); i++) {
        hear_both(&port);
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 500), 0);
        CU_ASSERT_EQUAL(received_of(&port, 0, OWN, FRAME, 40), 40);
        CU_ASSERT_EQUAL(received_of(&port, 0, OTHER, FRAME, 2), 2);
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME - 1, 2), 2);
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME + FRAME, 2), 2);
        /* A new sender may be the satellite's, with damage in its first frame. */
        CU_ASSERT_EQUAL(received_of(&port, 2, OTHER, FRAME, SHOWN), SHOWN);
        CU_ASSERT_EQUAL(received_of(&port, 2, OTHER, FRAME, 2), 0);

        CU_ASSERT_EQUAL(received_of(&port, 2, ALSO_OWN, FRAME, 1), 1);
        CU_ASSERT_EQUAL(received_of(&port, 2, OTHER, FRAME, 2), 2);
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 2), 0);
        CU_ASSERT_EQUAL(port.losses, 0);
        close_port(&port);
    }
}

static void a_full_buffer_is_still_a_loss(void)
{
    const size_t sizes[] = {FRAME, 60000};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        Port port;
        CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", signature_of(ALSO_OWN)));
        setsockopt(port.socket, SOL_SOCKET, SO_RCVBUF, &(int){200000}, sizeof(int));
        hear_both(&port);
        CU_ASSERT(received_of(&port, 0, OWN, sizes[i], 1000) < 1000);
        CU_ASSERT(port.losses > 0);

        port.losses = 0;
        send_frames(&port, 1, OTHER, FRAME, 5);
        CU_ASSERT_EQUAL(received_of(&port, 0, OWN, FRAME, 2), 2);
        CU_ASSERT_EQUAL(port.losses, 0);
        close_port(&port);
    }
}

/* False without a network of the test's own: the machine's counters must stay as they are. */
static bool send_with_wrong_checksum(const Port *port)
{
    if (!port->has_own_network) {
        printf("left out: a wrong checksum needs a network namespace\n");
        return false;
    }
    Address to = port->endpoint.addresses[0];
    struct {
        struct udphdr header;
        uint8_t data[500]; /* Linux checks a short datagram before it looks for its socket */
    } datagram = {{.source = htons(1), .dest = to.v4.sin_port, .len = htons(sizeof datagram), .check = 1}, {0}};
    if (to.any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&to.v6.sin6_addr))
        to.v4 = (struct sockaddr_in){AF_INET, .sin_addr = {to.v6.sin6_addr.s6_addr32[3]}};
    to.v4.sin_port = 0;
    int raw = socket(to.any.sa_family, SOCK_RAW, IPPROTO_UDP);
    CU_ASSERT_EQUAL(sendto(raw, &datagram, sizeof datagram, 0, &to.any, sizeof to), sizeof datagram);
    close(raw);
    return true;
}

static void a_wrong_checksum_is_still_a_loss_and_ends_the_filter(void)
{
    Port port;
    for (size_t i = 0; i < G_N_ELEMENTS(HOSTS) && open_port(&port, HOSTS[i], signature_of(ALSO_OWN)); i++) {
        hear_both(&port);
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 2), 0);
        CU_ASSERT_EQUAL(received_of(&port, 0, OWN, FRAME, 1), 1);
        CU_ASSERT_EQUAL(port.losses, 0);
        if (send_with_wrong_checksum(&port)) {
            CU_ASSERT_EQUAL(received_of(&port, 0, OWN, FRAME, 1), 1);
            CU_ASSERT_EQUAL(port.losses, 1);
            hear_both(&port);
            hear_both(&port);
            CU_ASSERT_EQUAL(port.losses, 1);
            send_with_wrong_checksum(&port);
            CU_ASSERT_EQUAL(read_all(&port), 0);
            CU_ASSERT_EQUAL(port.losses, 2);
        }
        close_port(&port);
    }
}

static void a_wrong_checksum_in_a_backlog_is_told_before_what_came_later(void)
{
    static const struct {
        int before, after;
    } BACKLOGS[] = {{0, 0}, {1, 0}, {0, 1}, {3, 3}, {31, 1}, {32, 0}, {40, 40}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(BACKLOGS); i++) {
        Port port;
        CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", i % 2 ? signature_of(ALSO_OWN) : (SatrunSignature){0}));
        hear_both(&port);
        int before = BACKLOGS[i / 2].before, after = BACKLOGS[i / 2].after;
        send_frames(&port, 0, OWN, FRAME, before);
        /* Nothing wakes a filtered port for it alone. */
        if ((before + after > 0 || i % 2 == 0) && send_with_wrong_checksum(&port)) {
            port.watched = clock_now();
            port.received_before_watched = -1;
            CU_ASSERT_EQUAL(received_of(&port, 0, OWN, FRAME, after), (unsigned)(before + after));
            CU_ASSERT_EQUAL(port.received_before_watched, before);
            CU_ASSERT_EQUAL(channel_counters(port.channel).dropped, 1);
        }
        close_port(&port);
    }
}

static void after_a_wrong_checksum_no_filter_begins(void)
{
    Port port;
    CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", signature_of(ALSO_OWN)));
    if (send_with_wrong_checksum(&port)) {
        hear_both(&port);
        hear_both(&port);
        CU_ASSERT_EQUAL(channel_counters(port.channel).dropped, 1);
    }
    close_port(&port);
}

static void nothing_is_dropped_before_the_satellite_is_heard(void)
{
    Port port;
    CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", signature_of(ALSO_OWN)));
    for (int i = 0; i < 3; i++)
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, SHOWN), SHOWN);
    close_port(&port);
}

static void overflow(Port *port)
{
    port->meanwhile = NULL;
    send_frames(port, 0, OWN, FRAME, 1000);
}

static void a_loss_while_the_worker_is_busy_has_its_true_time(void)
{
    for (int filtered = 0; filtered < 2; filtered++) {
        Port port;
        CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", filtered ? signature_of(ALSO_OWN) : (SatrunSignature){0}));
        setsockopt(port.socket, SOL_SOCKET, SO_RCVBUF, &(int){200000}, sizeof(int));
        hear_both(&port);
        send_frames(&port, 0, OWN, FRAME, 2);
        port.meanwhile = overflow;
        event_base_loop(port.base, EVLOOP_ONCE);
        Nanos after = clock_now();
        CU_ASSERT(read_all(&port) < 1000);
        CU_ASSERT(port.lost_until >= after);
        close_port(&port);
    }
}

static bool is_seven_eighths_full(const Port *port)
{
    uint32_t counts[SK_MEMINFO_VARS];
    CU_ASSERT_FATAL(getsockopt(port->socket, SOL_SOCKET, SO_MEMINFO, counts, &(socklen_t){sizeof counts}) == 0);
    return counts[SK_MEMINFO_RMEM_ALLOC] > counts[SK_MEMINFO_RCVBUF] / 8 * 7;
}

static void neighbour_goes_on(Port *port)
{
    if (port->received % 50 == 0)
        send_frames(port, 1, OTHER, FRAME, 1);
}

static void a_long_backlog_at_the_start_is_no_loss(void)
{
    Port port;
    CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", signature_of(ALSO_OWN)));
    setsockopt(port.socket, SOL_SOCKET, SO_RCVBUF, &(int){200000}, sizeof(int));
    send_frames(&port, 0, OWN, FRAME, 1);
    for (int i = 0; i < 2000 && !is_seven_eighths_full(&port); i++)
        send_frames(&port, 1, OTHER, FRAME, 1);
    port.meanwhile = neighbour_goes_on;
    CU_ASSERT(read_all(&port) > 2 * SHOWN);
    port.meanwhile = NULL;
    received_of(&port, 1, OTHER, FRAME, SHOWN);
    CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 2), 0);
    CU_ASSERT_EQUAL(port.losses, 0);
    close_port(&port);
}

static void with_too_many_senders_all_is_received(void)
{
    Port port;
    CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", signature_of(ALSO_OWN)));
    hear_both(&port);
    for (int sender = 2; sender < SENDERS; sender++) {
        send_frames(&port, 1, OTHER, FRAME, 1);
        CU_ASSERT(received_of(&port, sender, OWN, FRAME, 1) >= 1);
    }
    CU_ASSERT_EQUAL(received_of(&port, SENDERS - 1, OTHER, FRAME, 2), 2);
    CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 2), 2);
    CU_ASSERT_EQUAL(port.losses, 0);
    close_port(&port);
}

static void one_link_with_another_layout_keeps_all(void)
{
    const SatrunSignature others[] = {{0}, {FRAME + 1, 3, 0xFFFF00, 0}, {FRAME, 4, 0xFFFF00, 0}, {FRAME, 3, 0xFF00, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        Port port;
        CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", others[i]));
        hear_both(&port);
        CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 2), 2);
        close_port(&port);
    }
}

static void the_next_worker_on_the_socket_sees_no_loss(void)
{
    Port port;
    CU_ASSERT_FATAL(open_port(&port, "127.0.0.1", signature_of(ALSO_OWN)));
    hear_both(&port);
    CU_ASSERT_EQUAL(received_of(&port, 1, OTHER, FRAME, 2), 0);
    channel_free(port.channel);
    open_channel(&port, signature_of(ALSO_OWN));
    hear_both(&port);
    CU_ASSERT_EQUAL(port.losses, 0);
    close_port(&port);
}

SUITE(TEST(only_whole_frames_of_others_from_their_own_senders_are_dropped), TEST(a_full_buffer_is_still_a_loss),
      TEST(a_wrong_checksum_is_still_a_loss_and_ends_the_filter), TEST(after_a_wrong_checksum_no_filter_begins),
      TEST(a_wrong_checksum_in_a_backlog_is_told_before_what_came_later),
      TEST(nothing_is_dropped_before_the_satellite_is_heard), TEST(a_loss_while_the_worker_is_busy_has_its_true_time),
      TEST(a_long_backlog_at_the_start_is_no_loss), TEST(with_too_many_senders_all_is_received),
      TEST(one_link_with_another_layout_keeps_all), TEST(the_next_worker_on_the_socket_sees_no_loss))
