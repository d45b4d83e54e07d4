/* The character set of a campaign's tables. */
#pragma once

#include "input/yaml_tree.h"

/* `root` is the campaign file's map. `chosen`, from --encoding, replaces its key, and may be NULL. */
void campaign_set_encoding(Input *input, const Node *root, const char *chosen);
