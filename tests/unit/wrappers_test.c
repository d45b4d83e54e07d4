/* The wrappers around plugins. They run on the plugin that was built on frozen headers, so they prove the ABI too. */
#include "plugin/active_plugin.h"
#include "plugin/convert.h"
#include "plugin/rule.h"
#include "support/adapter_bench.h"
#include "support/suite.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FROZEN TEST_PLUGIN("frozen")
#define PACKET LITERAL("\x01\x10\x01\x00\x01\xAA")

static Host *host_with_plugin(Input *input)
{
    Host *host = host_new(input);
    host_load(host, NOWHERE, FROZEN, NULL);
    return host;
}

static Rule *open_rule(Input *input, const char *setting)
{
    RuleSetup setup = {setting, (const char *[]){"volts"}, 1, (const char *[]){"step"}, 1};
    return rule_open(host_use_rule(host_with_plugin(input), NOWHERE, "faulty", setup), NULL);
}

static const RuleReading *reading(Wide number)
{
    static RuleReading readings[2];
    readings[0] = (RuleReading){.value = value_integer(number), .fresh = true};
    return readings;
}

static const RuleReading STEP = {.value = {.kind = VALUE_INTEGER, .integer = 5}};

static void an_adapter_logs_in_and_keeps_alive(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open(FROZEN, SATRUN_GROUND, "[fault: log in connected]");
    CU_ASSERT(adapter_connected(bench.adapter, COMMAND_CHANNEL, true, 0, NULL));
    ASSERT_TEXT(adapter_bench_events(&bench), "send 0: 04 00 00 00 00;");
    CU_ASSERT(!adapter_ready(bench.adapter, COMMAND_CHANNEL));
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, LITERAL("\x05\0\0\0\0\x03")), "ready;");
    CU_ASSERT(adapter_ready(bench.adapter, COMMAND_CHANNEL) && adapter_next_tick(bench.adapter) == NANOS_PER_SECOND);
    CU_ASSERT(adapter_tick(bench.adapter, NANOS_PER_SECOND, NULL));
    ASSERT_TEXT(adapter_bench_events(&bench), "send 0: 06 00 00 00 00;");
    CU_ASSERT(adapter_connected(bench.adapter, COMMAND_CHANNEL, false, NANOS_PER_SECOND, NULL));
    CU_ASSERT(!adapter_ready(bench.adapter, COMMAND_CHANNEL) && adapter_leftover(bench.adapter, COMMAND_CHANNEL) == 0);
}

static void a_frame_has_the_time_of_its_first_byte(void)
{
    g_auto(AdapterBench) bench = adapter_bench_open(FROZEN, SATRUN_GROUND, "[{}]");
    adapter_bench_stream(&bench, TELEMETRY_CHANNEL, LITERAL("\x01\x10\x01\x00\x14"));
    for (int i = 1; i < 20; i++) {
        bench.now += NANOS_PER_MILLI;
        ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, LITERAL("x")), "");
    }
    bench.now += NANOS_PER_MILLI;
    ASSERT_TEXT(adapter_bench_stream(&bench, TELEMETRY_CHANNEL, LITERAL("x\x01\x11\x02\x00\x00")),
                "T0 id=16 seq=1 size=20 t=0;T0 id=17 seq=2 size=0 t=20;");
    ASSERT_TEXT(adapter_bench_stream(&bench, COMMAND_CHANNEL, PACKET), "");
}

static void an_adapters_nonsense_is_a_lasting_fault(void)
{
    static const char *const cases[][2] = {
        {"stranger in receive", "for a satellite that it was not given"},
        {"future in receive", "a time at which nothing came"},
        {"nonsense in receive", "consumed more bytes than it was given"},
        {"bad_status in receive", "returned an unknown status"},
        {"fail_silently in receive", "failed without a reason"},
        {"fail in connected", "failing on purpose (plugin frozen.so)"},
        {"nonsense in tick", "not in the future"},
        {"nonsense in encode", "no bytes at all"},
        {"send in encode", "used a link outside"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *links = g_strdup_printf("[fault: %s]", cases[i][0]);
        g_auto(AdapterBench) bench = adapter_bench_open(FROZEN, SATRUN_GROUND, links);
        adapter_connected(bench.adapter, TELEMETRY_CHANNEL, true, 0, NULL);
        adapter_bench_encode(&bench, 1, LITERAL(""));
        ASSERT_CONTAINS(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, PACKET), cases[i][1]);
        CU_ASSERT(adapter_broken(bench.adapter));
        CU_ASSERT(g_str_has_prefix(adapter_bench_datagram(&bench, TELEMETRY_CHANNEL, PACKET), "FAULT"));
        CU_ASSERT(g_str_has_prefix(adapter_bench_encode(&bench, 1, LITERAL("")), "FAULT"));
    }
}

static void a_rule_sees_baseline_arguments_and_gaps(void)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(Rule) rule = open_rule(input, "");
    CU_ASSERT_EQUAL(rule_begin(rule, 0, reading(10), &STEP), RULE_FALSE);
    CU_ASSERT_EQUAL(rule_sample(rule, 1, reading(14)), RULE_FALSE);
    CU_ASSERT_EQUAL(rule_sample(rule, 2, reading(15)), RULE_TRUE);
    CU_ASSERT_EQUAL(rule_end(rule, 3), RULE_TRUE);
    ASSERT_TEXT(rule_reason(rule), "from 10 to 15");
    CU_ASSERT_EQUAL(rule_begin(rule, 4, reading(UINT64_MAX), &STEP), RULE_FALSE);
    ASSERT_CONTAINS(rule_reason(rule), "from 1.84467e+19");
    CU_ASSERT_EQUAL(rule_gap(rule, 5), RULE_CANNOT_JUDGE);
}

