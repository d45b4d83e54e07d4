/* The names of a campaign's parameters. */
#pragma once

#include "campaign/campaign.h"

/* Each `PACKET.name` once, in the dictionaries' order. The array owns them. */
GPtrArray *parameter_names_list(const Campaign *campaign);

/* Whether the name holds every word of `words`, in any order and letter case. */
bool parameter_name_matches(const char *name, char *const *words);
