#include "import/convert.h"

#include "import/import.h"
#include "input/exit_status.h"
#include "input/text.h"
#include "procedure/plan.h"
#include "report/format.h"

#include <stdio.h>

enum { MOST_LOSSES_SHOWN = 200 };

static const ImportFormat *const FORMATS[] = {&XTCE_FORMAT, &COSMOS_FORMAT, &MIB_FORMAT};

static void print_summary(const ImportSummary *summary, const char *folder)
{
    size_t places = 0;
    for (size_t i = 0; i < summary->loss_count; i++) {
        const Loss *loss = &summary->losses[i];
        places += loss->others + 1;
        if (i >= MOST_LOSSES_SHOWN)
            continue;
        g_autofree char *line = g_strdup_printf("%s:%u: %s", loss->place.file, loss->place.line, loss->text);
        g_autofree char *safe = text_safe(line);
        fprintf(stderr, loss->others ? _("%s (and %zu more like it)\n") : "%s\n", safe, loss->others);
    }
    if (summary->loss_count > MOST_LOSSES_SHOWN)
        fprintf(stderr, _("satrun: only the first %d are shown\n"), MOST_LOSSES_SHOWN);
    g_autofree char *safe = text_safe(folder);
    printf(_("Wrote %s: %s with %s and %s; %s (%zu hazardous) with %s and %s.\n"), safe,
           COUNTED("%s packet", "%s packets", summary->packets).text,
           COUNTED("%s parameter", "%s parameters", summary->parameters).text,
           COUNTED("%s limit", "%s limits", summary->limits).text,
           COUNTED("%s command", "%s commands", summary->commands).text, summary->hazardous,
           COUNTED("%s argument", "%s arguments", summary->arguments).text,
           COUNTED("%s criterion", "%s criteria", summary->criteria).text);
    if (places)
        printf(_("Not carried over, or changed: %zu. See %s there.\n"), places, IMPORT_LOSSES);
    else
        puts(_("Everything was carried over."));
}

static int convert(const ImportFormat *format, const char *path, const ImportOptions *options, const char *folder)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(Import) import = import_new(input);
    for (guint i = 0; i < options->apids->len; i++)
        import_assume_apid(import, g_array_index(options->apids, int, i));
    import_allow_erb(import, options->erb_settings);
    if (options->encoding)
        input_set_encoding(input, NOWHERE, options->encoding);
    g_autoptr(GPtrArray) paths = import_find_files(input, format, path);
    if (paths->len)
        import_read(import, format, paths);
    if (!input_report(input))
        return EXIT_REFUSED;
    ImportSummary summary;
    g_autoptr(GError) error = NULL;
    if (!import_write(import, folder, &summary, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    print_summary(&summary, folder);
    return EXIT_CLEAN;
}

static int check_result(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, IMPORT_CAMPAIGN, NULL);
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, path, NULL);
    if (campaign)
        plan_free(plan_load(input, campaign, NULL));
    if (!input_fault_count(input))
        return EXIT_CLEAN;
    input_report(input);
    return print_error(EXIT_FAILED, "the files are written, but do not pass `satrun check`: mend the rows above");
}

int import_convert(const char *format, const char *path, const ImportOptions *options, const char *folder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_ascii_strcasecmp(format, FORMATS[i]->name) == 0) {
            int status = convert(FORMATS[i], path, options, folder);
            return status == EXIT_CLEAN ? check_result(folder) : status;
        }
    return print_error(EXIT_REFUSED, "unknown format '%s'; use xtce, cosmos or mib", format);
}
