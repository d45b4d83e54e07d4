/* Follows this station's live runs through their control sockets. It belongs to the loop. */
#pragma once

#include "control/message.h"
#include "floor/floor.h"

typedef struct LiveRuns LiveRuns;

LiveRuns *live_runs_new(void);
/* For floor_post. Takes a JSON object with each live run under its id: `folder`, `procedure`, `phase`, `simulated`,
 * and `serials` by satellite. */
void live_runs_set(Floor *floor, void *runs);
/* NULL unless that run is live here. */
const char *live_runs_folder(const LiveRuns *live, const char *id);
/* What the front page shows of each, as a list; docs/floor.md has its members. */
json_t *live_runs_summary(const LiveRuns *live);
