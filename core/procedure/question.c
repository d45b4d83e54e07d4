#include "procedure/question.h"

#include "procedure/emit.h"

void question_ask(Runner *runner, QuestionKind kind, Choices choices, const GString *text)
{
    g_assert(!runner->question);
    runner->question = ++runner->position.serial;
    runner->choices = choices;
    Question question = {runner->question, kind, emit_step_ref(runner, runner->position.row), reason_in(text), choices};
    emit_with_position(runner, &(Event){EVENT_QUESTION, .question = question});
}

static void close_question(Runner *runner, Answer answer, Nanos at)
{
    emit(runner, &(Event){EVENT_ANSWER, .at = at, .answer = answer});
    runner->answer = answer.choice;
    g_free(runner->typed);
    runner->typed = g_strdup(answer.value ? answer.value : "");
    g_free(runner->answered_by);
    runner->answered_by = g_strdup(answer.user);
    runner->question = 0;
}

void question_answer(Runner *runner, const Order *order, Nanos at)
{
    if (runner->question && runner->question == order->question && choices_offer(runner->choices, order->choice))
        close_question(runner, (Answer){runner->question, order->choice, order->user, order->reason, order->value}, at);
}

void question_withdraw(Runner *runner)
{
    if (runner->question)
        close_question(runner, (Answer){runner->question, .choice = CHOICE_WITHDRAWN}, runner->now);
}
