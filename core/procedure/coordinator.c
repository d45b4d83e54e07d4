#include "procedure/coordinator.h"

#include "procedure/position.h"

/* One visit to a `sync` row: in a loop, each round has its own. */
typedef struct {
    Position position;
    size_t missing;
    bool *awaited; /* by satellite */
} Meeting;

typedef struct {
    bool running, stopped;
    GString *position; /* the newest, if the plan has a sync; empty at the start */
    int64_t request;   /* what ORDER_PROCEED must answer */
    Meeting *meeting;  /* where it waits */
    const char *lock;  /* what it holds or wants */
} Member;

struct Coordinator {
    const Program *program;
    const Campaign *campaign;
    void (*give)(void *context, const Order *order);
    void *context;
    Member *members;
    GPtrArray *meetings;
    GHashTable *queues; /* a lock's name to a GQueue of Member, whose head holds it */
};

static void meeting_free(void *data)
{
    Meeting *meeting = data;
    g_free(meeting->awaited);
    g_free(meeting);
}

Coordinator *coordinator_new(const Plan *plan, void (*give)(void *context, const Order *order), void *context)
{
    Coordinator *coordinator = g_new(Coordinator, 1);
    *coordinator = (Coordinator){plan_program(plan),
                                 plan_campaign(plan),
                                 give,
                                 context,
                                 g_new0(Member, plan_campaign(plan)->satellite_count),
                                 g_ptr_array_new_with_free_func(meeting_free),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free)};
    return coordinator;
}

void coordinator_free(Coordinator *coordinator)
{
    for (size_t i = 0; i < coordinator->campaign->satellite_count; i++)
        if (coordinator->members[i].position)
            g_string_free(coordinator->members[i].position, TRUE);
    g_hash_table_unref(coordinator->queues);
    g_ptr_array_unref(coordinator->meetings);
    g_free(coordinator->members);
    g_free(coordinator);
}

static void let_proceed(const Coordinator *coordinator, Member *member)
{
    Order order = {ORDER_PROCEED, (int)(member - coordinator->members), .question = member->request};
    coordinator->give(coordinator->context, &order);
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

/* One that left a loop early is past the meetings of its later rounds. */
static bool is_awaited(const Coordinator *coordinator, const Meeting *meeting, const Member *member)
{
    if (!member->running || member->stopped || member->meeting == meeting)
        return false;
    Position position = position_of(coordinator, member);
    return position_compare(&position, &meeting->position) < 0 &&
           position_is_for(&meeting->position, coordinator->program,
                           coordinator->campaign->satellites[member - coordinator->members].id);
}

static Meeting *meeting_at(Coordinator *coordinator, const Position *position)
{
    for (guint i = 0; i < coordinator->meetings->len; i++) {
        Meeting *meeting = coordinator->meetings->pdata[i];
        if (position_compare(&meeting->position, position) == 0)
            return meeting;
    }
    size_t count = coordinator->campaign->satellite_count;
    Meeting *meeting = g_new(Meeting, 1);
    *meeting = (Meeting){*position, 0, g_new(bool, count)};
    for (size_t i = 0; i < count; i++)
        meeting->missing += meeting->awaited[i] = is_awaited(coordinator, meeting, &coordinator->members[i]);
    g_ptr_array_add(coordinator->meetings, meeting);
    return meeting;
}

static void review_meetings(Coordinator *coordinator, const Member *moved)
{
    for (guint i = coordinator->meetings->len; i-- > 0;) {
        Meeting *meeting = coordinator->meetings->pdata[i];
        bool *awaited = &meeting->awaited[moved - coordinator->members];
        if (*awaited && !is_awaited(coordinator, meeting, moved)) {
            *awaited = false;
            meeting->missing--;
        }
        if (meeting->missing)
            continue;
        for (size_t satellite = 0; satellite < coordinator->campaign->satellite_count; satellite++)
            if (coordinator->members[satellite].meeting == meeting) {
                coordinator->members[satellite].meeting = NULL;
                let_proceed(coordinator, &coordinator->members[satellite]);
            }
        g_ptr_array_remove_index_fast(coordinator->meetings, i);
    }
}

static void stop_the_others(Coordinator *coordinator, const Event *cause)
{
    g_autofree char *reason = g_strdup_printf("satellite %s stopped all: %s",
                                              coordinator->campaign->satellites[cause->satellite].id, cause->text);
    for (int i = 0; i < (int)coordinator->campaign->satellite_count; i++) {
        Member *member = &coordinator->members[i];
        if (!member->running || member->stopped)
            continue;
        coordinator->give(coordinator->context, &(Order){ORDER_ABORT, i, .reason = reason});
    }
}

void coordinator_recall(Coordinator *coordinator, int satellite, const char *position)
{
    Position read;
    position_read(position, coordinator->program, &read, NULL, NULL);
    if (read.stops_all)
        stop_the_others(coordinator, &(Event){.satellite = satellite, .text = "the run was interrupted just then"});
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
        member->meeting = NULL;
        if (g_strcmp0(event->status, "all") == 0)
            stop_the_others(coordinator, event);
    } else if (event->kind == EVENT_FINISHED) {
        member->running = false;
        leave_queue(coordinator, member);
    } else if (event->kind == EVENT_SYNC) {
        Position position = position_of(coordinator, member);
        member->request = event->number;
        member->meeting = meeting_at(coordinator, &position);
    } else if (event->kind == EVENT_LOCK && !g_str_equal(event->status, "held")) {
        leave_queue(coordinator, member);
        member->request = event->number;
        if (g_str_equal(event->status, "wanted") && join_queue(coordinator, member, (int)event->row))
            let_proceed(coordinator, member);
    }
    if (event->position)
        review_meetings(coordinator, member);
}
