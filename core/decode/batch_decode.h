/* A quick decoder's steps for many packets at once, with vector instructions. */
#pragma once

#include "dictionary/quick_decode.h"

enum { BATCH_SIZE = 64 };

/* The least or the greatest value so far. */
typedef struct {
    uint64_t bits;
    Estimate estimate;
} Extreme;

typedef struct {
    double sum;
    unsigned numbers, outside;
} BatchSummary;

/* Takes the quick decoder's window in each packet. True if estimates settle it: every raw value is not-a-number, or
 * gives one that is finite, surely inside or outside the limits, and surely no new extreme. Only then does `summary`
 * count. */
bool quick_decoder_summarise(const QuickDecoder *decoder, const uint64_t windows[BATCH_SIZE], const Extreme *least,
                             const Extreme *greatest, BatchSummary *summary);
