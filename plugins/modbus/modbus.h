/* One instance of the adapter modbus, which serves the units of one connection or serial line. */
#pragma once

#include "echo.h"

enum { REQUEST_HEAD = 10, MOST_DUE = 64, SIMULATED_REQUESTS = 256 };

typedef struct {
    uint8_t head[REQUEST_HEAD]; /* of its PDU: all that its answer depends on */
    uint16_t transaction;
    bool has_id, wants_reply;
    uint32_t id;
    uint64_t sequence;
    int64_t time; /* when it left */
} Request;

/* Requests in a row with one function. */
typedef struct {
    uint8_t function;
    uint64_t count;
} Due;

typedef struct {
    uint8_t number;
    bool resync;
    int64_t patience;
    Request framed; /* by the last `encode` */
    bool framed_safing;
    Sent framed_bytes;
    Request last;      /* that left */
    Due due[MOST_DUE]; /* that may still be answered, the oldest first */
    size_t due_count;
    Request unclear;     /* a write whose copy may have been its echo or its answer */
    Sent copy;           /* that copy's PDU; empty for none */
    int64_t rests_until; /* it did not answer, and other units get the line first */
} Unit;

typedef struct {
    const SatrunHost *host;
    uint32_t role, channel;
    bool rtu;
    int64_t gap;
    Unit *units; /* by satellite */
    uint32_t unit_count;

    /* client.c */
    Unit *asked;         /* whose answer the line waits for, or NULL */
    int64_t free_from;   /* the line */
    int64_t quiet_from;  /* when answers to an earlier user of the line have come */
    int64_t silent_from; /* when requests began to go unanswered, or 0 */
    SatrunMessage reply; /* that waits for the gap; its kind is 0 for none */
    int64_t reply_at;
    Echo echo;

    /* server.c */
    Request received[SIMULATED_REQUESTS];
    uint64_t received_count;
} Modbus;

Request request_of(const Frame *frame, int64_t time);

/* satrun's side. In a recording it sends nothing, and hears both directions. */
SatrunStatus client_encode(Modbus *modbus, SatrunMessage *message);
/* Whether an answer with this function code is due from the unit. */
bool client_expects(const Unit *unit, uint8_t function);
void client_hear(Modbus *modbus, Unit *unit, const Frame *answer, int64_t time);
/* True if the input starts with a copy of the last request, or may; as echo_take. */
bool client_take_copy(Modbus *modbus, SatrunBytes bytes, size_t *consumed);
void client_overhear(Modbus *modbus, Unit *unit, const Frame *request, int64_t time);
SatrunStatus client_connected(void *self, uint32_t channel, uint32_t up, int64_t time);
SatrunStatus client_tick(void *self, int64_t time, int64_t *next);
SatrunStatus client_command_changed(void *self, const SatrunCommandChange *change);
SatrunStatus client_turn(void *self, uint32_t satellite, uint32_t *go);

/* The simulator's side. */
void server_hear(Modbus *modbus, Unit *unit, const Frame *request, int64_t time);
SatrunStatus server_encode(Modbus *modbus, const SatrunMessage *reply);
