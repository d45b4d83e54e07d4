#include "plugin/rule.h"

#include "plugin/instance.h"

enum { MOST_INPUTS = 4096, LONGEST_REASON = 1024 };

struct Rule {
    Instance instance; /* first: a Rule is its Instance */
    const SatrunRule *calls;
    SatrunRuleTraits traits;
    SatrunSample sample;
    SatrunReading *readings;
    SatrunValue *arguments;
    GStringChunk *argument_texts;
    SatrunVerdict verdict;
    GError *fault;
    char *reason;
};

static bool is_sound_list(const char *const *names, size_t count)
{
    bool sound = count <= MOST_INPUTS;
    for (size_t i = 0; sound && i < count; i++)
        sound = names && names[i];
    return sound;
}

static bool check_traits(Rule *rule, GError **error)
{
    const SatrunRuleTraits *traits = &rule->traits;
    if (!is_sound_list(traits->more_inputs, traits->more_input_count) ||
        !is_sound_list(traits->labels, traits->label_count))
        return instance_violation(&rule->instance, N_("gave an impossible list of inputs or labels"), error);
    if (traits->flags & SATRUN_DECIDES_AT_END && !rule->calls->end)
        return instance_violation(&rule->instance, N_("decides at the end, but has no function for it"), error);
    return true;
}

Rule *rule_open(const PluginUse *use, GError **error)
{
    Instance loaded;
    if (!instance_init(&loaded, use, error))
        return NULL;
    g_autoptr(Rule) rule = g_new(Rule, 1);
    *rule = (Rule){.instance = loaded, .calls = loaded.item, .traits = {.struct_size = sizeof rule->traits}};
    const SatrunRuleSetup setup = {sizeof setup,          use->setting,        use->rule.inputs,
                                   use->rule.input_count, use->rule.arguments, use->rule.argument_count};
    Instance *instance = &rule->instance;
    instance->opened =
        INSTANCE_CALL(instance, error, rule->calls->open(&instance->services, &setup, &rule->traits, &instance->self));
    if (!instance->opened || !check_traits(rule, error))
        return NULL;
    size_t count = setup.input_count + rule->traits.more_input_count;
    rule->readings = g_new0(SatrunReading, count);
    rule->arguments = g_new0(SatrunValue, setup.argument_count);
    rule->argument_texts = g_string_chunk_new(64);
    rule->sample = (SatrunSample){sizeof rule->sample, 0, rule->readings, count, rule->arguments, setup.argument_count};
    return g_steal_pointer(&rule);
}

void rule_free(Rule *rule)
{
    if (!rule)
        return;
    instance_clear(&rule->instance, rule->calls->close);
    g_free(rule->readings);
    g_free(rule->arguments);
    g_clear_pointer(&rule->argument_texts, g_string_chunk_free);
    g_clear_error(&rule->fault);
    g_free(rule->reason);
    g_free(rule);
}

const SatrunRuleTraits *rule_traits(const Rule *rule)
{
    return &rule->traits;
}

/* What the last call comes to. */
static RuleVerdict conclude(Rule *rule, bool at_end)
{
    static const RuleVerdict verdicts[] = {[SATRUN_UNDECIDED] = RULE_UNDECIDED,
                                           [SATRUN_FALSE] = RULE_FALSE,
                                           [SATRUN_TRUE] = RULE_TRUE,
                                           [SATRUN_CANNOT_JUDGE] = RULE_CANNOT_JUDGE,
                                           [SATRUN_NOT_A_NUMBER] = RULE_NOT_A_NUMBER};
    if (rule->fault)
        return RULE_FAULT;
    if (rule->verdict < 0 || rule->verdict > SATRUN_NOT_A_NUMBER) {
        instance_violation(&rule->instance, N_("gave an unknown verdict"), &rule->fault);
        return RULE_FAULT;
    }
    bool premature = rule->verdict == SATRUN_TRUE && rule->traits.flags & SATRUN_DECIDES_AT_END && !at_end;
    return premature ? RULE_UNDECIDED : verdicts[rule->verdict];
}

static RuleVerdict give_sample(Rule *rule, SatrunStatus (*call)(void *, const SatrunSample *, SatrunVerdict *),
                               Nanos time, const RuleReading *readings)
{
    if (rule->fault)
        return RULE_FAULT;
    for (size_t i = 0; i < rule->sample.reading_count; i++)
        rule->readings[i] = (SatrunReading){value_for_plugin(readings[i].value, readings[i].label), readings[i].time,
                                            readings[i].fresh, readings[i].wrapped};
    rule->sample.time = time;
    rule->verdict = SATRUN_UNDECIDED;
    (void)INSTANCE_CALL(&rule->instance, &rule->fault, call(rule->instance.self, &rule->sample, &rule->verdict));
    return conclude(rule, false);
}

static RuleVerdict give_time(Rule *rule, SatrunStatus (*call)(void *, int64_t, SatrunVerdict *), Nanos time,
                             bool at_end)
{
    if (call && !rule->fault)
        (void)INSTANCE_CALL(&rule->instance, &rule->fault, call(rule->instance.self, time, &rule->verdict));
    return conclude(rule, at_end);
}

RuleVerdict rule_begin(Rule *rule, Nanos start, const RuleReading *baselines, const RuleReading *arguments)
{
    g_clear_error(&rule->fault);
    g_string_chunk_clear(rule->argument_texts);
    for (size_t i = 0; i < rule->sample.argument_count; i++) {
        rule->arguments[i] = value_for_plugin(arguments[i].value, arguments[i].label);
        SatrunBytes *text = &rule->arguments[i].text;
        if (text->size)
            text->data =
                (uint8_t *)g_string_chunk_insert_len(rule->argument_texts, (const char *)text->data, text->size);
    }
    return give_sample(rule, rule->calls->begin, start, baselines);
}

RuleVerdict rule_sample(Rule *rule, Nanos time, const RuleReading *readings)
{
    return give_sample(rule, rule->calls->sample, time, readings);
}

RuleVerdict rule_gap(Rule *rule, Nanos time)
{
    return give_time(rule, rule->calls->gap, time, false);
}

RuleVerdict rule_end(Rule *rule, Nanos time)
{
    return give_time(rule, rule->calls->end, time, true);
}

const char *rule_reason(Rule *rule)
{
    if (rule->fault)
        return rule->fault->message;
    char text[LONGEST_REASON] = "";
    uint32_t outer = active_plugin_enter(rule->instance.use->plugin);
    rule->calls->describe(rule->instance.self, text, sizeof text);
    active_plugin_leave(outer);
    g_free(rule->reason);
    return rule->reason = g_utf8_make_valid(text, strnlen(text, sizeof text));
}
