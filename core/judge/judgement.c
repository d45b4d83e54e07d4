/* A judgement's life: its window opens, evidence and the delivery come in, and it ends. */
#include "judge/judgement_private.h"

static bool counts_together(const Evidence *first, const Evidence *second)
{
    When when = first->criterion->when;
    if (when != second->criterion->when || (when != WHEN_ONCE && when != WHEN_NEVER))
        return false;
    const Evidence *both[] = {first, second};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        for (size_t input = 0; input < criterion_subjects(both[i]->criterion); input++)
            if (both[i]->criterion->inputs[input]->packet != first->criterion->inputs[0]->packet ||
                both[i]->inputs[input].link != first->inputs[0].link)
                return false;
    return true;
}

Judgement *judgement_new(Judge *judge, const JudgementSetup *setup)
{
    const Criterion **criteria = setup->criteria.items;
    Judgement *judgement = g_malloc(sizeof *judgement + setup->criteria.count * sizeof(Evidence));
    *judgement = (Judgement){
        .judge = judge, .setup = *setup, .count = setup->criteria.count, .interval = -1, .cause = CAUSE_NONE};
    for (size_t i = 0; i < judgement->count; i++) {
        Evidence *evidence = &judgement->evidence[i];
        evidence_init(evidence, criteria[i], judge, setup->judge_link);
        evidence->span = setup->kind == JUDGEMENT_GUARD ? 0 : (double)setup->timeout / NANOS_PER_SECOND;
        while (evidence->group < i && !counts_together(&judgement->evidence[evidence->group], evidence))
            evidence->group++;
        for (size_t input = 0; input < criteria[i]->input_count; input++)
            judgement->links |= UINT32_C(1) << evidence->inputs[input].link;
    }
    if (!judgement->links)
        judgement->links = UINT32_C(1) << setup->judge_link;
    return judgement;
}

bool judgement_reads_link(const Judgement *judgement, int link)
{
    return judgement->links >> link & 1;
}

void judgement_free(Judgement *judgement)
{
    for (size_t i = 0; i < judgement->count; i++)
        evidence_clear(&judgement->evidence[i]);
    g_clear_pointer(&judgement->cut, reason_free);
    g_free(judgement->reply);
    g_free(judgement);
}

/* An event has not happened before it comes, so `once` needs no baseline for one. */
static bool awaits_event(const Evidence *evidence)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
        if (!evidence->inputs[i].stale_after)
            return evidence->criterion->when == WHEN_ONCE;
    return false;
}

static void note_baselines(Judgement *judgement)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        if (evidence->packets)
            continue;
        evidence->seen_false = evidence->false_when_fresh = evidence->in_force = false;
        for (const Evidence *other = judgement->evidence; other < judgement->evidence + judgement->count; other++) {
            if (other->group != evidence->group)
                continue;
            bool is_false = other->at_baseline == TRUTH_FALSE,
                 is_event = awaits_event(other) || judgement_asks(judgement, other);
            evidence->seen_false |= is_false || is_event;
            evidence->false_when_fresh |=
                is_event ? !other->doubtful : is_false && evidence_oldest(other) >= other->fresh_from;
            evidence->in_force |=
                judgement->setup.kind == JUDGEMENT_GUARD && judgement_starts_in_force(judgement, other);
        }
    }
}

/* A check may be waiting for the restart that the command before it was to cause. A guard follows the new stream. */
static bool was_restarted(const Judgement *judgement)
{
    const Restarts *restarts = judge_restarts(judgement->judge);
    return judgement->setup.kind != JUDGEMENT_GUARD && !judgement->setup.restarts &&
           restarts->count > MAX(judgement->restarts, restarts->expected);
}

/* A check reads the answers that earlier steps asked for. */
static void reread_answers(Judgement *judgement)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        evidence->fresh = evidence->in_packet =
            !criterion_is_relative(evidence->criterion) && evidence_reread(evidence);
        for (size_t i = 0; evidence->fresh && i < evidence->criterion->input_count; i++)
            judgement->heard = judgement->heard_on[evidence->inputs[i].link] = judgement->opened;
    }
    judgement_apply_whens(judgement);
}

