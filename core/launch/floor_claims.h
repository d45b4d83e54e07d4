/* A run's side of the claims that hold across a test floor (docs/floor-admin.md). The run asks the service of the
 * station above its folder, or else of the nearest served folder. Each question is a JSON object on a connection of its
 * own, with the run's `folder` and
 *
 *     units   the satellites and equipment that it needs, all or none, with the `locks` that a resumed run held; or
 *     locks   alone: all the floor's locks that it holds or wants now; or
 *     neither, to say that it starts or has ended.
 *
 * The answer has `taken`, with the holder of each name that another run has, or else `error`. */
#pragma once

#include "control/message.h"
#include "launch/load.h"
#include "run/supervisor.h"

#define FLOOR_FOLDER ".satrun-floor"
#define FLOOR_SOCKET FLOOR_FOLDER "/claims.sock"
#define FLOOR_SHARED_MARK FLOOR_FOLDER "/shared"

/* Start from zeros. */
typedef struct {
    const Launch *launch;
    char *floor, *folder; /* absolute; `floor` is NULL if the run is on none */
    bool has_claims, resumes;

    Supervisor *supervisor;
    struct event *timer;
    int asking;              /* the connection, while there is a `question` */
    json_t *question, *held; /* sets of locks; the last as the floor confirmed it in full */
    GString *answer;
    int silent_periods; /* since it was last known who has the locks */
    char *said;
} FloorClaims;

/* Claims the run's units. A resume goes on if the floor does not answer, as it has its claims and may owe safing. */
bool floor_claims_take(FloorClaims *claims, const Launch *launch, const char *folder, bool resumes, GError **error);
/* From now on, gets the floor's locks for the run without ever waiting. */
void floor_claims_follow(FloorClaims *claims, Supervisor *supervisor);
/* Call it after the record is closed, and before the supervisor is freed. A second call does nothing. */
void floor_claims_end(FloorClaims *claims);
