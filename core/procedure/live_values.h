/* Gives consoles the live values that they ask for, as EVENT_VALUE. Nothing else is decoded for them. */
#pragma once

#include "judge/judge.h"
#include "judge/limit_watch.h"

typedef struct LiveValues LiveValues;

/* `limits` has a watch for each link. */
LiveValues *live_values_new(const Judge *judge, LimitWatch *const *limits, EventSink sink);
void live_values_free(LiveValues *live_values);

/* Each watch takes one unwatch. A name that the dictionary lacks is ignored. */
void live_values_watch(LiveValues *live_values, const char *name);
void live_values_unwatch(LiveValues *live_values, const char *name);
void live_values_packet(LiveValues *live_values, int link, const CachedPacket *cached);
void live_values_advance(LiveValues *live_values, Nanos now);
Nanos live_values_deadline(const LiveValues *live_values);
