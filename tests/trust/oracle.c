/* No judge can tell a command's effect from a change that nothing announced. The oracle follows each such change, and
 * excuses a wrong verdict only where one touched that step's own parameters. docs/verdicts.md lists the cases. */
#include "random_run.h"
#include "support/made_up_event.h"

#include <stdlib.h>
#include <string.h>

enum { NEAR_COUNTS = 32, RECORD_DELAYS_TO_HEAR = 100 };

typedef struct {
    Stamp stamp;
    Nanos at; /* 0 if none came */
} Received;

/* The last command. */
typedef struct {
    const CommandTruth *command; /* NULL if the attempt at hand has sent none */
    const Line *line;
    CommandOutcome outcome;
    Nanos sent, first_effect;
    unsigned uncertain; /* its slots that had an unannounced change yet to show */
    bool was_silent, saw_faults, saw_rejection;
} Sent;

/* What this worker has had of another stream on one link. */
typedef struct {
    Nanos began;     /* or 0 */
    int own_since;   /* packets of the satellite's own stream */
    Nanos own_at;    /* the last of those */
    bool came_first; /* it was alone for the first half second of this worker's telemetry */
    Nanos misled;    /* when one of its packets last got through, where it might as well have been the own stream */
} Port;

struct Oracle {
    RandomSatellite *sat;
    RandomRun *run;
    Received received[MOST_LINKS][PERIODIC + 1];
    Nanos unannounced[SLOTS];        /* the last change that a step could take for its own */
    Nanos mistaken[SLOTS];           /* the last that can come after a step saw the slot settle */
    Excuse causes[SLOTS];            /* of those */
    Nanos listening;                 /* since when */
    Nanos hidden_reboot[MOST_LINKS]; /* the last that the link's counts do not show */
    Nanos untold_reboot[MOST_LINKS]; /* the last, until the link has told of it */
    Port ports[MOST_LINKS];
    Nanos may_be_unclear_until;

    const Line *intended;
    char *intent; /* its step and round */
    uint64_t recorded_sequence;
    GHashTable *sent_steps;
    Sent last;
    bool approved, may_resend, unrecordable;

    Nanos unsettled, step_ended; /* the last command, reboot or new worker; the last result */
    bool stopped, stop_recorded;
    Nanos moved;           /* when it last got on, or a link or a worker came back */
    bool owed[MOST_FILES]; /* cleanups */
    const Line *guard;     /* that of FAULTS, until it breaks */
    bool guard_is_armed, guard_is_breached;
};

void oracle_complain(const RandomSatellite *sat, const char *format, ...)
{
    RandomRun *run = sat->run;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (run->totals->wrongs++ < MOST_COMPLAINTS)
        g_print("seed %u, satellite %s, %.6f s: %s\n", run->seed, sat->worker->satellite->id,
                (double)(now_in(run) - VIRTUAL_GROUND_START) / NANOS_PER_SECOND, text);
}

static void forbid(const Oracle *oracle, bool happened, const char *what)
{
    if (happened)
        oracle_complain(oracle->sat, "%s; the last intent was step %s", what, oracle->intent ? oracle->intent : "none");
}

static const Line *line_of(const Oracle *oracle, const Event *event)
{
    const char *label = event->kind == EVENT_INTENT ? event->intent.step.label : event->result.step.label;
    bool labelled = label && g_ascii_isdigit(*label) && !strchr(label, ':');
    return labelled ? &g_array_index(oracle->run->lines, Line, strtol(label, NULL, 10)) : NULL;
}

/* The newest packet with the slot, unless it is stale. */
static const Stamp *present(const Oracle *oracle, int link, int slot)
{
    const Received *received = &oracle->received[link][oracle->run->slots[slot].packet];
    return slot < CODE && now_in(oracle->run) - received->at <= oracle->run->stale_after ? &received->stamp : NULL;
}

