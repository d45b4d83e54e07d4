#include "judge/evidence.h"

#include "judge/evidence_computed.h"
#include "judge/method.h"

#include <math.h>

void evidence_init(Evidence *evidence, const Criterion *criterion, Judge *judge, int link)
{
    *evidence = (Evidence){.criterion = criterion, .judge = judge, .true_from = NANOS_NEVER};
    evidence->inputs = g_new(EvidenceInput, MAX(criterion->input_count, 1));
    evidence->inputs[0] = (EvidenceInput){.link = link, .heard = NOT_HEARD};
    evidence->scratch = criterion_is_computed(criterion) ? scratch_new() : NULL;
    for (size_t i = 0; i < criterion->input_count; i++) {
        const Parameter *parameter = criterion->inputs[i];
        int own = criterion_input_link(criterion, i, judge_satellite(judge), link);
        own = own < 0 ? link : own;
        evidence->inputs[i] = (EvidenceInput){.parameter = parameter,
                                              .link = own,
                                              .stale_after = judge_stale_after(judge, own, parameter->packet),
                                              .heard = NOT_HEARD};
    }
    if (criterion->method == METHOD_RULE) {
        g_autoptr(GError) error = NULL;
        evidence->readings = g_new(RuleReading, criterion->input_count);
        evidence->rule = judge_borrow_rule(judge, criterion->rule, &error);
        evidence->fault = error ? g_strdup(error->message) : NULL;
    }
}

void evidence_clear(Evidence *evidence)
{
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        kept_reading_clear(&evidence->inputs[i].baseline);
        kept_reading_clear(&evidence->inputs[i].newest);
        series_clear(&evidence->inputs[i].series);
    }
    kept_reading_clear(&evidence->deciding);
    kept_reading_clear(&evidence->worst.kept);
    if (evidence->rule)
        judge_return_rule(evidence->judge, evidence->criterion->rule, evidence->rule);
    g_clear_pointer(&evidence->scratch, g_ptr_array_unref);
    g_clear_pointer(&evidence->computed.scratch, g_ptr_array_unref);
    g_clear_pointer(&evidence->computed_baseline.scratch, g_ptr_array_unref);
    g_clear_error(&evidence->not_computed);
    g_free(evidence->readings);
    g_free(evidence->inputs);
    g_free(evidence->fault);
}

static void note_fault(Evidence *evidence, const char *fault)
{
    if (fault && !evidence->fault)
        evidence->fault = g_strdup(fault);
}

static bool find_operands(const Evidence *evidence, Nanos at, Operand operands[2], GError **error)
{
    for (size_t i = 0; i < method_operands(evidence->criterion->method); i++) {
        operands[i] = evidence->criterion->operands[i];
        if (operands[i].kind == OPERAND_SEQUENCE) {
            operands[i].value = value_integer(evidence->sequence);
        } else if (operands[i].kind == OPERAND_COMPUTED) {
            if (!evidence_compute_operand(evidence, at, &operands[i], error))
                return false;
        } else if (operands[i].kind == OPERAND_INPUT) {
            const EvidenceInput *input = &evidence->inputs[operands[i].input];
            if (!evidence_input_is_current(input, at))
                return false;
            operands[i].value = input->newest.reading.value;
            operands[i].label = input->newest.reading.label;
        }
    }
    return true;
}

bool evidence_operands(const Evidence *evidence, Nanos at, Operand operands[2])
{
    return find_operands(evidence, at, operands, NULL);
}

void evidence_thresholds(const Evidence *evidence, Nanos at, double baseline, double *low, double *high)
{
    const Criterion *criterion = evidence->criterion;
    Operand operands[2];
    *low = *high = NAN;
    if (!method_operands(criterion->method) || !evidence_operands(evidence, at, operands))
        return;
    double value = value_to_double(operands[0].value);
    double margin = criterion->tolerance.kind == VALUE_NONE ? 0 : value_to_double(criterion->tolerance);
    Method method = criterion->method;
    if (criterion_is_relative(criterion))
        value = baseline + (method == METHOD_INC || method == METHOD_INC_MIN ? value : -value);
    if (method != METHOD_LT && method != METHOD_LE && method != METHOD_DEC_MIN)
        *low = value - margin;
    if (method != METHOD_GT && method != METHOD_GE && method != METHOD_INC_MIN)
        *high = method == METHOD_BETWEEN ? value_to_double(operands[1].value) : value + margin;
}

