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
    if (supervisor->record)
        record_append(supervisor->record, event);
    event_pack(supervisor->taken, event);
    event_active(supervisor->settle_soon, 0, 0);
    relay_note_progress(supervisor, event);
    supervisor->has_news |= event->kind != EVENT_HEARD;
    supervisor->has_verdict |= (EVENT_BIT(event->kind) & VERDICT_EVENTS) != 0;
    if (event->kind == EVENT_INTENT && intent_awaits_disk(&event->intent))
        g_array_append_val(supervisor->intents, event->satellite);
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

static void commit(Supervisor *supervisor)
{
    bool failed_before = supervisor->record_failure;
    journal_begin_commit(supervisor->journal,
                         supervisor->record && !failed_before ? record_sequence(supervisor->record) : NO_SEQUENCE);
    Language language = language_use(LANGUAGE_ENGLISH);
    if (supervisor->record && !failed_before)
        record_commit(supervisor->record, &supervisor->record_failure);
    language_use(language);
    journal_end_commit(supervisor->journal, !supervisor->record_failure);
    if (failed_before || !supervisor->record_failure)
        return;
    g_autoptr(GString) why = reason_add(NULL, CAUSE_SAID, supervisor->record_failure->message);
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

void relay_settle(void *context)
{
    Supervisor *supervisor = context;
    /* An abort must not wait for the disk. */
    send_posted(supervisor);
    if (supervisor->traffic && supervisor->has_verdict)
        traffic_secure(supervisor->traffic);
    supervisor->has_verdict = false;
    commit(supervisor);
    g_autoptr(GString) failure =
        supervisor->record_failure ? reason_add(NULL, CAUSE_SAID, supervisor->record_failure->message) : NULL;
    Event answer = {EVENT_COMMITTED, .committed = {reason_in(failure)}};
    for (size_t i = 0; i < supervisor->intents->len; i++) {
        answer.satellite = g_array_index(supervisor->intents, int, i);
        post(supervisor, &answer);
    }
    g_array_set_size(supervisor->intents, 0);
    send_posted(supervisor);

    /* Observers give orders, which make more events. */
    GByteArray *committed = supervisor->taken;
    supervisor->taken = supervisor->showing;
    supervisor->showing = committed;
    event_unpack_all(committed, (EventSink){show, supervisor});
}
