/* What the files of the live state share. */
#pragma once

#include "control/live_state.h"

/* Longer text is cut: a console has no room for it, and the record has all of it. */
enum { WORD_SIZE = 24, LABEL_SIZE = 256 };

/* A cell of the matrix is the verdict_gravity of the worst that it has seen, as an index into these letters. */
#define CELL_LETTERS " pjunsef"

typedef struct {
    char step[LABEL_SIZE], subject[LABEL_SIZE], arguments[LABEL_SIZE], round[WORD_SIZE];
} StepLabel;

typedef struct {
    const char *satellite;
    char *name, *causes;
    Nanos at, cleared;
    int64_t revision; /* at which it came to need acknowledging, or turned red */
    /* Of a limit: */
    bool has_value;
    int direction; /* 1 above it, -1 below it, or 0 */
    double worst;  /* in that direction, or NaN */
    char latest[LABEL_SIZE], unit[WORD_SIZE];
    uint64_t active; /* a bit for each link on which it has not cleared */
    bool red, acknowledged;
} ListedAlarm;

typedef struct {
    int64_t number;
    QuestionKind kind;
    char *causes;
    Choices choices;  /* 0 if none is waiting; the rest is then of the last one */
    StepLabel *label; /* NULL before the first */
    Nanos at;
} OpenQuestion;

typedef struct {
    const char *satellite;
    Verdict verdict;
    Nanos at;
    StepLabel label;
    char *causes;
    int64_t attempt;
    bool replaced; /* by another attempt, which had the verdict `later` */
    Verdict later;
} Failure;

enum { ACTION_MOST_NAMED = 12 };

/* An answer or order. The same for several satellites in a row is one. */
typedef struct {
    const char *what; /* the choice, or the order's kind */
    bool is_answer;
    char *subject, *user, *causes;
    StepLabel label; /* of an answer's question */
    const char *satellites[ACTION_MOST_NAMED];
    size_t count; /* of satellites; 0 for the run, or for all */
    Nanos at;
} OperatorAction;

/* The last answer that was let through. */
typedef struct {
    int64_t question;
    Choice choice;
    char *user;
    Identity identity;
} TakenAnswer;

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
    bool is_equipment, changed, finished, stopping;
    bool told_to_pause, told_to_abort;
    int64_t pause_revision; /* of the last order to pause */
    Activity activity;
    Ending ending; /* once it has finished */
    StepLabel label;
    double progress;
    StepLabel *stopped_at; /* or NULL */
    double progress_at_stop;
    Nanos until, heard;
    int64_t counts[VERDICT_COUNT];
    uint8_t cells[LIVE_STATE_COLUMNS];
    Replaceable replaceable;
    OpenQuestion question;
    TakenAnswer answer;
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
    PART_ACTIONS = 128,
} LiveStatePart;

struct LiveState {
    const Campaign *campaign;
    char *title;
    bool ended;
    Ending ending;
    char *causes;                           /* of its end */
    json_t *outcomes[LIVE_STATE_LANGUAGES]; /* once the report is written */
    int64_t revision;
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
    GQueue actions; /* OperatorAction, newest first */
};

/* Copies as much as fits. What is cut ends in "…", after a whole word and never inside a number. */
void live_text_keep(char *to, size_t size, const char *text);
#define KEEP(array, text) live_text_keep(array, sizeof(array), text)
/* Replaces `*causes`. */
void live_text_keep_reason(char **causes, Reason reason);
/* The words for them, cut likewise. */
json_t *live_text_reason_json(const char *causes);
void live_text_keep_label(StepLabel *label, const StepRef *step);
/* "12 HEATER_ON level=2 (round 3)" */
json_t *live_text_label_json(const StepLabel *label, bool in_full);
bool live_text_same_label(const StepLabel *a, const StepLabel *b);

/* live_alarms.c */
void live_alarm_free(void *alarm);
void live_alarms_change(LiveState *live, LiveSatellite *own, const Event *event);
/* Takes an EVENT_VALUE or an EVENT_TREND. */
void live_alarms_follow(LiveState *live, LiveSatellite *own, const Event *event);
/* NULL for all. */
void live_alarms_acknowledge(LiveState *live, LiveSatellite *own, const char *name);
/* Whether that would take in one that came after the revision. */
bool live_alarms_any_unseen(const LiveSatellite *own, const char *name, int64_t seen);
void live_alarms_clear(LiveState *live, LiveSatellite *own, Nanos at);
json_t *live_alarms_json(const LiveState *live);

/* live_answers.c */
bool live_answer_is_allowed(const LiveSatellite *own, const Order *order, Identity identity, GError **error);
/* What each of the question's choices does. */
json_t *live_answer_meanings(const OpenQuestion *question);

/* live_actions.c */
void live_action_free(void *action);
/* Takes an EVENT_ORDER or an EVENT_ANSWER. */
void live_actions_add(LiveState *live, const LiveSatellite *own, const Event *event);
json_t *live_actions_json(const LiveState *live);

static inline LiveSatellite *live_satellite_of(LiveState *live, int satellite)
{
    return &live->satellites[satellite == NO_SATELLITE ? live->satellite_count : (size_t)satellite];
}
