/* A plugin's rule, loaded into the calling process. An instance judges one criterion at a time, and may be begun
 * again. Its inputs and needs are in plugin_use_traits. */
#pragma once

#include "codec/value.h"
#include "plugin/host.h"

typedef struct Rule Rule;

/* RULE_CANNOT_JUDGE is the rule's own verdict, as after a gap. RULE_FAULT is the plugin's failure or violation, and
 * lasts until the next rule_begin. Both make the step an `error`.
 * RULE_NOT_A_NUMBER is false, but breaks `never` too, and makes an `if` an `error`. */
typedef enum { RULE_UNDECIDED, RULE_FALSE, RULE_TRUE, RULE_CANNOT_JUDGE, RULE_FAULT, RULE_NOT_A_NUMBER } RuleVerdict;

typedef struct {
    Value value;       /* converted; an enum's raw number; none if there is none, or it is stale */
    const char *label; /* an enum's label, or NULL */
    Nanos time;        /* when its packet came */
    bool fresh;        /* it came in this packet */
    bool wrapped;      /* a counter has passed the end of its range since the last value */
} RuleReading;

Rule *rule_open(const PluginUse *use, GError **error);
void rule_free(Rule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rule, rule_free)

/* Opens a window, and judges the baselines alone. There is one reading for each of the traits' inputs, and one
 * argument (only `value` and `label` count) for each name in the RuleSetup. Arguments are copied. */
RuleVerdict rule_begin(Rule *rule, Nanos start, const RuleReading *baselines, const RuleReading *arguments);
/* A packet has brought at least one input. `readings` has the newest of each. */
RuleVerdict rule_sample(Rule *rule, Nanos time, const RuleReading *readings);
/* Packets were lost, or none came for longer than stale_after_s. */
RuleVerdict rule_gap(Rule *rule, Nanos time);
RuleVerdict rule_end(Rule *rule, Nanos time);
/* The reason for the last verdict, valid until the next call. It is made only when asked for. */
const char *rule_reason(Rule *rule);
/* What the plugin said when it was opened. */
const SatrunRuleTraits *rule_traits(const Rule *rule);