static bool is_locked_out(const Oracle *oracle, const Line *line)
{
    const Stamp *stamp = present(oracle, line->judge_link, INTERLOCK);
    return stamp && stamp->values[INTERLOCK] == LOCKED_OUT;
}

/* A measured delay can take the place of the lag, but it is no longer than a window. */
static bool has_surely_settled(const Oracle *oracle, const Line *line)
{
    Nanos at = oracle->received[line->judge_link][oracle->run->slots[INTERLOCK].packet].at;
    return at > oracle->unsettled + longest_timeout(oracle->run) && at > oracle->step_ended;
}

/* Whether a step that opened at `opened` can have had packets from before and after a change at `at`. */
static bool is_recent(const Oracle *oracle, Nanos at, Nanos opened)
{
    return at > opened - oracle->run->stale_after - 2 * oracle->run->most_lag;
}

/* Why a reading that waited for the slot to settle, in a step that opened at `opened`, could still be wrong. */
static Excuse reading_excuse(const Oracle *oracle, int link, int slot, Nanos opened)
{
    if (is_recent(oracle, MAX(oracle->hidden_reboot[link], oracle->untold_reboot[link]), opened))
        return EXCUSE_REBOOT;
    if (is_recent(oracle, oracle->ports[link].misled, opened))
        return EXCUSE_OTHER_STREAM;
    return is_recent(oracle, oracle->mistaken[slot], opened) ? oracle->causes[slot] : NO_EXCUSE;
}

static void check_permission(Oracle *oracle, const CommandTruth *command, const Line *line)
{
    const RandomRun *run = oracle->run;
    const VirtualWorker *worker = oracle->sat->worker;
    Nanos now = now_in(run);
    bool first = g_hash_table_add(oracle->sent_steps, g_strdup(oracle->intent));
    forbid(oracle, !first && !oracle->may_resend, "a command went out twice");
    forbid(oracle,
           command->has_interlock && worker->deaths < 2 && is_locked_out(oracle, line) &&
               (!line->in_cleanup || has_surely_settled(oracle, line)),
           "a command went out against its precondition");
    oracle->may_resend = false;
    if (line->in_cleanup)
        return;
    forbid(oracle, oracle->recorded_sequence != worker->sequence, "a command went out before its intent was recorded");
    forbid(oracle,
           command->has_interlock && oracle->sat->final_values[INTERLOCK] == LOCKED_OUT &&
               reading_excuse(oracle, line->judge_link, INTERLOCK, now) == NO_EXCUSE,
           "a precondition was judged before it had settled");
    forbid(oracle, command->has_interlock && !present(oracle, line->judge_link, INTERLOCK),
           "a command went out with its precondition unknown");
    forbid(oracle, command->hazardous && run->policy.attended && !oracle->approved, "a hazardous command had no yes");
    forbid(oracle, oracle->stopped || oracle->unrecordable, "a test command went out after a stop");
    forbid(oracle, now - RECORD_DELAYS_TO_HEAR * run->record_delay > run->all_stopped,
           "a test command went out after abort_all");
    forbid(oracle, oracle->guard && oracle->guard_is_breached, "a guard let a packet through");
    oracle->guard_is_armed = line != &g_array_index(run->lines, Line, 0);
}

