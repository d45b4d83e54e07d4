#include "report/digest.h"

#include "report/proposals.h"
#include "report/words.h"

#include <math.h>
#include <string.h>

/* What is known of a satellite in mid-record. */
typedef struct {
    Unit *unit; /* NULL if it is not covered */
    Attempt intended;
    GArray *parts; /* since its last result */
    bool compared;
    GHashTable *latest; /* Quantity -> its last value */
} Track;

typedef struct {
    Digest *digest;
    Track *tracks;
    GHashTable *steps; /* by row */
    bool ended, observed;
    const char *stopped;
} Pass;

static const char *keep(Digest *digest, const char *text)
{
    return text && *text ? g_string_chunk_insert_const(digest->texts, text) : "";
}

static Step *step_of(Pass *pass, const Event *event)
{
    Digest *digest = pass->digest;
    Step *step = g_hash_table_lookup(pass->steps, GSIZE_TO_POINTER(event->row));
    if (!step) {
        step = g_new(Step, 1);
        *step = (Step){event->row,
                       keep(digest, event->step),
                       keep(digest, event->place),
                       keep(digest, event->action),
                       keep(digest, event->command),
                       .description = ""};
        g_ptr_array_add(digest->steps, step);
        g_hash_table_insert(pass->steps, GSIZE_TO_POINTER(event->row), step);
    }
    if (event->description && !*step->description)
        step->description = keep(digest, event->description);
    return step;
}

static const Quantity *quantity_of(Digest *digest, Track *track, const Event *event)
{
    if (event->number || !event->name || !isfinite(event->value))
        return NULL;
    Quantity *quantity = g_hash_table_lookup(digest->quantities, event->name);
    if (!quantity) {
        quantity = g_new(Quantity, 1);
        *quantity = (Quantity){.name = keep(digest, event->name), .unit = keep(digest, event->unit)};
        g_hash_table_insert(digest->quantities, (void *)quantity->name, quantity);
    }
    struct Latest {
        double value;
        int rises;
    } *latest = g_hash_table_lookup(track->latest, quantity);
    if (latest) {
        quantity->fell |= event->value < latest->value;
        latest->rises += event->value > latest->value;
        quantity->free_running = !quantity->fell && (quantity->free_running || latest->rises >= 2);
    } else {
        latest = g_new0(struct Latest, 1);
        g_hash_table_insert(track->latest, quantity, latest);
    }
    latest->value = event->value;
    return quantity;
}

/* With one threshold, the range is taken to reach as far to the value's other side. */
static double room_of(const Event *finding)
{
    double room = isnan(finding->low)    ? 2 * (finding->high - finding->value)
                  : isnan(finding->high) ? 2 * (finding->value - finding->low)
                                         : finding->high - finding->low;
    return room > 0 ? MIN(room, G_MAXFLOAT) : 0;
}

static double travel_of(const Event *finding)
{
    char *end = NULL;
    double baseline = finding->baseline ? g_ascii_strtod(finding->baseline, &end) : NAN;
    return end != finding->baseline && isfinite(baseline) ? fabs(finding->value - baseline) : INFINITY;
}

static void take_part(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    Part part = {.sequence = sequence};
    if (event->kind == EVENT_FINDING)
        part =
            (Part){sequence, quantity_of(pass->digest, track, event), event->value, room_of(event), travel_of(event)};
    track->compared |= event->kind == EVENT_COMPARISON;
    g_array_append_val(track->parts, part);
}

static void give_up_intent(Track *track)
{
    if (track->intended.intent)
        g_array_append_val(track->unit->attempts, track->intended);
    track->intended.intent = 0;
}

static void take_intent(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    /* An attempt whose command could not leave gives its intent again. */
    if (track->intended.number != event->attempt)
        give_up_intent(track);
    track->intended = (Attempt){.intent = sequence,
                                .number = event->attempt,
                                .step = step_of(pass, event),
                                .satellite = event->satellite,
                                .verdict = VERDICT_ERROR,
                                .sent = true};
}

static void mark_replaced(GArray *attempts, int64_t number)
{
    for (guint i = attempts->len; i-- > 0;) {
        Attempt *attempt = &g_array_index(attempts, Attempt, i);
        if (attempt->number == number) {
            attempt->replaced = true;
            return;
        }
    }
}

