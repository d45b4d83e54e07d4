#include "capture/capture.h"
#include "capture/parts.h"
#include "support/from_text.h"
#include "support/stored_capture.h"
#include "support/suite.h"

#include <arpa/inet.h>
#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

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

static const char *capture_in(const char *name)
{
    g_autofree char *path = g_build_filename(name, "A.pcap", NULL);
    return scratch_path(path);
}

static const char *write_items(const char *name, const CaptureItem *items, size_t count)
{
    StoredCapture capture = stored_capture_begin((TrafficPolicy){scratch_path(name), 0}, 1 << 20);
    for (size_t i = 0; i < count; i++)
        capture_write(capture.writer, &items[i]);
    CU_ASSERT_FALSE(stored_capture_end(&capture).failure);
    return capture_in(name);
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

/* Packet `number` is of any size up to `most`, and does not compress. */
static GByteArray *noise(uint32_t number, int most)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), g_rand_int_range(random, 1, most));
    for (guint i = 0; i < bytes->len; i++)
        bytes->data[i] = g_rand_int(random);
    return bytes;
}

static void write_noise(const StoredCapture *capture, uint32_t from, uint32_t to, int most)
{
    for (uint32_t number = from; number < to; number++) {
        g_autoptr(GByteArray) bytes = noise(number, most);
        capture_write_packet(capture->writer,
                             &(CapturedPacket){7, number, 3, TIME + number, .data = {bytes->data, bytes->len}});
    }
}

typedef struct {
    uint32_t first, last, count, gaps;
} Found;

