/* A criterion with its names resolved, ready to judge by. All of it lives as long as the Input. */
#pragma once

#include "campaign/link_ties.h"
#include "dictionary/commands.h"
#include "dictionary/telemetry.h"
#include "event/reason.h"
#include "event/terms.h"
#include "plugin/rule.h"

typedef enum { OPERAND_CONSTANT, OPERAND_INPUT, OPERAND_SEQUENCE, OPERAND_COMPUTED } OperandKind;

/* What a value is compared with. */
typedef struct {
    OperandKind kind;
    size_t input; /* OPERAND_INPUT: its index among the criterion's */
    Value value;
    const char *label;            /* an enum's; beside a computed subject, also what was typed */
    const Expression *expression; /* OPERAND_COMPUTED */
    const char *text;             /* as written */
} Operand;

typedef struct {
    CriterionSpec spec;
    Method method;
    When when;
    /* A built-in method judges the first, and the others are its `@parameter`s. A rule judges all. */
    const Parameter **inputs;
    size_t input_count;
    /* NULL, or what is judged in place of the first input. It follows the first `subject_count` inputs, if any. */
    const Expression *subject;
    size_t subject_count;
    const Parameter *computed; /* the subject's type and unit */
    Operand operands[2];
    Value tolerance;          /* no value if blank */
    const Expression *margin; /* NULL, or the tolerance until it is known */
    const Command *command;   /* whose arguments it may read, or NULL */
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

/* What it judges, for its type and its unit. */
static inline const Parameter *criterion_parameter(const Criterion *criterion)
{
    return criterion->subject ? criterion->computed : criterion->inputs[0];
}

static inline bool criterion_is_computed(const Criterion *criterion)
{
    return criterion->subject || criterion->margin || criterion->operands[0].expression ||
           criterion->operands[1].expression;
}

/* The kinds of reference in its expressions. */
static inline unsigned criterion_reads(const Criterion *criterion)
{
    return expression_reads(criterion->subject) | expression_reads(criterion->margin) |
           expression_reads(criterion->operands[0].expression) | expression_reads(criterion->operands[1].expression);
}

/* Whether it needs criterion_bind before it can judge. */
static inline bool criterion_waits(const Criterion *criterion)
{
    return criterion_reads(criterion) & (REFERENCE_VARIABLE | REFERENCE_ARGUMENT);
}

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
    return criterion->tolerance.kind != VALUE_NONE || criterion->subject ||
           (method >= METHOD_GT && method <= METHOD_BETWEEN) || method == METHOD_INC_MIN || method == METHOD_DEC_MIN ||
           method == METHOD_RULE;
}

/* Whether a value that satisfies it has come to rest. Under `once`, only a count is sure not to pass by. */
static inline bool criterion_gives_final_value(const Criterion *criterion)
{
    Method method = criterion->method;
    bool is_exact =
        (method == METHOD_EQ || method == METHOD_INC || method == METHOD_DEC) && !criterion_is_measured(criterion);
    return is_exact && (criterion->when != WHEN_ONCE || criterion->operands[0].kind == OPERAND_SEQUENCE ||
                        criterion_parameter(criterion)->field.type == FIELD_COUNTER);
}

/* How many of its inputs are judged, as opposed to compared with. */
static inline size_t criterion_subjects(const Criterion *criterion)
{
    return criterion->method == METHOD_RULE ? criterion->input_count
           : criterion->subject             ? criterion->subject_count
                                            : 1;
}

static inline size_t method_operands(Method method)
{
    return method == METHOD_BETWEEN ? 2 : method < METHOD_CHANGED;
}

/* The link on which an input is judged: that of its `and` row or else the step's, if that carries it, or else the
 * first that does. -1 if none does. */
static inline int criterion_input_link(const Criterion *criterion, size_t input, const Satellite *satellite, int steps)
{
    const char *named = criterion->spec.judge_link;
    const Packet *packet = criterion->inputs[input]->packet;
    int own = named && *named ? satellite_find_link(satellite, named) : -1;
    bool carries = own >= 0 && link_serves(&satellite->links[own], packet->alias, packet->links, true);
    return carries ? own : satellite_link_for(satellite, packet->alias, packet->links, steps, true);
}
