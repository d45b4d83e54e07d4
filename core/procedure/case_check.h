/* Refuses a choice of cases under which a row would have other guards or limits than in a whole run. */
#pragma once

#include "procedure/program.h"

/* `cases` is as in RunnerSetup. */
void case_check(Input *input, const Program *program, const char *satellite, GHashTable *cases);
