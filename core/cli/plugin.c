#include "cli/cli.h"
#include "conformance/conformance.h"
#include "conformance/listing.h"
#include "conformance/templates.h"

static int plugin_main(const Subcommand *self, char ***arguments)
{
    static const int statuses[] = {
        [CONFORMS] = EXIT_CLEAN, [DOES_NOT_CONFORM] = EXIT_FAILED, [CANNOT_BE_TESTED] = EXIT_REFUSED};
    g_autofree char *options = NULL;
    g_auto(GStrv) examples = NULL;
    const GOptionEntry entries[] = {
        {"options", 0, 0, G_OPTION_ARG_FILENAME, &options, N_("For test: the plugin's own options"), "YAML"},
        {"example", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &examples,
         N_("For test: the setting or link options to try NAME with"), "NAME=TEXT"},
        {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    char **words = *arguments + 1;
    unsigned count = g_strv_length(words);
    if (strcmp(words[0], "test") == 0 && count == 2)
        return statuses[conformance_test((ConformanceRequest){words[1], options, (const char *const *)examples},
                                         stdout)];
    if (options || examples)
        return print_error(EXIT_REFUSED, "--options and --example go with 'satrun plugin test FILE.so'");
    if (strcmp(words[0], "new") == 0 && count == 3)
        return templates_write(words[1], words[2]);
    if (strcmp(words[0], "list") == 0 && count == 1)
        return listing_print();
    return print_error(EXIT_REFUSED, "usage: satrun plugin %s", self->operands);
}

const Subcommand plugin_subcommand = {
    .name = "plugin",
    .operands = "list | new adapter|layer|rule|conversion|transform NAME | test FILE.so",
    .summary = N_("List the installed plugins, start a new one, or check that one conforms"),
    .examples = "  satrun plugin list\n"
                "  satrun plugin new adapter acme\n"
                "  satrun plugin test acme/build/acme.so\n"
                "  satrun plugin test frame500 --example 'frame500=satellite: 7'\n",
    .least_operands = 1,
    .most_operands = 3,
    .main = plugin_main,
};
