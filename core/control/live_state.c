#include "control/live_state_private.h"

#include "codec/pages.h"
#include "control/message.h"

#include <math.h>

LiveState *live_state_new(const Campaign *campaign, const char *title)
{
    size_t count = campaign->satellite_count;
    LiveState *live = g_new0(LiveState, 1);
    pages_keep_from_children(live, sizeof *live);
    live->campaign = campaign;
    live->title = g_strdup(title);

    live->satellites = g_new0(LiveSatellite, count + 1);
    pages_keep_from_children(live->satellites, count * sizeof(LiveSatellite));
    live->satellite_count = count;
    for (size_t i = 0; i <= count; i++) {
        LiveSatellite *own = &live->satellites[i];
        own->id = i < count ? campaign->satellites[i].id : NULL;
        own->is_equipment = i < count && campaign->satellites[i].is_equipment;

        own->alarms = g_ptr_array_new_with_free_func(live_alarm_free);
        own->samples = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    return live;
}

static void close_question(LiveState *live, LiveSatellite *own)
{
    if (!own->question.choices)
        return;

    g_clear_pointer(&own->question.causes, g_free);
    own->question.choices = 0;
    own->changed = true;
    live->changed |= PART_QUESTIONS | PART_LIVE_SATELLITES;
}

void live_state_free(LiveState *live)
{
    for (size_t i = 0; i <= live->satellite_count; i++) {
        close_question(live, &live->satellites[i]);
        g_free(live->satellites[i].answer.user);
        g_free(live->satellites[i].question.label);
        g_free(live->satellites[i].stopped_at);
        g_ptr_array_unref(live->satellites[i].alarms);
        g_hash_table_unref(live->satellites[i].samples);
    }
    g_free(live->satellites);
    for (size_t i = 0; i < LIVE_STATE_FAILURES; i++)
        g_free(live->failures[i].causes);
    g_queue_clear_full(&live->actions, live_action_free);
    for (size_t i = 0; i < LIVE_STATE_LANGUAGES; i++)
        json_decref(live->outcomes[i]);
    g_free(live->causes);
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
        live_text_keep_label(&live->columns[index].label, step);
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

static void mark_replaced(LiveState *live, const LiveSatellite *own, const Result *result)
{
    for (size_t i = 0; i < MIN(live->failure_count, LIVE_STATE_FAILURES); i++) {
        Failure *failure = &live->failures[i];
        /* Earlier attempts that it had replaced in turn follow it. */
        if (failure->satellite == own->id && failure->attempt == result->replaces) {
            failure->attempt = result->attempt;
            failure->replaced = true;
            failure->later = result->verdict;
            live->changed |= PART_FAILURES;
        }
    }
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
    if (result->replaces)
        mark_replaced(live, own, result);
    own->counts[verdict]++;
    if (result->step.row > 0 && own->id)
        mark_cell(live, own, result);
    if (!verdict_is_failure(verdict))
        return;
    Failure *failure = &live->failures[live->failure_count++ % LIVE_STATE_FAILURES];
    failure->satellite = own->id;
    failure->verdict = verdict;
    failure->at = event->at;
    live_text_keep_label(&failure->label, &result->step);
    live_text_keep_reason(&failure->causes, result->reason);
    failure->attempt = result->attempt;
    failure->replaced = false;
    live->changed |= PART_FAILURES;
}

static void on_progress(G_GNUC_UNUSED LiveState *live, LiveSatellite *own, const Event *event)
{
    live_text_keep_label(&own->label, &event->progress.step);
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
    own->stopping = true;
    g_free(own->stopped_at);
    own->stopped_at = g_memdup2(&own->label, sizeof own->label);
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
    own->label = complete || !own->stopped_at ? (StepLabel){0} : *own->stopped_at;
}

static void note_order(LiveSatellite *own, OrderKind kind)
{
    if (kind == ORDER_ABORT)
        own->told_to_abort = true;
    else if (kind >= ORDER_PAUSE && kind <= ORDER_CONTINUE)
        own->told_to_pause = kind != ORDER_CONTINUE;
}

static void on_order(LiveState *live, LiveSatellite *own, const Event *event)
{
    if (event->order.kind == ORDER_ACKNOWLEDGE)
        live_alarms_acknowledge(live, own, event->order.subject);
    note_order(own, event->order.kind);
}

static void on_question(LiveState *live, LiveSatellite *own, const Event *event)
{
    close_question(live, own);
    const Question *question = &event->question;
    g_free(own->question.label);
    own->question = (OpenQuestion){question->number,  question->kind,      g_strdup(question->text.causes),
                                   question->choices, g_new(StepLabel, 1), event->at};
    live_text_keep_label(own->question.label, &question->step);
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
    live_alarms_follow(live, own, event);
}

/* The new workers ask their questions and raise their alarms afresh. */
static void on_resumed(LiveState *live, LiveSatellite *own, const Event *event)
{
    close_question(live, own);
    live_alarms_clear(live, own, event->at);
}

static void on_ended(LiveState *live, LiveSatellite *own, G_GNUC_UNUSED const Event *event)
{
    close_question(live, own);
    own->until = 0;
    own->told_to_abort = false;
}

static void apply_to_run(LiveState *live, const Event *event)
{
    if (event->kind == EVENT_RUN_STARTED)
        live->started = event->at;
    live->ended = event->kind == EVENT_RUN_ENDED;
    live->ending = live->ended ? event->run_ended.ending : ENDING_COMPLETE;
    live_text_keep_reason(&live->causes, live->ended ? event->run_ended.reason : (Reason){0});
    live->changed |= PART_RUN;
}

void live_state_apply(LiveState *live, const Event *event)
{
    static const struct {
        void (*apply)(LiveState *live, LiveSatellite *own, const Event *event);
        bool for_all; /* without a satellite, it concerns every one */
    } HANDLERS[EVENT_KIND_COUNT] = {
        [EVENT_RUN_RESUMED] = {on_resumed, true},
        [EVENT_RUN_ENDED] = {on_ended, true},
        [EVENT_ORDER] = {on_order, true},
        [EVENT_RESULT] = {on_result, false},
        [EVENT_ALARM] = {live_alarms_change, false},
        [EVENT_QUESTION] = {on_question, false},
        [EVENT_ANSWER] = {on_answer, false},
        [EVENT_FINISHED] = {on_finished, false},
        [EVENT_PROGRESS] = {on_progress, false},
        [EVENT_HEARD] = {on_heard, false},
        [EVENT_VALUE] = {on_value, false},
        [EVENT_STOPPED] = {on_stopped, false},
        [EVENT_TREND] = {live_alarms_follow, false},
    };
    if (event->kind <= EVENT_RUN_ENDED)
        apply_to_run(live, event);
    if (!HANDLERS[event->kind].apply)
        return;
    LiveSatellite *last = live_satellite_of(live, event->satellite);
    if (event->kind == EVENT_ORDER || event->kind == EVENT_ANSWER)
        live_actions_add(live, last, event);
    bool is_reading = event->kind == EVENT_VALUE || event->kind == EVENT_TREND;
    bool all = event->satellite == NO_SATELLITE && HANDLERS[event->kind].for_all;
    for (LiveSatellite *own = all ? live->satellites : last; own <= last; own++) {
        HANDLERS[event->kind].apply(live, own, event);
        own->changed |= !is_reading;
    }
    if (!is_reading)
        live->changed |= PART_LIVE_SATELLITES;
}

void live_state_conclude(LiveState *live, const RunOutcome outcomes[LIVE_STATE_LANGUAGES])
{
    for (size_t i = 0; i < LIVE_STATE_LANGUAGES; i++) {
        const RunOutcome *outcome = &outcomes[i];
        json_decref(live->outcomes[i]);
        live->outcomes[i] =
            json_pack("{s:o, s:b, s:o, s:o}", "headline", message_new_text(outcome->headline), "clean", outcome->clean,
                      "counts", message_new_text(outcome->counts), "report", message_new_text_or_null(outcome->report));
    }
    live->changed |= PART_RUN;
}

int64_t live_state_revision(const LiveState *live)
{
    return live->revision;
}

bool live_state_check_seen(LiveState *live, int satellite, const Order *order, int64_t seen, GError **error)
{
    bool goes_on = order->kind == ORDER_STEP || order->kind == ORDER_CONTINUE;
    const LiveSatellite *last = live_satellite_of(live, satellite);
    for (const LiveSatellite *own = last->id ? last : live->satellites; own <= last; own++) {
        const char *id = own->id ? own->id : _("the run");
        if (goes_on && own->told_to_pause && own->pause_revision > seen)
            return fail(error, "%s was told to pause after what you saw; look again", id);
        if (order->kind == ORDER_ACKNOWLEDGE && live_alarms_any_unseen(own, order->subject, seen))
            return fail(error, "an alarm of %s came after what you saw; look again", id);
    }
    return true;
}

/* Its event comes only once it is on the disk, and the next request or update may come before that. */
static bool admit_order(LiveState *live, LiveSatellite *last, OrderKind kind, GError **error)
{
    if (live->ended)
        return fail(error, "the run is over");
    if (kind == ORDER_ACKNOWLEDGE)
        return true;
    if (last->is_equipment)
        return fail(error, "%s is equipment, and has no procedure", last->id);
    if (last->finished)
        return fail(error, "%s has finished", last->id);
    live->revision++;
    for (LiveSatellite *own = last->id ? last : live->satellites; own <= last; own++) {
        note_order(own, kind);
        own->pause_revision = kind == ORDER_PAUSE ? live->revision : own->pause_revision;
        own->changed = true;
    }
    live->changed |= PART_LIVE_SATELLITES;
    return true;
}

bool live_state_admit(LiveState *live, int satellite, const Order *order, Identity identity, GError **error)
{
    LiveSatellite *own = live_satellite_of(live, satellite);
    if (order->kind != ORDER_ANSWER)
        return admit_order(live, own, order->kind, error);
    if (!live_answer_is_allowed(own, order, identity, error))
        return false;
    g_free(own->answer.user);
    own->answer = (TakenAnswer){order->question, order->choice, g_strdup(order->user), identity};
    close_question(live, own);
    return true;
}

bool live_state_has_changes(const LiveState *live)
{
    return live->changed;
}
