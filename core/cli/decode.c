#include "decode/decode.h"
#include "cli/cli.h"

static int decode_main(const Subcommand *self, char ***arguments)
{
    g_auto(DecodeOptions) options = {0};
    const GOptionEntry entries[] = {
        {"stats", 0, 0, G_OPTION_ARG_NONE, &options.statistics, N_("Print statistics for each parameter"), NULL},
        {"adapter", 0, 0, G_OPTION_ARG_FILENAME, &options.adapter, N_("The adapter, or its .so file (default: ccsds)"),
         "NAME"},
        {"option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.adapter_options, N_("An option of the adapter"),
         "KEY=VALUE"},
        {"options", 0, 0, G_OPTION_ARG_FILENAME, &options.adapter_options_file, N_("The adapter's options, as YAML"),
         "FILE"},
        {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.plugins, N_("Load a plugin that is not installed"),
         "FILE"},
        {"port", 0, 0, G_OPTION_ARG_FILENAME, &options.port, N_("Only UDP to this port, and TCP from it"), "N"},
        {"limits", 0, 0, G_OPTION_ARG_FILENAME, &options.limits, N_("Check the values against these limits"), "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME, &options.set, N_("Use this limit set"), "NAME"},
        {"satellite", 0, 0, G_OPTION_ARG_FILENAME, &options.satellite,
         N_("This satellite of the campaign, or its own rows"), "ID"},
        {"link", 0, 0, G_OPTION_ARG_FILENAME, &options.link, N_("This link of the campaign"), "NAME"},
        {"encoding", 0, 0, G_OPTION_ARG_FILENAME, &options.encoding, N_("Of the CSV files (default: UTF-8)"), "NAME"},
        {0}};
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    return decode_file((*arguments)[1], (*arguments)[2], &options);
}

const Subcommand decode_subcommand = {
    .name = "decode",
    .operands = "CAMPAIGN|TELEMETRY.csv CAPTURE",
    .summary = N_("Decode a pcap file or a raw byte stream to CSV"),
    .examples = "  satrun decode campaign.yaml frames.bin --satellite FM-1 --link radio\n"
                "  satrun decode telemetry.csv pass.pcap --port 1235 > values.csv\n"
                "  satrun decode telemetry.csv packets.bin --limits limits.csv --stats\n"
                "  satrun decode telemetry.csv traffic.pcap --adapter frame500 --option satellite=1",
    .least_operands = 2,
    .most_operands = 2,
    .main = decode_main,
};
