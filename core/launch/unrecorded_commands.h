/* After a power cut or a failure to write, a record may lack the last commands that went out. An empty file in the
 * run's folder, which fits where a record no longer does, keeps that in mind until someone has said how to go on. */
#pragma once

#include "run/supervisor.h"

/* All but the first are indexes into REBOOT_CHOICES. */
typedef enum { REBOOT_ASK = -1, REBOOT_REVIEW, REBOOT_CONTINUE, REBOOT_CLEANUP } Reboot;
extern const char *const REBOOT_CHOICES[];

/* Declare it with g_auto, and set `choice`. */
typedef struct {
    Reboot choice;
    GString *text;         /* which steps are in doubt */
    GHashTable *unsettled; /* the satellites that have such steps, as GINT_TO_POINTER; NULL if there is no doubt */
    char *mark;
    bool record_failed;
} Doubt;

void doubt_clear(Doubt *doubt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Doubt, doubt_clear)

/* For a resume. `boot_id` is that of the last sitting. Without any doubt, REBOOT_ASK becomes REBOOT_CONTINUE. */
bool doubt_find(Doubt *doubt, const char *folder, const char *boot_id, const Campaign *campaign,
                const RunProgress *standing, GError **error);
/* Keeps the folder's mark up to date, for as long as the supervisor runs. */
void doubt_follow(Doubt *doubt, Supervisor *supervisor, const char *folder);
/* Asks if it must, and acts on the choice. False if the run was stopped instead. */
bool doubt_settle(Doubt *doubt, Supervisor *supervisor, RunnerPolicy *policy, GError **error);
