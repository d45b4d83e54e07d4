/* Turns a roster's short line into a whole satellite. For campaign.c. */
#pragma once

#include "input/yaml_tree.h"

enum { LONGEST_FILLED_VALUE = 4096 };

typedef struct {
    Input *input;
    const Node *defaults; /* a map, or NULL */
    size_t nodes;         /* met so far, for all satellites */
} Defaults;

/* The satellite's map laid over the defaults, at every depth, with `$id` and the `$names` of its `vars` filled in.
 * A value that was filled in takes the satellite's place. NULL after a fault: the campaign is too large. */
const Node *defaults_apply(Defaults *defaults, const Node *satellite);
