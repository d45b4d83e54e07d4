/* No judge can tell a command's effect from a change that nothing announced. The oracle follows each such change, and
 * excuses a wrong verdict only where one touched that step's own parameters. docs/verdicts.md lists the cases. */
#include "world.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTIONS_SHOWN = 5, RECORD_DELAYS_TO_HEAR = 100 };

typedef struct {
    Stamp stamp;
    Nanos at; /* 0 if none came */
} Heard;

/* The last command. */
typedef struct {
    const Deed *deed; /* NULL if the attempt at hand has sent none */
    const Line *line;
    Fate fate;
    Nanos sent, first_effect;
    int boots;
    unsigned muddled; /* its slots that had an unannounced change yet to show */
    bool lacked_baseline, saw_faults, saw_rejection;
} Sent;

struct Oracle {
    Craft *craft;
    World *world;
    Heard heard[MOST_LINKS][PERIODIC + 1];
    Nanos unannounced[SLOTS];               /* the last change that a step could take for its own */
    Nanos mistaken[SLOTS];                  /* the last that can come after a step saw the slot settle */
    Excuse causes[SLOTS];                   /* of those */
    Nanos commanded[SLOTS], changed[SLOTS]; /* the last command that changed it: when it went out, and took effect */

    const Line *intended;
    char *intent; /* its step and round */
    uint64_t recorded_sequence;
    GHashTable *sent_steps;
    Sent last;
    bool approved, may_resend, unrecordable;

    bool stopped, stop_recorded;
    Nanos moved;           /* when it last got on, or a link or a worker came back */
    bool owed[MOST_FILES]; /* cleanups */
    const Line *guard;     /* that of FAULTS, until it breaks */
    bool guard_is_armed, guard_is_breached;
};

void oracle_object(const Craft *craft, const char *format, ...)
{
    World *world = craft->world;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (world->totals->wrongs++ < MOST_OBJECTIONS_SHOWN)
        g_print("seed %u, satellite %s, %.6f s: %s\n", world->seed, craft->seat->satellite->id,
                (double)(now_in(world) - VIRTUAL_GROUND_START) / NANOS_PER_SECOND, text);
}

static void forbid(const Oracle *oracle, bool happened, const char *what)
{
    if (happened)
        oracle_object(oracle->craft, "%s; the last intent was step %s", what, oracle->intent ? oracle->intent : "none");
}

static const Line *line_of(const Oracle *oracle, const Event *event)
{
    bool labelled = event->step && g_ascii_isdigit(*event->step) && !strchr(event->step, ':');
    return labelled ? &g_array_index(oracle->world->lines, Line, strtol(event->step, NULL, 10)) : NULL;
}

/* The newest packet with the slot, unless it is stale. */
static const Stamp *present(const Oracle *oracle, int link, int slot)
{
    const Heard *heard = &oracle->heard[link][oracle->world->slots[slot].packet];
    return slot < CODE && now_in(oracle->world) - heard->at <= oracle->world->stale_after ? &heard->stamp : NULL;
}

static bool is_locked_out(const Oracle *oracle, const Line *line)
{
    const Stamp *stamp = present(oracle, line->judge_link, INTERLOCK);
    return stamp && stamp->values[INTERLOCK] == LOCKED_OUT;
}

/* Whether a reading that waited for the slot to settle, in a step that opened at `opened`, could still be wrong. */
static bool may_mislead(const Oracle *oracle, int slot, Nanos opened)
{
    return oracle->mistaken[slot] > opened - oracle->world->stale_after - oracle->world->most_lag;
}

static void check_permission(Oracle *oracle, const Deed *deed, const Line *line)
{
    const World *world = oracle->world;
    const Seat *seat = oracle->craft->seat;
    Nanos now = now_in(world);
    bool first = g_hash_table_add(oracle->sent_steps, g_strdup(oracle->intent));
    forbid(oracle, !first && !oracle->may_resend, "a command went out twice");
    forbid(oracle, oracle->recorded_sequence != seat->sequence, "a command went out before its intent was recorded");
    forbid(oracle, deed->has_interlock && seat->deaths < 2 && is_locked_out(oracle, line),
           "a command went out against its precondition");
    oracle->may_resend = false;
    if (line->in_cleanup)
        return;
    forbid(oracle,
           deed->has_interlock && oracle->craft->destined[INTERLOCK] == LOCKED_OUT &&
               !may_mislead(oracle, INTERLOCK, now),
           "a precondition was judged before it had settled");
    forbid(oracle, deed->has_interlock && !present(oracle, line->judge_link, INTERLOCK),
           "a command went out with its precondition unknown");
    forbid(oracle, deed->hazardous && world->policy.attended && !oracle->approved, "a hazardous command had no yes");
    forbid(oracle, oracle->stopped || oracle->unrecordable, "a test command went out after a stop");
    forbid(oracle, now - RECORD_DELAYS_TO_HEAR * world->record_delay > world->all_stopped,
           "a test command went out after abort_all");
    forbid(oracle, oracle->guard && oracle->guard_is_breached, "a guard let a packet through");
    oracle->guard_is_armed = line != &g_array_index(world->lines, Line, 0);
}

