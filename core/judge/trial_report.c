/* A finished trial as events. */
#include "judge/trial_words.h"

#include <math.h>

static bool is_comparable(const Criterion *criterion)
{
    return criterion->input_count == 1 && criterion->inputs[0]->field.type != FIELD_COUNTER &&
           !criterion_is_relative(criterion) && criterion->operands[0].kind == OPERAND_CONSTANT;
}

static void find_thresholds(const Trial *trial, const Probe *probe, Event *finding)
{
    const Criterion *criterion = probe->criterion;
    Operand operands[2];
    finding->low = finding->high = NAN;
    if (!method_operands(criterion->method) || !probe_operands(probe, trial->decided_at, operands))
        return;
    double value = value_to_double(operands[0].value);
    double margin = criterion->tolerance.kind == VALUE_NONE ? 0 : value_to_double(criterion->tolerance);
    Method method = criterion->method;
    if (criterion_is_relative(criterion))
        value = value_to_double(probe->inputs->baseline.reading.value) +
                (method == METHOD_INC || method == METHOD_INC_MIN ? value : -value);
    if (method != METHOD_LT && method != METHOD_LE && method != METHOD_DEC_MIN)
        finding->low = value - margin;
    if (method != METHOD_GT && method != METHOD_GE && method != METHOD_INC_MIN)
        finding->high = method == METHOD_BETWEEN ? value_to_double(operands[1].value) : value + margin;
}

static char *describe(const ProbeInput *input, const Held *held)
{
    return held && held->from ? parameter_describe_value(input->parameter, held->reading.value) : NULL;
}

static void emit_finding(const Trial *trial, const Probe *probe, EventSink sink, Event finding)
{
    static const char *const STATUSES[] = {[TRUTH_UNKNOWN] = "unknown", [TRUTH_FALSE] = "unmet", [TRUTH_TRUE] = "met"};
    const Held *shown = probe_shown(probe);
    g_autofree char *baseline = describe(probe->inputs, &probe->inputs->baseline);
    g_autofree char *observed = describe(probe->inputs, shown);
    finding.kind = EVENT_FINDING;
    finding.name = probe->criterion->name;
    finding.status = STATUSES[trial_standing(trial, probe, trial->decided_at)];
    finding.expected = probe->criterion->wanted;
    finding.baseline = baseline;
    finding.observed = observed;
    finding.unit = probe->inputs->parameter->unit;
    finding.value = shown ? value_to_double(shown->reading.value) : NAN;
    finding.elapsed = shown && shown != &probe->inputs->baseline ? MAX(shown->from->at - trial->opened, -1) : -1;
    finding.number = !is_comparable(probe->criterion);
    find_thresholds(trial, probe, &finding);
    sink.emit(sink.context, &finding);
}

static void emit_packets(const Trial *trial, const Probe *probe, EventSink sink, Event event)
{
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        const ProbeInput *input = &probe->inputs[i];
        const Held *deciding = i == 0 ? probe_shown(probe) : &input->newest;
        event.status = "baseline";
        if (input->baseline.from)
            judge_emit_packet(trial->judge, sink, event, trial->setup.judge_link, input->baseline.from);
        event.status = "deciding";
        if (deciding && deciding->from && deciding->from != input->baseline.from)
            judge_emit_packet(trial->judge, sink, event, trial->setup.judge_link, deciding->from);
    }
}

static void emit_series(const Probe *probe, EventSink sink, Event event)
{
    event.kind = EVENT_SERIES;
    for (const ProbeInput *input = probe->inputs; input < probe->inputs + probe->criterion->input_count; input++) {
        g_autofree char *name = parameter_full_name(input->parameter);
        event.name = name;
        event.unit = input->parameter->unit;
        event.data = (Bytes){(const uint8_t *)input->series.points, input->series.count * sizeof(SeriesPoint)};
        if (input->series.count)
            sink.emit(sink.context, &event);
    }
}

void trial_report(const Trial *trial, EventSink sink, Event *result, GString *reason)
{
    Verdict verdict = trial_verdict(trial);
    Event detail = {.satellite = result->satellite, .attempt = result->attempt, .at = trial->ended};
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        emit_finding(trial, probe, sink, detail);
        emit_packets(trial, probe, sink, detail);
        if (verdict != VERDICT_PASS)
            emit_series(probe, sink, detail);
    }
    trial_append_reason(reason, trial);
    result->text = reason->str;
    result->status = verdict_name(verdict);
    result->delivery = delivery_name(trial->delivery);
    result->observed = trial->reply;
    result->at = trial->ended;
    result->elapsed = trial->was_opened ? trial->ended - trial->opened : 0;
    result->value = trial->interval < 0 ? NAN : (double)trial->interval / NANOS_PER_SECOND;
}

bool trial_report_samples(const Trial *trial, EventSink sink, Event step)
{
    bool whole = true;
    step.kind = EVENT_SAMPLE;
    for (const Probe *probe = trial->probes; probe < trial->probes + trial->count; probe++) {
        const ProbeInput *input = probe->inputs;
        g_autofree char *observed = parameter_describe_value(input->parameter, input->baseline.reading.value);
        step.name = probe->criterion->name;
        step.unit = input->parameter->unit;
        step.observed = observed;
        step.value = value_to_double(input->baseline.reading.value);
        step.number = !is_comparable(probe->criterion);
        sink.emit(sink.context, &step);
        whole &= probe_has_baseline(probe);
    }
    return whole;
}
