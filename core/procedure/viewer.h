/* Gives consoles the live values that they ask for, as EVENT_VALUE. Nothing else is decoded for them. */
#pragma once

#include "judge/judge.h"
#include "judge/limit_watch.h"

typedef struct Viewer Viewer;

/* `limits` has a watch for each link. */
Viewer *viewer_new(const Judge *judge, LimitWatch *const *limits, EventSink sink);
void viewer_free(Viewer *viewer);

/* Each watch takes one unwatch. A name that the dictionary lacks is ignored. */
void viewer_watch(Viewer *viewer, const char *name);
void viewer_unwatch(Viewer *viewer, const char *name);
void viewer_packet(Viewer *viewer, int link, const Snapshot *snapshot);
void viewer_advance(Viewer *viewer, Nanos now);
Nanos viewer_deadline(const Viewer *viewer);
