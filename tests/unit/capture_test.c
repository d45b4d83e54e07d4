#include "capture/capture.h"
#include "support/from_text.h"
#include "support/suite.h"

#include <arpa/inet.h>

static const Nanos TIME = INT64_C(1800000000123456789);

static CaptureEnd ipv4(uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    return capture_end((struct sockaddr *)&address);
}

static CaptureEnd ipv6(uint16_t port)
{
    struct sockaddr_in6 address = {AF_INET6, htons(port), 0, IN6ADDR_LOOPBACK_INIT, 0};
    return capture_end((struct sockaddr *)&address);
}

static const char *write_items(const char *name, const CaptureItem *items, size_t count)
{
    g_autoptr(CaptureWriter) writer = capture_create(scratch_path(name), NULL);
    for (size_t i = 0; i < count; i++)
        capture_write(writer, &items[i]);
    CU_ASSERT(capture_flush(writer, 60 * NANOS_PER_SECOND, NULL));
    return scratch_path(name);
}

static void what_is_written_reads_back(void)
{
    CaptureEnd own = ipv4(40000), front = ipv4(7001);
    const CaptureItem items[] = {
        {CAPTURE_DATAGRAM, TIME, ipv4(1), ipv4(2), BYTES(1, 2, 3), false},
        {CAPTURE_DATAGRAM, TIME + 1, ipv6(1), ipv6(2), {0}, false},
        {CAPTURE_OPENED, TIME + 2, own, front, {0}, false},
        {CAPTURE_STREAM, TIME + 3, own, front, BYTES(4), false},
        {CAPTURE_STREAM, TIME + 4, front, own, BYTES(5, 6), false},
        {CAPTURE_STREAM, TIME + 5, own, front, BYTES(4), false},
        {CAPTURE_CLOSED, TIME + 6, own, front, {0}, false},
        {CAPTURE_OPENED, TIME + 7, own, front, {0}, false},
        {CAPTURE_STREAM, TIME + 8, front, own, BYTES(7), false},
        {CAPTURE_OPENED, TIME + 9, own, front, {0}, false},
        {CAPTURE_STREAM, TIME + 10, front, own, BYTES(8), false},
        {CAPTURE_CLOSED, TIME + 11, front, own, {0}, false},
        {CAPTURE_OPENED, TIME + 12, own, own, {0}, false},
    };
    g_autoptr(CaptureReader) reader = capture_open(write_items("all.pcap", items, G_N_ELEMENTS(items)), NULL);
    g_autoptr(GError) error = NULL;
    CaptureItem got;
    for (const CaptureItem *item = items; item < items + G_N_ELEMENTS(items); item++) {
        CU_ASSERT(capture_next(reader, &got, &error));
        CU_ASSERT(got.kind == item->kind && got.time == item->time && !got.after_gap);
        CU_ASSERT(!memcmp(&got.from, &item->from, sizeof got.from) && !memcmp(&got.to, &item->to, sizeof got.to));
        CU_ASSERT(value_same(value_bytes(got.data), value_bytes(item->data)));
    }
    CU_ASSERT(!capture_next(reader, &got, &error) && !error);
}

static void a_long_piece_of_stream_is_split(void)
{
    enum { SIZE = 200000 };
    g_autofree uint8_t *data = g_malloc(SIZE);
    for (size_t i = 0; i < SIZE; i++)
        data[i] = i % 251;
    CaptureItem item = {CAPTURE_STREAM, TIME, ipv4(1), ipv4(2), {data, SIZE}, false};
    g_autoptr(CaptureReader) reader = capture_open(write_items("long.pcap", &item, 1), NULL);
    g_autoptr(GByteArray) joined = g_byte_array_new();
    while (capture_next(reader, &item, NULL))
        g_byte_array_append(joined, item.data.data, item.data.size);
    CU_ASSERT(joined->len == SIZE && !memcmp(joined->data, data, SIZE));
}

static void a_file_is_never_replaced(void)
{
    g_autoptr(GError) error = NULL;
    CU_ASSERT_PTR_NULL(capture_create(scratch_file("taken.pcap", "mine"), &error));
    ASSERT_CONTAINS(error->message, "taken.pcap");
}

SUITE(TEST(what_is_written_reads_back), TEST(a_long_piece_of_stream_is_split), TEST(a_file_is_never_replaced))
