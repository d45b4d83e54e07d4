#include "judge/judgement_reason.h"

#include "codec/duration.h"
#include "judge/method.h"

static bool judges_baseline(const Evidence *evidence)
{
    return evidence->criterion->when == WHEN_BEFORE && !(evidence->rule && evidence->at_baseline == TRUTH_UNKNOWN);
}

const KeptReading *evidence_shown(const Evidence *evidence)
{
    if (evidence->deciding.from)
        return &evidence->deciding;
    if (judges_baseline(evidence))
        return evidence->inputs->baseline.from ? &evidence->inputs->baseline : NULL;
    return evidence->inputs->heard == NOT_HEARD ? NULL : &evidence->inputs->newest;
}

static const char *link_name(const Judgement *judgement)
{
    return judge_satellite(judgement->judge)->links[judgement->setup.judge_link].name;
}

static void append_value(GString *out, const char *lead, const EvidenceInput *input, const KeptReading *kept)
{
    g_string_append(out, lead);
    parameter_append_value(out, input->parameter, kept->reading.value);
}

static void append_span(GString *out, const char *lead, Nanos span)
{
    g_string_append(out, lead);
    duration_append(out, span);
}

static void append_references(GString *out, const Evidence *evidence)
{
    for (size_t i = criterion_subjects(evidence->criterion); i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        g_string_append_printf(out, "; %s", input->parameter->name);
        append_value(out, input->newest.from ? " was " : " had ", input, &input->newest);
    }
    if (evidence->criterion->operands[0].kind == OPERAND_SEQUENCE)
        g_string_append_printf(out, " (%" G_GUINT64_FORMAT ")", evidence->sequence);
}

static void append_missing_baseline(GString *out, const Judgement *judgement, const EvidenceInput *input)
{
    const CachedPacket *newest =
        packet_cache_with(judge_cache(judgement->judge, judgement->setup.judge_link), input->parameter);
    const char *packet = input->parameter->packet->name, *link = link_name(judgement);
    Nanos at = judgement->was_opened ? judgement->sent : judgement->decided_at;
    g_string_append(out, judgement->setup.kind == JUDGEMENT_PRESENT ? "; no value: " : "; no baseline: ");
    if (!newest) {
        g_string_append_printf(out, "no %s packet with %s had come on %s", packet, input->parameter->name, link);
    } else if (at - newest->at > input->stale_after) {
        g_string_append_printf(out, "the newest %s packet on %s", packet, link);
        append_span(out, " was ", at - newest->at);
        append_span(out, " old, and stale after ", input->stale_after);
    } else {
        g_string_append_printf(out, "no %s packet had come on %s that was fresh and settled", packet, link);
    }
}

static void append_baseline(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
        if (evidence->blind && !evidence->inputs[i].baseline.from) {
            append_missing_baseline(out, judgement, &evidence->inputs[i]);
            return;
        }
    if (evidence->inputs->baseline.from && criterion_subjects(evidence->criterion) == 1) {
        append_value(out, "; ", evidence->inputs, &evidence->inputs->baseline);
        g_string_append(out, judgement->setup.kind != JUDGEMENT_SEND && judges_baseline(evidence) ? " now" : " before");
    }
}

static void append_silence(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        Nanos silence = judgement->decided_at - MAX(input->heard, judgement->opened);
        if (input->heard != NOT_HEARD && (input->stale_after == 0 || silence <= input->stale_after))
            continue;
        g_string_append_printf(out, "; %sno %s packet with %s came on %s", input->heard == NOT_HEARD ? "" : "then ",
                               input->parameter->packet->name, input->parameter->name, link_name(judgement));
        append_span(out, " in ", silence);
        return;
    }
}

