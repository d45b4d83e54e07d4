/* CCSDS channel coding: the randomisers (131.0-B, 231.0-B), and the BCH-coded CLTU (231.0-B). */
#ifndef SATRUN_CODING_H
#define SATRUN_CODING_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum { SATRUN_TC_SEQUENCE, SATRUN_TM_SEQUENCE } SatrunRandomiser;

enum { SATRUN_RANDOM_BYTES = 255 * 16 }; /* whole periods, and whole vectors */
enum { SATRUN_BLOCK_DATA = 7, SATRUN_BLOCK_SIZE = 8, SATRUN_CLTU_FILL = 0x55 };

static const uint8_t SATRUN_CLTU_START[2] = {0xEB, 0x90};
static const uint8_t SATRUN_CLTU_TAIL[8] = {0xC5, 0xC5, 0xC5, 0xC5, 0xC5, 0xC5, 0xC5, 0x79};

static uint8_t satrun_random_table[2][SATRUN_RANDOM_BYTES];
static uint8_t satrun_bch_table[256]; /* the remainder of each byte */

__attribute__((constructor)) static void satrun_coding_prepare(void)
{
    /* With the oldest bit on top: x^8 + x^6 + x^4 + x^3 + x^2 + x + 1, and x^8 + x^7 + x^5 + x^3 + 1. */
    static const unsigned taps[] = {0xFA, 0x95};
    for (int kind = 0; kind < 2; kind++) {
        unsigned state = 0xFF;
        for (size_t i = 0; i < SATRUN_RANDOM_BYTES; i++) {
            satrun_random_table[kind][i] = (uint8_t)state;
            for (int bit = 0; bit < 8; bit++)
                state = (state << 1 | (unsigned)__builtin_parity(state & taps[kind])) & 0xFF;
        }
    }
    /* x^7 + x^6 + x^2 + 1 without its top term, moved up so that the remainder stands above the filler bit. */
    for (unsigned byte = 0; byte < 256; byte++) {
        unsigned remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = (remainder << 1 ^ (remainder & 0x80 ? 0x45 << 1 : 0)) & 0xFF;
        satrun_bch_table[byte] = (uint8_t)remainder;
    }
}

/* XORs the data with the sequence from its start, which also undoes that. `out` may be `data`. */
static inline void satrun_randomise(SatrunRandomiser kind, const uint8_t *data, size_t size, uint8_t *out)
{
    typedef uint8_t Vector __attribute__((vector_size(16)));
    const uint8_t *sequence = satrun_random_table[kind];
    for (size_t part; size; size -= part, data += part, out += part) {
        size_t i = 0;
        part = size < SATRUN_RANDOM_BYTES ? size : (size_t)SATRUN_RANDOM_BYTES;
        for (Vector bytes, mask; i + sizeof bytes <= part; i += sizeof bytes) {
            memcpy(&bytes, data + i, sizeof bytes);
            memcpy(&mask, sequence + i, sizeof mask);
            bytes ^= mask;
            memcpy(out + i, &bytes, sizeof bytes);
        }
        for (; i < part; i++)
            out[i] = data[i] ^ sequence[i];
    }
}

/* The last byte of a code block: seven parity bits, inverted, and a filler bit of 0. */
static inline uint8_t satrun_block_parity(const uint8_t *block)
{
    uint8_t remainder = 0;
    for (int i = 0; i < SATRUN_BLOCK_DATA; i++)
        remainder = satrun_bch_table[remainder ^ block[i]];
    return remainder ^ 0xFE;
}

#define SATRUN_CLTU_SIZE(data_size) \
    (2 + ((data_size) + SATRUN_BLOCK_DATA - 1) / SATRUN_BLOCK_DATA * SATRUN_BLOCK_SIZE + 8)

/* Writes SATRUN_CLTU_SIZE(size) bytes. */
static inline void satrun_cltu_write(const uint8_t *data, size_t size, uint8_t *out)
{
    memcpy(out, SATRUN_CLTU_START, sizeof SATRUN_CLTU_START);
    out += sizeof SATRUN_CLTU_START;
    for (size_t done = 0; done < size; done += SATRUN_BLOCK_DATA, out += SATRUN_BLOCK_SIZE) {
        for (size_t i = 0; i < SATRUN_BLOCK_DATA; i++)
            out[i] = done + i < size ? data[done + i] : (uint8_t)SATRUN_CLTU_FILL;
        out[SATRUN_BLOCK_DATA] = satrun_block_parity(out);
    }
    memcpy(out, SATRUN_CLTU_TAIL, sizeof SATRUN_CLTU_TAIL);
}

/* Copies the data of up to `most` code blocks, and stops at one with wrong parity, as the tail has. Returns how many
 * were good. No error is corrected. */
static inline size_t satrun_blocks_read(const uint8_t *blocks, size_t most, uint8_t *out)
{
    size_t count = 0;
    for (; count < most && blocks[SATRUN_BLOCK_DATA] == satrun_block_parity(blocks); blocks += SATRUN_BLOCK_SIZE)
        memcpy(out + SATRUN_BLOCK_DATA * count++, blocks, SATRUN_BLOCK_DATA);
    return count;
}

#endif
