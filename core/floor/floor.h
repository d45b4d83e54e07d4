/* The service of one station, and what its parts share.
 *
 * The event loop serves HTTP and follows the live runs, and never waits for the database or a child. That is left to
 * threads: the copier, the claims, the exchange with other stations, and a pool for pages. They hand their results to
 * the loop with floor_post. Nothing is kept only in memory, so the service may be killed at any moment. */
#pragma once

#include "codec/language.h"
#include "history/sql.h"

struct event_base;

typedef struct {
    char *listen, *certificate, *key, *database, *station;
    bool demo; /* simulated runs count in the history */
} FloorOptions;

typedef struct {
    FloorOptions options;
    char *folder; /* absolute, and the process's working folder */
    const char *station;
    Language language; /* of what the service prints */
    const SqlDriver *driver;
    GAsyncQueue *idle_connections, *posted;
    int wake;             /* an eventfd */
    int database_is_down; /* atomic */
    struct event_base *base;

    struct Credentials *credentials;
    struct LiveRuns *live;
    struct Copier *copier;
    struct Stations *stations;
    struct RemoteCalls *calls;
} Floor;

/* Enters the folder, and prepares the database. The options' texts must last. */
Floor *floor_open(const char *folder, const FloorOptions *options, GError **error);
/* Has the loop make this call. */
void floor_post(Floor *floor, void (*call)(Floor *floor, void *data), void *data);

/* A connection for the calling thread, until it is given back. */
Sql *floor_borrow(Floor *floor);
void floor_give_back(Floor *floor, Sql *sql);

/* Within a transaction: adds to the log that only grows. */
void floor_log(const Floor *floor, Sql *sql, const char *account, const char *action, const char *subject,
               const char *detail);
/* The same for a disposition or signature, with its run's id and its review_entry_text. */
void floor_log_review(const Floor *floor, Sql *sql, const char *account, const char *action, const char *subject,
                      const char *detail, const char *run, const char *entry);

static inline Nanos floor_utc(void)
{
    return g_get_real_time() * 1000;
}

/* For spans of time only. */
static inline Nanos floor_clock(void)
{
    return g_get_monotonic_time() * 1000;
}
