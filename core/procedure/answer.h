/* What an operator types for an `ask`. */
#pragma once

#include "procedure/program.h"

/* Whether its unit, its criterion or a later use of its variable needs a number. */
bool answer_is_number(const Program *program, const Instruction *ask);
/* Takes a number with a decimal point or comma, and with or without the row's unit. False if a number is needed and
 * the text is none. The result lives in the scratch. */
bool answer_read(const Program *program, const Instruction *ask, const char *text, Scratch *scratch, Datum *datum);
