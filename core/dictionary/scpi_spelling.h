/* SCPI has many spellings of one command: short or long names in any case, optional nodes, a path that carries on after
 * a semicolon, and ON for 1. This tells whether a line may mean the same as another. */
#pragma once

#include "codec/basics.h"

/* Stands for an argument that may have any value. */
#define SCPI_ANY '\1'

/* Whether `line` has each command of `wanted` that sets something; or, if there is none, each of its queries. */
bool scpi_line_holds(const char *line, const char *wanted);
