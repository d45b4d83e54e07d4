#include "support/virtual_ground.h"

#include "event/pack.h"
#include "procedure/coordinator.h"

#include <string.h>

/* Far more than any procedure of the tests needs, so that one that spins is seen not to finish. */
enum { MOST_TURNS_AT_ONE_TIME = 100000 };

typedef struct {
    Seat seat;
    uint32_t framed_id;
    GByteArray *framed;
    unsigned life; /* counts its runners: what was meant for one never reaches the next */

    /* What the record holds. */
    char *position;
    GString *learnt;
    bool finished;
} Ground;

typedef struct {
    Nanos at;
    uint64_t serial;
    Ground *ground;
    unsigned life; /* or 0 for any */
    Happening cue;
    size_t size;
    max_align_t data[];
} Item;

struct VirtualGround {
    VirtualGroundSetup setup;
    Ground *grounds;
    size_t count;
    Coordinator *coordinator;
    GSequence *items;
    uint64_t serial;
    GQueue unrecorded;
    Nanos now, record_due;
};

static int compare_items(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    const Item *a = left, *b = right;
    return (a->at != b->at ? a->at < b->at : a->serial < b->serial) ? -1 : 1;
}

static Item *post(Ground *ground, Nanos delay, Happening cue, Bytes data)
{
    VirtualGround *virtual_ground = ground->seat.virtual_ground;
    Item *item = g_malloc(sizeof *item + data.size);
    *item = (Item){virtual_ground->now + delay, virtual_ground->serial++, ground, 0, cue, data.size};
    if (data.size)
        memcpy(item->data, data.data, data.size);
    g_sequence_insert_sorted(virtual_ground->items, item, compare_items, NULL);
    return item;
}

void virtual_ground_cue(Seat *seat, Nanos delay, Happening cue, Bytes data)
{
    post((Ground *)seat, delay, cue, data);
}

static void post_to_runner(Ground *ground, Nanos delay, Happening cue, Bytes data)
{
    post(ground, delay, cue, data)->life = ground->life;
}

typedef struct {
    int link;
    uint64_t sequence;
    Delivery delivery;
} Reply;

static void take_reply(Seat *seat, Bytes data)
{
    const Reply *reply = (const Reply *)data.data;
    if (!seat->down[reply->link])
        runner_delivered(seat->runner, reply->link, reply->sequence, reply->delivery, NULL, seat->virtual_ground->now);
}

void virtual_ground_reply(Seat *seat, Nanos delay, int link, Delivery delivery)
{
    Reply reply = {link, seat->sequence, delivery};
    post_to_runner((Ground *)seat, delay, take_reply, BYTES_OF(reply));
}

void virtual_ground_set_link(Seat *seat, int link, bool up, const char *why)
{
    seat->down[link] = !up;
    runner_link(seat->runner, link, up, why, seat->virtual_ground->now);
}

static bool frame(void *context, G_GNUC_UNUSED int link, uint32_t id, Bytes data, Framed *framed,
                  G_GNUC_UNUSED GError **error)
{
    Ground *ground = context;
    ground->framed_id = id;
    g_byte_array_append(g_byte_array_set_size(ground->framed, 0), data.data, data.size);
    *framed = (Framed){{ground->framed->data, ground->framed->len}, ++ground->seat.sequence};
    return true;
}

static Nanos transmit(void *context, int link)
{
    Ground *ground = context;
    VirtualGround *virtual_ground = ground->seat.virtual_ground;
    if (ground->seat.down[link])
        return -1;
    virtual_ground->setup.transmit(&ground->seat, link, ground->framed_id,
                                   (Bytes){ground->framed->data, ground->framed->len});
    return virtual_ground->now;
}

static void withdraw(void *context, G_GNUC_UNUSED int link)
{
    Seat *seat = context;
    if (seat->virtual_ground->setup.withdrawn)
        seat->virtual_ground->setup.withdrawn(seat);
}

