/* Talks to an instrument, one exchange at a time, as many drop an answer when the next line comes too early.
 *
 * - A query waits for its answer. Any other command finds the error queue empty, and reads it afterwards.
 * - After a new connection, a missing answer or a line that nobody asked for, it asks *IDN? and reads the error queue
 *   until no answer is due: see queries.h. A new connection alone would not do, as a serial line or a bridge keeps its
 *   late answers.
 * - If another instrument answers, as when two USB adapters change places, it asks *IDN? until the first is back.
 * - A safing command waits for none of this. */
#include "scpi.h"

#include <string.h>

#define NEVER INT64_MAX
/* An answer that is nearly there saves asking *IDN?. */
#define GRACE (SATRUN_SECOND / 2)
#define STAYS_CLEAN (SATRUN_SECOND / 20)
enum { PROBES_TO_RECONNECT = 5, MOST_DRAINED = 256, MOST_SHOWN = 200 };

static const char IDENTITY_QUERY[] = "*IDN?";

static SatrunBytes bytes_of(const char *text)
{
    return (SatrunBytes){(const uint8_t *)text, strlen(text)};
}

static int shown(SatrunBytes line)
{
    return line.size < MOST_SHOWN ? (int)line.size : MOST_SHOWN;
}

static Query query_for(const Scpi *scpi, SatrunBytes line, int64_t time)
{
    return (Query){.shape = line_is(line, IDENTITY_QUERY)      ? SHAPE_IDENTITY
                            : line_is(line, scpi->error_query) ? SHAPE_ERROR
                                                               : SHAPE_ANY,
                   .asks_identity = line_has(line, IDENTITY_QUERY),
                   .parts = units_of(line).queries,
                   .time = time};
}

/* If the dictionary has the same query, its answer is a packet. */
static Query identified(const Scpi *scpi, SatrunBytes line, int64_t time)
{
    Query query = query_for(scpi, line, time);
    query.has_id = scpi->host->identify(scpi->host, 0, line, &query.id);
    return query;
}

void ground_overhear(Scpi *scpi, SatrunBytes line, int64_t time)
{
    if (units_of(line).queries)
        queries_add(&scpi->queries, identified(scpi, line, time));
}

static void wait_until(Scpi *scpi, int64_t time)
{
    scpi->probe_at = time;
    if (scpi->role == SATRUN_GROUND && time != NEVER)
        scpi->host->set_timer(scpi->host, time);
}

static void send_query(Scpi *scpi, const char *text, Purpose purpose, uint64_t sequence)
{
    char line[LONGEST_ERROR_QUERY + 3];
    int size = snprintf(line, sizeof line, "%s%s", text, scpi->ending);
    int64_t now = scpi->host->now(scpi->host);
    Query query = identified(scpi, bytes_of(text), now);
    query.purpose = purpose;
    query.sequence = sequence;
    queries_add(&scpi->queries, query);
    wait_until(scpi, now + scpi->patience);
    scpi->host->send(scpi->host, scpi->channel, (const uint8_t *)line, size);
}

/* True if nothing is left to do before a command. */
static bool catch_up(Scpi *scpi)
{
    if (scpi->role != SATRUN_GROUND || !scpi->up || scpi->queries.count)
        return false;
    if (scpi->asks_again_at && scpi->host->now(scpi->host) < scpi->asks_again_at) {
        scpi->host->set_timer(scpi->host, scpi->asks_again_at);
        return false;
    }
    if (scpi->needs_identity || scpi->needs_draining)
        send_query(scpi, scpi->needs_identity ? IDENTITY_QUERY : scpi->error_query, FOR_NOBODY, 0);
    return !scpi->queries.count;
}

static void deliver(const Scpi *scpi, SatrunMessage message)
{
    message.struct_size = sizeof message;
    scpi->host->deliver(scpi->host, &message);
}

static void reply(const Scpi *scpi, const Query *query, int64_t time, const char *refusal)
{
    if (query->purpose != FOR_NOBODY)
        deliver(scpi, (SatrunMessage){.kind = SATRUN_REPLY,
                                      .sequence = query->sequence,
                                      .time = time,
                                      .refusal = refusal ? SATRUN_REFUSED_IN_WORDS : 0,
                                      .reason = refusal});
}

