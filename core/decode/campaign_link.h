/* For `satrun decode CAMPAIGN`: the one link of a campaign whose traffic is to be decoded. */
#pragma once

#include "campaign/campaign.h"

typedef struct {
    const Campaign *campaign;
    const Satellite *satellite;
    const Link *link;
    GHashTable *other_ports; /* those of the campaign that do not bring this link's telemetry; the Input's */
} CampaignLink;

/* Loads and verifies the campaign. `satellite` may be NULL if there is only one, and `link` for the first that has
 * telemetry. False after a fault. */
bool campaign_link_load(Input *input, const char *path, const char *satellite, const char *link, const char *encoding,
                        CampaignLink *found);
