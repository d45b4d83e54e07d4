/* Tells a run that `satrun sim`, on this machine, plays one of its satellites. A simulator marks its addresses, and a
 * run only looks, so neither can keep the other from anything. The kernel removes the marks when the process ends. */
#pragma once

#include "campaign/campaign.h"

typedef struct SimulatorMarks SimulatorMarks;

/* For a verified campaign. `known` has ResolvedEndpoints by their text, or is NULL. For other addresses it may wait for
 * a name server. */
SimulatorMarks *simulator_marks_new(const Campaign *campaign, GHashTable *known, GError **error);
void simulator_marks_free(SimulatorMarks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimulatorMarks, simulator_marks_free)

/* Marks all of the campaign's addresses until `marks` is freed. Takes a descriptor for each. */
bool simulator_marks_put(SimulatorMarks *marks, GError **error);
/* Whether an address of this satellite is marked now. It never waits. */
bool simulator_marks_found(const SimulatorMarks *marks, size_t satellite);
