#include "rejudge/tape.h"

#include "link/capture.h"
#include "run/layout.h"

#include <string.h>

/* One adapter. */
typedef struct {
    Tape *tape;
    Adapter *adapter;
    GPtrArray *routes; /* by the adapter's numbers for satellites */
} Head;

/* A port that something can come in on. */
typedef struct {
    const Port *port;
    CaptureEnd end;
    Nanos newest;
    GPtrArray *readers; /* the routes whose telemetry it carries */
} Inlet;

/* An item that waits for those of other ports, which the worker may have read later although they came earlier. */
typedef struct {
    Nanos turn;
    uint64_t left; /* items after it in the file */
    const Inlet *inlet;
    CaptureItem item;
    uint8_t data[];
} Waiting;

struct Tape {
    TapeEvents events;
    Satellite *satellites; /* copies, with the recorded addresses */
    size_t satellite_count;
    Input *input;
    Layout *layout;
    Head *heads;       /* by group */
    Inlet *inlets;     /* by port */
    GHashTable *ports; /* a GPtrArray of inlets for each port number */
    CaptureReader *reader;
    GSequence *held;
    uint64_t count;
    Nanos disorder; /* the most by which an item's time is earlier than one before it */
    Nanos newest, now, end;
    GError *damage;
};

static size_t stint_of(const Tape *tape, const Route *route)
{
    return route->satellite - tape->satellites;
}

static void on_message(void *context, const SatrunMessage *message)
{
    const Head *head = context;
    const Route *route = head->routes->pdata[message->satellite];
    if (message->kind == SATRUN_TELEMETRY)
        head->tape->events.packet(head->tape->events.context, stint_of(head->tape, route), route->link, message);
}

static void tell_loss(const Tape *tape, const Route *route)
{
    tape->events.loss(tape->events.context, stint_of(tape, route), route->link, tape->now);
}

static void on_lost(void *context, uint32_t satellite)
{
    const Head *head = context;
    tell_loss(head->tape, head->routes->pdata[satellite]);
}

static void break_off(Tape *tape, GError *error)
{
    g_clear_error(&tape->damage);
    tape->damage = error;
    tape->end = MIN(tape->end, tape->now);
    g_clear_pointer(&tape->reader, capture_reader_free);
    g_sequence_remove_range(g_sequence_get_begin_iter(tape->held), g_sequence_get_end_iter(tape->held));
}

/* The campaign's addresses may have changed since, so only their transport is taken from it. */
static Endpoint recorded_endpoint(Input *input, Endpoint now, const char *address)
{
    const char *colon = address ? strrchr(address, ':') : NULL;
    if (!colon || now.transport == TRANSPORT_NONE)
        return (Endpoint){0};
    g_autofree char *host = g_strstrip(g_strdelimit(g_strndup(address, colon - address), "[]", ' '));
    return endpoint_make(input, now.transport, host, g_ascii_strtoull(colon + 1, NULL, 10));
}

static void lay_out(Tape *tape, const Reel *reel)
{
    tape->satellite_count = reel->stints->len;
    tape->satellites = g_new(Satellite, tape->satellite_count);
    for (size_t i = 0; i < tape->satellite_count; i++) {
        const Stint *stint = reel->stints->pdata[i];
        Satellite *copy = &tape->satellites[i];
        *copy = *stint->satellite;
        copy->links = input_own(tape->input, g_memdup2(copy->links, copy->link_count * sizeof(Link)), g_free);
        for (size_t l = 0; l < copy->link_count; l++) {
            Link *link = &copy->links[l];
            link->command = recorded_endpoint(tape->input, link->command, stint->addresses[2 * l]);
            link->telemetry = recorded_endpoint(tape->input, link->telemetry, stint->addresses[2 * l + 1]);
        }
    }
    tape->layout = layout_offline(tape->satellites, tape->satellite_count);
}

static void add_inlet(Tape *tape, size_t index)
{
    const Port *port = station_port(tape->layout->stations, index);
    tape->inlets[index] = (Inlet){port, capture_end(&port->site->addresses[0].any), .readers = g_ptr_array_new()};
    tape->heads[index] = (Head){tape, NULL, g_ptr_array_new()};
    void *number = GINT_TO_POINTER(port->site->endpoint.port);
    if (!g_hash_table_contains(tape->ports, number))
        g_hash_table_insert(tape->ports, number, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(tape->ports, number), &tape->inlets[index]);
}

static bool wire_up(Tape *tape, GError **error)
{
    const Station *station = tape->layout->stations;
    tape->heads = g_new(Head, station->ports->len);
    tape->inlets = g_new(Inlet, station->ports->len);
    for (size_t i = 0; i < station->ports->len; i++)
        add_inlet(tape, i);
    for (size_t i = 0; i < station->routes->len; i++) {
        const Route *route = station_route(station, i);
        int port = route_port(route);
        if (port != NO_PORT)
            g_ptr_array_add(tape->heads[station_port(station, port)->group].routes, (Route *)route);
        if (route->telemetry != NO_PORT)
            g_ptr_array_add(tape->inlets[route->telemetry].readers, (Route *)route);
    }
    static const AdapterEvents EVENTS = {.message = on_message, .lost = on_lost};
    for (size_t i = 0; i < station->ports->len; i++) {
        const Port *port = station_port(station, i);
        Head *head = &tape->heads[port->group];
        if (!head->adapter && !(head->adapter = station_open_adapter(station, port->group, &EVENTS, head, error)))
            return false;
        if (port->role != PORT_CONNECTS && !adapter_connected(head->adapter, port->channel, true, tape->now, error))
            return false;
    }
    return true;
}

