#include "record/event_pack.h"
#include "report/digest.h"

void digest_count(const Step *step, int64_t verdicts[VERDICT_COUNT])
{
    for (size_t i = 0; i < step->attempt_count; i++)
        verdicts[step->attempts[i]->verdict] += !step->attempts[i]->replaced;
}

char *digest_step_name(const Step *step)
{
    return g_strconcat(step->label, " ", *step->command ? step->command : step->action, NULL);
}

const char *digest_id(const Digest *digest, int satellite)
{
    return satellite == NO_SATELLITE ? "" : digest->facts->satellites[satellite].id;
}

int digest_gravity(Verdict verdict)
{
    static const int GRAVITY[VERDICT_COUNT] = {
        [VERDICT_PASS] = 1,    [VERDICT_UNJUDGED] = 2, [VERDICT_UNPROVEN] = 3, [VERDICT_NOT_RUN] = 4,
        [VERDICT_SKIPPED] = 5, [VERDICT_ERROR] = 6,    [VERDICT_FAIL] = 7,
    };
    return GRAVITY[verdict];
}

int64_t digest_key(const Attempt *attempt)
{
    return attempt->sequence ? attempt->sequence : attempt->intent;
}

void digest_pick(Digest *digest, const GArray *sequences, EventVisitor visit, void *context)
{
    if (!digest->error)
        record_pick(digest->record, (const int64_t *)sequences->data, sequences->len, visit, context, &digest->error);
}

static Event cut_off(const Event *intent)
{
    Event result = *intent;
    result.kind = EVENT_RESULT;
    result.status = verdict_name(VERDICT_ERROR);
    result.delivery = delivery_name(DELIVERY_UNKNOWN);
    result.text = "the command may have gone out, and the record holds no result for it";
    return result;
}

static void emit_result(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    const EventSink *sink = context;
    Event result = event->kind == EVENT_INTENT ? cut_off(event) : *event;
    sink->emit(sink->context, &result);
}

void digest_each_result(Digest *digest, const Unit *unit, EventSink sink)
{
    g_autoptr(GArray) sequences = g_array_sized_new(FALSE, FALSE, sizeof(int64_t), unit->attempts->len);
    for (guint i = 0; i < unit->attempts->len; i++) {
        const Attempt *attempt = &g_array_index(unit->attempts, Attempt, i);
        int64_t key = digest_key(attempt);
        if (!attempt->replaced)
            g_array_append_val(sequences, key);
    }
    digest_pick(digest, sequences, emit_result, &sink);
}

static void add_copy(void *events, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    g_ptr_array_add(events, event_copy(event));
}

GPtrArray *digest_events(Digest *digest, const Attempt *attempt)
{
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (attempt->intent)
        g_array_append_val(sequences, attempt->intent);
    for (uint32_t i = 0; i < attempt->part_count; i++)
        g_array_append_val(sequences, g_array_index(digest->parts, Part, attempt->first_part + i).sequence);
    if (attempt->sequence)
        g_array_append_val(sequences, attempt->sequence);
    GPtrArray *events = g_ptr_array_new_with_free_func(g_free);
    digest_pick(digest, sequences, add_copy, events);
    if (events->len != sequences->len) {
        g_ptr_array_set_size(events, 0);
    } else if (!attempt->sequence) {
        Event result = cut_off(events->pdata[0]);
        add_copy(events, 0, &result);
    }
    return events;
}

bool digest_check(const Digest *digest, GError **error)
{
    return !digest->error || fail(error, "%s", digest->error->message);
}