/* Tells the judge of each answer that its command waits for: at its start or, with `ended`, at its end. */
static void note_answers(const Judgement *judgement, bool ended)
{
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (size_t i = 0; criterion_is_effect(evidence->criterion) && i < criterion_subjects(evidence->criterion);
             i++) {
            const EvidenceInput *input = &evidence->inputs[i];
            if (input->parameter->packet->kind != PACKET_ANSWER)
                continue;
            bool came = (input->heard != NOT_HEARD && !evidence->doubtful) || judgement->delivery == DELIVERY_REFUSED;
            if (ended)
                judge_end_answer(judgement->judge, input->link, input->parameter->packet, came, judgement->ended);
            else
                judge_await_answer(judgement->judge, input->link, input->parameter->packet, judgement->sent);
        }
}

static void open_window(Judgement *judgement, Nanos at)
{
    judgement->stage = STAGE_OPEN;
    judgement->opened = at;
    judgement->closes = judgement->setup.kind == JUDGEMENT_GUARD ? NANOS_NEVER : at + judgement->setup.timeout;
    judgement->heard = judgement->lost = NOT_HEARD;
    FOR_EACH_LINK_READ (link, judgement)
        judgement->heard_on[link] = NOT_HEARD;
    judgement->proven_at = NANOS_NEVER;
    judgement->overtime = false;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        evidence_begin(evidence, at);
    note_baselines(judgement);
    if (judgement->setup.kind == JUDGEMENT_CHECK)
        reread_answers(judgement);
    if (judgement->setup.kind == JUDGEMENT_SEND)
        note_answers(judgement, false);
    judgement_find_unclear(judgement);
    if (judgement->unclear)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    if (was_restarted(judgement))
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_RESTARTED_IN_STEP);
    judgement_decide_early(judgement, at);
}

void judgement_open(Judgement *judgement, Nanos at, uint64_t sequence)
{
    g_assert(judgement->stage == STAGE_WAITING);
    judgement->was_opened = true;
    judgement->sent = at;
    judgement->lag = judgement_lag(judgement);
    judgement->restarts = judge_restarts(judgement->judge)->count;
    if (judgement->setup.kind == JUDGEMENT_SEND) {
        judge_expect_restart(judgement->judge, judgement->setup.restarts);
        judge_note_query(judgement->judge, judgement->setup.link, judgement->setup.id, at);
    }
    judgement->delivery = judgement->setup.kind == JUDGEMENT_SEND ? DELIVERY_UNKNOWN : DELIVERY_NOT_SENT;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        evidence->sequence = sequence;
        judgement->event_settles |=
            judgement_must_settle(judgement, evidence) && evidence_heard_periodic(evidence) == NANOS_NEVER;
    }
    open_window(judgement, at);
}

void judgement_note_departure(Judgement *judgement, Nanos at)
{
    if (judgement->stage == STAGE_OPEN)
        judgement->sent = MAX(judgement->sent, at);
}

bool judgement_can_reopen(const Judgement *judgement)
{
    return judgement->was_opened && judgement->delivery != DELIVERY_NOT_SENT && judgement->delivery != DELIVERY_REFUSED;
}

void judgement_reopen(Judgement *judgement, Nanos at)
{
    g_assert(judgement->stage == STAGE_OVER && judgement_can_reopen(judgement));
    judgement->reopened = judgement->delivery_known = true;
    judgement->decided = judgement->by_packet = false;
    judgement->interval = -1;
    g_clear_pointer(&judgement->cut, reason_free);
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        evidence->broken = evidence->tried = false;
    open_window(judgement, at);
}

/* The packet was still on its way through the socket when the window opened. */
static void take_late_baseline(Judgement *judgement, const CachedPacket *cached)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        bool untouched = !judgement->reopened && evidence->criterion->when != WHEN_BEFORE;
        for (size_t i = 0; i < evidence->criterion->input_count; i++)
            untouched &= evidence->inputs[i].heard == NOT_HEARD;
        if (untouched && evidence_values_in(evidence, cached))
            judgement_start_evidence(judgement, evidence, judgement->opened);
    }
    note_baselines(judgement);
}

