#include "sim/behaviour.h"

#include "dictionary/derived.h"
#include "judge/criterion_bind.h"
#include "judge/criterion_compile.h"
#include "sim/choice.h"

typedef bool (*Filter)(const Criterion *criterion);

static const Parameter *subject_of(const Criterion *criterion)
{
    return criterion->inputs[0];
}

/* What a plugin's rule wants is known to the plugin alone, and a computed subject cannot be worked backwards. */
static bool is_built_in(const Criterion *criterion)
{
    return criterion->method < METHOD_NONE && !criterion->subject && !criterion->margin;
}

static bool is_on_event(const Criterion *criterion)
{
    return subject_of(criterion)->packet->stale_after == 0;
}

/* It holds for one packet, so that the next command has something to show too. */
static bool is_pulse(const Criterion *criterion)
{
    return criterion->when == WHEN_ONCE && !criterion_is_relative(criterion) && !is_on_event(criterion);
}

static bool is_lasting(const Criterion *criterion)
{
    return criterion->when != WHEN_BEFORE && !is_pulse(criterion);
}

static bool is_awaited(const Criterion *criterion)
{
    return criterion->when == WHEN_ONCE || (is_on_event(criterion) && criterion->when == WHEN_AFTER) ||
           (subject_of(criterion)->packet->kind == PACKET_ANSWER && criterion->when == WHEN_ALWAYS);
}

static bool is_rejection(const Criterion *criterion)
{
    return criterion->when == WHEN_NEVER && is_on_event(criterion);
}

static const Limit *limit_of(const Behaviour *behaviour, const Parameter *parameter)
{
    return limits_of_parameter(behaviour->limits, LIMITS_DEFAULT_SET, parameter);
}

typedef struct {
    const Criterion *criterion;
    const Received *received; /* NULL before any command: arguments then have their defaults */
    const Environment *environment;
} Occasion;

static Datum read_reference(void *context, const Reference *reference)
{
    const Occasion *occasion = context;
    const Received *received = occasion->received;
    if (reference->kind == REFERENCE_NOW)
        return (Datum){.value = value_decimal(occasion->environment->now / 1000, -6)};
    if (reference->kind == REFERENCE_SEQUENCE)
        return received ? (Datum){.value = value_integer(received->sequence)} : (Datum){0};
    if (reference->kind == REFERENCE_PARAMETER) {
        const Parameter *other = occasion->criterion->inputs[reference->index];
        Value value = state_get(occasion->environment->state, other, occasion->environment->now);
        return (Datum){value, conversion_label(other->conversion, value), .lasting = false};
    }
    const Arguments *arguments = &occasion->criterion->command->arguments;
    const Argument *argument = &arguments->items[reference->index];
    Value raw = received ? arguments_read(arguments, reference->index, received->data) : argument->fallback_raw;
    return (Datum){conversion_apply(argument->conversion, raw, NULL), conversion_label(argument->conversion, raw),
                   .lasting = true};
}

/* No value if that would be text or bytes made on the way, as nothing would hold them. */
static Operand computed_operand(Occasion occasion, const Expression *expression)
{
    g_autoptr(GPtrArray) scratch = scratch_new();
    Operand operand = {0};
    Datum datum;
    if (!expression_evaluate(expression, &(Evaluation){read_reference, &occasion, scratch}, &datum, NULL) ||
        !criterion_take_operand(occasion.criterion, datum, scratch, &operand, NULL))
        return (Operand){0};
    return operand.value.kind >= VALUE_TEXT && scratch->len ? (Operand){0} : operand;
}

Operand behaviour_operand(const Criterion *criterion, size_t index, const Received *received,
                          const Environment *environment)
{
    Operand operand = criterion->operands[index];
    if (operand.kind == OPERAND_COMPUTED)
        return computed_operand((Occasion){criterion, received, environment}, operand.expression);
    if (operand.kind == OPERAND_SEQUENCE)
        operand.value = received ? value_integer(received->sequence) : value_none();
    if (operand.kind == OPERAND_INPUT) {
        const Parameter *other = criterion->inputs[operand.input];
        operand.value = state_get(environment->state, other, environment->now);
        operand.label = conversion_label(other->conversion, operand.value);
    }
    return operand;
}

/* Adds nothing if an operand has no value, as with an argument that the data is too short for. */
static void add_goal(GArray *goals, const Criterion *criterion, bool truth, const Received *received,
                     const Environment *environment)
{
    Goal goal = {.criterion = criterion, .truth = truth};
    for (size_t i = 0; i < method_operands(criterion->method); i++) {
        goal.operands[i] = behaviour_operand(criterion, i, received, environment);
        if (goal.operands[i].value.kind == VALUE_NONE)
            return;
    }
    g_array_append_val(goals, goal);
}

static Value choose(const Behaviour *behaviour, const Parameter *parameter, const GArray *goals,
                    const Environment *environment)
{
    return choice_make(&(ValueSearch){.parameter = parameter,
                                      .goals = (const Goal *)goals->data,
                                      .goal_count = goals->len,
                                      .limit = limit_of(behaviour, parameter),
                                      .limit_first = environment->state == behaviour->initial,
                                      .present = state_get(environment->state, parameter, environment->now),
                                      .resting = state_get(behaviour->initial, parameter, 0)});
}