static Truth method_truth(Evidence *evidence, Nanos at)
{
    const EvidenceInput *subject = evidence->inputs;
    Operand operands[2];
    if (evidence->scratch) {
        g_ptr_array_set_size(evidence->scratch, 0);
        g_clear_error(&evidence->not_computed);
    }
    if (!find_operands(evidence, at, operands, &evidence->not_computed))
        return TRUTH_UNKNOWN;
    if (evidence->criterion->subject)
        return evidence_judge_computed(evidence, at, operands, &evidence->not_computed);
    if (!subject->newest.from || (criterion_is_relative(evidence->criterion) && !subject->baseline.from))
        return TRUTH_UNKNOWN;
    return method_holds(evidence->criterion, &subject->newest.reading, &subject->baseline.reading, operands)
               ? TRUTH_TRUE
               : TRUTH_FALSE;
}

static Truth rule_truth(Evidence *evidence, RuleVerdict verdict)
{
    if (verdict == RULE_CANNOT_JUDGE || verdict == RULE_FAULT)
        note_fault(evidence, rule_reason(evidence->rule));
    evidence->rule_saw_nan = verdict == RULE_NOT_A_NUMBER;
    if (verdict == RULE_FALSE || evidence->rule_saw_nan)
        return TRUTH_FALSE;
    return verdict == RULE_TRUE ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

static bool rule_can_run(const Evidence *evidence)
{
    return evidence->rule && (!criterion_is_relative(evidence->criterion) || evidence_has_baseline(evidence));
}

static const RuleReading *rule_readings(Evidence *evidence, Nanos at, const CachedPacket *fresh, size_t nth)
{
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        const KeptReading *kept = &input->newest;
        evidence->readings[i] = (RuleReading){0};
        if (!evidence_input_is_current(input, at))
            continue;
        bool is_fresh = kept->from == fresh && (nth == 0 || nth < parameter_count(input->parameter, fresh->data));
        evidence->readings[i] = (RuleReading){kept->reading.value, kept->reading.label, kept->from->at, is_fresh,
                                              is_fresh && input->wrapped};
    }
    return evidence->readings;
}

void evidence_take_baseline(Evidence *evidence, Nanos now, Settling settling)
{
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        EvidenceInput *input = &evidence->inputs[i];
        CachedPacket *present = judge_present(evidence->judge, input->link, input->parameter, now, settling);
        if (!present)
            kept_reading_clear(&input->baseline);
        else if (present != input->baseline.from)
            kept_reading_set(&input->baseline, present, parameter_read_last(input->parameter, present->data));
    }
    Value raw = evidence->restored;
    if (raw.kind != VALUE_NONE && evidence->inputs->baseline.from) {
        const Conversion *conversion = evidence->inputs->parameter->conversion;
        evidence->inputs->baseline.reading =
            (Reading){raw, conversion_apply(conversion, raw, NULL), .label = conversion_label(conversion, raw)};
    }
}

bool evidence_has_baseline(const Evidence *evidence)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
        if (!evidence->inputs[i].baseline.from)
            return false;
    return true;
}

