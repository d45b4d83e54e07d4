/* The digest is taken over the database's pages, which is many times quicker than reading its rows and leaves out no
 * view or column. It skips the one page that holds the digest itself, and the counters in the file's header.
 *
 * A record has its seal's row from the start, filled with OPEN. So a run that was killed can be told from one whose
 * seal was taken out, and sealing changes no other page. */
#include "record/seal.h"

#include "codec/language.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <openssl/evp.h>
#include <string.h>
#include <unistd.h>

#define OPEN "----------------------------------------------------------------"
enum { DIGEST_LENGTH = sizeof OPEN - 1, BLOCK_SIZE = 64 << 10 /* the largest page */ };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static EVP_MD_CTX *hash_begin(void)
{
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    if (!hash || !EVP_DigestInit_ex(hash, EVP_sha256(), NULL))
        g_error("OpenSSL offers no SHA-256");
    return hash;
}

static void hash_end(EVP_MD_CTX *hash, Digest *digest)
{
    uint8_t bytes[DIGEST_LENGTH / 2];
    EVP_DigestFinal_ex(hash, bytes, NULL);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_snprintf(digest->text + 2 * i, 3, "%02x", bytes[i]);
}

static bool hash_file(const char *path, Digest *digest, GError **error)
{
    int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return fail(error, "%s is not a file that can be read", path);
    g_autoptr(EVP_MD_CTX) hash = hash_begin();
    g_autofree uint8_t *block = g_malloc(BLOCK_SIZE);
    ssize_t size;
    while ((size = read(file, block, BLOCK_SIZE)) > 0)
        EVP_DigestUpdate(hash, block, size);
    int cause = errno;
    close(file);
    hash_end(hash, digest);
    return size == 0 || fail(error, "%s: %s", path, translate_errno(cause));
}

/* The journal mode, and the counts of changes. */
static void clear_counters(uint8_t *header)
{
    memset(header + 18, 0, 2);
    memset(header + 24, 0, 4);
    memset(header + 40, 0, 4);
    memset(header + 92, 0, 8);
}

/* Reads through SQLite's own descriptor, since closing another would release its locks. */
static bool hash_pages(sqlite3 *database, Digest *digest, GError **error)
{
    int64_t size = 0, count = 0, own = 0;
    if (!database_number(database, "SELECT rootpage FROM sqlite_master WHERE name = 'seal'", &own, error) ||
        !database_number(database, "PRAGMA page_size", &size, error) ||
        !database_number(database, "PRAGMA page_count", &count, error))
        return false;
    sqlite3_file *file = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    g_autoptr(EVP_MD_CTX) hash = hash_begin();
    g_autofree uint8_t *block = g_malloc(BLOCK_SIZE);
    for (int64_t at = 0, own_at = (own - 1) * size; at < count * size; at += BLOCK_SIZE) {
        int length = (int)MIN(BLOCK_SIZE, count * size - at);
        if (file->pMethods->xRead(file, block, length, at) != SQLITE_OK)
            return database_fail_damaged(database, _("it cannot be read to its end"), error);
        if (at == 0)
            clear_counters(block);
        if (own_at >= at && own_at < at + length)
            memset(block + (own_at - at), 0, size);
        EVP_DigestUpdate(hash, block, length);
    }
    hash_end(hash, digest);
    return true;
}

static bool hash_copy(sqlite3 *database, Digest *digest, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("satrun-XXXXXX", &path, error);
    if (file < 0)
        return false;
    close(file);
    sqlite3 *copy = database_copy(database, path, error);
    bool hashed = copy && hash_pages(copy, digest, error);
    sqlite3_close(copy);
    g_unlink(path);
    return hashed;
}

/* Pages that are still in the write-ahead log show only in a copy. */
static bool hash_database(sqlite3 *database, Digest *digest, GError **error)
{
    g_autofree char *log = g_strconcat(sqlite3_db_filename(database, "main"), "-wal", NULL);
    GStatBuf status;
    return (g_stat(log, &status) == 0 && status.st_size > 0 ? hash_copy : hash_pages)(database, digest, error);
}

static GHashTable *traffic_names(const char *folder)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *path = g_build_filename(folder, TRAFFIC_FOLDER, NULL);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (g_str_has_suffix(name, ".pcap") || g_str_has_suffix(name, ".pcap.zst"))
            g_hash_table_add(names, g_strdup(name));
    return names;
}

bool seal_open(sqlite3 *database, bool held, GError **error)
{
    return !held || database_run(database,
                                 "CREATE TABLE IF NOT EXISTS seal (digest TEXT NOT NULL);"
                                 "CREATE TABLE IF NOT EXISTS earlier_seals (digest TEXT NOT NULL);"
                                 "CREATE TABLE IF NOT EXISTS traffic_files (file TEXT NOT NULL, sha256 TEXT NOT NULL);"
                                 "INSERT INTO earlier_seals SELECT digest FROM seal WHERE digest != '" OPEN "';"
                                 "DELETE FROM traffic_files; DELETE FROM seal; INSERT INTO seal VALUES ('" OPEN "')",
                                 error);
}

static bool list_traffic(sqlite3 *database, const char *folder, GError **error)
{
    g_autoptr(GHashTable) names = traffic_names(folder);
    g_autoptr(sqlite3_stmt) insert = database_prepare(database, "INSERT INTO traffic_files VALUES (?, ?)", error);
    if (!insert || !database_run(database, "BEGIN", error))
        return false;
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    for (const GList *name = sorted; name; name = name->next) {
        g_autofree char *path = g_build_filename(folder, TRAFFIC_FOLDER, name->data, NULL);
        Digest digest;
        if (!hash_file(path, &digest, error))
            return false;
        sqlite3_bind_text(insert, 1, name->data, -1, SQLITE_TRANSIENT);
        sqlite3_bind_text(insert, 2, digest.text, -1, SQLITE_TRANSIENT);
        if (!database_execute(insert, error))
            return false;
    }
    return database_run(database, "COMMIT", error);
}

