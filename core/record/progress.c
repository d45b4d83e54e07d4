#include "record/progress.h"

#include "event/pack.h"

typedef struct {
    Nanos at;
    char *name;
} CaseStart;

/* A time in which no case can be cleared: an alarm stood, or a guard had broken and watched no more. */
typedef struct {
    Nanos from, until;
} Trouble;

typedef struct {
    GHashTable *unclean; /* attempt -> its case's name, or NULL */
    GHashTable *cases, *cut_cases;
    GArray *starts;     /* CaseStart */
    GArray *troubles;   /* Trouble, as they began */
    GHashTable *alarms; /* the index of its trouble, for each that stands */
    Nanos finished_at;  /* or 0 */
    bool stopped, repeats_all;
} Trail;

typedef struct {
    const RunFacts *facts;
    RunProgress *progress;
    Trail *trails;
    const char *asked; /* the cleanup command that the run's open question is about */
    bool asked_second;
} Reading;

static char *keep(RunProgress *progress, const char *text)
{
    return text ? g_string_chunk_insert_const(progress->texts, text) : NULL;
}

static void note_attempt(RunProgress *progress, Trail *trail, int64_t attempt, const StepRef *step, bool clean)
{
    if (clean)
        g_hash_table_remove(trail->unclean, GSIZE_TO_POINTER(attempt));
    else if (attempt)
        g_hash_table_insert(trail->unclean, GSIZE_TO_POINTER(attempt), keep(progress, step->case_name));
    else
        trail->repeats_all |= !step->case_name;
}

static void note_trouble(Trail *trail, const Event *event)
{
    Trouble trouble = {event->at, NANOS_NEVER};
    const Result *result = event->kind == EVENT_RESULT ? &event->result : NULL;
    if (result && result->step.action == ACTION_GUARD && verdict_is_failure(result->verdict))
        g_array_append_val(trail->troubles, trouble);
    /* A step's alarm only repeats its result. */
    if (event->kind != EVENT_ALARM || event->alarm.source == SOURCE_STEP)
        return;
    const Alarm *alarm = &event->alarm;
    g_autofree char *key = g_strjoin("\n", SOURCE_NAMES[alarm->source], alarm->name, alarm->link, NULL);
    void *index;
    if (g_hash_table_lookup_extended(trail->alarms, key, NULL, &index)) {
        g_array_index(trail->troubles, Trouble, GPOINTER_TO_UINT(index)).until = event->at;
        g_hash_table_remove(trail->alarms, key);
    }
    if (alarm->level == LEVEL_ALARM) {
        g_hash_table_insert(trail->alarms, g_steal_pointer(&key), GUINT_TO_POINTER(trail->troubles->len));
        g_array_append_val(trail->troubles, trouble);
    }
}

static void note_run(Reading *reading, const Event *event)
{
    RunProgress *progress = reading->progress;
    if (event->kind == EVENT_RUN_ENDED || event->kind == EVENT_RUN_RESUMED)
        progress->ended = event->kind == EVENT_RUN_ENDED;
    if (event->kind == EVENT_QUESTION) {
        reading->asked =
            event->question.kind == QUESTION_FIRST_PERSON ? NULL : keep(progress, event->question.step.command);
        reading->asked_second = event->question.kind == QUESTION_SECOND_PERSON;
    } else if (event->kind == EVENT_ANSWER && event->answer.choice == CHOICE_YES && reading->asked) {
        g_ptr_array_add(reading->asked_second ? progress->approved_by_two : progress->approved, (char *)reading->asked);
    }
}

static void note(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    Reading *reading = context;
    RunProgress *progress = reading->progress;

    if (event->satellite == NO_SATELLITE) {
        note_run(reading, event);
        return;
    }
    SatelliteProgress *satellite = &progress->satellites[event->satellite];
    Trail *trail = &reading->trails[event->satellite];
    note_trouble(trail, event);
    if (reading->facts->satellites[event->satellite].equipment)
        return;
    if (event->position) {
        g_free(satellite->position);
        satellite->position = g_strdup(event->position);
    }
    if (event->kind == EVENT_INTENT) {
        g_free(satellite->last_intent);
        satellite->last_intent = event_copy(event);
        note_attempt(progress, trail, event->intent.attempt, &event->intent.step, false);
    } else if (event->kind == EVENT_RESULT) {
        g_hash_table_remove(trail->unclean, GSIZE_TO_POINTER(event->result.replaces));
        note_attempt(progress, trail, event->result.attempt, &event->result.step,
                     verdict_is_clean(event->result.verdict));
    } else if (event->kind == EVENT_CASE && event->test_case.name) {
        CaseStart start = {event->at, keep(progress, event->test_case.name)};
        g_array_append_val(trail->starts, start);
        g_hash_table_add(trail->cases, start.name);
        if (event->test_case.stopped)
            g_hash_table_add(trail->cut_cases, start.name);
    } else if (event->kind == EVENT_FINISHED) {
        satellite->finished = event->finished.ending != ENDING_UNSAFE;
        trail->stopped = event->finished.ending != ENDING_COMPLETE;
        trail->finished_at = event->at;
    }
}

