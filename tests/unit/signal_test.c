#include "support/plugin_bench.h"
#include "support/suite.h"

#include <malloc.h>

static void bands_include_their_bounds_exactly(void)
{
    static const RuleCase cases[] = {
        {"v", "4.5..5.5|1", "- 4.49 4.5 5.5 5.51", "UFTTF", NULL},
        {"v", " -2 .. -1 | 1 ", "- -2.1 -2 -1 0", "UFTTF", NULL},
        {"v", "..5|1", "- -1e300 5 6", "UTTF", NULL},
        {"v", "0x10..|1", "- 15 16", "UFT", NULL},
        {"v", "3.3+-0.1|1", "- 3.19999999 3.2 3.4 3.40000001", "UFTTF", NULL},
        {"v", "0,7±0,1|1", "- 0.6 0.8 0.81", "UTTF", NULL},
        {"v", "$level+/-1|1", "- 18 19 21 22", "UFTTF", "$level+/-1 is 19..21"},
        {"v", "$mode|1", "- OFF=1 ON=7 1", "UFTT", NULL},
        {"v", "ON|1", "- OFF=0 ON=1 ON ONE 1", "UFTTFF", NULL},
        {"v", "18446744073709551614|1", "- 18446744073709551615 18446744073709551614", "UFT", NULL},
        {"v", "9007199254740993+-1|1", "- 9007199254740991 9007199254740992 9007199254740995", "UFTF", NULL},
        {"v", "30..$level|1", "- 25", "CC", "no value can be in that band"},
        {"v", "6..4|1", NULL, NULL, "no value can be in '6..4'"},
        {"v", "5+--1|1", NULL, NULL, "no value can be"},
        {"v", "1,000|1", NULL, NULL, "no thousands separator"},
        {"v", ">5|1", NULL, NULL, "no band"},
        {"v", "4..six|1", NULL, NULL, "'six' is not a number"},
        {"v", "$levl|1", NULL, NULL, "no argument 'levl'"},
    };
    CHECK_RULE("signal", "holds", cases);
}

static void holds_counts_packets_in_a_row(void)
{
    static const RuleCase cases[] = {
        {"v", "1|3", "0 1 1 1 0", "FUUTF", "it was 0 at 4 s"},
        {"v", "1|3", "1 1 1 end", "UUUC", "too little data"},
        {"v", "1|3", "1 1 0 1 1 end", "UUFUUF", "2 packets; before that it was 0"},
        {"v", "1|3", "1 1 1 nan 1 1 1", "UUUNUUT", "not a number at 3 s"},
        {"v", "1|3", "1 1 1 gap 1 1 1", "UUUUUUT", NULL},
        {"v", "1|2", "1 1 1 gap end", "UUTUC", "gap at 3 s"},
        {"v", "1|2", "1 - - end", "UUUU", NULL},
        {"v", "1|0", NULL, NULL, "packets '0'"},
        {"v", "1|2.5", NULL, NULL, "whole number"},
        {"v", "19|21|5", NULL, NULL, "BAND|PACKETS"},
        {"v|w", "1|2", NULL, NULL, "one name"},
    };
    CHECK_RULE("signal", "holds", cases);
}

static void settles_needs_time_and_packets(void)
{
    static const RuleCase cases[] = {
        {"v", "20+-1|3", "5 20 20 20 20@3.999 20@4", "FUUUUT", "having held for 3 s and 5 packets"},
        {"v", "20+-1|3", "20 20 20@9 20", "UUUT", NULL},
        {"v", "20+-1|3", "20 20 20 21.5 20 20 20 end", "UUUFUUUF", "before that it was 21.5"},
        {"v", "20+-1|2", "20 20 20 gap 20 20 end", "UUUUUUC", "gap at 3 s"},
        {"v", "20+-1|60", "20 20 20 20 end", "UUUUC", "too little data"},
        {"v", "20+-1", NULL, NULL, "BAND|SECONDS"},
    };
    CHECK_RULE("signal", "settles", cases);
}

