/* The contract between satrun and a plugin. Valid C99 and C++. A plugin links to nothing of satrun.
 *
 * Unless a comment says otherwise:
 * - An argument is borrowed for the call, and whoever allocates frees.
 * - An instance (`self`) is called from one thread. Many instances of one descriptor may be open at once.
 * - Text is UTF-8 and ends with a NUL. Data is a pointer and a size.
 * - Times are nanoseconds on one monotonic clock. A plugin opens no socket, reads no clock and never blocks.
 * - A struct that starts with `struct_size` only grows at its end; whoever makes it sets that member. The others
 *   stand in arrays or in other structs, and never change.
 * - A call returns SATRUN_OK, or gives a reason and returns SATRUN_FAILED: `return satrun_fail(host, ...)`.
 * - `open` may run only to check the user's input, in a process that then ends. When it fails, it frees what it
 *   made, and `close` is not called. */
#ifndef SATRUN_PLUGIN_H
#define SATRUN_PLUGIN_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* satrun loads a plugin that has its major number, and a minor number no higher than its own. */
#define SATRUN_ABI_MAJOR 1
#define SATRUN_ABI_MINOR 2

typedef int32_t SatrunStatus;
enum { SATRUN_OK = 0, SATRUN_FAILED = 1 };

#define SATRUN_SECOND INT64_C(1000000000)
/* The most data in one message or from one transform, and the longest frame in a stream. */
#define SATRUN_MAX_MESSAGE (UINT32_C(64) << 20)
/* The most that `read_file` reads. */
#define SATRUN_MAX_FILE (UINT32_C(4) << 20)

typedef struct {
    const uint8_t *data;
    size_t size;
} SatrunBytes;

enum { SATRUN_NO_VALUE, SATRUN_INT, SATRUN_UINT, SATRUN_REAL, SATRUN_TEXT, SATRUN_BYTES, SATRUN_LABEL };

typedef struct {
    uint32_t type;
    int64_t integer;  /* INT; UINT, cast; the raw number of a LABEL */
    double number;    /* REAL. satrun also fills it in for INT, UINT and LABEL, and with NaN for the rest. */
    SatrunBytes text; /* TEXT, BYTES, and the name of a LABEL; no NUL at the end */
} SatrunValue;

enum { SATRUN_SCALAR = 1, SATRUN_LIST, SATRUN_MAPPING };

/* A node of the user's YAML. satrun/options.h reads it. A tree lives until the instance that got it is closed. */
typedef struct SatrunOption SatrunOption;
struct SatrunOption {
    uint32_t struct_size;
    uint32_t kind;
    const char *key;           /* in a mapping, its key; otherwise that of the nearest mapping entry above */
    const char *text;          /* a scalar's text; otherwise "" */
    const SatrunOption *first; /* the first item of a list or mapping, or NULL */
    const SatrunOption *next;  /* the next item of the parent, or NULL */
};

/* For `later_segment`: its data is lost; or was delivered with its first segment. */
enum { SATRUN_UNJOINED = 1, SATRUN_JOINED };

enum {
    SATRUN_TELEMETRY = 1,
    SATRUN_COMMAND,
    SATRUN_REPLY,
    /* Since 1.1, in the role SATRUN_GROUND: `data` is the text by which a device names itself, for the record.
     * `refusal` is not 0 if it is another device than the one that is expected. */
    SATRUN_IDENTITY
};

/* Since 1.1: the refusal of a protocol without codes. Its `reason` is all that is shown. */
#define SATRUN_REFUSED_IN_WORDS UINT32_MAX

typedef struct {
    uint32_t struct_size;
    uint32_t kind;
    uint32_t satellite; /* SatrunSatellite.index */
    uint32_t id;        /* packet_id or command_id; a reply has its command's, if the protocol repeats it */
    uint64_t sequence;  /* a command's $sequence, which its reply repeats */
    int64_t time;       /* when its first frame came */
    SatrunBytes data;
    uint32_t refusal;   /* of a reply: 0 if the command was accepted, otherwise the front end's code */
    const char *reason; /* of a refusal: the code in words, or NULL */
    /* Since 1.1, for telemetry in the role SATRUN_GROUND: */
    uint32_t sequence_bits; /* the width of its count in `sequence`, or 0. With a count, satrun tells the live stream
                               from late copies, playback and restarts, so deliver those too. */
    uint32_t later_segment; /* not 0: it uses up a count, but is not the start of a packet, and is never read */

    /* Since 1.1, for a command in `encode`: */
    uint32_t safing; /* 1: it is cleanup, which nothing should hold back */
} SatrunMessage;

