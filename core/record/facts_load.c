#include "record/facts_store.h"

#include "codec/language.h"

/* The first failure sticks, and later queries give no rows. */
typedef struct {
    sqlite3 *database;
    GPtrArray *blocks;
    GHashTable *dictionaries;
    GError *error;
} Loader;

typedef void (*RowReader)(Loader *loader, sqlite3_stmt *row, void *into);

static const char *optional_text(Loader *loader, sqlite3_stmt *row, int column)
{
    char *copy = g_strdup((const char *)sqlite3_column_text(row, column));
    g_ptr_array_add(loader->blocks, copy);
    return copy;
}

static const char *text(Loader *loader, sqlite3_stmt *row, int column)
{
    const char *found = optional_text(loader, row, column);
    return found ? found : "";
}

/* An element for each row, then one of zeros. `key` is the query's parameter, if it has one. */
static void *read_rows(Loader *loader, const char *sql, int key, RowReader read, size_t size, size_t *count)
{
    GArray *rows = g_array_new(TRUE, TRUE, size);
    g_autoptr(sqlite3_stmt) query = loader->error ? NULL : database_prepare(loader->database, sql, &loader->error);
    if (query) {
        if (sqlite3_bind_parameter_count(query))
            sqlite3_bind_int(query, 1, key);
        int status;
        while ((status = sqlite3_step(query)) == SQLITE_ROW) {
            g_array_set_size(rows, rows->len + 1);
            read(loader, query, rows->data + (rows->len - 1) * size);
        }
        if (status != SQLITE_DONE && !loader->error)
            database_fail(loader->database, &loader->error);
    }
    if (count)
        *count = rows->len;
    void *block = g_array_free(rows, FALSE);
    g_ptr_array_add(loader->blocks, block);
    return block;
}

static void read_text(Loader *loader, sqlite3_stmt *row, void *into)
{
    *(const char **)into = text(loader, row, 0);
}

static void read_input(Loader *loader, sqlite3_stmt *row, void *into)
{
    *(RecordedInput *)into = (RecordedInput){.path = text(loader, row, 0), .sha256 = text(loader, row, 1)};
}

static void read_plugin(Loader *loader, sqlite3_stmt *row, void *into)
{
    *(RecordedPlugin *)into =
        (RecordedPlugin){text(loader, row, 0), text(loader, row, 1), text(loader, row, 2), text(loader, row, 3)};
}

static void read_sitting(Loader *loader, sqlite3_stmt *row, void *into)
{
    Sitting *sitting = into;
    int number = sqlite3_column_int(row, 0);
    *sitting = (Sitting){
        .version = text(loader, row, 1),
        .user = text(loader, row, 2),
        .host = text(loader, row, 3),
        .boot_id = text(loader, row, 4),
        .folder = text(loader, row, 5),
        .command_line = text(loader, row, 6),
        .campaign = text(loader, row, 7),
        .procedure = optional_text(loader, row, 8),
    };
    sitting->options = read_rows(loader, "SELECT option FROM options WHERE sitting = ? ORDER BY rowid", number,
                                 read_text, sizeof(char *), NULL);
    sitting->inputs = read_rows(loader, "SELECT path, sha256 FROM inputs WHERE sitting = ? ORDER BY rowid", number,
                                read_input, sizeof(RecordedInput), &sitting->input_count);
    sitting->plugins =
        read_rows(loader, "SELECT name, version, path, sha256 FROM plugins WHERE sitting = ? ORDER BY rowid", number,
                  read_plugin, sizeof(RecordedPlugin), &sitting->plugin_count);
}

static void read_satellite(Loader *loader, sqlite3_stmt *row, void *into)
{
    int dictionary = sqlite3_column_int(row, 2);
    void *commands = g_hash_table_lookup(loader->dictionaries, GINT_TO_POINTER(dictionary));
    if (!commands) {
        commands = read_rows(loader, "SELECT command FROM commands WHERE dictionary = ? ORDER BY rowid", dictionary,
                             read_text, sizeof(char *), NULL);
        g_hash_table_insert(loader->dictionaries, GINT_TO_POINTER(dictionary), commands);
    }
    *(RecordedSatellite *)into = (RecordedSatellite){text(loader, row, 0), sqlite3_column_int(row, 1), commands,
                                                     .serial = optional_text(loader, row, 3)};
}

/* For a column that older records lack. */
static const char *column_or_null(const Loader *loader, const char *table, const char *column)
{
    return database_has(loader->database, table, column) ? column : "NULL";
}

/* Earlier records have no such table. */
static void read_equipment(Loader *loader, RecordedSatellite *satellites, size_t count)
{
    g_autofree char *sql = g_strdup_printf("SELECT satellite, calibration_due, %s FROM equipment",
                                           column_or_null(loader, "equipment", "users"));
    g_autoptr(sqlite3_stmt) query = database_prepare(loader->database, sql, NULL);
    while (query && sqlite3_step(query) == SQLITE_ROW) {
        size_t index = sqlite3_column_int(query, 0);
        if (index < count) {
            satellites[index].equipment = true;
            satellites[index].calibration_due = optional_text(loader, query, 1);
            satellites[index].users = optional_text(loader, query, 2);
        }
    }
}

static void read_run(Loader *loader, sqlite3_stmt *row, void *into)
{
    RunFacts *run = into;
    run->id = text(loader, row, 0);
    run->simulated = sqlite3_column_int(row, 1);
    run->rejudged_from = optional_text(loader, row, 2);
    run->demo = sqlite3_column_int(row, 3);
    run->phase = optional_text(loader, row, 4);
    g_autofree char *sql = g_strdup_printf("SELECT id, left_out, dictionary, %s FROM satellites ORDER BY satellite",
                                           column_or_null(loader, "satellites", "serial"));
    run->satellites = read_rows(loader, sql, 0, read_satellite, sizeof(RecordedSatellite), &run->satellite_count);
    read_equipment(loader, (RecordedSatellite *)run->satellites, run->satellite_count);
}

bool facts_load(sqlite3 *database, LoadedFacts *facts, GError **error)
{
    g_autoptr(GHashTable) dictionaries = g_hash_table_new(NULL, NULL);
    facts->blocks = g_ptr_array_new_with_free_func(g_free);
    Loader loader = {database, facts->blocks, dictionaries, NULL};
    g_autofree char *sql = g_strdup_printf("SELECT id, simulated, rejudged_from, demo, %s FROM run",
                                           column_or_null(&loader, "run", "phase"));
    facts->run = read_rows(&loader, sql, 0, read_run, sizeof(RunFacts), NULL);
    facts->sittings = read_rows(&loader,
                                "SELECT sitting, version, user, host, boot_id, folder, command_line, campaign,"
                                " procedure FROM sittings ORDER BY sitting",
                                0, read_sitting, sizeof(Sitting), &facts->sitting_count);
    if (loader.error) {
        g_propagate_error(error, loader.error);
        return false;
    }
    return (facts->sitting_count && facts->run->id) ||
           database_fail_damaged(database, _("it does not describe its run"), error);
}
