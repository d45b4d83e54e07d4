/* What the subcommands that command satellites share: their options, loading, and a run from start to summary. */
#pragma once

#include "console/consoles.h"
#include "run/supervisor.h"

/* Zero is the default. It owns its text: declare it with g_auto. */
typedef struct {
    char *out;
    char **only, **allow;
    gboolean learn, record;
    char *failed;
    int most_failures;
    char *encoding;
    ConsoleOptions consoles;
} LaunchOptions;

void launch_options_clear(LaunchOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LaunchOptions, launch_options_clear)

/* Entries for a subcommand's GOptionEntry array; `options` points to its LaunchOptions. Each list includes the last. */
/* clang-format off */
#define APPROVAL_OPTION_ENTRIES(options) \
    {"allow", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(options)->allow, "Send this hazardous command without asking", \
     "COMMAND"}, \
    {"learn", 0, 0, G_OPTION_ARG_NONE, &(options)->learn, "Send commands that have no criteria, and propose some", \
     NULL}, \
    CONSOLE_OPTION_ENTRIES(&(options)->consoles)
#define SEND_OPTION_ENTRIES(options) \
    {"out", 0, 0, G_OPTION_ARG_FILENAME, &(options)->out, "The run's folder (default: satrun-runs/DATE-TIME)", "DIR"}, \
    {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(options)->only, "Only this satellite; may be repeated", "SATELLITE"}, \
    {"record", 0, 0, G_OPTION_ARG_NONE, &(options)->record, "Also keep all traffic, in DIR/traffic", NULL}, \
    {"encoding", 0, 0, G_OPTION_ARG_STRING, &(options)->encoding, "The character set of the CSV files", "NAME"}, \
    APPROVAL_OPTION_ENTRIES(options)
#define RUN_OPTION_ENTRIES(options) \
    {"failed", 0, 0, G_OPTION_ARG_FILENAME, &(options)->failed, "Repeat only what did not pass in this run", "DIR"}, \
    {"max-failures", 0, 0, G_OPTION_ARG_INT, &(options)->most_failures, "Stop a satellite after N failures in a row", \
     "N"}, \
    SEND_OPTION_ENTRIES(options)
/* clang-format on */

/* Start from zeros, set `options`, and declare it with g_auto. */
typedef struct {
    const LaunchOptions *options;
    Input *input; /* launch_load makes one, unless it is set */
    Campaign *campaign;
    Plan *plan;
    const char *procedure;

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
