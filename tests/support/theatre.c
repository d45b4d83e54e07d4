#include "support/theatre.h"

#include "procedure/coordinator.h"
#include "record/event_pack.h"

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

struct Theatre {
    TheatreSetup setup;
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
    Theatre *theatre = ground->seat.theatre;
    Item *item = g_malloc(sizeof *item + data.size);
    *item = (Item){theatre->now + delay, theatre->serial++, ground, 0, cue, data.size};
    if (data.size)
        memcpy(item->data, data.data, data.size);
    g_sequence_insert_sorted(theatre->items, item, compare_items, NULL);
    return item;
}

void theatre_cue(Seat *seat, Nanos delay, Happening cue, Bytes data)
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
        runner_delivered(seat->runner, reply->link, reply->sequence, reply->delivery, NULL, seat->theatre->now);
}

void theatre_reply(Seat *seat, Nanos delay, int link, Delivery delivery)
{
    Reply reply = {link, seat->sequence, delivery};
    post_to_runner((Ground *)seat, delay, take_reply, BYTES_OF(reply));
}

void theatre_set_link(Seat *seat, int link, bool up, const char *why)
{
    seat->down[link] = !up;
    runner_link(seat->runner, link, up, why, seat->theatre->now);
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
    Theatre *theatre = ground->seat.theatre;
    if (ground->seat.down[link])
        return -1;
    theatre->setup.transmit(&ground->seat, link, ground->framed_id, (Bytes){ground->framed->data, ground->framed->len});
    return theatre->now;
}

static void withdraw(void *context, G_GNUC_UNUSED int link)
{
    Seat *seat = context;
    if (seat->theatre->setup.withdrawn)
        seat->theatre->setup.withdrawn(seat);
}

static void emit(void *context, const Event *event)
{
    Seat *seat = context;
    Theatre *theatre = seat->theatre;
    theatre->setup.emitted(seat, event);
    if (!event->position && !(event->kind == EVENT_NOTE && event->expected))
        return;
    if (g_queue_is_empty(&theatre->unrecorded))
        theatre->record_due = theatre->now + theatre->setup.record_delay;
    g_queue_push_tail(&theatre->unrecorded, event_copy(event));
}

static void answer_intent(Seat *seat, G_GNUC_UNUSED Bytes data)
{
    runner_committed(seat->runner, seat->record_failure);
}

static void record_next(Theatre *theatre)
{
    g_autofree Event *event = g_queue_pop_head(&theatre->unrecorded);
    Ground *ground = &theatre->grounds[event->satellite];
    theatre->record_due = theatre->now + theatre->setup.record_delay;
    if (!event->position) {
        g_string_append_printf(ground->learnt, "%s\n", event->expected);
        return;
    }
    g_free(ground->position);
    ground->position = g_strdup(event->position);
    ground->finished |= event->kind == EVENT_FINISHED;
    if (event->kind == EVENT_INTENT)
        post_to_runner(ground, theatre->setup.record_delay, answer_intent, (Bytes){0});
    if (theatre->setup.recorded)
        theatre->setup.recorded(&ground->seat, event);
    coordinator_event(theatre->coordinator, event);
}

static void take_order(Seat *seat, Bytes data)
{
    runner_order(seat->runner, (const Order *)data.data, seat->theatre->now);
}

static void give(void *context, const Order *order)
{
    Theatre *theatre = context;
    Order kept = *order;
    kept.reason = g_intern_string(order->reason);
    post_to_runner(&theatre->grounds[order->satellite], theatre->setup.record_delay, take_order, BYTES_OF(kept));
}

static void tell_of_links(Seat *seat, G_GNUC_UNUSED Bytes data)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++)
        theatre_set_link(seat, (int)link, !seat->down[link], NULL);
}

static void start_runner(Ground *ground, const char *death)
{
    Seat *seat = &ground->seat;
    const TheatreSetup *setup = &seat->theatre->setup;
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
                              seat->theatre->now, NULL);
    g_assert_nonnull(seat->runner);
    post_to_runner(ground, 0, tell_of_links, (Bytes){0});
}

