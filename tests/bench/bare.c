/* The least that a job can take, in plain C with no checks.
 *
 *   bare split TABLE                  cuts a dictionary into names and numbers
 *   bare decode TABLE PACKETS be|le   converts each field, checks its limits and keeps statistics
 *   bare command PORT COUNT           sends a command and waits for its telemetry, again and again
 *   bare receive PORT                 takes datagrams and drops them
 *
 * A line of TABLE is: name, bit offset, bit length, type, yellow low, yellow high, three terms. */
#include "helper.h"

#include <math.h>

enum { PACKET_SIZE = 512, BLOCK_PACKETS = 256, MOST_FIELDS = 1 << 20, BATCH = 64 };

typedef struct {
    char *name;
    unsigned offset, bits;
    char type;
    bool limited, curved;
    double low, high, terms[3];
    double least, greatest, sum;
    long outside;
} Column;

static Column columns[MOST_FIELDS];

static double next_real(char **rest)
{
    const char *cell = strsep(rest, ",");
    return cell && *cell > ' ' ? strtod(cell, NULL) : NAN;
}

static size_t split(const char *path)
{
    if (!freopen(path, "r", stdin))
        err(1, "%s", path);
    Column *column = columns;
    for (char line[256]; column < columns + MOST_FIELDS && fgets(line, sizeof line, stdin); column++) {
        char *rest = line;
        *column = (Column){.name = strdup(strsep(&rest, ",")), .least = INFINITY, .greatest = -INFINITY};
        column->offset = number(strsep(&rest, ","));
        column->bits = number(strsep(&rest, ","));
        column->type = *strsep(&rest, ",");
        column->low = next_real(&rest);
        column->high = next_real(&rest);
        for (int power = 0; power < 3; power++)
            column->terms[power] = next_real(&rest);
        column->limited = !isnan(column->low);
        column->curved = !isnan(column->terms[0]);
    }
    return column - columns;
}

static inline double read_raw(const Column *column, const uint8_t *packet, bool little_endian)
{
    union {
        uint64_t word;
        double real;
    } top;
    memcpy(&top, packet + column->offset / 8, sizeof top);
    unsigned spare = 64 - column->bits, skipped = column->offset % 8;
    top.word = little_endian ? le64toh(top.word) << (spare - skipped) : be64toh(top.word) << skipped;
    if (column->type == 'i')
        return (double)((int64_t)top.word >> spare);
    if (column->type != 'f')
        return spare ? (double)(int64_t)(top.word >> spare) : (double)top.word;
    union {
        uint32_t word;
        float real;
    } half = {top.word >> 32};
    return spare ? half.real : top.real;
}

static inline void add_packet(size_t count, const uint8_t *packet, bool little_endian)
{
    for (Column *column = columns; column < columns + count; column++) {
        double value = read_raw(column, packet, little_endian);
        if (column->curved)
            value = column->terms[0] + value * (column->terms[1] + value * column->terms[2]);
        if (column->limited)
            column->outside += !((value >= column->low) & (value <= column->high));
        column->least = value < column->least ? value : column->least;
        column->greatest = value > column->greatest ? value : column->greatest;
        column->sum += value;
    }
}

static void decode(size_t count, const char *path, bool little_endian)
{
    static uint8_t block[BLOCK_PACKETS + 1][PACKET_SIZE];
    int file = checked(open(path, O_RDONLY), path);
    for (int size; (size = checked(read(file, block, sizeof block - PACKET_SIZE), path));)
        for (int i = 0; i < size / PACKET_SIZE; i++)
            if (little_endian)
                add_packet(count, block[i], true);
            else
                add_packet(count, block[i], false);
    for (const Column *column = columns; column < columns + count; column++)
        printf("%s,%.17g,%.17g,%ld,%.17g\n", column->name, column->least, column->greatest, column->outside,
               column->sum);
}

/* With the buffer that satrun asks for. */
static int listen_for_datagrams(struct sockaddr_in address)
{
    int in = open_socket(SOCK_DGRAM, SOL_SOCKET, SO_RCVBUF, 16 << 20);
    checked(bind(in, (struct sockaddr *)&address, sizeof address), "bind");
    return in;
}

static void command(struct sockaddr_in address, unsigned count)
{
    int in = listen_for_datagrams(address), out = open_socket(SOCK_STREAM, IPPROTO_TCP, TCP_NODELAY, 1);
    checked(connect(out, (struct sockaddr *)&address, sizeof address), "connect");
    for (unsigned sent = 1; sent <= count; sent++) {
        uint8_t frame[FRAME_SIZE] = {0};
        finish_frame(frame, (Header){COMMAND, 1, 1, sent, 0});
        checked(write(out, frame, FRAME_SIZE), "write");
        checked(recv(out, frame, FRAME_SIZE, MSG_WAITALL), "recv");
        do
            checked(read(in, frame, FRAME_SIZE), "read");
        while (satrun_get_be(frame + AT_DATA, 4) != sent);
    }
}

static void receive(struct sockaddr_in address)
{
    static uint8_t data[BATCH][FRAME_SIZE];
    struct iovec vectors[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        vectors[i] = (struct iovec){data[i], FRAME_SIZE};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &vectors[i], .msg_iovlen = 1}};
    }
    for (int in = listen_for_datagrams(address);;)
        checked(recvmmsg(in, messages, BATCH, MSG_WAITFORONE, NULL), "recvmmsg");
}

int main(int argc, char **argv)
{
    alarm(LIFETIME_S);
    if (argc == 3 && strcmp(argv[1], "split") == 0)
        printf("%zu\n", split(argv[2]));
    else if (argc == 5 && strcmp(argv[1], "decode") == 0)
        decode(split(argv[2]), argv[3], strcmp(argv[4], "le") == 0);
    else if (argc == 4 && strcmp(argv[1], "command") == 0)
        command(loopback(0, number(argv[2])), number(argv[3]));
    else if (argc == 3 && strcmp(argv[1], "receive") == 0)
        receive(loopback(0, number(argv[2])));
    else
        errx(2, "usage: bare split|decode|command|receive ...");
    return 0;
}