void oracle_command(Oracle *oracle, const CommandTruth *command, CommandOutcome outcome)
{
    RandomRun *run = oracle->run;
    const Line *line = oracle->intended;
    check_permission(oracle, command, line);
    safing_oracle_command(oracle->sat->safing, line);
    oracle->unsettled = now_in(run);
    run->totals->commands++;
    run->totals->short_circuits += outcome == OUTCOME_SHORTS;
    run->totals->without_effect += outcome == OUTCOME_NO_EFFECT;
    for (int file = line->file; file >= 0 && !line->in_cleanup; file = run->files[file].caller)
        oracle->owed[file] = run->files[file].has_cleanup;

    Sent *sent = &oracle->last;
    *sent = (Sent){command, line, outcome, now_in(run), .first_effect = NANOS_NEVER};
    for (int slot = 0; slot < SLOTS; slot++) {
        const Stamp *baseline = present(oracle, line->judge_link, slot);
        bool waits_for_lag = slot == command->state && (is_measured(command) || command->declared == DECLARED_CHANGED);
        if (!waits_for_lag && oracle->unannounced[slot] >= (baseline ? baseline->made : sent->sent - run->most_lag))
            sent->uncertain |= command->judged & 1U << slot;
    }
    for (int slot = 0; slot < CODE; slot++)
        sent->was_silent |= command->judged & 1U << slot && !present(oracle, line->judge_link, slot) &&
                            sent->sent - oracle->listening > run->stale_after;
    if (run->verbose)
        g_print("%s sends %s, whose outcome is %d\n", oracle->sat->worker->satellite->id, oracle->intent, outcome);
}

void oracle_change(Oracle *oracle, int slot, Nanos at, bool by_command)
{
    Sent *sent = &oracle->last;
    const CommandTruth *command = sent->command;
    bool uncertain = sent->uncertain & 1U << slot;
    bool unannounced = slot == command->state && command->declared == DECLARED_NOT;
    if (unannounced || slot == FAULTS)
        oracle->causes[slot] = EXCUSE_UNANNOUNCED;
    if (by_command)
        sent->first_effect = MIN(sent->first_effect, at);
    if (uncertain || unannounced || slot == FAULTS)
        oracle->unannounced[slot] = MAX(oracle->unannounced[slot], at);
    if (uncertain)
        oracle->mistaken[slot] = MAX(oracle->mistaken[slot], at);
}

void oracle_reboot(Oracle *oracle, int link, bool shows)
{
    oracle->untold_reboot[link] = now_in(oracle->run);
    if (!shows)
        oracle->hidden_reboot[link] = now_in(oracle->run);
}

void oracle_restart_told(Oracle *oracle, int link)
{
    oracle->run->totals->restarts += oracle->untold_reboot[link] != 0;
    oracle->untold_reboot[link] = 0;
    oracle->unsettled = now_in(oracle->run);
}

void oracle_other_stream(Oracle *oracle, int link)
{
    oracle->ports[link].began = 0;
    oracle->ports[link].own_since = 0;
    oracle->ports[link].came_first = false;
}

/* Playback cannot be told from the live stream where their counts meet, or where it came as early. */
static void note_confusion(Oracle *oracle, int link)
{
    const RandomSatellite *sat = oracle->sat;
    bool counts_meet = llabs((int64_t)sat->other.count - sat->links[link].count) < NEAR_COUNTS;
    if (sat->other.sender == OWN_HOST && (counts_meet || now_in(sat->run) - oracle->listening < NANOS_PER_SECOND))
        oracle->may_be_unclear_until = sat->other.until + sat->run->stale_after + 3 * NANOS_PER_SECOND;
}

/* For an error on a healthy satellite. */
static bool was_unclear(const Oracle *oracle)
{
    bool unclear = now_in(oracle->run) < oracle->may_be_unclear_until;
    oracle->run->totals->unclear += unclear;
    return unclear;
}

void oracle_arrival(Oracle *oracle, int link, bool foreign)
{
    Port *port = &oracle->ports[link];
    if (foreign) {
        note_confusion(oracle, link);
        port->began = port->began ? port->began : now_in(oracle->run);
        port->came_first |= port->own_at < oracle->listening &&
                            now_in(oracle->run) - MAX(port->began, oracle->listening) > NANOS_PER_SECOND / 2;
    } else {
        port->own_at = now_in(oracle->run);
        port->own_since += port->began != 0;
    }
}

/* Either too few own packets have come since it began to show that they go on. Or they have stopped, and might have
 * been the late ones from before a restart, or the ones of a playback that has ended. Or it took over while the
 * satellite was silent, and that came back with new counts, as playback would. Or the worker heard it
 * alone at first, and the satellite only later, as it would a playback that starts. */
