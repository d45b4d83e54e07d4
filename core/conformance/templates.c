#include "conformance/templates.h"

#include "input/exit_status.h"
#include "plugin/host.h"
#include "plugin/paths.h"

#include <errno.h>
#include <glib/gstdio.h>

static char *expand(const char *text, PluginKind kind, const char *name)
{
    GString *out = g_string_new(text);
    g_string_replace(out, "@NAME@", name, 0);
    g_string_replace(out, "@KIND@", PLUGIN_KIND_NAMES[kind], 0);
    g_string_replace(out, "@ABI@", G_STRINGIFY(SATRUN_ABI_MAJOR), 0);
    return g_string_free(out, FALSE);
}

static bool write_folder(PluginKind kind, const char *name, GError **error)
{
    static const char *const files[][2] = {{"templates/@KIND@.c", "@NAME@/@NAME@.c"},
                                           {"templates/@KIND@_test.c", "@NAME@/@NAME@_test.c"},
                                           {"templates/CMakeLists.txt.in", "@NAME@/CMakeLists.txt"},
                                           {"templates/plugin.spec.in", "@NAME@/@NAME@.spec"},
                                           {"templates/README.md.in", "@NAME@/README.md"}};
    if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_-]{0,63}\\z", name, 0, 0))
        return fail(error, "'%s' cannot name a plugin: use up to 64 letters, digits, - and _, starting with a letter",
                    name);
    /* All are read first, so that a missing template leaves no folder behind. */
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *source = expand(files[i][0], kind, name);
        g_autofree char *path = paths_data(source);
        g_autofree char *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, error)) {
            g_prefix_error(error, _("the SDK is not installed (package satrun-devel): "));
            return false;
        }
        g_ptr_array_add(texts, expand(text, kind, name));
    }
    if (g_mkdir(name, 0777) != 0)
        return fail(error, "cannot make the folder %s: %s", name, translate_errno(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = expand(files[i][1], kind, name);
        if (!g_file_set_contents(path, texts->pdata[i], -1, error))
            return false;
    }
    return true;
}

int templates_write(const char *kind_name, const char *name)
{
    PluginKind kind = 0;
    while (kind < PLUGIN_KINDS && strcmp(PLUGIN_KIND_NAMES[kind], kind_name) != 0)
        kind++;
    if (kind == PLUGIN_KINDS)
        return print_error(EXIT_REFUSED, "a plugin is an adapter, layer, rule, conversion or transform, not '%s'",
                           kind_name);
    g_autoptr(GError) error = NULL;
    if (!write_folder(kind, name, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    g_autofree char *prefix = paths_prefix();
    g_autofree char *quoted = g_shell_quote(prefix);
    printf(_("Wrote the folder %s. To build and test it:\n\n"
             "  cmake -S %s -B %s/build -DCMAKE_PREFIX_PATH=%s\n"
             "  cmake --build %s/build\n"
             "  ctest --test-dir %s/build --output-on-failure\n\n"
             "Then add ./%s/build/%s.so to a campaign's plugins.\n"),
           name, name, name, quoted, name, name, name, name);
    return EXIT_CLEAN;
}
