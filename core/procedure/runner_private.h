/* A runner's insides, shared by the files that make it up:
 *   runner.c     takes what the driver feeds it, and drives the activities
 *   flow.c       goes from row to row
 *   attempt.c    takes a row that sends or judges from its start to its result
 *   doubt.c      asks about commands that may have gone out unrecorded
 *   outcome.c    what a result leads to: going on, asking, or stopping
 *   guards.c     the guards in force
 *   learning.c   observes unconfigured commands, and judges them by what the operator confirms
 *   leave_out.c  the rows that a stop leaves out
 *   tell.c       events and questions */
#pragma once

#include "procedure/link_health.h"
#include "procedure/live_values.h"
#include "procedure/position.h"
#include "procedure/runner.h"

/* What a runner is doing. It returns true if it got on, or false if it must wait: for news, or until `wake`. */
typedef bool (*Activity)(Runner *runner);

enum { NO_ANSWER = -1 };

typedef struct Learning Learning;

struct Runner {
    RunnerSetup setup;
    const Program *program;
    const Step *const *steps;
    Judge *judge;
    LimitWatch **limits; /* by link */
    LinkHealth *health;
    LiveValues *live_values;
    Learning *learning; /* NULL until it is needed */

    Position position;
    bool position_is_news; /* a resumed run must not do the last row again */
    GArray *guard_rows;
    GPtrArray *guards; /* in the order of guard_rows */

    Activity activity; /* NULL once it has finished */
    Nanos started, now, wake;
    Nanos until;        /* the end of the activity's own wait */
    bool stirred;       /* there is news for the activity */
    bool wants_packets; /* any packet is such news */
    bool paused, may_step;
    bool abandoned;
    bool doubt_settled; /* the operator has said where to go on */
    const char *death;  /* until a result has told of it */
    char *stop_wanted;  /* why, until it is acted on */
    char *stopped_for;  /* why, until the stop has ended the activity */
    const char *shown;  /* the state in the last EVENT_PROGRESS of this row */

    /* The attempt at hand. */
    Judgement *judgement;
    int64_t replaces;
    uint64_t sequence;
    Nanos give_up;     /* when waiting for the link and the baselines ends */
    int uncommitted;   /* intents that have no answer yet */
    Delivery delivery; /* in its result */
    /* A delivery can be known before the time at which the window opens is. Its text is in `reason`. */
    bool transmitting;
    struct {
        bool known;
        Delivery delivery;
    } early_delivery;

    /* The question or the request at hand. */
    int64_t question, request;
    const char *const *choices;
    int answer;

    GString *position_text, *round, *reason;
};

static inline const Instruction *runner_instruction(const Runner *runner)
{
    return &runner->program->rows[runner->position.row];
}

static inline const Step *runner_step(const Runner *runner)
{
    return runner->steps[runner->position.row];
}

/* Whether the row runs even after a stop. */
static inline bool runner_in_cleanup(const Runner *runner)
{
    return !runner->abandoned && position_in_cleanup(&runner->position, runner->program);
}

static inline bool runner_is_held(const Runner *runner)
{
    return runner->paused && !runner->may_step && !runner->position.stopped && !runner_in_cleanup(runner);
}

/* For `return runner_turn_to(...)` in an activity. */
static inline bool runner_turn_to(Runner *runner, Activity activity)
{
    runner->activity = activity;
    return true;
}

/* flow.c */
bool flow_recover(Runner *runner);
bool flow_begin_row(Runner *runner);
/* Goes on from a row that is PHASE_DONE, after its delay. */
bool flow_end_row(Runner *runner);
/* Goes on from an `if` or an `end` whose criterion has been judged. */
bool flow_branch(Runner *runner, bool truth);
/* The row that follows the present one once that is done. */
int flow_next_row(const Runner *runner);
/* Whether RunnerSetup.only_rows lets a send or check run. */
bool flow_is_chosen(const Runner *runner, int row);
void flow_release_lock(Runner *runner);
/* Puts the position's limit set in force. */
void flow_choose_limits(Runner *runner);

/* doubt.c */
bool doubt_begin_send(Runner *runner);

/* attempt.c */
bool attempt_begin(Runner *runner);
/* The same without asking, as the operator has just said to. */
bool attempt_repeat(Runner *runner);
bool attempt_judge_again(Runner *runner);
/* Ends the attempt at hand, if there is one, because of a stop. */
void attempt_interrupt(Runner *runner, const char *why);

/* outcome.c */
/* An EVENT_RESULT for the present row's attempt, which starts here if it has not yet. */
Event outcome_begin_result(Runner *runner);
/* Emits the result of the present row, whose verdict, delivery and reason are set, and acts on it. */
bool outcome_conclude(Runner *runner, Event *result);
/* The same for a result that no judgement gave. */
bool outcome_conclude_as(Runner *runner, Verdict verdict, Delivery delivery, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Emits a failed result, and applies a policy other than `pause`. */
void outcome_fail(Runner *runner, Event *result, OnFail policy);
bool outcome_ask_operator(Runner *runner);
/* Gives up all but the cleanup. */
void outcome_stop(Runner *runner, const char *why);
/* The part of that which follows setting `position.stopped`. */
void outcome_announce_stop(Runner *runner, const char *why, bool all);

/* guards.c */
void guards_add(Runner *runner, int row);
/* Ends those with this label, or with NULL all. */
void guards_end(Runner *runner, const char *label);
void guards_free(Runner *runner);
/* Whether each has seen its first packet. */
bool guards_are_armed(const Runner *runner);
void guards_packet(Runner *runner, int link, CachedPacket *cached);
void guards_loss(Runner *runner, int link, Nanos at);
void guards_advance(Runner *runner);
Nanos guards_deadline(const Runner *runner);

/* learning.c */
void learning_restore(Runner *runner, const char *learnt);
void learning_free(Runner *runner);
/* Gives the present row the criteria that were confirmed for its command, if there are any. */
void learning_apply(Runner *runner);
/* Starts to observe for the present row. The next three do nothing unless it does. */
void learning_observe(Runner *runner);
void learning_open(Runner *runner, Nanos sent);
void learning_packet(Runner *runner, int link, CachedPacket *cached);
void learning_drop(Runner *runner);
/* Tells what was observed, and adds to the result's reason. True if learning_ask should follow the result. */
bool learning_report(Runner *runner, Event *result);
bool learning_ask(Runner *runner);

/* leave_out.c */
/* Gives not_run for the rest of the present file up to its cleanup, and moves there. */
void leave_out_rest(Runner *runner);

/* tell.c */
/* An event of this time, with the step's fields of `row`. Its round lasts until the next call. */
Event tell_about_row(Runner *runner, EventKind kind, int row);
void tell(Runner *runner, Event *event);
void tell_with_position(Runner *runner, Event *event);
void tell_position(Runner *runner);
void tell_note(Runner *runner, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says what the runner waits for, and returns false. `until` may be NANOS_NEVER. */
bool tell_waiting(Runner *runner, const char *state, Nanos until);
/* `choices` ends with NULL. `answer` becomes the index of the operator's. */
void tell_question(Runner *runner, const char *kind, const char *const *choices, const char *text);
void tell_answer(Runner *runner, const Order *order, Nanos at);
void tell_question_withdrawn(Runner *runner);
