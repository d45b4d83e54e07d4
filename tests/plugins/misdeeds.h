/* What the test plugins share. */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* An instance is told how to behave by a text such as "crash in sample"; "" is well. */
typedef struct {
    const SatrunHost *host;
    char order[64];
} Mood;

/* Refuses an order that is not "" or "DEED in PLACE", and then carries out one for "open". */
SatrunStatus mood_set(Mood *mood, const SatrunHost *host, const SatrunOption *about, const char *order);
bool mood_is(const Mood *mood, const char *deed, const char *place);
/* Does what was ordered for this place: crash, abort, hang, spin, stop (until SIGCONT), exit, vanish (_exit), leak,
 * fail, mumble (fail without a reason) or babble (an unknown status). */
SatrunStatus mood_act(const Mood *mood, const char *place);

extern const SatrunAdapter MOODY_ADAPTER;
