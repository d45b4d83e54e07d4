/* From a criterion's cells to a Criterion, with every fault reported at its place. */
#pragma once

#include "judge/criterion.h"

typedef struct {
    Input *input;
    Host *host;
    const Telemetry *telemetry;
    JudgementKind kind;
    const Command *command; /* whose arguments `$name` means, or NULL */
    const Encoded *encoded; /* those arguments' values; NULL while a command is checked without a row */
    /* Collects each Criterion of a plugin's rule, for criteria_bind_rules once host_verify has run. */
    GPtrArray *unbound;
    /* For the rows of a procedure: what else $name can mean, and which of those come before the arguments. */
    const ExpressionNames *variables, *file_variables;
    const char *unit;        /* of a computed subject, or NULL */
    bool only_preconditions; /* of the dictionary's criteria */
} CriterionScope;

/* The criteria of a step: the command's, those of its `rows`, and those of `*` in `commands`, which may be NULL.
 * A `none` gives no criterion. Faulty ones are left out. `configured` may be NULL; it tells whether there is a `none`,
 * or any criterion but a `before`. */
Criteria criteria_compile(const CriterionScope *scope, const Commands *commands, const CriterionSpec *rows,
                          size_t count, bool *configured);
/* The first, and those of the second that none of the first replaces, as a command's own do those of `*`. */
Criteria criteria_join(Input *input, Criteria first, Criteria second);
/* For `record`: one criterion for each listed parameter, which any present value satisfies. */
Criteria criteria_for_recording(const CriterionScope *scope, Cell parameters);
/* The same for parameters that are known already. */
Criteria criteria_for_reading(const CriterionScope *scope, Cell cell, const Parameter *const *parameters, size_t count);
/* The command's arguments, as a rule takes them. `encoded` may be NULL. The caller frees them. */
RuleReading *criterion_rule_arguments(const Command *command, const Encoded *encoded);
/* Finishes the rules in `unbound`, which name some of their inputs themselves, and empties it. */
void criteria_bind_rules(GPtrArray *unbound);
