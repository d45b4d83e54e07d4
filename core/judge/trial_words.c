#include "judge/trial_words.h"

#include "codec/duration.h"
#include "judge/method.h"

static bool judges_baseline(const Probe *probe)
{
    return probe->criterion->when == WHEN_BEFORE && !(probe->rule && probe->at_baseline == TRUTH_UNKNOWN);
}

const Held *probe_shown(const Probe *probe)
{
    if (probe->deciding.from)
        return &probe->deciding;
    if (judges_baseline(probe))
        return probe->inputs->baseline.from ? &probe->inputs->baseline : NULL;
    return probe->inputs->heard == NOT_HEARD ? NULL : &probe->inputs->newest;
}

static const char *link_name(const Trial *trial)
{
    return judge_satellite(trial->judge)->links[trial->setup.judge_link].name;
}

static void append_value(GString *out, const char *lead, const ProbeInput *input, const Held *held)
{
    g_string_append(out, lead);
    parameter_append_value(out, input->parameter, held->reading.value);
}

static void append_span(GString *out, const char *lead, Nanos span)
{
    g_string_append(out, lead);
    duration_append(out, span);
}

static void append_references(GString *out, const Probe *probe)
{
    for (size_t i = criterion_subjects(probe->criterion); i < probe->criterion->input_count; i++) {
        const ProbeInput *input = &probe->inputs[i];
        g_string_append_printf(out, "; %s", input->parameter->name);
        append_value(out, input->newest.from ? " was " : " had ", input, &input->newest);
    }
    if (probe->criterion->operands[0].kind == OPERAND_SEQUENCE)
        g_string_append_printf(out, " (%" G_GUINT64_FORMAT ")", probe->sequence);
}

static void append_missing_baseline(GString *out, const Trial *trial, const ProbeInput *input)
{
    const Snapshot *newest = latest_with(judge_latest(trial->judge, trial->setup.judge_link), input->parameter);
    const char *packet = input->parameter->packet->name, *link = link_name(trial);
    Nanos at = trial->was_opened ? trial->sent : trial->decided_at;
    g_string_append(out, trial->setup.kind == TRIAL_PRESENT ? "; no value: " : "; no baseline: ");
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

static void append_baseline(GString *out, const Trial *trial, const Probe *probe)
{
    for (size_t i = 0; i < criterion_subjects(probe->criterion); i++)
        if (probe->blind && !probe->inputs[i].baseline.from) {
            append_missing_baseline(out, trial, &probe->inputs[i]);
            return;
        }
    if (probe->inputs->baseline.from && criterion_subjects(probe->criterion) == 1) {
        append_value(out, "; ", probe->inputs, &probe->inputs->baseline);
        g_string_append(out, trial->setup.kind != TRIAL_SEND && judges_baseline(probe) ? " now" : " before");
    }
}

static void append_silence(GString *out, const Trial *trial, const Probe *probe)
{
    for (size_t i = 0; i < criterion_subjects(probe->criterion); i++) {
        const ProbeInput *input = &probe->inputs[i];
        Nanos silence = trial->decided_at - MAX(input->heard, trial->opened);
        if (input->heard != NOT_HEARD && (input->stale_after == 0 || silence <= input->stale_after))
            continue;
        g_string_append_printf(out, "; %sno %s packet with %s came on %s", input->heard == NOT_HEARD ? "" : "then ",
                               input->parameter->packet->name, input->parameter->name, link_name(trial));
        append_span(out, " in ", silence);
        return;
    }
}

static void append_evidence(GString *out, const Trial *trial, const Probe *probe)
{
    const Held *shown = probe_shown(probe);
    if (shown && !probe->rule) {
        append_value(out, "; ", probe->inputs, shown);
        bool to_the_end = trial->decided_at == trial->closes && !probe->met && trial->verdict != VERDICT_ERROR;
        append_span(out, to_the_end ? " at the end of " : " after ",
                    to_the_end ? trial->setup.timeout : MAX(shown->from->at - trial->opened, 0));
        if (probe->packets > 1 || to_the_end)
            g_string_append_printf(out, " (%zu packet%s)", probe->packets, probe->packets == 1 ? "" : "s");
    }
    if (!probe->met)
        append_silence(out, trial, probe);
}

static void append_wrap_hint(GString *out, const Trial *trial, const Probe *probe)
{
    const ProbeInput *input = probe->inputs;
    Operand operands[2];
    if (probe->now == TRUTH_FALSE && input->baseline.from && probe_operands(probe, trial->decided_at, operands) &&
        method_holds_if_wrapped(probe->criterion, &input->newest.reading, &input->baseline.reading, operands))
        g_string_append(out, "; it seems to have wrapped: if it should, give it the type `counter`");
}

static void append_probe(GString *out, const Trial *trial, const Probe *probe)
{
    g_string_append(out, probe->criterion->name);
    g_string_append(out, ": wanted ");
    g_string_append(out, probe->criterion->wanted);
    append_references(out, probe);
    append_baseline(out, trial, probe);
    if (probe->fault || (probe->rule && (probe->packets || (judges_baseline(probe) && !probe->blind)))) {
        g_string_append(out, "; ");
        g_string_append(out, probe->fault ? probe->fault : rule_reason(probe->rule));
    }
    if (trial->was_opened && !judges_baseline(probe)) {
        append_evidence(out, trial, probe);
        append_wrap_hint(out, trial, probe);
    }
}

static GString *new_sentence(GString *out)
{
    return out->len ? g_string_append(out, ". ") : out;
}

static void append_delivery(GString *out, const Trial *trial)
{
    if (trial->setup.kind != TRIAL_SEND || !trial->was_opened || trial_was_delivered(trial))
        return;
    new_sentence(out);
    if (trial->delivery == DELIVERY_REFUSED)
        g_string_append(out, "The front end refused the command");
    else if (trial->delivery == DELIVERY_NOT_SENT)
        g_string_append(out, "Not sent");
    else if (trial->reply)
        g_string_append(out, "The command may or may not have arrived");
    else
        append_span(out, "The front end did not confirm the command in ", trial->ended - trial->opened);
    if (trial->reply)
        g_string_append_printf(out, ": %s", trial->reply);
}

/* Where the criteria are at fault, the reason keeps to those that are. */
static bool tells(const Trial *trial, const Probe *probe, Truth standing)
{
    if (probe->blind || probe->broken || probe->fault)
        return true;
    if (!trial->was_opened || trial->delivery == DELIVERY_REFUSED)
        return false;
    bool undelivered = trial->setup.kind == TRIAL_SEND && !trial_was_delivered(trial);
    if (verdict_is_clean(trial->verdict) || trial->cause || trial->cut || trial_had_loss(trial) ||
        trial->setup.safing || undelivered)
        return true;
    return standing != TRUTH_TRUE && !trial->by_packet;
}

void trial_append_reason(GString *out, const Trial *trial)
{
    if (trial->cut)
        g_string_append(new_sentence(out), trial->cut);
    append_delivery(out, trial);
    if (trial->cause)
        g_string_append(new_sentence(out), trial->cause);
    if (trial_had_loss(trial))
        g_string_append_printf(new_sentence(out), TRIAL_LOSS_WORDS "%s", link_name(trial));

    static const Truth WORST_FIRST[] = {TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE};
    for (size_t i = 0; i < G_N_ELEMENTS(WORST_FIRST); i++)
        for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++)
            if (trial_standing(trial, probe, trial->decided_at) == WORST_FIRST[i] &&
                tells(trial, probe, WORST_FIRST[i]))
                append_probe(new_sentence(out), trial, probe);
}
