#include "sim/simulator.h"

#include "link/clock.h"
#include "link/serial_port.h"
#include "plugin/adapter.h"
#include "plugin/convert.h"
#include "sim/front_end.h"

#include <event2/event.h>

typedef struct SimSatellite SimSatellite;

/* One link of one satellite. A slot's front end is NULL where the link has no such side. */
typedef struct {
    SimSatellite *simulated;
    const Link *link;
    bool replied;
    FrontEndSlot commands, telemetry;
} SimLink;

struct SimSatellite {
    Simulator *simulator;
    const Satellite *satellite;
    Model *model;
    struct event *timer;
    SimLink *links;
    size_t link_count;
};

struct Simulator {
    SimulatorSettings settings;
    struct event_base *base;
    GHashTable *front_ends; /* by their endpoints' text; a broadcast one's is followed by its command address */
    GPtrArray *satellites, *signals;
    GByteArray *plain; /* a command with its transforms undone */
    GError *failure;
};

static SimSatellite *satellite_at(const Simulator *simulator, const Satellite *satellite)
{
    return simulator->satellites->pdata[satellite->index];
}

static void schedule(SimSatellite *simulated)
{
    struct timeval span = clock_span(model_deadline(simulated->model) - clock_now());
    evtimer_add(simulated->timer, &span);
}

static void on_due(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    SimSatellite *simulated = context;
    model_advance(simulated->model, clock_now());
    schedule(simulated);
}

static void on_packet(void *context, const Packet *packet, Bytes data)
{
    const SimSatellite *simulated = context;
    SatrunMessage message = {.kind = SATRUN_TELEMETRY, .id = packet->id, .data = {data.data, data.size}};
    for (size_t i = 0; i < simulated->link_count; i++)
        if (simulated->links[i].telemetry.front_end && !simulated->links[i].link->asks &&
            links_include(packet->links, simulated->satellite->links[i].name))
            front_end_send(simulated->links[i].telemetry, message);
}

static void on_hang_up(void *context, Nanos outage)
{
    const SimSatellite *simulated = context;
    for (const SimLink *sim_link = simulated->links; sim_link < simulated->links + simulated->link_count; sim_link++) {
        if (sim_link->commands.front_end)
            front_end_hang_up(sim_link->commands.front_end, outage);
        if (sim_link->telemetry.front_end)
            front_end_hang_up(sim_link->telemetry.front_end, outage);
    }
}

static void on_rebooted(void *context)
{
    const SimSatellite *simulated = context;
    for (const SimLink *sim_link = simulated->links; sim_link < simulated->links + simulated->link_count; sim_link++) {
        plugin_use_restart_layers(sim_link->link->adapter);
        if (sim_link->telemetry.front_end)
            front_end_restart_counts(sim_link->telemetry);
    }
}

static bool is_off(void *owner, bool incoming)
{
    return (incoming ? model_is_rebooting : model_is_silent)(((const SimLink *)owner)->simulated->model, clock_now());
}

/* A procedure may transform some commands only, so data that the transforms cannot have made is taken as it is. */
static Bytes undo_transforms(Simulator *simulator, uint32_t id, Bytes data)
{
    const GPtrArray *transforms = simulator->settings.transforms;
    if (!transforms || transforms->len == 0)
        return data;
    GByteArray *plain = g_byte_array_append(g_byte_array_set_size(simulator->plain, 0), data.data, data.size);
    for (guint i = transforms->len; i-- > 0;)
        if (!plugin_untransform(transforms->pdata[i], id, plain, NULL))
            return data;
    return (Bytes){plain->data, plain->len};
}

