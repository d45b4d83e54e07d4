/* What time alone decides in an open judgement: a gap in its telemetry, and the end of its window. */
#include "judge/judgement_private.h"

/* However short `lag_s` is, telemetry has not stopped just because no packet came in less than this. */
#define LEAST_SILENCE (500 * NANOS_PER_MILLI)

static Nanos gap_from(const Judgement *judgement)
{
    Nanos from = NANOS_NEVER;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (needs_unbroken_telemetry(evidence))
            from = MIN(from, evidence_stale_from(evidence));
    return from;
}

/* When the packet has missed one turn. */
static Nanos overdue_after(const CachedPacket *last, Nanos stale_after)
{
    return last->at + (last->interval < 0 ? stale_after : MIN(2 * last->interval, stale_after));
}

/* When the least recent packet that it judges is overdue; NOT_HEARD if one has never come. */
static Nanos overdue_from(const Evidence *evidence)
{
    Nanos from = NANOS_NEVER;
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++) {
        const CachedPacket *last = evidence->inputs[i].newest.from;
        Nanos stale_after = evidence->inputs[i].stale_after;
        if (stale_after && !last)
            return NOT_HEARD;
        if (stale_after)
            from = MIN(from, overdue_after(last, stale_after));
    }
    return from;
}

static Nanos longest_silence(const Judgement *judgement)
{
    Nanos silence = LEAST_SILENCE;
    FOR_EACH_LINK_READ (link, judgement)
        silence = MAX(silence, judge_satellite(judgement->judge)->links[link].lag);
    return silence + 1;
}

Nanos judgement_give_up_at(const Judgement *judgement, Nanos now)
{
    if (!judgement->setup.urgent)
        return now + judgement->setup.timeout;
    Nanos until = now + longest_silence(judgement);
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
             input++) {
            const CachedPacket *last =
                judge_present(judgement->judge, input->link, input->parameter, now, SETTLING_NONE);
            if (last)
                until = MAX(until, overdue_after(last, input->stale_after));
        }
    return MIN(until, now + judgement->setup.timeout);
}

/* When cleanup after a stop gives up on telemetry that does not come: a periodic packet that it awaits, or else any. */
static Nanos silent_from(const Judgement *judgement)
{
    Nanos from = NANOS_NEVER, silence = longest_silence(judgement);
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        Nanos heard = evidence_heard_periodic(evidence), overdue = overdue_from(evidence);
        bool is_awaited = judgement->setup.kind != JUDGEMENT_SEND ||
                          (evidence->now != TRUTH_TRUE && evidence->criterion->when <= WHEN_ALWAYS);
        if (is_awaited && !evidence->blind && !evidence->met && heard != NANOS_NEVER)
            from = MIN(from, MAX(MAX(heard, judgement->opened) + silence, overdue));
    }
    from = from == NANOS_NEVER ? MAX(judgement->heard, judgement->opened) + silence : from;
    return MAX(from, judgement->hurried);
}

/* An event or a held packet need not come again, but a count that all ids share may come with any. */
static Nanos doubt_ends(const Judgement *judgement, const EvidenceInput *input)
{
    if (judgement->setup.urgent)
        return MAX(judgement->closes + 1, judgement->hurried);
    Nanos for_events = judgement->setup.safing ? 0 : judge_satellite(judgement->judge)->links[input->link].stale_after;
    return judgement->closes + (input->stale_after ? input->stale_after : for_events) + 1;
}

/* When it gives up on a packet that it awaits after its window. Safing waits less long. */
static Nanos overtime_ends(const Judgement *judgement)
{
    Nanos ends = NANOS_NEVER;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        Nanos own = judgement->setup.safing ? overdue_from(evidence) : evidence_stale_from(evidence);
        const EvidenceInput *doubted = judgement_doubted_input(evidence);
        if (doubted)
            own = MIN(own, doubt_ends(judgement, doubted));
        if (judgement_awaits_packet(judgement, evidence, judgement->closes))
            ends = MIN(ends, own);
    }
    return ends;
}

Nanos judgement_next_time(const Judgement *judgement)
{
    if (judgement->overtime)
        return overtime_ends(judgement);
    Nanos next = judgement->setup.kind == JUDGEMENT_GUARD ? NANOS_NEVER : judgement->closes + 1;
    if (judgement->event_settles)
        next = MIN(next, MAX(judgement_lag_ends(judgement), judgement->opened) + 1);
    Nanos gap = gap_from(judgement), silent = judgement->setup.urgent ? silent_from(judgement) : NANOS_NEVER;
    return MIN(next, MIN(gap, silent));
}

void judgement_pass_time(Judgement *judgement, Nanos now)
{
    for (Nanos at; !judgement->decided && (at = judgement_next_time(judgement)) <= now;) {
        if (judgement->overtime) {
            judgement_decide(judgement, VERDICT_ERROR, MAX(at, judgement->closes), CAUSE_NONE);
        } else if (at > judgement->closes) {
            judgement_decide_at_close(judgement);
        } else if (at == gap_from(judgement)) {
            judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
        } else if (judgement->event_settles && at > judgement_lag_ends(judgement)) {
            judgement->event_settles = false;
            judgement_decide_early(judgement, at);
        } else {
            judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_SAFING_UNWATCHED);
        }
    }
}
