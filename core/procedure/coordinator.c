#include "procedure/coordinator.h"

#include "procedure/position.h"

/* One visit to a `sync` row: in a loop, each round has its own. */
typedef struct {
    Position position;
    size_t missing;
    bool *awaited; /* by satellite */
} SyncPoint;

typedef struct {
    bool running, stopped;
    GString *position;     /* the newest, if the plan has a sync; empty at the start */
    int64_t request;       /* what ORDER_PROCEED must answer */
    SyncPoint *sync_point; /* where it waits */
    const char *lock;      /* what it holds or wants */
    bool awaits_grant;     /* its turn at a lock of the floor has come */
    bool knows_of_silence;
} Participant;

struct Coordinator {
    const Program *program;
    const Campaign *campaign;
    void (*give)(void *context, int satellite, const Order *order);
    void *context;
    Participant *participants;
    GPtrArray *sync_points;
    GHashTable *queues;  /* a lock's name to a GQueue of Participant, whose head holds it */
    GHashTable *granted; /* the set of those queues that the floor has granted */
};

static void sync_point_free(void *data)
{
    SyncPoint *sync_point = data;
    g_free(sync_point->awaited);
    g_free(sync_point);
}

Coordinator *coordinator_new(const Plan *plan, void (*give)(void *context, int satellite, const Order *order),
                             void *context)
{
    Coordinator *coordinator = g_new(Coordinator, 1);
    *coordinator = (Coordinator){plan_program(plan),
                                 plan_campaign(plan),
                                 give,
                                 context,
                                 g_new0(Participant, plan_campaign(plan)->satellite_count),
                                 g_ptr_array_new_with_free_func(sync_point_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free),
                                 g_hash_table_new(NULL, NULL)};
    return coordinator;
}

void coordinator_free(Coordinator *coordinator)
{
    for (size_t i = 0; i < coordinator->campaign->satellite_count; i++)
        if (coordinator->participants[i].position)
            g_string_free(coordinator->participants[i].position, TRUE);
    g_hash_table_unref(coordinator->queues);
    g_hash_table_unref(coordinator->granted);
    g_ptr_array_unref(coordinator->sync_points);
    g_free(coordinator->participants);
    g_free(coordinator);
}

static void let_proceed(const Coordinator *coordinator, Participant *participant)
{
    coordinator->give(coordinator->context, (int)(participant - coordinator->participants),
                      &(Order){ORDER_PROCEED, .question = participant->request});
}

static void pass_lock(const Coordinator *coordinator, Participant *participant)
{
    participant->knows_of_silence = false;
    participant->awaits_grant =
        campaign_is_floors(coordinator->campaign, participant->lock) &&
        !g_hash_table_contains(coordinator->granted, g_hash_table_lookup(coordinator->queues, participant->lock));
    if (!participant->awaits_grant)
        let_proceed(coordinator, participant);
}

GPtrArray *coordinator_floor_locks(const Coordinator *coordinator)
{
    GPtrArray *locks = g_ptr_array_new();
    for (const char **name = coordinator->campaign->floor; name && *name; name++) {
        const GQueue *queue = g_hash_table_lookup(coordinator->queues, *name);
        if (queue && queue->length)
            g_ptr_array_add(locks, (char *)*name);
    }
    return locks;
}

void coordinator_grant(Coordinator *coordinator, const char *lock)
{
    GQueue *queue = g_hash_table_lookup(coordinator->queues, lock);
    Participant *first = queue ? g_queue_peek_head(queue) : NULL;
    if (!first)
        return;
    g_hash_table_add(coordinator->granted, queue);
    if (first->awaits_grant)
        pass_lock(coordinator, first);
}

void coordinator_tell_of_silence(Coordinator *coordinator)
{
    for (int i = 0; i < (int)coordinator->campaign->satellite_count; i++) {
        Participant *participant = &coordinator->participants[i];
        if (!participant->lock || !participant->awaits_grant || participant->knows_of_silence)
            continue;
        participant->knows_of_silence = true;
        coordinator->give(coordinator->context, i,
                          &(Order){ORDER_PROCEED, .question = participant->request, .choice = CHOICE_CLEANUP});
    }
}

/* True if it now holds the lock. */
static bool join_queue(Coordinator *coordinator, Participant *participant, int row)
{
    participant->lock = coordinator->program->rows[row].value;
    GQueue *queue = g_hash_table_lookup(coordinator->queues, participant->lock);
    if (!queue)
        g_hash_table_insert(coordinator->queues, (char *)participant->lock, queue = g_queue_new());
    g_queue_push_tail(queue, participant);
    return queue->length == 1;
}

static void leave_queue(Coordinator *coordinator, Participant *participant)
{
    if (!participant->lock)
        return;
    GQueue *queue = g_hash_table_lookup(coordinator->queues, g_steal_pointer(&participant->lock));
    bool held = g_queue_peek_head(queue) == participant;
    g_queue_remove(queue, participant);
    if (!queue->length)
        g_hash_table_remove(coordinator->granted, queue);
    else if (held)
        pass_lock(coordinator, g_queue_peek_head(queue));
}