/* No packet may be wrong, out of order, or missing without a word. */
static Found read_noise(const char *name, int most)
{
    g_autoptr(CaptureReader) reader = capture_open(capture_in(name), NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(reader);
    g_autoptr(GError) error = NULL;
    Found found = {0};
    for (CapturedPacket got; capture_next_packet(reader, &got, &error); found.count++) {
        g_autoptr(GByteArray) bytes = noise(got.id, most);
        CU_ASSERT(got.satellite == 7 && got.link == 3 && got.time == TIME + got.id);
        CU_ASSERT(value_same(value_bytes(got.data), value_bytes((Bytes){bytes->data, bytes->len})));
        CU_ASSERT(got.after_gap ? got.id > found.last : got.id == found.last + 1);
        found.first = found.count ? found.first : got.id;
        found.last = got.id;
        found.gaps += got.after_gap;
    }
    CU_ASSERT_PTR_NULL(error);
    return found;
}

static void packets_of_any_size_pass_a_small_spool(void)
{
    StoredCapture capture = stored_capture_begin((TrafficPolicy){scratch_path("sizes"), 0}, 256 << 10);
    traffic_store_start(capture.store);
    for (uint32_t number = 1; number <= 60; number++) {
        write_noise(&capture, number, number + 1, 200000);
        traffic_store_catch_up(capture.store, 60 * NANOS_PER_SECOND);
    }
    stored_capture_end(&capture);
    CU_ASSERT_EQUAL(read_noise("sizes", 200000).count, 60);
}

/* Adds so many pieces, in a process of its own, and gives back memory after each. */
static void add_pieces(Spool *spool, uint32_t first, uint32_t count)
{
    pid_t child = fork();
    if (child) {
        waitpid(child, NULL, 0);
        return;
    }
    for (uint32_t i = first;; i++) {
        uint8_t piece[3000];
        memset(piece, (uint8_t)i, sizeof piece);
        if (i == first + count || !spool_add(spool, (Bytes){piece, sizeof piece}, (Bytes){0}))
            _exit(0);
        if (i % 50 == 49) /* all but the last ten */
            spool_set_progress(spool, (SpoolProgress){.taken = (i - 9) * sizeof piece});
        spool_shrink(spool);
    }
}

static void what_waits_in_a_spool_outlives_shrinking_and_its_adder(void)
{
    Spools *spools = spools_new(1, 256 << 10, NULL);
    Spool *spool = spools_get(spools, 0);
    for (uint32_t added = 0, count = 1; count < 70; added += count, count += 3) {
        add_pieces(spool, added, count);
        CU_ASSERT_EQUAL_FATAL(spool_added(spool), (added + count) * 3000);
        bool same = true;
        for (uint64_t at = spool_progress(spool).taken; at < spool_added(spool); at += 100) {
            uint8_t byte;
            spool_copy(spool, at, 1, &byte);
            same &= byte == (uint8_t)(at / 3000);
        }
        CU_ASSERT(same);
    }
    spools_free(spools);
}

static void a_full_spool_leaves_a_gap_that_is_told(void)
{
    StoredCapture capture = stored_capture_begin((TrafficPolicy){scratch_path("full"), 0}, 64 << 10);
    write_noise(&capture, 1, 500, 1000);
    traffic_store_finish(capture.store);
    write_noise(&capture, 500, 510, 1000);
    CU_ASSERT(stored_capture_end(&capture).overflowed);
    Found found = read_noise("full", 1000);
    CU_ASSERT(found.first == 1 && found.last == 509 && found.count < 200 && found.gaps > 0);
}

static uint64_t size_of_parts(const char *name)
{
    g_autoptr(GHashTable) captures = capture_parts_list(scratch_path(name));
    const GArray *parts = g_hash_table_lookup(captures, "A.pcap");
    uint64_t size = 0;
    GStatBuf status;
    for (guint i = 0; i < parts->len; i++)
        size += g_stat(g_array_index(parts, CapturePart, i).path, &status) == 0 ? status.st_size : 0;
    return size;
}

static void the_newest_traffic_is_kept_within_the_bound(void)
{
    StoredCapture capture = stored_capture_begin((TrafficPolicy){scratch_path("bound"), 1000000}, 8 << 20);
    write_noise(&capture, 1, 3000, 2000);
    CU_ASSERT(stored_capture_end(&capture).deleted);
    CU_ASSERT(size_of_parts("bound") <= 1000000 && size_of_parts("bound") > 700000);
    Found found = read_noise("bound", 2000);
    CU_ASSERT(found.first > 1 && found.last == 2999 && found.gaps == 1);
}

static void a_new_store_goes_on_where_one_died_in_a_write(void)
{
    TrafficPolicy policy = {scratch_path("died"), 0};
    StoredCapture capture = stored_capture_begin(policy, 1 << 20);
    write_noise(&capture, 1, 10, 100);
    traffic_store_finish(capture.store);
    traffic_store_free(capture.store);
    FILE *part = fopen(scratch_path("died/A-000001.pcap.zst"), "a");
    fprintf(part, "\x28\xB5\x2F\xFD%5000s", "");
    fclose(part);
    capture.store = traffic_store_new(policy);
    traffic_store_add(capture.store, spools_get(capture.spools, 0), "A");
    write_noise(&capture, 10, 20, 100);
    stored_capture_end(&capture);
    CU_ASSERT_EQUAL(read_noise("died", 100).count, 19);
}

static void a_failed_write_leaves_a_gap_that_is_told(void)
{
    StoredCapture capture = stored_capture_begin((TrafficPolicy){scratch_path("gone"), 0}, 1 << 20);
    g_rmdir(scratch_path("gone"));
    write_noise(&capture, 1, 10, 100);
    traffic_store_finish(capture.store);
    g_mkdir(scratch_path("gone"), 0777);
    write_noise(&capture, 10, 20, 100);
    CU_ASSERT_EQUAL(stored_capture_end(&capture).failure, ENOENT);
    Found found = read_noise("gone", 100);
    CU_ASSERT(found.first == 10 && found.count == 10 && found.gaps == 1);
}

static void unlike_ids_have_unlike_names(void)
{
    g_autofree char *dotted = capture_stem("A.2"), *slashed = capture_stem("../甲");
    CU_ASSERT_STRING_EQUAL(slashed, "%2E%2E%2F甲");
    g_autofree char *first = capture_name(dotted, 1), *third = capture_name(dotted, 3);
    CU_ASSERT(capture_number(first) == 1 && capture_number(third) == 3);
}

SUITE(TEST(what_is_written_reads_back), TEST(a_long_piece_of_stream_is_split),
      TEST(packets_of_any_size_pass_a_small_spool), TEST(a_full_spool_leaves_a_gap_that_is_told),
      TEST(what_waits_in_a_spool_outlives_shrinking_and_its_adder), TEST(the_newest_traffic_is_kept_within_the_bound),
      TEST(a_new_store_goes_on_where_one_died_in_a_write), TEST(a_failed_write_leaves_a_gap_that_is_told),
      TEST(unlike_ids_have_unlike_names))
