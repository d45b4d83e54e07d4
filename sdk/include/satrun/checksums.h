/* The usual checksums of frames and commands. */
#ifndef SATRUN_CHECKSUMS_H
#define SATRUN_CHECKSUMS_H

#include <satrun/bytes.h>
#include <satrun/crc.h>

/* For CRC-32 and CRC-32C. Row n holds the CRC of each byte followed by n zero bytes. */
static uint32_t satrun_crc32_tables[2][8][256];

__attribute__((constructor)) static void satrun_crc32_prepare(void)
{
    static const uint32_t polynomials[] = {UINT32_C(0xEDB88320), UINT32_C(0x82F63B78)};
    for (int kind = 0; kind < 2; kind++) {
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = byte;
            for (int row = 0; row < 8; row++) {
                for (int bit = 0; bit < 8; bit++)
                    crc = crc >> 1 ^ (crc & 1 ? polynomials[kind] : 0);
                satrun_crc32_tables[kind][row][byte] = crc;
            }
        }
    }
}

static inline uint32_t satrun_crc32_by(uint32_t (*table)[256], const uint8_t *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; data += 8, size -= 8)
        crc = table[3][data[4]] ^ table[2][data[5]] ^ table[1][data[6]] ^ table[0][data[7]] ^
              table[7][data[0] ^ (crc & 0xFF)] ^ table[6][data[1] ^ (crc >> 8 & 0xFF)] ^
              table[5][data[2] ^ (crc >> 16 & 0xFF)] ^ table[4][data[3] ^ crc >> 24];
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[0][data[i] ^ (crc & 0xFF)];
    return ~crc;
}

/* The CRC-32 of Ethernet and zlib. */
static inline uint32_t satrun_crc32(const uint8_t *data, size_t size)
{
    return satrun_crc32_by(satrun_crc32_tables[0], data, size);
}

/* The CRC-32C (Castagnoli) of iSCSI and CSP. */
static inline uint32_t satrun_crc32c(const uint8_t *data, size_t size)
{
    return satrun_crc32_by(satrun_crc32_tables[1], data, size);
}

/* Adds eight bytes at a time, in four lanes that are masked so that none carries into the next. */
static inline uint32_t satrun_sum8(const uint8_t *data, size_t size)
{
    const uint64_t low_bytes = UINT64_C(0x00FF00FF00FF00FF);
    uint64_t lanes = 0, word;
    for (; size >= 8; data += 8, size -= 8) {
        memcpy(&word, data, 8);
        lanes = (lanes + (word & low_bytes) + (word >> 8 & low_bytes)) & low_bytes;
    }
    uint64_t sum = lanes + (lanes >> 16) + (lanes >> 32) + (lanes >> 48);
    while (size--)
        sum += *data++;
    return (uint32_t)(sum & 0xFF);
}

static inline uint32_t satrun_xor8(const uint8_t *data, size_t size)
{
    uint64_t sum = 0, word;
    for (; size >= 8; data += 8, size -= 8) {
        memcpy(&word, data, 8);
        sum ^= word;
    }
    while (size--)
        sum ^= *data++;
    for (int shift = 32; shift >= 8; shift /= 2)
        sum ^= sum >> shift;
    return (uint32_t)(sum & 0xFF);
}

typedef enum {
    SATRUN_CRC16, /* CCITT-FALSE */
    SATRUN_CRC16_XMODEM,
    SATRUN_CRC32,
    SATRUN_SUM8,
    SATRUN_XOR8,
    SATRUN_CRC32C
} SatrunChecksum;

/* In the order of SatrunChecksum, for satrun_option_choice. */
static inline const char *const *satrun_checksum_names(void)
{
    static const char *const names[] = {"crc16", "crc16-xmodem", "crc32", "sum8", "xor8", "crc32c", NULL};
    return names;
}

/* In bytes. */
static inline size_t satrun_checksum_size(SatrunChecksum kind)
{
    static const uint8_t sizes[] = {2, 2, 4, 1, 1, 4};
    return sizes[kind];
}

static inline uint32_t satrun_checksum(SatrunChecksum kind, const uint8_t *data, size_t size)
{
    switch (kind) {
    case SATRUN_CRC16:
        return satrun_crc16(data, size);
    case SATRUN_CRC16_XMODEM:
        return satrun_crc16_update(0, data, size);
    case SATRUN_CRC32:
        return satrun_crc32(data, size);
    case SATRUN_CRC32C:
        return satrun_crc32c(data, size);
    case SATRUN_SUM8:
        return satrun_sum8(data, size);
    default:
        return satrun_xor8(data, size);
    }
}

#endif
