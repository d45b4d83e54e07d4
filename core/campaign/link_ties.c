#include "campaign/link_ties.h"

bool link_serves(const Link *link, const char *alias, LinkNames links, bool telemetry)
{
    return (telemetry ? link->telemetry : link->command).transport != TRANSPORT_NONE && link_alias(link) == alias &&
           links_include(links, link_own_name(link));
}

int satellite_link_for(const Satellite *satellite, const char *alias, LinkNames links, int preferred, bool telemetry)
{
    if (preferred >= 0 && link_serves(&satellite->links[preferred], alias, links, telemetry))
        return preferred;
    for (size_t i = 0; i < satellite->link_count; i++)
        if (link_serves(&satellite->links[i], alias, links, telemetry))
            return (int)i;
    return -1;
}

bool satellite_identify(const Satellite *satellite, int link, Bytes data, uint32_t *id)
{
    const Command *command = commands_identify_data(satellite->commands, satellite->links[link].name, data);
    if (command)
        *id = command->id;
    return command;
}

bool link_has_space_packets(const Link *link)
{
    const char *adapter = link->adapter ? plugin_use_name(link->adapter) : "";
    return g_str_equal(adapter, "ccsds") || g_str_equal(adapter, "cfs");
}

/* A command or a packet. */
typedef struct {
    const char *name;
    LinkNames links;
    Place place;
    bool is_packet;
} Tie;

typedef struct {
    Input *input;
    GHashTable *link_names; /* of all satellites; NULL if --only hides some */
    GHashTable *checked;    /* dictionaries whose names have been looked up there */
} Checker;

static void check_names(const Checker *checker, Tie tie)
{
    for (LinkNames name = tie.links; checker->link_names && name && *name; name++)
        if (!g_hash_table_contains(checker->link_names, *name))
            input_fault(checker->input, tie.place, "link '%s': the campaign has no such link%s", *name,
                        hint_among_keys(checker->input, *name, checker->link_names));
}

/* Finds two links of one side that have different adapters. */
static bool find_unlike(const Satellite *satellite, bool telemetry, const Link *found[2])
{
    found[0] = found[1] = NULL;
    for (const Link *link = satellite->links; link < satellite->links + satellite->link_count; link++) {
        if (!link->adapter || !link_serves(link, NULL, NULL, telemetry))
            continue;
        found[found[0] != NULL] = link;
        if (!g_str_equal(plugin_use_name(found[0]->adapter), plugin_use_name(link->adapter)))
            return true;
    }
    return false;
}

static Tie tie_at(const Satellite *satellite, bool telemetry, size_t index)
{
    const Packet *packet = telemetry ? satellite->telemetry->packets[index] : NULL;
    const Command *command = telemetry ? NULL : satellite->commands->items[index];
    return packet ? (Tie){packet->name, packet->links, packet->place, true}
                  : (Tie){command->name, command->links, command->place, false};
}

static void check_side(const Checker *checker, const Satellite *satellite, bool telemetry)
{
    const void *dictionary = telemetry ? (const void *)satellite->telemetry : satellite->commands;
    if (!dictionary)
        return;
    const Link *unlike[2];
    bool mixed = find_unlike(satellite, telemetry, unlike);
    bool is_new = g_hash_table_add(checker->checked, (void *)dictionary);
    size_t count = telemetry ? satellite->telemetry->packet_count : satellite->commands->count;
    for (size_t i = 0; (mixed || is_new) && i < count; i++) {
        if (telemetry && satellite->telemetry->packets[i]->alias)
            break;
        Tie tie = tie_at(satellite, telemetry, i);
        check_names(checker, tie);
        if (mixed && unlike[1] && !tie.links)
            input_fault(checker->input, tie.place,
                        "link: %s %s needs one, as links %s and %s have different adapters, and its id may mean "
                        "something else on one of them; write %s, %s or %s|%s",
                        tie.is_packet ? "packet" : "command", tie.name, unlike[0]->name, unlike[1]->name,
                        unlike[0]->name, unlike[1]->name, unlike[0]->name, unlike[1]->name);
    }
}

void link_ties_check(const Campaign *campaign)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    const Satellite *end = campaign->satellites + campaign->satellite_count;
    for (const Satellite *satellite = campaign->satellites; satellite < end; satellite++)
        for (size_t i = 0; i < satellite->link_count; i++)
            g_hash_table_add(names, (char *)satellite->links[i].name);
    bool has_all = campaign->satellite_count >= roster_size(campaign->roster);
    const Checker checker = {host_input(campaign->host), has_all ? names : NULL, checked};
    for (const Satellite *satellite = campaign->satellites; satellite < end; satellite++) {
        check_side(&checker, satellite, false);
        check_side(&checker, satellite, true);
    }
}
