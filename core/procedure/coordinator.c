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
} Member;

struct Coordinator {
    const Program *program;
    const Campaign *campaign;
    void (*give)(void *context, int satellite, const Order *order);
    void *context;
    Member *members;
    GPtrArray *sync_points;
    GHashTable *queues; /* a lock's name to a GQueue of Member, whose head holds it */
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
                                 g_new0(Member, plan_campaign(plan)->satellite_count),
                                 g_ptr_array_new_with_free_func(sync_point_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free)};
    return coordinator;
}

void coordinator_free(Coordinator *coordinator)
{
    for (size_t i = 0; i < coordinator->campaign->satellite_count; i++)
        if (coordinator->members[i].position)
            g_string_free(coordinator->members[i].position, TRUE);
    g_hash_table_unref(coordinator->queues);
    g_ptr_array_unref(coordinator->sync_points);
    g_free(coordinator->members);
    g_free(coordinator);
}

static void let_proceed(const Coordinator *coordinator, Member *member)
{
    coordinator->give(coordinator->context, (int)(member - coordinator->members),
                      &(Order){ORDER_PROCEED, .question = member->request});
}

/* True if it now holds the lock. */
static bool join_queue(Coordinator *coordinator, Member *member, int row)
{
    member->lock = coordinator->program->rows[row].value;
    GQueue *queue = g_hash_table_lookup(coordinator->queues, member->lock);
    if (!queue)
        g_hash_table_insert(coordinator->queues, (char *)member->lock, queue = g_queue_new());
    g_queue_push_tail(queue, member);
    return queue->length == 1;
}

static void leave_queue(Coordinator *coordinator, Member *member)
{
    if (!member->lock)
        return;
    GQueue *queue = g_hash_table_lookup(coordinator->queues, g_steal_pointer(&member->lock));
    bool held = g_queue_peek_head(queue) == member;
    g_queue_remove(queue, member);
    if (held && queue->length)
        let_proceed(coordinator, g_queue_peek_head(queue));
}

void coordinator_enter(Coordinator *coordinator, int satellite, const char *position)
{
    Member *member = &coordinator->members[satellite];
    Position read;
    position_read(position, coordinator->program, &read, NULL, NULL);
    *member = (Member){.running = true, .stopped = read.stopped};
    member->position = g_string_new(position);
    if (read.lock)
        join_queue(coordinator, member, read.lock);
}

static Position position_of(const Coordinator *coordinator, const Member *member)
{
    Position position;
    position_read(member->position->len ? member->position->str : NULL, coordinator->program, &position, NULL, NULL);
    return position;
}

/* One that left a loop early is past the syncs of its later rounds. */
static bool is_awaited(const Coordinator *coordinator, const SyncPoint *sync_point, const Member *member)
{
    if (!member->running || member->stopped || member->sync_point == sync_point)
        return false;
    Position position = position_of(coordinator, member);
    return position_compare(&position, &sync_point->position) < 0 &&
           position_is_for(&sync_point->position, coordinator->program,
                           coordinator->campaign->satellites[member - coordinator->members].id);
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
        sync_point->missing += sync_point->awaited[i] = is_awaited(coordinator, sync_point, &coordinator->members[i]);
    g_ptr_array_add(coordinator->sync_points, sync_point);
    return sync_point;
}

static void review_sync_points(Coordinator *coordinator, const Member *moved)
{
    for (guint i = coordinator->sync_points->len; i-- > 0;) {
        SyncPoint *sync_point = coordinator->sync_points->pdata[i];
        bool *awaited = &sync_point->awaited[moved - coordinator->members];
        if (*awaited && !is_awaited(coordinator, sync_point, moved)) {
            *awaited = false;
            sync_point->missing--;
        }
        if (sync_point->missing)
            continue;
        for (size_t satellite = 0; satellite < coordinator->campaign->satellite_count; satellite++)
            if (coordinator->members[satellite].sync_point == sync_point) {
                coordinator->members[satellite].sync_point = NULL;
                let_proceed(coordinator, &coordinator->members[satellite]);
            }
        g_ptr_array_remove_index_fast(coordinator->sync_points, i);
    }
}

static void stop_the_others(Coordinator *coordinator, int satellite, Reason why)
{
    g_autoptr(GString) reason =
        reason_append(reason_add(NULL, CAUSE_STOPPED_ALL, coordinator->campaign->satellites[satellite].id), why);
    for (int i = 0; i < (int)coordinator->campaign->satellite_count; i++) {
        Member *member = &coordinator->members[i];
        if (!member->running || member->stopped)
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
    Member *member = &coordinator->members[event->satellite];
    if (event->position && coordinator->program->has_sync)
        g_string_assign(member->position, event->position);

    if (event->kind == EVENT_STOPPED) {
        member->stopped = true;
        member->sync_point = NULL;
        if (event->stopped.all)
            stop_the_others(coordinator, event->satellite, event->stopped.reason);
    } else if (event->kind == EVENT_FINISHED) {
        member->running = false;
        leave_queue(coordinator, member);
    } else if (event->kind == EVENT_SYNC) {
        Position position = position_of(coordinator, member);
        member->request = event->sync.request;
        member->sync_point = sync_point_at(coordinator, &position);
    } else if (event->kind == EVENT_LOCK && event->lock.state != LOCK_HELD) {
        leave_queue(coordinator, member);
        member->request = event->lock.request;
        if (event->lock.state == LOCK_WANTED && join_queue(coordinator, member, (int)event->lock.row))
            let_proceed(coordinator, member);
    }
    if (event->position)
        review_sync_points(coordinator, member);
}
