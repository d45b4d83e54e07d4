/* Runs work that may crash or hang in a child process. */
#pragma once

#include "codec/basics.h"

/* How long a plugin may take over loading, or over one call, in a child process. */
enum { PLUGIN_TIMEOUT_S = 10 };

typedef struct Child Child;
/* Runs `work` in a child process, and returns the GVariants of `type` that it sent. `ending` is NULL if it
 * finished, and otherwise says how it ended. It has PLUGIN_TIMEOUT_S from one message to the next. */
GPtrArray *child_run(void (*work)(Child *child, void *context), void *context, const char *type, char **ending);
/* Takes a floating reference. */
void child_send(Child *child, GVariant *message);
bool child_hung(const char *ending);
