#include "console/board_state.h"

#include "console/message.h"

#include <math.h>

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *id_or_null(const char *id)
{
    return id ? message_new_text(id) : json_null();
}

/* "12 HEATER_ON (round 3)" */
static json_t *label_json(const StepLabel *label, bool with_round)
{
    g_autoptr(GString) text = g_string_new(label->step);
    g_string_append(text, " ");
    g_string_append(text, *label->command ? label->command : label->action);
    if (with_round && *label->round)
        g_string_append_printf(text, " (round %s)", label->round);
    return message_new_text(g_strstrip(text->str));
}

static json_t *lane_json(const Board *board, size_t index)
{
    const Lane *lane = &board->lanes[index];
    json_t *counts = json_object();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (lane->counts[verdict])
            json_object_set_new_nocheck(counts, verdict_name(verdict), message_new_number(lane->counts[verdict]));
    char cells[BOARD_COLUMNS];
    size_t length = 0;
    for (size_t i = 0; i < board->column_count; i++) {
        cells[i] = CELL_LETTERS[lane->cells[i]];
        length = lane->cells[i] ? i + 1 : length;
    }
    return json_pack("{s:i, s:o, s:o, s:b, s:o, s:f, s:o, s:o, s:o, s:o}", "index", (int)index, "id",
                     message_new_text(lane->id), "state",
                     message_new_text(lane->question.choices ? "asking" : lane->state), "finished", lane->finished,
                     "step", label_json(&lane->label, true), "progress", fmin(fmax(lane->progress, 0), 1), "until",
                     message_new_number(lane->question.choices ? 0 : lane->until), "heard",
                     message_new_number(lane->heard), "counts", counts, "cells", json_stringn_nocheck(cells, length));
}

static json_t *run_json(const Board *board)
{
    return json_pack("{s:o, s:o, s:o, s:o}", "title", message_new_text(board->title), "state",
                     message_new_text(board->state), "why", message_new_text(board->why), "started",
                     message_new_number(board->started));
}

static json_t *columns_json(const Board *board)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < board->column_count; i++)
        json_array_append_new(steps,
                              board->columns[i].used ? label_json(&board->columns[i].label, false) : json_null());
    return json_pack("{s:o, s:o}", "rows", message_new_number(INT64_C(1) << board->fold), "steps", steps);
}

static int alarm_urgency(const Alarm *alarm)
{
    return 2 * !alarm->acknowledged + alarm->red;
}

static int compare_times(Nanos a, Nanos b)
{
    return (a > b) - (a < b);
}

static int most_urgent_first(const void *left, const void *right)
{
    const Alarm *a = *(Alarm *const *)left, *b = *(Alarm *const *)right;
    int order = alarm_urgency(b) - alarm_urgency(a);
    return order ? order : compare_times(b->at, a->at);
}

static json_t *alarms_json(const Board *board)
{
    g_autoptr(GPtrArray) alarms = g_ptr_array_new();
    for (size_t i = 0; i <= board->lane_count; i++)
        g_ptr_array_extend(alarms, board->lanes[i].alarms, NULL, NULL);
    g_ptr_array_sort(alarms, most_urgent_first);
    json_t *list = json_array();
    int unacknowledged = 0;
    for (guint i = 0; i < alarms->len; i++) {
        const Alarm *alarm = alarms->pdata[i];
        unacknowledged += !alarm->acknowledged;
        if (i < BOARD_LISTED_ALARMS)
            json_array_append_new(list, json_pack("{s:o, s:o, s:s, s:o, s:o, s:b, s:b}", "satellite",
                                                  id_or_null(alarm->satellite), "name", message_new_text(alarm->name),
                                                  "level", alarm->red ? "alarm" : "warning", "text",
                                                  message_new_text(alarm->text), "at", message_new_number(alarm->at),
                                                  "active", alarm->active != 0, "acknowledged", alarm->acknowledged));
    }
    return json_pack("{s:i, s:i, s:o}", "count", (int)alarms->len, "unacknowledged", unacknowledged, "list", list);
}

