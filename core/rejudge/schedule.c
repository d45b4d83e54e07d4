#include "rejudge/schedule_private.h"
#include "run/worker.h"

#include <string.h>

static bool is_traffic_note(const Event *event)
{
    return event->kind == EVENT_NOTE && g_strcmp0(event->name, TRAFFIC_NOTE) == 0 && event->status && event->link;
}

bool schedule_keeps(const Event *event)
{
    if (event->kind != EVENT_ALARM || event->satellite == NO_SATELLITE || !event->name)
        return !is_traffic_note(event);
    return event->link ? g_str_has_prefix(event->name, "link ")
                       : g_str_equal(event->name, TRAFFIC_NOTE) || g_str_has_prefix(event->name, TELEMETRY_ALARM);
}

static void worker_lifetime_free(void *object)
{
    WorkerLifetime *lifetime = object;
    g_array_unref(lifetime->entries);
    g_free(lifetime->addresses);
    g_free(lifetime);
}

static void capture_file_free(void *capture)
{
    g_ptr_array_unref(((CaptureFile *)capture)->lifetimes);
    g_free(capture);
}

static CaptureFile *find_capture_file(Pass *pass, const char *file)
{
    CaptureFile *capture = file ? g_hash_table_lookup(pass->captures, file) : NULL;
    if (capture && capture->sitting == pass->sitting)
        return capture;
    capture = g_new(CaptureFile, 1);
    *capture = (CaptureFile){file ? g_string_chunk_insert(pass->schedule->texts, file) : NULL, pass->sequence,
                             pass->sitting, g_ptr_array_new_with_free_func(worker_lifetime_free)};
    g_ptr_array_add(pass->schedule->captures, capture);
    if (file)
        g_hash_table_insert(pass->captures, (char *)capture->file, capture);
    return capture;
}

static void begin_worker_lifetime(Pass *pass, const char *file)
{
    Track *track = pass->track;
    CaptureFile *capture = find_capture_file(pass, file);
    const Satellite *satellite = campaign_find(plan_campaign(pass->plans[pass->sitting]),
                                               record_facts(pass->record)->satellites[pass->event->satellite].id);
    WorkerLifetime *lifetime = g_new(WorkerLifetime, 1);
    *lifetime = (WorkerLifetime){.recorded = pass->event->satellite,
                                 .satellite = satellite,
                                 .addresses = g_new0(const char *, 2 * satellite->link_count),
                                 .entries = g_array_new(FALSE, FALSE, sizeof(ScheduleEntry)),
                                 .start = pass->event->at,
                                 .finish = NANOS_NEVER,
                                 .resumed = track->has_position};
    g_ptr_array_add(capture->lifetimes, lifetime);
    track->lifetime = lifetime;
    track->capture = capture;
    track->open = track->sample = NO_ENTRY;
    track->down = 0;
    if (track->limits)
        add_entry(track, (ScheduleEntry){ENTRY_LIMITS, track->limits, .at = lifetime->start});
    for (guint i = 0; i < track->lessons->len; i++)
        add_entry(track, (ScheduleEntry){ENTRY_LEARN, .at = lifetime->start,
                                         .event = g_array_index(track->lessons, int64_t, i)});
    /* After a worker's death, only cleanup runs. */
    if (track->workers++)
        g_array_set_size(track->guards, 0);
    for (guint i = 0; i < track->guards->len; i++) {
        Posted *posted = &g_array_index(track->guards, Posted, i);
        posted->entry = add_entry(track, (ScheduleEntry){ENTRY_GUARD, posted->row, .at = lifetime->start});
    }
}

static void take_addresses(Pass *pass)
{
    const Event *note = pass->event;
    WorkerLifetime *lifetime = pass->track->lifetime;
    int link = satellite_find_link(lifetime->satellite, note->link);
    if (link < 0) {
        fail(&pass->error, "the campaign no longer has link %s of %s", note->link, lifetime->satellite->id);
        return;
    }
    const char *sides[] = {note->expected, note->observed};
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
        if (sides[side])
            lifetime->addresses[2 * (size_t)link + side] =
                g_string_chunk_insert_const(pass->schedule->texts, sides[side]);
}

static void take_note(Pass *pass)
{
    if (is_traffic_note(pass->event)) {
        take_addresses(pass);
    } else if (pass->event->expected) {
        g_array_append_val(pass->track->lessons, pass->sequence);
        add_entry(pass->track, (ScheduleEntry){ENTRY_LEARN, .at = moment(pass), .event = pass->sequence});
    }
}

static void take_alarm(Pass *pass)
{
    Track *track = pass->track;
    const char *name = pass->event->name;
    if (track->sample != NO_ENTRY)
        entry_at(track, track->sample)->gave_up = true;
    int link = name && g_str_has_prefix(name, TELEMETRY_ALARM)
                   ? satellite_find_link(track->lifetime->satellite, name + strlen(TELEMETRY_ALARM))
                   : -1;
    if (link >= 0)
        add_entry(track, (ScheduleEntry){ENTRY_LOSS, link, .at = pass->event->at});
}

