#include "conformance/listing.h"

#include "input/exit_status.h"
#include "input/text.h"
#include "plugin/host.h"

#include <stdio.h>

static void print_lines(const char *lead, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = text_safe(*line);
        if (safe[0])
            printf("%s%s\n", lead, safe);
    }
}

int listing_print(void)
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
                g_strdup_printf("%s %s: %s", PLUGIN_KIND_NAMES[offer->kind], offer->name, _(offer->summary));
            print_lines("  ", line);
            print_lines("      ", offer->usage);
        }
        status = plugin->failure ? EXIT_FAILED : status;
    }
    return status;
}
