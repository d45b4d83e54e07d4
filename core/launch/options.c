#include "launch/options.h"

void launch_options_clear(LaunchOptions *options)
{
    g_free(options->out);
    g_strfreev(options->only);
    g_strfreev(options->allow);
    g_free(options->failed);
    g_free(options->encoding);
    g_free(options->phase);
    g_strfreev(options->cases);
    g_strfreev(options->settings);
    g_strfreev(options->repeats);
    console_options_clear(&options->consoles);
}

static void add_words(GPtrArray *words, const char *prefix, char *const *values)
{
    for (; values && *values; values++)
        g_ptr_array_add(words, g_strconcat(prefix, *values, NULL));
}

static char **finish_words(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

char **launch_options_save(const LaunchOptions *options)
{
    GPtrArray *words = g_ptr_array_new();
    add_words(words, "--only=", options->only);
    add_words(words, "--allow=", options->allow);
    add_words(words, "--case=", options->cases);
    add_words(words, "--set=", options->settings);
    add_words(words, "--repeat=", options->repeats);
    add_words(words, "--encoding=", (char *[]){options->encoding, NULL});
    if (options->learn)
        g_ptr_array_add(words, g_strdup("--learn"));
    if (options->record)
        g_ptr_array_add(words, g_strdup("--record"));
    if (options->traffic_mb)
        g_ptr_array_add(words, g_strdup_printf("--traffic-mb=%d", options->traffic_mb));
    if (options->most_failures)
        g_ptr_array_add(words, g_strdup_printf("--max-failures=%d", options->most_failures));
    return finish_words(words);
}

bool launch_options_restore(LaunchOptions *options, const char *const *words, GError **error)
{
    GPtrArray *arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, g_strdup("satrun"));
    add_words(arguments, "", (char *const *)words);
    add_words(arguments, "--allow=", options->allow);
    g_clear_pointer(&options->allow, g_strfreev);
    g_auto(GStrv) all = finish_words(arguments);

    g_auto(GStrv) rows = NULL;
    const GOptionEntry entries[] = {RUN_OPTION_ENTRIES(options),
                                    {"repeat", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->repeats, NULL, NULL},
                                    {"rows", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rows, NULL, NULL},
                                    {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    bool parsed = g_option_context_parse_strv(context, &all, error);
    /* Format 1 records may list single rows that --failed chose. It is not safe to go on with those. */
    options->only_cleanup |= rows != NULL;
    return parsed;
}
