/* The part that all wrappers have in common: an open instance of a plugin's item, and the services that it gets. */
#pragma once

#include "codec/value.h"
#include "plugin/active_plugin_private.h"
#include "plugin/log.h"
#include "plugin/use.h"

struct Instance {
    SatrunHost services; /* first: a plugin's `host` is its Instance */
    const PluginUse *use;
    const void *item;
    void *self;
    bool opened;
    bool emitting;
    GByteArray *output;
    GArray *frame_sizes;
    const char *violation; /* the first rule of the ABI that it broke; it is never called again but to close it */
    char reason[512];
    LogAllowance logged;
};

/* The services that every kind gets. */
void instance_prepare(Instance *instance, const PluginUse *use);
/* Loads the plugin too. The caller then opens `item`. */
bool instance_init(Instance *instance, const PluginUse *use, GError **error);
void instance_clear(Instance *instance, void (*close)(void *self));

static inline Instance *instance_of(const SatrunHost *services)
{
    return (Instance *)services;
}

/* Calls into the plugin, and gives true if it returned SATRUN_OK and has made sense so far. */
#define INSTANCE_CALL(instance, error, call) \
    ({ \
        SatrunStatus status_ = SATRUN_FAILED; \
        if (!(instance)->violation) { \
            uint32_t outer_ = active_plugin_enter((instance)->use->plugin); \
            (instance)->reason[0] = '\0'; \
            status_ = (call); \
            active_plugin_leave(outer_); \
        } \
        (status_ == SATRUN_OK && !(instance)->violation) || instance_failed(instance, status_, error); \
    })

/* The code of an error that is no proper refusal: a violation of the ABI, or a failure without a reason. */
enum { PLUGIN_MISBEHAVED = 1000 };

/* Each sets the error, and returns false. */
bool instance_failed(Instance *instance, SatrunStatus status, GError **error);
bool instance_violation(Instance *instance, const char *what, GError **error);
/* Empties the output, and lets the plugin emit until `emitting` is cleared. */
void instance_start_output(Instance *instance);

SatrunValue value_for_plugin(Value value, const char *label);
