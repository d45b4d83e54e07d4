/* The cues that follow from attempts and positions. */
#include "procedure/position.h"
#include "rejudge/script_pass.h"
#include "run/worker.h"

#include <string.h>

bool pass_has_row(Pass *pass, int64_t row)
{
    const Satellite *satellite = pass->track->stint->satellite;
    if (row > 0 && row <= program_of(pass)->count && plan_steps(pass->plans[pass->sitting], satellite->index)[row])
        return true;
    return fail(pass->error ? NULL : &pass->error, "the procedure no longer has for %s the rows that it ran",
                satellite->id);
}

void pass_take_intent(Pass *pass)
{
    const Event *intent = pass->event;
    if (!pass_has_row(pass, intent->row))
        return;
    pass->track->open_attempt = intent->attempt;
    pass->track->open = add_cue(pass->track, (Cue){CUE_COMMAND, (int)intent->row, .at = moment(pass),
                                                   .intent = pass->sequence, .sequence = intent->number});
}

void pass_take_part(Pass *pass)
{
    g_array_append_val(pass->track->parts, pass->sequence);
}

void pass_take_observation(Pass *pass)
{
    pass_take_part(pass);
    g_array_append_val(pass->track->observations, pass->sequence);
}

static Posted *find_guard(const Track *track, int64_t row)
{
    for (guint i = 0; i < track->guards->len; i++)
        if (g_array_index(track->guards, Posted, i).row == row)
            return &g_array_index(track->guards, Posted, i);
    return NULL;
}

static Delivery delivery_named(const char *name)
{
    Delivery delivery = DELIVERY_NOT_SENT;
    while (delivery < DELIVERY_UNKNOWN && g_strcmp0(name, delivery_name(delivery)) != 0)
        delivery++;
    return delivery;
}

/* Whether a trial gave the result, in a window that another trial can take over. */
static bool was_judged(const Pass *pass, Action action, Delivery delivery)
{
    const Track *track = pass->track;
    Verdict verdict = verdict_named(pass->event->status);
    if (verdict > VERDICT_ERROR || track->workers > DEATHS_TO_IGNORE_TELEMETRY)
        return false;
    if (action == ACTION_SEND)
        return delivery != DELIVERY_NOT_SENT && (delivery != DELIVERY_UNKNOWN || pass->event->elapsed > 0);
    return track->parts->len > 0 && (action == ACTION_CHECK || verdict == VERDICT_PASS);
}

static void fill_in_result(Pass *pass, Cue *cue, Action action)
{
    Track *track = pass->track;
    const Event *result = pass->event;
    cue->event = pass->sequence;
    cue->row = (int)result->row;
    cue->delivery = delivery_named(result->delivery);
    cue->ended = result->at;
    bool judged = was_judged(pass, action, cue->delivery) && pass_has_row(pass, result->row);
    const GArray *parts = judged ? track->observations : track->parts;
    cue->first_part = pass->script->parts->len;
    cue->part_count = parts->len;
    g_array_append_vals(pass->script->parts, parts->data, parts->len);
    if (!judged) {
        cue->kind = cue->intent && cue->delivery != DELIVERY_NOT_SENT ? CUE_COMMAND : CUE_CARRY;
        return;
    }
    bool erred = verdict_named(result->status) == VERDICT_ERROR;
    cue->kind = action == ACTION_SEND && !cue->intent ? CUE_REOPEN : CUE_WINDOW;
    cue->at = result->at - result->elapsed;
    cue->stopped = erred && track->stopped_at && result->at == MAX(track->stopped_at, cue->at);
    cue->gave_up = erred;
    cue->lost = erred && result->text && strstr(result->text, TRIAL_LOSS_WORDS);
    track->stint->due = MAX(track->stint->due, result->at);
}

