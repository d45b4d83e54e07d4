#include "floor/credentials.h"

#include "event/terms.h"
#include "launch/floor_claims.h"
#include "record/facts.h"

#include <glib/gstdio.h>
#include <sys/random.h>

/* Has a file for each hash that has ended here, until the database knows that. */
#define ENDED_FOLDER FLOOR_FOLDER "/signed-out"
#define HOUR (3600 * NANOS_PER_SECOND)
#define SESSION_LIFE (12 * HOUR)
#define TOKEN_LIFE (HOUR * 24 * 90)

const char *const ROLE_NAMES[] = {"closed", "viewer", "operator", "lead", NULL};

struct Credentials {
    GMutex loading; /* keeps an older reading from replacing a newer one */
    GMutex lock;    /* over the rest */
    GHashTable *valid, *ended;
};

static GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

Credentials *credentials_new(void)
{
    Credentials *credentials = g_new0(Credentials, 1);
    credentials->valid = table_new();
    credentials->ended = table_new();
    g_autoptr(GDir) ended = g_dir_open(ENDED_FOLDER, 0, NULL);
    for (const char *hash; ended && (hash = g_dir_read_name(ended));)
        g_hash_table_insert(credentials->ended, g_strdup(hash), NULL);
    return credentials;
}

static bool delete_ended(Credentials *credentials, Sql *sql, GError **error)
{
    g_mutex_lock(&credentials->lock);
    /* Only a reload removes any, so they last. */
    g_autofree void **hashes = g_hash_table_get_keys_as_array(credentials->ended, NULL);
    g_mutex_unlock(&credentials->lock);
    for (void **hash = hashes; *hash; hash++) {
        sql_run(sql, "DELETE FROM credentials WHERE hash = $1", *hash);
        if (!sql_check(sql, error))
            return false;
        g_autofree char *path = g_build_filename(ENDED_FOLDER, *hash, NULL);
        g_remove(path);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&credentials->lock);
        g_hash_table_remove(credentials->valid, *hash);
        g_hash_table_remove(credentials->ended, *hash);
    }
    return true;
}

bool credentials_reload(Credentials *credentials, Sql *sql, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) loading = g_mutex_locker_new(&credentials->loading);
    if (!delete_ended(credentials, sql, error))
        return false;
    g_autoptr(Rows) rows =
        sql_query(sql, "SELECT hash, name, role, token, expires FROM credentials JOIN accounts ON name = account");
    if (!sql_check(sql, error))
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&credentials->lock);
    g_hash_table_remove_all(credentials->valid);
    for (size_t i = 0; i < rows->count; i++) {
        const char *const *row = rows_at(rows, i);
        int role = term_find(ROLE_NAMES, row[2]);
        Visitor visitor = {.role = role < 0 ? ROLE_CLOSED : role, .is_script = *row[3], .expires = sql_integer(row[4])};
        g_strlcpy(visitor.hash, row[0], sizeof visitor.hash);
        g_strlcpy(visitor.name, row[1], sizeof visitor.name);
        g_hash_table_insert(credentials->valid, g_strdup(row[0]), g_memdup2(&visitor, sizeof visitor));
    }
    return true;
}

Visitor credentials_find(Credentials *credentials, const char *hash)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&credentials->lock);
    const Visitor *found = g_hash_table_lookup(credentials->valid, hash);
    return found && found->expires > floor_utc() && !g_hash_table_contains(credentials->ended, hash) ? *found
                                                                                                     : (Visitor){0};
}

void credentials_end(Credentials *credentials, const char *hash)
{
    g_autofree char *path = g_build_filename(ENDED_FOLDER, hash, NULL);
    g_mkdir(ENDED_FOLDER, 0700);
    g_file_set_contents(path, "", 0, NULL);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&credentials->lock);
    g_hash_table_insert(credentials->ended, g_strdup(hash), NULL);
}

char *secret_new(size_t length)
{
    uint8_t bytes[SECRET_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        g_error("the system gives no random numbers");
    char *secret = record_hash((Bytes){bytes, sizeof bytes});
    secret[length] = '\0';
    return secret;
}

char *secret_hash(const char *secret)
{
    return record_hash((Bytes){(const uint8_t *)secret, strlen(secret)});
}

char *credentials_add(Sql *sql, const char *account, const char *token)
{
    char *secret = secret_new(SECRET_LENGTH);
    g_autofree char *hash = secret_hash(secret);
    sql_run(sql, "DELETE FROM credentials WHERE expires < $1", SQL_INTEGER(floor_utc()));
    sql_run(sql, "INSERT INTO credentials VALUES ($1, $2, $3, $4)", hash, account, token ? token : "",
            SQL_INTEGER(floor_utc() + (token ? TOKEN_LIFE : SESSION_LIFE)));
    return secret;
}
