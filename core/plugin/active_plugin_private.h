/* Keeps the note of active_plugin.h around each call. */
#pragma once

#include "plugin/active_plugin.h"
#include "plugin/plugin.h"

extern ActivePlugin *active_plugin_slot;

/* Returns what to give to active_plugin_leave. NULL stands for satrun's own code, as in a callback. */
static inline uint32_t active_plugin_enter(const Plugin *plugin)
{
    uint32_t outer = active_plugin_slot->plugin;
    active_plugin_slot->plugin = plugin ? plugin->number : 0;
    active_plugin_slot->entries++;
    return outer;
}

static inline void active_plugin_leave(uint32_t outer)
{
    active_plugin_slot->plugin = outer;
}