void theatre_resume(Theatre *theatre)
{
    g_queue_clear_full(&theatre->unrecorded, g_free);
    g_clear_pointer(&theatre->coordinator, coordinator_free);
    theatre->coordinator = coordinator_new(theatre->setup.plan, give, theatre);
    for (size_t i = 0; i < theatre->count; i++) {
        if (!theatre->grounds[i].finished)
            coordinator_enter(theatre->coordinator, (int)i, theatre->grounds[i].position);
        start_runner(&theatre->grounds[i], NULL);
    }
    for (size_t i = 0; i < theatre->count; i++)
        coordinator_recall(theatre->coordinator, (int)i, theatre->grounds[i].position);
}

void theatre_kill_worker(Seat *seat, const char *death)
{
    while (!g_queue_is_empty(&seat->theatre->unrecorded))
        record_next(seat->theatre);
    start_runner((Ground *)seat, death);
}

Theatre *theatre_new(const TheatreSetup *setup)
{
    const Campaign *campaign = plan_campaign(setup->plan);
    Theatre *theatre = g_new(Theatre, 1);
    *theatre = (Theatre){*setup, g_new(Ground, campaign->satellite_count), campaign->satellite_count,
                         .items = g_sequence_new(NULL), .now = THEATRE_START};
    for (size_t i = 0; i < theatre->count; i++)
        theatre->grounds[i] = (Ground){.seat = {.theatre = theatre, .satellite = &campaign->satellites[i]},
                                       .framed = g_byte_array_sized_new(1),
                                       .learnt = g_string_new(NULL)};
    theatre_resume(theatre);
    return theatre;
}

static Item *next_item(const Theatre *theatre)
{
    GSequenceIter *first = g_sequence_get_begin_iter(theatre->items);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static Item *take_item(Theatre *theatre, Nanos until)
{
    Item *item = next_item(theatre);
    if (!item || item->at > until)
        return NULL;
    g_sequence_remove(g_sequence_get_begin_iter(theatre->items));
    return item;
}

void theatre_free(Theatre *theatre)
{
    for (Ground *ground = theatre->grounds; ground < theatre->grounds + theatre->count; ground++) {
        runner_free(ground->seat.runner);
        g_byte_array_unref(ground->framed);
        g_string_free(ground->learnt, TRUE);
        g_free(ground->position);
    }
    for (Item *item; (item = take_item(theatre, NANOS_NEVER));)
        g_free(item);
    g_sequence_free(theatre->items);
    g_queue_clear_full(&theatre->unrecorded, g_free);
    coordinator_free(theatre->coordinator);
    g_free(theatre->grounds);
    g_free(theatre);
}

Seat *theatre_seat(Theatre *theatre, size_t satellite)
{
    return &theatre->grounds[satellite].seat;
}

Nanos theatre_now(const Theatre *theatre)
{
    return theatre->now;
}

static void take_turn(Theatre *theatre)
{
    while (!g_queue_is_empty(&theatre->unrecorded) && theatre->record_due <= theatre->now)
        record_next(theatre);
    for (Item *item; (item = take_item(theatre, theatre->now)); g_free(item))
        if (!item->life || item->life == item->ground->life)
            item->cue(&item->ground->seat, (Bytes){(const uint8_t *)item->data, item->size});
    for (Ground *ground = theatre->grounds; ground < theatre->grounds + theatre->count; ground++)
        if (runner_deadline(ground->seat.runner) <= theatre->now)
            runner_advance(ground->seat.runner, theatre->now);
}

bool theatre_run(Theatre *theatre, Nanos until)
{
    for (int turns = 0; turns < MOST_TURNS_AT_ONE_TIME; turns++) {
        const Item *item = next_item(theatre);
        Nanos next = MIN(item ? item->at : NANOS_NEVER, theatre->unrecorded.length ? theatre->record_due : NANOS_NEVER);
        bool finished = true;
        for (const Ground *ground = theatre->grounds; ground < theatre->grounds + theatre->count; ground++) {
            Nanos deadline = runner_deadline(ground->seat.runner);
            next = MIN(next, deadline);
            finished &= ground->finished;
        }
        if (finished)
            return true;
        if (next > theatre->now) {
            theatre->now = MAX(theatre->now, MIN(next, THEATRE_START + until));
            turns = 0;
        }
        if (next > THEATRE_START + until)
            return false;
        take_turn(theatre);
    }
    return false;
}