enum {
    SATRUN_JUNK_BYTES,   /* bytes that were no frame, or had a wrong checksum */
    SATRUN_STRAY_FRAMES, /* good frames for somebody else */
    SATRUN_LATE_COPIES,  /* messages that were dropped as repeated or overtaken */
    SATRUN_INCOMPLETE    /* messages that were dropped for a missing frame, or for their size */
};

enum { SATRUN_INFO, SATRUN_WARNING };

/* The sizes that `secret` takes. Shorter bytes would be found everywhere. */
enum { SATRUN_MIN_SECRET = 4, SATRUN_MAX_SECRET = 4096 };

/* What satrun offers to one instance. It lives from `open` to `close`. Call it only while satrun calls you. */
typedef struct SatrunHost SatrunHost;
struct SatrunHost {
    uint32_t struct_size;
    const SatrunOption *plugin_options; /* a mapping, perhaps empty, from the campaign's `plugins` list */
    const char *folder;                 /* absolute: the folder of the file that uses this instance */
    const char *plugin_folder;          /* absolute: the folder of the file that holds `plugin_options` */

    /* Gives the reason for a SATRUN_FAILED. `about` is the option at fault, or NULL. */
    void (*explain)(const SatrunHost *host, const SatrunOption *about, const char *reason);
    /* In an adapter's `encode`: one frame, which is one datagram on UDP. In a transform: more of the result. */
    void (*emit)(const SatrunHost *host, const uint8_t *data, size_t size);

    /* The next five are for an adapter's `receive`, `connected`, `tick` and `command_changed`. */
    void (*deliver)(const SatrunHost *host, const SatrunMessage *message);
    /* Sends a frame of the adapter's own at once: a log-in, a keep-alive, an acknowledgement. Never a command: a frame
     * that satrun knows as a copy of a command's is treated as a `repeat`. */
    void (*send)(const SatrunHost *host, uint32_t channel, const uint8_t *data, size_t size);
    /* With SATRUN_LOGS_IN, no command uses a channel until it is ready. `reason` says why not, or is NULL. */
    void (*set_ready)(const SatrunHost *host, uint32_t channel, uint32_t ready, const char *reason);
    /* Says that telemetry of this satellite was lost, so that nothing is claimed to have held across the hole. */
    void (*lost)(const SatrunHost *host, uint32_t satellite);
    void (*count)(const SatrunHost *host, uint32_t counter, uint64_t amount);

    /* For `open` and `add_satellite`: reads a file, such as a script or a table, as one of the run's inputs. It goes
     * into the record, so never read a secret with this. `about` is the option that names it, or NULL for a setting.
     * The bytes, and a NUL after them, live until `close`. On failure the reason is already given. */
    SatrunStatus (*read_file)(const SatrunHost *host, const SatrunOption *about, const char *name, size_t most_bytes,
                              SatrunBytes *bytes);

    /* Since 1.1, for any kind and any call: */
    /* A line for the run's log and record, at SATRUN_INFO or SATRUN_WARNING. Each instance gets 100 lines in 10 s. */
    void (*log)(const SatrunHost *host, uint32_t level, const char *text);
    /* From now on these bytes stand as `*` in traffic files, in recorded commands, and in every text of a plugin.
     * Call it before they are first sent. It fails, with the reason given, for bytes that stand in the campaign's
     * options, because those are recorded: take a secret from the environment or from a file. */
    SatrunStatus (*secret)(const SatrunHost *host, const uint8_t *data, size_t size);

    /* Since 1.1, for any call of an adapter: */
    /* The time of the present call; 0 in `open` and `add_satellite`. */
    int64_t (*now)(const SatrunHost *host);
    /* Asks for a `tick` at this time. Only the earliest wish is kept, so that tick must ask for any later one. */
    void (*set_timer)(const SatrunHost *host, int64_t time);

