/* A file that is written piece by piece, and replaces its path whole or not at all. */
#pragma once

#include "codec/basics.h"

typedef struct Draft Draft;

Draft *draft_create(const char *path, GError **error);
/* One that stays in memory, and is never finished. */
Draft *draft_in_memory(void);
/* Where to append. Each call may write out what was appended before, so ask again for each piece. */
GString *draft_text(Draft *draft);
/* Puts the file in place, or reports the first failure to write since the start. */
bool draft_finish(Draft *draft, GError **error);
/* Discards a file that was not finished. */
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)