void evidence_begin(Evidence *evidence, Nanos opened)
{
    evidence->opened = evidence->true_since = opened;
    kept_reading_clear(&evidence->worst.kept);
    evidence->packets = 0;
    evidence->now = TRUTH_UNKNOWN;
    if (evidence->rule || evidence->criterion->method != METHOD_RULE)
        g_clear_pointer(&evidence->fault, g_free);
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        EvidenceInput *input = &evidence->inputs[i];
        kept_reading_set(&input->newest, input->baseline.from, input->baseline.reading);
        note_fault(evidence, input->baseline.reading.fault);
        input->heard = NOT_HEARD;
        input->changed = input->in_doubt = false;
        input->series.count = 0;
        input->moves[0] = input->moves[1] = 0;
    }
    evidence->at_baseline = TRUTH_UNKNOWN;
    if (evidence->criterion->method != METHOD_RULE) {
        evidence->at_baseline = method_truth(evidence, opened);
    } else if (rule_can_run(evidence)) {
        const RuleReading *baselines = rule_readings(evidence, opened, NULL, 0);
        Truth truth =
            rule_truth(evidence, rule_begin(evidence->rule, opened, baselines, evidence->criterion->arguments));
        if (evidence_has_baseline(evidence))
            evidence->at_baseline = truth;
    }
}

static size_t values_of(const EvidenceInput *input, const CachedPacket *cached)
{
    bool overtaken = input->newest.from && input->newest.from->at > cached->at;
    if (input->parameter->packet != cached->packet || input->link != cached->link || overtaken)
        return 0;
    return parameter_count(input->parameter, cached->data);
}

size_t evidence_values_in(const Evidence *evidence, const CachedPacket *cached)
{
    size_t most = 0;
    for (size_t i = 0; i < evidence->criterion->input_count; i++) {
        size_t count = values_of(&evidence->inputs[i], cached);
        most = MAX(most, count);
    }
    return most;
}

static void plot(const Evidence *evidence, EvidenceInput *input, const KeptReading *kept)
{
    double seconds = (double)(kept->from->at - evidence->opened) / NANOS_PER_SECOND;
    series_add(&input->series, evidence->span, (SeriesPoint){seconds, value_to_double(kept->reading.value)});
}

static bool has_wrapped(const Field *field, Value from, Value to)
{
    return field->type == FIELD_COUNTER &&
           (MAX(from.integer, to.integer) - MIN(from.integer, to.integer)) >> (field->bit_length - 1) != 0;
}

static void take_evidence(Evidence *evidence, EvidenceInput *input, CachedPacket *cached, size_t nth)
{
    Reading reading = parameter_read(input->parameter, cached->data, nth);
    note_fault(evidence, reading.fault);
    if (input->newest.from && !input->changed)
        input->changed = !value_same(reading.raw, input->newest.reading.raw);
    input->wrapped =
        input->newest.from && has_wrapped(&input->parameter->field, input->newest.reading.raw, reading.raw);
    if (input->heard == NOT_HEARD && input->baseline.from)
        plot(evidence, input, &input->baseline);
    input->moves[1] = input->moves[0];
    input->moves[0] =
        input->newest.from ? fabs(value_to_double(reading.value) - value_to_double(input->newest.reading.value)) : 0;
    kept_reading_set(&input->newest, cached, reading);
    input->heard = cached->at;
    plot(evidence, input, &input->newest);
}

bool evidence_observe(Evidence *evidence, CachedPacket *cached, size_t nth)
{
    const Criterion *criterion = evidence->criterion;
    if (evidence->rule && evidence->packets && cached->at >= evidence_stale_from(evidence))
        evidence_gap(evidence, cached->at);
    bool subject = false, reference = false;
    for (size_t i = 0; i < criterion->input_count; i++)
        if (nth < values_of(&evidence->inputs[i], cached)) {
            take_evidence(evidence, &evidence->inputs[i], cached, nth);
            *(i < criterion_subjects(criterion) ? &subject : &reference) = true;
        }
    /* Only `after` follows its reference: the others judge each piece of evidence once, as things then stood. */
    if (!subject && !(reference && evidence->packets && criterion->when == WHEN_AFTER))
        return false;
    if ((evidence->packets ? evidence->now : evidence->at_baseline) != TRUTH_TRUE)
        evidence->true_since = cached->at;
    evidence->packets += subject && nth == 0;

    if (criterion->method != METHOD_RULE) {
        evidence->now = method_truth(evidence, cached->at);
    } else if (rule_can_run(evidence)) {
        const RuleReading *readings = rule_readings(evidence, cached->at, cached, nth);
        evidence->now = rule_truth(evidence, rule_sample(evidence->rule, cached->at, readings));
    }
    return true;
}

