/* Runs a plan on a campaign's satellites, in worker processes. The calling process keeps the record and never loads a
 * plugin. The order of calls:
 *
 *     supervisor_new      takes the ports and the satellites; nothing is sent yet
 *     supervisor_restore  for a resume
 *     supervisor_observe  any number
 *     supervisor_keep_record
 *     supervisor_begin
 *     supervisor_ask      any number
 *     supervisor_run      or supervisor_cancel
 *     supervisor_free
 *
 * From supervisor_begin on, STOP_SIGNALS stop the run through its cleanup, a second one stops it at once, and
 * SIGHUP and SIGPIPE are ignored. The run's clock is clock_now, of link/clock.h. */
#pragma once

#include "capture/store.h"
#include "procedure/coordinator.h"
#include "procedure/runner.h"
#include "record/progress.h"
#include "record/writer.h"

struct event_base;

typedef struct Supervisor Supervisor;

/* All that it points to must outlive the supervisor. */
typedef struct {
    const Campaign *campaign;
    const Plan *plan;
    const RunnerPolicy *policy; /* may change until supervisor_run */
    GHashTable *const *cases;   /* NULL, or RunnerSetup.cases for each satellite */
    bool listen_only;           /* claims no satellite, and opens no socket that only commands need */
    const RunFacts *resumed;    /* or NULL. Its workers keep what they hold until supervisor_keep_record. */
} SupervisorSetup;

/* Starts the run's clock. Fails if a host is unknown, a port or a satellite is taken, or descriptors are too few. */
Supervisor *supervisor_new(const SupervisorSetup *setup, GError **error);
void supervisor_free(Supervisor *supervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supervisor, supervisor_free)

/* Makes each satellite go on from where the record leaves it. The record's satellites must be the campaign's. */
bool supervisor_restore(Supervisor *supervisor, Record *record, GError **error);

/* Before supervisor_begin. The policy's folder must outlive the supervisor. */
void supervisor_keep_traffic(Supervisor *supervisor, TrafficPolicy policy);

const Campaign *supervisor_campaign(const Supervisor *supervisor);
/* The ResolvedEndpoint of each address that it uses, by its text. */
GHashTable *supervisor_addresses(const Supervisor *supervisor);
/* NULL before supervisor_run. */
Coordinator *supervisor_coordinator(const Supervisor *supervisor);
/* The loop that supervisor_ask and supervisor_run turn. Free your events on it before the supervisor. */
struct event_base *supervisor_base(const Supervisor *supervisor);
/* The same loop, which the caller now frees, after the supervisor. */
struct event_base *supervisor_hand_over_base(Supervisor *supervisor);

/* The observer gets every event from the loop, in the record's order and after the record has it. */
void supervisor_observe(Supervisor *supervisor, EventSink observer);
/* From supervisor_begin on. May be called from any callback on the loop, an observer's too; its effects reach observers
 * later. Answers come back as EVENT_ANSWER, watches as EVENT_VALUE, and all the operator's other orders as EVENT_ORDER.
 */
void supervisor_order(Supervisor *supervisor, int satellite, const Order *order);

/* What a resume found before it had the record to itself. */
typedef struct {
    bool in_doubt;       /* commands may be missing */
    int64_t event_count; /* with those in the journal */
} EarlierLook;
/* `record` is that in `folder`, and stays the caller's to close. For a resume, this ends the earlier workers and
 * records their last events. Unless `in_doubt`, it then fails if commands are missing from those. */
bool supervisor_keep_record(Supervisor *supervisor, RecordWriter *record, const char *folder, EarlierLook look,
                            GError **error);
/* Emits EVENT_RUN_STARTED or EVENT_RUN_RESUMED. */
void supervisor_begin(Supervisor *supervisor);
/* Puts a question about the whole run, or about a command of its cleanup, and turns the loop until it is answered.
 * Returns CHOICE_WITHDRAWN if the run was told to stop. */
Choice supervisor_ask(Supervisor *supervisor, QuestionKind kind, const char *command, Reason text, Choices choices);
/* Who gave that answer. */
const char *supervisor_answered_by(const Supervisor *supervisor);
/* Ends a run before anything was sent. */
void supervisor_cancel(Supervisor *supervisor, const char *why);
/* Turns the loop until every satellite has finished and EVENT_RUN_ENDED is out. False if the record could not be
 * written, or if a second signal left cleanup undone. */
bool supervisor_run(Supervisor *supervisor, GError **error);
