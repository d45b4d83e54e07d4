/* After a power cut, or the loss of its end, a record may lack the last commands that went out. An empty file in the
 * run's folder keeps that in mind, over later sittings, until someone has said how to go on. */
#pragma once

#include "run/supervisor.h"

/* All but the first are indexes into REBOOT_CHOICES. */
typedef enum { REBOOT_ASK = -1, REBOOT_REVIEW, REBOOT_CONTINUE, REBOOT_CLEANUP } Reboot;
extern const char *const REBOOT_CHOICES[];

/* Declare it with g_auto, and set `choice`. */
typedef struct {
    Reboot choice;
    bool worker_crashed;   /* so no user has chosen */
    GString *text;         /* which steps are in doubt */
    GHashTable *unsettled; /* the satellites that have such steps, as GINT_TO_POINTER; NULL if there is no doubt */
    char *mark;
    int64_t event_count;

} UnrecordedCommands;

void unrecorded_clear(UnrecordedCommands *unrecorded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UnrecordedCommands, unrecorded_clear)

/* For a resume. Without any doubt, REBOOT_ASK becomes REBOOT_CONTINUE. */
void unrecorded_find(UnrecordedCommands *unrecorded, const char *folder, const Record *record, const Campaign *campaign,
                     const RunProgress *progress);
/* Keeps the doubt in a file. Call it just before the new sitting: a resume that is refused must leave none. */
bool unrecorded_mark(const UnrecordedCommands *unrecorded, GError **error);
/* Removes that file once every satellite has gone on. */
void unrecorded_follow(UnrecordedCommands *unrecorded, Supervisor *supervisor);
/* Asks if it must, and acts on the choice. False if the run was stopped instead. */
bool unrecorded_settle(UnrecordedCommands *unrecorded, Supervisor *supervisor, RunnerPolicy *policy, GError **error);