static void sequence_wants_each_state_in_order(void)
{
    static const RuleCase cases[] = {
        {"v", "OFF|WARM|ON", "OFF=0 OFF=0 WARM=1 WARM=1 ON=2 ON=2 OFF=0", "FFFFTTF", NULL},
        {"v", "OFF|WARM|ON", "OFF=0 ON=2 end", "FFF", "it was OFF before, ON at 1 s"},
        {"v", "1|2|3", "1 2 9 3", "FFFF", "9 at 2 s"},
        {"v", "1|2|3", "- 2 3", "UFF", NULL},
        {"v", "1|2|1|3", "1 2 1 2 1 3", "FFFFFT", NULL},
        {"v", "1|*|3", "1 3 9 3", "FTFT", NULL},
        {"v", "1|*|3", "0 9 3 1 8 9 3", "FFFFFFT", NULL},
        {"v", "1|*|1", "1 1 1 0 1", "FFFFT", NULL},
        {"v", "0..5|3..9", "4 4 4 6", "FFFT", NULL},
        {"v", "1|2|3", "1 2 nan 3", "FFNF", NULL},
        {"v", "1|2|3", "1 2 gap 3 end", "FFUUC", "gap at 2 s"},
        {"v", "1|2", "0 1 0 1 0 1 0 1 0 1 0", "FFFFFFFFFFF", "it was ..., 1 at 3 s"},
        {"v", "1", NULL, NULL, "BAND|BAND"},
        {"v", "1|1", NULL, NULL, "follows itself"},
        {"v", "1|*", NULL, NULL, "between two states"},
        {"v", "0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0|1|0", NULL, NULL, "more than 32 parts"},
    };
    CHECK_RULE("signal", "sequence", cases);
}

static void labels_go_to_satrun_to_be_checked(void)
{
    g_auto(PluginBench) bench = bench_start("[signal]");
    const PluginUse *use = bench_use_rule(&bench, "sequence", "v", "OFF|*|5|28V");
    ASSERT_TEXT(bench_faults(&bench), "");
    g_autofree char *labels = g_strjoinv(" ", (char **)plugin_use_traits(use)->labels);
    ASSERT_TEXT(labels, "OFF 28V");
}

static void spread_names_the_extremes(void)
{
    static const RuleCase cases[] = {
        {"a|b|c", "0.05", "4.1,4.15,4.12 4.1,4.11,4.1501", "TF", "spread was 0.0501, from a = 4.1 to c = 4.1501"},
        {"a|b|c", "0.05", "4,4,- 4,4,4 4,nan,4 4,-,4 end", "UTNUF", NULL},
        {"a|b", "0.05", "-,- 4,- end", "UUC", "not every parameter had a value"},
        {"a|b", "1", "18446744073709551615,18446744073709551613", "F", NULL},
        {"a|b", "1", "1,text", "C", "b holds text"},
        {"a", "1", NULL, NULL, "two or more"},
        {"a|b", "-1", NULL, NULL, "spread '-1'"},
    };
    CHECK_RULE("signal", "spread", cases);
}

static void slope_fits_a_line(void)
{
    static const RuleCase cases[] = {
        {"v", "1..2", "99 1 3 5 end", "UUUUT", "slope was 2 per s from 1 s to 3 s"},
        {"v", "1..2", "0 1 3 5.1 end", "UUUUF", "slope was 2.05 per s"},
        {"v", "60+-1|unit=min", "0 1 2 3 end", "UUUUT", "60 per min"},
        {"v", "1..2", "0 1 2 end", "UUUC", "at least 3 packets"},
        {"v", "..2", "0 1@1 1@1 1@1 end", "UUUUC", "different times"},
        {"v", "1..2", "0 1 2 3 end@10", "UUUUC", "a gap of 7 s in a window of 10 s"},
        {"v", "1..2", "0 1 nan 3 4 5 end", "UUNNNNN", "v was not a number at 2 s"},
        {"v", "1..2", "0 1 2 gap 4 5 end", "UUUCCCC", "gap at 3 s"},
        {"v", "1..2|over_s=2", "0 1 2 3 4 4 4 6 8", "UUUTTFFTT", "from 6 s to 8 s"},
        {"v", "1..2|over_s=0.5", "0 1 2 3 gap 5 6 7", "UUUTUUUT", NULL},
        {"v", "1..2|over_s=60", "0 1 2 3 end", "UUUUC", "too little data"},
        {"v", "1|2", NULL, NULL, "LOW..HIGH"},
        {"v", "1", NULL, NULL, "no range"},
        {"v", "1..2|unit=day", NULL, NULL, "wanted s, min or h"},
    };
    CHECK_RULE("signal", "slope", cases);
}

