/* What board.c keeps and board_json.c tells. */
#pragma once

#include "console/board.h"

/* Longer text is cut: a console has no room for it, and the record has all of it. */
enum { WORD_SIZE = 24, LABEL_SIZE = 96, SENTENCE_SIZE = 512 };

/* A cell of the matrix is the worst verdict that it has seen, as an index into these letters. */
#define CELL_LETTERS " pjunsef"

typedef struct {
    char step[LABEL_SIZE], action[WORD_SIZE], command[LABEL_SIZE], round[WORD_SIZE];
} StepLabel;

typedef struct {
    const char *satellite;
    char *name;
    char text[SENTENCE_SIZE];
    Nanos at;
    uint64_t active; /* a bit for each link on which it has not cleared */
    bool red, acknowledged;
} Alarm;

typedef struct {
    int64_t number;
    char *kind, *text, *choices; /* NULL if none is waiting */
    StepLabel label;
    Nanos at;
} Question;

typedef struct {
    const char *satellite;
    Verdict verdict;
    Nanos at;
    StepLabel label;
    char reason[SENTENCE_SIZE];
} Failure;

typedef struct {
    char text[LABEL_SIZE], unit[WORD_SIZE], limit[WORD_SIZE];
    double value, low, high;
    Nanos at;
} Sample;

/* The newest result that the operator may replace with another attempt, and its cell as it would be without it. */
typedef struct {
    int64_t attempt;
    Verdict verdict;
    size_t column;
    uint8_t cell;
} Replaceable;

typedef struct {
    const char *id;
    bool changed, finished;
    char state[WORD_SIZE];
    StepLabel label;
    double progress;
    StepLabel stopped_at;
    double progress_at_stop;
    Nanos until, heard;
    int64_t counts[VERDICT_COUNT];
    uint8_t cells[BOARD_COLUMNS];
    Replaceable replaceable;
    Question question;
    GPtrArray *alarms;
    GHashTable *samples; /* a watched parameter's name -> the Sample that no update has told yet */
} Lane;

typedef struct {
    bool used;
    StepLabel label; /* of one of its rows */
} MatrixColumn;

typedef enum {
    PART_RUN = 1,
    PART_LANES = 2,
    PART_COLUMNS = 4,
    PART_ALARMS = 8,
    PART_QUESTIONS = 16,
    PART_FAILURES = 32,
    PART_SAMPLES = 64,
} BoardPart;

struct Board {
    const Campaign *campaign;
    char *title;
    char state[WORD_SIZE], why[SENTENCE_SIZE];
    Nanos started;
    unsigned changed; /* BoardPart bits */
    Lane *lanes;      /* one for each satellite, then one without an id for the run's own questions and alarms */
    size_t lane_count;
    MatrixColumn columns[BOARD_COLUMNS];
    size_t column_count;
    unsigned fold;                    /* a column covers 2^fold rows */
    Failure failures[BOARD_FAILURES]; /* a ring */
    size_t failure_count;
};
