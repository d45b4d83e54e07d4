/* A runner's state, for the files that make it up. runner.c lists them. */
#pragma once

#include "procedure/equipment_client.h"
#include "procedure/equipment_service.h"
#include "procedure/live_values.h"
#include "procedure/position.h"
#include "procedure/runner.h"
#include "procedure/satellite_steps.h"
#include "procedure/step_bind.h"
#include "procedure/tracker.h"

/* What a runner does next. It returns true if it got on, or false if it must wait: for news, or until `wake`. */
typedef bool (*RunnerState)(Runner *runner);

typedef struct Learning Learning;

/* See computing.c. */
typedef struct {
    Variables *variables;
    GArray *staged;
    Scratch *scratch, *words; /* for what is staged, and for the texts of the event at hand */
    GString *requirement;
    BoundStep *room; /* NULL until it is needed */
    /* The present row's: `planned` is set once its values are worked out, and `step` from the first try on. */
    const Step *planned, *step;
    bool was_shown;       /* the operator has seen these values */
    bool is_answered;     /* the present `ask` */
    const char *possible; /* what the expression at hand may give, if it has read a variable in doubt; see doubt.h */
} Computing;

/* See operator_command.h. */
typedef struct {
    Input *input;
    Instruction instruction;
    const Step *step;
    Delivery delivery; /* of the failed row, as is `reason` */
    GString *reason;
} OperatorCommand;

struct Runner {
    RunnerSetup setup;
    const Program *program;
    SatelliteSteps *steps;
    Tracker *tracker;
    LiveValues *live_values;
    Learning *learning; /* NULL until it is needed */
    Computing computing;
    EquipmentClient *client;   /* NULL unless it has equipment */
    EquipmentService *service; /* NULL unless it is equipment */
    OperatorCommand *extra;    /* or NULL */
    GString *extra_outcome;    /* for the next question about the failed row, or NULL */

    Position position;
    bool position_is_news; /* a resumed run must not do the last row again */

    RunnerState state; /* with NULL, the position's phase says what is next */
    bool finished;
    Nanos started, now, wake;
    Nanos until;        /* the end of the state's own wait */
    bool has_news;      /* for the state */
    bool wants_packets; /* any packet is such news */
    bool paused, may_step, held, cut_off;
    int64_t unanswered_request; /* for a lock of which the floor says nothing */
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
    Nanos sent_at;
    Nanos window_at;   /* of the newest EVENT_WINDOW */
    Nanos give_up;     /* when waiting for the link and the baselines ends */
    int uncommitted;   /* intents that have no answer yet */
    bool unreachable;  /* see runner_unreachable */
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
    char *typed, *answered_by; /* with that answer */

    GString *position_text, *round;
};

static inline const Instruction *runner_instruction(const Runner *runner)
{
    return runner->extra ? &runner->extra->instruction : &runner->program->rows[runner->position.row];
}

static inline const Step *runner_step(const Runner *runner)
{
    return runner->computing.step ? runner->computing.step
           : runner->extra        ? runner->extra->step
                                  : steps_get(runner->steps, runner->position.row);
}

static inline const RunnerSender *runner_sender(const Runner *runner, int link)
{
    return runner->setup.satellite->links[link].borrowed ? &runner->client->sender : &runner->setup.sender;
}

/* Whether the attempt at hand has a command for the link. */
static inline bool runner_sends_on(const Runner *runner, int link)
{
    return runner->judgement && runner_step(runner)->command && runner_step(runner)->judgement.link == link;
}

/* As the present row sees them. */
static inline VariableView runner_variables(const Runner *runner)
{
    return (VariableView){runner->computing.variables, runner->computing.planned, position_kept_for(&runner->position)};
}

/* The row's values are worked out anew when it next begins. */
static inline void runner_forget_values(Runner *runner)
{
    runner->computing.planned = runner->computing.step = NULL;
    runner->computing.is_answered = false;
}

/* Whether the row runs even after a stop. */
static inline bool runner_in_cleanup(const Runner *runner)
{
    return position_in_cleanup(&runner->position, runner->program);
}

/* Whether the row is a `together` in cleanup, on equipment that has other users. */
static inline bool runner_shares_cleanup(const Runner *runner)
{
    return runner_instruction(runner)->together && runner_in_cleanup(runner) &&
           runner->setup.satellite->links[runner_step(runner)->judgement.link].borrowed->equipment->user_count > 1;
}

/* A wait starts even in a hold, which would otherwise be added to the time for which a load stays on. */
static inline bool runner_is_paused(const Runner *runner)
{
    const Instruction *row = runner_instruction(runner);
    bool waits = row->action == ACTION_WAIT && (row->delay || row->computed_delay);
    return ((runner->held && !waits) || (runner->paused && !runner->may_step && !runner->extra)) &&
           !runner->position.stopped && !runner_in_cleanup(runner);
}

static inline void runner_move_to(Runner *runner, int row)
{
    g_clear_pointer(&runner->judgement, judgement_free);
    runner_forget_values(runner);
    runner->position.row = row;
    runner->position.phase = PHASE_AT;
    runner->position.until = runner->blocked_at = 0;
    runner->position.borrowed = runner->replaces = 0;
    runner->condition = TRUTH_UNKNOWN;
    runner->shown = ACTIVITY_STARTING;
}

/* The row's delay starts. */
static inline void runner_mark_done(Runner *runner)
{
    const Instruction *instruction = runner_instruction(runner);
    Nanos delay = instruction->computed_delay ? runner_step(runner)->delay : instruction->delay;
    runner->position.phase = PHASE_DONE;
    runner->position.until = delay ? runner->now + delay : 0;
}

/* For an `end` row. */
static inline bool runner_in_last_round(const Runner *runner)
{
    const Frame *loop = position_loop(&runner->position, runner->program);
    return loop->round >= loop->rounds;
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
