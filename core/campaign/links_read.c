#include "campaign/links_read.h"

#include "campaign/loopback.h"
#include <string.h>

static const char *const LINK_KEYS[] = {"adapter", "command", "telemetry", "from", "stale_after_s",
                                        "lag_s",   "options", "layers",    "poll", NULL};

/* The host sees to links with equal addresses. One on every address would also hear, or lose, another's packets. */
static void check_listener(const LinkReader *reader, const Link *link)
{
    if (link->telemetry.transport != TRANSPORT_UDP || endpoints_are_one_udp(&link->command, &link->telemetry))
        return;
    const Link *first = g_hash_table_lookup(reader->listeners, GUINT_TO_POINTER(link->telemetry.port));
    if (!first)
        g_hash_table_insert(reader->listeners, GUINT_TO_POINTER(link->telemetry.port), (Link *)link);
    else if (!g_str_equal(first->telemetry.host, link->telemetry.host) &&
             (endpoint_is_every_address(&first->telemetry) || endpoint_is_every_address(&link->telemetry)))
        input_fault(reader->input, link->place,
                    "telemetry '%s': overlaps '%s' on line %u; write one address for both, or use another port",
                    link->telemetry.text, first->telemetry.text, first->place.line);
}

/* Equal addresses get one socket or port, which can be set up in only one way. */
static void check_settings(const LinkReader *reader, const Link *link, const Endpoint *endpoint)
{
    if (endpoint->transport == TRANSPORT_NONE)
        return;
    const Endpoint *first = g_hash_table_lookup(reader->addresses, endpoint->text);
    if (!first)
        g_hash_table_insert(reader->addresses, (char *)endpoint->text, (Endpoint *)endpoint);
    else if (g_strcmp0(first->interface, endpoint->interface) != 0)
        input_fault(reader->input, link->place,
                    "interface '%s': another link has %s with %s; give both the same, or use another port",
                    endpoint->interface ? endpoint->interface : "", endpoint->text,
                    first->interface ? first->interface : "none");
    else if (g_strcmp0(first->caller, endpoint->caller) != 0)
        input_fault(reader->input, link->place,
                    "link '%s': another link has %s with another 'from'; give both the same", link->name,
                    endpoint->text);
    else if (memcmp(&first->line, &endpoint->line, sizeof first->line) != 0)
        input_fault(reader->input, link->place,
                    "link '%s': %s is also written with another baud, parity, stop_bits or flow; give both the same",
                    link->name, endpoint->text);
}

/* Whoever connects gets the commands and gives the evidence, so not just any host of a network may. */
static void set_caller(Cell address, Cell from, const Link *link, Endpoint *endpoint)
{
    if (endpoint->transport != TRANSPORT_TCP_LISTEN)
        return;
    endpoint->caller = link->from;
    if (!cell_given(from) && !host_is_loopback(endpoint->host))
        cell_fault(address, "any host could connect here; give the link 'from', with the front end's IP address");
}

static void read_link(const LinkReader *reader, const Node *node, Link *link)
{
    Input *input = reader->input;
    link->stale_after = 10 * NANOS_PER_SECOND;
    link->lag = 2 * NANOS_PER_SECOND;
    if (!node_expect(input, node, link->name, NODE_MAP))
        return;
    node_check_keys(input, node, LINK_KEYS);
    cell_positive_seconds(node_cell(input, node, "stale_after_s"), &link->stale_after);
    cell_seconds(node_cell(input, node, "lag_s"), &link->lag);

    Cell command = node_cell(input, node, "command"), telemetry = node_cell(input, node, "telemetry");
    endpoint_read(command, false, &link->command);
    endpoint_read(telemetry, g_strcmp0(command.text, telemetry.text) != 0, &link->telemetry);
    if (!cell_given(command) && !cell_given(telemetry))
        input_fault(input, link->place, "link '%s': needs a command address, a telemetry address or both", link->name);
    Cell from = node_cell(input, node, "from");
    if (cell_given(from) && link->telemetry.transport != TRANSPORT_UDP &&
        link->telemetry.transport != TRANSPORT_TCP_LISTEN && link->command.transport != TRANSPORT_TCP_LISTEN)
        cell_fault(from, "is for a link with udp:// telemetry or a tcp-listen:// address");
    else if (cell_given(from))
        link->from = endpoint_read_sender(from);
    set_caller(command, from, link, &link->command);
    set_caller(telemetry, from, link, &link->telemetry);
    check_listener(reader, link);
    check_settings(reader, link, &link->command);
    check_settings(reader, link, &link->telemetry);

    link->has_layers = !node_is_null(node_get(node, "layers"));
    link->poll_node = node_is_null(node_get(node, "poll")) ? NULL : node_get(node, "poll");
    Cell adapter = node_cell(input, node, "adapter");
    const Node *options = node_get(node, "options");
    AdapterSetup setup = {node_is_null(options) ? NULL : options,
                          link->command.text,
                          link->telemetry.text,
                          link->stale_after,
                          link->lag,
                          node_get(node, "layers")};
    bool has_usable_options = !setup.options || node_expect(input, options, "options", NODE_MAP);
    if (cell_require(adapter) && has_usable_options && (link->command.text || link->telemetry.text))
        link->adapter = host_use_adapter(reader->host, link->place, adapter.text, setup);
}

void links_read(const LinkReader *reader, const Node *node, const Node *own, Satellite *satellite)
{
    const Node *links = node_get(node, "links"), *own_links = node_get(own, "links");
    if (!node_is_null(links) && !node_expect(reader->input, links, "links", NODE_MAP))
        return;
    satellite->links = input_own(reader->input, g_new0(Link, links ? links->count : 0), g_free);
    for (size_t i = 0; links && i < MIN(links->count, SATELLITE_MAX_LINKS); i++) {
        /* This is how a satellite goes without one of the default links. */
        if (node_is_null(links->items[i]))
            continue;
        Link *link = &satellite->links[satellite->link_count++];
        link->name = name_keep(reader->input, links->keys[i]->text);
        link->place = node_get(own_links, links->keys[i]->text) ? links->items[i]->place : satellite->place;
        read_link(reader, links->items[i], link);
    }
    if (satellite->link_count == 0 || links->count > SATELLITE_MAX_LINKS)
        input_fault(reader->input, satellite->place, "links: satellite '%s' needs from 1 to %d", satellite->id,
                    SATELLITE_MAX_LINKS);
}
