#include "support/rehearsal.h"

#include "procedure/coordinator.h"

#include <string.h>

/* Like the run's real clock, this one is far from 0. */
#define START (INT64_C(1800000000) * NANOS_PER_SECOND)

typedef enum {
    ITEM_PACKET,
    ITEM_COMMAND,
    ITEM_REPLY,
    ITEM_COMMITTED,
    ITEM_ORDER,
    ITEM_LINK_DOWN,
    ITEM_LINK_UP
} ItemKind;

typedef struct Player Player;

/* Something on its way. Its data follows it in memory. */
typedef struct {
    Nanos at;
    ItemKind kind;
    Player *player;
    int link;
    uint32_t id;
    uint64_t sequence;
    Delivery delivery;
    Order order;
    Bytes data;
    uint64_t serial;
} Item;

/* One satellite, with its ground side. */
struct Player {
    Rehearsal *rehearsal;
    const Satellite *satellite;
    Model *model;
    RunnerSetup setup;
    Runner *runner;
    bool connected;
    uint32_t framed_id;
    GByteArray *framed;
    uint64_t sequence;
    GString *verdicts, *sent;
    size_t alarms;
};

struct Rehearsal {
    RehearsalSetup setup;
    Input *input;
    const Campaign *campaign;
    Plan *plan;
    Coordinator *coordinator;
    GPtrArray *players;
    GSequence *queue;
    GArray *outcomes;
    uint64_t serial;
    Nanos now;
};

static int compare_items(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const Item *a = left, *b = right;
    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return a->serial < b->serial ? -1 : 1;
}

static void post(Player *player, Nanos delay, Item item)
{
    Rehearsal *rehearsal = player->rehearsal;
    Item *copy = g_malloc(sizeof item + item.data.size);
    *copy = item;
    copy->at = rehearsal->now + delay;
    copy->player = player;
    copy->serial = rehearsal->serial++;
    copy->data.data = (const uint8_t *)(copy + 1);
    if (item.data.size > 0)
        memcpy(copy + 1, item.data.data, item.data.size);
    g_sequence_insert_sorted(rehearsal->queue, copy, compare_items, NULL);
}

static void add_word(GString *list, const char *word)
{
    g_string_append_printf(list, "%s%s", list->len ? " " : "", word);
}

static void on_packet(void *context, uint32_t id, Bytes data)
{
    Player *player = context;
    const RehearsalSetup *setup = &player->rehearsal->setup;
    for (size_t link = 0; link < player->satellite->link_count; link++) {
        if (player->satellite->links[link].telemetry.transport == TRANSPORT_NONE)
            continue;
        Nanos delays[REHEARSAL_MOST_COPIES] = {setup->latency};
        size_t copies = setup->carry ? setup->carry(setup->events.context, player->satellite->index, delays) : 1;
        for (size_t i = 0; i < copies; i++)
            post(player, delays[i], (Item){.kind = ITEM_PACKET, .link = link, .id = id, .data = data});
    }
}

static void on_hang_up(void *context, Nanos outage)
{
    post(context, 0, (Item){.kind = ITEM_LINK_DOWN});
    post(context, outage, (Item){.kind = ITEM_LINK_UP});
}

static bool on_frame(void *context, int link G_GNUC_UNUSED, uint32_t id, Bytes data, Framed *framed,
                     GError **error G_GNUC_UNUSED)
{
    Player *player = context;
    player->framed_id = id;
    g_byte_array_append(g_byte_array_set_size(player->framed, 0), data.data, data.size);
    *framed = (Framed){{player->framed->data, player->framed->len}, ++player->sequence};
    return true;
}

static bool has_replies(const Player *player, int link)
{
    return plugin_use_traits(player->satellite->links[link].adapter)->replies;
}

static Nanos on_transmit(void *context, int link)
{
    Player *player = context;
    if (!player->connected)
        return -1;
    Item item = {.kind = ITEM_COMMAND,
                 .link = link,
                 .id = player->framed_id,
                 .sequence = player->sequence,
                 .data = {player->framed->data, player->framed->len}};
    const Command *command = commands_identify(player->satellite->commands, item.id, item.data);
    add_word(player->sent, command ? command->name : "?");
    post(player, player->rehearsal->setup.latency, item);
    if (!has_replies(player, link))
        post(player, 0, (Item){.kind = ITEM_REPLY, .link = link, .sequence = item.sequence, .delivery = DELIVERY_SENT});
    return player->rehearsal->now;
}

/* A command leaves whole and at once, so there is never a part to hold back. */
static void on_withdraw(void *context G_GNUC_UNUSED, int link G_GNUC_UNUSED)
{
}

