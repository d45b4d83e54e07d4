/* A random run whose truth is known:
 *   random_*.c      make up its files
 *   satellite.c     its satellites, and the way from them to the runners through the real frame500 adapter
 *   other_streams.c playback and neighbours
 *   disturbances.c  lost links, reboots, kills, a supervisor that stalls or dies, and the operator
 *   oracle.c        holds each command and verdict against what really happened, with none of the judge's code
 *   safing_oracle.c does the same for the cleanup as a whole */
#pragma once

#include "plugin/adapter.h"
#include "support/virtual_ground.h"

enum { MOST_SATELLITES = 3, MOST_LINKS = 2, MOST_FILES = 6, LOCKS = 2, COMMANDS = 8, PERIODIC = 3, EVENTS = PERIODIC };

/* The parameters, named p0, p1... States run from 0 to 7, and the first two kinds are in periodic packets. */
enum { STATES = 4, ACCEPTED = STATES, COUNTERS = 3, FAULTS = ACCEPTED + COUNTERS, CODE, SEQUENCE, SLOTS, NO_SLOT = -1 };
/* Some commands are not to be sent while p0 is LOCKED_OUT. */
enum { STATE_VALUES = 8, INTERLOCK = 0, LOCKED_OUT = 7, REJECTION = 99 };

enum { MOST_COMPLAINTS = 5 };
enum { OWN_HOST = 1, OTHER_HOST };
/* The campaign's hold_s. */
#define HOLD (15 * NANOS_PER_SECOND)

typedef enum { AS_NUMBER, AS_TENTHS, AS_LABEL } Shown;

typedef struct {
    int packet, bits;
    bool little_endian;
    Shown shown;
} Slot;

/* How the dictionary tells of a command's effect on a state. The measured ones move it there in a ramp, and the last
 * leaves it unannounced. */
typedef enum {
    DECLARED_EQ,
    DECLARED_ARGUMENT,
    DECLARED_ONCE,
    DECLARED_CHANGED,
    DECLARED_BETWEEN,
    DECLARED_AT_LEAST,
    DECLARED_NOT
} Declared;

/* What command number i, named Ci, really does. All of them add 1 to ACCEPTED. */
typedef struct {
    int state, value; /* DECLARED_CHANGED moves it on by one instead */
    Declared declared;
    int counter, amount;
    bool reports;    /* it gives an event with i as its CODE, and its SEQUENCE */
    unsigned judged; /* a bit for each slot on which it has a criterion that can be proof */
    bool forbids_rejection, has_interlock, hazardous;
    Nanos timeout;
} CommandTruth;

/* The row labelled with its index. */
typedef struct {
    Action action;
    OnFail on_fail;
    int file, link, judge_link;
    bool in_cleanup, ends_cleanup;
    bool must_go_out; /* a command of the top file's cleanup, in no block and for every satellite */
    int slot, value;  /* a check or a guard wants this slot to be below the value or, unless `below`, at least that */
    bool below;
} Line;

typedef struct {
    int caller; /* -1 for the top file */
    bool has_cleanup;
} File;

/* Where a satellite for which the verdict is right would have given the very same packets. */
typedef enum {
    EXCUSE_REBOOT, /* that no count had shown */
    EXCUSE_UNANNOUNCED,
    EXCUSE_SILENCE,      /* a packet that had not come for stale_after_s came again by itself */
    EXCUSE_OTHER_STREAM, /* that came while the live one did not */
    EXCUSE_COUNT,
    NO_EXCUSE = -1
} Excuse;

typedef struct {
    size_t runs, commands, packets, resumes, deaths, reboots, restarts, without_effect, ramps, short_circuits,
        healthy_steps, playbacks, neighbours, stalls, holds, cleanup_outages, not_safe, unclear, wrongs;
    size_t verdicts[VERDICT_COUNT], excused[EXCUSE_COUNT];
} Totals;

typedef struct RandomRun RandomRun;
typedef struct RandomSatellite RandomSatellite;
typedef struct Oracle Oracle;
typedef struct SafingOracle SafingOracle;

/* What a packet carries behind its fields, for the oracle alone. */
typedef struct {
    Nanos made;
    int values[SLOTS];
    int foreign; /* it is of another stream */
} Stamp;

typedef struct {
    RandomSatellite *sat;
    int index;
    Adapter *front_end, *ground;
    Nanos silent_until, wakes;
    Nanos down_until;
    uint32_t count;     /* its front end's last message number */
    Nanos counts_began; /* those numbers */
} RandomLink;

typedef struct {
    int link;
    Sender sender;
    int speed; /* against the live stream's */
    Nanos until;
    uint32_t count;
    int values[SLOTS];
} OtherStream;

struct RandomSatellite {
    RandomRun *run;
    VirtualWorker *worker;
    Oracle *oracle;
    SafingOracle *safing;
    RandomLink links[MOST_LINKS];
    OtherStream other;
    int values[SLOTS];
    int final_values[SLOTS]; /* the values once every effect under way has come */
    Nanos changed[SLOTS];    /* when the last of those comes */
    int boots;
};

