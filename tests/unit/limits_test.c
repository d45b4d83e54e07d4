#include "judge/limit_watch.h"
#include "judge/trend.h"
#include "support/from_text.h"
#include "support/made_up_event.h"
#include "support/suite.h"

#define HEADER "parameter,red_low,yellow_low,yellow_high,red_high,persistence,set,satellite\n"
#define LACKED "its packets do not hold it"

static const char TELEMETRY[] = "packet,packet_id,parameter,bit_offset,bit_length,type,conversion,unit,count\n"
                                "P,1,volts,0,8,uint,poly(0|0.1),V\nP,1,gauge,8,8,uint,table(0=0|10=1)\n"
                                "P,1,cells,16,8,uint,,,3\nP,1,single,0,32,float\nP,1,name,0,8,string\n"
                                "P,1,size,0,8,uint\nP,1,listed,8,8,uint,,,size\n";

typedef struct {
    Input *input;
    const Telemetry *telemetry;
    const Limits *limits;
    LimitWatch *watch;
    GString *alarms;
    GArray *trends; /* of Event, without their texts */
    Nanos time;
} Bench;

static void collect(void *context, const Event *event)
{
    Bench *bench = context;
    if (event->kind == EVENT_TREND)
        g_array_append_val(bench->trends, *event);
    else
        g_string_append_printf(bench->alarms, "%s %s: %s\n", LEVEL_NAMES[event->alarm.level], event->alarm.name,
                               words_of(event->alarm.reason));
}

static void bench_start(Bench *bench, const char *limits)
{
    Input *input = input_new();
    *bench = (Bench){input, telemetry_for(telemetry_from(input, TELEMETRY), "A"), .alarms = g_string_new(NULL),
                     .trends = g_array_new(FALSE, FALSE, sizeof(Event))};
    bench->limits = limits_for(limits_from(input, limits), "A", bench->telemetry);
    bench->watch = limit_watch_new(bench->telemetry, bench->limits, (EventSink){collect, bench}, 0, "main", 1);
}

static void bench_clear(Bench *bench)
{
    limit_watch_free(bench->watch);
    g_string_free(bench->alarms, TRUE);
    g_array_unref(bench->trends);
    input_free(bench->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

/* What a packet, a tenth of a second after the last, gives rise to. */
static const char *feed(Bench *bench, Bytes data)
{
    g_string_truncate(bench->alarms, 0);
    bench->time += NANOS_PER_SECOND / 10;
    bool alarm = limit_watch_packet(bench->watch, bench->telemetry->packets[0], data, bench->time, NANOS_PER_SECOND);
    CU_ASSERT_EQUAL(alarm, g_regex_match_simple("^alarm \\S+: ", bench->alarms->str, G_REGEX_MULTILINE, 0));
    return bench->alarms->str;
}

static void a_bound_itself_is_within_limits(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "volts,0.3,0.6,3.3,3.4\n");
    ASSERT_TEXT(feed(&bench, BYTES(33)), "");
    ASSERT_TEXT(feed(&bench, BYTES(6)), "");
    ASSERT_TEXT(feed(&bench, BYTES(34)), "warning P.volts: 3.4 V is above the yellow limit of 3.3 V\n");
    ASSERT_TEXT(feed(&bench, BYTES(3)), "");
    ASSERT_TEXT(feed(&bench, BYTES(2)), "alarm P.volts: 0.2 V is below the red limit of 0.3 V\n");
    ASSERT_TEXT(feed(&bench, BYTES(2)), "");
    ASSERT_TEXT(feed(&bench, BYTES(10)), "cleared P.volts: 1 V is within limits again\n");
    ASSERT_CONTAINS(feed(&bench, BYTES(2)), "alarm");
}

static void a_parameter_that_its_packets_lack_is_named(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "gauge,,,,1\nlisted,,,,200\ngauge,,,,,,off\n");
    ASSERT_CONTAINS(feed(&bench, BYTES(0)), "warning P.gauge on main: " LACKED);
    CU_ASSERT_PTR_NULL(strstr(bench.alarms->str, "listed"));
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 10 + round; i++)
            ASSERT_TEXT(feed(&bench, BYTES(0)), "");
        ASSERT_CONTAINS(feed(&bench, BYTES(0)), "alarm P.gauge on main: " LACKED);
        ASSERT_TEXT(feed(&bench, BYTES(0)), "");
        if (round == 0)
            ASSERT_CONTAINS(feed(&bench, BYTES(0, 5)), "cleared P.gauge");
    }
    size_t off;
    CU_ASSERT_FATAL(limits_find_set(bench.limits, "off", &off));
    limit_watch_choose_set(bench.watch, off, bench.time);
    ASSERT_TEXT(bench.alarms->str, "cleared P.gauge on main: it has no limits in the new set\n");
    for (int i = 0; i < 20; i++)
        ASSERT_TEXT(feed(&bench, BYTES(0)), "");
}

