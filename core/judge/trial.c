/* A trial's life: its window opens, evidence and the delivery come in, and it ends. */
#include "judge/trial_state.h"

#define STALL (100 * NANOS_PER_MILLI)

static bool counts_together(const Criterion *first, const Criterion *second)
{
    if (first->when != second->when || (first->when != WHEN_ONCE && first->when != WHEN_NEVER))
        return false;
    const Criterion *both[] = {first, second};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        for (size_t input = 0; input < criterion_subjects(both[i]); input++)
            if (both[i]->inputs[input]->packet != first->inputs[0]->packet)
                return false;
    return true;
}

Trial *trial_new(Judge *judge, const TrialSetup *setup)
{
    const Criterion **criteria = setup->criteria.items;
    Trial *trial = g_malloc(sizeof *trial + setup->criteria.count * sizeof(Probe));
    *trial = (Trial){.judge = judge, .setup = *setup, .count = setup->criteria.count, .interval = -1};
    for (size_t i = 0; i < trial->count; i++) {
        Probe *probe = &trial->probes[i];
        probe_init(probe, criteria[i], judge, setup->judge_link);
        probe->span = setup->kind == TRIAL_GUARD ? 0 : (double)setup->timeout / NANOS_PER_SECOND;
        while (probe->group < i && !counts_together(criteria[probe->group], criteria[i]))
            probe->group++;
    }
    return trial;
}

void trial_free(Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        probe_clear(&trial->probes[i]);
    g_free(trial->cut);
    g_free(trial->reply);
    g_free(trial);
}

/* For `once`, it is proof enough that no baseline met it. One that cannot be judged may have. */
static void note_baselines(Trial *trial)
{
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        if (probe->packets)
            continue;
        bool is_once = probe->criterion->when == WHEN_ONCE;
        probe->seen_false = false;
        for (const Probe *member = trial->probes; member < trial->probes + trial->count; member++)
            if (member->group == probe->group)
                probe->seen_false |= member->at_baseline == TRUTH_FALSE || (is_once && !probe_has_baseline(member));
    }
}

static void open_window(Trial *trial, Nanos at)
{
    trial->stage = STAGE_OPEN;
    trial->opened = at;
    trial->closes = trial->setup.kind == TRIAL_GUARD ? NANOS_NEVER : at + trial->setup.timeout;
    trial->heard = trial->lost = NOT_HEARD;
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        probe_begin(probe, at);
    note_baselines(trial);
    trial_decide_early(trial, at);
}

void trial_open(Trial *trial, Nanos at, uint64_t sequence)
{
    trial->was_opened = true;
    trial->sent = at;
    trial->delivery = trial->setup.kind == TRIAL_SEND ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT;
    for (size_t i = 0; i < trial->count; i++)
        trial->probes[i].sequence = sequence;
    open_window(trial, at);
}

bool trial_can_reopen(const Trial *trial)
{
    return trial->was_opened && trial->delivery != DELIVERY_NOT_SENT && trial->delivery != DELIVERY_REFUSED;
}

void trial_reopen(Trial *trial, Nanos at)
{
    trial->reopened = trial->delivery_known = true;
    trial->decided = trial->by_packet = false;
    trial->interval = -1;
    g_clear_pointer(&trial->cut, g_free);
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        probe->broken = probe->tried = false;
    open_window(trial, at);
}

static bool needs_unbroken_telemetry(const Trial *trial, const Probe *probe)
{
    return !probe->blind && (probe->criterion->when == WHEN_ALWAYS || trial->setup.kind == TRIAL_GUARD);
}

static Nanos gap_from(const Trial *trial)
{
    Nanos from = NANOS_NEVER;
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        if (needs_unbroken_telemetry(trial, probe))
            from = MIN(from, probe_stale_from(probe));
    return from;
}

static void look_for_gap(Trial *trial, Nanos at)
{
    Nanos from = gap_from(trial);
    if (from <= MIN(at, trial->closes))
        trial_decide(trial, VERDICT_ERROR, from, NULL);
}

/* The packet was still on its way through the socket when the window opened. */
static void take_late_baseline(Trial *trial, const Snapshot *snapshot)
{
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        bool untouched = !trial->reopened && probe->criterion->when != WHEN_BEFORE;
        for (size_t i = 0; i < probe->criterion->input_count; i++)
            untouched &= probe->inputs[i].heard == NOT_HEARD;
        if (untouched && probe_values_in(probe, snapshot))
            trial_start_probe(trial, probe, trial->opened);
    }
    note_baselines(trial);
}

static void take_evidence(Trial *trial, Snapshot *snapshot)
{
    size_t values = 0;
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        size_t own = probe_values_in(probe, snapshot);
        values = MAX(values, own);
        probe->in_packet = false;
    }
    for (size_t nth = 0; nth < values; nth++) {
        for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
            /* A rule's reason is about its last sample, so one that has been met sees no more. */
            probe->fresh = !(probe->rule && probe->proven) && probe_observe(probe, snapshot, nth);
            probe->in_packet |= probe->fresh;
        }
        trial_apply_whens(trial);
        for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
            if (probe->broken)
                values = 0;
    }
}

/* Bytes that wait in a TCP socket all get the time of the newest. So when a window is found still open well after its
 * end, a packet that seems to be from later may have come within it. */