static void take_evidence(Judgement *judgement, CachedPacket *cached)
{
    g_assert(cached->at >= judgement->opened && (cached->at <= judgement->closes || judgement->overtime));
    size_t values = 0;
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        size_t own = evidence_values_in(evidence, cached);
        values = MAX(values, own);
        evidence->in_packet = false;
    }
    for (size_t nth = 0; nth < values; nth++) {
        for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
            /* A rule's reason is about its last sample, so one that has been met sees no more. */
            bool sees = !(evidence->rule && evidence->proven) &&
                        (!judgement->overtime || judgement_takes_overtime(judgement, evidence));
            evidence->fresh = sees && !judgement_takes_as_baseline(judgement, evidence, cached) &&
                              evidence_observe(evidence, cached, nth);
            evidence->in_packet |= evidence->fresh;
        }
        if (judgement->setup.kind == JUDGEMENT_GUARD)
            judgement_take_new_values(judgement);
        else
            judgement_note_worst(judgement, cached->at);
        judgement_apply_whens(judgement);
        for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
             evidence++)
            if (evidence->broken)
                values = 0;
    }
}

void judgement_packet(Judgement *judgement, int link, CachedPacket *cached)
{
    if (judgement->stage != STAGE_OPEN || judgement->decided || !judgement_reads_link(judgement, link))
        return;
    if (cached->at < judgement->opened) {
        take_late_baseline(judgement, cached);
        return;
    }
    judgement_reach(judgement, link, cached->at);
    if (judgement->decided)
        return;
    judgement->heard = MAX(judgement->heard, cached->at);
    judgement->heard_on[link] = MAX(judgement->heard_on[link], cached->at);
    take_evidence(judgement, cached);
    judgement_decide_early(judgement, cached->at);
    judgement->by_packet = judgement->decided;
    if (judgement->decided)
        judgement->interval = cached->packet->stale_after == 0 ? 0 : cached->interval;
}

/* The news comes some packets after the change, so it overrules what was decided on those. */
void judgement_stream(Judgement *judgement, int link, uint32_t id, StreamChange change, Nanos at)
{
    if (stream_change_is_of_damage(change)) {
        judgement_damage(judgement, link, id, change, at);
        return;
    }
    if (judgement->stage != STAGE_OPEN || (at > judgement->closes && !judgement->overtime) ||
        (judgement->decided &&
         (at > judgement->decided_at || judgement->verdict == VERDICT_ERROR || judgement->verdict == VERDICT_UNJUDGED)))
        return;
    /* Its packets did come before the command, and were set aside. */
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (size_t i = 0; i < evidence->criterion->input_count; i++)
            if (link == evidence->inputs[i].link && id == evidence->inputs[i].parameter->packet->id &&
                at < judgement->sent)
                evidence->silent = false;
    judgement_find_unclear(judgement);
    bool restarted = change == STREAM_RESTARTED && was_restarted(judgement);
    if (!judgement->unclear && !restarted)
        return;
    judgement->decided = judgement->by_packet = false;
    judgement_decide(judgement, VERDICT_ERROR, MAX(at, MAX(judgement->opened, judgement->heard)),
                     restarted ? CAUSE_RESTARTED_IN_STEP : CAUSE_NONE);
}

void judgement_delivered(Judgement *judgement, Delivery delivery, const char *text, Nanos at)
{
    bool is_first = judgement_awaits_delivery(judgement) && at <= judgement->closes;
    if (judgement->stage != STAGE_OPEN || !(is_first || delivery_overrules(delivery, judgement->delivery)))
        return;
    judgement->delivery_known = true;
    judgement->delivery = delivery;
    judgement->delivered_at = MAX(at, judgement->opened);
    judgement->reply = text && *text ? g_strdup(text) : NULL;
    if (!delivery_succeeded(judgement->delivery))
        judgement_decide(judgement, VERDICT_ERROR, judgement->delivered_at, CAUSE_NONE);
}

static void note_effects(const Judgement *judgement, const Evidence *evidence)
{
    bool sure = !evidence->doubtful && !evidence->blind;
    bool is_final = criterion_gives_final_value(evidence->criterion);
    bool met = judgement_truth(judgement, evidence, judgement->decided_at) == TRUTH_TRUE;
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        if (sure && met && is_final && input->changed && i == 0)
            judge_note_change(judgement->judge, input->link, input->parameter);
        bool shown = sure && met && (is_final || !input->stale_after || judgement_asks(judgement, evidence));
        if (criterion_is_effect(evidence->criterion) && i < criterion_subjects(evidence->criterion) &&
            judgement->delivery != DELIVERY_REFUSED)
            judge_note_effect(judgement->judge, shown ? input->link : -1, input->parameter);
    }
}

