#include "judge/judgement_reason.h"

#include "dictionary/reading_text.h"
#include "judge/method.h"

#include <math.h>

static bool judges_baseline(const Evidence *evidence)
{
    return evidence->criterion->when == WHEN_BEFORE && !(evidence->rule && evidence->at_baseline == TRUTH_UNKNOWN);
}

const KeptReading *evidence_shown(const Evidence *evidence)
{
    if (evidence->deciding.from)
        return &evidence->deciding;
    if (judges_baseline(evidence))
        return evidence->inputs->baseline.from || evidence->criterion->subject ? &evidence->inputs->baseline : NULL;
    return evidence->inputs->heard == NOT_HEARD ? NULL : &evidence->inputs->newest;
}

static Datum datum_at(const Evidence *evidence, const KeptReading *kept)
{
    if (kept && kept == &evidence->worst.kept)
        return (Datum){.value = evidence->worst.value};
    if (kept && evidence->criterion->subject)
        return kept == &evidence->inputs->baseline ? evidence->computed_baseline.datum : evidence->computed.datum;
    return kept && kept->from ? (Datum){.value = kept->reading.value} : (Datum){0};
}

Value evidence_value(const Evidence *evidence, const KeptReading *kept)
{
    return datum_at(evidence, kept).value;
}

char *evidence_describe(const Evidence *evidence, const KeptReading *kept)
{
    Datum datum = datum_at(evidence, kept);
    if (datum.value.kind == VALUE_NONE)
        return NULL;
    bool is_label = datum.text && value_is_number(datum.value) && !cell_is_numeric((Cell){.text = datum.text});
    if (is_label)
        return datum_to_text(datum);
    /* Only a real number is rounded, and may then seem to be on the wrong side of a bound. */
    if (datum.value.kind != VALUE_REAL)
        return parameter_describe_value(criterion_parameter(evidence->criterion), datum.value);
    double baseline = value_to_double(evidence_value(evidence, &evidence->inputs->baseline));
    double bounds[] = {NAN, NAN, NAN};
    /* A change must show, however small. */
    if (criterion_is_relative(evidence->criterion) && value_to_double(datum.value) != baseline)
        bounds[2] = value_to_double(value_round_for_people(value_real(baseline)));
    evidence_thresholds(evidence, kept->from ? kept->from->at : evidence->opened, baseline, &bounds[0], &bounds[1]);
    return reading_describe(criterion_parameter(evidence->criterion), datum.value, bounds, G_N_ELEMENTS(bounds));
}

static const char *link_name(const Judgement *judgement, int link)
{
    return judge_satellite(judgement->judge)->links[link].name;
}

static char *describe(const EvidenceInput *input, const KeptReading *kept)
{
    return reading_describe(input->parameter, kept->reading.value, NULL, 0);
}

static void add_computed_operands(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    const Criterion *criterion = evidence->criterion;
    Operand operands[2];
    bool known = criterion_is_computed(criterion) && evidence_operands(evidence, judgement->decided_at, operands);
    for (size_t i = 0; known && i < method_operands(criterion->method); i++) {
        g_autofree char *value =
            reading_describe(criterion_parameter(criterion), operands[i].value,
                             &(double){value_to_double(evidence_value(evidence, evidence_shown(evidence)))}, 1);
        if (operands[i].kind == OPERAND_COMPUTED)
            reason_add(out, CAUSE_REFERENCE, operands[i].text, value);
    }
    if (evidence->not_computed)
        reason_add(out, CAUSE_COULD_NOT_COMPUTE, evidence->not_computed->message);
}

static void add_references(GString *out, const Evidence *evidence)
{
    for (size_t i = evidence->criterion->subject ? 0 : criterion_subjects(evidence->criterion);
         i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        const char *alias = input->parameter->packet->alias;
        g_autofree char *name = g_strconcat(alias ? alias : "", alias ? "." : "", input->parameter->name, NULL);
        g_autofree char *value = describe(input, &input->newest);
        if (input->newest.from)
            reason_add(out, CAUSE_REFERENCE, name, value);
        else
            reason_add(out, CAUSE_NO_REFERENCE, name);
    }
    if (evidence->criterion->operands[0].kind == OPERAND_SEQUENCE)
        reason_add(out, CAUSE_SEQUENCE, words_integer(evidence->sequence).text);
}

