#include "codec/field.h"
#include "support/from_text.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

static void numbers_read_back_as_written(void)
{
    const char *texts[] = {"0",
                           "-1",
                           "3.3",
                           "0.00001",
                           "1e-09",
                           "1.5e+300",
                           "5e-324",
                           "18446744073709551615",
                           "-9223372036854775808",
                           "18446744073709551.615",
                           "99999999999999999999999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ASSERT_TEXT(shown(number(texts[i])), texts[i]);
    ASSERT_TEXT(shown(number("-0xFF")), "-255");
    ASSERT_TEXT(shown(number("+1.500E3")), "1500");
    ASSERT_TEXT(shown(number(".5")), "0.5");
    ASSERT_TEXT(shown(value_real(NAN)), "nan");
    ASSERT_TEXT(shown(value_real(-INFINITY)), "-inf");
}

static void what_is_no_number_is_refused(void)
{
    const char *texts[] = {"", "-", ".", "0x", "0xG", "1e", "1e999", "1 ", "1,5", "nan", "inf", "1.2.3", "e5"};
    Value value;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        CU_ASSERT_FALSE(value_parse(texts[i], &value));
}

static void comparison_is_exact(void)
{
    CU_ASSERT_EQUAL(value_compare(number("18446744073709551615"), number("18446744073709551614")), ORDER_GREATER);
    CU_ASSERT_EQUAL(value_compare(number("9007199254740993"), value_real(0x1p53)), ORDER_GREATER);
    CU_ASSERT_EQUAL(value_compare(number("3.3"), number("3.30000000000000000001")), ORDER_LESS);
    CU_ASSERT_EQUAL(value_compare(number("-3.3"), number("-3.30000000000000000001")), ORDER_GREATER);
    CU_ASSERT_EQUAL(value_compare(number("3.3"), value_real(3.3)), ORDER_EQUAL);
    CU_ASSERT_EQUAL(value_compare(number("0.1"), value_from_float(0.1F)), ORDER_EQUAL);
    CU_ASSERT_EQUAL(value_compare(number("5.0"), number("5")), ORDER_EQUAL);
    CU_ASSERT_EQUAL(value_compare(value_real(-0.0), number("0")), ORDER_EQUAL);
    CU_ASSERT_EQUAL(value_compare(value_real(INFINITY), number("1e308")), ORDER_GREATER);
    CU_ASSERT_EQUAL(value_compare(value_text("ab", 2), value_text("abc", 3)), ORDER_LESS);
}

static void nan_and_no_value_have_no_order(void)
{
    CU_ASSERT_EQUAL(value_compare(value_real(NAN), value_real(NAN)), ORDER_UNORDERED);
    CU_ASSERT_EQUAL(value_compare(value_none(), number("0")), ORDER_UNORDERED);
    CU_ASSERT_EQUAL(value_compare(value_text("1", 1), number("1")), ORDER_UNORDERED);
    CU_ASSERT(value_same(value_real(NAN), value_real(NAN)));
    CU_ASSERT_FALSE(value_same(value_real(NAN), value_none()));
}

static void arithmetic_is_decimal(void)
{
    ASSERT_TEXT(shown(value_subtract(value_real(3.3), value_real(3.25))), "0.05");
    ASSERT_TEXT(shown(value_add(value_from_float(0.1F), number("0.2"))), "0.3");
    ASSERT_TEXT(shown(value_subtract(number("-9223372036854775808"), number("18446744073709551615"))),
                "-27670116110564327423");
    ASSERT_TEXT(shown(value_multiply(number("18446744073709551615"), number("-18446744073709551615"))),
                "-3.402823669209384634264811192843491082e+38");
    ASSERT_TEXT(shown(value_divide(number("1"), number("-8"))), "-0.125");
    ASSERT_CONTAINS(shown(value_divide(number("2"), number("3"))), "0.666666666666666666666666666666666666");
    ASSERT_TEXT(shown(value_add(number("1e300"), number("1e-300"))), "1e+300");
    ASSERT_TEXT(shown(value_abs(number("-2.5"))), "2.5");
    CU_ASSERT(value_is_nan(value_divide(number("1"), number("0.0"))));
    CU_ASSERT(value_is_nan(value_add(value_none(), number("1"))));
}

static void text_is_shown_safely(void)
{
    ASSERT_TEXT(shown(value_text("\x1B[0m\xFF电", 8)), "\\x1B[0m\\xFF电");
    ASSERT_TEXT(shown(value_bytes(BYTES(0x01, 0xAB))), "01AB");
}

/* The C library's shortest form of `real`, as a float or as a double. */
static Value shortest_by_libc(double real, bool single)
{
    char text[64];
    for (int digits = 1;; digits++) {
        g_snprintf(text, sizeof text, "%.*e", digits - 1, real);
        if (single ? strtof(text, NULL) == real : strtod(text, NULL) == real)
            return number(text);
    }
}

static void floats_take_their_shortest_form(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0;
    for (int i = 0; i < 20000; i++) {
        float single = (SingleBits){g_rand_int(random)}.real;
        double real = ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -130, 200) * (i % 8 ? 1 : 5));
        wrong += isfinite(single) && !value_same(value_from_float(single), shortest_by_libc(single, true));
        wrong += !value_same(number(shown(value_real(real))), shortest_by_libc(real, false));
    }
    for (int power = -1074; power < 1024; power++)
        wrong += strtod(shown(value_real(ldexp(1, power))), NULL) != ldexp(1, power);
    CU_ASSERT_EQUAL(wrong, 0);
}

static void decimals_give_their_nearest_double(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int wrong = 0;
    for (int i = 0; i < 50000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int digits = g_rand_int_range(random, 1, 39); digits--;)
            g_string_append_c(text, (char)g_rand_int_range(random, '0', '9' + 1));
        g_string_append_printf(text, "e%d", g_rand_int_range(random, -40, 10));
        wrong += number(text->str).real != strtod(text->str, NULL);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

SUITE(TEST(numbers_read_back_as_written), TEST(what_is_no_number_is_refused), TEST(comparison_is_exact),
      TEST(nan_and_no_value_have_no_order), TEST(arithmetic_is_decimal), TEST(text_is_shown_safely),
      TEST(floats_take_their_shortest_form), TEST(decimals_give_their_nearest_double))