/* One command's criteria, while it runs. */
typedef struct {
    const Behaviour *behaviour;
    const Received *received;
    const Environment *environment;
    Criteria criteria;
    bool rejected; /* `never` criteria are to come true */
} Execution;

static bool passes(const Execution *execution, size_t index, Filter filter)
{
    const Criterion *criterion = execution->criteria.items[index];
    return is_built_in(criterion) && filter(criterion) &&
           !g_ptr_array_find((GPtrArray *)execution->environment->excluded, subject_of(criterion), NULL);
}

/* The value for the parameter of criterion `index`. No value unless that is the first of its criteria to pass. */
static Value value_for(const Execution *execution, size_t index, Filter filter)
{
    if (!passes(execution, index, filter))
        return value_none();
    const Parameter *parameter = subject_of(execution->criteria.items[index]);
    g_autoptr(GArray) goals = g_array_new(false, false, sizeof(Goal));
    /* `never` weighs least: several on one packet count together, so not each of them has to be false. */
    for (int never = 0; never < 2; never++)
        for (size_t i = 0; i < execution->criteria.count; i++) {
            const Criterion *criterion = execution->criteria.items[i];
            if (!passes(execution, i, filter) || subject_of(criterion) != parameter ||
                (criterion->when == WHEN_NEVER) != never)
                continue;
            if (i < index)
                return value_none();
            add_goal(goals, criterion, !never || execution->rejected, execution->received, execution->environment);
        }
    return choose(execution->behaviour, parameter, goals, execution->environment);
}

static bool refers_to_others(const Execution *execution, size_t index)
{
    const Criterion *criterion = execution->criteria.items[index];
    return criterion->input_count > 1 || (criterion->input_count && parameter_is_derived(subject_of(criterion)));
}

/* A parameter that is compared with another, or comes from it, waits until that has its new value. */
static void settle(const Execution *execution, Filter filter)
{
    g_autoptr(GPtrArray) spared = g_ptr_array_new();
    for (size_t i = 0; i < execution->criteria.count; i++)
        if (is_built_in(execution->criteria.items[i]))
            g_ptr_array_add(spared, (Parameter *)subject_of(execution->criteria.items[i]));
    for (int referring = 0; referring < 2; referring++)
        for (size_t i = 0; i < execution->criteria.count; i++) {
            Value value = refers_to_others(execution, i) == referring ? value_for(execution, i, filter) : value_none();
            if (value.kind != VALUE_NONE && execution->criteria.items[i]->method != METHOD_UNCHANGED)
                state_set_sparing(execution->environment->state, subject_of(execution->criteria.items[i]), value,
                                  spared, execution->environment->now);
        }
}

/* Sends, once each, the packets of the criteria that pass `awaited`, with the values of those that pass `shown`. */
static void announce(const Execution *execution, Filter awaited, Filter shown)
{
    const Environment *environment = execution->environment;
    g_autoptr(GPtrArray) sent = g_ptr_array_new();
    for (size_t i = 0; i < execution->criteria.count; i++) {
        const Packet *packet = passes(execution, i, awaited) ? subject_of(execution->criteria.items[i])->packet : NULL;
        if (!packet || g_ptr_array_find(sent, packet, NULL))
            continue;
        g_ptr_array_add(sent, (Packet *)packet);
        state_render(environment->state, packet, environment->now, environment->random, environment->packet);
        for (size_t j = 0; j < execution->criteria.count; j++)
            if (passes(execution, j, shown) && subject_of(execution->criteria.items[j])->packet == packet)
                state_write(subject_of(execution->criteria.items[j]), value_for(execution, j, shown),
                            environment->packet);
        environment->send(environment->context, packet);
    }
}

static Execution execution_of(const Behaviour *behaviour, const Received *received, const Environment *environment,
                              bool rejected)
{
    return (Execution){behaviour, received, environment, behaviour->criteria[received->command->number], rejected};
}

void behaviour_execute(const Behaviour *behaviour, const Received *received, const Environment *environment)
{
    Execution execution = execution_of(behaviour, received, environment, false);
    settle(&execution, is_lasting);
    announce(&execution, is_awaited, is_pulse);
}

void behaviour_reject(const Behaviour *behaviour, const Received *received, const Environment *environment)
{
    Execution execution = execution_of(behaviour, received, environment, true);
    announce(&execution, is_rejection, is_rejection);
}

/* Where a `dec` has room: halfway up the range. */
static Value middle_of_range(const Parameter *parameter, Value resting)
{
    Wide least, greatest;
    if (!field_is_integer(&parameter->field) || parameter->field.type == FIELD_COUNTER ||
        parameter_is_derived(parameter))
        return resting;
    field_range(&parameter->field, &least, &greatest);
    return conversion_apply(parameter->conversion, value_integer((least + greatest + 1) / 2), NULL);
}

