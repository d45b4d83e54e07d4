/* Watches a satellite's packets before and after one unconfigured command, and tells what the command did. It is pure.
 */
#pragma once

#include "judge/judge.h"
#include "learn/wording.h"

typedef struct Observation Observation;

typedef struct {
    const Judge *judge;
    int link;
    const Packet **watch; /* none stands for all */
    size_t watch_count;
    Criteria common;       /* those of `*` */
    Nanos listening_since; /* when the judge began to get packets */
    /* Each Parameter that has been proposed. It is added to, and these are compared however many others there are. */
    GHashTable *proposed;
} ObservationSetup;

/* It starts from the newest packets that have settled. Free it before the judge. */
Observation *observation_new(const ObservationSetup *setup, Nanos now);
void observation_free(Observation *observation);

/* The command went out. Packets from `closes` on are left out. */
void observation_open(Observation *observation, Nanos sent, Nanos closes);
void observation_packet(Observation *observation, int link, CachedPacket *cached);
/* Emits each EVENT_PROPOSAL, best first, and then each EVENT_COMPARISON, for `observed`, the EVENT_OBSERVED before
 * them. */
void observation_report(const Observation *observation, const Sent *sent, EventSink sink, const Event *observed);
