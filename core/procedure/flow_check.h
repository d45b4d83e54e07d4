/* Refuses the uses of `sync`, `together` and `lock` that could leave satellites waiting for each other. */
#pragma once

#include "procedure/program.h"

void flow_check(Input *input, const Program *program, const char *satellite);
