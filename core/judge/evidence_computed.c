#include "judge/evidence_computed.h"

#include "judge/criterion_bind.h"
#include "judge/method.h"

#include <math.h>

typedef struct {
    const Evidence *evidence;
    Nanos at;
} Moment;

static Datum read_reference(void *context, const Reference *reference)
{
    const Moment *moment = context;
    const KeptReading *kept = &moment->evidence->inputs[reference->index].newest;
    if (reference->kind == REFERENCE_SEQUENCE)
        return (Datum){.value = value_integer(moment->evidence->sequence)};
    /* A clock on board is compared with the time at which its packet came. That is the first input's. */
    if (reference->kind == REFERENCE_NOW)
        return (Datum){.value = value_decimal(kept->from ? kept->from->at : moment->at, -9)};
    return (Datum){kept->reading.value, kept->reading.label, .lasting = false};
}

static bool evaluate(Moment moment, const Expression *expression, Datum *datum, GError **error)
{
    const Evidence *evidence = moment.evidence;
    bool reads_inputs = expression_reads(expression) & REFERENCE_PARAMETER;
    for (size_t i = 0; reads_inputs && i < evidence->criterion->input_count; i++)
        if (!evidence_input_is_current(&evidence->inputs[i], moment.at))
            return false;
    *datum = (Datum){.value = value_real(NAN)};
    return (reads_inputs && evidence_sees_nan(evidence)) ||
           expression_evaluate(expression, &(Evaluation){read_reference, &moment, evidence->scratch}, datum, error);
}

bool evidence_compute_operand(const Evidence *evidence, Nanos at, Operand *operand, GError **error)
{
    Datum datum;
    if (!evaluate((Moment){evidence, at}, operand->expression, &datum, error))
        return false;
    operand->value = datum.value;
    return value_is_nan(datum.value) ||
           criterion_take_operand(evidence->criterion, datum, evidence->scratch, operand, error);
}

/* Two numbers compare as numbers. Otherwise a label, or what was typed, compares as text. */
static Truth compare(const Criterion *criterion, Datum now, Value baseline, Operand *operands, Scratch *scratch,
                     GError **error)
{
    size_t count = method_operands(criterion->method);
    ValueKind widest = MAX(now.value.kind, count ? operands[0].value.kind : VALUE_NONE);
    bool needs_numbers = (count && criterion->method > METHOD_NE) || criterion->tolerance.kind != VALUE_NONE;
    DatumType type = needs_numbers || widest < VALUE_TEXT ? DATUM_NUMBER
                     : widest == VALUE_TEXT               ? DATUM_TEXT
                                                          : DATUM_BYTES;
    Reading reading = {0};
    if (value_is_nan(now.value) ||
        (count && (value_is_nan(operands[0].value) || value_is_nan(operands[count - 1].value))))
        return TRUTH_FALSE;
    if (!datum_as(now, type, scratch, &reading.value, error))
        return TRUTH_UNKNOWN;
    for (Operand *operand = operands; operand < operands + count; operand++) {
        if (!datum_as((Datum){operand->value, operand->label, .lasting = false}, type, scratch, &operand->value, error))
            return TRUTH_UNKNOWN;
        operand->label = NULL;
    }
    return method_holds(criterion, &reading, &(Reading){.value = baseline}, operands) ? TRUTH_TRUE : TRUTH_FALSE;
}

static void keep(KeptDatum *kept, Datum datum)
{
    if (kept->scratch)
        g_ptr_array_set_size(kept->scratch, 0);
    else if (!datum.lasting && (datum.text || datum.value.kind >= VALUE_TEXT))
        kept->scratch = scratch_new();
    kept->datum = datum_keep(datum, kept->scratch);
}

Truth evidence_judge_computed(Evidence *evidence, Nanos at, Operand operands[2], GError **error)
{
    const Criterion *criterion = evidence->criterion;
    bool is_baseline = !evidence->packets;
    Datum now;
    bool has_value = evaluate((Moment){evidence, at}, criterion->subject, &now, error);
    if (!evidence->met)
        keep(is_baseline ? &evidence->computed_baseline : &evidence->computed, has_value ? now : (Datum){0});
    Value baseline = evidence->computed_baseline.datum.value;
    if (!has_value || (criterion_is_relative(criterion) && baseline.kind == VALUE_NONE))
        return TRUTH_UNKNOWN;
    return compare(criterion, now, baseline, operands, evidence->scratch, error);
}

static Truth judge_alone(const Criterion *criterion)
{
    if (!criterion->subject || criterion->input_count || criterion_reads(criterion))
        return TRUTH_UNKNOWN;
    g_autoptr(GPtrArray) scratch = scratch_new();
    Operand operands[] = {criterion->operands[0], criterion->operands[1]};
    Datum now;
    expression_evaluate(criterion->subject, NULL, &now, NULL);
    return compare(criterion, now, value_none(), operands, scratch, NULL);
}

Truth criteria_judge_alone(Criteria criteria)
{
    Truth all = TRUTH_TRUE;
    for (size_t i = 0; i < criteria.count && all != TRUTH_FALSE; i++) {
        Truth truth = judge_alone(criteria.items[i]);
        all = truth == TRUTH_TRUE ? all : truth;
    }
    return all;
}