static void swap_newest_and_baselines(Evidence *evidence)
{
    for (EvidenceInput *input = evidence->inputs; input < evidence->inputs + evidence->criterion->input_count;
         input++) {
        KeptReading newest = input->newest;
        input->newest = input->baseline;
        input->baseline = newest;
    }
}

/* The values may be part of the subject. */
static void compute_baseline_again(Evidence *evidence)
{
    size_t packets = evidence->packets;
    evidence->packets = 0;
    swap_newest_and_baselines(evidence);
    method_truth(evidence, evidence->opened);
    swap_newest_and_baselines(evidence);
    evidence->packets = packets;
}

Truth evidence_use(Evidence *evidence, const Criterion *criterion)
{
    evidence->criterion = criterion;
    if (criterion->method == METHOD_RULE)
        return evidence->now;
    if (criterion->subject)
        compute_baseline_again(evidence);
    Nanos at = evidence->opened;
    for (size_t i = 0; i < criterion_subjects(criterion); i++)
        at = MAX(at, evidence->inputs[i].heard);
    return method_truth(evidence, at);
}

void evidence_gap(Evidence *evidence, Nanos at)
{
    if (rule_can_run(evidence))
        evidence->now = rule_truth(evidence, rule_gap(evidence->rule, at));
}

void evidence_end(Evidence *evidence, Nanos at)
{
    if (!rule_can_run(evidence) || !evidence->packets)
        return;
    if (at >= evidence_stale_from(evidence))
        evidence_gap(evidence, at);
    evidence->now = rule_truth(evidence, rule_end(evidence->rule, at));
}

Nanos evidence_heard(const Evidence *evidence)
{
    Nanos heard = NANOS_NEVER;
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
        heard = MIN(heard, evidence->inputs[i].heard);
    return heard;
}

Nanos evidence_heard_periodic(const Evidence *evidence)
{
    Nanos heard = NANOS_NEVER;
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++)
        if (evidence->inputs[i].stale_after)
            heard = MIN(heard, evidence->inputs[i].heard);
    return heard;
}

Nanos evidence_oldest(const Evidence *evidence)
{
    Nanos oldest = NANOS_NEVER;
    for (size_t i = 0; i < evidence->criterion->input_count; i++)
        if (evidence->inputs[i].newest.from)
            oldest = MIN(oldest, evidence->inputs[i].newest.from->at);
    return oldest;
}

Nanos evidence_stale_from(const Evidence *evidence)
{
    Nanos from = NANOS_NEVER;
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++) {
        const EvidenceInput *input = &evidence->inputs[i];
        if (input->stale_after)
            from = MIN(from, MAX(input->heard, evidence->opened) + input->stale_after + 1);
    }
    return from;
}

bool evidence_sees_nan(const Evidence *evidence)
{
    for (size_t i = 0; i < evidence->criterion->input_count; i++)
        if (value_is_nan(evidence->inputs[i].newest.reading.value))
            return true;
    return evidence->rule_saw_nan;
}

bool evidence_is_answer(const Evidence *evidence, const Command *command)
{
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++) {
        const Packet *packet = evidence->inputs[i].parameter->packet;
        int link = evidence->inputs[i].link;
        bool asks = command && command->alias == packet->alias && judge_satellite(evidence->judge)->links[link].asks;
        if (judge_kind(evidence->judge, link, packet) != PACKET_ANSWER && !(asks && packet->id == command->id))
            return false;
    }
    return criterion_subjects(evidence->criterion) > 0;
}

bool evidence_reread(Evidence *evidence)
{
    bool any = false;
    for (size_t i = 0; i < criterion_subjects(evidence->criterion); i++) {
        EvidenceInput *input = &evidence->inputs[i];
        if (input->baseline.from && !input->stale_after) {
            input->heard = evidence->opened;
            any = true;
        }
    }
    if (!any || evidence_heard(evidence) == NOT_HEARD)
        return false;
    evidence->packets = 1;
    evidence->now = evidence->at_baseline;
    return true;
}