    /* Since 1.1, wherever `send` may be called: */
    /* Sends a command again, and records that: all its bytes as they left if `frame` is NULL, or else that one frame.
     * Gives 1 if it did. Gives 0 unless the command has left, has no reply yet and its step is open; and while its
     * channel is down or still has bytes to send. The peer must know a repeat, and act on the command only once. */
    uint32_t (*repeat)(const SatrunHost *host, uint32_t satellite, uint64_t sequence, const uint8_t *frame,
                       size_t size);
    /* Resets a TCP connection, or closes a serial port, and opens it again; `connected` tells of both. Commands on it
     * that have no reply yet get none. On UDP it does nothing. `reason` goes to the log. */
    void (*reconnect)(const SatrunHost *host, uint32_t channel, const char *reason);

    /* Since 1.1, for a layer's `receive`: gives the inside whole frames or packets, as if they were one datagram.
     * `time` is when their first byte came. */
    void (*pass)(const SatrunHost *host, SatrunBytes bytes, int64_t time);
    /* With SATRUN_ASKS: gives 1, and the id, if the dictionary has a command with this data. */
    uint32_t (*identify)(const SatrunHost *host, uint32_t satellite, SatrunBytes data, uint32_t *id);
};

/* What each kind says about itself, for `satrun plugin list` and `satrun plugin test`. */
typedef struct {
    const char *name;    /* as users write it: letters, digits, `-` and `_` */
    const char *summary; /* one line */
    const char *usage;   /* its options or setting, a line for each; NULL if it has none */
    const char *example; /* a setting that `open` accepts, or an adapter's options as YAML; NULL for none */
} SatrunAbout;

/* Adapters
 *
 * One instance serves all the satellites whose links share sockets. Each socket or file is a channel, numbered from
 * 0. satrun keeps the bytes of a stream that the adapter has not consumed, so an adapter needs no buffer for them. */

enum {
    SATRUN_GROUND = 1, /* encodes commands; delivers replies and telemetry */
    SATRUN_FRONT_END,  /* delivers commands; encodes replies and telemetry: for the simulator and for tests */
    SATRUN_RECORDING   /* `satrun decode`: gets one satellite; unless its options name one, all telemetry is its own */
};

#define SATRUN_NO_CHANNEL UINT32_MAX

typedef struct {
    uint32_t struct_size;
    uint32_t index;              /* 0 for the first that is added, then 1, ... */
    const SatrunOption *options; /* a mapping, perhaps empty */
    uint32_t command_channel;    /* either may be SATRUN_NO_CHANNEL, and both may be the same */
    uint32_t telemetry_channel;
    int64_t stale_after;
    uint32_t serial; /* since 1.1: 1 if its address is a serial line */
    /* Since 1.1: bit n is set if the dictionary has an argument named as a checksum in byte n of some command's data.
     */
    uint64_t checksum_bytes;
    /* Since 1.1, after a crash or in a `resume`: the last SATRUN_IDENTITY without a refusal; otherwise NULL. A byte
     * that is not printable UTF-8 stands as \xNN. */
    const char *identity;
} SatrunSatellite;

enum {
    SATRUN_TELLS_APART = 1,       /* other satellites may be added; the adapter refuses two with one identity */
    SATRUN_REPLIES = 2,           /* each command gets a reply */
    SATRUN_LOGS_IN = 4,           /* after `connected`, a channel waits for `set_ready` */
    SATRUN_NEEDS_DATAGRAMS = 8,   /* its frames do not say where they end, so satrun refuses a tcp:// address */
    SATRUN_PADS_TO_MULTIPLE = 16, /* longer data is padded too, to a multiple of `least_data` */
    /* Since 1.1, for telemetry with `sequence_bits`: */
    SATRUN_GAP_FREE = 32,     /* each id's count rises by one, so a skipped count is lost telemetry */
    SATRUN_KEEPS_COPIES = 64, /* no packet is set aside for its count */
    /* Since 1.1: a frame of the adapter's own may equal a command's, as a query does. `send` then takes any frame. */
    SATRUN_SENDS_ALIKE = 128,
    /* Since 1.1, for instruments: frames hold no ids, and telemetry comes only as the answer to a command.
     * - An answer has its command's id, and the time at which that command left.
     * - A command leaves only when `turn` says so.
     * - `rejudge` uses the role SATRUN_RECORDING too, with all satellites, and that role also gets `outgoing` input.
     * - A front end delivers commands without ids, and encodes only replies: their data is the answer, if there is one,
     *   and they may have no frame. */
    SATRUN_ASKS = 256
};