static void a_float_is_the_decimal_that_it_stands_for(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "single,,,,0.1\n");
    ASSERT_TEXT(feed(&bench, BYTES(0x3D, 0xCC, 0xCC, 0xCD)), "");
    ASSERT_CONTAINS(feed(&bench, BYTES(0x3D, 0xCC, 0xCC, 0xCE)), "alarm");
}

static void persistence_counts_packets_in_a_row(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "gauge,,,0.5,0.8,3\n");
    const uint8_t quiet[] = {9, 9, 0, 9, 6};
    for (size_t i = 0; i < sizeof quiet; i++)
        ASSERT_TEXT(feed(&bench, BYTES(0, quiet[i])), "");
    ASSERT_CONTAINS(feed(&bench, BYTES(0, 9)), "warning");
    ASSERT_TEXT(feed(&bench, BYTES(0)), "");
    ASSERT_TEXT(feed(&bench, BYTES(0, 9)), "");
    ASSERT_TEXT(feed(&bench, BYTES(0, 11)), "alarm P.gauge: not a number is out of limits (3 packets in a row)\n");
}

static void every_value_in_a_packet_is_seen(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "cells,2,3\n");
    ASSERT_TEXT(feed(&bench, BYTES(0, 0, 2, 1, 5)), "alarm P.cells: 1 is below the red limit of 2\n");
}

static const char *red_high(const Bench *bench, const char *set_name, const char *parameter)
{
    size_t set = 0;
    CU_ASSERT(limits_find_set(bench->limits, set_name, &set));
    const Limit *limit = limits_of_parameter(bench->limits, set, telemetry_parameter(bench->telemetry, parameter));
    return limit ? shown(limit->red_high) : "none";
}

static void sets_and_satellites_inherit(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "volts,,,,1\ngauge,,,,2\nvolts,,,,3,,hot\nsingle,,,,4,,hot\n"
                               "volts,,,,5,,,A\ngauge,,,,6,,,A\nsingle,,,,7,,hot,A\nvolts,,,,8,,cold,B\n");
    const char *cases[][3] = {{"", "volts", "5"},    {"Default", "single", "none"}, {"hot", "volts", "3"},
                              {"hot", "gauge", "6"}, {"hot", "single", "7"},        {"cold", "volts", "5"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_TEXT(red_high(&bench, cases[i][0], cases[i][1]), cases[i][2]);
    size_t set;
    CU_ASSERT_FALSE(limits_require_set(bench.limits, (Cell){bench.input, NOWHERE, "value", "hott", false}, &set));
    ASSERT_CONTAINS(messages_of(bench.input), "did you mean 'hot'");
}

static void another_set_judges_from_the_next_packet(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "volts,,,,3\nvolts,,,,6,,hot\ncells,,,,1,,hot\n");
    ASSERT_CONTAINS(feed(&bench, BYTES(40, 0, 9)), "alarm P.volts");
    limit_watch_choose_set(bench.watch, 1, bench.time);
    ASSERT_CONTAINS(feed(&bench, BYTES(40)), "cleared P.volts");
    ASSERT_CONTAINS(feed(&bench, BYTES(40, 0, 9)), "alarm P.cells: 9 is above the red limit of 1, in set hot");
    AlarmLevel state;
    CU_ASSERT(limit_watch_level(bench.watch, telemetry_parameter(bench.telemetry, "cells"), &state) &&
              state == LEVEL_ALARM);
    limit_watch_choose_set(bench.watch, LIMITS_DEFAULT_SET, bench.time);
    ASSERT_CONTAINS(bench.alarms->str, "cleared P.cells");
    CU_ASSERT_FALSE(limit_watch_level(bench.watch, telemetry_parameter(bench.telemetry, "cells"), &state));
    ASSERT_CONTAINS(feed(&bench, BYTES(40)), "alarm P.volts");
}

static void a_hovering_value_does_not_fill_the_record(void)
{
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "volts,,,3,5\n");
    int events = 0;
    for (int i = 0; i < 10000; i++)
        events += feed(&bench, BYTES(30 + i % 2))[0] != '\0';
    CU_ASSERT(events >= 16 && events < 20);
    ASSERT_CONTAINS(feed(&bench, BYTES(51)), "alarm");
    for (int i = 0; i < 1000 && !feed(&bench, BYTES(0))[0]; i++) {
    }
    ASSERT_CONTAINS(bench.alarms->str, "cleared");
}