static void emit(void *context, const Event *event)
{
    Seat *seat = context;
    VirtualGround *virtual_ground = seat->virtual_ground;
    virtual_ground->setup.emitted(seat, event);
    if (!event->position && !(event->kind == EVENT_NOTE && event->expected))
        return;
    if (g_queue_is_empty(&virtual_ground->unrecorded))
        virtual_ground->record_due = virtual_ground->now + virtual_ground->setup.record_delay;
    g_queue_push_tail(&virtual_ground->unrecorded, event_copy(event));
}

static void answer_intent(Seat *seat, G_GNUC_UNUSED Bytes data)
{
    runner_committed(seat->runner, seat->record_failure);
}

static void record_next(VirtualGround *virtual_ground)
{
    g_autofree Event *event = g_queue_pop_head(&virtual_ground->unrecorded);
    Ground *ground = &virtual_ground->grounds[event->satellite];
    virtual_ground->record_due = virtual_ground->now + virtual_ground->setup.record_delay;
    if (!event->position) {
        g_string_append_printf(ground->learnt, "%s\n", event->expected);
        return;
    }
    g_free(ground->position);
    ground->position = g_strdup(event->position);
    ground->finished |= event->kind == EVENT_FINISHED;
    if (event->kind == EVENT_INTENT)
        post_to_runner(ground, virtual_ground->setup.record_delay, answer_intent, (Bytes){0});
    if (virtual_ground->setup.recorded)
        virtual_ground->setup.recorded(&ground->seat, event);
    coordinator_event(virtual_ground->coordinator, event);
}

static void take_order(Seat *seat, Bytes data)
{
    runner_order(seat->runner, (const Order *)data.data, seat->virtual_ground->now);
}

static void give(void *context, const Order *order)
{
    VirtualGround *virtual_ground = context;
    Order kept = *order;
    kept.reason = g_intern_string(order->reason);
    post_to_runner(&virtual_ground->grounds[order->satellite], virtual_ground->setup.record_delay, take_order,
                   BYTES_OF(kept));
}

static void tell_of_links(Seat *seat, G_GNUC_UNUSED Bytes data)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++)
        virtual_ground_set_link(seat, (int)link, !seat->down[link], NULL);
}

static void start_runner(Ground *ground, const char *death)
{
    Seat *seat = &ground->seat;
    const VirtualGroundSetup *setup = &seat->virtual_ground->setup;
    if (ground->finished)
        return;
    g_clear_pointer(&seat->runner, runner_free);
    ground->life++;
    seat->deaths = death ? seat->deaths + 1 : 0;
    seat->runner = runner_new(&(RunnerSetup){.plan = setup->plan,
                                             .satellite = seat->satellite,
                                             .policy = setup->policy,
                                             .ports = {ground, frame, transmit, withdraw},
                                             .events = {emit, ground},
                                             .only_rows = setup->only_rows,
                                             .position = ground->position,
                                             .learnt = ground->learnt->str,
                                             .death = death,
                                             .deaths = seat->deaths},
                              seat->virtual_ground->now, NULL);
    g_assert_nonnull(seat->runner);
    post_to_runner(ground, 0, tell_of_links, (Bytes){0});
}

void virtual_ground_resume(VirtualGround *virtual_ground)
{
    g_queue_clear_full(&virtual_ground->unrecorded, g_free);
    g_clear_pointer(&virtual_ground->coordinator, coordinator_free);
    virtual_ground->coordinator = coordinator_new(virtual_ground->setup.plan, give, virtual_ground);
    for (size_t i = 0; i < virtual_ground->count; i++) {
        if (!virtual_ground->grounds[i].finished)
            coordinator_enter(virtual_ground->coordinator, (int)i, virtual_ground->grounds[i].position);
        start_runner(&virtual_ground->grounds[i], NULL);
    }
    for (size_t i = 0; i < virtual_ground->count; i++)
        coordinator_recall(virtual_ground->coordinator, (int)i, virtual_ground->grounds[i].position);
}

void virtual_ground_kill_worker(Seat *seat, const char *death)
{
    while (!g_queue_is_empty(&seat->virtual_ground->unrecorded))
        record_next(seat->virtual_ground);
    start_runner((Ground *)seat, death);
}

