/* Finds plugins and checks each use of them, without ever loading one into the calling process:
 *     host_new, host_load_list, any number of host_use_*, host_verify.
 * The wrappers (adapter.h, rule.h, convert.h) then load a plugin in whichever process first calls them. */
#pragma once

#include "input/yaml_tree.h"

#include <satrun/plugin.h>

typedef enum {
    PLUGIN_ADAPTER,
    PLUGIN_RULE,
    PLUGIN_CONVERSION,
    PLUGIN_TRANSFORM,
    PLUGIN_LAYER,
    PLUGIN_KINDS
} PluginKind;

/* "adapter", ..., and NULL. */
extern const char *const PLUGIN_KIND_NAMES[PLUGIN_KINDS + 1];

typedef struct Host Host;
/* One use of something that a plugin offers, with its setting. It lives as long as the Host. */
typedef struct PluginUse PluginUse;

/* Faults go to `input`, which owns the Host. */
Host *host_new(Input *input);
Input *host_input(const Host *host);
/* For `run`, before anything is loaded: a plugin that crashes, hangs or exits at load gets a warning in place of a
 * fault. Its uses, and those of names that no healthy plugin offers, then have a plugin_use_failure. */
void host_tolerate_crashes(Host *host);

/* With a `/` or .so in it, the name is a path from `place`; any other is searched for. `options` may be NULL. */
void host_load(Host *host, Place place, const char *name, const Node *options);
/* A campaign's `plugins`, or NULL: each item is a name or path, or {name: ..., options: {...}}. */
void host_load_list(Host *host, const Node *list);
/* For commands without a campaign: a name that no loaded plugin offers loads the installed plugin that does. */
void host_load_on_demand(Host *host);

/* Each of the next four gives NULL after a fault: no plugin offers `name`. They copy their strings.
 * Equal uses of a rule, conversion or transform give one pointer. */

typedef struct {
    const Node *options; /* or NULL */
    /* Either may be NULL. Links that have an equal text here share that socket, so they must have one adapter,
     * which must tell them apart: host_verify sees to both. */
    const char *command_address, *telemetry_address;
    Nanos stale_after, lag;
    const Node *layers; /* or NULL: from the wire inwards, each a name or {name: ..., options: {...}} */
} AdapterSetup;

typedef struct {
    const char *setting;
    const char *const *inputs;
    size_t input_count;
    const char *const *arguments;
    size_t argument_count;
} RuleSetup;

/* One for each link of each satellite. A link with no address at all is checked as a recording, for `decode`. */
PluginUse *host_use_adapter(Host *host, Place place, const char *name, AdapterSetup setup);
/* As in SatrunSatellite. It comes before host_verify. */
void plugin_use_set_checksum_bytes(PluginUse *adapter, uint64_t bytes);
PluginUse *host_use_rule(Host *host, Place place, const char *name, RuleSetup setup);
PluginUse *host_use_conversion(Host *host, Place place, const char *name, const char *setting);
PluginUse *host_use_transform(Host *host, Place place, const char *name, const char *setting);
/* Built-in names of a kind, ending with NULL, which "did you mean" should know too. They are borrowed. */
void host_set_builtins(Host *host, PluginKind kind, const char *const *names);

/* Opens, in a child process, each use that it has not seen yet, and reports refusals as faults at their places.
 * A call costs a fork for each plugin with new uses, so register many and call it once. */
void host_verify(Host *host);
/* The files that plugins read as they open become the Input's. Whether this is one of those. */
bool host_has_read(const Host *host, const InputFile *file);

/* How an adapter fills up a command's data; see SatrunLinkTraits. */
typedef struct {
    uint32_t size;
    uint8_t byte;
    bool to_multiple;
} Padding;

/* What host_verify has learnt. All zeros before that, and for a use that was refused or has a failure,
 * except that a rule with a failure has the inputs of its RuleSetup. */
typedef struct {
    bool verified;
    /* An adapter */
    bool replies, logs_in, needs_datagrams, has_front_end, asks;
    uint32_t max_id, max_data;
    Padding padding;
    uint64_t own_bytes; /* as in SatrunLinkTraits */
    uint64_t identity;  /* the satellite's, if the adapter tells satellites apart */
    /* A rule. `inputs` are those of its RuleSetup, then those that its setting names. */
    bool needs_baseline, decides_at_end;
    const char *const *inputs;
    size_t input_count;
    const char *const *labels; /* texts that its setting compares inputs with; ends with NULL */
    /* A conversion or transform */
    bool has_inverse;
} PluginTraits;

const PluginTraits *plugin_use_traits(const PluginUse *use);
/* Whether `part` is the use of one of the layers beneath this adapter. */
bool plugin_use_has_layer(const PluginUse *use, const PluginUse *part);
const char *plugin_use_name(const PluginUse *use);
/* NULL, or why this use cannot work, as in "plugin acme.so crashed (SIGSEGV) while loading". Its wrappers fail so. */
const char *plugin_use_failure(const PluginUse *use);

typedef struct {
    PluginKind kind;
    const char *name, *summary, *usage, *example; /* "" where there is none */
    uint32_t example_inputs;                      /* of a rule */
} PluginOffer;

typedef struct {
    const char *path;    /* absolute */
    const char *name;    /* its own; its file's if it failed */
    const char *version; /* "" if it failed */
    const char *usage;
    const char *failure; /* NULL, or why it could not be loaded */
    const PluginOffer *offers;
    size_t offer_count;
} PluginInfo;

/* The PluginInfo of each plugin that was loaded, in order. A run with a failure among them must not exit with 0. */
const GPtrArray *host_plugins(const Host *host);
/* The PluginInfo of each installed plugin, by name. */
const GPtrArray *host_installed(Host *host);