static void take_result(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    GArray *parts = pass->digest->parts;
    Verdict verdict = verdict_named(event->status);
    Attempt attempt = {
        .sequence = sequence,
        .number = event->attempt,
        .step = step_of(pass, event),
        .seconds = (double)event->elapsed / NANOS_PER_SECOND,
        .blind = event->value,
        .first_part = parts->len,
        .part_count = track->parts->len,
        .satellite = event->satellite,
        .verdict = verdict == VERDICT_COUNT ? VERDICT_ERROR : verdict,
        .sent = event->delivery && strcmp(event->delivery, delivery_name(DELIVERY_NOT_SENT)) != 0,
        .compared = track->compared,
        .replaces = event->number != 0,
    };
    if (track->intended.number == event->attempt) {
        attempt.intent = track->intended.intent;
        track->intended.intent = 0;
    }
    g_array_append_vals(parts, track->parts->data, track->parts->len);
    g_array_set_size(track->parts, 0);
    track->compared = false;
    if (attempt.replaces)
        mark_replaced(track->unit->attempts, event->number);
    g_array_append_val(track->unit->attempts, attempt);
}

static void take_sample(Pass *pass, Track *track, int64_t sequence, const Event *event)
{
    Step *step = step_of(pass, event);
    if (!step->samples)
        step->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    Sample sample = {sequence, event->satellite, quantity_of(pass->digest, track, event), event->value};
    g_array_append_val(step->samples, sample);
}

static void take_stop(Pass *pass, Track *track, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->kind == EVENT_FINISHED)
        track->unit->complete = g_strcmp0(event->status, "complete") == 0;
    else if (!track->unit->stopped)
        track->unit->stopped = keep(pass->digest, event->text);
}

static void (*const TAKERS[EVENT_KIND_COUNT])(Pass *, Track *, int64_t, const Event *) = {
    [EVENT_INTENT] = take_intent,   [EVENT_FINDING] = take_part,  [EVENT_SERIES] = take_part,
    [EVENT_COMPARISON] = take_part, [EVENT_RESULT] = take_result, [EVENT_SAMPLE] = take_sample,
    [EVENT_STOPPED] = take_stop,    [EVENT_FINISHED] = take_stop,
};

static void take_time(Pass *pass, const Event *event)
{
    Digest *digest = pass->digest;
    if (event->kind == EVENT_RUN_RESUMED) {
        Gap gap = {digest->end, MAX(digest->end, event->at)};
        g_array_append_val(digest->gaps, gap);
    }
    if (event->kind == EVENT_RUN_RESUMED || event->kind == EVENT_RUN_ENDED) {
        pass->ended = event->kind == EVENT_RUN_ENDED;
        pass->stopped = pass->ended && g_strcmp0(event->status, "complete") != 0 ? keep(digest, event->text) : NULL;
    }
    if (!digest->start)
        digest->start = event->at;
    digest->end = MAX(digest->end, event->at);
}

static void take(void *context, int64_t sequence, const Event *event)
{
    Pass *pass = context;
    Track *track = event->satellite == NO_SATELLITE ? NULL : &pass->tracks[event->satellite];
    take_time(pass, event);
    pass->observed |= event->kind == EVENT_OBSERVED;
    if (track && !track->unit)
        return;
    if (track && TAKERS[event->kind])
        TAKERS[event->kind](pass, track, sequence, event);
    watched_take(pass->digest->watched, event, pass->digest->start);
}

