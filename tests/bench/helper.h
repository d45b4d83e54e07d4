/* What the benchmark's C programs share. Any failure ends them, and they speak only to loopback addresses. */
#pragma once

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* No helper outlives this, even if the benchmark is killed. */
enum { LIFETIME_S = 900 };

static inline int checked(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return (int)result;
}

static inline long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(1, "memory");
    return memory;
}

static inline int64_t microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline SatrunBytes map_file(const char *path)
{
    struct stat status;
    int file = checked(open(path, O_RDONLY), path);
    checked(fstat(file, &status), path);
    void *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (data == MAP_FAILED)
        err(1, "%s", path);
    close(file);
    return (SatrunBytes){data, status.st_size};
}

/* Front end n is at 127.0.0.1 + n, and EVERYONE is loopback's broadcast address. */
enum { EVERYONE = 0xFFFFFE };

static inline struct sockaddr_in loopback(long front_end, long port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK + front_end)};
}

static inline int open_socket(int type, int level, int option, int value)
{
    int made = checked(socket(AF_INET, type, 0), "socket");
    checked(setsockopt(made, level, option, &value, sizeof value), "setsockopt");
    return made;
}

enum { FRAME_SIZE = 520, FRAME_ROOM = 500 };
enum { AT_KIND = 2, AT_SATELLITE = 4, AT_ID = 6, AT_NUMBER = 8, AT_INDEX = 12, AT_COUNT = 14, AT_LENGTH = 16 };
enum { AT_DATA = 18, AT_CRC = 518 };
enum { COMMAND = 1, REPLY, TELEMETRY };

typedef struct {
    unsigned kind, satellite, id, number, length;
} Header;

/* Makes a whole frame500 message around the data that the frame holds already. */
static inline void finish_frame(uint8_t frame[FRAME_SIZE], Header header)
{
    satrun_put_be(frame, 4, 0xEB900000 | header.kind << 8);
    satrun_put_be(frame + AT_SATELLITE, 2, header.satellite);
    satrun_put_be(frame + AT_ID, 2, header.id);
    satrun_put_be(frame + AT_NUMBER, 4, header.number);
    satrun_put_be(frame + AT_INDEX, 2, 0);
    satrun_put_be(frame + AT_COUNT, 2, 1);
    satrun_put_be(frame + AT_LENGTH, 2, header.length);
    satrun_put_be(frame + AT_CRC, 2, satrun_crc16(frame, AT_CRC));
}