void pass_take_result(Pass *pass)
{
    Track *track = pass->track;
    const Event *result = pass->event;
    bool has_instruction = result->row > 0 && result->row <= program_of(pass)->count;
    Action action = has_instruction ? program_of(pass)->rows[result->row].action : ACTION_RETURN;
    Posted *guard = track->parts->len ? find_guard(track, result->row) : NULL;
    if (guard) {
        guard->broke = true;
        cue_at(track, guard->cue)->event = pass->sequence;
        track->stint->due = MAX(track->stint->due, result->at);
    } else {
        bool is_open = track->open != NO_CUE && track->open_attempt == result->attempt;
        int cue = is_open ? track->open : add_cue(track, (Cue){.at = moment(pass)});
        fill_in_result(pass, cue_at(track, cue), action);
        track->open = NO_CUE;
    }
    track->floor = MAX(track->floor, result->at + 1);
    g_array_set_size(track->parts, 0);
    g_array_set_size(track->observations, 0);
}

void pass_take_sample(Pass *pass)
{
    const Event *sample = pass->event;
    if (pass->track->sample == NO_CUE && pass_has_row(pass, sample->row))
        pass->track->sample =
            add_cue(pass->track, (Cue){CUE_SAMPLE, (int)sample->row, .at = moment(pass), .event = pass->sequence});
}

/* Whether the satellite has just passed the row that ends this guard. */
static bool ends_guard(const Pass *pass, const Position *position, int guard)
{
    const Instruction *rows = program_of(pass)->rows, *passed = &rows[position->row - 1];
    if (position->stopped || pass->event->kind == EVENT_FINISHED)
        return true;
    if (pass->event->kind != EVENT_POSITION || position->phase != PHASE_AT ||
        !scope_includes(passed->scope, pass->track->stint->satellite->id))
        return false;
    return passed->action == ACTION_UNGUARD ? g_str_equal(passed->value, rows[guard].label)
                                            : passed->action == ACTION_CLEANUP && position->depth == 0;
}

static bool lists(const GArray *rows, int row)
{
    for (guint i = 0; i < rows->len; i++)
        if (g_array_index(rows, int, i) == row)
            return true;
    return false;
}

static void follow_guards(Pass *pass, const Position *position)
{
    Track *track = pass->track;
    for (guint i = track->guards->len; i-- > 0;) {
        Posted posted = g_array_index(track->guards, Posted, i);
        bool listed = lists(pass->rows, posted.row);
        if (posted.broke ? !listed && !ends_guard(pass, position, posted.row) : listed)
            continue;
        add_cue(track, (Cue){CUE_UNGUARD, posted.row, .at = moment(pass), .stopped = position->stopped});
        g_array_remove_index(track->guards, i);
    }
    for (guint i = 0; i < pass->rows->len; i++) {
        int row = g_array_index(pass->rows, int, i);
        if (!find_guard(track, row) && pass_has_row(pass, row))
            g_array_append_vals(track->guards,
                                &(Posted){row, .cue = add_cue(track, (Cue){CUE_GUARD, row, .at = moment(pass)})}, 1);
    }
}

void pass_take_position(Pass *pass)
{
    Track *track = pass->track;
    Position position;
    if (!position_read(pass->event->position, program_of(pass), &position, g_array_set_size(pass->rows, 0),
                       &pass->error))
        return;
    track->has_position = true;
    follow_guards(pass, &position);
    if (position.limits != track->limits && position.limits && pass_has_row(pass, position.limits))
        add_cue(track, (Cue){CUE_LIMITS, track->limits = position.limits, .at = moment(pass)});
    if (pass->event->kind == EVENT_INTENT)
        cue_at(track, track->open)->safing = position_in_cleanup(&position, program_of(pass));
    /* The attempt's result will say when its window opened, but it must keep its place among the cues. */
    if (position.phase == PHASE_OPEN && position.attempt != track->open_attempt) {
        track->open_attempt = position.attempt;
        track->open = add_cue(track, (Cue){CUE_NOTHING, .at = moment(pass)});
    }
    int64_t *last = &pass->script->last_attempt[pass->event->satellite];
    *last = MAX(*last, position.serial);
}
