#include "plugin/convert.h"

#include "plugin/child.h"
#include "plugin/host_private.h"
#include "plugin/instance.h"

#include <math.h>

/* A refusal or "", and the type, integer and number of the result. */
#define INVERSE "(ayuxd)"

static const SatrunConversion *conversion_of(const PluginUse *use)
{
    return use->instance->item;
}

static const SatrunTransform *transform_of(const PluginUse *use)
{
    return use->instance->item;
}

bool plugin_use_open(PluginUse *use, GError **error)
{
    if (use->instance)
        return true;
    Instance loaded;
    if (!instance_init(&loaded, use, error))
        return false;
    Instance *instance = use->instance = g_memdup2(&loaded, sizeof loaded);
    SatrunStatus (*open)(const SatrunHost *, const char *, void **) =
        use->kind == PLUGIN_CONVERSION ? conversion_of(use)->open : transform_of(use)->open;
    instance->opened = INSTANCE_CALL(instance, error, open(&instance->services, use->setting, &instance->self));
    if (!instance->opened)
        plugin_use_close(use);
    return use->instance != NULL;
}

void plugin_use_close(PluginUse *use)
{
    if (use->instance)
        instance_clear(use->instance,
                       use->kind == PLUGIN_CONVERSION ? conversion_of(use)->close : transform_of(use)->close);
    g_clear_pointer(&use->instance, g_free);
}

/* A plugin's 330 * 0.01 is 3.3000000000000003, and must equal 3.3 as the built-in conversions' does. So a number
 * within rounding errors of one with nine digits is taken for that one. */
static double without_rounding_errors(double number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    double size = fabs(number);
    if (!(size >= 1e-14 && size < 1e9))
        return number;
    /* The search starts just below its goal, as a bit is worth about 0.3 digits. */
    int bits;
    frexp(size, &bits);
    const double *scale = powers + MAX(7 - bits * 3 / 10, 0);
    while (size * *scale < 1e8 && scale + 1 < powers + G_N_ELEMENTS(powers))
        scale++;
    double short_number = rint(number * *scale) / *scale;
    return fabs(short_number - number) <= size * 2e-14 ? short_number : number;
}

static bool number_from_plugin(SatrunValue given, Value *value)
{
    if (given.type == SATRUN_REAL)
        *value = value_real(without_rounding_errors(given.number));
    else if (given.type == SATRUN_INT || given.type == SATRUN_UINT)
        *value = value_integer(given.type == SATRUN_INT ? (Wide)given.integer : (Wide)(uint64_t)given.integer);
    else
        return false;
    return true;
}

static bool calculate(PluginUse *use, bool inverse, Value from, Value *to, GError **error)
{
    if (!plugin_use_open(use, error))
        return false;
    SatrunStatus (*call)(void *, const SatrunValue *, SatrunValue *) =
        inverse ? conversion_of(use)->invert : conversion_of(use)->convert;
    if (!call)
        return fail(error, "%s has no inverse (plugin %s)", use->label, use->plugin->file);
    SatrunValue given = value_for_plugin(from, NULL), result = {0};
    return INSTANCE_CALL(use->instance, error, call(use->instance->self, &given, &result)) &&
           (number_from_plugin(result, to) ||
            instance_violation(use->instance, N_("gave a result that is no number"), error));
}

bool plugin_convert(PluginUse *use, Value raw, Value *value, GError **error)
{
    return calculate(use, false, raw, value, error);
}

bool plugin_invert(PluginUse *use, Value value, Value *raw, GError **error)
{
    return calculate(use, true, value, raw, error);
}

typedef struct {
    PluginUse *use;
    Value value;
} Inversion;

static void send_inverse(Child *child, void *context)
{
    const Inversion *inversion = context;
    g_autoptr(GError) error = NULL;
    Value raw = value_none();
    plugin_invert(inversion->use, inversion->value, &raw, &error);
    SatrunValue result = value_for_plugin(raw, NULL);
    child_send(child,
               g_variant_new("(^ayuxd)", error ? error->message : "", result.type, result.integer, result.number));
}

/* NULL if the plugin ended its process. That is remembered, so that a hang is waited for once. */
static GVariant *ask_inverse(PluginUse *use, Value value)
{
    g_autofree char *ending = NULL;
    g_autoptr(GPtrArray) messages = child_run(send_inverse, &(Inversion){use, value}, INVERSE, &ending);
    if (messages->len == 1)
        return g_variant_ref(messages->pdata[0]);
    g_autofree char *text = g_strdup_printf(N_("plugin %s %s in the inverse of %s"), use->plugin->info.path,
                                            ending ? ending : "misbehaved", use->label);
    plugin_use_fail(use, g_intern_string(text));
    use->examined = true;
    PluginInfo *info = &use->plugin->info;
    info->failure = info->failure ? info->failure : use->failure;
    return NULL;
}

bool plugin_invert_isolated(PluginUse *use, Value value, Value *raw, GError **error)
{
    if (!use->inverses)
        use->inverses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_variant_unref);
    g_autofree char *key = value_to_text(value);
    GVariant *answer = g_hash_table_lookup(use->inverses, key);
    if (!answer && !use->failure && (answer = ask_inverse(use, value)))
        g_hash_table_insert(use->inverses, g_steal_pointer(&key), answer);
    if (!answer) {
        bool tolerated = !use->plugin || use->plugin->host->tolerant;
        g_set_error_literal(error, SATRUN_ERROR, tolerated ? PLUGIN_LOST : 0, use->failure);
        return false;
    }
    const char *refusal;
    SatrunValue result = {0};
    g_variant_get(answer, "(^&ayuxd)", &refusal, &result.type, &result.integer, &result.number);
    return number_from_plugin(result, raw) || fail(error, "%s", refusal);
}

static bool transform(PluginUse *use, bool undo, uint32_t command_id, GByteArray *data, GError **error)
{
    if (!plugin_use_open(use, error))
        return false;
    Instance *instance = use->instance;
    SatrunStatus (*call)(void *, uint32_t, SatrunBytes) = undo ? transform_of(use)->undo : transform_of(use)->apply;
    if (!call)
        return fail(error, "%s cannot be undone (plugin %s)", use->label, use->plugin->file);
    const SatrunBytes given = {data->len ? data->data : (const uint8_t *)"", data->len};
    instance_start_output(instance);
    bool done = INSTANCE_CALL(instance, error, call(instance->self, command_id, given));
    instance->emitting = false;
    if (done)
        g_byte_array_append(g_byte_array_set_size(data, 0), instance->output->data, instance->output->len);
    return done;
}

bool plugin_transform(PluginUse *use, uint32_t command_id, GByteArray *data, GError **error)
{
    return transform(use, false, command_id, data, error);
}

bool plugin_untransform(PluginUse *use, uint32_t command_id, GByteArray *data, GError **error)
{
    return transform(use, true, command_id, data, error);
}
