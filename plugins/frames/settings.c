#include "settings.h"

#include <satrun/options.h>

static SatrunStatus read_channels(const SatrunHost *host, const SatrunOption *list, TelemetrySettings *settings)
{
    uint64_t most = settings->aos ? 62 : 7, channel;
    settings->channels = list ? 0 : UINT64_MAX;
    if (list && (list->kind != SATRUN_LIST || !list->first))
        return satrun_fail_at(host, list, "option channels: wanted a list, as in [0, 1]");
    for (const SatrunOption *item = list ? list->first : NULL; item; item = item->next) {
        if (!satrun_parse_uint(item->text, &channel) || channel > most)
            return satrun_fail_at(host, item, "option channels '%s': wanted a whole number from 0 to %ju", item->text,
                                  most);
        settings->channels |= UINT64_C(1) << channel;
    }
    return SATRUN_OK;
}

static SatrunStatus read_telemetry(const SatrunHost *host, const SatrunOption *options, const CommandSettings *command,
                                   TelemetrySettings *settings)
{
    static const char *const keys[] = {"format",     "bytes",        "crc",          "asm",      "randomised",
                                       "skip_bytes", "spacecraft",   "channels",     "filtered", "clcw",
                                       "clcw_id",    "insert_bytes", "header_check", NULL};
    static const char *const formats[] = {"tm", "aos", NULL};
    *settings = (TelemetrySettings){.present = true, .spacecraft = NOT_GIVEN, .clcw_id = NOT_GIVEN};
    if (satrun_check_keys(host, options, keys) || satrun_require(host, options, "format") ||
        satrun_require(host, options, "bytes") ||
        satrun_option_choice(host, options, "format", formats, &settings->aos))
        return SATRUN_FAILED;
    uint64_t most_spacecraft = settings->aos ? 0xFF : 0x3FF;
    if (command->present)
        settings->spacecraft = command->spacecraft & most_spacecraft;
    if (satrun_option_uint(host, options, "bytes", 1, MOST_FRAME, &settings->bytes) ||
        satrun_option_uint(host, options, "skip_bytes", 0, MOST_SKIP, &settings->skip_bytes) ||
        satrun_option_uint(host, options, "insert_bytes", 0, MOST_FRAME, &settings->insert_bytes) ||
        satrun_option_uint(host, options, "spacecraft", 0, most_spacecraft, &settings->spacecraft) ||
        satrun_option_uint(host, options, "clcw_id", 0, UINT32_MAX, &settings->clcw_id) ||
        satrun_option_flag(host, options, "crc", &settings->crc) ||
        satrun_option_flag(host, options, "asm", &settings->marker) ||
        satrun_option_flag(host, options, "randomised", &settings->randomised) ||
        satrun_option_flag(host, options, "filtered", &settings->filtered) ||
        satrun_option_flag(host, options, "header_check", &settings->header_check) ||
        read_channels(host, satrun_option(options, "channels"), settings))
        return SATRUN_FAILED;
    bool needs_clcw = command->cop1 || settings->clcw_id != NOT_GIVEN;
    settings->clcw = needs_clcw;
    if (satrun_option_flag(host, options, "clcw", &settings->clcw))
        return SATRUN_FAILED;
    if (needs_clcw && !settings->clcw)
        return satrun_fail_at(host, satrun_option(options, "clcw"), "option clcw is off, but cop1 and clcw_id need it");
    if (!settings->aos && (settings->insert_bytes || settings->header_check))
        return satrun_fail_at(host, options, "options insert_bytes and header_check are for the format aos");
    size_t least =
        telemetry_header_size(settings) + PACKET_HEADER + 1 + telemetry_trailer_size(settings, settings->clcw);
    if (settings->bytes < least)
        return satrun_fail_at(host, satrun_option(options, "bytes"),
                              "option bytes '%ju': such a frame needs at least %zu", settings->bytes, least);
    return SATRUN_OK;
}

static SatrunStatus read_command(const SatrunHost *host, const SatrunOption *options, CommandSettings *settings)
{
    static const char *const keys[] = {"spacecraft", "channel", "crc",      "randomised", "cltu",
                                       "cop1",       "map",     "repeat_s", "unlock",     NULL};
    double repeat_s = 1;
    *settings = (CommandSettings){.present = true, .map = NOT_GIVEN};
    if (satrun_check_keys(host, options, keys) || satrun_require(host, options, "spacecraft") ||
        satrun_option_uint(host, options, "spacecraft", 0, 0x3FF, &settings->spacecraft) ||
        satrun_option_uint(host, options, "channel", 0, 63, &settings->channel) ||
        satrun_option_uint(host, options, "map", 0, 63, &settings->map) ||
        satrun_option_flag(host, options, "crc", &settings->crc) ||
        satrun_option_flag(host, options, "randomised", &settings->randomised) ||
        satrun_option_flag(host, options, "cltu", &settings->cltu) ||
        satrun_option_flag(host, options, "cop1", &settings->cop1) ||
        satrun_option_flag(host, options, "unlock", &settings->unlock) ||
        satrun_option_number(host, options, "repeat_s", &repeat_s))
        return SATRUN_FAILED;
    const SatrunOption *repeat = satrun_option(options, "repeat_s");
    if (repeat_s < 0.05 || repeat_s > 3600)
        return satrun_fail_at(host, repeat, "option repeat_s '%s': wanted 0.05 to 3600", repeat->text);
    if (!settings->cop1 && (repeat || settings->unlock))
        return satrun_fail_at(host, options, "options repeat_s and unlock need 'cop1: true'");
    settings->repeat_after = (int64_t)(repeat_s * SATRUN_SECOND);
    return SATRUN_OK;
}

SatrunStatus settings_read(const SatrunHost *host, const SatrunOption *options, Settings *settings)
{
    static const char *const keys[] = {"telemetry", "command", NULL};
    const SatrunOption *telemetry = satrun_option(options, "telemetry"), *command = satrun_option(options, "command");
    *settings = (Settings){0};
    if (satrun_check_keys(host, options, keys) || (command && read_command(host, command, &settings->command)) ||
        (telemetry && read_telemetry(host, telemetry, &settings->command, &settings->telemetry)))
        return SATRUN_FAILED;
    if (!telemetry && !command)
        return satrun_fail_at(host, options, "it needs the option telemetry, the option command, or both");
    if (settings->command.cop1 && !telemetry)
        return satrun_fail_at(host, command, "cop1 needs the option telemetry too, as the CLCW comes in those frames");
    return SATRUN_OK;
}
