/* Words that were made in English, as by a worker or a plugin, and are shown later in the reader's language.
 *
 *     "the telemetry has a gap at 3.5 s"  fits the message  "the telemetry has a gap at %.6g s",
 *
 * so its values go into that message's translation. What fits no message stays as it is. */
#pragma once

#include "codec/language.h"

/* As `fail`, but in English, for an error that goes into the record too. */
#define fail_in_english(error, ...) (g_set_error(error, SATRUN_ERROR, 0, __VA_ARGS__), false)

void said_append(GString *out, const char *english);
/* The caller frees it. */
char *said_translated(const char *english);
