/* One plugin's file, as a Host knows it. */
#pragma once

#include "plugin/host.h"

typedef struct {
    PluginInfo info; /* first: a PluginInfo is its Plugin */
    Host *host;
    const char *file;
    bool crashed;    /* `info.failure` is a crash, hang or exit, not a refusal */
    uint32_t number; /* for ActivePlugin; 0 unless it is in host_plugins */
    const SatrunOption *options;
    const char *folder;
    /* Only in a process that has loaded it: */
    const SatrunPlugin *descriptor;
    Place blamed; /* of the option in its last reason */
} Plugin;

const PluginOffer *plugin_offer(const Plugin *plugin, PluginKind kind, const char *name);
