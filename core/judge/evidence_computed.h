/* The evidence for a criterion whose expressions follow telemetry or the clock. */
#pragma once

#include "judge/evidence.h"

/* False if it reads something that has no value at `at`, or after a fault. */
bool evidence_compute_operand(const Evidence *evidence, Nanos at, Operand *operand, GError **error);
/* Judges a computed subject, and keeps its value. Unknown if it reads something that has no value, or after a fault. */
Truth evidence_judge_computed(Evidence *evidence, Nanos at, Operand operands[2], GError **error);
/* Judges bound criteria without telemetry. One that needs it or the clock is unknown, as is one with a fault. */
Truth criteria_judge_alone(Criteria criteria);
