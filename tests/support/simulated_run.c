#include "support/simulated_run.h"

#include "support/made_up_event.h"
#include "support/virtual_ground.h"

#include <string.h>

/* One satellite. */
typedef struct {
    SimulatedRun *run;
    VirtualWorker *worker;
    Model *model;
    Nanos wake; /* when the model is next looked at */
    GString *verdicts, *sent;
    size_t alarms;
} SimulatedSatellite;

struct SimulatedRun {
    SimulatedRunSetup setup;
    Input *input;
    const Campaign *campaign;
    Plan *plan;
    VirtualGround *ground;
    GPtrArray *satellites;
    GArray *outcomes;
};

/* A packet or a command on its way. */
typedef struct {
    int link;
    uint32_t id;
    uint64_t sequence;
    size_t size;
    uint8_t data[];
} Message;

static void send_later(SimulatedSatellite *simulated, VirtualCallback callback, int link, uint32_t id, Bytes data)
{
    g_autofree Message *message = g_malloc(sizeof *message + data.size);
    *message = (Message){link, id, simulated->worker->sequence, data.size};
    if (data.size)
        memcpy(message->data, data.data, data.size);
    virtual_ground_schedule(simulated->worker, simulated->run->setup.latency, callback,
                            (Bytes){(const uint8_t *)message, sizeof *message + data.size});
}

static void add_word(GString *list, const char *word)
{
    g_string_append_printf(list, "%s%s", list->len ? " " : "", word);
}

static void take_packet(VirtualWorker *worker, Bytes bytes)
{
    const Message *message = (const Message *)bytes.data;
    runner_packet(worker->runner, message->link, message->id, (Bytes){message->data, message->size},
                  virtual_ground_now(worker->ground));
}

static void on_packet(void *context, const Packet *packet, Bytes data)
{
    SimulatedSatellite *simulated = context;
    const Satellite *satellite = simulated->worker->satellite;
    for (size_t link = 0; link < satellite_own_links(satellite); link++)
        if (satellite->links[link].telemetry.transport != TRANSPORT_NONE &&
            links_include(packet->links, satellite->links[link].name))
            send_later(simulated, take_packet, (int)link, packet->id, data);
}

static void set_links(VirtualWorker *worker, Bytes up)
{
    for (size_t link = 0; link < satellite_own_links(worker->satellite); link++)
        virtual_ground_set_link(worker, (int)link, *up.data, "the front end hung up");
}

static void on_hang_up(void *context, Nanos outage)
{
    SimulatedSatellite *simulated = context;
    virtual_ground_schedule(simulated->worker, 0, set_links, BYTES_OF((uint8_t){false}));
    virtual_ground_schedule(simulated->worker, outage, set_links, BYTES_OF((uint8_t){true}));
}

static void advance_model(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    SimulatedSatellite *simulated = worker->context;
    Nanos now = virtual_ground_now(worker->ground);
    model_advance(simulated->model, now);
    Nanos deadline = model_deadline(simulated->model);
    if (deadline == NANOS_NEVER || (now < simulated->wake && simulated->wake <= deadline))
        return;
    simulated->wake = MAX(deadline, now);
    virtual_ground_schedule(worker, simulated->wake - now, advance_model, (Bytes){0});
}

static bool has_replies(const VirtualWorker *worker, int link)
{
    return plugin_use_traits(worker->satellite->links[link].adapter)->replies;
}

static void take_command(VirtualWorker *worker, Bytes bytes)
{
    SimulatedSatellite *simulated = worker->context;
    const Message *message = (const Message *)bytes.data;
    Uplink uplink = {
        message->id, {message->data, message->size}, message->sequence, has_replies(worker, message->link), NULL};
    bool refused = model_command(simulated->model, &uplink, virtual_ground_now(worker->ground));
    if (uplink.replied && message->sequence == worker->sequence)
        virtual_ground_reply(worker, simulated->run->setup.latency, message->link,
                             refused ? DELIVERY_REFUSED : DELIVERY_ACCEPTED);
    advance_model(worker, (Bytes){0});
    for (size_t i = 0; i < worker->satellite->user_count; i++)
        advance_model(virtual_ground_worker(worker->ground, worker->satellite->users[i]->index), (Bytes){0});
}

static void on_transmit(VirtualWorker *worker, int link, uint32_t id, Bytes data)
{
    SimulatedSatellite *simulated = worker->context;
    const Command *command = commands_identify_on(worker->satellite->commands, NULL, id, data);
    add_word(simulated->sent, command ? command->name : "?");
    send_later(simulated, take_command, link, id, data);
    if (!has_replies(worker, link))
        virtual_ground_reply(worker, 0, link, DELIVERY_SENT);
}

static const char *keep(const SimulatedRun *run, const char *text)
{
    return input_keep(run->input, text ? text : "");
}

