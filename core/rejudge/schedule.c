#include "rejudge/schedule_private.h"

/* Whether it follows from the dictionaries and the procedure, as opposed to being a fact of the run. */
static bool is_raised_anew(AlarmSource source)
{
    return source == SOURCE_LIMIT || source == SOURCE_STALE || source == SOURCE_DELAY || source == SOURCE_STEP ||
           source == SOURCE_SAMPLE;
}

bool schedule_keeps(const Event *event)
{
    if (event->kind == EVENT_ALARM)
        return !is_raised_anew(event->alarm.source);
    if (event->kind != EVENT_NOTE)
        return true;
    /* The new record has no traffic, and the replay tells of new streams itself. */
    Cause cause = reason_cause(event->note.reason);
    return cause != CAUSE_TRAFFIC_KEPT && cause != CAUSE_NEW_STREAM_FOLLOWED;
}

static void lifetime_free(void *object)
{
    WorkerLifetime *lifetime = object;
    g_array_unref(lifetime->entries);
    g_free(lifetime->addresses);
    g_free(lifetime->resumed);
    g_free(lifetime);
}

static void capture_file_free(void *capture)
{
    g_ptr_array_unref(((CaptureFile *)capture)->lifetimes);
    g_free(capture);
}

static CaptureFile *find_capture(Reader *reader, const char *file)
{
    CaptureFile *capture = file ? g_hash_table_lookup(reader->captures, file) : NULL;
    if (capture && capture->sitting == reader->sitting)
        return capture;
    capture = g_new(CaptureFile, 1);
    *capture = (CaptureFile){file ? g_string_chunk_insert(reader->schedule->texts, file) : NULL, reader->sequence,
                             reader->sitting, g_ptr_array_new_with_free_func(lifetime_free)};
    g_ptr_array_add(reader->schedule->captures, capture);
    if (file)
        g_hash_table_insert(reader->captures, (char *)capture->file, capture);
    return capture;
}

static int compare_sequences(const void *one, const void *other)
{
    return (one > other) - (one < other);
}

static void restore_variables(const Reader *reader)
{
    g_autoptr(GList) newest = g_list_sort(g_hash_table_get_values(reader->satellite->variables), compare_sequences);
    for (const GList *each = newest; each; each = each->next)
        add_entry(reader,
                  (ScheduleEntry){ENTRY_VARIABLE, .event = (int64_t)GPOINTER_TO_SIZE(each->data), .is_restored = true});
}

/* `start` is NULL for a worker that kept no traffic. */
static void begin_lifetime(Reader *reader, const CaptureStart *start)
{
    SatelliteReader *own = reader->satellite;
    CaptureFile *capture = find_capture(reader, start ? start->file : NULL);
    const Satellite *satellite = campaign_find(plan_campaign(reader->plans[reader->sitting]),
                                               record_facts(reader->record)->satellites[reader->event->satellite].id);
    own->lifetime = g_new(WorkerLifetime, 1);
    *own->lifetime = (WorkerLifetime){.recorded = reader->event->satellite,
                                      .satellite = satellite,
                                      .facts = record_facts(reader->record),
                                      .addresses = g_new0(const char *, 2 * satellite->link_count),
                                      .entries = g_array_new(FALSE, FALSE, sizeof(ScheduleEntry)),
                                      .start = reader->event->at,
                                      .finish = own->finished ? reader->event->at : NANOS_NEVER,
                                      .resumed = g_memdup2(own->position, sizeof *own->position)};
    g_ptr_array_add(capture->lifetimes, own->lifetime);
    own->capture = capture;
    own->deaths = start ? start->deaths : 0;
    own->open = own->sample = NO_ENTRY;
    if (own->position && own->position->limits)
        add_entry(reader, (ScheduleEntry){ENTRY_LIMITS, .row = own->position->limits});
    for (guint i = 0; i < own->confirmations->len; i++)
        add_entry(reader, (ScheduleEntry){ENTRY_CONFIRM, .event = g_array_index(own->confirmations, int64_t, i)});
    restore_variables(reader);
    schedule_restore_guards(reader);
    own->lifetime->restored = own->lifetime->entries->len;
    g_clear_pointer(&own->steps, steps_free);
    own->steps = steps_new(reader->plans[reader->sitting], satellite, false);
    own->moved.to = own->position ? *own->position : POSITION_START;
    schedule_note_progress(reader);
}

