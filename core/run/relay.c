/* The way of every event: into the record, then to the worker that waits for that, then to those who watch. */
#include "capture/parts.h"
#include "event/pack.h"
#include "link/clock.h"
#include "run/supervisor_private.h"

#include <event2/event.h>

static void note_position(ResumePoint *progress, const char *position)
{
    progress->position = progress->position ? g_string_assign(progress->position, position) : g_string_new(position);
}

static void note_confirmed(ResumePoint *progress, const Event *event)
{
    if (event->kind != EVENT_CONFIRMED)
        return;
    progress->confirmed = progress->confirmed ? progress->confirmed : g_string_new(NULL);
    g_string_append_printf(progress->confirmed, "%s\n", event->confirmed.criteria);
}

static void note_link(Supervisor *supervisor, const Event *event)
{
    const char *name = event->kind == EVENT_INTENT ? event->intent.step.link : event->identity.link;
    int index = satellite_find_link(&supervisor->setup.campaign->satellites[event->satellite], name ? name : "");
    if (index < 0)
        return;
    LinkProgress *link = &supervisor->progress[event->satellite].links[index];
    if (event->kind == EVENT_INTENT) {
        link->has_sequence = true;
        link->sequence = (uint64_t)event->intent.command_number;
    } else if (!event->identity.unexpected) {
        g_free(link->identity);
        link->identity = g_strdup(event->identity.text);
    }
}

void relay_note_progress(Supervisor *supervisor, const Event *event)
{
    if (event->satellite == NO_SATELLITE)
        return;
    ResumePoint *progress = &supervisor->progress[event->satellite];
    if (event->position)
        note_position(progress, event->position);
    if (event->kind == EVENT_CAPTURE)
        progress->captures = MAX(progress->captures, capture_number(event->capture.file));
    note_confirmed(progress, event);
    saved_variables_note(&progress->variables, event);
    if (event->kind == EVENT_INTENT || event->kind == EVENT_IDENTITY)
        note_link(supervisor, event);
}

static void post_to(Supervisor *supervisor, WorkerManager *manager, const Event *message)
{
    if (worker_manager_post(manager, message))
        g_ptr_array_add(supervisor->posted, manager);
}

static void post(Supervisor *supervisor, const Event *message)
{
    post_to(supervisor, supervisor->manager_of[message->satellite], message);
}

/* Until now they have watched the limits of the satellites that had finished. */
static void end_workers(Supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->managers->len; i++)
        post_to(supervisor, supervisor->managers->pdata[i], &(Event){EVENT_RUN_ENDED, .satellite = NO_SATELLITE});
}

static void note_finish(Supervisor *supervisor, const Event *event)
{
    if (supervisor->undone && event->finished.owed)
        g_string_append_printf(supervisor->undone, _("\n  %s was not sent %s"),
                               supervisor->setup.campaign->satellites[event->satellite].id, event->finished.owed);
    supervisor->progress[event->satellite].finished = true;
    const Satellite *satellite = &supervisor->setup.campaign->satellites[event->satellite];
    /* A resume takes earlier events before it has any worker. */
    for (size_t i = 0; supervisor->busy_managers && i < satellite->equipment_count; i++)
        post_to(supervisor, supervisor->manager_of[satellite->equipment[i].equipment->index], event);
    if (!satellite->is_equipment && supervisor->unfinished && --supervisor->unfinished == 0)
        end_workers(supervisor);
}

void relay_take(void *context, const Event *event)
{
    Supervisor *supervisor = context;
    if (event->kind == EVENT_LEFT_OUT) {
        const SupervisorSetup *run = &supervisor->setup;
        runner_expand_left_out(&(RunnerSetup){run->plan, &run->campaign->satellites[event->satellite],
                                              .events = {relay_take, supervisor},
                                              .cases = run->cases ? run->cases[event->satellite] : NULL},
                               event);
        return;
    }
    EventGroup *group = &supervisor->open;
    event_pack(group->events, event);
    if (supervisor->committer) {
        group->to_append += event_is_recorded(event->kind);
    } else if (supervisor->record) {
        record_append(supervisor->record, event);
        group->appended = group->events->len;
    }
    event_active(supervisor->settle_soon, 0, 0);
    relay_note_progress(supervisor, event);
    supervisor->has_news |= event->kind != EVENT_HEARD;
    group->has_verdict |= (EVENT_BIT(event->kind) & VERDICT_EVENTS) != 0;
    if (event->kind == EVENT_INTENT && intent_awaits_disk(&event->intent))
        g_array_append_val(group->intents, event->satellite);
    if (event->kind == EVENT_FINISHED && !supervisor->progress[event->satellite].finished)
        note_finish(supervisor, event);
}

void relay_announce(Supervisor *supervisor, Event event)
{
    event.satellite = NO_SATELLITE;
    event.at = clock_now();
    relay_take(supervisor, &event);
}

