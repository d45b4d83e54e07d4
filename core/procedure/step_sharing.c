#include "procedure/step_sharing.h"

#include "campaign/polls.h"

#include <math.h>
#include <string.h>

typedef struct {
    double least, greatest;
} Range;

struct Fitting {
    const Satellite *other;
    GHashTable *ranges; /* a Range for each of its Parameters that was asked for */
};

Fitting *fitting_new(const Satellite *other)
{
    Fitting *fitting = g_new(Fitting, 1);
    *fitting = (Fitting){other, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return fitting;
}

void fitting_free(Fitting *fitting)
{
    g_hash_table_unref(fitting->ranges);
    g_free(fitting);
}

static Fit worse(Fit one, Fit other)
{
    return MIN(one, other);
}

static const Range *range_of(Fitting *fitting, const Parameter *parameter)
{
    Range *range = g_hash_table_lookup(fitting->ranges, parameter);
    if (!range) {
        Value least, greatest;
        range = g_new(Range, 1);
        *range = conversion_range(parameter->conversion, &parameter->field, &least, &greatest)
                     ? (Range){value_to_double(least), value_to_double(greatest)}
                     : (Range){-INFINITY, INFINITY};
        g_hash_table_insert(fitting->ranges, (void *)parameter, range);
    }
    return range;
}

/* Whether criterion_check_reach is sure to say nothing. Doubles will do, since rounding keeps order. */
static bool is_well_inside(const Criterion *criterion, const Range *range)
{
    double tolerance = criterion->tolerance.kind == VALUE_NONE ? 0 : value_to_double(criterion->tolerance);
    for (size_t i = 0; i < method_operands(criterion->method); i++) {
        const Operand *operand = &criterion->operands[i];
        if (operand->kind != OPERAND_CONSTANT || operand->value.kind == VALUE_NONE)
            return true;
        double value = value_to_double(operand->value);
        if (criterion_is_relative(criterion)
                ? !(fabs(value) < (range->greatest - range->least) / 4)
                : !(value - tolerance > range->least && value + tolerance < range->greatest))
            return false;
    }
    return true;
}

static bool is_calibration(const Conversion *conversion)
{
    return conversion && conversion_kind(conversion) != CONVERSION_ENUM;
}

static Fit input_fit(Fitting *fitting, const Criterion *criterion, size_t index)
{
    const Parameter *first = criterion->inputs[index];
    const Packet *packet = fitting->other->telemetry->packets[first->packet->index];
    if (packet == first->packet)
        return FIT_SAME;
    const Parameter *own = &packet->parameters[first->index];
    if (own->field.type != first->field.type || own->field.bit_length != first->field.bit_length ||
        !own->placement != !first->placement || packet->kind != first->packet->kind ||
        !links_equal(packet->links, first->packet->links))
        return FIT_UNKNOWN;
    if (own->conversion == first->conversion)
        return FIT_SOUND;
    bool sound = is_calibration(own->conversion) && is_calibration(first->conversion) && field_is_number(&own->field) &&
                 (criterion->rule || index || is_well_inside(criterion, range_of(fitting, own)));
    return sound ? FIT_SOUND : FIT_UNKNOWN;
}

static bool have_same_value(const CriterionSpec *a, const CriterionSpec *b)
{
    return g_str_equal(a->value, b->value) && g_str_equal(a->tolerance, b->tolerance) &&
           g_str_equal(a->place.file, b->place.file);
}

/* If `own` have been checked with their dictionary, a value that names no argument may differ. */
static Fit specs_fit(const CriterionSpec *first, size_t first_count, const CriterionSpec *own, size_t count,
                     bool checked)
{
    if (first_count != count)
        return FIT_UNKNOWN;
    if (first == own)
        return FIT_SAME;
    for (const CriterionSpec *a = first, *b = own; b < own + count; a++, b++)
        if (!g_str_equal(a->parameter, b->parameter) || !g_str_equal(a->method, b->method) ||
            !g_str_equal(a->when, b->when) || ((!checked || strchr(b->value, '$')) && !have_same_value(a, b)))
            return FIT_UNKNOWN;
    return FIT_SOUND;
}

Fit criteria_fit(Fitting *fitting, Criteria criteria, const Satellite *first)
{
    const Satellite *other = fitting->other;
    if (!first->telemetry || !other->telemetry || first->telemetry->kin != other->telemetry->kin || !first->commands ||
        !other->commands)
        return FIT_UNKNOWN;
    Fit fit = FIT_SAME;
    for (size_t i = 0; i < criteria.count; i++)
        for (size_t input = 0; input < criteria.items[i]->input_count; input++)
            fit = worse(fit, input_fit(fitting, criteria.items[i], input));
    return fit;
}

static bool ask_alike(const Link *a, const Link *b)
{
    bool alike = a->asks == b->asks && (!a->asks || a->poll_count == b->poll_count);
    for (size_t i = 0; alike && a->asks && i < a->poll_count; i++)
        alike = a->polls[i].command->id == b->polls[i].command->id && poll_sends(&a->polls[i], b->polls[i].data);
    return alike;
}

static bool have_same_links(const Satellite *first, const Satellite *other)
{
    for (size_t i = 0; i < MIN(first->link_count, other->link_count); i++) {
        const Link *a = &first->links[i], *b = &other->links[i];
        if (!g_str_equal(a->name, b->name) || !a->command.transport != !b->command.transport ||
            !a->telemetry.transport != !b->telemetry.transport || !ask_alike(a, b))
            return false;
    }
    return first->link_count == other->link_count;
}

/* Whether the other argument takes the same value. Another conversion may have no raw value for it. */
static bool takes_too(const Argument *first, const Argument *own, Value value)
{
    if (own->faulty || own->fallback_failure || !g_str_equal(first->name, own->name) ||
        first->field.type != own->field.type || first->field.bit_length != own->field.bit_length ||
        first->field.bit_offset != own->field.bit_offset || first->conversion != own->conversion ||
        !value_same(first->fallback, own->fallback) || first->formula || own->formula ||
        first->open_before != own->open_before || first->choices || own->choices || first->fixed || own->fixed ||
        first->counter || own->counter || first->charset || own->charset)
        return false;
    return !value_is_number(value)
               ? value_same(first->min, own->min) && value_same(first->max, own->max)
               : value_compare(value, own->min) != ORDER_LESS && value_compare(value, own->max) != ORDER_GREATER;
}

static Fit command_fit(const Step *step, const Command *first, const Command *own)
{
    if (first == own)
        return FIT_SAME;
    if (!first || !own || !step->encoded || first->arguments.count != own->arguments.count ||
        !links_equal(first->links, own->links) || first->arguments.text || own->arguments.text)
        return FIT_UNKNOWN;
    for (size_t i = 0; i < own->arguments.count; i++)
        if (!takes_too(&first->arguments.items[i], &own->arguments.items[i], step->encoded->values[i]))
            return FIT_UNKNOWN;
    return worse(FIT_SOUND,
                 specs_fit(first->criteria, first->criterion_count, own->criteria, own->criterion_count, true));
}

static Fit send_fit(const Step *step, const Commands *first, const Commands *other)
{
    if (first == other)
        return FIT_SAME;
    const Command *own = commands_find(other, step->command);
    /* Which hazardous commands the bytes spell out is known only once they are made. */
    bool is_hazardous = own && own->hazardous;
    if (step->hazard_count > is_hazardous || commands_count_hazardous(other, own ? own->id : step->id) > is_hazardous)
        return FIT_UNKNOWN;
    return worse(command_fit(step, commands_find(first, step->command), own),
                 specs_fit(first->common, first->common_count, other->common, other->common_count, false));
}

Fit step_fit(Fitting *fitting, const Step *step, const Instruction *instruction, const Satellite *first)
{
    const Satellite *other = fitting->other;
    if (instruction->action == ACTION_LIMITS)
        return first->limits == other->limits ? FIT_SAME : FIT_UNKNOWN;
    for (size_t i = 0; i < instruction->criterion_count; i++) {
        const Scope *scope = instruction->criteria[i].scope;
        if (scope_includes(scope, first->id) != scope_includes(scope, other->id))
            return FIT_UNKNOWN;
    }
    Fit fit = worse(criteria_fit(fitting, step->judgement.criteria, first), criteria_fit(fitting, step->common, first));
    if (step->values)
        fit = worse(fit, criteria_fit(fitting, step->values->readings, first));
    if (!fit || !have_same_links(first, other))
        return FIT_UNKNOWN;
    for (size_t i = 0; i < step->watch_count; i++)
        if (other->telemetry->packets[step->watch[i]->index] != step->watch[i])
            fit = FIT_SOUND;
    return step->command ? worse(fit, send_fit(step, commands_for_name(first->commands, step->command),
                                               commands_for_name(other->commands, step->command)))
                         : fit;
}
