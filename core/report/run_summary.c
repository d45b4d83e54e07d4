#include "report/run_summary.h"

#include "report/format.h"
#include "report/proposals_read.h"

#include <math.h>
#include <string.h>

/* What is known of a satellite in mid-record. */
typedef struct {
    SatelliteSummary *satellite; /* NULL if it is not covered */
    AttemptSummary intended;
    GArray *parts; /* since its last result */
    bool compared;
    GHashTable *latest; /* Quantity -> its last value */
} Track;

typedef struct {
    RunSummary *summary;
    Track *tracks;
    GHashTable *steps;
    bool ended, observed;
    const char *stopped;
} Pass;

static const char *keep(RunSummary *summary, const char *text)
{
    return text && *text ? g_string_chunk_insert_const(summary->texts, text) : "";
}

static const char *keep_words(RunSummary *summary, Reason reason)
{
    g_autofree char *words = reason_words(reason);
    return keep(summary, words);
}

/* Steps are known by their places, since a resume with more rows moves those of called files. One place may send
 * several commands: by a name with variables in it, or at the operator's wish. */
static guint hash_step(const void *step)
{
    return g_str_hash(((const StepSummary *)step)->place) + g_str_hash(((const StepSummary *)step)->command);
}

static gboolean is_same_step(const void *left, const void *right)
{
    const StepSummary *a = left, *b = right;
    return g_str_equal(a->place, b->place) && g_str_equal(a->command, b->command) && !a->row == !b->row;
}

static StepSummary *step_of(Pass *pass, const StepRef *ref)
{
    RunSummary *summary = pass->summary;
    StepSummary *step = g_hash_table_lookup(pass->steps, &(StepSummary){ref->row, .place = ref->place ? ref->place : "",
                                                                        .command = ref->command ? ref->command : ""});
    if (!step) {
        step = g_new(StepSummary, 1);
        *step =
            (StepSummary){ref->row, keep(summary, ref->label), keep(summary, ref->place), keep(summary, ref->command),
                          "",       .action = ref->action};
        step->named = !g_str_equal(step->label, step->place);
        g_ptr_array_add(summary->steps, step);
        g_hash_table_add(pass->steps, step);
    }
    return step;
}

static const Quantity *quantity_of(RunSummary *summary, Track *track, const char *name, const char *unit, double value)
{
    if (!name || !isfinite(value))
        return NULL;
    Quantity *quantity = g_hash_table_lookup(summary->quantities, name);
    if (!quantity) {
        quantity = g_new(Quantity, 1);
        *quantity = (Quantity){.name = keep(summary, name), .unit = keep(summary, unit)};
        g_hash_table_insert(summary->quantities, (void *)quantity->name, quantity);
    }
    struct Latest {
        double value;
        int rises;
    } *latest = g_hash_table_lookup(track->latest, quantity);
    if (latest) {
        quantity->fell |= value < latest->value;
        latest->rises += value > latest->value;
        quantity->free_running = !quantity->fell && (quantity->free_running || latest->rises >= 2);
    } else {
        latest = g_new0(struct Latest, 1);
        g_hash_table_insert(track->latest, quantity, latest);
    }
    latest->value = value;
    return quantity;
}

/* With one threshold, the range is taken to reach as far to the value's other side. */
static double room_of(const Finding *finding)
{
    double room = isnan(finding->low)    ? 2 * (finding->high - finding->value)
                  : isnan(finding->high) ? 2 * (finding->value - finding->low)
                                         : finding->high - finding->low;
    return room > 0 ? MIN(room, G_MAXFLOAT) : 0;
}

static void take_part(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    Part part = {.sequence = sequence};
    const Finding *finding = &event->finding;
    if (event->kind == EVENT_FINDING && finding->comparable)
        part = (Part){sequence, quantity_of(pass->summary, track, finding->parameter, finding->unit, finding->value),
                      finding->value, room_of(finding),
                      isfinite(finding->baseline_value) ? fabs(finding->value - finding->baseline_value) : INFINITY};
    track->compared |= event->kind == EVENT_COMPARISON;
    g_array_append_val(track->parts, part);
}

static void give_up_intent(Track *track)
{
    if (track->intended.intent)
        g_array_append_val(track->satellite->attempts, track->intended);
    track->intended.intent = 0;
}

