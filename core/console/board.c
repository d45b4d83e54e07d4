#include "console/board_state.h"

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
    Alarm *alarm = data;
    g_free(alarm->name);
    g_free(alarm);
}

Board *board_new(const Campaign *campaign, const char *title)
{
    size_t count = campaign->satellite_count;
    Board *board = g_new0(Board, 1);
    board->campaign = campaign;
    board->title = g_strdup(title);
    KEEP(board->state, "running");
    board->lanes = g_new0(Lane, count + 1);
    board->lane_count = count;
    for (size_t i = 0; i <= count; i++) {
        Lane *lane = &board->lanes[i];
        lane->id = i < count ? campaign->satellites[i].id : NULL;
        KEEP(lane->state, "starting");
        lane->alarms = g_ptr_array_new_with_free_func(alarm_free);
        lane->samples = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    return board;
}

static void close_question(Board *board, Lane *lane)
{
    if (!lane->question.choices)
        return;
    g_free(lane->question.kind);
    g_free(lane->question.text);
    g_free(lane->question.choices);
    lane->question = (Question){0};
    lane->changed = true;
    board->changed |= PART_QUESTIONS | PART_LANES;
}

void board_free(Board *board)
{
    for (size_t i = 0; i <= board->lane_count; i++) {
        close_question(board, &board->lanes[i]);
        g_ptr_array_unref(board->lanes[i].alarms);
        g_hash_table_unref(board->lanes[i].samples);
    }
    g_free(board->lanes);
    g_free(board->title);
    g_free(board);
}

/* Halves the matrix by joining neighbours, so that it covers a procedure of any length and loses no failure. */
static void fold_matrix(Board *board)
{
    for (size_t i = 0; i < board->lane_count; i++) {
        Lane *lane = &board->lanes[i];
        Replaceable *last = &lane->replaceable;
        last->cell = MAX(last->cell, lane->cells[last->column ^ 1]);
        last->column /= 2;
        for (size_t to = 0; to < BOARD_COLUMNS; to++)
            lane->cells[to] = to < BOARD_COLUMNS / 2 ? MAX(lane->cells[2 * to], lane->cells[2 * to + 1]) : 0;
        lane->changed = true;
    }
    for (size_t to = 0; to < BOARD_COLUMNS; to++) {
        size_t from = 2 * to;
        board->columns[to] =
            from < BOARD_COLUMNS ? board->columns[from + !board->columns[from].used] : (MatrixColumn){0};
    }
    board->column_count = (board->column_count + 1) / 2;
    board->fold++;
    board->changed |= PART_COLUMNS;
}

static size_t column_of(Board *board, const Event *event)
{
    uint64_t row = (uint64_t)event->row - 1;
    while (row >> board->fold >= BOARD_COLUMNS)
        fold_matrix(board);
    size_t index = row >> board->fold;
    if (!board->columns[index].used) {
        board->columns[index].used = true;
        keep_label(&board->columns[index].label, event);
        board->column_count = MAX(board->column_count, index + 1);
        board->changed |= PART_COLUMNS;
    }
    return index;
}

static void mark_cell(Board *board, Lane *lane, const Event *event, Verdict verdict)
{
    static const uint8_t RANK[VERDICT_COUNT] = {
        [VERDICT_PASS] = 1,    [VERDICT_UNJUDGED] = 2, [VERDICT_UNPROVEN] = 3, [VERDICT_NOT_RUN] = 4,
        [VERDICT_SKIPPED] = 5, [VERDICT_ERROR] = 6,    [VERDICT_FAIL] = 7,
    };
    size_t column = column_of(board, event);
    Replaceable *last = &lane->replaceable;
    if (!verdict_is_clean(verdict) && g_strcmp0(event->action, "guard") != 0)
        *last = (Replaceable){event->attempt, verdict, column, lane->cells[column]};
    else if (last->column == column)
        last->cell = MAX(last->cell, RANK[verdict]);
    lane->cells[column] = MAX(lane->cells[column], RANK[verdict]);
}

static void on_result(Board *board, Lane *lane, const Event *event)
{
    Verdict verdict = verdict_named(event->status);
    if (verdict == VERDICT_COUNT)
        return;
    Replaceable *last = &lane->replaceable;
    if (event->number && event->number == last->attempt) {
        lane->counts[last->verdict]--;
        lane->cells[last->column] = last->cell;
        last->attempt = 0;
    }
    lane->counts[verdict]++;
    if (event->row > 0 && lane->id)
        mark_cell(board, lane, event, verdict);
    if (verdict != VERDICT_FAIL && verdict != VERDICT_ERROR)
        return;
    Failure *failure = &board->failures[board->failure_count++ % BOARD_FAILURES];
    failure->satellite = lane->id;
    failure->verdict = verdict;
    failure->at = event->at;
    keep_label(&failure->label, event);
    KEEP(failure->reason, event->text);
    board->changed |= PART_FAILURES;
}

static void on_progress(G_GNUC_UNUSED Board *board, Lane *lane, const Event *event)
{
    keep_label(&lane->label, event);
    KEEP(lane->state, event->status);
    lane->until = event->elapsed > 0 ? event->at + event->elapsed : 0;
    lane->progress = event->value;
    lane->finished = false;
}

static void on_heard(G_GNUC_UNUSED Board *board, Lane *lane, const Event *event)
{
    lane->heard = MAX(lane->heard, event->at);
}

static void on_stopped(G_GNUC_UNUSED Board *board, Lane *lane, G_GNUC_UNUSED const Event *event)
{
    lane->stopped_at = lane->label;
    lane->progress_at_stop = lane->progress;
}

/* Where a satellite stopped says more than the last row of its cleanup. */
static void on_finished(Board *board, Lane *lane, const Event *event)
{
    close_question(board, lane);
    KEEP(lane->state, event->status);
    lane->finished = true;
    lane->until = 0;
    bool complete = g_str_equal(lane->state, "complete");
    lane->progress = complete ? 1 : lane->progress_at_stop;
    lane->label = complete ? (StepLabel){0} : lane->stopped_at;
}

static Alarm *find_alarm(const Lane *lane, const char *name)
{
    for (guint i = 0; i < lane->alarms->len; i++) {
        Alarm *alarm = lane->alarms->pdata[i];
        if (g_str_equal(alarm->name, name))
            return alarm;
    }
    return NULL;
}

/* An alarm is latched: it leaves only once it has both cleared and been acknowledged. */
static void drop_settled_alarms(Board *board, Lane *lane)
{
    for (guint i = lane->alarms->len; i-- > 0;) {
        const Alarm *alarm = lane->alarms->pdata[i];
        if (alarm->acknowledged && !alarm->active)
            g_ptr_array_remove_index(lane->alarms, i);
    }
    board->changed |= PART_ALARMS;
}

static uint64_t link_bit(const Board *board, const Lane *lane, const char *link)
{
    int index = link && lane->id ? satellite_find_link(&board->campaign->satellites[lane - board->lanes], link) : -1;
    return UINT64_C(1) << (index + 1) % 64;
}

static void raise_alarm(Board *board, Lane *lane, const Event *event, const char *name)
{
    Alarm *alarm = find_alarm(lane, name);
    if (!alarm && lane->alarms->len >= BOARD_SATELLITE_ALARMS) {
        name = "(others)";
        alarm = find_alarm(lane, name);
    }
    if (!alarm) {
        alarm = g_new0(Alarm, 1);
        alarm->satellite = lane->id;
        alarm->name = g_strdup(name);
        g_ptr_array_add(lane->alarms, alarm);
    }
    bool red = g_strcmp0(event->status, "alarm") == 0;
    /* A warning must not cover up an alarm that nobody has seen yet. */
    if (red || !alarm->red || alarm->acknowledged) {
        alarm->red = red;
        alarm->at = event->at;
        KEEP(alarm->text, event->text);
    }
    alarm->active |= link_bit(board, lane, event->link);
    alarm->acknowledged = false;
    board->changed |= PART_ALARMS;
}

static void on_alarm(Board *board, Lane *lane, const Event *event)
{
    const char *name = event->name ? event->name : "";
    if (g_strcmp0(event->status, "cleared") != 0) {
        raise_alarm(board, lane, event, name);
        return;
    }
    Alarm *alarm = find_alarm(lane, name);
    if (alarm) {
        alarm->active &= ~link_bit(board, lane, event->link);
        drop_settled_alarms(board, lane);
    }
}

static void on_order(Board *board, Lane *lane, const Event *event)
{
    if (g_strcmp0(event->status, "acknowledge") != 0)
        return;
    for (guint i = 0; i < lane->alarms->len; i++) {
        Alarm *alarm = lane->alarms->pdata[i];
        alarm->acknowledged |= !event->expected || g_str_equal(alarm->name, event->expected);
    }
    drop_settled_alarms(board, lane);
}

static void on_question(Board *board, Lane *lane, const Event *event)
{
    close_question(board, lane);
    lane->question = (Question){.number = event->number,
                                .kind = g_strdup(event->name),
                                .text = g_strdup(event->text),
                                .choices = g_strdup(event->expected ? event->expected : ""),
                                .at = event->at};
    keep_label(&lane->question.label, event);
    board->changed |= PART_QUESTIONS;
}

static void on_answer(Board *board, Lane *lane, const Event *event)
{
    if (lane->question.number == event->number)
        close_question(board, lane);
}

static void on_value(Board *board, Lane *lane, const Event *event)
{
    Sample *sample = g_hash_table_lookup(lane->samples, event->name);
    if (!sample) {
        sample = g_new(Sample, 1);
        sample->low = sample->high = NAN;
        g_hash_table_insert(lane->samples, g_strdup(event->name), sample);
    }
    KEEP(sample->text, event->observed);
    KEEP(sample->unit, event->unit);
    KEEP(sample->limit, event->status);
    sample->at = event->at;
    sample->value = event->value;
    sample->low = fmin(sample->low, event->low);
    sample->high = fmax(sample->high, event->high);
    board->changed |= PART_SAMPLES;
}

/* The new workers ask their questions and raise their alarms afresh. */
static void on_resumed(Board *board, Lane *lane, G_GNUC_UNUSED const Event *event)
{
    close_question(board, lane);
    for (guint i = 0; i < lane->alarms->len; i++)
        ((Alarm *)lane->alarms->pdata[i])->active = 0;
    drop_settled_alarms(board, lane);
}

static void on_ended(Board *board, Lane *lane, G_GNUC_UNUSED const Event *event)
{
    close_question(board, lane);
    lane->until = 0;
}

static void apply_to_run(Board *board, const Event *event)
{
    if (event->kind == EVENT_RUN_STARTED)
        board->started = event->at;
    bool ended = event->kind == EVENT_RUN_ENDED;
    KEEP(board->state, ended ? event->status : "running");
    KEEP(board->why, ended ? event->text : NULL);
    board->changed |= PART_RUN;
}

static Lane *lane_of(Board *board, int satellite)
{
    return &board->lanes[satellite == NO_SATELLITE ? board->lane_count : (size_t)satellite];
}

void board_apply(Board *board, const Event *event)
{
    static const struct {
        void (*apply)(Board *board, Lane *lane, const Event *event);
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
        apply_to_run(board, event);
    if (!HANDLERS[event->kind].apply)
        return;
    Lane *last = lane_of(board, event->satellite);
    bool all = event->satellite == NO_SATELLITE && HANDLERS[event->kind].for_all;
    for (Lane *lane = all ? board->lanes : last; lane <= last; lane++) {
        HANDLERS[event->kind].apply(board, lane, event);
        lane->changed |= event->kind != EVENT_VALUE;
    }
    board->changed |= PART_LANES;
}

bool board_take_question(Board *board, int satellite, int64_t number, const char *choice, GError **error)
{
    Lane *lane = lane_of(board, satellite);
    if (!lane->question.choices || lane->question.number != number)
        return fail(error, "that question is no longer waiting");
    g_auto(GStrv) choices = g_strsplit(lane->question.choices, "|", -1);
    if (!g_strv_contains((const char *const *)choices, choice))
        return fail(error, "the choices are %s", lane->question.choices);
    close_question(board, lane);
    return true;
}

bool board_has_changes(const Board *board)
{
    return board->changed;
}
