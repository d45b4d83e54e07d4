#include "support/plugin_bench.h"
#include "support/suite.h"

#include <satrun/checksums.h>

#define DIGITS "313233343536373839"
#define TAIL "C5C5C5C5C5C5C579"

typedef struct {
    const char *name, *setting, *before, *after;
} Vector;

static void check_vectors(const Vector *vectors, size_t count)
{
    g_auto(PluginBench) bench = bench_start("[checksum]");
    for (const Vector *vector = vectors; vector < vectors + count; vector++) {
        ASSERT_TEXT(bench_transform(&bench, vector->name, vector->setting, false, vector->before), vector->after);
        ASSERT_TEXT(bench_transform(&bench, vector->name, vector->setting, true, vector->after), vector->before);
    }
}

/* The check value of a CRC is that of the text "123456789". */
static void checksums_give_their_check_values(void)
{
    static const Vector vectors[] = {
        {"crc16", "", DIGITS, DIGITS "29B1"},
        {"crc16", "LE", DIGITS, DIGITS "B129"},
        {"crc32", "", DIGITS, DIGITS "CBF43926"},
        {"crc32", "le", DIGITS, DIGITS "2639F4CB"},
        {"sum8", "", DIGITS, DIGITS "DD"},
        {"xor8", "", DIGITS, DIGITS "31"},
        {"crc16", "", "", "FFFF"},
    };
    check_vectors(vectors, G_N_ELEMENTS(vectors));
    CU_ASSERT_EQUAL(satrun_checksum(SATRUN_CRC16_XMODEM, (const uint8_t *)"123456789", 9), 0x31C3);
}

static void fast_checksums_equal_their_definitions(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t data[3000], sum = 0, parity = 0;
    uint32_t crc = UINT32_MAX;
    for (size_t size = 1; size <= sizeof data; size++) {
        uint8_t byte = data[size - 1] = size % 1000 < 500 ? g_rand_int(random) : 0xFF;
        sum += byte;
        parity ^= byte;
        crc ^= byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
        CU_ASSERT(satrun_sum8(data, size) == sum && satrun_xor8(data, size) == parity &&
                  satrun_crc32(data, size) == ~crc);
    }
}

/* The first 40 bits of each sequence are printed in CCSDS 231.0-B and 131.0-B. The CLTU is a randomised transfer frame
 * from the tests of the eu.dariolucia.ccsds library. */
static void ccsds_coding_gives_published_vectors(void)
{
    static const Vector vectors[] = {
        {"randomise", "", "0000000000", "FF399E5A68"},
        {"randomise", "tm", "0000000000", "FF480EC09A"},
        {"randomise", "tc", "007B040E000102030405060708090A", "FF429A5468E804F6688C29A6395702"},
        {"cltu", "", "FF429A5468E804F6688C29A6395702", "EB90FF429A5468E804BEF6688C29A63957C20255555555555556" TAIL},
        {"cltu", "", "FF429A5468E804", "EB90FF429A5468E804BE" TAIL},
    };
    check_vectors(vectors, G_N_ELEMENTS(vectors));
}

static void long_data_is_coded_like_short(void)
{
    enum { SIZE = 255 * 7 * 3 };
    g_auto(PluginBench) bench = bench_start("[checksum]");
    g_autofree char *zeros = g_strnfill(2 * SIZE, '0');
    Bytes sequence = bench_bytes(&bench, bench_transform(&bench, "randomise", "", false, zeros));
    CU_ASSERT(sequence.size == SIZE && memcmp(sequence.data, sequence.data + 255, SIZE - 255) == 0);
    const char *cltu = bench_transform(&bench, "cltu", "", false, bench_hex(&bench, sequence));
    CU_ASSERT_EQUAL(strlen(cltu) / 2, 2 + SIZE / 7 * 8 + 8);
    ASSERT_TEXT(bench_transform(&bench, "cltu", "", true, cltu), bench_hex(&bench, sequence));
}

static void damage_and_bad_settings_are_refused(void)
{
    static const Vector refusals[] = {
        {"crc16", "", DIGITS "29B0", "checksum is wrong"},
        {"crc32", "", "010203", "too short"},
        {"cltu", "", "EB90FF429A5468E805BE" TAIL, "at byte 2 has wrong parity"},
        {"cltu", "", "EB90" TAIL, "not a start sequence"},
        {"crc16", "big", "", "must be 'be' or 'le'"},
        {"sum8", "le", "", "takes no setting"},
    };
    for (const Vector *test = refusals; test < refusals + G_N_ELEMENTS(refusals); test++) {
        g_auto(PluginBench) bench = bench_start("[checksum]");
        ASSERT_CONTAINS(bench_transform(&bench, test->name, test->setting, true, test->before), test->after);
    }
    g_auto(PluginBench) bench = bench_start("[checksum]");
    ASSERT_CONTAINS(bench_transform(&bench, "cltu", "", false, ""), "at least one byte");
}

SUITE(TEST(checksums_give_their_check_values), TEST(fast_checksums_equal_their_definitions),
      TEST(ccsds_coding_gives_published_vectors), TEST(long_data_is_coded_like_short),
      TEST(damage_and_bad_settings_are_refused))