void oracle_command(Oracle *oracle, const Deed *deed, Fate fate)
{
    World *world = oracle->world;
    const Line *line = oracle->intended;
    check_permission(oracle, deed, line);
    world->totals->commands++;
    world->totals->duds += fate == FATE_DUD;
    for (int file = line->file; file >= 0; file = world->files[file].caller)
        oracle->owed[file] = world->files[file].has_cleanup;

    Sent *sent = &oracle->last;
    *sent = (Sent){deed, line, fate, now_in(world), NANOS_NEVER, .boots = oracle->craft->boots};
    for (int slot = 0; slot < SLOTS; slot++) {
        const Stamp *baseline = present(oracle, line->judge_link, slot);
        /* Every effect has had its lag, yet no packet has shown the last. */
        if (slot == deed->state && deed->told != TOLD_CHANGED && baseline && baseline->made <= oracle->changed[slot] &&
            sent->sent >= oracle->commanded[slot] + world->lags[line->judge_link]) {
            sent->muddled |= deed->judged & 1U << slot;
            oracle->causes[slot] = EXCUSE_OLD_BASELINE;
        }
        if (oracle->unannounced[slot] >= (baseline ? baseline->made : sent->sent - world->most_lag))
            sent->muddled |= deed->judged & 1U << slot;
    }
    sent->lacked_baseline = deed->told == TOLD_ONCE && !present(oracle, line->judge_link, deed->state);
    if (world->verbose)
        g_print("%s sends %s, whose fate is %d\n", oracle->craft->seat->satellite->id, oracle->intent, fate);
}

void oracle_change(Oracle *oracle, int slot, Nanos at, bool by_command)
{
    Sent *sent = &oracle->last;
    const Deed *deed = sent->deed;
    bool muddled = sent->muddled & 1U << slot;
    bool unannounced =
        slot == deed->state &&
        (deed->told == TOLD_NOT || (deed->told == TOLD_AT_LEAST && oracle->craft->destined[slot] >= deed->value));
    oracle->commanded[slot] = sent->sent;
    oracle->changed[slot] = at;
    if (unannounced || slot == FAULTS)
        oracle->causes[slot] = EXCUSE_UNANNOUNCED;
    if (by_command)
        sent->first_effect = MIN(sent->first_effect, at);
    if (muddled || unannounced || slot == FAULTS)
        oracle->unannounced[slot] = MAX(oracle->unannounced[slot], at);
    if (muddled)
        oracle->mistaken[slot] = MAX(oracle->mistaken[slot], at);
}

/* Packets from before it may still come, and with numbers that make them look newer. */
void oracle_reboot(Oracle *oracle)
{
    oracle->world->totals->reboots++;
    for (int slot = 0; slot < SLOTS; slot++) {
        oracle->unannounced[slot] = oracle->mistaken[slot] = now_in(oracle->world) + oracle->world->most_lag;
        oracle->causes[slot] = EXCUSE_REBOOT;
    }
}

void oracle_packet(Oracle *oracle, int link, int packet, const Stamp *stamp, Nanos at)
{
    Sent *sent = &oracle->last;
    bool faults = packet == oracle->world->slots[FAULTS].packet && stamp->values[FAULTS];
    oracle->world->totals->packets++;
    if (at < oracle->heard[link][packet].at)
        return;
    oracle->heard[link][packet] = (Heard){*stamp, at};
    if (oracle->guard && oracle->guard_is_armed && link == oracle->guard->judge_link)
        oracle->guard_is_breached |= faults;
    if (!sent->deed || link != sent->line->judge_link || at < sent->sent || at > sent->sent + sent->deed->timeout)
        return;
    sent->saw_faults |= faults;
    sent->saw_rejection |= packet == EVENTS && stamp->values[CODE] == REJECTION && at < sent->first_effect;
}

