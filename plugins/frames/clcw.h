/* The CLCW (CCSDS 232.0-B): the word in telemetry frames that says how the satellite's receiver of commands stands. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint8_t channel;
    bool lockout, wait, retransmit;
    uint8_t bypass_count; /* 2 bits */
    uint8_t expected;     /* the number of the next frame that it will take */
} Clcw;

/* False if the word is some other report. */
static inline bool clcw_read(const uint8_t *word, Clcw *clcw)
{
    *clcw = (Clcw){word[1] >> 2, word[2] & 0x20, word[2] & 0x10, word[2] & 0x08, word[2] >> 1 & 3, word[3]};
    return (word[0] & 0xE0) == 0;
}

/* It says that COP-1 is in effect. */
static inline void clcw_write(Clcw clcw, uint8_t *word)
{
    word[0] = 1;
    word[1] = clcw.channel << 2;
    word[2] = clcw.lockout << 5 | clcw.wait << 4 | clcw.retransmit << 3 | (clcw.bypass_count & 3) << 1;
    word[3] = clcw.expected;
}
