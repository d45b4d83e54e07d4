/* Where a satellite stands in its program: all that must survive the death of its process. */
#pragma once

#include "judge/guard_baselines.h"
#include "procedure/program.h"

typedef enum {
    PHASE_AT,     /* nothing of the row can have happened */
    PHASE_OPEN,   /* its command may have gone out, or its window has opened */
    PHASE_FAILED, /* it has a result, and the operator is to say how to go on */
    PHASE_DONE
} Phase;

/* A `call` or a loop that the row is inside. */
typedef struct {
    int row;
    int64_t round;  /* from 1 */
    Nanos started;  /* when the round did; kept only if the loop has a period */
    int64_t rounds; /* of a loop */
} Frame;

/* A cleanup row that was put off until this link is back; see owed.c. */
typedef struct {
    int row, link;
    int64_t kept_for;  /* the number of its copies of the variables, or 0 */
    const char *round; /* as position_append_round gave it, from g_intern_string */
} OwedRow;
enum { POSITION_MOST_OWED = 100 };

/* Where to go on after the owed row at hand, and that row's link. */
typedef struct {
    int row; /* 0 if no owed row is at hand */
    Phase phase;
    Nanos until;
    int link;
} Detour;

typedef struct {
    int row;
    Phase phase;
    Nanos until; /* at PHASE_DONE: when the row's delay ends, or 0 */
    bool stopped;
    bool left_out;                     /* the rest has its not_run results already */
    bool stops_all;                    /* the others must stop too, though they may not have heard yet */
    int64_t serial;                    /* the last number given to an attempt, a question or a request */
    int64_t attempt;                   /* the row's newest, unless it is PHASE_AT */
    int64_t failed;                    /* while an operator's command takes the row's place: the row's own attempt */
    int64_t changes;                   /* of variables; see saved_variables.h */
    int64_t undecided;                 /* a bit for each block or call around the row; see undecided.c */
    const char *left_values;           /* see position_leave_values; from g_intern_string, or NULL */
    int64_t borrowed;                  /* the number of the row's copies of another's left values, or 0 */
    int failures;                      /* in a row */
    int limits, lock;                  /* the rows that are in force, or 0 */
    bool guards_armed;                 /* its newest guard has been in force, as the others always have */
    Nanos delays[SATELLITE_MAX_LINKS]; /* by link: the measured delay that has taken the place of `lag_s`, or 0 */
    GuardBaselines baselines;
    int depth;
    Frame frames[PROGRAM_MOST_DEPTH];
    Detour detour;
    int owed_count;
    const OwedRow *owed; /* see position_set_owed */
} Position;

#define POSITION_START ((Position){.row = 1})

/* Few satellites ever owe a row, so a position has no room for them. Each list is kept once, for good. */
void position_set_owed(Position *position, const OwedRow *rows, int count);

/* For left_values.h. `values` is one word without a comma. A row keeps the first that it is given. Every later position
 * has them all, and a flood of those would cut the equipment off, so a row whose values do not fit leaves none. */
enum { POSITION_MOST_LEFT_BYTES = 32768 };
void position_leave_values(Position *position, const Instruction *row, const char *values);
/* Those of the row, or NULL. */
char *position_left_values(const Position *position, const Instruction *row);

/* Replaces the text of `out` with keys and values, in which each row has its identity:
 *     version=2 row=7:2841 phase=open serial=12 attempt=12 frame=3:9120:2 guard=1:5577
 * A key that is left out is 0, so that later ones need no new version. */
void position_write(GString *out, const Program *program, const Position *position);
/* Adds a guard that is in force. */
void position_write_guard(GString *out, const Program *program, int row);
/* Appends the guards' rows to `guards`, which may be NULL. NULL text is the start. The rows may have moved, and
 * those below them in their files may have changed. */
bool position_read(const char *text, const Program *program, Position *position, GArray *guards, GError **error);

/* Negative if `first` comes earlier in the program's course, as strcmp would say. */
int position_compare(const Position *first, const Position *second);
/* Whether the satellite has the row, and every call and block around it. */
bool position_is_for(const Position *position, const Program *program, const char *satellite);
bool position_in_cleanup(const Position *position, const Program *program);
/* That of the top file. */
bool position_in_last_cleanup(const Position *position, const Program *program);
/* The name of the outermost case that it is in, or NULL. */
const char *position_case(const Position *position, const Program *program);
/* The innermost loop of the present file, or NULL. */
const Frame *position_loop(const Position *position, const Program *program);
/* An index into `owed`, or -1. */
int position_owed_at_hand(const Position *position);
/* The number of the copies of variables that the row at hand reads, or 0. */
int64_t position_kept_for(const Position *position);
/* Appends the rounds of its loops, as "3.2". */
void position_append_round(GString *out, const Position *position, const Program *program);
/* How much of the program lies behind it, from 0 to 1. */
double position_share(const Position *position, const Program *program);
