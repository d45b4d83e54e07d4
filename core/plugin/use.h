/* The inside of a PluginUse. */
#pragma once

#include "plugin/plugin.h"

typedef struct Instance Instance;

struct PluginUse {
    PluginKind kind;
    Plugin *plugin; /* NULL if no healthy plugin offers the name */
    const char *name, *setting, *label, *folder;
    const char *failure, *refusal;
    bool examined;
    GArray *places;
    PluginTraits traits;
    Instance *instance;   /* a conversion's or transform's, once it is open */
    GHashTable *inverses; /* the answers of child processes, by the value's text */
    RuleSetup rule;
    AdapterSetup link;
    uint64_t checksum_bytes; /* an adapter's: as in SatrunSatellite */
    const SatrunOption *options;
    GPtrArray *layers;          /* an adapter's: a use for each, from the wire inwards */
    void *simulated;            /* a layer's: see SatrunLayerSetup */
    PluginUse *group;           /* a link that shares a socket with it, or NULL for the first of such links */
    const char *shared_address; /* one of those sockets */
};

void plugin_use_fail(PluginUse *use, const char *failure);
/* The first of the links that share sockets with this one. */
PluginUse *plugin_use_group(PluginUse *use);
