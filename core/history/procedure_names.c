#include "history/procedure_names.h"

#include "history/series.h"
#include "history/standings.h"

/* If `to` is in use, the two become one. */
static void rename_procedure(Sql *sql, const char *from, const char *to)
{
    sql_run(sql, "UPDATE procedures SET name = $2 WHERE name = $1", from, to);
    sql_run(sql, "UPDATE runs SET procedure = $2 WHERE procedure = $1", from, to);
    sql_run(sql, "UPDATE units SET procedure = $2 WHERE procedure = $1", from, to);
    sql_run(sql, "UPDATE cases SET procedure = $2 WHERE procedure = $1", from, to);
    sql_run(sql, "UPDATE failures SET procedure = $2 WHERE procedure = $1", from, to);
    series_rename(sql, from, to);
    standings_rename(sql, from, to);
}

enum { NAME, PATH };

static bool is_ambiguous(const Rows *paths, const char *name, const char *ending)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!g_str_equal(rows_at(paths, i)[NAME], name) && g_str_has_suffix(rows_at(paths, i)[PATH], ending))
            return true;
    return false;
}

/* No other procedure's path ends with it, so no other can have that name. */
static const char *shortest_name(const Rows *paths, const char *name, const char *path)
{
    for (const char *at = path + strlen(path); at-- > path;)
        if (*at == '/' && !is_ambiguous(paths, name, at))
            return at + 1;
    return path;
}

static void shorten_names(Sql *sql, const char *file)
{
    g_autoptr(Rows) paths = sql_query(
        sql, "SELECT name, mark FROM procedures WHERE file = $1 AND mark LIKE '%/%' ORDER BY name, length(mark), mark",
        file);
    for (size_t i = 0; i < paths->count; i++) {
        const char *const *row = rows_at(paths, i);
        if (i && g_str_equal(rows_at(paths, i - 1)[NAME], row[NAME]))
            continue;
        const char *name = shortest_name(paths, row[NAME], row[PATH]);
        if (!g_str_equal(name, row[NAME]))
            rename_procedure(sql, row[NAME], name);
    }
}

static Rows *find(Sql *sql, const char *file, const char *path, const char *version)
{
    return sql_query(sql, "SELECT name FROM procedures WHERE file = $1 AND mark IN ($2, $3)", file, path, version);
}

char *procedure_names_enter(Sql *sql, const char *path, const char *version)
{
    const char *file = strrchr(path, '/') + 1;
    g_autoptr(Rows) known = find(sql, file, path, version);
    const char *name = known->count ? rows_at(known, 0)[NAME] : path;
    if (known->count == 2 && g_str_equal(rows_at(known, 1)[NAME], name))
        return g_strdup(name);
    if (known->count == 2)
        rename_procedure(sql, rows_at(known, 1)[NAME], name);
    sql_run(sql, "INSERT INTO procedures VALUES ($1, $2, $4), ($1, $3, $4) ON CONFLICT DO NOTHING", file, path, version,
            name);
    shorten_names(sql, file);
    g_autoptr(Rows) entered = find(sql, file, path, version);
    return g_strdup(entered->count ? rows_at(entered, 0)[NAME] : file);
}
