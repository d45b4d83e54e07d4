/* The entries that follow from attempts and positions. */
#include "procedure/position.h"
#include "rejudge/schedule_private.h"
#include "run/worker.h"

#include <string.h>

bool pass_has_row(Pass *pass, int64_t row)
{
    const Satellite *satellite = pass->track->lifetime->satellite;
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
    pass->track->open = add_entry(pass->track, (ScheduleEntry){ENTRY_COMMAND, (int)intent->row, .at = moment(pass),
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

/* Whether a judgement gave the result, in a window that another judgement can take over. */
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

static void fill_in_result(Pass *pass, ScheduleEntry *entry, Action action)
{
    Track *track = pass->track;
    const Event *result = pass->event;
    entry->event = pass->sequence;
    entry->row = (int)result->row;
    entry->delivery = delivery_named(result->delivery);
    entry->ended = result->at;
    bool judged = was_judged(pass, action, entry->delivery) && pass_has_row(pass, result->row);
    const GArray *parts = judged ? track->observations : track->parts;
    entry->first_part = pass->schedule->parts->len;
    entry->part_count = parts->len;
    g_array_append_vals(pass->schedule->parts, parts->data, parts->len);
    if (!judged) {
        entry->kind = entry->intent && entry->delivery != DELIVERY_NOT_SENT ? ENTRY_COMMAND : ENTRY_CARRY;
        return;
    }
    bool erred = verdict_named(result->status) == VERDICT_ERROR;
    entry->kind = action == ACTION_SEND && !entry->intent ? ENTRY_REOPEN : ENTRY_WINDOW;
    entry->at = result->at - result->elapsed;
    entry->stopped = erred && track->stopped_at && result->at == MAX(track->stopped_at, entry->at);
    entry->gave_up = erred;
    entry->lost = erred && result->text && strstr(result->text, JUDGEMENT_LOSS_WORDS);
    track->lifetime->due = MAX(track->lifetime->due, result->at);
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
        entry_at(track, guard->entry)->event = pass->sequence;
        track->lifetime->due = MAX(track->lifetime->due, result->at);
    } else {
        bool is_open = track->open != NO_ENTRY && track->open_attempt == result->attempt;
        int entry = is_open ? track->open : add_entry(track, (ScheduleEntry){.at = moment(pass)});
        fill_in_result(pass, entry_at(track, entry), action);
        track->open = NO_ENTRY;
    }
    track->floor = MAX(track->floor, result->at + 1);
    g_array_set_size(track->parts, 0);
    g_array_set_size(track->observations, 0);
}

void pass_take_sample(Pass *pass)
{
    const Event *sample = pass->event;
    if (pass->track->sample == NO_ENTRY && pass_has_row(pass, sample->row))
        pass->track->sample = add_entry(
            pass->track, (ScheduleEntry){ENTRY_SAMPLE, (int)sample->row, .at = moment(pass), .event = pass->sequence});
}

/* Whether the satellite has just passed the row that ends this guard. */
static bool ends_guard(const Pass *pass, const Position *position, int guard)
{
    const Instruction *rows = program_of(pass)->rows, *passed = &rows[position->row - 1];
    if (position->stopped || pass->event->kind == EVENT_FINISHED)
        return true;
    if (pass->event->kind != EVENT_POSITION || position->phase != PHASE_AT ||
        !scope_includes(passed->scope, pass->track->lifetime->satellite->id))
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
        add_entry(track, (ScheduleEntry){ENTRY_UNGUARD, posted.row, .at = moment(pass), .stopped = position->stopped});
        g_array_remove_index(track->guards, i);
    }
    for (guint i = 0; i < pass->rows->len; i++) {
        int row = g_array_index(pass->rows, int, i);
        if (!find_guard(track, row) && pass_has_row(pass, row))
            g_array_append_vals(
                track->guards,
                &(Posted){row, .entry = add_entry(track, (ScheduleEntry){ENTRY_GUARD, row, .at = moment(pass)})}, 1);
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
        add_entry(track, (ScheduleEntry){ENTRY_LIMITS, track->limits = position.limits, .at = moment(pass)});
    if (pass->event->kind == EVENT_INTENT)
        entry_at(track, track->open)->safing = position_in_cleanup(&position, program_of(pass));
    /* The attempt's result will say when its window opened, but it must keep its place among the entries. */
    if (position.phase == PHASE_OPEN && position.attempt != track->open_attempt) {
        track->open_attempt = position.attempt;
        track->open = add_entry(track, (ScheduleEntry){ENTRY_NOTHING, .at = moment(pass)});
    }
    int64_t *last = &pass->schedule->last_attempt[pass->event->satellite];
    *last = MAX(*last, position.serial);
}
