#include "judge/probe.h"

#include "judge/method.h"

void probe_init(Probe *probe, const Criterion *criterion, Judge *judge, int link)
{
    *probe = (Probe){.criterion = criterion, .judge = judge, .link = link};
    probe->inputs = g_new(ProbeInput, criterion->input_count);
    for (size_t i = 0; i < criterion->input_count; i++) {
        const Parameter *parameter = criterion->inputs[i];
        probe->inputs[i] = (ProbeInput){.parameter = parameter,
                                        .stale_after = judge_stale_after(judge, link, parameter->packet),
                                        .heard = NOT_HEARD};
    }
    if (criterion->method == METHOD_RULE) {
        g_autoptr(GError) error = NULL;
        probe->readings = g_new(RuleReading, criterion->input_count);
        probe->rule = judge_borrow_rule(judge, criterion->rule, &error);
        probe->fault = error ? g_strdup(error->message) : NULL;
    }
}

void probe_clear(Probe *probe)
{
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        held_clear(&probe->inputs[i].baseline);
        held_clear(&probe->inputs[i].newest);
        series_clear(&probe->inputs[i].series);
    }
    held_clear(&probe->deciding);
    if (probe->rule)
        judge_return_rule(probe->judge, probe->criterion->rule, probe->rule);
    g_free(probe->readings);
    g_free(probe->inputs);
    g_free(probe->fault);
}

static void note_fault(Probe *probe, const char *fault)
{
    if (fault && !probe->fault)
        probe->fault = g_strdup(fault);
}

static bool is_current(const ProbeInput *input, Nanos at)
{
    return input->newest.from && (input->stale_after == 0 || at - input->newest.from->at <= input->stale_after);
}

bool probe_operands(const Probe *probe, Nanos at, Operand operands[2])
{
    for (size_t i = 0; i < method_operands(probe->criterion->method); i++) {
        operands[i] = probe->criterion->operands[i];
        if (operands[i].kind == OPERAND_SEQUENCE) {
            operands[i].value = value_integer(probe->sequence);
        } else if (operands[i].kind == OPERAND_INPUT) {
            const ProbeInput *input = &probe->inputs[operands[i].input];
            if (!is_current(input, at))
                return false;
            operands[i].value = input->newest.reading.value;
            operands[i].label = input->newest.reading.label;
        }
    }
    return true;
}

static Truth method_truth(const Probe *probe, Nanos at)
{
    const ProbeInput *subject = probe->inputs;
    Operand operands[2];
    if (!subject->newest.from || !probe_operands(probe, at, operands) ||
        (criterion_is_relative(probe->criterion) && !subject->baseline.from))
        return TRUTH_UNKNOWN;
    return method_holds(probe->criterion, &subject->newest.reading, &subject->baseline.reading, operands) ? TRUTH_TRUE
                                                                                                          : TRUTH_FALSE;
}

static Truth rule_truth(Probe *probe, RuleVerdict verdict)
{
    if (verdict == RULE_CANNOT_JUDGE || verdict == RULE_FAULT)
        note_fault(probe, rule_reason(probe->rule));
    probe->rule_saw_nan = verdict == RULE_NOT_A_NUMBER;
    if (verdict == RULE_FALSE || probe->rule_saw_nan)
        return TRUTH_FALSE;
    return verdict == RULE_TRUE ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

static bool rule_can_run(const Probe *probe)
{
    return probe->rule && (!criterion_is_relative(probe->criterion) || probe_has_baseline(probe));
}

static const RuleReading *rule_readings(Probe *probe, Nanos at, const Snapshot *fresh, size_t nth)
{
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        const ProbeInput *input = &probe->inputs[i];
        const Held *held = &input->newest;
        probe->readings[i] = (RuleReading){0};
        if (!is_current(input, at))
            continue;
        bool is_fresh = held->from == fresh && (nth == 0 || nth < parameter_count(input->parameter, fresh->data));
        probe->readings[i] = (RuleReading){held->reading.value, held->reading.label, held->from->at, is_fresh,
                                           is_fresh && input->wrapped};
    }
    return probe->readings;
}

void probe_take_baseline(Probe *probe, Nanos now, Settling settling)
{
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        ProbeInput *input = &probe->inputs[i];
        Snapshot *present = judge_present(probe->judge, probe->link, input->parameter, now, settling);
        if (!present)
            held_clear(&input->baseline);
        else if (present != input->baseline.from)
            held_set(&input->baseline, present, parameter_read_last(input->parameter, present->data));
    }
}

bool probe_has_baseline(const Probe *probe)
{
    for (size_t i = 0; i < criterion_subjects(probe->criterion); i++)
        if (!probe->inputs[i].baseline.from)
            return false;
    return true;
}

