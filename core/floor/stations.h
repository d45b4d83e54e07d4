/* What stations tell each other through the shared database: the state of their live runs, and messages. A thread makes
 * a round of the database several times a second. On a single station it only reloads the credentials. These functions
 * belong to the loop. */
#pragma once

#include "control/message.h"
#include "floor/floor.h"

typedef struct Stations Stations;

/* A message comes at most once, in order, and not later than a few seconds. It may be lost. */
typedef void (*MessageReceiver)(Floor *floor, const char *sender, const json_t *message);

void stations_start(Floor *floor, MessageReceiver receive);
/* Takes the message. */
void stations_send(Stations *stations, const char *recipient, json_t *message);

/* Each station with its `name`, its `runs`, and `stale_s`, which is 0 while that is fresh. This one is first. */
json_t *stations_state(const Stations *stations);
bool stations_is_fresh(const Stations *stations, const char *name);
/* The other station on which this run is live, or NULL. */
const char *stations_find_run(const Stations *stations, const char *id);
/* For how many seconds the database has not answered; 0 while it does. */
int stations_database_silence(const Stations *stations);
