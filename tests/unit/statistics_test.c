/* The quick decoder must give the answers of the exact one, on random layouts and on values that crowd the bounds. */
#include "decode/batch_decode.h"
#include "decode/statistics.h"
#include "support/from_text.h"
#include "support/suite.h"

#include <math.h>

enum { PARAMETERS = 40, PACKETS = 700, SIZE = 48, TEMPLATES = 6 };

typedef struct {
    uint8_t data[PACKETS][SIZE];
    size_t sizes[PACKETS];
} Traffic;

static Bytes packet_number(const Traffic *traffic, size_t index)
{
    return (Bytes){traffic->data[index], traffic->sizes[index]};
}

static char *random_dictionary(GRand *random)
{
    const char *conversions[] = {"",
                                 "",
                                 "enum(0=OFF)",
                                 "poly(-273.15|0.01)",
                                 "poly(1e17|1)",
                                 "poly(3.7|0.25|-0.001)",
                                 "poly(1|-4|6|-4|1)",
                                 "table(-1e9=7|0=-40|100=10|300=10|4e9=20.5)"};
    GString *text = g_string_new("packet,packet_id,parameter,bit_offset,bit_length,type,byte_order,conversion\n");
    for (int i = 0; i < PARAMETERS; i++) {
        int type = g_rand_int_range(random, FIELD_UINT, FIELD_FLOAT + 1), order = g_rand_int_range(random, 0, 9) / 4;
        int offset = g_rand_int_range(random, 0, 8 * SIZE - 63);
        bool words = type == FIELD_FLOAT || order == FIELD_BE_SWAPPED || i % 8 == 0;
        g_string_append_printf(text, "P,1,p%d,%d,%d,%s,%s,%s\n", i, order == FIELD_BE_SWAPPED ? offset & ~7 : offset,
                               words ? 32 << g_rand_int_range(random, 0, 2) : g_rand_int_range(random, 1, 65),
                               FIELD_TYPE_NAMES[type], FIELD_ORDER_NAMES[order],
                               conversions[g_rand_int_range(random, 0, G_N_ELEMENTS(conversions))]);
    }
    return g_string_free(text, FALSE);
}

/* Noise, or a few packets over and over with a bit flipped here and there. Some are cut short. */
static void random_traffic(GRand *random, bool noise, Traffic *traffic)
{
    for (int i = 0; i < PACKETS; i++) {
        for (int at = 0; at < SIZE; at++)
            traffic->data[i][at] = noise || i < TEMPLATES ? g_rand_int(random) : traffic->data[i % TEMPLATES][at];
        if (i >= TEMPLATES && g_rand_int_range(random, 0, 8) == 0)
            traffic->data[i][g_rand_int_range(random, 0, SIZE)] ^= 1 << g_rand_int_range(random, 0, 8);
        traffic->sizes[i] = i >= 400 && i < 550 ? SIZE / 2 : i == 600 ? 0 : SIZE;
    }
}

/* Bounds at values that do occur. */
static char *limits_at_values(const Packet *packet, const Traffic *traffic)
{
    GString *text = g_string_new("parameter,yellow_low,red_high\n");
    for (size_t i = 0; i < packet->parameter_count; i++) {
        Value a = parameter_read(&packet->parameters[i], packet_number(traffic, 0), 0).value;
        Value b = parameter_read(&packet->parameters[i], packet_number(traffic, 1), 0).value;
        if (!isfinite(value_to_double(a)) || !isfinite(value_to_double(b)))
            continue;
        bool rising = value_compare(a, b) == ORDER_LESS;
        g_string_append_printf(text, "p%zu,%s,", i, shown(rising ? a : b));
        g_string_append_printf(text, "%s\n", shown(rising ? b : a));
    }
    return g_string_free(text, FALSE);
}

static void check_parameter(ParameterStatistics got, const Parameter *parameter, const Limit *limit,
                            const Traffic *traffic)
{
    ParameterStatistics wanted = {0};
    QuickDecoder quick_decoder;
    CU_ASSERT(quick_decoder_init(&quick_decoder, parameter, limit));
    int wrong_states = 0;
    long double sum = 0, size = 0, numbers = 0;
    for (size_t i = 0; i < PACKETS; i++) {
        Value value = parameter_read(parameter, packet_number(traffic, i), 0).value;
        wanted.count += value.kind != VALUE_NONE;
        wanted.outside += limit && limit_check(limit, value) != LIMIT_OK;
        uint64_t bits;
        LimitState state;
        if (limit && quick_decoder_read(&quick_decoder, packet_number(traffic, i), &bits) &&
            quick_decoder_check(&quick_decoder, quick_decoder_estimate(&quick_decoder, bits), &state))
            wrong_states += state != limit_check(limit, value);
        if (isnan(value_to_double(value)))
            continue;
        wanted.least = value_compare(wanted.least, value) == ORDER_LESS ? wanted.least : value;
        wanted.greatest = value_compare(wanted.greatest, value) == ORDER_GREATER ? wanted.greatest : value;
        sum += value_to_double(value);
        size += fabs(value_to_double(value)) + 1;
        numbers++;
    }
    CU_ASSERT_EQUAL(wrong_states, 0);
    CU_ASSERT_EQUAL(got.count, wanted.count);
    CU_ASSERT_EQUAL(got.outside, wanted.outside);
    CU_ASSERT(value_same(got.least, wanted.least));
    CU_ASSERT(value_same(got.greatest, wanted.greatest));
    if (numbers && isfinite(sum))
        CU_ASSERT(fabsl(value_to_double(got.mean) * numbers - sum) <= size * 1e-5);
}

