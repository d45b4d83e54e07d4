/* For `satrun decode CAMPAIGN`: the one link of a campaign whose traffic is to be decoded. */
#pragma once

#include "campaign/campaign.h"
#include "decode/decode.h"

typedef struct {
    const Campaign *campaign;
    const Satellite *satellite;
    const Link *link;
    GHashTable *other_ports;   /* those of the campaign that do not bring this link's telemetry; the Input's */
    const Endpoint *only_host; /* its telemetry's, if other hosts have the same port; or NULL */
} CampaignLink;

/* Loads and verifies the campaign. Without --satellite it takes the one that `capture` is named after, or the only one.
 * Without --link, the first that has telemetry. False after a fault. */
bool campaign_link_load(Input *input, const char *path, const char *capture, const DecodeOptions *options,
                        CampaignLink *found);
