#include "cli/cli.h"
#include "codec/value.h"
#include "import/convert.h"

enum { LAST_APID = 2046 };

static int import_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *folder = NULL;
    g_autofree char *encoding = NULL;
    g_auto(GStrv) apid_texts = NULL;
    g_auto(GStrv) settings = NULL;
    gboolean erb = FALSE;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &folder, N_("The folder to write into"), "DIR"},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &encoding, N_("Character set of COSMOS or MIB files"), "CHARSET"},
        {"apid", 0, 0, G_OPTION_ARG_STRING_ARRAY, &apid_texts,
         N_("For packets and commands whose definition names no APID"), "N"},
        {"erb", 0, 0, G_OPTION_ARG_NONE, &erb,
         N_("Let ruby run the code in COSMOS files; only for files that you trust"), NULL},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &settings, N_("A variable for that code"), "NAME=VALUE"},
        {0}};
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    if (!folder)
        return print_error(EXIT_REFUSED, "say where to write, with --out DIR");
    if (settings && !erb)
        return print_error(EXIT_REFUSED, "--set is for embedded Ruby, so it needs --erb");
    for (char **each = settings; each && *each; each++)
        if (!g_regex_match_simple("^[a-z_][A-Za-z0-9_]*=", *each, 0, 0))
            return print_error(EXIT_REFUSED, "--set %s: write NAME=VALUE, with the name of a Ruby variable", *each);
    g_autoptr(GArray) apids = g_array_new(FALSE, FALSE, sizeof(int));
    for (char **each = apid_texts; each && *each; each++) {
        Value apid;
        if (!value_parse(*each, &apid) || apid.kind != VALUE_INTEGER || apid.integer < 0 || apid.integer > LAST_APID)
            return print_error(EXIT_REFUSED, "--apid %s: an APID is from 0 to %d", *each, LAST_APID);
        g_array_append_vals(apids, &(int){(int)apid.integer}, 1);
    }
    char *none = NULL;
    return import_convert((*arguments)[1], (*arguments)[2],
                          &(ImportOptions){encoding, apids,
                                           settings ? settings
                                           : erb    ? &none
                                                    : NULL},
                          folder);
}

const Subcommand import_subcommand = {
    .name = "import",
    .operands = "xtce|cosmos|mib PATH --out DIR",
    .summary = N_("Convert an XTCE, COSMOS or SCOS-2000 dictionary"),
    .examples = "  satrun import xtce mission.xml --out mission\n"
                "  satrun import cosmos targets/INST/cmd_tlm --out inst\n"
                "  satrun import mib ASCII --out mission --encoding ISO-8859-1\n",
    .least_operands = 2,
    .most_operands = 2,
    .main = import_main,
};
