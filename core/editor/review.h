/* Shows a run's proposals, and lets a person choose which go into the dictionaries. */
#pragma once

#include "editor/dictionary_editor.h"

/* `all` has each ProposedCommand of the run. It accepts the commands in `names`; with NULL it asks at a terminal, and
 * elsewhere only lists them. Returns the exit status. */
int editor_review(Editor *editor, const GPtrArray *all, char **names);
