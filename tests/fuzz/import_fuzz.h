/* Imports supplied files, and demands that satrun's own readers accept what is written. */
#pragma once

#include "dictionary/commands.h"
#include "dictionary/limits.h"
#include "import/import.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

static void read_back(const char *folder)
{
    g_autoptr(Input) input = input_new();
    Place campaign = {input_own(input, g_build_filename(folder, IMPORT_CAMPAIGN, NULL), g_free), 1};
    /* Formulas need a plugin, which would run in another process. */
    if (strstr((const char *)input_read(input, NOWHERE, campaign.file)->bytes.data, "lua"))
        return;
    const Telemetry *telemetry =
        telemetry_for(telemetry_load(input, campaign, input_path(input, campaign, "telemetry.csv"), NULL, NULL), NULL);
    limits_for(limits_load(input, campaign, input_path(input, campaign, "limits.csv"), NULL), NULL, telemetry);
    command_files_for(command_files_load(input, campaign, input_path(input, campaign, "commands.csv"),
                                         input_path(input, campaign, "arguments.csv"), NULL, NULL),
                      NULL);
    g_assert(!input_fault_count(input) || input_report(input));
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

static void fuzz_import(Input *input, const ImportFormat *format, const GPtrArray *paths)
{
    g_autoptr(Import) import = import_new(input);
    import_read(import, format, paths);
    if (input_fault_count(input))
        return;
    g_autofree char *folder = g_dir_make_tmp("satrun-import-XXXXXX", NULL);
    ImportSummary summary;
    if (!folder || !import_write(import, folder, &summary, NULL))
        g_error("nothing could be written");
    read_back(folder);
    remove_folder(folder);
}

/* A line such as `=pcf.dat` starts another file. What stands before the first is the file `name`. */
static int fuzz_files(const ImportFormat *format, const char *name, const uint8_t *data, size_t size)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (const uint8_t *end = data + size; name;) {
        const uint8_t *next = memmem(data, end - data, "\n=", 2);
        const uint8_t *body = next ? memchr(next + 1, '\n', end - next - 1) : NULL;
        input_supply(input, name, (Bytes){data, (body ? next : end) - data});
        g_ptr_array_add(paths, (char *)name);
        name = body ? input_own(input, g_strndup((const char *)next + 2, body - next - 2), g_free) : NULL;
        data = body;
    }
    input_forbid_disk(input);
    fuzz_import(input, format, paths);
    return 0;
}
