/* A procedure and the files that it calls, as one list of instructions. It knows nothing of dictionaries, and it lives
 * as long as the Input. */
#pragma once

#include "dictionary/criterion_spec.h"
#include "dictionary/scope.h"

/* Of blocks and calls together. */
enum { PROGRAM_MOST_DEPTH = 32 };
/* With every call written out, and each loop's body once. */
enum { PROGRAM_MOST_ROWS = 2000000 };
enum { PROGRAM_MOST_FILES = 10000 };

typedef enum {
    ACTION_SEND,
    ACTION_CHECK,
    ACTION_WAIT,
    ACTION_IF,
    ACTION_GUARD,
    ACTION_RECORD,
    ACTION_PROMPT,
    ACTION_UNGUARD,
    ACTION_LIMITS,
    ACTION_SYNC,
    ACTION_LOCK,
    ACTION_UNLOCK,
    ACTION_REPEAT,
    ACTION_END,
    ACTION_ELSE,
    ACTION_CALL,
    ACTION_CLEANUP,
    ACTION_AND,    /* folded into the instruction above it */
    ACTION_RETURN, /* the end of a file */
    ACTION_COUNT
} Action;

/* The column's words, up to ACTION_AND, then NULL. */
extern const char *const ACTION_NAMES[];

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

    /* Other instructions, by row; 0 for none. */
    int block;           /* the innermost `repeat` or `if` around it */
    int target;          /* `repeat`, `if`, `else`: their `end`. `end`: what it ends. `call`: its file's first row. */
    int otherwise;       /* an `if`'s `else` */
    int cleanup;         /* its file's `cleanup` or, without one, `last` */
    int last;            /* its file's ACTION_RETURN */
    double steps_before; /* in its file, were every loop around it in its first round */
} Instruction;

typedef struct {
    Instruction *rows; /* from 1, which is the top file's first */
    int count;         /* the last row */
    uint32_t shape;    /* changes if rows move or send something else */
    bool has_sync, has_lock;
    bool broken; /* after a fault in its blocks or calls; no row then has a `block` or a `target` */
} Program;

/* With a NULL path it has no steps. */
const Program *program_load(Input *input, const char *path, Roster *roster);

/* One of an instruction's cells again: INSTRUCTION_CELL(input, instruction, link). */
#define INSTRUCTION_CELL(input, instruction, column) \
    ((Cell){input, (instruction)->place, #column, (instruction)->column, (instruction)->decimal_comma})

static inline bool action_opens_block(Action action)
{
    return action == ACTION_REPEAT || action == ACTION_IF;
}