static bool could_be_own(const Oracle *oracle, int link)
{
    const Port *port = &oracle->ports[link];
    Nanos now = now_in(oracle->run);
    bool were_equals = now < oracle->may_be_unclear_until || port->misled >= port->began;
    bool came_back_new = port->misled >= port->began &&
                         oracle->sat->links[link].counts_began > port->began - 2 * oracle->run->stale_after;
    return port->own_since < 2 * PERIODIC || port->came_first || came_back_new ||
           (now - port->own_at > NANOS_PER_SECOND &&
            (were_equals || port->own_at - port->began < oracle->run->lags[link]));
}

void oracle_packet(Oracle *oracle, int link, int packet, const Stamp *stamp, Nanos at)
{
    Sent *sent = &oracle->last;
    bool faults = packet == oracle->run->slots[FAULTS].packet && stamp->values[FAULTS];
    oracle->run->totals->packets++;
    if (stamp->foreign && could_be_own(oracle, link))
        oracle->ports[link].misled = now_in(oracle->run);
    if (at < oracle->received[link][packet].at)
        return;
    oracle->received[link][packet] = (Received){*stamp, at};
    if (oracle->guard && oracle->guard_is_armed && link == oracle->guard->judge_link)
        oracle->guard_is_breached |= faults;
    if (!sent->command || link != sent->line->judge_link || at < sent->sent || at > sent->sent + sent->command->timeout)
        return;
    sent->saw_faults |= faults;
    sent->saw_rejection |= packet == EVENTS && stamp->values[CODE] == REJECTION && at < sent->first_effect;
}

void oracle_forget(Oracle *oracle)
{
    memset(oracle->received, 0, sizeof oracle->received);
    memset(oracle->ports, 0, sizeof oracle->ports);
    oracle->unsettled = oracle->listening = now_in(oracle->run);
    oracle->stopped = oracle->stop_recorded;
    oracle->guard_is_armed = oracle->guard_is_breached = oracle->may_resend = oracle->approved = false;
    oracle->moved = now_in(oracle->run);
}

static void complain_unless(const Oracle *oracle, Excuse excuse, const Event *result, const char *truth)
{
    if (excuse != NO_EXCUSE)
        oracle->run->totals->excused[excuse]++;
    else
        oracle_complain(oracle->sat, "step %s is %s, but %s: %s", result->result.step.label,
                        VERDICT_NAMES[result->result.verdict], truth, words_of(result->result.reason));
}

static Excuse excuse_for(const Oracle *oracle, unsigned slots)
{
    const Sent *sent = &oracle->last;
    if (is_recent(oracle, oracle->hidden_reboot[sent->line->judge_link], sent->sent))
        return EXCUSE_REBOOT;
    if (is_recent(oracle, oracle->ports[sent->line->judge_link].misled, sent->sent))
        return EXCUSE_OTHER_STREAM;
    if (sent->uncertain & slots)
        return oracle->causes[g_bit_nth_lsf(sent->uncertain & slots, -1)];
    return sent->was_silent && slots == ~0U ? EXCUSE_SILENCE : NO_EXCUSE;
}

static void check_pass(const Oracle *oracle, const Event *result)
{
    const Sent *sent = &oracle->last;
    const CommandTruth *command = sent->command;
    if (sent->outcome == OUTCOME_NO_EFFECT)
        complain_unless(oracle, excuse_for(oracle, ~0U), result, "its command had no effect");
    if (sent->outcome == OUTCOME_UNCOUNTED && command->counter != NO_SLOT && command->judged & 1U << command->counter)
        complain_unless(oracle, excuse_for(oracle, 1U << command->counter), result, "its counter did not move");
    if (sent->outcome == OUTCOME_SHORTS)
        complain_unless(oracle, excuse_for(oracle, 0), result, "its value only passed through the band");
    if (sent->saw_faults && command->judged & 1U << FAULTS)
        complain_unless(oracle, NO_EXCUSE, result, "a packet broke its always");
    if (sent->saw_rejection && command->forbids_rejection)
        complain_unless(oracle, excuse_for(oracle, ~0U), result, "it was rejected");
}

