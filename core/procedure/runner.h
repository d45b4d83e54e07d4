/* Runs a plan on one satellite. It is pure: packets, replies, orders and times go in; events and commands come out.
 * For equipment it runs no row: it watches, and serves the satellites that have it, until runner_end_watch.
 *
 * Its driver works in turns. It reads the clock, feeds in all that came before that time (from each socket in the order
 * of arrival; later things may be fed too), then calls runner_advance with that time. Only runner_advance closes a
 * window, starts a step or sends. It is due when runner_deadline has passed, which feeding can bring forward. */
#pragma once

#include "event/event.h"

#include "procedure/equipment_message.h"
#include "procedure/plan.h"
#include "procedure/saved_variables.h"

typedef struct Runner Runner;

/* How far a satellite's workers withdraw from what may be killing them. See RunnerSetup.deaths. */
enum { DEATHS_TO_IGNORE_TELEMETRY = 2, DEATHS_TO_IGNORE_REPLIES = 3, DEATHS_TO_PASS_OVER_A_ROW = 3 };

/* A command as an adapter framed it. The bytes stay valid until the sender's next call for this satellite. */
typedef struct {
    Bytes wire;
    uint64_t sequence;
    bool link_down; /* it has just gone down, as when its adapter asked for a new connection */
} Framed;

/* `link` is an index into the satellite's links. */
typedef struct {
    void *context;
    /* Frames a command and keeps it, without sending it. EVENT_INTENT follows. */
    bool (*frame)(void *context, int link, uint32_t id, Bytes data, Framed *framed, GError **error);
    /* Hands the framed command to its link, once. Returns the clock, read just before the first byte could leave,
     * or -1 if the link is down and nothing left. runner_delivered follows, from within this call or later. */
    Nanos (*transmit)(void *context, int link);
    /* The step is over and its command is still undelivered: no more of its bytes may leave. */
    void (*withdraw)(void *context, int link);
    /* The step of the framed command is over, so nothing may repeat it. May be NULL. */
    void (*finish)(void *context, int link);
    /* Whether a command that is not cleanup should wait before it is framed. If so, runner_wake follows. May be NULL.
     */
    bool (*is_busy)(void *context, int link);
} RunnerSender;

/* What a run was told. It must outlive its runners. */
typedef struct {
    bool attended;              /* questions can be answered */
    bool learn;                 /* unconfigured commands go out without asking */
    const char *const *allowed; /* commands that need no further yes; NULL-terminated, or NULL */
    int most_failures_in_a_row; /* stops a satellite; 0 for no limit */
    bool in_doubt;              /* the record may lack commands that went out after `position`: each is asked about */
    bool endless;               /* after the last row, keeps watching until ORDER_ABORT */
    /* As `allowed`, but for cleanup alone: by one person, and by two. */
    const char *const *allowed_in_cleanup, *const *allowed_by_two;
} RunnerPolicy;

typedef struct {
    const Plan *plan;
    const Satellite *satellite;
    const RunnerPolicy *policy;
    RunnerSender sender; /* for the links that are not borrowed */
    EventSink events;
    EquipmentPost post;
    /* The set of the names of the cases that run, or NULL for all. */
    GHashTable *cases;
    /* The satellite's newest recorded position, to go on from there; NULL to start at the top. */
    const char *position;
    /* Its procedure is over already, so the runner only watches. */
    bool finished;
    /* The criteria that the operator confirmed earlier: a line for each EVENT_CONFIRMED, or NULL. */
    const char *confirmed;
    /* The variables that go with `position`, or NULL. */
    const SavedVariables *variables;
    /* Set when the satellite's worker died: the step at `position` is an error for this reason, and only cleanup runs.
     * From the second death on, cleanup is sent without judging, and the driver should not read telemetry. From the
     * third, the cleanup row at `position` is given up as well. */
    Reason death;
    int deaths;
    int64_t unsent; /* an attempt whose intent the dead worker gave, but whose command it did not send; or 0 */
} RunnerSetup;

/* Whether a run can go on from `position` with this plan, which may have been loaded from changed files. */
bool runner_position_fits(const Plan *plan, const Satellite *satellite, const char *position, GError **error);

/* Fails if `position` does not fit the plan. Links start as down. */
Runner *runner_new(const RunnerSetup *setup, Nanos now, GError **error);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

/* For a satellite that no worker can serve: emits `death` as an error, leaves out all that is left, cleanup included,
 * and finishes. It uses neither the sender nor any plugin. */
void runner_abandon(const RunnerSetup *setup, Nanos now);
/* Emits the events that an EVENT_LEFT_OUT stands for. It needs no runner, and of the setup only the plan, the
 * satellite, the cases and the sink. */
void runner_expand_left_out(const RunnerSetup *setup, const Event *event);

/* `at` is when the thing came, not when it was read. */
void runner_packet(Runner *runner, int link, uint32_t id, Bytes packet, Nanos at);
/* Telemetry that came at or shortly before `at` was lost, for instance by the kernel. */
void runner_loss(Runner *runner, int link, Nanos at);
/* `id` is the packet id whose stream it is. For a restart, `at` is when the new stream's first packet came. */
void runner_stream(Runner *runner, int link, uint32_t id, StreamChange change, Nanos at);
/* Whether the link can take commands; for a link that only has telemetry, whether that is connected. The runner emits
 * EVENT_LINK and the alarm. Going down makes an undelivered command's delivery unknown. */
void runner_link(Runner *runner, int link, bool up, const char *why, Nanos at);
/* A link that was busy is free. */
void runner_wake(Runner *runner);
/* For RunnerSender.frame: whether the command is cleanup. */
bool runner_sends_safing(const Runner *runner);
/* DELIVERY_SENT once the last byte has left, where the protocol has no reply; otherwise the reply. DELIVERY_NOT_SENT or
 * DELIVERY_UNKNOWN if the socket failed. One for another sequence is ignored. `text` may be NULL. */
void runner_delivered(Runner *runner, int link, uint64_t sequence, Delivery delivery, const char *text, Nanos at);
/* The network has reported the command as unreachable. That is a refusal, but no front end has seen the command. */
void runner_unreachable(Runner *runner, int link, uint64_t sequence, const char *text, Nanos at);
/* From its equipment or, for equipment, from a user. `peer` is that one's index in the campaign. The message's time may
 * be changed to the one that it is judged by. */
void runner_message(Runner *runner, size_t peer, EquipmentMessage *message, Nanos now);

/* Answers one EVENT_INTENT, in order: it will outlive every process, or `failure` says why not, which stops the
 * satellite. It may be called from within the sink. An intent of cleanup waits for no answer, and gets none. */
void runner_committed(Runner *runner, Reason failure);
void runner_order(Runner *runner, const Order *order, Nanos at);

/* Holds it as a pause does, whatever the operator says. A `wait` still starts. */
void runner_hold(Runner *runner, bool held);
/* While no order can come, cleanup waits for a lock only as long as after a stop. */
void runner_set_cut_off(Runner *runner, bool cut_off);
bool runner_has_guard(const Runner *runner);
/* Whether a stop would send commands. */
bool runner_has_cleanup(const Runner *runner);

void runner_advance(Runner *runner, Nanos now);
/* Cheap enough to ask after each packet. NANOS_NEVER if only news can move it. */
Nanos runner_deadline(const Runner *runner);
/* Whether its procedure is over. It goes on watching the limits, and giving live values. */
bool runner_finished(const Runner *runner);
/* The last call before runner_free: emits what only the end of the watch shows. */
void runner_end_watch(Runner *runner, Nanos now);
