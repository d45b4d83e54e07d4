#include "history/run_copy.h"

#include "history/margin.h"
#include "history/run_findings.h"
#include "history/schema.h"
#include "history/standings.h"
#include "record/progress.h"
#include "report/review_file.h"

/* Sorts after every measurement that has a limit. */
#define NO_LIMIT 1e300

typedef struct {
    Sql *sql;
    const RunCopy *copy;
    Record *record;
    const char *id, *phase, *procedure;
    Nanos started;
    bool counted;
} Copying;

char *run_procedure_name(const Record *record)
{
    const Sitting *first = record_sittings(record, &(size_t){0});
    return g_path_get_basename(first->procedure ? first->procedure : first->campaign);
}

bool run_is_over(Record *record)
{
    g_autoptr(RunProgress) progress = run_progress_read(record, NULL);
    bool finished = true, began = false;
    for (size_t i = 0; progress && i < progress->satellite_count; i++) {
        finished &= progress->satellites[i].finished;
        began |= progress->satellites[i].position || progress->satellites[i].last_intent;
    }
    return progress && progress->ended && (finished || !began);
}

/* In format 1, --failed chose single rows. */
static bool has_all_cases(const Record *record)
{
    for (const char *const *option = record_last_sitting(record)->options; option && *option; option++)
        if (g_str_has_prefix(*option, "--case=") || g_str_has_prefix(*option, "--rows=") ||
            (g_str_has_prefix(*option, "--repeat=") && strchr(*option, ',')))
            return false;
    return true;
}

static const char *signed_as(const Record *record, const GArray *review)
{
    const char *meaning = "";
    for (guint i = 0; i < review->len; i++) {
        const ReviewEntry *entry = &g_array_index(review, ReviewEntry, i);
        if (entry->kind == REVIEW_SIGNATURE && review_holds(entry, record_digest(record)))
            meaning = MEANING_NAMES[entry->meaning];
    }
    return meaning;
}

GArray *run_review(Sql *sql, const char *id, const char *folder)
{
    g_autoptr(Rows) logged = sql_query(sql, "SELECT entry FROM log WHERE run = $1 ORDER BY number", id);
    return review_read_against(folder, logged->cells);
}

void run_forget_folder(Sql *sql, const char *station, const char *folder)
{
    sql_run(sql,
            "UPDATE units SET outcome = 'interrupted' WHERE outcome = 'running' "
            "AND run IN (SELECT id FROM runs WHERE station = $1 AND folder = $2)",
            station, folder);
    sql_run(sql,
            "UPDATE runs SET folder = '', outcome = CASE outcome WHEN 'running' THEN 'interrupted' ELSE outcome END "
            "WHERE station = $1 AND folder = $2",
            station, folder);
}

/* What an earlier copy found good holds only if a later one finds it again. */
static void reopen_requirements(Sql *sql, const char *run)
{
    sql_run(sql,
            "UPDATE requirement_cases SET status = 'open', severity = $2 WHERE run = $1 AND severity < $2 "
            "AND serial IN (SELECT serial FROM units WHERE run = $1)",
            run, SQL_INTEGER(REQUIREMENT_OPEN));
}

void run_distrust_folder(Sql *sql, const char *station, const char *folder)
{
    g_autoptr(Rows) runs = sql_query(sql, "SELECT id FROM runs WHERE station = $1 AND folder = $2", station, folder);
    if (!runs->count)
        return;
    const char *id = rows_at(runs, 0)[0];
    sql_run(sql, "UPDATE runs SET outcome = 'changed', signed = '', stamp = 'unreadable' WHERE id = $1", id);
    sql_run(sql, "UPDATE units SET outcome = 'failed' WHERE run = $1", id);
    sql_run(sql, "UPDATE cases SET passed = 0 WHERE run = $1", id);
    sql_run(
        sql,
        "INSERT INTO cases SELECT serial, procedure, phase, '', at, run, 0 FROM units WHERE run = $1 AND counted = 1",
        id);
    sql_run(sql, "DELETE FROM measurements WHERE run = $1", id);
    schema_take_turn(sql, "copies");
    reopen_requirements(sql, id);
    standings_sum_up(sql, id);
}

/* Why its outcome may say less than it seems to. */
static const char *remark_on(const Record *record)
{
    return record_facts(record)->simulated       ? "simulated"
           : record_facts(record)->rejudged_from ? "judged again"
           : !has_all_cases(record)              ? "some cases"
                                                 : "";
}

