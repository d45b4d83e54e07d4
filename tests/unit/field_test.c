#include "support/from_text.h"
#include "support/suite.h"

static const char *read_as(Field field, Bytes data)
{
    return shown(field_read(&field, data));
}

static void each_byte_order_reads_as_documented(void)
{
    ASSERT_TEXT(read_as((Field){4, 8, FIELD_UINT, FIELD_LE}, BYTES(0x34, 0x12)), "35");
    ASSERT_TEXT(read_as((Field){4, 8, FIELD_UINT, FIELD_BE}, BYTES(0x34, 0x12)), "65");
    ASSERT_TEXT(read_as((Field){0, 32, FIELD_UINT, FIELD_BE_SWAPPED}, BYTES(0xCC, 0xDD, 0xAA, 0xBB)), "2864434397");
    ASSERT_TEXT(read_as((Field){0, 32, FIELD_UINT, FIELD_LE_SWAPPED}, BYTES(0xBB, 0xAA, 0xDD, 0xCC)), "2864434397");
    ASSERT_TEXT(read_as((Field){0, 12, FIELD_INT, FIELD_BE}, BYTES(0xFF, 0xE0)), "-2");
    ASSERT_TEXT(read_as((Field){0, 32, FIELD_FLOAT, FIELD_BE}, BYTES(0x3D, 0xCC, 0xCC, 0xCD)), "0.1");
}

static void text_ends_at_a_nul_or_with_its_field(void)
{
    ASSERT_TEXT(read_as((Field){0, 32, FIELD_STRING, FIELD_BE}, BYTES('o', 'k', 0, 'x')), "ok");
    ASSERT_TEXT(read_as((Field){8, 16, FIELD_STRING, FIELD_BE}, BYTES('a', 'b', 'c', 'd')), "bc");
    ASSERT_TEXT(read_as((Field){8, 0, FIELD_BYTES, FIELD_BE}, BYTES(1, 0, 3)), "0003");
}

static void a_field_beyond_the_packet_has_no_value(void)
{
    CU_ASSERT_EQUAL(field_read(&(Field){1, 16, FIELD_UINT, FIELD_BE}, BYTES(1, 2)).kind, VALUE_NONE);
    CU_ASSERT_EQUAL(field_read(&(Field){0, 24, FIELD_STRING, FIELD_BE}, BYTES('a', 0)).kind, VALUE_NONE);
}

static uint64_t read_bit_by_bit(Field field, const uint8_t *data)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < field.bit_length; i++) {
        uint32_t at = field.bit_offset + (field.order == FIELD_LE ? field.bit_length - 1 - i : i);
        bits = bits << 1 | (data[at / 8] >> (field.order == FIELD_LE ? at % 8 : 7 - at % 8) & 1);
    }
    return bits;
}

static bool reads_and_writes(Field field, GRand *random)
{
    enum { SIZE = 12 };
    uint8_t source[SIZE], target[SIZE], before[SIZE];
    for (int i = 0; i < SIZE; i++) {
        source[i] = g_rand_int(random);
        before[i] = target[i] = g_rand_int(random);
    }
    Value raw = field_read(&field, (Bytes){source, SIZE}), old = field_read(&field, (Bytes){target, SIZE});
    bool good = field_bits(&field, (Bytes){source, field_end(&field)}) == read_bit_by_bit(field, source) &&
                field_accepts(&field, raw, NULL);
    field_write(&field, raw, target);
    good &= read_bit_by_bit(field, target) == read_bit_by_bit(field, source);
    field_write(&field, old, target);
    return good && !memcmp(target, before, SIZE);
}

static void every_offset_and_length_reads_and_writes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int wrong = 0;
    for (uint32_t offset = 0; offset < 32; offset++)
        for (uint32_t length = 1; length <= 64; length++)
            for (int variant = 0; variant < 4; variant++)
                wrong += !reads_and_writes((Field){offset, length, variant / 2, variant % 2}, random);
    CU_ASSERT_EQUAL(wrong, 0);
}

static void swapped_words_are_written_as_they_are_read(void)
{
    uint8_t data[8] = {0};
    field_write(&(Field){0, 64, FIELD_UINT, FIELD_BE_SWAPPED}, number("0x0102030405060708"), data);
    ASSERT_TEXT(shown(value_bytes((Bytes){data, sizeof data})), "0708050603040102");
}

static void what_does_not_fit_is_refused(void)
{
    const struct {
        Field field;
        const char *fits, *does_not;
    } cases[] = {
        {{0, 8, FIELD_UINT, FIELD_BE}, "255", "256"},       {{0, 8, FIELD_UINT, FIELD_BE}, "0", "-1"},
        {{0, 8, FIELD_INT, FIELD_BE}, "-128", "128"},       {{0, 8, FIELD_INT, FIELD_BE}, "2.0", "2.5"},
        {{0, 32, FIELD_FLOAT, FIELD_BE}, "3e38", "3.5e38"}, {{0, 32, FIELD_FLOAT, FIELD_BE}, "0.0", "1e-60"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        CU_ASSERT(field_accepts(&cases[i].field, number(cases[i].fits), NULL));
        CU_ASSERT_FALSE(field_accepts(&cases[i].field, number(cases[i].does_not), NULL));
    }
    CU_ASSERT(field_accepts(&(Field){0, 16, FIELD_STRING, FIELD_BE}, value_text("a", 1), NULL));
    CU_ASSERT_FALSE(field_accepts(&(Field){0, 16, FIELD_STRING, FIELD_BE}, value_text("abc", 3), NULL));
    CU_ASSERT_FALSE(field_accepts(&(Field){0, 16, FIELD_BYTES, FIELD_BE}, value_bytes(BYTES(1)), NULL));
}

SUITE(TEST(each_byte_order_reads_as_documented), TEST(text_ends_at_a_nul_or_with_its_field),
      TEST(a_field_beyond_the_packet_has_no_value), TEST(every_offset_and_length_reads_and_writes),
      TEST(swapped_words_are_written_as_they_are_read), TEST(what_does_not_fit_is_refused))