/* Since 1.2. A telemetry datagram of `frame_size` bytes is one frame, and it can be this satellite's only if its four
 * bytes from `offset` on, read as a big-endian number and ANDed with `mask`, give `value`. */
typedef struct {
    uint32_t frame_size; /* 0 if there is no such rule */
    uint32_t offset, mask, value;
} SatrunSignature;

/* satrun makes it, with no flags and the widest limits, and the adapter amends it. */
typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    uint32_t max_id;
    uint32_t max_data;     /* bytes in a command */
    uint32_t header_bytes; /* at the start of a message's data, which `encode` may fill in */
    uint64_t identity;     /* with SATRUN_TELLS_APART: a number that stands for this satellite on the wire */
    /* So that satrun knows a hazardous command by the bytes that will really go out: */
    uint64_t own_bytes;  /* bit n is set if `encode` overwrites byte n of a command's data */
    uint32_t least_data; /* `encode` pads a command's data to this size */
    uint8_t pad;         /* with this byte */
    /* Since 1.2, and optional: on a broadcast port, satrun then need not read other satellites' frames. */
    SatrunSignature signature;
} SatrunLinkTraits;

typedef struct {
    uint32_t struct_size;
    uint32_t channel;
    int64_t time; /* when the first of these bytes came */
    SatrunBytes bytes;
    uint32_t datagram; /* 1: these bytes are the rest of a datagram, so no more will follow them */
    uint64_t sender;   /* since 1.1: stands for the host that sent a datagram, or is 0. Never join two hosts' frames. */
    uint32_t after_loss; /* since 1.1: 1 if bytes before these are known to be lost. Never join frames across that. */
    uint32_t outgoing;   /* since 1.1, with SATRUN_ASKS: 1 if these bytes went to the instrument, as one datagram */
} SatrunInput;

/* Since 1.1. What becomes of each command that `encode` has framed:
 *
 *     encode -> SATRUN_LEFT -> SATRUN_FINISHED or SATRUN_EXPIRED
 *            -> SATRUN_WITHDRAWN
 *
 * A command's end is told before its satellite's next `encode`, unless the run ends first. */
enum {
    SATRUN_LEFT = 1,  /* it was handed to its channel; until its end or its reply, it may be repeated */
    SATRUN_WITHDRAWN, /* no byte of it has left, or ever will */
    SATRUN_FINISHED,  /* its step is over, and it had its reply, or none is due */
    SATRUN_EXPIRED    /* its step is over without the reply that was due; it may have arrived or not */
};

typedef struct {
    uint32_t struct_size;
    uint32_t state;
    uint32_t satellite;
    uint32_t id;
    uint32_t channel; /* the satellite's command channel */
    /* With SATRUN_EXPIRED: 1 if `reconnect` can only help. The address is tcp://, nothing has come on the connection
     * since this command left, and every command on it has had at least half a second. */
    uint32_t stalled;
    uint64_t sequence; /* as `encode` left it */
    int64_t time;
} SatrunCommandChange;

enum { SATRUN_HAS_FRONT_END = 1 };

typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    SatrunAbout about;
    SatrunStatus (*open)(const SatrunHost *host, uint32_t role, void **self);
    void (*close)(void *self);
    /* Called for every satellite before any of the calls below. Refuses bad or unknown options. */
    SatrunStatus (*add_satellite)(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits);
    /* Takes one frame, or some junk, from the start of the input, and sets `consumed` to its size. It is called
     * again with the rest. 0 asks for more bytes; in a datagram, it drops the rest as junk. Junk is no failure. */
    SatrunStatus (*receive)(void *self, const SatrunInput *input, size_t *consumed);
    /* Emits the frames of one message. satrun may never send them. A command comes with a `sequence` that rises by
     * one for each of its satellite's commands, across `resume` too: replace it with the number that the frames
     * hold, if that differs. Telemetry comes with 0, for the adapter to number; or, since 1.1, with 1 when a simulated
     * satellite has restarted, for its counts to start again. Failing refuses only this message. */
    SatrunStatus (*encode)(void *self, SatrunMessage *message);
    /* Optional. A channel has come up (1) or gone down (0). satrun has dropped its unconsumed bytes. */
    SatrunStatus (*connected)(void *self, uint32_t channel, uint32_t up, int64_t time);
    /* Optional. Called after each `connected`, and at the time that it last asked for in `next` (preset: never). */
    SatrunStatus (*tick)(void *self, int64_t time, int64_t *next);
    /* Optional, since 1.1. For the role SATRUN_GROUND. */
    SatrunStatus (*command_changed)(void *self, const SatrunCommandChange *change);
    /* Optional, since 1.1, with SATRUN_ASKS. Sets `go` to 0 while the satellite's framed command must wait, and is then
     * called again after each other call. It may `send`. With 1, the command leaves at once. */
    SatrunStatus (*turn)(void *self, uint32_t satellite, uint32_t *go);
} SatrunAdapter;

