/* `satrun check`: loads the files as a run does, and says what a run would ask. */
#pragma once

#include "campaign/campaign.h"

/* `path` is the campaign's; `procedure` may be NULL. Returns the exit status. */
int launch_check(const char *path, const char *procedure, const CampaignOptions *chosen, bool as_json);
