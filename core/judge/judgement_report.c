/* A finished judgement as events. */
#include "judge/judgement_reason.h"

#include <math.h>

static bool is_comparable(const Criterion *criterion)
{
    return (criterion->input_count == 1 || criterion->subject) &&
           criterion_parameter(criterion)->field.type != FIELD_COUNTER && !criterion_is_relative(criterion) &&
           criterion->operands[0].kind == OPERAND_CONSTANT;
}

static void find_thresholds(const Judgement *judgement, const Evidence *evidence, Finding *finding)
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
        value = value_to_double(evidence_value(evidence, &evidence->inputs->baseline)) +
                (method == METHOD_INC || method == METHOD_INC_MIN ? value : -value);
    if (method != METHOD_LT && method != METHOD_LE && method != METHOD_DEC_MIN)
        finding->low = value - margin;
    if (method != METHOD_GT && method != METHOD_GE && method != METHOD_INC_MIN)
        finding->high = method == METHOD_BETWEEN ? value_to_double(operands[1].value) : value + margin;
}

static void emit_finding(const Judgement *judgement, const Evidence *evidence, EventSink sink, const Event *result)
{
    const EvidenceInput *input = evidence->inputs;
    const KeptReading *shown = evidence_shown(evidence);
    g_autofree char *baseline = evidence_describe(evidence, &input->baseline),
                    *observed = evidence_describe(evidence, shown);
    Finding finding = {
        .attempt = result->result.attempt,
        .parameter = evidence->criterion->name,
        .truth = judgement_truth(judgement, evidence, judgement->decided_at),
        .wanted = evidence->criterion->wanted,
        .baseline = baseline,
        .observed = observed,
        .unit = criterion_parameter(evidence->criterion)->unit,
        .baseline_value =
            input->baseline.reading.label ? NAN : value_to_double(evidence_value(evidence, &input->baseline)),
        .value = value_to_double(evidence_value(evidence, shown)),
        .delay = shown && shown != &input->baseline ? MAX(shown->from->at - judgement->opened, -1) : -1,
        .comparable = is_comparable(evidence->criterion),
    };
    find_thresholds(judgement, evidence, &finding);
    sink_emit(sink, &(Event){EVENT_FINDING, result->satellite, judgement->ended, .finding = finding});
}

static void emit_packets(const Judgement *judgement, const Evidence *evidence, EventSink sink, int64_t attempt)
{

    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        const KeptReading *deciding = i == 0 ? evidence_shown(evidence) : &input->newest;
        if (input->baseline.from)
            judge_emit_packet(judgement->judge, sink, attempt, PACKET_BASELINE, input->link, input->baseline.from);
        if (deciding && deciding->from && deciding->from != input->baseline.from)
            judge_emit_packet(judgement->judge, sink, attempt, PACKET_DECIDING, input->link, deciding->from);
    }
}

static void emit_series(const Judgement *judgement, const Evidence *evidence, EventSink sink, const Event *result)
{
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++) {
        g_autofree char *name = parameter_full_name(input->parameter);
        Bytes points = {(const uint8_t *)input->series.points, input->series.count * sizeof(SeriesPoint)};
        PlottedSeries series = {result->result.attempt, name, input->parameter->unit, points};
        if (points.size)
            sink_emit(sink, &(Event){EVENT_SERIES, result->satellite, judgement->ended, .series = series});
    }
}

void judgement_report(const Judgement *judgement, EventSink sink, Event *event, GString *reason)
{
    Result *result = &event->result;
    result->verdict = judgement_verdict(judgement);
    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        emit_finding(judgement, evidence, sink, event);
        emit_packets(judgement, evidence, sink, result->attempt);
        if (result->verdict != VERDICT_PASS)
            emit_series(judgement, evidence, sink, event);
    }
    judgement_add_reason(reason, judgement);
    FOR_EACH_LINK_READ (link, judgement)
        judge_report_lag(judgement->judge, link, sink, judgement->ended);
    event->at = judgement->ended;
    result->reason = reason_in(reason);
    result->delivery = judgement->delivery;
    result->reply = judgement->reply;
    result->elapsed = judgement->was_opened ? judgement->ended - judgement->opened : 0;
    result->packet_interval = judgement->interval;
    result->cut_off = judgement->cut != NULL;
    result->telemetry_lost = judgement_had_loss(judgement);
}

bool judgement_report_samples(const Judgement *judgement, EventSink sink, Event event)
{
    bool whole = true;

    for (const Evidence *evidence = judgement->evidence; evidence < judgement->evidence + judgement->count;
         evidence++) {
        const Parameter *parameter = criterion_parameter(evidence->criterion);
        Value value = evidence_value(evidence, &evidence->inputs->baseline);
        g_autofree char *observed = value.kind == VALUE_NONE ? parameter_describe_value(parameter, value)
                                                             : evidence_describe(evidence, &evidence->inputs->baseline);
        event.sample =
            (RecordedValue){event.sample.step,       evidence->criterion->name, observed,
                            parameter->unit,         value_to_double(value),    is_comparable(evidence->criterion),
                            event.sample.requirement};
        sink_emit(sink, &event);
        whole &= evidence->criterion->subject ? value.kind != VALUE_NONE : evidence_has_baseline(evidence);
    }
    return whole;
}