/* Rules
 *
 * An instance judges one criterion, in one window after another: `begin`, any number of `sample` and `gap`, and
 * `end` if the window lasts that long. Each call says how the rule stands now; satrun applies the criterion's
 * `when` to that. A rule that cannot tell yet says UNDECIDED, which neither passes nor breaks anything. */

typedef int32_t SatrunVerdict;
enum {
    SATRUN_UNDECIDED = 0,
    SATRUN_FALSE,
    SATRUN_TRUE,
    SATRUN_CANNOT_JUDGE, /* makes the step an error */
    SATRUN_NOT_A_NUMBER  /* an input is NaN: like FALSE, but it breaks `never` too, and is no answer to an `if` */
};

typedef struct {
    uint32_t struct_size;
    const char *setting;       /* the criterion's `value`; "" if blank */
    const char *const *inputs; /* the names in its `parameter` */
    uint32_t input_count;
    const char *const *arguments; /* the names of the command's arguments */
    uint32_t argument_count;
} SatrunRuleSetup;

enum {
    SATRUN_NEEDS_BASELINE = 1, /* it is relative: `begin` must have a value of each input */
    SATRUN_DECIDES_AT_END = 2  /* only `end` can say TRUE, so a step lasts its whole window */
};

/* satrun makes it, empty, and the rule amends it. */
typedef struct {
    uint32_t struct_size;
    uint32_t flags;
    /* Parameters that the setting names, which live until `close`. Their readings follow those of `inputs`. */
    const char *const *more_inputs;
    uint32_t more_input_count;
    /* Texts that the setting compares inputs with, which live as long: satrun refuses a misspelt enum label. */
    const char *const *labels;
    uint32_t label_count;
} SatrunRuleTraits;

typedef struct {
    SatrunValue value; /* converted; SATRUN_NO_VALUE if there is none, or it is stale */
    int64_t time;      /* when its packet came */
    uint32_t fresh;    /* 1 if it came in the packet that this call is about */
    uint32_t wrapped;  /* 1 if it is a counter's, and over half its range from the last: a wrap, or a reset */
} SatrunReading;

typedef struct {
    uint32_t struct_size;
    int64_t time;                  /* the window's start in `begin`; the packet's time in `sample` */
    const SatrunReading *readings; /* the newest of each input; in `begin`, the baselines */
    uint32_t reading_count;
    const SatrunValue *arguments; /* in the order of SatrunRuleSetup.arguments */
    uint32_t argument_count;
} SatrunSample;

typedef struct {
    uint32_t struct_size;
    SatrunAbout about;
    uint32_t example_inputs; /* how many names in `parameter` go with `about.example` */
    SatrunStatus (*open)(const SatrunHost *host, const SatrunRuleSetup *setup, SatrunRuleTraits *traits, void **self);
    void (*close)(void *self);
    /* Forgets the last window. The verdict is on the baselines alone: it decides `if`, `end` and `before`, and a
     * command is proven only by a rule that was FALSE, here or later, and then TRUE. */
    SatrunStatus (*begin)(void *self, const SatrunSample *baseline, SatrunVerdict *verdict);
    /* A packet has brought at least one input. */
    SatrunStatus (*sample)(void *self, const SatrunSample *sample, SatrunVerdict *verdict);
    /* Optional. Packets were lost, or none came for too long. `verdict` is preset to the last one, as in `end`. */
    SatrunStatus (*gap)(void *self, int64_t time, SatrunVerdict *verdict);
    /* Optional without SATRUN_DECIDES_AT_END. */
    SatrunStatus (*end)(void *self, int64_t time, SatrunVerdict *verdict);
    /* Writes what it saw for the last verdict, as `snprintf` would; satrun says what was wanted. Called on demand. */
    void (*describe)(void *self, char *text, size_t size);
} SatrunRule;

