/* front_end PORT FRONT_ENDS SATELLITES PACKETS PERIOD_MS BROADCAST PAYLOADS
 *
 * Plays frame500 front ends, far quicker than the simulator. Each satellite sends the packets 1 to PACKETS once a
 * period, filled from the file PAYLOADS; the first four bytes count its commands. With a period of 0, packet 1 follows
 * each command at once. For each line on standard input, it prints how many commands have come, and the median, the
 * 99th percentile and the most of the microseconds from news of one command to the next command. */
#include "helper.h"

#include <sys/epoll.h>

enum { IDLE_PERIOD_MS = 50, LONGEST_WAIT_US = 1000000, MOST_EVENTS = 256, BACKLOG_FRAMES = 64 };

typedef struct {
    struct sockaddr_in listener;
    int out;
    unsigned commands, messages;
    int64_t news_at; /* when the newest count first went out, or 0 */
} Satellite;

typedef struct Peer {
    void (*serve)(struct Peer *peer);
    int socket;
    size_t size;
    uint8_t data[BACKLOG_FRAMES * FRAME_SIZE];
} Peer;

static struct {
    long satellite_count, packets, period_ms, commands, timed;
    int poll;
    Satellite *satellites;
    SatrunBytes payloads;
    unsigned waits[LONGEST_WAIT_US + 1]; /* how often each came */
} state;

static void watch(int socket, void (*serve)(Peer *peer))
{
    Peer *peer = zeroed(1, sizeof *peer);
    peer->serve = serve;
    peer->socket = socket;
    checked(epoll_ctl(state.poll, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN, {peer}}), "epoll_ctl");
}

static void send_packet(long index, unsigned id)
{
    Satellite *satellite = &state.satellites[index];
    uint8_t frame[FRAME_SIZE];
    memcpy(frame + AT_DATA, state.payloads.data + (size_t)satellite->messages * FRAME_ROOM % state.payloads.size,
           FRAME_ROOM);
    satrun_put_be(frame + AT_DATA, 4, satellite->commands);
    finish_frame(frame, (Header){TELEMETRY, index + 1, id, ++satellite->messages, FRAME_ROOM});
    if (id == 1 && !satellite->news_at)
        satellite->news_at = microseconds();
    checked(sendto(satellite->out, frame, FRAME_SIZE, 0, (struct sockaddr *)&satellite->listener,
                   sizeof satellite->listener),
            "send");
}

static void execute(int socket, const uint8_t *command)
{
    Header header = {REPLY, satrun_get_be(command + AT_SATELLITE, 2), satrun_get_be(command + AT_ID, 2),
                     satrun_get_be(command + AT_NUMBER, 4), 0};
    if (header.satellite < 1 || header.satellite > state.satellite_count || satrun_crc16(command, FRAME_SIZE) != 0)
        errx(1, "a bad command frame");
    if (satrun_get_be(command + AT_INDEX, 2) + 1 < satrun_get_be(command + AT_COUNT, 2))
        return;
    Satellite *satellite = &state.satellites[header.satellite - 1];
    if (satellite->commands && satellite->news_at) {
        int64_t wait = microseconds() - satellite->news_at;
        state.waits[wait < LONGEST_WAIT_US ? wait : LONGEST_WAIT_US]++;
        state.timed++;
    }
    satellite->news_at = 0;
    satellite->commands++;
    state.commands++;
    uint8_t reply[FRAME_SIZE] = {0};
    finish_frame(reply, header);
    send(socket, reply, FRAME_SIZE, MSG_NOSIGNAL);
    if (!state.period_ms)
        send_packet(header.satellite - 1, 1);
}

static void serve_client(Peer *peer)
{
    ssize_t got = read(peer->socket, peer->data + peer->size, sizeof peer->data - peer->size);
    if (got <= 0) {
        close(peer->socket);
        free(peer);
        return;
    }
    const uint8_t *frame = peer->data;
    for (peer->size += got; peer->size >= FRAME_SIZE; peer->size -= FRAME_SIZE, frame += FRAME_SIZE)
        execute(peer->socket, frame);
    memmove(peer->data, frame, peer->size);
}

static void serve_listener(Peer *peer)
{
    watch(checked(accept(peer->socket, NULL, NULL), "accept"), serve_client);
}

static int percentile(long percent)
{
    int wait = 0;
    for (long seen = state.waits[0]; seen * 100 < state.timed * percent;)
        seen += state.waits[++wait];
    return wait;
}

static void serve_question(Peer *peer)
{
    if (read(peer->socket, peer->data, 1) <= 0)
        exit(0);
    dprintf(STDOUT_FILENO, "%ld %d %d %d\n", state.commands, percentile(50), percentile(99), percentile(100));
}

static void open_front_end(struct sockaddr_in address)
{
    int listener = open_socket(SOCK_STREAM, IPPROTO_TCP, TCP_NODELAY, 1);
    checked(bind(listener, (struct sockaddr *)&address, sizeof address), "bind");
    checked(listen(listener, SOMAXCONN), "listen");
    watch(listener, serve_listener);
}

/* Broadcasts come from the front end's own address, and the rest from 127.0.0.1. */
static int open_sender(bool broadcasts, long front_end)
{
    int out = open_socket(SOCK_DGRAM, SOL_SOCKET, SO_BROADCAST, 1);
    struct sockaddr_in own = loopback(front_end, 0);
    if (broadcasts)
        checked(bind(out, (struct sockaddr *)&own, sizeof own), "bind");
    return out;
}

/* The satellites are spread evenly over the milliseconds of a period. */
static void send_periodic(long millisecond)
{
    long period = state.period_ms ? state.period_ms : IDLE_PERIOD_MS;
    for (long index = millisecond % period; index < state.satellite_count; index += period)
        for (unsigned id = 1; id <= state.packets; id++)
            send_packet(index, id);
}

int main(int argc, char **argv)
{
    if (argc != 8)
        errx(2, "usage: front_end PORT FRONT_ENDS SATELLITES PACKETS PERIOD_MS BROADCAST PAYLOADS");
    alarm(LIFETIME_S);
    long port = number(argv[1]), front_ends = number(argv[2]);
    state.satellite_count = number(argv[3]);
    state.packets = number(argv[4]);
    state.period_ms = number(argv[5]);
    state.payloads = map_file(argv[7]);
    state.poll = checked(epoll_create1(0), "epoll_create1");
    state.satellites = zeroed(state.satellite_count, sizeof *state.satellites);
    bool broadcasts = number(argv[6]);
    for (long i = 0; i < state.satellite_count; i++) {
        state.satellites[i].listener = loopback(broadcasts ? EVERYONE : i % front_ends, port);
        state.satellites[i].out = i < front_ends ? open_sender(broadcasts, i) : state.satellites[i % front_ends].out;
    }
    for (long i = 0; i < front_ends; i++)
        open_front_end(loopback(i, port));
    watch(STDIN_FILENO, serve_question);

    /* When it is behind, it still takes commands between one millisecond's packets and the next. */
    for (long millisecond = microseconds() / 1000;;) {
        bool due = millisecond < microseconds() / 1000;
        if (due)
            send_periodic(millisecond++);
        struct epoll_event events[MOST_EVENTS];
        for (int count = epoll_wait(state.poll, events, MOST_EVENTS, due ? 0 : 1); count-- > 0;) {
            Peer *peer = events[count].data.ptr;
            peer->serve(peer);
        }
    }
}
