#include "record/format_1_facts.h"

#include <inttypes.h>

/* A position was these numbers, a row and a round for each frame, and then the rows of the guards. */
enum { SHAPE, ROW, PHASE, STOPS, SERIAL, ATTEMPT, FAILURES, LIMITS, LOCK, DEPTH, FIRST_FRAME };
enum { PHASE_AT = 0, PHASE_DONE = 3 };

typedef struct {
    GArray *position; /* the newest, as int64_t */
    bool guard_broke, in_cleanup;
    int64_t intended, judged; /* the attempts of the last intent and the last finding */

    /* Since the run started or resumed. */
    char *capture;
    int64_t workers;
    GHashTable *connections; /* for each link whose telemetry may share its commands' connection: whether it is down */
} SatelliteFacts;

struct Format1Facts {
    EventSink sink;
    size_t count;
    SatelliteFacts satellites[];
};

Format1Facts *format_1_facts_new(size_t satellite_count, EventSink sink)
{
    Format1Facts *facts = g_malloc(sizeof *facts + satellite_count * sizeof(SatelliteFacts));
    *facts = (Format1Facts){sink, satellite_count};
    for (size_t i = 0; i < satellite_count; i++)
        facts->satellites[i] =
            (SatelliteFacts){g_array_new(FALSE, TRUE, sizeof(int64_t)),
                             .connections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return facts;
}

void format_1_facts_free(Format1Facts *facts)
{
    for (SatelliteFacts *satellite = facts->satellites; satellite < facts->satellites + facts->count; satellite++) {
        g_array_unref(satellite->position);
        g_hash_table_unref(satellite->connections);
        g_free(satellite->capture);
    }
    g_free(facts);
}

static GArray *read_position(const char *text)
{
    GArray *numbers = g_array_new(FALSE, TRUE, sizeof(int64_t));
    for (char *end;; text = end) {
        int64_t number = g_ascii_strtoll(text, &end, 10);
        if (end == text)
            return numbers;
        g_array_append_val(numbers, number);
    }
}

static int64_t number_at(const GArray *position, size_t index)
{
    return index < position->len ? g_array_index(position, int64_t, index) : 0;
}

static size_t first_guard(const GArray *position)
{
    return FIRST_FRAME + 2 * MIN((size_t)number_at(position, DEPTH), position->len);
}

static bool lists_guard(const GArray *position, int64_t row)
{
    for (size_t i = first_guard(position); i < position->len; i++)
        if (number_at(position, i) == row)
            return true;
    return false;
}

static char *position_text(const GArray *position)
{
    static const char *const PHASES[] = {"at", "open", "failed", "done"};
    static const char *const KEYS[] = {[SERIAL] = "serial", "attempt", "failures", "limits", "lock"};
    GString *text = g_string_new(NULL);
    int64_t stops = number_at(position, STOPS);
    g_string_printf(text, "version=2 shape=%" PRId64 " row=%" PRId64 " phase=%s%s%s", number_at(position, SHAPE),
                    number_at(position, ROW), PHASES[number_at(position, PHASE) & PHASE_DONE],
                    stops & 1 ? " stopped=1" : "", stops & 2 ? " stops_all=1" : "");
    for (size_t i = SERIAL; i <= LOCK; i++)
        if (number_at(position, i))
            g_string_append_printf(text, " %s=%" PRId64, KEYS[i], number_at(position, i));
    for (size_t i = FIRST_FRAME; i < first_guard(position); i += 2)
        g_string_append_printf(text, " frame=%" PRId64 ":%" PRId64, number_at(position, i), number_at(position, i + 1));
    for (size_t i = first_guard(position); i < position->len; i++)
        g_string_append_printf(text, " guard=%" PRId64, number_at(position, i));
    return g_string_free(text, FALSE);
}

static void emit_row(const Format1Facts *facts, const Event *cause, EventKind kind, int64_t row)
{
    sink_emit(facts->sink, &(Event){kind, cause->satellite, cause->at, .guard = {row}});
}

static void follow_position(const Format1Facts *facts, SatelliteFacts *satellite, const Event *event, const GArray *now)
{
    const GArray *before = satellite->position;
    /* An `unguard` row whose guard had broken left no trace, so from then on each row that was passed may be one. */
    bool may_have_ended = satellite->guard_broke;
    for (size_t i = first_guard(before); i < before->len; i++)
        may_have_ended |= !lists_guard(now, number_at(before, i));
    if (may_have_ended && event->kind == EVENT_POSITION && number_at(now, PHASE) == PHASE_AT && number_at(now, ROW) > 1)
        emit_row(facts, event, EVENT_UNGUARD, number_at(now, ROW) - 1);
    for (size_t i = first_guard(now); i < now->len; i++)
        if (!lists_guard(before, number_at(now, i)))
            emit_row(facts, event, EVENT_GUARD, number_at(now, i));
    if (number_at(now, LIMITS) && number_at(now, LIMITS) != number_at(before, LIMITS))
        emit_row(facts, event, EVENT_LIMITS, number_at(now, LIMITS));
}

static void end_guards(const Format1Facts *facts, SatelliteFacts *satellite, const Event *event)
{
    if (satellite->guard_broke || first_guard(satellite->position) < satellite->position->len)
        emit_row(facts, event, EVENT_UNGUARD, 0);
    satellite->guard_broke = false;
    g_array_set_size(satellite->position, MIN(first_guard(satellite->position), satellite->position->len));
}

static void take_result(const Format1Facts *facts, SatelliteFacts *satellite, const Event *event)
{
    const Result *result = &event->result;
    bool sends = result->step.action == ACTION_SEND;
    bool had_window =
        sends ? result->delivery != DELIVERY_NOT_SENT && (result->delivery != DELIVERY_UNKNOWN || result->elapsed > 0)
              : satellite->judged == result->attempt;
    if (result->step.action == ACTION_GUARD)
        satellite->guard_broke = true;
    else if (had_window && result->verdict <= VERDICT_ERROR)
        sink_emit(facts->sink, &(Event){EVENT_WINDOW, event->satellite, event->at - result->elapsed,
                                        .window = {result->attempt, sends && satellite->intended != result->attempt}});
}

static void take_capture(SatelliteFacts *satellite, CaptureStart *capture)
{
    if (g_strcmp0(capture->file, satellite->capture) != 0) {
        g_free(satellite->capture);
        satellite->capture = g_strdup(capture->file);
        satellite->workers++;
    }
    capture->deaths = satellite->workers - 1;
    if (!capture->command_address || g_strcmp0(capture->command_address, capture->telemetry_address) == 0)
        g_hash_table_insert(satellite->connections, g_strdup(capture->link), NULL);
}

static void emit_loss(const Format1Facts *facts, const Event *cause, const char *link)
{
    sink_emit(facts->sink, &(Event){EVENT_LOSS, cause->satellite, cause->at, .loss = {link}});
}

static void take_link(const Format1Facts *facts, SatelliteFacts *satellite, const Event *event)
{
    void *was_down;
    if (!event->link.link || !g_hash_table_lookup_extended(satellite->connections, event->link.link, NULL, &was_down))
        return;
    if (was_down || !event->link.up)
        emit_loss(facts, event, event->link.link);
    g_hash_table_insert(satellite->connections, g_strdup(event->link.link), GINT_TO_POINTER(!event->link.up));
}

static void emit_implied(const Format1Facts *facts, SatelliteFacts *satellite, Event *event)
{
    bool starts_cleanup = event->kind == EVENT_NOTE && reason_cause(event->note.reason) == CAUSE_CLEANUP_STARTED;
    satellite->in_cleanup |= starts_cleanup || event->kind == EVENT_STOPPED;
    if (starts_cleanup || event->kind == EVENT_STOPPED || event->kind == EVENT_FINISHED) {
        end_guards(facts, satellite, event);
    } else if (event->kind == EVENT_INTENT) {
        satellite->intended = event->intent.attempt;
        event->intent.safing = satellite->in_cleanup;
    } else if (event->kind == EVENT_FINDING) {
        satellite->judged = event->finding.attempt;
    } else if (event->kind == EVENT_RESULT) {
        take_result(facts, satellite, event);
    } else if (event->kind == EVENT_CAPTURE) {
        take_capture(satellite, &event->capture);
    } else if (event->kind == EVENT_LINK) {
        take_link(facts, satellite, event);
    } else if (event->kind == EVENT_ALARM && event->alarm.source == SOURCE_LINK &&
               g_str_has_prefix(event->alarm.name, "telemetry of ")) {
        emit_loss(facts, event, event->alarm.link);
    }
}

void format_1_facts_take(Format1Facts *facts, const Event *event)
{
    for (size_t i = 0; event->kind == EVENT_RUN_RESUMED && i < facts->count; i++)
        facts->satellites[i].workers = 0;
    if (event->satellite == NO_SATELLITE) {
        sink_emit(facts->sink, event);
        return;
    }
    SatelliteFacts *satellite = &facts->satellites[event->satellite];
    Event migrated = *event;
    emit_implied(facts, satellite, &migrated);
    g_autofree char *text = NULL;
    if (event->position) {
        GArray *position = read_position(event->position);
        follow_position(facts, satellite, event, position);
        g_array_unref(satellite->position);
        text = position_text(satellite->position = position);
        migrated.position = text;
    }
    sink_emit(facts->sink, &migrated);
}