/* `criteria` are all that the commands have on one parameter, in the dictionary's order. */
static void start_parameter(const Behaviour *behaviour, const GPtrArray *criteria, const Environment *environment)
{
    const Parameter *parameter = subject_of(criteria->pdata[0]);
    g_autoptr(GArray) goals = g_array_new(false, false, sizeof(Goal));
    for (guint i = 0; i < criteria->len; i++) {
        const Criterion *criterion = criteria->pdata[i];
        bool falls = criterion->method == METHOD_DEC || criterion->method == METHOD_DEC_MIN;
        if (falls && !limit_of(behaviour, parameter))
            state_set(environment->state, parameter,
                      middle_of_range(parameter, state_get(environment->state, parameter, 0)), 0);
        if (!criterion_is_relative(criterion) && criterion->when <= WHEN_ONCE &&
            (goals->len == 0 || is_pulse(criterion)))
            add_goal(goals, criterion, false, NULL, environment);
    }
    for (guint i = 0; i < criteria->len; i++) {
        const Criterion *criterion = criteria->pdata[i];
        if (!criterion_is_relative(criterion) && criterion->when > WHEN_ONCE)
            add_goal(goals, criterion, criterion->when != WHEN_NEVER, NULL, environment);
    }
    state_set(environment->state, parameter, choose(behaviour, parameter, goals, environment), 0);
}

/* Its inputs have their values by now, and need to move only if it is out of limits. */
static void rest_derived(const Behaviour *behaviour, const Packet *packet)
{
    g_autoptr(GPtrArray) limited = g_ptr_array_new();
    const Parameter *end = packet->parameters + packet->parameter_count;
    for (int derived = 0; derived <= 1; derived++)
        for (const Parameter *parameter = packet->parameters; parameter < end; parameter++) {
            const Limit *limit = parameter_is_derived(parameter) == derived ? limit_of(behaviour, parameter) : NULL;
            if (limit && !derived)
                g_ptr_array_add(limited, (Parameter *)parameter);
            else if (limit && limit_check(limit, state_get(behaviour->initial, parameter, 0)) != LIMIT_OK)
                state_set_sparing(behaviour->initial, parameter, choice_resting(parameter, limit), limited, 0);
        }
}

static void rest_parameters(const Behaviour *behaviour)
{
    for (size_t i = 0; i < behaviour->telemetry->packet_count; i++) {
        const Packet *packet = behaviour->telemetry->packets[i];
        for (const Parameter *parameter = packet->parameters; parameter < packet->parameters + packet->parameter_count;
             parameter++) {
            const Limit *limit = limit_of(behaviour, parameter);
            if ((limit || parameter->conversion) && !parameter_selects_packet(parameter) &&
                !parameter_is_derived(parameter))
                state_set(behaviour->initial, parameter, choice_resting(parameter, limit), 0);
        }
        rest_derived(behaviour, packet);
    }
}

static void start_parameters(const Behaviour *behaviour)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_parameter = g_hash_table_new(NULL, NULL);
    for (const Criteria *own = behaviour->criteria; own < behaviour->criteria + behaviour->commands->number_count;
         own++)
        for (size_t i = 0; i < own->count; i++) {
            const Criterion *criterion = own->items[i];
            if (!is_built_in(criterion) || is_on_event(criterion) || parameter_selects_packet(subject_of(criterion)))
                continue;
            GPtrArray *group = g_hash_table_lookup(by_parameter, subject_of(criterion));
            if (!group) {
                g_ptr_array_add(groups, group = g_ptr_array_new());
                g_hash_table_insert(by_parameter, (Parameter *)subject_of(criterion), group);
            }
            g_ptr_array_add(group, (Criterion *)criterion);
        }
    for (guint i = 0; i < groups->len; i++)
        start_parameter(behaviour, groups->pdata[i], &(Environment){.state = behaviour->initial});
}

static void warn_of_rules(Input *input, Criteria criteria)
{
    for (size_t i = 0; i < criteria.count; i++)
        if (criteria.items[i]->rule)
            input_warning(input, criteria.items[i]->spec.place,
                          "the simulator meets rule '%s' only if a scenario says how",
                          plugin_use_name(criteria.items[i]->rule));
}

const Behaviour *behaviour_new(Input *input, Host *host, const Satellite *satellite)
{
    const Commands *commands = satellite->commands;
    Behaviour *behaviour = input_own(input, g_new(Behaviour, 1), g_free);
    *behaviour = (Behaviour){.telemetry = satellite->telemetry,
                             .commands = commands,
                             .limits = satellite->limits,
                             .criteria = input_own(input, g_new0(Criteria, commands->number_count + 1), g_free),
                             .initial = input_own(input, state_new(satellite->telemetry), (GDestroyNotify)state_free)};
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(g_free);
    CriterionScope scope = {
        .input = input, .host = host, .telemetry = satellite->telemetry, .kind = JUDGEMENT_SEND, .unbound = rules};
    for (size_t i = 0; i < commands->count; i++) {
        scope.command = commands->items[i];
        behaviour->criteria[scope.command->number] = criteria_compile(&scope, commands, NULL, 0, NULL);
        warn_of_rules(input, behaviour->criteria[scope.command->number]);
    }
    rest_parameters(behaviour);
    start_parameters(behaviour);
    return behaviour;
}
