#include "record/progress.h"

#include "event/pack.h"

typedef struct {
    RunProgress *progress;
    GHashTable **unclean; /* for each satellite: attempt -> row */
} Reading;

static void note_result(GHashTable *unclean, const Result *result)
{
    g_hash_table_remove(unclean, GSIZE_TO_POINTER(result->replaces));
    if (verdict_is_clean(result->verdict))
        g_hash_table_remove(unclean, GSIZE_TO_POINTER(result->attempt));
    else
        g_hash_table_insert(unclean, GSIZE_TO_POINTER(result->attempt), GINT_TO_POINTER(result->step.row));
}

static void note(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    Reading *reading = context;
    RunProgress *progress = reading->progress;
    progress->last_at = MAX(progress->last_at, event->at);
    if (event->kind == EVENT_RUN_ENDED || event->kind == EVENT_RUN_RESUMED)
        progress->ended = event->kind == EVENT_RUN_ENDED;
    if (event->satellite == NO_SATELLITE)
        return;
    SatelliteProgress *satellite = &progress->satellites[event->satellite];
    if (event->position) {
        g_free(satellite->position);
        satellite->position = g_strdup(event->position);
    }
    GHashTable *unclean = reading->unclean[event->satellite];
    if (event->kind == EVENT_INTENT) {
        g_free(satellite->last_intent);
        satellite->last_intent = event_copy(event);
        g_hash_table_insert(unclean, GSIZE_TO_POINTER(event->intent.attempt), GINT_TO_POINTER(event->intent.step.row));
    }
    satellite->finished |= event->kind == EVENT_FINISHED;
    if (event->kind == EVENT_RESULT)
        note_result(unclean, &event->result);
}

static void add_row(G_GNUC_UNUSED void *attempt, void *row, void *rows)
{
    g_hash_table_add(rows, row);
}

RunProgress *run_progress_read(Record *record, GError **error)
{
    size_t count = record_facts(record)->satellite_count;
    g_autoptr(RunProgress) progress = g_new(RunProgress, 1);
    *progress = (RunProgress){.satellites = g_new0(SatelliteProgress, count), .satellite_count = count};
    g_autofree GHashTable **unclean = g_new(GHashTable *, count);
    for (size_t i = 0; i < count; i++) 
unclean[i] = g_hash_table_new(NULL, NULL);
    /* Most events are details of a result or a plot. */
    EventKinds details = EVENT_BIT(EVENT_FINDING) | EVENT_BIT(EVENT_PACKET) | EVENT_BIT(EVENT_TREND);
    bool read = record_each(record, ALL_EVENTS & ~details, note, &(Reading){progress, unclean}, error);
    for (size_t i = 0; i < count; i++) {
        progress->satellites[i].failed_rows = g_hash_table_new(NULL, NULL);
        g_hash_table_foreach(unclean[i], add_row, progress->satellites[i].failed_rows);
        g_hash_table_unref(unclean[i]);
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
        g_hash_table_unref(progress->satellites[i].failed_rows);
    }
    g_free(progress->satellites);
    g_free(progress);
}