static bool may_be_misdated(const Trial *trial, const Snapshot *snapshot)
{
    const Link *link = &judge_satellite(trial->judge)->links[trial->setup.judge_link];
    return link->telemetry.transport == TRANSPORT_TCP && snapshot->at - STALL > trial->closes;
}

void trial_packet(Trial *trial, int link, Snapshot *snapshot)
{
    if (trial->stage != STAGE_OPEN || trial->decided || link != trial->setup.judge_link)
        return;
    if (snapshot->at < trial->opened) {
        take_late_baseline(trial, snapshot);
        return;
    }
    look_for_gap(trial, snapshot->at);
    if (may_be_misdated(trial, snapshot))
        trial_loss(trial, link, trial->closes);
    if (trial->decided || snapshot->at > trial->closes)
        return;
    trial->heard = MAX(trial->heard, snapshot->at);
    take_evidence(trial, snapshot);
    trial_decide_early(trial, snapshot->at);
    trial->by_packet = trial->decided;
    if (trial->decided)
        trial->interval = snapshot->packet->stale_after == 0 ? 0 : snapshot->interval;
}

void trial_loss(Trial *trial, int link, Nanos at)
{
    if (trial->stage != STAGE_OPEN || trial->decided || link != trial->setup.judge_link || at < trial->opened ||
        at > trial->closes)
        return;
    trial->lost = MAX(trial->lost, at);
    for (Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        if (!probe->proven)
            probe_gap(probe, at);
        if (needs_unbroken_telemetry(trial, probe) || probe->criterion->when == WHEN_NEVER || probe->fault)
            trial_decide(trial, VERDICT_ERROR, at, NULL);
    }
}

bool trial_awaits_delivery(const Trial *trial)
{
    return trial->was_opened && trial->setup.kind == TRIAL_SEND && !trial->delivery_known;
}

void trial_delivered(Trial *trial, Delivery delivery, const char *text, Nanos at)
{
    if (trial->stage != STAGE_OPEN || !trial_awaits_delivery(trial) || at > trial->closes)
        return;
    trial->delivery_known = true;
    trial->delivery = delivery;
    trial->delivered_at = MAX(at, trial->opened);
    trial->reply = text && *text ? g_strdup(text) : NULL;
    if (!trial_was_delivered(trial))
        trial_decide(trial, VERDICT_ERROR, trial->delivered_at, NULL);
}

static void note_effects(const Trial *trial, const Probe *probe)
{
    bool sure = !probe->doubtful && !probe->blind;
    bool met = trial_standing(trial, probe, trial->decided_at) == TRUTH_TRUE;
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        const ProbeInput *input = &probe->inputs[i];
        if (sure && input->changed)
            judge_note_change(trial->judge, probe->link, input->parameter);
        /* Two events that differ are no change of state. */
        bool shown = sure && (met || (input->changed && input->stale_after));
        if (criterion_is_effect(probe->criterion) && i < criterion_subjects(probe->criterion) &&
            trial->delivery != DELIVERY_REFUSED)
            judge_note_effect(trial->judge, shown ? probe->link : -1, input->parameter);
    }
}

static void end(Trial *trial, Nanos at)
{
    trial->stage = STAGE_OVER;
    trial->ended = at;
    if (trial->delivery == DELIVERY_NOT_SENT)
        return;
    /* The packet that decided it counts as coming after the step, even if the reply came later still. */
    judge_note_command(trial->judge, trial->setup.link, trial->sent,
                       trial->decided_at > trial->opened ? trial->decided_at : at, trial->by_packet);
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        note_effects(trial, probe);
}

bool trial_advance(Trial *trial, Nanos now)
{
    if (trial->stage != STAGE_OPEN)
        return trial->stage == STAGE_OVER;
    look_for_gap(trial, now);
    if (!trial->decided && now > trial->closes)
        trial_decide_at_close(trial);
    if (trial->decided && !trial_awaits_delivery(trial))
        end(trial, MAX(trial->decided_at, trial->delivered_at));
    else if (now > trial->closes)
        end(trial, trial->closes);
    return trial->stage == STAGE_OVER;
}

Nanos trial_deadline(const Trial *trial)
{
    if (trial->stage != STAGE_OPEN)
        return NANOS_NEVER;
    if (trial->decided)
        return trial_awaits_delivery(trial) ? trial->closes + 1 : -NANOS_NEVER;
    return MIN(gap_from(trial), trial->closes + 1);
}

void trial_cut(Trial *trial, Nanos at, const char *why)
{
    if (trial_advance(trial, at))
        return;
    at = MAX(at, trial->opened);
    trial->cut = g_strdup(why);
    trial_decide(trial, VERDICT_ERROR, at, NULL);
    end(trial, at);
}

bool trial_has_evidence(const Trial *trial)
{
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
        for (size_t i = 0; i < criterion_subjects(probe->criterion); i++)
            if (probe->inputs[i].stale_after && probe->inputs[i].heard == NOT_HEARD)
                return false;
    return trial->was_opened;
}

Verdict trial_verdict(const Trial *trial)
{
    bool undelivered = trial->setup.kind == TRIAL_SEND && trial->was_opened && !trial_was_delivered(trial);
    return undelivered || trial->cut ? VERDICT_ERROR : trial->verdict;
}

Delivery trial_delivery(const Trial *trial)
{
    return trial->delivery;
}