static void store_run(const Copying *run, const char *outcome, const char *meaning)
{
    sql_run(run->sql, "DELETE FROM runs WHERE id = $1", run->id);
    run_forget_folder(run->sql, run->copy->station, run->copy->folder);
    sql_run(run->sql, "INSERT INTO runs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)", run->id,
            run->copy->station, run->copy->folder, run->copy->stamp, SQL_INTEGER(record_last_sequence(run->record)),
            run->procedure, run->phase, SQL_INTEGER(run->started), outcome,
            SQL_INTEGER(record_facts(run->record)->simulated), record_digest(run->record), meaning,
            remark_on(run->record));
}

static void store_unit(const Copying *run, const char *id, const char *serial, const char *outcome, Nanos at)
{
    sql_run(run->sql, "INSERT INTO units VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
            run->id, id, serial, run->procedure, run->phase, SQL_INTEGER(run->started), outcome,
            SQL_INTEGER(has_all_cases(run->record)), SQL_INTEGER(run->counted), SQL_INTEGER(at));
}

/* The same on every station. */
static int64_t series_id(const Copying *run, const char *name)
{
    g_autofree char *whole = g_strconcat(run->procedure, "\n", name, NULL);
    g_autofree char *hash = record_hash((Bytes){(const uint8_t *)whole, strlen(whole)});
    hash[15] = '\0';
    return g_ascii_strtoll(hash, NULL, 16);
}

static void store_findings(const Copying *run, const UnitFindings *unit)
{
    store_unit(run, unit->id, unit->serial, unit->outcome, unit->at);
    GHashTableIter each;
    g_hash_table_iter_init(&each, unit->cases);
    /* A run of all cases makes all before it void, so its passes need no rows. */
    for (void *name, *passed; run->counted && g_hash_table_iter_next(&each, &name, &passed);)
        if (!passed || !has_all_cases(run->record))
            sql_run(run->sql, "INSERT INTO cases VALUES ($1, $2, $3, $4, $5, $6, $7)", unit->serial, run->procedure,
                    run->phase, name, SQL_INTEGER(passed ? run->started : unit->at), run->id, passed ? "1" : "0");
    const FailureFinding *failure;
    SqlBatch failures = {run->sql, "INSERT INTO failures", .tail = ""},
             values = {run->sql, "INSERT INTO measurements", .tail = ""};
    for (g_hash_table_iter_init(&each, unit->failures); g_hash_table_iter_next(&each, NULL, (void **)&failure);)
        sql_batch_add(&failures, run->id, SQL_INTEGER(failure->sequence), unit->id, unit->serial, run->procedure,
                      failure->step, failure->verdict, failure->reason, SQL_INTEGER(failure->times),
                      SQL_INTEGER(run->counted));
    const ValueFinding *value;
    g_hash_table_iter_init(&each, unit->values);
    for (void *name; run->counted && g_hash_table_iter_next(&each, &name, (void **)&value);)
        sql_batch_add(&values, run->id, SQL_INTEGER(series_id(run, name)), unit->id, SQL_REAL(value->value),
                      SQL_REAL(value->low), SQL_REAL(value->high),
                      value->sequence ? SQL_INTEGER(value->sequence) : NULL);
    sql_batch_send(&failures);
    sql_batch_send(&values);
}

/* The margin as a share of the range, or else of the value and its limit, so that measurements can be sorted. */
static double room_of(const ValueFinding *value)
{
    double margin = margin_of(value->value, value->low, value->high), range = value->high - value->low;
    double room = margin / (isnan(range) ? fabs(value->value) + fabs(fmin(value->low, value->high)) : range);
    return margin == 0 ? 0 : isfinite(room) ? room : NO_LIMIT;
}

