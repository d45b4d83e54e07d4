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
} Fault;

/* Refuses an order that is not "" or "FAULT in PLACE", and then carries out one for "open". */
SatrunStatus fault_set(Fault *fault, const SatrunHost *host, const SatrunOption *about, const char *order);
bool fault_is(const Fault *fault, const char *kind, const char *place);
/* Does what was ordered for this place: crash, abort, hang, spin, stop (until SIGCONT), exit, vanish (_exit), leak,
 * fail, fail_silently (fail without a reason) or bad_status (an unknown status). */
SatrunStatus fault_inject(const Fault *fault, const char *place);

extern const SatrunAdapter FAULTY_ADAPTER;