static void take_capture(Reader *reader)
{
    const CaptureStart *start = &reader->event->capture;
    WorkerLifetime *lifetime = reader->satellite->lifetime;
    int link = satellite_find_link(lifetime->satellite, start->link ? start->link : "");
    if (link < 0) {
        fail(&reader->error, "the campaign no longer has link %s of %s", start->link, lifetime->satellite->id);
        return;
    }
    const char *sides[] = {start->command_address, start->telemetry_address};
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
        if (sides[side])
            lifetime->addresses[2 * (size_t)link + side] =
                g_string_chunk_insert_const(reader->schedule->texts, sides[side]);
}

static void take_confirmation(Reader *reader)
{
    g_array_append_val(reader->satellite->confirmations, reader->sequence);
    add_entry(reader, (ScheduleEntry){ENTRY_CONFIRM, .event = reader->sequence});
}

static void take_variable(Reader *reader)
{
    const Assignment *assignment = &reader->event->variable;
    if (reader->corrected && program_of(reader)->has_together && assignment->name && assignment->value &&
        !assignment->kept_for && g_strcmp0(assignment->file, PROGRAM_TOP_FILE) == 0)
        g_hash_table_insert(reader->schedule->doubtful_loans, GSIZE_TO_POINTER(reader->sequence),
                            g_string_chunk_insert_const(reader->schedule->texts, assignment->name));
    char *place = g_strdup_printf("%" G_GINT64_FORMAT " %s %s", assignment->kept_for,
                                  assignment->name ? assignment->name : "", assignment->file ? assignment->file : "");
    g_hash_table_insert(reader->satellite->variables, place, GSIZE_TO_POINTER(reader->sequence));
    add_entry(reader, (ScheduleEntry){ENTRY_VARIABLE, .event = reader->sequence});
}

/* The capture itself shows what was lost over UDP. */
static void take_loss(Reader *reader)
{
    const Satellite *satellite = reader->satellite->lifetime->satellite;
    int link = satellite_find_link(satellite, reader->event->loss.link ? reader->event->loss.link : "");
    if (link >= 0 && endpoint_is_stream(&satellite->links[link].telemetry))
        entry_at(reader->satellite, add_entry(reader, (ScheduleEntry){ENTRY_LOSS, .link = link}))->at =
            reader->event->at;
}

static void take_note(Reader *reader)
{
    if (reason_cause(reader->event->note.reason) == CAUSE_EQUIPMENT_USED)
        add_entry(reader, (ScheduleEntry){ENTRY_OTHER_COMMAND, .ended = reader->event->at});
}

static void take_limits(Reader *reader)
{
    if (require_row(reader, reader->event->limits.row))
        add_entry(reader, (ScheduleEntry){ENTRY_LIMITS, .row = (int)reader->event->limits.row});
}

/* The stop comes just after the EVENT_UNGUARD that it caused. */
static void take_stop(Reader *reader)
{
    GArray *entries = reader->satellite->lifetime->entries;
    ScheduleEntry *last = entries->len ? entry_at(reader->satellite, (int)entries->len - 1) : NULL;
    reader->satellite->stopped = true;
    if (last && last->kind == ENTRY_UNGUARD && !last->row)
        last->stopped = true;
    if (reader->satellite->open != NO_ENTRY && reader->satellite->window.at)
        add_entry(reader, (ScheduleEntry){.kind = ENTRY_STOP});
}

