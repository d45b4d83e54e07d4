/* A target's target.txt may say which of its files count, and in what order. */
#include "import/cosmos/cosmos.h"

char *cosmos_target_of(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const char *home = g_strrstr(whole, "/cmd_tlm/");
    return home ? g_strndup(whole, home - whole) : NULL;
}

/* Moves the files that the target names from `waiting`, where they are known by their whole paths, to `ordered`.
 * False if it names none. */
static bool take_named(Import *import, const char *target, GHashTable *waiting, GPtrArray *ordered)
{
    const char *path = import_text(import, "%s/target.txt", target);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    CosmosFile file = {import, import_read_text(import, path), {path, 0}, false, 0};
    if (!file.rest ||
        !g_regex_match_simple("^\\s*(COMMANDS|TELEMETRY)\\s", file.rest, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
        return false;
    /* Embedded Ruby matters only if it could choose among files. */
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (char *)path);
    g_autoptr(GHashTable) expanded = import->erb_settings ? cosmos_run_erb(import, own) : NULL;
    if (!cosmos_open(import, path, expanded ? g_hash_table_lookup(expanded, path) : NULL, &file))
        return false;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    bool names_files = false;
    for (CosmosLine line = {.words = words}; cosmos_next(&file, &line);) {
        if (!g_str_equal(line.keyword, "COMMANDS") && !g_str_equal(line.keyword, "TELEMETRY"))
            continue;
        names_files = true;
        g_autofree char *whole =
            g_canonicalize_filename(import_text(import, "%s/cmd_tlm/%s", target, cosmos_word(&line, 0)), NULL);
        char *named = g_hash_table_lookup(waiting, whole);
        if (named)
            g_ptr_array_add(ordered, named);
        else if (!g_hash_table_contains(waiting, whole))
            input_fault(import->input, line.place, "%s: cmd_tlm has no .txt file '%s'", line.keyword,
                        cosmos_word(&line, 0));
        g_hash_table_insert(waiting, g_steal_pointer(&whole), NULL);
    }
    return names_files;
}

FormulaLanguage cosmos_language(Import *import, const char *path)
{
    g_autofree char *target = cosmos_target_of(path);
    const InputFile *file = target ? input_read_plain(import->input, import_text(import, "%s/target.txt", target),
                                                      INPUT_MAX_FILE_SIZE, NULL)
                                   : NULL;
    if (!file)
        return LANGUAGE_RUBY_OR_PYTHON;
    return g_regex_match_simple("^\\s*LANGUAGE\\s+.?python", (const char *)file->bytes.data,
                                G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? LANGUAGE_PYTHON
               : LANGUAGE_RUBY;
}

GPtrArray *cosmos_order_files(Import *import, const GPtrArray *paths)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_insert(waiting, g_canonicalize_filename(paths->pdata[i], NULL), paths->pdata[i]);
    GPtrArray *ordered = g_ptr_array_new();
    g_autofree char *current = NULL;
    bool names_files = false;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *target = paths->len > 1 ? cosmos_target_of(paths->pdata[i]) : NULL;
        g_autofree char *whole = g_canonicalize_filename(paths->pdata[i], NULL);
        if (g_strcmp0(target, current) != 0) {
            names_files = target && take_named(import, target, waiting, ordered);
            g_free(current);
            current = g_steal_pointer(&target);
        }
        if (!names_files)
            g_ptr_array_add(ordered, paths->pdata[i]);
        else if (g_hash_table_lookup(waiting, whole))
            import_lose(import, (Place){paths->pdata[i], 1}, "this file is left out: target.txt does not name it");
    }
    return ordered;
}