static void sum_up_series(const Copying *run, const GArray *units)
{
    g_autoptr(GHashTable) nearest = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    void *name, *value;
    for (guint i = 0; i < units->len; i++)
        for (g_hash_table_iter_init(&each, g_array_index(units, UnitFindings, i).values);
             g_hash_table_iter_next(&each, &name, &value);)
            if (!g_hash_table_contains(nearest, name) || room_of(value) < room_of(g_hash_table_lookup(nearest, name)))
                g_hash_table_insert(nearest, name, value);
    SqlBatch series = {
        run->sql, "INSERT INTO series",
        .tail = "ON CONFLICT (id) DO UPDATE SET "
                "room = CASE WHEN excluded.room < series.room THEN excluded.room ELSE series.room END, "
                "oldest = CASE WHEN excluded.oldest < series.oldest THEN excluded.oldest ELSE series.oldest END, "
                "newest = CASE WHEN excluded.newest > series.newest THEN excluded.newest ELSE series.newest END"};
    for (g_hash_table_iter_init(&each, nearest); g_hash_table_iter_next(&each, &name, &value);) {
        const ValueFinding *found = value;
        sql_batch_add(&series, SQL_INTEGER(series_id(run, name)), run->procedure, found->step, found->parameter,
                      found->unit, SQL_REAL(room_of(found)), SQL_INTEGER(run->started), SQL_INTEGER(run->started));
    }
    sql_batch_send(&series);
}

static void store_part(const Copying *run, SqlBatch *parts, const char *serial, const char *requirement,
                       const char *part, Nanos at, const CaseFinding *found)
{
    static const char *const STATUS_NAMES[] = {[REQUIREMENT_UNJUDGED] = "open",
                                               [REQUIREMENT_VERIFIED] = "verified",
                                               [REQUIREMENT_WAIVED] = "waived",
                                               [REQUIREMENT_OPEN] = "open",
                                               [REQUIREMENT_FAILED] = "failed"};
    sql_batch_add(parts, serial, requirement, part, SQL_INTEGER(found->status), STATUS_NAMES[found->status],
                  SQL_INTEGER(at), run->id, SQL_INTEGER(found->sequence));
}

static void store_requirements(const Copying *run, const UnitFindings *unit)
{
    GHashTableIter each, cases;
    const RequirementFinding *requirement;
    SqlBatch parts = {
        run->sql, "INSERT INTO requirement_cases",
        .tail = "ON CONFLICT (serial, requirement, part) DO UPDATE SET severity = excluded.severity, "
                "status = excluded.status, at = excluded.at, run = excluded.run, sequence = excluded.sequence "
                "WHERE excluded.at >= requirement_cases.at"};
    g_hash_table_iter_init(&each, unit->requirements);
    for (void *name; g_hash_table_iter_next(&each, &name, (void **)&requirement);) {
        /* An interrupted run may not have reached all cases that have the requirement. */
        if (has_all_cases(run->record) && unit->is_listed)
            store_part(run, &parts, unit->serial, name, "", requirement->at, &(CaseFinding){0});
        g_hash_table_iter_init(&cases, requirement->cases);
        for (void *case_name, *found; g_hash_table_iter_next(&cases, &case_name, &found);) {
            g_autofree char *part = g_strconcat(run->procedure, "/", case_name, NULL);
            store_part(run, &parts, unit->serial, name, part, requirement->at, found);
        }
    }
    sql_batch_send(&parts);
}

static void store_last_run(const Copying *run, const UnitFindings *unit)
{
    sql_run(
        run->sql,
        "INSERT INTO satellites VALUES ($1, $2, $3, $4) ON CONFLICT (serial) DO UPDATE SET satellite = $2, run = $3, "
        "started = $4 WHERE excluded.started >= satellites.started",
        unit->serial, unit->id, run->id, SQL_INTEGER(run->started));
}

static void store_ended(const Copying *run, const GArray *units, const char *outcome, const char *meaning)
{
    store_run(run, outcome, meaning);
    sql_run(run->sql, "DELETE FROM units WHERE run = $1", run->id);
    sql_run(run->sql, "DELETE FROM cases WHERE run = $1", run->id);
    sql_run(run->sql, "DELETE FROM failures WHERE run = $1", run->id);
    sql_run(run->sql, "DELETE FROM measurements WHERE run = $1", run->id);
    for (guint i = 0; i < units->len; i++)
        store_findings(run, &g_array_index(units, UnitFindings, i));
    schema_take_turn(run->sql, "copies");
    reopen_requirements(run->sql, run->id);
    if (run->counted)
        sum_up_series(run, units);
    for (guint i = 0; i < units->len; i++) {
        if (run->counted)
            store_requirements(run, &g_array_index(units, UnitFindings, i));
        if (!record_facts(run->record)->rejudged_from)
            store_last_run(run, &g_array_index(units, UnitFindings, i));
    }
    standings_sum_up(run->sql, run->id);
}

