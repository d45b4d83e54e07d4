#include "sim/simulator.h"

#include "link/clock.h"
#include "plugin/convert.h"
#include "sim/front_end.h"

#include <event2/event.h>

typedef struct Craft Craft;

/* One link of one satellite. A seat's port is NULL where the link has no such side. */
typedef struct {
    Craft *craft;
    bool replied;
    Seat commands, telemetry;
} Side;

struct Craft {
    Simulator *simulator;
    Model *model;
    struct event *timer;
    Side *sides;
    size_t side_count;
};

struct Simulator {
    SimulatorSettings settings;
    struct event_base *base;
    GHashTable *ports; /* by their endpoints' text */
    GPtrArray *crafts, *signals;
    GByteArray *plain; /* a command with its transforms undone */
    GError *failure;
};

static void schedule(Craft *craft)
{
    struct timeval span = clock_span(model_deadline(craft->model) - clock_now());
    evtimer_add(craft->timer, &span);
}

static void on_due(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    Craft *craft = context;
    model_advance(craft->model, clock_now());
    schedule(craft);
}

static void on_packet(void *context, uint32_t id, Bytes data)
{
    const Craft *craft = context;
    SatrunMessage message = {.kind = SATRUN_TELEMETRY, .id = id, .data = {data.data, data.size}};
    for (size_t i = 0; i < craft->side_count; i++)
        if (craft->sides[i].telemetry.port)
            port_send(craft->sides[i].telemetry, message);
}

static void on_hang_up(void *context, Nanos outage)
{
    const Craft *craft = context;
    for (const Side *side = craft->sides; side < craft->sides + craft->side_count; side++) {
        if (side->commands.port)
            port_hang_up(side->commands.port, outage);
        if (side->telemetry.port)
            port_hang_up(side->telemetry.port, outage);
    }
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

static uint32_t on_command(void *owner, const SatrunMessage *command)
{
    const Side *side = owner;
    Bytes data = undo_transforms(side->craft->simulator, command->id, (Bytes){command->data.data, command->data.size});
    Uplink uplink = {.id = command->id, .data = data, .sequence = command->sequence, .replied = side->replied};
    uint32_t refusal = model_command(side->craft->model, &uplink, clock_now());
    schedule(side->craft);
    return refusal;
}

static void on_failure(void *context, const GError *error)
{
    Simulator *simulator = context;
    if (!simulator->failure)
        simulator->failure = g_error_copy(error);
    event_base_loopbreak(simulator->base);
}

static bool resolve(const Simulator *simulator, const Endpoint *endpoint, ResolvedEndpoint *site, GError **error)
{
    if (!endpoint_resolve(site, endpoint, error))
        return false;
    return simulator->settings.any_address || endpoint_is_loopback(site) ||
           fail(error, "%s is not on loopback, so simulated data could reach real equipment; --any-address allows it",
                endpoint->text);
}

static Seat take_seat(Simulator *simulator, Input *input, const Link *link, const Endpoint *endpoint, Side *side)
{
    if (endpoint->transport == TRANSPORT_NONE)
        return (Seat){0};
    Port *port = g_hash_table_lookup(simulator->ports, endpoint->text);
    if (!port) {
        g_autoptr(GError) error = NULL;
        ResolvedEndpoint site;
        if (!resolve(simulator, endpoint, &site, &error)) {
            input_fault(input, link->place, "%s", error->message);
            return (Seat){0};
        }
        port = port_new(simulator->base, &site, (PortEvents){on_command, on_failure, simulator});
        g_hash_table_insert(simulator->ports, (char *)endpoint->text, port);
    }
    return port_add(port, link, side);
}

static void add_side(Craft *craft, Input *input, const Link *link, Side *side)
{
    const PluginTraits *traits = plugin_use_traits(link->adapter);
    if (!traits->has_front_end)
        input_fault(input, link->place, "adapter '%s' cannot play the front end, so it cannot be simulated",
                    plugin_use_name(link->adapter));
    side->craft = craft;
    side->replied = traits->replies;
    side->commands = take_seat(craft->simulator, input, link, &link->command, side);
    bool one_socket = g_strcmp0(link->command.text, link->telemetry.text) == 0;
    side->telemetry = one_socket ? side->commands : take_seat(craft->simulator, input, link, &link->telemetry, side);
    if (side->commands.port)
        port_reply_through(side->commands, side->telemetry);
}

static void add_craft(Simulator *simulator, Input *input, const Scenario *scenario, const Satellite *satellite,
                      Nanos now)
{
    Craft *craft = g_new(Craft, 1);
    ModelPorts ports = {craft, on_packet, on_hang_up};
    *craft = (Craft){.simulator = simulator,
                     .model = model_new(scenario, satellite, simulator->settings.model, ports, now),
                     .timer = evtimer_new(simulator->base, on_due, craft),
                     .sides = g_new0(Side, satellite->link_count),
                     .side_count = satellite->link_count};
    g_ptr_array_add(simulator->crafts, craft);
    for (size_t i = 0; i < satellite->link_count; i++)
        add_side(craft, input, &satellite->links[i], &craft->sides[i]);
    schedule(craft);
}

static void craft_free(void *pointer)
{
    Craft *craft = pointer;
    model_free(craft->model);
    event_free(craft->timer);
    g_free(craft->sides);
    g_free(craft);
}

static void open_ports(Simulator *simulator, Input *input, const Campaign *campaign)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, simulator->ports);
    for (void *port; g_hash_table_iter_next(&iterator, NULL, &port);) {
        g_autoptr(GError) error = NULL;
        if (!port_open(port, &error))
            input_fault(input, (Place){campaign->path, 0}, "%s", error->message);
    }
}

Simulator *simulator_open(Input *input, const Campaign *campaign, const Scenario *scenario, SimulatorSettings settings)
{
    socket_raise_limit();
    g_autoptr(Simulator) simulator = g_new(Simulator, 1);
    *simulator = (Simulator){.settings = settings,
                             .base = clock_new_loop(),
                             .ports = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)port_free),
                             .crafts = g_ptr_array_new_with_free_func(craft_free),
                             .signals = g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
                             .plain = g_byte_array_new()};
    size_t faults = input_fault_count(input);
    Nanos now = clock_now();
    for (size_t i = 0; i < campaign->satellite_count; i++)
        add_craft(simulator, input, scenario, &campaign->satellites[i], now);
    if (input_fault_count(input) == faults)
        open_ports(simulator, input, campaign);
    return input_fault_count(input) == faults ? g_steal_pointer(&simulator) : NULL;
}

void simulator_free(Simulator *simulator)
{
    g_hash_table_unref(simulator->ports);
    g_ptr_array_unref(simulator->crafts);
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
