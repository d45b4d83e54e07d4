/* The declarations of plugin ABI 1.0, frozen. Never edit this: plugins that were built on it must go on working. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#define SATRUN_ABI_MAJOR 1
#define SATRUN_ABI_MINOR 0
typedef int32_t SatrunStatus;
enum { SATRUN_OK = 0, SATRUN_FAILED = 1 };
#define SATRUN_SECOND INT64_C(1000000000)
#define SATRUN_MAX_MESSAGE (UINT32_C(64) << 20)
typedef struct {
    const uint8_t *data;
    size_t size;
} SatrunBytes;
enum { SATRUN_NO_VALUE, SATRUN_INT, SATRUN_UINT, SATRUN_REAL, SATRUN_TEXT, SATRUN_BYTES, SATRUN_LABEL };
typedef struct {
    uint32_t type;
    int64_t integer;
    double number;
    SatrunBytes text;
} SatrunValue;
enum { SATRUN_SCALAR = 1, SATRUN_LIST, SATRUN_MAPPING };
typedef struct SatrunOption SatrunOption;
struct SatrunOption {
    uint32_t struct_size;
    uint32_t kind;
    const char *key;
    const char *text;
    const SatrunOption *first;
    const SatrunOption *next;
};
enum { SATRUN_TELEMETRY = 1, SATRUN_COMMAND, SATRUN_REPLY };
typedef struct {
    uint32_t struct_size;
    uint32_t kind;
    uint32_t satellite;
    uint32_t id;
    uint64_t sequence;
    int64_t time;
    SatrunBytes data;
    uint32_t refusal;
    const char *reason;
} SatrunMessage;
enum { SATRUN_JUNK_BYTES, SATRUN_STRAY_FRAMES, SATRUN_LATE_COPIES, SATRUN_INCOMPLETE };
typedef struct SatrunHost SatrunHost;
struct SatrunHost {
    uint32_t struct_size;
    const SatrunOption *plugin_options;
    const char *folder;
    const char *plugin_folder;
    void (*explain)(const SatrunHost *host, const SatrunOption *about, const char *reason);
    void (*emit)(const SatrunHost *host, const uint8_t *data, size_t size);
    void (*deliver)(const SatrunHost *host, const SatrunMessage *message);
    void (*send)(const SatrunHost *host, uint32_t channel, const uint8_t *data, size_t size);
    void (*set_ready)(const SatrunHost *host, uint32_t channel, uint32_t ready, const char *reason);
    void (*lost)(const SatrunHost *host, uint32_t satellite);
    void (*count)(const SatrunHost *host, uint32_t counter, uint64_t amount);
    SatrunStatus (*read_file)(const SatrunHost *host, const SatrunOption *about, const char *name, size_t most_bytes,
                              SatrunBytes *bytes);
};
typedef struct {
    const char *name;
    const char *summary;
    const char *usage;
    const char *example;
} SatrunAbout;
enum { SATRUN_GROUND = 1, SATRUN_FRONT_END, SATRUN_RECORDING };
#define SATRUN_NO_CHANNEL UINT32_MAX
typedef struct {
    uint32_t struct_size;
    uint32_t index;
    const SatrunOption *options;
    uint32_t command_channel;
    uint32_t telemetry_channel;
    int64_t stale_after;
} SatrunSatellite;
enum {
    SATRUN_TELLS_APART = 1,
    SATRUN_REPLIES = 2,
    SATRUN_LOGS_IN = 4,
    SATRUN_NEEDS_DATAGRAMS = 8,
    SATRUN_PADS_TO_MULTIPLE = 16
};
typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    uint32_t max_id;
    uint32_t max_data;
    uint32_t header_bytes;
    uint64_t identity;
    uint64_t own_bytes;
    uint32_t least_data;
    uint8_t pad;
} SatrunLinkTraits;
typedef struct {
    uint32_t struct_size;
    uint32_t channel;
    int64_t time;
    SatrunBytes bytes;
    uint32_t datagram;
} SatrunInput;
enum { SATRUN_HAS_FRONT_END = 1 };
typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    SatrunAbout about;
    SatrunStatus (*open)(const SatrunHost *host, uint32_t role, void **self);
    void (*close)(void *self);
    SatrunStatus (*add_satellite)(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits);
    SatrunStatus (*receive)(void *self, const SatrunInput *input, size_t *consumed);
    SatrunStatus (*encode)(void *self, SatrunMessage *message);
    SatrunStatus (*connected)(void *self, uint32_t channel, uint32_t up, int64_t time);
    SatrunStatus (*tick)(void *self, int64_t time, int64_t *next);
} SatrunAdapter;
typedef int32_t SatrunVerdict;
enum { SATRUN_UNDECIDED = 0, SATRUN_FALSE, SATRUN_TRUE, SATRUN_CANNOT_JUDGE, SATRUN_NOT_A_NUMBER };
typedef struct {
    uint32_t struct_size;
    const char *setting;
    const char *const *inputs;
    uint32_t input_count;
    const char *const *arguments;
    uint32_t argument_count;
} SatrunRuleSetup;
enum { SATRUN_NEEDS_BASELINE = 1, SATRUN_DECIDES_AT_END = 2 };
typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    const char *const *more_inputs;
    uint32_t more_input_count;
    const char *const *labels;
    uint32_t label_count;
} SatrunRuleTraits;
typedef struct {
    SatrunValue value;
    int64_t time;
    uint32_t fresh;
    uint32_t wrapped;
} SatrunReading;
typedef struct {
    uint32_t struct_size;
    int64_t time;
    const SatrunReading *readings;
    uint32_t reading_count;
    const SatrunValue *arguments;
    uint32_t argument_count;
} SatrunSample;
typedef struct {
    uint32_t struct_size;
    SatrunAbout about;
    uint32_t example_inputs;
    SatrunStatus (*open)(const SatrunHost *host, const SatrunRuleSetup *setup, SatrunRuleTraits *traits, void **self);
    void (*close)(void *self);
    SatrunStatus (*begin)(void *self, const SatrunSample *baseline, SatrunVerdict *verdict);
    SatrunStatus (*sample)(void *self, const SatrunSample *sample, SatrunVerdict *verdict);
    SatrunStatus (*gap)(void *self, int64_t time, SatrunVerdict *verdict);
    SatrunStatus (*end)(void *self, int64_t time, SatrunVerdict *verdict);
    void (*describe)(void *self, char *text, size_t size);
} SatrunRule;
typedef struct {
    uint32_t struct_size;
    SatrunAbout about;
    SatrunStatus (*open)(const SatrunHost *host, const char *setting, void **self);
    void (*close)(void *self);
    SatrunStatus (*convert)(void *self, const SatrunValue *raw, SatrunValue *value);
    SatrunStatus (*invert)(void *self, const SatrunValue *value, SatrunValue *raw);
} SatrunConversion;
typedef struct {
    uint32_t struct_size;
    SatrunAbout about;
    SatrunStatus (*open)(const SatrunHost *host, const char *setting, void **self);
    void (*close)(void *self);
    SatrunStatus (*apply)(void *self, uint32_t command_id, SatrunBytes data);
    SatrunStatus (*undo)(void *self, uint32_t command_id, SatrunBytes data);
} SatrunTransform;
typedef struct {
    uint32_t struct_size;
    uint16_t abi_major, abi_minor;
    const char *name;
    const char *version;
    const char *usage;
    const SatrunAdapter *const *adapters;
    const SatrunRule *const *rules;
    const SatrunConversion *const *conversions;
    const SatrunTransform *const *transforms;
    SatrunStatus (*check_options)(const SatrunHost *host);
} SatrunPlugin;
#define SATRUN_PLUGIN_HEAD sizeof(SatrunPlugin), SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR
__attribute__((visibility("default"))) const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor);