static void take_intent(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    /* An attempt whose command could not leave gives its intent again. */
    if (track->intended.number != event->intent.attempt)
        give_up_intent(track);
    track->intended = (AttemptSummary){.intent = sequence,
                                       .number = event->intent.attempt,
                                       .step = step_of(pass, &event->intent.step),
                                       .satellite = event->satellite,
                                       .verdict = VERDICT_ERROR,
                                       .sent = true};
}

static void mark_replaced(GArray *attempts, int64_t number)
{
    for (guint i = attempts->len; i-- > 0;) {
        AttemptSummary *attempt = &g_array_index(attempts, AttemptSummary, i);
        if (attempt->number == number) {
            attempt->replaced = true;
            return;
        }
    }
}

static void take_result(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    GArray *parts = pass->summary->parts;
    const Result *result = &event->result;
    AttemptSummary attempt = {
        .sequence = sequence,
        .number = result->attempt,
        .step = step_of(pass, &result->step),
        .seconds = (double)result->elapsed / NANOS_PER_SECOND,
        .blind = result->packet_interval < 0 ? NAN : (double)result->packet_interval / NANOS_PER_SECOND,
        .first_part = parts->len,
        .part_count = track->parts->len,
        .satellite = event->satellite,
        .verdict = result->verdict,
        .sent = result->delivery != DELIVERY_NOT_SENT,
        .compared = track->compared,
        .replaces = result->replaces != 0,
    };
    if (!*attempt.step->description)
        attempt.step->description = keep(pass->summary, result->description);
    if (track->intended.number == result->attempt) {
        attempt.intent = track->intended.intent;
        track->intended.intent = 0;
    }
    g_array_append_vals(parts, track->parts->data, track->parts->len);
    g_array_set_size(track->parts, 0);
    track->compared = false;
    if (attempt.replaces)
        mark_replaced(track->satellite->attempts, result->replaces);
    g_array_append_val(track->satellite->attempts, attempt);
}

static void take_sample(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    const RecordedValue *recorded = &event->sample;
    StepSummary *step = step_of(pass, &recorded->step);
    if (!step->samples)
        step->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    Sample sample = {sequence, event->satellite,
                     recorded->comparable
                         ? quantity_of(pass->summary, track, recorded->parameter, recorded->unit, recorded->value)
                         : NULL,
                     recorded->value};
    g_array_append_val(step->samples, sample);
}

static void take_stop(Pass *pass, Track *track, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->kind == EVENT_FINISHED) {
        track->satellite->complete = event->finished.ending == ENDING_COMPLETE;
        track->satellite->owed = event->finished.owed ? keep(pass->summary, event->finished.owed) : NULL;
        if (event->finished.owed && !track->satellite->stopped)
            track->satellite->stopped = "its cleanup could not go out in time";
    } else if (!track->satellite->stopped) {
        track->satellite->stopped = keep_words(pass->summary, event->stopped.reason);
    }
}

static void (*const TAKERS[EVENT_KIND_COUNT])(Pass *, Track *, int64_t, const Event *) = {
    [EVENT_INTENT] = take_intent,   [EVENT_FINDING] = take_part,  [EVENT_SERIES] = take_part,
    [EVENT_COMPARISON] = take_part, [EVENT_RESULT] = take_result, [EVENT_SAMPLE] = take_sample,
    [EVENT_STOPPED] = take_stop,    [EVENT_FINISHED] = take_stop,
};

static void take_time(Pass *pass, const Event *event)
{
    RunSummary *summary = pass->summary;
    if (event->kind == EVENT_RUN_RESUMED) {
        Gap gap = {summary->end, MAX(summary->end, event->at)};
        g_array_append_val(summary->gaps, gap);
    }
    if (event->kind == EVENT_RUN_RESUMED || event->kind == EVENT_RUN_ENDED) {
        pass->ended = event->kind == EVENT_RUN_ENDED;
        pass->stopped = pass->ended && event->run_ended.ending != ENDING_COMPLETE
                            ? keep_words(summary, event->run_ended.reason)
                            : NULL;
    }
    if (!summary->start)
        summary->start = event->at;
    summary->end = MAX(summary->end, event->at);
}

