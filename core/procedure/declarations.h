/* Which variables a program has, and the cells that need no more than those to be read. */
#pragma once

#include "procedure/program.h"

/* Gives each file its variables, and reads the loops, descriptions and names that use them. */
void declarations_read(Input *input, Program *program, const Campaign *campaign);

/* The variable's index in the program, or -1. */
int declarations_find(const ProgramFile *file, const char *name);

typedef struct {
    const Program *program;
    const ProgramFile *file;
    bool only_file; /* leaves out the satellite's own */
} VariableNames;

/* What $name means in a file. It knows no @name. The result borrows `names`. */
ExpressionNames declarations_names(VariableNames *names, Input *files);
