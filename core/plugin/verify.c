/* Opens each use in a child process, as a run would, and brings back its traits or the plugin's refusal. */
#include "plugin/adapter.h"
#include "plugin/child.h"
#include "plugin/convert.h"
#include "plugin/host_private.h"
#include "plugin/library.h"
#include "plugin/rule.h"
#include "plugin/use.h"

/* A refusal or "", its file and line; flags, max_id, max_data, least_data, pad, identity, own_bytes; whether it has
 * an inverse or a front end; a rule's inputs and labels; the path and bytes of each file that was newly read. */
#define FINDING "(ayayuuuuuyttbaayaaya(ayay))"

/* A plugin that ends its process gets a new one for the remaining uses, until it has cost this much. */
enum { CRASH_COST = 1, HANG_COST = 50, ALLOWANCE = 100 };

/* The uses of one plugin. Links that share sockets stand together, and are one job; any other use is its own. */
typedef struct {
    PluginUse **uses;
    size_t count;
} Batch;

typedef struct {
    SatrunLinkTraits link;
    bool optional_part;
    GVariant *inputs, *labels; /* floating, or NULL */
} UseResult;

/* In a child: how many of the Input's files the parent has. */
static size_t files_known;

static GVariant *newly_read_files(const Input *input)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayay)"));
    while (files_known < input_files(input)->len) {
        const InputFile *file = input_files(input)->pdata[files_known++];
        g_variant_builder_add(&list, "(^ay@ay)", file->path,
                              g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, file->bytes.data, file->bytes.size, 1));
    }
    return g_variant_builder_end(&list);
}

/* Workers then open the plugin with the very bytes that were checked and recorded. */
static void adopt_files(Host *host, GVariantIter *files)
{
    const char *path;
    GVariant *content;
    while (g_variant_iter_next(files, "(^&ay@ay)", &path, &content)) {
        input_supply(host->input, path, (Bytes){g_variant_get_data(content), g_variant_get_size(content)});
        g_hash_table_add(host->files, (InputFile *)input_read(host->input, NOWHERE, path));
        g_variant_unref(content);
    }
}

static void send_result(Child *child, const PluginUse *use, const GError *error, UseResult found)
{
    Place blamed = use->plugin->blamed;
    use->plugin->blamed = NOWHERE;
    child_send(child, g_variant_new("(^ay^ayuuuuuyttb@aay@aay@a(ayay))", error ? error->message : "",
                                    blamed.file ? blamed.file : "", blamed.line, found.link.flags, found.link.max_id,
                                    found.link.max_data, found.link.least_data, found.link.pad, found.link.identity,
                                    found.link.own_bytes, found.optional_part,
                                    found.inputs ? found.inputs : g_variant_new_bytestring_array(NULL, 0),
                                    found.labels ? found.labels : g_variant_new_bytestring_array(NULL, 0),
                                    newly_read_files(use->plugin->host->input)));
}

static size_t job_size(Batch batch)
{
    size_t size = 1;
    while (size < batch.count && plugin_use_group(batch.uses[size]) == plugin_use_group(batch.uses[0]))
        size++;
    return size;
}

static uint32_t channel_of(GHashTable *channels, const char *address)
{
    if (address && !g_hash_table_contains(channels, address))
        g_hash_table_insert(channels, (char *)address, GUINT_TO_POINTER(g_hash_table_size(channels)));
    return address ? GPOINTER_TO_UINT(g_hash_table_lookup(channels, address)) : SATRUN_NO_CHANNEL;
}

static void ignore_message(void *context, const SatrunMessage *message)
{
    (void)context, (void)message;
}

static bool is_recording(const PluginUse *use)
{
    return !use->link.command_address && !use->link.telemetry_address;
}

static bool fits_layers(Adapter *adapter, uint32_t satellite, const uint8_t *zeros, size_t size)
{
    /* As safing, so that nothing but its size can be against it. */
    const SatrunMessage command = {.kind = SATRUN_COMMAND, .satellite = satellite, .data = {zeros, size}, .safing = 1};
    Frames frames = {0};
    return adapter_encode(adapter, &command, &frames, NULL) || !frames.refused_by_layer;
}

/* Only a trial can tell how much of a command fits in the layers once the adapter has framed it. */
static uint32_t most_data_in_layers(Adapter *adapter, uint32_t satellite)
{
    enum { LARGEST_TRIED = 1 << 16, SMALL = 8 };
    static const uint8_t zeros[LARGEST_TRIED];
    uint32_t most = adapter_link_traits(adapter, satellite)->max_data, fits = SMALL, fails = MIN(most, LARGEST_TRIED);
    if (fails <= fits || fits_layers(adapter, satellite, zeros, fails) || !fits_layers(adapter, satellite, zeros, fits))
        return most;
    while (fails - fits > 1) {
        uint32_t size = (fits + fails) / 2;
        *(fits_layers(adapter, satellite, zeros, size) ? &fits : &fails) = size;
    }
    return fits;
}

