/* A criterion with its names resolved, ready to judge by. All of it lives as long as the Input. */
#pragma once

#include "dictionary/commands.h"
#include "dictionary/telemetry.h"
#include "event/reason.h"
#include "event/terms.h"
#include "plugin/rule.h"

typedef enum { OPERAND_CONSTANT, OPERAND_INPUT, OPERAND_SEQUENCE } OperandKind;

/* What a value is compared with. */
typedef struct {
    OperandKind kind;
    size_t input;             /* OPERAND_INPUT: its index among the criterion's */
    Value value;              /* no value for an argument that no row has given yet */
    const char *label;        /* an enum's, whose first number is `value` */
    const Argument *argument; /* that it came from, or NULL */
} Operand;

typedef struct {
    Place place;
    Method method;
    When when;
    /* A built-in method judges the first, and the others are its `@parameter`s. A rule judges all. */
    const Parameter **inputs;
    size_t input_count;
    Operand operands[2];
    Value tolerance; /* no value if blank */
    PluginUse *rule;
    const RuleReading *arguments; /* for the rule */
    const char *name;             /* "POWER.volts" */
    Reason wanted;                /* "> 3.3 V" */
} Criterion;

typedef struct {
    const Criterion **items;
    size_t count;
} Criteria;

/* What a step does with its criteria. */
typedef enum {
    JUDGEMENT_SEND,
    JUDGEMENT_CHECK,
    JUDGEMENT_PRESENT, /* judges the present value, as `if`, `end` and `record` do */
    JUDGEMENT_GUARD
} JudgementKind;

/* Whether it compares with the baseline. */
static inline bool criterion_is_relative(const Criterion *criterion)
{
    if (criterion->method == METHOD_RULE)
        return plugin_use_traits(criterion->rule)->needs_baseline;
    return criterion->method >= METHOD_INC && criterion->method <= METHOD_UNCHANGED;
}

/* Whether it tells what its command is to bring about, as opposed to what must hold before or meanwhile. */
static inline bool criterion_is_effect(const Criterion *criterion)
{
    return criterion->when <= WHEN_ONCE && criterion->method != METHOD_UNCHANGED;
}

/* Whether a value that is still on its way can satisfy it. What a plugin's rule compares is not known. */
static inline bool criterion_is_measured(const Criterion *criterion)
{
    Method method = criterion->method;
    return criterion->tolerance.kind != VALUE_NONE || (method >= METHOD_GT && method <= METHOD_BETWEEN) ||
           method == METHOD_INC_MIN || method == METHOD_DEC_MIN || method == METHOD_RULE;
}

/* Whether a value that satisfies it has come to rest. Under `once`, only a count is sure not to pass by. */
static inline bool criterion_gives_final_value(const Criterion *criterion)
{
    Method method = criterion->method;
    bool is_exact =
        (method == METHOD_EQ || method == METHOD_INC || method == METHOD_DEC) && !criterion_is_measured(criterion);
    return is_exact && (criterion->when != WHEN_ONCE || criterion->operands[0].kind == OPERAND_SEQUENCE ||
                        criterion->inputs[0]->field.type == FIELD_COUNTER);
}

/* How many of its inputs are judged, as opposed to compared with. */
static inline size_t criterion_subjects(const Criterion *criterion)
{
    return criterion->method == METHOD_RULE ? criterion->input_count : 1;
}

static inline size_t method_operands(Method method)
{
    return method == METHOD_BETWEEN ? 2 : method < METHOD_CHANGED;
}
