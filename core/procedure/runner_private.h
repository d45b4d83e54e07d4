/* A runner's state, for the files that make it up. runner.c lists them. */
#pragma once

#include "procedure/live_values.h"
#include "procedure/position.h"
#include "procedure/runner.h"
#include "procedure/satellite_steps.h"
#include "procedure/tracker.h"

/* What a runner does next. It returns true if it got on, or false if it must wait: for news, or until `wake`. */
typedef bool (*RunnerState)(Runner *runner);

typedef struct Learning Learning;

struct Runner {
    RunnerSetup setup;
    const Program *program;
    SatelliteSteps *steps;
    Tracker *tracker;
    LiveValues *live_values;
    Learning *learning; /* NULL until it is needed */

    Position position;
    bool position_is_news; /* a resumed run must not do the last row again */

    RunnerState state; /* with NULL, the position's phase says what is next */
    bool finished;
    Nanos started, now, wake;
    Nanos until;        /* the end of the state's own wait */
    bool has_news;      /* for the state */
    bool wants_packets; /* any packet is such news */
    bool paused, may_step, held;
    bool abandoned;
    bool doubt_settled;   /* the operator has said where to go on */
    Reason death;         /* until a result has told of it */
    GString *stop_wanted; /* why, until it is acted on */
    GString *stopped_for; /* why, until the stop has ended the state */
    Activity shown;       /* in the last EVENT_PROGRESS of this row */

    /* The attempt at hand. */
    Judgement *judgement;
    int64_t replaces;
    uint64_t sequence;
    Nanos give_up;     /* when waiting for the link and the baselines ends */
    int uncommitted;   /* intents that have no answer yet */
    Delivery delivery; /* in its result */
    GString *reason;   /* likewise */
    Truth condition;   /* of an `if` or an `end`, until its branch is taken */
    /* A delivery can be known before the time at which the window opens is. */
    bool transmitting;
    struct {
        bool known;
        Delivery delivery;
        char *reply;
    } early_delivery;

    /* Cleanup that waits for a link or a lock. */
    Nanos blocked_at;  /* since when the present row does, or 0 */
    Nanos owing_until; /* when the run gives up, or 0 */
    struct {
        int link;
        Nanos retry_at;
    } failed_send; /* on a link that seems to be up */

    /* The question or the request at hand, or 0. */
    int64_t question, request;
    Choices choices;
    Choice answer;

    GString *position_text, *round;
};

static inline const Instruction *runner_instruction(const Runner *runner)
{
    return &runner->program->rows[runner->position.row];
}

static inline const Step *runner_step(const Runner *runner)
{
    return steps_get(runner->steps, runner->position.row);
}

/* Whether the row runs even after a stop. */
static inline bool runner_in_cleanup(const Runner *runner)
{
    return position_in_cleanup(&runner->position, runner->program);
}

static inline bool runner_is_paused(const Runner *runner)
{
    return (runner->held || (runner->paused && !runner->may_step)) && !runner->position.stopped &&
           !runner_in_cleanup(runner);
}

static inline void runner_move_to(Runner *runner, int row)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    runner->position.row = row;
    runner->position.phase = PHASE_AT;
    runner->position.until = runner->blocked_at = 0;
    runner->replaces = 0;
    runner->condition = TRUTH_UNKNOWN;
    runner->shown = ACTIVITY_STARTING;
}

/* The row's delay starts. */
static inline void runner_mark_done(Runner *runner)
{
    Nanos delay = runner_instruction(runner)->delay;
    runner->position.phase = PHASE_DONE;
    runner->position.until = delay ? runner->now + delay : 0;
}

/* For an `end` row. */
static inline bool runner_in_last_round(const Runner *runner)
{
    const Frame *loop = position_loop(&runner->position, runner->program);
    return loop->round >= runner->program->rows[loop->row].rounds;
}

/* For `return runner_turn_to(...)` in a state. */
static inline bool runner_turn_to(Runner *runner, RunnerState state)
{
    runner->state = state;
    return true;
}

/* Likewise, for a state that is done with its row or its part of it. */
static inline bool runner_hand_back(Runner *runner)
{
    return runner_turn_to(runner, NULL);
}
