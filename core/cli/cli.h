/* What a subcommand gives to main, and what main gives to it. */
#pragma once

#include "input/exit_status.h"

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