static bool on_command(void *owner, SatrunMessage *message)
{
    const SimLink *sim_link = owner;
    SimSatellite *simulated = sim_link->simulated;
    const Link *link = sim_link->link;
    Bytes data = undo_transforms(simulated->simulator, message->id, (Bytes){message->data.data, message->data.size});
    const Command *query = link->asks ? commands_identify_data(simulated->satellite->commands, link->name, data) : NULL;
    Uplink uplink = {query ? query->id : message->id, data, message->sequence, sim_link->replied, link->name};
    Nanos now = clock_now();
    /* An adapter's own queries are no commands for the scenario. */
    message->refusal = link->asks && !query ? 0 : model_command(simulated->model, &uplink, now);
    Bytes answer = {0};
    bool answers = !link->asks || model_answer(simulated->model, query ? &uplink : NULL, now, &answer);
    message->data = (SatrunBytes){answer.data, answer.size};
    schedule(simulated);
    for (size_t i = 0; i < simulated->satellite->user_count; i++)
        schedule(satellite_at(simulated->simulator, simulated->satellite->users[i]));
    return answers;
}

static void on_failure(void *context, const GError *error)
{
    Simulator *simulator = context;
    if (!simulator->failure)
        simulator->failure = g_error_copy(error);
    event_base_loopbreak(simulator->base);
}

static bool is_no_real_port(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) ? serial_port_is_pseudo(path) : !g_str_has_prefix(path, "/dev/");
}

static bool resolve(const Simulator *simulator, const Endpoint *endpoint, ResolvedEndpoint *resolved, GError **error)
{
    if (!endpoint_resolve(resolved, endpoint, error))
        return false;
    if (endpoint->transport == TRANSPORT_SERIAL)
        return simulator->settings.any_address || is_no_real_port(endpoint->host) ||
               fail(error,
                    "%s may be a real port, so simulated data could reach real equipment; give a path such as "
                    "serial:///tmp/port, or --any-address",
                    endpoint->text);
    return simulator->settings.any_address || endpoint_is_loopback(resolved) ||
           fail(error, "%s is not on loopback, so simulated data could reach real equipment; --any-address allows it",
                endpoint->text);
}

static FrontEndSlot take_slot(Simulator *simulator, Input *input, const Link *link, const Endpoint *endpoint,
                              SimLink *sim_link)
{
    if (endpoint->transport == TRANSPORT_NONE)
        return (FrontEndSlot){0};
    /* Each command address broadcasts from a socket of its own, as real front ends do. */
    g_autofree char *sender = g_strjoin(" ", endpoint->text, link->command.text, NULL);
    FrontEnd *front_end = g_hash_table_lookup(simulator->front_ends, endpoint->text);
    front_end = front_end ? front_end : g_hash_table_lookup(simulator->front_ends, sender);
    if (!front_end) {
        g_autoptr(GError) error = NULL;
        ResolvedEndpoint resolved = {0};
        if (!resolve(simulator, endpoint, &resolved, &error)) {
            input_fault(input, link->place, "%s", error->message);
            return (FrontEndSlot){0};
        }
        if (resolved.one_to_many && endpoints_are_one_udp(&link->command, &link->telemetry))
            input_fault(input, link->place, "%s cannot be simulated as both command and telemetry; use two ports",
                        endpoint->text);
        front_end =
            front_end_new(simulator->base, &resolved, (FrontEndEvents){on_command, is_off, on_failure, simulator});
        g_hash_table_insert(simulator->front_ends,
                            g_strdup(resolved.one_to_many && link->command.text ? sender : endpoint->text), front_end);
    }
    return front_end_add(front_end, link, sim_link);
}

static void add_link(SimSatellite *simulated, Input *input, const Link *link, SimLink *sim_link)
{
    const PluginTraits *traits = plugin_use_traits(link->adapter);
    if (!traits->has_front_end)
        input_fault(input, link->place, "adapter '%s' cannot play the front end, so it cannot be simulated",
                    plugin_use_name(link->adapter));
    sim_link->simulated = simulated;
    sim_link->link = link;
    sim_link->replied = traits->replies;
    sim_link->commands = take_slot(simulated->simulator, input, link, &link->command, sim_link);
    bool one_socket = g_strcmp0(link->command.text, link->telemetry.text) == 0;
    sim_link->telemetry =
        one_socket ? sim_link->commands : take_slot(simulated->simulator, input, link, &link->telemetry, sim_link);
    if (sim_link->commands.front_end)
        front_end_reply_through(sim_link->commands, sim_link->telemetry);
}

