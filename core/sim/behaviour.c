#include "sim/behaviour.h"

#include "judge/criterion_compile.h"
#include "sim/choice.h"

typedef bool (*Filter)(const Criterion *criterion);

static const Parameter *subject_of(const Criterion *criterion)
{
    return criterion->inputs[0];
}

/* What a plugin's rule wants is known to the plugin alone. */
static bool is_built_in(const Criterion *criterion)
{
    return criterion->method < METHOD_NONE;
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
    return criterion->when == WHEN_ONCE || (is_on_event(criterion) && criterion->when == WHEN_AFTER);
}

static bool is_rejection(const Criterion *criterion)
{
    return criterion->when == WHEN_NEVER && is_on_event(criterion);
}

static const Limit *limit_of(const Behaviour *behaviour, const Parameter *parameter)
{
    return limits_of_parameter(behaviour->limits, LIMITS_DEFAULT_SET, parameter);
}

/* An argument's label means the parameter's label of that name, as it does to the judge. */
static Operand operand_of_data(const Criterion *criterion, const Argument *argument, const Received *received)
{
    Value raw = received ? field_read(&argument->field, received->data) : argument->fallback_raw;
    const char *name = conversion_label(argument->conversion, raw);
    const Label *label = name ? conversion_find_label(subject_of(criterion)->conversion, name) : NULL;
    return label ? (Operand){.value = value_integer(label->low), .label = label->name}
                 : (Operand){.value = conversion_apply(argument->conversion, raw, NULL)};
}

Operand behaviour_operand(const Criterion *criterion, size_t index, const Received *received, const Stage *stage)
{
    Operand operand = criterion->operands[index];
    if (operand.argument)
        return operand_of_data(criterion, operand.argument, received);
    if (operand.kind == OPERAND_SEQUENCE)
        operand.value = received ? value_integer(received->sequence) : value_none();
    if (operand.kind == OPERAND_INPUT) {
        const Parameter *other = criterion->inputs[operand.input];
        operand.value = state_get(stage->state, other, stage->now);
        operand.label = conversion_label(other->conversion, operand.value);
    }
    return operand;
}

/* Adds nothing if an operand has no value, as with an argument that the data is too short for. */
static void add_wish(GArray *wishes, const Criterion *criterion, bool truth, const Received *received,
                     const Stage *stage)
{
    Wish wish = {.criterion = criterion, .truth = truth};
    for (size_t i = 0; i < method_operands(criterion->method); i++) {
        wish.operands[i] = behaviour_operand(criterion, i, received, stage);
        if (wish.operands[i].value.kind == VALUE_NONE)
            return;
    }
    g_array_append_val(wishes, wish);
}

static Value choose(const Behaviour *behaviour, const Parameter *parameter, const GArray *wishes, const Stage *stage)
{
    return choice_make(&(Choice){.parameter = parameter,
                                 .wishes = (const Wish *)wishes->data,
                                 .wish_count = wishes->len,
                                 .limit = limit_of(behaviour, parameter),
                                 .limit_first = stage->state == behaviour->initial,
                                 .present = state_get(stage->state, parameter, stage->now),
                                 .resting = state_get(behaviour->initial, parameter, 0)});
}

/* One command's criteria at work. */
typedef struct {
    const Behaviour *behaviour;
    const Received *received;
    const Stage *stage;
    Criteria criteria;
    bool rejected; /* `never` criteria are to come true */
} Act;

static bool passes(const Act *act, size_t index, Filter filter)
{
    const Criterion *criterion = act->criteria.items[index];
    return is_built_in(criterion) && filter(criterion) &&
           !g_ptr_array_find((GPtrArray *)act->stage->spared, subject_of(criterion), NULL);
}

/* The value for the parameter of criterion `index`. No value unless that is the first of its criteria to pass. */
static Value value_for(const Act *act, size_t index, Filter filter)
{
    if (!passes(act, index, filter))
        return value_none();
    const Parameter *parameter = subject_of(act->criteria.items[index]);
    g_autoptr(GArray) wishes = g_array_new(false, false, sizeof(Wish));
    /* `never` weighs least: several on one packet count together, so not each of them has to be false. */
    for (int never = 0; never < 2; never++)
        for (size_t i = 0; i < act->criteria.count; i++) {
            const Criterion *criterion = act->criteria.items[i];
            if (!passes(act, i, filter) || subject_of(criterion) != parameter ||
                (criterion->when == WHEN_NEVER) != never)
                continue;
            if (i < index)
                return value_none();
            add_wish(wishes, criterion, !never || act->rejected, act->received, act->stage);
        }
    return choose(act->behaviour, parameter, wishes, act->stage);
}

static bool refers_to_others(const Act *act, size_t index)
{
    return act->criteria.items[index]->input_count > 1;
}

/* A parameter that is compared with another waits until that has its new value. */
static void settle(const Act *act, Filter filter)
{
    for (int referring = 0; referring < 2; referring++)
        for (size_t i = 0; i < act->criteria.count; i++) {
            Value value = refers_to_others(act, i) == referring ? value_for(act, i, filter) : value_none();
            if (value.kind != VALUE_NONE && act->criteria.items[i]->method != METHOD_UNCHANGED)
                state_set(act->stage->state, subject_of(act->criteria.items[i]), value, act->stage->now);
        }
}

