/* Gives a plugin the user's YAML as a tree of its own, whose nodes remember their places. */
#pragma once

#include "plugin/host.h"

/* NULL gives an empty mapping at `place`. */
const SatrunOption *options_from_node(Host *host, Place place, const Node *node);
Place option_place(const SatrunOption *option);
bool options_equal(const SatrunOption *one, const SatrunOption *other);
