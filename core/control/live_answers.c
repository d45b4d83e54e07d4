/* Who may answer a question, and what its choices mean. */
#include "control/keywords.h"
#include "control/live_state_private.h"

/* Two names are two people only if something vouches for both, and in the same way: one person may have an account
 * and a system user under different names. */
static bool is_one_of_two(const LiveSatellite *own, const Order *order, Identity identity, GError **error)
{
    if (identity != IDENTITY_SYSTEM && identity != IDENTITY_RELAY)
        return fail(error, "a typed name cannot be one of the two people: say yes in 'satrun console' as your own "
                           "system user, or with an account of the service");
    if (own->question.kind == QUESTION_FIRST_PERSON)
        return true;
    const TakenAnswer *first = &own->answer;
    if (!first->user || g_str_equal(first->user, order->user))
        return fail(error, "%s has said yes already, and the second yes must be another person's", order->user);
    if (first->identity == identity)
        return true;
    return first->identity == IDENTITY_RELAY
               ? fail(error, "the first yes came from an account of the service, so the second must too")
               : fail(error, "the first yes came from a system user, so the second must too");
}

bool live_answer_is_allowed(const LiveSatellite *own, const Order *order, Identity identity, GError **error)
{
    const OpenQuestion *question = &own->question;
    if (!question->choices || question->number != order->question) {
        if (own->answer.user && own->answer.question == order->question)
            return fail(error, "that question is no longer waiting: %s answered %s for %s", own->answer.user,
                        keyword_words(CHOICE_NAMES[own->answer.choice]), own->id ? own->id : _("the run"));
        return fail(error, "that question is no longer waiting");
    }
    g_autofree char *choices = term_set_text(CHOICE_NAMES, question->choices);
    if (!choices_offer(question->choices, order->choice))
        return fail(error, "the choices are %s", choices);
    if (order->choice == CHOICE_NO || order->choice == CHOICE_ABORT)
        return true;
    if (question->kind == QUESTION_FIRST_PERSON || question->kind == QUESTION_SECOND_PERSON)
        return is_one_of_two(own, order, identity, error);
    return identity != IDENTITY_NONE || fail(error, "this answer needs your name, for the record");
}

static const char *meaning_of(const OpenQuestion *question, Choice choice)
{
    static const char *const MEANINGS[] = {
        [CHOICE_YES] = N_("Sends the command."),
        [CHOICE_NO] = N_("Does not send it. The step is skipped, so the run will not pass."),
        [CHOICE_JUDGE] = N_("Judges the step again, and sends nothing."),
        [CHOICE_RESEND] = N_("Sends the command once more, and judges that."),
        [CHOICE_COMMAND] = N_("Sends the command that you type, and then asks this again."),
        [CHOICE_VALUE] = N_("Takes the value that you type."),
        [CHOICE_SKIP] = N_("Goes on to the next step. The failure stays."),
        [CHOICE_SEND] = N_("Sends it, perhaps a second time, and goes on without asking again."),
        [CHOICE_REVIEW] = N_("Each satellite asks before its next command."),
        [CHOICE_CONTINUE] = N_("Goes on with the procedure."),
        [CHOICE_CLEANUP] = N_("Runs only the cleanup."),
        [CHOICE_ACCEPT] = N_("These criteria judge the command for the rest of the run."),
        [CHOICE_LATER] = N_("Observes the command again next time, and asks again."),
        [CHOICE_QUIET] = N_("As later, but this satellite asks about no more proposals."),
        [CHOICE_ABORT] = N_("Stops this satellite's procedure, and runs its cleanup."),
    };
    /* The run's own question about a command is about its cleanup. */
    bool beforehand = !*question->label->step;
    if (choice == CHOICE_YES && question->kind == QUESTION_FIRST_PERSON)
        return _("Asks a second person. Nothing is sent yet.");
    if (choice == CHOICE_YES && beforehand)
        return _("Lets the cleanup send it without asking.");
    if (choice == CHOICE_NO && beforehand)
        return _("Ends the run before anything is sent.");
    if (choice == CHOICE_SKIP && question->kind == QUESTION_UNRECORDED_COMMAND)
        return _("Does not send it, and asks about the next command.");
    if (choice == CHOICE_CONTINUE && question->kind == QUESTION_UNRECORDED_RUN)
        return _("Goes on where the record ends, and so may send commands again.");
    return _(MEANINGS[choice]);
}

json_t *live_answer_meanings(const OpenQuestion *question)
{
    json_t *meanings = json_object();
    for (Choice choice = CHOICE_YES; choice <= CHOICE_ABORT; choice++)
        if (choices_offer(question->choices, choice))
            json_object_set_new(meanings, CHOICE_NAMES[choice], json_string(meaning_of(question, choice)));
    return meanings;
}