static void take(void *context, int64_t sequence, const Event *event)
{
    Pass *pass = context;
    Track *track = event->satellite == NO_SATELLITE ? NULL : &pass->tracks[event->satellite];
    take_time(pass, event);
    pass->observed |= event->kind == EVENT_OBSERVED;
    if (track && !track->satellite)
        return;
    if (track && TAKERS[event->kind])
        TAKERS[event->kind](pass, track, sequence, event);
    timeline_take(pass->summary->timeline, event, pass->summary->start);
}

static void start_tracks(Pass *pass)
{
    RunSummary *summary = pass->summary;
    for (int i = 0; i < (int)summary->facts->satellite_count; i++) {
        const RecordedSatellite *recorded = &summary->facts->satellites[i];
        if (summary->only == NO_SATELLITE ? recorded->left_out : summary->only != i)
            continue;
        /* Equipment comes last, and is not counted among the satellites. */
        SatelliteSummary *satellite = &summary->satellites[summary->satellite_count + summary->equipment_count];
        *(recorded->equipment ? &summary->equipment_count : &summary->satellite_count) += 1;
        *satellite = (SatelliteSummary){
            .index = i, .id = recorded->id, .attempts = g_array_new(FALSE, FALSE, sizeof(AttemptSummary))};
        pass->tracks[i] = (Track){.satellite = satellite,
                                  .parts = g_array_new(FALSE, FALSE, sizeof(Part)),
                                  .latest = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    }
}

/* Counts the verdicts, and each step's attempts. Returns how many attempts there are. */
static size_t end_track(RunSummary *summary, Track *track)
{
    give_up_intent(track);
    g_array_unref(track->parts);
    g_hash_table_unref(track->latest);
    for (guint i = 0; i < track->satellite->attempts->len; i++) {
        const AttemptSummary *attempt = &g_array_index(track->satellite->attempts, AttemptSummary, i);
        track->satellite->verdicts[attempt->verdict] += !attempt->replaced;
        summary->outcome.verdicts[attempt->verdict] += !attempt->replaced;
        attempt->step->attempt_count++;
    }
    return track->satellite->attempts->len;
}

static int compare_rows(gconstpointer left, gconstpointer right, G_GNUC_UNUSED void *unused)
{
    int64_t a = ((const StepSummary *)left)->row, b = ((const StepSummary *)right)->row;
    return (a > b) - (a < b);
}

static void sort_file(G_GNUC_UNUSED void *name, void *steps, G_GNUC_UNUSED void *unused)
{
    g_queue_sort(steps, compare_rows, NULL);
}

/* Steps come in the order of their first results, which puts a called file's where it was called. Each file's own
 * steps then swap places until they are in the order of its rows. */
static void order_steps(GPtrArray *steps)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autofree GQueue **file_at = g_new(GQueue *, steps->len);
    for (guint i = 0; i < steps->len; i++) {
        StepSummary *step = steps->pdata[i];
        const char *colon = strrchr(step->place, ':');
        g_autofree char *name = g_strndup(step->place, colon ? colon - step->place : 0);
        if (!g_hash_table_contains(files, name))
            g_hash_table_insert(files, g_strdup(name), g_queue_new());
        file_at[i] = g_hash_table_lookup(files, name);
        g_queue_push_tail(file_at[i], step);
    }
    g_hash_table_foreach(files, sort_file, NULL);
    for (guint i = 0; i < steps->len; i++)
        steps->pdata[i] = g_queue_pop_head(file_at[i]);
}

static void count_alarms(Pass *pass)
{
    const GPtrArray *all = pass->summary->timeline->alarms.all;
    for (guint i = 0; i < all->len; i++) {
        const AlarmHistory *history = all->pdata[i];
        pass->summary->outcome.alarms += history->alarms;
        pass->summary->outcome.warnings += history->warnings;
        if (history->key.satellite != NO_SATELLITE)
            pass->tracks[history->key.satellite].satellite->alarms += history->alarms;
    }
}

static void list_steps(Pass *pass)
{
    RunSummary *summary = pass->summary;
    size_t total = 0;
    for (size_t i = 0; i < summary->satellite_count + summary->equipment_count; i++)
        total += end_track(summary, &pass->tracks[summary->satellites[i].index]);
    const AttemptSummary **slice = summary->by_step = g_new(const AttemptSummary *, total + 1);
    order_steps(summary->steps);
    for (guint i = 0; i < summary->steps->len; i++) {
        StepSummary *step = summary->steps->pdata[i];
        step->index = i;
        step->attempts = slice;
        slice += step->attempt_count;
        step->attempt_count = 0;
    }
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count; satellite++) {
        for (guint i = 0; i < satellite->attempts->len; i++) {
            const AttemptSummary *attempt = &g_array_index(satellite->attempts, AttemptSummary, i);
            attempt->step->attempts[attempt->step->attempt_count++] = attempt;
        }
    }
}

