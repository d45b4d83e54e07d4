#include "decode/campaign_link.h"

#include "capture/parts.h"

static const Link *choose_link(Input *input, const Satellite *satellite, const char *name)
{
    int index = name ? satellite_find_link(satellite, name) : 0;
    if (index < 0 || (size_t)index >= satellite_own_links(satellite)) {
        input_fault(input, satellite->place, "%s has no link '%s' of its own", satellite->id, name ? name : "");
        return NULL;
    }
    for (size_t i = 0; !name && i < satellite_own_links(satellite); i++)
        if (satellite->links[i].telemetry.text)
            return &satellite->links[i];
    return &satellite->links[index];
}

static GHashTable *other_ports(const Campaign *campaign, const Link *chosen)
{
    GHashTable *ports = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        for (size_t k = 0; k < campaign->satellites[i].link_count; k++) {
            const Link *link = &campaign->satellites[i].links[k];
            g_hash_table_add(ports, GINT_TO_POINTER(link->command.port));
            g_hash_table_add(ports, GINT_TO_POINTER(link->telemetry.port));
        }
    g_hash_table_remove(ports, GINT_TO_POINTER(0));
    g_hash_table_remove(ports, GINT_TO_POINTER(chosen->telemetry.port));
    return ports;
}

/* A fleet's front ends, and instruments of one make, have one port number on several hosts. */
static bool needs_its_host(const Campaign *campaign, const Link *chosen)
{
    const Endpoint *own = &chosen->telemetry;
    bool shares_port = chosen->asks;
    for (size_t i = 0; i < campaign->satellite_count; i++)
        for (size_t k = 0; k < campaign->satellites[i].link_count; k++) {
            const Endpoint *other = &campaign->satellites[i].links[k].telemetry;
            shares_port |= other->transport == own->transport && other->port == own->port && other->text != own->text;
        }
    return shares_port && own->port && g_hostname_is_ip_address(own->host) && !endpoint_is_every_address(own) &&
           (own->transport == TRANSPORT_TCP ||
            (own->transport == TRANSPORT_UDP && !endpoints_are_one_udp(&chosen->command, own)));
}

/* The one that a run's traffic file is named after, or NULL. */
static const Satellite *owner_of(const Campaign *campaign, const char *capture)
{
    g_autofree char *file = g_path_get_basename(capture), *id = capture_owner(file);
    return id ? campaign_find(campaign, id) : NULL;
}

bool campaign_link_load(Input *input, const char *path, const char *capture, const DecodeOptions *options,
                        CampaignLink *found)
{
    const Campaign *campaign = campaign_load(input, path, &(CampaignOptions){.encoding = options->encoding});
    if (campaign)
        campaign_verify(campaign);
    if (!campaign || input_fault_count(input))
        return false;
    const char *id = options->satellite;
    const Satellite *satellite = id ? campaign_find(campaign, id) : owner_of(campaign, capture);
    *found = (CampaignLink){.campaign = campaign, .satellite = satellite ? satellite : campaign->satellites};
    if (id && !satellite)
        input_fault(input, (Place){path, 0}, "it has no satellite '%s'", id);
    else if (!satellite && campaign->satellite_count - campaign->equipment_count > 1)
        input_fault(input, (Place){path, 0}, "it has several satellites; choose one, as in --satellite %s",
                    campaign->satellites[0].id);
    else
        found->link = choose_link(input, found->satellite, options->link);
    if (!found->link)
        return false;
    found->other_ports = input_own(input, other_ports(campaign, found->link), (GDestroyNotify)g_hash_table_unref);
    found->only_host = needs_its_host(campaign, found->link) ? &found->link->telemetry : NULL;
    return true;
}
