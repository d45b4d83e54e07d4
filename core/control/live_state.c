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

static void keep_words(char to[SENTENCE_SIZE], Reason reason)
{
    g_autofree char *words = reason_words(reason);
    keep(to, SENTENCE_SIZE, words);
}

static void keep_label(StepLabel *label, const StepRef *step)
{
    KEEP(label->step, step->label);
    KEEP(label->subject, step->label ? step_ref_subject(step) : NULL);
    KEEP(label->arguments, step->arguments);
    KEEP(label->round, step->round);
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

    live->satellites = g_new0(LiveSatellite, count + 1);
    live->satellite_count = count;
    for (size_t i = 0; i <= count; i++) {
        LiveSatellite *own = &live->satellites[i];
        own->id = i < count ? campaign->satellites[i].id : NULL;

        own->alarms = g_ptr_array_new_with_free_func(alarm_free);
        own->samples = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    return live;
}

static void close_question(LiveState *live, LiveSatellite *own)
{
    if (!own->question.choices)
        return;

    g_free(own->question.text);

    own->question = (OpenQuestion){0};
    own->changed = true;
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
        LiveSatellite *own = &live->satellites[i];
        Replaceable *last = &own->replaceable;
        last->cell = MAX(last->cell, own->cells[last->column ^ 1]);
        last->column /= 2;
        for (size_t to = 0; to < LIVE_STATE_COLUMNS; to++)
            own->cells[to] = to < LIVE_STATE_COLUMNS / 2 ? MAX(own->cells[2 * to], own->cells[2 * to + 1]) : 0;
        own->changed = true;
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

static size_t column_of(LiveState *live, const StepRef *step)
{
    uint64_t row = (uint64_t)step->row - 1;
    while (row >> live->fold >= LIVE_STATE_COLUMNS)
        fold_matrix(live);
    size_t index = row >> live->fold;
    if (!live->columns[index].used) {
        live->columns[index].used = true;
        keep_label(&live->columns[index].label, step);
        live->column_count = MAX(live->column_count, index + 1);
        live->changed |= PART_COLUMNS;
    }
    return index;
}

static void mark_cell(LiveState *live, LiveSatellite *own, const Result *result)
{
    Verdict verdict = result->verdict;
    size_t column = column_of(live, &result->step);
    Replaceable *last = &own->replaceable;
    if (!verdict_is_clean(verdict) && result->step.action != ACTION_GUARD)
        *last = (Replaceable){result->attempt, verdict, column, own->cells[column]};
    else if (last->column == column)
        last->cell = MAX(last->cell, verdict_gravity(verdict));
    own->cells[column] = MAX(own->cells[column], verdict_gravity(verdict));
}

static void on_result(LiveState *live, LiveSatellite *own, const Event *event)
{
    const Result *result = &event->result;
    Verdict verdict = result->verdict;
    Replaceable *last = &own->replaceable;
    if (result->replaces && result->replaces == last->attempt) {
        own->counts[last->verdict]--;
        own->cells[last->column] = last->cell;
        last->attempt = 0;
    }
    own->counts[verdict]++;
    if (result->step.row > 0 && own->id)
        mark_cell(live, own, result);
    if (!verdict_is_failure(verdict))
        return;
    Failure *failure = &live->failures[live->failure_count++ % LIVE_STATE_FAILURES];
    failure->satellite = own->id;
    failure->verdict = verdict;
    failure->at = event->at;
    keep_label(&failure->label, &result->step);
    keep_words(failure->reason, result->reason);
    live->changed |= PART_FAILURES;
}

static void on_progress(G_GNUC_UNUSED LiveState *live, LiveSatellite *own, const Event *event)
{
    keep_label(&own->label, &event->progress.step);
    own->activity = event->progress.activity;
    own->until = event->progress.longest > 0 ? event->at + event->progress.longest : 0;
    own->progress = event->progress.share;
    own->finished = false;
}

static void on_heard(G_GNUC_UNUSED LiveState *live, LiveSatellite *own, const Event *event)
{
    own->heard = MAX(own->heard, event->at);
}

static void on_stopped(G_GNUC_UNUSED LiveState *live, LiveSatellite *own, G_GNUC_UNUSED const Event *event)
{
    own->stopped_at = own->label;
    own->progress_at_stop = own->progress;
}

/* Where a satellite stopped says more than the last row of its cleanup. */
static void on_finished(LiveState *live, LiveSatellite *own, const Event *event)
{
    close_question(live, own);
    own->ending = event->finished.ending;
    own->finished = true;
    own->until = 0;
    bool complete = own->ending == ENDING_COMPLETE;
    own->progress = complete ? 1 : own->progress_at_stop;
    own->label = complete ? (StepLabel){0} : own->stopped_at;
}

static ListedAlarm *find_alarm(const LiveSatellite *own, const char *name)
{
    for (guint i = 0; i < own->alarms->len; i++) {
        ListedAlarm *alarm = own->alarms->pdata[i];
        if (g_str_equal(alarm->name, name))
            return alarm;
    }
    return NULL;
}

/* An alarm is latched: it leaves only once it has both cleared and been acknowledged. */
static void drop_settled_alarms(LiveState *live, LiveSatellite *own)
{
    for (guint i = own->alarms->len; i-- > 0;) {
        const ListedAlarm *alarm = own->alarms->pdata[i];
        if (alarm->acknowledged && !alarm->active)
            g_ptr_array_remove_index(own->alarms, i);
    }
    live->changed |= PART_ALARMS;
}

static uint64_t link_bit(const LiveState *live, const LiveSatellite *own, const char *link)
{
    int index = link && own->id ? satellite_find_link(&live->campaign->satellites[own - live->satellites], link) : -1;
    return UINT64_C(1) << (index + 1) % 64;
}

static void raise_alarm(LiveState *live, LiveSatellite *own, const Event *event, const char *name)
{
    ListedAlarm *alarm = find_alarm(own, name);
    if (!alarm && own->alarms->len >= LIVE_STATE_SATELLITE_ALARMS) {
        name = "(others)";
        alarm = find_alarm(own, name);
    }
    if (!alarm) {
        alarm = g_new0(ListedAlarm, 1);
        alarm->satellite = own->id;
        alarm->name = g_strdup(name);
        g_ptr_array_add(own->alarms, alarm);
    }
    bool red = event->alarm.level == LEVEL_ALARM;
    /* A warning must not cover up an alarm that nobody has seen yet. */
    if (red || !alarm->red || alarm->acknowledged) {
        alarm->red = red;
        alarm->at = event->at;
        keep_words(alarm->text, event->alarm.reason);
    }
    alarm->active |= link_bit(live, own, event->alarm.link);
    alarm->acknowledged = false;
    live->changed |= PART_ALARMS;
}

static void on_alarm(LiveState *live, LiveSatellite *own, const Event *event)
{
    const char *name = event->alarm.name ? event->alarm.name : "";
    if (event->alarm.level != LEVEL_CLEARED) {
        raise_alarm(live, own, event, name);
        return;
    }
    ListedAlarm *alarm = find_alarm(own, name);
    if (alarm) {
        alarm->active &= ~link_bit(live, own, event->alarm.link);
        drop_settled_alarms(live, own);
    }
}

static void on_order(LiveState *live, LiveSatellite *own, const Event *event)
{
    if (event->order.kind != ORDER_ACKNOWLEDGE)
        return;
    for (guint i = 0; i < own->alarms->len; i++) {
        ListedAlarm *alarm = own->alarms->pdata[i];
        alarm->acknowledged |= !event->order.subject || g_str_equal(alarm->name, event->order.subject);
    }
    drop_settled_alarms(live, own);
}

static void on_question(LiveState *live, LiveSatellite *own, const Event *event)
{
    close_question(live, own);
    const Question *question = &event->question;
    own->question = (OpenQuestion){question->number, question->kind, reason_words(question->text), question->choices,
                                   .at = event->at};
    keep_label(&own->question.label, &question->step);
    live->changed |= PART_QUESTIONS;
}

static void on_answer(LiveState *live, LiveSatellite *own, const Event *event)
{
    if (own->question.number == event->answer.question)
        close_question(live, own);
}

static void on_value(LiveState *live, LiveSatellite *own, const Event *event)
{
    Sample *sample = g_hash_table_lookup(own->samples, event->value.parameter);
    if (!sample) {
        sample = g_new(Sample, 1);
        sample->low = sample->high = NAN;
        g_hash_table_insert(own->samples, g_strdup(event->value.parameter), sample);
    }
    KEEP(sample->text, event->value.observed);
    KEEP(sample->unit, event->value.unit);
    sample->limit = live_value_limit_name(&event->value);
    sample->at = event->at;
    sample->value = event->value.value;
    sample->low = fmin(sample->low, event->value.low);
    sample->high = fmax(sample->high, event->value.high);
    live->changed |= PART_SAMPLES;
}

/* The new workers ask their questions and raise their alarms afresh. */
static void on_resumed(LiveState *live, LiveSatellite *own, G_GNUC_UNUSED const Event *event)
{
    close_question(live, own);
    for (guint i = 0; i < own->alarms->len; i++)
        ((ListedAlarm *)own->alarms->pdata[i])->active = 0;
    drop_settled_alarms(live, own);
}

static void on_ended(LiveState *live, LiveSatellite *own, G_GNUC_UNUSED const Event *event)
{
    close_question(live, own);
    own->until = 0;
}

static void apply_to_run(LiveState *live, const Event *event)
{
    if (event->kind == EVENT_RUN_STARTED)
        live->started = event->at;
    live->ended = event->kind == EVENT_RUN_ENDED;
    live->ending = live->ended ? event->run_ended.ending : ENDING_COMPLETE;
    keep_words(live->why, live->ended ? event->run_ended.reason : (Reason){0});
    live->changed |= PART_RUN;
}

static LiveSatellite *live_satellite_of(LiveState *live, int satellite)
{
    return &live->satellites[satellite == NO_SATELLITE ? live->satellite_count : (size_t)satellite];
}

void live_state_apply(LiveState *live, const Event *event)
{
    static const struct {
        void (*apply)(LiveState *live, LiveSatellite *own, const Event *event);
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
    for (LiveSatellite *own = all ? live->satellites : last; own <= last; own++) {
        HANDLERS[event->kind].apply(live, own, event);
        own->changed |= event->kind != EVENT_VALUE;
    }
    live->changed |= PART_LIVE_SATELLITES;
}

bool live_state_take_question(LiveState *live, int satellite, int64_t number, Choice choice, GError **error)
{
    LiveSatellite *own = live_satellite_of(live, satellite);
    if (!own->question.choices || own->question.number != number)
        return fail(error, "that question is no longer waiting");
    g_autofree char *choices = term_set_text(CHOICE_NAMES, own->question.choices);
    if (!choices_offer(own->question.choices, choice))
        return fail(error, "the choices are %s", choices);
    close_question(live, own);
    return true;
}

bool live_state_has_changes(const LiveState *live)
{
    return live->changed;
}