/* Conversions: `name(setting)` in a dictionary. The result depends on nothing but the setting and the input. */
typedef struct {
    uint32_t struct_size;
    SatrunAbout about;
    SatrunStatus (*open)(const SatrunHost *host, const char *setting, void **self);
    void (*close)(void *self);
    /* Gives an INT, UINT or REAL. Outside the formula's range it gives a REAL that is NaN, and does not fail. */
    SatrunStatus (*convert)(void *self, const SatrunValue *raw, SatrunValue *value);
    /* Optional: for commands' arguments and the simulator. Fails if no raw number gives `value`. */
    SatrunStatus (*invert)(void *self, const SatrunValue *value, SatrunValue *raw);
} SatrunConversion;

/* Transforms: `name` or `name(setting)` in a procedure. Each call emits its result. Failing refuses that command. */
typedef struct {
    uint32_t struct_size;
    SatrunAbout about;
    SatrunStatus (*open)(const SatrunHost *host, const char *setting, void **self);
    void (*close)(void *self);
    SatrunStatus (*apply)(void *self, uint32_t command_id, SatrunBytes data);
    /* Optional: for the simulator and for tests. Fails if `apply` cannot have made `data`. */
    SatrunStatus (*undo)(void *self, uint32_t command_id, SatrunBytes data);
} SatrunTransform;

typedef struct SatrunLayer SatrunLayer; /* in layer.h */

/* Constant, like all that it points to. Each list is NULL, or ends with a NULL. */
typedef struct {
    uint32_t struct_size;
    uint16_t abi_major, abi_minor;
    const char *name;
    const char *version;
    const char *usage; /* the options that it takes in the `plugins` list, a line for each; NULL if it takes none */
    const SatrunAdapter *const *adapters;
    const SatrunRule *const *rules;
    const SatrunConversion *const *conversions;
    const SatrunTransform *const *transforms;
    /* Optional. Refuses bad `plugin_options` when the plugin is listed, even if nothing uses it. */
    SatrunStatus (*check_options)(const SatrunHost *host);
    const SatrunLayer *const *layers; /* since 1.1 */
} SatrunPlugin;

/* The first three members of a SatrunPlugin. */
#define SATRUN_PLUGIN_HEAD sizeof(SatrunPlugin), SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR

/* The one function that a plugin exports. It gets satrun's ABI version, and returns its descriptor, or NULL to
 * refuse. Most plugins just return the descriptor: satrun compares the versions, and names both if they clash. */
__attribute__((visibility("default"))) const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor);

/* Defines that function. */
#define SATRUN_EXPORT(descriptor) \
    const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor) \
    { \
        (void)abi_major; \
        (void)abi_minor; \
        return &(descriptor); \
    }

/* Marks a text of a bundled plugin for satrun's translation. It does nothing else. */
#define SATRUN_MESSAGE(text) text

/* Gives a reason, formatted as by `printf`, that blames `option`. Returns SATRUN_FAILED. */
__attribute__((format(printf, 3, 4))) static inline SatrunStatus
satrun_fail_at(const SatrunHost *host, const SatrunOption *option, const char *format, ...)
{
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    host->explain(host, option, reason);
    return SATRUN_FAILED;
}

#define satrun_fail(host, ...) satrun_fail_at(host, NULL, __VA_ARGS__)

/* `log`, formatted as by `printf`. */
__attribute__((format(printf, 3, 4))) static inline void satrun_log(const SatrunHost *host, uint32_t level,
                                                                    const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    host->log(host, level, text);
}

/* For `command_changed`, so that a front end that has stopped answering does not get the next commands too. */
static inline SatrunStatus satrun_reconnect_if_stalled(const SatrunHost *host, const SatrunCommandChange *change)
{
    if (change->stalled)
        host->reconnect(host, change->channel, SATRUN_MESSAGE("the front end has stopped answering"));
    return SATRUN_OK;
}

#ifdef __cplusplus
}
#endif
#endif
