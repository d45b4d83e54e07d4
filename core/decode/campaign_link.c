#include "decode/campaign_link.h"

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

bool campaign_link_load(Input *input, const char *path, const char *satellite, const char *link, const char *encoding,
                        CampaignLink *found)
{
    const Campaign *campaign = campaign_load(input, path, &(CampaignOptions){.encoding = (char *)encoding});
    if (campaign)
        campaign_verify(campaign);
    if (!campaign || input_fault_count(input))
        return false;
    *found = (CampaignLink){.campaign = campaign,
                            .satellite = satellite ? campaign_find(campaign, satellite) : campaign->satellites};
    if (!satellite && campaign->satellite_count - campaign->equipment_count > 1)
        input_fault(input, (Place){path, 0}, "it has several satellites; choose one, as in --satellite %s",
                    campaign->satellites[0].id);
    else if (!found->satellite)
        input_fault(input, (Place){path, 0}, "it has no satellite '%s'", satellite);
    else
        found->link = choose_link(input, found->satellite, link);
    if (found->link)
        found->other_ports = input_own(input, other_ports(campaign, found->link), (GDestroyNotify)g_hash_table_unref);
    return found->link != NULL;
}
