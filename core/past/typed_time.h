/* Times as people type them. */
#pragma once

#include "codec/basics.h"

/* What a time that is not complete is taken from. */
typedef struct {
    GTimeZone *zone;
    Nanos start, end; /* of the run */
    Nanos after;      /* a time of day is the first one from then on; or 0 */
    bool is_last;     /* so a date alone means the end of that day */
} TimeContext;

/* "UTC", "local", "+08:00" or "Asia/Shanghai". NULL, saying what to type, for anything else. */
GTimeZone *typed_zone(const char *text, GError **error);
/* "03:12", "2027-03-01 03:12:30.5", "2027-03-01T03:12Z", "+5 min" after the start, "-30 s" before the end, or "@" and
 * the seconds since 1970. */
bool typed_time(const char *text, const TimeContext *context, Nanos *time, GError **error);
