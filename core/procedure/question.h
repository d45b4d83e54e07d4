/* A runner's question to the operator. It has at most one. */
#pragma once

#include "procedure/runner_private.h"

/* Once runner->question is 0 again, runner->answer is the operator's choice. */
void question_ask(Runner *runner, QuestionKind kind, Choices choices, const GString *text);
void question_answer(Runner *runner, const Order *order, Nanos at);
/* Does nothing if there is none. */
void question_withdraw(Runner *runner);
