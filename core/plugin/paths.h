/* Where the program's own files are. An installation may be moved, so all is relative to the running program. */
#pragma once

#include "codec/basics.h"

/* The folder above the program's. Like the other results, it is the caller's to free. */
char *paths_prefix(void);
/* `name` in the folder of configs, procedures and templates. */
char *paths_data(const char *name);
/* The absolute folders in SATRUN_PLUGIN_PATH, then the folder of the bundled plugins. */
char **paths_plugin_folders(void);
