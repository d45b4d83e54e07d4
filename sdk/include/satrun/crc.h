/* CRC-16 with the polynomial 0x1021, top bit first. */
#ifndef SATRUN_CRC_H
#define SATRUN_CRC_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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
    for (size_t i = 0; i < size; i++)
        crc = (uint16_t)(crc << 8 ^ table[0][data[i] ^ crc >> 8]);
    return crc;
}

/* Carries `crc` on over more data. Starting from 0 gives CRC-16/XMODEM.
 * The polynomial's 64th power has the same four terms, with whole 64-bit words in the place of bits. Dividing by it
 * takes only XOR, and leaves 16 words with the same CRC. */
static inline uint16_t satrun_crc16_update(uint16_t crc, const uint8_t *data, size_t size)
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

/* CRC-16/CCITT-FALSE. Over data that ends with its own big-endian CRC, it gives 0. */
static inline uint16_t satrun_crc16(const uint8_t *data, size_t size)
{
    return satrun_crc16_update(0xFFFF, data, size);
}

#endif
