/* Gathers the events of each attempt or sample of a recorded run into one entry. */
#include "rejudge/schedule_private.h"

#include "procedure/runner.h"

ScheduleEntry *schedule_open_attempt(Reader *reader, int64_t attempt)
{
    SatelliteReader *satellite = reader->satellite;
    if (satellite->open == NO_ENTRY || satellite->open_attempt != attempt) {
        satellite->open = add_entry(reader, (ScheduleEntry){.kind = ENTRY_NOTHING});
        satellite->open_attempt = attempt;
        satellite->window.at = 0;
    }
    return entry_at(satellite, satellite->open);
}

void schedule_take_intent(Reader *reader)
{
    const Intent *intent = &reader->event->intent;
    /* An operator's command has no row, and keeps its verdict. */
    if (intent->step.row && !require_row(reader, intent->step.row))
        return;
    int link = satellite_find_link(reader->satellite->lifetime->satellite, intent->step.link ? intent->step.link : "");
    reader->satellite->open = NO_ENTRY; /* an attempt whose command could not leave gives its intent again */
    ScheduleEntry *entry = schedule_open_attempt(reader, intent->attempt);
    *entry = (ScheduleEntry){ENTRY_COMMAND,
                             (int)intent->step.row,
                             MAX(link, 0),
                             .at = entry->at,
                             .intent = reader->sequence,
                             .sequence = intent->command_number,
                             .safing = intent->safing,
                             .urgent = reader->satellite->stopped};
}

void schedule_take_window(Reader *reader)
{
    schedule_open_attempt(reader, reader->event->window.attempt);
    reader->satellite->window = (Event){.at = reader->event->at, .window = reader->event->window};
    reader->satellite->urgent_window = reader->satellite->stopped;
}

void schedule_take_part(Reader *reader)
{
    g_array_append_val(reader->satellite->parts, reader->sequence);
}

void schedule_take_observation(Reader *reader)
{
    schedule_take_part(reader);
    g_array_append_val(reader->satellite->observations, reader->sequence);
}

/* Whether a judgement gave the result, in a window that another can take over. */
static bool was_judged(const SatelliteReader *satellite, const Result *result)
{
    if (!satellite->window.at || !result->step.row || result->verdict == VERDICT_NOT_RUN ||
        result->verdict == VERDICT_SKIPPED || satellite->deaths >= DEATHS_TO_IGNORE_TELEMETRY)
        return false;
    if (result->step.action == ACTION_SEND)
        return result->delivery != DELIVERY_NOT_SENT;
    return result->step.action == ACTION_CHECK || result->step.action == ACTION_ASK || result->verdict == VERDICT_PASS;
}

static void close_attempt(Reader *reader, const Result *result)
{
    SatelliteReader *satellite = reader->satellite;
    ScheduleEntry *entry = schedule_open_attempt(reader, result->attempt);
    bool judged = was_judged(satellite, result) && require_row(reader, result->step.row);
    const GArray *parts = judged ? satellite->observations : satellite->parts;
    satellite->open = NO_ENTRY;
    entry->event = reader->sequence;
    entry->row = (int)result->step.row;
    entry->delivery = result->delivery;
    entry->ended = reader->event->at;
    entry->first_part = reader->schedule->parts->len;
    entry->part_count = parts->len;
    g_array_append_vals(reader->schedule->parts, parts->data, parts->len);
    if (!judged) {
        entry->kind = entry->intent && entry->delivery != DELIVERY_NOT_SENT ? ENTRY_COMMAND : ENTRY_CARRY;
        return;
    }
    entry->kind = satellite->window.window.reopened ? ENTRY_REOPEN : ENTRY_WINDOW;
    entry->at = satellite->window.at;
    /* In older records, a result may be dated before its window. */
    entry->ended = MAX(entry->ended, entry->at);
    satellite->floor = MAX(satellite->floor, entry->ended + 1);
    entry->urgent = satellite->urgent_window;
    entry->stopped = result->cut_off;
    entry->gave_up = result->verdict == VERDICT_ERROR;
    entry->lost = entry->gave_up && result->telemetry_lost;
    satellite->lifetime->due = MAX(satellite->lifetime->due, entry->ended);
}

void schedule_take_result(Reader *reader)
{
    SatelliteReader *satellite = reader->satellite;
    if (!schedule_take_guards_result(reader))
        close_attempt(reader, &reader->event->result);
    satellite->floor = MAX(satellite->floor, reader->event->at + 1);
    g_array_set_size(satellite->parts, 0);
    g_array_set_size(satellite->observations, 0);
}

void schedule_take_sample(Reader *reader)
{
    int64_t row = reader->event->sample.step.row;
    if (reader->satellite->sample == NO_ENTRY && require_row(reader, row))
        reader->satellite->sample =
            add_entry(reader, (ScheduleEntry){ENTRY_SAMPLE, (int)row, .event = reader->sequence});
    schedule_note_progress(reader);
}

void schedule_take_alarm(Reader *reader)
{
    if (reader->event->alarm.source == SOURCE_SAMPLE && reader->satellite->sample != NO_ENTRY)
        entry_at(reader->satellite, reader->satellite->sample)->gave_up = true;
}