static void examine_layer(Child *child, const PluginUse *use)
{
    g_autoptr(GHashTable) channels = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    uint32_t command = channel_of(channels, use->link.command_address);
    if (is_recording(use))
        adapter_try_layer(use, SATRUN_RECORDING, 0, 0, &error);
    else
        adapter_try_layer(use, SATRUN_GROUND, command, channel_of(channels, use->link.telemetry_address), &error);
    send_result(child, use, error, (UseResult){0});
}

static void examine_links(Child *child, Batch job)
{
    bool recording = is_recording(job.uses[0]);
    g_autoptr(GHashTable) channels = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) refusal = NULL;
    Adapter *adapter = adapter_open(job.uses[0], recording ? SATRUN_RECORDING : SATRUN_GROUND,
                                    &(AdapterEvents){.message = ignore_message}, NULL, &refusal);
    uint32_t added = 0;
    for (size_t i = 0; i < job.count; i++) {
        const PluginUse *use = job.uses[i];
        uint32_t command = recording ? 0 : channel_of(channels, use->link.command_address);
        uint32_t telemetry = recording ? 0 : channel_of(channels, use->link.telemetry_address);
        g_autoptr(GError) error = NULL;
        UseResult found = {0};
        if (adapter && adapter_add(adapter, use, command, telemetry, &error)) {
            found.link = *adapter_link_traits(adapter, added);
            if (use->layers->len && use->link.command_address)
                found.link.max_data = most_data_in_layers(adapter, added);
            added++;
            found.optional_part = ((const SatrunAdapter *)library_find(use, NULL))->flags & SATRUN_HAS_FRONT_END;
        }
        /* Before the last finding, so that a crash in `close` is laid on this job. */
        if (i + 1 == job.count)
            adapter_free(adapter);
        send_result(child, use, refusal ? refusal : error, found);
    }
}

static void examine_rule(Child *child, const PluginUse *use)
{
    g_autoptr(GError) error = NULL;
    Rule *rule = rule_open(use, &error);
    const SatrunRuleTraits traits = rule ? *rule_traits(rule) : (SatrunRuleTraits){0};
    UseResult found = {.link.flags = traits.flags,
                       .inputs = g_variant_new_bytestring_array(traits.more_inputs, traits.more_input_count),
                       .labels = g_variant_new_bytestring_array(traits.labels, traits.label_count)};
    rule_free(rule);
    send_result(child, use, error, found);
}

static void examine_function(Child *child, PluginUse *use)
{
    g_autoptr(GError) error = NULL;
    const void *item = plugin_use_open(use, &error) ? library_find(use, NULL) : NULL;
    UseResult found = {.optional_part =
                           item && (use->kind == PLUGIN_CONVERSION ? !!((const SatrunConversion *)item)->invert
                                                                   : !!((const SatrunTransform *)item)->undo)};
    plugin_use_close(use);
    send_result(child, use, error, found);
}

static void examine_batch(Child *child, void *context)
{
    files_known = input_files(((Batch *)context)->uses[0]->plugin->host->input)->len;
    for (Batch rest = *(Batch *)context; rest.count;) {
        Batch job = {rest.uses, job_size(rest)};
        if (job.uses[0]->kind == PLUGIN_ADAPTER)
            examine_links(child, job);
        else if (job.uses[0]->kind == PLUGIN_LAYER)
            examine_layer(child, job.uses[0]);
        else if (job.uses[0]->kind == PLUGIN_RULE)
            examine_rule(child, job.uses[0]);
        else
            examine_function(child, job.uses[0]);
        rest = (Batch){rest.uses + job.count, rest.count - job.count};
    }
}