static void statistics_are_those_of_the_exact_values(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree Traffic *traffic = g_new(Traffic, 1);
    for (int round = 0; round < 16; round++) {
        g_autoptr(Input) input = input_new();
        g_autofree char *dictionary = random_dictionary(random);
        const Telemetry *telemetry = telemetry_for(telemetry_from(input, dictionary), NULL);
        const Packet *packet = telemetry->packets[0];
        random_traffic(random, round % 2, traffic);
        g_autofree char *bounds = limits_at_values(packet, traffic);
        const Limits *limits = limits_for(limits_from(input, bounds), NULL, telemetry);
        ASSERT_TEXT(messages_of(input), "");
        g_autoptr(Statistics) statistics = statistics_new(telemetry, limits, LIMITS_DEFAULT_SET);
        for (size_t i = 0; i < PACKETS; i++)
            statistics_add(statistics, packet, packet_number(traffic, i), NULL);
        for (const Parameter *parameter = packet->parameters; parameter < packet->parameters + PARAMETERS; parameter++)
            check_parameter(statistics_of(statistics, parameter), parameter,
                            limits_of_parameter(limits, LIMITS_DEFAULT_SET, parameter), traffic);
    }
}

/* The first two batches hold nothing else, and the later ones hold some. */
static void not_a_number_is_counted_but_no_extreme(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = telemetry_for(
        telemetry_from(input, "packet,packet_id,parameter,bit_offset,bit_length,type,byte_order,conversion\n"
                              "P,1,plain,0,32,float,le,\nP,1,curved,0,32,float,le,poly(1|2)\n"),
        NULL);
    const Limits *limits = limits_for(limits_from(input, "parameter,red_high\nplain,2.5\ncurved,6\n"), NULL, telemetry);
    g_autoptr(Statistics) statistics = statistics_new(telemetry, limits, LIMITS_DEFAULT_SET);
    for (int i = 0; i < 10 * BATCH_SIZE; i++) {
        uint32_t bits = GUINT32_TO_LE((SingleBits){.real = i < 2 * BATCH_SIZE || i % 4 == 1 ? NAN : i % 4}.bits);
        statistics_add(statistics, telemetry->packets[0], (Bytes){(const uint8_t *)&bits, sizeof bits}, NULL);
    }
    for (int curved = 0; curved < 2; curved++) {
        ParameterStatistics got = statistics_of(statistics, &telemetry->packets[0]->parameters[curved]);
        CU_ASSERT_EQUAL(got.count, 10 * BATCH_SIZE);
        CU_ASSERT_EQUAL(got.outside, 6 * BATCH_SIZE);
        ASSERT_TEXT(shown(got.least), curved ? "1" : "0");
        ASSERT_TEXT(shown(got.greatest), curved ? "7" : "3");
        CU_ASSERT_DOUBLE_EQUAL(value_to_double(got.mean), curved ? 13.0 / 3 : 5.0 / 3, 1e-12);
    }
}

static void a_steady_value_is_its_own_mean(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = telemetry_for(
        telemetry_from(input, "packet,packet_id,parameter,bit_offset,bit_length,type\nP,1,a,0,32,float\n"), NULL);
    g_autoptr(Statistics) statistics = statistics_new(telemetry, NULL, LIMITS_DEFAULT_SET);
    for (int i = 0; i < 1000; i++)
        statistics_add(statistics, telemetry->packets[0], BYTES(0x3D, 0xCC, 0xCC, 0xCD), NULL);
    ASSERT_TEXT(shown(statistics_of(statistics, telemetry->packets[0]->parameters).mean), "0.1");
}

SUITE(TEST(statistics_are_those_of_the_exact_values), TEST(not_a_number_is_counted_but_no_extreme),
      TEST(a_steady_value_is_its_own_mean))
