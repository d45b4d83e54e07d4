/* Loads a run's input, and refuses what cannot run. */
#pragma once

#include "launch/operator_needs.h"
#include "launch/options.h"

/* Start from zeros, set `options`, and declare it with g_auto. */
typedef struct Launch {
    LaunchOptions *options;
    Input *input;                /* launch_load makes one, unless it is set */
    const RunProgress *progress; /* for a resume */
    /* Optional, for a procedure that depends on the campaign. */
    void (*supply_procedure)(const struct Launch *launch, const void *request);
    const void *request;
    Campaign *campaign;
    Plan *plan;
    GPtrArray *cases; /* SupervisorSetup's, or NULL */
    OperatorNeeds needs;
    const char *procedure;
    size_t first_procedure_file; /* among the input's files */
    Consoles *consoles;

    /* May be set between launch_load and launch_run, when the campaign's endpoints may be replaced too. */
    bool simulated, demo;
    const char *rejudged_from;
    const char *title; /* for the consoles; the procedure's path by default */
} Launch;

void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

/* False, after printing every fault, if the input is refused. */
bool launch_load(Launch *launch, const char *campaign, const char *procedure);
/* The part of that which reads the files. Faults go to the input. */
void launch_read(Launch *launch, const char *campaign, const char *procedure, const Record *earlier);

/* Whether an option or an earlier answer stands for the operator's yes. */
bool launch_has_approval(const Launch *launch, const Approval *approval);
