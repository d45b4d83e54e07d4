#include "cli/cli.h"
#include "conformance/conformance.h"
#include "conformance/templates.h"
#include "input/text.h"
#include "plugin/paths.h"

static int plugin_new(const char *kind_name, const char *name)
{
    PluginKind kind = 0;
    while (kind < PLUGIN_KINDS && strcmp(PLUGIN_KIND_NAMES[kind], kind_name) != 0)
        kind++;
    if (kind == PLUGIN_KINDS)
        return cli_fail(EXIT_REFUSED, "a plugin is an adapter, rule, conversion or transform, not '%s'", kind_name);
    g_autoptr(GError) error = NULL;
    if (!scaffold_write(kind, name, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    g_autofree char *prefix = paths_prefix();
    g_autofree char *quoted = g_shell_quote(prefix);
    printf("Wrote the folder %s. To build and test it:\n\n"
           "  cmake -S %s -B %s/build -DCMAKE_PREFIX_PATH=%s\n"
           "  cmake --build %s/build\n"
           "  ctest --test-dir %s/build --output-on-failure\n\n"
           "Then add ./%s/build/%s.so to a campaign's plugins.\n",
           name, name, name, quoted, name, name, name, name);
    return EXIT_CLEAN;
}

static void print_lines(const char *lead, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = text_safe(*line);
        if (safe[0])
            printf("%s%s\n", lead, safe);
    }
}

static int plugin_list(void)
{
    g_autoptr(Input) input = input_new();
    const GPtrArray *plugins = host_installed(host_new(input));
    int status = EXIT_CLEAN;
    printf("Plugin ABI %d.%d\n", SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR);
    for (size_t i = 0; i < plugins->len; i++) {
        const PluginInfo *plugin = plugins->pdata[i];
        g_autofree char *title = plugin->failure
                                     ? g_strconcat("BROKEN: ", plugin->failure, NULL)
                                     : g_strdup_printf("%s %s (%s)", plugin->name, plugin->version, plugin->path);
        putchar('\n');
        print_lines("", title);
        print_lines("  option ", plugin->usage);
        for (size_t k = 0; k < plugin->offer_count; k++) {
            const PluginOffer *offer = &plugin->offers[k];
            g_autofree char *line =
                g_strdup_printf("%s %s: %s", PLUGIN_KIND_NAMES[offer->kind], offer->name, offer->summary);
            print_lines("  ", line);
            print_lines("      ", offer->usage);
        }
        status = plugin->failure ? EXIT_FAILED : status;
    }
    return status;
}

static int plugin_main(const Subcommand *self, char ***arguments)
{
    static const int statuses[] = {
        [CONFORMS] = EXIT_CLEAN, [DOES_NOT_CONFORM] = EXIT_FAILED, [CANNOT_BE_TESTED] = EXIT_REFUSED};
    g_autofree char *options = NULL;
    g_auto(GStrv) examples = NULL;
    const GOptionEntry entries[] = {
        {"options", 0, 0, G_OPTION_ARG_FILENAME, &options, "For test: the plugin's own options", "YAML"},
        {"example", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &examples,
         "For test: the setting or link options to try NAME with", "NAME=TEXT"},
        {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    char **words = *arguments + 1;
    unsigned count = g_strv_length(words);
    if (strcmp(words[0], "test") == 0 && count == 2)
        return statuses[conformance_test((ConformanceRequest){words[1], options, (const char *const *)examples},
                                         stdout)];
    if (options || examples)
        return cli_fail(EXIT_REFUSED, "--options and --example go with 'satrun plugin test FILE.so'");
    if (strcmp(words[0], "new") == 0 && count == 3)
        return plugin_new(words[1], words[2]);
    if (strcmp(words[0], "list") == 0 && count == 1)
        return plugin_list();
    return cli_fail(EXIT_REFUSED, "usage: satrun plugin %s", self->operands);
}

const Subcommand plugin_subcommand = {
    .name = "plugin",
    .operands = "list | new adapter|rule|conversion|transform NAME | test FILE.so",
    .summary = "List the installed plugins, start a new one, or check that one conforms",
    .examples = "  satrun plugin list\n"
                "  satrun plugin new adapter acme\n"
                "  satrun plugin test acme/build/acme.so\n"
                "  satrun plugin test frame500 --example 'frame500=satellite: 7'\n",
    .least_operands = 1,
    .most_operands = 3,
    .main = plugin_main,
};
