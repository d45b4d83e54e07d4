/* CRC-16 with the polynomial 0x1021, top bit first. */
#ifndef SATRUN_CRC_H
#define SATRUN_CRC_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __x86_64__
#include <tmmintrin.h>
#include <wmmintrin.h>
#endif

/* Row n holds the CRC of each byte followed by n zero bytes. */
static uint16_t satrun_crc16_table[16][256];

__attribute__((constructor)) static void satrun_crc16_prepare(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        unsigned crc = byte << 8;
        for (int row = 0; row < 16; row++) {
            for (int bit = 0; bit < 8; bit++)
                crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xFFFF;
            satrun_crc16_table[row][byte] = (uint16_t)crc;
        }
    }
}

static inline uint16_t satrun_crc16_by_table(uint16_t crc, const uint8_t *data, size_t size)
{
    uint16_t(*table)[256] = satrun_crc16_table;
    for (; size >= 16; data += 16, size -= 16) {
        unsigned rest = table[13][data[2]] ^ table[12][data[3]] ^ table[11][data[4]] ^ table[10][data[5]] ^
                        table[9][data[6]] ^ table[8][data[7]] ^ table[7][data[8]] ^ table[6][data[9]] ^
                        table[5][data[10]] ^ table[4][data[11]] ^ table[3][data[12]] ^ table[2][data[13]] ^
                        table[1][data[14]] ^ table[0][data[15]];
        crc = (uint16_t)(rest ^ table[15][data[0] ^ crc >> 8] ^ table[14][data[1] ^ (crc & 0xFF)]);
    }
    for (; size >= 4; data += 4, size -= 4)
        crc = table[3][data[0] ^ crc >> 8] ^ table[2][data[1] ^ (crc & 0xFF)] ^ table[1][data[2]] ^ table[0][data[3]];
    for (size_t i = 0; i < size; i++)
        crc = (uint16_t)(crc << 8 ^ table[0][data[i] ^ crc >> 8]);
    return crc;
}

/* The polynomial's 64th power has the same four terms, with whole 64-bit words in the place of bits. Dividing by it
 * takes only XOR, and leaves 16 words with the same CRC. */
static inline uint16_t satrun_crc16_by_words(uint16_t crc, const uint8_t *data, size_t size)
{
    if (size < 256)
        return satrun_crc16_by_table(crc, data, size);
    const uint8_t start[8] = {(uint8_t)(crc >> 8), (uint8_t)crc};
    uint64_t quotient[16] = {0}, rest[16], word;
    memcpy(quotient, start, sizeof start);
    for (; size >= 2 * sizeof rest; data += sizeof rest, size -= sizeof rest) {
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            memcpy(&word, data + i * sizeof word, sizeof word);
            quotient[i] ^= word ^ quotient[(i + 5) % 16] ^ quotient[(i + 12) % 16];
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        memcpy(&word, data + i * sizeof word, sizeof word);
        rest[i] = word ^ quotient[i] ^ (i + 5 < 16 ? quotient[i + 5] : 0) ^ (i + 12 < 16 ? quotient[i + 12] : 0);
    }
    crc = satrun_crc16_by_table(0, (const uint8_t *)rest, sizeof rest);
    return satrun_crc16_by_table(crc, data + sizeof rest, size - sizeof rest);
}

#ifdef __x86_64__
/* Adds to `next` a block that has the same remainder as `block` moved up by n bits. `powers` has the remainders of x
 * to the n + 64 and to the n. */
__attribute__((target("pclmul"))) static inline __m128i satrun_crc16_fold(__m128i block, __m128i powers, __m128i next)
{
    return _mm_clmulepi64_si128(block, powers, 0x11) ^ _mm_clmulepi64_si128(block, powers, 0x00) ^ next;
}

__attribute__((target("ssse3"))) static inline __m128i satrun_crc16_reverse(const void *bytes)
{
    return _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)bytes),
                            _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

/* For at least 64 bytes. Four blocks are folded side by side, since each multiplication takes several cycles. */
__attribute__((target("pclmul,ssse3"))) static inline uint16_t satrun_crc16_by_folding(uint16_t crc,
                                                                                       const uint8_t *data, size_t size)
{
    const __m128i by_one = _mm_set_epi64x(0x650B, 0xAEFC), by_four = _mm_set_epi64x(0x8832, 0x13FC);
    __m128i blocks[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        blocks[i] = satrun_crc16_reverse(data + 16 * i);
    blocks[0] ^= _mm_slli_si128(_mm_cvtsi32_si128(crc), 14);
    for (data += 64, size -= 64; size >= 64; data += 64, size -= 64) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            blocks[i] = satrun_crc16_fold(blocks[i], by_four, satrun_crc16_reverse(data + 16 * i));
    }
    __m128i rest = blocks[0];
#pragma GCC unroll 4
    for (size_t i = 1; i < 4; i++)
        rest = satrun_crc16_fold(rest, by_one, blocks[i]);
    for (; size >= 16; data += 16, size -= 16)
        rest = satrun_crc16_fold(rest, by_one, satrun_crc16_reverse(data));
    rest = satrun_crc16_reverse(&rest);
    return satrun_crc16_by_table(satrun_crc16_by_table(0, (const uint8_t *)&rest, sizeof rest), data, size);
}
#endif

/* Carries `crc` on over more data. Starting from 0 gives CRC-16/XMODEM. */
static inline uint16_t satrun_crc16_update(uint16_t crc, const uint8_t *data, size_t size)
{
#ifdef __x86_64__
    if (size >= 64 && __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("ssse3"))
        return satrun_crc16_by_folding(crc, data, size);
#endif
    return satrun_crc16_by_words(crc, data, size);
}

/* CRC-16/CCITT-FALSE. Over data that ends with its own big-endian CRC, it gives 0. */
static inline uint16_t satrun_crc16(const uint8_t *data, size_t size)
{
    return satrun_crc16_update(0xFFFF, data, size);
}

#endif
