#include "judge/criterion_check.h"

#include "judge/method.h"

bool criterion_check_timing(const CriterionScope *scope, const Criterion *criterion)
{
    const CriterionSpec *spec = &criterion->spec;
    Cell when = CRITERION_CELL(scope->input, spec, when), method = CRITERION_CELL(scope->input, spec, method);
    bool present = criterion->when == WHEN_BEFORE, relative = criterion_is_relative(criterion);
    if (scope->kind == JUDGEMENT_PRESENT && !present)
        return cell_fault(when, "this row judges the present value, so leave it blank");
    if (scope->kind == JUDGEMENT_GUARD && criterion->when != WHEN_ALWAYS && criterion->when != WHEN_NEVER)
        return cell_fault(when, "a guard judges every packet, so it takes only always or never");
    if (present && relative)
        return cell_fault(method, "it compares two values, but this criterion judges the present one alone");
    if (present && (criterion->operands[0].kind == OPERAND_SEQUENCE || criterion_reads(criterion) & REFERENCE_SEQUENCE))
        return cell_fault(when, "the command has no $sequence yet");
    if (criterion->rule && plugin_use_traits(criterion->rule)->decides_at_end &&
        (present || scope->kind == JUDGEMENT_GUARD))
        return cell_fault(method, "it decides at the end of a window, and this criterion has none");

    size_t needing_baseline = present ? criterion->input_count : relative ? criterion_subjects(criterion) : 0;
    for (size_t i = 0; i < needing_baseline; i++)
        if (criterion->inputs[i]->packet->kind == PACKET_EVENT)
            return cell_fault(CRITERION_CELL(scope->input, spec, parameter),
                              "this criterion needs a present value, but %s is an event packet",
                              criterion->inputs[i]->packet->name);
    return true;
}

typedef struct {
    bool can_be_true, can_be_false;
} Reach;

static Value or_zero(Value value)
{
    return value.kind == VALUE_NONE ? value_integer(0) : value;
}

static bool is_less(Value left, Value right)
{
    return value_compare(left, right) == ORDER_LESS;
}

static bool misses_every_integer(const Criterion *criterion)
{
    Wide whole;
    ConversionKind kind = conversion_kind(criterion->inputs[0]->conversion);
    return (kind == CONVERSION_NONE || kind == CONVERSION_ENUM) && criterion->tolerance.kind == VALUE_NONE &&
           !value_to_integer(criterion->operands[0].value, &whole);
}

static Reach reach_of_move(const Criterion *criterion, Value span)
{
    Value amount = value_abs(criterion->operands[0].value);
    if (criterion->method < METHOD_INC_MIN)
        return (Reach){
            !is_less(value_add(span, or_zero(criterion->tolerance)), amount) && !misses_every_integer(criterion), true};
    if (criterion->inputs[0]->field.type == FIELD_COUNTER)
        span = value_divide(span, value_integer(2));
    return (Reach){!is_less(span, criterion->operands[0].value), true};
}

/* A comparison changes its truth only at its operands, so those and the ends of the range tell all. */
static Reach reach_of_comparison(const Criterion *criterion, Value least, Value greatest)
{
    bool exact = criterion->method > METHOD_NE || !misses_every_integer(criterion);
    const Value samples[] = {least, greatest, criterion->operands[0].value};
    Reach reach = {0};
    for (size_t i = 0; i < (exact ? 3 : 2); i++) {
        if (is_less(samples[i], least) || is_less(greatest, samples[i]))
            continue;
        Reading reading = {.value = samples[i],
                           .label = conversion_label(criterion->inputs[0]->conversion, samples[i])};
        *(method_holds(criterion, &reading, NULL, criterion->operands) ? &reach.can_be_true : &reach.can_be_false) =
            true;
    }
    /* Outside its points a table gives not-a-number, which satisfies nothing. */
    reach.can_be_false |= conversion_kind(criterion->inputs[0]->conversion) == CONVERSION_TABLE;
    return reach;
}

bool criterion_check_reach(const CriterionScope *scope, const Criterion *criterion)
{
    const CriterionSpec *spec = &criterion->spec;
    const Parameter *parameter = criterion_parameter(criterion);
    Cell cell = CRITERION_CELL(scope->input, spec, value);
    size_t operands = method_operands(criterion->method);
    for (size_t i = 0; i < operands; i++)
        if (criterion->operands[i].kind != OPERAND_CONSTANT || criterion->margin)
            return true;
    Value first = criterion->operands[0].value, least, greatest;
    if (operands == 2 && is_less(criterion->operands[1].value, first)) {
        g_autofree char *wanted = reason_words(criterion->wanted);
        return cell_fault(cell, "%s can never be %s: give the lower bound first", criterion->name, wanted);
    }
    if (operands && !value_is_number(first) && parameter->field.bit_length && !parameter->placement &&
        (first.bytes.size > parameter->field.bit_length / 8 ||
         (first.kind == VALUE_BYTES && first.bytes.size != parameter->field.bit_length / 8)))
        return cell_fault(cell, "%s has %u bytes, and this has %zu", criterion->name, parameter->field.bit_length / 8,
                          first.bytes.size);
    if (!operands || !conversion_range(parameter->conversion, &parameter->field, &least, &greatest))
        return true;

    Reach reach = criterion_is_relative(criterion) ? reach_of_move(criterion, value_subtract(greatest, least))
                                                   : reach_of_comparison(criterion, least, greatest);
    if (reach.can_be_true && reach.can_be_false)
        return true;
    g_autofree char *from = value_to_text(least), *to = value_to_text(greatest);
    if (!reach.can_be_true)
        return cell_fault(cell, "%s %s %s can never be true: its values run from %s to %s%s", criterion->name,
                          spec->method, spec->value, from, to,
                          misses_every_integer(criterion) ? _(", in whole numbers") : "");
    input_warning(scope->input, spec->place, "%s %s %s can never be false: its values run from %s to %s",
                  criterion->name, spec->method, spec->value, from, to);
    return true;
}

static bool can_have_label(const Field *field, const Conversion *conversion, const char *name)
{
    const Label *label = conversion_find_label(conversion, name);
    return !field_is_number(field) || (label && g_str_equal(label->name, name));
}

void criterion_check_labels(const CriterionScope *scope, const Criterion *criterion)
{
    const CriterionSpec *spec = &criterion->spec;
    const Arguments *arguments = scope->command ? &scope->command->arguments : &(Arguments){0};
    for (const char *const *name = plugin_use_traits(criterion->rule)->labels; name && *name; name++) {
        bool known = false;
        const char *hint = "";
        for (size_t i = 0; i < criterion->input_count; i++) {
            const Parameter *input = criterion->inputs[i];
            known |= can_have_label(&input->field, input->conversion, *name);
            hint = *hint ? hint : conversion_label_hint(input->conversion, scope->input, *name);
        }
        for (size_t i = 0; i < arguments->count; i++)
            known |= can_have_label(&arguments->items[i].field, arguments->items[i].conversion, *name);
        if (!known)
            cell_fault(CRITERION_CELL(scope->input, spec, value), "none of its parameters has the label '%s'%s", *name,
                       hint);
    }
}
