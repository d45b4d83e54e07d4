#include "support/plugin_bench.h"

#include "support/suite.h"

#include <math.h>

static const char *const ARGUMENT_NAMES[] = {"level", "mode"};

PluginBench bench_start(const char *plugins)
{
    PluginBench bench = {.input = input_new(), .place = {scratch_path("bench.csv"), 1}};
    bench.host = host_new(bench.input);
    const char *path = scratch_path("bench.yaml");
    input_supply(bench.input, path, (Bytes){(const uint8_t *)plugins, strlen(plugins)});
    host_load_list(bench.host, node_load(bench.input, NOWHERE, path));
    return bench;
}

void bench_clear(PluginBench *bench)
{
    g_clear_pointer(&bench->input, input_free);
}

static const char *keep(PluginBench *bench, char *text)
{
    return input_own(bench->input, text, g_free);
}

const char *bench_faults(PluginBench *bench)
{
    host_verify(bench->host);
    return keep(bench, input_messages(bench->input));
}

Bytes bench_bytes(PluginBench *bench, const char *hex)
{
    uint8_t *bytes = input_own(bench->input, g_malloc(strlen(hex) + 1), g_free);
    size_t size = 0;
    for (hex += strspn(hex, " "); *hex; hex += 2 + strspn(hex + 2, " "))
        bytes[size++] = g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]);
    return (Bytes){bytes, size};
}

const char *bench_hex(PluginBench *bench, Bytes bytes)
{
    return keep(bench, value_to_text(value_bytes(bytes)));
}

const char *bench_transform(PluginBench *bench, const char *name, const char *setting, bool undo, const char *hex)
{
    PluginUse *use = host_use_transform(bench->host, bench->place, name, setting);
    const char *faults = bench_faults(bench);
    if (*faults)
        return faults;
    Bytes bytes = bench_bytes(bench, hex);
    g_autoptr(GByteArray) data = g_byte_array_append(g_byte_array_new(), bytes.data, bytes.size);
    g_autoptr(GError) error = NULL;
    if (!(undo ? plugin_untransform : plugin_transform)(use, 1, data, &error))
        return input_keep(bench->input, error->message);
    return bench_hex(bench, (Bytes){data->data, data->len});
}

PluginUse *bench_use_rule(PluginBench *bench, const char *name, const char *parameters, const char *setting)
{
    g_auto(GStrv) inputs = g_strsplit(parameters, "|", -1);
    return host_use_rule(bench->host, bench->place, name,
                         (RuleSetup){setting, (const char *const *)inputs, g_strv_length(inputs), ARGUMENT_NAMES,
                                     G_N_ELEMENTS(ARGUMENT_NAMES)});
}

/* Cuts up `text`, which the reading then borrows. */
static RuleReading read_value(char *text, Nanos time)
{
    RuleReading reading = {.time = time, .fresh = true};
    char *equals = strchr(text, '=');
    if (equals) {
        *equals = '\0';
        reading.label = text;
        text = equals + 1;
    }
    if (strcmp(text, "nan") == 0)
        reading.value = value_real(NAN);
    else if (strcmp(text, "-") != 0 && !value_parse(text, &reading.value))
        reading.value = value_text(text, strlen(text));
    return reading;
}

static RuleVerdict feed_event(Rule *rule, const char *event, bool first, Nanos time)
{
    const RuleReading arguments[] = {{.value = value_integer(20)}, {.value = value_integer(1), .label = "ON"}};
    RuleReading readings[8] = {0};
    if (strcmp(event, "gap") == 0)
        return rule_gap(rule, time);
    if (strcmp(event, "end") == 0)
        return rule_end(rule, time);
    g_auto(GStrv) values = g_strsplit(event, ",", G_N_ELEMENTS(readings));
    for (size_t i = 0; values[i]; i++)
        readings[i] = read_value(values[i], time);
    return first ? rule_begin(rule, time, readings, arguments) : rule_sample(rule, time, readings);
}

static void check_window(Rule *rule, const RuleCase *test, Nanos start)
{
    static const char letters[] = {[RULE_UNDECIDED] = 'U',    [RULE_FALSE] = 'F',        [RULE_TRUE] = 'T',
                                   [RULE_CANNOT_JUDGE] = 'C', [RULE_NOT_A_NUMBER] = 'N', [RULE_FAULT] = '!'};
    g_auto(GStrv) events = g_strsplit(test->events, " ", -1);
    g_autoptr(GString) seen = g_string_new(NULL);
    g_string_printf(seen, "%s on %s: ", test->setting, test->events);
    g_autofree char *wanted = g_strconcat(seen->str, test->verdicts, NULL);
    double seconds = -1;
    for (size_t i = 0; events[i]; i++) {
        char *at = strchr(events[i], '@');
        seconds = at ? g_ascii_strtod(at + 1, NULL) : seconds + 1;
        if (at)
            *at = '\0';
        g_string_append_c(seen, letters[feed_event(rule, events[i], i == 0, start + llround(seconds * 1e9))]);
    }
    ASSERT_TEXT(seen->str, wanted);
    if (test->reason)
        ASSERT_CONTAINS(rule_reason(rule), test->reason);
}

void bench_check_rule(const char *plugin, const char *name, const RuleCase *cases, size_t count)
{
    g_autofree char *list = g_strdup_printf("[%s]", plugin);
    for (const RuleCase *test = cases; test < cases + count; test++) {
        g_auto(PluginBench) bench = bench_start(list);
        const PluginUse *use = bench_use_rule(&bench, name, test->parameters, test->setting);
        const char *faults = bench_faults(&bench);
        if (!test->verdicts) {
            ASSERT_CONTAINS(faults, test->reason);
            continue;
        }
        ASSERT_TEXT(faults, "");
        g_autoptr(Rule) rule = *faults ? NULL : rule_open(use, NULL);
        CU_ASSERT_PTR_NOT_NULL(rule);
        for (int window = 1; rule && window <= 2; window++)
            check_window(rule, test, window * 1000000 * NANOS_PER_SECOND);
    }
}
