/* The files in a run's traffic folder. A capture is what one worker saw, and is called SAT-A.pcap, or SAT-A.2.pcap for
 * the next worker. It is stored in parts, SAT-A-000001.pcap.zst and so on, each a compressed pcap file of its own. */
#pragma once

#include "codec/basics.h"

/* What the names for a satellite start with: its id, with the signs escaped that mean something in them. */
char *capture_stem(const char *id);
/* The id in the name of a capture or a part, for the caller to free; NULL for any other name. */
char *capture_owner(const char *name);
/* `number` counts from 1. The caller frees it. */
char *capture_name(const char *stem, uint32_t number);
/* The number in such a name. */
uint32_t capture_number(const char *name);
/* Allocates nothing. False if the path does not fit. */
bool capture_part_path(char *path, size_t size, const char *folder, const char *stem, uint32_t number, uint32_t part);

typedef struct {
    char *path;
    uint32_t number;
} CapturePart;

/* For each capture's name, a GArray of its parts in order. Empty if there is no such folder. */
GHashTable *capture_parts_list(const char *folder);
