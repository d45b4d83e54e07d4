/* Plugins' conversions and transforms. A use loads its plugin into the calling process at its first call, and keeps
 * one instance. Errors name the plugin. */
#pragma once

#include "codec/value.h"
#include "plugin/host.h"

/* Gives a number, which may be NaN. False is the plugin's fault. */
bool plugin_convert(PluginUse *use, Value raw, Value *value, GError **error);
/* False too if there is no inverse, or no raw number for `value`. The result may need rounding. */
bool plugin_invert(PluginUse *use, Value value, Value *raw, GError **error);
/* The same for `check` and `run` while they load: the plugin runs in a child, at a fork for each new value.
 * The error has the code PLUGIN_LOST if the plugin crashed and the Host tolerates that. */
enum { PLUGIN_LOST = 1001 };
bool plugin_invert_isolated(PluginUse *use, Value value, Value *raw, GError **error);

/* Each replaces the contents of `data`, unless it fails. */
bool plugin_transform(PluginUse *use, uint32_t command_id, GByteArray *data, GError **error);
bool plugin_untransform(PluginUse *use, uint32_t command_id, GByteArray *data, GError **error);

/* For the Host, which verifies a use and frees it. */
bool plugin_use_open(PluginUse *use, GError **error);
void plugin_use_close(PluginUse *use);
