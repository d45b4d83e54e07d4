/* What the operator tells a run: orders, signals, and answers to its own questions. */
#include "link/clock.h"
#include "run/supervisor_private.h"

#include <event2/event.h>

static void close_question(Supervisor *supervisor, Answer answer)
{
    relay_announce(supervisor, (Event){EVENT_ANSWER, .answer = answer});
    supervisor->choice = answer.choice;
    g_free(supervisor->answered_by);
    supervisor->answered_by = g_strdup(answer.user);
    supervisor->choices = 0;
}

void supervisor_order(Supervisor *supervisor, int satellite, const Order *order)
{
    if (satellite < NO_SATELLITE || satellite >= (int)satellite_count(supervisor))
        return;
    if (order->kind >= ORDER_PAUSE && order->kind <= ORDER_ACKNOWLEDGE)
        relay_take(supervisor, &(Event){EVENT_ORDER, satellite, clock_now(), .order = *order});
    if (order->kind == ORDER_ABORT && satellite == NO_SATELLITE) {
        g_autoptr(GString) otherwise = reason_add(NULL, CAUSE_RUN_ABORTED);
        relay_note_stop(supervisor, order->reason.causes ? order->reason : reason_in(otherwise));
    }
    bool answers_run = order->kind == ORDER_ANSWER && satellite == NO_SATELLITE;
    if (answers_run && order->question == supervisor->question && choices_offer(supervisor->choices, order->choice))
        close_question(supervisor, (Answer){order->question, order->choice, order->user, order->reason, NULL});
    if (!answers_run && order->kind != ORDER_ACKNOWLEDGE)
        relay_order(supervisor, satellite, order);
}

static void on_signal(evutil_socket_t number, G_GNUC_UNUSED short what, void *context)
{
    Supervisor *supervisor = context;
    if (!supervisor->signalled_at) {
        supervisor->signalled_at = clock_now();
        g_autoptr(GString) why = stop_signal_reason(number);
        supervisor_order(supervisor, NO_SATELLITE,
                         &(Order){ORDER_ABORT, .user = g_get_user_name(), .reason = reason_in(why)});
    } else if (clock_now() - supervisor->signalled_at > SIGNAL_ECHO && supervisor->busy_managers > 0 &&
               supervisor->unfinished > 0) {
        supervisor->undone = g_string_new(N_("a second signal stopped the run before its cleanup was done"));
        g_autoptr(GString) why = reason_add(NULL, CAUSE_SECOND_SIGNAL);
        for (size_t i = 0; i < supervisor->managers->len; i++)
            worker_manager_abandon(supervisor->managers->pdata[i], reason_in(why));
    }
}

void orders_take_signals(Supervisor *supervisor)
{
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* A parent may have left it ignored, and then no worker's status could be read. */
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        supervisor->signals[i] = evsignal_new(supervisor->base, STOP_SIGNALS[i], on_signal, supervisor);
        event_add(supervisor->signals[i], NULL);
    }
}

Choice supervisor_ask(Supervisor *supervisor, QuestionKind kind, const char *command, Reason text, Choices choices)
{
    supervisor->choices = choices;
    Question question = {++supervisor->question, kind, {.action = ACTION_RUN, .command = command}, text, choices};
    relay_announce(supervisor, (Event){EVENT_QUESTION, .question = question});
    while (supervisor->choices && !supervisor->stopped)
        event_base_loop(supervisor->base, EVLOOP_ONCE);
    if (supervisor->choices)
        close_question(supervisor, (Answer){supervisor->question, .choice = CHOICE_WITHDRAWN});
    return supervisor->stopped ? CHOICE_WITHDRAWN : supervisor->choice;
}

const char *supervisor_answered_by(const Supervisor *supervisor)
{
    return supervisor->answered_by;
}

static void recall_order(EarlierOrders *earlier, const Event *event)
{
    const Order *order = &event->order;
    if (event->kind == EVENT_RUN_RESUMED) {
        earlier->aborted_before = earlier->aborted;
    } else if (event->kind == EVENT_RUN_ENDED) { /* this sitting was called off before any satellite went on */
        earlier->aborted = earlier->aborted_before;
    } else if (order->kind == ORDER_ABORT) {
        earlier->aborted = true;
    } else if (order->kind >= ORDER_PAUSE && order->kind <= ORDER_CONTINUE) {
        g_free(earlier->paused_by);
        earlier->paused_by = order->kind == ORDER_CONTINUE ? NULL : g_strdup(order->user ? order->user : "");
    }
}

void orders_recall(Supervisor *supervisor, const Event *event)
{
    if (event->kind == EVENT_QUESTION && event->satellite == NO_SATELLITE)
        supervisor->question = event->question.number;
    if (event->kind != EVENT_ORDER && event->kind != EVENT_RUN_RESUMED && event->kind != EVENT_RUN_ENDED)
        return;
    for (int i = 0; i < (int)satellite_count(supervisor); i++)
        if (event->satellite == NO_SATELLITE || event->satellite == i)
            recall_order(&supervisor->earlier[i], event);
}

void orders_repeat(Supervisor *supervisor)
{
    g_autoptr(GString) why = reason_add(NULL, CAUSE_ABORTED_EARLIER);
    for (int i = 0; i < (int)(satellite_count(supervisor) - supervisor->setup.campaign->equipment_count); i++) {
        const EarlierOrders *earlier = &supervisor->earlier[i];
        if (earlier->aborted) {
            relay_order(supervisor, i, &(Order){ORDER_ABORT, .reason = reason_in(why)});
        } else if (earlier->paused_by && !supervisor->progress[i].finished) {
            g_autoptr(GString) note = reason_add(NULL, CAUSE_STILL_PAUSED, earlier->paused_by);
            relay_order(supervisor, i, &(Order){.kind = ORDER_PAUSE});
            relay_take(supervisor, &(Event){EVENT_NOTE, i, clock_now(), .note = {reason_in(note)}});
        }
    }
}
