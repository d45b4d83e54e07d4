/* The events about a step that a run and its re-judging both give. */
#pragma once

#include "procedure/plan.h"

/* `round` may be NULL. */
StepRef step_ref(const Plan *plan, int row, const Satellite *satellite, const char *round);
/* An EVENT_RESULT for the row, with neither attempt nor verdict. */
Event step_blank_result(const Plan *plan, int row, const Satellite *satellite, const char *round, Nanos at);
/* "step 3" or "guard volts". The caller frees it. */
char *step_title(const StepRef *step);
/* Emits the alarm or the warning, if any, that `policy` asks for after a result that failed. */
void step_raise_alarm(EventSink sink, const Event *result, OnFail policy);
/* Emits the samples of a `record` row, and a warning if one has no value. */
void step_report_samples(const Judgement *judgement, EventSink sink, Event sample);
