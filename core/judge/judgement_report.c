/* A finished judgement as events. */
#include "dictionary/reading_text.h"
#include "judge/judgement_reason.h"

#include <math.h>

static bool is_comparable(const Criterion *criterion)
{
    return (criterion->input_count == 1 || criterion->subject) &&
           criterion_parameter(criterion)->field.type != FIELD_COUNTER && !criterion_is_relative(criterion) &&
           criterion->operands[0].kind == OPERAND_CONSTANT;
}

/* It asks for a change of at least so much, and the change that it gets is the satellite's own. */
static bool is_comparable_by_change(const Criterion *criterion)
{
    return (criterion->method == METHOD_INC_MIN || criterion->method == METHOD_DEC_MIN ||
            (criterion_is_relative(criterion) && criterion->tolerance.kind != VALUE_NONE)) &&
           criterion_parameter(criterion)->field.type != FIELD_COUNTER;
}

static double resolution_of(const Evidence *evidence, const KeptReading *kept)
{
    return kept && kept->from && !evidence->criterion->subject
               ? reading_resolution(evidence->inputs->parameter, kept->reading)
               : NAN;
}

/* A step that fails waits out its window, long after its other criteria were met. */
static double met_after(const Evidence *evidence, const Finding *finding)
{
    When when = evidence->criterion->when;
    if (finding->truth != TRUTH_TRUE || finding->delay < 0 || !criterion_is_effect(evidence->criterion))
        return NAN;
    return (double)(when == WHEN_ONCE ? finding->delay : MAX(evidence->true_since - evidence->opened, 0)) /
           NANOS_PER_SECOND;
}

/* A criterion that held on every packet is as good as its worst value. */
static const KeptReading *reported(const Evidence *evidence)
{
    return evidence->worst.kept.from && !evidence->broken ? &evidence->worst.kept : evidence_shown(evidence);
}

static void emit_finding(const Judgement *judgement, const Evidence *evidence, EventSink sink, const Event *result)
{
    const EvidenceInput *input = evidence->inputs;
    const KeptReading *shown = reported(evidence);
    bool is_worst = shown == &evidence->worst.kept;
    Bounds bounds = is_worst ? evidence->worst.bounds : judgement_bounds(judgement, evidence, judgement->decided_at);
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
        .low = bounds.low,
        .high = bounds.high,
        .delay = shown && shown != &input->baseline ? MAX(shown->from->at - judgement->opened, -1) : -1,
        .comparable = is_comparable(evidence->criterion),
        .by_change = is_comparable_by_change(evidence->criterion),
        /* One jump is no movement. */
        .movement = shown && (is_worst || shown->from == input->newest.from) && !evidence->criterion->subject
                        ? MIN(input->moves[0], input->moves[1])
                        : NAN,
        .resolution = resolution_of(evidence, shown),
    };
    finding.met_after = met_after(evidence, &finding);
    sink_emit(sink, &(Event){EVENT_FINDING, result->satellite, judgement->ended, .finding = finding});
}

static void emit_packets(const Judgement *judgement, const Evidence *evidence, EventSink sink, int64_t attempt)
{

    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        const KeptReading *deciding = i == 0 ? reported(evidence) : &input->newest;
        if (input->baseline.from)
            judge_emit_packet(judgement->judge, sink, attempt, PACKET_BASELINE, input->link, input->baseline.from);
        if (deciding && deciding->from && deciding->from != input->baseline.from)
            judge_emit_packet(judgement->judge, sink, attempt, PACKET_DECIDING, input->link, deciding->from);
    }
}

/* Of an enum's values that came, and of those that were wanted. */
static char *labels_of(const Evidence *evidence, const EvidenceInput *input)
{
    const Criterion *criterion = evidence->criterion;
    g_autofree double *values = g_new(double, input->series.count + 1);
    size_t count = 0;
    for (; count < input->series.count; count++)
        values[count] = input->series.points[count].value;
    if (criterion->operands[0].value.kind == VALUE_INTEGER)
        values[count++] = value_to_double(criterion->operands[0].value);
    return reading_labels(input->parameter, values, count);
}

static void emit_series(const Judgement *judgement, const Evidence *evidence, EventSink sink, const Event *result)
{
    for (const EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++) {
        g_autofree char *name = parameter_full_name(input->parameter);
        Bytes points = {(const uint8_t *)input->series.points, input->series.count * sizeof(SeriesPoint)};
        g_autofree char *labels = labels_of(evidence, input);
        PlottedSeries series = {result->result.attempt, name, input->parameter->unit, points, labels};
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
        event.sample = (RecordedValue){event.sample.step,
                                       evidence->criterion->name,
                                       observed,
                                       parameter->unit,
                                       value_to_double(value),
                                       is_comparable(evidence->criterion),
                                       event.sample.requirement,
                                       resolution_of(evidence, &evidence->inputs->baseline)};
        sink_emit(sink, &event);
        whole &= evidence->criterion->subject ? value.kind != VALUE_NONE : evidence_has_baseline(evidence);
    }
    return whole;
}
