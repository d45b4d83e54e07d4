#include "support/rehearsal.h"

#include "support/theatre.h"

#include <string.h>

/* One satellite. */
typedef struct {
    Rehearsal *rehearsal;
    Seat *seat;
    Model *model;
    Nanos wake; /* when the model is next looked at */
    GString *verdicts, *sent;
    size_t alarms;
} Player;

struct Rehearsal {
    RehearsalSetup setup;
    Input *input;
    const Campaign *campaign;
    Plan *plan;
    Theatre *theatre;
    GPtrArray *players;
    GArray *outcomes;
};

/* A packet or a command on its way. */
typedef struct {
    int link;
    uint32_t id;
    uint64_t sequence;
    size_t size;
    uint8_t data[];
} Parcel;

static void post(Player *player, Happening cue, int link, uint32_t id, Bytes data)
{
    g_autofree Parcel *parcel = g_malloc(sizeof *parcel + data.size);
    *parcel = (Parcel){link, id, player->seat->sequence, data.size};
    if (data.size)
        memcpy(parcel->data, data.data, data.size);
    theatre_cue(player->seat, player->rehearsal->setup.latency, cue,
                (Bytes){(const uint8_t *)parcel, sizeof *parcel + data.size});
}

static void add_word(GString *list, const char *word)
{
    g_string_append_printf(list, "%s%s", list->len ? " " : "", word);
}

static void take_packet(Seat *seat, Bytes bytes)
{
    const Parcel *parcel = (const Parcel *)bytes.data;
    runner_packet(seat->runner, parcel->link, parcel->id, (Bytes){parcel->data, parcel->size},
                  theatre_now(seat->theatre));
}

static void on_packet(void *context, uint32_t id, Bytes data)
{
    Player *player = context;
    const Satellite *satellite = player->seat->satellite;
    for (size_t link = 0; link < satellite->link_count; link++)
        if (satellite->links[link].telemetry.transport != TRANSPORT_NONE)
            post(player, take_packet, (int)link, id, data);
}

static void set_links(Seat *seat, Bytes up)
{
    for (size_t link = 0; link < seat->satellite->link_count; link++)
        theatre_set_link(seat, (int)link, *up.data, "the front end hung up");
}

static void on_hang_up(void *context, Nanos outage)
{
    Player *player = context;
    theatre_cue(player->seat, 0, set_links, BYTES_OF((uint8_t){false}));
    theatre_cue(player->seat, outage, set_links, BYTES_OF((uint8_t){true}));
}

static void advance_model(Seat *seat, G_GNUC_UNUSED Bytes nothing)
{
    Player *player = seat->context;
    Nanos now = theatre_now(seat->theatre);
    model_advance(player->model, now);
    Nanos deadline = model_deadline(player->model);
    if (deadline == NANOS_NEVER || (now < player->wake && player->wake <= deadline))
        return;
    player->wake = MAX(deadline, now);
    theatre_cue(seat, player->wake - now, advance_model, (Bytes){0});
}

static bool has_replies(const Seat *seat, int link)
{
    return plugin_use_traits(seat->satellite->links[link].adapter)->replies;
}

static void take_command(Seat *seat, Bytes bytes)
{
    Player *player = seat->context;
    const Parcel *parcel = (const Parcel *)bytes.data;
    Uplink uplink = {parcel->id, {parcel->data, parcel->size}, parcel->sequence, has_replies(seat, parcel->link)};
    bool refused = model_command(player->model, &uplink, theatre_now(seat->theatre));
    if (uplink.replied && parcel->sequence == seat->sequence)
        theatre_reply(seat, player->rehearsal->setup.latency, parcel->link,
                      refused ? DELIVERY_REFUSED : DELIVERY_ACCEPTED);
    advance_model(seat, (Bytes){0});
}

static void on_transmit(Seat *seat, int link, uint32_t id, Bytes data)
{
    Player *player = seat->context;
    const Command *command = commands_identify(seat->satellite->commands, id, data);
    add_word(player->sent, command ? command->name : "?");
    post(player, take_command, link, id, data);
    if (!has_replies(seat, link))
        theatre_reply(seat, 0, link, DELIVERY_SENT);
}

static const char *keep(const Rehearsal *rehearsal, const char *text)
{
    return input_keep(rehearsal->input, text ? text : "");
}

static void on_event(Seat *seat, const Event *event)
{
    Player *player = seat->context;
    Rehearsal *rehearsal = player->rehearsal;
    if (rehearsal->setup.events.emit)
        rehearsal->setup.events.emit(rehearsal->setup.events.context, event);
    if (event->kind == EVENT_ALARM && g_str_equal(event->status, "alarm"))
        player->alarms++;
    if (event->kind == EVENT_RESULT) {
        Outcome outcome = {event->satellite,
                           keep(rehearsal, event->step),
                           keep(rehearsal, event->command),
                           keep(rehearsal, event->text),
                           verdict_named(event->status),
                           event->at - THEATRE_START};
        g_array_append_val(rehearsal->outcomes, outcome);
        add_word(player->verdicts, event->status);
    }
}

bool rehearsal_run(Rehearsal *rehearsal, Nanos until)
{
    return theatre_run(rehearsal->theatre, until);
}

static void add_player(Rehearsal *rehearsal, const Scenario *scenario, Seat *seat)
{
    Player *player = seat->context = g_new(Player, 1);
    ModelPorts ports = {player, on_packet, on_hang_up};
    *player = (Player){.rehearsal = rehearsal,
                       .seat = seat,
                       .model = model_new(scenario, seat->satellite, rehearsal->setup.model, ports, THEATRE_START),
                       .verdicts = g_string_new(NULL),
                       .sent = g_string_new(NULL)};
    g_ptr_array_add(rehearsal->players, player);
    advance_model(seat, (Bytes){0});
}

static void player_free(void *pointer)
{
    Player *player = pointer;
    model_free(player->model);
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
                             .outcomes = g_array_new(false, false, sizeof(Outcome))};
    if (setup->model.period == 0)
        rehearsal->setup.model = MODEL_DEFAULTS;
    const Scenario *scenario = load(rehearsal);
    if (!scenario) {
        input_report(rehearsal->input);
        return NULL;
    }
    rehearsal->theatre = theatre_new(
        &(TheatreSetup){rehearsal->plan, &rehearsal->setup.policy, .transmit = on_transmit, .emitted = on_event});
    for (size_t i = 0; i < rehearsal->campaign->satellite_count; i++)
        add_player(rehearsal, scenario, theatre_seat(rehearsal->theatre, i));
    return g_steal_pointer(&rehearsal);
}

void rehearsal_free(Rehearsal *rehearsal)
{
    g_ptr_array_unref(rehearsal->players);
    g_array_unref(rehearsal->outcomes);
    g_clear_pointer(&rehearsal->theatre, theatre_free);
    g_clear_pointer(&rehearsal->plan, plan_free);
    input_free(rehearsal->input);
    g_free(rehearsal);
}

Nanos rehearsal_elapsed(const Rehearsal *rehearsal)
{
    return theatre_now(rehearsal->theatre) - THEATRE_START;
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
