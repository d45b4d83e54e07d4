/* Tells of a satellite's links, and raises the alarms for a lost link, stale telemetry and other streams. */
#pragma once

#include "judge/judge.h"
#include "plugin/stream_filter.h"

typedef struct LinkHealth LinkHealth;

LinkHealth *link_health_new(const Judge *judge, EventSink sink, Nanos now);
void link_health_free(LinkHealth *health);

bool link_health_is_up(const LinkHealth *health, int link);
/* Why a link is down, in words. */
const char *link_health_why(const LinkHealth *health, int link);
/* No packet has come on it since then. It is up to half a second late. */
Nanos link_health_silent_since(const LinkHealth *health, int link);
void link_health_set(LinkHealth *health, int link, bool up, const char *why, Nanos at);
void link_health_packet(LinkHealth *health, int link, const CachedPacket *cached);
void link_health_stream(LinkHealth *health, int link, uint32_t id, StreamChange change, Nanos at);
/* Packets with limits in this set raise an alarm of their own when they go stale. */
void link_health_choose_limits(LinkHealth *health, size_t set, Nanos now);
/* The procedure is over. The satellite may have been switched off, so silence no longer counts. */
void link_health_finish(LinkHealth *health, Nanos now);

/* For the end of the watch: names each periodic packet with limits that has come on no link. That is an alarm if its
 * limits were in force for long enough for it to go stale, and otherwise a warning. */
void link_health_name_missing(const LinkHealth *health, Nanos now);

void link_health_advance(LinkHealth *health, Nanos now);
Nanos link_health_deadline(const LinkHealth *health);
