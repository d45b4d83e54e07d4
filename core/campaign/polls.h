/* A link's `poll`, and what a link to an instrument needs of its dictionaries. */
#pragma once

#include "campaign/campaign.h"

enum { LINK_MAX_POLLS = 256 };

/* Reads each link's `poll_node`. The adapters must have been verified, and `asks` set. */
void polls_read(Input *input, const Satellite *satellite);

/* The poll that brings an instrument's packets with this id, or NULL. Other links do not tell what a poll brings. */
const Poll *polls_find(const Link *link, uint32_t id);
bool poll_sends(const Poll *poll, Bytes data);
