/* What a step must work out when its turn comes. It lives as long as the Input. */
#pragma once

#include "judge/criterion_compile.h"
#include "procedure/declarations.h"

typedef struct {
    const char *name;
    int slot;                     /* -1 for one that is returned, since that depends on the caller */
    const Expression *expression; /* NULL for an input without a default */
} NamedValue;

typedef struct {
    NamedValue *assigned; /* by `set`, `input`, `call` or `return` */
    size_t assigned_count;
    const Expression *delay, *timeout;
    Criteria readings;     /* for each parameter that it reads before it starts, as `record` has them */
    GPtrArray *references; /* all that it reads, its criteria included */
    bool reads_clock;      /* before it starts */
} StepValues;

/* The names of one row while it is compiled. */
typedef struct {
    CriterionScope *criteria; /* gets its variables from here */
    const Program *program;
    VariableNames contexts[2];
    ExpressionNames variables, file_variables;
    ExpressionNames all;   /* with parameters, which are read before the row starts */
    GPtrArray *parameters; /* those; NULL for none */
} RowNames;

/* `files` is as in StepScope. */
void row_names_init(RowNames *names, const Program *program, const Instruction *instruction, CriterionScope *criteria,
                    Input *files);
void row_names_clear(RowNames *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowNames, row_names_clear)

/* Reads the row's remaining cells. `encoded` may be NULL. NULL if nothing is left for the run to work out. */
const StepValues *step_values_compile(RowNames *names, const Instruction *instruction, const Encoded *encoded,
                                      Criteria criteria);
