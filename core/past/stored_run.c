#include "past/stored_run.h"

#include "record/sitting.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    StoredRun *run;
    GArray *resumed_at;  /* sequence numbers */
    GHashTable *indexes; /* 1 more than each capture's, by its name */
} Opening;

static void take_resume(void *context, int64_t sequence, const Event *event)
{
    const Opening *opening = context;
    g_array_append_val(opening->resumed_at, sequence);
    g_array_append_val(opening->run->resumes, event->at);
}

static void take_capture(void *context, int64_t sequence, const Event *event)
{
    const Opening *opening = context;
    GArray *captures = opening->run->captures;
    const char *name = event->capture.file;
    if (!name || event->satellite == NO_SATELLITE)
        return;
    if (!g_hash_table_contains(opening->indexes, name)) {
        StoredCaptureFile capture = {g_strdup(name), 0, event->at, g_array_new(FALSE, FALSE, sizeof(int))};
        size_t sittings;
        record_sittings(opening->run->record, &sittings);
        while (capture.sitting < MIN(opening->resumed_at->len, sittings - 1) &&
               g_array_index(opening->resumed_at, int64_t, capture.sitting) < sequence)
            capture.sitting++;
        g_array_append_val(captures, capture);
        g_hash_table_insert(opening->indexes, capture.name, GUINT_TO_POINTER(captures->len));
    }
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(opening->indexes, name)) - 1;
    g_array_append_val(g_array_index(captures, StoredCaptureFile, index).satellites, event->satellite);
}

static void take_time(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    StoredRun *run = context;
    run->start = run->start ? run->start : event->at;
    run->end = MAX(run->end, event->at);
}

static bool read_events(StoredRun *run, GError **error)
{
    g_autoptr(GArray) resumed_at = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    Opening opening = {run, resumed_at, indexes};
    const int64_t ends[] = {1, record_last_sequence(run->record)};
    return record_pick(run->record, ends, ends[1] ? 2 : 0, take_time, run, error) &&
           record_each_rare(run->record, EVENT_RUN_RESUMED, take_resume, &opening, error) &&
           record_each_rare(run->record, EVENT_CAPTURE, take_capture, &opening, error);
}

static void capture_clear(void *capture)
{
    g_free(((StoredCaptureFile *)capture)->name);
    g_array_unref(((StoredCaptureFile *)capture)->satellites);
}

StoredRun *stored_run_open(const char *folder, GError **error)
{
    g_autoptr(StoredRun) run = g_new(StoredRun, 1);
    *run = (StoredRun){g_canonicalize_filename(folder, NULL), record_open_unchecked(folder, error),
                       .resumes = g_array_new(FALSE, FALSE, sizeof(Nanos)),
                       .captures = g_array_new(FALSE, FALSE, sizeof(StoredCaptureFile)),
                       .inputs = g_ptr_array_new_with_free_func((GDestroyNotify)input_free)};
    g_array_set_clear_func(run->captures, capture_clear);
    if (!run->record || !read_events(run, error))
        return NULL;
    if (record_is_live(run->record))
        run->end = MAX(run->end, g_get_real_time() * 1000);
    if (record_facts(run->record)->rejudged_from)
        fail(error, "%s was re-judged, and has no traffic of its own: give the folder of the run", folder);
    else if (!run->captures->len && !record_is_live(run->record))
        fail(error, "the run in %s kept no traffic", folder);
    else
        return g_steal_pointer(&run);
    return NULL;
}

void stored_run_free(StoredRun *run)
{
    g_ptr_array_unref(run->inputs);
    g_array_unref(run->captures);
    g_array_unref(run->resumes);
    record_free(run->record);
    g_free(run->folder);
    g_free(run);
}

const Campaign *stored_run_campaign(StoredRun *run, size_t index, char **only, GError **error)
{
    size_t count;
    const Sitting *sitting = &record_sittings(run->record, &count)[index];
    Input *input = input_new();
    g_ptr_array_add(run->inputs, input);
    for (size_t i = 0; i < sitting->input_count; i++)
        if (!record_check_input(run->record, &sitting->inputs[i], error) ||
            !record_supply(run->record, &sitting->inputs[i], input, error))
            return NULL;
    /* Only plugins that were named by a relative path need the folder. */
    g_autofree char *home = g_get_current_dir();
    bool moved = chdir(sitting->folder) == 0;
    const Campaign *campaign = campaign_load(
        input, input_keep(input, sitting->campaign),
        &(CampaignOptions){.only = only, .encoding = (char *)sitting_encoding(sitting), .tolerate_crashes = true});
    g_autofree char *messages = input_fault_count(input) ? g_strchomp(input_messages(input)) : NULL;
    if (moved && chdir(home) != 0)
        fail(error, "cannot go back to %s: %s", home, translate_errno(errno));
    else if (messages)
        fail(error, "the run's campaign cannot be loaded here: %s", messages);
    else
        return campaign;
    return NULL;
}
