#include "floor/accounts.h"

#include "event/terms.h"
#include "history/schema.h"

#include <crypt.h>

/* With the method that the system prefers, such as yescrypt, unless `setting` names one. NULL after a failure. */
static char *hash_password(const char *password, const char *setting)
{
    char fresh[CRYPT_GENSALT_OUTPUT_SIZE];
    g_autofree struct crypt_data *work = g_new0(struct crypt_data, 1);
    setting = setting ? setting : crypt_gensalt_rn(NULL, 0, NULL, 0, fresh, sizeof fresh);
    return setting ? g_strdup(crypt_rn(password, setting, work, sizeof *work)) : NULL;
}

bool account_has_password(Sql *sql, const char *name, const char *password)
{
    g_autoptr(Rows) rows = sql_query(sql, "SELECT password FROM accounts WHERE name = $1 AND role <> 'closed'", name);
    const char *stored = rows->count ? rows_at(rows, 0)[0] : NULL;
    g_autofree char *hash = hash_password(password, stored);
    return stored && hash && g_str_equal(hash, stored);
}

static bool is_name(const char *name)
{
    bool fits = *name && strlen(name) <= ACCOUNT_MOST_BYTES && g_utf8_validate(name, -1, NULL);
    for (const char *at = name; fits && *at; at = g_utf8_next_char(at))
        fits =
            strchr("._-@", *at) || (g_unichar_isalnum(g_utf8_get_char(at)) && !g_unichar_isupper(g_utf8_get_char(at)));
    return fits;
}

static bool check_change(Sql *sql, const char *by, const char *name, const char *role, bool has_password,
                         GError **error)
{
    g_autoptr(Rows) known = sql_query(sql, "SELECT role FROM accounts WHERE name = $1", name);
    g_autoptr(Rows) other_leads = sql_query(sql, "SELECT name FROM accounts WHERE role = 'lead' AND name <> $1", name);
    if (!sql_check(sql, error))
        return false;
    if (known->count && !*by)
        return fail(error, "another station has just made the account '%s'", name);
    if (!known->count && !(role && has_password))
        return fail(error, "there is no account '%s', and a new one needs a role and a password", name);
    return !role || other_leads->count || g_str_equal(role, ROLE_NAMES[ROLE_LEAD]) ||
           fail(error, "the floor must keep one lead");
}

bool account_save(Floor *floor, Sql *sql, const char *by, const char *name, const char *role, const char *password,
                  GError **error)
{
    if (!is_name(name))
        return fail(error, "a name has small letters, digits and . _ - @, in at most %d bytes", ACCOUNT_MOST_BYTES);
    if (role && term_find(ROLE_NAMES, role) < 0)
        return fail(error, "a role is viewer, operator, lead or closed");
    g_autofree char *hash = password ? hash_password(password, NULL) : NULL;
    if (password && (!hash || g_utf8_strlen(password, -1) < PASSWORD_LEAST_CHARACTERS))
        return fail(error, "a password has at least %d characters, and at most %d bytes", PASSWORD_LEAST_CHARACTERS,
                    CRYPT_MAX_PASSPHRASE_SIZE - 1);
    sql_begin(sql);
    schema_take_turn(sql, "accounts");
    if (!check_change(sql, by, name, role, password, error)) {
        sql_commit(sql, NULL);
        return false;
    }
    sql_run(sql,
            "INSERT INTO accounts VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET "
            "role = coalesce($2, accounts.role), password = coalesce($3, accounts.password)",
            name, role, hash);
    bool ends_tokens = password || g_strcmp0(role, ROLE_NAMES[ROLE_CLOSED]) == 0;
    sql_run(sql, "DELETE FROM credentials WHERE account = $1 AND (token = '' OR $2 = 'yes')", name,
            ends_tokens ? "yes" : "no");
    if (role)
        floor_log(floor, sql, by, "set role", name, role);
    if (password)
        floor_log(floor, sql, by, "set password", name, "");
    return sql_commit(sql, error) && credentials_reload(floor->credentials, sql, error);
}
