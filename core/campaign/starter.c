#include "campaign/starter.h"

#include "input/exit_status.h"
#include "input/folder.h"
#include "plugin/paths.h"

#include <errno.h>
#include <stdio.h>

static const char *const FILES[] = {"campaign.yaml", "telemetry.csv", "commands.csv",
                                    "arguments.csv", "limits.csv",    "procedure.csv"};

static bool copy_file(const char *folder, const char *name, GError **error)
{
    g_autofree char *starter = paths_data("configs/starter");
    g_autofree char *from = g_build_filename(starter, name, NULL), *to = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(from, &text, NULL, error))
        return false;
    FILE *file = fopen(to, "wxe");
    if (!file)
        return fail(error, "cannot create %s: %s", to, translate_errno(errno));
    bool written = fputs(text, file) >= 0;
    return (fclose(file) == 0 && written) || fail(error, "cannot write %s: %s", to, translate_errno(errno));
}

static bool write_campaign(const char *folder, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        if (!folder_lacks(folder, FILES[i], error))
            return false;
    if (!folder_make(folder, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++)
        if (!copy_file(folder, FILES[i], error))
            return false;
    return true;
}

int starter_write(const char *folder)
{
    g_autoptr(GError) error = NULL;
    if (!write_campaign(folder, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    g_autofree char *quoted = g_shell_quote(folder);
    printf(_("Wrote a campaign to start from. To try it against the simulator:\n\n"
             "  cd %s\n  satrun sim campaign.yaml &\n  satrun run campaign.yaml procedure.csv\n  kill $!\n"),
           quoted);
    return EXIT_CLEAN;
}
