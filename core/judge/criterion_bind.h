/* Gives a criterion the values of its variables and arguments, as soon as they are known. */
#pragma once

#include "judge/criterion.h"

/* Puts in the values of the references of these kinds. What it makes lives in the scratch. */
bool criterion_bind(Criterion *criterion, unsigned kinds, const Evaluation *evaluation, GError **error);
/* Sets the operand's value and label, as the criterion compares them. */
bool criterion_take_operand(const Criterion *criterion, Datum datum, Scratch *scratch, Operand *operand,
                            GError **error);
/* Adds the causes that say what it wants. */
void criterion_add_wanted(GString *wanted, const Criterion *criterion, JudgementKind kind);
/* Adds each Reference of its expressions. */
void criterion_list_references(const Criterion *criterion, GPtrArray *references);
