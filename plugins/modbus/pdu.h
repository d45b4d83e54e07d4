/* Modbus messages: a PDU is a function code and its data. TCP puts a header before it, and RTU a unit and a CRC around.
 */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>

enum { LONGEST_PDU = 253, EXCEPTION = 0x80 };

typedef struct {
    uint16_t transaction; /* only on TCP */
    uint8_t unit;
    SatrunBytes pdu;
} Frame;

typedef enum { FRAME_FOUND, FRAME_PARTIAL, FRAME_JUNK } FrameState;

/* Looks at the start of `bytes`. Sets `size` for FRAME_FOUND. */
FrameState frame_read(SatrunBytes bytes, bool rtu, bool is_request, Frame *frame, size_t *size);
/* Returns its size. */
enum { LONGEST_FRAME = LONGEST_PDU + 7 };
size_t frame_write(const Frame *frame, bool rtu, uint8_t out[LONGEST_FRAME]);

/* Whether it has a function code, and the size that goes with that. */
bool request_is_whole(SatrunBytes request);
/* How many bytes of coils or registers it reads; 0 if it is no read. */
size_t request_read_size(SatrunBytes request);
/* How many of its first bytes its answer repeats. */
size_t request_echo_size(SatrunBytes request);
/* NULL for an unknown code. */
const char *exception_words(uint8_t code);
