/* What a recorded run did and when, as the entries that judging it again must follow. */
#pragma once

#include "procedure/plan.h"
#include "procedure/position.h"
#include "record/reader.h"

typedef enum {
    ENTRY_NOTHING,
    ENTRY_COMMAND, /* a command that may have gone out, and has no window to judge */
    ENTRY_WINDOW,  /* an attempt to judge again */
    ENTRY_REOPEN,  /* the same, where the operator had the last command judged again */
    ENTRY_CARRY,   /* a result that no judgement can change */
    ENTRY_SAMPLE,  /* a `record` row */
    ENTRY_BRANCH,  /* an `if`, or the criterion of an `end`, that gave no result */
    ENTRY_LENGTH,  /* a loop that worked out its rounds, or a `wait` its time */
    ENTRY_GUARD,
    ENTRY_UNGUARD,
    ENTRY_LIMITS,
    ENTRY_CONFIRM, /* the operator confirmed criteria */
    ENTRY_VARIABLE,
    ENTRY_LOSS,          /* a telemetry connection went down or came back */
    ENTRY_OTHER_COMMAND, /* another satellite had used shared equipment, until `ended` */
    ENTRY_STOP,
    ENTRY_KIND_COUNT
} EntryKind;

typedef struct {
    EntryKind kind;
    int row;
    int link; /* of a loss or a command */
    Nanos at, ended;
    /* Sequence numbers in the record, or 0. A guard's `event` is the result with which it broke. */
    int64_t intent, event;
    int64_t set_by; /* of a guard: the event that set it, which is the same in all the lifetimes that it lasts */
    guint first_part, part_count; /* in Schedule.parts */
    uint64_t sequence;            /* $sequence */
    int64_t kept_for;             /* see VariableView */
    const char *position;         /* of a branch or a length */
    bool was_true;                /* of a branch */
    Delivery delivery;
    bool safing, urgent;
    bool is_restored, was_armed; /* a guard or a variable from the lifetime before */
    bool stopped;                /* a stop ended the window or the guard */
    bool lost;                   /* telemetry was lost, which over TCP a stall of the worker is enough for */
    bool gave_up;                /* it may have stopped waiting for its baselines */
} ScheduleEntry;

/* One satellite's time in one worker. */
typedef struct {
    int recorded; /* the satellite's index in the record */
    const Satellite *satellite;
    const RunFacts *facts;
    const char **addresses; /* for each link, where commands went and where telemetry came; NULL for none */
    GArray *entries;
    guint restored; /* so many of the first come from the lifetimes before, and hold from its first packet on */
    Nanos start;
    Nanos due;         /* a whole recording lasts until then at least */
    Nanos finish;      /* NANOS_NEVER if it did not */
    Position *resumed; /* from there, or NULL */
} WorkerLifetime;

/* One worker's capture. */
typedef struct {
    const char *file; /* NULL if there is none */
    int64_t first_event;
    size_t sitting;
    GPtrArray *lifetimes;
} CaptureFile;

typedef struct {
    GPtrArray *captures;            /* in the order of their first events */
    GArray *parts;                  /* sequence numbers of findings and the like, which stay with their results */
    int64_t *last_attempt;          /* by the record's satellites */
    GHashTable *broken_guards;      /* the `set_by` of each guard that has broken when judged again */
    GHashTable *outdated_variables; /* the events that gave a variable what corrected inputs would not */
    GHashTable
        *doubtful_loans; /* by event, the names of the values that a `together` could lend, until found current */
    GStringChunk *texts;
} Schedule;

/* `plans` has one for each sitting. Fails if one does not fit the run. Unless they are `corrected`, no branch or length
 * can differ, and those get no entries. */
Schedule *schedule_read(Record *record, const Plan *const *plans, bool corrected, GError **error);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

/* The kinds of which schedule_keeps may be true. */
#define SCHEDULE_KEPT_KINDS \
    (EVENT_BIT(EVENT_RUN_STARTED) | EVENT_BIT(EVENT_RUN_RESUMED) | EVENT_BIT(EVENT_RUN_ENDED) | \
     EVENT_BIT(EVENT_ALARM) | EVENT_BIT(EVENT_LINK) | EVENT_BIT(EVENT_COUNTER) | EVENT_BIT(EVENT_NOTE) | \
     EVENT_BIT(EVENT_QUESTION) | EVENT_BIT(EVENT_ANSWER) | EVENT_BIT(EVENT_ORDER) | EVENT_BIT(EVENT_SYNC) | \
     EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_VARIABLE) | EVENT_BIT(EVENT_STOPPED) | EVENT_BIT(EVENT_FINISHED) | \
     EVENT_BIT(EVENT_IDENTITY) | EVENT_BIT(EVENT_CASE))

/* Whether such an event holds whatever the dictionaries say, so that it is carried over as it is. */
bool schedule_keeps(const Event *event);
