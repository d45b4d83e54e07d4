/* What live_state.c keeps and live_state_json.c tells. */
#pragma once

#include "control/live_state.h"

/* Longer text is cut: a console has no room for it, and the record has all of it. */
enum { WORD_SIZE = 24, LABEL_SIZE = 96, SENTENCE_SIZE = 512 };

/* A cell of the matrix is the verdict_gravity of the worst that it has seen, as an index into these letters. */
#define CELL_LETTERS " pjunsef"

typedef struct {
    char step[LABEL_SIZE], subject[LABEL_SIZE], arguments[LABEL_SIZE], round[WORD_SIZE];
} StepLabel;

typedef struct {
    const char *satellite;
    char *name;
    char text[SENTENCE_SIZE];
    Nanos at;
    uint64_t active; /* a bit for each link on which it has not cleared */
    bool red, acknowledged;
} ListedAlarm;

typedef struct {
    int64_t number;
    QuestionKind kind;
    char *text;
    Choices choices; /* 0 if none is waiting */
    StepLabel label;
    Nanos at;
} OpenQuestion;

typedef struct {
    const char *satellite;
    Verdict verdict;
    Nanos at;
    StepLabel label;
    char reason[SENTENCE_SIZE];
} Failure;

typedef struct {
    char text[LABEL_SIZE], unit[WORD_SIZE];
    const char *limit;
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
    Activity activity;
    Ending ending; /* once it has finished */
    StepLabel label;
    double progress;
    StepLabel stopped_at;
    double progress_at_stop;
    Nanos until, heard;
    int64_t counts[VERDICT_COUNT];
    uint8_t cells[LIVE_STATE_COLUMNS];
    Replaceable replaceable;
    OpenQuestion question;
    GPtrArray *alarms;
    GHashTable *samples; /* a watched parameter's name -> the Sample that no update has told yet */
} LiveSatellite;

typedef struct {
    bool used;
    StepLabel label; /* of one of its rows */
} MatrixColumn;

typedef enum {
    PART_RUN = 1,
    PART_LIVE_SATELLITES = 2,
    PART_COLUMNS = 4,
    PART_ALARMS = 8,
    PART_QUESTIONS = 16,
    PART_FAILURES = 32,
    PART_SAMPLES = 64,
} LiveStatePart;

struct LiveState {
    const Campaign *campaign;
    char *title;
    bool ended;
    Ending ending;
    char why[SENTENCE_SIZE];
    Nanos started;
    unsigned changed; /* LiveStatePart bits */
    /* One for each satellite, then one without an id for the run's own questions and alarms. */
    LiveSatellite *satellites;
    size_t satellite_count;
    MatrixColumn columns[LIVE_STATE_COLUMNS];
    size_t column_count;
    unsigned fold;                         /* a column covers 2^fold rows */
    Failure failures[LIVE_STATE_FAILURES]; /* a ring */
    size_t failure_count;
};
