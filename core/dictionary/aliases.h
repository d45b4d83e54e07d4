/* A satellite's dictionaries, joined with those of its equipment.
 *
 * Each piece of equipment adds a *part*: copies of its packets or commands, with the alias before their names
 * (`psu.OUTPUT`, `psu.ON`). A name that starts with an alias is looked up in that part. The joined telemetry lists the
 * copies after its own packets, so each has an index of its own. The joined commands list only their own. */
#pragma once

#include "dictionary/commands.h"
#include "dictionary/telemetry.h"

/* Remembers what it has joined, so that satellites which are alike still share their dictionaries. It lives as long
 * as the Input, and so does all that it makes. */
typedef struct Joiner Joiner;
Joiner *joiner_new(Input *input);

/* Each gives `own` with one more part, or NULL if either is NULL. `alias` must be interned in the Input. */
const Telemetry *telemetry_join(Joiner *joiner, const Telemetry *own, const char *alias, const Telemetry *other);
const Commands *commands_join(Joiner *joiner, const Commands *own, const char *alias, const Commands *other);
