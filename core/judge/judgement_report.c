/* A finished judgement as events. */
#include "judge/judgement_reason.h"

#include <math.h>

static bool is_comparable(const Criterion *criterion)
{
    return criterion->input_count == 1 && criterion->inputs[0]->field.type != FIELD_COUNTER &&
           !criterion_is_relative(criterion) && criterion->operands[0].kind == OPERAND_CONSTANT;
}

static void find_thresholds(const Judgement *judgement, const Evidence *evidence, Event *finding)
{
    const Criterion *criterion = evidence->criterion;
    Operand operands[2];
    finding->low = finding->high = NAN;
    if (!method_operands(criterion->method) || !evidence_operands(evidence, judgement->decided_at, operands))
        return;
    double value = value_to_double(operands[0].value);
    double margin = criterion->tolerance.kind == VALUE_NONE ? 0 : value_to_double(criterion->tolerance);
    Method method = criterion->method;
    if (criterion_is_relative(criterion))
        value = value_to_double(evidence->inputs->baseline.reading.value) +
                (method == METHOD_INC || method == METHOD_INC_MIN ? value : -value);
    if (method != METHOD_LT && method != METHOD_LE && method != METHOD_DEC_MIN)
        finding->low = value - margin;
    if (method != METHOD_GT && method != METHOD_GE && method != METHOD_INC_MIN)
        finding->high = method == METHOD_BETWEEN ? value_to_double(operands[1].value) : value + margin;
}

static char *describe(const EvidenceInput *input, const KeptReading *kept)
{
    return kept && kept->from ? parameter_describe_value(input->parameter, kept->reading.value) : NULL;
}

static void emit_finding(const Judgement *judgement, const Evidence *evidence, EventSink sink, Event finding)
{
    static const char *const STATUSES[] = {[TRUTH_UNKNOWN] = "unknown", [TRUTH_FALSE] = "unmet", [TRUTH_TRUE] = "met"};
    const KeptReading *shown = evidence_shown(evidence);
    g_autofree char *baseline = describe(evidence->inputs, &evidence->inputs->baseline);
    g_autofree char *observed = describe(evidence->inputs, shown);
    finding.kind = EVENT_FINDING;
    finding.name = evidence->criterion->name;
    finding.status = STATUSES[judgement_standing(judgement, evidence, judgement->decided_at)];
    finding.expected = evidence->criterion->wanted;
    finding.baseline = baseline;
    finding.observed = observed;
    finding.unit = evidence->inputs->parameter->unit;
    finding.value = shown ? value_to_double(shown->reading.value) : NAN;
    finding.elapsed = shown && shown != &evidence->inputs->baseline ? MAX(shown->from->at - judgement->opened, -1) : -1;
    finding.number = !is_comparable(evidence->criterion);
    find_thresholds(judgement, evidence, &finding);
    sink.emit(sink.context, &finding);
}

static void emit_packets(const Judgement *judgement, const Evidence *evidence, EventSink sink, Event event)
{
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        const KeptReading *deciding = i == 0 ? evidence_shown(evidence) : &input->newest;
        event.status = "baseline";
        if (input->baseline.from)
            judge_emit_packet(judgement->judge, sink, event, judgement->setup.judge_link, input->baseline.from);
        event.status = "deciding";
        if (deciding && deciding->from && deciding->from != input->baseline.from)
            judge_emit_packet(judgement->judge, sink, event, judgement->setup.judge_link, deciding->from);
    }
}

static void emit_series(const Evidence *evidence, EventSink sink, Event event)
{
    event.kind = EVENT_SERIES;
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++) {
        g_autofree char *name = parameter_full_name(input->parameter);
        event.name = name;
        event.unit = input->parameter->unit;
        event.data = (Bytes){(const uint8_t *)input->series.points, input->series.count * sizeof(SeriesPoint)};
        if (input->series.count)
            sink.emit(sink.context, &event);
    }
}

void judgement_report(const Judgement *judgement, EventSink sink, Event *result, GString *reason)
{
    Verdict verdict = judgement_verdict(judgement);
    Event detail = {.satellite = result->satellite, .attempt = result->attempt, .at = judgement->ended};
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        emit_finding(judgement, evidence, sink, detail);
        emit_packets(judgement, evidence, sink, detail);
        if (verdict != VERDICT_PASS)
            emit_series(evidence, sink, detail);
    }
    judgement_append_reason(reason, judgement);
    result->text = reason->str;
    result->status = verdict_name(verdict);
    result->delivery = delivery_name(judgement->delivery);
    result->observed = judgement->reply;
    result->at = judgement->ended;
    result->elapsed = judgement->was_opened ? judgement->ended - judgement->opened : 0;
    result->value = judgement->interval < 0 ? NAN : (double)judgement->interval / NANOS_PER_SECOND;
}

bool judgement_report_samples(const Judgement *judgement, EventSink sink, Event step)
{
    bool whole = true;
    step.kind = EVENT_SAMPLE;
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        const EvidenceInput *input = evidence->inputs;
        g_autofree char *observed = parameter_describe_value(input->parameter, input->baseline.reading.value);
        step.name = evidence->criterion->name;
        step.unit = input->parameter->unit;
        step.observed = observed;
        step.value = value_to_double(input->baseline.reading.value);
        step.number = !is_comparable(evidence->criterion);
        sink.emit(sink.context, &step);
        whole &= evidence_has_baseline(evidence);
    }
    return whole;
}
