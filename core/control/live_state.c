#include "control/live_state_private.h"

#include <math.h>

#define KEEP(array, text) keep(array, sizeof(array), text)

static void keep(char *to, size_t size, const char *text)
{
    size_t length = text ? strnlen(text, size - 1) : 0;
    if (length)
        memcpy(to, text, length);
    to[length] = '\0';
}

static void keep_label(StepLabel *label, const Event *event)
{
    KEEP(label->step, event->step);
    KEEP(label->action, event->action);
    KEEP(label->command, event->command);
    KEEP(label->round, event->round);
}

static void alarm_free(void *data)
{
    ListedAlarm *alarm = data;
    g_free(alarm->name);
    g_free(alarm);
}

LiveState *live_state_new(const Campaign *campaign, const char *title)
{
    size_t count = campaign->satellite_count;
    LiveState *live = g_new0(LiveState, 1);
    live->campaign = campaign;
    live->title = g_strdup(title);
    KEEP(live->state, "running");
    live->satellites = g_new0(LiveSatellite, count + 1);
    live->satellite_count = count;
    for (size_t i = 0; i <= count; i++) {
        LiveSatellite *satellite_state = &live->satellites[i];
        satellite_state->id = i < count ? campaign->satellites[i].id : NULL;
        KEEP(satellite_state->state, "starting");
        satellite_state->alarms = g_ptr_array_new_with_free_func(alarm_free);
        satellite_state->samples = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    return live;
}

static void close_question(LiveState *live, LiveSatellite *satellite_state)
{
    if (!satellite_state->question.choices)
        return;
    g_free(satellite_state->question.kind);
    g_free(satellite_state->question.text);
    g_free(satellite_state->question.choices);
    satellite_state->question = (OpenQuestion){0};
    satellite_state->changed = true;
    live->changed |= PART_QUESTIONS | PART_LIVE_SATELLITES;
}

void live_state_free(LiveState *live)
{
    for (size_t i = 0; i <= live->satellite_count; i++) {
        close_question(live, &live->satellites[i]);
        g_ptr_array_unref(live->satellites[i].alarms);
        g_hash_table_unref(live->satellites[i].samples);
    }
    g_free(live->satellites);
    g_free(live->title);
    g_free(live);
}

/* Halves the matrix by joining neighbours, so that it covers a procedure of any length and loses no failure. */
static void fold_matrix(LiveState *live)
{
    for (size_t i = 0; i < live->satellite_count; i++) {
        LiveSatellite *satellite_state = &live->satellites[i];
        Replaceable *last = &satellite_state->replaceable;
        last->cell = MAX(last->cell, satellite_state->cells[last->column ^ 1]);
        last->column /= 2;
        for (size_t to = 0; to < LIVE_STATE_COLUMNS; to++)
            satellite_state->cells[to] = to < LIVE_STATE_COLUMNS / 2
                                             ? MAX(satellite_state->cells[2 * to], satellite_state->cells[2 * to + 1])
                                             : 0;
        satellite_state->changed = true;
    }
    for (size_t to = 0; to < LIVE_STATE_COLUMNS; to++) {
        size_t from = 2 * to;
        live->columns[to] =
            from < LIVE_STATE_COLUMNS ? live->columns[from + !live->columns[from].used] : (MatrixColumn){0};
    }
    live->column_count = (live->column_count + 1) / 2;
    live->fold++;
    live->changed |= PART_COLUMNS;
}

static size_t column_of(LiveState *live, const Event *event)
{
    uint64_t row = (uint64_t)event->row - 1;
    while (row >> live->fold >= LIVE_STATE_COLUMNS)
        fold_matrix(live);
    size_t index = row >> live->fold;
    if (!live->columns[index].used) {
        live->columns[index].used = true;
        keep_label(&live->columns[index].label, event);
        live->column_count = MAX(live->column_count, index + 1);
        live->changed |= PART_COLUMNS;
    }
    return index;
}

static void mark_cell(LiveState *live, LiveSatellite *satellite_state, const Event *event, Verdict verdict)
{
    static const uint8_t RANK[VERDICT_COUNT] = {
        [VERDICT_PASS] = 1,    [VERDICT_UNJUDGED] = 2, [VERDICT_UNPROVEN] = 3, [VERDICT_NOT_RUN] = 4,
        [VERDICT_SKIPPED] = 5, [VERDICT_ERROR] = 6,    [VERDICT_FAIL] = 7,
    };
    size_t column = column_of(live, event);
    Replaceable *last = &satellite_state->replaceable;
    if (!verdict_is_clean(verdict) && g_strcmp0(event->action, "guard") != 0)
        *last = (Replaceable){event->attempt, verdict, column, satellite_state->cells[column]};
    else if (last->column == column)
        last->cell = MAX(last->cell, RANK[verdict]);
    satellite_state->cells[column] = MAX(satellite_state->cells[column], RANK[verdict]);
}

static void on_result(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    Verdict verdict = verdict_named(event->status);
    if (verdict == VERDICT_COUNT)
        return;
    Replaceable *last = &satellite_state->replaceable;
    if (event->number && event->number == last->attempt) {
        satellite_state->counts[last->verdict]--;
        satellite_state->cells[last->column] = last->cell;
        last->attempt = 0;
    }
    satellite_state->counts[verdict]++;
    if (event->row > 0 && satellite_state->id)
        mark_cell(live, satellite_state, event, verdict);
    if (verdict != VERDICT_FAIL && verdict != VERDICT_ERROR)
        return;
    Failure *failure = &live->failures[live->failure_count++ % LIVE_STATE_FAILURES];
    failure->satellite = satellite_state->id;
    failure->verdict = verdict;
    failure->at = event->at;
    keep_label(&failure->label, event);
    KEEP(failure->reason, event->text);
    live->changed |= PART_FAILURES;
}

static void on_progress(G_GNUC_UNUSED LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    keep_label(&satellite_state->label, event);
    KEEP(satellite_state->state, event->status);
    satellite_state->until = event->elapsed > 0 ? event->at + event->elapsed : 0;
    satellite_state->progress = event->value;
    satellite_state->finished = false;
}

static void on_heard(G_GNUC_UNUSED LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    satellite_state->heard = MAX(satellite_state->heard, event->at);
}

static void on_stopped(G_GNUC_UNUSED LiveState *live, LiveSatellite *satellite_state, G_GNUC_UNUSED const Event *event)
{
    satellite_state->stopped_at = satellite_state->label;
    satellite_state->progress_at_stop = satellite_state->progress;
}

/* Where a satellite stopped says more than the last row of its cleanup. */
static void on_finished(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    close_question(live, satellite_state);
    KEEP(satellite_state->state, event->status);
    satellite_state->finished = true;
    satellite_state->until = 0;
    bool complete = g_str_equal(satellite_state->state, "complete");
    satellite_state->progress = complete ? 1 : satellite_state->progress_at_stop;
    satellite_state->label = complete ? (StepLabel){0} : satellite_state->stopped_at;
}

static ListedAlarm *find_alarm(const LiveSatellite *satellite_state, const char *name)
{
    for (guint i = 0; i < satellite_state->alarms->len; i++) {
        ListedAlarm *alarm = satellite_state->alarms->pdata[i];
        if (g_str_equal(alarm->name, name))
            return alarm;
    }
    return NULL;
}

/* An alarm is latched: it leaves only once it has both cleared and been acknowledged. */
static void drop_settled_alarms(LiveState *live, LiveSatellite *satellite_state)
{
    for (guint i = satellite_state->alarms->len; i-- > 0;) {
        const ListedAlarm *alarm = satellite_state->alarms->pdata[i];
        if (alarm->acknowledged && !alarm->active)
            g_ptr_array_remove_index(satellite_state->alarms, i);
    }
    live->changed |= PART_ALARMS;
}

static uint64_t link_bit(const LiveState *live, const LiveSatellite *satellite_state, const char *link)
{
    int index = link && satellite_state->id
                    ? satellite_find_link(&live->campaign->satellites[satellite_state - live->satellites], link)
                    : -1;
    return UINT64_C(1) << (index + 1) % 64;
}

static void raise_alarm(LiveState *live, LiveSatellite *satellite_state, const Event *event, const char *name)
{
    ListedAlarm *alarm = find_alarm(satellite_state, name);
    if (!alarm && satellite_state->alarms->len >= LIVE_STATE_SATELLITE_ALARMS) {
        name = "(others)";
        alarm = find_alarm(satellite_state, name);
    }
    if (!alarm) {
        alarm = g_new0(ListedAlarm, 1);
        alarm->satellite = satellite_state->id;
        alarm->name = g_strdup(name);
        g_ptr_array_add(satellite_state->alarms, alarm);
    }
    bool red = g_strcmp0(event->status, "alarm") == 0;
    /* A warning must not cover up an alarm that nobody has seen yet. */
    if (red || !alarm->red || alarm->acknowledged) {
        alarm->red = red;
        alarm->at = event->at;
        KEEP(alarm->text, event->text);
    }
    alarm->active |= link_bit(live, satellite_state, event->link);
    alarm->acknowledged = false;
    live->changed |= PART_ALARMS;
}

static void on_alarm(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    const char *name = event->name ? event->name : "";
    if (g_strcmp0(event->status, "cleared") != 0) {
        raise_alarm(live, satellite_state, event, name);
        return;
    }
    ListedAlarm *alarm = find_alarm(satellite_state, name);
    if (alarm) {
        alarm->active &= ~link_bit(live, satellite_state, event->link);
        drop_settled_alarms(live, satellite_state);
    }
}

static void on_order(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    if (g_strcmp0(event->status, "acknowledge") != 0)
        return;
    for (guint i = 0; i < satellite_state->alarms->len; i++) {
        ListedAlarm *alarm = satellite_state->alarms->pdata[i];
        alarm->acknowledged |= !event->expected || g_str_equal(alarm->name, event->expected);
    }
    drop_settled_alarms(live, satellite_state);
}

static void on_question(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    close_question(live, satellite_state);
    satellite_state->question = (OpenQuestion){.number = event->number,
                                               .kind = g_strdup(event->name),
                                               .text = g_strdup(event->text),
                                               .choices = g_strdup(event->expected ? event->expected : ""),
                                               .at = event->at};
    keep_label(&satellite_state->question.label, event);
    live->changed |= PART_QUESTIONS;
}

static void on_answer(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    if (satellite_state->question.number == event->number)
        close_question(live, satellite_state);
}

static void on_value(LiveState *live, LiveSatellite *satellite_state, const Event *event)
{
    Sample *sample = g_hash_table_lookup(satellite_state->samples, event->name);
    if (!sample) {
        sample = g_new(Sample, 1);
        sample->low = sample->high = NAN;
        g_hash_table_insert(satellite_state->samples, g_strdup(event->name), sample);
    }
    KEEP(sample->text, event->observed);
    KEEP(sample->unit, event->unit);
    KEEP(sample->limit, event->status);
    sample->at = event->at;
    sample->value = event->value;
    sample->low = fmin(sample->low, event->low);
    sample->high = fmax(sample->high, event->high);
    live->changed |= PART_SAMPLES;
}

/* The new workers ask their questions and raise their alarms afresh. */
static void on_resumed(LiveState *live, LiveSatellite *satellite_state, G_GNUC_UNUSED const Event *event)
{
    close_question(live, satellite_state);
    for (guint i = 0; i < satellite_state->alarms->len; i++)
        ((ListedAlarm *)satellite_state->alarms->pdata[i])->active = 0;
    drop_settled_alarms(live, satellite_state);
}

static void on_ended(LiveState *live, LiveSatellite *satellite_state, G_GNUC_UNUSED const Event *event)
{
    close_question(live, satellite_state);
    satellite_state->until = 0;
}

static void apply_to_run(LiveState *live, const Event *event)
{
    if (event->kind == EVENT_RUN_STARTED)
        live->started = event->at;
    bool ended = event->kind == EVENT_RUN_ENDED;
    KEEP(live->state, ended ? event->status : "running");
    KEEP(live->why, ended ? event->text : NULL);
    live->changed |= PART_RUN;
}

static LiveSatellite *live_satellite_of(LiveState *live, int satellite)
{
    return &live->satellites[satellite == NO_SATELLITE ? live->satellite_count : (size_t)satellite];
}

void live_state_apply(LiveState *live, const Event *event)
{
    static const struct {
        void (*apply)(LiveState *live, LiveSatellite *satellite_state, const Event *event);
        bool for_all; /* without a satellite, it concerns every one */
    } HANDLERS[EVENT_KIND_COUNT] = {
        [EVENT_RUN_RESUMED] = {on_resumed, true}, [EVENT_RUN_ENDED] = {on_ended, true},
        [EVENT_ORDER] = {on_order, true},         [EVENT_RESULT] = {on_result, false},
        [EVENT_ALARM] = {on_alarm, false},        [EVENT_QUESTION] = {on_question, false},
        [EVENT_ANSWER] = {on_answer, false},      [EVENT_FINISHED] = {on_finished, false},
        [EVENT_PROGRESS] = {on_progress, false},  [EVENT_HEARD] = {on_heard, false},
        [EVENT_VALUE] = {on_value, false},        [EVENT_STOPPED] = {on_stopped, false},
    };
    if (event->kind <= EVENT_RUN_ENDED)
        apply_to_run(live, event);
    if (!HANDLERS[event->kind].apply)
        return;
    LiveSatellite *last = live_satellite_of(live, event->satellite);
    bool all = event->satellite == NO_SATELLITE && HANDLERS[event->kind].for_all;
    for (LiveSatellite *satellite_state = all ? live->satellites : last; satellite_state <= last; satellite_state++) {
        HANDLERS[event->kind].apply(live, satellite_state, event);
        satellite_state->changed |= event->kind != EVENT_VALUE;
    }
    live->changed |= PART_LIVE_SATELLITES;
}

bool live_state_take_question(LiveState *live, int satellite, int64_t number, const char *choice, GError **error)
{
    LiveSatellite *satellite_state = live_satellite_of(live, satellite);
    if (!satellite_state->question.choices || satellite_state->question.number != number)
        return fail(error, "that question is no longer waiting");
    g_auto(GStrv) choices = g_strsplit(satellite_state->question.choices, "|", -1);
    if (!g_strv_contains((const char *const *)choices, choice))
        return fail(error, "the choices are %s", satellite_state->question.choices);
    close_question(live, satellite_state);
    return true;
}

bool live_state_has_changes(const LiveState *live)
{
    return live->changed;
}
