/* An adapter may write some bytes of a command's data itself, such as a checksum. No dictionary may fill those. */
#pragma once

#include "campaign/campaign.h"

/* Tells the satellite's adapters where its dictionary has checksums. */
void own_bytes_offer(const Satellite *satellite);

/* Refuses the first command of the link that does. Bit n of `own_bytes` stands for byte n. */
void own_bytes_check(Input *input, const Commands *commands, const char *link, uint64_t own_bytes);
/* The first of the adapter's own bytes in which `data` differs from `before`, which ends in zeros; or -1. */
int own_bytes_find_change(const Link *link, Bytes data, Bytes before);
void own_bytes_refuse_data(Input *input, Place place, const char *link, const char *command, size_t byte);
