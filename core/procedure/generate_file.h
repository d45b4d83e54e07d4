/* `satrun generate`: loads a campaign, and writes its generated procedure. */
#pragma once

#include "procedure/generate.h"

/* `path` is a new file, or NULL for standard output. Returns the exit status. */
int generate_file(const char *campaign_path, const CampaignOptions *chosen, TraversalOptions options, const char *path);
