#include "support/adapter_bench.h"
#include "support/suite.h"

#include <dlfcn.h>
#include <unistd.h>

#define FAULTY TEST_PLUGIN("faulty")
#define AT(line) ((Place){"steps.csv", line})

typedef struct {
    Input *input;
    Host *host;
    char *messages;
} Load;

static Load load(const char *plugins, bool tolerant)
{
    Input *input = input_new();
    Host *host = host_new(input);
    if (tolerant)
        host_tolerate_crashes(host);
    host_load_list(host, adapter_bench_yaml(input, plugins));
    return (Load){input, host, NULL};
}

static void load_clear(Load *loaded)
{
    input_free(loaded->input);
    g_free(loaded->messages);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

static const char *verified(Load *loaded)
{
    host_verify(loaded->host);
    g_free(loaded->messages);
    return loaded->messages = input_messages(loaded->input);
}

static PluginUse *add_link(Load *loaded, unsigned line, const char *adapter, const char *options, const char *command,
                           const char *telemetry)
{
    return host_use_adapter(
        loaded->host, AT(line), adapter,
        (AdapterSetup){adapter_bench_yaml(loaded->input, options), command, telemetry, .stale_after = 1});
}

static void each_way_not_to_load_has_its_message(void)
{
    static const char *const cases[][2] = {
        {"[" TEST_PLUGIN("crash_at_load") "]", "crash_at_load.so crashed (SIGSEGV) while loading"},
        {"[" TEST_PLUGIN("exit_at_load") "]", "exit_at_load.so called exit(0) while loading"},
        {"[" TEST_PLUGIN("hang_at_load") "]", "hang_at_load.so hung (no answer in 10 s) while loading"},
        {"[" TEST_PLUGIN("no_entry") "]", "does not export satrun_plugin_entry"},
        {"[" TEST_PLUGIN("refuses") "]", "refuses this satrun's plugin ABI 1."},
        {"[" TEST_PLUGIN("next_major") "]", "next_major.so was built for plugin ABI 2.2, but this satrun has 1."},
        {"[" TEST_PLUGIN("next_minor") "]", "was built for plugin ABI 1.3"},
        {"[" TEST_PLUGIN("small_struct") "]", "struct_size that is too small"},
        {"[" TEST_PLUGIN("no_function") "]", "a function that transform 'hollow' must have"},
        {"[" SOURCE_DIR "/LICENSE]", "LICENSE cannot be loaded: invalid ELF header"},
        {"[./absent.so]", "there is no file"},
        {"[frame50]", "did you mean 'frame500'?"},
        {"[" FAULTY ", " TEST_PLUGIN("frozen") "]", "rule 'faulty' is offered by both"},
        {"[{name: frame500, options: {satellite: 1}}]", "takes no options"},
        {"[{name: " FAULTY ", options: {fault: bad}}]", "wanted FAULT in PLACE"},
        {"[{name: " FAULTY ", options: {fault: abort in open}}]", "crashed (SIGABRT)"},
        {"[{name: frame500, options: 5}]", "options: wanted a mapping"},
        {"frame500", "plugins"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Load) loaded = load(cases[i][0], false);
        ASSERT_CONTAINS(verified(&loaded), cases[i][1]);
        ASSERT_CONTAINS(loaded.messages, "test.yaml:1: ");
        CU_ASSERT(input_fault_count(loaded.input) > 0);
    }
}

static void traits_are_learnt_without_loading_the_plugin(void)
{
    g_auto(Load) loaded = load("[frame500, " FAULTY ", frame500]", false);
    RuleSetup setup = {"more in traits", (const char *[]){"volts"}, 1, NULL, 0};
    PluginUse *rule = host_use_rule(loaded.host, AT(1), "Faulty", setup);
    PluginUse *link = add_link(&loaded, 2, "frame500", "satellite: 010", "tcp://a", NULL);
    CU_ASSERT(rule == host_use_rule(loaded.host, AT(3), "Faulty", setup));
    ASSERT_TEXT(verified(&loaded), "");
    const PluginTraits *traits = plugin_use_traits(rule);
    CU_ASSERT_FATAL(traits->verified && traits->decides_at_end && !traits->needs_baseline && traits->input_count == 2);
    ASSERT_TEXT(traits->inputs[1], "spare");
    ASSERT_TEXT(traits->labels[1], "OFF");
    traits = plugin_use_traits(link);
    CU_ASSERT(traits->replies && traits->has_front_end && traits->identity == 10 && traits->max_id == 0xFFFF);
    CU_ASSERT_EQUAL(host_plugins(loaded.host)->len, 2);
    CU_ASSERT_PTR_NULL(dlopen(FAULTY, RTLD_NOW | RTLD_NOLOAD));
}

static void unknown_names_get_hints(void)
{
    g_auto(Load) loaded = load("[" FAULTY "]", false);
    host_set_builtins(loaded.host, PLUGIN_CONVERSION, (const char *[]){"table", NULL});
    CU_ASSERT_PTR_NULL(host_use_transform(loaded.host, AT(1), "falty", ""));
    CU_ASSERT_PTR_NULL(host_use_conversion(loaded.host, AT(2), "tabel", ""));
    CU_ASSERT_PTR_NULL(add_link(&loaded, 3, "cfs", "{}", NULL, NULL));
    ASSERT_TEXT(verified(&loaded), "steps.csv:1: unknown transform 'falty'; did you mean 'faulty'?\n"
                                   "steps.csv:2: unknown conversion 'tabel'; did you mean 'table'?\n"
                                   "steps.csv:3: unknown adapter 'cfs'; add 'cfs' to the campaign's plugins\n");
}

static void refusals_come_at_every_place_and_spare_secrets(void)
{
    g_auto(Load) loaded = load("[frame500, " FAULTY "]", false);
    host_use_transform(loaded.host, AT(1), "faulty", "secret");
    host_use_transform(loaded.host, AT(2), "faulty", "secret");
    add_link(&loaded, 3, "frame500", "satellite: 1\nsatelite: 2", "tcp://a", NULL);
    add_link(&loaded, 4, "frame500", "\n\nsatellite: 65536", "tcp://a", NULL);
    verified(&loaded);
    host_use_transform(loaded.host, AT(5), "faulty", "secret");
    ASSERT_CONTAINS(verified(&loaded),
                    "steps.csv:1: transform 'faulty': wanted FAULT in PLACE (plugin faulty.so)\nsteps.csv:2: ");
    ASSERT_CONTAINS(loaded.messages, "steps.csv:5: ");
    ASSERT_CONTAINS(loaded.messages, ".yaml:2: adapter 'frame500': unknown option 'satelite'; known: satellite");
    ASSERT_CONTAINS(loaded.messages, ".yaml:3: adapter 'frame500': option satellite '65536'");
    CU_ASSERT_PTR_NULL(strstr(loaded.messages, "secret"));
}

static void links_share_a_socket_only_if_they_are_told_apart(void)
{
    g_auto(Load) loaded = load("[frame500, ccsds, " FAULTY "]", false);
    add_link(&loaded, 1, "frame500", "satellite: 1", "tcp://a", "udp://p");
    add_link(&loaded, 2, "frame500", "satellite: 1", "tcp://b", "udp://q");
    add_link(&loaded, 3, "frame500", "satellite: 2", "tcp://c", "udp://p");
    add_link(&loaded, 4, "ccsds", "{}", "tcp://d", "tcp://d");
    ASSERT_TEXT(verified(&loaded), "");
    add_link(&loaded, 5, "frame500", "satellite: 3", "tcp://e", "udp://r");
    add_link(&loaded, 6, "frame500", "satellite: 3", "tcp://f", "udp://r");
    add_link(&loaded, 7, "ccsds", "{}", NULL, "udp://s");
    add_link(&loaded, 8, "ccsds", "{}", NULL, "udp://s");
    add_link(&loaded, 9, "ccsds", "{}", NULL, "udp://p");
    add_link(&loaded, 10, "faulty", "fault: datagrams in traits", "tcp://g", NULL);
    ASSERT_CONTAINS(verified(&loaded),
                    "steps.csv:6: adapter 'frame500': another link on the same socket is satellite 3 too");
    ASSERT_CONTAINS(loaded.messages,
                    "steps.csv:8: adapter 'ccsds' does not tell satellites apart, so this link cannot share udp://s");
    ASSERT_CONTAINS(loaded.messages,
                    "steps.csv:9: adapter 'ccsds' cannot share udp://p with adapter 'frame500' on line 1");
    ASSERT_CONTAINS(loaded.messages, "steps.csv:10: adapter 'faulty' cannot find the ends of its frames in a stream");
    CU_ASSERT_EQUAL(input_fault_count(loaded.input), 4);
}

static void a_tolerated_crash_costs_only_its_uses(void)
{
    g_auto(Load) loaded = load("[" TEST_PLUGIN("exit_at_load") ", " FAULTY "]", true);
    PluginUse *missing = host_use_conversion(loaded.host, AT(1), "acme", "");
    PluginUse *crashing = add_link(&loaded, 2, "faulty", "fault: abort in open", "tcp://a", NULL);
    PluginUse *closing = host_use_transform(loaded.host, AT(3), "faulty", "exit in close");
    PluginUse *healthy = add_link(&loaded, 4, "faulty", "{}", "tcp://b", NULL);
    ASSERT_CONTAINS(verified(&loaded), "warning");
    CU_ASSERT_EQUAL(input_fault_count(loaded.input), 0);
    ASSERT_CONTAINS(plugin_use_failure(missing), "exit_at_load.so called exit(0)");
    ASSERT_CONTAINS(plugin_use_failure(crashing), "faulty.so crashed (SIGABRT) while opening adapter 'faulty'");
    ASSERT_CONTAINS(plugin_use_failure(closing), "called exit(0)");
    CU_ASSERT(!plugin_use_failure(healthy) && plugin_use_traits(healthy)->verified);
    g_autoptr(GError) error = NULL;
    CU_ASSERT_FATAL(!adapter_open(crashing, SATRUN_GROUND, &(AdapterEvents){0}, NULL, &error));
    ASSERT_CONTAINS(error->message, "SIGABRT");
}

static void only_absolute_folders_are_searched(void)
{
    g_autofree char *before = g_get_current_dir();
    CU_ASSERT_FATAL(chdir(BUILD_DIR "/tests/plugins") == 0);
    g_setenv("SATRUN_PLUGIN_PATH", ".::../plugins", TRUE);
    g_auto(Load) relative = load("[faulty]", false);
    g_setenv("SATRUN_PLUGIN_PATH", "/nowhere:" BUILD_DIR "/tests/plugins", TRUE);
    g_auto(Load) absolute = load("[faulty]", false);
    g_unsetenv("SATRUN_PLUGIN_PATH");
    CU_ASSERT(chdir(before) == 0);
    ASSERT_CONTAINS(verified(&relative), "not installed");
    ASSERT_TEXT(verified(&absolute), "");
}

SUITE(TEST(each_way_not_to_load_has_its_message), TEST(traits_are_learnt_without_loading_the_plugin),
      TEST(unknown_names_get_hints), TEST(refusals_come_at_every_place_and_spare_secrets),
      TEST(links_share_a_socket_only_if_they_are_told_apart), TEST(a_tolerated_crash_costs_only_its_uses),
      TEST(only_absolute_folders_are_searched))
