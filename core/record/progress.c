#include "record/progress.h"

typedef struct {
    RunProgress *standing;
    GHashTable **unclean; /* for each satellite: attempt -> row */
} Reading;

static void note_attempt(GHashTable *unclean, const Event *event)
{
    if (event->kind == EVENT_RESULT && event->number)
        g_hash_table_remove(unclean, GSIZE_TO_POINTER(event->number));
    if (event->kind == EVENT_RESULT && verdict_is_clean(verdict_named(event->status)))
        g_hash_table_remove(unclean, GSIZE_TO_POINTER(event->attempt));
    else
        g_hash_table_insert(unclean, GSIZE_TO_POINTER(event->attempt), GINT_TO_POINTER(event->row));
}

static void note(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    Reading *reading = context;
    RunProgress *standing = reading->standing;
    standing->last_at = MAX(standing->last_at, event->at);
    if (event->kind == EVENT_RUN_ENDED || event->kind == EVENT_RUN_RESUMED)
        standing->ended = event->kind == EVENT_RUN_ENDED;
    if (event->satellite == NO_SATELLITE)
        return;
    SatelliteProgress *satellite = &standing->satellites[event->satellite];
    if (event->position) {
        g_free(satellite->position);
        satellite->position = g_strdup(event->position);
    }
    if (event->kind == EVENT_INTENT) {
        g_string_printf(satellite->last_command, "%s at step %s", event->command, event->step);
        if (event->round)
            g_string_append_printf(satellite->last_command, " (round %s)", event->round);
    }
    satellite->finished |= event->kind == EVENT_FINISHED;
    if (event->kind == EVENT_INTENT || event->kind == EVENT_RESULT)
        note_attempt(reading->unclean[event->satellite], event);
}

static void add_row(G_GNUC_UNUSED void *attempt, void *row, void *rows)
{
    g_hash_table_add(rows, row);
}

RunProgress *run_progress_read(Record *record, GError **error)
{
    size_t count = record_facts(record)->satellite_count;
    g_autoptr(RunProgress) standing = g_new(RunProgress, 1);
    *standing = (RunProgress){.satellites = g_new0(SatelliteProgress, count), .satellite_count = count};
    g_autofree GHashTable **unclean = g_new(GHashTable *, count);
    for (size_t i = 0; i < count; i++) {
        unclean[i] = g_hash_table_new(NULL, NULL);
        standing->satellites[i].last_command = g_string_new(NULL);
    }
    /* Most events are details of a result or a plot. */
    EventKinds details = EVENT_BIT(EVENT_FINDING) | EVENT_BIT(EVENT_PACKET) | EVENT_BIT(EVENT_TREND);
    bool read = record_each(record, ALL_EVENTS & ~details, note, &(Reading){standing, unclean}, error);
    for (size_t i = 0; i < count; i++) {
        standing->satellites[i].failed_rows = g_hash_table_new(NULL, NULL);
        g_hash_table_foreach(unclean[i], add_row, standing->satellites[i].failed_rows);
        g_hash_table_unref(unclean[i]);
    }
    return read ? g_steal_pointer(&standing) : NULL;
}

void run_progress_free(RunProgress *standing)
{
    if (!standing)
        return;
    for (size_t i = 0; i < standing->satellite_count; i++) {
        g_free(standing->satellites[i].position);
        g_string_free(standing->satellites[i].last_command, true);
        g_hash_table_unref(standing->satellites[i].failed_rows);
    }
    g_free(standing->satellites);
    g_free(standing);
}