/* All three lists end with NULL. */
static const char *const *join_names(Input *input, const char *const *first, const char *const *second)
{
    GPtrArray *names = input_own(input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    for (; *first; first++)
        g_ptr_array_add(names, (char *)*first);
    for (; *second; second++)
        g_ptr_array_add(names, (char *)input_intern(input, *second));
    g_ptr_array_add(names, NULL);
    return (const char *const *)names->pdata;
}

static void take_result(Input *input, PluginUse *use, GVariant *result)
{
    const char *refusal, *file;
    uint32_t line, flags, max_id, max_data, least_data;
    uint8_t pad;
    uint64_t identity, own_bytes;
    g_autoptr(GVariantIter) files = NULL;
    gboolean optional_part;
    g_autofree const char **inputs = NULL;
    g_autofree const char **labels = NULL;
    g_variant_get(result, "(^&ay^&ayuuuuuyttb^a&ay^a&aya(ayay))", &refusal, &file, &line, &flags, &max_id, &max_data,
                  &least_data, &pad, &identity, &own_bytes, &optional_part, &inputs, &labels, &files);
    adopt_files(use->plugin->host, files);
    if (refusal[0]) {
        use->refusal = input_keep(input, refusal);
        for (size_t i = 0; i < (file[0] ? 1 : use->places->len); i++)
            input_fault_said(input,
                             file[0] ? (Place){input_intern(input, file), line} : g_array_index(use->places, Place, i),
                             refusal);
    } else if (use->kind == PLUGIN_ADAPTER) {
        use->traits =
            (PluginTraits){.replies = flags & SATRUN_REPLIES,
                           .asks = flags & SATRUN_ASKS,
                           .logs_in = flags & SATRUN_LOGS_IN,
                           .needs_datagrams = flags & SATRUN_NEEDS_DATAGRAMS,
                           .has_front_end = optional_part,
                           .max_id = max_id,
                           .max_data = max_data,
                           .padding = {MIN(least_data, SATRUN_MAX_MESSAGE), pad, flags & SATRUN_PADS_TO_MULTIPLE},
                           .identity = identity,
                           .own_bytes = own_bytes};
    } else if (use->kind == PLUGIN_RULE) {
        use->traits.needs_baseline = flags & SATRUN_NEEDS_BASELINE;
        use->traits.decides_at_end = flags & SATRUN_DECIDES_AT_END;
        use->traits.inputs = join_names(input, use->rule.inputs, inputs);
        use->traits.input_count = g_strv_length((char **)use->traits.inputs);
        use->traits.labels = join_names(input, (const char *[]){NULL}, labels);
    } else {
        use->traits.has_inverse = optional_part;
    }
    use->traits.verified = !refusal[0];
}

static void fail_uses(Host *host, Batch uses, const char *ending)
{
    for (size_t i = 0; i < uses.count; i++) {
        PluginUse *use = uses.uses[i];
        PluginInfo *info = &use->plugin->info;
        char *text = g_strdup_printf(N_("plugin %s %s while opening %s"), info->path, ending, use->label);
        plugin_use_fail(use, input_own(host->input, text, g_free));
        info->failure = info->failure ? info->failure : use->failure;
        host_report_crash(host, g_array_index(use->places, Place, 0), use->failure);
    }
}

static void verify_batch(Host *host, Batch rest)
{
    for (unsigned cost = 0; rest.count;) {
        g_autofree char *ending = NULL;
        g_autoptr(GPtrArray) results = child_run(examine_batch, &rest, FINDING, &ending);
        size_t taken = 0;
        for (size_t size; rest.count && taken + (size = job_size(rest)) <= results->len;)
            for (; size; size--, rest.count--)
                take_result(host->input, *rest.uses++, results->pdata[taken++]);
        if (!rest.count)
            return;
        cost += ending && child_hung(ending) ? HANG_COST : CRASH_COST;
        Batch lost = {rest.uses, cost >= ALLOWANCE ? rest.count : job_size(rest)};
        fail_uses(host, lost, ending ? ending : "misbehaved");
        rest = (Batch){rest.uses + lost.count, rest.count - lost.count};
    }
}

/* A link is no better than its layers, whose faults have been reported. */
static bool has_sound_layers(PluginUse *use)
{
    for (guint i = 0; use->layers && i < use->layers->len; i++) {
        const PluginUse *layer = use->layers->pdata[i];
        if (layer->failure)
            plugin_use_fail(use, layer->failure);
        if (!layer->traits.verified)
            return false;
    }
    return true;
}

/* The uses of `plugin` that are new, and are layers or are not, in order, except that each link follows the others of
 * its group. */
static GPtrArray *gather_new_uses(Host *host, const Plugin *plugin, bool layers)
{
    g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    for (size_t i = 0; i < host->uses->len; i++) {
        PluginUse *use = host->uses->pdata[i];
        if (use->plugin != plugin || use->examined || (use->kind == PLUGIN_LAYER) != layers)
            continue;
        use->examined = true;
        if (!has_sound_layers(use))
            continue;
        GPtrArray *job = g_hash_table_lookup(by_group, plugin_use_group(use));
        if (!job) {
            g_ptr_array_add(jobs, job = g_ptr_array_new());
            g_hash_table_insert(by_group, plugin_use_group(use), job);
        }
        g_ptr_array_add(job, use);
    }
    GPtrArray *uses = g_ptr_array_new();
    for (size_t i = 0; i < jobs->len; i++)
        g_ptr_array_extend_and_steal(uses, jobs->pdata[i]);
    return uses;
}

static void verify_new_uses(Host *host, bool layers)
{
    for (size_t i = 0; i < host->loaded->len; i++) {
        g_autoptr(GPtrArray) uses = gather_new_uses(host, host->loaded->pdata[i], layers);
        verify_batch(host, (Batch){(PluginUse **)uses->pdata, uses->len});
    }
}

void host_verify(Host *host)
{
    verify_new_uses(host, true);
    verify_new_uses(host, false);
}
