#include "support/virtual_ground.h"

#include "event/pack.h"
#include "procedure/coordinator.h"
#include "support/made_up_event.h"

#include <string.h>

/* Far more than any procedure of the tests needs, so that one that spins is seen not to finish. */
enum { MOST_TURNS_AT_ONE_TIME = 100000 };

typedef struct {
    VirtualWorker worker;
    uint32_t framed_id;
    GByteArray *framed;
    bool *connected;     /* to equipment or to users, by their index */
    unsigned generation; /* counts its runners: what was meant for one never reaches the next */

    /* What the record holds. */
    char *position;
    GString *confirmed;
    SavedVariables *variables;
    bool finished, unsafe;
} Slot;

typedef struct {
    Nanos at;
    uint64_t serial;
    Slot *slot;
    unsigned generation; /* or 0 for any */
    VirtualCallback callback;
    size_t size;
    max_align_t data[];
} Call;

struct VirtualGround {
    VirtualGroundSetup setup;
    Slot *slots;
    size_t count;
    Coordinator *coordinator;
    GSequence *calls;
    uint64_t serial;
    GQueue unrecorded;
    Nanos now, record_due, stalled_until;
};

static int compare_calls(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    const Call *a = left, *b = right;
    return (a->at != b->at ? a->at < b->at : a->serial < b->serial) ? -1 : 1;
}

static Call *schedule(Slot *slot, Nanos delay, VirtualCallback callback, Bytes data)
{
    VirtualGround *ground = slot->worker.ground;
    Call *call = g_malloc(sizeof *call + data.size);
    *call = (Call){ground->now + delay, ground->serial++, slot, 0, callback, data.size};
    if (data.size)
        memcpy(call->data, data.data, data.size);
    g_sequence_insert_sorted(ground->calls, call, compare_calls, NULL);
    return call;
}

void virtual_ground_schedule(VirtualWorker *worker, Nanos delay, VirtualCallback callback, Bytes data)
{
    schedule((Slot *)worker, delay, callback, data);
}

static void schedule_for_runner(Slot *slot, Nanos delay, VirtualCallback callback, Bytes data)
{
    schedule(slot, delay, callback, data)->generation = slot->generation;
}

typedef struct {
    int link;
    uint64_t sequence;
    Delivery delivery;
} Reply;

static void take_reply(VirtualWorker *worker, Bytes data)
{
    const Reply *reply = (const Reply *)data.data;
    if (!worker->down[reply->link])
        runner_delivered(worker->runner, reply->link, reply->sequence, reply->delivery, NULL, worker->ground->now);
}

void virtual_ground_reply(VirtualWorker *worker, Nanos delay, int link, Delivery delivery)
{
    Reply reply = {link, worker->sequence, delivery};
    schedule_for_runner((Slot *)worker, delay, take_reply, BYTES_OF(reply));
}

void virtual_ground_set_link(VirtualWorker *worker, int link, bool up, const char *why)
{
    worker->down[link] = !up;
    runner_link(worker->runner, link, up, why, worker->ground->now);
}

static bool frame(void *context, G_GNUC_UNUSED int link, uint32_t id, Bytes data, Framed *framed,
                  G_GNUC_UNUSED GError **error)
{
    Slot *slot = context;
    slot->framed_id = id;
    g_byte_array_append(g_byte_array_set_size(slot->framed, 0), data.data, data.size);
    *framed = (Framed){{slot->framed->data, slot->framed->len}, ++slot->worker.sequence, false};
    return true;
}

static Nanos transmit(void *context, int link)
{
    Slot *slot = context;
    VirtualGround *ground = slot->worker.ground;
    if (slot->worker.down[link])
        return -1;
    ground->setup.transmit(&slot->worker, link, slot->framed_id, (Bytes){slot->framed->data, slot->framed->len});
    return ground->now;
}

static void withdraw(void *context, G_GNUC_UNUSED int link)
{
    VirtualWorker *worker = context;
    if (worker->ground->setup.withdrawn)
        worker->ground->setup.withdrawn(worker);
}

static void take_message(VirtualWorker *worker, Bytes data)
{
    Slot *slot = (Slot *)worker;
    size_t peer = *(const size_t *)data.data;
    EquipmentMessage message;
    equipment_message_unpack((Bytes){data.data + sizeof peer, data.size - sizeof peer}, &message);
    if (message.kind <= MESSAGE_GONE) {
        slot->connected[peer] = message.kind == MESSAGE_CONNECTED;
        message.at = worker->ground->now;
    }
    runner_message(worker->runner, peer, &message, worker->ground->now);
}

static void post(VirtualGround *ground, size_t from, size_t to, const EquipmentMessage *message)
{
    g_autoptr(GByteArray) packed = g_byte_array_append(g_byte_array_new(), (const uint8_t *)&from, sizeof from);
    equipment_message_pack(packed, message);
    schedule_for_runner(&ground->slots[to], ground->setup.message_delay, take_message,
                        (Bytes){packed->data, packed->len});
}