static void add_satellite(Simulator *simulator, Input *input, const Scenario *scenario, const Satellite *satellite,
                          Nanos now)
{
    SimSatellite *simulated = g_new(SimSatellite, 1);
    ModelPorts ports = {simulated, on_packet, on_hang_up, on_rebooted};
    *simulated = (SimSatellite){.simulator = simulator,
                                .satellite = satellite,
                                .model = model_new(scenario, satellite, simulator->settings.model, ports, now),
                                .timer = evtimer_new(simulator->base, on_due, simulated),
                                .links = g_new0(SimLink, satellite_own_links(satellite)),
                                .link_count = satellite_own_links(satellite)};
    g_ptr_array_add(simulator->satellites, simulated);
    for (size_t i = 0; i < simulated->link_count; i++)
        add_link(simulated, input, &satellite->links[i], &simulated->links[i]);
    schedule(simulated);
}

static void satellite_free(void *pointer)
{
    SimSatellite *simulated = pointer;
    model_free(simulated->model);
    event_free(simulated->timer);
    g_free(simulated->links);
    g_free(simulated);
}

static void open_front_ends(Simulator *simulator, Input *input, const Campaign *campaign)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, simulator->front_ends);
    for (void *front_end; g_hash_table_iter_next(&iterator, NULL, &front_end);) {
        g_autoptr(GError) error = NULL;
        if (!front_end_open(front_end, &error))
            input_fault(input, (Place){campaign->path, 0}, "%s", error->message);
    }
}

Simulator *simulator_open(Input *input, const Campaign *campaign, const Scenario *scenario, SimulatorSettings settings)
{
    socket_raise_limit();
    g_autoptr(Simulator) simulator = g_new(Simulator, 1);
    *simulator = (Simulator){.settings = settings,
                             .base = clock_new_loop(),
                             .front_ends =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)front_end_free),
                             .satellites = g_ptr_array_new_with_free_func(satellite_free),
                             .signals = g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
                             .plain = g_byte_array_new()};
    size_t faults = input_fault_count(input);
    Nanos now = clock_now();
    for (size_t i = 0; i < campaign->satellite_count; i++)
        add_satellite(simulator, input, scenario, &campaign->satellites[i], now);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        for (size_t use = 0; use < campaign->satellites[i].equipment_count; use++)
            model_attach(satellite_at(simulator, &campaign->satellites[i])->model,
                         satellite_at(simulator, campaign->satellites[i].equipment[use].equipment)->model);
    if (input_fault_count(input) == faults)
        open_front_ends(simulator, input, campaign);
    return input_fault_count(input) == faults ? g_steal_pointer(&simulator) : NULL;
}

void simulator_free(Simulator *simulator)
{
    g_hash_table_unref(simulator->front_ends);
    g_ptr_array_unref(simulator->satellites);
    g_ptr_array_unref(simulator->signals);
    g_byte_array_unref(simulator->plain);
    event_base_free(simulator->base);
    g_clear_error(&simulator->failure);
    g_free(simulator);
}

static void on_signal(evutil_socket_t signal G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *base)
{
    event_base_loopbreak(base);
}

void simulator_stop_on(Simulator *simulator, int signal)
{
    struct event *event = evsignal_new(simulator->base, signal, on_signal, simulator->base);
    evsignal_add(event, NULL);
    g_ptr_array_add(simulator->signals, event);
}

bool simulator_run(Simulator *simulator, GError **error)
{
    event_base_dispatch(simulator->base);
    return !simulator->failure || fail(error, "%s", simulator->failure->message);
}