static void monotonic_needs_movement(void)
{
    static const RuleCase cases[] = {
        {"v", "rising", "9 1 1 2 end", "UUUUT", "from 1 to 2"},
        {"v", "Falling", "0 3 2 2.5 1 end", "UUUFFF", "turned back from 2 at 2 s to 2.5 at 3 s"},
        {"v", "rising", "0 5 5 5 end", "UUUUF", "only from 5 to 5"},
        {"v", "rising|tolerance=0.1", "0 4.15 4.05 4.3 end", "UUUUT", NULL},
        {"v", "rising|tolerance=0.1", "0 4.15 4.1 4.04", "UUUF", NULL},
        {"v", "rising", "0 9007199254740993 9007199254740992", "UUF", NULL},
        {"v", "rising", "0 1 2 end", "UUUC", "at least 3"},
        {"v", "rising", "0 1 2 gap 3 end", "UUUCCC", "gap"},
        {"v", "up", NULL, NULL, "rising or falling"},
    };
    CHECK_RULE("signal", "monotonic", cases);
}

static void integral_covers_the_window_or_is_an_error(void)
{
    static const RuleCase cases[] = {
        {"v", "8..8", "99 1 2 3 end", "UUUUT", "was 8 (value x s) over 4 s"},
        {"v", "8.01..", "99 1 2 3 end", "UUUUF", NULL},
        {"v", "1.9..2.1|unit=h", "2 2@900 2@1800 2@2700 end@3600", "UUUUT", "was 2 (value x h) over 3600 s"},
        {"v", "0..99", "1 1 1 gap 1 end", "UUUCCC", "gap at 3 s"},
        {"v", "0..99", "1 1 1 1 1@9 1 1 end", "UUUUUUUC", "a gap of 6 s"},
        {"v", "0..99", "1 1@7 1 1 end", "UUUUC", "a gap of 7 s"},
        {"v", "0..99", "1 1 nan 1 1 end", "UUNNNN", NULL},
    };
    CHECK_RULE("signal", "integral", cases);
}

/* Ten packets a second, of a large value that rises by 3.6 an hour. */
static void eight_hours_cost_no_memory_and_no_digits(void)
{
    static const char *const rules[][2] = {{"slope", "3.6+-0.000001|unit=h"},
                                           {"slope", "3.6+-0.0001|unit=h|over_s=600"},
                                           {"monotonic", "rising"},
                                           {"integral", "8000115.2+-0.001|unit=h"},
                                           {"settles", "1000000..1000029|28000"}};
    const Nanos step = 100 * NANOS_PER_MILLI, end = 8 * 3600 * NANOS_PER_SECOND;
    g_auto(PluginBench) bench = bench_start("[signal]");
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const PluginUse *use = bench_use_rule(&bench, rules[i][0], "v", rules[i][1]);
        ASSERT_TEXT(bench_faults(&bench), "");
        g_autoptr(Rule) rule = rule_open(use, NULL);
        RuleReading readings[2] = {0};
        rule_begin(rule, 0, readings, readings);
        size_t before = mallinfo2().uordblks;
        for (Nanos time = step; time < end; time += step)
            rule_sample(rule, time, &(RuleReading){value_real(1e6 + (double)time / 1e12), NULL, time, true, false});
        CU_ASSERT_EQUAL(mallinfo2().uordblks, before);
        ASSERT_TEXT(rule_end(rule, end) == RULE_TRUE ? "" : rule_reason(rule), "");
    }
}

SUITE(TEST(bands_include_their_bounds_exactly), TEST(holds_counts_packets_in_a_row),
      TEST(settles_needs_time_and_packets), TEST(sequence_wants_each_state_in_order),
      TEST(labels_go_to_satrun_to_be_checked), TEST(spread_names_the_extremes), TEST(slope_fits_a_line),
      TEST(monotonic_needs_movement), TEST(integral_covers_the_window_or_is_an_error),
      TEST(eight_hours_cost_no_memory_and_no_digits))