static void take_finish(Reader *reader)
{
    WorkerLifetime *lifetime = reader->satellite->lifetime;
    reader->satellite->finished = reader->event->finished.ending != ENDING_UNSAFE;
    lifetime->finish = MAX(reader->event->at, reader->satellite->floor);
    lifetime->due = MAX(lifetime->due, reader->event->at);
}

static void take_position(Reader *reader)
{
    Position position;
    if (!position_read(reader->event->position, program_of(reader), &position, NULL, &reader->error))
        return;
    if (!reader->satellite->position)
        reader->satellite->position = g_new(Position, 1);
    *reader->satellite->position = position;
    /* Format 1 tells of a check's window only with its result, but its entry must come before those of losses in it. */
    if (position.phase == PHASE_OPEN && position.attempt != reader->satellite->open_attempt)
        schedule_open_attempt(reader, position.attempt);
    if (position.phase == PHASE_OPEN && reader->satellite->open != NO_ENTRY)
        entry_at(reader->satellite, reader->satellite->open)->kept_for = position_kept_for(&position);
    /* Format 1 did not say so of a called file's cleanup. */
    if (reader->event->kind == EVENT_INTENT)
        entry_at(reader->satellite, reader->satellite->open)->safing |=
            position_in_cleanup(&position, program_of(reader));
    int64_t *last = &reader->schedule->last_attempt[reader->event->satellite];
    *last = MAX(*last, position.serial);
    if (reader->corrected)
        schedule_take_move(reader);
}

static void (*const TAKERS[EVENT_KIND_COUNT])(Reader *) = {
    [EVENT_CAPTURE] = take_capture,
    [EVENT_CONFIRMED] = take_confirmation,
    [EVENT_LOSS] = take_loss,
    [EVENT_LIMITS] = take_limits,
    [EVENT_GUARD] = schedule_take_guard,
    [EVENT_UNGUARD] = schedule_take_unguard,
    [EVENT_STOPPED] = take_stop,
    [EVENT_FINISHED] = take_finish,
    [EVENT_INTENT] = schedule_take_intent,
    [EVENT_WINDOW] = schedule_take_window,
    [EVENT_FINDING] = schedule_take_part,
    [EVENT_PACKET] = schedule_take_part,
    [EVENT_SERIES] = schedule_take_part,
    [EVENT_OBSERVED] = schedule_take_observation,
    [EVENT_COMPARISON] = schedule_take_observation,
    [EVENT_PROPOSAL] = schedule_take_observation,
    [EVENT_RESULT] = schedule_take_result,
    [EVENT_SAMPLE] = schedule_take_sample,
    [EVENT_NOTE] = take_note,
    [EVENT_ALARM] = schedule_take_alarm,
    [EVENT_VARIABLE] = take_variable,
    [EVENT_CASE] = schedule_take_case,
};

/* Rows may have moved in the procedure with which a run was resumed. */
static void renumber(Reader *reader, Position *position, const Program *before)
{
    g_autoptr(GString) text = g_string_new(NULL);
    position_write(text, before, position);
    position_read(text->str, program_of(reader), position, NULL, reader->error ? NULL : &reader->error);
}

static void begin_sitting(Reader *reader)
{
    const Program *before = program_of(reader);
    size_t count;
    record_sittings(reader->record, &count);
    reader->sitting = MIN(reader->sitting + 1, count - 1);
    for (size_t i = 0; i < record_facts(reader->record)->satellite_count; i++) {
        if (reader->satellites[i].position)
            renumber(reader, reader->satellites[i].position, before);
        reader->satellites[i].lifetime = NULL;
        g_array_set_size(reader->satellites[i].parts, 0);
        g_array_set_size(reader->satellites[i].observations, 0);
    }
}