/* A repeat without these cases would clear the satellite. Times decide which they were, as the record's order holds
 * only within one worker. */
static void blame_cases(Trail *trail, const GArray *troubles, Nanos finished_at)
{
    const CaseStart *starts = (const CaseStart *)trail->starts->data;
    guint begun = 0, blamed = 0;
    for (guint i = 0; i < troubles->len && g_array_index(troubles, Trouble, i).from <= finished_at; i++) {
        Trouble trouble = g_array_index(troubles, Trouble, i);
        while (begun < trail->starts->len && starts[begun].at <= trouble.from)
            begun++;
        trail->repeats_all |= !begun;
        blamed = MAX(blamed + 1, begun) - 1;
        while (blamed < begun || (blamed < trail->starts->len && starts[blamed].at < trouble.until))
            g_hash_table_add(trail->cut_cases, starts[blamed++].name);
    }
}

static void take_troubles(const RunFacts *facts, Trail *trails, size_t owner)
{
    const RecordedSatellite *recorded = &facts->satellites[owner];
    const GArray *troubles = trails[owner].troubles;
    if (!recorded->equipment)
        blame_cases(&trails[owner], troubles, NANOS_NEVER);
    for (size_t i = 0; recorded->equipment && troubles->len && i < facts->satellite_count; i++)
        if (recorded_equipment_serves(recorded, facts->satellites[i].id))
            blame_cases(&trails[i], troubles, trails[i].finished_at);
}

/* A failure outside the cases may rest on what any of them did, so all are repeated. */
static GHashTable *cases_to_repeat(const Trail *trail)
{
    bool all = trail->repeats_all;
    GHashTableIter each;
    g_hash_table_iter_init(&each, trail->unclean);
    for (void *name; g_hash_table_iter_next(&each, NULL, &name);) {
        all |= !name;
        if (name)
            g_hash_table_add(trail->cut_cases, name);
    }
    bool some = g_hash_table_size(trail->cut_cases) > 0;
    return all || (trail->stopped && !some) ? g_hash_table_ref(trail->cases)
           : some                           ? g_hash_table_ref(trail->cut_cases)
                                            : NULL;
}

RunProgress *run_progress_read(Record *record, GError **error)
{
    size_t count = record_facts(record)->satellite_count;
    g_autoptr(RunProgress) progress = g_new(RunProgress, 1);
    *progress = (RunProgress){.satellites = g_new0(SatelliteProgress, count),
                              .satellite_count = count,
                              .approved = g_ptr_array_new(),
                              .approved_by_two = g_ptr_array_new(),
                              .texts = g_string_chunk_new(1024)};
    g_autofree Trail *trails = g_new(Trail, count);
    for (size_t i = 0; i < count; i++)
        trails[i] = (Trail){.unclean = g_hash_table_new(NULL, NULL),
                            .cases = g_hash_table_new(NULL, NULL),
                            .cut_cases = g_hash_table_new(NULL, NULL),
                            .starts = g_array_new(false, false, sizeof(CaseStart)),
                            .troubles = g_array_new(false, false, sizeof(Trouble)),
                            .alarms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    bool read = record_each(record, ALL_EVENTS & ~DETAIL_EVENTS, note,
                            &(Reading){record_facts(record), progress, .trails = trails}, error);
    for (size_t i = 0; i < count; i++)
        take_troubles(record_facts(record), trails, i);
    for (size_t i = 0; i < count; i++) {
        progress->satellites[i].cases_to_repeat = cases_to_repeat(&trails[i]);
        progress->satellites[i].finished |= record_facts(record)->satellites[i].equipment;
        g_hash_table_unref(trails[i].unclean);
        progress->satellites[i].cases = trails[i].cases;
        g_hash_table_unref(trails[i].cut_cases);
        g_array_unref(trails[i].starts);
        g_array_unref(trails[i].troubles);
        g_hash_table_unref(trails[i].alarms);
    }
    return read ? g_steal_pointer(&progress) : NULL;
}

void run_progress_free(RunProgress *progress)
{
    if (!progress)
        return;
    for (size_t i = 0; i < progress->satellite_count; i++) {
        g_free(progress->satellites[i].position);
        g_free(progress->satellites[i].last_intent);
        g_hash_table_unref(progress->satellites[i].cases);
        g_clear_pointer(&progress->satellites[i].cases_to_repeat, g_hash_table_unref);
    }
    g_ptr_array_unref(progress->approved);
    g_ptr_array_unref(progress->approved_by_two);
    g_string_chunk_free(progress->texts);
    g_free(progress->satellites);
    g_free(progress);
}
