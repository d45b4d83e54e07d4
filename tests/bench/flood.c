/* flood FILE SIZE PORT RATE COUNT
 *
 * Sends COUNT of the file's datagrams, of SIZE bytes each, round and round at RATE a second, and prints the rate that
 * it reached. The kernel cuts each burst into datagrams; sending them singly would be slower than any receiver. */
#include "helper.h"

#include <netinet/udp.h>

enum { BURST = 32 };

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: flood FILE SIZE PORT RATE COUNT");
    alarm(LIFETIME_S);
    SatrunBytes file = map_file(argv[1]);
    long size = number(argv[2]), rate = number(argv[4]), count = number(argv[5]);
    struct sockaddr_in to = loopback(0, number(argv[3]));
    int out = open_socket(SOCK_DGRAM, SOL_UDP, UDP_SEGMENT, (int)size);
    int64_t start = microseconds();
    for (long sent = 0; sent < count; sent += BURST) {
        int64_t early = start + sent * 1000000 / rate - microseconds();
        if (early > 0)
            usleep(early);
        const uint8_t *burst = file.data + sent * size % file.size;
        checked(sendto(out, burst, BURST * size, 0, (struct sockaddr *)&to, sizeof to), "sendto");
    }
    printf("%.0f\n", 1e6 * (double)count / (double)(microseconds() - start));
    return 0;
}
