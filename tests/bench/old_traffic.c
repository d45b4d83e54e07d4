/* old_traffic FOLDER STEM START SECONDS PAYLOADS
 * Writes the traffic of a long run as its worker would have: one satellite that sends 4 packets of 500 bytes, 10 times
 * a second, from START, in seconds since 1970. */
#include "capture/capture.h"
#include "capture/store.h"

#include <stdlib.h>

enum { PACKETS = 4, RATE = 10, SIZE = 500, CHANGING_BYTES = 16 };

int main(int argc, char **argv)
{
    g_autofree char *payloads = NULL;
    size_t size = 0;
    if (argc != 6 || !g_file_get_contents(argv[5], &payloads, &size, NULL) || size < (size_t)PACKETS * SIZE)
        return EXIT_FAILURE;
    Spools *spools = spools_new(1, 1 << 20, NULL);
    TrafficStore *store = traffic_store_new((TrafficPolicy){argv[1], 0});
    traffic_store_add(store, spools_get(spools, 0), argv[2]);
    g_autoptr(CaptureWriter) writer = capture_writer_new(spools_get(spools, 0), 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Nanos start = strtoll(argv[3], NULL, 10) * NANOS_PER_SECOND;
    for (int64_t tick = 0, ticks = strtoll(argv[4], NULL, 10) * RATE; tick < ticks; tick++) {
        Nanos at = start + tick * NANOS_PER_SECOND / RATE;
        for (size_t id = 1; id <= PACKETS; id++) {
            uint8_t *data = (uint8_t *)payloads + (id - 1) * SIZE;
            for (size_t i = 1; i <= CHANGING_BYTES; i++)
                data[i * (SIZE - 1) / CHANGING_BYTES] = g_rand_int(random);
            capture_write(writer, &(CaptureItem){CAPTURE_DATAGRAM, at, .data = {data, SIZE}});
            capture_write_packet(writer, &(CapturedPacket){0, id, 0, at, .data = {data, SIZE}});
        }
        if (tick % RATE == RATE - 1)
            traffic_store_finish(store);
    }
    int failure = traffic_store_state(store).failure;
    traffic_store_free(store);
    spools_free(spools);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