void probe_begin(Probe *probe, Nanos opened)
{
    probe->opened = opened;
    probe->packets = 0;
    probe->now = TRUTH_UNKNOWN;
    if (probe->rule || probe->criterion->method != METHOD_RULE)
        g_clear_pointer(&probe->fault, g_free);
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        ProbeInput *input = &probe->inputs[i];
        held_set(&input->newest, input->baseline.from, input->baseline.reading);
        note_fault(probe, input->baseline.reading.fault);
        input->heard = NOT_HEARD;
        input->changed = false;
        input->series.count = 0;
    }
    probe->at_baseline = TRUTH_UNKNOWN;
    if (probe->criterion->method != METHOD_RULE) {
        probe->at_baseline = method_truth(probe, opened);
    } else if (rule_can_run(probe)) {
        const RuleReading *baselines = rule_readings(probe, opened, NULL, 0);
        Truth truth = rule_truth(probe, rule_begin(probe->rule, opened, baselines, probe->criterion->arguments));
        if (probe_has_baseline(probe))
            probe->at_baseline = truth;
    }
}

static size_t values_of(const ProbeInput *input, const Snapshot *snapshot)
{
    bool overtaken = input->newest.from && input->newest.from->at > snapshot->at;
    if (input->parameter->packet != snapshot->packet || overtaken)
        return 0;
    return parameter_count(input->parameter, snapshot->data);
}

size_t probe_values_in(const Probe *probe, const Snapshot *snapshot)
{
    size_t most = 0;
    for (size_t i = 0; i < probe->criterion->input_count; i++) {
        size_t count = values_of(&probe->inputs[i], snapshot);
        most = MAX(most, count);
    }
    return most;
}

static void plot(const Probe *probe, ProbeInput *input, const Held *held)
{
    double seconds = (double)(held->from->at - probe->opened) / NANOS_PER_SECOND;
    series_add(&input->series, probe->span, (SeriesPoint){seconds, value_to_double(held->reading.value)});
}

static bool has_wrapped(const Field *field, Value from, Value to)
{
    return field->type == FIELD_COUNTER &&
           (MAX(from.integer, to.integer) - MIN(from.integer, to.integer)) >> (field->bit_length - 1) != 0;
}

static void take_evidence(Probe *probe, ProbeInput *input, Snapshot *snapshot, size_t nth)
{
    Reading reading = parameter_read(input->parameter, snapshot->data, nth);
    note_fault(probe, reading.fault);
    if (input->newest.from && !input->changed)
        input->changed = !value_same(reading.raw, input->newest.reading.raw);
    input->wrapped =
        input->newest.from && has_wrapped(&input->parameter->field, input->newest.reading.raw, reading.raw);
    if (input->heard == NOT_HEARD && input->baseline.from)
        plot(probe, input, &input->baseline);
    held_set(&input->newest, snapshot, reading);
    input->heard = snapshot->at;
    plot(probe, input, &input->newest);
}

bool probe_observe(Probe *probe, Snapshot *snapshot, size_t nth)
{
    const Criterion *criterion = probe->criterion;
    if (probe->rule && probe->packets && snapshot->at >= probe_stale_from(probe))
        probe_gap(probe, snapshot->at);
    bool subject = false, reference = false;
    for (size_t i = 0; i < criterion->input_count; i++)
        if (nth < values_of(&probe->inputs[i], snapshot)) {
            take_evidence(probe, &probe->inputs[i], snapshot, nth);
            *(i < criterion_subjects(criterion) ? &subject : &reference) = true;
        }
    /* Only `after` follows its reference: the others judge each piece of evidence once, as things then stood. */
    if (!subject && !(reference && probe->packets && criterion->when == WHEN_AFTER))
        return false;
    probe->packets += subject && nth == 0;

    if (criterion->method != METHOD_RULE) {
        probe->now = method_truth(probe, snapshot->at);
    } else if (rule_can_run(probe)) {
        const RuleReading *readings = rule_readings(probe, snapshot->at, snapshot, nth);
        probe->now = rule_truth(probe, rule_sample(probe->rule, snapshot->at, readings));
    }
    return true;
}

void probe_gap(Probe *probe, Nanos at)
{
    if (rule_can_run(probe))
        probe->now = rule_truth(probe, rule_gap(probe->rule, at));
}

void probe_end(Probe *probe, Nanos at)
{
    if (!rule_can_run(probe) || !probe->packets)
        return;
    if (at >= probe_stale_from(probe))
        probe_gap(probe, at);
    probe->now = rule_truth(probe, rule_end(probe->rule, at));
}

Nanos probe_heard(const Probe *probe)
{
    Nanos heard = NANOS_NEVER;
    for (size_t i = 0; i < criterion_subjects(probe->criterion); i++)
        heard = MIN(heard, probe->inputs[i].heard);
    return heard;
}

Nanos probe_stale_from(const Probe *probe)
{
    Nanos from = NANOS_NEVER;
    for (size_t i = 0; i < criterion_subjects(probe->criterion); i++) {
        const ProbeInput *input = &probe->inputs[i];
        if (input->stale_after)
            from = MIN(from, MAX(input->heard, probe->opened) + input->stale_after + 1);
    }
    return from;
}

bool probe_sees_nan(const Probe *probe)
{
    for (size_t i = 0; i < probe->criterion->input_count; i++)
        if (value_is_nan(probe->inputs[i].newest.reading.value))
            return true;
    return probe->rule_saw_nan;
}
