/* Reads a satellite's `links`, and refuses addresses that clash with those of earlier ones. For campaign.c. */
#pragma once

#include "campaign/campaign.h"

typedef struct {
    Input *input;
    Host *host;
    GHashTable *listeners; /* the first Link on each UDP port */
    GHashTable *addresses; /* the first Endpoint with each text */
} LinkReader;

/* `own` is the satellite as it is written, and `node` the same with the defaults. */
void links_read(const LinkReader *reader, const Node *node, const Node *own, Satellite *satellite);
