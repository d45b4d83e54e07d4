/* The state of the check: value_check.c follows the ways through a procedure, value_check_row.c each row,
 * and value_check_guard.c the guards. */
#pragma once

#include "event/terms.h"
#include "procedure/assigner.h"
#include "procedure/known_values.h"
#include "procedure/step_bind.h"
#include "procedure/value_check.h"

typedef struct CheckedFile {
    struct CheckedFile *caller;
    const ProgramFile *file;
    KnownValues returned;
    KnownValues stopped;      /* wherever it may stop once it has sent something */
    KnownValues before_cases; /* from its first case on */
    int case_row;             /* of the case at hand, or 0 */
    KnownValues *broken_off;  /* by a `break` of the loop at hand */
} CheckedFile;

typedef struct {
    ValueCheckSetup setup;
    const Program *program;
    Assigner assigner;
    Evaluation evaluation;
    BoundStep *bound;
    KnownValues now;
    CheckedFile *at;
    bool in_cleanup;
    bool doubtful;                /* the run may never come here with these values, so they prove no fault */
    bool has_open_input;          /* whose value the run will know */
    const Instruction *assigning; /* the row whose values are being worked out */
    const Parameter *source;      /* of the value that was worked out last, until it is set */
    int *set_in_case;             /* for each variable, the `case` row under which its file last set it, or 0 */
    int64_t round;                /* of the innermost loop, or 0 if it is not known */
    GHashTable *faulty;           /* the rows that have had a fault from their values */
    GArray *named_guards; /* the rows of those with variables in their names; their slots follow the variables' */
} ValueCheck;

void value_check_init(ValueCheck *check, const ValueCheckSetup *setup);
void value_check_clear(ValueCheck *check);

void check_set(ValueCheck *check, int slot, KnownValue value);
/* Reports those that may be unset. True if the values of all variables are known. */
bool check_references(ValueCheck *check, const Instruction *instruction, const GPtrArray *references);
/* Reports a fault that the values at hand give. */
void check_fault(ValueCheck *check, const Instruction *instruction, const GError *error);

/* Does all that the row does to variables, and checks its step. For a condition, it gives what is known of that. */
Truth check_row(ValueCheck *check, int row);
/* `call` is 0 for the top file. */
void check_inputs(ValueCheck *check, int call);

GArray *check_find_named_guards(const Program *program);
/* `step` has its names filled in. */
void check_guard(ValueCheck *check, int row, const Step *step);
/* Row 0 ends all. */
void check_unguard(ValueCheck *check, int row);
/* Gives `to` the guards that may be in force now. */
void check_copy_guards(const ValueCheck *check, KnownValues *to);
