/* The supervisor's side of a station: starts its worker, carries its post, and replaces it when it dies or hangs. */
#pragma once

#include "run/worker.h"

typedef struct Keeper Keeper;

typedef struct {
    void *context;
    /* Takes an event, and must note it in the satellite's Progress at once. */
    void (*take)(void *context, const Event *event);
    /* Deals with all the events taken so far, so that nothing that is meant for a dead worker reaches the next. */
    void (*settle)(void *context);
    /* The keeper has no worker left, and will start none. */
    void (*done)(void *context);
} KeeperEvents;

/* `setup` is copied, and its members from `death` on are the keeper's to set. `events` is kept. */
Keeper *keeper_new(struct event_base *base, const WorkerSetup *setup, const KeeperEvents *events);
/* Kills the worker, if there is one. */
void keeper_free(Keeper *keeper);

void keeper_start(Keeper *keeper);
/* Queues a message for the worker. True if it is the first since keeper_flush. */
bool keeper_post(Keeper *keeper, const Event *message);
void keeper_flush(Keeper *keeper);
/* Call it once a second. Seconds in which the supervisor itself stood still then do not count against a worker. */
void keeper_watch(Keeper *keeper);
/* Ends the worker at once, and gives up all that its satellites had left to do. */
void keeper_abandon(Keeper *keeper, const char *why);
