#include "record/facts_store.h"

#include <string.h>

/* Inserts one row. `types` has a letter for each value: i for an int, t for text or NULL, b for a pointer to Bytes. */
static bool insert(sqlite3 *database, GError **error, const char *table, const char *types, ...)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT OR IGNORE INTO %s VALUES (?", table);
    for (size_t i = 1; types[i]; i++)
        g_string_append(sql, ", ?");
    g_autoptr(sqlite3_stmt) statement = database_prepare(database, g_string_append_c(sql, ')')->str, error);
    if (!statement)
        return false;
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i') {
            sqlite3_bind_int(statement, i + 1, va_arg(values, int));
        } else if (types[i] == 't') {
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
        } else {
            const Bytes *bytes = va_arg(values, const Bytes *);
            sqlite3_bind_blob64(statement, i + 1, bytes->size ? (const void *)bytes->data : "", bytes->size,
                                SQLITE_STATIC);
        }
    }
    va_end(values);
    return database_execute(statement, error);
}

static bool insert_list(sqlite3 *database, const char *table, int key, const char *const *list, GError **error)
{
    for (; list && *list; list++) {
        if (!insert(database, error, table, "it", key, *list))
            return false;
    }
    return true;
}

static guint hash_list(gconstpointer list)
{
    guint hash = 0;
    for (const char *const *text = list; *text; text++)
        hash = hash * 31 + g_str_hash(*text);
    return hash;
}

static gboolean equal_lists(gconstpointer left, gconstpointer right)
{
    return left == right || g_strv_equal(left, right);
}

bool facts_store_run(sqlite3 *database, const RunFacts *facts, GError **error)
{
    static const char *const NO_COMMANDS[] = {NULL};
    g_autoptr(GHashTable) dictionaries = g_hash_table_new(hash_list, equal_lists);
    for (size_t i = 0; i < facts->satellite_count; i++) {
        const RecordedSatellite *satellite = &facts->satellites[i];
        const char *const *commands = satellite->commands ? satellite->commands : NO_COMMANDS;
        int dictionary = GPOINTER_TO_INT(g_hash_table_lookup(dictionaries, commands));
        if (!dictionary) {
            dictionary = (int)g_hash_table_size(dictionaries) + 1;
            g_hash_table_insert(dictionaries, (void *)commands, GINT_TO_POINTER(dictionary));
            if (!insert_list(database, "commands", dictionary, commands, error))
                return false;
        }
        if (!insert(database, error, "satellites", "itiit", (int)i, satellite->id, satellite->left_out, dictionary,
                    satellite->serial))
            return false;
        if (satellite->equipment &&
            !insert(database, error, "equipment", "itt", (int)i, satellite->calibration_due, satellite->users))
            return false;
    }
    return insert(database, error, "run", "titit", facts->id, facts->simulated, facts->rejudged_from, facts->demo,
                  facts->phase);
}

static bool store_plugin(sqlite3 *database, int sitting, const RecordedPlugin *plugin, GError **error)
{
    g_autofree char *hash = g_strdup(plugin->sha256);
    if (!hash) {
        g_autofree char *bytes = NULL;
        size_t size;
        if (!g_file_get_contents(plugin->path, &bytes, &size, error))
            return false;
        hash = record_hash((Bytes){(const uint8_t *)bytes, size});
    }
    return insert(database, error, "plugins", "itttt", sitting, plugin->name, plugin->version, plugin->path, hash);
}

bool facts_store_sitting(sqlite3 *database, const Sitting *sitting, GError **error)
{
    g_autofree char *boot_id = record_boot_id();
    g_autofree char *folder = g_get_current_dir();
    if (!insert(database, error, "sittings", "ttttttttt", NULL, SATRUN_VERSION, g_get_user_name(), g_get_host_name(),
                boot_id, folder, sitting->command_line, sitting->campaign, sitting->procedure))
        return false;
    int number = (int)sqlite3_last_insert_rowid(database);
    for (size_t i = 0; i < sitting->input_count; i++) {
        const RecordedInput *input = &sitting->inputs[i];
        g_autofree char *hash = record_hash(input->bytes);
        if (!insert(database, error, "inputs", "itt", number, input->path, hash) ||
            !insert(database, error, "contents", "tb", hash, &input->bytes))
            return false;
    }
    for (size_t i = 0; i < sitting->plugin_count; i++) {
        if (!store_plugin(database, number, &sitting->plugins[i], error))
            return false;
    }
    return insert_list(database, "options", number, sitting->options, error);
}