static Nanos tell(void *context, size_t peer, const EquipmentMessage *message)
{
    Slot *slot = context;
    if (!slot->connected[peer])
        return -1;
    post(slot->worker.ground, slot->worker.satellite->index, peer, message);
    return slot->worker.ground->now;
}

/* With `again`, the other sides hear first that it had gone. */
static void connect_peers(VirtualGround *ground, const Satellite *satellite, bool again)
{
    for (size_t i = 0; i < satellite->equipment_count + satellite->user_count; i++) {
        size_t peer = (satellite->is_equipment ? satellite->users[i] : satellite->equipment[i].equipment)->index;
        if (again)
            post(ground, satellite->index, peer, &(EquipmentMessage){.kind = MESSAGE_GONE});
        if (satellite->is_equipment)
            post(ground, peer, satellite->index,
                 &(EquipmentMessage){MESSAGE_POSITION, .data = equipment_message_data(ground->slots[peer].position)});
        post(ground, satellite->index, peer, &(EquipmentMessage){.kind = MESSAGE_CONNECTED});
        post(ground, peer, satellite->index, &(EquipmentMessage){.kind = MESSAGE_CONNECTED});
    }
}

static void emit(void *context, const Event *event)
{
    VirtualWorker *worker = context;
    VirtualGround *ground = worker->ground;
    if (event->kind == EVENT_LEFT_OUT) {
        runner_expand_left_out(&(RunnerSetup){ground->setup.plan, worker->satellite, .events = {emit, worker},
                                              .cases = ground->setup.cases},
                               event);
        return;
    }
    ground->setup.emitted(worker, event);
    if (!event->position && event->kind != EVENT_CONFIRMED && event->kind != EVENT_VARIABLE)
        return;
    if (g_queue_is_empty(&ground->unrecorded))
        ground->record_due = MAX(ground->now + ground->setup.record_delay, ground->stalled_until);
    g_queue_push_tail(&ground->unrecorded, event_copy(event));
}

static void answer_intent(VirtualWorker *worker, G_GNUC_UNUSED Bytes data)
{
    runner_committed(worker->runner, stated(worker->record_failure));
}

static void record_next(VirtualGround *ground)
{
    g_autofree Event *event = g_queue_pop_head(&ground->unrecorded);
    Slot *slot = &ground->slots[event->satellite];
    ground->record_due = ground->now + ground->setup.record_delay;
    saved_variables_note(&slot->variables, event);
    if (event->kind == EVENT_CONFIRMED)
        g_string_append_printf(slot->confirmed, "%s\n", event->confirmed.criteria);
    if (!event->position)
        return;
    g_free(slot->position);
    slot->position = g_strdup(event->position);
    slot->finished |= event->kind == EVENT_FINISHED;
    slot->unsafe |= event->kind == EVENT_FINISHED && event->finished.ending == ENDING_UNSAFE;
    if (event->kind == EVENT_INTENT && !event->intent.safing)
        schedule_for_runner(slot, ground->setup.record_delay, answer_intent, (Bytes){0});
    if (ground->setup.recorded)
        ground->setup.recorded(&slot->worker, event);
    coordinator_event(ground->coordinator, event);
}

static void take_order(VirtualWorker *worker, Bytes data)
{
    runner_order(worker->runner, (const Order *)data.data, worker->ground->now);
}

static void give_order(void *context, int satellite, const Order *order)
{
    VirtualGround *ground = context;
    Order kept = *order;
    kept.reason.causes = g_intern_string(order->reason.causes);
    schedule_for_runner(&ground->slots[satellite], ground->setup.record_delay, take_order, BYTES_OF(kept));
}

static void report_links(VirtualWorker *worker, G_GNUC_UNUSED Bytes data)
{
    for (size_t link = 0; link < satellite_own_links(worker->satellite); link++)
        virtual_ground_set_link(worker, (int)link, !worker->down[link], NULL);
}

static void start_runner(Slot *slot, const char *death)
{
    VirtualWorker *worker = &slot->worker;
    const VirtualGroundSetup *setup = &worker->ground->setup;
    if (slot->finished)
        return;
    g_clear_pointer(&worker->runner, runner_free);
    slot->generation++;
    memset(slot->connected, 0, worker->ground->count * sizeof(bool));
    worker->deaths = death ? worker->deaths + 1 : 0;
    worker->runner = runner_new(&(RunnerSetup){.plan = setup->plan,
                                               .satellite = worker->satellite,
                                               .policy = setup->policy,
                                               .sender = {slot, frame, transmit, withdraw, NULL, NULL},
                                               .events = {emit, slot},
                                               .post = {slot, tell},
                                               .cases = setup->cases,
                                               .position = slot->position,
                                               .confirmed = slot->confirmed->str,
                                               .variables = slot->variables,
                                               .death = stated(death),
                                               .deaths = worker->deaths},
                                worker->ground->now, NULL);
    g_assert_nonnull(worker->runner);
    schedule_for_runner(slot, 0, report_links, (Bytes){0});
}

void virtual_ground_stall(VirtualGround *ground, Nanos span)
{
    ground->stalled_until = ground->now + span;
    ground->record_due = MAX(ground->record_due, ground->stalled_until);
}

