#include "campaign/polls.h"

#include "input/text.h"

#define SHORTEST_PERIOD NANOS_PER_MILLI

static bool wants_change(const CriterionSpec *spec)
{
    static const char *const METHODS[] = {"inc", "dec", "inc_min", "dec_min", "changed", NULL};
    return cell_find_keyword((Cell){.text = spec->method}, METHODS) >= 0;
}

static bool leaves_unchanged(const Command *command, const Telemetry *telemetry, const char *parameter)
{
    static const char *const METHODS[] = {"unchanged", NULL};
    for (const CriterionSpec *spec = command->criteria; spec < command->criteria + command->criterion_count; spec++)
        if (cell_find_keyword((Cell){.text = spec->method}, METHODS) >= 0 &&
            telemetry_parameter(telemetry, spec->parameter) == telemetry_parameter(telemetry, parameter))
            return true;
    return false;
}

static bool is_harmless(Cell name, const Satellite *satellite, const Poll *poll)
{
    const Commands *commands = satellite->commands;
    const Command *command = poll->command;
    g_autoptr(GPtrArray) hazards = g_ptr_array_new();
    commands_find_hazards(commands, command->id, poll->data, hazards);
    if (command->hazardous || command->restarts)
        return cell_fault(name, "a poll goes out unasked, so it cannot be hazardous or restart anything");
    if (hazards->len)
        return cell_fault(name, "it spells out the hazardous command %s", ((const Command *)hazards->pdata[0])->name);
    for (size_t i = 0; i < command->criterion_count; i++)
        if (wants_change(&command->criteria[i]))
            return cell_fault(name, "its criteria say that it changes a value, and that change could pass for the "
                                    "proof of a step; poll a command that only reads");
    for (size_t i = 0; satellite->telemetry && i < commands->common_count; i++) {
        const CriterionSpec *common = &commands->common[i];
        if (wants_change(common) && !leaves_unchanged(command, satellite->telemetry, common->parameter))
            return cell_fault(name,
                              "the rows of * say that every command moves %s, so this poll could make a lost command "
                              "pass. If the poll does not move it, give it the criterion %s unchanged",
                              common->parameter, common->parameter);
    }
    return true;
}

const Poll *polls_find(const Link *link, uint32_t id)
{
    for (size_t i = 0; link->asks && i < link->poll_count; i++)
        if (link->polls[i].command->id == id)
            return &link->polls[i];
    return NULL;
}

bool poll_sends(const Poll *poll, Bytes data)
{
    return data.size == poll->data.size && (!data.size || memcmp(data.data, poll->data.data, data.size) == 0);
}

static bool read_poll(Cell name, Cell period, const Satellite *satellite, const Link *link, Poll *poll)
{
    const Command *command = poll->command = commands_resolve(satellite->commands, name);
    if (!cell_require(period) || !cell_seconds(period, &poll->period) || !command)
        return false;
    if (poll->period < SHORTEST_PERIOD)
        return cell_fault(period, "must be at least 0.001");
    if (command->alias || !links_include(command->links, link->name))
        return cell_fault(name, "this command is for another link");
    Encoded encoded;
    Cell no_arguments = {name.input, name.place, "poll", "", false};
    if (!arguments_encode(&command->arguments, command->name, command->data, no_arguments, NULL, &encoded))
        return false;
    poll->data = encoded.data;
    const Poll *other = polls_find(link, command->id);
    if (other && !poll_sends(other, poll->data))
        return cell_fault(name, "it has the command_id of the poll %s, so their answers would be mixed up",
                          other->command->name);
    return (!encoded.failure || cell_fault(name, "%s", encoded.failure)) && is_harmless(name, satellite, poll);
}

static void read_polls(Input *input, const Satellite *satellite, Link *link)
{
    const Node *map = link->poll_node;
    if (!node_expect(input, map, "poll", NODE_MAP))
        return;
    if (map->count > LINK_MAX_POLLS || link->command.transport == TRANSPORT_NONE) {
        input_fault(input, map->place, "poll: it needs a link with a command address, and at most %d commands",
                    LINK_MAX_POLLS);
        return;
    }
    Poll *polls = input_own(input, g_new(Poll, map->count + 1), g_free);
    link->polls = polls;
    link->poll_count = 0;
    for (size_t i = 0; i < map->count; i++) {
        g_autofree char *name = text_compose(map->keys[i]->text);
        link->poll_count +=
            read_poll((Cell){input, map->keys[i]->place, "poll", name, false},
                      node_cell(input, map, map->keys[i]->text), satellite, link, &polls[link->poll_count]);
    }
}

/* The simulator and `rejudge` know a query by its data alone. */
static void check_told_apart(Input *input, const Commands *commands, const Link *link, const Packet *packet)
{
    bool is_asked = false;
    for (size_t i = 0; i < commands->count; i++) {
        const Command *command = commands->items[i];
        if (command->id != packet->id || !links_include(command->links, link->name))
            continue;
        is_asked = true;
        const Command *first = commands_identify_data(commands, link->name, command->data);
        if (first && first->id != command->id && !command->arguments.count)
            input_fault(input, command->place, "command '%s': it sends the same as %s, so give both one command_id",
                        command->name, first->name);
    }
    if (!is_asked)
        input_warning(input, packet->place, "packet '%s': no command has its packet_id, so it never comes",
                      packet->name);
}

static void check_kind(Input *input, const Link *link, const Packet *packet)
{
    const Poll *poll = polls_find(link, packet->id);
    Nanos stale_after = packet->stale_after == STALE_AFTER_LINK ? link->stale_after : packet->stale_after;
    if (packet->kind == PACKET_HELD)
        input_fault(input, packet->place,
                    "packet '%s': an instrument tells of no change unasked, so it cannot be held; poll it, or give it "
                    "the kind answer",
                    packet->name);
    else if (packet->kind == PACKET_PERIODIC && !poll)
        input_warning(input, packet->place,
                      "packet '%s': link %s does not poll it, so it goes stale; poll it, or give it the kind answer",
                      packet->name, link->name);
    else if (packet->kind == PACKET_PERIODIC && poll->period >= stale_after)
        input_warning(input, packet->place,
                      "packet '%s': it goes stale between the polls of link %s; raise its stale_after_s", packet->name,
                      link->name);
}

static void check_instrument(Input *input, const Satellite *satellite, const Link *link)
{
    if (link->has_layers || !endpoint_is_stream(&link->command) ||
        g_strcmp0(link->command.text, link->telemetry.text) != 0)
        input_fault(
            input, link->place,
            "link '%s': adapter %s needs one tcp:// or serial:// address, as both command and telemetry, and no layers",
            link->name, plugin_use_name(link->adapter));
    for (size_t i = 0; !input_fault_count(input) && satellite->commands && satellite->telemetry &&
                       i < satellite->telemetry->packet_count;
         i++) {
        const Packet *packet = satellite->telemetry->packets[i];
        if (packet->alias || !links_include(packet->links, link->name))
            continue;
        check_kind(input, link, packet);
        check_told_apart(input, satellite->commands, link, packet);
    }
}

void polls_read(Input *input, const Satellite *satellite)
{
    for (Link *link = satellite->links; link < satellite->links + satellite_own_links(satellite); link++) {
        if (link->poll_node)
            read_polls(input, satellite, link);
        if (link->asks)
            check_instrument(input, satellite, link);
    }
}