/* A backup of the same run must not undo what came later, or take its place. */
static bool is_spare(const Copying *run)
{
    g_autoptr(Rows) known = sql_query(
        run->sql, "SELECT sequence, station, folder FROM runs WHERE id = $1 AND (station <> $2 OR folder <> $3)",
        run->id, run->copy->station, run->copy->folder);
    if (!known->count)
        return false;
    const char *const *other = rows_at(known, 0);
    int64_t ahead = sql_integer(other[0]) - record_last_sequence(run->record);
    g_autofree char *path = g_build_filename(other[2], RECORD_FILE, NULL);
    bool has_moved =
        !*other[2] || (g_str_equal(other[1], run->copy->station) && !g_file_test(path, G_FILE_TEST_EXISTS));
    return ahead > 0 || (ahead == 0 && !has_moved);
}

static void note_start(void *started, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    *(Nanos *)started = event->at;
}

/* It can be found by its serials, and counts once it has ended. */
static CopyResult copy_live(Copying *run, GError **error)
{
    const RunFacts *facts = record_facts(run->record);
    run->started = g_get_real_time() * 1000;
    record_each(run->record, EVENT_BIT(EVENT_RUN_STARTED), note_start, &run->started, NULL);
    sql_begin(run->sql);
    store_run(run, "running", "");
    for (const RecordedSatellite *one = facts->satellites; one < facts->satellites + facts->satellite_count; one++)
        if (!one->left_out && !one->equipment)
            store_unit(run, one->id, one->serial ? one->serial : one->id, "running", run->started);
    return sql_commit(run->sql, error) ? COPY_NOT_COUNTED : COPY_NOT_STORED;
}

static bool has_results(const RunSummary *summary)
{
    for (size_t i = 0; i < summary->satellite_count; i++)
        if (summary->satellites[i].attempts->len)
            return true;
    return false;
}

static CopyResult copy_ended(Copying *run, GError **error)
{
    const RunFacts *facts = record_facts(run->record);
    g_autoptr(GError) change = NULL;
    bool trusted = record_check_seal(run->record, &change);
    g_autoptr(GArray) review =
        run->copy->has_log ? run_review(run->sql, run->id, run->copy->folder) : review_read(run->copy->folder, NULL);
    /* A damaged review waives nothing, and must not hide its run's failures. */
    if (!review)
        review = g_array_new(false, false, sizeof(ReviewEntry));
    g_autoptr(RunSummary) summary = run_summary_read(run->record, NO_SATELLITE, error);
    if (!summary)
        return COPY_UNREADABLE;
    run->started = summary->start;
    run->counted = has_results(summary) && (!facts->simulated || run->copy->counts_simulated) &&
                   !facts->rejudged_from && !procedure_is_typed(run->procedure);
    g_autoptr(GArray) units =
        run_findings_read(summary, review, trusted, run->counted ? run->copy->visit : NULL, run->copy->context, error);
    if (!units)
        return COPY_UNREADABLE;
    const char *outcome = !trusted                              ? "changed"
                          : !run_is_over(run->record)           ? "interrupted"
                          : outcome_is_clean(&summary->outcome) ? "passed"
                                                                : "failed";
    sql_begin(run->sql);
    /* Its other folder may have been copied while this one was read. */
    if (!is_spare(run))
        store_ended(run, units, outcome, trusted ? signed_as(run->record, review) : "");
    if (!sql_commit(run->sql, error))
        return COPY_NOT_STORED;
    if (!trusted)
        g_propagate_error(error, g_steal_pointer(&change));
    return !trusted ? COPY_CHANGED : run->counted ? COPY_COUNTED : COPY_NOT_COUNTED;
}

CopyResult run_copy(Sql *sql, const RunCopy *copy, GError **error)
{
    g_autoptr(Record) record = record_open_unchecked(copy->folder, error);
    if (!record)
        return COPY_UNREADABLE;
    const RunFacts *facts = record_facts(record);
    /* It becomes a part of addresses. */
    if (!g_uuid_string_is_valid(facts->id)) {
        fail(error, "the record in %s is damaged: its run's id is no UUID", copy->folder);
        return COPY_UNREADABLE;
    }
    g_autofree char *procedure = run_procedure_name(record);
    Copying run = {sql, copy, record, facts->id, facts->phase ? facts->phase : "", .procedure = procedure};
    return is_spare(&run)           ? COPY_NOT_COUNTED
           : record_is_live(record) ? copy_live(&run, error)
                                    : copy_ended(&run, error);
}