static void add_missing_baseline(GString *out, const Judgement *judgement, const EvidenceInput *input)
{
    const CachedPacket *newest = packet_cache_with(judge_cache(judgement->judge, input->link), input->parameter);
    const char *packet = input->parameter->packet->name, *link = link_name(judgement, input->link);
    Nanos at = judgement->was_opened ? judgement->sent : judgement->decided_at;
    reason_add(out, judgement->setup.kind == JUDGEMENT_PRESENT ? CAUSE_NO_VALUE : CAUSE_NO_BASELINE);
    if (!newest)
        reason_add(out, CAUSE_NO_PACKET_YET, packet, input->parameter->name, link);
    else if (!input->stale_after)
        reason_add(out, CAUSE_ANSWER_OUT_OF_DATE, packet, words_span(at - newest->at).text);
    else if (at - newest->at > input->stale_after)
        reason_add(out, CAUSE_PACKET_TOO_OLD, packet, link, words_span(at - newest->at).text,
                   words_span(input->stale_after).text);
    else
        reason_add(out, judgement->setup.urgent ? CAUSE_PACKET_NOT_AWAITED : CAUSE_PACKET_UNSETTLED, packet, link);
}

static void add_baseline(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
        if (evidence->blind && !evidence->inputs[i].baseline.from) {
            add_missing_baseline(out, judgement, &evidence->inputs[i]);
            return;
        }
    if (evidence->silent && judgement->setup.kind == JUDGEMENT_SEND)
        reason_add(out, CAUSE_SILENT_BEFORE);
    g_autofree char *value = evidence_describe(evidence, &evidence->inputs->baseline);
    if (value && (!evidence->criterion->rule || criterion_subjects(evidence->criterion) == 1)) {
        bool is_present = judgement->setup.kind != JUDGEMENT_SEND && judges_baseline(evidence);
        reason_add(out, is_present ? CAUSE_VALUE_NOW : CAUSE_VALUE_BEFORE, value);
        if (evidence->blind && evidence->at_baseline == TRUTH_FALSE && judgement->setup.safing &&
            !judgement->was_waived)
            reason_add(out, CAUSE_NOT_CONFIRMED_FALSE);
    }
}

static void add_silence(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        Nanos silence = judgement->decided_at - MAX(input->heard, judgement->opened);
        if (input->heard != NOT_HEARD && (input->stale_after == 0 || silence <= input->stale_after))
            continue;
        reason_add(out, input->heard == NOT_HEARD ? CAUSE_NO_PACKET_CAME : CAUSE_PACKETS_STOPPED,
                   input->parameter->packet->name, input->parameter->name, link_name(judgement, input->link),
                   words_span(silence).text);
        return;
    }
}

static void add_observed(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    const KeptReading *shown = evidence_shown(evidence);
    g_autofree char *value = evidence_describe(evidence, shown);
    if (value && !evidence->rule) {
        bool to_the_end =
            judgement->decided_at == judgement->closes && !evidence->met && judgement->verdict != VERDICT_ERROR;
        if (shown->from->at < judgement->opened && !evidence->inputs->stale_after)
            reason_add(out, CAUSE_VALUE_ANSWERED, value, words_span(judgement->opened - shown->from->at).text);
        else if (to_the_end)
            reason_add(out, CAUSE_VALUE_AT_END, value, words_span(judgement->setup.timeout).text);
        else
            reason_add(out, CAUSE_VALUE_AFTER, value, words_span(MAX(shown->from->at - judgement->opened, 0)).text);
        if (evidence->packets == 1 && to_the_end)
            reason_add(out, CAUSE_ONE_PACKET);
        else if (evidence->packets > 1 || to_the_end)
            reason_add(out, CAUSE_PACKETS, words_integer(evidence->packets).text);
    }
    if (!evidence->met)
        add_silence(out, judgement, evidence);
}

