/* An answer is never taken for another query's, whatever an instrument drops or delays, and across reconnections.
 * The instrument answers in order, and each answer holds the number of its request. */
#include "plugin/adapter.h"
#include "support/suite.h"

#include <satrun/bytes.h>

enum { STEPS = 400, SEEDS = 30, MOST_REQUESTS = 1 << 16 };
#define TICK (10 * NANOS_PER_MILLI)

typedef struct {
    Nanos at;
    GByteArray *bytes;
} Answer;

typedef struct {
    bool is_scpi, faulty;
    Adapter *adapter;
    GRand *random;
    Nanos now;
    GQueue answers;
    unsigned requests, packets, wrong;
    Nanos left[MOST_REQUESTS]; /* by a request's number */
    uint32_t ids[MOST_REQUESTS];
    bool replied, refused, failed;
    unsigned errors; /* in its queue */
} Bench;

static void append_crc(GByteArray *frame)
{
    uint16_t crc = 0xFFFF;
    for (guint i = 0; i < frame->len * 8; i++) {
        crc ^= i % 8 ? 0 : frame->data[i / 8];
        crc = crc >> 1 ^ (crc & 1 ? 0xA001 : 0);
    }
    g_byte_array_append(frame, (uint8_t[]){crc & 0xFF, crc >> 8}, 2);
}

static GByteArray *answer_line(Bench *bench, const char *line, unsigned number)
{
    g_autofree char *text = NULL;
    if (g_str_equal(line, "*IDN?"))
        text = g_strdup("ACME,PS30,1,1\n");
    else if (g_str_equal(line, "SYST:ERR?"))
        text = g_strdup(bench->errors ? "-222,\"Data out of range\"\n" : "0,\"No error\"\n");
    else if (strchr(line, '?'))
        text = g_strdup_printf("%u\n", number);
    bench->errors -= bench->errors && g_str_equal(line, "SYST:ERR?");
    bench->errors += g_str_equal(line, "BAD");
    return text ? g_byte_array_append(g_byte_array_new(), (uint8_t *)text, strlen(text)) : NULL;
}

static GByteArray *answer_frame(Bytes request, unsigned number)
{
    GByteArray *frame = g_byte_array_append(g_byte_array_new(), request.data, request.data[1] == 6 ? 6 : 2);
    if (request.data[1] == 3) {
        g_byte_array_append(frame, (uint8_t[]){2, number >> 8, number & 0xFF}, 3);
    } else if (request.data[1] != 6) {
        frame->data[1] |= 0x80;
        g_byte_array_append(frame, (uint8_t[]){1}, 1);
    }
    append_crc(frame);
    return frame;
}

static bool happens(Bench *bench, int one_in)
{
    return bench->faulty && g_rand_int_range(bench->random, 0, one_in) == 0;
}

static void queue_answer(Bench *bench, GByteArray *bytes)
{
    if (bytes && happens(bench, 15))
        g_clear_pointer(&bytes, g_byte_array_unref);
    Answer answer = {bench->now + TICK * (happens(bench, 12) ? g_rand_int_range(bench->random, 1, 900) : 1), bytes};
    if (bytes)
        g_queue_push_tail(&bench->answers, g_memdup2(&answer, sizeof answer));
}

static void take_request(Bench *bench, Bytes bytes, uint32_t id)
{
    unsigned number = ++bench->requests % MOST_REQUESTS;
    bench->left[number] = bench->now;
    bench->ids[number] = id;
    if (!bench->is_scpi) {
        queue_answer(bench, answer_frame(bytes, number));
        return;
    }
    g_autofree char *text = g_strndup((const char *)bytes.data, bytes.size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; **line; line++)
        queue_answer(bench, answer_line(bench, *line, number));
}

static void on_send(void *bench, G_GNUC_UNUSED uint32_t channel, Bytes frame)
{
    take_request(bench, frame, 0);
}

static void on_message(void *context, const SatrunMessage *message)
{
    Bench *bench = context;
    if (message->kind == SATRUN_REPLY) {
        bench->replied = true;
        bench->refused = message->refusal;
    } else if (message->kind == SATRUN_TELEMETRY) {
        g_autofree char *text = g_strndup((const char *)message->data.data, message->data.size);
        unsigned number = bench->is_scpi ? g_ascii_strtoull(text, NULL, 10) : satrun_get_be(message->data.data, 2);
        bool is_read = message->id < 3;
        bench->packets += is_read;
        bench->wrong += is_read && (bench->ids[number] != message->id || bench->left[number] != message->time);
    }
}