static void check_sent(Oracle *oracle, const Event *result, Verdict verdict)
{
    const RandomRun *run = oracle->run;
    Sent *sent = &oracle->last;
    const unsigned counts = ((1U << COUNTERS) - 1) << ACCEPTED;
    bool untroubled = run->healthy && !run->disturbed && !oracle->stopped;
    if (verdict_is_clean(verdict) && sent->outcome >= OUTCOME_REFUSED)
        complain_unless(oracle, NO_EXCUSE, result, "its command was not accepted");
    else if (verdict == VERDICT_PASS)
        check_pass(oracle, result);
    else if (verdict == VERDICT_FAIL && run->healthy)
        complain_unless(oracle, excuse_for(oracle, ~0U), result, "the satellite is healthy");
    else if (untroubled && verdict != VERDICT_SKIPPED && (verdict == VERDICT_ERROR || sent->command->judged & counts) &&
             !was_unclear(oracle))
        complain_unless(oracle, NO_EXCUSE, result, "nothing stood in the way of a pass");
    /* The operator may have it judged again, in a new window. */
    sent->saw_faults = sent->saw_rejection = false;
    sent->sent -= sent->command->timeout;
}

static void check_unsent(const Oracle *oracle, const Event *result, Verdict verdict, const Line *line)
{
    const VirtualWorker *worker = oracle->sat->worker;
    if (verdict_is_clean(verdict) || (verdict == VERDICT_FAIL && !is_locked_out(oracle, line)))
        complain_unless(oracle, NO_EXCUSE, result, "nothing was sent, and no precondition was false");
    if (verdict == VERDICT_FAIL && line->in_cleanup && oracle->sat->final_values[INTERLOCK] != LOCKED_OUT)
        complain_unless(oracle, reading_excuse(oracle, line->judge_link, INTERLOCK, result->at), result,
                        "an old packet held safing back");
    if (verdict == VERDICT_ERROR && line->in_cleanup && !worker->down[line->link] && worker->deaths < 3)
        complain_unless(oracle, NO_EXCUSE, result, "safing was withheld on a live link");
}

static void check_reading(const Oracle *oracle, const Event *result, Verdict verdict, const Line *line)
{
    bool holds = (oracle->sat->final_values[line->slot] < line->value) == line->below;
    Nanos opened = result->at - result->result.elapsed;
    if (verdict == (holds ? VERDICT_FAIL : VERDICT_PASS))
        complain_unless(oracle, reading_excuse(oracle, line->judge_link, line->slot, opened), result,
                        "the settled value says otherwise");
}

static void check_result(Oracle *oracle, const Event *result, const Line *line)
{
    RandomRun *run = oracle->run;
    Verdict verdict = result->result.verdict;
    run->totals->verdicts[verdict]++;
    oracle->step_ended = result->at;
    if (verdict == VERDICT_NOT_RUN || !line)
        return;
    run->totals->healthy_steps += run->healthy;
    bool is_put_off = verdict == VERDICT_ERROR && result->result.delivery == DELIVERY_NOT_SENT &&
                      oracle->sat->worker->deaths < DEATHS_TO_PASS_OVER_A_ROW;
    oracle->owed[line->file] &= !line->ends_cleanup || is_put_off;
    if (line->action == ACTION_GUARD && line->slot == FAULTS) {
        oracle->guard = NULL;
        forbid(oracle, run->healthy && !oracle->sat->worker->deaths && !was_unclear(oracle),
               "a guard broke on a healthy satellite");
    } else if (line->action == ACTION_CHECK) {
        check_reading(oracle, result, verdict, line);
    } else if (line->action == ACTION_SEND) {
        oracle->approved = false;
        if (result->result.delivery == DELIVERY_NOT_SENT)
            check_unsent(oracle, result, verdict, line);
        else if (oracle->last.line == line)
            check_sent(oracle, result, verdict);
    }
}