static int oldest_question_first(const void *left, const void *right)
{
    return compare_times((*(Lane *const *)left)->question.at, (*(Lane *const *)right)->question.at);
}

static json_t *questions_json(const Board *board)
{
    g_autoptr(GPtrArray) asking = g_ptr_array_new();
    for (size_t i = 0; i <= board->lane_count; i++)
        if (board->lanes[i].question.choices)
            g_ptr_array_add(asking, &board->lanes[i]);
    g_ptr_array_sort(asking, oldest_question_first);
    json_t *list = json_array();
    for (guint i = 0; i < asking->len; i++) {
        const Lane *lane = asking->pdata[i];
        const Question *question = &lane->question;
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "satellite", id_or_null(lane->id), "question",
                            message_new_number(question->number), "kind", message_new_text(question->kind), "step",
                            label_json(&question->label, true), "text", message_new_text(question->text), "choices",
                            message_new_text(question->choices), "at", message_new_number(question->at)));
    }
    return list;
}

static json_t *failures_json(const Board *board)
{
    json_t *list = json_array();
    for (size_t back = 1; back <= MIN(board->failure_count, BOARD_FAILURES); back++) {
        const Failure *failure = &board->failures[(board->failure_count - back) % BOARD_FAILURES];
        json_array_append_new(
            list, json_pack("{s:o, s:s, s:o, s:o, s:o}", "satellite", id_or_null(failure->satellite), "verdict",
                            verdict_name(failure->verdict), "step", label_json(&failure->label, true), "reason",
                            message_new_text(failure->reason), "at", message_new_number(failure->at)));
    }
    return list;
}

static json_t *take_samples(Board *board)
{
    json_t *list = json_array();
    for (size_t i = 0; i < board->lane_count; i++) {
        GHashTableIter samples;
        void *name, *data;
        g_hash_table_iter_init(&samples, board->lanes[i].samples);
        while (g_hash_table_iter_next(&samples, &name, &data)) {
            const Sample *sample = data;
            json_array_append_new(list,
                                  json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "satellite",
                                            message_new_text(board->lanes[i].id), "parameter", message_new_text(name),
                                            "text", message_new_text(sample->text), "unit",
                                            message_new_text(sample->unit), "limit", message_new_text(sample->limit),
                                            "at", message_new_number(sample->at), "value", real_or_null(sample->value),
                                            "low", real_or_null(sample->low), "high", real_or_null(sample->high)));
            g_hash_table_iter_remove(&samples);
        }
    }
    return list;
}

static json_t *board_json(const Board *board, Nanos now, bool whole)
{
    static const struct {
        BoardPart part;
        const char *key;
        json_t *(*make)(const Board *board);
    } PARTS[] = {
        {PART_RUN, "run", run_json},
        {PART_COLUMNS, "columns", columns_json},
        {PART_ALARMS, "alarms", alarms_json},
        {PART_QUESTIONS, "questions", questions_json},
        {PART_FAILURES, "failures", failures_json},
    };
    json_t *lanes = json_array();
    for (size_t i = 0; i < board->lane_count; i++)
        if (whole || board->lanes[i].changed)
            json_array_append_new(lanes, lane_json(board, i));
    json_t *message = json_pack("{s:s, s:o, s:o}", "type", whole ? "snapshot" : "update", "now",
                                message_new_number(now), "satellites", lanes);
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++)
        if (whole || board->changed & PARTS[i].part)
            json_object_set_new(message, PARTS[i].key, PARTS[i].make(board));
    return message;
}

json_t *board_snapshot(const Board *board, Nanos now)
{
    return board_json(board, now, true);
}

json_t *board_changes(Board *board, Nanos now)
{
    json_t *message = board_json(board, now, false);
    if (board->changed & PART_SAMPLES)
        json_object_set_new(message, "values", take_samples(board));
    for (size_t i = 0; i < board->lane_count; i++)
        board->lanes[i].changed = false;
    board->changed = 0;
    return message;
}
