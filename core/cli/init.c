#include "cli/cli.h"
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
        return fail(error, "cannot create %s: %s", to, g_strerror(errno));
    bool written = fputs(text, file) >= 0;
    return (fclose(file) == 0 && written) || fail(error, "cannot write %s: %s", to, g_strerror(errno));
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

static int init_main(const Subcommand *self, char ***arguments)
{
    if (!cli_parse(self, NULL, arguments))
        return EXIT_REFUSED;
    const char *folder = (*arguments)[1];
    g_autoptr(GError) error = NULL;
    if (!write_campaign(folder, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    g_autofree char *quoted = g_shell_quote(folder);
    printf("Wrote a campaign to start from. To try it against the simulator:\n\n"
           "  cd %s\n  satrun sim campaign.yaml &\n  satrun run campaign.yaml procedure.csv\n  kill $!\n",
           quoted);
    return EXIT_CLEAN;
}

const Subcommand init_subcommand = {
    .name = "init",
    .operands = "DIR",
    .summary = "Write a small campaign to start from; it overwrites nothing",
    .examples = "  satrun init my-satellite\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = init_main,
};
