#include "plugin/instance.h"

#include "plugin/host_private.h"
#include "plugin/library.h"
#include "plugin/options.h"
#include "plugin/secrets.h"

#include <math.h>

/* Frames add to a message's size. */
#define MOST_OUTPUT (4 * (size_t)SATRUN_MAX_MESSAGE)

static void explain(const SatrunHost *services, const SatrunOption *about, const char *reason)
{
    Instance *instance = instance_of(services);
    g_strlcpy(instance->reason, reason ? reason : "", sizeof instance->reason);
    instance->use->plugin->blamed = about ? option_place(about) : NOWHERE;
}

static void emit(const SatrunHost *services, const uint8_t *data, size_t size)
{
    Instance *instance = instance_of(services);
    if (!instance->emitting) {
        instance_violation(instance, N_("emitted bytes when none were asked for"), NULL);
    } else if ((size && !data) || size > MOST_OUTPUT - instance->output->len) {
        instance_violation(instance, N_("emitted bytes of an impossible size"), NULL);
    } else if (size) {
        g_byte_array_append(instance->output, data, size);
        g_array_append_val(instance->frame_sizes, size);
    }
}

static SatrunStatus read_file(const SatrunHost *services, const SatrunOption *about, const char *name,
                              size_t most_bytes, SatrunBytes *bytes)
{
    const PluginUse *use = instance_of(services)->use;
    Input *input = use->plugin->host->input;
    Place from = about ? option_place(about) : use->places ? g_array_index(use->places, Place, 0) : NOWHERE;
    g_autoptr(GError) error = NULL;
    const InputFile *file =
        input_read_plain(input, input_path(input, from, name), MIN(most_bytes, SATRUN_MAX_FILE), &error);
    if (!file)
        return satrun_fail_at(services, about, "%s", error->message);
    *bytes = (SatrunBytes){file->bytes.data, file->bytes.size};
    return SATRUN_OK;
}

static void log_text(const SatrunHost *services, uint32_t level, const char *text)
{
    Instance *instance = instance_of(services);
    if (level > SATRUN_WARNING || !text)
        instance_violation(instance, N_("logged no text, or at an unknown level"), NULL);
    else
        plugin_log(instance->use, &instance->logged, level == SATRUN_WARNING, text);
}

static const SatrunOption *option_with_text(const SatrunOption *option, Bytes text)
{
    const SatrunOption *found = NULL;
    if (option && strlen(option->text) == text.size && memcmp(option->text, text.data, text.size) == 0)
        return option;
    for (const SatrunOption *item = option ? option->first : NULL; item && !found; item = item->next)
        found = option_with_text(item, text);
    return found;
}

static SatrunStatus mark_secret(const SatrunHost *services, const uint8_t *data, size_t size)
{
    const Plugin *plugin = instance_of(services)->use->plugin;
    const Bytes secret = {data, size};
    if (!data || size < SATRUN_MIN_SECRET || size > SATRUN_MAX_SECRET)
        return satrun_fail(services, "a secret must have %d to %d bytes", SATRUN_MIN_SECRET, SATRUN_MAX_SECRET);
    const SatrunOption *holder = option_with_text(plugin->options, secret);
    for (size_t i = 0; !holder && i < plugin->host->uses->len; i++) {
        const PluginUse *use = plugin->host->uses->pdata[i];
        holder = use->plugin == plugin ? option_with_text(use->options, secret) : NULL;
    }
    if (holder)
        return satrun_fail_at(services, holder,
                              "option %s holds a secret, but the campaign goes into the record; the plugin must take "
                              "it from the environment or from a file",
                              holder->key);
    secrets_add(secret);
    return SATRUN_OK;
}

void instance_prepare(Instance *instance, const PluginUse *use)
{
    *instance = (Instance){
        .services = {.struct_size = sizeof(SatrunHost),
                     .plugin_options = use->plugin->options,
                     .folder = use->folder,
                     .plugin_folder = use->plugin->folder,
                     .explain = explain,
                     .emit = emit,
                     .read_file = read_file,
                     .log = log_text,
                     .secret = mark_secret},
        .use = use,
    };
}

bool instance_init(Instance *instance, const PluginUse *use, GError **error)
{
    const void *item = library_find(use, error);
    if (!item)
        return false;
    instance_prepare(instance, use);
    instance->item = item;
    return true;
}

void instance_clear(Instance *instance, void (*close)(void *self))
{
    if (instance->opened) {
        uint32_t outer = active_plugin_enter(instance->use->plugin);
        close(instance->self);
        active_plugin_leave(outer);
    }
    if (instance->output) {
        g_byte_array_unref(instance->output);
        g_array_unref(instance->frame_sizes);
    }
}

static bool misbehaved(const Instance *instance, const char *what, GError **error)
{
    g_set_error(error, SATRUN_ERROR, PLUGIN_MISBEHAVED, N_("%s: plugin %s %s"), instance->use->label,
                instance->use->plugin->file, what);
    return false;
}

bool instance_violation(Instance *instance, const char *what, GError **error)
{
    if (!instance->violation)
        instance->violation = what;
    return misbehaved(instance, instance->violation, error);
}

bool instance_failed(Instance *instance, SatrunStatus status, GError **error)
{
    if (instance->violation || status != SATRUN_FAILED)
        return instance_violation(instance, N_("returned an unknown status"), error);
    if (!instance->reason[0])
        return misbehaved(instance, N_("failed without a reason"), error);
    g_autofree char *reason = secrets_hide_text(instance->reason);
    return fail(error, "%s: %s (plugin %s)", instance->use->label, reason, instance->use->plugin->file);
}

void instance_start_output(Instance *instance)
{
    if (!instance->output) {
        instance->output = g_byte_array_new();
        instance->frame_sizes = g_array_new(FALSE, FALSE, sizeof(size_t));
    }
    g_byte_array_set_size(instance->output, 0);
    g_array_set_size(instance->frame_sizes, 0);
    instance->emitting = true;
}

SatrunValue value_for_plugin(Value value, const char *label)
{
    SatrunValue result = {.type = SATRUN_NO_VALUE, .number = NAN};
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        result.type = value.kind == VALUE_TEXT ? SATRUN_TEXT : SATRUN_BYTES;
        result.text = (SatrunBytes){value.bytes.data, value.bytes.size};
    } else if (value.kind == VALUE_INTEGER && value.integer >= INT64_MIN && value.integer <= UINT64_MAX) {
        bool large = value.integer > INT64_MAX;
        result.type = large ? SATRUN_UINT : SATRUN_INT;
        result.integer = (int64_t)value.integer;
        result.number = large ? (double)(uint64_t)value.integer : (double)result.integer;
    } else if (value.kind != VALUE_NONE) {
        result.type = SATRUN_REAL;
        result.number = value_to_double(value);
    }
    if (label && (result.type == SATRUN_INT || result.type == SATRUN_UINT)) {
        result.type = SATRUN_LABEL;
        result.text = (SatrunBytes){(const uint8_t *)label, strlen(label)};
    }
    return result;
}
