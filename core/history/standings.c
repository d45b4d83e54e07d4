#include "history/standings.h"

#define OF_UNIT "WHERE serial = $1 AND procedure = $2 AND phase = $3"
#define OF_RUNS "FROM units " OF_UNIT " AND counted = 1"
/* Of two satellites with one serial in one run, the worse comes first. */
#define WORST_FIRST "outcome = 'passed', outcome"

/* A clean run of only some cases neither passes nor fails a unit. */
#define FIRST_OUTCOME \
    "coalesce((SELECT outcome " OF_RUNS " AND (whole = 1 OR outcome <> 'passed') ORDER BY started, " WORST_FIRST \
    " LIMIT 1), 'incomplete')"
/* After a run of some cases, it has passed once each case that failed since its last run of all cases has
 * passed again. */
#define LAST_OUTCOME \
    "CASE WHEN outcome = 'failed' OR whole = 1 THEN outcome " \
    "WHEN EXISTS (SELECT 1 FROM cases c " OF_UNIT \
    " AND passed = 0 AND at >= (SELECT coalesce(max(started + 0), 0) " OF_RUNS " AND whole = 1) " \
    "AND NOT EXISTS (SELECT 1 FROM cases " OF_UNIT " AND name = c.name AND at > c.at)) THEN 'failed' " \
    "WHEN EXISTS (SELECT 1 " OF_RUNS " AND whole = 1) THEN outcome ELSE 'incomplete' END"

static void sum_up_runs(Sql *sql, const char *serial, const char *procedure, const char *phase)
{
    sql_run(sql, "DELETE FROM standings " OF_UNIT, serial, procedure, phase);
    sql_run(sql,
            "INSERT INTO standings SELECT serial, procedure, phase, (SELECT count(DISTINCT run) " OF_RUNS "), "
            "(SELECT min(started + 0) " OF_RUNS "), " FIRST_OUTCOME ", " LAST_OUTCOME ", run, whole, "
            "coalesce((SELECT started " OF_RUNS " ORDER BY started DESC LIMIT 1 OFFSET 9), 0) "
            "FROM (SELECT * " OF_RUNS " ORDER BY at DESC, " WORST_FIRST " LIMIT 1) newest",
            serial, procedure, phase);
}

/* A run of some cases must not clear a failure in the others. So each case keeps its newest finding, the part "" has
 * the time of the newest run of all cases, and the worst finding since then decides. Without such a run, other cases
 * may have the requirement too, so it stays open. */
static void sum_up_requirements(Sql *sql, const char *serial)
{
    sql_run(sql, "DELETE FROM requirements WHERE serial = $1", serial);
    sql_run(sql,
            "INSERT INTO requirements SELECT serial, requirement, "
            "CASE WHEN status = 'failed' OR since IS NOT NULL THEN status ELSE 'open' END, run, sequence "
            "FROM (SELECT c.*, w.at AS since, row_number() OVER (PARTITION BY c.requirement "
            "ORDER BY c.severity DESC, c.at DESC, c.sequence) AS place FROM requirement_cases c "
            "LEFT JOIN requirement_cases w ON w.serial = $1 AND w.requirement = c.requirement AND w.part = '' "
            "WHERE c.serial = $1 AND c.part <> '' AND c.at >= coalesce(w.at, 0)) ranked WHERE place = 1",
            serial);
}

static void sum_up_units(Sql *sql, const Rows *units)
{
    for (size_t i = 0; i < units->count; i++) {
        const char *const *unit = rows_at(units, i);
        sum_up_runs(sql, unit[0], unit[1], unit[2]);
        sum_up_requirements(sql, unit[0]);
    }
}

void standings_sum_up(Sql *sql, const char *run)
{
    g_autoptr(Rows) units = sql_query(sql, "SELECT DISTINCT serial, procedure, phase FROM units WHERE run = $1", run);
    sum_up_units(sql, units);
}

#define OF_PROCEDURE "FROM requirement_cases WHERE substr(part, 1, length($1)) = $1"

void standings_rename(Sql *sql, const char *from, const char *to)
{
    g_autofree char *old = g_strconcat(from, "\n", NULL), *new = g_strconcat(to, "\n", NULL);
    sql_run(sql,
            "INSERT INTO requirement_cases SELECT serial, requirement, $2 || substr(part, length($1) + 1), severity, "
            "status, at, run, sequence " OF_PROCEDURE " " KEEP_NEWER_PART,
            old, new);
    sql_run(sql, "DELETE " OF_PROCEDURE, old);
    sql_run(sql, "DELETE FROM standings WHERE procedure = $1", from);
    g_autoptr(Rows) units =
        sql_query(sql, "SELECT DISTINCT serial, procedure, phase FROM units WHERE procedure = $1", to);
    sum_up_units(sql, units);
}
