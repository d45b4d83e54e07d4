/* A procedure that tries every command of a campaign. */
#pragma once

#include "campaign/campaign.h"

typedef struct {
    bool with_hazardous;
    bool without_unconfigured;
} TraversalOptions;

/* Appends it as CSV. The campaign must be free of faults. What is left out, and each value that had to be made up for
 * an argument, is told as a warning to `input`. Returns the number of steps. */
size_t traversal_write(Input *input, const Campaign *campaign, TraversalOptions options, GString *out);