static void take_link(Pass *pass)
{
    Track *track = pass->track;
    int link = pass->event->link ? satellite_find_link(track->lifetime->satellite, pass->event->link) : -1;
    if (link < 0)
        return;
    const char *const *addresses = &track->lifetime->addresses[2 * (size_t)link];
    bool carries_telemetry = track->lifetime->satellite->links[link].telemetry.transport == TRANSPORT_TCP &&
                             (!addresses[0] || addresses[0] == addresses[1]);
    uint32_t bit = UINT32_C(1) << link;
    bool down = g_strcmp0(pass->event->status, "up") != 0;
    if (carries_telemetry && (down || track->down & bit))
        add_entry(track, (ScheduleEntry){ENTRY_LOSS, link, .at = pass->event->at});
    track->down = down ? track->down | bit : track->down & ~bit;
}

static void take_stop(Pass *pass)
{
    pass->track->stopped_at = pass->event->at;
}

static void take_finish(Pass *pass)
{
    WorkerLifetime *lifetime = pass->track->lifetime;
    lifetime->finish = moment(pass);
    lifetime->due = MAX(lifetime->due, pass->event->at);
}

static void (*const TAKERS[EVENT_KIND_COUNT])(Pass *) = {
    [EVENT_NOTE] = take_note,
    [EVENT_INTENT] = pass_take_intent,
    [EVENT_FINDING] = pass_take_part,
    [EVENT_PACKET] = pass_take_part,
    [EVENT_SERIES] = pass_take_part,
    [EVENT_OBSERVED] = pass_take_observation,
    [EVENT_COMPARISON] = pass_take_observation,
    [EVENT_PROPOSAL] = pass_take_observation,
    [EVENT_RESULT] = pass_take_result,
    [EVENT_SAMPLE] = pass_take_sample,
    [EVENT_ALARM] = take_alarm,
    [EVENT_LINK] = take_link,
    [EVENT_STOPPED] = take_stop,
    [EVENT_FINISHED] = take_finish,
};

static void begin_sitting(Pass *pass)
{
    size_t count;
    record_sittings(pass->record, &count);
    pass->sitting = MIN(pass->sitting + 1, count - 1);
    for (size_t i = 0; i < record_facts(pass->record)->satellite_count; i++) {
        pass->tracks[i].lifetime = NULL;
        pass->tracks[i].workers = 0;
        g_array_set_size(pass->tracks[i].parts, 0);
        g_array_set_size(pass->tracks[i].observations, 0);
    }
}

static void take(void *context, int64_t sequence, const Event *event)
{
    Pass *pass = context;
    if (event->kind == EVENT_RUN_RESUMED)
        begin_sitting(pass);
    if (pass->error || event->satellite == NO_SATELLITE || !(TAKERS[event->kind] || event->position))
        return;
    Track *track = pass->track = &pass->tracks[event->satellite];
    pass->sequence = sequence;
    pass->event = event;
    const char *file = is_traffic_note(event) ? event->status : NULL;
    if (!track->lifetime || (file && g_strcmp0(file, track->capture->file) != 0))
        begin_worker_lifetime(pass, file);
    if (TAKERS[event->kind])
        TAKERS[event->kind](pass);
    if (event->kind != EVENT_SAMPLE)
        track->sample = NO_ENTRY;
    if (event->position && !pass->error)
        pass_take_position(pass);
}

/* Entrys run in order, so one whose time is only roughly known must not hold up the window after it. */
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

static bool read_events(Pass *pass, GError **error)
{
    size_t count = record_facts(pass->record)->satellite_count;
    g_autofree Track *tracks = pass->tracks = g_new(Track, count);
    for (size_t i = 0; i < count; i++)
        tracks[i] = (Track){.guards = g_array_new(FALSE, FALSE, sizeof(Posted)),
                            .parts = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                            .lessons = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                            .observations = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    bool read = record_each(pass->record, ALL_EVENTS & ~EVENT_BIT(EVENT_TREND), take, pass, error);
    for (size_t i = 0; i < count; i++) {
        g_array_unref(tracks[i].guards);
        g_array_unref(tracks[i].parts);
        g_array_unref(tracks[i].lessons);
        g_array_unref(tracks[i].observations);
    }
    if (pass->error)
        g_propagate_error(read ? error : NULL, pass->error);
    return read && !pass->error;
}

Schedule *schedule_read(Record *record, const Plan *const *plans, GError **error)
{
    g_autoptr(Schedule) schedule = g_new(Schedule, 1);
    *schedule =
        (Schedule){g_ptr_array_new_with_free_func(capture_file_free), g_array_new(FALSE, FALSE, sizeof(int64_t)),
                   g_new0(int64_t, record_facts(record)->satellite_count), g_string_chunk_new(256)};
    g_autoptr(GHashTable) captures = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(int));
    if (!read_events(&(Pass){schedule, record, plans, .captures = captures, .rows = rows}, error))
        return NULL;
    for (guint i = 0; i < schedule->captures->len; i++) {
        const CaptureFile *capture = schedule->captures->pdata[i];
        for (guint s = 0; s < capture->lifetimes->len; s++)
            put_in_time(capture->lifetimes->pdata[s]);
    }
    return g_steal_pointer(&schedule);
}

void schedule_free(Schedule *schedule)
{
    g_ptr_array_unref(schedule->captures);
    g_array_unref(schedule->parts);
    g_string_chunk_free(schedule->texts);
    g_free(schedule->last_attempt);
    g_free(schedule);
}
