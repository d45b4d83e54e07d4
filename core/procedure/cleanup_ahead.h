/* The commands that would make a satellite safe from where it stands. */
#pragma once

#include "procedure/runner_private.h"

typedef uint64_t LinkSet;
G_STATIC_ASSERT(SATELLITE_MAX_LINKS < 64);
#define LINK_BIT(link) ((LinkSet)1 << (link))

/* The links that they may use. Unless `names` is NULL, it gets the first of their names, with commas between. It walks
 * all the rows that are left, so do not ask at every row. */
LinkSet cleanup_ahead(const Runner *runner, GString *names);