static void pass_time(Bench *bench)
{
    bench->now += TICK;
    while (bench->answers.head && ((Answer *)bench->answers.head->data)->at <= bench->now) {
        g_autofree Answer *answer = g_queue_pop_head(&bench->answers);
        bench->failed |= !adapter_receive(bench->adapter, 0, false, (Bytes){answer->bytes->data, answer->bytes->len},
                                          bench->now, NULL);
        g_byte_array_unref(answer->bytes);
    }
    if (happens(bench, 3000))
        bench->failed |= !adapter_connected(bench->adapter, 0, false, bench->now, NULL) ||
                         !adapter_connected(bench->adapter, 0, true, bench->now, NULL);
    if (adapter_next_tick(bench->adapter) <= bench->now)
        bench->failed |= !adapter_tick(bench->adapter, bench->now, NULL);
}

/* Ids 1 and 2 read, and 3 and 4 write. */
static bool run_step(Bench *bench, uint32_t id, bool safing, Nanos timeout)
{
    static const char *const LINES[] = {NULL, "A?", "B?", "GOOD", "BAD"};
    const uint8_t pdu[] = {id < 3 ? 3 : 6, 0, id, 0, 1};
    SatrunBytes data =
        bench->is_scpi ? (SatrunBytes){(const uint8_t *)LINES[id], strlen(LINES[id])} : (SatrunBytes){pdu, sizeof pdu};
    SatrunMessage command = {sizeof command, SATRUN_COMMAND, 0, id, .time = bench->now, .data = data, .safing = safing};
    Frames frames;
    bool left = false;
    bench->failed |= !adapter_encode(bench->adapter, &command, &frames, NULL);
    for (Nanos end = bench->now + timeout; bench->now < end && !(left && bench->replied); pass_time(bench))
        if (!left && (left = adapter_has_turn(bench->adapter, 0, bench->now, NULL))) {
            bench->replied = false;
            adapter_command_left(bench->adapter, 0, bench->now);
            take_request(bench, frames.bytes, id);
        }
    adapter_command_over(bench->adapter, 0, bench->now);
    bool replied = left && bench->replied;
    /* A safing command cannot wait for the queue to be empty. */
    if (replied && bench->is_scpi && id > 2 && bench->refused != (id == 4))
        bench->wrong += !safing || !bench->refused;
    return replied;
}

static void try_seeds(const char *name, const char *options)
{
    g_autoptr(Input) input = input_new();
    Host *host = host_new(input);
    host_load_on_demand(host);
    const Node *node = node_load(input, NOWHERE, scratch_file("options.yaml", options));
    const PluginUse *use = host_use_adapter(host, NOWHERE, name, (AdapterSetup){.options = node});
    static const AdapterEvents EVENTS = {.message = on_message, .send = on_send};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autofree Bench *bench = g_new0(Bench, 1);
        g_autoptr(GRand) random = bench->random = g_rand_new_with_seed(seed);
        g_autoptr(Adapter) adapter = bench->adapter = adapter_open(use, SATRUN_GROUND, &EVENTS, bench, NULL);
        bench->is_scpi = g_str_equal(name, "scpi");
        bench->faulty = true;
        CU_ASSERT_FATAL(adapter_add(adapter, use, 0, 0, NULL) &&
                        adapter_connected(adapter, 0, true, bench->now = 1, NULL));
        for (int step = 0; step < STEPS; step++) {
            /* An error that comes by itself just before a command cannot be told from that command's. */
            for (int wait = !bench->answers.head && happens(bench, 10) ? 10 : 0; wait > 0; wait--) {
                bench->errors += wait == 10;
                pass_time(bench);
            }
            uint32_t id = g_rand_int_range(random, 1, 5);
            run_step(bench, id, happens(bench, 8), TICK * g_rand_int_range(random, 5, 300));
        }
        bench->faulty = false;
        CU_ASSERT(run_step(bench, 1, false, 60 * NANOS_PER_SECOND));
        CU_ASSERT(bench->packets > STEPS / 10 && !bench->failed);
        CU_ASSERT_EQUAL(bench->wrong, 0);
        while (bench->answers.head)
            pass_time(bench);
    }
}

static void scpi(void)
{
    try_seeds("scpi", "{}");
}

static void modbus_rtu(void)
{
    try_seeds("modbus", "framing: rtu");
}

SUITE(TEST(scpi), TEST(modbus_rtu))
