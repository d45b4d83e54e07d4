/* A stand-in for satrun, for a plugin's own unit tests: it keeps what the plugin gives it. */
#ifndef SATRUN_TESTING_H
#define SATRUN_TESTING_H

#include <satrun/plugin.h>
#include <stdlib.h>
#include <string.h>

/* Unlike `assert`, it works in a release build too. */
#define SATRUN_EXPECT(condition) satrun_expect(!!(condition), #condition, __FILE__, __LINE__)

static inline void satrun_expect(int holds, const char *condition, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
        exit(EXIT_FAILURE);
    }
}

enum { SATRUN_BENCH_BYTES = 1 << 17 };

typedef struct {
    SatrunHost host; /* give this to `open` */
    SatrunOption no_options;
    char reason[512];
    uint8_t output[SATRUN_BENCH_BYTES]; /* all that was emitted or sent */
    size_t output_size;
    SatrunMessage message; /* the last that was delivered */
    uint8_t message_data[SATRUN_BENCH_BYTES];
    unsigned message_count, losses;
    uint32_t ready;
    uint64_t counters[SATRUN_INCOMPLETE + 1];
    const char *file;   /* the text that `read_file` gives for any name; set it after satrun_bench_start */
    char logged[512];   /* the last line */
    int64_t now, timer; /* set `now` before a call; `timer` is the earliest wish, or INT64_MAX */
    unsigned secrets, repeats, reconnections;
    uint32_t refuses_repeats; /* set it to play a step that is over */
} SatrunBench;

static inline void satrun_bench_explain(const SatrunHost *host, const SatrunOption *about, const char *reason)
{
    SatrunBench *bench = (SatrunBench *)host;
    (void)about;
    snprintf(bench->reason, sizeof bench->reason, "%s", reason);
}

static inline void satrun_bench_emit(const SatrunHost *host, const uint8_t *data, size_t size)
{
    SatrunBench *bench = (SatrunBench *)host;
    SATRUN_EXPECT(size <= SATRUN_BENCH_BYTES - bench->output_size);
    if (size)
        memcpy(bench->output + bench->output_size, data, size);
    bench->output_size += size;
}

static inline void satrun_bench_deliver(const SatrunHost *host, const SatrunMessage *message)
{
    SatrunBench *bench = (SatrunBench *)host;
    SATRUN_EXPECT(message->data.size <= SATRUN_BENCH_BYTES);
    if (message->data.size)
        memcpy(bench->message_data, message->data.data, message->data.size);
    bench->message = *message;
    bench->message.data.data = bench->message_data;
    bench->message_count++;
}

static inline void satrun_bench_send(const SatrunHost *host, uint32_t channel, const uint8_t *data, size_t size)
{
    (void)channel;
    satrun_bench_emit(host, data, size);
}

static inline void satrun_bench_set_ready(const SatrunHost *host, uint32_t channel, uint32_t ready, const char *reason)
{
    (void)channel, (void)reason;
    ((SatrunBench *)host)->ready = ready;
}

static inline void satrun_bench_lost(const SatrunHost *host, uint32_t satellite)
{
    (void)satellite;
    ((SatrunBench *)host)->losses++;
}

static inline void satrun_bench_count(const SatrunHost *host, uint32_t counter, uint64_t amount)
{
    SATRUN_EXPECT(counter <= SATRUN_INCOMPLETE);
    ((SatrunBench *)host)->counters[counter] += amount;
}

static inline SatrunStatus satrun_bench_read_file(const SatrunHost *host, const SatrunOption *about, const char *name,
                                                  size_t most_bytes, SatrunBytes *bytes)
{
    const char *text = ((const SatrunBench *)host)->file;
    if (!text || strlen(text) > most_bytes)
        return satrun_fail_at(host, about, "cannot read %s", name);
    bytes->data = (const uint8_t *)text;
    bytes->size = strlen(text);
    return SATRUN_OK;
}

static inline void satrun_bench_log(const SatrunHost *host, uint32_t level, const char *text)
{
    SatrunBench *bench = (SatrunBench *)host;
    SATRUN_EXPECT(level <= SATRUN_WARNING);
    snprintf(bench->logged, sizeof bench->logged, "%s", text);
}

static inline SatrunStatus satrun_bench_secret(const SatrunHost *host, const uint8_t *data, size_t size)
{
    if (!data || size < SATRUN_MIN_SECRET || size > SATRUN_MAX_SECRET)
        return satrun_fail(host, "a secret must have %d to %d bytes", SATRUN_MIN_SECRET, SATRUN_MAX_SECRET);
    ((SatrunBench *)host)->secrets++;
    return SATRUN_OK;
}

static inline int64_t satrun_bench_now(const SatrunHost *host)
{
    return ((const SatrunBench *)host)->now;
}

static inline void satrun_bench_set_timer(const SatrunHost *host, int64_t time)
{
    SatrunBench *bench = (SatrunBench *)host;
    bench->timer = time < bench->timer ? time : bench->timer;
}

static inline uint32_t satrun_bench_repeat(const SatrunHost *host, uint32_t satellite, uint64_t sequence,
                                           const uint8_t *frame, size_t size)
{
    SatrunBench *bench = (SatrunBench *)host;
    (void)satellite, (void)sequence;
    if (bench->refuses_repeats)
        return 0;
    satrun_bench_emit(host, frame, frame ? size : 0);
    bench->repeats++;
    return 1;
}

static inline uint32_t satrun_bench_identify(const SatrunHost *host, uint32_t satellite, SatrunBytes data, uint32_t *id)
{
    (void)host, (void)satellite, (void)data;
    *id = 0;
    return 0;
}

static inline void satrun_bench_reconnect(const SatrunHost *host, uint32_t channel, const char *reason)
{
    (void)channel, (void)reason;
    ((SatrunBench *)host)->reconnections++;
}

/* What a layer passes on is kept as the data of `message`. */
static inline void satrun_bench_pass(const SatrunHost *host, SatrunBytes bytes, int64_t time)
{
    SatrunMessage message;
    memset(&message, 0, sizeof message);
    message.time = time;
    message.data = bytes;
    satrun_bench_deliver(host, &message);
}

/* Empties the bench, and returns its host. */
static inline const SatrunHost *satrun_bench_start(SatrunBench *bench)
{
    const SatrunOption no_options = {sizeof(SatrunOption), SATRUN_MAPPING, "options", "", NULL, NULL};
    const SatrunHost host = {sizeof(SatrunHost),
                             &bench->no_options,
                             "/",
                             "/",
                             satrun_bench_explain,
                             satrun_bench_emit,
                             satrun_bench_deliver,
                             satrun_bench_send,
                             satrun_bench_set_ready,
                             satrun_bench_lost,
                             satrun_bench_count,
                             satrun_bench_read_file,
                             satrun_bench_log,
                             satrun_bench_secret,
                             satrun_bench_now,
                             satrun_bench_set_timer,
                             satrun_bench_repeat,
                             satrun_bench_reconnect,
                             satrun_bench_pass,
                             satrun_bench_identify};
    memset(bench, 0, sizeof *bench);
    bench->no_options = no_options;
    bench->host = host;
    bench->timer = INT64_MAX;
    return &bench->host;
}

#endif