static const char *keep(const Rehearsal *rehearsal, const char *text)
{
    return input_keep(rehearsal->input, text ? text : "");
}

static void on_event(void *context, const Event *event)
{
    Player *player = context;
    Rehearsal *rehearsal = player->rehearsal;
    if (event->kind == EVENT_INTENT)
        post(player, 0, (Item){.kind = ITEM_COMMITTED});
    if (event->kind == EVENT_ALARM && g_str_equal(event->status, "alarm"))
        player->alarms++;
    if (event->kind == EVENT_RESULT) {
        Outcome outcome = {event->satellite,
                           keep(rehearsal, event->step),
                           keep(rehearsal, event->command),
                           keep(rehearsal, event->text),
                           verdict_named(event->status),
                           event->at - START};
        g_array_append_val(rehearsal->outcomes, outcome);
        add_word(player->verdicts, event->status);
    }
    if (rehearsal->setup.events.emit)
        rehearsal->setup.events.emit(rehearsal->setup.events.context, event);
    coordinator_event(rehearsal->coordinator, event);
}

void rehearsal_order(Rehearsal *rehearsal, Order order)
{
    const char **texts[] = {&order.subject, &order.user, &order.reason};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            *texts[i] = keep(rehearsal, *texts[i]);
    for (guint i = 0; i < rehearsal->players->len; i++)
        if (order.satellite == NO_SATELLITE || order.satellite == (int)i)
            post(rehearsal->players->pdata[i], 0, (Item){.kind = ITEM_ORDER, .order = order});
}

static void on_order(void *context, const Order *order)
{
    rehearsal_order(context, *order);
}

static void take_command(const Item *item)
{
    Player *player = item->player;
    Uplink uplink = {item->id, item->data, item->sequence, has_replies(player, item->link)};
    Delivery delivery = model_command(player->model, &uplink, item->at) ? DELIVERY_REFUSED : DELIVERY_ACCEPTED;
    if (uplink.replied)
        post(player, player->rehearsal->setup.latency,
             (Item){.kind = ITEM_REPLY, .link = item->link, .sequence = item->sequence, .delivery = delivery});
}

static void deliver(const Item *item)
{
    Player *player = item->player;
    switch (item->kind) {
    case ITEM_PACKET:
        runner_packet(player->runner, item->link, item->id, item->data, item->at);
        break;
    case ITEM_COMMAND:
        take_command(item);
        break;
    case ITEM_REPLY:
        if (player->connected)
            runner_delivered(player->runner, item->link, item->sequence, item->delivery, NULL, item->at);
        break;
    case ITEM_COMMITTED:
        runner_committed(player->runner, NULL);
        break;
    case ITEM_ORDER:
        runner_order(player->runner, &item->order, item->at);
        break;
    default:
        player->connected = item->kind == ITEM_LINK_UP;
        for (size_t link = 0; link < player->satellite->link_count; link++)
            runner_link(player->runner, link, player->connected, "the front end hung up", item->at);
    }
}

static Nanos next_arrival(const Rehearsal *rehearsal)
{
    GSequenceIter *first = g_sequence_get_begin_iter(rehearsal->queue);
    return g_sequence_iter_is_end(first) ? NANOS_NEVER : ((const Item *)g_sequence_get(first))->at;
}

static void take_turn(Rehearsal *rehearsal)
{
    while (next_arrival(rehearsal) <= rehearsal->now) {
        GSequenceIter *first = g_sequence_get_begin_iter(rehearsal->queue);
        g_autofree Item *item = g_sequence_get(first);
        g_sequence_remove(first);
        if (!runner_finished(item->player->runner))
            deliver(item);
    }
    for (guint i = 0; i < rehearsal->players->len; i++) {
        Player *player = rehearsal->players->pdata[i];
        if (runner_finished(player->runner))
            continue;
        if (runner_deadline(player->runner) <= rehearsal->now)
            runner_advance(player->runner, rehearsal->now);
        model_advance(player->model, rehearsal->now);
    }
}

bool rehearsal_run(Rehearsal *rehearsal, Nanos until)
{
    while (true) {
        Nanos next = next_arrival(rehearsal);
        bool finished = true;
        for (guint i = 0; i < rehearsal->players->len; i++) {
            const Player *player = rehearsal->players->pdata[i];
            if (runner_finished(player->runner))
                continue;
            finished = false;
            next = MIN(next, MIN(runner_deadline(player->runner), model_deadline(player->model)));
        }
        if (finished)
            return true;
        rehearsal->now = MAX(rehearsal->now, MIN(next, START + until));
        if (next > START + until)
            return false;
        take_turn(rehearsal);
    }
}