static void end(Judgement *judgement, Nanos at)
{
    g_assert(judgement->decided);
    judgement->stage = STAGE_OVER;
    judgement->ended = at;
    if (judgement->setup.kind == JUDGEMENT_SEND)
        note_answers(judgement, true);
    if (judgement->delivery == DELIVERY_NOT_SENT)
        return;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (evidence->true_from != NANOS_NEVER && !judgement->reopened && criterion_is_effect(evidence->criterion))
            judge_note_delay(judgement->judge, evidence->inputs->link, evidence->true_from - judgement->sent);
    /* The packet that decided it counts as coming after the step, even if the reply came later still. */
    judge_note_command(judgement->judge, judgement->setup.link, judgement->sent,
                       judgement->decided_at > judgement->opened ? judgement->decided_at : at, judgement->by_packet);
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        note_effects(judgement, evidence);
    if (judgement->verdict == VERDICT_UNJUDGED)
        judge_note_unjudged(judgement->judge, judgement->setup.judge_link);
}

/* A chamber's `timeout_s` may be hours. After a stop, one that hangs must not keep a supply on for so long. */
static Nanos delivery_due(const Judgement *judgement)
{
    const Link *link = &judge_satellite(judgement->judge)->links[judgement->setup.link];
    Nanos given_up = MAX(judgement->opened + link->stale_after, judgement->hurried);
    return judgement->setup.urgent && link->borrowed ? MIN(judgement->closes, given_up) : judgement->closes;
}

bool judgement_advance(Judgement *judgement, Nanos now)
{
    if (judgement->stage != STAGE_OPEN)
        return judgement->stage == STAGE_OVER;
    judgement_pass_time(judgement, now);
    if (judgement->decided && !judgement_awaits_delivery(judgement))
        end(judgement, MAX(judgement->decided_at, judgement->delivered_at));
    else if (judgement->decided && now > delivery_due(judgement))
        end(judgement, MAX(delivery_due(judgement), MIN(judgement->decided_at, judgement->closes)));
    return judgement->stage == STAGE_OVER;
}

Nanos judgement_deadline(const Judgement *judgement)
{
    if (judgement->stage != STAGE_OPEN)
        return judgement->stage == STAGE_OVER && judgement->setup.kind == JUDGEMENT_GUARD ? -NANOS_NEVER : NANOS_NEVER;
    if (judgement->decided)
        return judgement_awaits_delivery(judgement) ? delivery_due(judgement) + 1 : -NANOS_NEVER;
    return judgement_next_time(judgement);
}

void judgement_hurry(Judgement *judgement, Nanos at)
{
    if (judgement->setup.urgent || judgement_advance(judgement, at))
        return;
    judgement->setup.urgent = true;
    if (judgement->stage != STAGE_OPEN)
        return;
    judgement->hurried = MAX(at, MAX(judgement->opened, judgement->heard));
    judgement_decide_early(judgement, judgement->hurried);
}

void judgement_cut(Judgement *judgement, Nanos at, Reason why)
{
    if (judgement_advance(judgement, at))
        return;
    at = MAX(at, judgement->opened);
    judgement->cut = reason_append(NULL, why);
    judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    end(judgement, at);
}

bool judgement_has_evidence(const Judgement *judgement)
{
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
            if (evidence->inputs[i].stale_after && evidence->inputs[i].heard == NOT_HEARD)
                return false;
    for (size_t i = 0; i < judgement->count && judgement->setup.kind == JUDGEMENT_GUARD; i++)
        if (!judgement->evidence[i].in_force || judgement->evidence[i].next)
            return false;
    return judgement->was_opened;
}

Verdict judgement_verdict(const Judgement *judgement)
{
    g_assert(judgement->stage == STAGE_OVER);
    return judgement_is_undelivered(judgement) || judgement->cut ? VERDICT_ERROR : judgement->verdict;
}

bool judgement_is_unclear(const Judgement *judgement)
{
    return judgement->unclear != NULL;
}

Delivery judgement_delivery(const Judgement *judgement)
{
    return judgement->delivery;
}