static void a_spike_survives_a_day_of_thinning(void)
{
    enum { DAY = 864000, SPIKE = 500001 };
    g_auto(Bench) bench;
    bench_start(&bench, HEADER "volts,,,,99\ngauge,,,,99\n");
    for (int i = 1; i <= DAY; i++)
        limit_watch_packet(bench.watch, bench.telemetry->packets[0], BYTES(i == SPIKE ? 200 : 30 + i % 3, 5),
                           i * NANOS_PER_SECOND / 10, 0);
    limit_watch_flush(bench.watch);
    int spikes = 0, steady = 0;
    for (guint i = 0; i < bench.trends->len; i++) {
        const Event *span = &g_array_index(bench.trends, Event, i);
        Nanos after_start = SPIKE * NANOS_PER_SECOND / 10 - span->at;
        spikes += span->trend.high == 20 && after_start == 0 && span->trend.span == 0;
        steady += span->trend.high == 0.5;
    }
    CU_ASSERT_EQUAL(spikes, 1);
    CU_ASSERT(bench.trends->len < 3400 && steady > 0 && steady < 400);
    TrendFeed crowded = {.series = 5000};
    CU_ASSERT_EQUAL(trend_span(&crowded, DAY * NANOS_PER_SECOND), 3600 * NANOS_PER_SECOND);
    CU_ASSERT_EQUAL(trend_span(&(TrendFeed){.series = 200, .peers = 50}, 0), 2 * NANOS_PER_SECOND);
    CU_ASSERT_EQUAL(trend_span(&(TrendFeed){.series = 200, .peers = 1000}, 0), 40 * NANOS_PER_SECOND);
    CU_ASSERT_EQUAL(trend_span(&(TrendFeed){.series = 1, .peers = 10000}, 0), 30 * NANOS_PER_SECOND);
}

static void spans_end_at_a_jump_and_at_a_silence(void)
{
    for (int noise = 1; noise <= 3; noise += 2) {
        g_auto(Bench) bench;
        bench_start(&bench, HEADER "volts,1,,,99\n");
        for (int i = 1; i <= 6000; i++) {
            if (i < 4000 || i >= 4050)
                limit_watch_packet(bench.watch, bench.telemetry->packets[0], BYTES((i < 2503 ? 40 : 31) + i % noise),
                                   i * NANOS_PER_SECOND / 10, 0);
        }
        limit_watch_flush(bench.watch);
        int drops = 0, breaks = 0;
        for (guint i = 0; i < bench.trends->len; i++) {
            const Event *span = &g_array_index(bench.trends, Event, i);
            CU_ASSERT(span->trend.high - span->trend.low < 0.3 && span->trend.limits.red_low == 1);
            CU_ASSERT_EQUAL(span->trend.after_break, !i || span->at == 405 * NANOS_PER_SECOND);
            drops += span->at == 2503 * NANOS_PER_SECOND / 10;
            breaks += span->trend.after_break;
        }
        CU_ASSERT(drops == 1 && breaks == 2 && bench.trends->len < 60);
    }
}

static void first_spans_of_a_fleet_end_at_different_times(void)
{
    g_autoptr(Input) input = input_new();
    const Telemetry *telemetry = telemetry_for(
        telemetry_from(input, "packet,packet_id,parameter,bit_offset,bit_length,type\nP,1,a,0,8,uint\n"), NULL);
    int by_tenth[10] = {0};
    for (int satellite = 0; satellite < 50; satellite++) {
        Trend trend = {0};
        trend_add(&trend, &(TrendFeed){.satellite = satellite}, telemetry->packets[0]->parameters, 0, 1);
        by_tenth[(trend.due - 1) * 10 / NANOS_PER_SECOND]++;
    }
    for (int tenth = 0; tenth < 10; tenth++)
        CU_ASSERT(tenth < 5 ? by_tenth[tenth] == 0 : by_tenth[tenth] <= 12);
}

static void faults_name_their_line_column_and_value(void)
{
    g_autoptr(GString) many = g_string_new(NULL);
    for (int i = 0; i < 256; i++)
        g_string_append_printf(many, "volts,1,,,,,s%d\n", i);
    const char *cases[][2] = {
        {"vlots,1", "did you mean 'volts'"},
        {"name,1", "limits need a number"},
        {"volts,5,,,4", ":2: red_high '4'"},
        {"volts,x", ":2: red_low 'x'"},
        {"volts,1,,,,0", ":2: persistence '0'"},
        {many->str, "at most 256 sets"},
        {"volts,1\nP.volts,2", ":3: parameter 'P.volts'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(HEADER, cases[i][0], NULL);
        g_auto(Bench) bench;
        bench_start(&bench, text);
        ASSERT_CONTAINS(messages_of(bench.input), cases[i][1]);
    }
}

SUITE(TEST(a_bound_itself_is_within_limits), TEST(a_parameter_that_its_packets_lack_is_named),
      TEST(a_float_is_the_decimal_that_it_stands_for), TEST(persistence_counts_packets_in_a_row),
      TEST(every_value_in_a_packet_is_seen), TEST(sets_and_satellites_inherit),
      TEST(another_set_judges_from_the_next_packet), TEST(a_hovering_value_does_not_fill_the_record),
      TEST(a_spike_survives_a_day_of_thinning), TEST(spans_end_at_a_jump_and_at_a_silence),
      TEST(first_spans_of_a_fleet_end_at_different_times), TEST(faults_name_their_line_column_and_value))
