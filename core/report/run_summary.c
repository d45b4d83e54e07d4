#include "report/run_summary.h"

#include "report/proposals_read.h"
#include "report/shortfall.h"
#include "report/step_order.h"

#include <math.h>

/* What is known of a satellite in mid-record. */
typedef struct {
    SatelliteSummary *satellite; /* NULL if it is not covered */
    AttemptSummary intended;
    GArray *parts; /* since its last result */
    bool compared;
} Track;

typedef struct {
    RunSummary *summary;
    Track *tracks;
    GHashTable *steps;
    bool observed;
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

/* With one threshold, the range is taken to reach as far to the value's other side. */
static double room_of(const Finding *finding)
{
    double room = isnan(finding->low)    ? 2 * (finding->high - finding->value)
                  : isnan(finding->high) ? 2 * (finding->value - finding->low)
                                         : finding->high - finding->low;
    return room > 0 ? MIN(room, G_MAXFLOAT) : 0;
}

static guint hash_text(const char *text)
{
    return text ? g_str_hash(text) : 0;
}

static Part part_of(RunSummary *summary, int64_t sequence, const Event *event)
{
    const Finding *finding = &event->finding;
    double change = finding->value - finding->baseline_value;
    Part part = {sequence,
                 keep(summary, finding->parameter),
                 .value = finding->by_change ? change : finding->value,
                 .observed = finding->value,
                 .room = room_of(finding),
                 .travel = isfinite(change) ? fabs(change) : INFINITY,
                 .movement = finding->movement,
                 .resolution = finding->resolution,
                 .wanted_hash = hash_text(finding->wanted.causes),
                 .observed_hash = hash_text(finding->observed)};
    g_autofree char *name = finding->by_change ? g_strdup_printf(_("the change of %s"), part.parameter) : NULL;
    if (finding->comparable || finding->by_change)
        part.quantity = quantities_take(summary->quantities, event->satellite, name ? name : finding->parameter,
                                        finding->unit, part.value, finding->by_change || isfinite(finding->high));
    return part;
}

static void take_part(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    Part part = event->kind == EVENT_FINDING ? part_of(pass->summary, sequence, event) : (Part){.sequence = sequence};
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
                                       .sent_at = event->at,
                                       .satellite = event->satellite,
                                       .verdict = VERDICT_ERROR,
                                       .sent = true};
}

static void replace(GArray *attempts, int64_t number, AttemptSummary *later)
{
    later->resent = later->intent != 0;
    for (guint i = attempts->len; i-- > 0;) {
        AttemptSummary *attempt = &g_array_index(attempts, AttemptSummary, i);
        if (attempt->number == number) {
            attempt->replaced = true;
            later->resent |= attempt->resent;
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
        .round = hash_text(result->step.round),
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
        attempt.sent_at = track->intended.sent_at;
        track->intended.intent = 0;
    }
    g_array_append_vals(parts, track->parts->data, track->parts->len);
    g_array_set_size(track->parts, 0);
    track->compared = false;
    if (attempt.replaces)
        replace(track->satellite->attempts, result->replaces, &attempt);
    g_array_append_val(track->satellite->attempts, attempt);
}

static void take_sample(Pass *pass, G_GNUC_UNUSED Track *track, int64_t sequence, const Event *event)
{
    const RecordedValue *recorded = &event->sample;
    StepSummary *step = step_of(pass, &recorded->step);
    if (!step->samples)
        step->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    Sample sample = {sequence,
                     event->satellite,
                     .value = recorded->value,
                     .parameter = keep(pass->summary, recorded->parameter),
                     .resolution = recorded->resolution,
                     .round = hash_text(recorded->step.round),
                     .observed_hash = hash_text(recorded->observed)};
    if (recorded->comparable)
        sample.quantity = quantities_take(pass->summary->quantities, event->satellite, recorded->parameter,
                                          recorded->unit, recorded->value, false);
    g_array_append_val(step->samples, sample);
}

static void take_stop(Pass *pass, Track *track, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->kind == EVENT_FINISHED) {
        track->satellite->complete = event->finished.ending == ENDING_COMPLETE;
        track->satellite->owed = event->finished.owed ? keep(pass->summary, event->finished.owed) : NULL;
        if (event->finished.owed && !track->satellite->stopped)
            track->satellite->stopped = _("its cleanup could not go out in time");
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
        summary->ended = event->kind == EVENT_RUN_ENDED;
        summary->stopped = summary->ended && event->run_ended.ending != ENDING_COMPLETE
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
    timeline_take(pass->summary->timeline, sequence, event, pass->summary->start);
}

/* One satellite's report covers its equipment too, whose alarms are about its test. */
static bool is_covered(const RunSummary *summary, int index)
{
    const RecordedSatellite *recorded = &summary->facts->satellites[index];
    if (summary->only == NO_SATELLITE || summary->only == index)
        return !recorded->left_out;
    return recorded_equipment_serves(recorded, run_summary_id(summary, summary->only));
}

static void start_tracks(Pass *pass)
{
    RunSummary *summary = pass->summary;
    for (int i = 0; i < (int)summary->facts->satellite_count; i++) {
        const RecordedSatellite *recorded = &summary->facts->satellites[i];
        if (!is_covered(summary, i))
            continue;
        /* Equipment comes last, and is not counted among the satellites. */
        SatelliteSummary *satellite = &summary->satellites[summary->satellite_count + summary->equipment_count];
        *(recorded->equipment ? &summary->equipment_count : &summary->satellite_count) += 1;
        *satellite = (SatelliteSummary){
            .index = i, .id = recorded->id, .attempts = g_array_new(FALSE, FALSE, sizeof(AttemptSummary))};
        pass->tracks[i] = (Track){.satellite = satellite, .parts = g_array_new(FALSE, FALSE, sizeof(Part))};
    }
}

/* Counts the verdicts, and each step's attempts. Returns how many attempts there are. */
static size_t end_track(RunSummary *summary, Track *track)
{
    give_up_intent(track);
    g_array_unref(track->parts);

    for (guint i = 0; i < track->satellite->attempts->len; i++) {
        const AttemptSummary *attempt = &g_array_index(track->satellite->attempts, AttemptSummary, i);
        track->satellite->verdicts[attempt->verdict] += !attempt->replaced;
        summary->outcome.verdicts[attempt->verdict] += !attempt->replaced;
        track->satellite->retried += attempt_is_retried(attempt);
        summary->resent += attempt_is_retried(attempt) && attempt->resent;
        attempt->step->attempt_count++;
    }
    summary->retried += track->satellite->retried;
    return track->satellite->attempts->len;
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
    step_order_sort(summary->steps);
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
                            .quantities = quantities_new()};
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
    timeline_end(summary->timeline, summary->end, record_is_live(record));
    g_autofree char *shortfall = shortfall_words(summary), *unsafe = shortfall_unsafe_words(summary);
    summary->outcome.cut_short = shortfall != NULL;
    summary->shortfall = shortfall ? keep(summary, shortfall) : NULL;
    summary->unsafe = unsafe ? keep(summary, unsafe) : NULL;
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
