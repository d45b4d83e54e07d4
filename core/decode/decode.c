#include "decode/decode.h"

#include "decode/campaign_link.h"
#include "decode/capture_packets.h"
#include "decode/output.h"
#include "input/exit_status.h"
#include "plugin/active_plugin.h"
#include "plugin/log.h"

#include <string.h>

void decode_options_clear(DecodeOptions *options)
{
    char *texts[] = {options->adapter,   options->port, options->limits,   options->set,
                     options->satellite, options->link, options->encoding, options->adapter_options_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->plugins);
    g_strfreev(options->adapter_options);
}

static Cell option_cell(Input *input, const char *option, const char *text)
{
    return (Cell){input, NOWHERE, option, text ? text : "", false};
}

/* Each --option becomes a line of YAML, so that its value may be all that it could be in a campaign. */
static const Node *load_options(Input *input, const DecodeOptions *options)
{
    if (options->adapter_options && options->adapter_options_file)
        input_fault(input, NOWHERE, "give --option or --options, not both");
    if (!options->adapter_options)
        return options->adapter_options_file ? node_load(input, NOWHERE, options->adapter_options_file) : NULL;
    g_autoptr(GString) yaml = g_string_new(NULL);
    for (char **option = options->adapter_options; *option; option++) {
        const char *equals = strchr(*option, '=');
        if (equals)
            g_string_append_printf(yaml, "%.*s: %s\n", (int)(equals - *option), *option, equals + 1);
        else
            cell_fault(option_cell(input, "--option", *option), "write KEY=VALUE");
    }
    input_supply(input, "--option", (Bytes){(uint8_t *)yaml->str, yaml->len});
    return yaml->len ? node_load(input, NOWHERE, "--option") : NULL;
}

static const Limits *load_limits(Input *input, const DecodeOptions *options, const char *id, const DecodedSetup *setup)
{
    return limits_for(limits_load(input, NOWHERE, options->limits, NULL), id, setup->telemetry);
}

static Host *load_dictionary(Input *input, const DecodeOptions *options, const char *path, DecodedSetup *setup,
                             Playback *playback)
{
    if (options->encoding)
        input_set_encoding(input, NOWHERE, options->encoding);
    if (options->link)
        input_fault(input, NOWHERE, "--link needs a campaign in the place of %s", path);
    Host *host = host_new(input);
    host_load_on_demand(host);
    for (char **plugin = options->plugins; plugin && *plugin; plugin++)
        host_load(host, NOWHERE, *plugin, NULL);
    AdapterSetup adapter = {.options = load_options(input, options), .stale_after = 10 * NANOS_PER_SECOND};
    playback->adapter = host_use_adapter(host, NOWHERE, options->adapter ? options->adapter : "ccsds", adapter);
    setup->telemetry = telemetry_for(telemetry_load(input, NOWHERE, path, NULL, host), options->satellite);
    if (!input_fault_count(input) && !setup->telemetry->packet_count)
        input_fault(input, (Place){path, 0}, "no row applies; if they name satellites, choose one with --satellite");
    if (options->limits)
        setup->limits = load_limits(input, options, options->satellite, setup);
    return host;
}

/* NULL after a fault. */
static Host *load_campaign(Input *input, const DecodeOptions *options, const char *path, const char *capture,
                           DecodedSetup *setup, Playback *playback)
{
    CampaignLink found;
    if (options->adapter || options->adapter_options || options->adapter_options_file || options->plugins)
        input_fault(input, NOWHERE,
                    "the campaign gives the adapter; leave out --adapter, --option, --options and --plugin");
    if (!campaign_link_load(input, path, capture, options, &found))
        return NULL;
    setup->telemetry = found.satellite->telemetry;
    setup->limits = options->limits ? load_limits(input, options, found.satellite->id, setup) : found.satellite->limits;
    playback->adapter = found.link->adapter;
    playback->link = found.link->name;
    playback->instrument = found.link->asks ? found.satellite : NULL;
    playback->other_ports = found.other_ports;
    playback->only_host = found.only_host;
    return found.campaign->host;
}

static bool load(Input *input, const DecodeOptions *options, const char *path, const char *capture, DecodedSetup *setup,
                 Playback *playback)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    bool is_campaign = g_str_has_suffix(lower, ".yaml") || g_str_has_suffix(lower, ".yml");
    Host *host = is_campaign ? load_campaign(input, options, path, capture, setup, playback)
                             : load_dictionary(input, options, path, setup, playback);
    int64_t port = ANY_PORT;
    cell_integer(option_cell(input, "--port", options->port), 1, UINT16_MAX, &port);
    playback->port = (int)port;
    if (!host)
        return input_report(input);
    limits_require_set(setup->limits, option_cell(input, "--set", options->set), &setup->set);
    host_verify(host);
    if (!is_campaign && playback->adapter && plugin_use_traits(playback->adapter)->asks)
        input_fault(input, NOWHERE, "adapter %s knows an answer only by its query; give a campaign in the place of %s",
                    options->adapter, path);
    active_plugin_guard_process(host);
    plugin_log_to_stderr();
    return input_report(input);
}

typedef struct {
    const Telemetry *telemetry;
    const char *link;
    Decoded *decoded;
    uint64_t packets, known;
} Decoding;

static bool take_packet(void *context, const SatrunMessage *message, GError **error)
{
    Decoding *decoding = context;
    uint64_t index = decoding->packets++;
    Bytes data = {message->data.data, message->data.size};
    const Packet *packet = message->kind == SATRUN_TELEMETRY
                               ? telemetry_identify_on(decoding->telemetry, decoding->link, message->id, data)
                               : NULL;
    decoding->known += packet != NULL;
    return !packet || decoded_add(decoding->decoded, index, packet, data, error);
}

static int decode_capture(const char *path, DecodedSetup setup, Playback playback)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CaptureReader) reader = capture_open(path, &error);
    if (!reader)
        return print_error(EXIT_REFUSED, "%s", error->message);
    if (capture_is_raw(reader) && playback.port != ANY_PORT)
        return print_error(EXIT_REFUSED, "%s is a raw byte stream, which has no ports: leave out --port", path);
    g_autoptr(Decoded) decoded = decoded_new(setup);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    Decoding decoding = {setup.telemetry, playback.link, decoded, 0, 0};
    playback.packet = take_packet;
    playback.context = &decoding;
    bool played = playback_run(&playback, reader, path, notes, &error);
    /* Rows up to a fault are right. Statistics of a part would pass for those of the whole. */
    if (played || !setup.statistics)
        decoded_finish(decoded, played ? &error : NULL);
    for (guint i = 0; i < notes->len; i++)
        print_error(EXIT_CLEAN, "%s", (char *)notes->pdata[i]);
    if (error)
        return print_error(EXIT_FAILED, "%s", error->message);
    if (!decoding.known)
        print_error(EXIT_CLEAN, "%s: the dictionary knows none of the %ju packets found; check %s%s", path,
                    decoding.packets, playback.link ? _("the link's adapter and layers") : "--adapter",
                    capture_is_raw(reader) ? "" : _(" and --port"));
    return EXIT_CLEAN;
}

int decode_file(const char *source, const char *capture, const DecodeOptions *options)
{
    g_autoptr(Input) input = input_new();
    DecodedSetup setup = {.statistics = options->statistics, .out = stdout};
    Playback playback = {0};
    if (!load(input, options, source, capture, &setup, &playback))
        return EXIT_REFUSED;
    return decode_capture(capture, setup, playback);
}