void coordinator_enter(Coordinator *coordinator, int satellite, const char *position)
{
    Participant *participant = &coordinator->participants[satellite];
    Position read;
    position_read(position, coordinator->program, &read, NULL, NULL);
    *participant = (Participant){.running = true, .stopped = read.stopped};
    participant->position = g_string_new(position);
    if (read.lock)
        join_queue(coordinator, participant, read.lock);
}

static Position position_of(const Coordinator *coordinator, const Participant *participant)
{
    Position position;
    position_read(participant->position->len ? participant->position->str : NULL, coordinator->program, &position, NULL,
                  NULL);
    return position;
}

/* One that left a loop early is past the syncs of its later rounds. */
static bool is_awaited(const Coordinator *coordinator, const SyncPoint *sync_point, const Participant *participant)
{
    if (!participant->running || participant->stopped || participant->sync_point == sync_point)
        return false;
    Position position = position_of(coordinator, participant);
    return position_compare(&position, &sync_point->position) < 0 &&
           position_is_for(&sync_point->position, coordinator->program,
                           coordinator->campaign->satellites[participant - coordinator->participants].id);
}

static SyncPoint *sync_point_at(Coordinator *coordinator, const Position *position)
{
    for (guint i = 0; i < coordinator->sync_points->len; i++) {
        SyncPoint *sync_point = coordinator->sync_points->pdata[i];
        if (position_compare(&sync_point->position, position) == 0)
            return sync_point;
    }
    size_t count = coordinator->campaign->satellite_count;
    SyncPoint *sync_point = g_new(SyncPoint, 1);
    *sync_point = (SyncPoint){*position, 0, g_new(bool, count)};
    for (size_t i = 0; i < count; i++)
        sync_point->missing += sync_point->awaited[i] =
            is_awaited(coordinator, sync_point, &coordinator->participants[i]);
    g_ptr_array_add(coordinator->sync_points, sync_point);
    return sync_point;
}

static void review_sync_points(Coordinator *coordinator, const Participant *moved)
{
    for (guint i = coordinator->sync_points->len; i-- > 0;) {
        SyncPoint *sync_point = coordinator->sync_points->pdata[i];
        bool *awaited = &sync_point->awaited[moved - coordinator->participants];
        if (*awaited && !is_awaited(coordinator, sync_point, moved)) {
            *awaited = false;
            sync_point->missing--;
        }
        if (sync_point->missing)
            continue;
        for (size_t satellite = 0; satellite < coordinator->campaign->satellite_count; satellite++)
            if (coordinator->participants[satellite].sync_point == sync_point) {
                coordinator->participants[satellite].sync_point = NULL;
                let_proceed(coordinator, &coordinator->participants[satellite]);
            }
        g_ptr_array_remove_index_fast(coordinator->sync_points, i);
    }
}

static void stop_the_others(Coordinator *coordinator, int satellite, Reason why)
{
    g_autoptr(GString) reason =
        reason_append(reason_add(NULL, CAUSE_STOPPED_ALL, coordinator->campaign->satellites[satellite].id), why);
    for (int i = 0; i < (int)coordinator->campaign->satellite_count; i++) {
        Participant *participant = &coordinator->participants[i];
        if (!participant->running || participant->stopped)
            continue;
        coordinator->give(coordinator->context, i, &(Order){ORDER_ABORT, .reason = reason_in(reason)});
    }
}

void coordinator_recall(Coordinator *coordinator, int satellite, const char *position)
{
    Position read;
    position_read(position, coordinator->program, &read, NULL, NULL);
    g_autoptr(GString) why = reason_add(NULL, CAUSE_INTERRUPTED_THEN);
    if (read.stops_all)
        stop_the_others(coordinator, satellite, reason_in(why));
}

void coordinator_event(Coordinator *coordinator, const Event *event)
{
    if (event->satellite == NO_SATELLITE)
        return;
    Participant *participant = &coordinator->participants[event->satellite];
    if (event->position && coordinator->program->has_sync)
        g_string_assign(participant->position, event->position);

    if (event->kind == EVENT_STOPPED) {
        participant->stopped = true;
        participant->sync_point = NULL;
        if (event->stopped.all)
            stop_the_others(coordinator, event->satellite, event->stopped.reason);
    } else if (event->kind == EVENT_FINISHED) {
        participant->running = false;
        leave_queue(coordinator, participant);
    } else if (event->kind == EVENT_SYNC) {
        Position position = position_of(coordinator, participant);
        participant->request = event->sync.request;
        participant->sync_point = sync_point_at(coordinator, &position);
    } else if (event->kind == EVENT_LOCK && event->lock.state != LOCK_HELD) {
        leave_queue(coordinator, participant);
        participant->request = event->lock.request;
        if (event->lock.state == LOCK_WANTED && join_queue(coordinator, participant, (int)event->lock.row))
            pass_lock(coordinator, participant);
    }
    if (event->position)
        review_sync_points(coordinator, participant);
}
