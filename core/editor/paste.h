/* A workbook is never rewritten, since that would lose all that satrun does not read. A person pastes the rows. */
#pragma once

#include "input/input.h"

/* Prints what to change in the sheet at `path` for an array of Amendment. */
void paste_print(Input *input, const char *path, const GArray *amendments);