static void a_rule_never_passes_early_or_by_nonsense(void)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(Rule) late = open_rule(input, "more in traits");
    rule_begin(late, 0, reading(0), &STEP);
    CU_ASSERT_EQUAL(rule_sample(late, 1, reading(9)), RULE_UNDECIDED);
    CU_ASSERT_EQUAL(rule_end(late, 2), RULE_TRUE);
    static const char *const settings[] = {"nonsense in sample", "fail in sample", "bad_status in sample"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(Rule) rule = open_rule(input, settings[i]);
        rule_begin(rule, 0, reading(0), &STEP);
        CU_ASSERT_EQUAL(rule_sample(rule, 1, reading(9)), RULE_FAULT);
        CU_ASSERT_EQUAL(rule_end(rule, 2), RULE_FAULT);
        ASSERT_CONTAINS(rule_reason(rule), "frozen.so");
    }
}

static void a_converted_value_is_the_decimal_that_was_meant(void)
{
    g_autoptr(Input) input = input_new();
    PluginUse *use = host_use_conversion(host_with_plugin(input), NOWHERE, "faulty", "");
    Value value, raw;
    for (int number = -5000; number < 5000; number++) {
        CU_ASSERT(plugin_convert(use, value_integer(number), &value, NULL) &&
                  value_same(value, value_decimal(number, -2)));
        CU_ASSERT(plugin_invert(use, value, &raw, NULL) && value_same(raw, value_integer(number)));
    }
    CU_ASSERT(plugin_convert(use, value_real(G_PI), &value, NULL) && value.real == G_PI * 0.01);
    CU_ASSERT(plugin_invert_isolated(use, value_real(3.3), &raw, NULL) && value_same(raw, value_integer(330)));
}

static void conversions_and_transforms_name_their_faults(void)
{
    g_autoptr(Input) input = input_new();
    Host *host = host_with_plugin(input);
    g_autoptr(GByteArray) data = g_byte_array_append(g_byte_array_new(), (const uint8_t *)"ab", 2);
    GError *errors[3] = {0};
    Value value;
    CU_ASSERT(plugin_transform(host_use_transform(host, NOWHERE, "faulty", ""), 'c', data, NULL));
    CU_ASSERT_FATAL(
        !plugin_transform(host_use_transform(host, NOWHERE, "faulty", "nonsense in apply"), 1, data, &errors[0]));
    CU_ASSERT(data->len == 3 && memcmp(data->data, "abc", 3) == 0);
    CU_ASSERT_FATAL(!plugin_convert(host_use_conversion(host, NOWHERE, "faulty", "nonsense in convert"),
                                    value_integer(1), &value, &errors[1]));
    CU_ASSERT_FATAL(!plugin_invert_isolated(host_use_conversion(host, NOWHERE, "faulty", "abort in invert"),
                                            value_integer(1), &value, &errors[2]));
    const char *const wanted[] = {"frozen.so emitted bytes of an impossible size",
                                  "frozen.so gave a result that is no number", "frozen.so crashed (SIGABRT)"};
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
        ASSERT_CONTAINS(errors[i]->message, wanted[i]);
        g_error_free(errors[i]);
    }
}

/* Converts a value in a child, and says how that ended. */
static char *convert_in_child(Host *host, const char *setting, ActivePlugin *slot)
{
    PluginUse *use = host_use_conversion(host, NOWHERE, "faulty", setting);
    int status = 0;
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        if (slot)
            active_plugin_place(slot);
        else
            active_plugin_guard_process(host);
        plugin_convert(use, value_integer(1), &(Value){0}, NULL);
        _exit(7);
    }
    waitpid(pid, &status, 0);
    return active_plugin_describe_end(status);
}

static void the_plugin_is_known_after_its_process_has_ended(void)
{
    g_autoptr(Input) input = input_new();
    Host *host = host_with_plugin(input);
    ActivePlugin *slot = mmap(NULL, sizeof *slot, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_autofree char *well = convert_in_child(host, "", slot);
    CU_ASSERT_PTR_NULL(active_plugin_plugin(host, slot));
    g_autofree char *crashed = convert_in_child(host, "abort in convert", slot);
    CU_ASSERT(active_plugin_plugin(host, slot) == host_plugins(host)->pdata[0]);
    g_autofree char *guarded = convert_in_child(host, "exit in convert", NULL);
    ASSERT_TEXT(well, "called exit(7)");
    ASSERT_TEXT(crashed, "crashed (SIGABRT)");
    ASSERT_TEXT(guarded, "called exit(1)");
    munmap(slot, sizeof *slot);
}

SUITE(TEST(an_adapter_logs_in_and_keeps_alive), TEST(a_frame_has_the_time_of_its_first_byte),
      TEST(an_adapters_nonsense_is_a_lasting_fault), TEST(a_rule_sees_baseline_arguments_and_gaps),
      TEST(a_rule_never_passes_early_or_by_nonsense), TEST(a_converted_value_is_the_decimal_that_was_meant),
      TEST(conversions_and_transforms_name_their_faults), TEST(the_plugin_is_known_after_its_process_has_ended))
