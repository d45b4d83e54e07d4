/* Packets that are missing from a judgement's window, or may be. A damaged frame need not have been this satellite's,
 * so it only puts a step's inputs in doubt, until their sequence counts tell. Guards are not told of it: noise must not
 * stop a run. */
#include "judge/judgement_private.h"

#define STALL (100 * NANOS_PER_MILLI)

/* Whether a single packet can break it. */
static bool needs_every_packet(const Evidence *evidence)
{
    return needs_unbroken_telemetry(evidence) || (!evidence->blind && evidence->criterion->when == WHEN_AFTER &&
                                                  evidence->criterion->method == METHOD_UNCHANGED);
}

static void note_loss(Judgement *judgement, int link, Nanos at)
{
    judgement->lost = MAX(judgement->lost, at);
    judgement->lost_link = link;
}

static void take_loss(Judgement *judgement, Evidence *evidence, Nanos at)
{
    /* A packet that seemed not to come may have been held up on the way. */
    evidence->silent &= evidence->packets > 0;
    if (!evidence->proven && !judgement->overtime)
        evidence_gap(evidence, at);
    if (needs_every_packet(evidence) || evidence->fault)
        judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
}

static bool reads_link(const Evidence *evidence, int link)
{
    for (size_t i = 0; i < evidence->criterion->input_count; i++)
        if (evidence->inputs[i].link == link)
            return true;
    return false;
}

static bool is_watching(const Judgement *judgement, int link)
{
    return judgement->stage == STAGE_OPEN && !judgement->decided && judgement_reads_link(judgement, link);
}

void judgement_loss(Judgement *judgement, int link, Nanos at)
{
    if (!is_watching(judgement, link) || at < judgement->opened || at > judgement->closes)
        return;
    note_loss(judgement, link, at);
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++)
        if (reads_link(evidence, link))
            take_loss(judgement, evidence, at);
}

/* Bytes that wait in a stream get the time of the newest, or later. So when a window is found still open well after its
 * end, a packet that seems to be from later may have come within it. */
void judgement_reach(Judgement *judgement, int link, Nanos at)
{
    const Link *own = &judge_satellite(judgement->judge)->links[link];
    if (!judgement->overtime && endpoint_is_stream(&own->telemetry) && at - STALL > judgement->closes)
        judgement_loss(judgement, link, judgement->closes);
    judgement_pass_time(judgement, at);
}

const EvidenceInput *judgement_doubted_input(const Evidence *evidence)
{
    bool watches = needs_every_packet(evidence) || (evidence->rule && !evidence->blind && !evidence->proven);
    for (size_t i = 0; watches && i < evidence->criterion->input_count; i++)
        if (evidence->inputs[i].in_doubt)
            return &evidence->inputs[i];
    return NULL;
}

static void raise_doubt(Judgement *judgement, int link)
{
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        bool could_decide = needs_every_packet(evidence) ||
                            (!evidence->proven && (evidence->rule || evidence->criterion->when == WHEN_ONCE));
        for (size_t i = 0; could_decide && i < criterion_subjects(evidence->criterion); i++)
            evidence->inputs[i].in_doubt |= evidence->inputs[i].link == link;
    }
}

/* True if it was in doubt about that id. */
static bool end_doubt(Evidence *evidence, int link, uint32_t id)
{
    bool doubted = false;
    for (EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count; input++)
        if (input->in_doubt && input->link == link && (id == STREAM_EVERY_ID || id == input->parameter->packet->id)) {
            input->in_doubt = false;
            doubted = true;
        }
    return doubted;
}

void judgement_damage(Judgement *judgement, int link, uint32_t id, StreamChange change, Nanos at)
{
    if (!is_watching(judgement, link) || at < judgement->opened)
        return;
    if (change == STREAM_DAMAGED) {
        if (at <= judgement->closes)
            raise_doubt(judgement, link);
        return;
    }
    judgement_reach(judgement, link, at);
    for (Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count; evidence++) {
        bool awaited = judgement_doubted_input(evidence) != NULL;
        if (judgement->decided || !end_doubt(evidence, link, id) || change == STREAM_WHOLE)
            continue;
        note_loss(judgement, link, MIN(at, judgement->closes));
        take_loss(judgement, evidence, at);
        /* A rule has had its `end` by now, and cannot hear of the gap. */
        if (awaited && judgement->overtime)
            judgement_decide(judgement, VERDICT_ERROR, at, CAUSE_NONE);
    }
    if (judgement->overtime)
        judgement_decide_early(judgement, at);
}
