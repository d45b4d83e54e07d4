/* What the operator tells a run: orders, signals, and answers to its own questions. */
#include "link/clock.h"
#include "run/supervisor_private.h"

#include <event2/event.h>
#include <signal.h>

/* `timeout` and `sudo` pass one signal on twice: to the process, and to its group. */
#define SIGNAL_ECHO (100 * NANOS_PER_MILLI)

static const int STOP_SIGNALS[STOP_SIGNAL_COUNT] = {SIGINT, SIGTERM};

static void close_question(Supervisor *supervisor, Answer answer)
{
    relay_announce(supervisor, (Event){EVENT_ANSWER, .answer = answer});
    supervisor->choice = answer.choice;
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
        g_autoptr(GString) why = number == SIGINT ? reason_add(NULL, CAUSE_SIGNAL_INTERRUPT)
                                                  : reason_add(NULL, CAUSE_SIGNAL_TERMINATE, "SIGTERM");
        supervisor_order(supervisor, NO_SATELLITE,
                         &(Order){ORDER_ABORT, .user = g_get_user_name(), .reason = reason_in(why)});
    } else if (clock_now() - supervisor->signalled_at > SIGNAL_ECHO && supervisor->busy_managers > 0) {
        supervisor->undone = g_string_new("a second signal stopped the run before its cleanup was done");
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

void orders_recall(Supervisor *supervisor, const Event *event)
{
    if (event->kind == EVENT_QUESTION && event->satellite == NO_SATELLITE)
        supervisor->question = event->question.number;
    else if (event->kind == EVENT_ORDER && event->order.kind == ORDER_ABORT)
        g_hash_table_add(supervisor->aborted, GINT_TO_POINTER(event->satellite));
    else if (event->kind == EVENT_RUN_ENDED) /* it was called off before any satellite went on */
        g_hash_table_remove_all(supervisor->aborted);
}

void orders_repeat_aborts(Supervisor *supervisor)
{
    g_autoptr(GString) why = reason_add(NULL, CAUSE_ABORTED_EARLIER);
    GHashTableIter each;
    g_hash_table_iter_init(&each, supervisor->aborted);
    for (void *satellite; g_hash_table_iter_next(&each, &satellite, NULL);)
        relay_order(supervisor, GPOINTER_TO_INT(satellite), &(Order){ORDER_ABORT, .reason = reason_in(why)});
}
