/* Events for a browser. */
#pragma once

#include "judge/event.h"

#include <jansson.h>

/* An object with a member for each field that is used, under the field's name. `kind` is its name, and `satellite` is
 * always there. `at`, `elapsed`, `attempt`, `number` and `row` are decimal text, since a browser would round them.
 * A real that is not finite is null, `data` is hex, and invalid UTF-8 is replaced. `position` is left out. */
json_t *event_to_json(const Event *event);