static void start_tracks(Pass *pass)
{
    Digest *digest = pass->digest;
    for (int i = 0; i < (int)digest->facts->satellite_count; i++) {
        const RecordedSatellite *satellite = &digest->facts->satellites[i];
        if (digest->only == NO_SATELLITE ? satellite->left_out : digest->only != i)
            continue;
        Unit *unit = &digest->units[digest->unit_count++];
        *unit = (Unit){.satellite = i, .id = satellite->id, .attempts = g_array_new(FALSE, FALSE, sizeof(Attempt))};
        pass->tracks[i] = (Track){.unit = unit,

                                  .parts = g_array_new(FALSE, FALSE, sizeof(Part)),
                                  .latest = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    }
}

/* Counts the verdicts, and each step's attempts. Returns how many attempts there are. */
static size_t end_track(Digest *digest, Track *track)
{
    give_up_intent(track);
    g_array_unref(track->parts);
    g_hash_table_unref(track->latest);
    for (guint i = 0; i < track->unit->attempts->len; i++) {
        const Attempt *attempt = &g_array_index(track->unit->attempts, Attempt, i);
        track->unit->verdicts[attempt->verdict] += !attempt->replaced;
        digest->outcome.verdicts[attempt->verdict] += !attempt->replaced;
        attempt->step->attempt_count++;
    }
    return track->unit->attempts->len;
}

static int compare_rows(gconstpointer left, gconstpointer right, G_GNUC_UNUSED void *unused)
{
    int64_t a = ((const Step *)left)->row, b = ((const Step *)right)->row;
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
        Step *step = steps->pdata[i];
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
    const GPtrArray *all = pass->digest->watched->alarms.all;
    for (guint i = 0; i < all->len; i++) {
        const AlarmHistory *history = all->pdata[i];
        pass->digest->outcome.alarms += history->alarms;
        pass->digest->outcome.warnings += history->warnings;
        if (history->key.satellite != NO_SATELLITE)
            pass->tracks[history->key.satellite].unit->alarms += history->alarms;
    }
}

static void list_steps(Pass *pass)
{
    Digest *digest = pass->digest;
    size_t total = 0;
    for (size_t i = 0; i < digest->unit_count; i++)
        total += end_track(digest, &pass->tracks[digest->units[i].satellite]);
    const Attempt **slice = digest->by_step = g_new(const Attempt *, total + 1);
    order_steps(digest->steps);
    for (guint i = 0; i < digest->steps->len; i++) {
        Step *step = digest->steps->pdata[i];
        step->index = i;
        step->attempts = slice;
        slice += step->attempt_count;
        step->attempt_count = 0;
    }
    for (const Unit *unit = digest->units; unit < digest->units + digest->unit_count; unit++) {
        for (guint i = 0; i < unit->attempts->len; i++) {
            const Attempt *attempt = &g_array_index(unit->attempts, Attempt, i);
            attempt->step->attempts[attempt->step->attempt_count++] = attempt;
        }
    }
}

static char *shortfall_of(const Pass *pass)
{
    const Digest *digest = pass->digest;
    const Unit *first = NULL;
    int64_t count = 0;
    for (const Unit *unit = digest->units; unit < digest->units + digest->unit_count; unit++) {
        if (!unit->complete && !count++)
            first = unit;
    }
    if (digest->only != NO_SATELLITE && !first)
        return NULL;
    if (!pass->ended && record_is_live(digest->record))
        return g_strdup("The run is still going on.");
    if (!pass->ended)
        return g_strdup_printf("The run was interrupted: its record ends at %s UTC.", words_time(digest->end).text);
    if (!first)
        return pass->stopped ? g_strconcat("The run was stopped: ", pass->stopped, NULL) : NULL;
    const char *why = first->stopped ? first->stopped : pass->stopped ? pass->stopped : "no reason was recorded";
    if (count == 1)
        return g_strdup_printf("%s stopped early: %s", first->id, why);
    return g_strdup_printf("%s of %s stopped early. %s: %s", words_count(count).text,
                           words_counted(digest->unit_count, "satellite").text, first->id, why);
}

static void step_free(void *step)
{
    g_clear_pointer(&((Step *)step)->samples, g_array_unref);
    g_free(step);
}

Digest *digest_read(Record *record, int only, GError **error)
{
    const RunFacts *facts = record_facts(record);
    g_autoptr(Digest) digest = g_new(Digest, 1);
    *digest = (Digest){.record = record,
                       .facts = facts,
                       .only = only,
                       .units = g_new(Unit, facts->satellite_count),
                       .steps = g_ptr_array_new_with_free_func(step_free),
                       .parts = g_array_new(FALSE, FALSE, sizeof(Part)),
                       .watched = watched_new(),
                       .gaps = g_array_new(FALSE, FALSE, sizeof(Gap)),
                       .texts = g_string_chunk_new(1 << 16),
                       .quantities = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    g_autofree Track *tracks = g_new0(Track, facts->satellite_count);
    g_autoptr(GHashTable) steps = g_hash_table_new(NULL, NULL);
    Pass pass = {.digest = digest, .tracks = tracks, .steps = steps};
    start_tracks(&pass);
    bool read = record_each(record, ALL_EVENTS & ~EVENT_BIT(EVENT_PACKET), take, &pass, error);
    if (read && pass.observed)
        read = (digest->lessons = proposals_read(record, error)) != NULL;
    list_steps(&pass);
    count_alarms(&pass);
    watched_end(digest->watched, digest->end);
    g_autofree char *shortfall = shortfall_of(&pass);
    digest->outcome.cut_short = shortfall != NULL;
    digest->shortfall = shortfall ? keep(digest, shortfall) : NULL;
    return read ? g_steal_pointer(&digest) : NULL;
}

void digest_free(Digest *digest)
{
    if (!digest)
        return;
    for (size_t i = 0; i < digest->unit_count; i++)
        g_array_unref(digest->units[i].attempts);
    g_free(digest->units);
    g_ptr_array_unref(digest->steps);
    g_array_unref(digest->parts);
    watched_free(digest->watched);
    g_clear_pointer(&digest->lessons, lessons_free);
    g_array_unref(digest->gaps);
    g_clear_error(&digest->error);
    g_string_chunk_free(digest->texts);
    g_hash_table_unref(digest->quantities);
    g_free(digest->by_step);
    g_free(digest);
}
