/* `satrun decode`: loads the dictionary, and prints a capture's values. */
#pragma once

#include "codec/basics.h"

/* As they were typed; NULL is the default. It owns its text: declare it with g_auto. */
typedef struct {
    char *adapter, *port, *limits, *set, *satellite, *link, *encoding, *adapter_options_file;
    char **plugins, **adapter_options;
    gboolean statistics;
} DecodeOptions;

void decode_options_clear(DecodeOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DecodeOptions, decode_options_clear)

/* `source` is a campaign if its name ends in .yaml or .yml, and otherwise a telemetry dictionary. Returns the exit
 * status. */
int decode_file(const char *source, const char *capture, const DecodeOptions *options);
