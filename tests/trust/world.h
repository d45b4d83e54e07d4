/* A random run whose truth is known:
 *   invent_*.c  make up its files
 *   craft.c     its satellites, and the way from them to the runners through the real frame500 adapter
 *   mishaps.c   lost links, reboots, kills and the operator
 *   oracle.c    holds each command and verdict against what really happened, with none of the judge's code */
#pragma once

#include "plugin/adapter.h"
#include "support/virtual_ground.h"

enum { MOST_CRAFT = 3, MOST_LINKS = 2, MOST_FILES = 6, LOCKS = 2, COMMANDS = 8, PERIODIC = 3, EVENTS = PERIODIC };

/* The parameters, named p0, p1... States run from 0 to 7, and the first two kinds are in periodic packets. */
enum { STATES = 4, ACCEPTED = STATES, COUNTERS = 3, FAULTS = ACCEPTED + COUNTERS, CODE, SEQUENCE, SLOTS, NO_SLOT = -1 };
/* Some commands are not to be sent while p0 is LOCKED_OUT. */
enum { STATE_VALUES = 8, INTERLOCK = 0, LOCKED_OUT = 7, REJECTION = 99 };

typedef enum { AS_NUMBER, AS_TENTHS, AS_LABEL } Shown;

typedef struct {
    int packet, bits;
    bool little_endian;
    Shown shown;
} Slot;

/* How the dictionary tells of a command's effect on a state. The last two leave some changes unannounced. */
typedef enum { TOLD_EQ, TOLD_ARGUMENT, TOLD_ONCE, TOLD_CHANGED, TOLD_AT_LEAST, TOLD_NOT } Told;

/* What command number i, named Ci, really does. All of them add 1 to ACCEPTED. */
typedef struct {
    int state, value; /* TOLD_CHANGED moves it on by one instead */
    Told told;
    int counter, amount;
    bool reports;    /* it gives an event with i as its CODE, and its SEQUENCE */
    unsigned judged; /* a bit for each slot on which it has a criterion that can be proof */
    bool forbids_rejection, has_interlock, hazardous;
    Nanos timeout;
} Deed;

/* The row labelled with its index. */
typedef struct {
    Action action;
    OnFail on_fail;
    int file, link, judge_link;
    bool in_cleanup, ends_cleanup;
    int slot, value; /* a check or a guard wants this slot to be below the value or, unless `below`, at least that */
    bool below;
} Line;

typedef struct {
    int caller; /* -1 for the top file */
    bool has_cleanup;
} File;

typedef enum {
    EXCUSE_REBOOT,
    EXCUSE_UNANNOUNCED,
    EXCUSE_OLD_BASELINE,
    EXCUSE_NO_BASELINE,
    EXCUSE_COUNT,
    NO_EXCUSE = -1
} Excuse;

typedef struct {
    size_t worlds, commands, packets, resumes, deaths, reboots, duds, healthy_steps, wrongs;
    size_t verdicts[VERDICT_COUNT], excused[EXCUSE_COUNT];
} Totals;

typedef struct World World;
typedef struct Craft Craft;
typedef struct Oracle Oracle;

/* What a packet carries behind its fields, for the oracle alone. */
typedef struct {
    Nanos made;
    int values[SLOTS];
} Stamp;

typedef struct {
    Craft *craft;
    int index;
    Adapter *front_end, *ground;
    Nanos silent_until;
} Radio;

struct Craft {
    World *world;
    Seat *seat;
    Oracle *oracle;
    Radio radios[MOST_LINKS];
    int values[SLOTS];
    int destined[SLOTS];  /* the values once every effect under way has come */
    Nanos changed[SLOTS]; /* when the last of those comes */
    int boots;
};

typedef enum { FATE_WORKS, FATE_DUD, FATE_UNCOUNTED, FATE_HARMS, FATE_REFUSED, FATE_UNANSWERED, FATE_COUNT } Fate;

struct World {
    guint32 seed;
    GRand *random;
    bool verbose;
    Totals *totals;

    bool healthy;   /* every command works, and every packet comes, in order */
    bool sloppy;    /* its dictionary leaves some changes of state unannounced */
    bool disturbed; /* there are kills, pauses and aborts */
    double loss, trouble, strictness;
    int craft_count, link_count;
    Nanos lags[MOST_LINKS], least_lag, most_lag, stale_after, periods[PERIODIC], record_delay;
    size_t padding[PERIODIC + 1]; /* before the fields, so that some packets take two frames */
    Slot slots[SLOTS];
    Deed deeds[COMMANDS];
    GArray *lines;
    File files[MOST_FILES];
    int file_count, last_command, last_argument;
    RunnerPolicy policy;

    Input *input;
    VirtualGround *virtual_ground;
    Craft craft[MOST_CRAFT];
    Nanos all_stopped; /* when an abort_all was recorded, or NANOS_NEVER */
    const Craft *holders[LOCKS];
};

static inline bool chance(const World *world, double probability)
{
    return g_rand_double(world->random) < probability;
}

static inline int pick(const World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static inline Nanos time_below(const World *world, Nanos most)
{
    return (Nanos)(g_rand_double(world->random) * (double)most);
}

static inline Nanos now_in(const World *world)
{
    return virtual_ground_now(world->virtual_ground);
}

/* These supply their files to the Input, and give the path to load. */
const char *invent_campaign(World *world);
const char *invent_procedure(World *world);
const char *supply_file(World *world, const char *name, const GString *text);
/* A state's value as a criterion spells it. */
void append_state(GString *out, const Slot *slot, int value);
/* Long enough for any effect to show, in a healthy world. */
Nanos invent_timeout(const World *world);

void craft_start(Craft *craft);
void craft_clear(Craft *craft);
void craft_take_command(Seat *seat, int link, uint32_t id, Bytes data);
void craft_reboot(Craft *craft);
/* Its worker is new, and remembers no packet. */
void craft_forget(Craft *craft);

void mishaps_start(Craft *craft);
void mishaps_recorded(Seat *seat, const Event *event);

Oracle *oracle_new(Craft *craft);
void oracle_free(Oracle *oracle);
/* Before the command has any effect. */
void oracle_command(Oracle *oracle, const Deed *deed, Fate fate);
/* The last command, or with `by_command` false something else, will change a slot at `at`. */
void oracle_change(Oracle *oracle, int slot, Nanos at, bool by_command);
void oracle_reboot(Oracle *oracle);
void oracle_packet(Oracle *oracle, int link, int packet, const Stamp *stamp, Nanos at);
void oracle_forget(Oracle *oracle);
void oracle_emitted(Seat *seat, const Event *event);
void oracle_recorded(Oracle *oracle, const Event *event);
void oracle_object(const Craft *craft, const char *format, ...) G_GNUC_PRINTF(2, 3);