static void add_wrap_hint(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    const EvidenceInput *input = evidence->inputs;
    Operand operands[2];
    if (evidence->now == TRUTH_FALSE && input->baseline.from &&
        evidence_operands(evidence, judgement->decided_at, operands) &&
        method_holds_if_wrapped(evidence->criterion, &input->newest.reading, &input->baseline.reading, operands))
        reason_add(out, CAUSE_SEEMS_WRAPPED);
}

static void add_timing_hint(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    bool must_settle = judgement_must_settle(judgement, evidence);
    Nanos settles = judgement_settles(judgement, evidence);
    Words delay = words_span(settles - judgement->sent);
    if (must_settle && evidence->now == TRUTH_FALSE && evidence->true_from < settles)
        reason_add(out, CAUSE_ONLY_PASSED_BY, delay.text);
    const EvidenceInput *doubted = judgement_doubted_input(evidence);
    if (doubted && judgement->overtime && judgement->verdict == VERDICT_ERROR)
        reason_add(out, CAUSE_TELEMETRY_LOST, link_name(judgement, doubted->link));
    if (doubted || !judgement->overtime || judgement->verdict != VERDICT_ERROR ||
        !judgement_awaits_packet(judgement, evidence, judgement->closes))
        return;
    if (must_settle && evidence_heard_periodic(evidence) < settles)
        reason_add(out, CAUSE_NEEDS_SETTLED, delay.text);
    else
        reason_add(out, evidence->packets ? CAUSE_NEEDS_LATER_PACKET : CAUSE_NEEDS_OWN_PACKET);
}

static void add_first_difference(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    enum { SHORT = 16, SHOWN = 4 };
    Operand operands[2];
    Value got = evidence_value(evidence, evidence_shown(evidence));
    if (evidence->criterion->method != METHOD_EQ || got.kind != VALUE_BYTES ||
        !evidence_operands(evidence, judgement->decided_at, operands) || operands->value.kind < VALUE_TEXT)
        return;
    Bytes observed = got.bytes, wanted = operands->value.bytes;
    size_t at = 0, common = MIN(observed.size, wanted.size);
    while (at < common && observed.data[at] == wanted.data[at])
        at++;
    if (MAX(observed.size, wanted.size) <= SHORT)
        return;
    if (at == common && observed.size != wanted.size)
        reason_add(out, CAUSE_OTHER_LENGTH, words_integer(observed.size).text, words_integer(wanted.size).text);
    if (at == common)
        return;
    g_autofree char *is = value_to_text(value_bytes((Bytes){observed.data + at, MIN(SHOWN, common - at)}));
    g_autofree char *should = value_to_text(value_bytes((Bytes){wanted.data + at, MIN(SHOWN, common - at)}));
    reason_add(out, CAUSE_FIRST_DIFFERENCE, words_integer(at).text, is, should);
}

/* A report that breaks a `never` says why in its other fields, such as an error code. */
static void add_rest_of_report(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    enum { MOST_SHOWN = 12 };
    const CachedPacket *report = evidence->inputs->newest.from;
    size_t index = evidence - judgement->evidence, shown = 0;
    if (evidence->criterion->when != WHEN_NEVER || !evidence->broken || !report || report->packet->stale_after != 0 ||
        evidence->group != index)
        return;
    g_autoptr(GString) values = g_string_new(NULL);
    const Packet *packet = report->packet;
    for (const Parameter *other = packet->parameters; other < packet->parameters + packet->parameter_count; other++) {
        Value value =
            other == evidence->inputs->parameter ? value_none() : parameter_read_last(other, report->data).value;
        if (value.kind == VALUE_NONE || shown++ > MOST_SHOWN)
            continue;
        g_string_append_printf(values, "%s%s%s", values->len ? ", " : "", shown > MOST_SHOWN ? "..." : other->name,
                               shown > MOST_SHOWN ? "" : " ");
        if (shown <= MOST_SHOWN)
            parameter_append_value(values, other, value);
    }
    if (values->len)
        reason_add(out, CAUSE_REST_OF_PACKET, packet->name, values->str);
}

