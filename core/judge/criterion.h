/* A criterion with its names resolved, ready to judge by. All of it lives as long as the Input. */
#pragma once

#include "dictionary/commands.h"
#include "dictionary/telemetry.h"
#include "plugin/rule.h"

typedef enum {
    METHOD_EQ,
    METHOD_NE,
    METHOD_GT,
    METHOD_GE,
    METHOD_LT,
    METHOD_LE,
    METHOD_BETWEEN,
    METHOD_INC,
    METHOD_DEC,
    METHOD_INC_MIN,
    METHOD_DEC_MIN,
    METHOD_CHANGED,
    METHOD_UNCHANGED,
    METHOD_NONE, /* with an input, as in a `record` row: true of any value */
    METHOD_RULE
} Method;

typedef enum { WHEN_AFTER, WHEN_ONCE, WHEN_ALWAYS, WHEN_NEVER, WHEN_BEFORE } When;

/* The columns' words, by Method and When; each list ends with NULL. */
extern const char *const METHOD_NAMES[];
extern const char *const WHEN_NAMES[];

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
    const char *wanted;           /* "> 3.3 V" */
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

/* How many of its inputs are judged, as opposed to compared with. */
static inline size_t criterion_subjects(const Criterion *criterion)
{
    return criterion->method == METHOD_RULE ? criterion->input_count : 1;
}

static inline size_t method_operands(Method method)
{
    return method == METHOD_BETWEEN ? 2 : method < METHOD_CHANGED;
}
