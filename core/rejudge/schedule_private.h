/* The reading of a record into a schedule, for the files that make it up. A `take` is for the event at hand. */
#pragma once

#include "procedure/satellite_steps.h"
#include "rejudge/schedule.h"

enum { NO_ENTRY = -1 };

/* A guard that has been set and not ended. One that broke in the run may hold now, so it lasts until its own end. */
typedef struct {
    int row, entry;
    bool broke;
    int64_t set_by;
    bool is_restored; /* its next event only says that the new worker has it too */
} SetGuard;

/* The satellite's newest move in its procedure. */
typedef struct {
    Position to;
    const char *case_begun; /* the newest since then, or NULL */
    Nanos free_at;          /* when it could go on from there */
    guint entries;          /* how many its lifetime had then */
    bool guessed; /* an `if` in cleanup has had no value, after which a branch may be taken against its criteria */
} LastMove;

/* Where the reading of one satellite stands. */
typedef struct {
    WorkerLifetime *lifetime;
    SatelliteSteps *steps; /* of that lifetime */
    LastMove moved;
    const CaptureFile *capture;
    int64_t deaths;
    GArray *guards;                               /* SetGuard */
    GArray *parts, *observations, *confirmations; /* sequence numbers */
    GHashTable *variables;                        /* the same, of the newest event for each */
    Position *position;                           /* the newest, or NULL */
    bool stopped;
    int open; /* the entry of the attempt at hand */
    int64_t open_attempt;
    Event window;       /* that attempt's, if its `at` is set */
    bool urgent_window; /* it opened after a stop */
    int sample;         /* the entry of the event before, if that was a sample */
    Nanos floor;        /* just after the last result */
    bool finished;      /* later workers only watch its limits */
} SatelliteReader;

typedef struct {
    Schedule *schedule;
    Record *record;
    const Plan *const *plans;
    bool corrected;
    size_t sitting;
    SatelliteReader *satellites;
    GHashTable *captures; /* by file */
    GError *error;
    /* The event at hand. */
    int64_t sequence;
    const Event *event;
    SatelliteReader *satellite;
} Reader;

static inline const Program *program_of(const Reader *reader)
{
    return plan_program(reader->plans[reader->sitting]);
}

static inline ScheduleEntry *entry_at(const SatelliteReader *satellite, int index)
{
    return &g_array_index(satellite->lifetime->entries, ScheduleEntry, index);
}

/* At the event's time. A runner's clock can lag behind the packet that decided its last step. */
static inline int add_entry(const Reader *reader, ScheduleEntry entry)
{
    GArray *entries = reader->satellite->lifetime->entries;
    entry.at = MAX(reader->event->at, reader->satellite->floor);
    g_array_append_val(entries, entry);
    return (int)entries->len - 1;
}

static inline bool require_row(Reader *reader, int64_t row)
{
    const Satellite *satellite = reader->satellite->lifetime->satellite;
    if (row > 0 && row <= program_of(reader)->count &&
        plan_has_step(reader->plans[reader->sitting], satellite->index, row))
        return true;
    return fail(reader->error ? NULL : &reader->error, "the procedure no longer has for %s the rows that it ran",
                satellite->id);
}

/* schedule_guards.c */
void schedule_take_guard(Reader *reader);
void schedule_take_unguard(Reader *reader);
/* For a lifetime that begins. */
void schedule_restore_guards(Reader *reader);
/* False if the result is not that of a guard. */
bool schedule_take_guards_result(Reader *reader);

/* schedule_branches.c */
/* For each event that has a position, once that is read. */
void schedule_take_move(Reader *reader);
void schedule_take_case(Reader *reader);
/* For what takes time and has no position. */
void schedule_note_progress(Reader *reader);

/* schedule_attempts.c */
ScheduleEntry *schedule_open_attempt(Reader *reader, int64_t attempt);
void schedule_take_intent(Reader *reader);
void schedule_take_window(Reader *reader);
void schedule_take_part(Reader *reader);
void schedule_take_observation(Reader *reader);
void schedule_take_result(Reader *reader);
void schedule_take_sample(Reader *reader);
void schedule_take_alarm(Reader *reader);
