/* Plays an instrument for the simulator. Each line becomes a command, whose sequence says how to answer it. */
#include "scpi.h"

#include <string.h>

enum { ASKS_IDENTITY = 1, ASKS_ERROR = 2, QUERIES_SHIFT = 2 };

void instrument_hear(Scpi *scpi, SatrunBytes line, int64_t time)
{
    uint64_t sequence = (uint64_t)units_of(line).queries << QUERIES_SHIFT |
                        (line_is(line, "*IDN?") ? ASKS_IDENTITY : 0) |
                        (line_is(line, scpi->error_query) ? ASKS_ERROR : 0);
    SatrunMessage command = {sizeof command, SATRUN_COMMAND, .sequence = sequence, .time = time, .data = line};
    scpi->host->deliver(scpi->host, &command);
}

static void emit_text(const Scpi *scpi, const char *text)
{
    scpi->host->emit(scpi->host, (const uint8_t *)text, strlen(text));
}

static void emit_error_entry(Scpi *scpi)
{
    char entry[64] = "0,\"No error\"";
    if (scpi->error_count) {
        snprintf(entry, sizeof entry, "%u,\"Refused by the scenario\"", (unsigned)scpi->errors[0]);
        memmove(scpi->errors, scpi->errors + 1, --scpi->error_count * sizeof *scpi->errors);
    }
    emit_text(scpi, entry);
}

/* The packet has commas between its parts. An answer needs a semicolon for each further query, and no empty part. */
static void emit_answer(const Scpi *scpi, SatrunBytes packet, uint64_t queries, bool is_identity)
{
    static const char *const IDENTITY[] = {"satrun", "simulator", "0", "0"};
    size_t least = is_identity ? sizeof IDENTITY / sizeof *IDENTITY : queries;
    for (size_t part = 0, at = 0; at < packet.size || part < least; part++, at++) {
        size_t start = at;
        for (bool quoted = false; at < packet.size && (quoted || packet.data[at] != ','); at++)
            quoted ^= packet.data[at] == '"';
        if (part)
            emit_text(scpi, part < queries ? ";" : ",");
        if (at > start)
            scpi->host->emit(scpi->host, packet.data + start, at - start);
        else
            emit_text(scpi, is_identity && part < least ? IDENTITY[part] : "\"\"");
    }
}

SatrunStatus instrument_encode(Scpi *scpi, const SatrunMessage *reply)
{
    uint64_t queries = reply->sequence >> QUERIES_SHIFT;
    if (reply->kind != SATRUN_REPLY)
        return satrun_fail(scpi->host, "an instrument sends only answers");
    if (reply->refusal && scpi->error_count < SIMULATED_ERRORS)
        scpi->errors[scpi->error_count++] = reply->refusal;
    if (reply->refusal || !queries)
        return SATRUN_OK;
    if (reply->sequence & ASKS_ERROR)
        emit_error_entry(scpi);
    else
        emit_answer(scpi, reply->data, queries, reply->sequence & ASKS_IDENTITY);
    emit_text(scpi, scpi->ending);
    return SATRUN_OK;
}
