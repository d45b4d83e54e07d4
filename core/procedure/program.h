/* A procedure and the files that it calls, as one list of instructions. It knows nothing of dictionaries, and it lives
 * as long as the Input. */
#pragma once

#include "dictionary/criterion_spec.h"
#include "dictionary/scope.h"
#include "event/terms.h"

/* Of blocks and calls together. */
enum { PROGRAM_MOST_DEPTH = 32 };
/* With every call written out, and each loop's body once. */
enum { PROGRAM_MOST_ROWS = 2000000 };
enum { PROGRAM_MOST_FILES = 10000 };

typedef enum { ON_FAIL_ABORT, ON_FAIL_ABORT_ALL, ON_FAIL_PAUSE, ON_FAIL_ALARM, ON_FAIL_WARN } OnFail;

typedef struct {
    const Scope *scope;
    CriterionSpec spec;
} ScopedCriterion;

typedef struct {
    Action action;
    OnFail on_fail;
    Place place;
    const char *where, *label; /* file:line, and the `step` cell or that */
    const Scope *scope;
    /* Cells that only a dictionary can make sense of; "" where blank. */
    const char *command, *arguments, *link, *judge_link, *transform, *parameter, *value, *command_id, *data, *watch;
    const char *description;
    bool decimal_comma, in_cleanup;
    ScopedCriterion *criteria; /* its own, and those of the `and` rows below it */
    size_t criterion_count;
    Nanos timeout, delay; /* 0 where blank */
    int64_t rounds;

    /* Stands for its file, and the actions and commands of that file up to this row. Later rows do not change it. */
    uint32_t identity;

    /* Other instructions, by row; 0 for none. */
    int block;           /* the innermost `repeat` or `if` around it */
    int target;          /* `repeat`, `if`, `else`: their `end`. `end`: what it ends. `call`: its file's first row. */
    int otherwise;       /* an `if`'s `else` */
    int case_row;        /* the `case` of its file that it is, or belongs to */
    int cleanup;         /* its file's `cleanup` or, without one, `last` */
    int last;            /* its file's ACTION_END_OF_FILE */
    double steps_before; /* in its file, were every loop around it in its first round */
} Instruction;

typedef struct {
    Instruction *rows; /* from 1, which is the top file's first */
    int count;         /* the last row */
    uint32_t shape;    /* what format 1 positions have in place of identities: it changes with any row */
    bool has_sync, has_lock, has_guard;
    bool broken; /* after a fault in its blocks or calls; no row then has a `block` or a `target` */
} Program;

/* With a NULL path it has no steps. */
const Program *program_load(Input *input, const char *path, Roster *roster);

/* One of an instruction's cells again: INSTRUCTION_CELL(input, instruction, link). */
#define INSTRUCTION_CELL(input, instruction, column) \
    ((Cell){input, (instruction)->place, #column, (instruction)->column, (instruction)->decimal_comma})

/* The name of the row's case in its own file, or NULL. */
static inline const char *program_case_of(const Program *program, int row)
{
    return program->rows[row].case_row ? program->rows[program->rows[row].case_row].label : NULL;
}

/* Whether one of the rows from `from` up to `end`, or a file that they call, has a command for the satellite. */
bool program_has_command(const Program *program, int from, int end, const char *satellite);

static inline bool action_opens_block(Action action)
{
    return action == ACTION_REPEAT || action == ACTION_IF;
}

/* The row that follows once this one is done, with all that is inside it. For an `end` it is that row again. */
static inline int program_row_after(const Program *program, int row)
{
    const Instruction *instruction = &program->rows[row];
    if (instruction->action == ACTION_END)
        return row;
    return (action_opens_block(instruction->action) ? instruction->target : row) + 1;
}

/* Whether the `unguard` in `row` ends the guard in `guard_row`. Row 0 stands for all, and a guard's row for itself. */
static inline bool program_ends_guard(const Program *program, int row, int guard_row)
{
    const Instruction *rows = program->rows;
    return !row || row == guard_row ||
           (rows[row].action == ACTION_UNGUARD && g_str_equal(rows[row].value, rows[guard_row].label));
}