typedef enum {
    OUTCOME_WORKS,
    OUTCOME_NO_EFFECT,
    OUTCOME_UNCOUNTED,
    OUTCOME_HARMS,
    OUTCOME_SHORTS, /* its state runs through the wanted value, to the end of its range */
    OUTCOME_REFUSED,
    OUTCOME_UNANSWERED,
    OUTCOME_COUNT
} CommandOutcome;

struct RandomRun {
    guint32 seed;
    GRand *random;
    bool verbose;
    Totals *totals;

    bool healthy;      /* every command works, and every packet comes, in order */
    bool incomplete;   /* its dictionary leaves some changes of state unannounced */
    bool disturbed;    /* there are kills, pauses and aborts */
    bool crowded;      /* there are other streams */
    bool names_sender; /* the links have `from` */
    double loss, trouble, strictness;
    int satellite_count, link_count;
    Nanos lags[MOST_LINKS], least_lag, most_lag, stale_after, periods[PERIODIC], record_delay;
    size_t padding[PERIODIC + 1]; /* before the fields, so that some packets take two frames */
    Slot slots[SLOTS];
    CommandTruth commands[COMMANDS];
    GArray *lines;
    File files[MOST_FILES];
    int file_count, last_command, last_argument;
    RunnerPolicy policy;

    Input *input;
    VirtualGround *ground;
    RandomSatellite satellites[MOST_SATELLITES];
    Nanos stalled_until; /* the supervisor; NANOS_NEVER while it is dead */
    Nanos all_stopped;   /* when an abort_all was recorded, or NANOS_NEVER */
    const RandomSatellite *holders[LOCKS];
};

static inline bool is_measured(const CommandTruth *command)
{
    return command->declared == DECLARED_BETWEEN || command->declared == DECLARED_AT_LEAST;
}

static inline bool chance(const RandomRun *run, double probability)
{
    return g_rand_double(run->random) < probability;
}

static inline int pick(const RandomRun *run, int count)
{
    return g_rand_int_range(run->random, 0, count);
}

static inline Nanos time_below(const RandomRun *run, Nanos most)
{
    return (Nanos)(g_rand_double(run->random) * (double)most);
}

static inline Nanos now_in(const RandomRun *run)
{
    return virtual_ground_now(run->ground);
}

/* These supply their files to the Input, and give the path to load. */
const char *random_campaign(RandomRun *run);
const char *random_procedure(RandomRun *run);
const char *supply_file(RandomRun *run, const char *name, const GString *text);
/* A state's value as a criterion spells it. */
void append_state(GString *out, const Slot *slot, int value);
/* Long enough for any effect to show, in a healthy run. */
Nanos random_timeout(const RandomRun *run);
/* More than any step takes once its window is open. */
Nanos longest_timeout(const RandomRun *run);

void random_satellite_start(RandomSatellite *sat);
void random_satellite_clear(RandomSatellite *sat);
void random_satellite_take_command(VirtualWorker *worker, int link, uint32_t id, Bytes data);
void random_satellite_reboot(RandomSatellite *sat);
/* Its worker is new, and remembers no packet. */
void random_satellite_forget(RandomSatellite *sat);

/* Sends a packet with this message number from this host. */
void random_link_send(RandomLink *path, int packet, const Stamp *stamp, Sender sender, uint32_t count);

void other_stream_start(VirtualWorker *worker, Bytes nothing);
/* Before the command has any effect. `state` is what it would make of its state. */
void other_stream_show(RandomSatellite *sat, const CommandTruth *command, int state);

/* Brings every link up, and resumes the run. */
void disturbances_resume(RandomRun *run);
void disturbances_emitted(VirtualWorker *worker, const Event *event);
void disturbances_start(RandomSatellite *sat);
void disturbances_recorded(VirtualWorker *worker, const Event *event);

Oracle *oracle_new(RandomSatellite *sat);
void oracle_free(Oracle *oracle);
/* Before the command has any effect. */
void oracle_command(Oracle *oracle, const CommandTruth *command, CommandOutcome outcome);
/* The last command, or with `by_command` false something else, will change a slot at `at`. */
void oracle_change(Oracle *oracle, int slot, Nanos at, bool by_command);
/* `shows` says whether the link's counts tell it. */
void oracle_reboot(Oracle *oracle, int link, bool shows);
void oracle_restart_told(Oracle *oracle, int link);
void oracle_other_stream(Oracle *oracle, int link);
/* The last frame of a packet has come to the port. oracle_packet follows if the packet gets to the runner. */
void oracle_arrival(Oracle *oracle, int link, bool foreign);
void oracle_packet(Oracle *oracle, int link, int packet, const Stamp *stamp, Nanos at);
void oracle_forget(Oracle *oracle);
void oracle_emitted(VirtualWorker *worker, const Event *event);
void oracle_recorded(Oracle *oracle, const Event *event);
void oracle_complain(const RandomSatellite *sat, const char *format, ...) G_GNUC_PRINTF(2, 3);

SafingOracle *safing_oracle_new(RandomSatellite *sat);
void safing_oracle_free(SafingOracle *oracle);
void safing_oracle_command(SafingOracle *oracle, const Line *line);
/* `line` is that of a result, or NULL. */
void safing_oracle_emitted(SafingOracle *oracle, const Event *event, const Line *line);
void safing_oracle_forget(SafingOracle *oracle);
bool safing_oracle_owes(const SafingOracle *oracle);
