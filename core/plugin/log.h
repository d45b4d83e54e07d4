/* Where the lines go that this process's plugins log. Until one of these is called, they are dropped. */
#pragma once

#include "plugin/host.h"

typedef struct {
    const PluginUse *use; /* of an adapter: that of its first link */
    const char *plugin;   /* its name */
    bool warning;
    const char *text;
} PluginLine;

void plugin_log_to(void (*take)(void *context, const PluginLine *line), void *context);
void plugin_log_to_stderr(void);

/* How many lines one instance has logged lately. Start with all zeros. */
typedef struct {
    int64_t since;
    unsigned count;
} LogAllowance;

void plugin_log(const PluginUse *use, LogAllowance *allowance, bool warning, const char *text);