static void add_criterion(GString *out, const Judgement *judgement, const Evidence *evidence)
{
    reason_append(reason_add(out, CAUSE_CRITERION, evidence->criterion->name), evidence->criterion->wanted);
    add_references(out, evidence);
    add_computed_operands(out, judgement, evidence);
    add_baseline(out, judgement, evidence);
    if (evidence->fault || (evidence->rule && (evidence->packets || (judges_baseline(evidence) && !evidence->blind))))
        reason_add(out, CAUSE_PLUGIN_SAID, evidence->fault ? evidence->fault : rule_reason(evidence->rule));
    if (judgement->was_opened && !judges_baseline(evidence)) {
        add_observed(out, judgement, evidence);
        add_wrap_hint(out, judgement, evidence);
        add_timing_hint(out, judgement, evidence);
    }
    add_first_difference(out, judgement, evidence);
    add_rest_of_report(out, judgement, evidence);
}

static void add_delivery(GString *out, const Judgement *judgement)
{
    if (!judgement_is_undelivered(judgement))
        return;
    if (judgement->delivery == DELIVERY_REFUSED)
        reason_add(out, CAUSE_REFUSED);
    else if (judgement->delivery == DELIVERY_NOT_SENT)
        reason_add(out, CAUSE_NOT_SENT);
    else if (judgement->reply)
        reason_add(out, CAUSE_MAY_HAVE_ARRIVED);
    else
        reason_add(out, CAUSE_NOT_CONFIRMED, words_span(judgement->ended - judgement->opened).text);
    if (judgement->reply)
        reason_add(out, CAUSE_DETAIL, judgement->reply);
}

static void add_restart(GString *out, const Judgement *judgement)
{
    const Link *link = &judge_satellite(judgement->judge)->links[judge_restarts(judgement->judge)->link];
    reason_add(out, CAUSE_RESTARTED_IN_STEP, link->name);
}

/* Where the criteria are at fault, the reason keeps to those that are. */
static bool tells(const Judgement *judgement, const Evidence *evidence, Truth truth)
{
    if (evidence->blind || evidence->broken || evidence->fault)
        return true;
    if (!judgement->was_opened || judgement->delivery == DELIVERY_REFUSED)
        return false;
    if (verdict_is_clean(judgement->verdict) || judgement->cause != CAUSE_NONE || judgement->cut ||
        judgement_had_loss(judgement) || judgement->setup.safing || judgement_is_undelivered(judgement))
        return true;
    if (judgement->overtime)
        return truth != TRUTH_TRUE || judgement_awaits_packet(judgement, evidence, judgement->closes);
    return truth != TRUTH_TRUE && !judgement->by_packet;
}

void judgement_add_reason(GString *out, const Judgement *judgement)
{
    reason_append(out, reason_in(judgement->cut));
    add_delivery(out, judgement);
    /* Re-judging finds this of a command that did go out. */
    if (judgement->cause == CAUSE_NOT_SENT && judgement->setup.went_out)
        reason_add(out, CAUSE_WOULD_HOLD_BACK);
    else if (judgement->cause == CAUSE_RESTARTED_IN_STEP)
        add_restart(out, judgement);
    else if (judgement->cause != CAUSE_NONE)
        reason_add(out, judgement->cause);
    if (judgement->cause == CAUSE_FELL_SILENT && judgement->count && judgement->evidence->packets == 1 &&
        judgement->evidence->inputs->stale_after)
        reason_add(out, CAUSE_MAY_BE_ANSWER, judgement->evidence->inputs->parameter->packet->name);
    if (judgement->unclear)
        reason_add(out, CAUSE_READS_UNCLEAR, judgement->unclear->name, link_name(judgement, judgement->unclear_link));
    if (judgement->unclear && !judge_satellite(judgement->judge)->links[judgement->unclear_link].from)
        reason_add(out, CAUSE_NAME_THE_SENDER);
    if (judgement_had_loss(judgement))
        reason_add(out, CAUSE_TELEMETRY_LOST, link_name(judgement, judgement->lost_link));

    static const Truth WORST_FIRST[] = {TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE};
    for (size_t i = 0; i < G_N_ELEMENTS(WORST_FIRST); i++)
        for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
             evidence++)
            if (judgement_truth(judgement, evidence, judgement->decided_at) == WORST_FIRST[i] &&
                tells(judgement, evidence, WORST_FIRST[i]))
                add_criterion(out, judgement, evidence);
}
