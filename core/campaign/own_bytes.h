/* An adapter may write some bytes of a command's data itself, such as a checksum. No dictionary may fill those. */
#pragma once

#include "campaign/campaign.h"

/* Tells the satellite's adapters where its dictionary has checksums. */
void own_bytes_offer(const Satellite *satellite);

/* Refuses the first command of the link that does. Bit n of `own_bytes` stands for byte n. */
void own_bytes_check(Input *input, const Commands *commands, const char *link, uint64_t own_bytes);
