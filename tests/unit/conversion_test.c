#include "support/from_text.h"
#include "support/suite.h"

#include <math.h>

static const Field U12 = {0, 12, FIELD_UINT, FIELD_BE}, I8 = {0, 8, FIELD_INT, FIELD_BE},
                   U64 = {0, 64, FIELD_UINT, FIELD_BE}, F32 = {0, 32, FIELD_FLOAT, FIELD_BE};

static const Conversion *conversion(Input *input, const char *text)
{
    const Conversion *read;
    conversion_read((Cell){input, {"t.csv", 2}, "conversion", text, false}, &U12, NULL, &read);
    return read;
}

static const char *applied(const char *text, Value raw)
{
    g_autoptr(Input) input = input_new();
    return shown(conversion_apply(conversion(input, text), raw, NULL));
}

static void a_polynomial_gives_the_decimal_on_paper(void)
{
    ASSERT_TEXT(applied("poly(0|0.01)", number("330")), "3.3");
    ASSERT_TEXT(applied("POLY( -273.15 | 0.01 )", number("27315")), "0");
    ASSERT_TEXT(applied("poly(0|3)", value_from_float(0.1F)), "0.3");
    ASSERT_TEXT(applied("poly(1|2)", number("18446744073709551615")), "36893488147419103231");
    ASSERT_TEXT(applied("poly(0|0.001)", number("18446744073709551615")), "18446744073709551.615");
    ASSERT_TEXT(applied("poly(1e22|1e-6)", number("1")), "10000000000000000000000.000001");
    ASSERT_TEXT(applied("poly(1|2|0)", value_real(INFINITY)), "inf");
    ASSERT_TEXT(applied("poly(7)", value_real(NAN)), "nan");
    ASSERT_TEXT(applied("poly(7)", value_none()), "");
}

static void neighbouring_raws_stay_apart(void)
{
    const char *texts[] = {"poly(0|0.1234567890123456)", "poly(0|0|1)", "poly(5|1e-3|1e-7|1e-11)",
                           "table(0=0|18446744073709551615=1)"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Input) input = input_new();
        const Conversion *curve = conversion(input, texts[i]);
        for (Wide raw = (Wide)UINT64_MAX - 50; raw < UINT64_MAX; raw++)
            CU_ASSERT_EQUAL(value_compare(conversion_apply(curve, value_integer(raw), NULL),
                                          conversion_apply(curve, value_integer(raw + 1), NULL)),
                            ORDER_LESS);
    }
}