static void take_intent(Oracle *oracle, const Event *intent)
{
    g_free(oracle->intent);
    oracle->intent = g_strconcat(intent->intent.step.label, intent->intent.step.round ? " in round " : NULL,
                                 intent->intent.step.round, NULL);
    oracle->intended = line_of(oracle, intent);
    oracle->unrecordable = oracle->sat->worker->record_failure;
    forbid(oracle, oracle->run->stalled_until == NANOS_NEVER && !oracle->intended->in_cleanup,
           "a held satellite went on");
    forbid(oracle, oracle->stopped && now_in(oracle->run) > oracle->moved, "safing waited after a stop");
}

void oracle_emitted(VirtualWorker *worker, const Event *event)
{
    Oracle *oracle = ((RandomSatellite *)worker->context)->oracle;
    Nanos now = now_in(oracle->run);
    g_autoptr(GString) line = g_string_new(NULL);
    if (oracle->run->verbose && event->position)
        event_append_as_logged(line, event);
    if (line->len)
        g_print("%s %.6f %s\n", worker->satellite->id, (double)(now - VIRTUAL_GROUND_START) / NANOS_PER_SECOND,
                line->str);
    safing_oracle_emitted(oracle->sat->safing, event, event->kind == EVENT_RESULT ? line_of(oracle, event) : NULL);
    if (event->kind == EVENT_INTENT)
        take_intent(oracle, event);
    else if (event->position || event->kind == EVENT_LINK)
        oracle->moved = now;
    oracle->stopped |= event->kind == EVENT_STOPPED;
    if (event->kind == EVENT_RESULT)
        check_result(oracle, event, line_of(oracle, event));
    if (event->kind == EVENT_ANSWER) {
        oracle->may_resend = event->answer.choice == CHOICE_RESEND;
        oracle->approved = oracle->may_resend || event->answer.choice == CHOICE_YES;
    }
    for (int file = 0; event->kind == EVENT_FINISHED && event->finished.ending != ENDING_UNSAFE && file < MOST_FILES;
         file++)
        forbid(oracle, oracle->owed[file], "it finished without a cleanup");
}

void oracle_recorded(Oracle *oracle, const Event *event)
{
    RandomRun *run = oracle->run;
    const Line *line = event->kind == EVENT_RESULT ? line_of(oracle, event) : NULL;
    oracle->stop_recorded |= event->kind == EVENT_STOPPED;
    if (event->kind == EVENT_INTENT)
        oracle->recorded_sequence = event->intent.command_number;
    bool failed = line && verdict_is_failure(event->result.verdict);
    if (failed && line->on_fail == ON_FAIL_ABORT_ALL && (line->action <= ACTION_CHECK || line->value))
        run->all_stopped = MIN(run->all_stopped, now_in(run));
    if (event->kind != EVENT_LOCK)
        return;
    const RandomSatellite **holder = &run->holders[*event->lock.name - '0'];
    if (event->lock.state == LOCK_HELD) {
        forbid(oracle, *holder && *holder != oracle->sat, "two satellites hold one lock");
        *holder = oracle->sat;
    } else if (*holder == oracle->sat) {
        *holder = NULL;
    }
}

Oracle *oracle_new(RandomSatellite *sat)
{
    Oracle *oracle = g_new(Oracle, 1);
    const Line *second = &g_array_index(sat->run->lines, Line, 1);
    *oracle = (Oracle){sat, sat->run, .sent_steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .owed = {true}, .guard = second->slot == FAULTS ? second : NULL};
    return oracle;
}

void oracle_free(Oracle *oracle)
{
    g_hash_table_unref(oracle->sent_steps);
    g_free(oracle->intent);
    g_free(oracle);
}