static void take_identity(Scpi *scpi, SatrunBytes line, int64_t time)
{
    line.size = line.size < LONGEST_IDENTITY ? line.size : LONGEST_IDENTITY;
    scpi->needs_identity = *scpi->expected && !line_is(line, scpi->expected);
    if (scpi->needs_identity && !scpi->asks_again_at)
        satrun_log(scpi->host, SATRUN_WARNING,
                   "another instrument answers in place of %s, so only cleanup commands go out", scpi->expected);
    scpi->asks_again_at = scpi->needs_identity ? scpi->host->now(scpi->host) + scpi->patience : 0;
    if (line_is(line, scpi->queries.identity))
        return;
    memcpy(scpi->queries.identity, line.data, line.size);
    scpi->queries.identity[line.size] = '\0';
    if (scpi->role == SATRUN_GROUND)
        deliver(scpi,
                (SatrunMessage){.kind = SATRUN_IDENTITY, .time = time, .data = line, .refusal = scpi->needs_identity});
}

static void take_error_entry(Scpi *scpi, const Query *query, SatrunBytes line, int64_t time)
{
    bool clean = is_no_error(line);
    scpi->drained = clean ? 0 : scpi->drained + 1;
    scpi->warned = false;
    scpi->needs_draining = !clean && scpi->drained < MOST_DRAINED;
    scpi->clean_until = scpi->needs_draining ? 0 : scpi->host->now(scpi->host) + STAYS_CLEAN;
    char words[MOST_SHOWN + 100];
    snprintf(words, sizeof words,
             scpi->left_clean ? "%.*s" : SATRUN_MESSAGE("%.*s, which may be the error of an earlier command"),
             shown(line), (const char *)line.data);
    if (query->purpose == FOR_OUTCOME && scpi->asks_again_at)
        reply(scpi, query, time, SATRUN_MESSAGE("it went to another instrument than the one that the run began with"));
    else if (query->purpose == FOR_OUTCOME)
        reply(scpi, query, time, clean ? NULL : words);
    else if (!clean && scpi->role == SATRUN_GROUND)
        satrun_log(scpi->host, SATRUN_WARNING, "the error queue held %.*s", shown(line), (const char *)line.data);
}

static void lose_track(Scpi *scpi)
{
    scpi->needs_identity = scpi->needs_draining = true;
    scpi->clean_until = 0;
}

static void take_answer(Scpi *scpi, const Query *query, SatrunBytes line, int64_t time)
{
    /* The other parts may be missing, so that these are in the wrong places, or may follow as lines of their own. */
    if (query->parts > 1 && units_of(line).count < query->parts) {
        lose_track(scpi);
        reply(scpi, query, time, SATRUN_MESSAGE("the answer has fewer parts than the line has queries"));
        return;
    }
    /* It shows how things stood at some time after the query, so it must not count for a later step. */
    if (query->has_id)
        deliver(scpi, (SatrunMessage){.kind = SATRUN_TELEMETRY, .id = query->id, .time = query->time, .data = line});
    if (query->shape == SHAPE_IDENTITY)
        take_identity(scpi, line, time);
    if (query->shape == SHAPE_ERROR && query->purpose != FOR_ANSWER)
        take_error_entry(scpi, query, line, time);
    else if (query->purpose == FOR_BOTH)
        send_query(scpi, scpi->error_query, FOR_OUTCOME, query->sequence);
    else
        reply(scpi, query, time, NULL);
}

void ground_hear(Scpi *scpi, SatrunBytes line, int64_t time)
{
    Query query;
    LineMeaning meaning = queries_take(&scpi->queries, line, &query);
    scpi->silent_probes = 0;
    if (meaning == LINE_ANSWERS) {
        take_answer(scpi, &query, line, time);
    } else {
        scpi->host->count(scpi->host, meaning == LINE_UNSURE ? SATRUN_LATE_COPIES : SATRUN_STRAY_FRAMES, 1);
        lose_track(scpi);
        if (meaning == LINE_UNSURE && scpi->probe_at != NEVER)
            wait_until(scpi, scpi->host->now(scpi->host) + GRACE);
        /* The lines are out of step, so the next one need not be for the query that waits. */
        if (meaning == LINE_UNASKED && scpi->role == SATRUN_GROUND && scpi->queries.count &&
            scpi->queries.items[scpi->queries.count - 1].shape == SHAPE_ANY)
            send_query(scpi, IDENTITY_QUERY, FOR_NOBODY, 0);
    }
    catch_up(scpi);
}

void ground_hear_part(Scpi *scpi)
{
    if (!scpi->queries.count)
        lose_track(scpi);
}

