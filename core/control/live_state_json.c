#include "control/live_state_private.h"

#include "control/message.h"

#include <math.h>

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static const char *state_name(const LiveSatellite *satellite)
{
    if (satellite->finished)
        return ENDING_NAMES[satellite->ending];
    return ACTIVITY_NAMES[satellite->question.choices ? ACTIVITY_ASKING : satellite->activity];
}

/* An order that the satellite has been given, and has not yet carried out. */
static const char *pending_order(const LiveSatellite *satellite)
{
    if (satellite->is_equipment || satellite->finished || satellite->stopping)
        return NULL;
    if (satellite->told_to_abort)
        return ORDER_NAMES[ORDER_ABORT];
    bool paused = satellite->activity == ACTIVITY_PAUSED;
    return satellite->told_to_pause && !paused ? ORDER_NAMES[ORDER_PAUSE] : NULL;
}

static json_t *live_satellite_json(const LiveState *live, size_t index)
{
    const LiveSatellite *satellite = &live->satellites[index];
    json_t *counts = json_object();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (satellite->counts[verdict])
            json_object_set_new_nocheck(counts, VERDICT_NAMES[verdict], message_new_number(satellite->counts[verdict]));
    char cells[LIVE_STATE_COLUMNS];
    size_t length = 0;
    for (size_t i = 0; i < live->column_count; i++) {
        cells[i] = CELL_LETTERS[satellite->cells[i]];
        length = satellite->cells[i] ? i + 1 : length;
    }
    return json_pack("{s:i, s:b, s:o, s:o, s:b, s:b, s:s?, s:o, s:f, s:o, s:o, s:o, s:o}", "index", (int)index,
                     "equipment", satellite->is_equipment, "id", message_new_text(satellite->id), "state",
                     message_new_text(state_name(satellite)), "finished", satellite->finished, "stopping",
                     satellite->stopping && !satellite->finished, "pending", pending_order(satellite), "step",
                     live_text_label_json(&satellite->label, true), "progress", fmin(fmax(satellite->progress, 0), 1),
                     "until", message_new_number(satellite->question.choices ? 0 : satellite->until), "heard",
                     message_new_number(satellite->heard), "counts", counts, "cells",
                     json_stringn_nocheck(cells, length));
}

static json_t *run_json(const LiveState *live)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:O?}", "title", message_new_text(live->title), "state",
                     message_new_text(live->ended ? ENDING_NAMES[live->ending] : "running"), "why",
                     live_text_reason_json(live->causes), "started", message_new_number(live->started), "outcome",
                     live->outcomes[language_now()]);
}

static json_t *columns_json(const LiveState *live)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < live->column_count; i++)
        json_array_append_new(steps, live->columns[i].used ? live_text_label_json(&live->columns[i].label, false)
                                                           : json_null());
    return json_pack("{s:o, s:o}", "rows", message_new_number(INT64_C(1) << live->fold), "steps", steps);
}

static int oldest_question_first(const void *left, const void *right)
{
    Nanos a = (*(LiveSatellite *const *)left)->question.at, b = (*(LiveSatellite *const *)right)->question.at;
    return (a > b) - (a < b);
}

static json_t *questions_json(const LiveState *live)
{
    g_autoptr(GPtrArray) asking = g_ptr_array_new();
    for (size_t i = 0; i <= live->satellite_count; i++)
        if (live->satellites[i].question.choices)
            g_ptr_array_add(asking, &live->satellites[i]);
    g_ptr_array_sort(asking, oldest_question_first);
    json_t *list = json_array();
    for (guint i = 0; i < asking->len; i++) {
        const LiveSatellite *satellite = asking->pdata[i];
        const OpenQuestion *question = &satellite->question;
        g_autofree char *choices = term_set_text(CHOICE_NAMES, question->choices);
        g_autofree char *text = reason_words((Reason){question->causes});
        json_array_append_new(list, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "causes",
                                              message_new_text(question->causes), "satellite",
                                              message_new_text_or_null(satellite->id), "question",
                                              message_new_number(question->number), "kind",
                                              message_new_text(QUESTION_NAMES[question->kind]), "step",
                                              live_text_label_json(question->label, true), "text",
                                              message_new_text(text), "choices", message_new_text(choices), "meanings",
                                              live_answer_meanings(question), "at", message_new_number(question->at)));
    }
    return list;
}

