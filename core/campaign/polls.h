/* A link's `poll`, and what a link to an instrument needs of its dictionaries. */
#pragma once

#include "campaign/campaign.h"

enum { LINK_MAX_POLLS = 256 };

/* Reads each link's `poll_node`. The adapters must have been verified, and `asks` set. */
void polls_read(Input *input, const Satellite *satellite);