static void a_table_is_linear_between_its_points(void)
{
    const char *table = "table(300=20|0=-40|100=10|303=21)";
    const char *cases[][2] = {{"0", "-40"},  {"51", "-14.5"}, {"100", "10"},  {"166", "13.3"},
                              {"303", "21"}, {"-1", "nan"},   {"304", "nan"}, {"301", "20.333333333333332"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_TEXT(applied(table, number(cases[i][0])), cases[i][1]);
}

static void labels_are_found_both_ways(void)
{
    g_autoptr(Input) input = input_new();
    const Conversion *labels = conversion(input, "enum(10..=HIGH|..-1=BAD|0=OFF|1..3=SAFE MODE|5=BAD|6=on|7=ON)");
    ASSERT_TEXT(conversion_label(labels, number("3")), "SAFE MODE");
    ASSERT_TEXT(conversion_label(labels, number("18446744073709551615")), "HIGH");
    CU_ASSERT_PTR_EQUAL(conversion_label(labels, number("-9")), conversion_label(labels, number("5")));
    CU_ASSERT_PTR_NULL(conversion_label(labels, number("4")));
    CU_ASSERT_EQUAL(conversion_find_label(labels, "safe mode")->low, 1);
    CU_ASSERT_EQUAL(conversion_find_label(labels, "ON")->low, 7);
    CU_ASSERT_PTR_NULL(conversion_find_label(labels, "On"));
    ASSERT_CONTAINS(conversion_label_hint(labels, input, "HIHG"), "HIGH");
}

static const char *inverted(const char *text, const Field *field, const char *value)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(GError) error = NULL;
    Value raw;
    if (!conversion_invert(conversion(input, text), field, number(value), &raw, &error))
        raw = value_text(error->message, strlen(error->message));
    return shown(raw);
}

static void an_argument_is_inverted_exactly_or_refused(void)
{
    ASSERT_TEXT(inverted("poly(0|0.01)", &U12, "3.3"), "330");
    ASSERT_TEXT(inverted("poly(0|0.01)", &U12, "40.95"), "4095");
    ASSERT_TEXT(inverted("poly(0|0.01)", &U12, "40.951"), "the field holds 0 to 40.95");
    ASSERT_CONTAINS(inverted("poly(0|0.01)", &U12, "3.304"), "the nearest gives 3.3");
    ASSERT_TEXT(inverted("poly(100|20|1)", &I8, "4"), "-8");
    ASSERT_TEXT(inverted("poly(0|0.001)", &U64, "18446744073709551.614"), "18446744073709551614");
    ASSERT_TEXT(inverted("table(0=20|100=10|300=-40)", &U12, "-15"), "200");
    ASSERT_TEXT(inverted("poly(1|2)", &F32, "1.2"), "0.1");
    ASSERT_TEXT(inverted("poly(1|2)", &F32, "1"), "0");
    ASSERT_CONTAINS(inverted("enum(0=OFF|1=ON)", &U12, "2"), "no label");
    ASSERT_CONTAINS(inverted("", &I8, "128"), "-128 to 127");
}

/* Tries every raw value of a small field. */
static bool agrees_with_trying_all(const Conversion *curve, Value wanted)
{
    Value least, greatest, found = conversion_apply(curve, conversion_nearest(curve, &I8, wanted), NULL);
    bool good = conversion_range(curve, &I8, &least, &greatest), reached_least = false, reached_greatest = false;
    for (int raw = INT8_MIN; raw <= INT8_MAX; raw++) {
        Value value = conversion_apply(curve, value_integer(raw), NULL);
        good &= value_compare(value, least) != ORDER_LESS && value_compare(value, greatest) != ORDER_GREATER &&
                value_compare(value_abs(value_subtract(value, wanted)), value_abs(value_subtract(found, wanted))) !=
                    ORDER_LESS;
        reached_least |= value_same(value, least);
        reached_greatest |= value_same(value, greatest);
    }
    return good && reached_least && reached_greatest;
}

static void nearest_and_range_hold_for_any_curve(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int i = 0; i < 200; i++) {
        g_autoptr(Input) input = input_new();
        int c[4];
        for (size_t n = 0; n < G_N_ELEMENTS(c); n++)
            c[n] = g_rand_int_range(random, -99, 100);
        g_autofree char *text = i % 4 ? g_strdup_printf("poly(%d|%de-1|%de-3|%de-5)", c[0], c[1], c[2], c[3])
                                      : g_strdup_printf("table(-200=%d|-3.5=%d|40=%d|90.5=%d)", c[0], c[1], c[2], c[3]);
        CU_ASSERT(agrees_with_trying_all(conversion(input, text), value_real(g_rand_double_range(random, -300, 300))));
    }
    ASSERT_TEXT(shown(conversion_nearest(NULL, &I8, number("1e99"))), "127");
    ASSERT_TEXT(shown(conversion_nearest(NULL, &I8, number("-2.6"))), "-3");
    g_autoptr(Input) input = input_new();
    ASSERT_TEXT(shown(conversion_nearest(conversion(input, "poly(0|2)"), &I8, number("1e99"))), "127");
    ASSERT_TEXT(shown(conversion_nearest(conversion(input, "poly(0|2)"), &I8, number("-1e99"))), "-128");
}

static void faults_say_what_is_wrong(void)
{
    const char *cases[][2] = {
        {"poly()", "poly(0|0.01)"},
        {"poly(1|x)", "'x'"},
        {"poly(1|1|1|1|1|1|1|1|1|1|1|1|1|1|1|1|1)", "at most 16"},
        {"table(0=1)", "two points"},
        {"table(0=1|0.0=2)", "has two points"},
        {"table(0=1|2=)", "raw=value"},
        {"enum(0..5=A|5=B)", "5 has two labels"},
        {"enum(1.5=A)", "whole number"},
        {"enum(5..1=A)", "low to high"},
        {"enum(1=)", "no label"},
        {"spline(1)", "unknown conversion"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Input) input = input_new();
        CU_ASSERT_PTR_NULL(conversion(input, cases[i][0]));
        ASSERT_CONTAINS(messages_of(input), cases[i][1]);
    }
}

SUITE(TEST(a_polynomial_gives_the_decimal_on_paper), TEST(neighbouring_raws_stay_apart),
      TEST(a_table_is_linear_between_its_points), TEST(labels_are_found_both_ways),
      TEST(an_argument_is_inverted_exactly_or_refused), TEST(nearest_and_range_hold_for_any_curve),
      TEST(faults_say_what_is_wrong))
