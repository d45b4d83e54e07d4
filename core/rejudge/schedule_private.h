/* The pass over a record that makes a schedule, shared by schedule.c and schedule_steps.c. */
#pragma once

#include "rejudge/schedule.h"

enum { NO_ENTRY = -1 };

typedef struct {
    int row, entry;
    bool broke; /* so the run dropped it, but it may hold now, and must then last until its own end */
} Posted;

/* Where the reading of one satellite stands. */
typedef struct {
    WorkerLifetime *lifetime;
    const CaptureFile *capture;
    int workers;                            /* in this sitting */
    GArray *guards;                         /* Posted */
    GArray *parts, *observations, *lessons; /* sequence numbers */
    int limits;
    bool has_position;
    int open; /* the entry of the attempt at hand */
    int64_t open_attempt;
    int sample;       /* the entry of the event before, if that was a sample */
    Nanos floor;      /* just after the last result */
    Nanos stopped_at; /* the last stop */
    uint32_t down;    /* a bit for each link */
} Track;

typedef struct {
    Schedule *schedule;
    Record *record;
    const Plan *const *plans;
    size_t sitting;
    Track *tracks;
    GHashTable *captures; /* by file */
    GArray *rows;
    GError *error;
    int64_t sequence;
    const Event *event;
    Track *track;
} Pass;

static inline const Program *program_of(const Pass *pass)
{
    return plan_program(pass->plans[pass->sitting]);
}

static inline ScheduleEntry *entry_at(const Track *track, int index)
{
    return &g_array_index(track->lifetime->entries, ScheduleEntry, index);
}

static inline int add_entry(Track *track, ScheduleEntry entry)
{
    g_array_append_val(track->lifetime->entries, entry);
    return (int)track->lifetime->entries->len - 1;
}

/* A runner's clock can lag behind the packet that decided its last step. */
static inline Nanos moment(const Pass *pass)
{
    return MAX(pass->event->at, pass->track->floor);
}

/* Fails the pass if the satellite has no such step. */
bool pass_has_row(Pass *pass, int64_t row);

/* Each takes the event at hand. */
void pass_take_intent(Pass *pass);
void pass_take_part(Pass *pass);
void pass_take_observation(Pass *pass);
void pass_take_result(Pass *pass);
void pass_take_sample(Pass *pass);
void pass_take_position(Pass *pass);
