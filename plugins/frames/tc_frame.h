/* TC frames (CCSDS 232.0-B), bare or in CLTUs. */
#pragma once

#include "settings.h"

#include <satrun/coding.h>

/* As the top bits of the header. The standard calls them AD, BD and BC. */
typedef enum { TC_NUMBERED = 0, TC_BYPASS = 2, TC_CONTROL = 3 } TcKind;

typedef struct {
    TcKind kind;
    uint8_t number;
    SatrunBytes data;
} TcFrame;

/* Room for a frame in any of its forms. */
typedef struct {
    uint8_t bytes[SATRUN_CLTU_SIZE(MOST_TC_FRAME)];
} TcBuffer;

typedef enum { TC_SHORT, TC_JUNK, TC_STRAY, TC_GOOD } TcState;

size_t tc_most_data(const CommandSettings *settings);
/* Returns what goes on the wire, which is in `buffer`. */
SatrunBytes tc_write(const CommandSettings *settings, TcFrame frame, TcBuffer *buffer);
/* Reads from the start of `bytes`. Sets `size` unless they are too short, and `frame` if it is good. */
TcState tc_read(const CommandSettings *settings, SatrunBytes bytes, TcBuffer *buffer, TcFrame *frame, size_t *size);