static void on_event(VirtualWorker *worker, const Event *event)
{
    SimulatedSatellite *simulated = worker->context;
    SimulatedRun *run = simulated->run;
    if (run->setup.events.emit)
        run->setup.events.emit(run->setup.events.context, event);
    if (event->kind == EVENT_ALARM && event->alarm.level == LEVEL_ALARM)
        simulated->alarms++;
    if (event->kind == EVENT_RESULT) {
        Outcome outcome = {event->satellite,
                           keep(run, event->result.step.label),
                           keep(run, event->result.step.command),
                           words_of(event->result.reason),
                           event->result.verdict,
                           event->at - VIRTUAL_GROUND_START};
        g_array_append_val(run->outcomes, outcome);
        add_word(simulated->verdicts, VERDICT_NAMES[event->result.verdict]);
    }
}

bool simulated_run_run(SimulatedRun *run, Nanos until)
{
    return virtual_ground_run(run->ground, until);
}

static void add_satellite(SimulatedRun *run, const Scenario *scenario, VirtualWorker *worker)
{
    SimulatedSatellite *simulated = worker->context = g_new(SimulatedSatellite, 1);
    ModelPorts ports = {simulated, on_packet, on_hang_up, NULL};
    *simulated = (SimulatedSatellite){
        .run = run,
        .worker = worker,
        .model = model_new(scenario, worker->satellite, run->setup.model, ports, VIRTUAL_GROUND_START),
        .verdicts = g_string_new(NULL),
        .sent = g_string_new(NULL)};
    g_ptr_array_add(run->satellites, simulated);
}

static void start_satellite(SimulatedRun *run, const SimulatedSatellite *simulated)
{
    const Satellite *satellite = simulated->worker->satellite;
    for (size_t i = 0; i < satellite->equipment_count; i++)
        model_attach(simulated->model,
                     ((SimulatedSatellite *)run->satellites->pdata[satellite->equipment[i].equipment->index])->model);
    advance_model(simulated->worker, (Bytes){0});
}

static void satellite_free(void *pointer)
{
    SimulatedSatellite *simulated = pointer;
    model_free(simulated->model);
    g_string_free(simulated->verdicts, true);
    g_string_free(simulated->sent, true);
    g_free(simulated);
}

/* NULL after faults. */
static const Scenario *load(SimulatedRun *run)
{
    Input *input = run->input;
    run->campaign = campaign_load(input, run->setup.campaign, NULL);
    if (input_fault_count(input) > 0)
        return NULL;
    run->plan = plan_load(input, run->campaign, run->setup.procedure);
    Scenario *scenario = scenario_new(input, run->campaign);
    if (run->setup.scenario)
        scenario_load(scenario, run->setup.scenario);
    return input_fault_count(input) == 0 ? scenario : NULL;
}

SimulatedRun *simulated_run_new(const SimulatedRunSetup *setup)
{
    g_autoptr(SimulatedRun) run = g_new(SimulatedRun, 1);
    *run = (SimulatedRun){.setup = *setup,
                          .input = input_new(),
                          .satellites = g_ptr_array_new_with_free_func(satellite_free),
                          .outcomes = g_array_new(false, false, sizeof(Outcome))};
    if (setup->model.period == 0)
        run->setup.model = MODEL_DEFAULTS;
    const Scenario *scenario = load(run);
    if (!scenario) {
        input_report(run->input);
        return NULL;
    }
    run->ground = virtual_ground_new(&(VirtualGroundSetup){run->plan, &run->setup.policy, .transmit = on_transmit,
                                                           .emitted = on_event, .message_delay = setup->latency / 4});
    for (size_t i = 0; i < run->campaign->satellite_count; i++)
        add_satellite(run, scenario, virtual_ground_worker(run->ground, i));
    for (guint i = 0; i < run->satellites->len; i++)
        start_satellite(run, run->satellites->pdata[i]);
    return g_steal_pointer(&run);
}

void simulated_run_free(SimulatedRun *run)
{
    g_ptr_array_unref(run->satellites);
    g_array_unref(run->outcomes);
    g_clear_pointer(&run->ground, virtual_ground_free);
    g_clear_pointer(&run->plan, plan_free);
    input_free(run->input);
    g_free(run);
}

VirtualGround *simulated_run_ground(const SimulatedRun *run)
{
    return run->ground;
}

Nanos simulated_run_elapsed(const SimulatedRun *run)
{
    return virtual_ground_now(run->ground) - VIRTUAL_GROUND_START;
}

const GArray *simulated_run_outcomes(const SimulatedRun *run)
{
    return run->outcomes;
}

Outcome simulated_run_outcome(const SimulatedRun *run, int satellite, const char *step)
{
    for (guint i = 0; i < run->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(run->outcomes, Outcome, i);
        if (outcome->satellite == satellite && g_str_equal(outcome->step, step))
            return *outcome;
    }
    g_error("satellite %d has no outcome of step %s", satellite, step);
}

const char *simulated_run_verdicts(const SimulatedRun *run, int satellite)
{
    return keep(run, ((const SimulatedSatellite *)run->satellites->pdata[satellite])->verdicts->str);
}

const char *simulated_run_sent(const SimulatedRun *run, int satellite)
{
    return keep(run, ((const SimulatedSatellite *)run->satellites->pdata[satellite])->sent->str);
}

size_t simulated_run_alarms(const SimulatedRun *run, int satellite)
{
    return ((const SimulatedSatellite *)run->satellites->pdata[satellite])->alarms;
}
