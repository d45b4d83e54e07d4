#include "cli/cli.h"
#include "decode/capture_packets.h"
#include "decode/output.h"
#include "plugin/active_plugin.h"

#include <string.h>

typedef struct {
    char *adapter, *port, *limits, *set, *satellite, *encoding, *options_file;
    char **plugins, **options;
    gboolean statistics;
} Flags;

static void flags_clear(Flags *flags)
{
    char *texts[] = {flags->adapter,   flags->port,     flags->limits,      flags->set,
                     flags->satellite, flags->encoding, flags->options_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(flags->plugins);
    g_strfreev(flags->options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static Cell flag_cell(Input *input, const char *flag, const char *text)
{
    return (Cell){input, NOWHERE, flag, text ? text : "", false};
}

/* Each --option becomes a line of YAML, so that its value may be all that it could be in a campaign. */
static const Node *load_options(Input *input, const Flags *flags)
{
    if (flags->options && flags->options_file)
        input_fault(input, NOWHERE, "give --option or --options, not both");
    if (!flags->options)
        return flags->options_file ? node_load(input, NOWHERE, flags->options_file) : NULL;
    g_autoptr(GString) yaml = g_string_new(NULL);
    for (char **option = flags->options; *option; option++) {
        const char *equals = strchr(*option, '=');
        if (equals)
            g_string_append_printf(yaml, "%.*s: %s\n", (int)(equals - *option), *option, equals + 1);
        else
            cell_fault(flag_cell(input, "--option", *option), "write KEY=VALUE");
    }
    input_supply(input, "--option", (Bytes){(uint8_t *)yaml->str, yaml->len});
    return yaml->len ? node_load(input, NOWHERE, "--option") : NULL;
}

static bool load(Input *input, const Flags *flags, const char *path, DecodedSetup *setup, Playback *playback)
{
    if (flags->encoding)
        input_set_encoding(input, NOWHERE, flags->encoding);
    Host *host = host_new(input);
    host_load_on_demand(host);
    for (char **plugin = flags->plugins; plugin && *plugin; plugin++)
        host_load(host, NOWHERE, *plugin, NULL);
    AdapterSetup adapter = {.options = load_options(input, flags), .stale_after = 10 * NANOS_PER_SECOND};
    playback->adapter = host_use_adapter(host, NOWHERE, flags->adapter ? flags->adapter : "ccsds", adapter);
    int64_t port = ANY_PORT;
    cell_integer(flag_cell(input, "--port", flags->port), 1, UINT16_MAX, &port);
    playback->port = (int)port;

    setup->telemetry = telemetry_for(telemetry_load(input, NOWHERE, path, NULL, host), flags->satellite);
    if (!input_fault_count(input) && !setup->telemetry->packet_count)
        input_fault(input, (Place){path, 0}, "no row applies; if they name satellites, choose one with --satellite");
    if (flags->limits)
        setup->limits =
            limits_for(limits_load(input, NOWHERE, flags->limits, NULL), flags->satellite, setup->telemetry);
    limits_require_set(setup->limits, flag_cell(input, "--set", flags->set), &setup->set);
    host_verify(host);
    active_plugin_guard_process(host);
    return input_report(input);
}

typedef struct {
    const Telemetry *telemetry;
    Decoded *decoded;
    uint64_t packets, known;
} Decoding;

static bool take_packet(void *context, const SatrunMessage *message, GError **error)
{
    Decoding *decoding = context;
    uint64_t index = decoding->packets++;
    Bytes data = {message->data.data, message->data.size};
    const Packet *packet =
        message->kind == SATRUN_TELEMETRY ? telemetry_identify(decoding->telemetry, message->id, data) : NULL;
    decoding->known += packet != NULL;
    return !packet || decoded_add(decoding->decoded, index, packet, data, error);
}

static int decode_capture(const char *path, DecodedSetup setup, Playback playback)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CaptureReader) reader = capture_open(path, &error);
    if (!reader)
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    if (capture_is_raw(reader) && playback.port != ANY_PORT)
        return cli_fail(EXIT_REFUSED, "%s is a raw byte stream, which has no ports: leave out --port", path);
    g_autoptr(Decoded) decoded = decoded_new(setup);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    Decoding decoding = {setup.telemetry, decoded, 0, 0};
    playback.packet = take_packet;
    playback.context = &decoding;
    bool played = playback_run(&playback, reader, path, notes, &error);
    /* Rows up to a fault are right. Statistics of a part would pass for those of the whole. */
    if (played || !setup.statistics)
        decoded_finish(decoded, played ? &error : NULL);
    for (guint i = 0; i < notes->len; i++)
        cli_fail(EXIT_CLEAN, "%s", (char *)notes->pdata[i]);
    if (error)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    if (!decoding.known)
        cli_fail(EXIT_CLEAN,
                 "%s: the dictionary knows none of the %" G_GUINT64_FORMAT " packets found; check --adapter%s", path,
                 decoding.packets, capture_is_raw(reader) ? "" : " and --port");
    return EXIT_CLEAN;
}

static int decode_main(const Subcommand *self, char ***arguments)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry options[] = {
        {"stats", 0, 0, G_OPTION_ARG_NONE, &flags.statistics, "Print statistics for each parameter", NULL},
        {"adapter", 0, 0, G_OPTION_ARG_FILENAME, &flags.adapter, "The adapter, or its .so file (default: ccsds)",
         "NAME"},
        {"option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.options, "An option of the adapter", "KEY=VALUE"},
        {"options", 0, 0, G_OPTION_ARG_FILENAME, &flags.options_file, "The adapter's options, as YAML", "FILE"},
        {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.plugins, "Load a plugin that is not installed", "FILE"},
        {"port", 0, 0, G_OPTION_ARG_FILENAME, &flags.port, "Only UDP to this port, and TCP from it", "N"},
        {"limits", 0, 0, G_OPTION_ARG_FILENAME, &flags.limits, "Check the values against these limits", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME, &flags.set, "Use this limit set", "NAME"},
        {"satellite", 0, 0, G_OPTION_ARG_FILENAME, &flags.satellite, "Use this satellite's own rows", "ID"},
        {"encoding", 0, 0, G_OPTION_ARG_FILENAME, &flags.encoding, "Of the CSV files (default: UTF-8)", "NAME"},
        {0}};
    if (!cli_parse(self, options, arguments))
        return EXIT_REFUSED;
    g_autoptr(Input) input = input_new();
    DecodedSetup setup = {.statistics = flags.statistics, .out = stdout};
    Playback playback = {0};
    if (!load(input, &flags, (*arguments)[1], &setup, &playback))
        return EXIT_REFUSED;
    return decode_capture((*arguments)[2], setup, playback);
}

const Subcommand decode_subcommand = {
    .name = "decode",
    .operands = "TELEMETRY.csv CAPTURE",
    .summary = "Decode a pcap file or a raw byte stream to CSV",
    .examples = "  satrun decode telemetry.csv pass.pcap --port 1235 > values.csv\n"
                "  satrun decode telemetry.csv packets.bin --limits limits.csv --stats\n"
                "  satrun decode telemetry.csv traffic.pcap --adapter frame500 --option satellite=1",
    .least_operands = 2,
    .most_operands = 2,
    .main = decode_main,
};