/* Sends, once each, the packets of the criteria that pass `awaited`, with the values of those that pass `shown`. */
static void announce(const Act *act, Filter awaited, Filter shown)
{
    const Stage *stage = act->stage;
    g_autoptr(GPtrArray) sent = g_ptr_array_new();
    for (size_t i = 0; i < act->criteria.count; i++) {
        const Packet *packet = passes(act, i, awaited) ? subject_of(act->criteria.items[i])->packet : NULL;
        if (!packet || g_ptr_array_find(sent, packet, NULL))
            continue;
        g_ptr_array_add(sent, (Packet *)packet);
        state_render(stage->state, packet, stage->now, stage->random, stage->packet);
        for (size_t j = 0; j < act->criteria.count; j++)
            if (passes(act, j, shown) && subject_of(act->criteria.items[j])->packet == packet)
                state_write(subject_of(act->criteria.items[j]), value_for(act, j, shown), stage->packet);
        stage->send(stage->context, packet);
    }
}

static Act act_of(const Behaviour *behaviour, const Received *received, const Stage *stage, bool rejected)
{
    return (Act){behaviour, received, stage, behaviour->criteria[received->command->number], rejected};
}

void behaviour_enact(const Behaviour *behaviour, const Received *received, const Stage *stage)
{
    Act act = act_of(behaviour, received, stage, false);
    settle(&act, is_lasting);
    announce(&act, is_awaited, is_pulse);
}

void behaviour_reject(const Behaviour *behaviour, const Received *received, const Stage *stage)
{
    Act act = act_of(behaviour, received, stage, true);
    announce(&act, is_rejection, is_rejection);
}

static bool selects_packet(const Parameter *parameter)
{
    for (size_t i = 0; i < parameter->packet->match_count; i++)
        if (parameter->packet->match[i].parameter == parameter->index)
            return true;
    return false;
}

/* Where a `dec` has room: halfway up the range. */
static Value roomy(const Parameter *parameter, Value resting)
{
    Wide least, greatest;
    if (!field_is_integer(&parameter->field) || parameter->field.type == FIELD_COUNTER)
        return resting;
    field_range(&parameter->field, &least, &greatest);
    return conversion_apply(parameter->conversion, value_integer((least + greatest + 1) / 2), NULL);
}

/* `criteria` are all that the commands have on one parameter, in the dictionary's order. */
static void start_parameter(const Behaviour *behaviour, const GPtrArray *criteria, const Stage *stage)
{
    const Parameter *parameter = subject_of(criteria->pdata[0]);
    g_autoptr(GArray) wishes = g_array_new(false, false, sizeof(Wish));
    for (guint i = 0; i < criteria->len; i++) {
        const Criterion *criterion = criteria->pdata[i];
        bool falls = criterion->method == METHOD_DEC || criterion->method == METHOD_DEC_MIN;
        if (falls && !limit_of(behaviour, parameter))
            state_set(stage->state, parameter, roomy(parameter, state_get(stage->state, parameter, 0)), 0);
        if (!criterion_is_relative(criterion) && criterion->when <= WHEN_ONCE &&
            (wishes->len == 0 || is_pulse(criterion)))
            add_wish(wishes, criterion, false, NULL, stage);
    }
    for (guint i = 0; i < criteria->len; i++) {
        const Criterion *criterion = criteria->pdata[i];
        if (!criterion_is_relative(criterion) && criterion->when > WHEN_ONCE)
            add_wish(wishes, criterion, criterion->when != WHEN_NEVER, NULL, stage);
    }
    state_set(stage->state, parameter, choose(behaviour, parameter, wishes, stage), 0);
}

static void rest_parameters(const Behaviour *behaviour)
{
    for (size_t i = 0; i < behaviour->telemetry->packet_count; i++) {
        const Packet *packet = behaviour->telemetry->packets[i];
        for (const Parameter *parameter = packet->parameters; parameter < packet->parameters + packet->parameter_count;
             parameter++) {
            const Limit *limit = limit_of(behaviour, parameter);
            if ((limit || parameter->conversion) && !selects_packet(parameter))
                state_set(behaviour->initial, parameter, choice_resting(parameter, limit), 0);
        }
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
            if (!is_built_in(criterion) || is_on_event(criterion) || selects_packet(subject_of(criterion)))
                continue;
            GPtrArray *group = g_hash_table_lookup(by_parameter, subject_of(criterion));
            if (!group) {
                g_ptr_array_add(groups, group = g_ptr_array_new());
                g_hash_table_insert(by_parameter, (Parameter *)subject_of(criterion), group);
            }
            g_ptr_array_add(group, (Criterion *)criterion);
        }
    for (guint i = 0; i < groups->len; i++)
        start_parameter(behaviour, groups->pdata[i], &(Stage){.state = behaviour->initial});
}

static void warn_of_rules(Input *input, Criteria criteria)
{
    for (size_t i = 0; i < criteria.count; i++)
        if (criteria.items[i]->rule)
            input_warning(input, criteria.items[i]->place, "the simulator meets rule '%s' only if a scenario says how",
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