VirtualGround *virtual_ground_new(const VirtualGroundSetup *setup)
{
    const Campaign *campaign = plan_campaign(setup->plan);
    VirtualGround *virtual_ground = g_new(VirtualGround, 1);
    *virtual_ground = (VirtualGround){*setup, g_new(Ground, campaign->satellite_count), campaign->satellite_count,
                                      .items = g_sequence_new(NULL), .now = VIRTUAL_GROUND_START};
    for (size_t i = 0; i < virtual_ground->count; i++)
        virtual_ground->grounds[i] =
            (Ground){.seat = {.virtual_ground = virtual_ground, .satellite = &campaign->satellites[i]},
                     .framed = g_byte_array_sized_new(1),
                     .learnt = g_string_new(NULL)};
    virtual_ground_resume(virtual_ground);
    return virtual_ground;
}

static Item *next_item(const VirtualGround *virtual_ground)
{
    GSequenceIter *first = g_sequence_get_begin_iter(virtual_ground->items);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static Item *take_item(VirtualGround *virtual_ground, Nanos until)
{
    Item *item = next_item(virtual_ground);
    if (!item || item->at > until)
        return NULL;
    g_sequence_remove(g_sequence_get_begin_iter(virtual_ground->items));
    return item;
}

void virtual_ground_free(VirtualGround *virtual_ground)
{
    for (Ground *ground = virtual_ground->grounds; ground < virtual_ground->grounds + virtual_ground->count; ground++) {
        runner_free(ground->seat.runner);
        g_byte_array_unref(ground->framed);
        g_string_free(ground->learnt, TRUE);
        g_free(ground->position);
    }
    for (Item *item; (item = take_item(virtual_ground, NANOS_NEVER));)
        g_free(item);
    g_sequence_free(virtual_ground->items);
    g_queue_clear_full(&virtual_ground->unrecorded, g_free);
    coordinator_free(virtual_ground->coordinator);
    g_free(virtual_ground->grounds);
    g_free(virtual_ground);
}

Seat *virtual_ground_seat(VirtualGround *virtual_ground, size_t satellite)
{
    return &virtual_ground->grounds[satellite].seat;
}

Nanos virtual_ground_now(const VirtualGround *virtual_ground)
{
    return virtual_ground->now;
}

static void take_turn(VirtualGround *virtual_ground)
{
    while (!g_queue_is_empty(&virtual_ground->unrecorded) && virtual_ground->record_due <= virtual_ground->now)
        record_next(virtual_ground);
    for (Item *item; (item = take_item(virtual_ground, virtual_ground->now)); g_free(item))
        if (!item->life || item->life == item->ground->life)
            item->cue(&item->ground->seat, (Bytes){(const uint8_t *)item->data, item->size});
    for (Ground *ground = virtual_ground->grounds; ground < virtual_ground->grounds + virtual_ground->count; ground++)
        if (runner_deadline(ground->seat.runner) <= virtual_ground->now)
            runner_advance(ground->seat.runner, virtual_ground->now);
}

bool virtual_ground_run(VirtualGround *virtual_ground, Nanos until)
{
    for (int turns = 0; turns < MOST_TURNS_AT_ONE_TIME; turns++) {
        const Item *item = next_item(virtual_ground);
        Nanos next = MIN(item ? item->at : NANOS_NEVER,
                         virtual_ground->unrecorded.length ? virtual_ground->record_due : NANOS_NEVER);
        bool finished = true;
        for (const Ground *ground = virtual_ground->grounds; ground < virtual_ground->grounds + virtual_ground->count;
             ground++) {
            Nanos deadline = runner_deadline(ground->seat.runner);
            next = MIN(next, deadline);
            finished &= ground->finished;
        }
        if (finished)
            return true;
        if (next > virtual_ground->now) {
            virtual_ground->now = MAX(virtual_ground->now, MIN(next, VIRTUAL_GROUND_START + until));
            turns = 0;
        }
        if (next > VIRTUAL_GROUND_START + until)
            return false;
        take_turn(virtual_ground);
    }
    return false;
}
