/* A procedure and the files that it calls, as one list of instructions. It knows nothing of dictionaries, and it lives
 * as long as the Input. */
#pragma once

#include "campaign/campaign.h"
#include "dictionary/criterion_spec.h"
#include "dictionary/scope.h"
#include "event/terms.h"
#include "procedure/loop.h"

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

/* The top file has this label whatever its name, so that a corrected copy can be judged with its variables. */
#define PROGRAM_TOP_FILE "."

typedef struct {
    const char *label;        /* its path, from the top file's folder */
    GArray *inputs, *returns; /* those rows */
    int first_command;        /* its first `send`, `call` or `case`, or else its last row */
    GHashTable *by_name;      /* see declarations_find */
    int first_variable, variable_count;
    bool is_counted; /* its rows have their `steps_before` */
} ProgramFile;

typedef struct {
    const char *name;
    const ProgramFile *file;
    bool is_read;   /* kept only for the satellites' own */
    bool is_number; /* some row needs it to be one */
} Variable;

/* The name of a command or a parameter that has variables in it. `target` is a criterion's index, or one of these. */
enum { NAME_OF_COMMAND = -1, NAME_OF_RECORDED = -2 };
typedef struct {
    int target;
    const Expression *expression;
} NameTemplate;

enum { ROUNDS_UNKNOWN = -1 };

typedef struct {
    Action action;
    OnFail on_fail;
    Place place;
    const char *where, *label; /* file:line, and the `step` cell or that */
    const Scope *scope;
    /* Cells that only a dictionary can make sense of; "" where blank. */
    const char *command, *arguments, *link, *judge_link, *transform, *parameter, *value, *command_id, *data, *watch;
    const char *description, *unit, *requirement;
    bool decimal_comma, in_cleanup;
    bool together;             /* with the other satellites that have its equipment */
    bool only_preconditions;   /* of the dictionary's criteria */
    ScopedCriterion *criteria; /* its own, and those of the `and` rows below it */
    size_t criterion_count;
    Nanos timeout, delay; /* 0 where blank */
    int64_t rounds;       /* ROUNDS_UNKNOWN if only the run can count them */

    /* What depends on values; NULL for nothing. */
    ProgramFile *file;
    Loop *loop;
    const char *computed_delay, *computed_timeout;
    const Expression *prose, *computed_requirement; /* `prose` is the description, or a prompt's text */
    const NameTemplate *templates;
    size_t template_count;

    /* Stands for its file, and the actions and commands of that file up to this row. Later rows do not change it. */
    uint32_t identity;

    /* Other instructions, by row; 0 for none. */
    int block;           /* the innermost loop or `if` around it */
    int target;          /* A loop, `if`, `else`: their `end`. `end`: what it ends. `call`: its file's first row. */
    int own_guard;       /* of an `unguard`: one with that name in its own file */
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
    GHashTable *files; /* ProgramFile, by label */
    ProgramFile own;   /* holds the variables that each satellite brings: $id, $serial and its `vars` */
    Variable *variables;
    int variable_count;
    bool has_sync, has_together, has_lock, has_guard, has_requirement, has_template;
    bool broken; /* after a fault in its blocks or calls; no row then has a `block` or a `target` */
} Program;

/* With a NULL path it has no steps. */
const Program *program_load(Input *input, const char *path, const Campaign *campaign);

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
/* The first `return` from `row` up to `end`, or `break` out of a loop that began above `row`. Otherwise `end`. */
int program_find_jump(const Program *program, int row, int end, Action action);

/* The first of either kind. */
static inline int program_find_exit(const Program *program, int row, int end)
{
    return program_find_jump(program, row, program_find_jump(program, row, end, ACTION_RETURN), ACTION_BREAK);
}

static inline bool action_is_loop(Action action)
{
    return action == ACTION_REPEAT || action == ACTION_FOR;
}

static inline bool action_opens_block(Action action)
{
    return action_is_loop(action) || action == ACTION_IF;
}

/* Whether its `arguments` give variables their values. */
static inline bool action_assigns(Action action)
{
    return action == ACTION_SET || action == ACTION_INPUT || action == ACTION_CALL || action == ACTION_RETURN;
}

/* Whether the row has values to work out, whatever the dictionaries say. */
static inline bool instruction_has_values(const Instruction *instruction)
{
    return (action_assigns(instruction->action) && *instruction->arguments) || instruction->computed_delay ||
           instruction->computed_timeout || instruction->template_count;
}

/* Whether it gives a verdict each time that it runs. */
static inline bool instruction_is_judged(const Instruction *instruction)
{
    return instruction->action <= ACTION_CHECK || (instruction->action == ACTION_ASK && instruction->criterion_count);
}

/* The row that follows once this one is done, with all that is inside it. For an `end` it is that row again. */
static inline int program_row_after(const Program *program, int row)
{
    const Instruction *instruction = &program->rows[row];
    if (instruction->action == ACTION_END)
        return row;
    return (action_opens_block(instruction->action) ? instruction->target : row) + 1;
}

/* Whether the `unguard` in `row` ends the guard in `guard_row`. Row 0 stands for all, and a guard's row for itself.
 * A file that ends its own guard leaves another file's of that name alone. */
static inline bool program_ends_guard(const Program *program, int row, int guard_row)
{
    const Instruction *rows = program->rows;
    return !row || row == guard_row ||
           (rows[row].action == ACTION_UNGUARD && g_str_equal(rows[row].value, rows[guard_row].label) &&
            (!rows[row].own_guard || rows[row].file == rows[guard_row].file));
}

/* Whether a satellite that has set the guard is sure to end it in `row`, unless it stops. */
static inline bool program_surely_ends_guard(const Program *program, int row, int guard_row, const char *satellite)
{
    const Instruction *rows = program->rows;
    return program_ends_guard(program, row, guard_row) && scope_includes(rows[row].scope, satellite) &&
           (!rows[row].block || rows[guard_row].block);
}
