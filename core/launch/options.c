#include "launch/options.h"

#include "record/progress.h"

#include <stdlib.h>

void launch_options_clear(LaunchOptions *options)
{
    g_free(options->out);
    g_strfreev(options->only);
    g_strfreev(options->allow);
    g_free(options->failed);
    g_free(options->encoding);
    g_strfreev(options->rows);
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
    add_words(words, "--rows=", options->rows);
    add_words(words, "--encoding=", (char *[]){options->encoding, NULL});
    if (options->learn)
        g_ptr_array_add(words, g_strdup("--learn"));
    if (options->record)
        g_ptr_array_add(words, g_strdup("--record"));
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

    const GOptionEntry entries[] = {
        RUN_OPTION_ENTRIES(options), {"rows", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->rows, NULL, NULL}, {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse_strv(context, &all, error);
}

static char *rows_text(GHashTable *rows, const char *satellite)
{
    GString *text = g_string_new(NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows);
    for (void *row; g_hash_table_iter_next(&each, &row, NULL);)
        g_string_append_printf(text, "%s%d", text->len ? "," : "", GPOINTER_TO_INT(row));
    g_string_append_printf(text, ":%s", satellite);
    return g_string_free(text, false);
}

bool launch_options_choose_failed(LaunchOptions *options, Record *earlier, GError **error)
{
    g_autoptr(RunProgress) standing = run_progress_read(earlier, error);
    if (!standing)
        return false;
    const RecordedSatellite *satellites = record_facts(earlier)->satellites;
    for (char **id = options->only; id && *id; id++)
        if (record_find_satellite(earlier, *id) == NO_SATELLITE)
            return fail(error, "the run in %s has no satellite '%s'", options->failed, *id);
    for (size_t i = 0; i < standing->satellite_count; i++)
        if (!standing->satellites[i].finished)
            return fail(error, "the run in %s has not finished, so it does not say what is left: see 'satrun resume'",
                        options->failed);

    GPtrArray *only = g_ptr_array_new(), *rows = g_ptr_array_new();
    for (size_t i = 0; i < standing->satellite_count; i++) {
        GHashTable *failed = standing->satellites[i].failed_rows;
        if (g_hash_table_size(failed) == 0 ||
            (options->only && !g_strv_contains((const char *const *)options->only, satellites[i].id)))
            continue;
        g_ptr_array_add(only, g_strdup(satellites[i].id));
        g_ptr_array_add(rows, rows_text(failed, satellites[i].id));
    }
    g_strfreev(options->only);
    options->only = finish_words(only);
    options->rows = finish_words(rows);
    return true;
}

GPtrArray *launch_options_rows(const LaunchOptions *options, const Campaign *campaign)
{
    if (!options->rows)
        return NULL;
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        g_ptr_array_add(sets, g_hash_table_new(NULL, NULL));
    for (char **text = options->rows; *text; text++) {
        char *colon = strchr(*text, ':');
        const Satellite *satellite = colon ? campaign_find(campaign, colon + 1) : NULL;
        for (char *at = *text; satellite && at < colon; at++)
            g_hash_table_add(sets->pdata[satellite->index], GINT_TO_POINTER((int)strtol(at, &at, 10)));
    }
    return sets;
}
