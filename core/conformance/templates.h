/* `satrun plugin new`: a working plugin from the SDK's templates. */
#pragma once

#include "plugin/host.h"

/* Writes the folder `name`, which must not exist yet. */
bool scaffold_write(PluginKind kind, const char *name, GError **error);