void relay_order(void *context, int satellite, const Order *order)
{
    Supervisor *supervisor = context;
    Event message = {EVENT_ORDER, .order = *order};
    bool to_all = satellite == NO_SATELLITE;
    int end = to_all ? (int)satellite_count(supervisor) : satellite + 1;
    for (message.satellite = to_all ? 0 : satellite; message.satellite < end; message.satellite++)
        post(supervisor, &message);
    event_active(supervisor->settle_soon, 0, 0);
}

void relay_note_stop(Supervisor *supervisor, Reason why)
{
    if (!supervisor->stopped)
        supervisor->stopped = reason_append(NULL, why);
}

static void stop_for_record(Supervisor *supervisor, GError *failure)
{
    supervisor->record_failure = failure;
    g_autoptr(GString) why = reason_add(NULL, CAUSE_SAID, failure->message);
    relay_note_stop(supervisor, reason_in(why));
    relay_announce(supervisor,
                   (Event){EVENT_ALARM, .alarm = {SOURCE_RECORD, "record", NULL, LEVEL_ALARM, reason_in(why)}});
    relay_order(supervisor, NO_SATELLITE, &(Order){ORDER_ABORT, .reason = reason_in(why)});
}

static void show(void *context, const Event *event)
{
    Supervisor *supervisor = context;
    if (supervisor->coordinator)
        coordinator_event(supervisor->coordinator, event);
    for (size_t i = 0; i < supervisor->observers->len; i++) {
        EventSink observer = g_array_index(supervisor->observers, EventSink, i);
        observer.emit(observer.context, event);
    }
}

static void send_posted(Supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->posted->len; i++)
        worker_manager_flush(supervisor->posted->pdata[i]);
    g_ptr_array_set_size(supervisor->posted, 0);
}

/* For the closed group, once its commit has ended. Takes the failure, which may be NULL. */
static void answer_and_show(Supervisor *supervisor, GError *failure)
{
    EventGroup *group = &supervisor->closed;
    journal_end_commit(supervisor->journal, !failure && !supervisor->record_failure);
    if (failure)
        stop_for_record(supervisor, failure);
    g_autoptr(GString) why =
        supervisor->record_failure ? reason_add(NULL, CAUSE_SAID, supervisor->record_failure->message) : NULL;
    Event answer = {EVENT_COMMITTED, .committed = {reason_in(why)}};
    for (size_t i = 0; i < group->intents->len; i++) {
        answer.satellite = g_array_index(group->intents, int, i);
        post(supervisor, &answer);
    }
    send_posted(supervisor);
    /* Observers give orders, which make more events. */
    event_unpack_all(group->events, (EventSink){show, supervisor});
    *group = (EventGroup){group->events, .intents = g_array_set_size(group->intents, 0)};
}

static GError *commit_now(RecordWriter *record)
{
    GError *failure = NULL;
    Language language = language_use(LANGUAGE_ENGLISH);
    record_commit(record, &failure);
    language_use(language);
    return failure;
}

void relay_settle(Supervisor *supervisor)
{
    /* An abort must not wait for the disk. */
    send_posted(supervisor);
    if (supervisor->is_committing)
        return;
    EventGroup group = supervisor->open;
    supervisor->open = supervisor->closed;
    supervisor->closed = group;
    if (supervisor->traffic && group.has_verdict)
        traffic_secure(supervisor->traffic);
    RecordWriter *record = supervisor->record_failure ? NULL : supervisor->record;
    journal_begin_commit(supervisor->journal, record ? record_sequence(record) + group.to_append : NO_SEQUENCE);
    bool writes = record && (group.to_append || !record_is_committed(record));
    supervisor->is_committing = writes && supervisor->committer;
    if (supervisor->is_committing)
        committer_start(supervisor->committer,
                        (Bytes){group.events->data + group.appended, group.events->len - group.appended});
    else
        answer_and_show(supervisor, writes ? commit_now(record) : NULL);
}

static void finish_commit(Supervisor *supervisor)
{
    if (!supervisor->is_committing)
        return;
    GError *failure = NULL;
    committer_finish(supervisor->committer, &failure);
    supervisor->is_committing = false;
    answer_and_show(supervisor, failure);
}

static void on_committed(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *context)
{
    Supervisor *supervisor = context;
    finish_commit(supervisor);
    if (supervisor->open.events->len)
        event_active(supervisor->settle_soon, 0, 0);
}

void relay_begin_background(Supervisor *supervisor)
{
    if (!supervisor->record || !(supervisor->committer = committer_new(supervisor->record)))
        return;
    supervisor->committed = event_new(supervisor->base, committer_descriptor(supervisor->committer),
                                      EV_READ | EV_PERSIST, on_committed, supervisor);
    event_add(supervisor->committed, NULL);
}

void relay_end_background(Supervisor *supervisor)
{
    while (supervisor->is_committing || supervisor->open.to_append) {
        relay_settle(supervisor);
        finish_commit(supervisor);
    }
    g_clear_pointer(&supervisor->committed, event_free);
    g_clear_pointer(&supervisor->committer, committer_free);
}