void virtual_ground_resume(VirtualGround *ground)
{
    ground->stalled_until = 0;
    while (!g_queue_is_empty(&ground->unrecorded))
        record_next(ground);
    g_clear_pointer(&ground->coordinator, coordinator_free);
    ground->coordinator = coordinator_new(ground->setup.plan, give_order, ground);
    for (size_t i = 0; i < ground->count; i++) {
        ground->slots[i].finished &= !ground->slots[i].unsafe;
        ground->slots[i].unsafe = false;
        if (!ground->slots[i].finished && !ground->slots[i].worker.satellite->is_equipment)
            coordinator_enter(ground->coordinator, (int)i, ground->slots[i].position);
        start_runner(&ground->slots[i], NULL);
    }
    for (size_t i = 0; i < ground->count; i++) {
        if (ground->slots[i].worker.satellite->is_equipment)
            connect_peers(ground, ground->slots[i].worker.satellite, false);
        coordinator_recall(ground->coordinator, (int)i, ground->slots[i].position);
    }
}

void virtual_ground_kill_worker(VirtualWorker *worker, const char *death)
{
    while (!g_queue_is_empty(&worker->ground->unrecorded))
        record_next(worker->ground);
    if (((Slot *)worker)->finished)
        return;
    start_runner((Slot *)worker, death);
    connect_peers(worker->ground, worker->satellite, true);
}

VirtualGround *virtual_ground_new(const VirtualGroundSetup *setup)
{
    const Campaign *campaign = plan_campaign(setup->plan);
    VirtualGround *ground = g_new(VirtualGround, 1);
    *ground = (VirtualGround){*setup, g_new(Slot, campaign->satellite_count), campaign->satellite_count,
                              .calls = g_sequence_new(NULL), .now = VIRTUAL_GROUND_START};
    for (size_t i = 0; i < ground->count; i++)
        ground->slots[i] = (Slot){.worker = {.ground = ground, .satellite = &campaign->satellites[i]},
                                  .framed = g_byte_array_sized_new(1),
                                  .connected = g_new0(bool, ground->count),
                                  .confirmed = g_string_new(NULL)};
    virtual_ground_resume(ground);
    return ground;
}

static Call *next_call(const VirtualGround *ground)
{
    GSequenceIter *first = g_sequence_get_begin_iter(ground->calls);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static Call *take_call(VirtualGround *ground, Nanos until)
{
    Call *call = next_call(ground);
    if (!call || call->at > until)
        return NULL;
    g_sequence_remove(g_sequence_get_begin_iter(ground->calls));
    return call;
}

void virtual_ground_free(VirtualGround *ground)
{
    for (Slot *slot = ground->slots; slot < ground->slots + ground->count; slot++) {
        runner_free(slot->worker.runner);
        g_byte_array_unref(slot->framed);
        g_free(slot->connected);
        g_string_free(slot->confirmed, TRUE);
        g_clear_pointer(&slot->variables, saved_variables_free);
        g_free(slot->position);
    }
    for (Call *call; (call = take_call(ground, NANOS_NEVER));)
        g_free(call);
    g_sequence_free(ground->calls);
    g_queue_clear_full(&ground->unrecorded, g_free);
    coordinator_free(ground->coordinator);
    g_free(ground->slots);
    g_free(ground);
}

VirtualWorker *virtual_ground_worker(VirtualGround *ground, size_t satellite)
{
    return &ground->slots[satellite].worker;
}

Nanos virtual_ground_now(const VirtualGround *ground)
{
    return ground->now;
}

static void take_turn(VirtualGround *ground)
{
    while (!g_queue_is_empty(&ground->unrecorded) && ground->record_due <= ground->now)
        record_next(ground);
    for (Call *call; (call = take_call(ground, ground->now)); g_free(call))
        if (!call->generation || call->generation == call->slot->generation)
            call->callback(&call->slot->worker, (Bytes){(const uint8_t *)call->data, call->size});
    for (Slot *slot = ground->slots; slot < ground->slots + ground->count; slot++)
        if (runner_deadline(slot->worker.runner) <= ground->now)
            runner_advance(slot->worker.runner, ground->now);
}

bool virtual_ground_run(VirtualGround *ground, Nanos until)
{
    for (int turns = 0; turns < MOST_TURNS_AT_ONE_TIME; turns++) {
        const Call *call = next_call(ground);
        Nanos next = MIN(call ? call->at : NANOS_NEVER, ground->unrecorded.length ? ground->record_due : NANOS_NEVER);
        bool finished = true;
        for (const Slot *slot = ground->slots; slot < ground->slots + ground->count; slot++) {
            Nanos deadline = runner_deadline(slot->worker.runner);
            next = MIN(next, deadline);
            finished &= slot->finished || slot->worker.satellite->is_equipment;
        }
        if (finished)
            return true;
        if (next > ground->now) {
            ground->now = MAX(ground->now, MIN(next, VIRTUAL_GROUND_START + until));
            turns = 0;
        }
        if (next > VIRTUAL_GROUND_START + until)
            return false;
        take_turn(ground);
    }
    return false;
}