void oracle_forget(Oracle *oracle)
{
    memset(oracle->heard, 0, sizeof oracle->heard);
    oracle->stopped = oracle->stop_recorded;
    oracle->guard_is_armed = oracle->guard_is_breached = oracle->may_resend = oracle->approved = false;
    oracle->moved = now_in(oracle->world);
}

static void object_unless(const Oracle *oracle, Excuse excuse, const Event *result, const char *truth)
{
    if (excuse != NO_EXCUSE)
        oracle->world->totals->excused[excuse]++;
    else
        oracle_object(oracle->craft, "step %s is %s, but %s: %s", result->step, result->status, truth, result->text);
}

static Excuse excuse_for(const Oracle *oracle, unsigned slots)
{
    const Sent *sent = &oracle->last;
    if (sent->boots != oracle->craft->boots)
        return EXCUSE_REBOOT;
    if (sent->muddled & slots)
        return oracle->causes[g_bit_nth_lsf(sent->muddled & slots, -1)];
    return sent->lacked_baseline && slots & 1U << sent->deed->state ? EXCUSE_NO_BASELINE : NO_EXCUSE;
}

static void check_pass(const Oracle *oracle, const Event *result)
{
    const Sent *sent = &oracle->last;
    const Deed *deed = sent->deed;
    if (sent->fate == FATE_DUD)
        object_unless(oracle, excuse_for(oracle, ~0U), result, "its command had no effect");
    if (sent->fate == FATE_UNCOUNTED && deed->counter != NO_SLOT && deed->judged & 1U << deed->counter)
        object_unless(oracle, excuse_for(oracle, 1U << deed->counter), result, "its counter did not move");
    if (sent->saw_faults && deed->judged & 1U << FAULTS)
        object_unless(oracle, NO_EXCUSE, result, "a packet broke its always");
    if (sent->saw_rejection && deed->forbids_rejection)
        object_unless(oracle, excuse_for(oracle, ~0U), result, "it was rejected");
}

static void check_sent(Oracle *oracle, const Event *result, Verdict verdict)
{
    const World *world = oracle->world;
    Sent *sent = &oracle->last;
    const unsigned counts = ((1U << COUNTERS) - 1) << ACCEPTED;
    bool untroubled = world->healthy && !world->disturbed && !oracle->stopped;
    if (verdict_is_clean(verdict) && sent->fate >= FATE_REFUSED)
        object_unless(oracle, NO_EXCUSE, result, "its command was not accepted");
    else if (verdict == VERDICT_PASS)
        check_pass(oracle, result);
    else if (verdict == VERDICT_FAIL && world->healthy)
        object_unless(oracle, excuse_for(oracle, ~0U), result, "the satellite is healthy");
    else if (untroubled && verdict != VERDICT_SKIPPED && (verdict == VERDICT_ERROR || sent->deed->judged & counts))
        object_unless(oracle, NO_EXCUSE, result, "nothing stood in the way of a pass");
    /* The operator may have it judged again, in a new window. */
    sent->saw_faults = sent->saw_rejection = false;
    sent->sent -= sent->deed->timeout;
}

static void check_unsent(const Oracle *oracle, const Event *result, Verdict verdict, const Line *line)
{
    const Seat *seat = oracle->craft->seat;
    if (verdict_is_clean(verdict) || (verdict == VERDICT_FAIL && !is_locked_out(oracle, line)))
        object_unless(oracle, NO_EXCUSE, result, "nothing was sent, and no precondition was false");
    if (verdict == VERDICT_ERROR && line->in_cleanup && !seat->down[line->link] && seat->deaths < 3)
        object_unless(oracle, NO_EXCUSE, result, "safing was withheld on a live link");
}

static void check_reading(const Oracle *oracle, const Event *result, Verdict verdict, const Line *line)
{
    bool holds = (oracle->craft->destined[line->slot] < line->value) == line->below;
    Nanos opened = result->at - result->elapsed;
    if (verdict == (holds ? VERDICT_FAIL : VERDICT_PASS))
        object_unless(oracle, may_mislead(oracle, line->slot, opened) ? oracle->causes[line->slot] : NO_EXCUSE, result,
                      "the settled value says otherwise");
}

