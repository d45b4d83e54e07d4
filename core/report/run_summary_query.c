#include "event/pack.h"
#include "report/run_summary.h"

void run_summary_count(const StepSummary *step, int64_t verdicts[VERDICT_COUNT])
{
    for (size_t i = 0; i < step->attempt_count; i++)
        verdicts[step->attempts[i]->verdict] += !step->attempts[i]->replaced;
}

char *run_summary_step_name(const StepSummary *step)
{
    return g_strconcat(step->label, " ", *step->command ? step->command : ACTION_NAMES[step->action], NULL);
}

const char *run_summary_id(const RunSummary *summary, int satellite)
{
    return satellite == NO_SATELLITE ? "" : summary->facts->satellites[satellite].id;
}

int64_t run_summary_key(const AttemptSummary *attempt)
{
    return attempt->sequence ? attempt->sequence : attempt->intent;
}

void run_summary_pick(RunSummary *summary, const GArray *sequences, EventVisitor visit, void *context)
{
    if (!summary->error)
        record_pick(summary->record, (const int64_t *)sequences->data, sequences->len, visit, context, &summary->error);
}

static Event without_result(const Event *intent)
{
    static GString *reason;
    reason = reason ? reason : reason_add(NULL, CAUSE_NO_RESULT);
    Result result = {intent->intent.attempt,       intent->intent.step,         .verdict = VERDICT_ERROR,
                     .delivery = DELIVERY_UNKNOWN, .reason = reason_in(reason), .packet_interval = -1};
    return (Event){EVENT_RESULT, intent->satellite, intent->at, .result = result};
}

Event run_summary_result(const Event *event)
{
    return event->kind == EVENT_INTENT ? without_result(event) : *event;
}

static void add_copy(void *events, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    g_ptr_array_add(events, event_copy(event));
}

GPtrArray *run_summary_events(RunSummary *summary, const AttemptSummary *attempt)
{
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (attempt->intent)
        g_array_append_val(sequences, attempt->intent);
    for (uint32_t i = 0; i < attempt->part_count; i++)
        g_array_append_val(sequences, g_array_index(summary->parts, Part, attempt->first_part + i).sequence);
    if (attempt->sequence)
        g_array_append_val(sequences, attempt->sequence);
    GPtrArray *events = g_ptr_array_new_with_free_func(g_free);
    run_summary_pick(summary, sequences, add_copy, events);
    if (events->len != sequences->len) {
        g_ptr_array_set_size(events, 0);
    } else if (!attempt->sequence) {
        Event result = without_result(events->pdata[0]);
        add_copy(events, 0, &result);
    }
    return events;
}

static void keep_reason(void *words, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    *(char **)words = reason_words((event->kind == EVENT_INTENT ? without_result(event) : *event).result.reason);
}

char *run_summary_reason(RunSummary *summary, const AttemptSummary *attempt)
{
    char *words = NULL;
    if (!summary->error)
        record_pick(summary->record, &(int64_t){run_summary_key(attempt)}, 1, keep_reason, &words, &summary->error);
    return words ? words : g_strdup("");
}

bool run_summary_check(const RunSummary *summary, GError **error)
{
    return !summary->error || fail(error, "%s", summary->error->message);
}

int64_t run_summary_shared_alarms(const RunSummary *summary)
{
    int64_t count = summary->outcome.alarms;
    for (size_t i = 0; i < summary->satellite_count; i++)
        count -= summary->satellites[i].alarms;
    return count;
}
