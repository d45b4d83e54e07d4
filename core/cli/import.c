#include "cli/cli.h"
#include "import/convert.h"

enum { LAST_APID = 2046 };

static int import_main(const Subcommand *self, char ***arguments)
{
    g_autofree char *folder = NULL;
    g_autofree char *encoding = NULL;
    int apid = -1;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &folder, N_("The folder to write into"), "DIR"},
        {"encoding", 0, 0, G_OPTION_ARG_STRING, &encoding, N_("Character set of COSMOS or MIB files"), "CHARSET"},
        {"apid", 0, 0, G_OPTION_ARG_INT, &apid, N_("For packets and commands whose definition names no APID"), "N"},
        {0}};
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    if (!folder)
        return print_error(EXIT_REFUSED, "say where to write, with --out DIR");
    if (apid < -1 || apid > LAST_APID)
        return print_error(EXIT_REFUSED, "--apid %d: an APID is from 0 to %d", apid, LAST_APID);
    return import_convert((*arguments)[1], (*arguments)[2], encoding, apid, folder);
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