static char *shortfall_of(const Pass *pass)
{
    const RunSummary *summary = pass->summary;
    const SatelliteSummary *first = NULL;
    int64_t count = 0;
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count; satellite++) {
        if (!satellite->complete && !count++)
            first = satellite;
    }
    if (summary->only != NO_SATELLITE && !first)
        return NULL;
    if (!pass->ended && record_is_live(summary->record))
        return g_strdup("The run is still going on.");
    if (!pass->ended)
        return g_strdup_printf("The run was interrupted: its record ends at %s UTC.", words_time(summary->end).text);
    if (!first)
        return pass->stopped ? g_strconcat("The run was stopped: ", pass->stopped, NULL) : NULL;
    const char *why = first->stopped ? first->stopped

                      : pass->stopped ? pass->stopped
                                      : "no reason was recorded";
    if (count == 1)
        return g_strdup_printf("%s stopped early: %s", first->id, why);
    return g_strdup_printf("%s of %s stopped early. %s: %s", words_count(count).text,
                           words_counted(summary->satellite_count, "satellite").text, first->id, why);
}

static void name_unsafe(RunSummary *summary)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count; satellite++)
        if (satellite->owed)
            g_string_append_printf(text, "%s is not safe: it was not sent %s.\n", satellite->id, satellite->owed);
    summary->unsafe =
        text->len ? keep(summary, g_string_append(text, "'satrun resume' sends what is owed.")->str) : NULL;
}

static void step_free(void *step)
{
    g_clear_pointer(&((StepSummary *)step)->samples, g_array_unref);
    g_free(step);
}

RunSummary *run_summary_read(Record *record, int only, GError **error)
{
    const RunFacts *facts = record_facts(record);
    g_autoptr(RunSummary) summary = g_new(RunSummary, 1);
    *summary = (RunSummary){.record = record,
                            .facts = facts,
                            .only = only,
                            .satellites = g_new(SatelliteSummary, facts->satellite_count),
                            .steps = g_ptr_array_new_with_free_func(step_free),
                            .parts = g_array_new(FALSE, FALSE, sizeof(Part)),
                            .timeline = timeline_new(),
                            .gaps = g_array_new(FALSE, FALSE, sizeof(Gap)),
                            .texts = g_string_chunk_new(1 << 16),
                            .quantities = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    g_autofree Track *tracks = g_new0(Track, facts->satellite_count);
    g_autoptr(GHashTable) steps = g_hash_table_new(hash_step, is_same_step);
    Pass pass = {.summary = summary, .tracks = tracks, .steps = steps};
    start_tracks(&pass);
    bool read =
        record_each(record, ALL_EVENTS & ~(EVENT_BIT(EVENT_PACKET) | EVENT_BIT(EVENT_WINDOW)), take, &pass, error);
    if (read && pass.observed)
        read = (summary->proposals = proposals_read(record, error)) != NULL;
    list_steps(&pass);
    count_alarms(&pass);
    name_unsafe(summary);
    timeline_end(summary->timeline, summary->end);
    g_autofree char *shortfall = shortfall_of(&pass);
    summary->outcome.cut_short = shortfall != NULL;
    summary->shortfall = shortfall ? keep(summary, shortfall) : NULL;
    return read ? g_steal_pointer(&summary) : NULL;
}

void run_summary_free(RunSummary *summary)
{
    if (!summary)
        return;
    for (size_t i = 0; i < summary->satellite_count + summary->equipment_count; i++)
        g_array_unref(summary->satellites[i].attempts);
    g_free(summary->satellites);
    g_ptr_array_unref(summary->steps);
    g_array_unref(summary->parts);
    timeline_free(summary->timeline);
    g_clear_pointer(&summary->proposals, proposals_free);
    g_array_unref(summary->gaps);
    g_clear_error(&summary->error);
    g_string_chunk_free(summary->texts);
    g_hash_table_unref(summary->quantities);
    g_free(summary->by_step);
    g_free(summary);
}
