/* Watches the limits on every packet of one link of one satellite. It is pure, and emits EVENT_ALARM, named
 * `PACKET.name`, and EVENT_TREND. NULL stands for a watch without limits, and every function takes it. */
#pragma once

#include "dictionary/limits.h"
#include "event/event.h"

typedef struct LimitWatch LimitWatch;

/* Starts with the default set. NULL if `limits` is. It borrows its arguments; `link` may be NULL. */
LimitWatch *limit_watch_new(const Telemetry *telemetry, const Limits *limits, EventSink sink, int satellite,
                            const char *link, size_t fleet_size);
void limit_watch_free(LimitWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LimitWatch, limit_watch_free)

/* Judges a packet that came at `time`. True if a value raised an alarm, which a warning is not. A parameter that its
 * packets lack for longer than `stale_after`, unless that is 0, is an alarm too. */
bool limit_watch_packet(LimitWatch *watch, const Packet *packet, Bytes data, Nanos time, Nanos stale_after);
/* Judges later packets by another set (see limits_require_set). */
void limit_watch_choose_set(LimitWatch *watch, size_t set, Nanos time);
/* What stands raised for the parameter. False if it has no limits in the present set. */
bool limit_watch_level(const LimitWatch *watch, const Parameter *parameter, AlarmLevel *level);
/* Emits the trends that are still open. Call it when the satellite finishes. */
void limit_watch_flush(LimitWatch *watch);
