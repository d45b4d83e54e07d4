/* Notes which plugin a process is inside, so that the plugin can be named when the process crashes, hangs or exits. */
#pragma once

#include "plugin/host.h"

/* Plain data, all zeros at first. It means the same to a process that shares the Host through fork. */
typedef struct {
    volatile uint32_t plugin;  /* 0: none; otherwise 1 more than its index in host_plugins */
    volatile uint32_t entries; /* rises with each call into a plugin, and each from it */
} ActivePlugin;

/* From now on this process keeps its note in `slot`, which may lie in shared memory. */
void active_plugin_place(ActivePlugin *slot);
/* The plugin that the owner of `slot` is inside, or NULL. */
const PluginInfo *active_plugin_plugin(const Host *host, const ActivePlugin *slot);
/* "crashed (SIGSEGV)" or "called exit(0)", for a status from waitpid. The caller frees it. */
char *active_plugin_describe_end(int wait_status);
/* For commands that call plugins in their own process. It returns in a child, while this process watches and ends as
 * that does: a plugin that crashes, hangs or exits is named on standard error, and the exit status is 1.
 * Call it once, after the last plugin is listed and before any thread is started. */
void active_plugin_guard_process(const Host *host);
