/* instrument serve PORT COUNT    plays COUNT SCPI instruments, at 127.0.1.1 and on
 * instrument ask PORT COUNT      a bare client: sends COUNT queries to the first, each after the answer to the last
 *
 * Every query is answered at once. For each line on standard input, the server prints how many measurements it has
 * been asked for, and the median of the microseconds from one answer to the next query on that connection. */
#include "helper.h"

#include <sys/epoll.h>

enum { FIRST_HOST = 256, MOST_DESCRIPTORS = 4096, LONGEST_US = 100000, MOST_EVENTS = 64 };

static const char QUERY[] = "MEAS:VOLT?\n";

static struct {
    bool listens;
    int64_t answered_at;
} descriptors[MOST_DESCRIPTORS];
static long waits[LONGEST_US + 1], measurements, timed;

static void watch(int poll, int descriptor)
{
    if (descriptor >= MOST_DESCRIPTORS)
        errx(1, "too many descriptors");
    checked(epoll_ctl(poll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN, {.fd = descriptor}}),
            "epoll_ctl");
}

/* A client sends one whole line and waits, so each read holds one. */
static void answer(int connection)
{
    char line[256] = "";
    if (read(connection, line, sizeof line - 1) <= 0) {
        close(connection);
        return;
    }
    bool measures = line[0] == 'M';
    int64_t wait = microseconds() - descriptors[connection].answered_at;
    if (measures && descriptors[connection].answered_at) {
        waits[wait < LONGEST_US ? wait : LONGEST_US]++;
        timed++;
    }
    measurements += measures;
    descriptors[connection].answered_at = measures ? microseconds() : 0;
    const char *text = measures ? "+2.80000E+01\n" : line[0] == '*' ? "ACME,PS30,1,1\n" : "0,\"No error\"\n";
    if (strchr(line, '?'))
        send(connection, text, strlen(text), MSG_NOSIGNAL);
}

static void report(void)
{
    char line[16];
    if (read(STDIN_FILENO, line, sizeof line) <= 0)
        exit(0);
    long median = 0;
    for (long seen = waits[0]; 2 * seen < timed; seen += waits[++median]) {
    }
    printf("%ld %ld\n", measurements, median);
    fflush(stdout);
}

static void serve(long port, long count)
{
    int poll = checked(epoll_create1(0), "epoll_create1");
    for (long i = 0; i < count; i++) {
        int listener = open_socket(SOCK_STREAM, IPPROTO_TCP, TCP_NODELAY, 1);
        struct sockaddr_in address = loopback(FIRST_HOST + i, port);
        checked(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), "setsockopt");
        checked(bind(listener, (struct sockaddr *)&address, sizeof address), "bind");
        checked(listen(listener, 1), "listen");
        watch(poll, listener);
        descriptors[listener].listens = true;
    }
    watch(poll, STDIN_FILENO);
    for (struct epoll_event events[MOST_EVENTS];;)
        for (int i = checked(epoll_wait(poll, events, MOST_EVENTS, -1), "epoll_wait"); i-- > 0;) {
            int ready = events[i].data.fd;
            if (ready == STDIN_FILENO)
                report();
            else if (descriptors[ready].listens)
                watch(poll, checked(accept(ready, NULL, NULL), "accept"));
            else
                answer(ready);
        }
}

static void ask(long port, long count)
{
    int connection = open_socket(SOCK_STREAM, IPPROTO_TCP, TCP_NODELAY, 1);
    struct sockaddr_in address = loopback(FIRST_HOST, port);
    checked(connect(connection, (struct sockaddr *)&address, sizeof address), "connect");
    for (char line[64]; count-- > 0;) {
        checked(write(connection, QUERY, sizeof QUERY - 1), "write");
        checked(read(connection, line, sizeof line), "read");
    }
}

int main(int count, char **words)
{
    if (count != 4)
        errx(2, "usage: instrument serve|ask PORT COUNT");
    alarm(LIFETIME_S);
    (strcmp(words[1], "serve") == 0 ? serve : ask)(number(words[2]), number(words[3]));
    return 0;
}
