/* Rewrites the positions of format 1, and adds the facts that it left to be inferred: windows, losses, guards, limit
 * sets, and which commands were safing. */
#pragma once

#include "event/event.h"

typedef struct Format1Facts Format1Facts;

Format1Facts *format_1_facts_new(size_t satellite_count, EventSink sink);
void format_1_facts_free(Format1Facts *facts);

/* Takes each event in order, with its position as format 1 wrote it. Emits it, among the facts that it implies. */
void format_1_facts_take(Format1Facts *facts, const Event *event);