void ground_lose(Scpi *scpi)
{
    lose_track(scpi);
    wait_until(scpi, scpi->host->now(scpi->host) + GRACE);
}

SatrunStatus ground_encode(Scpi *scpi, SatrunMessage *message)
{
    const SatrunHost *host = scpi->host;
    SatrunBytes line = trimmed(message->data);
    Units units = units_of(line);
    for (size_t i = 0; i < line.size; i++)
        units.broken |= line.data[i] < ' ' || line.data[i] == 0x7F;
    if (!line.size || units.broken)
        return satrun_fail(host, "a command is one line of text, with no control character, open quote or open block");
    scpi->framed = query_for(scpi, line, 0);
    scpi->framed.has_id = true;
    scpi->framed.id = message->id;
    scpi->framed_sets = units.count > units.queries;
    scpi->framed_safing = message->safing && scpi->framed_sets;
    scpi->framed.purpose = scpi->framed_sets ? FOR_BOTH : FOR_ANSWER;
    host->emit(host, line.data, line.size);
    char rest[LONGEST_ERROR_QUERY + 5];
    int size = snprintf(rest, sizeof rest, "%s%s%s", scpi->ending, units.queries ? "" : scpi->error_query,
                        units.queries ? "" : scpi->ending);
    host->emit(host, (const uint8_t *)rest, size);
    return SATRUN_OK;
}

SatrunStatus ground_turn(void *self, uint32_t satellite, uint32_t *go)
{
    (void)satellite;
    Scpi *scpi = self;
    bool clean = !scpi->queries.count && scpi->host->now(scpi->host) < scpi->clean_until;
    scpi->needs_draining |= scpi->framed_sets && !clean && !scpi->queries.count && !scpi->framed_safing;
    *go = scpi->framed_safing || catch_up(scpi);
    if (*go)
        scpi->left_clean = clean;
    return SATRUN_OK;
}

SatrunStatus ground_command_changed(void *self, const SatrunCommandChange *change)
{
    Scpi *scpi = self;
    if (change->state == SATRUN_LEFT) {
        if (!*scpi->expected && !scpi->needs_identity)
            memcpy(scpi->expected, scpi->queries.identity, sizeof scpi->expected);
        Query query = scpi->framed;
        if (!query.parts) {
            query = identified(scpi, bytes_of(scpi->error_query), 0);
            query.purpose = FOR_OUTCOME;
        }
        query.time = change->time;
        query.sequence = change->sequence;
        queries_add(&scpi->queries, query);
        scpi->clean_until = 0;
        wait_until(scpi, NEVER);
    } else if (change->state == SATRUN_EXPIRED) {
        wait_until(scpi, change->time + GRACE);
    }
    return SATRUN_OK;
}

SatrunStatus ground_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    (void)channel;
    Scpi *scpi = self;
    scpi->up = up;
    scpi->probe_at = time;
    scpi->silent_probes = 0;
    lose_track(scpi);
    return SATRUN_OK;
}

/* Its answer differs from that of the oldest query, and so settles it. */
static void probe(Scpi *scpi)
{
    const Query *last = &scpi->queries.items[scpi->queries.count - 1];
    if (last->purpose == FOR_NOBODY && !scpi->warned) {
        scpi->warned = true;
        satrun_log(scpi->host, SATRUN_WARNING, "the instrument does not answer %s, so only cleanup commands go out",
                   last->shape == SHAPE_ERROR ? scpi->error_query : IDENTITY_QUERY);
    }
    lose_track(scpi);
    send_query(scpi, scpi->queries.items[0].shape == SHAPE_IDENTITY ? scpi->error_query : IDENTITY_QUERY, FOR_NOBODY,
               0);
}

SatrunStatus ground_tick(void *self, int64_t time, int64_t *next)
{
    Scpi *scpi = self;
    if (scpi->role != SATRUN_GROUND || !scpi->up)
        return SATRUN_OK;
    if (!scpi->queries.count)
        catch_up(scpi);
    else if (time >= scpi->probe_at && ++scpi->silent_probes > PROBES_TO_RECONNECT)
        scpi->host->reconnect(scpi->host, scpi->channel, SATRUN_MESSAGE("the instrument has stopped answering"));
    else if (time >= scpi->probe_at)
        probe(scpi);
    if (scpi->queries.count && scpi->probe_at > time)
        *next = scpi->probe_at;
    return SATRUN_OK;
}
