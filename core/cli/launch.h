/* What the subcommands that command satellites share: loading, and a run from start to summary. */
#pragma once

#include "cli/launch_options.h"
#include "run/supervisor.h"

/* The path of a procedure that was supplied to the Input, in UTF-8, by a subcommand. */
#define TYPED_PROCEDURE "command line"

/* Start from zeros, set `options`, and declare it with g_auto. */
typedef struct {
    LaunchOptions *options;
    Input *input; /* launch_load makes one, unless it is set */
    Campaign *campaign;
    Plan *plan;
    const char *procedure;
    Consoles *consoles;

    /* May be set between launch_load and launch_run, when the campaign's endpoints may be replaced too. */
    bool simulated;
    const char *title; /* for the consoles; the procedure's path by default */
} Launch;

void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* False, after printing every fault, if the input is refused. */
bool launch_load(Launch *launch, const char *campaign, const char *procedure);
/* Runs it in a new folder, writes the reports and prints the summary. Returns the exit status. */
int launch_run(Launch *launch);

/* Whether an option stands for the operator's yes. */
bool launch_has_approval(const Launch *launch, const Approval *approval);

/* How a resumed run goes on. All but the first are indexes into REBOOT_CHOICES. */
typedef enum { REBOOT_ASK = -1, REBOOT_CONTINUE, REBOOT_HOLD, REBOOT_CLEANUP } Reboot;
extern const char *const REBOOT_CHOICES[];
#define REBOOT_WARNING "The record may lack the last commands that went out: the machine restarted, or writing failed."
/* An empty file in the run's folder, which fits where a record no longer does: cleanup went out unrecorded. */
#define UNRECORDED_MARK "record-incomplete"

/* Like launch_run, for the run in `folder`. It frees `record`, its reader, before the run goes on. */
int launch_resume(Launch *launch, const char *folder, Record **record, const Standing *standing, Reboot reboot);
