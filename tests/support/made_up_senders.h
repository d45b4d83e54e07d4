/* Made-up senders against the stream filter. Each packet says which sender made it, so a test knows what may pass. */
#pragma once

#include "plugin/stream_filter.h"
#include "support/suite.h"

enum { SEEDS = 300, OURS = 1, NEIGHBOUR, THIRD };
#define MS NANOS_PER_MILLI

typedef enum { LIVE, FOREIGN, REBOOTED, ORIGINS } Origin;

typedef struct {
    Nanos time;
    Sender sender;
    uint64_t count;
    uint32_t id;
    struct {
        uint32_t origin, serial;
    } data;
} Arrival;

typedef struct {
    GRand *random;
    GArray *arrivals;
    unsigned bits, serial;
    SenderChoice choice;

    Nanos now, first_passed[ORIGINS], longest_wait, last_wait;
    unsigned sent[ORIGINS], passed[ORIGINS], told[STREAM_RESTARTED + 1];
    unsigned untold, while_unclear, out_of_order, newest_serial[8];
    unsigned unclear; /* a bit for each id */
    StreamCounters counters;
} World;

typedef struct {
    Origin origin;
    Sender sender;
    uint32_t id;
    Nanos start, period;
    uint64_t count;
    unsigned step, more_step, packets; /* each step is up to `more_step` wider */
    double loss, copies, overtaken;
} Source;

int world_pick(World *world, int least, int most);
bool world_chance(World *world, double share);
World world_new(unsigned seed);
void world_clear(World *world);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)
/* Returns the count that would come next. */
uint64_t world_add(World *world, Source source);
void world_play(World *world);
void world_holds(World world, unsigned seed, bool condition, const char *text);
bool world_is_quiet(const World *world);
Source world_live_source(World *world);
/* Three periodic ids, and now and then a fourth, with one count. Returns the count that would come next. */
uint64_t world_add_with_shared_count(World *world, Source source);
#define HOLDS(condition) world_holds(world, seed, condition, #condition)