static bool read_due(sqlite3 *database, int64_t *due, GError **error)
{
    return database_number(database,
                           "SELECT (SELECT max(sequence) FROM event_run_ended) >"
                           " (SELECT coalesce(max(sequence), 0) FROM event_run_resumed)"
                           " AND (SELECT digest FROM seal) = '" OPEN "'",
                           due, error);
}

bool seal_close(sqlite3 *database, const char *folder, GError **error)
{
    int64_t due = 0;
    if (database_has(database, "seal", "digest") && !read_due(database, &due, error))
        return false;
    if (!due)
        return true;
    Digest digest;
    if (!list_traffic(database, folder, error) || !database_run(database, "PRAGMA wal_checkpoint(TRUNCATE)", error) ||
        !hash_database(database, &digest, error))
        return false;
    g_autofree char *update = g_strdup_printf("UPDATE seal SET digest = '%s'", digest.text);
    return database_run(database, update, error);
}

static bool fail_changed(const char *folder, const char *file, GError **error)
{
    return fail(error, "the run in %s has changed since it was sealed: %s is not as it was", folder, file);
}

/* A writer leaves WAL mode only after sealing, so one that was killed in between is still in it. */
static bool was_opened_again(sqlite3 *database)
{
    enum { MODE_OFFSET = 18, MODE_WAL = 2 };
    sqlite3_file *file = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    uint8_t mode = MODE_WAL;
    int64_t due = 0;
    return file->pMethods->xRead(file, &mode, 1, MODE_OFFSET) == SQLITE_OK && mode != MODE_WAL &&
           read_due(database, &due, NULL) && due;
}

bool seal_read(sqlite3 *database, const char *folder, Digest *digest, GError **error)
{
    *digest = (Digest){0};
    /* These came together with the seal. */
    if (!database_has(database, "seal", "digest") && !database_has(database, "run", "phase") &&
        !database_has(database, "traffic_files", "file") && !database_has(database, "earlier_seals", "digest"))
        return true;
    g_autoptr(sqlite3_stmt) query = database_prepare(database, "SELECT digest, count(*) FROM seal", NULL);
    int status = query ? sqlite3_step(query) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return database_fail(database, error);
    const char *text =
        status == SQLITE_ROW && sqlite3_column_int(query, 1) == 1 ? (const char *)sqlite3_column_text(query, 0) : NULL;
    if (g_strcmp0(text, OPEN) == 0 && !was_opened_again(database))
        return true;
    if (!text || strlen(text) != DIGEST_LENGTH || strspn(text, "0123456789abcdef") != DIGEST_LENGTH)
        return fail(error, "the run in %s has changed since it was sealed: %s has lost its seal", folder, RECORD_FILE);
    g_strlcpy(digest->text, text, sizeof digest->text);
    return true;
}

GHashTable *seal_traffic_hashes(sqlite3 *database, GError **error)
{
    g_autoptr(sqlite3_stmt) query = database_prepare(database, "SELECT file, sha256 FROM traffic_files", error);
    if (!query)
        return NULL;
    GHashTable *hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    while (sqlite3_step(query) == SQLITE_ROW && sqlite3_column_text(query, 0))
        g_hash_table_insert(hashes, g_strdup((const char *)sqlite3_column_text(query, 0)),
                            g_strdup((const char *)sqlite3_column_text(query, 1)));
    return hashes;
}

bool seal_check_file(GHashTable *hashes, const char *folder, const char *name, GError **error)
{
    const char *sealed = g_hash_table_lookup(hashes, name);
    if (!sealed)
        return fail(error, "the run in %s has changed since it was sealed: %s was added to its traffic", folder, name);
    g_autofree char *path = g_build_filename(folder, TRAFFIC_FOLDER, name, NULL);
    Digest digest;
    return hash_file(path, &digest, error) && (g_str_equal(digest.text, sealed) || fail_changed(folder, path, error));
}

static bool check_traffic(sqlite3 *database, const char *folder, size_t *missing, GError **error)
{
    g_autoptr(GHashTable) hashes = seal_traffic_hashes(database, error);
    if (!hashes)
        return false;
    g_autoptr(GHashTable) names = traffic_names(folder);
    g_autoptr(GList) present = g_hash_table_get_keys(names);
    for (const GList *name = present; name; name = name->next)
        if (!seal_check_file(hashes, folder, name->data, error))
            return false;
    *missing = g_hash_table_size(hashes) - g_hash_table_size(names);
    return true;
}

static bool check(sqlite3 *database, const char *folder, Digest *digest, size_t *missing, GError **error)
{
    Digest found;
    if (!seal_read(database, folder, digest, error))
        return false;
    return !*digest->text || (hash_database(database, &found, error) &&
                              (g_str_equal(found.text, digest->text) || fail_changed(folder, RECORD_FILE, error)) &&
                              check_traffic(database, folder, missing, error));
}

bool seal_check(sqlite3 *database, const char *folder, Digest *digest, size_t *missing, GError **error)
{
    /* One transaction keeps a resume from changing the file meanwhile. */
    if (!database_run(database, "BEGIN", error))
        return false;
    bool held = check(database, folder, digest, missing ? missing : &(size_t){0}, error);
    database_run(database, "ROLLBACK", NULL);
    return held;
}
