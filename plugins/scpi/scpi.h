/* One instance of the adapter scpi, which serves one instrument. */
#pragma once

#include "queries.h"

enum { LONGEST_ERROR_QUERY = 63, SIMULATED_ERRORS = 16 };

typedef struct {
    const SatrunHost *host;
    uint32_t role;
    uint32_t channel;
    const char *ending;
    const char *error_query;
    int64_t patience; /* for the answers to its own queries */
    bool skips;       /* the rest of a line that is too long, or has lost bytes */

    /* ground.c */
    Queries queries;
    bool up;
    bool needs_identity, needs_draining; /* before the next command */
    bool warned;                         /* of silence */
    unsigned drained;                    /* old errors in a row */
    unsigned silent_probes;
    int64_t clean_until; /* the error queue has just been found empty */
    int64_t probe_at;    /* when it stops waiting for the answers that are due */
    Query framed;        /* for the last `encode` */
    bool framed_sets, framed_safing;
    bool left_clean; /* the last command found the error queue empty */
    char
        expected[LONGEST_IDENTITY + 1]; /* as it was given, or else that of the instrument that got the first command */
    int64_t asks_again_at;              /* for the identity; 0 unless another instrument has answered */

    /* instrument.c */
    uint32_t errors[SIMULATED_ERRORS];
    size_t error_count;
} Scpi;

/* satrun's side. In a recording it sends nothing, and hears both directions. */
SatrunStatus ground_encode(Scpi *scpi, SatrunMessage *message);
void ground_hear(Scpi *scpi, SatrunBytes line, int64_t time);
/* A part of a line has come. */
void ground_hear_part(Scpi *scpi);
/* Bytes are lost, so the answer that is due may never be read. */
void ground_lose(Scpi *scpi);
void ground_overhear(Scpi *scpi, SatrunBytes line, int64_t time);
SatrunStatus ground_connected(void *self, uint32_t channel, uint32_t up, int64_t time);
SatrunStatus ground_tick(void *self, int64_t time, int64_t *next);
SatrunStatus ground_command_changed(void *self, const SatrunCommandChange *change);
SatrunStatus ground_turn(void *self, uint32_t satellite, uint32_t *go);

/* The simulator's side. */
void instrument_hear(Scpi *scpi, SatrunBytes line, int64_t time);
SatrunStatus instrument_encode(Scpi *scpi, const SatrunMessage *reply);
