#include "support/simulated_run.h"

#include "support/virtual_ground.h"

#include <string.h>

/* One satellite. */
typedef struct {
    SimulatedRun *simulated_run;
    Seat *seat;
    Model *model;
    Nanos wake; /* when the model is next looked at */
    GString *verdicts, *sent;
    size_t alarms;
} Player;

struct SimulatedRun {
    SimulatedRunSetup setup;
    Input *input;
    const Campaign *campaign;
    Plan *plan;
    VirtualGround *virtual_ground;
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
    virtual_ground_cue(player->seat, player->simulated_run->setup.latency, cue,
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
                  virtual_ground_now(seat->virtual_ground));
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
        virtual_ground_set_link(seat, (int)link, *up.data, "the front end hung up");
}

static void on_hang_up(void *context, Nanos outage)
{
    Player *player = context;
    virtual_ground_cue(player->seat, 0, set_links, BYTES_OF((uint8_t){false}));
    virtual_ground_cue(player->seat, outage, set_links, BYTES_OF((uint8_t){true}));
}

static void advance_model(Seat *seat, G_GNUC_UNUSED Bytes nothing)
{
    Player *player = seat->context;
    Nanos now = virtual_ground_now(seat->virtual_ground);
    model_advance(player->model, now);
    Nanos deadline = model_deadline(player->model);
    if (deadline == NANOS_NEVER || (now < player->wake && player->wake <= deadline))
        return;
    player->wake = MAX(deadline, now);
    virtual_ground_cue(seat, player->wake - now, advance_model, (Bytes){0});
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
    bool refused = model_command(player->model, &uplink, virtual_ground_now(seat->virtual_ground));
    if (uplink.replied && parcel->sequence == seat->sequence)
        virtual_ground_reply(seat, player->simulated_run->setup.latency, parcel->link,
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
        virtual_ground_reply(seat, 0, link, DELIVERY_SENT);
}

static const char *keep(const SimulatedRun *simulated_run, const char *text)
{
    return input_keep(simulated_run->input, text ? text : "");
}

static void on_event(Seat *seat, const Event *event)
{
    Player *player = seat->context;
    SimulatedRun *simulated_run = player->simulated_run;
    if (simulated_run->setup.events.emit)
        simulated_run->setup.events.emit(simulated_run->setup.events.context, event);
    if (event->kind == EVENT_ALARM && g_str_equal(event->status, "alarm"))
        player->alarms++;
    if (event->kind == EVENT_RESULT) {
        Outcome outcome = {event->satellite,
                           keep(simulated_run, event->step),
                           keep(simulated_run, event->command),
                           keep(simulated_run, event->text),
                           verdict_named(event->status),
                           event->at - VIRTUAL_GROUND_START};
        g_array_append_val(simulated_run->outcomes, outcome);
        add_word(player->verdicts, event->status);
    }
}

bool simulated_run_run(SimulatedRun *simulated_run, Nanos until)
{
    return virtual_ground_run(simulated_run->virtual_ground, until);
}

static void add_player(SimulatedRun *simulated_run, const Scenario *scenario, Seat *seat)
{
    Player *player = seat->context = g_new(Player, 1);
    ModelPorts ports = {player, on_packet, on_hang_up};
    *player =
        (Player){.simulated_run = simulated_run,
                 .seat = seat,
                 .model = model_new(scenario, seat->satellite, simulated_run->setup.model, ports, VIRTUAL_GROUND_START),
                 .verdicts = g_string_new(NULL),
                 .sent = g_string_new(NULL)};
    g_ptr_array_add(simulated_run->players, player);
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
static const Scenario *load(SimulatedRun *simulated_run)
{
    Input *input = simulated_run->input;
    simulated_run->campaign = campaign_load(input, simulated_run->setup.campaign, NULL);
    if (input_fault_count(input) > 0)
        return NULL;
    simulated_run->plan = plan_load(input, simulated_run->campaign, simulated_run->setup.procedure);
    Scenario *scenario = scenario_new(input, simulated_run->campaign);
    if (simulated_run->setup.scenario)
        scenario_load(scenario, simulated_run->setup.scenario);
    return input_fault_count(input) == 0 ? scenario : NULL;
}

SimulatedRun *simulated_run_new(const SimulatedRunSetup *setup)
{
    g_autoptr(SimulatedRun) simulated_run = g_new(SimulatedRun, 1);
    *simulated_run = (SimulatedRun){.setup = *setup,
                                    .input = input_new(),
                                    .players = g_ptr_array_new_with_free_func(player_free),
                                    .outcomes = g_array_new(false, false, sizeof(Outcome))};
    if (setup->model.period == 0)
        simulated_run->setup.model = MODEL_DEFAULTS;
    const Scenario *scenario = load(simulated_run);
    if (!scenario) {
        input_report(simulated_run->input);
        return NULL;
    }
    simulated_run->virtual_ground = virtual_ground_new(&(VirtualGroundSetup){
        simulated_run->plan, &simulated_run->setup.policy, .transmit = on_transmit, .emitted = on_event});
    for (size_t i = 0; i < simulated_run->campaign->satellite_count; i++)
        add_player(simulated_run, scenario, virtual_ground_seat(simulated_run->virtual_ground, i));
    return g_steal_pointer(&simulated_run);
}

void simulated_run_free(SimulatedRun *simulated_run)
{
    g_ptr_array_unref(simulated_run->players);
    g_array_unref(simulated_run->outcomes);
    g_clear_pointer(&simulated_run->virtual_ground, virtual_ground_free);
    g_clear_pointer(&simulated_run->plan, plan_free);
    input_free(simulated_run->input);
    g_free(simulated_run);
}

Nanos simulated_run_elapsed(const SimulatedRun *simulated_run)
{
    return virtual_ground_now(simulated_run->virtual_ground) - VIRTUAL_GROUND_START;
}

const GArray *simulated_run_outcomes(const SimulatedRun *simulated_run)
{
    return simulated_run->outcomes;
}

const Outcome *simulated_run_find(const SimulatedRun *simulated_run, int satellite, const char *step)
{
    for (guint i = 0; i < simulated_run->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(simulated_run->outcomes, Outcome, i);
        if (outcome->satellite == satellite && g_str_equal(outcome->step, step))
            return outcome;
    }
    return NULL;
}

const char *simulated_run_verdicts(const SimulatedRun *simulated_run, int satellite)
{
    return keep(simulated_run, ((const Player *)simulated_run->players->pdata[satellite])->verdicts->str);
}

const char *simulated_run_sent(const SimulatedRun *simulated_run, int satellite)
{
    return keep(simulated_run, ((const Player *)simulated_run->players->pdata[satellite])->sent->str);
}

size_t simulated_run_alarms(const SimulatedRun *simulated_run, int satellite)
{
    return ((const Player *)simulated_run->players->pdata[satellite])->alarms;
}
