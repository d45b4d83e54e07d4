/* The only code that loads a plugin into the calling process. */
#pragma once

#include "plugin/use.h"

bool library_load(Plugin *plugin, GError **error);
/* A loaded plugin's SatrunAdapter, SatrunRule, ... by position; NULL after the last. */
const void *library_item(const Plugin *plugin, PluginKind kind, size_t index);
const SatrunAbout *library_about(const void *item, PluginKind kind);
/* Loads the use's plugin, and finds its item. */
const void *library_find(const PluginUse *use, GError **error);
