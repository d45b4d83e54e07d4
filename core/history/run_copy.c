#include "history/run_copy.h"

#include "history/margin.h"
#include "history/procedure_names.h"
#include "history/procedure_steps.h"
#include "history/run_findings.h"
#include "history/schema.h"
#include "history/series.h"
#include "history/standings.h"
#include "record/progress.h"
#include "report/review_file.h"

typedef struct {
    Sql *sql;
    const RunCopy *copy;
    Record *record;
    const char *id, *phase;
    char *procedure;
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
    schema_take_turn(sql, "copies");
    sql_run(sql, "UPDATE runs SET outcome = 'changed', signed = '', stamp = 'unreadable' WHERE id = $1", id);
    sql_run(sql, "UPDATE units SET outcome = 'failed' WHERE run = $1", id);
    sql_run(sql, "UPDATE cases SET passed = 0 WHERE run = $1", id);
    sql_run(
        sql,
        "INSERT INTO cases SELECT serial, procedure, phase, '', at, run, 0 FROM units WHERE run = $1 AND counted = 1",
        id);
    sql_run(sql, "DELETE FROM measurements WHERE run = $1", id);
    series_forget_run(sql, id);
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

/* A station's folder stands for that of any other. The caller frees it. */
static char *procedure_path(const Copying *run, const Sitting *sitting)
{
    g_autofree char *path = g_canonicalize_filename(sitting->procedure, sitting->folder);
    g_autofree char *here = g_get_current_dir(), *floor = g_strconcat(here, "/", NULL);
    return run->copy->has_log && g_str_has_prefix(path, floor) ? g_strconcat("./", path + strlen(floor), NULL)
                                                               : g_steal_pointer(&path);
}

/* Only a run that counts may link two procedures. Others keep the name of their file. */
static void name_procedure(Copying *run)
{
    const Sitting *first = record_sittings(run->record, &(size_t){0});
    if (!run->counted || !first->procedure || !first->folder || !g_path_is_absolute(first->folder))
        return;
    g_autofree char *path = procedure_path(run, first), *version = procedure_version(record_last_sitting(run->record));
    g_free(run->procedure);
    run->procedure = procedure_names_enter(run->sql, path, version);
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

static void store_unit(const Copying *run, const UnitFindings *unit)
{
    sql_run(run->sql, "INSERT INTO units VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
            run->id, unit->id, unit->serial, run->procedure, run->phase, SQL_INTEGER(run->started), unit->outcome,
            SQL_INTEGER(has_all_cases(run->record)), SQL_INTEGER(run->counted), SQL_INTEGER(unit->at));
}

static void store_findings(const Copying *run, const UnitFindings *unit)
{
    store_unit(run, unit);
    GHashTableIter each;
    g_hash_table_iter_init(&each, unit->cases);
    /* A run of all cases makes all before it void, so its passes need no rows. */
    for (void *name, *passed; run->counted && g_hash_table_iter_next(&each, &name, &passed);)
        if (!passed || !has_all_cases(run->record))
            sql_run(run->sql, "INSERT INTO cases VALUES ($1, $2, $3, $4, $5, $6, $7)", unit->serial, run->procedure,
                    run->phase, name, SQL_INTEGER(passed ? run->started : unit->at), run->id, passed ? "1" : "0");
    const FailureFinding *failure;
    SqlBatch failures = {run->sql, "INSERT INTO failures", .tail = ""};
    for (g_hash_table_iter_init(&each, unit->failures); g_hash_table_iter_next(&each, NULL, (void **)&failure);)
        sql_batch_add(&failures, run->id, SQL_INTEGER(failure->sequence), unit->id, unit->serial, run->procedure,
                      failure->step, failure->verdict, failure->reason, SQL_INTEGER(failure->times),
                      SQL_INTEGER(run->counted));
    sql_batch_send(&failures);
}

static void store_values(const Copying *run, const UnitFindings *unit)
{
    SqlBatch values = {run->sql, "INSERT INTO measurements", .tail = ""};
    GHashTableIter each;
    const ValueFinding *value;
    g_hash_table_iter_init(&each, unit->values);
    for (void *name; run->counted && g_hash_table_iter_next(&each, &name, (void **)&value);)
        sql_batch_add(&values, run->id, SQL_INTEGER(schema_id_of(name)), unit->id, SQL_REAL(value->value),
                      SQL_REAL(value->low), SQL_REAL(value->high),
                      value->sequence ? SQL_INTEGER(value->sequence) : NULL,
                      SQL_REAL(margin_of(value->value, value->low, value->high)));
    sql_batch_send(&values);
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
    SqlBatch parts = {run->sql, "INSERT INTO requirement_cases", .tail = KEEP_NEWER_PART};
    g_hash_table_iter_init(&each, unit->requirements);
    for (void *name; g_hash_table_iter_next(&each, &name, (void **)&requirement);) {
        /* An interrupted run may not have reached all cases that have the requirement. */
        if (has_all_cases(run->record) && unit->is_listed)
            store_part(run, &parts, unit->serial, name, "", requirement->at, &(CaseFinding){0});
        g_hash_table_iter_init(&cases, requirement->cases);
        for (void *case_name, *found; g_hash_table_iter_next(&cases, &case_name, &found);) {
            g_autofree char *part = g_strconcat(run->procedure, "\n", case_name, NULL);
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

static void store_ended(Copying *run, const GArray *units, const char *outcome, const char *meaning)
{
    /* The bulk comes before the turn, for which other stations wait. */
    sql_run(run->sql, "DELETE FROM measurements WHERE run = $1", run->id);
    for (guint i = 0; i < units->len; i++)
        store_values(run, &g_array_index(units, UnitFindings, i));
    schema_take_turn(run->sql, "copies");
    name_procedure(run);
    store_run(run, outcome, meaning);
    g_autofree char *files = procedure_version_with_dictionaries(record_last_sitting(run->record));
    sql_run(run->sql, "INSERT INTO versions VALUES ($1, $2) ON CONFLICT (run) DO UPDATE SET files = $2", run->id,
            files);
    sql_run(run->sql, "DELETE FROM units WHERE run = $1", run->id);
    sql_run(run->sql, "DELETE FROM cases WHERE run = $1", run->id);
    sql_run(run->sql, "DELETE FROM failures WHERE run = $1", run->id);
    for (guint i = 0; i < units->len; i++)
        store_findings(run, &g_array_index(units, UnitFindings, i));
    reopen_requirements(run->sql, run->id);
    if (g_str_equal(outcome, "changed"))
        series_forget_run(run->sql, run->id);
    if (run->counted)
        series_sum_up(run->sql, run->procedure, run->id, run->started, units);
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
            store_unit(run,
                       &(UnitFindings){one->id, one->serial ? one->serial : one->id, "running", .at = run->started});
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
    Copying run = {
        sql, copy, record, facts->id, facts->phase ? facts->phase : "", .procedure = run_procedure_name(record)};
    CopyResult result = is_spare(&run)           ? COPY_NOT_COUNTED
                        : record_is_live(record) ? copy_live(&run, error)
                                                 : copy_ended(&run, error);
    g_free(run.procedure);
    return result;
}
