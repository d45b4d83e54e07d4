#include "history/series.h"

#include "history/margin.h"
#include "history/run_findings.h"
#include "history/schema.h"

/* Sorts after every measurement that has a limit. */
#define NO_LIMIT 1e300

#define TAKE_IF(condition, column) \
    column " = CASE WHEN " condition " THEN excluded." column " ELSE series." column " END"
#define IS_WORSE "series.margin IS NULL OR excluded.margin < series.margin"
/* clang-format off */
#define ADD_TO_KNOWN \
    "ON CONFLICT (procedure, id) DO UPDATE SET " \
    TAKE_IF("excluded.room < series.room", "room") ", " \
    TAKE_IF("excluded.oldest < series.oldest", "oldest") ", " \
    TAKE_IF("excluded.newest > series.newest", "newest") ", " \
    TAKE_IF(IS_WORSE, "margin") ", " TAKE_IF(IS_WORSE, "margin_serial") ", " TAKE_IF(IS_WORSE, "margin_run")
/* clang-format on */

typedef struct {
    const ValueFinding *value;
    double room, margin;
    const char *serial; /* of the margin */
} Nearest;

/* The margin as a share of the range, or else of the value and its limit, so that measurements can be sorted. */
static double room_of(const ValueFinding *value)
{
    double margin = margin_of(value->value, value->low, value->high), range = value->high - value->low;
    double room = margin / (isnan(range) ? fabs(value->value) + fabs(fmin(value->low, value->high)) : range);
    return margin == 0 ? 0 : isfinite(room) ? room : NO_LIMIT;
}

static void take(GHashTable *by_name, char *name, const ValueFinding *value, const char *serial)
{
    Nearest *nearest = g_hash_table_lookup(by_name, name);
    if (!nearest)
        g_hash_table_insert(by_name, name, nearest = g_memdup2(&(Nearest){value, NO_LIMIT, NAN, ""}, sizeof *nearest));
    nearest->room = fmin(nearest->room, room_of(value));
    double margin = margin_of(value->value, value->low, value->high);
    if (isnan(nearest->margin) || margin < nearest->margin) {
        nearest->margin = margin;
        nearest->serial = serial;
    }
}

void series_sum_up(Sql *sql, const char *procedure, const char *run, Nanos started, const GArray *units)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GHashTableIter each;
    void *name, *value;
    for (guint i = 0; i < units->len; i++) {
        const UnitFindings *unit = &g_array_index(units, UnitFindings, i);
        for (g_hash_table_iter_init(&each, unit->values); g_hash_table_iter_next(&each, &name, &value);)
            take(by_name, name, value, unit->serial);
    }
    SqlBatch series = {sql, "INSERT INTO series", .tail = ADD_TO_KNOWN};
    for (g_hash_table_iter_init(&each, by_name); g_hash_table_iter_next(&each, &name, &value);) {
        const Nearest *found = value;
        sql_batch_add(&series, SQL_INTEGER(schema_id_of(name)), procedure, found->value->step, found->value->parameter,
                      found->value->unit, SQL_REAL(found->room), SQL_INTEGER(started), SQL_INTEGER(started),
                      SQL_REAL(found->margin), found->serial, run);
    }
    sql_batch_send(&series);
}

void series_forget_run(Sql *sql, const char *run)
{
    sql_run(sql,
            "UPDATE series SET (margin, margin_serial, margin_run) = (SELECT m.margin, u.serial, u.run FROM units u "
            "CROSS JOIN measurements m WHERE u.procedure = series.procedure AND m.run = u.run AND m.series = series.id "
            "AND m.satellite = u.satellite AND m.margin IS NOT NULL ORDER BY m.margin LIMIT 1) WHERE margin_run = $1",
            run);
}

void series_rename(Sql *sql, const char *from, const char *to)
{
    sql_run(sql,
            "INSERT INTO series SELECT id, $2, step, parameter, unit, room, oldest, newest, margin, margin_serial, "
            "margin_run FROM series WHERE procedure = $1 " ADD_TO_KNOWN,
            from, to);
    sql_run(sql, "DELETE FROM series WHERE procedure = $1", from);
}