/* Reads the file once, for what must be known before it is played. */
static void survey(Tape *tape, const char *path)
{
    g_autoptr(CaptureReader) reader = capture_open(path, &tape->damage);
    if (!reader)
        return;
    for (CaptureItem item; !capture_is_raw(reader) && capture_next(reader, &item, &tape->damage);) {
        if (item.after_gap) {
            fail(&tape->damage, "%s lacks a part of a TCP stream", path);
            break;
        }
        tape->end = MAX(tape->end, item.time);
        tape->disorder = MAX(tape->disorder, tape->end - item.time);
        tape->count++;
    }
    tape->reader = capture_open(path, NULL);
}

Tape *tape_open(const char *folder, const Reel *reel, TapeEvents events)
{
    Tape *tape = g_new(Tape, 1);
    *tape = (Tape){.events = events,
                   .input = input_new(),
                   .ports = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                   .held = g_sequence_new(g_free),
                   .now = ((const Stint *)reel->stints->pdata[0])->start};
    if (reel->file) {
        g_autofree char *name = g_path_get_basename(reel->file), *path = g_build_filename(folder, name, NULL);
        survey(tape, path);
    }
    lay_out(tape, reel);
    GError *error = NULL;
    if (!wire_up(tape, &error))
        break_off(tape, error);
    return tape;
}

void tape_free(Tape *tape)
{
    for (size_t i = 0; i < tape->layout->port_count; i++) {
        g_clear_pointer(&tape->heads[i].adapter, adapter_free);
        g_ptr_array_unref(tape->heads[i].routes);
        g_ptr_array_unref(tape->inlets[i].readers);
    }
    g_clear_pointer(&tape->reader, capture_reader_free);
    g_clear_error(&tape->damage);
    g_sequence_free(tape->held);
    g_hash_table_unref(tape->ports);
    layout_free(tape->layout);
    input_free(tape->input);
    g_free(tape->satellites);
    g_free(tape->heads);
    g_free(tape->inlets);
    g_free(tape);
}

/* A host with several addresses may have been reached by another than the first, so the port alone can do. */
static Inlet *find_inlet(const Tape *tape, PortRole role, CaptureEnd end)
{
    const GPtrArray *inlets = g_hash_table_lookup(tape->ports, GINT_TO_POINTER(end.port));
    Inlet *only = NULL;
    size_t count = 0;
    for (guint i = 0; inlets && i < inlets->len; i++) {
        Inlet *inlet = inlets->pdata[i];
        if (inlet->port->role != role)
            continue;
        if (memcmp(inlet->end.address, end.address, sizeof end.address) == 0)
            return inlet;
        only = inlet;
        count++;
    }
    return count == 1 ? only : NULL;
}

static Inlet *inlet_for(const Tape *tape, const CaptureItem *item)
{
    if (item->kind != CAPTURE_DATAGRAM)
        return find_inlet(tape, PORT_CONNECTS, item->kind == CAPTURE_STREAM ? item->from : item->to);
    /* A socket that only sends has no port yet when the worker notes its address. */
    bool is_command = item->from.port == 0 && item->data.size > 0;
    return is_command ? NULL : find_inlet(tape, PORT_LISTENS, item->to);
}

static int compare_turns(const void *one, const void *other, G_GNUC_UNUSED void *context)
{
    const Waiting *a = one, *b = other;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return a->left > b->left ? -1 : 1;
}

static void read_item(Tape *tape)
{
    CaptureItem item;
    if (!tape->count || !capture_next(tape->reader, &item, NULL)) {
        g_clear_pointer(&tape->reader, capture_reader_free);
        return;
    }
    tape->count--;
    tape->newest = MAX(tape->newest, item.time);
    Inlet *inlet = inlet_for(tape, &item);
    if (!inlet)
        return;
    inlet->newest = MAX(inlet->newest, item.time);
    Waiting *held = g_malloc(sizeof *held + item.data.size);
    *held = (Waiting){inlet->newest, tape->count, inlet, item};
    held->item.data.data = item.data.size ? memcpy(held->data, item.data.data, item.data.size) : held->data;
    g_sequence_insert_sorted(tape->held, held, compare_turns, NULL);
}

static bool play_item(Tape *tape, const Inlet *inlet, const CaptureItem *item, GError **error)
{
    const Port *port = inlet->port;
    Adapter *adapter = tape->heads[port->group].adapter;
    tape->now = item->time;
    if (adapter_next_tick(adapter) <= item->time && !adapter_tick(adapter, item->time, error))
        return false;
    if (item->kind == CAPTURE_OPENED || item->kind == CAPTURE_CLOSED)
        return adapter_connected(adapter, port->channel, item->kind == CAPTURE_OPENED, item->time, error);
    if (item->data.size)
        return adapter_receive(adapter, port->channel, item->kind == CAPTURE_DATAGRAM, item->data, item->time, error);
    /* The mark of a hole. */
    for (guint i = 0; i < inlet->readers->len; i++)
        tell_loss(tape, inlet->readers->pdata[i]);
    return true;
}

void tape_play(Tape *tape, Nanos until)
{
    for (;;) {
        GSequenceIter *first = g_sequence_get_begin_iter(tape->held);
        const Waiting *held = g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
        Nanos next = held ? MIN(held->turn, until) : until;
        GError *error = NULL;
        if (tape->reader && tape->newest - tape->disorder < next)
            read_item(tape);
        else if (next == until)
            return;
        else if (play_item(tape, held->inlet, &held->item, &error))
            g_sequence_remove(first);
        else
            break_off(tape, error);
    }
}

Nanos tape_end(const Tape *tape)
{
    return tape->end;
}

const char *tape_damage(const Tape *tape)
{
    return tape->damage ? tape->damage->message : NULL;
}
