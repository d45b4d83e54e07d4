/* Words that were made in English, as by a worker or a plugin, and are shown later in the reader's language.
 *
 *     "the telemetry has a gap at 3.5 s"  fits the message  "the telemetry has a gap at %.6g s",
 *
 * so its values go into that message's translation. What fits no message stays as it is. */
#pragma once

#include "codec/language.h"

void said_append(GString *out, const char *english);
/* The caller frees it. */
char *said_translated(const char *english);
