/* Takes a run over from its earlier sitting. Workers of that may still hold satellites, with guards in force, so all
 * that can fail or take long comes before they are ended. */
#include "link/clock.h"
#include "record/journal_tail.h"
#include "run/supervisor_private.h"

bool takeover_claim(Supervisor *supervisor, bool all, GError **error)
{
    for (size_t i = 0; i < supervisor->topology->worker_spec_count; i++)
        if (!claims_take(supervisor->claims, &supervisor->topology->worker_specs[i],
                         all ? NULL : supervisor->setup.resumed, error))
            return false;
    return true;
}

/* For each event of the earlier sittings. A satellite that was left with cleanup owed goes on, and so does equipment.
 */
static void recall_end_and_time(Supervisor *supervisor, const Event *event)
{
    if (event->kind == EVENT_FINISHED && event->satellite != NO_SATELLITE)
        supervisor->progress[event->satellite].finished =
            event->finished.ending != ENDING_UNSAFE &&
            !supervisor->setup.campaign->satellites[event->satellite].is_equipment;
    if (event->at >= clock_now())
        clock_start(event->at + 1);
}

static void restore_event(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    orders_recall(context, event);
    relay_note_progress(context, event);
    recall_end_and_time(context, event);
}

bool supervisor_restore(Supervisor *supervisor, Record *record, GError **error)
{
    return record_each(record, ALL_EVENTS & ~DETAIL_EVENTS, restore_event, supervisor, error);
}

static void record_tail(Supervisor *supervisor, const GPtrArray *tail)
{
    for (size_t i = 0; i < tail->len; i++) {
        relay_take(supervisor, tail->pdata[i]);
        recall_end_and_time(supervisor, tail->pdata[i]);
    }
    /* The workers that waited for these answers have gone. */
    g_array_set_size(supervisor->open.intents, 0);
}

static bool take_over(Supervisor *supervisor, const char *folder, EarlierLook look, GPtrArray *tail, GError **error)
{
    const RunFacts *run = supervisor->setup.resumed;
    if (!journal_take_over(run, error) || !takeover_claim(supervisor, true, error))
        return false;
    int64_t before = record_sequence(supervisor->record);
    TailState state = journal_tail_read(folder, run, before, tail);
    if ((state == TAIL_INCOMPLETE || before + tail->len < look.event_count) && !look.in_doubt)
        return fail(error, "the run's last commands were lost just now; resume it again to say how to go on");
    record_tail(supervisor, tail);
    if (state == TAIL_WHOLE && record_sequence(supervisor->record) > before)
        journal_tail_retire(folder, run, record_sequence(supervisor->record));
    return true;
}

bool supervisor_keep_record(Supervisor *supervisor, RecordWriter *record, const char *folder, EarlierLook look,
                            GError **error)
{
    supervisor->record = record;
    int64_t before = record_sequence(record);
    g_autoptr(GPtrArray) tail = g_ptr_array_new_with_free_func(g_free);
    if (supervisor->setup.resumed && !take_over(supervisor, folder, look, tail, error))
        return false;
    /* After a failure the run goes on to its cleanup, of which only the journal will know. */
    bool committed = record_commit(record, NULL);
    if (!committed)
        journal_carry(supervisor->journal, tail, look.in_doubt);
    return journal_install(supervisor->journal, record_run_id(record), folder,
                           committed ? record_sequence(record) : before, error);
}
