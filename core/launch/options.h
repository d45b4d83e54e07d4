/* The options of a run, as they are typed and as the record keeps them for a resume. */
#pragma once

#include "campaign/campaign.h"
#include "launch/consoles.h"
#include "record/reader.h"

/* Zero is the default. It owns its text: declare it with g_auto. */
typedef struct {
    char *out;
    char **only, **allow, **cases, **settings;
    gboolean learn, record;
    char *failed;
    int most_failures, traffic_mb;
    char *encoding, *phase;
    char **repeats; /* what --failed comes to, for each satellite: "ID,CASE,CASE", with escapes as in a URI */
    gboolean no_claims;
    bool only_cleanup;       /* for a resume */
    gboolean worker_crashed; /* why: see run/worker_crash.h */
    ConsoleOptions consoles;
} LaunchOptions;

void launch_options_clear(LaunchOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LaunchOptions, launch_options_clear)

/* Entries for a subcommand's GOptionEntry array; `options` points to its LaunchOptions. Each list includes the last.
 * Names are taken as file names, which GLib leaves as they are in any locale. */
/* clang-format off */
#define APPROVAL_OPTION_ENTRIES(options) \
    {"allow", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->allow, N_("Send this hazardous command without asking"), \
     "COMMAND"}, \
    {"learn", 0, 0, G_OPTION_ARG_NONE, &(options)->learn, N_("Send commands that have no criteria, and propose some"), \
     NULL}, \
    {"no-claims", 0, 0, G_OPTION_ARG_NONE, &(options)->no_claims, N_("Do not ask the floor for satellites and locks"), \
     NULL}, \
    CONSOLE_OPTION_ENTRIES(&(options)->consoles)
#define SEND_OPTION_ENTRIES(options) \
    {"out", 0, 0, G_OPTION_ARG_FILENAME, &(options)->out, \
     N_("The run's folder (default: satrun-runs/DATE-TIME)"), "DIR"}, \
    {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->only, \
     N_("Only this satellite; may be repeated"), "SATELLITE"}, \
    {"record", 0, 0, G_OPTION_ARG_NONE, &(options)->record, N_("Keep all traffic, however much it is"), NULL}, \
    {"traffic-mb", 0, 0, G_OPTION_ARG_INT, &(options)->traffic_mb, \
     N_("Keep the newest N MB of it (default: 2000)"), "N"}, \
    {"phase", 0, 0, G_OPTION_ARG_FILENAME, &(options)->phase, N_("The test phase, such as vibration"), "NAME"}, \
    {"encoding", 0, 0, G_OPTION_ARG_STRING, &(options)->encoding, N_("The character set of the CSV files"), "NAME"}, \
    APPROVAL_OPTION_ENTRIES(options)
#define RUN_OPTION_ENTRIES(options) \
    {"case", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(options)->cases, N_("Only this case; may be repeated"), "NAME"}, \
    SET_OPTION_ENTRY((options)->settings), \
    {"failed", 0, 0, G_OPTION_ARG_FILENAME, &(options)->failed, \
     N_("Repeat the cases that did not pass there"), "DIR"}, \
    {"max-failures", 0, 0, G_OPTION_ARG_INT, &(options)->most_failures, \
     N_("Stop a satellite after N failures in a row"), "N"}, \
    SEND_OPTION_ENTRIES(options)
/* clang-format on */

/* The options that hold for a resume too, as words for the record. The caller frees them. */
char **launch_options_save(const LaunchOptions *options);
/* Adds saved words to the options. */
bool launch_options_restore(LaunchOptions *options, const char *const *words, GError **error);