static void append_seen(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    const KeptReading *shown = evidence_shown(evidence);
    if (shown && !evidence->rule) {
        append_value(out, "; ", evidence->inputs, shown);
        bool to_the_end =
            judgement->decided_at == judgement->closes && !evidence->met && judgement->verdict != VERDICT_ERROR;
        append_span(out, to_the_end ? " at the end of " : " after ",
                    to_the_end ? judgement->setup.timeout : MAX(shown->from->at - judgement->opened, 0));
        if (evidence->packets > 1 || to_the_end)
            g_string_append_printf(out, " (%zu packet%s)", evidence->packets, evidence->packets == 1 ? "" : "s");
    }
    if (!evidence->met)
        append_silence(out, judgement, evidence);
}

static void append_wrap_hint(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    const EvidenceInput *input = evidence->inputs;
    Operand operands[2];
    if (evidence->now == TRUTH_FALSE && input->baseline.from &&
        evidence_operands(evidence, judgement->decided_at, operands) &&
        method_holds_if_wrapped(evidence->criterion, &input->newest.reading, &input->baseline.reading, operands))
        g_string_append(out, "; it seems to have wrapped: if it should, give it the type `counter`");
}

static void append_criterion(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    g_string_append(out, evidence->criterion->name);
    g_string_append(out, ": wanted ");
    g_string_append(out, evidence->criterion->wanted);
    append_references(out, evidence);
    append_baseline(out, judgement, evidence);
    if (evidence->fault || (evidence->rule && (evidence->packets || (judges_baseline(evidence) && !evidence->blind)))) {
        g_string_append(out, "; ");
        g_string_append(out, evidence->fault ? evidence->fault : rule_reason(evidence->rule));
    }
    if (judgement->was_opened && !judges_baseline(evidence)) {
        append_seen(out, judgement, evidence);
        append_wrap_hint(out, judgement, evidence);
    }
}

static GString *new_sentence(GString *out)
{
    return out->len ? g_string_append(out, ". ") : out;
}

static void append_delivery(GString *out, const Judgement *judgement)
{
    if (judgement->setup.kind != JUDGEMENT_SEND || !judgement->was_opened || judgement_was_delivered(judgement))
        return;
    new_sentence(out);
    if (judgement->delivery == DELIVERY_REFUSED)
        g_string_append(out, "The front end refused the command");
    else if (judgement->delivery == DELIVERY_NOT_SENT)
        g_string_append(out, "Not sent");
    else if (judgement->reply)
        g_string_append(out, "The command may or may not have arrived");
    else
        append_span(out, "The front end did not confirm the command in ", judgement->ended - judgement->opened);
    if (judgement->reply)
        g_string_append_printf(out, ": %s", judgement->reply);
}

/* Where the criteria are at fault, the reason keeps to those that are. */
static bool tells(const Judgement *judgement, const Evidence *evidence, Truth standing)
{
    if (evidence->blind || evidence->broken || evidence->fault)
        return true;
    if (!judgement->was_opened || judgement->delivery == DELIVERY_REFUSED)
        return false;
    bool undelivered = judgement->setup.kind == JUDGEMENT_SEND && !judgement_was_delivered(judgement);
    if (verdict_is_clean(judgement->verdict) || judgement->cause || judgement->cut || judgement_had_loss(judgement) ||
        judgement->setup.safing || undelivered)
        return true;
    return standing != TRUTH_TRUE && !judgement->by_packet;
}

void judgement_append_reason(GString *out, const Judgement *judgement)
{
    if (judgement->cut)
        g_string_append(new_sentence(out), judgement->cut);
    append_delivery(out, judgement);
    if (judgement->cause)
        g_string_append(new_sentence(out), judgement->cause);
    if (judgement_had_loss(judgement))
        g_string_append_printf(new_sentence(out), JUDGEMENT_LOSS_WORDS "%s", link_name(judgement));

    static const Truth WORST_FIRST[] = {TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE};
    for (size_t i = 0; i < G_N_ELEMENTS(WORST_FIRST); i++)
        for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
             evidence++)
            if (judgement_standing(judgement, evidence, judgement->decided_at) == WORST_FIRST[i] &&
                tells(judgement, evidence, WORST_FIRST[i]))
                append_criterion(new_sentence(out), judgement, evidence);
}