static void check_result(Oracle *oracle, const Event *result, const Line *line)
{
    World *world = oracle->world;
    Verdict verdict = verdict_named(result->status);
    world->totals->verdicts[verdict]++;
    if (verdict == VERDICT_NOT_RUN || !line)
        return;
    world->totals->healthy_steps += world->healthy;
    oracle->owed[line->file] &= !line->ends_cleanup;
    if (line->action == ACTION_GUARD && line->slot == FAULTS) {
        oracle->guard = NULL;
        forbid(oracle, world->healthy && !oracle->craft->seat->deaths, "a guard broke on a healthy satellite");
    } else if (line->action == ACTION_CHECK) {
        check_reading(oracle, result, verdict, line);
    } else if (line->action == ACTION_SEND) {
        oracle->approved = false;
        if (g_str_equal(result->delivery, "not_sent"))
            check_unsent(oracle, result, verdict, line);
        else if (oracle->last.line == line)
            check_sent(oracle, result, verdict);
    }
}

static void take_intent(Oracle *oracle, const Event *intent)
{
    g_free(oracle->intent);
    oracle->intent = g_strconcat(intent->step, intent->round ? " in round " : NULL, intent->round, NULL);
    oracle->intended = line_of(oracle, intent);
    oracle->unrecordable = oracle->craft->seat->record_failure;
    forbid(oracle, oracle->stopped && now_in(oracle->world) > oracle->moved, "safing waited after a stop");
}

void oracle_emitted(Seat *seat, const Event *event)
{
    Oracle *oracle = ((Craft *)seat->context)->oracle;
    Nanos now = now_in(oracle->world);
    if (oracle->world->verbose && event->position)
        g_print("%s %.6f %s %s %s %s\n", seat->satellite->id, (double)(now - VIRTUAL_GROUND_START) / NANOS_PER_SECOND,
                event_kind_name(event->kind), event->step ? event->step : "", event->status ? event->status : "",
                event->text ? event->text : "");
    if (event->kind == EVENT_INTENT)
        take_intent(oracle, event);
    else if (event->position || event->kind == EVENT_LINK)
        oracle->moved = now;
    oracle->stopped |= event->kind == EVENT_STOPPED;
    if (event->kind == EVENT_RESULT)
        check_result(oracle, event, line_of(oracle, event));
    if (event->kind == EVENT_ANSWER) {
        oracle->may_resend = g_strcmp0(event->status, "resend") == 0;
        oracle->approved = oracle->may_resend || g_strcmp0(event->status, "yes") == 0;
    }
    for (int file = 0; event->kind == EVENT_FINISHED && file < MOST_FILES; file++)
        forbid(oracle, oracle->owed[file], "it finished without a cleanup");
}

void oracle_recorded(Oracle *oracle, const Event *event)
{
    World *world = oracle->world;
    const Line *line = event->kind == EVENT_RESULT ? line_of(oracle, event) : NULL;
    oracle->stop_recorded |= event->kind == EVENT_STOPPED;
    if (event->kind == EVENT_INTENT)
        oracle->recorded_sequence = event->number;
    bool failed = line && (g_str_equal(event->status, "fail") || g_str_equal(event->status, "error"));
    if (failed && line->on_fail == ON_FAIL_ABORT_ALL && (line->action <= ACTION_CHECK || line->value))
        world->all_stopped = MIN(world->all_stopped, now_in(world));
    if (event->kind != EVENT_LOCK)
        return;
    const Craft **holder = &world->holders[*event->name - '0'];
    if (g_str_equal(event->status, "held")) {
        forbid(oracle, *holder && *holder != oracle->craft, "two satellites hold one lock");
        *holder = oracle->craft;
    } else if (*holder == oracle->craft) {
        *holder = NULL;
    }
}

Oracle *oracle_new(Craft *craft)
{
    Oracle *oracle = g_new(Oracle, 1);
    const Line *second = &g_array_index(craft->world->lines, Line, 1);
    *oracle = (Oracle){craft, craft->world, .sent_steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .owed = {true}, .guard = second->slot == FAULTS ? second : NULL};
    return oracle;
}

void oracle_free(Oracle *oracle)
{
    g_hash_table_unref(oracle->sent_steps);
    g_free(oracle->intent);
    g_free(oracle);
}