static void take(void *context, int64_t sequence, const Event *event)
{
    Reader *reader = context;
    if (event->kind == EVENT_RUN_RESUMED)
        begin_sitting(reader);
    if (reader->error || event->satellite == NO_SATELLITE || !(TAKERS[event->kind] || event->position))
        return;
    SatelliteReader *satellite = reader->satellite = &reader->satellites[event->satellite];
    reader->sequence = sequence;
    reader->event = event;
    const CaptureStart *start = event->kind == EVENT_CAPTURE ? &event->capture : NULL;
    if (!satellite->lifetime || (start && g_strcmp0(start->file, satellite->capture->file) != 0))
        begin_lifetime(reader, start);
    if (TAKERS[event->kind])
        TAKERS[event->kind](reader);
    if (event->kind != EVENT_SAMPLE)
        satellite->sample = NO_ENTRY;
    if (event->position && !reader->error)
        take_position(reader);
}

/* Entries run in order, so one whose time is only roughly known must not hold up the window after it. */
static void put_in_time(const WorkerLifetime *lifetime)
{
    Nanos next = lifetime->finish;
    for (guint i = lifetime->entries->len; i-- > 0;) {
        ScheduleEntry *entry = &g_array_index(lifetime->entries, ScheduleEntry, i);
        if (entry->kind != ENTRY_WINDOW && entry->kind != ENTRY_REOPEN)
            entry->at = MIN(entry->at, next);
        next = entry->at;
    }
}

static bool read_events(Reader *reader, GError **error)
{
    size_t count = record_facts(reader->record)->satellite_count;
    g_autofree SatelliteReader *satellites = reader->satellites = g_new(SatelliteReader, count);
    for (size_t i = 0; i < count; i++)
        satellites[i] = (SatelliteReader){.guards = g_array_new(FALSE, FALSE, sizeof(SetGuard)),
                                          .parts = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                          .confirmations = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                          .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                          .observations = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    bool read = record_each(reader->record, ALL_EVENTS & ~EVENT_BIT(EVENT_TREND), take, reader, error);
    for (size_t i = 0; i < count; i++) {
        g_array_unref(satellites[i].guards);
        g_array_unref(satellites[i].parts);
        g_array_unref(satellites[i].confirmations);
        g_array_unref(satellites[i].observations);
        g_hash_table_unref(satellites[i].variables);
        g_clear_pointer(&satellites[i].steps, steps_free);
        g_free(satellites[i].position);
    }
    if (reader->error)
        g_propagate_error(read ? error : NULL, reader->error);
    return read && !reader->error;
}

Schedule *schedule_read(Record *record, const Plan *const *plans, bool corrected, GError **error)
{
    g_autoptr(Schedule) schedule = g_new(Schedule, 1);
    *schedule = (Schedule){g_ptr_array_new_with_free_func(capture_file_free),
                           g_array_new(FALSE, FALSE, sizeof(int64_t)),
                           g_new0(int64_t, record_facts(record)->satellite_count),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_string_chunk_new(256)};
    g_autoptr(GHashTable) captures = g_hash_table_new(g_str_hash, g_str_equal);
    if (!read_events(&(Reader){schedule, record, plans, corrected, .captures = captures}, error))
        return NULL;
    for (guint i = 0; i < schedule->captures->len; i++) {
        const CaptureFile *capture = schedule->captures->pdata[i];
        for (guint k = 0; k < capture->lifetimes->len; k++)
            put_in_time(capture->lifetimes->pdata[k]);
    }
    return g_steal_pointer(&schedule);
}

void schedule_free(Schedule *schedule)
{
    g_ptr_array_unref(schedule->captures);
    g_array_unref(schedule->parts);
    g_hash_table_unref(schedule->broken_guards);
    g_hash_table_unref(schedule->outdated_variables);
    g_hash_table_unref(schedule->doubtful_loans);
    g_string_chunk_free(schedule->texts);
    g_free(schedule->last_attempt);
    g_free(schedule);
}