static void add_player(Rehearsal *rehearsal, const Scenario *scenario, const Satellite *satellite)
{
    Player *player = g_new(Player, 1);
    ModelPorts ports = {player, on_packet, on_hang_up};
    *player = (Player){.rehearsal = rehearsal,
                       .satellite = satellite,
                       .model = model_new(scenario, satellite, rehearsal->setup.model, ports, START),
                       .setup = {.plan = rehearsal->plan,
                                 .satellite = satellite,
                                 .policy = &rehearsal->setup.policy,
                                 .ports = {player, on_frame, on_transmit, on_withdraw},
                                 .events = {on_event, player}},
                       .framed = g_byte_array_sized_new(1),
                       .verdicts = g_string_new(NULL),
                       .sent = g_string_new(NULL)};
    g_ptr_array_add(rehearsal->players, player);
    player->runner = runner_new(&player->setup, START, NULL);
    post(player, 0, (Item){.kind = ITEM_LINK_UP});
}

static void player_free(void *pointer)
{
    Player *player = pointer;
    runner_free(player->runner);
    model_free(player->model);
    g_byte_array_unref(player->framed);
    g_string_free(player->verdicts, true);
    g_string_free(player->sent, true);
    g_free(player);
}

/* NULL after faults. */
static const Scenario *load(Rehearsal *rehearsal)
{
    Input *input = rehearsal->input;
    rehearsal->campaign = campaign_load(input, rehearsal->setup.campaign, NULL);
    if (input_fault_count(input) > 0)
        return NULL;
    rehearsal->plan = plan_load(input, rehearsal->campaign, rehearsal->setup.procedure);
    Scenario *scenario = scenario_new(input, rehearsal->campaign);
    if (rehearsal->setup.scenario)
        scenario_load(scenario, rehearsal->setup.scenario);
    return input_fault_count(input) == 0 ? scenario : NULL;
}

Rehearsal *rehearsal_new(const RehearsalSetup *setup)
{
    g_autoptr(Rehearsal) rehearsal = g_new(Rehearsal, 1);
    *rehearsal = (Rehearsal){.setup = *setup,
                             .input = input_new(),
                             .players = g_ptr_array_new_with_free_func(player_free),
                             .queue = g_sequence_new(NULL),
                             .outcomes = g_array_new(false, false, sizeof(Outcome)),
                             .now = START};
    if (setup->model.period == 0)
        rehearsal->setup.model = MODEL_DEFAULTS;
    const Scenario *scenario = load(rehearsal);
    if (!scenario) {
        input_report(rehearsal->input);
        return NULL;
    }
    rehearsal->coordinator = coordinator_new(rehearsal->plan, on_order, rehearsal);
    for (size_t i = 0; i < rehearsal->campaign->satellite_count; i++)
        coordinator_enter(rehearsal->coordinator, i, NULL);
    for (size_t i = 0; i < rehearsal->campaign->satellite_count; i++)
        add_player(rehearsal, scenario, &rehearsal->campaign->satellites[i]);
    return g_steal_pointer(&rehearsal);
}

static void free_item(void *item, void *unused G_GNUC_UNUSED)
{
    g_free(item);
}

void rehearsal_free(Rehearsal *rehearsal)
{
    g_ptr_array_unref(rehearsal->players);
    g_sequence_foreach(rehearsal->queue, free_item, NULL);
    g_sequence_free(rehearsal->queue);
    g_array_unref(rehearsal->outcomes);
    g_clear_pointer(&rehearsal->coordinator, coordinator_free);
    g_clear_pointer(&rehearsal->plan, plan_free);
    input_free(rehearsal->input);
    g_free(rehearsal);
}

Nanos rehearsal_elapsed(const Rehearsal *rehearsal)
{
    return rehearsal->now - START;
}

const GArray *rehearsal_outcomes(const Rehearsal *rehearsal)
{
    return rehearsal->outcomes;
}

const Outcome *rehearsal_find(const Rehearsal *rehearsal, int satellite, const char *step)
{
    for (guint i = 0; i < rehearsal->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(rehearsal->outcomes, Outcome, i);
        if (outcome->satellite == satellite && g_str_equal(outcome->step, step))
            return outcome;
    }
    return NULL;
}

const char *rehearsal_verdicts(const Rehearsal *rehearsal, int satellite)
{
    return keep(rehearsal, ((const Player *)rehearsal->players->pdata[satellite])->verdicts->str);
}

const char *rehearsal_sent(const Rehearsal *rehearsal, int satellite)
{
    return keep(rehearsal, ((const Player *)rehearsal->players->pdata[satellite])->sent->str);
}

size_t rehearsal_alarms(const Rehearsal *rehearsal, int satellite)
{
    return ((const Player *)rehearsal->players->pdata[satellite])->alarms;
}