static json_t *failures_json(const LiveState *live)
{
    json_t *list = json_array();
    for (size_t back = 1; back <= MIN(live->failure_count, LIVE_STATE_FAILURES); back++) {
        const Failure *failure = &live->failures[(live->failure_count - back) % LIVE_STATE_FAILURES];
        json_array_append_new(
            list,
            json_pack("{s:o, s:s, s:o, s:o, s:o, s:s?}", "satellite", message_new_text_or_null(failure->satellite),
                      "verdict", VERDICT_NAMES[failure->verdict], "step", live_text_label_json(&failure->label, true),
                      "reason", live_text_reason_json(failure->causes), "at", message_new_number(failure->at), "later",
                      failure->replaced ? VERDICT_NAMES[failure->later] : NULL));
    }
    return list;
}

static json_t *samples_json(const LiveState *live)
{
    json_t *list = json_array();
    for (size_t i = 0; i < live->satellite_count; i++) {
        GHashTableIter samples;
        void *name, *data;
        g_hash_table_iter_init(&samples, live->satellites[i].samples);
        while (g_hash_table_iter_next(&samples, &name, &data)) {
            const Sample *sample = data;
            json_array_append_new(list,
                                  json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "satellite",
                                            message_new_text(live->satellites[i].id), "parameter",
                                            message_new_text(name), "text", message_new_text(sample->text), "unit",
                                            message_new_text(sample->unit), "limit", message_new_text(sample->limit),
                                            "at", message_new_number(sample->at), "value", real_or_null(sample->value),
                                            "low", real_or_null(sample->low), "high", real_or_null(sample->high)));
        }
    }
    return list;
}

static json_t *live_state_json(const LiveState *live, Nanos now, bool whole)
{
    static const struct {
        LiveStatePart part;
        const char *key;
        json_t *(*make)(const LiveState *live);
    } PARTS[] = {
        {PART_RUN, "run", run_json},
        {PART_COLUMNS, "columns", columns_json},
        {PART_ALARMS, "alarms", live_alarms_json},
        {PART_ACTIONS, "actions", live_actions_json},
        {PART_QUESTIONS, "questions", questions_json},
        {PART_FAILURES, "failures", failures_json},
    };
    json_t *satellites = json_array();
    for (size_t i = 0; i < live->satellite_count; i++)
        if (whole || live->satellites[i].changed)
            json_array_append_new(satellites, live_satellite_json(live, i));
    json_t *message =
        json_pack("{s:s, s:o, s:o, s:o}", "type", whole ? "snapshot" : "update", "now", message_new_number(now),
                  "revision", message_new_number(live->revision), "satellites", satellites);
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++)
        if (whole || live->changed & PARTS[i].part)
            json_object_set_new(message, PARTS[i].key, PARTS[i].make(live));
    return message;
}

json_t *live_state_snapshot(const LiveState *live, Nanos now)
{
    return live_state_json(live, now, true);
}

json_t *live_state_changes(const LiveState *live, Nanos now)
{
    json_t *message = live_state_json(live, now, false);
    if (live->changed & PART_SAMPLES)
        json_object_set_new(message, "values", samples_json(live));
    return message;
}

void live_state_forget_changes(LiveState *live)
{
    for (size_t i = 0; i < live->satellite_count; i++) {
        live->satellites[i].changed = false;
        g_hash_table_remove_all(live->satellites[i].samples);
    }
    live->changed = 0;
}
