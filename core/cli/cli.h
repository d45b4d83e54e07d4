/* What a subcommand gives to main, and what main gives to it. */
#pragma once

#include "codec/basics.h"

enum { EXIT_CLEAN = 0, EXIT_FAILED = 1, EXIT_REFUSED = 2 };

typedef struct Subcommand Subcommand;
struct Subcommand {
    const char *name;
    const char *operands; /* as usage shows them: "CAMPAIGN [PROCEDURE]" */
    const char *summary;  /* one line */
    const char *examples; /* whole lines, indented, for the end of --help */
    int least_operands, most_operands;
    /* `arguments` starts with the subcommand's name and is the caller's to free. Returns the exit status. */
    int (*main)(const Subcommand *self, char ***arguments);
};

/* Takes the options out of `arguments`, which leaves the operands from index 1. Answers --help and exits.
 * False, after saying why, if an option or the number of operands is wrong. `options` may be NULL. */
bool cli_parse(const Subcommand *subcommand, const GOptionEntry *options, char ***arguments);

/* Prints "satrun: message" on standard error and returns `status`. */
int cli_fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
