/* The text of a Lua expression, as a rule and as a conversion. */
#include "plugin/convert.h"
#include "plugin/rule.h"

/* A Host keeps every use, but a new one costs a fork. */
enum { USES_OF_A_HOST = 1000 };

static Input *loaded, *current;

static Host *host_with_lua(Input *input)
{
    Host *host = host_new(input);
    host_load(host, NOWHERE, "lua", NULL);
    return host;
}

/* The fuzzer sees only the code that is loaded by now. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    Value value;
    loaded = input_new();
    PluginUse *use = host_use_conversion(host_with_lua(loaded), NOWHERE, "lua", "x");
    g_assert(use && plugin_convert(use, value_integer(1), &value, NULL));
    return 0;
}

static void try_rule(Host *host, const char *setting)
{
    static const char *const names[] = {"a"};
    /* There is a reading for every name that a formula can have. */
    static RuleReading readings[200];
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
        readings[i] = (RuleReading){.value = value_integer(i % 2 ? UINT64_MAX : i), .label = i % 3 == 2 ? "ON" : NULL};
    g_autoptr(Rule) rule =
        rule_open(host_use_rule(host, NOWHERE, "lua", (RuleSetup){setting, names, 1, names, 1}), NULL);
    if (rule) {
        g_assert(rule_begin(rule, 0, readings, readings) != RULE_FAULT);
        g_assert(rule_sample(rule, 1, readings + 1) != RULE_FAULT);
        g_assert(rule_reason(rule)[0]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *setting = g_utf8_make_valid((const char *)data, (gssize)size);
    g_autofree char *lower = g_ascii_strdown(setting, -1);
    /* A made-up path must not be read. */
    if (g_str_has_suffix(lower, ".lua"))
        return 0;
    static Host *host;
    static unsigned uses;
    if (uses++ % USES_OF_A_HOST == 0) {
        g_clear_pointer(&current, input_free);
        host = host_with_lua(current = input_new());
    }
    Value value;
    try_rule(host, setting);
    plugin_convert(host_use_conversion(host, NOWHERE, "lua", setting), value_integer(UINT64_MAX), &value, NULL);
    return 0;
}
