/* `satrun send`: one command, as a procedure of one row. */
#pragma once

#include "launch/options.h"

typedef struct {
    const char *campaign, *command;
    char *const *arguments;                 /* each NAME=VALUE; ends with NULL */
    const char *link, *transform, *timeout; /* the row's cells, or NULL */
    bool all;                               /* it may go to several satellites without --only */
} SendRequest;

/* Returns the exit status. */
int launch_send(LaunchOptions *options, const SendRequest *request);
